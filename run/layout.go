package run

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/adrg/xdg"
	"github.com/bmatcuk/doublestar/v4"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/install"
	"overheard/guard/project"
	"overheard/run/profile"
	"overheard/run/sandbox"
	"overheard/scan"
)

// startFiles are in the home, and would be run outside the sandbox.
var startFiles = strings.Fields(`.profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .zlogin .config/fish .gitconfig .config/git .ssh
	.config/systemd .config/autostart Library/LaunchAgents`)

// socketVariables name agents and daemons that act with the user's credentials.
var socketVariables = strings.Fields("SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS DOCKER_HOST TMUX TMUX_PANE STY DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR")

func (r *Run) layout(command []string) (*sandbox.Sandbox, error) {
	p := r.Profile
	box := &sandbox.Sandbox{Dir: r.Dir, Writable: []string{p.Root, r.Dir, r.Home}, Needed: programs()}
	box.ReadOnly = []string{p.Path, filepath.Join(p.Root, filepath.Dir(profile.Usual)), filepath.Join(p.Root, project.Name)}
	if len(command) > 0 {
		program, err := exec.LookPath(command[0])
		if err != nil {
			return nil, errors.New("the command is no program on PATH")
		}
		program, _ = filepath.Abs(program) // the working directory is known by now
		if folder := guard.Resolve(filepath.Dir(program)); !isWithinAny(folder, box.Writable) {
			box.Needed = append(box.Needed, filepath.Join(folder, filepath.Base(program)), guard.Resolve(program))
		}
	}
	for _, name := range startFiles {
		box.ReadOnly = append(box.ReadOnly, filepath.Join(r.Home, name))
	}
	for _, c := range install.Clients {
		box.Writable = append(box.Writable, c.OwnFolder(r.Env))
		for _, folder := range []string{c.OwnFolder(r.Env), filepath.Join(p.Root, c.Folder)} {
			box.ReadOnly = append(box.ReadOnly, filepath.Join(folder, c.Files[client.User]), filepath.Join(folder, c.Files[client.Project]))
		}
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
	names := sync.OnceValue(func() []string { return namesIn(p.Root) })
	expand := func(patterns []string) (paths, later []string) {
		for _, pattern := range patterns {
			absolute := r.pattern(pattern)
			paths, later = append(paths, matches(absolute, p.Root, names)...), append(later, absolute)
		}
		return paths, later
	}
	var writable, readOnly, hidden []string
	for _, path := range p.AllowWrite {
		writable = append(writable, p.Abs(path, r.Home))
	}
	readOnly, box.ReadOnlyLater = expand(p.DenyWrite)
	hidden, box.HiddenLater = expand(p.DenyRead)
	box.Writable, box.ReadOnly = resolved(box.Writable, writable), resolved(box.ReadOnly, box.Needed, readOnly)
	box.Hidden = resolved(box.Hidden, state, hidden)
	if isWithinAny(r.Dir, box.Hidden) {
		return nil, errors.New("the profile hides the working directory")
	}
	return box, nil
}

func resolved(lists ...[]string) (paths []string) {
	for _, path := range slices.Concat(lists...) {
		paths = append(paths, guard.Resolve(path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isWithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(rest)
	})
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
		if slices.ContainsFunc(writable, func(needed string) bool { return isWithinAny(needed, []string{folder}) }) {
			paths = append(paths, path, path+"-wal") // that folder has more in it than the state
		} else {
			paths = append(paths, folder, path)
		}
	}
	return paths, nil
}

// pattern makes one of the profile's absolute. As in .gitignore, one without a slash fits at any depth of the project.
func (r *Run) pattern(given string) string {
	switch given = strings.TrimSuffix(given, "/"); {
	case strings.HasPrefix(given, "~"):
		return project.Literal(r.Home) + given[1:]
	case filepath.IsAbs(given):
		return given
	case !strings.Contains(given, "/"):
		given = "**/" + given
	}
	return path.Join(project.Literal(r.Profile.Root), given)
}

// matches returns the paths that a pattern has now.
func matches(pattern, root string, names func() []string) (paths []string) {
	if base, rest := doublestar.SplitPattern(pattern); base != root || !strings.HasPrefix(rest, "**/") {
		paths, _ = doublestar.FilepathGlob(pattern) // Parse has checked it
		return paths
	}
	return slices.DeleteFunc(slices.Clone(names()), func(name string) bool { return !doublestar.MatchUnvalidated(pattern, name) })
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
