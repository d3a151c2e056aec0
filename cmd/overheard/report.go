package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"overheard/classify"
	"overheard/detect"
	"overheard/report"
	"overheard/store"
)

func (a *app) newReport() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Print the report again, without scanning",
		Example: `  overheard report --since 7d
  overheard report --output report.html
  overheard report --format markdown`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.reading(cmd.Context(), &o, func(s *session) error {
				result, err := s.report(s.format)
				if err != nil {
					return err
				}
				return s.print(result)
			})
		},
	}
	o.add(cmd, reportFormats...)
	o.addScope(cmd)
	o.addOutput(cmd)
	return cmd
}

// report gathers what a format shows.
func (s *session) report(format report.Format) (*report.Report, error) {
	desk, err := s.view.Desk()
	if err != nil {
		return nil, err
	}
	facts := report.Facts{Scanned: s.scanned, Servers: s.coverage.Servers, Config: s.view.Config}
	if format.HasTrails() {
		facts.Trails = report.NewTrails(s.teller())
	}
	if format.HasFindings() {
		facts.Findings, err = s.view.Stories(func(story *store.Story) { facts.Trails.Add(&story.Finding, story.Trail) }, detect.Credential, detect.Email)
		facts.Count(desk.Files)
	} else {
		err = facts.CountIn(s.view, desk.Files)
	}
	if err != nil {
		return nil, err
	}
	return s.count(facts), nil
}

func (a *app) count(facts report.Facts) *report.Report {
	result := report.New(facts)
	for _, name := range result.UnmatchedGateways() {
		a.tell(fmt.Sprintf("warning: the gateway %q matches no MCP server in these sessions", name))
	}
	return result
}

func (a *app) newList() *cobra.Command {
	var o options
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the credentials to rotate, most urgent first",
		Example: `  overheard list
  overheard list --project api --since 2026-05-18
  overheard list --all --format json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.reading(cmd.Context(), &o, func(s *session) error {
				findings, err := s.findings(all)
				if err != nil {
					return err
				}
				return s.print(report.NewList(s.scanned, findings, all))
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "add the rotated, the dismissed, unlikely hits and addresses")
	o.add(cmd, report.CSV)
	o.addScope(cmd)
	o.addOutput(cmd)
	return cmd
}

func (s *session) findings(withAddresses bool) ([]*classify.Finding, error) {
	if withAddresses {
		return s.view.Findings(detect.Credential, detect.Email)
	}
	return s.view.Credentials()
}

func (a *app) newShow() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:               "show FINGERPRINT...",
		Short:             "Tell how a finding got in, where it is now, and where to revoke it",
		Example:           `  overheard show c-3f9a1c07b2de`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			fingerprints, err := parseFingerprints(cmd, args)
			if err != nil {
				return err
			}
			go detect.Prepare() // for masking paths, while the store is read
			return a.reading(cmd.Context(), &o, func(s *session) error { return s.show(fingerprints) })
		},
	}
	o.add(cmd)
	o.addScope(cmd)
	return cmd
}

func (s *session) show(fingerprints []classify.Fingerprint) error {
	prober, err := s.prober()
	if err != nil {
		return err
	}
	var stories []report.Story
	for _, fingerprint := range fingerprints {
		story, err := s.view.ByFingerprint(fingerprint)
		if err != nil {
			return err
		}
		if story == nil {
			return fmt.Errorf("no finding has the fingerprint %s\n'overheard list --all' has them all", fingerprint)
		}
		sources, err := prober.Sources(&story.Finding)
		if err != nil {
			return err
		}
		var shown []report.Source
		for _, source := range sources {
			shown = append(shown, source.Source)
		}
		stories = append(stories, s.teller().Tell(&story.Finding, story.Trail, shown))
	}
	return s.print(report.NewStories(stories))
}
