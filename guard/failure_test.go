//go:build unix

package guard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (u *user) killResident() {
	u.t.Helper()
	for _, resident := range u.residents() {
		check(resident.Kill())
	}
	u.eventually("it has ended", func() bool { return len(u.residents()) == 0 })
}

func TestAKilledResidentLosesNothing(t *testing.T) {
	u := newGuarded(t)
	s, weak := u.session("claude", "a"), "lemon tree"
	name, put := s.placeholder(), u.put(weak)
	granted := s.shell("printf %s " + name).Specific.Input["command"]
	u.killResident()
	vault := filepath.Join(u.state, "vault")
	u.write(vault, u.read(vault)+"half of a line")
	if u.bash(granted) != u.token || s.runs("printf %s "+name) != u.token || s.placeholder() != name || s.runs("printf %s "+put) != weak || s.sees("a "+weak) != "a "+put {
		t.Error("something was lost")
	}
	if output, _ := s.filtered(`cat .env; sleep 0.1; kill -KILL ` + fmt.Sprint(u.residents()[0].Pid) + `; cat .env`); strings.Count(output, name) != 2 {
		t.Errorf("got %s", output)
	}
	u.wantNoTrace(weak)
}

func TestAByteOrderMarkChangesNothing(t *testing.T) {
	s := newGuarded(t).session("claude", "a")
	payload := s.payload("PostToolUse", `"tool_name":"Bash","tool_input":{},"tool_response":{"stdout":"`+s.token+`"}`)
	if got := s.send("PostToolUse", "\ufeff"+payload+"\r\n").text; got != s.send("PostToolUse", payload).text || !placeholder.MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestABadPayloadBlocks(t *testing.T) {
	u := newGuarded(t)
	for _, payload := range []string{"", "not JSON " + u.token, `{"session_id":"a"}`, `{"session_id":"a","tool_name":1,"prompt":[],"tool_input":"` + u.token, "[]", "null"} {
		for _, client := range []string{"claude", "codex"} {
			s := u.session(client, "a")
			want(t, u.remember(s.send("PreToolUse", payload).refusal()), "payload", "guard install", "guard uninstall")
			want(t, s.send("UserPromptSubmit", payload).Decision, "block")
		}
		want(t, u.session("codex", "a").send("PostToolUse", payload).Decision, "block")
		want(t, u.remember(u.session("claude", "a").send("PostToolUse", payload).text), `"continue":false`, "could not be checked")
		want(t, u.session("cursor", "a").send("beforeReadFile", payload).Permission, "deny")
	}
	u.wantNoTrace()
}

func TestAFailureWithholdsOutputInItsShape(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	s.filtered("true")
	u.configure("emails = maybe")
	got := s.result("Read", `{"type":"text","file":{"filePath":"a","content":"`+u.token+`","numLines":1,"more":["b",""]}}`)
	want(t, got.text, `{"type":"text","file":{"filePath":"[withheld]","content":"[withheld]","numLines":1,"more":["[withheld]",""]}}`, "config.toml, line 2")
	output, status := s.filtered("cat .env; exit 5")
	if want(t, u.remember(output), "withheld"); status != 5 {
		t.Errorf("status %d", status)
	}
	u.configure("on_failure = 'allow'\nunknown = 1")
	if a := s.shell("ls"); a.refusal() != "" || !strings.Contains(a.ToUser, "Nothing was checked") {
		t.Errorf("got %s", a.text)
	}
	u.wantNoTrace()
}

func TestAResidentThatHangsBlocksBeforeTheClientGivesUp(t *testing.T) {
	u := newGuarded(t)
	check(u.residents()[0].Suspend())
	want(t, u.session("claude", "a").shell("ls").refusal(), "no answer in 15 seconds")
	want(t, u.read("../my home/.claude/settings.json"), `"timeout": 30`)
}

// withOwnCopy lets a test change the programs.
func withOwnCopy(t *testing.T) *user {
	u := newUser(t)
	u.bin = filepath.Join(u.root, "copy")
	u.run("", "cp", "-R", programs, u.bin)
	u.overheard(0, "guard", "install", "--claude", "--cursor")
	return u
}

func TestAMissingProgramBlocks(t *testing.T) {
	u := withOwnCopy(t)
	s := u.session("claude", "a")
	s.filtered("true")
	check(os.Rename(filepath.Join(u.bin, "overheard"), filepath.Join(u.bin, "moved")))
	want(t, s.shell("ls").refusal(), "overheard is missing")

	check(os.Remove(filepath.Join(u.bin, "overheard-hook")))
	statuses := func() (all string) {
		for _, hook := range [][2]string{{"claude", "PreToolUse"}, {"claude", "UserPromptSubmit"}, {"cursor", "beforeShellExecution"}, {"claude", "Stop"}} {
			_, status := u.raw(hook[0], hook[1], "{}")
			all += fmt.Sprint(status)
		}
		_, status := s.filtered("true")
		return all + fmt.Sprint(status)
	}
	want(t, statuses(), "22212")
	u.configure(`on_failure = "allow"`)
	want(t, statuses(), "00010")
}

func TestTheResidentNoticesAnUpgrade(t *testing.T) {
	u := withOwnCopy(t)
	s := u.session("claude", "a")
	name, old := s.placeholder(), u.residents()[0].Pid
	u.run("", "install", filepath.Join(programs, "overheard"), u.bin)
	if s.placeholder() != name || len(u.residents()) != 1 || u.residents()[0].Pid == old {
		t.Error("the old process goes on, or the placeholder is lost")
	}
}

func TestTheResidentEndsWhenIdle(t *testing.T) {
	u := newUser(t)
	u.configure(`idle_exit = "500ms"`)
	u.overheard(0, "guard", "install", "--claude")
	name := u.session("claude", "a").placeholder()
	u.eventually("it has ended", func() bool { return len(u.residents()) == 0 })
	if u.session("claude", "a").placeholder() != name || must(os.Stat(filepath.Join(u.state, "guard"))).Mode().Perm() != 0o700 {
		t.Error("the placeholder is lost, or others can reach the socket")
	}
}
