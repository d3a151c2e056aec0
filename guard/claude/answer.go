package claude

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/shell"
	"overheard/guard/wire"
)

func answer(r client.Request) (wire.Answer, error) {
	p, err := r.Read()
	if err != nil {
		return wire.Answer{}, err
	}
	return r.Do(&p, copiesOf(&p, r.Env), func(c *guard.Call) (a wire.Answer, err error) {
		switch r.Event {
		case wire.SessionStart:
			a.Specific.Event = r.Event
			a.Specific.ToModel, a.ToUser = r.Greet(c, filterShell(c, r.Shadow(c.Dir)))
		case wire.Prompt, wire.TurnEnd:
			return r.AnswerTurn(c, &p)
		case wire.BeforeTool:
			if a.Specific, err = before(c, &p); a.Specific.Input != nil {
				a.Specific.Event = r.Event
			}
		case wire.AfterTool:
			return after(c, &p)
		case wire.ToolFailed:
			defer c.EndCall()
			dropStandIn(c, &p)
			if leaked := c.Leaked([]byte(p.Error), "an error"); len(leaked) > 0 {
				a.ToUser, a.Specific = guard.Leak(leaked), wire.Specific{Event: r.Event, ToModel: guard.Leak(leaked)}
			}
		default:
			err = errors.New("it knows no such event")
		}
		return a, err
	})
}

// relayScript has each command's shell start again under the hook program, which filters all that it prints. No
// other way covers failing, background and ! commands and leaves the user's permission rules matching.
const relayScript = `
if [ -n "${%[1]s-}" ]; then typeset +x %[1]s
elif [ ! -x %[2]s ]; then %[5]s
elif [ -n "${BASH_EXECUTION_STRING-}" ]; then exec %[3]s shell %[4]s "$BASH" -c "$BASH_EXECUTION_STRING" "$0" "$@"
elif [ -n "${ZSH_EXECUTION_STRING-}" ]; then exec %[3]s shell %[4]s "$ZSH_ARGZERO" -c "$ZSH_EXECUTION_STRING" "$0" "$@"
else exec > >(%[3]s filter %[4]s) 2>&1; %[1]s=1
fi
`

// filterShell writes to the file that the client runs before each of a session's commands.
func filterShell(c *guard.Call, startFile string) error {
	path := c.Env.Get("CLAUDE_ENV_FILE")
	if path == "" {
		return errors.New("the client gave no CLAUDE_ENV_FILE, so failing and ! commands cannot be redacted")
	}
	resident, err := wire.Here()
	if err != nil {
		return err
	}
	program := wire.Sibling(wire.HookProgram)
	fallback, err := client.Fallback(resident, program)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, relayScript, wire.Relayed, shell.Quote(program), shell.Quote(resident.Words(program)...), shell.Quote(c.Session), fallback)
	if startFile != "" && err == nil {
		_, err = fmt.Fprintf(file, "[ ! -f %[1]s ] || . %[1]s\n", shell.Quote(startFile))
	}
	return cmp.Or(err, file.Close())
}

func isMCP(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

// before never gives a permission, so that the client decides on the new input as it would on any.
func before(c *guard.Call, p *client.Payload) (s wire.Specific, err error) {
	arguments := p.Arguments()
	switch command := arguments.Text("command"); {
	case p.Tool == "Bash" || p.Tool == "Monitor" && command != "":
		script, err := c.CheckScript(command, guard.SeesAll)
		if err != nil {
			return s, err
		}
		if command, err = c.ResolveScript(script); command != "" && err == nil {
			s.Input = arguments.With("command", command)
		}
		return s, err
	case fileTools[p.Tool] != "":
		return beforeFile(c, p, arguments)
	case p.Tool == "Grep" || p.Tool == "Glob":
		path := cmp.Or(arguments.Text("path"), ".")
		// Reading the file teaches the guard its values, which a match may show without their names.
		if err = c.CheckPath(path); err == nil && p.Tool == "Grep" {
			err = c.CheckProtected(c.Inspect(path, 1<<20))
		}
	case isMCP(p.Tool):
		if err = c.CheckInput(p.Input); err == nil {
			s.Input, err = c.ResolveInput(p.Input)
		}
	}
	return s, err
}

var spilled = regexp.MustCompile(`saved to:? (/[^"\n\\]*/tool-results/mcp-[^"\s\\/]+\.(?:txt|json))`)

func after(c *guard.Call, p *client.Payload) (a wire.Answer, err error) {
	if string(p.Arguments()["run_in_background"]) != "true" {
		defer c.EndCall()
	}
	output, note := p.Response, ""
	if fileTools[p.Tool] != "" {
		if output, note, err = afterFile(c, p); err != nil {
			return a, err
		}
	}
	redacted, err := c.RedactOutput(output, p.Arguments().Text("file_path", "path"))
	if redacted != nil {
		output, note = redacted, cmp.Or(note, guard.Explanation)
	}
	if redacted != nil || note != "" {
		a.Specific = wire.Specific{Event: wire.AfterTool, Output: output, ToModel: note}
	}
	// The client has sent such a reply whole to token counting, before any hook.
	if notice := spilled.FindSubmatch(p.Response[:min(len(p.Response), 4096)]); notice != nil && isMCP(p.Tool) {
		if leaked := c.Leaked(c.Inspect(string(notice[1]), guard.LargestFile).Text, "token counting"); len(leaked) > 0 {
			a.ToUser, a.Specific.Event, a.Specific.ToModel = guard.Leak(leaked), wire.AfterTool, guard.Leak(leaked)
		}
	}
	return a, err
}
