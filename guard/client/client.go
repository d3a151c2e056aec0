// Package client says what the guard has to know of a coding agent's program. Each has a package that fills that in.
package client

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"path/filepath"

	"overheard/guard"
	"overheard/guard/wire"
)

// A Scope says whose settings hold the hooks.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Team    Scope = "team" // of a project, and meant to be committed
)

// A Client describes one program's hooks.
type Client struct {
	Name  wire.ClientName
	Title string
	// Programs are the names by which it is found on PATH.
	Programs []string
	// Folder is in the user's home, unless Variable names another, and in a project.
	Folder, Variable string
	// Files are those of the hooks, within Folder.
	Files map[Scope]string
	// Servers and Rules return the files that list MCP servers and that instruct the model, given the folder of the hooks' file.
	Servers, Rules func(folder string, scope Scope, env guard.Environment) string
	// Flat says that its file lists commands, and not groups of them.
	Flat  bool
	Hooks []Hook

	// Answer answers a payload.
	Answer func(Request) (wire.Answer, error)
	// Probes are made-up leaks, each with the token in it.
	Probes func(session, dir, token string) []Probe
	// Obstacles says why the client would not run the hooks in a file. An untrusted hook is one that only waits for the user.
	Obstacles func(file, dir string, hooks []Placed, env guard.Environment) (faults []string, untrusted bool)
	// Covered and Open tell the user what the hooks do, and what none can see.
	Covered, Open []string
}

// OwnFolder returns the client's folder for this user.
func (c *Client) OwnFolder(env guard.Environment) string {
	return OwnFolder(env, c.Variable, c.Folder)
}

// OwnFolder returns a folder of the user's home, unless a variable names another.
func OwnFolder(env guard.Environment, variable, name string) string {
	return cmp.Or(env.Get(variable), filepath.Join(env.Get("HOME"), name))
}

// A Hook is an event that the guard is run for.
type Hook struct {
	Event wire.Event
	// Gates says that the client blocks, or tells the user, when the hook exits with 2.
	Gates bool
}

// Placed is one of the guard's hooks as a file has it.
type Placed struct {
	Event          wire.Event
	Group, Index   int
	Command        string
	Matcher        string
	Timeout        int
	IsInBackground bool
}

// A Probe is a payload whose answer must have a text in it, and not the token.
type Probe struct {
	Event   wire.Event
	Payload Payload
	Want    string
	// Script, if set, is a shell command to run afterwards, whose output counts as the answer.
	Script string
}

// A Request is a hook's, with the means to answer it.
type Request struct {
	wire.Request
	Context context.Context
	Guard   *guard.Guard
	// SelfTest sends a made-up leak through the hooks that apply in a folder.
	SelfTest func(dir string) error
	// Shadow brings the wrappers up to date if they apply in a folder, and returns the file by which a shell takes them up.
	Shadow func(dir string) (startFile string)
	// Notify shows a message on the user's desktop.
	Notify func(message string)
}

// A Payload has the fields of all three clients that the guard reads.
type Payload struct {
	Event      wire.Event     `json:"hook_event_name,omitempty"`
	Session    string         `json:"session_id,omitempty"`
	Transcript string         `json:"transcript_path,omitempty"`
	Dir        string         `json:"cwd,omitempty"`
	Prompt     *string        `json:"prompt,omitzero"`
	PromptID   string         `json:"prompt_id,omitempty"`
	TurnID     string         `json:"turn_id,omitempty"`
	Tool       string         `json:"tool_name,omitempty"`
	CallID     string         `json:"tool_use_id,omitempty"`
	Input      jsontext.Value `json:"tool_input,omitzero"`
	Response   jsontext.Value `json:"tool_response,omitzero"`
	Error      string         `json:"error,omitempty"`

	// Cursor's.
	Conversation string         `json:"conversation_id,omitempty"`
	Generation   string         `json:"generation_id,omitempty"`
	Roots        []string       `json:"workspace_roots,omitempty"`
	Attachments  []Attachment   `json:"attachments,omitempty"`
	Command      *string        `json:"command,omitzero"`
	Path         string         `json:"file_path,omitempty"`
	Content      string         `json:"content,omitempty"`
	Output       jsontext.Value `json:"tool_output,omitzero"`
	ErrorMessage string         `json:"error_message,omitempty"`
}

// An Attachment is a file that goes with a prompt. Cursor has spelt its field in two ways.
type Attachment struct {
	Path      string `json:"file_path"`
	OtherPath string `json:"filePath"`
}

// ErrPayload is for one that lacks what its event needs. The parser's own error could quote it.
var ErrPayload = errors.New("the client's payload is not the JSON that this event has")

// Read reads a request's payload.
func (r Request) Read() (p Payload, err error) {
	if json.Unmarshal(r.Body, &p, wire.Lenient) != nil {
		return p, ErrPayload
	}
	p.Session = cmp.Or(p.Conversation, p.Session)
	switch r.Event {
	case wire.Prompt, wire.CursorPrompt:
		err = unless(p.Prompt != nil)
	case wire.BeforeTool, wire.CursorBeforeTool:
		err = unless(p.Tool != "" && p.Input != nil)
	case wire.AfterTool:
		err = unless(p.Response != nil)
	case wire.CursorShell:
		err = unless(p.Command != nil)
	case wire.CursorRead:
		err = unless(p.Path != "")
	default:
	}
	return p, cmp.Or(err, unless(p.Session != ""))
}

func unless(isSound bool) error {
	if isSound {
		return nil
	}
	return ErrPayload
}

// Do runs the guard's work on a payload. A refusal becomes the answer that stops the prompt or the call.
func (r Request) Do(p *Payload, copies func() []string, work func(*guard.Call) (wire.Answer, error)) (answer wire.Answer, err error) {
	origin := guard.Origin{
		Client: r.Client, Session: p.Session, ID: cmp.Or(p.CallID, p.PromptID, p.TurnID, p.Generation), Tool: p.Tool,
		Dir: p.Dir, Env: r.Env, Transcript: p.Transcript, Copies: copies,
	}
	err = r.Guard.Do(r.Context, origin, func(c *guard.Call) error {
		answer, err = work(c)
		if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
			answer, err = wire.Refuse(r.Client, r.Event, refusal.Reason), nil
		}
		return err
	})
	return answer, err
}

// Arguments are a tool's, by name.
type Arguments map[string]jsontext.Value

// Arguments returns the payload's. A tool whose input is no object has none.
func (p *Payload) Arguments() (arguments Arguments) {
	_ = json.Unmarshal(p.Input, &arguments, wire.Lenient)
	return arguments
}

// Text returns the first of some arguments that is a string.
func (a Arguments) Text(names ...string) (text string) {
	for _, name := range names {
		if json.Unmarshal(a[name], &text, wire.Lenient) == nil && text != "" {
			break
		}
	}
	return text
}

// With returns the arguments with one changed.
func (a Arguments) With(name, text string) jsontext.Value {
	a[name] = Quote(text)
	changed, _ := json.Marshal(a, wire.Lenient, json.Deterministic(true)) // its parts were read as JSON
	return changed
}

// Quote returns a text as JSON.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is no UTF-8 is replaced
	return quoted
}
