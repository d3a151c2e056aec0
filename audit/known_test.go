package audit_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"overheard/audit"
	"overheard/classify"
	"overheard/fixtures"
	"overheard/internal/secret"
)

func TestBareCopiesCountInFilesAuditedEarlier(t *testing.T) {
	r, password := newRig(t), fixtures.NewValues(1).Password()
	r.write("a", user("try "+password+" or postgres"))
	if r.audit(); len(r.findings()) != 0 {
		t.Fatal("a bare value was found by rule")
	}
	named := r.write("b", use("1", "Read", `{"file_path":".env"}`), result("1", "DB_PASSWORD="+password+"\nPG_PASSWORD=postgres"))
	r.audit()
	if story := r.story(password); r.labels(password) != "prompt|prompt||never|sent" || story.Sessions != 2 || story.Type != "Password" || story.Label != "DB_PASSWORD" {
		t.Errorf("got %+v", story.Finding)
	}
	if story := r.story("postgres"); len(story.Trail) != 1 || story.Channel != "read" {
		t.Errorf("a weak value spread: %+v", story.Finding)
	}

	// The value is read back from the bare copy, and then from nowhere.
	check(os.Remove(named))
	bare := r.write("c", use("1", "mcp__gateway__send", `{"to":"`+password+`"}`))
	if r.audit(); r.story(password).Gateway != "call" {
		t.Error("a later copy was missed")
	}
	check(os.Remove(bare))
	r.write("a", user("gone"))
	r.audit()
	r.write("d", user(password))
	if r.audit(); r.story(password).OnDisk {
		t.Error("a value with no copy left was still known")
	}
	r.write("e", user("password="+password))
	if r.audit(); r.story(password).Sessions != 5 {
		t.Errorf("found by rule again, it has %d sessions", r.story(password).Sessions)
	}
}

func TestCutOffCopiesBelongToTheFinding(t *testing.T) {
	r, v := newRig(t), fixtures.NewValues(1)
	stripe, key := v.StripeKey(), v.PrivateKey()
	lines := strings.Split(key, "\n")
	r.write("a", user(stripe[:60]), user(strings.Join(lines[:5], "\n")))
	r.audit()
	cut := r.story(stripe[:60]).Fingerprint
	r.write("b", says(stripe), says(key), claude("last-prompt", `"lastPrompt":"`+stripe[:30]+`…"`))
	r.audit()
	view := r.view()
	defer view.Close()
	whole := r.story(stripe)
	if len(r.findings()) != 2 || len(whole.Trail) != 3 || whole.Channel != "prompt" || must(view.ByFingerprint(cut)).Fingerprint != whole.Fingerprint {
		t.Errorf("%d findings, %+v", len(r.findings()), whole)
	}
}

// Values are named in one place and copied to others, in transcripts and stores
// that appear in any order and grow to any byte.
func TestKnownValuesDoNotDependOnTheRoute(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, v, r := rand.New(rand.NewPCG(seed, 1)), fixtures.NewValues(seed), newRig(t)
			texts, values := make([][]string, 6), []string{v.Password(), v.Hex(32), v.StripeKey(), "Harbor&Maple-" + v.Hex(4), v.Alnum(6) + `"\` + v.Alnum(6)}
			for _, value := range values {
				encoded := base64.StdEncoding.EncodeToString([]byte(value))
				named := []string{"DB_PASSWORD='" + value + "'", "password: " + encoded, "/a?password=" + url.QueryEscape(value)}[random.IntN(3)]
				for _, text := range []string{named, "so " + value + " it is", "then " + encoded, "cut " + value[:len(value)*3/4] + "…"} {
					at := random.IntN(len(texts))
					texts[at] = append(texts[at], text)
				}
			}
			full := map[string]string{".claude/debug/a.txt": strings.Join(texts[0], "\n") + "\n", ".claude/history.jsonl": ""}
			for _, text := range texts[1] {
				full[".claude/history.jsonl"] += `{"display":` + q(text) + `,"timestamp":1777000000000}` + "\n"
			}
			for i, lines := range texts[2:] {
				for j := range lines {
					lines[j] = user(lines[j])
				}
				full[fmt.Sprintf(".claude/projects/p/s%d.jsonl", i)] = transcript(fmt.Sprint("s", i), lines)
			}
			names, shown := slices.Sorted(maps.Keys(full)), map[string]int{}
			for range 12 {
				name := names[random.IntN(len(names))]
				shown[name] += random.IntN(len(full[name]) - shown[name] + 1)
				r.put(name, full[name][:shown[name]])
				r.audit()
			}
			for _, name := range names {
				r.put(name, full[name])
			}
			r.audit()
			fresh := rigAt(t, r.home)
			if fresh.audit(); r.snapshot(false) != fresh.snapshot(false) {
				t.Error(firstDifference(r.snapshot(false), fresh.snapshot(false)))
			}
			for _, value := range values {
				if story := fresh.story(value); story == nil || len(story.Trail) < 3 {
					t.Errorf("%s: %+v", value, story)
				}
			}
		})
	}
}

// A large file is searched in sections of 64 MiB, on several cores.
func TestASearchFindsAValueAcrossTheEdgeOfASection(t *testing.T) {
	const edge = 64 << 20
	r, password := newRig(t), fixtures.NewValues(1).Password()
	path, filler := r.write("a"), transcript("a", []string{user(strings.Repeat("nothing to see ", 4000))})
	record := transcript("a", []string{user("try " + password)})
	before := edge - strings.Index(record, password) - len(password)/2
	text := strings.Repeat(filler, before/len(filler)) + strings.Repeat("\n", before%len(filler)) + record + strings.Repeat(filler, edge/len(filler)+1)
	check(os.WriteFile(path, []byte(text), 0o600))
	traces, _, err := audit.Auditor{Watcher: new(meter)}.Search(t.Context(), must(audit.Find(r.home, []string{path})), []secret.Value{secret.New(password)}, classify.Filter{})
	if err != nil || len(traces[0].Trail) != 1 || traces[0].Trail[0].Offset != int64(edge-len(password)/2) {
		t.Errorf("got %v and %d sightings", err, len(traces[0].Trail))
	}
}
