package store

import (
	"crypto/sha256"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"overheard/classify"
	"overheard/detect"
	"overheard/internal/secret"
)

// A Ledger tells what the audits know of a value that it is shown. It has none itself, so it
// also knows those that were scrubbed. Goroutines may share it, and it keeps no file open.
type Ledger struct {
	key    *key
	sought idSet
	// makeups has, by length, a bit for each set of [detect.Chars] that a sought value may have.
	makeups   []uint16
	dismissed map[secretID]bool
}

// ReadLedger makes the key if no audit has yet, so that fingerprints given now hold later.
func ReadLedger(paths Paths) (*Ledger, error) {
	s, err := Open(paths)
	if errors.Is(err, ErrNoAudit) {
		return emptyLedger(paths)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	all, err := loadCredentials(s.db)
	if err != nil {
		return nil, err
	}
	reviews, err := loadReviews(s.db, "decision != ''")
	l := &Ledger{key: s.key, dismissed: map[secretID]bool{}}
	for id, review := range reviews {
		l.dismissed[id] = slices.Contains(classify.Dismissals, review.Verdict(""))
	}
	for n, id := range all.ids {
		if nature := all.natureOf(n); (all.entries[n].sought != notSought || all.entries[n].adopted) && !l.dismissed[id] {
			l.sought.add(id)
			l.makeups = append(l.makeups, make([]uint16, max(nature.length+1-len(l.makeups), 0))...)
			l.makeups[nature.length] |= nature.makeups()
		}
	}
	return l, err
}

func emptyLedger(paths Paths) (*Ledger, error) {
	if err := errors.Join(makePrivateFolder(filepath.Dir(paths.Database)), makePrivateFolder(filepath.Dir(paths.Key))); err != nil {
		return nil, err
	}
	lock := flock.New(paths.Database + openLock)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	key, err := loadKey(paths.Key, true)
	return &Ledger{key: key}, err
}

// Fingerprint returns the name that a value has, or would get, as a finding.
func (l *Ledger) Fingerprint(value secret.Value, kind detect.Kind) classify.Fingerprint {
	return l.key.idOf(value).fingerprint(kind)
}

// Tag returns a keyed hash of some data.
func (l *Ledger) Tag(data []byte) []byte { return l.key.tag('g', new(sha256.Sum256(data))[:]) }

// IsDismissed reports whether a person has dismissed the value.
func (l *Ledger) IsDismissed(value secret.Value) bool {
	return len(l.dismissed) > 0 && l.dismissed[l.key.idOf(value)]
}

// FindIn returns the credentials that stand in a plain text as whole words. It hashes each stretch without a space
// that starts and ends at the edge of a word, has few enough edges, and has the length and the kinds of character of one.
func (l *Ledger) FindIn(text secret.Text) (found []secret.Value) {
	const mostPieces = 24
	type piece struct {
		start int
		chars detect.Chars
	}
	plain, pieces := text.Reveal(), make([]piece, 0, 64)
	for end := 0; end < len(plain) && len(l.makeups) > 0; {
		next := piece{end, charOf[plain[end]]}
		if end++; plain[next.start] <= ' ' {
			pieces = pieces[:0]
			continue
		}
		for ; next.chars != detect.Symbols && end < len(plain) && charOf[plain[end]] != detect.Symbols; end++ {
			next.chars |= charOf[plain[end]]
		}
		pieces = append(pieces, next)
		var chars detect.Chars
		for _, first := range slices.Backward(pieces[max(len(pieces)-mostPieces, 0):]) {
			stretch := plain[first.start:end]
			if chars |= first.chars; len(stretch) >= len(l.makeups) {
				break
			}
			if l.makeups[len(stretch)]&(1<<chars) != 0 && l.sought.has(l.key.idOfDigest(secret.View(stretch).Digest())) {
				found = append(found, secret.New(string(stretch)))
			}
		}
	}
	return found
}

// charOf takes every byte outside ASCII for a small letter.
var charOf = func() (chars [256]detect.Chars) {
	for c := range chars {
		if chars[c] = detect.SmallLetters; c < utf8.RuneSelf {
			chars[c] = detect.CharsOf(string(rune(c)))
		}
	}
	return chars
}()

func (n *nature) makeups() uint16 {
	switch {
	case n.length != n.runes:
		return math.MaxUint16
	case n.chars == detect.Hex:
		return 1<<detect.Symbols - 1
	}
	return 1 << n.chars
}
