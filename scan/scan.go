// Package scan checks a project's files with the guard's detector and allow-list.
package scan

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"overheard/guard"
	"overheard/guard/shell"
	"overheard/ingest"
	"overheard/internal/git"
	"overheard/internal/secret"
	"overheard/internal/within"
)

// A Scanner looks from one folder.
type Scanner struct {
	Guard  *guard.Guard
	Origin guard.Origin
	// Inside keeps it from following links.
	Inside bool
}

// A Hit is a credential at one place.
type Hit struct {
	guard.Found
	// Name is masked, and starts at the scanner's folder if the file is within that.
	Name string
	Path secret.Value
}

// A Result has its hits by file and line.
type Result struct {
	Hits   []Hit
	Files  int
	Bytes  int64
	Unread []ingest.Unread
}

// dependencies are the folders that a project does not write itself.
var dependencies = shell.SetOf(`.git .hg .svn node_modules bower_components jspm_packages .yarn .pnpm-store vendor .venv venv site-packages __pycache__ .tox .nox
	Pods Carthage .gradle .m2 .cargo .bundle .terraform`)

// ownSettings are the files in those in which people keep credentials.
var ownSettings = map[string][]string{".cargo": {"credentials.toml", "config.toml"}, ".bundle": {"config"}, ".m2": {"settings.xml"}, ".gradle": {"gradle.properties"}}

// IsDependency reports whether a folder has such a name.
func IsDependency(name string) bool { return dependencies[name] }

// A job is a file, with its text if that does not come from the disk.
type job struct {
	path string
	text io.Reader
}

// Paths checks files and folders. One that is given is checked even if it is a dependency.
func (s Scanner) Paths(ctx context.Context, paths []string) (*Result, error) {
	return s.run(ctx, func(r *run, add func(job)) error {
		for _, given := range paths {
			root, err := ingest.Resolve(given)
			if err != nil {
				_, named := os.Stat(given) // for an error that has the path as it was given
				return cmp.Or(named, err)
			}
			err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				switch {
				case err != nil:
					r.fail(path, err)
				case entry.IsDir() && IsDependency(entry.Name()) && path != root:
					for _, name := range ownSettings[entry.Name()] {
						if info, err := os.Lstat(filepath.Join(path, name)); err == nil && info.Mode().IsRegular() {
							add(job{path: filepath.Join(path, name)})
						}
					}
					return fs.SkipDir
				case !entry.IsDir() && (!s.Inside || entry.Type().IsRegular()):
					add(job{path: path})
				}
				return ctx.Err()
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Staged checks the files that the next commit would change, as the index has them: those within some paths, or all.
func (s Scanner) Staged(ctx context.Context, paths []string) (*Result, error) {
	return s.run(ctx, func(r *run, add func(job)) error {
		return git.EachCommitted(ctx, git.Command{Dir: s.Origin.Dir}, nil, nil, func(change git.Change) {
			isWanted := len(paths) == 0 || slices.ContainsFunc(paths, func(given string) bool {
				folder, _ := filepath.Abs(given) // the working directory is known by now
				return within.Folder(change.Path, guard.Resolve(folder))
			})
			if isWanted && change.TooLong {
				r.fail(change.Path, errors.New("it is larger than 64 MiB"))
			} else if isWanted {
				add(job{change.Path, bytes.NewReader(change.Text)})
			}
		})
	})
}

type run struct {
	Scanner
	lock   sync.Mutex
	result Result
}

func (r *run) fail(path string, err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.result.Unread = append(r.result.Unread, ingest.NotRead(path, err))
}

func (s Scanner) run(ctx context.Context, list func(*run, func(job)) error) (*Result, error) {
	r, jobs, seen := &run{Scanner: s}, make(chan job, 64), map[string]bool{}
	r.Origin.Dir = guard.Resolve(s.Origin.Dir)
	workers, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			return s.Guard.Do(ctx, r.Origin, func(c *guard.Call) error {
				w := worker{run: r, call: c, in: bufio.NewReader(nil)}
				for job := range jobs {
					if err := w.check(job); err != nil {
						r.fail(job.path, err)
					}
				}
				return nil
			})
		})
	}
	err := list(r, func(j job) {
		if !seen[j.path] {
			select {
			case jobs <- j:
				seen[j.path] = true
			case <-ctx.Done():
			}
		}
	})
	close(jobs)
	if err := cmp.Or(workers.Wait(), err); err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.result.Hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Path.Reveal(), b.Path.Reveal()), a.Line-b.Line) })
	slices.SortFunc(r.result.Unread, func(a, b ingest.Unread) int { return cmp.Compare(a.Path, b.Path) })
	return &r.result, s.Guard.Do(ctx, r.Origin, func(c *guard.Call) error {
		for i := range r.result.Unread {
			r.result.Unread[i].Path = r.nameOf(c, r.result.Unread[i].Path)
		}
		return nil
	})
}

func (r *run) nameOf(c *guard.Call, path string) string {
	if name, err := filepath.Rel(r.Origin.Dir, path); err == nil && filepath.IsLocal(name) {
		path = name
	}
	return c.MaskPath(filepath.ToSlash(path))
}
