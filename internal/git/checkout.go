package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Tracked returns the absolute paths of the files under a folder that its repository has, if it is in one.
func Tracked(ctx context.Context, dir string, env []string) []string {
	names, _ := repository{ctx, dir, env}.names("ls-files", "-z")
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// SharedBy returns, for a linked worktree, the main checkout and the folder that git keeps for both.
// A .git file can name any repository, so that has to name the worktree in turn.
func SharedBy(ctx context.Context, root string, env []string) (checkout, folder string) {
	r := repository{ctx, root, env}
	trees, _ := r.names("worktree", "list", "--porcelain", "-z")
	if slices.Index(trees, "worktree "+root) < 1 {
		return "", ""
	}
	out, err := r.command("rev-parse", "--path-format=absolute", "--git-common-dir").Output()
	if err != nil {
		return "", ""
	}
	return strings.TrimPrefix(trees[0], "worktree "), strings.TrimSuffix(string(out), "\n")
}
