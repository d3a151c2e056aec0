//go:build conformance && linux

package client

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"

	"overheard/conformance/model"
)

// Claude sets up the Claude Code at program on the machine.
func Claude(m *Machine, program string) *Client {
	server := model.Anthropic(m.t)
	m.Env = append(m.Env,
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_MODEL="+model.ClaudeModel,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Keep checkpoints, as an interactive session does.
		"CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING=true")
	return &Client{Machine: m, Agent: "claude-code", program: program, model: server, dialect: claude{}}
}

// Rewind has Claude Code put the files back as they were at the prompt with this uuid.
func (c *Client) Rewind(session, prompt string) {
	c.t.Helper()
	output, err := c.Command(c.program, "--print", "--resume", session, "--rewind-files", prompt).CombinedOutput()
	if err != nil {
		c.t.Fatalf("rewind: %v\n%s", err, output)
	}
}

type claude struct{}

const allowedTools = "Bash,Read,Edit,Write,Grep,Agent,mcp__tools,mcp__overheard"

func (claude) interactive(c *Client) (arguments []string, ready string) {
	path := filepath.Join(c.Home, ".claude.json")
	settings := map[string]jsontext.Value{}
	there, _ := os.ReadFile(path) // only the guard's install makes it before this
	_ = json.Unmarshal(there, &settings)
	unmerged := json.Unmarshal(fmt.Appendf(nil,
		`{"hasCompletedOnboarding":true,"theme":"dark","customApiKeyResponses":{"approved":["dummy"]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`, c.Project), &settings)
	text, err := json.Marshal(settings)
	if err := cmp.Or(unmerged, err, os.WriteFile(path, text, 0o600)); err != nil {
		c.t.Fatal(err)
	}
	return []string{"--permission-mode", "default", "--allowedTools", allowedTools}, "for shortcuts"
}

func (claude) addServer(c *Client, name, url string) {
	c.Flags = append(c.Flags, "--mcp-config", fmt.Sprintf(`{"mcpServers":{%q:{"type":"http","url":%q}}}`, name, url))
}

func (claude) arguments(turn Turn) []string {
	args := []string{"--print", turn.Prompt, "--output-format", "stream-json", "--verbose",
		"--permission-mode", "default"}
	if !turn.Unapproved {
		args = append(args, "--allowedTools", allowedTools)
	}
	if turn.Session != "" {
		args = append(args, "--resume", turn.Session)
	}
	if turn.Fork {
		args = append(args, "--fork-session")
	}
	return append(args, turn.Flags...)
}

func (claude) readFile(path string) model.Step {
	return model.Call("Read", model.Input{"file_path": path})
}

func (claude) transcript(session string) string { return ".claude/projects/*/" + session + ".jsonl" }

func (claude) liveMarkers() string { return ".claude/sessions/*.json" }
