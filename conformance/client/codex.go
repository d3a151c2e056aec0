//go:build conformance && linux

package client

import (
	"fmt"
	"os"
	"path/filepath"

	"overheard/conformance/model"
)

// Codex's own sandbox is off, as it may be unable to nest in the tests' namespace.
const codexConfig = `model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

// Codex sets up the Codex at program on the machine.
func Codex(m *Machine, program string) *Client {
	m.t.Helper()
	server := model.OpenAI(m.t)
	folder := filepath.Join(m.Home, ".codex")
	if err := os.Mkdir(folder, 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "config.toml"), fmt.Appendf(nil, codexConfig, server.URL), 0o600); err != nil {
		m.t.Fatal(err)
	}
	m.Env = append(m.Env, "SCRIPTED_MODEL_KEY=dummy")
	return &Client{Machine: m, Agent: "codex", program: program, model: server, dialect: codex{}}
}

type codex struct{}

// Configure adds to Codex's settings.
func (c *Client) Configure(toml string) {
	c.Append(filepath.Join(c.Home, ".codex", "config.toml"), "\n"+toml+"\n")
}

func (codex) interactive(c *Client) (arguments []string, ready string) {
	c.Configure(fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"", c.Project))
	return []string{"--no-daemon"}, "Ask Codex"
}

func (codex) addServer(c *Client, name, url string) {
	c.Configure(fmt.Sprintf("[mcp_servers.%s]\nurl = %q", name, url))
}

func (codex) arguments(turn Turn) []string {
	args := append([]string{"exec", "--json", "--skip-git-repo-check"}, turn.Flags...)
	switch {
	case turn.Fork:
		args = append(args, "fork", turn.Session)
	case turn.Session != "":
		args = append(args, "resume", turn.Session)
	}
	return append(args, turn.Prompt)
}

// Codex has no tool for reading files.
func (codex) readFile(path string) model.Step { return model.Shell("cat '" + path + "'") }

func (codex) transcript(session string) string {
	return ".codex/sessions/*/*/*/rollout-*" + session + ".jsonl*"
}

func (codex) liveMarkers() string { return ".codex/thread-writer-locks/*-*.lock" }
