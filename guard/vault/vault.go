// Package vault keeps the values that placeholders stand for: encrypted, each for one session, and for a limited time.
package vault

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"overheard/classify"
	"overheard/detect"
	"overheard/internal/secret"
)

// An Entry is a value as one session knows it.
type Entry struct {
	Placeholder Placeholder
	// Spelling is the text that the placeholder replaced, and Value what the detector read in it.
	Spelling, Value secret.Value
	// Quoted says that the spelling stood in double quotes, with escapes.
	Quoted bool
	About
	Session string // empty until one uses a value that the user put in
	// Loose lets the first prompt that holds the placeholder take it to its own session.
	Loose bool
	// Exact marks a value that the user has put in. It is redacted wherever it stands, however weak.
	Exact   bool
	Expires time.Time
}

// About is what may be said of a value.
type About struct {
	Kind        detect.Kind          `json:"-"`
	Type        string               `json:"type"`
	Fingerprint classify.Fingerprint `json:"fingerprint"`
}

// mostEntries bounds the memory of a process that runs for long.
const mostEntries = 200_000

var errFull = errors.New("it holds 200,000 values, which is all that it can; they expire, or 'overheard guard uninstall' drops them")

// The reasons why a placeholder does not resolve.
var (
	ErrUnknown = errors.New("it is unknown, or has expired")
	ErrForeign = errors.New("it was made for another session")
)

// A Vault may be shared by goroutines. The zero one keeps its entries in memory alone.
type Vault struct {
	lock    sync.Mutex
	file    *file
	entries map[Placeholder]*Entry
	spelt   map[spelling]*Entry
}

type spelling struct{ session, text string }

func (e *Entry) spelling() spelling { return spelling{e.Session, e.Spelling.Reveal()} }

func (v *Vault) index(e *Entry) {
	if v.entries == nil {
		v.entries, v.spelt = map[Placeholder]*Entry{}, map[spelling]*Entry{}
	}
	if old := v.entries[e.Placeholder]; old != nil {
		delete(v.spelt, old.spelling())
	}
	v.entries[e.Placeholder], v.spelt[e.spelling()] = e, e
}

// save comes before anyone hears of a change, so that no placeholder is lost with the process.
func (v *Vault) save(changed []*Entry) error {
	if v.file != nil && len(changed) > 0 {
		return v.file.add(changed)
	}
	return nil
}

// Keep gives each entry its placeholder: the same one whenever its session sees that spelling.
func (v *Vault) Keep(entries []Entry, life time.Duration) error {
	v.lock.Lock()
	defer v.lock.Unlock()
	var changed []*Entry
	now := time.Now()
	for i := range entries {
		e, old := &entries[i], v.spelt[entries[i].spelling()]
		if old == nil && len(v.entries) >= mostEntries {
			return errors.Join(errFull, v.save(changed))
		} else if old == nil || old.Expires.Before(now) {
			e.Placeholder = newPlaceholder(e.Type)
		} else if e.Placeholder, e.Exact = old.Placeholder, e.Exact || old.Exact; old.Expires.Sub(now) > life/2 && e.Loose == old.Loose {
			continue
		}
		e.Expires = now.Add(life)
		changed = append(changed, new(*e))
		v.index(changed[len(changed)-1])
	}
	return v.save(changed)
}

// Look returns what a placeholder stands for in a session.
func (v *Vault) Look(session string, placeholder Placeholder) (Entry, error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	return v.look(session, placeholder)
}

func (v *Vault) look(session string, placeholder Placeholder) (Entry, error) {
	switch e := v.entries[placeholder]; {
	case e == nil || e.Expires.Before(time.Now()):
		return Entry{}, ErrUnknown
	case e.Session != session && e.Session != "":
		return *e, ErrForeign
	default:
		return *e, nil
	}
}

// Use notes that a call gets the value.
func (v *Vault) Use(session string, placeholder Placeholder, life time.Duration) (Entry, error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	e, err := v.look(session, placeholder)
	if err != nil {
		return Entry{}, err
	}
	e.Session, e.Loose, e.Expires = session, false, time.Now().Add(life)
	v.index(&e)
	return e, v.save([]*Entry{&e})
}

// Claim ties a loose placeholder to the session of the prompt that holds it.
func (v *Vault) Claim(session string, placeholder Placeholder) error {
	v.lock.Lock()
	defer v.lock.Unlock()
	e, _ := v.look(session, placeholder)
	if !e.Loose {
		return nil
	}
	e.Session, e.Loose = session, false
	v.index(&e)
	return v.save([]*Entry{&e})
}

// Entries returns all that it holds.
func (v *Vault) Entries() []*Entry {
	v.lock.Lock()
	defer v.lock.Unlock()
	return slices.Collect(maps.Values(v.entries))
}

// Prune drops what has expired, from the file too.
func (v *Vault) Prune() error {
	v.lock.Lock()
	defer v.lock.Unlock()
	now, before := time.Now(), len(v.entries)
	maps.DeleteFunc(v.spelt, func(_ spelling, e *Entry) bool { return e.Expires.Before(now) })
	if maps.DeleteFunc(v.entries, func(_ Placeholder, e *Entry) bool { return e.Expires.Before(now) }); v.file == nil || len(v.entries) == before && !v.file.isUntidy(before) {
		return nil
	}
	return v.file.rewrite(slices.Collect(maps.Values(v.entries)))
}
