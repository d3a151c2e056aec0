package ingest

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"sort"

	"overheard/internal/secret"
)

// An Edit replaces some bytes of a file's text with as many others.
type Edit struct {
	Offset   int64
	Old, New secret.Text
}

// The reasons for which a change is not made.
var (
	ErrAnchor = errors.New("it is part of an id or a folder's path, by which the client finds the session")
	ErrBreaks = errors.New("replacing it would break the JSON around it")
)

// StaysValid reports whether a change leaves JSON as JSON.
func StaysValid(before, after []byte) bool {
	return jsontext.Value(after).IsValid(lenient...) || !jsontext.Value(before).IsValid(lenient...)
}

// Transcripts are read as they are, however a stricter parser would object.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Edits returns the edits that give the current event another text of the same length, as far
// as the agent could still resume. The error says why the rest must stay.
func (s *Stream) Edits(e *Event, after []byte) (edits []Edit, refused error) {
	before := e.Text.Reveal()
	if e.record == nil {
		if !StaysValid(before, after) {
			return nil, ErrBreaks
		}
		return editsBetween(e.Offset, before, after), nil
	}
	var agent Agent
	if i := slices.IndexFunc(s.agents, named(s.at.Agent)); i >= 0 {
		agent = s.agents[i]
	}
	t, shift := e.fields, int(e.Offset-e.recordOffset)
	var touched []Node
	for _, run := range differences(before, after, 0) {
		if IsAnchor(s.agents, agent.Name, string(t.pathAt(shift+run.Start))) {
			copy(after[run.Start:run.End], before[run.Start:run.End])
			refused = ErrAnchor
		} else {
			touched = append(touched, t.nodeAround(Span{shift + run.Start, shift + run.End}))
		}
	}
	slices.SortFunc(touched, func(a, b Node) int { return int(a.index - b.index) })
	for _, node := range slices.Compact(touched) {
		// A node may reach beyond the event.
		at, edited := node.span(), bytes.Clone(node.raw())
		copy(edited[max(shift-at.Start, 0):], after[max(at.Start-shift, 0):])
		if !StaysValid(node.raw(), edited) {
			return nil, ErrBreaks
		}
		if agent.Unsign == nil {
			continue
		}
		if block, unsigned := agent.Unsign(node, edited); block.Exists() {
			last := len(unsigned) - 1
			padded := slices.Concat(unsigned[:last], bytes.Repeat([]byte(" "), block.Size()-len(unsigned)), unsigned[last:])
			edits = append(edits, Edit{e.recordOffset + int64(block.span().Start), secret.View(bytes.Clone(block.raw())), secret.View(padded)})
			from := max(block.span().Start-shift, 0)
			copy(after[from:min(block.span().End-shift, len(after))], before[from:])
		}
	}
	return append(edits, editsBetween(e.Offset, before, after)...), refused
}

// differences joins runs that are at most gap bytes apart.
func differences(before, after []byte, gap int) (runs []Span) {
	for at := range before {
		if last := len(runs) - 1; before[at] == after[at] {
			continue
		} else if last >= 0 && at-runs[last].End <= gap {
			runs[last].End = at + 1
		} else {
			runs = append(runs, Span{at, at + 1})
		}
	}
	return runs
}

// editsBetween bridges the bytes in which a value and its replacement happen to agree, so that one write replaces it.
func editsBetween(offset int64, before, after []byte) (edits []Edit) {
	const gap = 8
	for _, run := range differences(before, after, gap) {
		edits = append(edits, Edit{offset + int64(run.Start), secret.View(bytes.Clone(before[run.Start:run.End])), secret.View(bytes.Clone(after[run.Start:run.End]))})
	}
	return edits
}

// nodeAround returns the innermost value that holds a span.
func (t *tree) nodeAround(at Span) Node {
	i := int32(sort.Search(len(t.nodes), func(i int) bool { return int(t.nodes[i].start) > at.Start }) - 1)
	for i > 0 && int(t.nodes[i].end) < at.End {
		i = t.nodes[i].parent
	}
	return Node{t, i}
}
