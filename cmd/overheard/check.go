package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"overheard/audit"
	"overheard/check"
	"overheard/detect"
	"overheard/ingest"
	"overheard/report"
)

func (a *app) newCheck() *cobra.Command {
	var o options
	var nul, add bool
	var envFile string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Ask whether a value has leaked",
		Long: `Ask whether values have leaked. Give them on standard input, one a line, or at
a hidden prompt; never as arguments, which the shell's history would keep.

check looks among the findings, and then searches the audited files for the
exact value, so it also sees what no rule matched. With --add, such a value
becomes a finding, and later audits follow its copies.

Exit status: 0 not found, 1 seen, 2 failed, 3 something was not read.`,
		Example: `  overheard check
  overheard check --env .env
  overheard check --add
  gh auth token | overheard check`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.reading(cmd.Context(), &o, func(s *session) error {
				questions, err := s.readQuestions(envFile, nul)
				if err != nil {
					return err
				}
				return s.check(cmd.Context(), questions, add)
			})
		},
	}
	cmd.Flags().StringVar(&envFile, "env", "", "take the values from this env `FILE`")
	cmd.Flags().BoolVarP(&nul, "null", "0", false, "values are separated by NUL, and may span lines")
	cmd.Flags().BoolVar(&add, "add", false, "make a finding of each value that was seen but that no rule matches")
	cmd.MarkFlagsMutuallyExclusive("env", "null")
	o.add(cmd)
	o.addScope(cmd)
	return cmd
}

func (s *session) readQuestions(envFile string, nul bool) ([]check.Question, error) {
	switch {
	case envFile != "":
		file, err := os.Open(envFile)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		questions, err := check.ReadEnv(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", envFile, err)
		}
		return questions, nil
	case isTerminal(os.Stdin):
		typed, err := s.prompt("Another, or Enter to check: ")
		if err != nil {
			return nil, err
		}
		return check.ReadLines(bytes.NewReader(typed))
	case nul:
		return check.ReadNULSeparated(os.Stdin)
	}
	return check.ReadLines(os.Stdin)
}

// prompt reads hidden lines until an empty one. It must take every line of a
// pasted key, or the shell would get the rest.
func (a *app) prompt(more string) ([]byte, error) {
	input := int(os.Stdin.Fd())
	before, err := term.MakeRaw(input)
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(input, before) }()
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, a.stderr}, "")
	var typed []byte
	for prompt := "Value (hidden): "; ; prompt = more {
		line, err := terminal.ReadPassword(prompt)
		if errors.Is(err, io.EOF) { // Ctrl-C too
			return nil, context.Canceled
		}
		insideKey := bytes.Count(typed, []byte("-----BEGIN")) > bytes.Count(typed, []byte("-----END"))
		if err != nil || line == "" && !insideKey {
			return typed, err
		}
		typed = append(typed, line+"\n"...)
	}
}

func (s *session) check(ctx context.Context, questions []check.Question, add bool) error {
	if len(questions) == 0 {
		return errors.New("no value was given\nSee 'overheard check --help'")
	}
	auditor, err := s.auditor()
	if err != nil {
		return err
	}
	files := audit.Searchable(s.home, s.view.Files(), len(s.paths) == 0)
	answers, unread, err := check.Run(ctx, auditor, s.view, files, questions)
	if err == nil && add {
		err = s.adopt(ctx, auditor, files, answers)
	}
	if err != nil {
		return err
	}
	s.scanned.AddUnread(unread, s.view.MaskPath)
	var told []report.Answer
	hide := check.Hider(questions)
	for _, answer := range answers {
		told = append(told, s.teller().Answer(answer.Name, answer.Searched, answer.Finding, answer.Trail).Hiding(hide))
	}
	document := report.NewAnswers(s.scanned, told)
	switch err := s.print(document); {
	case err != nil:
		return err
	case document.AnySeen():
		return exitFound
	case len(s.scanned.Unread) > 0:
		return exitIncomplete
	}
	return nil
}

// adopt makes findings of the values that were seen, and says which could not be.
func (s *session) adopt(ctx context.Context, auditor audit.Auditor, files *ingest.Finder, answers []check.Answer) error {
	if values := check.Adoptable(answers); len(values) > 0 {
		scope := s.view.Scope
		s.view.Close()
		if err := auditor.Run(ctx, files, values...); err != nil {
			return err
		}
		if err := s.look(ctx, scope); err != nil {
			return err
		}
		if err := check.LookUpAdopted(s.view, answers); err != nil {
			return err
		}
	}
	for _, answer := range answers {
		if len(answer.Trail) > 0 && answer.Finding == nil {
			s.tell(fmt.Sprintf("warning: %s was not added: a default password, or one under %d characters, is just a word in most places", answer.Name, detect.ShortestKnown))
		}
	}
	return nil
}
