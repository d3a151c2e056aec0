package codex

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"overheard/ingest"
)

// A script is a run of code mode: JavaScript that calls the other tools. Only
// position ties those calls to it, so scripts that overlap count as one.
type script struct {
	id      string
	running int           // scripts that have not given their last output
	sources []ingest.Held // held until all the inner calls are known
	inner   []ingest.Call // as the events show them
	named   []ingest.Call // as the sources name them, for calls that leave no event
	places  []ingest.Place
}

// toolUse starts with a literal, which package regexp finds many times as fast.
var toolUse = regexp.MustCompile(`tools\.(\w+)\s*\(`)

func (r *reader) openScript(it item, id string) *script {
	if r.script == nil {
		r.script = &script{id: id}
	}
	r.script.places = append(r.script.places, it.Place)
	return r.script
}

func (r *reader) startScript(it item, call ingest.Call, source ingest.Node) ingest.Call {
	s := r.openScript(it, call.Input.Call)
	s.running++
	text := source.Text()
	for _, use := range toolUse.FindAllStringSubmatchIndex(text, -1) {
		if before, _ := utf8.DecodeLastRuneInString(text[:use[0]]); before == '_' || unicode.IsLetter(before) || unicode.IsDigit(before) {
			continue // as in itertools.chain(
		}
		// An MCP call that is made always leaves an event.
		if named := describe("", text[use[2]:use[3]], it.Record, ingest.Node{}); named.Input.Role != ingest.MCPCall {
			s.named = append(s.named, named)
		}
	}
	call.Input.Script, call.Output.Script = s.id, s.id
	call.Input.Record, call.Input.Sent, call.Input.Written = it.id, true, true
	s.sources = append(s.sources, it.Hold(source, call.Input))
	return call
}

// awaitScript makes a wait call's result the rest of a slow script's output.
func (r *reader) awaitScript(it item, call ingest.Call) ingest.Call {
	call.Output = ingest.Meaning{Via: "exec", Call: call.Output.Call, Script: r.openScript(it, call.Output.Call).id}
	return call
}

func (r *reader) noteInnerCall(it item, call *ingest.Call) {
	s := r.openScript(it, call.Input.Call)
	s.inner = append(s.inner, *call)
	for _, side := range []*ingest.Meaning{&call.Input, &call.Output} {
		side.Via, side.Script, side.Inner = "exec > "+side.Via, s.id, true
	}
}

// scriptAnswered returns the meaning of a script's output.
func (r *reader) scriptAnswered(it item, call ingest.Call, notice string) ingest.Meaning {
	s := r.openScript(it, call.Output.Script)
	meaning := s.shared(call.Output, func(c ingest.Call) ingest.Meaning { return c.Output })
	if !strings.HasPrefix(notice, "Script running") {
		if s.running--; s.running <= 0 {
			r.endScript(it.Record)
		}
	}
	return meaning
}

func (r *reader) endScript(record *ingest.Record) {
	if r.script != nil {
		for _, source := range r.script.settled() {
			record.Release(source)
		}
		r.script = nil
		maps.DeleteFunc(r.calls, func(_ string, call ingest.Call) bool { return call.Output.Script != "" })
	}
}

// settled returns the sources with the meaning that the calls so far give them.
func (s *script) settled() []ingest.Held {
	sources := slices.Clone(s.sources)
	for i := range sources {
		sources[i].Meaning = s.shared(sources[i].Meaning, func(c ingest.Call) ingest.Meaning { return c.Input })
		sources[i].Undelivered = true // a server that got the value would have it in its event
	}
	return sources
}

// shared gives outer the role of the inner calls, if they all have the same.
// It decides only for a value that no inner call's event holds.
func (s *script) shared(outer ingest.Meaning, side func(ingest.Call) ingest.Meaning) ingest.Meaning {
	calls := slices.Concat(s.inner, s.named)
	if len(calls) == 0 {
		return outer
	}
	first := side(calls[0])
	var servers []string
	for _, call := range calls {
		if side(call).Role != first.Role {
			return outer
		}
		if server := side(call).Server; !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	outer.Role, outer.Server, outer.Echo = first.Role, strings.Join(servers, ingest.ServerSeparator), first.Echo
	if len(s.inner) == 1 || len(calls) == 1 {
		outer.Via, outer.Origin = "exec > "+first.Via, first.Origin
	}
	return outer
}
