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
}

// Unsent takes values out of some files of a running session, without a journal. It leaves
// the copies that were sent to the model, so that an audit still tells of those.
func Unsent(ctx context.Context, found *ingest.Finder, values []Named) error {
	const shortest = 6 // anything shorter is a word, but where a rule matches
	names, t := map[string]classify.Fingerprint{}, &targets{unsentOnly: true}
	for _, named := range values {
		names[named.Value.Reveal()], t.values = named.Fingerprint, append(t.values, named.Value)
	}
	t.nameOf = func(value secret.Value) classify.Fingerprint { return names[value.Reveal()] }
	t.sieve = detect.NewKnown(t.values).Sieve()
	t.exact = detect.NewKnown(slices.DeleteFunc(slices.Clone(t.values), func(value secret.Value) bool { return value.Len() < shortest }))
	t.copied = detect.NewKnown(slices.DeleteFunc(slices.Clone(t.values), func(value secret.Value) bool { return !detect.IsDistinctive(value) }))

	w := &worker{targets: t, stream: ingest.NewStream(audit.Agents), scanner: detect.Scanner{Known: t.copied}}
	m := maker{way: forward, step: ctx.Err, found: found, busy: true}
	var failures []error
	for _, file := range found.Files {
		if care, _ := ingest.CareOf(audit.Agents, file); care != (ingest.Care{}) {
			continue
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
