//go:build unix

package guard_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestOnlyASessionsOwnPlaceholdersResolve(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	own := s.placeholder()
	if other := u.session("claude", "b").placeholder(); other == own {
		t.Error("two sessions share a placeholder")
	}
	for guess, reason := range map[string]string{
		own[:len(own)-16] + strings.Repeat("a", 16): "unknown", own[:len(own)-3]: "unknown", u.session("codex", "b").placeholder(): "another session",
	} {
		want(t, s.shell("curl -d "+guess).refusal(), guess, reason)
		want(t, s.call("mcp__a__b", `{"a":"`+guess+`"}`).refusal(), reason)
		want(t, s.call("Write", `{"file_path":".env","content":"A=`+guess+`"}`).refusal(), reason)
	}
	if a := s.call("mcp__a__b", `{"a":"key `+own+`"}`); a.Specific.Input["a"] != "key "+u.token || a.Specific.Permission != "" {
		t.Error("an MCP call is not resolved, or is approved")
	}
	want(t, u.overheard(0, "guard", "log"), "redacted claude Bash", "blocked claude Bash: a placeholder does not resolve", "used claude mcp__a__b")
	u.wantNoTrace()
}

func TestAGrantServesOnce(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	command := s.shell("for i in 1 2; do echo " + s.placeholder() + "; done; touch ran").Specific.Input["command"]
	u.wantNoTrace()
	if got := u.bash(command); got != u.token+"\n"+u.token+"\n" {
		t.Errorf("got %q", got)
	}
	check(os.Remove(u.path("ran")))
	want(t, u.bash(command), "has been used")
	if _, err := os.Stat(u.path("ran")); err == nil {
		t.Error("the command ran without its value")
	}
}

func TestAValueArrivesWholeWhereverItStands(t *testing.T) {
	u := newGuarded(t)
	u.configure("uses_per_minute = 1000")
	s, dice := u.session("claude", "a"), rand.New(rand.NewPCG(8, 8))
	values := []string{`it's "$HOME" $(touch ran) ` + "`touch ran`" + ` \n * !x` + "\n\tEOF\nend\\", u.Password()}
	for range 3 {
		value := u.Alnum(4)
		for range 20 {
			value += string("'\"$`\\ \n*?{}()&;|<>#~%!"[dice.IntN(22)])
		}
		values = append(values, value+".")
	}
	for _, value := range values {
		name := u.put(value)
		for form, wanted := range map[string]string{
			`printf %s @`: "@", `printf %s a@b`: "a@b", `printf %s "a @ $((1+1))"`: "a @ 2", `printf %s 'a "@" $x'`: `a "@" $x`, `printf %s $'a\t@\tb'`: "a\t@\tb",
			`A=@ bash -c 'printf %s "$A"'`: "@", `export A=@; printf %s "$A"`: "@", `printf %s "$(printf %s '@')"`: "@", "printf %s \"`printf %s @`\"": "@",
			`printf %s "${UNSET:-@}"`: "@", `printf %s "$@"`: "@", `cat <<<@`: "@\n", `a=(@ b); printf %s "${a[0]}" # @`: "@", `f() { printf %s @; }; f`: "@",
			"cat <<EOF\n\\$a @ $((1+1))\nEOF": "$a @ 2\n", "cat <<'EOF' | cat\n$a `b` \\ '@'\nEOF\necho é": "$a `b` \\ '@'\né\n", "cat <<-\\EOF\n\t@\n\tEOF": "@\n",
			`bash -c 'printf %s "a @"'`: "a @", `sh -ec "printf %s '@'"`: "@", `eval 'printf %s @'`: "@", `bash -c 'printf %s "$1"' x @`: "@",
		} {
			if got := s.runs(strings.ReplaceAll(form, "@", name)); got != strings.ReplaceAll(wanted, "@", value) {
				t.Errorf("%s: got %q, want %q", form, got, strings.ReplaceAll(wanted, "@", value))
			}
		}
		if got := s.call("mcp__a__b", `{"a":"`+name+`"}`).Specific.Input["a"]; got != value || s.sees("<"+value+">") == "<"+value+">" {
			t.Errorf("MCP got %q, or the value is not redacted", got)
		}
	}
	name := u.put(values[0] + "2")
	for _, form := range []string{`python3 -c 'print("@")'`, `ssh host "echo @"`, `sudo sh -c 'echo @'`, `bash -c "echo $PWD @"`, "node <<EOF\nf('@')\nEOF", `printf '@'`} {
		want(t, s.shell(strings.ReplaceAll(form, "@", name)).refusal(), "Pass it in a variable")
	}
	want(t, s.shell("echo $(("+name+"))").refusal(), "takes no variable")
	if _, err := os.Stat(u.path("ran")); err == nil {
		t.Error("a value was run as code")
	}
}

func TestACallGetsTheValueAndAFileItsSpelling(t *testing.T) {
	u := newGuarded(t)
	s, a, b := u.session("claude", "a"), u.Alnum(9), u.Alnum(9)
	text := `{"password": "` + a + `\"\\` + b + `", "url": "postgres://app:` + b + `%40` + a + `@db.corp.io/a", "port": 1}` + "\r\n"
	path := u.write("conf.json", text)
	standIn := s.call("Edit", `{"file_path":"conf.json","old_string":"port","new_string":"pool"}`).Specific.Input["file_path"]
	names := placeholder.FindAllString(u.read(standIn), -1)
	want(t, s.runs("printf '%s\\n' "+strings.Join(names, " ")), a+`"\`+b+"\n"+b+"%40"+a+"\n")

	if s.runs("cat >secrets.json <<'EOF'\n" + strings.TrimSpace(u.read(standIn)) + "\nEOF"); u.read("secrets.json") != strings.TrimSpace(text)+"\n" {
		t.Errorf("a heredoc wrote %q", u.read("secrets.json"))
	}
	finish := func() answer {
		u.write(standIn, strings.Replace(u.read(standIn), `"port"`, `"pool"`, 1))
		return s.hook("PostToolUse", `"tool_name":"Edit","tool_use_id":"call","tool_input":{"file_path":`+quote(standIn)+`},"tool_response":{"filePath":`+quote(standIn)+`}`)
	}
	if want(t, string(finish().Specific.Output), quote(path)); u.read(path) != strings.Replace(text, `"port"`, `"pool"`, 1) || must(os.Stat(path)).Mode().Perm() != 0o700 {
		t.Errorf("got %q", u.read(path))
	}
	standIn = s.call("Edit", `{"file_path":"conf.json","old_string":"pool","new_string":"port"}`).Specific.Input["file_path"]
	u.write(path, text+"saved meanwhile")
	if want(t, finish().Specific.ToModel, "NOT changed"); u.read(path) != text+"saved meanwhile" || len(must(os.ReadDir(u.project))) != 3 {
		t.Error("a change was lost, or a stand-in is left")
	}
}

func TestTheRateCap(t *testing.T) {
	u := newGuarded(t)
	u.configure("uses_per_minute = 3")
	s := u.session("codex", "a")
	for range 3 {
		want(t, s.shell("curl -d "+s.placeholder()).Specific.Permission, "allow")
	}
	want(t, s.shell("curl -d "+s.placeholder()).refusal(), "rate cap")
	if s.shell("ls").text != "" {
		t.Error("a command without a placeholder is touched")
	}
}

func TestValuesExpire(t *testing.T) {
	u := newGuarded(t)
	u.configure(`keep = "1s"`)
	s := u.session("claude", "a")
	name := s.placeholder()
	time.Sleep(1100 * time.Millisecond)
	want(t, s.runs("echo "+name), "has expired")
	if u.overheard(0, "audit"); u.read("../my state/vault") != "" {
		t.Error("the vault stays")
	}
}

func TestFiftyCallsAtOnce(t *testing.T) {
	u := newGuarded(t)
	u.killResident()
	var calls sync.WaitGroup
	for i := range 50 {
		s, token := u.session("claude", fmt.Sprint(i%5)), u.NpmToken()
		calls.Go(func() {
			if got := s.runs("printf %s " + s.sees(token)); got != token {
				t.Errorf("call %d got %q", i, got)
			}
		})
	}
	if calls.Wait(); len(u.residents()) != 1 {
		t.Errorf("%d resident processes run", len(u.residents()))
	}
}

func TestAWriteLosesNothingThatTheModelHasNotSeen(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	write := func(text string) answer { return s.call("Write", `{"file_path":".env","content":`+quote(text)+`}`) }
	read := func() {
		standIn := s.call("Read", `{"file_path":".env"}`).Specific.Input["file_path"]
		s.hook("PostToolUse", `"tool_name":"Read","tool_use_id":"call","tool_input":{"file_path":`+quote(standIn)+`},"tool_response":{}`)
	}
	want(t, write("A=1").refusal(), "Read it first")
	read()
	u.write(".env", u.read(".env")+"ADDED=by the user\n")
	want(t, write("A="+s.placeholder()).refusal(), "Read it first")
	read()
	want(t, write("A=1").Specific.Input["file_path"], ".overheard-")

	u.killResident()
	if s.hook("Stop", `"stop_hook_active":false`); len(must(os.ReadDir(u.project))) != 1 {
		t.Error("the stand-in of a call that was declined is left")
	}
}

func TestAWeakValueIsLookedForOnlyWhereItIsExpected(t *testing.T) {
	u := newGuarded(t)
	s, other := u.session("claude", "a"), u.session("claude", "b")
	const history = `{"display":"Fix the orders page","sessionId":"b"}` + "\n"
	u.write("../my home/.claude/history.jsonl", history)
	u.write("../my home/a.jsonl", `{"type":"queue-operation","sessionId":"a","content":"DB_PASSWORD=orders"}`+"\n")
	names := placeholder.FindAllString(s.sees("DB_PASSWORD=orders\nSMTP_PASS=bluehorse77"), -1)
	if s.sees("orders") != "orders" || s.sees("bluehorse77") != names[1] || other.sees("bluehorse77") != "bluehorse77" {
		t.Error("a weak value is looked for in the wrong places")
	}
	s.shell("echo " + names[0])
	echoed := func() string {
		return s.hook("PostToolUse", `"tool_name":"Bash","tool_use_id":"call","tool_input":{},"tool_response":"orders"`).text
	}
	if other.prompt("Fix the orders page").text != "" || !strings.Contains(echoed(), names[0]) || echoed() != "" {
		t.Error("a word is redacted beyond the call that was given it")
	}
	u.eventually("the copy is scrubbed", func() bool { return !strings.Contains(u.read("../my home/a.jsonl"), "orders") })
	if u.overheard(0, "guard", "uninstall"); u.read("../my home/.claude/history.jsonl") != history {
		t.Error("another session's history was changed")
	}
}
