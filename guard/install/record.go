package install

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/private"
)

// A record has what an uninstall needs to leave each file as it was, and nothing of what the files hold.
type record struct {
	// Since is when the guard went in.
	Since   time.Time       `json:"since,omitzero"`
	Files   map[string]note `json:"files"`
	Folders []string        `json:"folders"` // that were made for them
}

type note struct {
	// Client and Shadow are set for a file of hooks.
	Client   wire.ClientName `json:"client"`
	Shadow   bool            `json:"shadow"`
	Added    []string        `json:"added"` // names and rules in the file
	WasEmpty bool            `json:"was_empty"`
	NewFile  bool            `json:"new_file"`
	// Shared says that the file has an entry of the user's own under one of the guard's names.
	Shared bool `json:"shared"`
}

// has reports whether the guard added something. With no note, all that it would have added counts.
func (n *note) has(name string) bool { return n == nil || slices.Contains(n.Added, name) }

// claims reports whether an entry is the guard's: noted as such, or else one that it can take. If not, it is the user's own.
func (n *note) claims(name string, canTake bool) bool {
	if canTake && !n.has(name) {
		n.Added = append(n.Added, name)
	}
	n.Shared = n.Shared || !n.has(name)
	return n.has(name)
}

func recordPath(files config.Files) string { return filepath.Join(files.Guard, "installs.json") }

func (m Machine) record() (record, error) {
	r := record{Files: map[string]note{}}
	text, err := os.ReadFile(recordPath(m.Files))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil && json.Unmarshal(text, &r) != nil {
		err = fmt.Errorf("%s is damaged; delete it", recordPath(m.Files))
	}
	return r, err
}

func (m Machine) save(r record) error {
	if err := os.MkdirAll(m.Files.Guard, 0o700); err != nil {
		return err
	}
	return private.Write(recordPath(m.Files), func(w io.Writer) error { return json.MarshalWrite(w, r, wire.Lenient) })
}

// Since returns when the guard went in, or zero if it is not installed.
func Since(files config.Files) (time.Time, error) {
	r, err := Machine{Files: files}.record()
	return r.Since, err
}

func (m Machine) noteSince() error {
	r, err := m.record()
	if err != nil || !r.Since.IsZero() {
		return err
	}
	r.Since = time.Now().UTC()
	return m.save(r)
}

// Forget is for when the last install has gone.
func (m Machine) Forget() error { return os.RemoveAll(recordPath(m.Files)) }
