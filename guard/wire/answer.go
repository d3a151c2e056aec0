package wire

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// An Event is a client's name for the moment at which it runs a hook.
type Event string

// The events of Claude Code and Codex, and then Cursor's.
const (
	SessionStart Event = "SessionStart"
	Prompt       Event = "UserPromptSubmit"
	BeforeTool   Event = "PreToolUse"
	AfterTool    Event = "PostToolUse"
	ToolFailed   Event = "PostToolUseFailure"
	TurnEnd      Event = "Stop"

	CursorStart      Event = "sessionStart"
	CursorPrompt     Event = "beforeSubmitPrompt"
	CursorBeforeTool Event = "preToolUse"
	CursorShell      Event = "beforeShellExecution"
	CursorRead       Event = "beforeReadFile"
	CursorAfterTool  Event = "postToolUse"
	CursorToolFailed Event = "postToolUseFailure"
)

// Lenient reads JSON as the clients write it, which may cut a character in two.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// An Answer is what a hook prints. Codex drops one that has a field which it does not know.
type Answer struct {
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	ToUser   string   `json:"systemMessage,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`

	ForCursor `json:",inline"`
}

// Specific is the part of an answer that depends on the event.
type Specific struct {
	Event      Event          `json:"hookEventName"`
	Permission string         `json:"permissionDecision,omitempty"`
	Reason     string         `json:"permissionDecisionReason,omitempty"`
	Input      jsontext.Value `json:"updatedInput,omitzero"`
	Output     jsontext.Value `json:"updatedToolOutput,omitzero"`
	ToModel    string         `json:"additionalContext,omitempty"`
	HidePrompt bool           `json:"suppressOriginalPrompt,omitzero"`
}

// ForCursor is an answer in Cursor's terms.
type ForCursor struct {
	Continue    *bool          `json:"continue,omitzero"`
	Permission  string         `json:"permission,omitempty"`
	UserMessage string         `json:"user_message,omitempty"`
	ToAgent     string         `json:"agent_message,omitempty"`
	Context     string         `json:"additional_context,omitempty"`
	Input       jsontext.Value `json:"updated_input,omitzero"`
	MCPOutput   jsontext.Value `json:"updated_mcp_tool_output,omitzero"`
}

// Bytes returns what to print. That is nothing for no change, as Claude Code saves all that a hook prints.
func (a Answer) Bytes(client ClientName) []byte {
	text, _ := json.Marshal(a, Lenient) // its parts were read as JSON
	if client != Cursor && string(text) == "{}" {
		return nil
	}
	return append(text, '\n')
}

// Pass changes nothing. Cursor takes silence for a failure, so it is told that the hook has no objection.
func Pass(event Event) (a Answer) {
	switch event {
	case CursorPrompt:
		a.Continue = new(true)
	case CursorBeforeTool, CursorShell, CursorRead:
		a.Permission = "allow"
	default:
	}
	return a
}

// Refuse stops a prompt or a call. At other events it can only tell the reason.
func Refuse(client ClientName, event Event, reason string) (a Answer) {
	switch event {
	case Prompt:
		if a.Decision, a.Reason = "block", reason; client == Claude {
			a.Specific = Specific{Event: event, HidePrompt: true}
		}
	case BeforeTool:
		a.Specific = Specific{Event: event, Permission: "deny", Reason: reason}
	case CursorPrompt:
		a.Continue, a.UserMessage = new(false), reason
	case CursorBeforeTool, CursorShell, CursorRead:
		a.Permission, a.UserMessage, a.ToAgent = "deny", reason, reason
	case CursorStart, CursorAfterTool, CursorToolFailed:
		a.Context = reason
	default:
		a.ToUser = reason
	}
	return a
}

// TrimMark drops a byte-order mark.
func TrimMark(payload []byte) []byte { return bytes.TrimPrefix(payload, []byte("\ufeff")) }

// Sender returns who really sent a payload: Cursor runs Claude Code's hooks too.
func Sender(client ClientName, event Event, payload []byte) (ClientName, Event) {
	var p struct {
		Version string `json:"cursor_version"`
	}
	if client != Claude || !bytes.Contains(payload, []byte(`"cursor_version"`)) || json.Unmarshal(payload, &p, Lenient) != nil || p.Version == "" {
		return client, event
	}
	return Cursor, map[Event]Event{
		SessionStart: CursorStart, Prompt: CursorPrompt, BeforeTool: CursorBeforeTool, AfterTool: CursorAfterTool, ToolFailed: CursorToolFailed,
	}[event]
}
