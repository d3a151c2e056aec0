package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"overheard/classify"
	"overheard/detect"
	"overheard/guard"
	"overheard/guard/logbook"
	"overheard/guard/project"
	"overheard/internal/secret"
	"overheard/report"
	"overheard/run/profile"
	"overheard/store"
)

func (r *running) newInit(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a first profile, from what scan and the audit know of this project",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := r.begin(a); err != nil {
				return err
			}
			return r.draft(cmd.Context())
		},
	}
}

func (r *running) draft(ctx context.Context) error {
	root := project.RootOf(r.Dir, r.Home)
	if root == "" {
		return errors.New("this is your home folder, and no project")
	}
	path, err := filepath.Abs(cmp.Or(r.named, filepath.Join(root, profile.Usual)))
	if _, missing := os.Lstat(path); missing == nil {
		return fmt.Errorf("%s is there already\n'overheard run validate' checks it", path)
	}
	findings, unread := r.findingsIn(root)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	text, err := r.Draft(ctx, root, findings)
	if err != nil {
		return err
	}
	if r.Profile, err = profile.Parse(guard.Resolve(path), root, text); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644), r.accept()); err != nil {
		return err
	}
	return r.printMasked("Wrote " + path + ":\n\n" + r.Profile.Summary() + "\nA hidden file's other variables are hidden with it: export those that the agent needs.\nNext: overheard run -- claude\n")
}

func (r *running) findingsIn(root string) (_ []*classify.Finding, err error) {
	if r.store, err = store.Open(r.storePaths()); errors.Is(err, store.ErrNoAudit) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer r.close()
	if r.view, err = r.store.View(store.Query{Filter: classify.Filter{Project: root}}); err != nil {
		return nil, err
	}
	return r.view.Findings(detect.Credential)
}

func (r *running) newValidate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Find mistakes in the profile, and credentials that the agent would get",
		Long: `Find mistakes in the profile, and credentials that the agent would get.

Exit status: 0 neither, 1 the agent would get a credential, 2 the profile cannot run.`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := r.open(a); err != nil {
				return err
			}
			v, err := r.Validate(cmd.Context())
			text := strings.Join(append(v.Notes, ""), "\n")
			if len(v.Exposed) > 0 {
				text, err = text+"The agent would get these credentials:\n  "+strings.Join(v.Exposed, "\n  ")+"\n", cmp.Or(err, error(exitFound))
			} else if err == nil {
				text += "The profile is sound.\n"
			}
			return cmp.Or(r.printMasked(text), err)
		},
	}
}

func (r *running) newExplain(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "explain METHOD URL",
		Short:   "Say what would become of a request, and why, without loading a secret",
		Example: `  overheard run explain GET https://api.github.com/repos/acme/api/issues`,
		RunE: func(_ *cobra.Command, args []string) error {
			errUsage := errors.New("explain takes a method and a URL that starts with https:// or http://")
			if len(args) != 2 {
				return errUsage
			}
			u, err := url.Parse(args[1])
			if err != nil || u.Scheme != "https" && u.Scheme != "http" {
				return errUsage
			}
			request := profile.Request{Method: strings.ToUpper(args[0]), Secure: u.Scheme == "https", Path: u.EscapedPath()}
			if request.To, err = profile.ParseAddress(u.Host, profile.UsualPort(request.Secure)); err != nil {
				return errUsage
			} else if err := r.open(a); err != nil {
				return err
			}
			var text string
			for _, name := range append(r.Profile.Names(), "") {
				request.Secrets = strings.Fields(name)
				d := r.Profile.Decide(request)
				text += fmt.Sprintf("With %s: %s, as %s.\n", cmp.Or(name, "no credential"), map[bool]string{true: "allowed", false: "blocked"}[d.Allowed], d.Reason)
			}
			return r.printMasked(text)
		},
	}
}

func (r *running) newAllow(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "allow [NUMBER]",
		Short: "List the requests that the last run blocked, or turn one into a rule",
		RunE: func(_ *cobra.Command, args []string) error {
			if err := r.open(a); err != nil {
				return err
			}
			blocked, err := r.Blocked()
			switch {
			case err != nil:
				return err
			case len(blocked) == 0:
				return r.printMasked("The last run blocked nothing that a rule could allow.\n")
			case len(args) > 0:
				return r.allow(blocked, args)
			}
			var text string
			for i, request := range blocked {
				text += fmt.Sprintf("%3d  %s\n", i+1, request)
			}
			return r.printMasked(text + "To allow one: " + r.allowCommand() + " NUMBER\n")
		},
	}
}

func (r *running) allow(blocked []logbook.Request, args []string) error {
	number, err := strconv.Atoi(args[0])
	if err != nil || len(args) > 1 || number < 1 || number > len(blocked) {
		return fmt.Errorf("allow takes one number from 1 to %d\n'overheard run allow' lists them", len(blocked))
	}
	wasAccepted, err := r.isAccepted()
	if err == nil {
		err = r.Allow(blocked[number-1])
	}
	if err == nil && wasAccepted {
		err = r.accept()
	}
	if err != nil {
		return err
	}
	if strings.Contains(blocked[number-1].Path, secret.Mask) && len(blocked[number-1].Secrets) > 0 {
		r.tell("the rule has * where the log masks the path, as that could be a credential; any name fits there until you edit it")
	}
	return r.printMasked("From the next run on, the profile is:\n\n" + r.Profile.Summary())
}

func (r *running) newLog(a *app) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show every request, without values",
		Args:  noArguments,
		RunE: func(*cobra.Command, []string) error {
			s, err := a.guarding(&o)
			if err != nil {
				return err
			}
			requests, err := logbook.Requests(s.files).Read()
			if err != nil {
				return err
			}
			return s.print(report.NewRequestLog(requests))
		},
	}
	o.addFormat(cmd)
	return cmd
}
