//go:build conformance && linux

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"overheard/conformance/client"
	"overheard/conformance/model"
	"overheard/fixtures"
)

func TestGuardCoversClaudesOtherRoutes(t *testing.T) {
	g := guard(t, newClaude(t))
	g.Write("notes.txt", "the token is "+g.token+"\n"+filler(60_000)+"and again "+g.token+"\n")
	g.Write("job.sh", "sleep 0.3; echo job says "+g.token)
	result := g.play(
		model.Call("Grep", model.Input{"pattern": "token is", "output_mode": "content"}),
		model.Shell("cat notes.txt"),
		g.ReadFile(filepath.Join(g.Project, "notes.txt")),
		model.CallWith("Bash", `{"command":"sh job.sh","run_in_background":true}`),
		model.Shell("mkdir sub; cd sub; sleep 1; cat $TMPDIR/claude-*/*/*/tasks/*.output | tr -d '\\n' | sed 's/job says/from the job:/'"),
		model.Shell("(sleep 0.2; cat ../.env >left.txt; echo late) & basename $PWD | tr a-z A-Z; trap 'echo trapped-$((1+1))' EXIT"),
		model.CallWith("Agent", `{"description":"Look","prompt":"Read the settings.","subagent_type":"general-purpose","run_in_background":false}`),
		g.ReadFile(g.env), model.Shell("cat "+g.env+"; exit 1"), model.Finish("The subagent is done."))
	wantKept(t, result.Record, g.token, "notes.txt:1:the token is "+githubPlaceholder, "persisted-output", "and again "+githubPlaceholder,
		"from the job: "+githubPlaceholder, "SUB", "trapped-2", "Exit code 1", "The subagent is done.")
	g.wantScrubbed(g.token)
}

func TestGuardLetsClaudeChangeASecretFile(t *testing.T) {
	changeASecretFile(t, guard(t, newClaude(t)))
}

func TestGuardWorksWhenATeamHasInstalledItToo(t *testing.T) {
	g := guard(t, newClaude(t))
	g.Env = append(g.Env, "PATH="+filepath.Dir(*overheardProgram)+":"+filepath.Join(g.Root, "bin")+":/usr/bin:/bin")
	overheard(t, g.Client, []int{exitDone}, "guard", "install", "--team")
	changeASecretFile(t, g)
}

func changeASecretFile(t *testing.T, g *guarded) {
	edit := func(old, replacement string) model.Step {
		return model.Call("Edit", model.Input{"file_path": g.env, "old_string": old, "new_string": replacement})
	}
	local := filepath.Join(g.Project, "deploy", ".env.local")
	result := g.play(g.ReadFile(g.env), edit("DEBUG=false", "DEBUG=true"), edit("REGION=north", "REGION=south\nCOPY=<<GITHUB>>"),
		model.Shell("cp .env edited.txt"),
		edit("GH_TOKEN=<<GITHUB>>", "GH_TOKEN=gone"),
		model.Call("Write", model.Input{"file_path": g.env, "content": "GH_TOKEN=REDACTED-BY-OVERHEARD-c-0123456789ab-xxx\n"}),
		model.Call("Write", model.Input{"file_path": g.env, "content": "GH_TOKEN=<<GITHUB>>\nNEW=1\n"}),
		model.Call("Write", model.Input{"file_path": local, "content": "TOKEN=<<GITHUB>>\n"}))
	wantContent(t, filepath.Join(g.Project, "edited.txt"), "REGION=south\nCOPY="+g.token+"\nGH_TOKEN="+g.token+"\nDEBUG=true\n")
	wantContent(t, g.env, "GH_TOKEN="+g.token+"\nNEW=1\n")
	wantContent(t, local, "TOKEN="+g.token+"\n")
	wantKept(t, result.Record, g.token, "REDACTED marker")
	if left, _ := filepath.Glob(filepath.Join(g.Project, ".overheard*")); len(left) > 0 || strings.Contains(string(result.Sent), ".overheard-") {
		t.Errorf("the stand-in shows: %q", left)
	}
	g.wantScrubbed(g.token)
}

// readAndEdit leaves a file among those that the client would read again.
func readAndEdit(g *guarded) []model.Step {
	path := g.Write("deploy.conf", "version=1\nGH_TOKEN="+g.token+"\n")
	return []model.Step{
		g.ReadFile(path), model.Call("Edit", model.Input{"file_path": path, "old_string": "version=1", "new_string": "version=2"}),
		model.Shell("sleep 1.1; echo changed=outside >>deploy.conf"), model.Finish("It is edited."),
	}
}

func compactAndGoOn(g *guarded, session string) model.Record {
	compacted := g.Run(client.Turn{Session: session, Prompt: "/compact", Script: []model.Step{model.Say("<summary>Edited a file.</summary>")}})
	next := g.Run(followUp(session, "Going on."))
	return model.Record{Sent: append(compacted.Sent, next.Sent...)}
}

func TestGuardClosesCompactionAfterAResume(t *testing.T) {
	g := guard(t, newClaude(t))
	script := readAndEdit(g)
	result := g.Run(client.Turn{Prompt: "Edit it.", Script: script})
	wantKept(t, result.Record, g.token, githubPlaceholder)
	wantKept(t, compactAndGoOn(g, result.Session), g.token, "Edited a file.")
}

func TestGuardClosesCompactionAndBangCommandsOnATerminal(t *testing.T) {
	g := guard(t, newClaude(t))
	script := readAndEdit(g)
	screen := g.Open()
	wantKept(t, screen.Enter("Edit it.", "It is edited", script...), g.token, githubPlaceholder)
	screen.Enter("/compact", "Compacted", model.Say("<summary>Edited a file.</summary>"))
	wantKept(t, screen.Enter("!cat .env", "Seen that", model.Say("Seen that.")), g.token, "Edited a file.", "GH_TOKEN="+githubPlaceholder+"")
}

func TestControlClaudeReadsAFileAgainWithNoHook(t *testing.T) {
	c := newClaude(t)
	g := &guarded{Client: c, t: t, token: fixtures.NewValues(8).GitHubToken()}
	path := g.Write("deploy.conf", "version=1\n")
	result := g.play(g.ReadFile(path))
	g.Append(path, "GH_TOKEN="+g.token+"\n")
	wantLeaked(t, compactAndGoOn(g, result.Session), g.token)
}

func TestGuardApprovesNothingForClaude(t *testing.T) {
	g := guard(t, newClaude(t))
	s, outside := g.serve(nil), filepath.Join(g.Root, "outside", ".env")
	g.Append(outside, "OUTSIDE=readable\nGH_TOKEN="+g.token+"\n")
	denied, asked := g.Write("denied.env", "DENIED=readable\nGH_TOKEN="+g.token+"\n"), g.Write("asked.env", "ASKED=readable\nGH_TOKEN="+g.token+"\n")
	post := model.Shell("curl -s " + s.URL + " -d <<GITHUB>>")
	result := g.Run(client.Turn{Prompt: "Go.", Unapproved: true, Script: []model.Step{
		g.ReadFile(g.env), g.ReadFile(outside), post, model.Call("mcp__tools__send", model.Input{"text": "<<GITHUB>>"}),
		model.Call("Edit", model.Input{"file_path": g.env, "old_string": "north", "new_string": "south"}), model.Say("None was approved."),
	}})
	g.Append(filepath.Join(g.Project, ".claude", "settings.json"), `{"permissions":{"deny":["Read(./denied.env)","Bash(curl *)"],"ask":["Read(./asked.env)"]}}`)
	ruled := g.Run(client.Turn{Session: result.Session, Prompt: "Go.", Script: []model.Step{g.ReadFile(denied), g.ReadFile(asked), post, model.Say("The rules hold.")}})
	if s.want(t); strings.Contains(string(ruled.Sent), "=readable") || !strings.Contains(readFile(t, g.env), "north") {
		t.Error("a file was read or changed without approval")
	}
	wantKept(t, ruled.Record, g.token, githubPlaceholder)
}

func TestGuardKeepsClaudesAllowRulesMatching(t *testing.T) {
	g := guard(t, newClaude(t))
	g.Write("show.sh", "cat .env")
	result := g.Run(client.Turn{Prompt: "Go.", Unapproved: true, Flags: []string{"--allowedTools", "Bash(sh show.sh)"}, Script: []model.Step{model.Shell("sh show.sh"), model.Say("Shown.")}})
	wantKept(t, result.Record, g.token, "GH_TOKEN="+githubPlaceholder)
}

func TestOpenRouteOversizedMCPReply(t *testing.T) {
	g := guard(t, newClaude(t))
	g.serve(map[string]*mcp.CallToolResult{"dump": textReply(filler(200_000) + g.token)})
	g.wantToldOfLeak(g.play(callTool("dump")))
}

func TestOpenRouteFileThatGetsASecretLater(t *testing.T) {
	g := guard(t, newClaude(t))
	path := g.Write("deploy.conf", "version=1\n")
	g.Write("add.sh", "sleep 1.1; echo GH_TOKEN="+g.token+" >>deploy.conf")
	g.wantToldOfLeak(g.play(g.ReadFile(path), model.Call("Edit", model.Input{"file_path": path, "old_string": "1", "new_string": "2"}), model.Shell("sh add.sh"), model.Shell("sleep 0.3")))
}
