//go:build conformance && linux

package model

import "regexp"

// A Step is one thing that the model does. A response holds the steps of a
// script up to and including the next tool call. In a step, <<GITHUB>> stands for
// the last placeholder of that kind that the model was sent.
type Step struct {
	action   action
	text     string
	input    string // JSON
	gate     *Gate
	isChilds bool
}

type action int

const (
	say action = iota
	think
	shell
	call
	wait
	finish
	code
	direct
)

// Input holds a tool's arguments.
type Input map[string]string

// Say writes text to the user.
func Say(text string) Step { return Step{action: say, text: text} }

// Think is signed thinking for Claude Code, and a reasoning summary with
// encrypted content for Codex.
func Think(text string) Step { return Step{action: think, text: text} }

// Shell runs a command with the client's own shell tool.
func Shell(command string) Step { return Step{action: shell, text: command} }

// Call calls a tool by the name that the client gives it.
func Call(tool string, input Input) Step { return CallWith(tool, encode(input)) }

// CallWith is Call for arguments that are not all strings.
func CallWith(tool, json string) Step { return Step{action: call, text: tool, input: json} }

// Finish is Say, and ends the response: the steps after it are for the next turn, or for a subagent's parent.
func Finish(text string) Step { return Step{action: finish, text: text} }

// Code runs JavaScript in Codex's code mode.
func Code(source string) Step { return Step{action: code, text: source} }

// Collaborate calls one of Codex's tools for subagents, which are not in code mode.
func Collaborate(tool, json string) Step { return Step{action: direct, text: tool, input: json} }

// ByChild marks a step as that of a subagent of Codex, which runs beside its parent.
func (s Step) ByChild() Step {
	s.isChilds = true
	return s
}

// WaitAt keeps the client waiting for its response until the gate is opened.
func WaitAt(gate *Gate) Step { return Step{action: wait, gate: gate} }

func (s Step) callsTool() bool {
	return s.action == shell || s.action == call || s.action == code || s.action == direct
}

func (s Step) endsResponse() bool { return s.callsTool() || s.action == finish }

var blank = regexp.MustCompile(`(?:<<|\\u003c\\u003c)([A-Z]+)(?:>>|\\u003e\\u003e)`)

// filled returns the step with the placeholders of a request in it.
func (s Step) filled(request []byte) Step {
	fill := func(match string) string {
		seen := regexp.MustCompile("OVERHEARD_REDACTED_"+blank.FindStringSubmatch(match)[1]+"_[a-z2-7]{16}").FindAll(request, -1)
		if len(seen) == 0 {
			return match
		}
		return string(seen[len(seen)-1])
	}
	s.text, s.input = blank.ReplaceAllStringFunc(s.text, fill), blank.ReplaceAllStringFunc(s.input, fill)
	return s
}

// A Gate holds a client in the middle of a turn. It serves once.
type Gate struct{ reached, open chan struct{} }

// NewGate returns a closed gate.
func NewGate() *Gate { return &Gate{reached: make(chan struct{}), open: make(chan struct{})} }

// Reached is closed when the client has started to wait.
func (g *Gate) Reached() <-chan struct{} { return g.reached }

// Open lets the turn go on.
func (g *Gate) Open() { close(g.open) }
