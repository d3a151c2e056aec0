package scrub

import (
	"context"
	"errors"
	"slices"

	"overheard/audit"
	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
	"overheard/internal/secret"
)

// A Named is a value with its fingerprint.
type Named struct {
	Value       secret.Value
	Fingerprint classify.Fingerprint
	// Bare has a weak value taken out of a transcript wherever it stands. Elsewhere it is a word, but where a rule matches.
	Bare bool
}

// Unsent takes values out of some files of a running session, without a journal. It leaves
// the copies that were sent to the model, so that an audit still tells of those.
func Unsent(ctx context.Context, found *ingest.Finder, values []Named) error {
	const shortest = 6
	names, t := map[string]classify.Fingerprint{}, &targets{unsentOnly: true}
	var distinctive, bare []secret.Value
	for _, named := range values {
		names[named.Value.Reveal()], t.values = named.Fingerprint, append(t.values, named.Value)
		if detect.IsDistinctive(named.Value) {
			distinctive = append(distinctive, named.Value)
		} else if named.Bare && named.Value.Len() >= shortest {
			bare = append(bare, named.Value)
		}
	}
	t.nameOf = func(value secret.Value) classify.Fingerprint { return names[value.Reveal()] }
	t.sieve, t.copied = detect.NewKnown(t.values).Sieve(), detect.NewKnown(distinctive)
	inTranscripts := detect.NewKnown(slices.Concat(distinctive, bare))

	w := &worker{targets: t, stream: ingest.NewStream(audit.Agents), scanner: detect.Scanner{Known: t.copied}}
	m := maker{way: forward, step: ctx.Err, found: found, busy: true}
	var failures []error
	for _, file := range found.Files {
		if care, _ := ingest.CareOf(audit.Agents, file); care != (ingest.Care{}) {
			continue
		}
		if t.exact = t.copied; file.Store == "" {
			t.exact = inTranscripts
		}
		result, err := w.search(ctx, file)
		if c := &result.change; err == nil && len(c.Edits)+len(c.Columns) > 0 {
			if err = c.settle(file); err == nil {
				err = m.make(c)
			}
		}
		if err != nil && !isUnexpected(err) {
			failures = append(failures, errors.New(reasonOf(err)))
		}
	}
	return errors.Join(failures...)
}
