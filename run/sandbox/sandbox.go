// Package sandbox runs a command in the system's own: bubblewrap on Linux, and Seatbelt on macOS.
package sandbox

import (
	"net"
	"os"
	"syscall"
)

// A Sandbox says what a command may touch. Its paths are absolute, with their links resolved.
type Sandbox struct {
	// All else can only be read. Hidden outranks ReadOnly, and that Writable.
	Writable, ReadOnly, Hidden []string
	// HiddenLater and ReadOnlyLater are patterns for the files that do not exist yet, which only Seatbelt can cover.
	HiddenLater, ReadOnlyLater []string
	// Needed are the programs that have to be there, though they may be in a folder that the sandbox has its own of.
	Needed []string
	// Own is a folder that is this run's alone, and may be written.
	Own string

	Dir          string
	Command, Env []string
	// Serve gets the listener that is the command's only way out.
	Serve func(net.Listener)

	Stdout, Stderr *os.File
}

// proxyVariables name the listener to the programs that ask.
func proxyVariables(listener net.Listener) (env []string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		env = append(env, name+"=http://"+listener.Addr().String())
	}
	return env
}

// statusOf gives a signal's number as a shell does.
func statusOf(state *os.ProcessState) int {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal())
	}
	return state.ExitCode()
}
