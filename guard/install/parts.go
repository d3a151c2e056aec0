package install

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/shadow"
	"overheard/guard/wire"
)

// A server is an entry among a client's MCP servers.
type server struct {
	Command string            `json:"command" toml:"command"`
	Args    []string          `json:"args" toml:"args"`
	Env     map[string]string `json:"env,omitempty" toml:"env,inline,omitempty"`
	// Codex passes on only the variables that are named.
	Passed []string `json:"-" toml:"env_vars"`
}

func (s server) isLike(other server) bool {
	return s.Command == other.Command && maps.Equal(s.Env, other.Env)
}

func (m Machine) serverPart(at Install, hookProgram string) part {
	path := at.Client.Servers(filepath.Dir(at.File), at.Scope, m.Env)
	s := server{Command: wire.Program, Args: []string{"mcp"}, Passed: []string{"OVERHEARD_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}}
	if hookProgram != wire.HookProgram { // a team's file names nothing of this machine
		if s.Command = filepath.Join(filepath.Dir(hookProgram), wire.Program); m.Resident.Home != "" {
			s.Env = map[string]string{"OVERHEARD_HOME": m.Resident.Home}
		}
	}
	if at.Client.Name == wire.Cursor { // which starts a server in the home folder
		s.Args = append(s.Args, "--project", "${workspaceFolder}")
	}
	if filepath.Ext(path) == ".toml" {
		return serverTable(path, s)
	}
	const list = "mcpServers"
	entry, _ := json.Marshal(s, wire.Lenient) // it has only strings
	return jsonPart(path, func(d *document, n *note) error {
		servers := objectAt(d.ensure(d.top(), topLevel, list, "{}", n))
		if servers == nil {
			return fmt.Errorf("%s: expected %q to be an object", path, list)
		}
		var there server
		value := d.ensure(servers, topLevel+1, wire.Program, string(entry), n)
		if _ = json.Unmarshal(value.Pack(), &there); n.claims(wire.Program, s.isLike(there)) && !s.isLike(there) {
			value.Value = d.valueAt(topLevel+1, entry).Value
		}
		return nil
	}, func(d *document, n *note) {
		servers := objectAt(member(d.top(), list))
		if servers == nil || member(servers, wire.Program) == nil || !n.has(wire.Program) {
			return
		}
		if d.drop(servers, topLevel+1, wire.Program); len(servers.Members) == 0 && n.has(list) {
			d.drop(d.top(), topLevel, list)
		}
	})
}

// likeThe spells a text's line endings as a file does.
func likeThe(file []byte, text string) string {
	if strings.Contains(string(file), "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// appended puts an empty line before a block, which also ends a last line that has no end.
func appended(file []byte, block string) []byte {
	if len(file) > 0 {
		block = "\n" + block
	}
	return append(slices.Clip(file), likeThe(file, block)...)
}

// without undoes appended, wherever the block stands now.
func without(file []byte, start, end int) []byte {
	before, after := string(file[:start]), string(file[end:])
	if shorter := strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r"); after == "" || strings.HasSuffix(shorter, "\n") {
		before = shorter
	}
	return []byte(before + after)
}

const rules = `<!-- overheard: begin -->
## Secrets

` + guard.Explanation + `

The MCP server overheard has tools that show no value:

- safe_read: a file, with a placeholder for each secret
- env_names: the names in an env file, and whether each is set
- has_secret: whether one secret is set. In a shell: overheard has NAME
- scan_file, scan_staged: where credentials are, before you commit

When the guard refuses a call, do what its message says instead.
<!-- overheard: end -->
`

const cursorHeading = "---\nalwaysApply: true\n---\n"

// rulesIn finds the block from the last begin before its end, so that a marker which someone has deleted takes none of their text.
func rulesIn(text string) (start, end int, ok bool) {
	const begin, finish = "<!-- overheard: begin -->", "<!-- overheard: end -->"
	end = strings.LastIndex(text, finish)
	if start = strings.LastIndex(text[:max(end, 0)], begin); start < 0 || strings.Contains(text[start:end], finish) {
		return 0, 0, false
	}
	if text[:start] == likeThe([]byte(text), cursorHeading) {
		start = 0
	}
	rest := strings.TrimPrefix(strings.TrimPrefix(text[end+len(finish):], "\r"), "\n")
	return start, len(text) - len(rest), true
}

func (m Machine) rulesPart(at Install) part {
	path := at.Client.Rules(filepath.Dir(at.File), at.Scope, m.Env)
	remove := func(text []byte, _ *note) ([]byte, error) {
		if start, end, ok := rulesIn(string(text)); ok {
			return without(text, start, end), nil
		}
		return text, nil
	}
	return part{path, func(text []byte, n *note) ([]byte, error) {
		if strings.Contains(string(text), likeThe(text, rules)) {
			return text, nil
		}
		if text, _ = remove(text, n); len(text) == 0 && filepath.Ext(path) == ".mdc" {
			return []byte(cursorHeading + rules), nil
		}
		return appended(text, rules), nil
	}, remove}
}

// shadowParts have Claude Code deny the managers' commands itself, and Codex's shells take up the wrappers.
func (m Machine) shadowParts(at Install, managers shadow.Managers) []part {
	switch at.Client.Name {
	case wire.Claude:
		return []part{denyPart(at.File, managers)}
	case wire.Codex:
		path := at.Client.Servers(filepath.Dir(at.File), at.Scope, m.Env)
		return []part{variablesTable(path, shadow.Variables(m.Files))}
	default:
		return nil
	}
}

func denyPart(path string, managers shadow.Managers) part {
	const section, list = "permissions", "deny"
	textOf := func(rule hujson.Value) (text string) {
		_ = json.Unmarshal(rule.Pack(), &text) // the user's own may be anything
		return text
	}
	return jsonPart(path, func(d *document, n *note) error {
		var rules *hujson.Array
		if permissions := objectAt(d.ensure(d.top(), topLevel, section, "{}", n)); permissions != nil {
			rules = listAt(d.ensure(permissions, topLevel+1, list, "[]", n))
		}
		if rules == nil {
			return fmt.Errorf("%s: expected %s.%s to be a list", path, section, list)
		}
		for _, start := range managers.Commands() {
			if rule := "Bash(" + start + ")"; !slices.ContainsFunc(rules.Elements, func(there hujson.Value) bool { return textOf(there) == rule }) {
				d.add(rules, topLevel+2, client.Quote(rule))
				n.Added = append(n.Added, rule)
			}
		}
		return nil
	}, func(d *document, n *note) {
		permissions := objectAt(member(d.top(), section))
		if n == nil || permissions == nil || listAt(member(permissions, list)) == nil {
			return
		}
		rules := listAt(member(permissions, list))
		for i, rule := range slices.Backward(rules.Elements) {
			if n.has(textOf(rule)) {
				d.remove(rules, topLevel+2, i)
			}
		}
		if len(rules.Elements) == 0 && n.has(list) {
			d.drop(permissions, topLevel+1, list)
		}
		if len(permissions.Members) == 0 && n.has(section) {
			d.drop(d.top(), topLevel, section)
		}
	})
}
