package scrub

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"overheard/audit"
	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
	"overheard/internal/secret"
)

// A search is what one file holds of the targets, and how that could go.
type search struct {
	change   change
	copies   map[classify.Fingerprint]int
	sessions []string // the live ones among those whose text it is
	refused  error    // why some copy must stay
}

var (
	errLive     = errors.New("its session is running")
	errInUse    = errors.New("a running session uses it; end that, and scrub again")
	errTheirs   = errors.New("you wrote it, and the agent follows it; take the value out yourself")
	errUnplaced = errors.New("the audit saw a copy that scrub cannot place; take the value out yourself")
	errNoAgents = errors.New("it is no agent's file")
	errLinked   = errors.New("a link leads out of the agent's folder to it; name it with --path")
	errOutside  = errors.New("it is outside the agents' folders; name it with --path")
)

func (s *Scrubber) plan(ctx context.Context, t *targets) (*Plan, error) {
	p := &Plan{targets: t, Copies: map[classify.Fingerprint]int{}, Searched: s.found.Files}
	live, found, stays := liveIn(s.found), map[string]bool{}, map[classify.Fingerprint]bool{}
	var lock sync.Mutex
	if len(t.findings) > 0 {
		p.Unread = audit.EachFile(ctx, audit.Searching, s.found.Files, s.Auditor.Watcher, func() func(ingest.File) error {
			w := &worker{targets: t, live: live, stream: ingest.NewStream(audit.Agents), scanner: detect.Scanner{Custom: s.Auditor.Custom, Known: t.copied}}
			return func(file ingest.File) error {
				result, err := w.search(ctx, file)
				if err == nil && len(result.copies) == 0 && len(t.sighted[file.Path]) > 0 {
					result.refused = errUnplaced
					for _, sighting := range t.sighted[file.Path] {
						result.copies[sighting.fingerprint]++
					}
				}
				if err != nil || len(result.copies) == 0 {
					return err
				}
				left := cmp.Or(s.mustLeave(file, result.change.Agent, t, live), result.change.settle(file))
				lock.Lock()
				defer lock.Unlock()
				p.take(result, left)
				return nil
			}
		})
	}
	for _, file := range s.found.Files {
		found[file.Path] = true
	}
	for path, sightings := range t.sighted {
		if !found[path] {
			p.Left = append(p.Left, Left{path, errOutside.Error(), t.SpareLive})
			for _, sighting := range sightings {
				stays[sighting.fingerprint] = true
			}
		}
	}
	p.Findings = slices.DeleteFunc(slices.Clone(t.findings), func(f *classify.Finding) bool {
		_, onDisk := p.Copies[f.Fingerprint]
		return !onDisk && !stays[f.Fingerprint]
	})
	p.Live = slices.DeleteFunc(live, func(l Live) bool { return !t.sessions[l.Session] })
	slices.SortFunc(p.Live, func(a, b Live) int { return cmp.Compare(a.Session, b.Session) })
	slices.SortFunc(p.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(p.Left, func(a, b Left) int { return cmp.Compare(a.Path, b.Path) })
	return p, ctx.Err()
}

// take adds a file's change, unless there is a reason to leave it all.
func (p *Plan) take(result *search, leave error) {
	c, copies := &result.change, 0
	changes := leave == nil && (len(c.Edits)+len(c.Columns) > 0 || (c.Action == Update || c.Action == Delete) && result.refused == nil)
	for fingerprint, n := range result.copies {
		if !changes {
			n = 0
		}
		p.Copies[fingerprint], copies = p.Copies[fingerprint]+n, copies+n
	}
	for _, session := range result.sessions {
		p.targets.sessions[session] = true
	}
	if reason := cmp.Or(leave, result.refused); reason != nil {
		p.Left = append(p.Left, Left{c.Path, reasonOf(reason), errors.Is(reason, errLive)})
	}
	if changes {
		if c.Action == Delete {
			c.Edits, c.Columns = nil, nil
		}
		p.Files = append(p.Files, File{c.Path, c.Action, copies, *c})
	}
}

// inUse says why a running session keeps a file from being changed.
func (c Choice) inUse(file ingest.File, agent ingest.AgentName, live []Live) error {
	care, session := ingest.CareOf(audit.Agents, file)
	for _, l := range live {
		isIts := l.Agent == agent && (session == l.Session || strings.Contains(file.Path, l.Session))
		// A file that names no session may be that of any which had started by then.
		isNeeded := care.WhenIdle && (isIts || l.Agent == agent && session == "" && file.Modified.After(l.Since))
		if c.SpareLive && (isIts || isNeeded) {
			return errLive
		} else if isNeeded {
			return errInUse
		}
	}
	return nil
}

// mustLeave says why a file is not to be touched at all.
func (s *Scrubber) mustLeave(file ingest.File, agent ingest.AgentName, t *targets, live []Live) error {
	if err := t.inUse(file, agent, live); err != nil {
		return err
	}
	care, _ := ingest.CareOf(audit.Agents, file)
	switch {
	case agent == "":
		return errNoAgents
	case care.Theirs:
		return errTheirs
	case s.found.IsLinkedOut(file.Path):
		return errLinked
	case care.Delete || isCompressed(file.Path):
		return nil
	}
	handle, err := os.OpenFile(file.Path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return handle.Close()
}

// A worker searches one file after another.
type worker struct {
	*targets
	live    []Live
	stream  *ingest.Stream
	raw     ingest.Raw
	scanner detect.Scanner
}

func (w *worker) search(ctx context.Context, file ingest.File) (*search, error) {
	result := &search{change: change{Path: file.Path, Agent: file.Agent, Store: file.Store}, copies: map[classify.Fingerprint]int{}}
	if ingest.IsDatabase(file.Path) {
		result.change.Action = Update
		return result, w.searchDatabase(file, result)
	}
	sighted := slices.SortedFunc(slices.Values(w.sighted[file.Path]), func(a, b sighting) int { return cmp.Compare(a.Offset, b.Offset) })
	var marks []int64
	for _, sighting := range sighted {
		marks = append(marks, sighting.Offset)
	}
	err := w.raw.Blocks(file, 0, detect.SieveOverlap, func(offset int64, block secret.Text) bool {
		w.sieve.Each(block, func(at int) { marks = append(marks, offset+int64(at)) })
		return ctx.Err() == nil
	})
	if err != nil || len(marks) == 0 && !w.sieve.CatchesAll() {
		return result, err
	}
	slices.Sort(marks)

	defer w.stream.Close()
	_, err = w.stream.Open(file, ingest.Checkpoint{}, true)
	emit := func(event *ingest.Event) {
		end := event.Offset + int64(event.Text.Len())
		if w.unsentOnly && event.Sent {
			return
		}
		if at, _ := slices.BinarySearch(marks, event.Offset); at < len(marks) && marks[at] < end || w.sieve.CatchesAll() {
			w.searchEvent(event, between(sighted, event.Offset, end), result)
		}
	}
	for err == nil && ctx.Err() == nil {
		err = w.stream.Next(emit)
	}
	if result.change.Agent = w.stream.Checkpoint().Agent; errors.Is(err, io.EOF) {
		err = nil
	}
	return result, err
}

func between(sighted []sighting, start, end int64) []sighting {
	from := func(offset int64) int {
		at, _ := slices.BinarySearchFunc(sighted, offset, func(s sighting, offset int64) int { return cmp.Compare(s.Offset, offset) })
		return at
	}
	return sighted[from(start):from(end)]
}

func (w *worker) redact(text secret.Text) ([]byte, []detect.Removal) {
	return w.scanner.Redact(text, detect.Redaction{Exact: w.exact, Name: func(value secret.Value) string { return string(w.nameOf(value)) }})
}

// admit counts the copies in a session's text, and reports whether they may go.
func (w *worker) admit(session string, removed []detect.Removal, result *search) bool {
	for _, removal := range removed {
		result.copies[classify.Fingerprint(removal.Name)]++
	}
	if len(removed) == 0 || !slices.ContainsFunc(w.live, func(l Live) bool { return l.Session == session }) {
		return len(removed) > 0
	}
	if result.sessions = append(result.sessions, session); w.SpareLive {
		result.refused = cmp.Or(result.refused, errLive)
	}
	return !w.SpareLive
}

func (w *worker) searchEvent(event *ingest.Event, sighted []sighting, result *search) {
	before := event.Text.Reveal()
	after, removed := w.redact(event.Text)
	// A cut-off copy can outlast every whole one, and then only its place is known.
	for _, s := range sighted {
		start := int(s.Offset - event.Offset)
		end := min(start+s.Size, len(before))
		if piece := string(before[start:end]); !w.recalled[s.fingerprint] && !strings.ContainsAny(piece, "\"\\\n") && (after == nil || piece == string(after[start:end])) {
			if after == nil {
				after = slices.Clone(before)
			}
			copy(after[start:end], detect.Replacement(string(s.fingerprint), end-start))
			removed = append(removed, detect.Removal{Start: start, End: end, Name: string(s.fingerprint)})
		}
	}
	if !w.admit(event.Session, removed, result) {
		return
	}
	edits, refused := w.stream.Edits(event, after)
	for _, e := range edits {
		result.change.Edits = append(result.change.Edits, edit{e.Offset, e.Old.Reveal(), e.New.Reveal()})
	}
	result.refused = cmp.Or(refused, result.refused)
}
