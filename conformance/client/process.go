//go:build conformance && linux

package client

import (
	"bytes"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"overheard/conformance/model"
)

// A Process is a client in the middle of a turn.
type Process struct {
	t      *testing.T
	model  *model.Server
	cmd    *exec.Cmd
	output bytes.Buffer
	exited chan struct{}
	err    error
}

// A Result is what came of a turn.
type Result struct {
	model.Record
	Session string
	// Output is what the client printed.
	Output string
}

// Start begins a turn. A client plays one at a time.
func (c *Client) Start(turn Turn) *Process {
	c.t.Helper()
	c.model.Play(turn.Script...)
	turn.Flags = append(turn.Flags, c.Flags...)
	p := &Process{t: c.t, model: c.model, exited: make(chan struct{})}
	words := slices.Concat(c.Within, []string{c.program}, c.dialect.arguments(turn))
	p.cmd = c.Command(words[0], words[1:]...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		c.t.Fatal(err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	c.t.Cleanup(func() { <-p.exited })
	return p
}

// Reach returns once the client waits at the gate.
func (p *Process) Reach(gate *model.Gate) {
	p.t.Helper()
	select {
	case <-gate.Reached():
	case <-p.exited:
		p.t.Fatalf("the client ended before the gate: %v\n%s", p.err, &p.output)
	}
}

// Both clients name the session in their first line of JSON.
var sessionField = regexp.MustCompile(`"(?:session|thread)_id":"([^"]+)"`)

// Wait returns when the turn has ended, well or not.
func (p *Process) Wait() Result {
	<-p.exited
	result := Result{Record: p.model.Record(), Output: p.output.String()}
	if match := sessionField.FindSubmatch(p.output.Bytes()); match != nil {
		result.Session = string(match[1])
	}
	return result
}

// Finish is Wait, but fails the test unless the whole script was played and nothing was refused.
func (p *Process) Finish() Result {
	p.t.Helper()
	result := p.Wait()
	if p.err != nil || result.Session == "" || result.Unplayed > 0 || len(result.Refusals) > 0 {
		p.t.Fatalf("the turn failed: error %v, %d steps unplayed, refusals %q\n%s",
			p.err, result.Unplayed, result.Refusals, &p.output)
	}
	return result
}

// Kill gives the client no chance to tidy up.
func (p *Process) Kill() Result {
	p.t.Helper()
	if err := p.cmd.Cancel(); err != nil {
		p.t.Fatal(err)
	}
	return p.Wait()
}
