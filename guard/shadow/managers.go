package shadow

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Managers has, for each secrets manager's program, the subcommands that print values. With none, all do.
type Managers map[string][]string

var builtIn = Managers{
	"op":        {"read", "inject", "item get", "document get", "signin", "service-account create"},
	"vault":     {"read", "kv get", "unwrap", "print token", "token create", "token lookup", "login"},
	"infisical": {"secrets", "export", "login --plain"},
	"doppler":   {"secrets", "configure get", "tokens create"},
}

// changes are the subcommands of "secrets" that print no value.
var changes = []string{"set", "delete", "folders", "upload", "notes"}

// harmless matches a command line that prints no value, though it has the words of one that does.
var harmless = regexp.MustCompile(` (--?help|-h|--only-names) |^(op|infisical|doppler) run |^op .* (-o|--out-file)[ =](/([^dp]|d[^e]|p[^r])|[^-/])|^vault (policy |kv metadata |.* sys/(health|seal-status|leader|mounts|auth) )`)

// With returns the built-in managers with the user's own.
func With(own map[string][]string) Managers {
	all := maps.Clone(builtIn)
	for program, subcommands := range own {
		if program != "" && !strings.ContainsAny(program, `/\`) {
			all[program] = slices.Concat(all[program], subcommands)
		}
	}
	return all
}

// Prints reports whether a command line prints values. An option's value may stand before the subcommand, so that is looked for anywhere.
func (m Managers) Prints(program string, args []string) bool {
	subcommands, isKnown := m[program]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	if !isKnown || harmless.MatchString(program+" "+strings.Join(args, " ")+" ") {
		return false
	}
	return len(subcommands) == 0 || slices.ContainsFunc(subcommands, func(subcommand string) bool {
		rest, words := args, strings.Fields(subcommand)
		for _, word := range words {
			at := slices.Index(rest, word)
			if at < 0 {
				return false
			}
			rest = rest[at+1:]
		}
		return subcommand != "secrets" || len(rest) == 0 || !slices.Contains(changes, rest[0])
	})
}

// Commands returns the starts of the command lines that print values, in order, for a client's own rules.
func (m Managers) Commands() (starts []string) {
	for _, program := range slices.Sorted(maps.Keys(m)) {
		if len(m[program]) == 0 {
			starts = append(starts, program+" *")
		}
		for _, subcommand := range m[program] {
			if start := program + " " + subcommand; subcommand == "secrets" {
				starts = append(starts, start, start+" get *", start+" download *")
			} else {
				starts = append(starts, start+" *")
			}
		}
	}
	return starts
}
