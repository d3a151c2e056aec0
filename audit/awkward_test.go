package audit_test

import (
	"bytes"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"overheard/audit"
	"overheard/fixtures"
	"overheard/ingest"
)

// summary describes the findings without their places.
func (r *rig) summary() string {
	var lines []string
	for _, finding := range r.findings() {
		finding.Context, finding.Ways = "", nil // one shows the noise, and a long Read gets past hooks
		lines = append(lines, spelt(finding))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestFilesAsTheyReallyAreGiveTheSameFindings(t *testing.T) {
	v := fixtures.NewValues(1)
	records := []string{
		user("NOISE mail ines@corp.io"), use("1", "Read", `{"file_path":"/code/api/.env"}`),
		result("1", "NOISE\nDB_PASSWORD="+v.Password()+"\n"+v.PrivateKey()), says("NOISE" + v.GitHubToken()),
	}
	text := transcript("a", records)
	with := func(noise string) string { return strings.ReplaceAll(text, "NOISE", noise+" ") }
	clean := newRig(t)
	clean.put(".claude/projects/p/a.jsonl", with(""))
	clean.audit()
	lines := strings.SplitAfter(with(""), "\n")
	afterFirst := func(inserted string) string { return lines[0] + inserted + strings.Join(lines[1:], "") }
	for name, variant := range map[string]string{
		"a byte-order mark": "\ufeff" + with(""), "CRLF": strings.ReplaceAll(with(""), "\n", "\r\n"),
		"UTF-16":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(""))),
		"invalid UTF-8": with("\xff\xc3"), "half a surrogate pair": with(`\ud83d`), "U+2028": with("\u2028"),
		"a run of NULs": afterFirst(strings.Repeat("\x00", 5000)), "NULs after half a record": afterFirst(lines[1][:90] + strings.Repeat("\x00", 99)),
		"half a record before a whole one": afterFirst(lines[1][:len(lines[1])-30]), "no line ends": strings.ReplaceAll(with(""), "\n", ""),
		"a last line being written": with("") + lines[0][:70], "a long line": with(strings.Repeat("some words ", 300_000)),
		"a message repeated": with("") + strings.Repeat(lines[3], 3000),
	} {
		r := newRig(t)
		r.put(".claude/projects/p/a.jsonl", variant)
		if r.audit(); r.summary() != clean.summary() || len(r.coverage().Unread) > 0 {
			t.Errorf("%s: %s; unread %v", name, firstDifference(r.summary(), clean.summary()), r.coverage().Unread)
		}
	}

	linked, folder := rigAt(t, clean.home), filepath.Join(clean.home, ".claude/projects/p")
	want := clean.summary()
	check(os.Link(filepath.Join(folder, "a.jsonl"), filepath.Join(folder, "hard.jsonl")))
	check(os.Symlink(".", filepath.Join(folder, "here")))
	check(os.Symlink("loop.jsonl", filepath.Join(folder, "loop.jsonl")))
	check(exec.Command("mkfifo", filepath.Join(folder, "pipe.jsonl")).Run())
	database := clean.put(".codex/logs_1.sqlite", "")
	db := must(sql.Open("sqlite3", database))
	must(db.Exec(`CREATE TABLE logs (body)`))
	check(db.Close())
	check(exec.Command("mkfifo", database+"-wal").Run())
	vanishing := clean.put(".claude/projects/p/vanishing.jsonl", "{}")
	found := must(audit.Find(clean.home, []string{clean.home}))
	check(os.Remove(vanishing))
	check(audit.Auditor{Store: linked.store, Watcher: new(meter)}.Run(t.Context(), found))
	var unread []string
	for _, u := range linked.coverage().Unread {
		unread = append(unread, filepath.Base(u.Path))
	}
	if linked.summary() != want || !slices.Equal(unread, []string{"loop.jsonl", "pipe.jsonl", "vanishing.jsonl"}) {
		t.Errorf("%s; unread %v", firstDifference(linked.summary(), want), unread)
	}
}

func TestPastALimitTheRestIsStillAudited(t *testing.T) {
	r, v := newRig(t), fixtures.NewValues(1)
	before, beside, other := v.GitHubToken(), v.GitHubToken(), v.GitHubToken()
	deep := "a\n"
	for range 18 {
		deep = q(deep)
	}
	r.write("a", user("hi"), user(deep), user(beside))
	r.write("b", `{"a":`+strings.Repeat("[", 50_000)+q(other))
	r.put(".claude.json", `{"mcpServers":{"a":"`+v.GitHubToken())
	r.put(".codex/state_5.sqlite", "SQLite format 3\x00"+strings.Repeat("x", 9000))

	var packed bytes.Buffer
	packer := must(zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest)))
	must(packer.Write([]byte(transcript("rollout-a", []string{header, message("user", before)}))))
	blank := []byte(strings.Repeat(" ", 1<<16-1) + "\n")
	for range (ingest.MaxLine + 32<<20) / len(blank) {
		must(packer.Write(blank))
	}
	check(packer.Close())
	r.put(".codex/sessions/rollout-a.jsonl.zst", packed.String())

	r.audit()
	var reasons string
	for _, u := range r.coverage().Unread {
		reasons += filepath.Base(u.Path) + ": " + u.Reason + "\n"
	}
	for _, want := range []string{"a.jsonl: line 2 is nested deeper", ".claude.json: it is not valid JSON", "state_5.sqlite: ", "zst: it expands"} {
		if !strings.Contains(reasons, want) {
			t.Errorf("%q is not among\n%s", want, reasons)
		}
	}
	if len(r.findings()) != 3 || r.story(before) == nil || r.story(beside) == nil || r.story(other) == nil {
		t.Errorf("%d findings", len(r.findings()))
	}
}

func TestALongLogIsReadInChunksAndResumed(t *testing.T) {
	r, v := newRig(t), fixtures.NewValues(1)
	first, second := v.GitHubToken(), v.GitHubToken()
	const line, chunk = "an ordinary line of a log\n", 4 << 20
	lines := chunk/len(line) - 3
	text := first + "\n" + strings.Repeat(line, lines) + v.PrivateKey() + "\n"
	r.put(".codex/log/codex-tui.log", text)
	if r.audit(); len(r.findings()) != 2 {
		t.Errorf("%d findings", len(r.findings()))
	}
	r.sql(`DELETE FROM sightings`)
	r.put(".codex/log/codex-tui.log", text+second+"\n")
	if r.audit(); len(r.findings()) != 1 || r.story(first) != nil || r.story(second).Trail[0].Line != strings.Count(text, "\n")+1 {
		t.Errorf("%d findings, %+v", len(r.findings()), r.story(second))
	}
}

// Whatever an agent's file holds, it is read to its end or named, and nothing crashes.
func FuzzReaders(f *testing.F) {
	names := []string{
		".claude/projects/p/a.jsonl", ".codex/sessions/a.jsonl", ".claude/history.jsonl", ".codex/history.jsonl", ".claude.json", ".claude/settings.json",
		".claude/debug/a.txt", ".codex/state_5.sqlite", ".codex/sessions/a.jsonl.zst",
	}
	for i, seed := range []string{
		transcript("a", []string{use("1", "Grep", `{"path":"."}`), result("1", "a.env:1:PASSWORD=hunter2"), user("<bash-input>a</bash-input>")}),
		transcript("a", []string{header, script("1", "tools.exec_command()"), ran("a", "b@c.io"), called("g", "a", "b"), output("1", "b@c.io")}),
		`{"display":"!a","pastedContents":{"1":{"contentHash":"a"}}}`, `{"text":"!a@b.io","ts":1}`, `{"projects":{"a":{"history":[{"display":"a@b.io"}]}}}`,
		`{"permissions":{"allow":["Bash(a@b.io)"]}}`, "2026-01-01T00:00:00Z a@b.io", `{"threads":{"title":"a@b.io","item_json":{"type":"fileChange","changes":[{}]}}}`, "(\xb5/\xfd",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		r := newRig(t)
		r.put(".claude/todos/a.json", "")
		r.put(names[int(which)%len(names)], text)
		r.audit()
		if slices.ContainsFunc(r.coverage().Unread, func(u ingest.Unread) bool { return strings.Contains(u.Reason, "fault in overheard") }) {
			t.Error("a reader crashed")
		}
	})
}

func TestDamageInAStringThatIsNoTextHidesNothing(t *testing.T) {
	for _, damage := range []string{strings.Repeat("\x00", 512), `\q`} {
		r, v := newRig(t), fixtures.NewValues(1)
		token := v.GitHubToken()
		r.write("a", claude("assistant", `"message":{"content":[{"type":"thinking","thinking":"","signature":"`+v.Alnum(160)+damage+" use "+token+` now"}]}`))
		if r.audit(); r.story(token) == nil {
			t.Errorf("missed after %.4q", damage)
		}
	}
}
