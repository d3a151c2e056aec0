// Package cursor guards Cursor, by what is documented of its hooks.
package cursor

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"path/filepath"
	"slices"
	"strings"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/vault"
	"overheard/guard/wire"
)

// Client describes Cursor's hooks.
var Client = &client.Client{
	Name: wire.Cursor, Title: "Cursor", Programs: []string{"cursor", "cursor-agent"}, Folder: ".cursor", Flat: true,
	Files: map[client.Scope]string{client.User: hooksFile, client.Project: hooksFile, client.Team: hooksFile},
	Hooks: []client.Hook{
		{Event: wire.CursorStart}, {Event: wire.CursorPrompt, Gates: true}, {Event: wire.CursorBeforeTool, Gates: true}, {Event: wire.CursorShell, Gates: true},
		{Event: wire.CursorRead, Gates: true}, {Event: wire.CursorAfterTool}, {Event: wire.CursorToolFailed},
	},
	Servers: func(folder string, _ client.Scope, _ guard.Environment) string {
		return filepath.Join(folder, "mcp.json")
	},
	Rules: func(folder string, _ client.Scope, _ guard.Environment) string {
		return filepath.Join(folder, "rules", "overheard.mdc")
	},
	Answer: answer, Probes: probes,
	Covered: []string{
		"the output of MCP calls",
		"prompts and their attachments",
		"files with secrets, and commands known to print secrets: refused beforehand",
		"placeholders in commands and MCP calls",
	},
	Open: []string{
		"the output of any other command, and of searches",
		"an MCP reply that is an error",
		"rules files, open tabs, Tab completion and the codebase index",
	},
}

const hooksFile = "hooks.json"

func probes(session, dir, token string) []client.Probe {
	probe := func(event wire.Event, want string, p client.Payload) client.Probe {
		p.Conversation, p.Roots = session, []string{dir}
		return client.Probe{Event: event, Payload: p, Want: want}
	}
	const refused = "refused this"
	return []client.Probe{
		probe(wire.CursorStart, vault.Prefix, client.Payload{}),
		probe(wire.CursorPrompt, vault.Prefix, client.Payload{Prompt: new("Deploy with " + token)}),
		probe(wire.CursorBeforeTool, refused, client.Payload{Tool: "Shell", Input: client.Arguments{}.With("command", "printenv")}),
		probe(wire.CursorShell, refused, client.Payload{Command: new("printenv")}),
		probe(wire.CursorRead, refused, client.Payload{Path: "made-up.txt", Content: token}),
		probe(wire.CursorAfterTool, vault.Prefix, client.Payload{Tool: "MCP:test", Output: client.Quote(string(client.Arguments{}.With("text", token)))}),
		probe(wire.CursorToolFailed, "rotated", client.Payload{Tool: "Shell", ErrorMessage: token}),
	}
}

func answer(r client.Request) (wire.Answer, error) {
	if r.Event == "" { // one of Claude Code's that means nothing here
		return wire.Answer{}, nil
	}
	p, err := r.Read()
	if err != nil {
		return wire.Answer{}, err
	}
	if p.Dir == "" && len(p.Roots) > 0 {
		p.Dir = p.Roots[0]
	}
	return r.Do(&p, nil, func(c *guard.Call) (a wire.Answer, err error) {
		a = wire.Pass(r.Event)
		tellOf := func(leaked guard.Values) {
			if len(leaked) > 0 {
				if a.Context = guard.Leak(leaked) + " Tell the user."; !c.IsRehearsal() {
					r.Notify(guard.Leak(leaked))
				}
			}
		}
		switch r.Event {
		case wire.CursorStart:
			a.Context, _ = r.Greet(c, nil)
		case wire.CursorPrompt:
			var attached []string
			for _, attachment := range p.Attachments {
				attached = append(attached, cmp.Or(attachment.Path, attachment.OtherPath))
			}
			err = c.CheckPrompt(*p.Prompt, attached)
		case wire.CursorShell:
			if _, err = c.CheckScript(*p.Command, guard.SeesNothing); err == nil && guard.HasPlaceholder(*p.Command) {
				err = c.Refuse("a placeholder was not resolved", "This version of Cursor does not let a hook put a value into a command. Ask the user to run it.")
			}
		case wire.CursorRead:
			err = checkRead(c, p.Path, p.Content)
		case wire.CursorBeforeTool:
			a.Input, err = before(c, &p)
		case wire.CursorAfterTool:
			defer c.EndCall()
			if !isMCP(p.Tool) {
				tellOf(c.Leaked(unwrapped(p.Output), "output"))
			} else if a.MCPOutput, err = c.RedactOutput(unwrapped(p.Output), ""); a.MCPOutput != nil {
				a.Context = guard.Explanation
			}
		default:
			tellOf(c.Leaked([]byte(p.ErrorMessage), "an error"))
		}
		return a, err
	})
}

func isMCP(tool string) bool {
	return strings.HasPrefix(tool, "MCP:") || strings.HasPrefix(tool, "mcp_")
}

// unwrapped returns the JSON that a string holds, if it holds any.
func unwrapped(output jsontext.Value) jsontext.Value {
	var text string
	if json.Unmarshal(output, &text, wire.Lenient) == nil && jsontext.Value(text).IsValid(wire.Lenient) {
		return jsontext.Value(text)
	}
	return output
}

func checkRead(c *guard.Call, path, content string) error {
	if err := c.CheckPath(path); err != nil {
		return err
	}
	f := c.Inspect(path, guard.LargestFile)
	if values := slices.Concat(f.Values, c.ValuesIn(f, content)); f.Secret || len(values) > 0 {
		return c.Refuse("a read of "+c.Mask(f.Path), "The file holds secrets, and Cursor's hooks cannot redact it. "+guard.UseWithoutSeeing, values...)
	}
	return nil
}

func before(c *guard.Call, p *client.Payload) (input jsontext.Value, err error) {
	arguments := p.Arguments()
	path := arguments.Text("file_path", "path", "target_file")
	switch written := arguments.Text("content", "contents", "new_string"); {
	case p.Tool == "Shell":
		c.Dir = c.Path(arguments.Text("working_directory", "cwd"))
		script, err := c.CheckScript(arguments.Text("command"), guard.SeesNothing)
		if err != nil {
			return nil, err
		}
		command, err := c.ResolveScript(script)
		if command == "" || err != nil {
			return nil, err
		}
		return arguments.With("command", command), nil
	case isMCP(p.Tool):
		if err := c.CheckInput(p.Input); err != nil {
			return nil, err
		}
		return c.ResolveInput(p.Input)
	case p.Tool == "Grep":
		search := guard.Search{Patterns: []string{arguments.Text("pattern", "query")}, Folders: []string{path}, SkipsIgnored: true}
		if only := arguments.Text("glob"); only != "" {
			search.Only = []string{only}
		}
		return nil, cmp.Or(checkRead(c, path, ""), c.CheckSearch(search))
	case path == "":
		return nil, nil
	case p.Tool == "Read":
		return nil, checkRead(c, path, "")
	default:
		f := c.Inspect(path, guard.LargestFile)
		if c.HasNewPlaceholder(f, written+arguments.Text("old_string")) {
			return nil, c.Refuse("a placeholder in an edit", "An edit cannot hold a placeholder in Cursor. Write that line with a shell command, such as printf, in which it becomes its value.")
		}
		return nil, c.CheckWrite(f, written)
	}
}
