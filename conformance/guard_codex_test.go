//go:build conformance && linux

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"overheard/conformance/client"
	"overheard/conformance/model"
	"overheard/fixtures"
)

func TestGuardKnowsWhetherCodexTrustsIt(t *testing.T) {
	c := newCodex(t)
	g := &guarded{Client: c, t: t, token: fixtures.NewValues(8).GitHubToken()}
	g.env = g.Write(".env", "GH_TOKEN="+g.token+"\n")
	t.Cleanup(g.stop)
	wantStatus := func(args, want string) {
		t.Helper()
		if output, _ := overheard(t, c, []int{exitDone}, strings.Fields(args)...); !strings.Contains(string(output), want) {
			t.Errorf("%s lacks %q:\n%s", args, want, output)
		}
	}
	wantStatus("guard install", "trust")
	wantStatus("guard status --format json", `"trusted": false`)
	wantLeaked(t, g.play(g.ReadFile(g.env)).Record, g.token)
	g.trust()
	wantStatus("guard status --format json", `"trusted": true`)
	wantKept(t, g.play(g.ReadFile(g.env)).Record, g.token, githubPlaceholder)
}

func TestGuardApprovesNothingForCodex(t *testing.T) {
	g := guard(t, newCodex(t))
	s := g.serve(nil)
	post := "curl -s " + s.URL + " -d "
	// Headless, Codex declines what it would ask about. The commands without a placeholder show that it would.
	sandboxed := []string{"-c", `sandbox_mode="read-only"`, "-c", `approval_policy="on-request"`, "-c", `mcp_servers.tools.default_tools_approval_mode="prompt"`}
	escalated := func(text string) model.Step {
		return model.CallWith("exec_command", `{"cmd":"`+post+text+`","sandbox_permissions":"require_escalated","justification":"network"}`)
	}
	session := g.play(g.ReadFile(g.env)).Session
	result := g.Run(client.Turn{Session: session, Prompt: "Go.", Flags: sandboxed, Script: []model.Step{
		escalated("plain"), escalated("<<GITHUB>>"),
		model.Call("mcp__tools__send", model.Input{"text": "plain"}), model.Call("mcp__tools__send", model.Input{"text": "<<GITHUB>>"}), model.Say("None was approved."),
	}})
	if s.want(t); strings.Count(g.log(), " used ") != 2 {
		t.Errorf("the guard did not resolve both:\n%s", g.log())
	}
	wantKept(t, result.Record, g.token)

	g.Append(filepath.Join(g.Home, ".codex", "rules", "mine.rules"), "prefix_rule(\n  pattern = ['curl'],\n  decision = 'prompt',\n)\n")
	result = g.Run(client.Turn{Session: session, Prompt: "Go.", Script: []model.Step{model.Shell(post + "plain"), model.Shell(post + "<<GITHUB>>"), model.Say("The rule holds.")}})
	s.want(t)
	wantKept(t, result.Record, g.token, "may ask the user before it runs curl")
}

func TestControlCodexsRulesMissACommandWithAVariable(t *testing.T) {
	g := &guarded{Client: newCodex(t), t: t}
	s := g.serve(nil)
	g.Append(filepath.Join(g.Home, ".codex", "rules", "mine.rules"), `prefix_rule(pattern=["curl"], decision="prompt")`)
	g.play(model.Shell("curl -s "+s.URL+" -d plain"), model.Shell(`v=$(echo filled) || exit 1; curl -s `+s.URL+` -d "${v}"`))
	s.want(t, "filled")
}

func TestGuardRefusesWhatCodexWouldShowTooSoon(t *testing.T) {
	g := guard(t, newCodex(t))
	g.Write("big.log", filler(30_000)+g.token+"\n"+filler(30_000))
	result := g.play(stillRunning("cat .env; sleep 3"), model.Shell("cat big.log"), g.ReadFile(g.env),
		model.CallWith("apply_patch", `"*** Begin Patch\n*** Add File: .env\n+GH_TOKEN=<<GITHUB>>\n*** End Patch"`),
		model.CallWith("apply_patch", `"*** Begin Patch\n*** Update File: .env\n@@\n-DEBUG=false\n+DEBUG=true\n*** End Patch"`))
	wantKept(t, result.Record, g.token, "a command of its own", "a part of a long output", "A patch cannot hold a placeholder")
	wantContent(t, g.env, "REGION=north\nGH_TOKEN="+g.token+"\nDEBUG=true\n")
}

func stillRunning(command string) model.Step {
	return model.CallWith("exec_command", `{"cmd":"`+command+`","yield_time_ms":500}`)
}

func TestOpenRouteCommandThatIsStillRunning(t *testing.T) {
	g := guard(t, newCodex(t))
	g.Write("serve.sh", "cat .env; sleep 3")
	g.wantToldOfLeak(g.play(stillRunning("sh serve.sh")))
}

func TestOpenRouteMiddleOfALongOutput(t *testing.T) {
	g := guard(t, newCodex(t))
	g.Write("dump.sh", "cat part; cat .env; cat part")
	g.Write("part", filler(40_000))
	g.wantToldOfLeak(g.play(model.Code(`text((await tools.exec_command({cmd: "sh dump.sh", max_output_tokens: 100000})).output.match(/GH_TOKEN.*/)[0]);`)))
}

func TestOpenRouteCodexBangCommand(t *testing.T) {
	g := guard(t, newCodex(t))
	screen := g.Open()
	screen.Enter("!cat .env", "DEBUG=false")
	wantLeaked(t, screen.Enter("Go on.", "to be rotated", model.Say("Seen.")), g.token)
	wantSent(t, "the next turn", client.Result{Record: screen.Enter("And now?", "Noted.", model.Say("Noted."))}, rotate)
}

func TestOpenRouteInputToARunningCommand(t *testing.T) {
	g := guard(t, newCodex(t))
	g.wantToldOfLeak(g.play(model.Code(`const {session_id} = await tools.exec_command({cmd: "sh", tty: true, yield_time_ms: 300});
		text((await tools.write_stdin({session_id, chars: "cat .env\n", yield_time_ms: 500})).output);`)))
}

func TestGuardCoversACodexSubagent(t *testing.T) {
	g := guard(t, newCodex(t))
	s := g.serve(nil)
	post := model.Shell("curl -s " + s.URL + " -d <<GITHUB>>")
	result := g.play(model.Collaborate("spawn_agent", `{"task_name":"look","message":"Read the settings."}`),
		g.ReadFile(g.env).ByChild(), post.ByChild(), model.Say("It is <<GITHUB>>.").ByChild(),
		model.Collaborate("wait_agent", `{"timeout_ms":15000}`), post)
	wantKept(t, result.Record, g.token, "It is "+githubPlaceholder)
	s.want(t, g.token, g.token)
	g.wantScrubbed(g.token)
}
