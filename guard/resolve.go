package guard

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/shell"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/secret"
)

// placeholdersIn returns the distinct ones in a text, in order.
func placeholdersIn(text string) (all []vault.Placeholder) {
	seen := map[string]bool{}
	for _, found := range vault.Pattern.FindAllString(text, -1) {
		if !seen[found] {
			all, seen[found] = append(all, vault.Placeholder(found)), true
		}
	}
	return all
}

// HasPlaceholder reports whether a text holds one, whether it resolves or not.
func HasPlaceholder(text string) bool { return vault.Pattern.MatchString(text) }

// Claim takes the loose placeholders in a prompt, or in a reply of overheard's own MCP server, to this session.
func (c *Call) Claim(text string) error {
	for _, placeholder := range placeholdersIn(text) {
		if err := c.vault.Claim(c.Session, placeholder); err != nil {
			return err
		}
	}
	return nil
}

// look refuses the call unless every placeholder resolves.
func (c *Call) look(placeholders []vault.Placeholder) (entries []vault.Entry, err error) {
	for _, placeholder := range placeholders {
		entry, err := c.vault.Look(c.Session, placeholder)
		if err != nil {
			return nil, c.Refuse("a placeholder does not resolve", fmt.Sprintf("The placeholder %s does not resolve: %v. "+
				"Read the file or run the command that it came from again, and copy the placeholder that you get.", placeholder, err))
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// admit counts a call with placeholders against the session's cap, whether they resolve or not.
func (c *Call) admit() error {
	if os.Getenv(config.Confined) != "" {
		return c.Refuse("a placeholder in a sandbox", "The guard's placeholders do not resolve in this sandbox. Use the variables that the user has put into your environment, or ask the user.")
	}
	c.session.Lock()
	now := time.Now()
	c.session.uses = slices.DeleteFunc(c.session.uses, func(at time.Time) bool { return now.Sub(at) > time.Minute })
	isOver := len(c.session.uses) >= c.policy.Cap()
	if !isOver {
		c.session.uses = append(c.session.uses, now)
	}
	c.session.Unlock()
	if isOver {
		return c.Refuse("too many uses", fmt.Sprintf("This session has made %d calls with placeholders within a minute, which is its rate cap. "+
			"Wait a minute, or do the work in one command with a loop.", c.policy.Cap()))
	}
	return nil
}

// use notes that the values go into a call.
func (c *Call) use(entries []vault.Entry, detail string) error {
	var values Values
	for _, e := range entries {
		e, err := c.vault.Use(c.Session, e.Placeholder, c.policy.Life())
		if err != nil {
			return err
		}
		// It may come back in the call's output, in either form.
		for _, value := range []secret.Value{e.Value, secret.New(asArgument(e))} {
			if e.Kind == detect.Credential && !c.known.learn(value, e.About, false) {
				c.session.weak.add(value, "call "+c.ID)
			}
		}
		values = append(values, e.About)
	}
	c.Log(logbook.Used, detail, values)
	return nil
}

var escaped = regexp.MustCompile("\\\\([\"\\\\/$`])")

// asArgument returns what a call gets for a placeholder: the text that it replaced, so that a URL or base64 around
// it stays right, but without colours, and without the escapes that only the quotes around it needed.
func asArgument(e vault.Entry) string {
	text := e.Spelling.Reveal()
	if strings.Contains(text, "\x1b[") {
		text = ansi.Strip(text)
	}
	if !e.Quoted {
		return text
	}
	if unquoted, err := jsontext.AppendUnquote(nil, `"`+text+`"`); err == nil {
		return string(unquoted)
	}
	return escaped.ReplaceAllString(text, "$1")
}

// ResolveInput returns an MCP call's arguments with the values in them, or nil if they have no placeholder.
func (c *Call) ResolveInput(input jsontext.Value) (jsontext.Value, error) {
	placeholders := placeholdersIn(string(input))
	if len(placeholders) == 0 {
		return nil, nil
	}
	if err := c.admit(); err != nil {
		return nil, err
	}
	entries, err := c.look(placeholders)
	if err != nil {
		return nil, err
	}
	values, hits := map[string][]byte{}, []hit{}
	for _, e := range entries {
		quoted, _ := jsontext.AppendQuote(nil, asArgument(e)) // what is no UTF-8 is replaced
		values[string(e.Placeholder)] = quoted[1 : len(quoted)-1]
		for _, value := range []secret.Value{e.Value, secret.New(asArgument(e))} {
			hits = append(hits, hit{about: e.About})
			hits[len(hits)-1].Value = value
		}
	}
	c.scrubLater(hits, true)
	return vault.Pattern.ReplaceAllFunc(input, func(placeholder []byte) []byte { return values[string(placeholder)] }), c.use(entries, "")
}

func (g *Guard) grantsFolder() string { return filepath.Join(g.files.Guard, "grants") }

// resolveScript gives each value a variable, filled once from a grant, so that a loop can use it again and again.
func (c *Call) resolveScript(script string, placeholders []vault.Placeholder, programs string) (string, error) {
	if err := c.admit(); err != nil {
		return "", err
	}
	entries, err := c.look(placeholders)
	if err != nil {
		return "", err
	}
	variables := map[string]*shell.Variable{}
	values := map[*shell.Variable]string{}
	for i, e := range entries {
		v := shell.NewVariable(fmt.Sprint("overheard_", i+1), asArgument(e))
		if variables[string(e.Placeholder)], values[v] = v, asArgument(e); e.Quoted {
			v.InQuotes = shell.NewVariable(v.Name+"_quoted", e.Spelling.Reveal())
			values[v.InQuotes] = e.Spelling.Reveal()
		}
	}
	if script, err = shell.Substitute(script, vault.Pattern, variables); err != nil {
		return "", c.Refuse("a placeholder cannot be quoted", "The command cannot be given its values: "+err.Error()+".")
	}
	var fills strings.Builder
	for _, v := range slices.SortedFunc(maps.Keys(values), func(a, b *shell.Variable) int { return strings.Compare(a.Name, b.Name) }) {
		grant, err := wire.NewGrant(c.guard.grantsFolder(), secret.New(values[v]))
		if err != nil {
			return "", err
		}
		c.session.Lock()
		c.session.grants[c.ID] = append(c.session.grants[c.ID], grant)
		c.session.Unlock()
		if fmt.Fprintf(&fills, "%s=$(%s) || exit 1; ", v.Name, shell.Quote(wire.Sibling(wire.HookProgram), "take", grant.Folder, grant.Key)); v.Exported {
			fills.WriteString("export " + v.Name + "; ")
		}
	}
	return fills.String() + script, c.use(entries, programs)
}

// EndCall is for when all of a call's output has been seen. It drops the grants that the call could not delete itself.
func (c *Call) EndCall() {
	c.session.weak.forget(func(call string) bool { return call == "call "+c.ID })
	c.session.Lock()
	grants := c.session.grants[c.ID]
	delete(c.session.grants, c.ID)
	c.session.Unlock()
	if len(grants) > 0 && c.ID != "" {
		// A command that was sent to the background may not have taken its own yet.
		c.guard.chores.after([]time.Duration{5 * time.Second}, func() bool {
			for _, grant := range grants {
				_ = os.Remove(grant.Path()) // it has usually gone
			}
			return true
		})
	}
}

func (g *Guard) dropOldGrants() error {
	entries, err := os.ReadDir(g.grantsFolder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > wire.GrantLife {
			_ = os.Remove(filepath.Join(g.grantsFolder(), entry.Name())) // it can no longer be taken anyway
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
