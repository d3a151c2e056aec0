//go:build conformance && linux

// Package client drives the real Claude Code and Codex against scripted models.
package client

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"overheard/conformance/offline"
)

// patience is how long any one program may run.
const patience = time.Minute

// A Machine is the temporary folders of one imagined user.
type Machine struct {
	Root    string // Holds the others, and all that a program writes.
	Home    string
	Project string // The working directory.
	// Env is the whole environment of every program.
	Env []string

	t *testing.T
}

// NewMachine makes the folders, which last as long as the test.
func NewMachine(t *testing.T) *Machine {
	t.Helper()
	if err := offline.Check(); err != nil {
		t.Fatalf("call offline.Main from TestMain: %v", err)
	}
	root, err := os.MkdirTemp("", "oh") //nolint:usetesting // t.TempDir is too long for the clients' sockets.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(root); err != nil {
			t.Error(err)
		}
	})
	m := &Machine{t: t, Root: root, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "project")}
	temp := filepath.Join(root, "tmp")
	for _, folder := range []string{m.Home, m.Project, temp} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	m.Env = []string{
		"HOME=" + m.Home, "OVERHEARD_HOME=" + filepath.Join(root, "overheard"),
		"TMPDIR=" + temp, "CLAUDE_CODE_TMPDIR=" + temp,
		"PATH=" + filepath.Join(root, "bin") + ":/usr/bin:/bin", "SHELL=/bin/bash", "LANG=C.UTF-8",
	}
	m.Append(filepath.Join(root, "bin", "notify-send"), "#!/bin/sh\n") // so that no notice reaches a real desktop
	return m
}

// Write makes a file in the project and returns its path.
func (m *Machine) Write(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.Project, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

// Append adds to a file anywhere, and makes it and its folder if need be.
func (m *Machine) Append(path, content string) {
	m.t.Helper()
	before, _ := os.ReadFile(path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, append(before, content...), 0o700)); err != nil {
		m.t.Fatal(err)
	}
}

// Command prepares a program, which is killed with its children if it outlasts the test.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	m.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = m.Project, m.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Glob matches paths below the home.
func (m *Machine) Glob(pattern string) []string {
	m.t.Helper()
	paths, err := filepath.Glob(filepath.Join(m.Home, pattern))
	if err != nil {
		m.t.Fatal(err)
	}
	return paths
}
