//go:build unix

package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestInstallMergesAndUninstallLeavesEveryByte(t *testing.T) {
	u := newUser(t)
	own := `{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine.sh"}]}`
	for name, before := range map[string]string{
		"empty":           "",
		"bare":            "{}",
		"bare on lines":   "{\n}\n",
		"compact":         `{"model":"opus","hooks":{"PreToolUse":[` + own + `]}}`,
		"empty hooks":     "{\n  \"hooks\": {\"Stop\": []},\n  \"z\": 1e3\n}\n",
		"Windows":         "\ufeff{\r\n\t\"env\": {\"A\": \"\\u00e9\"},\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t" + own + "\r\n\t\t]\r\n\t}\r\n}",
		"its own version": `{"version": 1, "hooks": {}}`,
	} {
		for client, file := range settingsFiles {
			path := u.write(filepath.Join(u.home, file), before)
			want(t, u.overheard(0, "guard", "install", "--"+client), "added them")
			installed := u.read(path)
			if want(t, u.overheard(0, "guard", "install", "--"+client), "already"); u.read(path) != installed || strings.Contains(before, own) && !strings.Contains(installed, own) {
				t.Errorf("%s, %s: got\n%s", name, client, u.read(path))
			}
		}
		u.overheard(0, "guard", "uninstall")
		for client, file := range settingsFiles {
			path := filepath.Join(u.home, file)
			if after := u.read(path); after != before || must(os.Stat(path)).Mode().Perm() != 0o700 {
				t.Errorf("%s, %s: %q became %q", name, client, before, after)
			}
		}
	}
	if len(u.residents()) > 0 {
		t.Error("a resident process is left")
	}
}

func TestUninstallKeepsWhatWasAddedSinceAndDropsTheValues(t *testing.T) {
	u := newUser(t)
	path, target := filepath.Join(u.home, ".claude/settings.json"), u.write("../dotfiles/claude.json", "{}\n")
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.Symlink(target, path))
	want(t, u.overheard(0, "guard", "install"), "Claude Code")
	u.session("claude", "a").placeholder()
	u.write(target, strings.Replace(u.read(target), "{", `{"model": "opus",`, 1))
	u.overheard(0, "guard", "uninstall")
	if _, err := os.Stat(filepath.Join(u.state, "vault")); err == nil || strings.Join(strings.Fields(u.read(path)), "") != `{"model":"opus"}` || must(os.Readlink(path)) != target {
		t.Errorf("the vault stays, or the settings are %q", u.read(path))
	}
}

func TestInstallChangesNoFileThatItCannotRead(t *testing.T) {
	u := newUser(t)
	want(t, u.overheard(2, "guard", "install"), "found none")
	for text, message := range map[string]string{
		"{\n // " + u.token + "\n}": "line 2", "{\"a\": 1,\n\n}": "trailing comma", "[]": "one JSON object", `{"hooks": []}`: "a list for each event", `{"hooks": {"Stop": {}}}`: "a list for each event",
	} {
		path := u.write(filepath.Join(u.home, ".claude/settings.json"), text)
		if want(t, u.overheard(2, "guard", "install"), "settings.json", message); u.read(path) != text {
			t.Errorf("%q was changed", text)
		}
	}
	u.wantNoTrace()
}

func TestProjectAndTeamInstalls(t *testing.T) {
	u := newUser(t)
	u.overheard(0, "guard", "install", "--claude", "--project")
	want(t, u.read(".claude/settings.local.json"), "tools/overheard-hook")
	want(t, u.overheard(0, "guard", "install", "--claude", "--codex", "--cursor", "--team"), "from PATH", "Commit these files")
	for _, file := range settingsFiles {
		if text := u.read(file); !strings.Contains(text, `"overheard-hook `) || strings.Contains(text, u.root) || strings.Contains(text, "tools") {
			t.Errorf("%s names this machine:\n%s", file, text)
		}
	}
	want(t, u.overheard(2, "guard", "test"), "not on PATH")
	u.env = append(u.env, "PATH="+programs+":"+systemPath())
	want(t, u.overheard(0, "guard", "test"), "settings.local.json", "trust")
	want(t, u.overheard(0, "guard", "status"), "On for the project", "On for the team", "not trusted", "No hook can stop")
	want(t, u.overheard(0, "guard", "uninstall"), "--team would remove")
	u.overheard(0, "guard", "uninstall", "--team")
	if left := must(os.ReadDir(u.project)); len(left) != 1 || len(must(os.ReadDir(u.home))) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestABrokenInstallIsLoud(t *testing.T) {
	u := newGuarded(t)
	u.env = append(u.env, "CLAUDE_ENV_FILE="+filepath.Join(u.root, "env"))
	s, path := u.session("claude", "a"), filepath.Join(u.home, ".claude/settings.json")
	if a := s.hook("SessionStart", `"source":"startup"`); a.ToUser != "" || !strings.Contains(a.Specific.ToModel, "placeholder") {
		t.Errorf("got %s", a.text)
	}
	good := u.read(path)
	for broken, message := range map[string]string{
		strings.Replace(good, "claude PostToolUse ", "claude PostToolUse; touch ran; : ", 1): "PostToolUse hook is missing",
		strings.Replace(good, "{", `{"disableAllHooks": true,`, 1):                           "disableAllHooks",
	} {
		u.write(path, broken)
		want(t, u.overheard(2, "guard", "test"), "FAILED", message, "guard install")
		want(t, u.overheard(0, "guard", "status"), "NOT WORKING")
		want(t, s.hook("SessionStart", `"source":"startup"`).ToUser, "FAILED", message)
	}
	u.eventually("a notice is shown", func() bool { return strings.Contains(u.read("../notices"), "FAILED") })
	if _, err := os.Stat(u.path("ran")); err == nil {
		t.Error("a command that is not ours was run")
	}
	u.write(path, good)
	u.write(filepath.Join(u.state, "allowed.toml"), "paths = 1")
	want(t, u.overheard(2, "guard", "test"), "allowed.toml, line 1")
}

// transcript has a prompt and a command's output.
func (u *user) transcript(name string, at time.Time, prompt, output string) {
	start := `{"sessionId":"` + name + `","cwd":"/code","timestamp":"` + at.UTC().Format(time.RFC3339) + `",`
	u.write(filepath.Join(u.home, ".claude/projects/code", name+".jsonl"), start+`"type":"user","message":{"content":`+quote(prompt)+"}}\n"+
		start+`"type":"assistant","message":{"content":[{"type":"tool_use","id":"`+name+`","name":"Bash","input":{"command":"env"}}]}}`+"\n"+
		start+`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"`+name+`","content":`+quote(output)+"}]}}\n")
}

func TestTheWeeklyReportComparesBeforeAndAfter(t *testing.T) {
	u := newUser(t)
	u.transcript("old", time.Now().AddDate(0, 0, -10), u.NpmToken(), u.token+" "+u.StripeKey())
	if text := u.overheard(0, "weekly"); strings.Contains(text, "the guard went in") {
		t.Errorf("with no guard:\n%s", text)
	}
	u.overheard(0, "guard", "install")
	u.transcript("new", time.Now().Add(time.Minute), u.GitLabToken(), "nothing")
	want(t, strings.Join(strings.Fields(u.overheard(0, "weekly")), " "), "before, in 10 days after, in 0 days prompt 1 1 read 0 0 bash 2 0")
	want(t, u.overheard(0, "weekly", "--format", "json"), `"guard"`, `"days": 10`)
}
