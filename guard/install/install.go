// Package install puts the guard's hooks into the clients' settings, proves them, and takes them out again.
package install

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"overheard/guard"
	"overheard/guard/claude"
	"overheard/guard/client"
	"overheard/guard/codex"
	"overheard/guard/cursor"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/private"
)

// Clients are all that the guard knows.
var Clients = []*client.Client{claude.Client, codex.Client, cursor.Client}

// ClientNamed returns nil for a name that is none of theirs.
func ClientNamed(name wire.ClientName) *client.Client {
	if i := slices.IndexFunc(Clients, func(c *client.Client) bool { return c.Name == name }); i >= 0 {
		return Clients[i]
	}
	return nil
}

// A Machine is one user's view of the clients, from one folder.
type Machine struct {
	Files    config.Files
	Resident wire.Resident
	Env      guard.Environment
	Dir      string
}

// An Install is a file of settings that has the guard's hooks, or is to get them.
type Install struct {
	Client *client.Client
	Scope  client.Scope
	File   string

	hooks []client.Placed
}

// At returns the place for a client's hooks.
func (m Machine) At(c *client.Client, scope client.Scope) Install { return m.at(c, scope, m.Dir) }

func (m Machine) at(c *client.Client, scope client.Scope, project string) Install {
	folder := filepath.Join(project, c.Folder)
	if scope == client.User {
		folder, _ = filepath.Abs(c.OwnFolder(m.Env)) // it fails only where nothing can be written either
	}
	return Install{Client: c, Scope: scope, File: filepath.Join(folder, c.Files[scope])}
}

// wanted returns the hooks that run a program.
func (m Machine) wanted(c *client.Client, program string) (hooks []client.Placed, err error) {
	resident := m.Resident
	if program == wire.HookProgram { // a team's file names nothing of this machine
		resident = wire.Resident{}
	}
	for _, hook := range c.Hooks {
		command, err := c.Command(hook, resident, program)
		if err != nil {
			return nil, err
		}
		hooks = append(hooks, client.Placed{Event: hook.Event, Command: command, Timeout: timeout})
	}
	return hooks, nil
}

// Add merges the hooks into a file, and reports whether that changed it. program is the hook program's path.
func (m Machine) Add(at *Install, program string) (changed bool, err error) {
	if at.Scope == client.Team {
		program = wire.HookProgram
	}
	wanted, err := m.wanted(at.Client, program)
	if err != nil {
		return false, err
	}
	d, isEmpty, err := readDocument(at.File)
	if err != nil {
		return false, err
	}
	before, isFirst := d.bytes(), len(d.spots(at.Client)) == 0
	added, err := d.put(at.Client, at.File, wanted)
	if err != nil {
		return false, err
	}
	at.hooks = placed(d.spots(at.Client))
	if bytes.Equal(before, d.bytes()) {
		return false, m.noteSince()
	}
	err = m.amend(func(r *record) {
		n := r.Files[at.File]
		if isFirst {
			n = note{Client: at.Client.Name, WasEmpty: isEmpty, NewFile: isMissing(at.File), NewFolder: isMissing(filepath.Dir(at.File))}
		}
		for file, other := range r.Files { // whichever is removed last takes the folder with it
			n.NewFolder = n.NewFolder || other.NewFolder && filepath.Dir(file) == filepath.Dir(at.File)
		}
		n.Client, n.Added = at.Client.Name, append(n.Added, added...)
		r.Files[at.File] = n
	})
	if err != nil {
		return false, err
	}
	return true, cmp.Or(private.Replace(guard.Resolve(at.File), d.bytes()), m.noteSince())
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func placed(spots []spot) (hooks []client.Placed) {
	for _, s := range spots {
		hooks = append(hooks, s.Placed)
	}
	return hooks
}

// Remove takes the hooks out of a file, and all that adding them brought.
func (m Machine) Remove(at Install) error {
	d, _, err := readDocument(at.File)
	if err != nil {
		return err
	}
	r, err := m.record()
	if err != nil {
		return err
	}
	// Without a note, as for a file that a colleague committed, whatever is left empty goes.
	n, isNoted := r.Files[at.File]
	d.clear(at.Client, func(name string) bool { return !isNoted && name != "version" || slices.Contains(n.Added, name) })
	switch isBare := len(d.top().Members) == 0; {
	case isBare && (n.NewFile || !isNoted):
		if err = os.Remove(at.File); n.NewFolder {
			_ = os.Remove(filepath.Dir(at.File)) // unless it has got other files since
		}
	case isBare && n.WasEmpty:
		err = private.Replace(guard.Resolve(at.File), d.mark)
	default:
		err = private.Replace(guard.Resolve(at.File), d.bytes())
	}
	if err != nil {
		return err
	}
	return m.amend(func(r *record) { delete(r.Files, at.File) })
}

// Find returns the installs that apply in the machine's folder, and with everywhere those in other projects too.
// It goes on past a file that cannot be read.
func (m Machine) Find(clients []*client.Client, everywhere bool) (found []Install, err error) {
	r, err := m.record()
	failures := []error{err}
	for _, c := range clients {
		candidates := []Install{m.At(c, client.User)}
		for dir := m.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, m.at(c, client.Project, dir), m.at(c, client.Team, dir))
		}
		for _, file := range slices.Sorted(maps.Keys(r.Files)) {
			if everywhere && r.Files[file].Client == c.Name {
				candidates = append(candidates, Install{Client: c, Scope: client.Project, File: file})
			}
		}
		seen := map[string]bool{}
		for _, at := range candidates {
			text, _ := os.ReadFile(at.File) // most do not exist
			if file := guard.Resolve(at.File); seen[file] || !bytes.Contains(text, []byte(wire.HookProgram)) {
				continue
			}
			seen[guard.Resolve(at.File)] = true
			d, _, err := readDocument(at.File)
			if failures = append(failures, err); err == nil {
				at.hooks = placed(d.spots(c))
			}
			if len(at.hooks) == 0 {
				continue
			} else if at.Scope != client.User {
				at.Scope = map[bool]client.Scope{true: client.Team, false: client.Project}[programOf(at.hooks[0].Command) == wire.HookProgram]
			}
			found = append(found, at)
		}
	}
	return found, errors.Join(failures...)
}
