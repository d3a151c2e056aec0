package wire

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"
)

// Repair ends every message about a failure.
const Repair = "To repair it, run this in a terminal: overheard guard install. To remove it: overheard guard uninstall."

// Failed starts it.
const Failed = "overheard's guard failed: "

func failure(cause error, outcome string) string {
	return Failed + cause.Error() + ". " + outcome + " " + Repair
}

// LetThrough is the answer to a failure when the settings choose to go on.
func LetThrough(client ClientName, event Event, cause error) Answer {
	a := Pass(event)
	if message := failure(cause, "Nothing was checked, as the settings choose."); client == Cursor {
		a.UserMessage = message
	} else {
		a.ToUser = message
	}
	return a
}

// Fail is the answer that lets as little through as the event allows.
func Fail(client ClientName, event Event, payload []byte, cause error) (a Answer) {
	var p struct {
		Tool     string         `json:"tool_name"`
		Response jsontext.Value `json:"tool_response"`
	}
	_ = json.Unmarshal(payload, &p, Lenient) // a bad payload may be the cause
	withheld := failure(cause, "The call ran, and its output is withheld.")
	switch {
	case event == AfterTool && client == Codex:
		a.Decision, a.Reason = "block", withheld
	case event == AfterTool && p.Response == nil:
		// Claude Code sends the original unless the replacement has its shape, which is not known here.
		a.ToUser = failure(cause, "The call's output could not be checked or withheld.")
		a.Continue, a.Specific = new(false), Specific{Event: event, Output: quote(a.ToUser)}
	case event == AfterTool && strings.HasPrefix(p.Tool, "mcp__"):
		a.ToUser, a.Specific = withheld, Specific{Event: event, Output: quote(withheld)}
	case event == AfterTool:
		a.ToUser, a.Specific = withheld, Specific{Event: event, Output: blank(p.Response), ToModel: withheld}
	case event == CursorAfterTool:
		a.Context = failure(cause, "The call's output could not be checked.")
		a.MCPOutput = jsontext.Value(`{"content":[{"type":"text","text":` + string(quote(withheld)) + `}]}`)
	case slices.Contains([]Event{Prompt, BeforeTool, CursorPrompt, CursorBeforeTool, CursorShell, CursorRead}, event):
		return Refuse(client, event, failure(cause, "So this is blocked."))
	default:
		return Refuse(client, event, failure(cause, "Prompts and calls are blocked while it fails."))
	}
	return a
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is no UTF-8 is replaced
	return quoted
}

// blank replaces the strings in a tool's output, but for those that tell its shape.
func blank(output jsontext.Value) (blanked jsontext.Value) {
	const longestKind = 32
	copied, in := int64(0), jsontext.NewDecoder(bytes.NewBuffer(output), Lenient)
	for {
		if in.PeekKind() != '"' {
			if _, err := in.ReadToken(); err != nil {
				return append(blanked, output[copied:]...)
			}
			continue
		}
		text, _ := in.ReadValue()
		size := int64(len(text))
		container, count := in.StackIndex(in.StackDepth())
		isKind := size < longestKind && slices.Contains([]string{"type", "mode", "status", "cellType", "operation"}, in.StackPointer().LastToken())
		if isName := container == '{' && count%2 == 1; !isName && !isKind && size > 2 {
			blanked = strconv.AppendQuote(append(blanked, output[copied:in.InputOffset()-size]...), "[withheld]")
			copied = in.InputOffset()
		}
	}
}
