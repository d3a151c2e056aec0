package audit_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"overheard/fixtures"
)

// A scenario is transcripts in which KEY stands for a token, and the labels that it must get.
type scenario struct {
	files map[string][]string
	want  string // channel | via | origin | gateway | sent or disk
}

func inClaude(want string, records ...string) scenario {
	return scenario{map[string][]string{"a": records}, want}
}

func inCodex(want string, records ...string) scenario {
	return scenario{map[string][]string{"rollout-a": append([]string{header}, records...)}, want}
}

const readEnv = `{"file_path":"/code/api/.env"}`

var long = strings.Repeat("word ", 100)

var scenarios = map[string]scenario{
	"prompt":         inClaude("prompt|prompt||never|sent", user("try KEY")),
	"prompt in tags": inClaude("prompt|prompt||never|sent", user("<div>KEY</div>")),
	"queued, unsent": inClaude("prompt|prompt||never|disk", `{"type":"queue-operation","sessionId":"SESSION","content":"KEY"}`),
	"blocked prompt": inClaude("prompt|blocked prompt||never|disk", claude("system", `"content":"blocked\nOriginal prompt: KEY"`)),
	"hook's reason":  inClaude("other|client notice||never|disk", claude("system", `"content":"saw KEY\nOriginal prompt: hi"`)),
	"slash command":  inClaude("other|slash command||never|sent", user("<local-command-stdout>KEY</local-command-stdout>")),
	"meta message":   inClaude("other|client message||never|sent", user("KEY", `"isMeta":true`)),
	"subagent task":  inClaude("other|subagent task||never|sent", user("KEY", `"isSidechain":true`)),
	"! then a turn": inClaude("bash|! command|cat t|never|sent",
		user("<bash-input>cat t</bash-input>"), user("<bash-stdout>KEY</bash-stdout>"), user("and?")),
	"! at the end": inClaude("bash|! command|cat t|never|disk",
		says("hi"), user("<bash-input>cat t</bash-input>"), user("<bash-stdout>KEY</bash-stdout>"), user("caveat", `"isMeta":true`)),
	"results out of order": inClaude("read|Read|.env|never|sent",
		use("1", "Read", readEnv), use("2", "Bash", `{"command":"ls"}`), result("2", "a"), result("1", "1\tKEY")),
	"only in the twin": inClaude("read|Edit|.env|never|disk",
		use("1", "Edit", readEnv), result("1", "done", `"toolUseResult":{"originalFile":"KEY"}`)),
	"sent outranks earlier": inClaude("bash|Bash|env|never|sent",
		use("1", "Edit", readEnv), result("1", "done", `"toolUseResult":{"originalFile":"KEY"}`), use("2", "Bash", `{"command":"env"}`), result("2", "KEY")),
	"written by the model": inClaude("other|Write|.env|never|sent",
		use("1", "Write", `{"file_path":"/code/api/.env","content":"KEY"}`), result("1", "done", `"toolUseResult":{"content":"KEY"}`)),
	"result without a call": inClaude("bash|tool result||never|sent", result("9", "KEY", `"toolUseResult":{"stdout":"KEY"}`)),
	"read, then gateway": inClaude("read|Read|.env|call|sent",
		use("1", "Read", readEnv), result("1", "KEY"), use("2", "mcp__gateway__send", `{"t":"KEY"}`), result("2", "KEY")),
	"gateway response": inClaude("gateway-response|mcp__second_gateway__get|second_gateway: get|response|sent",
		use("1", "mcp__second_gateway__get", `{}`), result("1", "KEY")),
	"other server": inClaude("other|mcp__notes__get|notes: get|never|sent", use("1", "mcp__notes__get", `{}`), result("1", "KEY")),
	"read of a spill": inClaude("gateway-response|mcp__gateway__get|gateway: get|response|sent",
		use("1", "mcp__gateway__get", `{}`), result("1", "Output has been saved to /h/s/tool-results/toolu_7.txt."),
		use("2", "Grep", `{"path":"/h/s/tool-results/toolu_7.txt"}`), result("2", "KEY")),
	"read of a job's output": inClaude("bash|Bash|make up|never|sent",
		use("1", "Bash", `{"command":"make up"}`), result("1", "Command running in background with ID: b71. Output is being written to: /tmp/x"),
		user("well?"), use("2", "Read", `{"file_path":"/tmp/c/tasks/b71.output"}`), result("2", "KEY")),
	"mention without rendered": inClaude("read|attached file|a.yml|never|sent",
		claude("attachment", `"attachment":{"type":"file","filename":"/code/api/a.yml","content":{"file":{"content":"KEY"}}}`)),
	"beyond what was rendered": inClaude("read|attached file|a.yml|never|disk",
		claude("attachment", `"attachment":{"type":"file","filename":"/code/api/a.yml","content":"KEY"},"rendered":[{"content":"cut"}]`)),
	"hook output": inClaude("other|hook output||never|disk", claude("attachment", `"attachment":{"type":"hook_success","stdout":"KEY"}`)),
	"subagent in progress records": inClaude("read|Read|.env|never|sent",
		claude("progress", `"data":{"type":"agent_progress","message":`+use("1", "Read", readEnv)+`}`),
		claude("progress", `"data":{"type":"agent_progress","message":`+result("1", "KEY")+`}`)),
	"slash arguments": inClaude("prompt|slash command||never|sent", user("<command-name>/ship</command-name><command-args>KEY</command-args>")),
	"refused call": inClaude("gateway-call|mcp__gateway__send|gateway: send|never|sent",
		use("1", "mcp__gateway__send", `{"t":"KEY"}`), refused("not granted", `"toolDenialKind":"user-rejected"`)),
	"refused, beside an open call": inClaude("gateway-call|mcp__gateway__send|gateway: send|never|sent",
		strings.Replace(use("1", "mcp__gateway__send", `{"t":"KEY"}`), `"content":[`, `"content":[{"type":"tool_use","id":"2","name":"Bash"},`, 1),
		refused("not granted", `"toolDenialKind":"user-rejected"`), says("hm"), result("2", "")),
	"the gateway's own denial": inClaude("gateway-response|mcp__gateway__put|gateway: put|response|sent",
		use("1", "mcp__gateway__put", `{}`), refused("Permission for token KEY was denied")),
	"reason for a refusal": inClaude("prompt|reason for a refusal||never|sent",
		use("1", "Bash", `{"command":"ls"}`), refused("The user doesn't want to proceed, the user said:\nuse KEY")),
	"search of a folder": inClaude("read|Grep|src/b.py|never|sent",
		use("1", "Grep", `{"pattern":"T"}`), result("1", "/code/api/src/a.py:1:T\n/code/api/src/b.py:7:T = 'KEY'\nsrc/c.py:1:T")),
	"one of several instruction files": inClaude("read|CLAUDE.md|CLAUDE.md|never|sent", claude("attachment",
		`"attachment":{"type":"instructions"},"rendered":[{"content":"Contents of /code/api/CLAUDE.md (x):\nKEY\nContents of /b.md (y):"}]`)),
	"oversized MCP reply": inClaude("gateway-response|mcp__gateway__get|gateway: get|response|sent",
		use("1", "mcp__gateway__get", `{}`), result("1", "saved to: /s/tool-results/toolu_1.json", `"toolUseResult":[{"text":"KEY"}]`)),
	"another session's spill, by shell": inClaude("gateway-response|mcp__gateway__list-users|gateway: list-users|response|sent",
		use("1", "Bash", `{"command":"jq . /s/tool-results/mcp-gateway-list-users-1790000000000-wb7.txt"}`), result("1", "KEY")),
	"unknown record": inClaude("other|novelty record||never|disk", claude("novelty", `"deep":[{"a":"KEY"}]`)),
	"unknown field":  inClaude("other|user record||never|disk", user("hi", `"novelty":"KEY"`)),
	"damaged line":   inClaude("other|damaged line||never|disk", `{"type":"user","message":"a\nKEY\nb`, user("hi")),
	"after damage":   inClaude("prompt|prompt||never|sent", "\x00\x00nonsense{", "\ufeff"+user("hi")+user("KEY")+"\r"),
	"summary alone":  inClaude("other|compaction summary||never|sent", user("KEY", `"isCompactSummary":true`)),
	"summary before the original": {map[string][]string{
		"a": {use("1", "Agent", `{}`), result("1", "KEY"), user("KEY", `"isCompactSummary":true`)},
		"b": {use("1", "Read", readEnv), result("1", "KEY")},
	}, "read|Read|.env|never|sent"},
	"time decides between files": {map[string][]string{
		"z-1": {user("KEY")}, "a-2": {use("1", "Read", readEnv), result("1", "KEY")},
	}, "prompt|prompt||never|sent"},

	"codex prompt":     inCodex("prompt|prompt||never|sent", message("user", "KEY")),
	"codex model text": inCodex("other|model text||never|sent", message("assistant", "KEY")),
	"codex AGENTS.md":  inCodex("read|AGENTS.md|AGENTS.md|never|sent", message("user", "<user_instructions>KEY</user_instructions>")),
	"codex context":    inCodex("other|client message||never|sent", message("user", "<environment_context>KEY</environment_context>")),
	"codex ! unsent": inCodex("bash|! command|cat t|never|disk",
		message("user", "<user_shell_command>\n<command>\ncat t\n</command>\nKEY")),
	"codex ! sent": inCodex("bash|! command|cat t|never|sent",
		message("user", "<user_shell_command>\n<command>\ncat t\n</command>\nKEY"), message("user", "and?")),
	"codex ! sent by a fork": {map[string][]string{
		"rollout-a": {header, message("user", "<user_shell_command>\n<command>\ncat t\n</command>\nKEY")},
		"rollout-b": {codex("session_meta", `"id":"SESSION","history_base":{"thread_id":"rollout-a","end_byte_offset":900}`), message("user", "and?")},
	}, "bash|! command|cat t|never|sent"},
	"codex patch": inCodex("other|apply_patch|b.py|never|sent",
		call("1", "apply_patch", `{"input":"*** Add File: a.py\n+x\n*** Add File: b.py\n+T = 'KEY'\n*** Add File: c.py\n"}`)),
	"script prints what another kept": inCodex("gateway-response|exec > mcp__gateway__send|gateway: send|response|sent",
		script("1", "store()"), called("gateway", "", "KEY"), output("1", "ok"), script("2", "load()"), output("2", "KEY")),
	"codex cat":        inCodex("bash|shell|cat .env|never|sent", call("1", "shell", `{"command":["bash","-lc","cat .env"]}`), output("1", "KEY")),
	"codex oldest MCP": inCodex("gateway-call|gateway__send|gateway: send|call|sent", call("1", "gateway__send", `{"body":"KEY"}`)),
	"codex running process": inCodex("bash|exec_command|make up|never|sent",
		call("1", "exec_command", `{"cmd":"make up"}`), output("1", "Process running with session ID 42"),
		call("2", "write_stdin", `{"session_id":42}`), output("2", "KEY")),
	"cut from the middle": inCodex("bash|exec_command|x|never|disk", call("1", "exec_command", `{"cmd":"x"}`), output("1", long+"KEY "+long)),
	"kept at the end":     inCodex("bash|exec_command|x|never|sent", call("1", "exec_command", `{"cmd":"x"}`), output("1", "é\n"+long+long+"KEY")),
	"past the budget":     inCodex("bash|exec_command|x|never|disk", call("1", "exec_command", `{"cmd":"x"}`), output("1", long, "KEY")),
	"script does not print": inCodex("bash|exec > exec_command|cat .env|call|disk",
		script("1", "pipe()"), ran("cat .env", "KEY"), called("gateway", "KEY", "ok"), output("1", "ok")),
	"script prints one of two": inCodex("gateway-response|exec > mcp__gateway__send|gateway: send|response|sent",
		script("1", "both()"), ran("ls", "a"), called("gateway", "", "KEY"), output("1", "KEY")),
	"script source, passed on": inCodex("gateway-call|exec > mcp__gateway__send|gateway: send|call|sent",
		script("1", "f('KEY')"), ran("ls", "a"), called("gateway", "KEY", "ok"), output("1", "ok")),
	"script that only mentions other tools": inCodex("bash|exec > exec_command|python x|never|sent",
		script("1", "text(await tools.exec_command({cmd: 'itertools.chain(a)'}))"), ran("python x", "ok"), output("1", "KEY")),
	"script source, shared channel": inCodex("bash|exec||never|sent", script("1", "f('KEY')"), ran("a", ""), ran("b", ""), output("1", "ok")),
	"script source, two gateways": inCodex("gateway-call|exec||never|sent",
		script("1", "f('KEY')"), called("gateway", "", ""), called("second-gateway", "", ""), output("1", "ok")),
	"script source, mixed": inCodex("other|exec||never|sent", script("1", "f('KEY')"), ran("a", ""), called("gateway", "", ""), output("1", "ok")),
	"script without events": inCodex("bash|exec > exec_command||never|sent",
		script("1", "text(await tools.exec_command({cmd}))"), output("1", "KEY")),
	"slow script": inCodex("bash|exec > exec_command|sleep 9|never|sent",
		script("1", "slow()"), output("1", "Script running with cell ID 1"), called("notes", "", ""),
		call("2", "wait", `{"cell_id":"1"}`), ran("sleep 9", "KEY"), output("2", "Script completed", "KEY")),
}

func (s scenario) with(token string) map[string][]string {
	files := map[string][]string{}
	for name, records := range s.files {
		for _, record := range records {
			files[name] = append(files[name], strings.ReplaceAll(record, "KEY", token))
		}
	}
	return files
}

func (r *rig) labels(token string) string {
	story := r.story(token)
	if story == nil {
		return "missed"
	}
	reached := map[bool]string{true: "sent", false: "disk"}[story.ReachedModel]
	return fmt.Sprintf("%s|%s|%s|%s|%s", story.Channel, story.Via, story.Origin, story.Gateway, reached)
}

func TestLabels(t *testing.T) {
	token := fixtures.NewValues(1).GitHubToken()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, stepwise := newRig(t), newRig(t)
			for file, records := range s.with(token) {
				whole.write(file, records...)
				for i := range records {
					stepwise.write(file, records[:i+1]...)
					stepwise.audit()
				}
			}
			whole.audit()
			if got := whole.labels(token); got != s.want {
				t.Fatalf("got  %s\nwant %s", got, s.want)
			}
			if got, want := stepwise.snapshot(false), whole.snapshot(false); got != want {
				t.Errorf("audited after each record:\n%s\naudited once:\n%s", got, want)
			}
			for _, step := range whole.story(token).Trail {
				if onDisk := must(os.ReadFile(step.File.Path))[step.Offset:][:step.Size]; string(onDisk) != token {
					t.Errorf("the bytes at %d are %q", step.Offset, onDisk)
				}
			}
		})
	}
}

func TestImagesAndSignaturesAreNotText(t *testing.T) {
	r, blob := newRig(t), q(strings.Repeat("A", 40)+"/"+fixtures.NewValues(1).AWSKeyID()+"/"+strings.Repeat("B", 40))
	r.write("a",
		claude("assistant", `"message":{"content":[{"type":"thinking","signature":`+blob+`}]}`),
		claude("user", `"message":{"content":[{"type":"image","source":{"type":"base64","data":`+blob+`}}]},"toolUseResult":{"file":{"base64":`+blob+`}}`))
	r.write("rollout-a", header, codex("response_item", `"type":"reasoning","encrypted_content":`+blob))
	if r.audit(); len(r.findings()) != 0 {
		t.Errorf("found %+v", r.findings()[0])
	}
	r.write("b", claude("user", `"novelty":{"data":`+blob+`}`))
	if r.audit(); len(r.findings()) != 1 {
		t.Error("the same text in an unknown field was not found")
	}
}

func TestCopiesAndSubagentsAddNoSession(t *testing.T) {
	r, token := newRig(t), fixtures.NewValues(2).NpmToken()
	original := strings.ReplaceAll(user(token), "UUID", "same")
	r.write("z-1", original)
	r.write("resumed-3", original, says("ok"))
	r.write("between-2", use("1", "Read", readEnv), result("1", token))
	r.write("agent-4", strings.ReplaceAll(says(token), "SESSION", "between-2"))
	r.audit()
	if story := r.story(token); story.Channel != "prompt" || story.Sessions != 2 || len(story.Trail) != 4 {
		t.Errorf("channel %s, %d sessions, %d sightings", story.Channel, story.Sessions, len(story.Trail))
	}
}

func TestKeyIDsAreAliases(t *testing.T) {
	r, v := newRig(t), fixtures.NewValues(3)
	id, first, second := v.AWSKeyID(), v.AWSSecret(), v.AWSSecret()
	pair := func(key string) []string {
		return []string{use("1", "Read", readEnv), result("1", "AWS_ACCESS_KEY_ID="+id+"\nAWS_SECRET_ACCESS_KEY="+key)}
	}
	r.write("1", user("whose is "+id+"?"))
	r.audit()
	alone := r.story(id).Fingerprint

	r.write("2", pair(first)...)
	r.audit()
	view := r.view()
	merged := must(view.ByFingerprint(alone))
	view.Close()
	if len(r.findings()) != 1 || merged.Fingerprint != r.story(first).Fingerprint || merged.Channel != "prompt" || merged.Tier != "shape" {
		t.Errorf("%d findings; the id's fingerprint gives %+v", len(r.findings()), merged.Finding)
	}

	r.write("3", pair(second)...)
	r.audit()
	if len(r.findings()) != 2 || r.story(second).Channel != "read" || r.story(id).Fingerprint != merged.Fingerprint {
		t.Errorf("a shared id left %d findings", len(r.findings()))
	}
}

func TestStoredTextIsMaskedAgainWhenAValueBecomesKnown(t *testing.T) {
	const password = "plum-tree-lane"
	r, token := newRig(t), fixtures.NewValues(4).GitHubToken()
	r.write("1", use("1", "Bash", `{"command":"./login `+password+`"}`), result("1", token))
	r.audit()
	r.write("2", user("DB_PASSWORD="+password))
	r.audit()
	if origin := r.story(token).Origin; origin != "./login •••" {
		t.Errorf("origin %q", origin)
	}
	for _, suffix := range []string{"", "-wal"} {
		if stored, _ := os.ReadFile(r.paths.Database + suffix); strings.Contains(string(stored), password) {
			t.Errorf("it is still in db%s", suffix)
		}
	}
}
