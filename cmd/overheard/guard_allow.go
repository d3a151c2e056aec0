package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"overheard/classify"
	"overheard/detect"
	"overheard/guard"
	"overheard/guard/project"
	"overheard/internal/secret"
	"overheard/scan"
	"overheard/store"
)

// An allowing is one run of guard allow.
type allowing struct {
	*session
	remove, accept, private, notSecret bool
	reason                             string

	allowed guard.Allowed
	project *project.File // nil outside any
}

func (a *app) newGuardAllow() *cobra.Command {
	var w allowing
	cmd := &cobra.Command{
		Use:   "allow [PATH | FINGERPRINT]...",
		Short: "Exempt a path or a value from the guard and from scan",
		Long: `Exempt files, folders, patterns such as 'testdata/**/*.pem', or single values by
their fingerprints. With no argument, list what is exempt.

A path in this project goes into its .overheard.toml, to be committed. So does
the digest of a value that was dismissed as no secret. Any other value, and any
other path, is exempt for you alone.`,
		Example: `  overheard guard allow testdata --reason 'generated keys'
  overheard guard allow --dismiss c-3f9a1c07b2de
  overheard guard allow --accept`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if w.session, err = a.guarding(new(options)); err != nil {
				return err
			}
			return w.run(cmd.Context(), args)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&w.reason, "reason", "", "why, for those who read the project's file")
	flags.BoolVar(&w.notSecret, "dismiss", false, "say that these hits of a scan are no secrets, so that their digests may be committed")
	flags.BoolVar(&w.private, "private", false, "for you alone, and not in the project's file")
	flags.BoolVar(&w.accept, "accept", false, "let the exemptions in the project's file apply to the guard")
	flags.BoolVar(&w.remove, "remove", false, "take the exemptions away")
	return cmd
}

func (w *allowing) run(ctx context.Context, args []string) (err error) {
	if w.allowed, err = guard.ReadAllowed(w.files.Allowed); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if root := project.RootOf(guard.Resolve(dir), guard.Resolve(w.home)); root != "" && err == nil {
		w.project, err = project.Read(root)
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if fingerprint, ok := store.ParseFingerprint(args[i]); ok {
			err = w.value(ctx, fingerprint)
		} else {
			err = w.path(args[i])
		}
		if err != nil {
			err = fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	if w.accept && w.project != nil && err == nil {
		w.allowed.Accept(w.project, w.project.Allow...)
	}
	if len(args) > 0 || w.accept { // also after an error, as the arguments before it have been written to the project
		err = errors.Join(err, w.allowed.Save(w.files.Allowed))
	}
	if err != nil {
		return err
	}
	return w.list()
}

func (w *allowing) path(given string) error {
	path, err := filepath.Abs(given)
	_, missing := os.Stat(path)
	if err != nil || missing != nil && !w.remove && !strings.ContainsAny(given, "*?[{") || masked(given) != given {
		return errors.New("it is no fingerprint, no pattern and no path that exists\n'overheard scan' and 'overheard guard log' have the fingerprints")
	}
	// Only what was typed can be a pattern, and only if no file has that name, as app/[id] may.
	path = guard.Resolve(path)
	folder, pattern := path, ""
	for _, err := os.Stat(folder); missing != nil && err != nil; _, err = os.Stat(folder) {
		folder, pattern = filepath.Dir(folder), "/"+filepath.Base(folder)+pattern
	}
	var e project.Exemption
	if w.project != nil {
		if name, err := filepath.Rel(w.project.Root, folder); err == nil && filepath.IsLocal(name) && path != w.project.Root {
			e.Path = strings.TrimPrefix(project.Literal(filepath.ToSlash(name))+pattern, "./")
		}
		// A name alone would fit at any depth, as a pattern such as *.pem is meant to.
		isThere := slices.ContainsFunc(w.project.Allow, func(there project.Exemption) bool { return there.Path == e.Path })
		if e.Path != "" && !strings.ContainsAny(e.Path, "/*?[{") && !isThere {
			e.Path = "/" + e.Path
		}
	}
	return change(w, &w.allowed.Paths, project.Literal(filepath.ToSlash(folder))+pattern, e)
}

func (w *allowing) value(ctx context.Context, fingerprint classify.Fingerprint) error {
	digest, verdict, err := w.digestOf(ctx, fingerprint)
	switch {
	case err != nil:
		return err
	case w.remove:
	case w.notSecret && verdict == classify.Real:
		return errors.New("it has the verdict real, so its digest must not be committed")
	case w.notSecret && digest == "":
		return errors.New("neither an audit nor a scan of this project finds it")
	case !w.notSecret && !slices.Contains([]classify.Verdict{classify.NotSecret, classify.Fixture, classify.Example}, verdict):
		digest = "" // a weak secret could be guessed from it
	}
	return change(w, &w.allowed.Fingerprints, fingerprint, project.Exemption{Digest: digest})
}

// digestOf asks the audits, and then the project's files.
func (w *allowing) digestOf(ctx context.Context, fingerprint classify.Fingerprint) (digest string, verdict classify.Verdict, err error) {
	if w.store, err = store.Open(w.storePaths()); err == nil {
		defer w.close()
		if w.view, err = w.store.View(store.Query{}); err != nil {
			return "", "", err
		}
		if story, err := w.view.ByFingerprint(fingerprint); err != nil {
			return "", "", err
		} else if story != nil && story.Kind == detect.Credential {
			digests, err := w.view.Digests(story)
			if err != nil {
				return "", "", err
			}
			return fmt.Sprintf("%x", digests[0].Reveal()), story.Verdict, nil
		}
	} else if !errors.Is(err, store.ErrNoAudit) {
		return "", "", err
	}
	if w.project == nil || !w.notSecret && !w.remove {
		return "", "", nil
	}
	result, err := scan.Scanner{Guard: guard.Reader(w.files), Origin: guard.Origin{Dir: w.project.Root, Projects: guard.NoExemptions}}.Paths(ctx, []string{w.project.Root})
	if err != nil {
		return "", "", err
	}
	if at := slices.IndexFunc(result.Hits, func(h scan.Hit) bool { return h.Fingerprint == fingerprint }); at >= 0 {
		digest = project.DigestOf(result.Hits[at].Value)
	}
	return digest, "", nil
}

// change puts an exemption into the project's file if it has a form for that, and else the item into the user's own list.
func change[T string | classify.Fingerprint](w *allowing, own *[]T, item T, e project.Exemption) (err error) {
	at, fitsProject := slices.Index(*own, item), w.project != nil && e != project.Exemption{}
	switch {
	case w.remove:
		wasThere := false
		if fitsProject {
			wasThere, err = w.project.Remove(e.Key())
			w.allowed.Accept(w.project)
		}
		if at >= 0 {
			*own = slices.Delete(*own, at, at+1)
		} else if !wasThere && err == nil {
			err = errors.New("it is not exempt\n'overheard guard allow' lists what is")
		}
	case fitsProject && !w.private:
		var scanner detect.Scanner
		e.Reason = cmp.Or(scanner.MaskProse(secret.Of(w.reason)), "no secret")
		err = w.project.Add(e)
		w.allowed.Accept(w.project, e)
	case at < 0:
		*own = append(*own, item)
	}
	return err
}

func (w *allowing) list() error {
	var own, shared, closing string
	for _, path := range w.allowed.Paths {
		own += "  " + path + "\n"
	}
	for _, fingerprint := range w.allowed.Fingerprints {
		own += "  " + string(fingerprint) + "\n"
	}
	if own != "" {
		own = "Exempt for you alone:\n" + own
	}
	if w.project != nil && len(w.project.Allow) > 0 {
		shared = "Exempt in " + w.project.Path() + ":\n"
		for _, e := range w.project.Allow {
			if shared += "  " + cmp.Or(e.Path, fmt.Sprintf("the value with the digest %.8s…", e.Digest)) + ": " + strings.Join(strings.Fields(e.Reason), " "); !w.allowed.HasAccepted(w.project, e) {
				shared, closing = shared+" (NOT ACCEPTED)", "Until you accept them, those apply to scan alone. To accept them: overheard guard allow --accept\n"
			}
			shared += "\n"
		}
	}
	return w.printMasked(cmp.Or(own+shared+closing, "Nothing is exempt from the guard.\n"))
}
