package main

import (
	"context"
	"os/exec"
	"syscall"
)

// inShell passes the line as it is, since cmd does not read the quoting that Go would add.
func inShell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /D /S /C "` + command + `"`}
	return cmd
}
