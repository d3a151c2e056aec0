package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"overheard/guard"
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

Exit status: the command's, or 2 if it was not started.`,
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
			return r.start(command)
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
	if err == nil {
		r.Profile, err = profile.Load(filepath.Join(guard.Resolve(filepath.Dir(path)), filepath.Base(path)), r.Dir)
	}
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
		return errors.New("nothing was run\nTo accept it, name it once: overheard run --profile " + profile.Usual + " -- COMMAND")
	}
	if err := r.ask(false, "Accept it?"); err != nil {
		return err
	}
	return r.accept()
}

func (r *running) start(command []string) error {
	if err := cmp.Or(sandbox.Check(), r.askToAccept()); err != nil {
		return err
	}
	outcome, err := r.Start(command, []string{wire.Sibling(wire.Program), "run", "inside", "--"}, r.stdout, r.stderr)
	if err != nil {
		return err
	}
	if outcome.Blocked > 0 {
		r.tell(fmt.Sprintf("%d of %d requests blocked\n'overheard run allow' lists them, and turns one into a rule", outcome.Blocked, outcome.Requests))
	} else if outcome.Requests > 0 {
		r.tell(fmt.Sprintf("0 of %d requests blocked", outcome.Requests))
	}
	return exitStatus(outcome.Status)
}
