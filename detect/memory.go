package detect

import (
	"bytes"
	"math/rand/v2"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// A Memory lets scanners pass over what they have met before, which is most of a
// transcript. It changes no result. Scanners that share one, from any goroutine,
// have the same Custom and Known.
type Memory struct {
	seed uint64 // so that no text can be made to pass for another
	// Both hold hashes, each in a slot that the hash picks, so that the newer pushes out the older.
	clean [1 << 18]atomic.Uint64 // of whole texts with no match
	lines [1 << 20]atomic.Uint64 // of lines, with their signs in the lowest bits
}

// NewMemory returns an empty Memory.
func NewMemory() *Memory { return &Memory{seed: rand.Uint64()} }

// cleanSlot returns a text's hash, and where that stands if the text is known to have no match.
func (m *Memory) cleanSlot(text []byte) (hash uint64, slot *atomic.Uint64) {
	hash = xxh3.HashSeed(text, m.seed)
	return hash, &m.clean[hash%uint64(len(m.clean))]
}

type line struct {
	span
	hash, slot uint64
}

// survey notes, for each sign, the parts of a text where it has to be looked for.
func (s *Scanner) survey(text []byte) {
	const batch = 64
	for i := range s.parts {
		if s.parts[i] = s.parts[i][:0]; s.Memory == nil {
			s.parts[i] = append(s.parts[i], span{0, len(text)})
		}
	}
	if s.Memory == nil {
		return
	}
	const signBits = 1<<signCount - 1
	table := &s.Memory.lines
	slotOf := func(hash uint64) *atomic.Uint64 { return &table[(hash>>signCount)%uint64(len(table))] }
	var lines [batch]line
	for split := (splitter{text: text}); split.at < len(text); {
		count := 0
		for ; count < batch && split.at < len(text); count++ {
			at := split.next()
			lines[count] = line{span: at, hash: xxh3.HashSeed(text[at.start:at.end], s.Memory.seed) &^ signBits}
		}
		// In a loop of their own, so that the processor waits for all the slots at once.
		for i := range lines[:count] {
			lines[i].slot = slotOf(lines[i].hash).Load()
		}
		for i := range lines[:count] {
			l := &lines[i]
			if l.slot == l.hash {
				continue
			}
			if l.slot&^signBits != l.hash {
				l.slot = l.hash | s.signsOf(text[l.start:l.end])
				slotOf(l.hash).Store(l.slot)
			}
			for sign := range signCount {
				if l.slot&(1<<sign) != 0 {
					s.parts[sign] = extended(s.parts[sign], l.span)
				}
			}
		}
	}
}

func extended(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].end == next.start {
		spans[last].end = next.end
		return spans
	}
	return append(spans, next)
}

// A splitter cuts a text into lines, and a long line between JSON's members. No sign reaches across either cut.
type splitter struct {
	text    []byte
	at, end int // end is that of the line which at is in
	long    bool
}

func (s *splitter) next() span {
	const shortest, long = 18, 120
	start := s.at
	if start == s.end {
		from := min(start+shortest, len(s.text))
		if s.end = from + bytes.IndexByte(s.text[from:], '\n') + 1; s.end == from {
			s.end = len(s.text)
		}
		s.long = s.end-start > long || s.end == len(s.text)
	}
	for from := start + shortest; s.long && from < s.end; {
		comma := bytes.IndexByte(s.text[from:s.end], ',')
		if from += comma + 1; comma < 0 {
			break
		}
		if byteAt(s.text, from) == '"' {
			s.at = from
			return span{start, from}
		}
	}
	s.at = s.end
	return span{start, s.end}
}
