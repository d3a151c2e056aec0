package run

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"overheard/guard/project"
	"overheard/scan"
)

// A tree is where a profile's patterns apply.
type tree struct {
	home string
	// roots are the project's and, for a linked worktree, the main checkout's.
	roots []string
	// gitFolder is what .git stands for in a linked worktree.
	gitFolder string

	listed map[string][]string
}

// expand returns the paths that some patterns have now, and the patterns as absolute ones.
func (t *tree) expand(patterns []string) (paths, absolute []string) {
	for _, given := range patterns {
		for _, root := range t.roots {
			for _, pattern := range t.readings(strings.TrimSuffix(given, "/"), root) {
				paths, absolute = append(paths, t.matches(pattern, root)...), append(absolute, pattern)
			}
		}
	}
	return paths, absolute
}

// readings follows .gitignore: a pattern without a slash fits at any depth, and a first slash may mean the project's root.
func (t *tree) readings(given, root string) []string {
	rest, isOfGit := strings.CutPrefix(path.Clean(given), ".git/")
	switch {
	case strings.HasPrefix(given, "~"):
		return []string{project.Literal(t.home) + given[1:]}
	case isOfGit:
		return []string{path.Join(project.Literal(cmp.Or(t.gitFolder, filepath.Join(root, ".git"))), rest)}
	case filepath.IsAbs(given):
		return []string{given, path.Join(project.Literal(root), given)}
	case !strings.Contains(given, "/"):
		given = "**/" + given
	}
	return []string{path.Join(project.Literal(root), given)}
}

func (t *tree) matches(pattern, root string) (paths []string) {
	if base, rest := doublestar.SplitPattern(pattern); base != root || !strings.HasPrefix(rest, "**/") {
		paths, _ = doublestar.FilepathGlob(pattern) // Parse has checked it
		return paths
	}
	if t.listed[root] == nil {
		t.listed[root] = namesIn(root)
	}
	for _, name := range t.listed[root] {
		if name != root && doublestar.MatchUnvalidated(pattern, name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// namesIn lists a project once for all patterns, without what is in its dependencies.
func namesIn(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if paths = append(paths, path); err == nil && entry.IsDir() && path != root && scan.IsDependency(entry.Name()) {
			return fs.SkipDir
		}
		return nil // what cannot be listed here cannot be in the sandbox either
	})
	return paths
}
