// Package claude guards Claude Code.
package claude

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/vault"
	"overheard/guard/wire"
	agent "overheard/ingest/claude"
)

// Client describes Claude Code's hooks.
var Client = &client.Client{
	Name: wire.Claude, Title: agent.Agent.Title, Programs: []string{"claude"}, Folder: agent.Agent.Folder, Variable: agent.Agent.Variable,
	Files: map[client.Scope]string{client.User: sharedFile, client.Project: localFile, client.Team: sharedFile},
	Hooks: []client.Hook{
		{Event: wire.SessionStart, Gates: true}, {Event: wire.Prompt, Gates: true}, {Event: wire.BeforeTool, Gates: true},
		{Event: wire.AfterTool, Gates: true}, {Event: wire.ToolFailed}, {Event: wire.TurnEnd},
	},
	Servers: func(folder string, scope client.Scope, env guard.Environment) string {
		if scope != client.User {
			return filepath.Join(filepath.Dir(folder), ".mcp.json")
		} else if env.Get(agent.Agent.Variable) == "" {
			folder = filepath.Dir(folder)
		}
		return filepath.Join(folder, ".claude.json")
	},
	Rules: func(folder string, _ client.Scope, _ guard.Environment) string {
		return filepath.Join(folder, "rules", "overheard.md")
	},
	Answer: answer, Probes: probes, Obstacles: obstacles,
	Covered: []string{
		"the output of every tool, in subagents too",
		"failing, oversized and background commands, and ! commands",
		"files with secrets: reading, editing, token counting and compaction",
		"prompts and @-mentions",
		"placeholders in commands, MCP calls, Edit and Write",
	},
	Open: []string{
		"an MCP reply that is an error, or so large that it goes to token counting",
		"CLAUDE.md",
		"a file that gets a secret after the agent has read it, unless it is named like .env",
		"images, PDFs, and what an editor adds to a prompt",
	},
}

const sharedFile, localFile = "settings.json", "settings.local.json"

func ownFolder(env guard.Environment) string {
	return client.OwnFolder(env, agent.Agent.Variable, agent.Agent.Folder)
}

// settings are the few that bear on the guard.
type settings struct {
	NoHooks     bool `json:"disableAllHooks"`
	ManagedOnly bool `json:"allowManagedHooksOnly"`
	Permissions struct {
		Ask []string `json:"ask"`
	} `json:"permissions"`

	path string
}

// settingsFor reads those that may apply in a folder.
func settingsFor(dir string, env guard.Environment) (all []settings) {
	paths := []string{filepath.Join(ownFolder(env), sharedFile), "/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	for _, project := range []string{dir, env.Get("CLAUDE_PROJECT_DIR")} {
		if project != "" {
			paths = append(paths, filepath.Join(project, agent.Agent.Folder, sharedFile), filepath.Join(project, agent.Agent.Folder, localFile))
		}
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path) // most need not exist
		if s := (settings{path: path}); json.Unmarshal(wire.TrimMark(text), &s, wire.Lenient) == nil {
			all = append(all, s)
		}
	}
	return all
}

func obstacles(_, dir string, _ []client.Placed, env guard.Environment) (faults []string, untrusted bool) {
	for _, s := range settingsFor(dir, env) {
		if s.NoHooks {
			faults = append(faults, s.path+" sets disableAllHooks")
		} else if s.ManagedOnly {
			faults = append(faults, s.path+" sets allowManagedHooksOnly")
		}
	}
	return faults, false
}

// sessionFiles returns a session's transcript, and the folder of its subagents and spilled results.
func sessionFiles(transcript string) []string {
	if !strings.HasSuffix(transcript, ".jsonl") {
		return nil
	}
	return []string{transcript, strings.TrimSuffix(transcript, ".jsonl")}
}

func copiesOf(p *client.Payload, env guard.Environment) func() []string {
	folder := ownFolder(env)
	paths := append(sessionFiles(p.Transcript), filepath.Join(folder, "history.jsonl"), filepath.Join(folder, "paste-cache"), filepath.Join(folder, "debug", filepath.Base(p.Session)+".txt"))
	return func() []string { return paths }
}

func probes(session, dir, token string) []client.Probe {
	output := client.Arguments{"interrupted": []byte("false"), "stderr": client.Quote("")}.With("stdout", "GH_TOKEN="+token)
	return append(client.ToolProbes(session, dir, token, output),
		client.Probe{Event: wire.SessionStart, Payload: client.Payload{Session: session, Dir: dir}, Want: vault.Prefix, Script: `. "$CLAUDE_ENV_FILE" && echo GH_TOKEN=` + token},
		client.Probe{Event: wire.ToolFailed, Payload: client.Payload{Session: session, Dir: dir, Tool: "mcp__test__fail", Error: token}, Want: "rotated"})
}
