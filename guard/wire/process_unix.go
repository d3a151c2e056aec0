//go:build unix

package wire

import "syscall"

// detached keeps a process from the signals that a client sends to a hook's group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
