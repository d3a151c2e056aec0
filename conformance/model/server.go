//go:build conformance && linux

// Package model stands in for the providers' APIs on loopback. A server plays
// a script, keeps every request, and refuses reasoning that was tampered with.
package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// An api is one provider's wire format.
type api interface {
	// path is where the client posts a conversation.
	path() string
	// accept returns an error for a request that the provider would refuse.
	// An aside, such as the request for a title, uses up none of the script.
	accept(body []byte) (aside bool, err error)
	stream(w io.Writer, steps []Step)
}

// A Server is a scripted model.
type Server struct {
	URL string
	api api

	mu     sync.Mutex
	script []Step
	record Record
}

// A Record tells what a client did with one script.
type Record struct {
	// Sent is the body of every request to any path, one after the other.
	Sent []byte
	// Last is the body of the last request.
	Last []byte
	// Refusals are kept because a client may hide one by trying again with less.
	Refusals []error
	// Unplayed counts the steps that the client never came back for.
	Unplayed int
}

func serve(t *testing.T, api api) *Server {
	s := &Server{api: api}
	listener := httptest.NewServer(http.HandlerFunc(s.respond))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// Play replaces the script and starts a new record.
func (s *Server) Play(script ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.record = script, Record{}
}

// Record covers the time since Play.
func (s *Server) Record() Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.record
	record.Unplayed = len(s.script)
	return record
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.keep(body)
	if r.Method != http.MethodPost || r.URL.Path != s.api.path() {
		http.NotFound(w, r)
		return
	}
	steps, err := s.next(body, r.Header.Get("x-openai-subagent") == "collab_spawn")
	if err != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, encode(err.Error()))
		return
	}
	steps = passGates(r.Context(), steps)
	w.Header().Set("Content-Type", "text/event-stream")
	s.api.stream(w, steps)
}

func (s *Server) keep(body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Sent, s.record.Last = append(s.record.Sent, body...), body
}

// next takes the steps of one response off the script.
func (s *Server) next(body []byte, isChilds bool) ([]Step, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	aside, err := s.api.accept(body)
	if err != nil {
		s.record.Refusals = append(s.record.Refusals, err)
		return nil, err
	}
	var steps, rest []Step
	for _, step := range s.script {
		if aside || step.isChilds != isChilds || len(steps) > 0 && steps[len(steps)-1].endsResponse() {
			rest = append(rest, step)
		} else {
			steps = append(steps, step.filled(body))
		}
	}
	if s.script = rest; len(steps) == 0 {
		return []Step{Say(`{"title":"Routine work"}`)}, nil
	}
	return steps, nil
}

// passGates waits at each gate, unless the client goes away, and returns the other steps.
func passGates(request context.Context, steps []Step) []Step {
	var others []Step
	for _, step := range steps {
		if step.action != wait {
			others = append(others, step)
			continue
		}
		close(step.gate.reached)
		select {
		case <-step.gate.open:
		case <-request.Done():
		}
	}
	return others
}

// writeEvent writes a server-sent event. Both APIs repeat its name in the data.
func writeEvent(w io.Writer, name, fields string) {
	if fields != "" {
		fields = "," + fields
	}
	// A client that was killed is no fault of the model's.
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", name, name, fields)
}

// encode returns JSON.
func encode[T string | Input](value T) string {
	text, _ := json.Marshal(value) // Neither type can fail.
	return string(text)
}

func newID(prefix string) string { return prefix + "_" + rand.Text() }
