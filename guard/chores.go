package guard

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"overheard/audit"
	"overheard/guard/logbook"
	"overheard/ingest"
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

// AtTurnEnd leaves a chore for the end of the turn, or of the guard.
func (c *Call) AtTurnEnd(do func()) {
	c.session.Lock()
	defer c.session.Unlock()
	c.session.atTurnEnd = append(c.session.atTurnEnd, do)
}

// EndTurn does those chores, and looks for the last time for copies of what was withheld.
func (c *Call) EndTurn() {
	c.session.endTurn()
	c.scrub(true)
}

func (s *session) endTurn() {
	s.Lock()
	chores := s.atTurnEnd
	s.atTurnEnd = nil
	s.Unlock()
	for _, do := range chores {
		do()
	}
}

// scrubLater removes the copies that the client keeps of what the model did not get.
func (c *Call) scrubLater(hits []hit) {
	c.session.Lock()
	for i := range hits {
		c.session.withheld[hits[i].Value.Reveal()] = scrub.Named{Value: hits[i].Value, Fingerprint: hits[i].about.Fingerprint}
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
