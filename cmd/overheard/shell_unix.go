//go:build unix

package main

import (
	"context"
	"os/exec"
)

func inShell(ctx context.Context, command string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", command)
}
