package vault

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"overheard/detect"
	"overheard/internal/config"
	"overheard/internal/private"
	"overheard/internal/secret"
)

// A file has one sealed entry a line. A later one replaces any with its placeholder.
type file struct {
	path   string
	sealer cipher.AEAD
	lines  int
}

// A record is an entry as it is sealed.
type record struct {
	Placeholder Placeholder `json:"placeholder"`
	Spelling    []byte      `json:"spelling"`
	Value       []byte      `json:"value"`
	Quoted      bool        `json:"quoted"`
	Kind        detect.Kind `json:"kind"`
	About       About       `json:"about"`
	Session     string      `json:"session"`
	Loose       bool        `json:"loose"`
	Exact       bool        `json:"exact"`
	Expires     time.Time   `json:"expires"`
}

func keyPath(files config.Files) string { return filepath.Join(files.Guard, "vault-key") }

// Open reads the user's vault. One process at a time may have it open.
func Open(files config.Files) (*Vault, error) {
	if err := errors.Join(makeKey(keyPath(files)), os.MkdirAll(filepath.Dir(files.Vault), 0o700)); err != nil {
		return nil, err
	}
	v, err := read(files)
	if err != nil {
		return nil, err
	}
	return v, v.Prune()
}

// Peek returns the entries as they are now, or none if they cannot be read, and changes nothing.
func Peek(files config.Files) []*Entry {
	if v, err := read(files); err == nil {
		return v.Entries()
	}
	return nil
}

func read(files config.Files) (*Vault, error) {
	sealer, err := loadKey(keyPath(files))
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(files.Vault)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	v := &Vault{file: &file{path: files.Vault, sealer: sealer}}
	for line := range bytes.FieldsSeq(text) {
		v.file.lines++
		// A line that was cut short, or whose key is gone, leaves its placeholder unknown.
		if e := v.file.open(line); e != nil {
			v.index(e)
		}
	}
	return v, nil
}

// Expire deletes a vault that nothing has renewed for as long as its values live.
func Expire(files config.Files, life time.Duration) {
	if info, err := os.Stat(files.Vault); err == nil && time.Since(info.ModTime()) > life {
		_ = os.Remove(files.Vault) // the next command tries again
	}
}

// Destroy deletes the vault and its key.
func Destroy(files config.Files) error {
	return errors.Join(os.RemoveAll(files.Vault), os.RemoveAll(keyPath(files)))
}

func makeKey(path string) error {
	const size = 32
	if info, err := os.Stat(path); err == nil && info.Size() == size {
		return nil
	}
	return private.Write(path, func(w io.Writer) error {
		_, err := io.CopyN(w, rand.Reader, size)
		return err
	})
}

func loadKey(path string) (cipher.AEAD, error) {
	key, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (f *file) open(line []byte) *Entry {
	var r record
	text, err := base64.StdEncoding.AppendDecode(nil, line)
	if err == nil {
		text, err = f.sealer.Open(nil, nil, text, nil)
	}
	if err != nil || json.Unmarshal(text, &r) != nil {
		return nil
	}
	r.About.Kind = r.Kind
	return &Entry{r.Placeholder, secret.New(string(r.Spelling)), secret.New(string(r.Value)), r.Quoted, r.About, r.Session, r.Loose, r.Exact, r.Expires}
}

// write starts with a new line, in case the last write was cut short.
func (f *file) write(w io.Writer, entries []*Entry) error {
	lines := []byte{'\n'}
	for _, e := range entries {
		text, err := json.Marshal(record{e.Placeholder, []byte(e.Spelling.Reveal()), []byte(e.Value.Reveal()), e.Quoted, e.Kind, e.About, e.Session, e.Loose, e.Exact, e.Expires})
		if err != nil {
			return errors.New("a session's id is not text")
		}
		lines = append(base64.StdEncoding.AppendEncode(lines, f.sealer.Seal(nil, nil, text, nil)), '\n')
	}
	f.lines += len(entries)
	_, err := w.Write(lines)
	return err
}

func (f *file) add(entries []*Entry) error {
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(f.write(out, entries), out.Close())
}

// isUntidy reports whether most lines have been replaced by later ones.
func (f *file) isUntidy(entries int) bool { return f.lines > 2*entries }

func (f *file) rewrite(entries []*Entry) error {
	if f.lines = 0; len(entries) == 0 {
		return os.RemoveAll(f.path)
	}
	return private.Write(f.path, func(w io.Writer) error { return f.write(w, entries) })
}
