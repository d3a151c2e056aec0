// Package project reads and writes a project's .overheard.toml, which is meant to be committed.
package project

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"overheard/internal/config"
	"overheard/internal/private"
	"overheard/internal/secret"
	"overheard/internal/within"
)

// Name is the file's.
const Name = ".overheard.toml"

// A File is one project's.
type File struct {
	Root    string      `toml:"-"`
	Protect []string    `toml:"protect"`
	Allow   []Exemption `toml:"allow"`
}

// An Exemption has a pattern or a digest.
type Exemption struct {
	Path   string `toml:"path,omitempty"`
	Digest string `toml:"sha256,omitempty"`
	Reason string `toml:"reason"`
}

// Key tells an exemption from others, whatever its reason.
func (e Exemption) Key() string {
	if e.Path != "" {
		return "path " + e.Path
	}
	return "sha256 " + strings.ToLower(e.Digest)
}

// DigestOf has no key, so that it holds on every machine. A weak secret could be guessed from it.
func DigestOf(value secret.Value) string { return hex.EncodeToString(new(value.Digest())[:]) }

// Path returns the file's.
func (f *File) Path() string { return filepath.Join(f.Root, Name) }

var digest = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// Read reads the file in a folder. A missing one has nothing.
func Read(root string) (*File, error) {
	f := &File{Root: root}
	if info, err := os.Lstat(f.Path()); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return nil, fmt.Errorf("%s has to be a file of at most 1 MiB, and no link", f.Path())
	}
	if err := config.Decode(f.Path(), f, `protect = ["PATTERN", ...], and then [[allow]] tables, each with a path or a sha256, and a reason`); err != nil {
		return nil, err
	}
	for i, pattern := range f.Protect {
		if !isPattern(pattern) {
			return nil, fmt.Errorf("%s: entry %d of protect is no pattern within the project", f.Path(), i+1)
		}
	}
	for i, e := range f.Allow {
		if (e.Path == "") == (e.Digest == "") || e.Path != "" && !isPattern(e.Path) || e.Digest != "" && !digest.MatchString(e.Digest) {
			return nil, fmt.Errorf("%s: [[allow]] table %d needs either a path, which is a pattern within the project, or a sha256 of 64 hex digits", f.Path(), i+1)
		}
	}
	return f, nil
}

func isPattern(pattern string) bool {
	return pattern != "" && pattern[0] != '~' && pattern[0] != '!' && doublestar.ValidatePattern(pattern) && !slices.Contains(strings.Split(pattern, "/"), "..")
}

// Matches reads a pattern as git would: one without a slash inside it fits at any depth, and a folder's covers all in it.
func (f *File) Matches(pattern, path string) bool {
	name, err := filepath.Rel(f.Root, path)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return Covers(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), name)
}

// Covers reports whether a pattern has a path, or a folder above it.
func Covers(pattern, path string) bool {
	path = filepath.ToSlash(path)
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}

var globChars = regexp.MustCompile(`[*?[\]{}\\]`)

// Literal returns the pattern for just one path.
func Literal(path string) string { return globChars.ReplaceAllString(path, `\$0`) }

// RootOf returns the nearest folder that has the file or a repository, or else the folder itself. It returns nothing for a home and above.
func RootOf(dir, home string) string {
	for root := dir; root != home && root != filepath.Dir(root); root = filepath.Dir(root) {
		for _, name := range []string{Name, ".git"} {
			if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
				return root
			}
		}
	}
	if within.Folder(home, dir) {
		return ""
	}
	return dir
}

// Add appends an exemption, and leaves the rest of the file as people wrote it.
func (f *File) Add(e Exemption) error {
	if slices.ContainsFunc(f.Allow, func(there Exemption) bool { return there.Key() == e.Key() }) {
		return nil
	}
	table, err := toml.Marshal(e)
	if err != nil {
		return err
	}
	return f.edit(append(f.Allow, e), func(text string) string {
		if text == "" {
			text = "# Settings for overheard, to be committed.\n"
		}
		added := "\n[[allow]]\n" + string(table)
		if !strings.HasSuffix(text, "\n") {
			added = "\n" + added
		}
		if strings.Contains(text, "\r\n") {
			added = strings.ReplaceAll(added, "\n", "\r\n")
		}
		return text + added
	})
}

// table matches an [[allow]] table up to its last key, with the empty line before it.
var table = regexp.MustCompile(`(?m)(^\r?\n)?^[ \t]*\[\[[ \t]*allow[ \t]*\]\].*(\n(([ \t]*(#.*)?\r?\n)*[ \t]*\w+[ \t]*=.*(\n|\z))*|\z)`)

// Remove takes an exemption out, and reports whether it was there.
func (f *File) Remove(key string) (bool, error) {
	at := slices.IndexFunc(f.Allow, func(e Exemption) bool { return e.Key() == key })
	if at < 0 {
		return false, nil
	}
	return true, f.edit(slices.Delete(slices.Clone(f.Allow), at, at+1), func(text string) string {
		if tables := table.FindAllStringIndex(text, -1); at < len(tables) {
			return text[:tables[at][0]] + text[tables[at][1]:]
		}
		return text
	})
}

// edit writes a change to the text only if it gives the wanted exemptions.
func (f *File) edit(wanted []Exemption, change func(text string) string) error {
	text, err := config.ReadText(f.Path())
	if errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(f.Path(), nil, 0o644) // with the mode of a file that others will read
	}
	if err != nil {
		return err
	}
	text = change(text)
	if after := new(File); toml.Unmarshal([]byte(text), after) != nil || !slices.Equal(after.Allow, wanted) {
		return fmt.Errorf("%s does not have each exemption as an [[allow]] table, so change it by hand", f.Path())
	}
	f.Allow = wanted
	return private.Replace(f.Path(), []byte(text))
}
