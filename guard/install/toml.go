package install

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"overheard/guard/wire"
)

// Codex's settings are edited as text, since no library writes a file back with its comments.

// A statement is a table's heading or a key with its value, as whole lines.
type statement struct {
	table, key string // the key is empty for a heading
	start, end int
}

func statementsOf(whole []byte) (all []statement) {
	text := wire.TrimMark(whole)
	var parser unstable.Parser
	parser.Reset(text)
	for table := ""; parser.NextExpression(); {
		var names []string
		s, node := statement{start: -1}, parser.Expression()
		for keys := node.Key(); keys.Next(); {
			if names = append(names, string(keys.Node().Data)); s.start < 0 {
				s.start = len(whole) - len(text) + bytes.LastIndexByte(text[:keys.Node().Raw.Offset], '\n') + 1
			}
		}
		if s.key = strings.Join(names, "."); node.Kind != unstable.KeyValue {
			table, s.key = s.key, ""
		}
		s.table = table
		all = append(all, s)
	}
	// Each ends before the comments and empty lines that lead up to the next.
	next := len(whole)
	for i, s := range slices.Backward(all) {
		at := s.start
		for line := range bytes.Lines(whole[s.start:next]) {
			if at += len(line); len(bytes.TrimSpace(line)) > 0 && bytes.TrimSpace(line)[0] != '#' {
				all[i].end = at
			}
		}
		next = s.start
	}
	return all
}

// withoutStatements also takes the empty line that was put before a heading.
func withoutStatements(text []byte, goes func(statement) bool) []byte {
	for _, s := range slices.Backward(statementsOf(text)) {
		if goes(s) && s.key == "" {
			text = without(text, s.start, s.end)
		} else if goes(s) {
			text = slices.Concat(text[:s.start], text[s.end:])
		}
	}
	return text
}

// codexSettings are those that the guard adds to.
type codexSettings struct {
	Servers map[string]server `toml:"mcp_servers"`
	Shell   struct {
		Set map[string]string `toml:"set"`
	} `toml:"shell_environment_policy"`
}

// tomlPart reads the file before and after each change.
func tomlPart(path, table string, add func([]byte, codexSettings, *note) ([]byte, error), remove func([]byte, *note) []byte) part {
	read := func(text []byte) (settings codexSettings, isValid bool) {
		err := toml.Unmarshal(wire.TrimMark(text), &settings)
		return settings, err == nil
	}
	checked := func(text []byte, err error) ([]byte, error) {
		if _, isValid := read(text); !isValid && err == nil {
			err = fmt.Errorf("%s is not valid TOML, or has %s in another form than a table of its own", path, table)
		}
		return text, err
	}
	return part{path, func(text []byte, n *note) ([]byte, error) {
		if settings, isValid := read(text); isValid {
			return checked(add(text, settings, n))
		}
		return checked(text, nil)
	}, func(text []byte, n *note) ([]byte, error) {
		if _, isValid := read(text); isValid {
			text = remove(text, n)
		}
		return checked(text, nil)
	}}
}

func serverTable(path string, s server) part {
	const table = "mcp_servers." + wire.Program
	remove := func(text []byte, n *note) []byte {
		return withoutStatements(text, func(s statement) bool { return n.has(table) && strings.HasPrefix(s.table+".", table+".") })
	}
	return tomlPart(path, table, func(text []byte, settings codexSettings, n *note) ([]byte, error) {
		there, isThere := settings.Servers[wire.Program]
		if !n.claims(table, !isThere || s.isLike(there)) || s.isLike(there) {
			return text, nil
		}
		body, err := toml.Marshal(s)
		return appended(remove(text, n), "["+table+"]\n"+string(body)), err
	}, remove)
}

func variablesTable(path string, variables map[string]string) part {
	const table = "shell_environment_policy.set"
	remove := func(text []byte, n *note) []byte {
		text = withoutStatements(text, func(s statement) bool { return s.table == table && s.key != "" && n != nil && n.has(s.key) })
		isUsed := slices.ContainsFunc(statementsOf(text), func(s statement) bool { return s.table == table && s.key != "" })
		return withoutStatements(text, func(s statement) bool { return s.table == table && !isUsed && n.has(table) })
	}
	return tomlPart(path, table, func(text []byte, settings codexSettings, n *note) ([]byte, error) {
		isDone := true
		for name, value := range variables {
			there, isThere := settings.Shell.Set[name]
			if isDone = isDone && there == value; !n.claims(name, !isThere || there == value) {
				return nil, fmt.Errorf("%s sets %s already, which --shadow needs", path, name)
			}
		}
		if isDone {
			return text, nil
		}
		text = remove(text, n)
		body, err := toml.Marshal(variables)
		for _, s := range statementsOf(text) {
			if s.table == table && s.key == "" {
				return slices.Concat(text[:s.end], []byte(likeThe(text, string(body))), text[s.end:]), err
			}
		}
		n.Added = append(n.Added, table)
		return appended(text, "["+table+"]\n"+string(body)), err
	}, remove)
}
