package guard

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"overheard/classify"
	"overheard/internal/config"
	"overheard/internal/private"
)

// Allowed is what the user has exempted from the guard.
type Allowed struct {
	// Paths are absolute, with forward slashes. Each is a file, a folder or a pattern.
	Paths        []string               `toml:"paths"`
	Fingerprints []classify.Fingerprint `toml:"fingerprints"`
}

// ReadAllowed reads the list. A missing file has none.
func ReadAllowed(path string) (allowed Allowed, err error) {
	err = config.Decode(path, &allowed, `paths = ["PATH", ...] or fingerprints = ["FINGERPRINT", ...]`)
	return allowed, err
}

// Save writes the list.
func (a Allowed) Save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return private.Write(path, func(w io.Writer) error { return toml.NewEncoder(w).SetArraysMultiline(true).Encode(a) })
}

// covers takes a path whose links are resolved, so that a link in an allowed folder exempts nothing outside it.
func (a Allowed) covers(path string) bool {
	return slices.ContainsFunc(a.Paths, func(pattern string) bool {
		return isWithin(path, filepath.FromSlash(pattern)) || doublestar.MatchUnvalidated(pattern+"/**", filepath.ToSlash(path))
	})
}

func isWithin(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

// Resolve returns an absolute path with its links resolved, as far as it exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
