package codex

import (
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/shell"
	"overheard/guard/wire"
	agent "overheard/ingest/codex"
)

func answer(r client.Request) (wire.Answer, error) {
	p, err := r.Read()
	if err != nil {
		return wire.Answer{}, err
	}
	return r.Do(&p, copiesOf(&p, r.Env), func(c *guard.Call) (a wire.Answer, err error) {
		switch r.Event {
		case wire.SessionStart:
			r.Shadow(c.Dir)
			a.Specific.Event = r.Event
			a.Specific.ToModel, a.ToUser = r.Greet(c, nil)
		case wire.Prompt, wire.TurnEnd:
			return r.AnswerTurn(c, &p)
		case wire.BeforeTool:
			// Codex takes new input only with "allow". It then asks about that input as about any.
			if a.Specific.Input, err = before(c, &p); a.Specific.Input != nil {
				a.Specific.Event, a.Specific.Permission = r.Event, "allow"
			}
		case wire.AfterTool:
			return after(c, &p)
		default:
			err = errors.New("it knows no such event")
		}
		return a, err
	})
}

func before(c *guard.Call, p *client.Payload) (input []byte, err error) {
	arguments := p.Arguments()
	switch command := arguments.Text("command"); p.Tool {
	case "apply_patch":
		return nil, c.CheckPatch(command, c.Path("."))
	case "Bash":
		script, err := c.CheckScript(command, guard.SeesEnd)
		if err == nil && guard.HasPlaceholder(command) {
			err = checkRules(c, script)
		}
		if err == nil {
			command, err = c.ResolveScript(script)
		}
		if command == "" || err != nil {
			return nil, err
		}
		return arguments.With("command", command), nil
	}
	if err := c.CheckInput(p.Input); err != nil || !strings.HasPrefix(p.Tool, "mcp__") {
		return nil, err
	}
	return c.ResolveInput(p.Input)
}

// checkRules keeps a rewritten command from slipping past Codex's own rules. Those match only a
// command of plain words, which one with a variable in it no longer is.
func checkRules(c *guard.Call, script *guard.Script) error {
	folders := []string{ownFolder(c.Env), "/etc/codex"}
	for dir := c.Path("."); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, agent.Agent.Folder))
	}
	strict := []string{`"rm" "sudo"`} // which it asks about unbidden
	for _, folder := range folders {
		paths := []string{filepath.Join(folder, "requirements.toml")}
		entries, _ := os.ReadDir(filepath.Join(folder, "rules")) // most have none
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, "rules", entry.Name()))
		}
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			strict = append(strict, strictParts(strings.ReplaceAll(string(text), "'", `"`))...)
		}
	}
	at := slices.IndexFunc(script.Commands, func(command *shell.Command) bool {
		return slices.ContainsFunc(strict, func(rule string) bool {
			return strings.Contains(rule, `"`+command.Name+`"`) || strings.Contains(rule, `/`+command.Name+`"`)
		})
	})
	if at < 0 {
		return nil
	}
	name := c.Mask(script.Commands[at].Name)
	return c.Refuse("resolving would skip an approval", "Codex may ask the user before it runs "+name+", and would not once a placeholder in the command is resolved. "+
		"Run "+name+" in a command without a placeholder: have it read the value from its own settings or a file that git ignores.")
}

// strictParts returns all of a file of rules but those that plainly allow. It is a program, so nothing surer can be said without running it.
func strictParts(rules string) (parts []string) {
	if !strings.Contains(rules, `"prompt"`) && !strings.Contains(rules, `"forbidden"`) {
		return nil
	}
	for line := range strings.Lines(rules) {
		if !strings.HasPrefix(line, "prefix_rule(") || !strings.HasSuffix(strings.TrimSpace(line), `decision="allow")`) {
			parts = append(parts, line)
		}
	}
	return parts
}

// after blocks, which is how Codex lets a hook say what the model gets instead.
func after(c *guard.Call, p *client.Payload) (a wire.Answer, err error) {
	defer c.EndCall()
	redacted, err := c.RedactOutput(p.Response, "")
	if redacted == nil {
		return a, err
	}
	text := string(redacted)
	_ = json.Unmarshal(redacted, &text, wire.Lenient) // an MCP result stays JSON
	const shown = 9_000
	note := "The call ran; do not repeat it. "
	if len(text) > shown {
		note = "The call ran. Its output has a secret, and so is cut to 10 KB; for the rest, print it in parts. "
	}
	a.Decision, a.Reason = "block", note+guard.Explanation+" Its output:\n"+text
	return a, nil
}
