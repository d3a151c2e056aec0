// Package git asks git about a repository, and changes nothing in it.
package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type repository struct {
	ctx context.Context
	dir string
	env []string
}

func (r repository) command(args ...string) *exec.Cmd {
	// A repository's own settings could name a program to run for the monitor.
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// names runs a command that lists files from the top of the repository.
func (r repository) names(args ...string) ([]string, error) {
	out, err := r.command(args...).Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], errors.Join(err, r.ctx.Err()))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), nil
}

// Ignores reports whether a file, which need not exist, is in a repository that ignores it.
func Ignores(ctx context.Context, path string, env []string) bool {
	dir := filepath.Dir(path)
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	return repository{ctx, dir, env}.command("check-ignore", "-q", "--", path).Run() == nil
}

// Committed returns those of some lines that are in the last commit, or in one that is being merged.
func Committed(ctx context.Context, dir string, env, lines []string) map[string]bool {
	found := map[string]bool{}
	for _, commit := range []string{"HEAD", "MERGE_HEAD"} {
		if len(lines) == 0 {
			break
		}
		cmd := repository{ctx, dir, env}.command("grep", "--no-color", "--no-line-number", "--no-column", "-I", "-h", "-o", "-F", "-f", "-", commit, "--", ":/")
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
		out, _ := cmd.Output() // there may be no such commit
		for line := range strings.SplitSeq(string(out), "\n") {
			found[line] = line != ""
		}
	}
	return found
}

// A Change is a file as the next commit would have it.
type Change struct {
	Name, Path string // from the top of the repository, and absolute
	Text       []byte
	// TooLong says that it has no Text, as that would be more than 64 MiB.
	TooLong bool
}

// ErrNoRepository also stands for git not being installed.
var ErrNoRepository = errors.New("this folder is in no git repository")

// largest is the size above which a file is passed over.
const largest = 64 << 20

// EachCommitted visits the files that a commit would change, if it came after some other commands.
// If those make the repository, it need not exist yet.
func EachCommitted(ctx context.Context, commit Command, before []Command, env []string, visit func(Change)) error {
	r := repository{ctx, commit.Dir, env}
	top, err := r.command("rev-parse", "--show-toplevel").Output()
	if top = bytes.TrimSuffix(top, []byte("\n")); err != nil {
		if !slices.ContainsFunc(before, func(c Command) bool { return c.Verb == "init" }) {
			return cmp.Or(ctx.Err(), ErrNoRepository)
		}
		// An empty repository elsewhere stands in for the one to come.
		empty, err := os.MkdirTemp("", "overheard-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(empty) }()
		if top, r.env = []byte(commit.Dir), append(slices.Clip(env), "GIT_DIR="+empty, "GIT_WORK_TREE="+commit.Dir); r.command("init", "-q").Run() != nil {
			return ctx.Err() // the folder is yet to be made
		}
	}
	staged, err := r.names("diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative", "--diff-filter=d")
	if err != nil {
		return err
	}
	inTree := map[string]bool{}
	for _, c := range append(slices.Clip(before), commit) {
		if listing := c.listing(); listing != nil {
			// The command itself will fail on a path that this fails on.
			names, _ := repository{ctx, c.Dir, r.env}.names(listing...)
			for _, name := range names {
				inTree[name], staged = true, append(staged, name)
			}
		}
	}
	slices.Sort(staged)
	return r.each(string(top), slices.Compact(staged), inTree, visit)
}

func (r repository) each(top string, names []string, inTree map[string]bool, visit func(Change)) error {
	cmd := r.command("cat-file", "--batch")
	requests, _ := cmd.StdinPipe() // Start fails too if these do
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	blobs := bufio.NewReader(out)
	var failure error
	blob := func(name string) (text []byte, isTooLong bool) {
		var id, kind string
		var size int
		_, err := fmt.Fprintln(requests, name)
		heading, _ := blobs.ReadString('\n')
		if _, missing := fmt.Sscanln(heading, &id, &kind, &size); err != nil || missing != nil {
			failure = errors.Join(failure, err)
			return nil, false
		}
		if size <= largest {
			text = make([]byte, size)
			_, err = io.ReadFull(blobs, text)
		}
		_, skipped := blobs.Discard(size + 1 - len(text))
		failure = errors.Join(failure, err, skipped)
		return text, size > largest
	}
	for _, name := range names {
		c := Change{Name: name, Path: filepath.Join(top, name)}
		if !inTree[name] && !strings.Contains(name, "\n") {
			c.Text, c.TooLong = blob(":0:" + name)
		} else if info, err := os.Lstat(c.Path); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			c.Text, _ = os.ReadFile(c.Path) // git cannot add it either
		}
		if len(c.Text) > 0 || c.TooLong {
			visit(c)
		}
	}
	return errors.Join(failure, requests.Close(), cmd.Wait())
}
