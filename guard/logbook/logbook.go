// Package logbook keeps the guard's record of what it did. Its texts are masked before they get here.
package logbook

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
)

// An Action is what the guard did, or saw.
type Action string

// The actions.
const (
	Redacted Action = "redacted"
	Blocked  Action = "blocked"
	Used     Action = "used"   // a placeholder became its value
	Passed   Action = "passed" // the user sent a prompt as typed
	Leaked   Action = "leaked" // a value reached the model where no hook could stop it
	Failed   Action = "failed"
)

// An Entry is about one call.
type Entry struct {
	Time    time.Time       `json:"time"`
	Action  Action          `json:"action"`
	Client  wire.ClientName `json:"client"`
	Session string          `json:"session"`
	Tool    string          `json:"tool"`
	Detail  string          `json:"detail"`
	// Values has the first of Count.
	Values []vault.About `json:"values"`
	Count  int           `json:"count"`
}

// Add appends an entry to the guard's log.
func Add(files config.Files, entry Entry) error {
	const mostValues = 50
	entry.Time, entry.Count, entry.Values = time.Now().UTC().Truncate(time.Second), len(entry.Values), entry.Values[:min(len(entry.Values), mostValues)]
	return Book[Entry]{files.Guard, "log"}.Add(entry)
}

// Read returns the entries of the guard's log, the oldest first.
func Read(files config.Files) ([]Entry, error) { return Book[Entry]{files.Guard, "log"}.Read() }

// A Book is two files of JSON lines, of which the older is dropped when the newer is full.
type Book[T Entry | Request] struct{ folder, name string }

const pageSize = 4 << 20

func (b Book[T]) pages() (older, newer string) {
	return filepath.Join(b.folder, b.name+".old.jsonl"), filepath.Join(b.folder, b.name+".jsonl")
}

var writing sync.Mutex

// Add appends a line.
func (b Book[T]) Add(entry T) error {
	line, err := json.Marshal(entry, wire.Lenient)
	if err != nil {
		return err
	}
	writing.Lock()
	defer writing.Unlock()
	older, newer := b.pages()
	if info, err := os.Stat(newer); err == nil && info.Size() > pageSize {
		if err := os.Rename(newer, older); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(newer, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return cmp.Or(err, file.Close())
}

// Read returns the lines, the oldest first.
func (b Book[T]) Read() (entries []T, err error) {
	older, newer := b.pages()
	for _, path := range []string{older, newer} {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			if entry := new(T); json.Unmarshal(line, entry) == nil { // a full disk may have cut one short
				entries = append(entries, *entry)
			}
		}
	}
	return entries, nil
}
