package install

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tailscale/hujson"

	"overheard/guard/client"
	"overheard/guard/shell"
	"overheard/guard/wire"
)

// A handler is one command in a client's settings.
type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Async   bool   `json:"async,omitzero"`
	Matcher string `json:"matcher,omitempty"`
}

// timeout leaves the hook program time to fail closed.
const timeout = int(2 * wire.Patience / time.Second)

// The depths in a document.
const topLevel, eventLevel, groupLevel, handlerLevel = 1, 2, 3, 5

func programOf(command string) string {
	if words := shell.FirstWords(command); len(words) > 0 && filepath.Base(words[0]) == wire.HookProgram {
		return words[0]
	}
	return ""
}

func listAt(value *hujson.Value) (list *hujson.Array) {
	if value != nil {
		list, _ = value.Value.(*hujson.Array)
	}
	return list
}

func objectAt(value *hujson.Value) (object *hujson.Object) {
	if value != nil {
		object, _ = value.Value.(*hujson.Object)
	}
	return object
}

// A spot is where one of the guard's hooks stands.
type spot struct {
	client.Placed
	groups, handlers *hujson.Array // the second is nil in a flat file
}

// spots finds the guard's hooks, in order.
func (d *document) spots(c *client.Client) (all []spot) {
	events := objectAt(member(d.top(), "hooks"))
	if events == nil {
		return nil
	}
	for _, event := range events.Members {
		groups := listAt(&event.Value)
		for g := 0; groups != nil && g < len(groups.Elements); g++ {
			var group handler
			_ = json.Unmarshal(groups.Elements[g].Pack(), &group) // the user's own may be anything
			handlers, candidates := (*hujson.Array)(nil), groups.Elements[g:g+1]
			if object := objectAt(&groups.Elements[g]); !c.Flat && object != nil && listAt(member(object, "hooks")) != nil {
				handlers = listAt(member(object, "hooks"))
				candidates = handlers.Elements
			}
			for i := range candidates {
				var h handler
				if _ = json.Unmarshal(candidates[i].Pack(), &h); programOf(h.Command) != "" {
					all = append(all, spot{client.Placed{
						Event: wire.Event(event.Name.Value.(hujson.Literal).String()), Group: g, Index: i,
						Command: h.Command, Matcher: group.Matcher, Timeout: h.Timeout, IsInBackground: h.Async,
					}, groups, handlers})
				}
			}
		}
	}
	return all
}

func (d *document) take(s spot) {
	if s.handlers != nil && len(s.handlers.Elements) > 1 {
		d.remove(s.handlers, handlerLevel, s.Index)
	} else {
		d.remove(s.groups, groupLevel, s.Group)
	}
}

// put makes the file's hooks the wanted ones, and leaves any that is right where it is.
func (d *document) put(c *client.Client, path string, wanted []client.Placed, n *note) error {
	missing := slices.Clone(wanted)
	for _, s := range slices.Backward(d.spots(c)) {
		if i := slices.IndexFunc(missing, func(w client.Placed) bool { return isSame(w, s.Placed) }); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else {
			d.take(s)
		}
	}
	if c.Flat {
		d.ensure(d.top(), topLevel, "version", "1", n)
	}
	events := objectAt(d.ensure(d.top(), topLevel, "hooks", "{}", n))
	for _, hook := range missing {
		var groups *hujson.Array
		if events != nil {
			groups = listAt(d.ensure(events, eventLevel, string(hook.Event), "[]", n))
		}
		if groups == nil {
			return fmt.Errorf(`%s: expected "hooks" to be an object that has a list for each event`, path)
		}
		d.add(groups, groupLevel, entryOf(c, hook))
	}
	return nil
}

func isSame(a, b client.Placed) bool {
	a.Group, a.Index = b.Group, b.Index
	return a == b
}

func entryOf(c *client.Client, hook client.Placed) jsontext.Value {
	h := handler{Command: hook.Command, Timeout: hook.Timeout}
	if c.Flat {
		text, _ := json.Marshal(h, wire.Lenient) // it has only strings and numbers
		return text
	}
	h.Type = "command"
	text, _ := json.Marshal(map[string][]handler{"hooks": {h}}, wire.Lenient)
	return text
}

// clear removes the guard's hooks, and those of the names that it added which hold nothing now.
func (d *document) clear(c *client.Client, n *note) {
	spots := d.spots(c)
	for _, s := range slices.Backward(spots) {
		d.take(s)
	}
	events := objectAt(member(d.top(), "hooks"))
	for _, s := range spots {
		if name := string(s.Event); len(s.groups.Elements) == 0 && n.has(name) && member(events, name) != nil {
			d.drop(events, eventLevel, name)
		}
	}
	if len(spots) > 0 && len(events.Members) == 0 && n.has("hooks") {
		d.drop(d.top(), topLevel, "hooks")
	}
	// Cursor runs no hook of a file without a version, so any that is left needs it.
	if needsVersion := member(d.top(), "hooks") != nil && (n == nil || slices.ContainsFunc(spots, func(s spot) bool { return len(s.groups.Elements) > 0 })); c.Flat && n.has("version") && !needsVersion {
		d.drop(d.top(), topLevel, "version")
	}
}
