package install

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/private"
)

// A record has what an uninstall needs to leave each file as it was, and nothing of what the files hold.
type record struct {
	// Since is when the guard went in.
	Since time.Time       `json:"since,omitzero"`
	Files map[string]note `json:"files"`
}

type note struct {
	Client    wire.ClientName `json:"client"`
	Added     []string        `json:"added"` // names in the file
	WasEmpty  bool            `json:"was_empty"`
	NewFile   bool            `json:"new_file"`
	NewFolder bool            `json:"new_folder"`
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

func (m Machine) amend(change func(*record)) error {
	r, err := m.record()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(m.Files.Guard, 0o700); err != nil {
		return err
	}
	change(&r)
	return private.Write(recordPath(m.Files), func(w io.Writer) error { return json.MarshalWrite(w, r, wire.Lenient) })
}

// Since returns when the guard went in, or zero if it is not installed.
func Since(files config.Files) (time.Time, error) {
	r, err := Machine{Files: files}.record()
	return r.Since, err
}

func (m Machine) noteSince() error {
	if since, err := Since(m.Files); err != nil || !since.IsZero() {
		return err
	}
	return m.amend(func(r *record) { r.Since = time.Now().UTC() })
}

// Forget is for when the last install has gone.
func (m Machine) Forget() error { return os.RemoveAll(recordPath(m.Files)) }
