package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"overheard/guard/logbook"
	"overheard/guard/resident"
	"overheard/guard/shadow"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/report"
)

func (a *app) newGuard() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Keep values from the model, and let the work go on",
		Long: `The guard is a set of hooks in Claude Code, Codex and Cursor. The model sees a
placeholder for each credential, and a command or an MCP call gets the real value.`,
		Example: `  overheard guard install
  overheard guard status
  overheard guard log`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.newGuardInstall(), a.newGuardUninstall(), a.newGuardStatus(), a.newGuardTest(), a.newGuardLog(), a.newGuardAllow(), a.newGuardPut(), a.newGuardServe(), a.newGuardShadow())
	return cmd
}

// guarding is newSession for the commands that have to work while the settings are broken, which is one way for the guard to fail.
func (a *app) guarding(o *options) (*session, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	files, err := config.Locate()
	o.settleFormat()
	return &session{app: a, options: o, home: home, files: files}, err
}

func (a *app) newGuardLog() *cobra.Command {
	var o options
	var since time.Time
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show each redaction, block and use, without values",
		Args:  noArguments,
		RunE: func(*cobra.Command, []string) error {
			s, err := a.guarding(&o)
			if err != nil {
				return err
			}
			entries, err := logbook.Read(s.files)
			if err != nil {
				return err
			}
			return s.print(report.NewGuardLog(slices.DeleteFunc(entries, func(e logbook.Entry) bool { return e.Time.Before(since) })))
		},
	}
	o.addFormat(cmd)
	cmd.Flags().Func("since", "only from this `DATE` (2026-05-18) or span ago (7d)", func(text string) (err error) {
		since, _, err = parseWhen(text, time.Now())
		return err
	})
	return cmd
}

func (a *app) newGuardPut() *cobra.Command {
	return &cobra.Command{
		Use:   "put",
		Short: "Get a placeholder for a value that no rule would know",
		Long: `Read one value from standard input or a hidden prompt, and print its placeholder.
Put that into a prompt: it then belongs to that session, where the agent can use
it. From now on the value is redacted wherever it stands.`,
		Example: `  overheard guard put
  op read op://work/db/password | overheard guard put`,
		Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			const largest = 64 << 10
			var value []byte
			resident, err := wire.Here()
			if err == nil && isTerminal(os.Stdin) {
				value, err = a.prompt("Its next line, or Enter: ")
			} else if err == nil {
				value, err = io.ReadAll(io.LimitReader(config.Decoded(os.Stdin), largest+1))
			}
			if err != nil {
				return err
			} else if len(value) > largest {
				return errors.New("the value is longer than 64 KiB")
			}
			reply, err := resident.Ask(wire.Request{Verb: wire.Put, Body: bytes.TrimRight(value, "\r\n")})
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "%s\n", reply.Body)
			}
			return err
		},
	}
}

func (a *app) newGuardServe() *cobra.Command {
	var alone bool
	cmd := &cobra.Command{
		Use:    "serve",
		Short:  "Answer the hooks; they start this themselves",
		Hidden: true,
		Args:   noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := config.Locate()
			if err != nil {
				return err
			} else if alone {
				resident.Alone(files, os.Stdin, a.stdout)
				return nil
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			settings, _ := config.Load(files.Settings) // each hook is told if they are broken
			return resident.Serve(ctx, files, settings.Guard.Idle())
		},
	}
	cmd.Flags().BoolVar(&alone, "alone", false, "filter for one command in a sandbox")
	return cmd
}

func (a *app) newGuardShadow() *cobra.Command {
	var home string
	cmd := &cobra.Command{
		Use:    "shadow -- PROGRAM [ARGUMENT...]",
		Short:  "Stand in for a secrets manager; the wrappers run this",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, words []string) error {
			files, err := wire.Resident{Home: home}.Files()
			if err != nil {
				return err
			}
			settings, err := config.Load(files.Settings)
			if err != nil && settings.Guard.OnFailure != config.Allow {
				return err
			}
			if shadow.With(settings.Guard.Shadow).Prints(words[0], words[1:]) {
				_ = logbook.Add(files, logbook.Entry{Action: logbook.Blocked, Tool: "shadow", Detail: words[0] + " prints secrets"}) // a sandbox may not allow it
				a.tell(shadow.Refusal(words[0]))
				return exitFound
			}
			program, err := shadow.Real(words[0], os.Getenv("PATH"))
			if err != nil {
				a.tell(words[0] + ": command not found")
				return exitStatus(127)
			}
			// The real program takes this process's place, and so has its input, signals and exit status.
			return syscall.Exec(program, words, os.Environ())
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "stands in for OVERHEARD_HOME")
	return cmd
}
