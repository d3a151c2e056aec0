package logbook

import (
	"strings"
	"time"

	"overheard/internal/config"
)

// A Request is what the log has of one that a sandboxed command made. It has no query, header or body.
type Request struct {
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Profile string    `json:"profile"`
	Allowed bool      `json:"allowed"`
	Method  string    `json:"method"`
	Host    string    `json:"host"`
	Path    string    `json:"path"`
	Secrets []string  `json:"secrets"`
	Reason  string    `json:"reason"`
	// NeedsRule says that a rule would let it through.
	NeedsRule bool `json:"needs_rule"`
}

// String has all but the time and the outcome.
func (r Request) String() string {
	return strings.TrimSuffix(r.Method+" "+r.Host+r.Path+" with "+strings.Join(r.Secrets, ", "), " with ")
}

// Requests returns their book.
func Requests(files config.Files) Book[Request] { return Book[Request]{files.Guard, "requests"} }
