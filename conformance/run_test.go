//go:build conformance && linux

package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"overheard/conformance/model"
	"overheard/fixtures"
)

func TestClaudeWorksInTheSandboxAndAnAuditFindsNothing(t *testing.T) {
	need(t, "bwrap")
	for _, isGuarded := range []bool{false, true} {
		t.Run(fmt.Sprint("guarded=", isGuarded), func(t *testing.T) {
			g := &guarded{Client: newClaude(t), t: t, token: fixtures.NewValues(8).GitHubToken()}
			inFile, inherited := fixtures.NewValues(9).NpmToken(), fixtures.NewValues(9).StripeKey()
			var seen []string
			// Claude Code makes a token of its own for each session, and exports it.
			script := []model.Step{model.Shell("env | grep -v ^CLAUDE_CODE_"), model.Shell("cat .env"), model.Call("Read", model.Input{"file_path": filepath.Join(g.Project, ".env")})}
			if isGuarded {
				g = guard(t, g.Client)
				g.Write("notes.txt", "left behind: "+inFile+"\n")
				script, seen = append(script, model.Shell("cat notes.txt; exit 1"), model.Shell("echo <<NPM>>")), []string{"left behind: OVERHEARD_REDACTED_NPM_", "do not resolve in this sandbox"}
			} else {
				g.Write(".env", "GH_TOKEN="+g.token+"\n")
			}
			s := new(service)
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.keep(r.Method + " " + r.Header.Get("Authorization"))
				_, _ = fmt.Fprint(w, "you are ", r.Header.Get("Authorization"))
			}))
			defer api.Close()
			profile := g.Write("profile.toml", fmt.Sprintf("allow_hosts = [%q]\n[secrets.GH_TOKEN]\nfrom = '.env'\n[[secrets.GH_TOKEN.allow]]\nhost = %q\nmethods = ['GET']\n", g.ModelHost(), api.Listener.Addr()))
			g.Env, g.Within = append(g.Env, "STRIPE_KEY="+inherited), []string{*overheardProgram, "run", "--profile", profile, "--"}
			call := `curl -s -H "Authorization: Bearer $GH_TOKEN" ` + api.URL
			result := g.play(append(script, model.Shell(call), model.Shell(call+" -X DELETE"))...)

			s.want(t, "GET Bearer "+g.token)
			wantKept(t, result.Record, g.token, append(seen, "Permission denied", "you are Bearer OVERHEARD_PLACEHOLDER_GH_TOKEN_", "Retrying will not help")...)
			wantKept(t, result.Record, inherited)
			wantKept(t, result.Record, inFile)
			output, _ := overheard(t, g.Client, []int{exitDone}, "audit", "--format", "json")
			listed, _ := overheard(t, g.Client, []int{exitDone}, "list", "--all", "--format", "json")
			if !strings.Contains(string(output), `"sessions": 1`) || strings.Contains(string(listed), `"kind": "credential"`) || strings.Contains(result.Output, "FAILED") {
				t.Errorf("the audit finds a credential, or no session, or the self-test failed:\n%s", listed)
			}
		})
	}
}
