//go:build unix

package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"overheard/fixtures"
)

// hooks times the commands that an install writes beside gitleaks on the same text, with the findings of an audit to look for.
func (b *bench) hooks() (err error) {
	if err := errors.Join(b.auditHits(200), b.once("guard install", "guard", "install", "--claude")); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.measure("", b.overheard, "guard", "uninstall").err) }()
	commandOf, err := b.installedHooks()
	if err != nil {
		return err
	}
	source, err := goSource(1 << 24)
	if err != nil {
		return err
	}
	v := fixtures.NewValues(uint64(time.Now().UnixNano()))
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(strings.ToValidUTF8(text, ""))
		return quoted
	}
	output := func(text string) string {
		return fmt.Sprintf(`"tool_name":"Bash","tool_input":{},"tool_response":{"stdout":%s,"stderr":""}`, quote(text))
	}
	fmt.Printf("\n%-32s %10s %10s\n", "The guard, medians", "hook", "gitleaks")
	for _, c := range []struct {
		name, event string
		size        int
		hasToken    bool
	}{
		{"a command", "PreToolUse", 0, false}, {"4 KB of output", "PostToolUse", 4 << 10, false}, {"4 KB with a new token", "PostToolUse", 4 << 10, true},
		{"1 MB of output", "PostToolUse", 1 << 20, false}, {"1 MB with a new token", "PostToolUse", 1 << 20, true},
	} {
		var ours, theirs []result
		for round := range 7 * b.rounds { // each on text that neither has seen
			at := round * c.size % (len(source) - c.size)
			text := source[at : at+c.size]
			if c.hasToken {
				text += "\nGH_TOKEN=" + v.GitHubToken() + "\n"
			}
			fields := output(text)
			if c.size == 0 {
				text = fmt.Sprintf("cd src && go test ./... -run Test%d 2>&1 | tail -20", round)
				fields = fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%s}`, quote(text))
			}
			run := b.spawn(fmt.Sprintf(`{"session_id":"s","cwd":%s,%s}`, quote(b.scratch), fields), "/bin/sh", "-c", commandOf[c.event])
			if strings.Contains(run.output, "guard failed") || c.hasToken && !strings.Contains(run.output, "OVERHEARD_REDACTED_GITHUB") {
				return fmt.Errorf("%s: the hook did not do its job", c.name)
			}
			ours, theirs = append(ours, run), append(theirs, b.spawn(text, b.gitleaks, "stdin", "--no-banner", "--exit-code", "0"))
		}
		hook, peer := median(ours), median(theirs)
		if err := errors.Join(hook.err, peer.err); err != nil {
			return err
		}
		fmt.Printf("%-32s %7.1f ms %7.1f ms, %.1f times as fast\n", c.name, millis(hook), millis(peer), peer.took.Seconds()/hook.took.Seconds())
	}
	return b.shellsAndSessions(commandOf["SessionStart"], string(quote(b.scratch)))
}

func millis(r result) float64 { return r.took.Seconds() * 1000 }

// shellsAndSessions times what Claude Code pays besides: the self-test, and the filter around each command.
func (b *bench) shellsAndSessions(sessionStart, dir string) error {
	file := filepath.Join(b.scratch, "env")
	var starts, filtered, plain []result
	for range 7 * b.rounds {
		_ = os.Remove(file)
		starts = append(starts, b.spawn(`{"session_id":"s","cwd":`+dir+`}`, "env", "CLAUDE_ENV_FILE="+file, "/bin/sh", "-c", sessionStart))
		filtered, plain = append(filtered, b.spawn("", "bash", "-c", `. "$0"; echo done`, file)), append(plain, b.spawn("", "bash", "-c", "echo done"))
	}
	fmt.Printf("%-32s %7.1f ms\n%-32s %7.1f ms\n", "a session's start", millis(median(starts)), "added to a command by its filter", millis(median(filtered))-millis(median(plain)))
	return errors.Join(median(starts).err, median(filtered).err)
}

func (b *bench) installedHooks() (map[string]string, error) {
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	text, err := os.ReadFile(filepath.Join(b.scratch, ".claude", "settings.json"))
	if err == nil {
		err = json.Unmarshal(text, &settings, json.MatchCaseInsensitiveNames(true))
	}
	commands := map[string]string{}
	for event, groups := range settings.Hooks {
		commands[event] = groups[0].Hooks[0].Command
	}
	return commands, err
}

// goRoot is a large tree of real source code that every machine which builds this has.
func goRoot() (string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(strings.TrimSpace(string(root)), "src"), err
}

// goSource returns about so many bytes of the standard library.
func goSource(size int) (string, error) {
	root, err := goRoot()
	if err != nil {
		return "", err
	}
	paths, err := filepath.Glob(filepath.Join(root, "[d-z]*", "*", "*.go"))
	var all []byte
	for _, path := range slices.Backward(paths) {
		if text, _ := os.ReadFile(path); len(all) < size {
			all = append(all, text...)
		}
	}
	return string(all), err
}
