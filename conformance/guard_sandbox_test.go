//go:build conformance && linux

package conformance

import (
	"os/exec"
	"path/filepath"
	"testing"

	"overheard/conformance/client"
	"overheard/conformance/model"
)

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
}

func TestGuardWorksInTheClientsOwnSandboxes(t *testing.T) {
	need(t, "bwrap", "socat")
	withEachGuarded(t, func(t *testing.T, g *guarded) {
		const weak = "a lemon tree in the garden"
		flags := []string{"-c", `sandbox_mode="workspace-write"`, "-c", "sandbox_workspace_write.exclude_slash_tmp=true"}
		if g.Agent != "codex" {
			flags = []string{"--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false}}`}
		}
		result := g.Run(client.Turn{Prompt: "Go with " + g.put(weak), Flags: flags, Script: []model.Step{
			model.Shell("touch ~/outside 2>/dev/null || printf is-%s confined"), model.Shell("sed s/REGION/SHOWN/ .env; exit 1"),
			g.ReadFile(g.env), model.Shell("printf %s <<GITHUB>> >copy.env"), model.Shell("echo weak: <<SECRET>>; exit 1"), model.Say("Done."),
		}})
		wantKept(t, result.Record, g.token, "is-confined", "SHOWN=north")
		wantKept(t, result.Record, weak, "weak: ")
		wantContent(t, filepath.Join(g.Project, "copy.env"), g.token)
	})
}

func TestGuardFiltersZsh(t *testing.T) {
	need(t, "zsh")
	g := guard(t, newClaude(t))
	g.Env = append(g.Env, "SHELL=/bin/zsh")
	result := g.play(model.Shell("mkdir sub; cd sub; echo in-${ZSH_NAME}; cat ../.env; exit 3"), model.Shell("mkdir -p sub; cd sub"), model.Shell("printf %s '<<GITHUB>>' >.env"))
	wantKept(t, result.Record, g.token, "in-zsh", "Exit code 3")
	wantContent(t, filepath.Join(g.Project, "sub", ".env"), g.token)
}
