package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"overheard/classify"
	"overheard/guard/install"
	"overheard/internal/private"
	"overheard/report"
	"overheard/store"
)

// weeklyOutcome is what a weekly run tells its scheduler.
type weeklyOutcome struct {
	news           bool
	headline, page string
	incomplete     bool
}

func (a *app) newWeekly() *cobra.Command {
	var o weeklyOptions
	cmd := &cobra.Command{
		Use:   "weekly",
		Short: "Audit, and report what is new since the last weekly report",
		Long: `Audit, and write a dated HTML and Markdown report into the state folder: what is
new since the last one, what was seen again, and what is still to rotate or review.
'overheard schedule install' has the system run this every week.

Exit status: 0 done, 2 failed, 3 something was not read.`,
		Example: `  overheard weekly
  overheard weekly --notify 'mail -s overheard "$USER"'`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runWeekly(cmd.Context(), &o) },
	}
	o.add(cmd)
	return cmd
}

func (a *app) weekly(ctx context.Context, o *weeklyOptions) (outcome weeklyOutcome, err error) {
	var scrubbed *report.Scrub
	if o.scrub {
		var failure error
		if scrubbed, failure = a.scrubUnattended(ctx, o.options); errors.Is(failure, context.Canceled) {
			return outcome, failure
		}
		defer func() { err = cmp.Or(err, failure) }() // the report is still due
	}
	s, err := a.newSession(&o.options)
	if err != nil {
		return outcome, err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	defer s.close()
	if _, err := s.scan(ctx, nil); err != nil {
		return outcome, err
	}
	series, today := s.series(), s.view.Config.Now.Format(time.DateOnly)
	history, err := s.view.History(series, today)
	if err != nil {
		return outcome, err
	}
	// A span reaches back to the last report, so that it leaves out no week that was missed.
	if last := len(history.Totals) - 1; last >= 0 && spanAgo.MatchString(s.since) {
		if then, _, _ := parseWhen(history.Totals[last].Day, time.Now()); then.Before(s.filter.Since) {
			s.filter.Since = then
			s.view.Close()
			if err := s.look(ctx, nil); err != nil {
				return outcome, err
			}
		}
	}
	whole, err := s.report(report.HTML)
	if err != nil {
		return outcome, err
	}
	s.view.Close()

	weekly := report.NewWeekly(whole, today, history)
	weekly.Scrub = scrubbed
	if since, err := install.Since(s.files); err != nil {
		return outcome, err
	} else if !since.IsZero() {
		weekly.SetGuard(since)
	}
	name := filepath.Join(s.files.Reports, strings.TrimSuffix(today+"-"+string(series), "-"))
	outcome = weeklyOutcome{len(weekly.News()) > 0, weekly.Headline(), name + ".html", len(s.scanned.Unread) > 0 || scrubbed != nil && !scrubbed.IsComplete()}
	if err := os.MkdirAll(s.files.Reports, 0o700); err != nil {
		return outcome, err
	}
	var markdown bytes.Buffer
	if err := errors.Join(
		private.Write(name+".md", func(w io.Writer) error {
			return report.Write(io.MultiWriter(w, &markdown), report.Markdown, weekly, s.reader())
		}),
		private.Write(outcome.page, func(w io.Writer) error { return report.Write(w, report.HTML, weekly, s.reader()) }),
	); err != nil {
		return outcome, err
	}
	if err := s.print(weekly); err != nil {
		return outcome, err
	}
	s.tell("wrote " + report.UnderHome(outcome.page, s.home) + " and .md")
	// What no one was told of stays new.
	if err := a.notify(ctx, o.notify, &markdown); err != nil {
		return outcome, fmt.Errorf("the --notify command failed: %w\nThe next report will tell all of this again", err)
	}
	return outcome, s.store.NoteWeekly(series, weekly.Totals(), weekly.News())
}

// series keeps reports with filters apart, so that none hides another's news or replaces its files.
func (s *session) series() store.Series {
	if s.filter == (classify.Filter{}) {
		return ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.since, s.until, s.view.Filter.Project, string(s.filter.Agent)}))
	return store.Series(fmt.Sprintf("%x", digest[:4]))
}

// notify shows a command's output only if it fails, and then masked: it may repeat a webhook's URL.
func (a *app) notify(ctx context.Context, command string, markdown io.Reader) error {
	const patience, shown = 5 * time.Minute, 2000
	if strings.TrimSpace(command) == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := inShell(ctx, command)
	cmd.Stdin, cmd.WaitDelay = markdown, time.Second
	output, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it left a child behind, as mail programs do
		return nil
	}
	if last := bytes.TrimSpace(output); len(last) > 0 && len(last) <= shown {
		a.tell("the --notify command said:\n" + string(last))
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it did not end within %.0f minutes", patience.Minutes())
	}
	return err
}
