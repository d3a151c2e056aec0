//go:build linux

package run_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"overheard/internal/terminal"
)

func TestWhatTheSandboxHides(t *testing.T) {
	u := newUser(t)
	u.write(profile, strings.Replace(u.read(profile), `".env*", `, `"*.pem", `, 1)) // the secret's source is hidden whatever the profile says
	u.write("deep/down/a.pem", u.token)
	u.write("../.ssh/id", u.token)
	u.write("../state/config.toml", "gateways = ['hidden-name']")
	u.env = append(u.env, "COPY=x"+u.token)
	output := u.inside(`ln -s .env.local link; ln .env.local hard; umount .env.local; unshare -rm umount -l .env.local
		cat .env.local link hard deep/down/a.pem ~/.ssh/id $OVERHEARD_HOME/config.toml /proc/*/root/$PWD/.env.local; cat /proc/*/environ /proc/*/cmdline | tr '\0' '\n'
		grep -rl 'PRIVATE KEY' $(dirname $SSL_CERT_FILE) /tmp /run; ls /proc/` + fmt.Sprint(os.Getpid()) + `/root`)
	if want(t, output, ".env.local: Permission denied"); strings.Contains(output, "hidden-name") || strings.Contains(output, "--profile") || strings.Contains(output, "authorities.pem\n/") {
		t.Errorf("got %s", output)
	}
}

func TestWhatTheSandboxKeepsAsItIs(t *testing.T) {
	u := newUser(t)
	hook, rules := u.write(".git/hooks/pre-commit", "as it was"), u.read(profile)
	u.write("../.bashrc", "as it was")
	u.inside(`for f in .overheard/profile.toml .git/hooks/pre-commit .env.local ~/.bashrc $OVERHEARD_HOME/allowed.toml ` + programs + `/overheard ` + u.root + `/outside; do echo x >>$f; rm -f $f; done
		mv .overheard a; mv .git b; mv "$PWD" ~/c; mv $OVERHEARD_HOME ~/d; echo made >made; echo made >~/made`)
	if u.read(profile) != rules || string(must(os.ReadFile(hook))) != "as it was" || u.read("../.bashrc") != "as it was" || u.read("made")+u.read("../made") != "made\nmade\n" {
		t.Error("the wrong files were changed")
	}
	for _, name := range []string{"missing", "../.aws", "../.ssh", "../.profile", ".overheard.toml", ".claude", "../.claude", "../../outside", "../c", "../d"} {
		if _, err := os.Lstat(filepath.Join(u.project, name)); err == nil {
			t.Errorf("%s was made", name)
		}
	}
	want(t, u.overheard(0, "run", "--", "true")+u.read(".env.local"), "REGION=north")
}

func TestNoSocketOfTheHostCanBeReached(t *testing.T) {
	u := newUser(t)
	folder := must(os.MkdirTemp("", "oh")) //nolint:usetesting // a socket's path has to be short
	defer func() { check(os.RemoveAll(folder)) }()
	u.env = append(u.env, "HOME="+filepath.Join(folder, "home"), "SSH_AUTH_SOCK="+filepath.Join(folder, "home", "agent"))
	check(os.Mkdir(filepath.Join(folder, "home"), 0o700))
	var script string
	for _, name := range []string{"in-tmp", "home/agent", "home/daemon"} {
		listener := must(net.Listen("unix", filepath.Join(folder, name)))
		go func() { _ = u.plain.Config.Serve(listener) }()
		script += "curl -sS --noproxy '*' --unix-socket " + filepath.Join(folder, name) + " localhost; "
	}
	if output := u.inside(script + "echo agent:$SSH_AUTH_SOCK; ls -A /run | wc -l"); strings.Count(output, "curl: (7)") != 3 || !strings.HasSuffix(output, "agent:\n0\n") {
		t.Errorf("got %s", output)
	}
	u.wantServed()
}

func TestTheEnvironment(t *testing.T) {
	u := newUser(t)
	own, passed, login := u.NpmToken(), u.Password(), u.AnthropicKey()
	u.write(profile, "pass_env = ['DB_PASSWORD']\n"+u.read(profile)+"[secrets.OWN]\n")
	u.env = append(u.env, "OWN="+own, "DB_PASSWORD="+passed, "ANTHROPIC_API_KEY="+login, "ODD="+u.StripeKey(), "MY_TOKEN=weak", "DATABASE_URL=postgres://a:"+u.Password()+"@db.corp.io/a", "EDITOR=vi", "MAX_TOKENS=1000000", "OP_SESSION_my="+u.Alnum(43))
	const show = `echo "$OWN|$DB_PASSWORD|$ANTHROPIC_API_KEY|$ODD$MY_TOKEN$DATABASE_URL$OP_SESSION_my|$EDITOR$MAX_TOKENS"`
	want(t, u.inside(show), "OVERHEARD_PLACEHOLDER_OWN_", "|"+passed+"|||vi1000000")
	u.write("../bin/claude", "#!/bin/sh\n"+show)
	u.env = append(u.env, "PATH="+filepath.Join(u.home, "bin")+":/usr/bin:/bin")
	want(t, u.overheard(0, "run", "claude"), "|"+login+"||")
	u.write("src/app.js", u.token)
	u.write("../.npmrc", "")
	want(t, u.overheard(1, "run", "validate"), "$DB_PASSWORD, through pass_env", "src/app.js:1", "~/.npmrc", "Removed from the environment: ANTHROPIC_API_KEY, ODD, MY_TOKEN, DATABASE_URL", "OWN has no rule")
}

func TestStatusAndSignalsPassThrough(t *testing.T) {
	u := newUser(t)
	u.overheard(7, "run", "--profile", profile, "--", "sh", "-c", "exit 7")
	u.overheard(137, "run", "sh", "-c", "kill -KILL $$")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		cmd := u.command("run", "--", "sh", "-c", "trap 'exit 9' TERM INT HUP; read line; echo $line; while sleep 0.05; do :; done")
		cmd.Stdin = strings.NewReader("ready\n")
		out := must(cmd.StdoutPipe())
		check(cmd.Start())
		want(t, must(bufio.NewReader(out).ReadString('\n')), "ready")
		check(cmd.Process.Signal(signal))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
			t.Errorf("%v: %v", signal, cmd.ProcessState)
		}
	}
}

func TestAProfileIsAcceptedOnATerminalThatThenPassesThrough(t *testing.T) {
	u := newUser(t)
	want(t, u.overheard(2, "run", "--", "touch", "ran"), "not accepted", `GITHUB_TOKEN, from ".env.local", goes to`, "--profile")
	u.write("ask.sh", `trap 'n=$((n+1))' INT; echo "size $(stty size </dev/tty)"; until [ "$n" ]; do sleep 0.05; done; sleep 0.4; echo "interrupts $n"
		perl -e 'ioctl(STDIN, 0x5412, $c = "x") or print "typing: $!\n"'; read line; echo "typed $line"`)
	screen := must(terminal.Start(u.command("run", "--", "sh", "ask.sh")))
	defer screen.Close()
	for _, step := range [][2]string{{"", "Accept it? [y/N]"}, {"y\r", "size 24 80"}, {"\x03", "interrupts 1"}, {"", "typing: Operation not permitted"}, {"hello\r", "typed hello"}} {
		if err := screen.Press(step[0], step[1]); err != nil {
			t.Fatal(err)
		}
	}
	u.overheard(0, "run", "--", "true")
	u.write(profile, u.read(profile)+"[[secrets.GITHUB_TOKEN.allow]]\nhost = 'pulled.example.com'\n")
	if want(t, u.overheard(2, "run", "--", "touch", "ran"), "pulled.example.com: any method"); u.read("ran") != "" || len(must(filepath.Glob(filepath.Join(u.home, "*", "ran")))) > 0 {
		t.Error("the command ran")
	}
}

func TestItRefusesToRunWithoutASandbox(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "PATH="+filepath.Join(u.home, "bin"))
	want(t, u.overheard(2, "run", "--profile", profile, "--", "/bin/true"), "nothing was run", "Install bubblewrap")
	u.write("../bin/bwrap", "#!/bin/sh\nexit 1")
	want(t, u.overheard(2, "run", "--profile", profile, "--", "/bin/true"), "did not start", "user namespaces")
}

func TestTheGuardRedactsInsideAndResolvesNothing(t *testing.T) {
	u := newUser(t)
	u.write("../state/config.toml", "[guard]\nemails = true")
	u.write("output.json", `{"session_id":"a","tool_name":"Bash","tool_response":"`+u.token+` `+u.Address("quillmoor.io")+`"}`)
	hook := programs + "/overheard-hook --home $OVERHEARD_HOME claude "
	want(t, u.inside(hook+`PostToolUse <output.json | tee seen; name=$(grep -o 'OVERHEARD_REDACTED_GITHUB_[a-z0-9]*' seen)
		echo '{"session_id":"a","tool_name":"Bash","tool_input":{"command":"echo '$name'"}}' | `+hook+`PreToolUse
		echo '{"session_id":"a","tool_name":"Bash","tool_response":"GITHUB_TOKEN='$GITHUB_TOKEN'"}' | `+hook+`PostToolUse | wc -c`),
		"OVERHEARD_REDACTED_GITHUB_", "OVERHEARD_REDACTED_EMAIL_", "do not resolve in this sandbox", "\n0\n")
}

func TestMistakesInAProfile(t *testing.T) {
	u := newUser(t)
	for text, message := range map[string]string{
		"allow_host = []": "expected TOML with the lists", "\n[secrets.A]\nvalue = " + u.token: "line 3", "allow_hosts = ['a.com', 'https://" + u.token + "/']": "allow_hosts, entry 2",
		"[[secrets.A.allow]]\nhost = '*.a.com'": "secrets.A, rule 1, host", "[[secrets.A.allow]]\nhost = 'a.com'\nmethods = ['GTE']": "a method such as", "deny_read = ['$HOME/.ssh']": "deny_read, entry 1", "deny_read = ['!a']": "no !",
		"[[secrets.A.allow]]\nhost = 'a.com'\npaths = ['users']": "starts with /", "[[secrets.A.allow]]\nhost = 'a.com'\npaths = []": "empty list",
		"[secrets.A]": "A is not set in the environment", "[secrets.A]\nfrom = '.env.local'": "A is not set in /", "[secrets.A]\nfrom = 'gone'": "no such file",
	} {
		u.write(profile, text)
		want(t, u.overheard(2, "run", "validate"), message)
		want(t, u.overheard(2, "run", "--profile", profile, "true"), message)
	}
}

func TestInit(t *testing.T) {
	u := newUser(t)
	check(os.RemoveAll(filepath.Join(u.project, ".overheard")))
	npm := u.NpmToken()
	u.write("api/.env", "DB_PASSWORD="+u.Password()+"\nANTHROPIC_API_KEY="+u.AnthropicKey())
	u.write("../.claude/projects/a/a.jsonl", fmt.Sprintf(`{"type":"user","sessionId":"a","cwd":%q,"message":{"content":"%s NPM_TOKEN=%s"}}`+"\n", u.project, u.token, npm))
	u.env = append(u.env, "NPM_TOKEN="+npm)
	u.overheard(0, "audit")
	want(t, u.overheard(2, "run", "true"), "run init")
	want(t, u.overheard(0, "run", "init"), "api.github.com: GET")
	want(t, u.read(profile), "api.anthropic.com", `[".env.local", "api/.env"`, "so rotate it\nfrom = \".env.local\"", "[secrets.NPM_TOKEN]", "# [[secrets.DB_PASSWORD.allow]]")
	if want(t, u.overheard(0, "run", "validate"), "is sound"); strings.Contains(u.read(profile), "ANTHROPIC") {
		t.Error("the agent's own login has become a placeholder")
	}
	want(t, u.overheard(0, "run", "sh", "-c", "echo $NPM_TOKEN; cat .env.local; true"), "OVERHEARD_PLACEHOLDER_NPM_TOKEN", "denied")
	want(t, u.overheard(2, "run", "init"), "is there already")
}

func TestTheCommandIsStoppedWhenAHiddenFileIsReplaced(t *testing.T) {
	u := newUser(t)
	cmd := u.command("run", "--profile", profile, "sh", "-c", "trap '' TERM; touch ~/.zshenv; echo ready; sleep 30; cat .env.local")
	var warnings strings.Builder
	cmd.Stderr = &warnings
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	must(output.ReadString('\n'))
	text := u.read(".env.local")
	check(os.Remove(filepath.Join(u.project, ".env.local")))
	u.write(".env.local", text)
	if rest := must(io.ReadAll(output)); cmd.Wait() == nil || len(rest) > 0 {
		t.Error("the command went on")
	}
	want(t, warnings.String(), ".env.local was replaced", "/.zshenv")
}
