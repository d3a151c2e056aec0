//go:build conformance && linux

package model

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"testing"
)

// OpenAI serves the Responses API until the test ends.
func OpenAI(t *testing.T) *Server {
	block, err := aes.NewCipher([]byte(rand.Text()[:16]))
	if err != nil {
		t.Fatal(err)
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, openAI{sealer})
}

type openAI struct{ sealer cipher.AEAD }

func (openAI) path() string { return "/v1/responses" }

func (o openAI) accept(body []byte) (aside bool, err error) {
	var request struct {
		Text  struct{ Format *struct{} }
		Input []struct {
			Type             string
			EncryptedContent string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return false, err
	}
	for i, item := range request.Input {
		if item.Type == "reasoning" && !o.intact(item.EncryptedContent) {
			return false, fmt.Errorf("the encrypted content of input[%d] could not be verified", i)
		}
	}
	return request.Text.Format != nil, nil
}

func (o openAI) encrypt(reasoning string) string {
	return base64.URLEncoding.EncodeToString(o.sealer.Seal(nil, nil, []byte(reasoning), nil))
}

func (o openAI) intact(encrypted string) bool {
	sealed, err := base64.URLEncoding.DecodeString(encrypted)
	if err == nil {
		_, err = o.sealer.Open(nil, nil, sealed, nil)
	}
	return err == nil
}

func (o openAI) stream(w io.Writer, steps []Step) {
	id := newID("resp")
	writeEvent(w, "response.created", fmt.Sprintf(`"response":{"id":%q}`, id))
	for _, step := range steps {
		writeEvent(w, "response.output_item.done", `"item":`+o.item(step))
	}
	writeEvent(w, "response.completed",
		fmt.Sprintf(`"response":{"id":%q,"usage":{"input_tokens":1000,"output_tokens":50,"total_tokens":1050}}`, id))
}

func (o openAI) item(step Step) string {
	switch step.action {
	case think:
		return fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`,
			newID("rs"), encode(step.text), o.encrypt(step.text))
	case shell:
		return codeModeCall(fmt.Sprintf("text((await tools.exec_command(%s)).output);", encode(Input{"cmd": step.text})))
	case call:
		return codeModeCall(fmt.Sprintf("text(await tools.%s(%s));", step.text, step.input))
	case direct:
		return fmt.Sprintf(`{"type":"function_call","id":%q,"call_id":%q,"namespace":"collaboration","name":%q,"arguments":%s}`, newID("fc"), newID("call"), step.text, encode(step.input))
	case code:
		return codeModeCall(step.text)
	default:
		return fmt.Sprintf(`{"type":"message","id":%q,"role":"assistant","content":[{"type":"output_text","text":%s}]}`,
			newID("msg"), encode(step.text))
	}
}

// codeModeCall runs JavaScript, which is how Codex's default model reaches every tool.
func codeModeCall(source string) string {
	return fmt.Sprintf(`{"type":"custom_tool_call","id":%q,"call_id":%q,"name":"exec","input":%s}`,
		newID("ctc"), newID("call"), encode(source))
}
