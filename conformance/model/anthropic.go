//go:build conformance && linux

package model

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"testing"
)

// ClaudeModel is the name under which Anthropic answers. The client sends
// thinking back only to the model that wrote it.
const ClaudeModel = "claude-opus-5-5"

// Anthropic serves the Messages API until the test ends.
func Anthropic(t *testing.T) *Server { return serve(t, anthropic{signingKey: []byte(rand.Text())}) }

type anthropic struct{ signingKey []byte }

func (anthropic) path() string { return "/v1/messages" }

func (a anthropic) accept(body []byte) (aside bool, err error) {
	var request struct {
		Tools    []json.RawMessage
		Messages []struct{ Content contentBlocks }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return false, err
	}
	for i, message := range request.Messages {
		for j, block := range message.Content {
			switch {
			case block.Type == "thinking" && block.Signature != a.sign(block.Thinking):
				return false, fmt.Errorf("messages.%d.content.%d: Invalid `signature` in `thinking` block", i, j)
			case block.Type == "text" && block.Signature+block.Thinking != "":
				return false, fmt.Errorf("messages.%d.content.%d.text: Extra inputs are not permitted", i, j)
			}
		}
	}
	return len(request.Tools) == 0 || bytes.Contains(body, []byte("[SUGGESTION MODE")), nil
}

type contentBlock struct{ Type, Thinking, Signature string }

// contentBlocks is empty for content that is a plain string.
type contentBlocks []contentBlock

func (c *contentBlocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return nil
	}
	return json.Unmarshal(data, (*[]contentBlock)(c))
}

func (a anthropic) sign(thinking string) string {
	mac := hmac.New(sha512.New, a.signingKey)
	mac.Write([]byte(thinking))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (a anthropic) stream(w io.Writer, steps []Step) {
	writeEvent(w, "message_start", fmt.Sprintf(`"message":{"id":%q,"type":"message","role":"assistant",`+
		`"model":%q,"content":[],"usage":{"input_tokens":1000,"output_tokens":1}}`, newID("msg"), ClaudeModel))
	stopReason := "end_turn"
	for i, step := range steps {
		start, deltas := a.block(step)
		writeEvent(w, "content_block_start", fmt.Sprintf(`"index":%d,"content_block":%s`, i, start))
		for _, delta := range deltas {
			writeEvent(w, "content_block_delta", fmt.Sprintf(`"index":%d,"delta":%s`, i, delta))
		}
		writeEvent(w, "content_block_stop", fmt.Sprintf(`"index":%d`, i))
		if step.callsTool() {
			stopReason = "tool_use"
		}
	}
	writeEvent(w, "message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q},"usage":{"output_tokens":50}`, stopReason))
	writeEvent(w, "message_stop", "")
}

// block returns an empty content block and the deltas that fill it.
func (a anthropic) block(step Step) (start string, deltas []string) {
	delta := func(kind, field, text string) string {
		return fmt.Sprintf(`{"type":"%s_delta",%q:%s}`, kind, field, encode(text))
	}
	switch step.action {
	case think:
		return `{"type":"thinking","thinking":"","signature":""}`,
			[]string{delta("thinking", "thinking", step.text), delta("signature", "signature", a.sign(step.text))}
	case shell:
		return a.block(Call("Bash", Input{"command": step.text}))
	case call:
		return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, newID("toolu"), step.text),
			[]string{delta("input_json", "partial_json", step.input)}
	default:
		return `{"type":"text","text":""}`, []string{delta("text", "text", step.text)}
	}
}
