package guard

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/within"
)

// IsState reports whether a path, with its links resolved, is within overheard's own state.
func (c *Call) IsState(path string) bool {
	return slices.ContainsFunc(c.guard.state, func(kept keptPath) bool {
		if kept.whole {
			return strings.HasPrefix(path, kept.path) && (within.Folder(path, kept.path) || slices.Contains([]string{"-wal", "-shm"}, path[len(kept.path):]))
		}
		return path == kept.path && !within.Folder(c.Dir, path)
	})
}

// CheckPath refuses a path within overheard's own state.
func (c *Call) CheckPath(given string) error {
	if !c.IsState(c.Path(given)) {
		return nil
	}
	return c.Refuse("overheard's state", "That path is overheard's own state, which holds its keys and settings, and is for the user alone. "+
		"For what overheard has found, run: overheard list")
}

type keptPath struct {
	path  string
	whole bool // with all below it; a folder of the state may have other things in it
}

func statePaths(files config.Files) (kept []keptPath) {
	for _, path := range files.All() {
		kept = append(kept, keptPath{Resolve(path), true}, keptPath{Resolve(filepath.Dir(path)), false})
	}
	return kept
}

// CheckInput refuses the arguments of any tool if one of them is a protected path, or one within overheard's own state.
func (c *Call) CheckInput(input []byte) error {
	const longestPath = 4096
	if strings.HasPrefix(c.Tool, "mcp__"+wire.Program+"__") { // it checks for itself, and may list the names in a protected file
		return nil
	}
	_, plain, err := scalarsOf(input)
	for line := range bytes.SplitSeq(plain, []byte("\n")) {
		if path := strings.TrimPrefix(string(line), "file://"); err == nil && len(path) < longestPath && strings.Contains(path, "/") && !strings.Contains(path, "://") {
			err = cmp.Or(c.CheckPath(path), c.CheckProtected(c.Inspect(path, 0)))
		}
	}
	return err
}
