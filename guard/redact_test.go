//go:build unix

package guard_test

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestOutputKeepsItsShape(t *testing.T) {
	u := newGuarded(t)
	s, password, key := u.session("claude", "a"), u.Password(), u.PrivateKey()
	lines := strings.Split(strings.TrimSpace(key), "\n")
	for before, after := range map[string]string{
		`{"stdout":"a\n` + u.token + `\n","stderr":"","interrupted":false}`:            `{"stdout":"a\nX\n","stderr":"","interrupted":false}`,
		`{"env":[{"name":"DB_PASSWORD","value":"` + password + `"}],"n":1e2}`:          `{"env":[{"name":"DB_PASSWORD","value":"X"}],"n":1e2}`,
		`[{"type":"text","text":` + quote(`{"api_key":"`+u.Alnum(30)+`"}`) + `}]`:      `[{"type":"text","text":"{\"api_key\":\"X\"}"}]`,
		`{"` + u.token + `":"a name \ud83d"}`:                                          "{\"X\":\"a name \ufffd\"}",
		quote(key):                                                                     quote(lines[0] + "\nX\n" + lines[len(lines)-1]),
		quote("bare " + password + ", and DB_PASSWORD=" + password):                    `"bare X, and DB_PASSWORD=X"`,
		quote("k: " + base64.StdEncoding.EncodeToString([]byte(u.NpmToken())) + "\nb"): `"k: X\nb"`,
	} {
		if got := placeholder.ReplaceAllString(string(s.result("Bash", before).Specific.Output), "X"); got != after {
			t.Errorf("got %s, want %s", got, after)
		}
	}
	asLines := s.result("Edit", `{"lines":["`+strings.Join(lines, `","`)+`"]}`).Specific.Output
	if !asLines.IsValid() || strings.Contains(string(asLines), lines[2]) {
		t.Error("a key that is a list of lines is not redacted well")
	}
	if a := s.result("Bash", `{"stdout":"postgres://postgres:postgres@localhost jo@quillmoor.io"}`); a.text != "" {
		t.Errorf("nothing has to change, but got %s", a.text)
	}
	u.wantNoTrace(password, lines[2])
}

func TestAPlaceholderIsNeverAHit(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	var text string
	for range 200 {
		for _, form := range []string{"DB_PASSWORD=%s", `{"api_key": "%s"}`, "postgres://app:%s@db.corp.io/a", "Authorization: Bearer %s", "mysql -uroot -p%s app", "algolia admin key %s"} {
			text += fmt.Sprintf(form, u.GitHubToken()) + "\n"
		}
	}
	once := s.sees(text)
	if strings.Contains(once, "ghp_") || s.sees(once) != once || s.sees(text) != once {
		t.Error("redacting again changes the text")
	}
	u.transcript("a", time.Now(), once, once)
	want(t, u.overheard(0, "audit", "--format", "json"), `"counted": 0`, `"unreviewed": 0`)
}

var fingerprint = regexp.MustCompile(`c-[0-9a-f]{12}`)

func TestFindingsAreKnownBareEvenAfterAScrub(t *testing.T) {
	u := newGuarded(t)
	s, password, fixture := u.session("claude", "a"), "$"+u.Alnum(9)+"#-"+u.Alnum(9), u.Password()
	u.transcript("old", time.Now(), "hello", "DB_PASSWORD='"+password+"'\nAPI_KEY="+fixture)
	u.overheard(0, "audit")
	u.overheard(0, "scrub", "--yes")
	want(t, s.sees("try ("+password+") or\n"+fixture), "try (OVERHEARD", ") or\nOVERHEARD")

	listed := regexp.MustCompile(`(c-\w+).*API_KEY`).FindStringSubmatch(u.overheard(0, "list", "--all"))
	want(t, u.overheard(0, "guard", "log"), listed[1])
	u.overheard(0, "triage", "set", "fixture", listed[1])
	u.eventually("a dismissed finding passes", func() bool { return s.sees("API_KEY="+fixture) == "API_KEY="+fixture })
	u.wantNoTrace(password)
}

func TestValuesAreLearntBeforeACommandStripsTheirNames(t *testing.T) {
	u := newGuarded(t)
	s, inFile, inEnvironment, inKeyFile := u.session("claude", "a"), u.Password(), u.Password(), u.Hex(32)
	u.write("conf.json", `{"password": "`+inFile+`"}`)
	u.write("config/master.key", inKeyFile+"\n")
	u.env = append(u.env, "DB_PASSWORD="+inEnvironment)
	s.shell("jq -r .password conf.json; cat config/master.key")
	s.sees(inFile + " " + inEnvironment + " " + inKeyFile)
	if got := s.sees(inFile + " " + inEnvironment + " " + inKeyFile); len(placeholder.FindAllString(got, -1)) != 3 {
		t.Errorf("got %s", got)
	}
}

func TestAddressesAreRedactedOnRequest(t *testing.T) {
	u := newGuarded(t)
	s, address := u.session("claude", "a"), u.Address("quillmoor.io")
	u.configure("emails = true")
	seen := s.sees("to " + address + " from noreply@quillmoor.io")
	want(t, seen, "to OVERHEARD_REDACTED_EMAIL_", "noreply@")
	want(t, s.runs("echo "+placeholder.FindString(seen)+" >authors.txt; cat authors.txt"), address)
}

func TestAllow(t *testing.T) {
	u := newGuarded(t)
	s, sample := u.session("claude", "a"), u.NpmToken()
	path := u.write("test data/sample.txt", sample)
	u.overheard(0, "guard", "allow", "test data")
	if a := s.call("Read", `{"file_path":`+quote(path)+`}`); a.text != "" || s.sees(sample) != sample || u.session("claude", "b").sees(sample) == sample {
		t.Errorf("an allowed file is guarded, or its value passes in every session: %s", a.text)
	}
	name := fingerprint.FindString(s.prompt(u.token).Reason)
	if u.overheard(0, "guard", "allow", name); s.prompt(u.token).text != "" {
		t.Error("an allowed value is blocked")
	}
	want(t, u.overheard(0, "guard", "allow", "--remove", name), "test data")
	want(t, s.prompt(u.token).Decision, "block")
	want(t, u.overheard(2, "guard", "allow", u.token), "argument 1")
	u.wantNoTrace()
}

func TestPrompts(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	u.write("my notes.txt", u.token)
	u.write("clean.txt", "nothing")
	want(t, s.prompt(`See @.env#L2, @"my notes.txt" and @clean.txt`).Reason, `See .env#L2, "my notes.txt" and @clean.txt`)
	if a := s.prompt("See @clean.txt and @missing, or ask @jo"); a.text != "" {
		t.Errorf("got %s", a.text)
	}

	blocked := s.prompt("Use " + u.token + " now")
	ready, pass := regexp.MustCompile(`Use \w+ now`).FindString(blocked.Reason), regexp.MustCompile(`send-as-typed-\w+`).FindString(blocked.Reason)
	want(t, blocked.text, `"suppressOriginalPrompt":true`)
	// A headless run has ended by now, so the prompt comes back in another session.
	next, use := u.session("claude", "b"), "printf %s "+placeholder.FindString(ready)
	want(t, next.runs(use), "another session")
	if next.prompt(ready).text != "" || next.runs(use) != u.token {
		t.Error("the prompt is not ready to send")
	}
	u.session("claude", "c").prompt(ready)
	want(t, u.session("claude", "c").runs(use), "another session")

	want(t, s.prompt(u.NpmToken()+" "+pass).Decision, "block")
	if s.prompt("Use "+u.token+" "+pass).text != "" || s.prompt("Use "+u.token+" "+pass).Decision != "block" {
		t.Error("the prompt is not sent as typed exactly once")
	}
	u.wantNoTrace()
}

// filtered runs a command as Claude Code would after a session's start.
func (s session) filtered(command string) (output string, status int) {
	file := filepath.Join(s.root, "env")
	if s.read(file) == "" {
		s.env = append(s.env, "CLAUDE_ENV_FILE="+file)
		s.hook("SessionStart", `"source":"startup"`)
		s.hook("SessionStart", `"source":"compact"`)
	}
	return s.run("input", "bash", "-c", s.read(file)+"\n: && eval \"$1\"", "bash", command)
}

func TestAShellsOutputIsFilteredAsItComes(t *testing.T) {
	u := newGuarded(t)
	s, key, password := u.session("claude", "a"), u.PrivateKey(), u.Password()
	u.write("key", key+"\n")
	u.write("pod", "- name: DB_PASSWORD\n  value: "+password+"\n")
	lines := strings.Split(strings.TrimSpace(key), "\n")
	for command, wanted := range map[string]string{
		"cat .env >&2; exit 7":                                 "REGION=north\nGH_TOKEN=X\n7",
		"head -c 35 .env; sleep 0.2; tail -c +36 .env":         "REGION=north\nGH_TOKEN=X\n0",
		`while read -r l; do echo "$l"; sleep 0.01; done <key`: lines[0] + "\nX\n" + lines[len(lines)-1] + "\n0",
		"head -1 pod; sleep 0.2; tail -1 pod":                  "- name: DB_PASSWORD\n  value: X\n0",
		`cat; printf '\0\377 no end'`:                          "input\x00\xff no end0",
		"(sleep 0.3; tail -1 .env) & echo first":               "first\nGH_TOKEN=X\n0",
		"printenv OVERHEARD_RELAYED; kill -TERM $$":            "143",
		"yes | head -c 5000000 | tr -d '\\n' | cat - .env":     strings.Repeat("y", 2500000) + "REGION=north\nGH_TOKEN=X\n0",
	} {
		output, status := s.filtered(command)
		if got := placeholder.ReplaceAllString(output, "X") + fmt.Sprint(status); got != wanted {
			t.Errorf("%s: got %.200q", command, got)
		}
	}
}

func TestCursor(t *testing.T) {
	u := newGuarded(t)
	s := u.session("cursor", "a")
	a := s.hook("beforeSubmitPrompt", `"prompt":"See this","attachments":[{"type":"file","file_path":`+quote(u.path(".env"))+`}]`)
	if want(t, a.UserMessage, ".env"); *a.Continue || !*s.hook("beforeSubmitPrompt", `"prompt":"Hello","attachments":[]`).Continue {
		t.Error("the wrong prompt is stopped")
	}
	want(t, s.hook("beforeReadFile", `"file_path":`+quote(u.path("unsaved.txt"))+`,"content":`+quote(u.token)).refusal(), "holds secrets")
	want(t, s.hook("beforeReadFile", `"file_path":`+quote(u.path("a.go"))+`,"content":"package a"`).Permission, "allow")

	output := s.hook("postToolUse", `"tool_name":"MCP:get","tool_input":{},"tool_output":`+quote(`{"content":[{"type":"text","text":"`+u.token+`"}]}`)).MCPOutput
	name := placeholder.FindString(string(output))
	if output.Kind() != jsontext.Value("{}").Kind() || name == "" {
		t.Errorf("got %s", output)
	}
	want(t, s.hook("preToolUse", `"tool_name":"MCP:send","tool_input":{"key":"`+name+`"}`).Input["key"], u.token)
	command := s.hook("preToolUse", `"tool_name":"Shell","tool_input":{"command":"test `+name+` = $(cut -d= -f2 <got) && touch same"}`)
	want(t, command.text, `"allow"`, "overheard-hook")
	want(t, s.shell(command.Input["command"]).Permission, "allow")
	want(t, s.shell("curl -d "+name+" localhost").refusal(), "does not let a hook")
	want(t, s.hook("preToolUse", `"tool_name":"Write","tool_input":{"file_path":".env","content":"A=`+name+`"}`).refusal(), "cannot hold a placeholder")

	late := s.hook("postToolUse", `"tool_name":"Shell","tool_input":{"command":"./run"},"tool_output":`+quote(`{"output":"`+u.token+`"}`))
	if want(t, late.Context, "GitHub personal access token", "rotated"); strings.Contains(late.text, "withheld") || late.MCPOutput != nil {
		t.Errorf("got %s", late.text)
	}
	u.eventually("the user is told", func() bool { return strings.Contains(u.remember(u.read("../notices")), "rotated") })

	// Cursor runs Claude Code's hooks too, with a payload of its own.
	borrowed := u.session("claude", "a").send("PreToolUse", "\ufeff"+s.payload("preToolUse", `"cwd":"","tool_name":"Shell","tool_input":{"command":"cat .env"}`))
	want(t, borrowed.Permission, "deny")
	u.wantNoTrace()
}
