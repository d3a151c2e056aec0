package store_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"overheard/classify"
	"overheard/detect"
	"overheard/fixtures"
	"overheard/ingest"
	"overheard/report"
	"overheard/store"
	"overheard/triage"
)

func TestASightingComesBackAsItWasGiven(t *testing.T) {
	r, o := newRig(t), credential(fixtures.NewValues(1).GitHubToken())
	o.Field, o.Project, o.Via, o.Origin, o.Server, o.Label, o.Context = "field", "project", "via", "origin", "server", "label", "context"
	o.Record, o.Call, o.Script, o.Source, o.Role = -1, 1<<62, -1<<63, 4, ingest.MCPResponse
	o.Written, o.PastHooks, o.Echo, o.Inner, o.Duplicate, o.Temporary, o.Undelivered, o.Mixed, o.OnDisk = true, true, true, true, true, true, true, true, true
	update := reading("a", address(1), o)
	update.Observations[0].Offset, update.Observations[1].Time = 1<<40, time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC) // both step backwards
	want := update.Observations[1].Sighting
	r.add(update)

	view := open(t, r.paths).view()
	story := must(view.ByValue(o.Value))
	got := story.Trail[0].Sighting
	if want.File = got.File; !reflect.DeepEqual(got, want) || got.File.Path != update.File.Path {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if digest := o.Value.Digest(); must(view.Digests(story))[0].Reveal() != string(digest[:]) {
		t.Error("the digest is another")
	}
}

func TestUpdatesCanBePreparedWhileOthersAreAdded(t *testing.T) {
	const files, each = 6, 5000 // more than a batch, and than a page
	r, values := newRig(t), fixtures.NewValues(1)
	var shared []classify.Observation
	for i := range each {
		token := credential(values.GitHubToken())
		token.Label = fmt.Sprint("TOKEN_", i)
		shared = append(shared, token)
	}
	w, prepared := r.writer(), make(chan *store.Update)
	defer w.Close()
	var workers sync.WaitGroup
	for file := range files {
		workers.Go(func() {
			var observations []classify.Observation
			for i := range each {
				observations = append(observations, shared[i], address(file*each+i))
			}
			update := reading(fmt.Sprint(file), observations...)
			w.Prepare(update)
			prepared <- update
		})
	}
	for range files {
		w.Add(<-prepared)
		check(w.Commit())
	}
	workers.Wait()

	view, labels := open(t, r.paths).view(), map[string]int{}
	for _, f := range must(view.Credentials()) {
		if f.Sessions == files && f.Value.Length == shared[0].Value.Len() {
			labels[f.Label]++
		}
	}
	var facts report.Facts
	check(facts.CountIn(view, nil))
	if pending := must(must(w.Recall(store.Pending)).Leads(false)); len(labels) != each || len(pending) != each || facts.Emails.Counted != files*each {
		t.Errorf("%d credentials, %d leads and %d addresses", len(labels), len(pending), facts.Emails.Counted)
	}
}

func TestARewriteKeepsWhatWasEditedOutAndDropsAHalfLine(t *testing.T) {
	r := newRig(t)
	update := reading("a", address(1), address(2), address(3))
	update.Checkpoint.Offset = 150
	r.add(update)

	killed := r.writer()
	update = reading("a")
	update.Start, update.Last = ingest.Rewritten, false
	killed.Add(update)
	check(killed.Commit())
	killed.Close()
	if n := len(must(r.view().Findings(detect.Email))); n != 3 {
		t.Errorf("an audit that stopped left %d findings", n)
	}

	update = reading("a", address(2))
	update.Start = ingest.Resumed
	r.add(update)
	view := r.view()
	gone, moved, half := must(view.ByValue(address(1).Value)), must(view.ByValue(address(2).Value)), must(view.ByValue(address(3).Value))
	if gone.OnDisk || len(moved.Trail) != 1 || !moved.OnDisk || half != nil {
		t.Errorf("got %+v, %+v and %+v", gone, moved, half)
	}
}

func TestAnAddressThatIsAPasswordCountsOnce(t *testing.T) {
	r := newRig(t)
	r.add(reading("a", address(1)))
	r.add(reading("b", credential(address(1).Value.Reveal())))
	if all := must(r.view().Findings(detect.Credential, detect.Email)); len(all) != 1 || all[0].Kind != detect.Credential || all[0].Sessions != 2 {
		t.Errorf("got %+v", all)
	}
}

func TestWhatIsKeptIsMaskedAgain(t *testing.T) {
	const words = "walnut-grove-marmalade"
	r, o := newRig(t), credential(fixtures.NewValues(1).GitHubToken())
	o.Role, o.Origin = ingest.Shell, "login "+words
	r.add(reading("a", o))
	stored := func() (all []byte) {
		view := r.view()
		check(new(report.Facts).CountIn(view, nil))
		view.Close()
		for _, path := range must(filepath.Glob(r.paths.Database + "*")) {
			all = append(all, must(os.ReadFile(path))...)
		}
		return all
	}
	if !bytes.Contains(stored(), []byte(words)) {
		t.Fatal("the words were never stored")
	}
	r.add(reading("b", credential(words)))
	all, digest := stored(), sha256.Sum256([]byte(words))
	if bytes.Contains(all, []byte(words)) || bytes.Contains(all, digest[:]) {
		t.Error("the value is still in the database")
	}
}

func TestWhenAResultIsDerivedAgain(t *testing.T) {
	r, token := newRig(t), credential(fixtures.NewValues(1).JWT(48*time.Hour))
	expires := detect.Describe(token.Value).Expires
	r.add(reading("a", address(1), token))
	at := func(now time.Time) *store.View { return must(r.View(store.Query{Config: classify.Config{Now: now}})) }
	derives := func(view *store.View) (derived bool) {
		defer view.Close()
		must(view.Keep("test", detect.Credential, func() (int, error) {
			derived = true
			return 1, nil
		}))
		return derived
	}
	decide := func(kind detect.Kind, decision classify.Decision) {
		view := r.view()
		must(triage.Set(must(view.Desk()), []classify.Fingerprint{must(view.Findings(kind))[0].Fingerprint}, decision, ""))
	}
	expect := func(when string, want bool, view *store.View) {
		t.Helper()
		if derives(view) != want {
			t.Errorf("%s: derived is not %v", when, want)
		}
	}
	expect("at first", true, r.view())
	expect("in another process", false, open(t, r.paths).view())
	r.add()
	expect("after an audit with nothing new", false, r.view())
	grown := reading("a")
	grown.Start, grown.Sources = ingest.Resumed, []classify.Source{{Key: 1, Session: "a"}}
	r.add(grown, reading("without findings"))
	expect("after files have grown by no sighting", false, r.view())
	expect("with a scope that covers all", false, must(r.View(store.Query{Scope: store.Scope{"/transcripts"}, Config: classify.Config{Now: start}})))
	decide(detect.Email, "role")
	expect("after a review of another kind", false, r.view())
	decide(detect.Credential, "real")
	old := r.view()
	r.add(reading("b", address(2)))
	expect("after a verdict", true, old)

	w := r.writer()
	w.Add(reading("c", address(3)))
	expect("after an outdated view, and while an audit writes", true, r.view())
	w.Close()

	derives(at(expires.Add(-time.Hour)))
	expect("just before a token expires", false, at(expires.Add(-time.Second)))
	expect("just after", true, at(expires.Add(time.Second)))
	expect("with the clock set back", true, at(expires.Add(-time.Second)))
}

func TestAFileWithNoSightingCanChangeAFinding(t *testing.T) {
	r, spilled, typed := newRig(t), credential(fixtures.NewValues(1).GitHubToken()), credential(fixtures.NewValues(2).GitHubToken())
	spilled.Source, spilled.Sent = 1, false
	typed.Role, typed.Provisional, typed.Sent = ingest.Shell, true, false
	early := reading("a", spilled, typed)
	early.Sessions = nil
	r.add(early)
	expect := func(after string, sent int, project string) {
		t.Helper()
		view := r.view()
		defer view.Close()
		findings := must(view.Credentials())
		for _, f := range findings {
			if f.ReachedModel {
				sent--
			}
		}
		if sent != 0 || strings.Join(findings[0].Projects, "") != project {
			t.Errorf("after %s: %+v", after, findings[0])
		}
	}
	expect("the first audit", 0, "")

	call := reading("b")
	call.Sources = []classify.Source{{Key: 1, Role: ingest.Shell, Via: "Bash", Sent: true}}
	r.add(call)
	expect("the call that spilled one", 1, "")

	fork := reading("c")
	fork.Checkpoint.Resent = ingest.Resent{Session: ingest.SessionKey("a"), Offset: 1000}
	r.add(fork)
	expect("a fork that sent the other", 2, "")

	rest := reading("a")
	rest.First, rest.Sessions[0].Folder = false, "/code/api"
	r.add(rest)
	expect("the record that names the project", 2, "/code/api")
}

func TestDamageIsAnError(t *testing.T) {
	r := newRig(t)
	r.add(reading("a", address(1)))
	r.sql(`UPDATE sightings SET body = substr(body, 2)`)
	if _, err := r.view().Findings(detect.Email); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsToldOfWhenOnlyAPartOfABatchIsWanted(t *testing.T) {
	r := newRig(t)
	for file := range 12 {
		observations := []classify.Observation{credential("one and the same")}
		for i := range 1 + 50*min(11-file, 1) {
			observations = append(observations, address(i))
		}
		r.add(reading(fmt.Sprint("file ", file), observations...))
	}
	r.sql(`UPDATE sightings SET body = substr(body, 2) WHERE id = (SELECT max(id) FROM sightings)`)
	if _, err := r.view().Findings(detect.Credential); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}
