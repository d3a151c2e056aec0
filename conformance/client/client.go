//go:build conformance && linux

package client

import (
	"strings"

	"overheard/conformance/model"
)

// A Client is an agent installed on a machine, with a model to talk to.
type Client struct {
	*Machine
	// Agent is overheard's name for it.
	Agent string

	// Within is a command line that the client's own is added to.
	Within []string
	// Flags go with every turn.
	Flags []string

	program string
	model   *model.Server
	dialect dialect
}

// A dialect is what differs between the clients.
type dialect interface {
	arguments(Turn) []string
	readFile(path string) model.Step
	// interactive prepares a session on a terminal, and returns its arguments and what its first screen shows.
	interactive(*Client) (arguments []string, ready string)
	addServer(c *Client, name, url string)
	// transcript and liveMarkers are patterns below the home.
	transcript(session string) string
	liveMarkers() string
}

// A Turn is one prompt and all that the model does about it.
type Turn struct {
	// Session is resumed, or forked if Fork is set. Empty starts a new one.
	Session string
	Fork    bool
	Flags   []string
	// Unapproved leaves Claude Code's tools to its permission rules.
	Unapproved bool
	Prompt     string
	Script     []model.Step
}

// ReadFile is the step by which this client's model reads a file.
func (c *Client) ReadFile(path string) model.Step { return c.dialect.readFile(path) }

// ModelHost returns the host and port of its model.
func (c *Client) ModelHost() string { return strings.TrimPrefix(c.model.URL, "http://") }

// AddServer gives the client an MCP server.
func (c *Client) AddServer(name, url string) { c.dialect.addServer(c, name, url) }

// Transcript returns the path of a session's main file.
func (c *Client) Transcript(session string) string {
	c.t.Helper()
	paths := c.Glob(c.dialect.transcript(session))
	if len(paths) != 1 {
		c.t.Fatalf("session %s has the transcripts %q, want one", session, paths)
	}
	return paths[0]
}

// LiveMarkers returns the files by which running clients announce their sessions.
func (c *Client) LiveMarkers() []string { return c.Glob(c.dialect.liveMarkers()) }

// Run plays a turn, and fails the test unless all of it went well.
func (c *Client) Run(turn Turn) Result {
	c.t.Helper()
	return c.Start(turn).Finish()
}
