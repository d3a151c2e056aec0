package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"overheard/audit"
	"overheard/classify"
	"overheard/guard/vault"
	"overheard/ingest"
	"overheard/internal/config"
	"overheard/report"
	"overheard/scrub"
	"overheard/store"
	"overheard/triage"
)

// A session is one command's use of the store.
type session struct {
	*app
	*options
	home          string
	files         config.Files
	settings      config.Settings
	noHints, demo bool
	inputs        []string // files that the output must not replace

	store    *store.Store
	view     *store.View
	coverage store.Coverage
	scanned  report.Scanned
}

// newSession finds the user's state and reads their settings.
func (a *app) newSession(o *options) (*session, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	files, err := config.Locate()
	if err != nil {
		return nil, err
	}
	scrub.Expire(files, time.Now())
	s, err := a.sessionAt(o, home, files)
	if err == nil {
		vault.Expire(files, s.settings.Guard.Life())
	}
	return s, err
}

func (a *app) sessionAt(o *options, home string, files config.Files) (*session, error) {
	if f := o.filter; !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return nil, errors.New("--since is after --until")
	}
	o.settleFormat()
	settings, err := config.Load(files.Settings)
	return &session{app: a, options: o, home: home, files: files, settings: settings}, err
}

func (s *session) storePaths() store.Paths {
	return store.Paths{Database: s.files.Database, Key: s.files.Key}
}

// auditor returns one with the user's own rules.
func (s *session) auditor() (audit.Auditor, error) {
	rules, err := audit.OwnRules(s.settings, s.files, s.home)
	return audit.Auditor{Store: s.store, Watcher: &progress{app: s.app}, Custom: rules}, err
}

// reading runs a command that reads what earlier audits found.
func (a *app) reading(ctx context.Context, o *options, run func(*session) error) error {
	s, err := a.newSession(o)
	if err != nil {
		return err
	}
	var scope store.Scope
	if len(o.paths) > 0 {
		found, err := audit.Find(s.home, o.paths)
		if err != nil {
			return err
		}
		scope = found.Roots
	}
	if s.store, err = store.Open(s.storePaths()); errors.Is(err, store.ErrNoAudit) {
		return fmt.Errorf("%w\nRun 'overheard' first", err)
	} else if err != nil {
		return err
	}
	defer s.close()
	if err := s.look(ctx, scope); err != nil {
		return err
	}
	if s.coverage.AuditedAt.IsZero() {
		s.tell("warning: no audit has finished yet, so this covers only a part")
	}
	return run(s)
}

func (s *session) query(ctx context.Context) (query store.Query, err error) {
	query = store.Query{Filter: s.filter, Config: s.config(ctx)}
	query.Filter.Project, err = s.project()
	return query, err
}

// look opens the view that the flags ask for.
func (s *session) look(ctx context.Context, scope store.Scope) error {
	query, err := s.query(ctx)
	if err != nil {
		return err
	}
	query.Scope = scope
	if s.view, err = s.store.View(query); err != nil {
		return err
	}
	s.coverage, err = s.view.Coverage()
	if err == nil && len(s.coverage.Sessions) == 0 && query.Filter != (classify.Filter{}) {
		s.tell("warning: no audited session fits the filters")
	}
	s.scanned = report.Summarise(s.coverage, s.view.Filter, s.view.MaskPath)
	return err
}

func (o *options) project() (string, error) {
	if isRelative(o.filter.Project) {
		return filepath.Abs(o.filter.Project)
	}
	return o.filter.Project, nil
}

// isRelative tells ./api and .. from a project's name.
func isRelative(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return first == "." || first == ".."
}

// config lets flags replace the settings, and git stand in for both.
func (s *session) config(ctx context.Context) classify.Config {
	either := func(flags, settings []string) []string {
		if len(flags) > 0 {
			return flags
		}
		return settings
	}
	c := classify.Config{Now: time.Now(), Gateways: either(s.gateways, s.settings.Gateways)}
	for _, domain := range either(s.ownDomains, s.settings.OwnDomains) {
		c.OwnDomains = append(c.OwnDomains, config.Domain(domain))
	}
	if len(c.OwnDomains) == 0 {
		if domain := config.GitDomain(ctx, s.home); domain != "" {
			c.OwnDomains, c.DomainFromGit = []string{domain}, true
		}
	}
	return c
}

func (s *session) close() {
	if s.view != nil {
		s.view.Close()
	}
	if s.store != nil {
		_ = s.store.Close() // all is committed
	}
}

func (s *session) teller() report.Teller {
	return report.Teller{Config: s.view.Config, MaskPath: s.view.MaskPath}
}

func (s *session) prober() (*triage.Prober, error) {
	desk, err := s.view.Desk()
	home, _ := ingest.Resolve(s.home) // it need not exist
	return &triage.Prober{Desk: desk, Finder: &ingest.Finder{Agents: audit.Agents, Home: cmp.Or(home, s.home)}}, err
}

// desk ends the view, which would otherwise keep audits from tidying the database's log.
func (s *session) desk() (*store.Desk, error) {
	defer s.view.Close()
	return s.view.Desk()
}
