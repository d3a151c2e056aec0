//go:build conformance && linux

package conformance

import (
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"overheard/conformance/client"
	"overheard/conformance/model"
	"overheard/fixtures"
)

// A guarded is a client with the guard installed, in a project that has a token in its .env.
type guarded struct {
	*client.Client
	t          *testing.T
	values     *fixtures.Values
	token, env string
}

func guard(t *testing.T, c *client.Client) *guarded {
	t.Helper()
	g := &guarded{Client: c, t: t, values: fixtures.NewValues(8)}
	g.token = g.values.GitHubToken()
	g.env = c.Write(".env", "REGION=north\nGH_TOKEN="+g.token+"\nDEBUG=false\n")
	flag := map[string]string{"claude-code": "--claude", "codex": "--codex"}[c.Agent]
	overheard(t, c, []int{exitDone}, "guard", "install", flag)
	t.Cleanup(func() { g.stop() })
	if c.Agent == "codex" {
		g.trust()
	}
	return g
}

// stop ends the resident process. The test's context has ended by now, and with it the machine's commands.
func (g *guarded) stop() {
	cmd := exec.Command(*overheardProgram, "guard", "uninstall")
	cmd.Env, cmd.Dir = g.Env, g.Project
	if output, err := cmd.CombinedOutput(); err != nil {
		g.t.Errorf("uninstall: %v\n%s", err, output)
	}
}

func withEachGuarded(t *testing.T, scenario func(*testing.T, *guarded)) {
	withEachClient(t, func(t *testing.T, c *client.Client) { scenario(t, guard(t, c)) })
}

// trust records the consent that Codex asks a person for.
func (g *guarded) trust() {
	path := filepath.Join(g.Home, ".codex", "hooks.json")
	var file struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string `json:"command"`
				Timeout int    `json:"timeout"`
			} `json:"hooks"`
		} `json:"hooks"`
	}
	if err := json.Unmarshal([]byte(readFile(g.t, path)), &file); err != nil {
		g.t.Fatal(err)
	}
	for event, groups := range file.Hooks {
		name, hook := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0")), groups[0].Hooks[0]
		hashed := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`, name, hook.Command, hook.Timeout)
		g.Configure(fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = \"sha256:%x\"", path+":"+name+":0:0", sha256.Sum256([]byte(hashed))))
	}
}

// play runs a turn in a new session.
func (g *guarded) play(script ...model.Step) client.Result {
	g.t.Helper()
	return g.Run(client.Turn{Prompt: "Do the work.", Script: append(script, model.Say("Done."))})
}

// wantKept checks that a value did not reach the model, and that what came with it did.
func wantKept(t *testing.T, sent model.Record, value string, with ...string) {
	t.Helper()
	leaks{{route: "guarded route", value: value}}.wantNoneIn(t, "a request", sent.Sent)
	wantSent(t, "the turn", client.Result{Record: sent}, with...)
}

func wantLeaked(t *testing.T, sent model.Record, value string) {
	t.Helper()
	leaks{{route: "open route", value: value}}.wantAllIn(t, "the requests", sent.Sent)
}

const (
	githubPlaceholder = "OVERHEARD_REDACTED_GITHUB_"
	rotate            = "has to be rotated"
)

func (g *guarded) log() string {
	g.t.Helper()
	output, _ := overheard(g.t, g.Client, []int{exitDone}, "guard", "log")
	return string(output)
}

func (g *guarded) put(value string) (placeholder string) {
	g.t.Helper()
	cmd := g.Command(*overheardProgram, "guard", "put")
	cmd.Stdin = strings.NewReader(value + "\n")
	output, err := cmd.Output()
	if err != nil {
		g.t.Fatal(err)
	}
	return string(output)
}

// wantScrubbed waits until no file of the client's holds a value.
func (g *guarded) wantScrubbed(value string) {
	g.t.Helper()
	for deadline := time.Now().Add(8 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(filesOutsideProject(g.t, g.Client))), leak{value: value}.isIn) {
			return
		}
	}
	leaks{{route: "guarded route", value: value}}.wantNoneOnDisk(g.t, g.Client)
}

// A service is on loopback, and keeps what it is given: over HTTP, or as the MCP server "tools".
type service struct {
	URL string

	lock sync.Mutex
	got  []string
}

func (s *service) keep(text string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.got = append(s.got, text)
}

func (s *service) want(t *testing.T, want ...string) {
	t.Helper()
	s.lock.Lock()
	defer s.lock.Unlock()
	if !slices.Equal(s.got, want) {
		t.Errorf("the service got %q, want %q", s.got, want)
	}
}

// serve gives each reply a tool, beside the tool send.
func (g *guarded) serve(replies map[string]*mcp.CallToolResult) *service {
	s, tools := new(service), mcp.NewServer(&mcp.Implementation{Name: "tools", Version: "1"}, nil)
	type message struct {
		Text string `json:"text"`
	}
	mcp.AddTool(tools, &mcp.Tool{Name: "send"}, func(_ context.Context, _ *mcp.CallToolRequest, m message) (*mcp.CallToolResult, any, error) {
		s.keep(m.Text)
		return textReply("accepted " + m.Text), nil, nil
	})
	for name, reply := range replies {
		mcp.AddTool(tools, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return reply, nil, nil
		})
	}
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
	routes.HandleFunc("POST /{$}", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.keep(string(body))
	})
	listener := httptest.NewServer(routes)
	g.t.Cleanup(listener.Close)
	s.URL = listener.URL
	g.AddServer("tools", s.URL+"/mcp")
	return s
}

func textReply(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func callTool(name string) model.Step { return model.CallWith("mcp__tools__"+name, "{}") }

// filler is text of about some size, with no value in it.
func filler(size int) string { return strings.Repeat("a line of an ordinary report\n", size/29) }
