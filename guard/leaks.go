package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"overheard/audit"
	"overheard/classify"
	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/ingest"
	"overheard/internal/secret"
)

// A watch follows a transcript for the values that went round the hooks.
type watch struct {
	reading    sync.Mutex
	transcript string
	checkpoint ingest.Checkpoint

	// These two are under the session's lock.
	told   map[classify.Fingerprint]bool
	untold Values // which the user has heard of, and the model not yet
}

// Leak words what user and model are told when it is too late.
func Leak(values Values) string {
	return fmt.Sprintf("overheard: a credential has reached the model by a route that no hook can close: %v. "+
		"It has leaked and has to be rotated. Do not repeat it.", values)
}

// expect marks values that no one needs to be told of.
func (c *Call) expect(values Values) (fresh Values) {
	c.session.Lock()
	defer c.session.Unlock()
	for _, about := range values {
		if !c.session.watch.told[about.Fingerprint] {
			c.session.watch.told[about.Fingerprint], fresh = true, append(fresh, about)
		}
	}
	return fresh
}

func credentials(hits []hit) Values {
	return valuesOf(slices.DeleteFunc(hits, func(h hit) bool { return h.Kind != detect.Credential }))
}

// Leaked returns the credentials in a text that the model has been sent, and logs them.
func (c *Call) Leaked(text []byte, route string) Values {
	values := credentials(c.find(text, text))
	if len(values) > 0 {
		c.expect(values)
		c.Log(logbook.Leaked, route, values)
	}
	return values
}

// Watch returns the credentials that the transcript shows to have been sent since it last looked. At
// the end of a turn only the user can be told, so those are returned again for the model at the next prompt.
func (c *Call) Watch(canTellModel bool) (forUser, forModel Values) {
	w := &c.session.watch
	w.reading.Lock()
	defer w.reading.Unlock()
	if w.transcript != c.Transcript && !canTellModel { // a first reading may be long, so no prompt waits for it
		w.transcript, w.checkpoint = c.Transcript, ingest.Checkpoint{}
		c.recallTold()
	}
	if found := (&ingest.Finder{Agents: audit.Agents}); w.transcript != "" && found.Add(w.transcript) == nil && len(found.Files) == 1 {
		forUser = c.follow(w, found.Files[0])
	}
	c.session.Lock()
	defer c.session.Unlock()
	if w.untold = append(w.untold, forUser...); canTellModel {
		forModel, w.untold = w.untold, nil
	}
	return forUser, forModel
}

// recallTold takes over what an earlier resident process has told this session.
func (c *Call) recallTold() {
	entries, _ := logbook.Read(c.guard.files) // then it is told again
	session := c.scanner.MaskID(secret.Of(c.Session))
	for _, entry := range entries {
		if entry.Session == session && (entry.Action == logbook.Leaked || entry.Action == logbook.Passed) {
			c.expect(entry.Values)
		}
	}
}

func (c *Call) follow(w *watch, file ingest.File) (leaked Values) {
	// A record may count as sent only once later ones are read. What lies far back is for an audit to tell.
	const overlap, recent = 1 << 20, 32 << 20
	from := max(w.checkpoint.Offset-overlap, file.Size-recent)
	stream := ingest.NewStream(audit.Agents)
	defer stream.Close()
	_, err := stream.Open(file, w.checkpoint, false)
	for err == nil {
		err = stream.Next(func(e *ingest.Event) {
			if e.Offset < from || e.Provisional || !e.Sent && !e.HasParts() {
				return
			}
			text := e.Text.Reveal()
			sent := slices.DeleteFunc(c.judge(text, c.match(text)), func(h hit) bool {
				meaning := e.MeaningOf(ingest.Span{Start: h.Start, End: h.End})
				return !meaning.Sent || meaning.Written || !h.isSure()
			})
			if fresh := c.expect(credentials(sent)); len(fresh) > 0 {
				c.Log(logbook.Leaked, c.Mask(e.Via), fresh)
				leaked = append(leaked, fresh...)
			}
		})
		err = cmp.Or(err, c.Context.Err())
	}
	if errors.Is(err, io.EOF) {
		w.checkpoint = stream.Checkpoint()
	}
	return leaked
}
