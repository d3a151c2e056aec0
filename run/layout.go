package run

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"

	"overheard/guard"
	"overheard/guard/install"
	"overheard/internal/git"
	"overheard/internal/within"
	"overheard/run/sandbox"
)

// socketVariables name agents and daemons that act with the user's credentials.
var socketVariables = strings.Fields("SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS DOCKER_HOST TMUX TMUX_PANE STY DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR")

func (r *Run) layout(ctx context.Context, command []string) (*sandbox.Sandbox, error) {
	p := r.Profile
	box := &sandbox.Sandbox{Dir: r.Dir, Writable: []string{p.Root, r.Dir, r.Home}, ReadOnly: r.fixed(), Needed: programs(), Command: slices.Clone(command)}
	files := tree{home: r.Home, roots: []string{p.Root}, listed: map[string][]string{}}
	if checkout, folder := git.SharedBy(ctx, p.Root, r.Env); folder != "" {
		files.roots, files.gitFolder = append(files.roots, checkout), folder
		box.Writable, box.ReadOnly = append(box.Writable, folder), append(box.ReadOnly, filepath.Join(p.Root, ".git"))
	}
	if len(command) > 0 {
		program, err := exec.LookPath(command[0])
		if err != nil {
			return nil, errors.New("the command is no program on PATH, and no file that can be run\n'overheard run --help' lists overheard's own")
		}
		program, _ = filepath.Abs(program) // the working directory is known by now
		if folder := guard.Resolve(filepath.Dir(program)); !within.Any(folder, box.Writable) {
			box.Needed = append(box.Needed, filepath.Join(folder, filepath.Base(program)), guard.Resolve(program))
			// A link on the way there may be in a folder that the sandbox has its own of.
			if strings.Contains(command[0], "/") {
				box.Command[0] = filepath.Join(folder, filepath.Base(program))
			}
		}
	}
	for _, c := range install.Clients {
		box.Writable = append(box.Writable, c.OwnFolder(r.Env))
	}
	for _, s := range p.Secrets {
		if s.From != "" {
			box.Hidden = append(box.Hidden, p.Abs(s.From, r.Home))
		}
	}
	if socket := r.Env.Get("SSH_AUTH_SOCK"); filepath.IsAbs(socket) {
		box.Hidden = append(box.Hidden, socket)
	}
	state, err := r.state(box.Writable)
	if err != nil {
		return nil, err
	}
	var writable, readOnly, hidden []string
	for _, path := range p.AllowWrite {
		writable = append(writable, p.Abs(path, r.Home))
	}
	readOnly, box.ReadOnlyLater = files.expand(p.DenyWrite)
	hidden, box.HiddenLater = files.expand(p.DenyRead)
	box.Writable, box.ReadOnly = resolved(box.Writable, writable), resolved(box.ReadOnly, box.Needed, readOnly)
	box.Hidden = resolved(box.Hidden, state, hidden)
	if within.Any(r.Dir, box.Hidden) {
		return nil, errors.New("the profile hides the working directory")
	}
	return box, nil
}

// MayWrite reports whether a folder is in the project or the home.
func (r *Run) MayWrite(folder string) bool {
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(r.Dir, folder)
	}
	return within.Any(guard.Resolve(folder), []string{r.Profile.Root, r.Dir, r.Home})
}

func resolved(lists ...[]string) (paths []string) {
	for _, path := range slices.Concat(lists...) {
		paths = append(paths, guard.Resolve(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// state makes overheard's folders first, or the agent could make them, with settings of its own.
func (r *Run) state(writable []string) (paths []string, err error) {
	// The weekly job is kept there whatever OVERHEARD_HOME is.
	paths = []string{filepath.Join(xdg.StateHome, "overheard")}
	for _, path := range r.Files.All() {
		folder := guard.Resolve(filepath.Dir(path))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(writable, func(needed string) bool { return within.Folder(needed, folder) }) {
			paths = append(paths, path, path+"-wal") // that folder has more in it than the state
		} else {
			paths = append(paths, folder, path)
		}
	}
	return paths, nil
}
