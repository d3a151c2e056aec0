package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"overheard/guard"
	"overheard/guard/project"
	"overheard/guard/shell"
	"overheard/guard/wire"
	"overheard/run"
	"overheard/run/profile"
	"overheard/run/sandbox"
)

// A running is one of the commands around a profile.
type running struct {
	*session
	*run.Run
	named string // with --profile
}

func (a *app) newRun() *cobra.Command {
	r := new(running)
	cmd := &cobra.Command{
		Use:   "run [--profile FILE] -- COMMAND...",
		Short: "Start an agent in a sandbox in which it holds only placeholders",
		Long: `Start a command in the system's sandbox, with placeholders in its environment. A
proxy outside puts the real value into a request only when a rule in the profile
allows it. The profile is .overheard/profile.toml.

Exit status: the command's, or 2 if it was not started or had to be stopped.`,
		Example: `  overheard run init
  overheard run -- claude
  overheard run explain DELETE https://api.github.com/repos/acme/api
  overheard run allow`,
		RunE: func(cmd *cobra.Command, command []string) error {
			if len(command) == 0 {
				return cmd.Help()
			}
			if err := r.open(a); err != nil {
				return err
			}
			return r.start(cmd.Context(), command)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.PersistentFlags().StringVar(&r.named, "profile", "", "the profile's `FILE`; naming it counts as accepting it")
	cmd.AddCommand(r.newInit(a), r.newValidate(a), r.newExplain(a), r.newAllow(a), r.newLog(a), &cobra.Command{
		Use: "inside -- COMMAND...", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, command []string) error {
			status, err := sandbox.Inside(command)
			if err != nil {
				a.tell(err.Error())
				status = cmp.Or(status, int(exitFailed))
			}
			return exitStatus(status)
		},
	})
	return cmd
}

// begin finds all but the profile.
func (r *running) begin(a *app) (err error) {
	if r.session, err = a.newSession(new(options)); err != nil {
		return err
	}
	dir, err := os.Getwd()
	r.Run = &run.Run{Files: r.files, Settings: r.settings, Home: guard.Resolve(r.home), Dir: guard.Resolve(dir), Env: os.Environ()}
	return err
}

func (r *running) open(a *app) error {
	if err := r.begin(a); err != nil {
		return err
	}
	path, err := filepath.Abs(r.named)
	if r.named == "" {
		path, err = profile.Find(r.Dir)
	}
	if err != nil {
		return err
	}
	root := cmp.Or(project.RootOf(r.Dir, r.Home), r.Dir)
	if folder := filepath.Dir(path); filepath.Base(folder) == filepath.Dir(profile.Usual) {
		root = guard.Resolve(filepath.Dir(folder))
	}
	r.Profile, err = profile.Load(guard.Resolve(path), root)
	return err
}

func (r *running) isAccepted() (bool, error) {
	allowed, err := guard.ReadAllowed(r.files.Allowed)
	return allowed.Profiles[r.Profile.Path] == r.Profile.Digest(), err
}

func (r *running) accept() error {
	allowed, err := guard.ReadAllowed(r.files.Allowed)
	if err != nil {
		return err
	} else if allowed.Profiles == nil {
		allowed.Profiles = map[string]string{}
	}
	allowed.Profiles[r.Profile.Path] = r.Profile.Digest()
	return allowed.Save(r.files.Allowed)
}

// askToAccept shows a profile that the user has not seen as it is now. It may have come with a repository.
func (r *running) askToAccept() error {
	if isAccepted, err := r.isAccepted(); isAccepted || err != nil {
		return err
	} else if r.named != "" {
		return r.accept()
	}
	r.tell("you have not accepted " + r.Profile.Path + " as it is now. It decides where your secrets go:\n\n" + r.Profile.Summary())
	if !isTerminal(os.Stdin) {
		return errors.New("nothing was run\nTo accept it, name it once: overheard run --profile " + shell.Quote(r.Profile.Path) + " -- COMMAND")
	}
	if err := r.ask(false, "Accept it?"); err != nil {
		return err
	}
	return r.accept()
}

// checkName refuses a link that the agent could point at a profile of its own, which the same command line would then accept.
func (r *running) checkName() error {
	for path := filepath.Clean(r.named); filepath.Base(path) != ".." && path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, noLink := os.Readlink(path); noLink == nil && r.MayWrite(filepath.Dir(path)) {
			return errors.New("--profile leads through a link that the agent could replace\nName the file itself: " + shell.Quote(r.Profile.Path))
		}
	}
	return nil
}

func (r *running) start(ctx context.Context, command []string) error {
	if err := cmp.Or(sandbox.Check(), r.checkName()); err != nil {
		return err
	} else if err := r.askToAccept(); err != nil {
		return err
	}
	outcome, err := r.Start(ctx, command, []string{wire.Sibling(wire.Program), "run", "inside", "--"}, r.stdout, r.stderr)
	if len(outcome.Changed) > 0 {
		r.tell("these were made or replaced during the run. They say what runs outside the sandbox, so look at them:\n  " + strings.Join(outcome.Changed, "\n  "))
	}
	if outcome.Blocked > 0 {
		r.tell(fmt.Sprintf("%d of %d requests blocked\n'%s' lists them, and turns one into a rule", outcome.Blocked, outcome.Requests, r.allowCommand()))
	} else if outcome.Requests > 0 {
		r.tell(fmt.Sprintf("0 of %d requests blocked", outcome.Requests))
	}
	return cmp.Or(err, error(exitStatus(outcome.Status)))
}

func (r *running) allowCommand() string {
	if r.named == "" {
		return "overheard run allow"
	}
	return "overheard run allow --profile " + shell.Quote(r.named)
}
