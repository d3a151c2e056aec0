package scrub

import (
	"context"
	"fmt"
	"slices"

	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
	"overheard/internal/secret"
	"overheard/store"
)

// A Choice says which findings go. The zero one is every credential that was not dismissed as harmless.
type Choice struct {
	Emails bool // external and colleagues' addresses too
	// Confirmed leaves out the hits that only their context speaks for, and that no one has reviewed.
	Confirmed bool
	// Fingerprints, if there are any, are the findings, whatever their verdict or class.
	Fingerprints []classify.Fingerprint
	// SpareLive leaves running sessions, and files outside the agents' folders, alone.
	SpareLive bool
}

func (c Choice) takes(f *classify.Finding) bool {
	switch {
	case c.Confirmed && f.IsUnconfirmed():
		return false
	case len(c.Fingerprints) > 0:
		return slices.Contains(c.Fingerprints, f.Fingerprint)
	case f.Kind == detect.Email:
		return c.Emails && (f.EmailClass == classify.External || f.EmailClass == classify.Colleague)
	}
	return f.Verdict != classify.NotSecret && f.Verdict != classify.Fixture && f.Verdict != classify.Example
}

// targets are the chosen findings, with those of their values that could be read back.
type targets struct {
	Choice
	names  *store.Names
	nameOf func(secret.Value) classify.Fingerprint
	// unsentOnly leaves the copies that were sent to the model.
	unsentOnly bool
	// findings are as they were before any change. For each, recalled says whether its value is known.
	findings []*classify.Finding
	recalled map[classify.Fingerprint]bool
	sessions map[string]bool // that saw one
	// sighted has, by path, where the last audit saw them.
	sighted map[string][]sighting

	// copied are the credentials whose cut-off copies go too, and exact all the values that go wherever they stand.
	copied, exact *detect.Known
	values        []secret.Value // of exact
	sieve         *detect.Sieve
}

type sighting struct {
	ingest.Range
	line        int
	fingerprint classify.Fingerprint
}

func (s *Scrubber) choose(ctx context.Context, choice Choice) (*targets, error) {
	view, err := s.Auditor.Store.View(s.Query)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	choice.Fingerprints = slices.Clone(choice.Fingerprints)
	for i, fingerprint := range choice.Fingerprints {
		story, err := view.ByFingerprint(fingerprint)
		if err != nil {
			return nil, err
		} else if story == nil {
			return nil, fmt.Errorf("no finding has the fingerprint %s\n'overheard list --all' has them all", fingerprint)
		}
		choice.Fingerprints[i] = story.Fingerprint
	}
	t := &targets{Choice: choice, recalled: map[classify.Fingerprint]bool{}, sessions: map[string]bool{}, sighted: map[string][]sighting{}}
	if t.names, err = view.Names(); err != nil {
		return nil, err
	}
	t.nameOf = t.names.Of
	findings, err := view.Stories(func(story *store.Story) {
		if choice.takes(&story.Finding) {
			t.names.Add(story)
			t.recalled[story.Fingerprint] = false
			t.note(story)
		}
	}, choice.kinds()...)
	if err != nil {
		return nil, err
	}
	t.findings = slices.DeleteFunc(findings, func(f *classify.Finding) bool { return !choice.takes(f) })
	view.Close()

	values, err := s.Auditor.ReadBack(ctx, s.found, t.names)
	t.learn(append(values, s.Journals.values()...))
	return t, err
}

func (c Choice) kinds() []detect.Kind {
	if c.Emails || len(c.Fingerprints) > 0 {
		return []detect.Kind{detect.Credential, detect.Email}
	}
	return []detect.Kind{detect.Credential}
}

func (t *targets) note(story *store.Story) {
	for i := range story.Trail {
		step := &story.Trail[i]
		if t.sessions[step.Session] = true; step.OnDisk {
			t.sighted[step.File.Path] = append(t.sighted[step.File.Path], sighting{ingest.Range{Offset: step.Offset, Size: step.Size}, step.Line, story.Fingerprint})
		}
	}
}

// learn leaves out a weak value, which anywhere but at a rule's match is just a word.
func (t *targets) learn(values []secret.Value) {
	var copied, exact []secret.Value
	seen := map[string]bool{}
	for _, value := range values {
		if seen[value.Reveal()] || t.names.Of(value) == "" {
			continue
		}
		seen[value.Reveal()] = true
		own := t.names.Own(value)
		if own != "" {
			t.recalled[own] = true
		}
		switch isAddress := own != "" && own[0] == detect.Email[0]; {
		case isAddress && value.Len() >= detect.ShortestKnown:
			exact = append(exact, value)
		case !isAddress && detect.IsDistinctive(value):
			if exact = append(exact, value); own != "" {
				copied = append(copied, value)
			}
		}
	}
	t.copied, t.exact = detect.NewKnown(copied), detect.NewKnown(exact)
	t.values, t.sieve = exact, t.exact.Sieve()
}

// locate takes the sightings from the last audit.
func (s *Scrubber) locate(t *targets) error {
	view, err := s.Auditor.Store.View(s.Query)
	if err != nil {
		return err
	}
	defer view.Close()
	clear(t.sighted)
	_, err = view.Stories(func(story *store.Story) {
		if _, chosen := t.recalled[story.Fingerprint]; chosen {
			t.note(story)
		}
	}, t.kinds()...)
	return err
}
