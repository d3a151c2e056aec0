package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"overheard/audit"
	"overheard/guard/logbook"
	"overheard/ingest"
	"overheard/internal/config"
	"overheard/scrub"
)

// chores are done after a hook has answered, as a client writes its files only then.
type chores struct {
	running sync.WaitGroup
	hurry   chan struct{}
	// editing keeps two from changing a file at once.
	editing sync.Mutex
}

// soon are the pauses between tries at a file that a client is about to write.
var soon = []time.Duration{50 * time.Millisecond, 150 * time.Millisecond, 400 * time.Millisecond, time.Second, 4 * time.Second, 25 * time.Second}

// after tries a chore after each pause, until it is done.
func (c *chores) after(pauses []time.Duration, try func() (done bool)) {
	c.running.Go(func() {
		for _, pause := range pauses {
			select {
			case <-time.After(pause):
				if try() {
					return
				}
			case <-c.hurry:
				try()
				return
			}
		}
	})
}

func (c *chores) finish() {
	close(c.hurry)
	c.running.Wait()
}

// Soon tries a change to the client's files for half a minute, until it is done.
func (c *Call) Soon(try func() (done bool)) {
	c.guard.chores.after(soon, func() bool {
		c.guard.chores.editing.Lock()
		defer c.guard.chores.editing.Unlock()
		return try()
	})
}

func leftovers(files config.Files) string { return filepath.Join(files.Guard, "leftovers") }

func (c *Call) leftoverPrefix() string { return fmt.Sprintf("%x", c.Seal(c.Session)[:8]) }

// RemoveAtTurnEnd notes a temporary folder, with a link that outlasts this process.
func (c *Call) RemoveAtTurnEnd(folder string) error {
	link := filepath.Join(leftovers(c.guard.files), c.leftoverPrefix()+filepath.Base(folder))
	_ = os.Remove(link)
	return errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(folder, link))
}

// RemoveLeftovers removes the temporary folders of every session.
func RemoveLeftovers(files config.Files) { removeLeftovers(files, "") }

func removeLeftovers(files config.Files, prefix string) {
	entries, _ := os.ReadDir(leftovers(files)) // there is none at first
	for _, entry := range entries {
		link := filepath.Join(leftovers(files), entry.Name())
		if folder, err := os.Readlink(link); err == nil && strings.HasPrefix(entry.Name(), prefix) && os.RemoveAll(folder) == nil {
			_ = os.Remove(link)
		}
	}
}

// EndTurn tidies up, and looks for the last time for copies of what was withheld.
func (c *Call) EndTurn() {
	removeLeftovers(c.guard.files, c.leftoverPrefix())
	c.session.weak.forget(func(string) bool { return true })
	c.scrub(true)
}

// scrubLater removes the copies that the client keeps of what the model did not get.
// Where a value went into a call there may be no name beside it to know a weak one by.
func (c *Call) scrubLater(hits []hit, wasResolved bool) {
	c.session.Lock()
	for i := range hits {
		value := hits[i].Value
		c.session.withheld[value.Reveal()] = scrub.Named{Value: value, Fingerprint: hits[i].about.Fingerprint, Bare: wasResolved || c.session.withheld[value.Reveal()].Bare}
	}
	c.session.Unlock()
	c.scrub(false)
}

func (c *Call) scrub(isLast bool) {
	s, origin := c.session, c.Origin
	s.Lock()
	defer s.Unlock()
	if c.IsRehearsal() || c.Copies == nil || len(s.withheld) == 0 {
		return
	}
	s.round++
	round, tries := s.round, 0
	c.Soon(func() bool {
		s.Lock()
		values, isReplaced := slices.Collect(maps.Values(s.withheld)), s.round != round
		if tries++; tries == len(soon) && isLast && !isReplaced {
			clear(s.withheld)
		}
		s.Unlock()
		if isReplaced { // a later round has these values too
			return true
		}
		found := &ingest.Finder{Agents: audit.Agents}
		for _, path := range origin.Copies() {
			_ = found.Add(path) // most need not exist
		}
		if err := scrub.Unsent(context.Background(), found, values); err != nil && tries == len(soon) {
			_ = logbook.Add(c.guard.files, logbook.Entry{Action: logbook.Failed, Client: origin.Client, Detail: "a copy stays on disk, which 'overheard scrub' removes: " + err.Error()})
		}
		return false
	})
}
