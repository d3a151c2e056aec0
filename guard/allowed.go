package guard

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"overheard/classify"
	"overheard/guard/project"
	"overheard/internal/config"
	"overheard/internal/private"
)

// Allowed is what the user has exempted from the guard.
type Allowed struct {
	// Paths are absolute, with forward slashes. Each is a file, a folder or a pattern.
	Paths        []string               `toml:"paths"`
	Fingerprints []classify.Fingerprint `toml:"fingerprints"`
	// Accepted has, by project, the keys of those of its exemptions that the user has seen.
	Accepted map[string][]string `toml:"accepted,omitempty"`
	// Profiles has the digest of each profile for a run that the user has accepted, by its path.
	Profiles map[string]string `toml:"profiles,omitempty"`
}

// HasAccepted reports whether an exemption applies to the guard.
func (a Allowed) HasAccepted(f *project.File, e project.Exemption) bool {
	return slices.Contains(a.Accepted[f.Root], e.Key())
}

// Accept makes one apply, and forgets those that the file no longer has.
func (a *Allowed) Accept(f *project.File, accepted ...project.Exemption) {
	var keys []string
	for _, e := range f.Allow {
		if a.HasAccepted(f, e) || slices.ContainsFunc(accepted, func(other project.Exemption) bool { return other.Key() == e.Key() }) {
			keys = append(keys, e.Key())
		}
	}
	if a.Accepted == nil {
		a.Accepted = map[string][]string{}
	}
	a.Accepted[f.Root] = keys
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
		return project.Covers(pattern, path)
	})
}

// Resolve returns an absolute path with its links resolved, as far as it exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
