//go:build conformance && linux

package client

import (
	"time"

	"overheard/conformance/model"
	"overheard/internal/terminal"
)

// A Screen is a client on a terminal.
type Screen struct {
	*Client
	terminal *terminal.Terminal
}

// Open starts a session on a terminal, which lasts as long as the test.
func (c *Client) Open() *Screen {
	c.t.Helper()
	c.model.Play()
	arguments, ready := c.dialect.interactive(c)
	cmd := c.Command(c.program, append(arguments, c.Flags...)...)
	cmd.SysProcAttr.Setpgid = false // it gets a session of its own
	term, err := terminal.Start(cmd)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		_ = cmd.Cancel()
		term.Close()
	})
	s := &Screen{c, term}
	s.press("", ready)
	return s
}

func (s *Screen) press(keys, until string) {
	s.t.Helper()
	if err := s.terminal.Press(keys, until); err != nil {
		s.t.Fatal(err)
	}
}

// Enter types a line, and returns what the model was sent by the time that the screen shows a text.
func (s *Screen) Enter(line, until string, script ...model.Step) model.Record {
	s.t.Helper()
	const pause = 400 * time.Millisecond // keys that come sooner are taken for a paste
	s.model.Play(script...)
	for _, keys := range []string{line[:1], line[1:]} {
		time.Sleep(pause)
		s.press(keys, "")
	}
	time.Sleep(pause)
	s.press("\r", until)
	return s.model.Record()
}

// Clear empties the line that is being typed, into which Claude Code puts a blocked prompt back.
func (s *Screen) Clear() { s.press("\x15", "") }

// Text returns what is to be seen now.
func (s *Screen) Text() string {
	_, text := s.terminal.Output()
	return text
}

// All returns all that the client has written.
func (s *Screen) All() string {
	all, _ := s.terminal.Output()
	return all
}
