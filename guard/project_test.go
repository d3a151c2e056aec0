//go:build unix

package guard_test

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type scanned struct {
	File        string `json:"file"`
	Line        int    `json:"line"`
	Fingerprint string `json:"fingerprint"`
	Reached     bool   `json:"reached_model"`
}

func (u *user) scan(args ...string) []scanned {
	u.t.Helper()
	var document struct {
		Findings []scanned `json:"findings"`
	}
	output, status := u.run("", append([]string{filepath.Join(u.bin, "overheard"), "scan", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(u.remember(output)), &document); err != nil || status != min(len(document.Findings), 1) {
		u.t.Fatalf("status %d\n%s", status, output)
	}
	return document.Findings
}

func (u *user) wantScan(wanted string, args ...string) {
	u.t.Helper()
	var places []string
	for _, f := range u.scan(args...) {
		places = append(places, fmt.Sprint(f.File, ":", f.Line, map[bool]string{true: "!"}[f.Reached]))
	}
	if got := strings.Join(places, " "); got != wanted {
		u.t.Errorf("scan %q: got %q, want %q", args, got, wanted)
	}
}

func TestScan(t *testing.T) {
	u := newUser(t)
	password, named := u.Password(), u.NpmToken()
	u.bash("git init -q; echo .env >.gitignore; ln -s . loop; ln -s nowhere broken; mkfifo pipe")
	u.write("src/a.go", "package a\r\n\r\nvar key = `"+u.PrivateKey()+"`\r\nvar x = connect(\""+password+"\")\r\n")
	u.write("node_modules/m/a.js", u.NpmToken())
	u.write("a.bin", "\x00"+u.NpmToken())
	u.write("wide.txt", "\xff\xfe"+strings.Join(strings.Split("\n"+u.NpmToken()+"\n", ""), "\x00")+"\x00")
	u.write(named+".txt", "\n\n\n"+u.GitLabToken())
	keyEnd := strings.Count(u.read("src/a.go"), "\n")
	u.wantScan(".env:2 •••.txt:4 src/a.go:4 wide.txt:2")
	u.wantScan("node_modules/m/a.js:1", "node_modules", "a.bin", "node_modules/m")

	u.transcript("old", time.Now(), "hello", u.token+" DB_PASSWORD="+password)
	u.overheard(0, "audit")
	u.wantScan(fmt.Sprintf(".env:2! src/a.go:4 src/a.go:%d!", keyEnd), ".env", "src")
	want(t, u.overheard(1, "scan"), "5 hits in 4 of", ".env:2", "GitHub token", u.scan(".env")[0].Fingerprint, "reached a model")
	want(t, u.overheard(1, "scan", "--format", "sarif"), `"uri": ".env"`, `"startLine": 2`, `"level": "error"`)
	want(t, u.overheard(2, "scan", password+"x"), "no such file")
	u.wantNoTrace(password, named)
}

func TestScanOfALargeFileMissesNothingAtAnEdge(t *testing.T) {
	u := newUser(t)
	const edge = 8 << 20
	var text []byte
	var places []string
	for _, at := range []int{edge - 64<<10 - 20, edge - 20, 2*edge - 64<<10 - 1, 2*edge + 5} {
		text = append(text, strings.Repeat("\n", at-len(text))+u.NpmToken()...)
		places = append(places, fmt.Sprint("big.log:", strings.Count(string(text), "\n")+1))
	}
	u.write("big.log", string(text))
	u.wantScan(strings.Join(places, " "), "big.log")
}

func TestScanStagedReadsTheIndex(t *testing.T) {
	u := newUser(t)
	want(t, u.overheard(2, "scan", "--staged"), "no git repository")
	u.write("sub/staged.js", "\n"+u.NpmToken())
	u.write("later.js", "clean")
	u.bash("git init -q; git add sub later.js")
	u.write("sub/staged.js", "clean")
	u.write("later.js", u.token)
	u.wantScan("sub/staged.js:2", "--staged")
	u.wantScan("", "--staged", "later.js")
}

func TestAProjectsExemptionsWorkForAColleagueOnceAccepted(t *testing.T) {
	u := newGuarded(t)
	sample, dismissed, declared := u.NpmToken(), u.Password(), u.Password()
	const byHand = "# Ours.\r\nprotect = [\"customers.csv\"]\r\n"
	u.write(".overheard.toml", "\ufeff"+byHand)
	u.write("testdata/deep/a.txt", sample)
	u.write("conf.ini", "password = "+dismissed+"\napi_key = "+declared)
	u.transcript("old", time.Now(), "hello", u.token+" DB_PASSWORD="+dismissed)
	u.overheard(0, "audit")
	hits := u.scan()
	u.overheard(0, "triage", "set", "not-secret", hits[1].Fingerprint)
	u.overheard(0, "guard", "allow", "testdata/**", hits[0].Fingerprint, hits[1].Fingerprint, "--reason", "samples, such as "+sample)
	u.overheard(0, "guard", "allow", "--dismiss", hits[2].Fingerprint)
	u.wantScan("")
	file := u.read(".overheard.toml")
	digestOf := func(value string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(value))) }
	if want(t, u.remember(file), byHand, "testdata/**", "samples, such as", digestOf(dismissed), digestOf(declared)); strings.Contains(file, digestOf(u.token)) {
		t.Error("the digest of a secret is in the project's file")
	}
	u.wantNoTrace(sample)

	colleague := newUserBeside(t)
	colleague.project = u.project
	colleague.overheard(0, "guard", "install", "--claude")
	colleague.wantScan(".env:2")
	s := colleague.session("claude", "a")
	isGuarded := func(name string) bool { return s.call("Read", `{"file_path":"`+name+`"}`).text != "" }
	colleague.env = append(colleague.env, "CLAUDE_ENV_FILE="+filepath.Join(colleague.root, "env"))
	if want(t, s.hook("SessionStart", `"source":"startup"`).ToUser, "until you accept them"); !isGuarded("testdata/deep/a.txt") || !isGuarded("conf.ini") {
		t.Error("a cloned file has switched the guard off")
	}
	want(t, colleague.overheard(0, "guard", "allow"), "NOT ACCEPTED")
	colleague.overheard(0, "guard", "allow", "--accept")
	u.write(".overheard.toml", file+"[[allow]]\npath = '**'\nreason = 'pulled later'\n")
	colleague.overheard(0, "guard", "allow", "conf.ini")
	colleague.overheard(0, "guard", "allow", "--remove", "conf.ini")
	if isGuarded("testdata/deep/a.txt") || isGuarded("conf.ini") || !isGuarded(".env") {
		t.Error("the wrong exemptions apply")
	}
	u.overheard(0, "guard", "allow", "--remove", "**", "testdata/**", hits[1].Fingerprint, hits[2].Fingerprint)
	if u.read(".overheard.toml") != byHand {
		t.Errorf("got %q", u.read(".overheard.toml"))
	}
}

func TestAProtectedFileIsNeverShown(t *testing.T) {
	u := newGuarded(t)
	u.write(".overheard.toml", `protect = ["*.csv", "ops/private/"]`)
	u.write("data/customers.csv", "names")
	u.write("ops/private/plan.txt", "plans")
	check(os.Symlink(u.write("store.txt", "names"), u.path("linked.csv")))
	for _, client := range []string{"claude", "codex", "cursor"} {
		u.session(client, "a").wantRefused("protect", "cat data/customers.csv", "cd ops && head private/*", "echo >.overheard.toml", "rm .overheard.toml", "echo >data/customers.csv", "git show HEAD:data/customers.csv", "cat linked.csv")
		u.session(client, "a").wantPassed("wc -l data/customers.csv", "./import data/customers.csv", "cat .overheard.toml")
	}
	s := u.session("claude", "a")
	want(t, s.call("Read", `{"file_path":"data/customers.csv"}`).refusal()+s.prompt("See @data/customers.csv").Reason, "protects", "A protected file")
	for text, message := range map[string]string{"protect = [": "line 1", `protect = ["../x"]`: "entry 1", "[[allow]]\nreason = 'x'": "table 1", "\n[guard]\non_failure = 'allow'": ".overheard.toml"} {
		u.write(".overheard.toml", text)
		want(t, s.shell("cat data/customers.csv").refusal()+u.overheard(2, "scan"), message, "guard failed")
	}
}

func TestTheListOfSecretFiles(t *testing.T) {
	u := newGuarded(t)
	u.write("conf/app.yml", "name: app\npassword: "+u.Password()+"\n")
	u.bash("git init -q; echo .env >.gitignore")
	want(t, u.overheard(0, "guard", "install", "--project", "--cursor"), "  .env\n  conf/app.yml\n")
	s := u.session("cursor", "a")
	s.wantRefused("would print a secret", "grep -rn GH_TOKEN .", "rg -i PASSWORD", "git grep -A1 name", "cd conf; grep -R -e pass", "grep -r 'a\\|pass' conf")
	s.wantPassed("grep -rn REGION .", "rg GH_TOKEN", "grep -rl password .", "grep -r password --exclude=app.yml .", "grep -r password --include '*.go'", "grep -r ghp_ src")
	want(t, s.hook("preToolUse", `"tool_name":"Grep","tool_input":{"pattern":"password"}`).refusal(), "conf/app.yml")

	u.write("src/new.js", u.token)
	u.session("claude", "b").call("Read", `{"file_path":"src/new.js"}`)
	s.wantRefused("src/new.js", "grep -r ghp_ src")
	want(t, u.overheard(0, "guard", "status"), "src/new.js")
}

func TestInstallRegistersTheServerAndRulesAndLeavesNothingElse(t *testing.T) {
	u := newUser(t)
	before := map[string]string{
		".claude.json":          "{\n  \"mcpServers\": {\"mine\": {\"command\": \"x\"}},\n  \"userID\": \"a\"\n}",
		".claude/settings.json": `{"permissions": {"deny": ["Bash(op read *)"]}}`,
		".codex/config.toml":    "model = 'a' # mine\r\n\r\n[shell_environment_policy.set]\r\nA = 'b'",
		".codex/AGENTS.md":      "Be brief.",
	}
	for name, text := range before {
		u.write(filepath.Join(u.home, name), text)
	}
	for range 2 {
		u.overheard(0, "guard", "install", "--claude", "--codex", "--cursor", "--shadow")
	}
	for name, part := range map[string]string{
		".claude.json": `"mcp"`, ".codex/config.toml": "[mcp_servers.overheard]\r\n", ".cursor/mcp.json": "${workspaceFolder}", ".claude/settings.json": "Bash(vault kv get *)",
		".claude/rules/overheard.md": "safe_read", ".codex/AGENTS.md": "safe_read", ".cursor/rules/overheard.mdc": "alwaysApply",
	} {
		if text := u.read(filepath.Join(u.home, name)); strings.Count(text, part) != 1 {
			t.Errorf("%s:\n%s", name, text)
		}
	}
	// Codex adds tables of its own.
	const later = "\r\n[hooks.state.a]\r\ntrusted_hash = 'b'\r\n"
	u.write(filepath.Join(u.home, ".codex/config.toml"), u.read(filepath.Join(u.home, ".codex/config.toml"))+later)
	before[".codex/config.toml"] += later
	u.overheard(0, "guard", "uninstall")
	left := strings.Fields(u.bash("cd ~; find . -mindepth 1"))
	for name, text := range before {
		if after := u.read(filepath.Join(u.home, name)); strings.Join(strings.Fields(after), " ") != strings.Join(strings.Fields(text), " ") || after != text && !strings.HasSuffix(name, "toml") {
			t.Errorf("%s became %q", name, after)
		}
	}
	if _, err := os.Stat(filepath.Join(u.state, "guard/shadow")); err == nil || len(left) != 6 || slices.Contains(left, "./.cursor") {
		t.Errorf("left: %q", left)
	}
}

func TestUninstallTakesNothingOfTheUsers(t *testing.T) {
	u := newUser(t)
	settings, rules := filepath.Join(u.home, ".codex/config.toml"), filepath.Join(u.home, ".codex/AGENTS.md")
	for _, before := range []string{
		"[mcp_servers.overheard]\ncommand = 'mine'\n", "[a]\nb = 1\n\n[shell_environment_policy.set]\n# Mine.\n\nCI = '1'\n", "[mcp_servers.db]\ncommand = 'db'\nargs = [\n  'a',\n]\n",
	} {
		u.write(settings, before)
		u.overheard(0, "guard", "install", "--codex", "--shadow")
		const later = "\n  [projects.'/x']\n  trust_level = 'trusted'\n"
		u.write(settings, strings.Replace(u.read(settings), "args = ['mcp']\n", "args = ['mcp']\n# Off.\n\nenabled = false\n", 1)+later)
		u.write(rules, strings.Replace(u.read(rules), "<!-- overheard: end -->", "My own rule.", 1))
		u.overheard(0, "guard", "install", "--codex")
		u.overheard(0, "guard", "uninstall")
		if after := strings.Replace(u.read(settings), "# Off.", "", 1); !slices.Equal(strings.Fields(after), strings.Fields(before+later)) || !strings.Contains(u.read(rules), "My own rule.") {
			t.Errorf("%q became %q", before, after)
		}
	}
	u.overheard(0, "guard", "install", "--claude", "--project")
	check(os.Remove(u.path(".claude/settings.local.json")))
	if u.overheard(0, "guard", "uninstall"); len(must(os.ReadDir(u.project))) != 1 {
		t.Error("the server or the rules are left")
	}
	check(os.Symlink(rules, u.path("AGENTS.md")))
	want(t, u.overheard(2, "guard", "install", "--codex", "--project"), "leads out of the project")
}

func TestAPathWithBracketsIsNoPattern(t *testing.T) {
	u := newUser(t)
	u.write("app/[id]/page.ts", u.token)
	u.write("app/i/page.ts", u.token)
	u.overheard(0, "guard", "allow", "app/[id]/page.ts", ".env*")
	u.wantScan("app/i/page.ts:1")
}
