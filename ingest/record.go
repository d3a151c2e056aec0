package ingest

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"overheard/internal/secret"
)

// A Place is where a record stands in its file.
type Place struct {
	Offset int64     `json:"offset"`
	Size   int       `json:"size"`
	Line   int       `json:"line"`
	Time   time.Time `json:"time"`
}

// A Record is one JSON object of a transcript, as a [Reader] gets it. The
// reader claims the parts that it understands. A claim inside another overrides
// it, and whatever is left unclaimed has the meaning Rest.
type Record struct {
	Root  Node
	Place Place
	Rest  Meaning
	// Session and Folder keep their values from record to record until the
	// reader sets others.
	Session string
	Folder  string
	// Resent is set by a reader when a turn sends part of another transcript.
	Resent Resent

	tree     tree
	piece    Event // the one being delivered
	claims   []claim
	released []Event
	answers  *[]Place
	sources  []Source
}

// Resent says that a fork has sent its parent's transcript up to an offset, and
// with it any shell commands that were waiting there for a turn.
type Resent struct {
	Session uint64 `json:"session"` // see [SessionKey]
	Offset  int64  `json:"offset"`
}

// SessionKey stands for a session's id where no text may be stored.
func SessionKey(id string) uint64 { return xxh3.HashString(id) }

type claim struct {
	Span
	meaning Meaning
	refine  Refiner
	skip    bool
	folder  string // a document may tell of several projects
}

// Claim gives a value a meaning. A missing value is ignored.
func (r *Record) Claim(value Node, meaning Meaning) { r.ClaimParts(value, meaning, nil) }

// ClaimParts is Claim for a value whose parts differ in meaning.
func (r *Record) ClaimParts(value Node, meaning Meaning, refine Refiner) {
	if value.Exists() {
		r.claims = append(r.claims, claim{Span: value.span(), meaning: meaning, refine: refine, folder: r.Folder})
	}
}

// Skip leaves out a value that is not text, such as an image.
func (r *Record) Skip(value Node) {
	r.claims = append(r.claims, claim{Span: value.span(), skip: true})
}

// SkipStrings leaves out the strings that are not text, such as images. One that is damaged may have text in it.
func (r *Record) SkipStrings(opaque func(Node) bool) {
	const shortest = 64
	for i := range r.tree.nodes {
		n, value := &r.tree.nodes[i], Node{&r.tree, int32(i)}
		if n.end-n.start >= shortest && r.tree.data[n.start] == '"' && opaque(value) && jsontext.Value(value.raw()).IsValid(lenient...) {
			r.Skip(value)
		}
	}
}

// A Held event waits for later records to settle its meaning.
type Held struct {
	Event
	Place Place
}

// Hold takes a value out of the record, to be given back through Release.
func (r *Record) Hold(value Node, meaning Meaning) Held {
	r.Skip(value)
	event := r.event(value.span(), meaning)
	event.Text = secret.View(bytes.Clone(value.raw()))
	event.record, event.field = nil, r.tree.pathAt(value.span().Start)
	return Held{event, r.Place}
}

// Release delivers a held event along with this record's.
func (r *Record) Release(held Held) { r.released = append(r.released, held.Event) }

func (r *Record) event(span Span, meaning Meaning) Event {
	meaning.Source, meaning.Duplicate = r.Rest.Source, r.Rest.Duplicate
	return Event{
		Meaning: meaning,
		Text:    secret.View(r.tree.data[span.Start:span.End]),
		Offset:  r.Place.Offset + int64(span.Start),
		Line:    r.Place.Line,
		Time:    r.Place.Time,
		Session: r.Session,
		Folder:  r.Folder,
		record:  r.tree.data, recordOffset: r.Place.Offset, fields: &r.tree,
	}
}

// deliver cuts the record into events, so that each byte is in exactly one
// unless it was skipped.
func (r *Record) deliver(emit func(*Event)) {
	for i := range r.released {
		emit(&r.released[i])
	}
	slices.SortStableFunc(r.claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	r.deliverClaim(&claim{Span: r.Root.span(), meaning: r.Rest}, r.claims, &r.piece, emit)
}

// deliverClaim delivers outer and the claims inside it, and returns those after it.
func (r *Record) deliverClaim(outer *claim, rest []claim, event *Event, emit func(*Event)) []claim {
	piece := func(start, end int) {
		if start < end && !outer.skip {
			*event = r.event(Span{start, end}, outer.meaning)
			event.refine, event.Folder = outer.refine, cmp.Or(outer.folder, r.Folder)
			emit(event)
		}
	}
	at := outer.Start
	for len(rest) > 0 && rest[0].Start < outer.End {
		inner := &rest[0]
		piece(at, inner.Start)
		rest, at = r.deliverClaim(inner, rest[1:], event, emit), inner.End
	}
	piece(at, outer.End)
	return rest
}
