//go:build unix

package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// server returns a way to call the MCP server's tools with one argument.
func (u *user) server() func(tool, argument string) string {
	cmd := exec.Command(filepath.Join(u.bin, "overheard"), "mcp")
	cmd.Env, cmd.Dir = u.env, u.project
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.t.Context(), &mcp.CommandTransport{Command: cmd}, nil))
	u.t.Cleanup(func() { check(session.Close()) })
	return func(tool, argument string) string {
		arguments := map[string]map[string]string{"has_secret": {"name": argument}, "scan_staged": {}}[tool]
		if arguments == nil {
			arguments = map[string]string{"path": argument}
		}
		result := must(session.CallTool(u.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
		return u.remember(map[bool]string{true: "error: "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text)
	}
}

func TestSafeRead(t *testing.T) {
	u := newGuarded(t)
	call, s, password := u.server(), u.session("claude", "a"), u.Alnum(9)+"#"+u.Alnum(9)
	text := "\ufeff# Deploy\r\nA=1 # plain\r\nGH_TOKEN=" + u.token + " # was lemontree\r\n{user: \"" + u.NpmToken() + "\", password: \"" + password + "\"}, // opens the door\nhttps://a.io/" + u.token + "/b//c -- x"
	u.write("conf", text)
	safe := call("safe_read", "conf")
	if got := placeholder.ReplaceAllString(safe, "X"); got != "\ufeff# Deploy\r\nA=1 # plain\r\nGH_TOKEN=X # X\r\n{user: \"X\", password: \"X\"}, // X\nhttps://a.io/X/b//c -- X" {
		t.Errorf("got %q", got)
	}
	s.result("mcp__overheard__safe_read", quote(safe))
	want(t, u.session("claude", "b").runs("echo "+placeholder.FindString(safe)), "another session")
	if s.runs("cat >copy.env <<'EOF'\n" + strings.ReplaceAll(safe, "\r", "") + "\nEOF"); u.read("copy.env") != strings.ReplaceAll(text, "\r", "")+"\n" {
		t.Error("its placeholders do not give the file back")
	}
	lines := []string{u.Alnum(40), u.Alnum(23) + "=", u.Alnum(12) + " " + u.Alnum(12), u.Alnum(43) + "="}
	u.write(".env", "SIGNING_KEY=\""+lines[0]+"\n"+lines[1]+"\"\nDB_PASSWORD="+lines[2]+"\nKEY=\""+u.PrivateKey()+"\" # was lemontree\n")
	u.write("jwt.key", lines[3]+"\n")
	u.write("a.json", `{"token":"`+u.token+`","color":"#fff"}`)
	want(t, call("safe_read", ".env")+call("safe_read", "jwt.key")+call("safe_read", "a.json"), `","color":"#fff"}`)
	u.wantNoTrace(password, "was lemontree", lines[0], lines[1], lines[2][13:], lines[3])
}

func TestTheServerReadsOnlyInsideTheProject(t *testing.T) {
	u := newUser(t)
	outside := u.write("../outside/.env", "ELSEWHERE="+u.NpmToken())
	u.write(".overheard.toml", "protect = ['private.env']\n[[allow]]\npath = '.env'\nreason = 'not accepted'")
	u.write("private.env", "HIDDEN=words")
	u.bash("ln -s ../outside out; mkdir sub; ln -s ../../outside/.env sub/.env; ln -s ../outside/.env .env.local; ln -s \"$PWD/.env\" inside; mkfifo pipe; git init -q; git add -f .env")
	call := u.server()
	for _, tool := range []string{"safe_read", "env_names", "scan_file"} {
		for _, path := range []string{outside, "../outside/.env", "out/.env", "sub/.env", "../outside/missing", "~/.ssh/id_rsa", "/proc/self/environ"} {
			want(t, call(tool, path), "error: that path is outside the project")
		}
		if got := call(tool, "inside"); strings.Contains(got, "error") {
			t.Errorf("%s: %s", tool, got)
		}
	}
	want(t, call("safe_read", "pipe")+call("safe_read", u.token)+call("safe_read", "private.env"), "no regular file", "no such file", "protects")
	want(t, call("env_names", "private.env"), "HIDDEN")
	want(t, call("scan_file", "sub")+call("has_secret", "ELSEWHERE"), `"findings":[]`, "false")
	want(t, call("scan_staged", ""), `"file":".env"`, `"line":2`)
	u.project = u.home
	want(t, u.server()("safe_read", "x"), "no project")
	u.wantNoTrace()
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	u := newUser(t)
	key, password := strings.TrimSpace(u.PrivateKey()), u.Password()
	clean := "GH_TOKEN=" + u.token + "\nDB_PASSWORD=" + password + "\nKEY=\"" + strings.ReplaceAll(key, "\n", `\n`) + "\"\nPORT=80\nAPI_KEY=changeme\nEMPTY=\n"
	typed := "# Settings\n\nexport GH_TOKEN='" + u.token + "' # was lemontree\nDB_PASSWORD=old\n  DB_PASSWORD = \"" + password + "\"\nKEY=\"" + key + "\"\nexport PORT=80\t# http\nexport PORT\nset -a\nPASSED_ON\nAPI_KEY=`changeme`\n# GONE=1\nEMPTY= # to do"
	call := u.server()
	for name, text := range map[string]string{
		"clean": clean, "typed": typed, "CRLF": strings.ReplaceAll(typed, "\n", "\r\n"), "marked": "\ufeff" + clean, "unquoted key": strings.Replace(typed, `"`+key+`"`, key, 1),
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		u.write(".env", text)
		got := strings.NewReplacer(`"name":`, "", `"set":`, "", `"kind":`, "", `"`, "").Replace(call("env_names", ".env"))
		for _, variable := range []string{"GitHub personal access token,GH_TOKEN,true", "Password,DB_PASSWORD,true", "Private key,KEY,true", "setting,PORT,true", "placeholder,API_KEY,true", "empty,EMPTY,false"} {
			if !strings.Contains(got, variable) || strings.Count(got, "{") != 7 {
				t.Errorf("%s: no %s in %s", name, variable, got)
			}
		}
		for variable, status := range map[string]int{"GH_TOKEN": 0, "KEY": 0, "EMPTY": 1, "GONE": 1} {
			if u.overheard(status, "has", variable, "--env", ".env") != []string{"set\n", "unset\n"}[status] || call("has_secret", variable) != []string{"true", "false"}[status] {
				t.Errorf("%s: the wrong answer for %s", name, variable)
			}
		}
	}
	u.write(".env", "A=1\n"+u.token)
	want(t, u.overheard(2, "has", "A", "--env", ".env")+call("env_names", ".env"), ".env: line 2", "error: line 2")
	u.wantNoTrace(password, "was lemontree")
}

func TestHasAsksTheEnvironmentAndThenAManager(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "HERE="+u.token, "BLANK=")
	u.overheard(0, "has", "HERE")
	u.overheard(1, "has", "BLANK")
	want(t, u.overheard(2, "has", "--", "-"+u.token), "a name is")
	u.write("../bin/manager", `#!/bin/sh
case $1 in
all) echo "export STORED=`+u.token+`" ;; json) echo '{"STORED": "`+u.token+`", "NONE": ""}' ;; */STORED) echo `+u.token+` ;;
*/LOCKED) echo "not signed in as `+u.token+`" >&2; exit 1 ;; *) echo "no value found at $1" >&2; exit 2 ;;
esac`)
	for _, argument := range []string{"all", "json", "app/{name}"} {
		u.write(filepath.Join(u.state, "config.toml"), `has_command = ["manager", "`+argument+`"]`)
		u.overheard(0, "has", "STORED")
		u.overheard(1, "has", "NONE")
	}
	want(t, u.overheard(2, "has", "LOCKED"), "run it yourself")
	u.wantNoTrace()
}

func TestShadowedCommands(t *testing.T) {
	u := newUser(t)
	manager := "#!/bin/sh\ncase $1 in wait) trap 'exit 9' TERM; echo $$ >pid; while sleep 0.05; do :; done ;; run) printf '[%s]' \"$@\"; cat; exit 7 ;; *) echo lemontree ;; esac\n"
	for _, name := range []string{"op", "infisical", "acme"} {
		u.write("../bin/"+name, manager)
	}
	u.configure(`shadow.acme = ["key show"]`)
	want(t, u.overheard(0, "guard", "install", "--claude", "--shadow"), "acme, infisical, op")
	want(t, u.read("../my home/.claude/settings.json"), `"Bash(op read *)"`, `"Bash(infisical secrets get *)"`, `"Bash(acme key show *)"`)
	u.write("../bin/vault", manager) // installed later
	s := u.session("claude", "a")
	for _, command := range []string{"op read x", "op --account a item get b", "infisical secrets", "vault kv get -field=a b", "acme key show 1", "infisical secrets get notes", "op read -o /dev/stdout x"} {
		u.write("script.sh", "echo $("+command+")")
		if output, _ := s.filtered("sh script.sh"); strings.Contains(output, "lemontree") || !strings.Contains(output, "refused this") {
			t.Errorf("%s: got %s", command, output)
		}
	}
	for command, wanted := range map[string]string{
		`op run -- 'a b' '' read; echo " $?"`: "[run][--][a b][][read]input 7\n", "infisical secrets set A=1; acme key list": "lemontree\nlemontree\n", "command -v doppler || echo none": "none\n",
		"op wait & until [ -s pid ]; do sleep 0.05; done; [ $(cat pid) = $! ] && kill $!; wait $!; echo $?": "9\n",
	} {
		if output, _ := s.filtered(command); output != wanted {
			t.Errorf("%s: got %q", command, output)
		}
	}
	u.write(filepath.Join(u.state, "config.toml"), `has_command = ["op", "read", "{name}"]`)
	if output, _ := s.filtered(`"` + u.bin + `/overheard" has A`); output != "set\n" || u.bash("op read x") != "lemontree\n" || len(must(os.ReadDir(u.home))) != 2 {
		t.Errorf("has gives %q, or the user's own shell is touched", output)
	}
	want(t, u.overheard(0, "guard", "log"), "blocked shadow: op prints secrets")
}
