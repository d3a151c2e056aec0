package codex

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"overheard/ingest"
)

func (r *reader) readCall(it item) {
	id, input := it.node.Get("call_id", "id").Name(), it.node.Get("arguments", "input", "action")
	name, arguments := it.node.Get("name").Name(), input
	if it.kind == "local_shell_call" {
		name = "shell"
	}
	if namespace := it.node.Get("namespace").Name(); strings.HasPrefix(namespace, "mcp__") {
		name = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	if input.IsString() {
		arguments = input.Embedded()
	}
	call := describe(id, name, it.Record, arguments)
	switch {
	case name == "exec" && input.IsString():
		r.calls.Open(it.Record, id, r.startScript(it, call, input))
		return
	case name == "wait" && arguments.Get("cell_id").Exists():
		call = r.awaitScript(it, call)
	case name == "write_stdin":
		if process, ok := r.processes[strconv.Itoa(arguments.Get("session_id").Int())]; ok {
			call.Continues(process)
			call.About(process.Output.Origin)
		}
	}
	var byFile ingest.Refiner
	if call.Input.Via == "apply_patch" {
		byFile = it.UnderHeading(" File: ")
	}
	call.ClaimInput(it.Record, input, it.id, byFile)
	r.calls.Open(it.Record, id, call)
}

// describe tells what a call is from its tool's name and arguments.
func describe(id, name string, record *ingest.Record, arguments ingest.Node) ingest.Call {
	call := ingest.NewCall(id, name, record)
	switch name {
	case "shell", "shell_command", "exec_command", "write_stdin", "container.exec", "unified_exec":
		command := commandLine(arguments.Get("cmd", "command"))
		if strings.HasPrefix(command, "apply_patch") {
			call.Input.Via, call.Output.Via = "apply_patch", "apply_patch"
		} else {
			call.AsShell(command, folderOf(arguments.Get("workdir", "cwd").Name()))
		}
	case "read_file", "grep_files":
		call.About(record.File(arguments.Get("file_path", "path").Name()))
		call.Output.Role = ingest.FileContent
	case "read_mcp_resource":
		call.AsMCP(arguments.Get("server").Name(), "resource", ingest.Node{})
	case "wait_agent", "close_agent", "wait":
		call.Output.Via, call.Output.Echo = "subagent report", true
	default:
		// 0.27 names an MCP tool SERVER__TOOL, without the prefix.
		if server, tool, _ := ingest.SplitMCPName(name); tool != "" {
			call.AsMCP(server, tool, arguments)
		}
	}
	return call
}

// commandLine returns a command given as a string or as a list of arguments.
func commandLine(command ingest.Node) string {
	if command.IsString() {
		return command.Name()
	}
	var words []string
	for word := range command.Children() {
		words = append(words, word.Name())
	}
	if len(words) == 3 && slices.Contains([]string{"-lc", "-c", "-Command"}, words[1]) {
		return words[2]
	}
	return strings.Join(words, " ")
}

var (
	stillRunning = regexp.MustCompile(`Process running with session ID (\d+)`)
	refusal      = regexp.MustCompile(`^(Tool call|Command) blocked by PreToolUse hook`)
)

func (r *reader) readOutput(it item) {
	const noticeSize = 200
	id, output := it.node.Get("call_id").Name(), it.node.Get("output")
	texts := textsOf(output)
	var notice string
	if len(texts) > 0 {
		notice = texts[0].Head(noticeSize)
	}
	refused := refusal.MatchString(notice)
	call, ok := r.calls.Close(it.Record, id, refused)
	process := stillRunning.FindStringSubmatch(notice)
	switch {
	case !ok && it.node.Get("name").Is("exec"): // a script may speak again after it has ended
		call.Output = ingest.Meaning{Via: "exec", Call: id, Script: id}
	case !ok:
		call = ingest.NewCall(id, "tool result", it.Record)
	case call.Output.Script != "":
		call.Output = r.scriptAnswered(it, call, notice)
	case refused:
		call.Output = ingest.Meaning{Via: "refusal", Call: id}
	case process != nil && call.Tool != "write_stdin":
		call.Places = append(call.Places, it.Place)
		r.processes[process[1]] = call
	}

	call.Output.Record, call.Output.Sent = it.id, true
	// No hook sees a process that is still running, or a patch that failed, which alone quotes the file.
	call.Output.PastHooks = process != nil || strings.HasSuffix(call.Output.Via, "apply_patch")
	it.Claim(output, call.Output)
	const bytesPerToken = 4
	if limit := it.Root.Get("metadata").Get("fallback_token_limit_override").Int(); limit > 0 {
		markUnsent(it.Record, texts, call.Output, limit*bytesPerToken)
	}
}

// textsOf returns the strings of an output, which is one or a list of blocks.
func textsOf(output ingest.Node) []ingest.Node {
	if output.IsString() {
		return []ingest.Node{output}
	}
	var texts []ingest.Node
	for block := range output.Children() {
		if text := block.Get("text"); text.IsString() {
			texts = append(texts, text)
		}
	}
	return texts
}

// markUnsent claims what is stored but cut when sent. The texts use up the
// budget in turn, and the one that overruns it loses its middle.
func markUnsent(record *ingest.Record, texts []ingest.Node, sent ingest.Meaning, budget int) {
	stored := 0
	for _, text := range texts {
		stored += text.Size()
	}
	if stored <= budget {
		return
	}
	for _, text := range texts {
		size := len(text.Text())
		if size > budget {
			cut := text.Locate(ingest.Span{Start: budget / 2, End: size - budget/2})
			record.ClaimParts(text, sent, func(whole ingest.Meaning, _ []byte, span ingest.Span) ingest.Meaning {
				whole.Sent = span.Start < cut.Start || span.End > cut.End
				return whole
			})
		}
		budget = max(budget-size, 0)
	}
}

// folderOf takes a folder as a path or, as events give it, as a file URL.
func folderOf(text string) string {
	if address, err := url.Parse(text); err == nil && address.Scheme == "file" {
		return address.Path
	}
	return text
}
