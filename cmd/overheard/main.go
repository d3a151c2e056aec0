// Overheard tells which credentials and email addresses coding agents saw, and
// how each got in, without ever printing one.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"overheard/detect"
	"overheard/internal/paint"
	"overheard/internal/secret"
)

// version is set by the Makefile.
var version = "dev"

// An exitStatus ends a command that has said all there is to say.
type exitStatus int

const (
	exitFound      exitStatus = 1
	exitFailed     exitStatus = 2
	exitIncomplete exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// An app is the process as commands see it.
type app struct {
	stdout *os.File
	stderr *os.File
	// beforeWrite is called before each of a scrub's writes. Tests make it fail, or end the process.
	beforeWrite func() error
}

func main() { start(func() error { return nil }) }

func start(beforeWrite func() error) {
	a := &app{os.Stdout, os.Stderr, beforeWrite}
	os.Stdout = nil // one of trufflehog's detectors prints there
	os.Exit(int(a.run()))
}

func (a *app) run() exitStatus {
	err := a.newRoot().ExecuteContext(context.Background())
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return status
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if bad, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: %w", maskMissing(bad.Path), bad.Err)
	}
	a.tell(err.Error())
	return exitFailed
}

// maskMissing masks the part of a path that does not exist, which may be a value given by mistake.
func maskMissing(path string) string {
	var scanner detect.Scanner
	folder, name := filepath.Split(path)
	if _, err := os.Stat(folder); err != nil && folder != "" && folder != path {
		folder = maskMissing(folder[:len(folder)-1]) + folder[len(folder)-1:]
	}
	return folder + scanner.Mask(secret.Of(name))
}

// interruptible lets work that has something to clean up hear of an interrupt.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// tell writes a message to standard error. Its later lines are hints.
func (a *app) tell(message string) {
	var scanner detect.Scanner
	prefix := "overheard: "
	for line := range strings.SplitSeq(strings.TrimSpace(message), "\n") {
		_, _ = io.WriteString(a.stderr, prefix+paint.Printable(scanner.MaskMatches(secret.Of(line)))+"\n")
		prefix = "  "
	}
}

func (a *app) newRoot() *cobra.Command {
	root := a.newAudit()
	root.Use, root.Version = "overheard", version
	root.Long = `overheard tells you which credentials and email addresses Claude Code and Codex
saw, how each one got in, and whether an MCP gateway could have stopped it.
It never prints a value, and nothing leaves this machine.

With no command, it audits your own sessions.`
	root.Example = `  overheard                 audit this machine
  overheard list            see what to rotate
  overheard triage          check the hits that only a person can judge
  overheard demo            see a report on generated sessions`
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	// A mistyped argument may be a value, so errors do not repeat one as it is.
	root.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command\nDid you mean 'overheard %s'?", near[0])
		}
		return errors.New("unknown command\nFor a path, run 'overheard audit PATH'. For the commands, 'overheard --help'")
	}
	root.SetFlagErrorFunc(flagError)

	cobra.EnableCommandSorting = false
	addGroup(root, "Find", a.newAudit(), a.newReport(), a.newList(), a.newShow(), a.newCheck(), a.newWeekly(), a.newSchedule(), a.newDemo())
	addGroup(root, "Fix", a.newTriage(), a.newRotated(), a.newScrub())
	addGroup(root, "Prevent", a.newGuard())
	addGroup(root, "As a team", a.newTeamKey(), a.newTeamExport(), a.newMerge())
	addGroup(root, "In a project", a.newScan(), a.newMCP(), a.newHas(), a.newRun())
	return root
}

func addGroup(root *cobra.Command, job string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: job, Title: job + ":"})
	for _, cmd := range commands {
		cmd.GroupID = job
		root.AddCommand(cmd)
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments\nSee '%s --help'", cmd.Name(), cmd.CommandPath())
	}
	return nil
}
