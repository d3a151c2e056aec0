// Package wire is all that the hook program knows: how to reach the resident
// process, and what to answer when it cannot. It must stay quick to start.
package wire

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Patience is how long a hook waits for the resident process. The clients are told to wait twice as long, as they let a late hook's call through.
const Patience = 15 * time.Second

// The programs, which are installed side by side.
const (
	Program     = "overheard"
	HookProgram = "overheard-hook"
)

// A Verb says what a request asks for.
type Verb string

// The verbs.
const (
	Hook   Verb = "hook"   // answer a client's payload
	Filter Verb = "filter" // redact the next part of a command's output
	Put    Verb = "put"    // take a value, and give its placeholder
	Read   Verb = "read"   // give the text of the file that Body names, with placeholders
	Stop   Verb = "stop"
)

// A ClientName is how a hook's command spells the client that runs it.
type ClientName string

// The clients.
const (
	Claude ClientName = "claude"
	Codex  ClientName = "codex"
	Cursor ClientName = "cursor"
)

// A Request goes to the resident process.
type Request struct {
	Verb Verb
	// Build is that of the program which the sender would start. Another one steps down.
	Build string
	Body  []byte

	// For Hook.
	Client ClientName
	Event  Event
	Env    []string

	// For Filter. Before is the output that led up to Body, and Last says that no more is to be waited for.
	Session string
	Before  []byte
	Last    bool
}

// A Reply answers a request.
type Reply struct {
	Body []byte
	// Taken is how many bytes of a Filter's text the Body stands for. The rest has to be sent again with what follows it.
	Taken int
	// Failure says why there is no answer.
	Failure string
	// Leaving asks for the request to go to a new process.
	Leaving bool
}

// A Line carries requests one way and replies the other.
type Line struct {
	*gob.Encoder
	*gob.Decoder
}

// NewLine speaks over a connection, or two pipes.
func NewLine(in io.Reader, out io.Writer) Line { return Line{gob.NewEncoder(out), gob.NewDecoder(in)} }

func (l Line) ask(request *Request) (reply Reply, err error) {
	if err = l.Encode(request); err == nil {
		err = l.Decode(&reply)
	}
	return reply, err
}

func (r Reply) err() error {
	if r.Failure == "" {
		return nil
	}
	return errors.New(r.Failure)
}

// Sibling returns the path of one of the programs, beside the running one.
func Sibling(program string) string {
	self, _ := os.Executable() // without it, the program is missed where it is needed
	resolved, _ := filepath.EvalSymlinks(self)
	return filepath.Join(filepath.Dir(cmp.Or(resolved, self)), program)
}

// Build tells the main program as it is installed now from any other.
func Build() (string, error) {
	info, err := os.Stat(Sibling(Program))
	if err != nil {
		return "", fmt.Errorf("%s is missing", Sibling(Program))
	}
	return fmt.Sprint(Sibling(Program), info.Size(), info.ModTime().UnixNano()), nil
}
