package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"overheard/classify"
	"overheard/guard"
	"overheard/guard/logbook"
	"overheard/guard/resident"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/report"
	"overheard/store"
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
	cmd.AddCommand(a.newGuardInstall(), a.newGuardUninstall(), a.newGuardStatus(), a.newGuardTest(), a.newGuardLog(), a.newGuardAllow(), a.newGuardPut(), a.newGuardServe())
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

func (a *app) newGuardAllow() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "allow [PATH | FINGERPRINT]...",
		Short: "Exempt a path or a value from the guard",
		Long: `Exempt files, folders, patterns such as 'testdata/**/*.pem', or single values by
their fingerprints. With no argument, list what is exempt. Findings that you have
dismissed pass anyway.`,
		Example: `  overheard guard allow testdata
  overheard guard allow c-3f9a1c07b2de`,
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := a.guarding(new(options))
			if err != nil {
				return err
			}
			return s.allow(args, remove)
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the exemptions away")
	return cmd
}

func (s *session) allow(args []string, remove bool) error {
	allowed, err := guard.ReadAllowed(s.files.Allowed)
	if err != nil {
		return err
	}
	for i, arg := range args {
		var isChanged bool
		if fingerprint, ok := store.ParseFingerprint(arg); ok {
			allowed.Fingerprints, isChanged = withOrWithout(allowed.Fingerprints, fingerprint, remove)
		} else if path, err := filepath.Abs(arg); err != nil {
			return err
		} else if _, err := os.Stat(path); err != nil && !remove && !strings.ContainsAny(arg, "*?[{") || masked(arg) != arg {
			return fmt.Errorf("argument %d is no fingerprint, no pattern and no path that exists\n'overheard guard log' has the fingerprints", i+1)
		} else {
			allowed.Paths, isChanged = withOrWithout(allowed.Paths, filepath.ToSlash(guard.Resolve(path)), remove)
		}
		if remove && !isChanged {
			return fmt.Errorf("argument %d is not exempt\n'overheard guard allow' lists what is", i+1)
		}
	}
	if len(args) > 0 {
		if err := allowed.Save(s.files.Allowed); err != nil {
			return err
		}
	}
	text := "Exempt from the guard:\n"
	for _, item := range allowed.Paths {
		text += "  " + item + "\n"
	}
	for _, item := range allowed.Fingerprints {
		text += "  " + string(item) + "\n"
	}
	if len(allowed.Paths)+len(allowed.Fingerprints) == 0 {
		text = "Nothing is exempt from the guard.\n"
	}
	return s.printMasked(text)
}

func withOrWithout[T string | classify.Fingerprint](list []T, item T, remove bool) (_ []T, isChanged bool) {
	at := slices.Index(list, item)
	switch {
	case remove && at >= 0:
		return slices.Delete(list, at, at+1), true
	case !remove && at < 0:
		return append(list, item), true
	}
	return list, false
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
