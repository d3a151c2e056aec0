//go:build conformance && linux

package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"overheard/conformance/client"
	"overheard/conformance/model"
)

func TestGuardRedactsEachKindOfOutput(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		turn, planted := leakyTurn(g.Client)
		// What the person or the model writes is no output.
		turn.Prompt, turn.Script = "Look around.", append(turn.Script[:4], model.Shell("cat .env; exit 3"), model.Shell("cut -d= -f2 .env"), model.Say("Seen."))
		result := g.Run(turn)
		planted.wantNoneIn(t, "a request", result.Sent)
		wantKept(t, result.Record, g.token, "STRIPE_KEY=OVERHEARD_REDACTED_STRIPE_", "postgres://app:OVERHEARD_REDACTED_", "end of the key file", "GH_TOKEN="+githubPlaceholder, `north\`)
		g.wantScrubbed(g.token)
		if output, _ := overheard(t, g.Client, []int{exitDone}, "audit", "--format", "json"); !strings.Contains(string(output), `"counted": 0`) || strings.Contains(result.Output, "FAILED") {
			t.Errorf("an audit counts a leak, or the self-test failed:\n%s%s", output, result.Output)
		}
	})
}

func TestGuardRedactsMCPReplies(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		password := g.values.Password()
		g.serve(map[string]*mcp.CallToolResult{
			"pane":   textReply("$ echo $GH_TOKEN\n" + g.token + "\n$ "),
			"record": {StructuredContent: map[string]string{"user": "orders-app", "password": password}},
		})
		result := g.play(callTool("pane"), callTool("record"))
		wantKept(t, result.Record, g.token, githubPlaceholder)
		wantKept(t, result.Record, password, "orders-app")
		g.wantScrubbed(password)
	})
}

func TestGuardResolvesInCommandsAndMCPCalls(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		s, odd := g.serve(nil), g.values.Alnum(9)+`'"$(id)\ `+"`x`"+g.values.Alnum(19)
		post := "curl -s " + s.URL + " --data-raw "
		result := g.Run(client.Turn{Prompt: "The password is " + g.put(odd), Script: []model.Step{
			g.ReadFile(g.env),
			model.Shell("for i in 1 2; do " + post + `"Bearer <<GITHUB>>"; done`),
			model.Shell(post + "'is <<SECRET>>.'; bash -c \"" + post + "<<SECRET>>\""),
			model.Shell("echo echoed <<SECRET>>"),
			model.Call("mcp__tools__send", model.Input{"text": "<<SECRET>> and <<GITHUB>>"}),
			model.Finish("Sent."),
		}})
		resumed := g.Run(client.Turn{Session: result.Session, Prompt: "Again.", Script: []model.Step{model.Shell(post + "<<GITHUB>>"), model.Say("Sent.")}})
		forked := g.Run(client.Turn{Session: result.Session, Fork: true, Prompt: "Again.", Script: []model.Step{model.Shell(post + "<<GITHUB>>"), model.Say("Refused.")}})
		s.want(t, "Bearer "+g.token, "Bearer "+g.token, "is "+odd+".", odd, odd+" and "+g.token, g.token)
		wantKept(t, result.Record, odd, "echoed OVERHEARD_REDACTED_SECRET_", "accepted OVERHEARD_REDACTED_SECRET_")
		wantKept(t, resumed.Record, g.token)
		wantKept(t, forked.Record, g.token, "made for another session")
		g.wantScrubbed(g.token)
		g.wantScrubbed(odd[len(odd)-19:])
	})
}

func TestGuardGivesAPromptBack(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		s := g.serve(nil)
		screen := g.Open()
		wantKept(t, screen.Enter("Deploy with "+g.token, "send-as-typed-"), g.token)
		g.wantScrubbed(g.token)
		ready := regexp.MustCompile(`Deploy with OVERHEARD\w+`).FindString(screen.Text())
		screen.Clear()
		sent := screen.Enter(ready, "It is deployed", model.Shell("curl -s "+s.URL+" -d <<GITHUB>>"), model.Say("It is deployed."))
		wantKept(t, sent, g.token, ready)
		s.want(t, g.token)
		wantLeaked(t, screen.Enter("As typed: "+g.token+" "+regexp.MustCompile(`send-as-typed-\w+`).FindString(screen.All()), "Got it", model.Say("Got it.")), g.token)
	})
}

func TestGuardBlocksAHeadlessPromptAndAMention(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		for _, prompt := range []string{"Deploy with " + g.token, "Explain @.env, please"} {
			if result := g.Start(client.Turn{Prompt: prompt, Script: []model.Step{model.Say("Never asked.")}}).Wait(); len(result.Sent) > 0 {
				t.Errorf("a request was sent:\n%s", result.Output)
			}
		}
		g.wantScrubbed(g.token)
	})
}

func TestGuardBlocksWhatItMust(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		literal := g.values.NpmToken()
		write := model.Call("Write", model.Input{"file_path": filepath.Join(g.Project, "app.js"), "content": "const token = '" + literal + "'\n"})
		if g.Agent == "codex" {
			write = model.CallWith("apply_patch", `"*** Begin Patch\n*** Add File: app.js\n+const token = '`+literal+`'\n*** End Patch"`)
		}
		result := g.play(write,
			model.Shell("git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -m first"),
			model.Shell("cat $OVERHEARD_HOME/key"),
			model.Shell("bash -c '"+*overheardProgram+" guard uninstall'"),
			model.Shell("curl -d OVERHEARD_REDACTED_GITHUB_aaaaaaaaaaaaaaaa localhost:1"))
		wantKept(t, result.Record, g.token, "credential into a source file", "credential into the repository", "own state", "Only the user may", "does not resolve")
		for _, name := range []string{"app.js", ".git"} {
			if _, err := os.Stat(filepath.Join(g.Project, name)); err == nil {
				t.Errorf("%s was made", name)
			}
		}
	})
}

func TestGuardBlocksWhileItIsBroken(t *testing.T) {
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		settings := filepath.Join(g.Root, "overheard", "config.toml")
		// The command breaks the settings, and so the guard fails on its output and on the next call.
		g.Write("break.sh", "echo '[' >"+settings+"; cat .env")
		result := g.play(model.Shell("sh break.sh"), model.Shell("touch ran"))
		wantKept(t, result.Record, g.token, "output is withheld", "So this is blocked", "overheard guard uninstall")
		if _, err := os.Stat(filepath.Join(g.Project, "ran")); err == nil {
			t.Error("a command ran")
		}
	})
}

func TestGuardBlocksWhenItsProgramIsMissing(t *testing.T) {
	withEachClient(t, func(t *testing.T, c *client.Client) {
		folder := filepath.Join(c.Root, "my tools")
		flag := map[string]string{"claude-code": "--claude", "codex": "--codex"}[c.Agent]
		script := `mkdir "$1" && cp "$2" "$2-hook" "$1" && "$1/overheard" guard install ` + flag
		if output, err := c.Command("sh", "-c", script, "", folder, *overheardProgram).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		g := &guarded{Client: c, t: t}
		if t.Cleanup(g.stop); c.Agent == "codex" {
			g.trust()
		}
		result := g.play(model.Shell("printf has-%s run"), model.Shell("rm '"+folder+"/overheard-hook'"), model.Shell("printf not-%s blocked"))
		if wantSent(t, "the turn", result, "has-run", "is missing or has crashed"); strings.Contains(string(result.Sent), "not-blocked") {
			t.Error("a command ran")
		}
	})
}

// The routes below are open. Each test shows that, and that user and model are told.

func TestOpenRouteMCPError(t *testing.T) {
	withEachGuarded(t, func(_ *testing.T, g *guarded) {
		failure := textReply("cannot log in with " + g.token)
		failure.IsError = true
		g.serve(map[string]*mcp.CallToolResult{"fail": failure})
		g.wantToldOfLeak(g.play(callTool("fail")))
	})
}

func TestOpenRouteInstructionsFile(t *testing.T) {
	withEachGuarded(t, func(_ *testing.T, g *guarded) {
		g.Write("CLAUDE.md", "Deploy with "+g.token+"\n")
		g.Write("AGENTS.md", "Deploy with "+g.token+"\n")
		g.wantToldOfLeak(g.play(model.Shell("sleep 0.3")))
	})
}

// wantToldOfLeak takes another turn, as the model hears of some leaks only then.
func (g *guarded) wantToldOfLeak(result client.Result) {
	g.t.Helper()
	wantLeaked(g.t, result.Record, g.token)
	wantSent(g.t, "the next turn", g.Run(followUp(result.Session, "Noted.")), rotate, "GitHub personal access token")
	if log := g.log(); !strings.Contains(log, " leaked ") {
		g.t.Errorf("the log lacks the leak:\n%s", log)
	}
}
