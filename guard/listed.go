package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"overheard/internal/config"
	"overheard/internal/within"
)

// The list has the files that are known to hold secrets, one a line. A search of a whole folder is checked against it.

func listPath(files config.Files) string { return filepath.Join(files.Guard, "secret-files") }

var listing sync.Mutex

// Listed returns those of the files that are in a folder, and still there.
func Listed(files config.Files, folder string) (paths []string) {
	text, _ := os.ReadFile(listPath(files)) // there is none at first
	for path := range strings.SplitSeq(string(text), "\n") {
		if path == "" || !within.Folder(path, folder) {
			continue
		} else if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// List adds a file, unless its path could itself be or hold a value.
func (c *Call) List(path string) error {
	listing.Lock()
	defer listing.Unlock()
	text, _ := os.ReadFile(listPath(c.guard.files))
	if c.IsRehearsal() || strings.Contains("\n"+string(text), "\n"+path+"\n") || strings.Contains(path, "\n") || c.MaskPath(path) != path {
		return nil
	}
	if err := os.MkdirAll(c.guard.files.Guard, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(listPath(c.guard.files), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(path + "\n")
	return cmp.Or(err, file.Close())
}

// Unlist drops the whole list.
func Unlist(files config.Files) error { return os.RemoveAll(listPath(files)) }
