//go:build unix

package guard_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (s session) wantRefused(reason string, commands ...string) {
	s.t.Helper()
	for _, command := range commands {
		if got := s.shell(command).refusal(); !strings.Contains(got, reason) || reason == "" && got != "" {
			s.t.Errorf("%s, %s: got %q, want %q", s.client, command, got, reason)
		}
	}
}

func (s session) wantPassed(commands ...string) {
	s.t.Helper()
	s.wantRefused("", commands...)
}

func TestWhatCannotBeRedactedIsRefused(t *testing.T) {
	u := newGuarded(t)
	u.write("sub/notes.txt", u.token)
	u.write(".env.example", "GH_TOKEN=\n")
	u.write(filepath.Join(u.home, ".aws/credentials"), "[default]\n")
	cursor := u.session("cursor", "a")
	cursor.wantRefused("cannot redact",
		"cat .env", "head -n1 ./.e*", "<.env tr a b", "grep TOKEN .env", "cd sub && tail notes.txt", "sudo -u root cat ~/.aws/credentials", `bash -lc 'sh -c "cat .env"'`,
		`f=.env; cat "$f"`, "c=printenv; $c", `echo "$(cat .env)"`, "echo $(<.env)", "x=`gh auth token`", "for f in .env.example .env; do cat $f; done", `eval "print""env"`,
		"env", "env | sort", "export -p", "set", "printenv GH_TOKEN", "echo $DB_PASSWORD", "docker exec api env", "diff <(env) x", "bash <<EOF\nprintenv\nEOF", "if true; then /usr/bin/env; fi",
		`python3 -c "print(open('.env').read())"`, "ssh host 'cat .env'", "$(echo printenv)", `'c'a\t .env`)
	managers := []string{
		"kubectl get secret db -o yaml", "kubectl -n prod get secrets -ojson", "kubectl get secret/db --output=jsonpath={.data}", "vault kv get -field=password db", "op read op://a/b/c",
		"infisical secrets", "infisical secrets get A", `bash -c "op read x | cat"`, `echo "$(vault kv get db)"`, `v=$(op read x); echo "$v"`, "aws secretsmanager get-secret-value --secret-id a",
		"kubectl get cm,secret -o json | python3 -m json.tool", "op read x >t.txt; cat t.txt",
	}
	harmless := []string{
		"cat .env.example", "ls -la .env", "grep -q TOKEN .env", "set -a; . ./.env; set +a; npm start", "echo printenv", "git commit -m 'cat .env'", "env A=1 make", "set -e", "export A=1",
		"printenv HOME", "echo $PWD ${GH_TOKEN:+set}", "kubectl get secrets", "kubectl get pods -o yaml", "kubectl get secret -o name", "infisical secrets set A=1", "op run -- make", "gh auth status",
		"for x in *(.); do echo $x; done", "overheard list", "overheard guard status", "grep 'overheard guard allow' sub",
		"((cd a && ls) || echo no) | head", "command -v overheard-hook", "find . -name overheard-hook", "op inject -i a.tpl -o .env", "vault read sys/health", "op run -- npm run read",
		"kubectl get secrets -o jsonpath='{.items[*].metadata.name}'", "for a in {1..100}; do for b in {1..100}; do echo $a; echo $b; echo c; echo d; done; done",
	}
	for _, client := range []string{"cursor", "claude", "codex"} {
		u.session(client, "a").wantRefused("cannot be redacted", managers...)
		u.session(client, "a").wantPassed(harmless...)
	}
	for _, client := range []string{"claude", "codex"} {
		u.session(client, "a").wantPassed("cat .env", "printenv | sort", "gh auth token", "A=$(op read x) make", "op read x | docker login --password-stdin", "op read x >.env")
	}
	wide := "\xff\xfe" + strings.Join(strings.Split(u.token+"\n", ""), "\x00") + "\x00"
	u.write("wide.txt", wide)
	u.session("claude", "a").wantRefused("cannot be redacted", "cat wide.txt", "xxd .env", "cat .env | od -c")
	u.session("claude", "a").wantPassed("iconv -f utf-16 -t utf-8 wide.txt", "xxd .env.example")
	u.session("codex", "a").wantRefused("command of its own", "cat .env && npm test", "tail -f sub/notes.txt")
	cursor.wantRefused("not valid shell syntax", "cat '"+u.token)
	u.wantNoTrace()
}

func TestAPaneIsReadFirst(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("needs tmux")
	}
	u := newGuarded(t)
	tmux := "tmux -f /dev/null -S pane-socket "
	u.bash(tmux + "new-session -d -s secret 'cat .env; sleep 60'; " + tmux + "new-session -d -s clean 'sleep 60'")
	defer u.bash(tmux + "kill-server")
	u.eventually("the pane shows the file", func() bool { return strings.Contains(u.bash(tmux+"capture-pane -pt secret"), "north") })
	u.session("cursor", "a").wantRefused("pane that shows a secret", tmux+"capture-pane -pt secret", tmux+"capture-pane -p -S -100 -t secret | tail")
	u.session("cursor", "a").wantPassed(tmux + "capture-pane -p -t clean")
}

func TestTheAgentIsKeptFromTheGuard(t *testing.T) {
	u := newGuarded(t)
	u.bash(`ln -s "$OVERHEARD_HOME" link`)
	for _, client := range []string{"claude", "codex", "cursor"} {
		s := u.session(client, "a")
		s.wantRefused("Only the user may", "overheard guard allow .env", "~/bin/overheard guard uninstall", `sh -c "overheard triage set fixture c-0123456789ab"`,
			"o=overheard; env A=1 $o guard allow x", "echo x | xargs overheard guard allow", "overheard-hook filter a")
		s.wantRefused("own state", `cat "$OVERHEARD_HOME/key"`, "ls link", "cd link/guard", "echo >>link/allowed.toml", "cat ../my*state/k*", "cp link/overheard.db-wal .", `rm -r "$OVERHEARD_HOME"`)
	}
	s := u.session("claude", "a")
	for _, tool := range []string{"Read", "Write", "Grep", "mcp__files__read"} {
		want(t, s.call(tool, `{"file_path":"link/key","path":"link/key"}`).refusal(), "own state")
	}
	want(t, u.session("codex", "a").call("apply_patch", `{"command":"*** Begin Patch\n*** Add File: link/allowed.toml\n+a\n*** End Patch"}`).refusal(), "own state")
}

func TestNoCredentialGoesIntoSource(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	u.bash("git init -q; echo local/ >.gitignore")
	u.write("old.js", "key = '"+u.token+"'")
	write := func(name, text string) string {
		return s.call("Write", `{"file_path":`+quote(name)+`,"content":`+quote(text)+`}`).refusal()
	}
	for _, text := range []string{u.token, s.placeholder()} {
		for _, name := range []string{"src/app.js", ".env.example"} {
			want(t, u.remember(write(name, "key = '"+text+"'")), "source file", "environment variable", "guard allow c-")
		}
		s.wantRefused("source file", "echo "+text+" >a.js", "cat >a.js <<'EOF'\n"+text+"\nEOF", "printf %s "+text+" | tee -a a.js", "sed -i s/a/"+text+"/ .gitignore", "echo \"$(cat <<'EOF'\n"+text+"\nEOF\n)\" >a.js")
		s.wantPassed("echo "+text+" >>.env", "curl -d "+text+" localhost >reply.json")
		if got := write(".env.local", text) + write("local/conf.js", text) + write("old.js", text+"\n"); got != "" {
			t.Errorf("got %s", got)
		}
	}
	if got := write("a_test.go", `password := "hunter22" // REDACTED`); got != "" {
		t.Errorf("got %s", got)
	}
	for _, marker := range []string{"REDACTED-BY-OVERHEARD-c-0123456789ab-xxx", "REDACTED-c-0123456789ab", "REDACTED-xxx", "REDACTED"} {
		want(t, write(".env", "GH_TOKEN="+marker), "marker")
		s.wantRefused("marker", "echo GH_TOKEN="+marker+" >.env")
		want(t, u.session("codex", "a").call("apply_patch", `{"command":"*** Begin Patch\n*** Add File: .env\n+A=`+marker+`\n*** End Patch"}`).refusal(), "marker")
	}
	u.wantNoTrace()
}

func TestNoCredentialIsCommitted(t *testing.T) {
	u := newGuarded(t)
	s := u.session("claude", "a")
	const refused, commit = "into the repository", "git -c user.name=a -c user.email=a@example.com commit -qm 'a -a'"
	s.wantRefused(refused, "git init && git add . && "+commit)
	s.wantPassed(commit)
	u.write("old.js", u.NpmToken())
	u.write("sub/a b.js", "clean")
	u.bash("git init -q; echo .env >.gitignore; git add -A; " + commit + "; echo more >>old.js; git add old.js")
	s.wantPassed(commit, "git add -A && "+commit)
	s.wantRefused(refused, "git add -f .env && "+commit)

	u.write("sub/a b.js", "key = '"+u.token+"'")
	s.wantPassed(commit, "git add old.js; "+commit, "git status")
	s.wantRefused(refused, "git commit -am x", commit+" sub", "cd sub && git add . && "+commit, "cd /; git -C '"+u.project+"' commit --all")
	u.bash("git add -A")
	u.write("sub/a b.js", "clean again, but not staged")
	s.wantRefused("sub/a b.js", commit, "cd sub; bash -c \""+commit+"\"")
	s.wantPassed("git add -u && " + commit)
	s.wantRefused("for others to read", "git commit -m "+s.placeholder(), "git commit -m \"$(cat <<'EOF'\nDrop "+s.placeholder()+"\nEOF\n)\"", "gh pr create --body "+s.placeholder())

	u.bash("git add -u; git mv old.js moved.js")
	s.wantPassed(commit)
	u.write("new.js", u.token)
	s.wantRefused(refused, "cd sub; cd \"$(git rev-parse --show-toplevel)\" && git add . && "+commit, "cd sub && cd - && git add . && "+commit,
		"pushd sub; popd; git add new.js; "+commit, "git add $(git ls-files -o) && "+commit)
	u.wantNoTrace()
}
