// Package codex guards the Codex CLI.
package codex

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/vault"
	"overheard/guard/wire"
	agent "overheard/ingest/codex"
)

// Client describes Codex's hooks.
var Client = &client.Client{
	Name: wire.Codex, Title: agent.Agent.Title, Programs: []string{"codex"}, Folder: agent.Agent.Folder, Variable: agent.Agent.Variable,
	Files: map[client.Scope]string{client.User: hooksFile, client.Project: hooksFile, client.Team: hooksFile},
	Hooks: []client.Hook{
		{Event: wire.SessionStart, Gates: true}, {Event: wire.Prompt, Gates: true}, {Event: wire.BeforeTool, Gates: true}, {Event: wire.AfterTool, Gates: true}, {Event: wire.TurnEnd},
	},
	Servers: func(folder string, _ client.Scope, _ guard.Environment) string {
		return filepath.Join(folder, "config.toml")
	},
	Rules: func(folder string, scope client.Scope, _ guard.Environment) string {
		if scope != client.User {
			folder = filepath.Dir(folder)
		}
		return filepath.Join(folder, "AGENTS.md")
	},
	Answer: answer, Probes: probes, Obstacles: obstacles,
	Covered: []string{
		"the output of commands that have ended, failing ones too, and of MCP calls",
		"prompts",
		"placeholders in commands and MCP calls",
	},
	Open: []string{
		"what a command prints while it is still running, and input sent to it",
		"the middle of an output above 40 KB, if a script asks for all of it",
		"an MCP reply that is an error",
		"! commands and AGENTS.md",
	},
}

const hooksFile = "hooks.json"

func ownFolder(env guard.Environment) string {
	return client.OwnFolder(env, agent.Agent.Variable, agent.Agent.Folder)
}

func copiesOf(p *client.Payload, env guard.Environment) func() []string {
	folder, transcript := ownFolder(env), p.Transcript
	return func() []string {
		paths := []string{filepath.Join(folder, "history.jsonl")}
		if strings.HasSuffix(transcript, ".jsonl") {
			paths = append(paths, transcript)
		}
		entries, _ := os.ReadDir(folder) // then there is no copy
		for _, entry := range entries {
			if isHistory, _ := filepath.Match("thread_history*.sqlite", entry.Name()); isHistory {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
		return paths
	}
}

func probes(session, dir, token string) []client.Probe {
	return append(client.ToolProbes(session, dir, token, client.Quote("GH_TOKEN="+token)),
		client.Probe{Event: wire.SessionStart, Payload: client.Payload{Session: session, Dir: dir}, Want: vault.Prefix})
}

// obstacles reads the consent that Codex keeps for each hook. It skips a hook without one, and says nothing.
func obstacles(file, _ string, hooks []client.Placed, env guard.Environment) (faults []string, untrusted bool) {
	var config struct {
		Features struct{ Hooks *bool }
		Hooks    struct {
			State map[string]struct {
				Enabled *bool
				Hash    string `toml:"trusted_hash"`
			}
		}
	}
	path := filepath.Join(ownFolder(env), "config.toml")
	text, _ := os.ReadFile(path) // then nothing is trusted
	if toml.Unmarshal(wire.TrimMark(text), &config) != nil {
		return []string{path + " cannot be read as TOML"}, true
	}
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		faults = append(faults, path+" turns hooks off")
	}
	for _, hook := range hooks {
		place := fmt.Sprintf(":%s:%d:%d", snakeCase(hook.Event), hook.Group, hook.Index)
		state, ok := config.Hooks.State[file+place]
		if !ok {
			state = config.Hooks.State[guard.Resolve(file)+place]
		}
		if untrusted = untrusted || state.Hash != hashOf(hook); state.Enabled != nil && !*state.Enabled {
			faults = append(faults, fmt.Sprintf("%s turns the %s hook off", path, hook.Event))
		}
	}
	return faults, untrusted
}

var laterCapital = regexp.MustCompile(`\B[A-Z]`)

func snakeCase(event wire.Event) string {
	return strings.ToLower(laterCapital.ReplaceAllString(string(event), "_$0"))
}

// hashOf is over compact JSON with its keys in order.
func hashOf(hook client.Placed) string {
	type handler struct {
		Async   bool   `json:"async"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
		Type    string `json:"type"`
	}
	text, _ := json.Marshal(struct { // its parts were read as JSON
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}{snakeCase(hook.Event), []handler{{hook.IsInBackground, hook.Command, hook.Timeout, "command"}}, hook.Matcher})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
