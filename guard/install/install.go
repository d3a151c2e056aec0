// Package install puts the guard's hooks into the clients' settings, proves them, and takes them out again.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"overheard/guard"
	"overheard/guard/claude"
	"overheard/guard/client"
	"overheard/guard/codex"
	"overheard/guard/cursor"
	"overheard/guard/shadow"
	"overheard/guard/wire"
	"overheard/internal/config"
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
	// Shadow says that the secrets managers' programs have wrappers in its shells.
	Shadow bool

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

func hooksPart(at *Install, wanted []client.Placed) part {
	return jsonPart(at.File, func(d *document, n *note) error {
		err := d.put(at.Client, at.File, wanted, n)
		at.hooks, n.Client, n.Shadow = placed(d.spots(at.Client)), at.Client.Name, n.Shadow || at.Shadow
		at.Shadow = n.Shadow
		return err
	}, func(d *document, n *note) { d.clear(at.Client, n) })
}

// Add merges the hooks, the MCP server and the rules into a client's files, and reports whether that changed any. program is the hook program's path.
func (m Machine) Add(at *Install, program string) (changed bool, err error) {
	if at.Scope == client.Team {
		program = wire.HookProgram
	}
	wanted, err := m.wanted(at.Client, program)
	if err != nil {
		return false, err
	}
	for _, other := range m.beside(*at) {
		if other.Scope == client.Team {
			program = wire.HookProgram // the file of servers is the team's too
		}
		if other.File == at.File && (other.Shadow || at.Shadow) && at.Scope == client.Team {
			return false, fmt.Errorf("%s cannot both be a team's and have shadowed commands, which name this machine's paths", at.File)
		}
	}
	parts := []part{hooksPart(at, wanted), m.serverPart(*at, program), m.rulesPart(*at)}
	if at.Shadow {
		managers, err := m.managers()
		if err != nil {
			return false, err
		}
		parts = append(parts, m.shadowParts(*at, managers)...)
	}
	for _, p := range parts {
		if name, err := filepath.Rel(guard.Resolve(m.Dir), guard.Resolve(p.path)); at.Scope != client.User && (err != nil || !filepath.IsLocal(name)) {
			return false, fmt.Errorf("%s is a link that leads out of the project", p.path)
		}
	}
	if changed, err = m.apply(parts); err != nil {
		return false, err
	}
	return changed, m.noteSince()
}

func (m Machine) managers() (shadow.Managers, error) {
	settings, err := config.Load(m.Files.Settings)
	return shadow.With(settings.Guard.Shadow), err
}

// Wrap writes the wrappers, and returns the programs that have one.
func (m Machine) Wrap() ([]string, error) {
	managers, err := m.managers()
	if err != nil {
		return nil, err
	}
	return shadow.Refresh(m.Files, m.Resident, managers, m.Env.Get("PATH"))
}

// ShadowFor brings the wrappers up to date if a client has them in the machine's folder, and returns the file by which a shell takes them up.
func (m Machine) ShadowFor(c *client.Client) (startFile string) {
	if found, _ := m.Find([]*client.Client{c}, false); !slices.ContainsFunc(found, func(at Install) bool { return at.Shadow }) {
		return ""
	}
	_, _ = m.Wrap() // those of the install stay
	return shadow.StartFile(m.Files)
}

func placed(spots []spot) (hooks []client.Placed) {
	for _, s := range spots {
		hooks = append(hooks, s.Placed)
	}
	return hooks
}

// beside returns the installs in the same folder, which share the files of servers and rules.
func (m Machine) beside(at Install) []Install {
	m.Dir = filepath.Dir(filepath.Dir(at.File))
	found, _ := m.Find([]*client.Client{at.Client}, false) // one that cannot be read needs nothing
	return slices.DeleteFunc(found, func(other Install) bool { return filepath.Dir(other.File) != filepath.Dir(at.File) })
}

// Remove takes out all that Add has put in.
func (m Machine) Remove(at Install) error {
	parts := []part{hooksPart(&at, nil)}
	if !slices.ContainsFunc(m.beside(at), func(other Install) bool { return other.File != at.File }) {
		parts = append(parts, m.serverPart(at, ""), m.rulesPart(at))
	}
	if at.Shadow {
		parts = append(parts, m.shadowParts(at, nil)...)
	}
	return m.revert(parts)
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
			// If the hooks have been deleted, what came with them is still to be removed.
			isNoted := everywhere && r.Files[at.File].Client == c.Name
			if seen[guard.Resolve(at.File)] || !isNoted && !bytes.Contains(text, []byte(wire.HookProgram)) {
				continue
			}
			seen[guard.Resolve(at.File)] = true
			d, err := parseDocument(at.File, text)
			if failures = append(failures, err); err == nil {
				at.hooks, at.Shadow = placed(d.spots(c)), r.Files[at.File].Shadow
			}
			if len(at.hooks) == 0 && (!isNoted || err != nil) {
				continue
			}
			if at.Scope != client.User {
				if at.Scope = client.Project; len(at.hooks) > 0 && programOf(at.hooks[0].Command) == wire.HookProgram {
					at.Scope = client.Team
				}
			}
			found = append(found, at)
		}
	}
	return found, errors.Join(failures...)
}
