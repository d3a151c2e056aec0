package store

import (
	"crypto/sha256"
	"errors"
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
	key       *key
	sought    idSet
	sizes     []bool // by length: some sought value has it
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
		if size := all.natureOf(n).length; (all.entries[n].sought != notSought || all.entries[n].adopted) && !l.dismissed[id] {
			l.sought.add(id)
			l.sizes = append(l.sizes, make([]bool, max(size+1-len(l.sizes), 0))...)
			l.sizes[size] = true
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

// FindIn returns the credentials that stand in a plain text as whole words. It hashes each stretch without
// a space that starts and ends at the edge of a word, has few enough edges, and has the length of one.
func (l *Ledger) FindIn(text secret.Text) (found []secret.Value) {
	const mostEdges = 24
	if len(l.sizes) == 0 {
		return nil
	}
	plain, edges := text.Reveal(), make([]int, 0, 64)
	inWord := func(at int) bool { return at >= 0 && at < len(plain) && isWordByte(plain[at]) }
	for end := range len(plain) + 1 {
		if inWord(end-1) && inWord(end) {
			continue
		}
		for _, start := range edges[max(len(edges)-mostEdges, 0):] {
			if size := end - start; size < len(l.sizes) && l.sizes[size] && l.sought.has(l.key.idOfDigest(secret.View(plain[start:end]).Digest())) {
				found = append(found, secret.New(string(plain[start:end])))
			}
		}
		if edges = append(edges, end); end < len(plain) && plain[end] <= ' ' {
			edges = edges[:0]
		}
	}
	return found
}

func isWordByte(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 || c >= utf8.RuneSelf }
