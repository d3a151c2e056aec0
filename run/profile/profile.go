// Package profile reads what a sandboxed agent may reach, and decides on each request. It loads no secret.
package profile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"overheard/internal/config"
)

// Usual is a profile's place in a project.
const Usual = ".overheard/profile.toml"

// A Profile is one file's rules.
type Profile struct {
	// Path is the file's, and Root is where its relative paths start.
	Path, Root string `toml:"-"`
	Text       string `toml:"-"`

	AllowHosts []string          `toml:"allow_hosts"`
	DenyRead   []string          `toml:"deny_read"`
	DenyWrite  []string          `toml:"deny_write"`
	AllowWrite []string          `toml:"allow_write"`
	PassEnv    []string          `toml:"pass_env"`
	Secrets    map[string]Secret `toml:"secrets"`
}

// A Secret is a variable that holds a placeholder in the sandbox.
type Secret struct {
	From  string `toml:"from"`
	Allow []Rule `toml:"allow"`
}

// A Rule says which requests get a secret. With no methods or no paths, any will do.
type Rule struct {
	Host    string   `toml:"host"`
	Methods []string `toml:"methods"`
	Paths   []string `toml:"paths"`
}

// ErrNone is what Find returns outside a project that has a profile.
var ErrNone = errors.New("there is no " + Usual + " here\nRun 'overheard run init', or name one with --profile")

// Find returns the path of the profile of a folder, or of one above it.
func Find(dir string) (string, error) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, Usual)); err == nil {
			return filepath.Join(dir, Usual), nil
		}
	}
	return "", ErrNone
}

// Load reads a profile at an absolute path.
func Load(path, root string) (*Profile, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return nil, fmt.Errorf("%s is not a file of at most 1 MiB", path)
	}
	text, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, root, text)
}

// Parse reads a profile's text, and returns all its mistakes. None quotes it.
func Parse(path, root, text string) (*Profile, error) {
	p := &Profile{Path: path, Root: root, Text: text}
	if err := config.DecodeText(path, text, p, `the lists allow_hosts, deny_read, deny_write, allow_write and pass_env; then [secrets.NAME] with from; `+
		`and [[secrets.NAME.allow]] with host, methods and paths`); err != nil {
		return nil, err
	}
	var mistakes []error
	check := func(place string, items []string, isSound func(string) bool, expected string) {
		for i, item := range items {
			if !isSound(item) {
				mistakes = append(mistakes, fmt.Errorf("%s: %s, entry %d: expected %s", path, place, i+1, expected))
			}
		}
	}
	const host = "a host such as api.github.com or localhost:8080, with no scheme or path"
	check("allow_hosts", p.AllowHosts, func(text string) bool { return isHost(strings.TrimPrefix(text, "*.")) }, host)
	for name, patterns := range map[string][]string{"deny_read": p.DenyRead, "deny_write": p.DenyWrite, "allow_write": p.AllowWrite} {
		check(name, patterns, isPattern, "a path or a pattern, which may start with ~/, and has no variable and no !")
	}
	check("pass_env", p.PassEnv, variable.MatchString, "a variable's name")
	check("secrets", p.Names(), variable.MatchString, "a variable's name")
	for n, name := range p.Names() {
		for i, rule := range p.Secrets[name].Allow {
			place := fmt.Sprintf("secret %d in order of name, rule %d", n+1, i+1)
			if variable.MatchString(name) {
				place = fmt.Sprintf("secrets.%s, rule %d", name, i+1)
			}
			check(place+", host", []string{rule.Host}, isHost, host)
			check(place+", methods", rule.Methods, method.MatchString, "a method such as GET")
			check(place+", paths", rule.Paths, isURLPattern, "a path that starts with /, with no query")
			if rule.Methods != nil && len(rule.Methods) == 0 || rule.Paths != nil && len(rule.Paths) == 0 {
				mistakes = append(mistakes, fmt.Errorf("%s: %s: an empty list allows nothing; leave it out to allow any", path, place))
			}
		}
	}
	slices.SortStableFunc(mistakes, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return p, errors.Join(mistakes...)
}

var (
	variable = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)
	method   = regexp.MustCompile(`(?i)^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY|PROPFIND|PROPPATCH|REPORT|MKCOL|COPY|MOVE|LOCK|UNLOCK|PURGE|LIST)$`)
)

func isHost(text string) bool {
	_, err := ParseAddress(text, "443")
	return err == nil
}

func isPattern(text string) bool {
	return text != "" && text[0] != '!' && doublestar.ValidatePattern(text) && !strings.ContainsAny(text, "$\x00") && (text[0] != '~' || text == "~" || text[1] == '/')
}

func isURLPattern(text string) bool {
	return strings.HasPrefix(text, "/") && doublestar.ValidatePattern(text) && !strings.Contains(strings.ReplaceAll(text, `\?`, ""), "?")
}

// Names returns those of the secrets, in order.
func (p *Profile) Names() []string { return slices.Sorted(maps.Keys(p.Secrets)) }

// Digest is what the user accepts.
func (p *Profile) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Text))) }

// Summary is the profile in words, as it was read: its text could hide a rule behind a control character.
func (p *Profile) Summary() string {
	var text strings.Builder
	for _, name := range p.Names() {
		s := p.Secrets[name]
		fmt.Fprintf(&text, "%s, from %s, goes to%s\n", name, strconv.Quote(cmp.Or(s.From, "the environment")), map[bool]string{true: " no host", false: ""}[len(s.Allow) == 0])
		for _, rule := range s.Allow {
			fmt.Fprintf(&text, "  %s: %s, %s\n", rule.Host, cmp.Or(strings.ToUpper(strings.Join(rule.Methods, " ")), "any method"), cmp.Or(quoted(rule.Paths), "any path"))
		}
	}
	for _, list := range []struct {
		title string
		items []string
	}{
		{"Reachable with no credential", p.AllowHosts}, {"Inherited though they hold credentials", p.PassEnv},
		{"Not readable", p.DenyRead}, {"Not writable", p.DenyWrite}, {"Also writable", p.AllowWrite},
	} {
		if len(list.items) > 0 {
			fmt.Fprintf(&text, "%s: %s\n", list.title, quoted(list.items))
		}
	}
	return text.String()
}

func quoted(items []string) string { return strings.Trim(fmt.Sprintf("%q", items), "[]") }

// Abs returns one of the profile's paths as an absolute one.
func (p *Profile) Abs(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Root, path)
}
