//go:build unix

package guard_test

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"overheard/fixtures"
)

// programs is the folder of the real ones, which the tests run as the clients would.
var programs string

func TestMain(m *testing.M) {
	folder := must(os.MkdirTemp("", "overheard-"))
	programs = filepath.Join(must(filepath.EvalSymlinks(folder)), "the user's tools")
	status := 1
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", programs+"/", "overheard/cmd/...").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, output)
	} else {
		status = m.Run()
	}
	check(os.RemoveAll(folder))
	os.Exit(status)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A user has a home, a project and a token, and remembers all that the guard has printed.
type user struct {
	*fixtures.Values
	t                               *testing.T
	root, home, project, state, bin string
	env                             []string
	token                           string

	lock    sync.Mutex
	printed bytes.Buffer
}

// newUser has a notice program that only takes notes, so that none reaches a desktop.
func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	return newUserBeside(t)
}

// newUserBeside is for a test's second user.
func newUserBeside(t *testing.T) *user {
	t.Helper()
	root := must(filepath.EvalSymlinks(t.TempDir()))
	u := &user{Values: fixtures.NewValues(8), t: t, root: root, bin: programs}
	u.home, u.project, u.state, u.token = filepath.Join(root, "my home"), filepath.Join(root, "my project"), filepath.Join(root, "my state"), u.GitHubToken()
	u.env = []string{"HOME=" + u.home, "OVERHEARD_HOME=" + u.state, "TMPDIR=" + root, "PATH=" + filepath.Join(root, "bin") + ":" + systemPath()}
	check(os.MkdirAll(u.home, 0o700))
	for _, name := range []string{"notify-send", "osascript"} {
		u.write("../bin/"+name, "#!/bin/sh\necho \"$@\" >>\"$TMPDIR/notices\"\n")
	}
	u.write(".env", "REGION=north\nGH_TOKEN="+u.token+"\n")
	t.Cleanup(func() {
		for _, resident := range u.residents() {
			_ = resident.Kill()
		}
		u.eventually("the resident process has ended", func() bool { return len(u.residents()) == 0 })
	})
	return u
}

// systemPath has the usual tools, and none of this machine's own clients.
func systemPath() string { return "/usr/bin:/bin" }

// newGuarded has installed the guard for all three clients.
func newGuarded(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.overheard(0, "guard", "install", "--claude", "--codex", "--cursor")
	return u
}

// residents returns the processes that serve this user's state.
func (u *user) residents() (found []*process.Process) {
	for _, p := range must(process.Processes()) {
		if dir, _ := p.Cwd(); strings.HasPrefix(dir, u.state) {
			if words, _ := p.CmdlineSlice(); slices.Contains(words, "serve") {
				found = append(found, p)
			}
		}
	}
	return found
}

func (u *user) eventually(what string, happened func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// path takes a name from the project on.
func (u *user) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.project, name)
}

func (u *user) write(name, text string) string {
	check(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	check(os.WriteFile(u.path(name), []byte(text), 0o700))
	return u.path(name)
}

func (u *user) read(name string) string {
	text, _ := os.ReadFile(u.path(name))
	return string(text)
}

func (u *user) configure(toml string) {
	u.write(filepath.Join(u.state, "config.toml"), "[guard]\n"+toml+"\n")
}

// run returns both streams together, and the exit status.
func (u *user) run(input string, words ...string) (output string, status int) {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdin = u.env, u.project, strings.NewReader(input)
	printed, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		panic(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

func (u *user) remember(output string) string {
	u.lock.Lock()
	defer u.lock.Unlock()
	u.printed.WriteString(output)
	return output
}

func (u *user) overheard(want int, args ...string) string {
	u.t.Helper()
	output, status := u.run("", append([]string{filepath.Join(u.bin, "overheard")}, args...)...)
	if status != want {
		u.t.Fatalf("%q: status %d, want %d\n%s", args, status, want, output)
	}
	return u.remember(output)
}

func (u *user) put(value string) string {
	output, _ := u.run(value+"\n", filepath.Join(u.bin, "overheard"), "guard", "put")
	return strings.TrimSpace(u.remember(output))
}

func (u *user) bash(script string) string {
	output, _ := u.run("", "bash", "-c", script)
	return output
}

var settingsFiles = map[string]string{"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}

// raw runs the last command that a client's settings have for an event.
func (u *user) raw(client, event, payload string) (output string, status int) {
	type handler struct {
		Command string    `json:"command"`
		Hooks   []handler `json:"hooks"`
	}
	var settings struct {
		Hooks map[string][]handler `json:"hooks"`
	}
	check(json.Unmarshal([]byte(u.read(filepath.Join(u.home, settingsFiles[client]))), &settings))
	h := settings.Hooks[event][len(settings.Hooks[event])-1]
	if h.Hooks != nil {
		h = h.Hooks[0]
	}
	return u.run(payload, "/bin/sh", "-c", h.Command)
}

// An answer has the fields of all three clients.
type answer struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
	ToUser   string `json:"systemMessage"`
	Specific struct {
		Permission string            `json:"permissionDecision"`
		Reason     string            `json:"permissionDecisionReason"`
		Input      map[string]string `json:"updatedInput"`
		Output     jsontext.Value    `json:"updatedToolOutput"`
		ToModel    string            `json:"additionalContext"`
	} `json:"hookSpecificOutput"`

	Continue    *bool             `json:"continue"`
	Permission  string            `json:"permission"`
	UserMessage string            `json:"user_message"`
	ToAgent     string            `json:"agent_message"`
	Context     string            `json:"additional_context"`
	Input       map[string]string `json:"updated_input"`
	MCPOutput   jsontext.Value    `json:"updated_mcp_tool_output"`

	text string
}

// refusal returns the reason why a call was stopped, or nothing.
func (a answer) refusal() string {
	if a.Specific.Permission == "deny" {
		return a.Specific.Reason
	} else if a.Permission == "deny" {
		return a.ToAgent
	}
	return ""
}

func quote(text string) string { return string(must(jsontext.AppendQuote(nil, text))) }

// A session is one client's.
type session struct {
	*user
	client, id string
}

func (u *user) session(client, id string) session { return session{u, client, id} }

func (s session) payload(event, fields string) string {
	if s.client == "cursor" {
		return fmt.Sprintf(`{"conversation_id":%q,"generation_id":"g","hook_event_name":%q,"cursor_version":"2.4.0","workspace_roots":[%s],"user_email":null,"transcript_path":null,%s}`,
			s.id, event, quote(s.project), fields)
	}
	return fmt.Sprintf(`{"session_id":%q,"transcript_path":%s,"cwd":%s,"hook_event_name":%q,%s}`, s.id, quote(filepath.Join(s.home, s.id+".jsonl")), quote(s.project), event, fields)
}

func (s session) hook(event, fields string) answer { return s.send(event, s.payload(event, fields)) }

func (s session) send(event, payload string) (a answer) {
	output, status := s.raw(s.client, event, payload)
	if status != 0 || output != "" && json.Unmarshal([]byte(output), &a, jsontext.AllowInvalidUTF8(true)) != nil {
		s.t.Errorf("%s: status %d\n%s", event, status, output)
	}
	a.text = output
	return a
}

func (s session) prompt(text string) answer {
	a := s.hook("UserPromptSubmit", `"prompt":`+quote(text))
	s.remember(a.text)
	return a
}

func (s session) call(tool, input string) answer {
	return s.hook("PreToolUse", fmt.Sprintf(`"tool_name":%q,"tool_use_id":"call","tool_input":%s`, tool, input))
}

func (s session) shell(command string) (a answer) {
	if s.client == "cursor" {
		a = s.hook("beforeShellExecution", `"cwd":"","command":`+quote(command))
	} else {
		a = s.call("Bash", `{"command":`+quote(command)+`}`)
	}
	s.remember(a.text)
	return a
}

func (s session) result(tool, response string) answer {
	a := s.hook("PostToolUse", fmt.Sprintf(`"tool_name":%q,"tool_input":{},"tool_response":%s`, tool, response))
	s.remember(a.text)
	return a
}

// sees returns a text as Claude Code's model would get it from a tool.
func (s session) sees(text string) string {
	if output := s.result("mcp__any__tool", quote(text)).Specific.Output; output != nil {
		check(json.Unmarshal(output, &text))
	}
	return text
}

var placeholder = regexp.MustCompile(`OVERHEARD_REDACTED_[A-Z0-9]+_[a-z2-7]{16}`)

// placeholder returns the token's.
func (s session) placeholder() string {
	return placeholder.FindString(s.result("Bash", quote("GH_TOKEN="+s.token)).text)
}

// runs returns what a command prints once the guard has seen to it.
func (s session) runs(command string) string {
	a := s.shell(command)
	if a.refusal() != "" {
		return a.refusal()
	}
	return s.bash(cmp.Or(a.Specific.Input["command"], command))
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// wantNoTrace checks all that was printed, the log, and every byte of the state.
func (u *user) wantNoTrace(values ...string) {
	u.t.Helper()
	u.overheard(0, "guard", "log")
	all := u.printed.String()
	check(filepath.WalkDir(u.state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all += u.read(path)
		}
		return nil
	}))
	for i, value := range append(values, u.token) {
		if strings.Contains(all, value[len(value)/4:]) {
			u.t.Errorf("value %d was printed or stored", i)
		}
	}
}
