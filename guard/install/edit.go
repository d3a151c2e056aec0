package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"overheard/guard"
	"overheard/internal/private"
)

// A part is something that the guard adds to one of a client's files. Both of its functions may be repeated.
type part struct {
	path string
	add  func(text []byte, n *note) ([]byte, error)
	// remove is given no note for a file that a colleague has committed. It returns nil if nothing at all is left.
	remove func(text []byte, n *note) ([]byte, error)
}

func readIfThere(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// apply changes no file unless it can read them all, and notes what it will do before it does so.
func (m Machine) apply(parts []part) (changed bool, err error) {
	r, err := m.record()
	if err != nil {
		return false, err
	}
	texts := map[string][]byte{}
	for _, p := range parts {
		before, isEdited := texts[p.path]
		if !isEdited {
			if before, err = readIfThere(p.path); err != nil {
				return false, err
			}
		}
		n, isNoted := r.Files[p.path]
		after, err := p.add(before, &n)
		if err != nil {
			return false, err
		}
		if !bytes.Equal(before, after) && !isEdited && (!isNoted || len(before) == 0) {
			n.NewFile, n.WasEmpty = isMissing(p.path), len(bytes.TrimSpace(before)) == 0
		}
		if !bytes.Equal(before, after) {
			texts[p.path], isNoted = after, true
		}
		if isNoted || n.Shared {
			r.Files[p.path] = n
		}
		for folder := filepath.Dir(p.path); isMissing(folder) && !slices.Contains(r.Folders, folder); folder = filepath.Dir(folder) {
			r.Folders = append(r.Folders, folder)
		}
	}
	failures := []error{m.save(r)}
	for path, text := range texts {
		if failures[0] == nil {
			failures = append(failures, private.Replace(guard.Resolve(path), text))
		}
	}
	return len(texts) > 0, errors.Join(failures...)
}

// revert takes the parts out, and the files and folders that were made for them alone.
func (m Machine) revert(parts []part) error {
	r, err := m.record()
	if err != nil {
		return err
	}
	var failures []error
	var reverted []string
	for _, p := range slices.Backward(parts) {
		var n *note
		if noted, ok := r.Files[p.path]; ok {
			n = &noted
		}
		if err := p.takeOut(n); err != nil {
			failures = append(failures, err)
		} else {
			reverted = append(reverted, p.path)
		}
	}
	for _, path := range reverted {
		delete(r.Files, path)
	}
	slices.Sort(r.Folders)
	for i, folder := range slices.Backward(r.Folders) {
		if _ = os.Remove(folder); isMissing(folder) { // unless it has got other files since
			r.Folders = slices.Delete(r.Folders, i, i+1)
		}
	}
	return errors.Join(append(failures, m.save(r))...)
}

func (p part) takeOut(n *note) error {
	before, err := readIfThere(p.path)
	if err != nil || len(before) == 0 {
		return err
	}
	after, err := p.remove(before, n)
	switch {
	case err != nil || bytes.Equal(before, after):
		return err
	case len(after) == 0 && (n == nil || n.NewFile):
		return os.Remove(p.path)
	}
	return private.Replace(guard.Resolve(p.path), after)
}

// jsonPart edits a document. One that was made for the part goes with it.
func jsonPart(path string, add func(*document, *note) error, remove func(*document, *note)) part {
	return part{path, func(text []byte, n *note) ([]byte, error) {
		d, err := parseDocument(path, text)
		if err != nil {
			return nil, err
		}
		err = add(d, n)
		return d.bytes(), err
	}, func(text []byte, n *note) ([]byte, error) {
		d, err := parseDocument(path, text)
		if err != nil {
			return nil, err
		}
		wasBare := len(d.top().Members) == 0
		if remove(d, n); !wasBare && len(d.top().Members) == 0 && (n == nil || n.WasEmpty) {
			return nil, nil
		}
		return d.bytes(), nil
	}}
}
