package ingest

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A tree indexes one JSON value by byte position, in document order.
type tree struct {
	data  []byte
	nodes []node
	// The string that pathAt was last asked about, which may have thousands of matches.
	lastLeaf Span
	lastPath []byte
}

type node struct {
	start, end       int32
	keyStart, keyEnd int32 // without the quotes
	parent           int32
	after            int32 // the first node that is not a descendant
}

// pathAt returns the keys that lead to a position, joined by dots.
func (t *tree) pathAt(position int) []byte {
	const maxKeys = 6
	if t.lastLeaf.Start <= position && position < t.lastLeaf.End {
		return t.lastPath
	}
	var keys [][]byte
	last := sort.Search(len(t.nodes), func(i int) bool { return int(t.nodes[i].start) > position }) - 1
	for i := int32(last); i > 0; i = t.nodes[i].parent {
		if n := t.nodes[i]; position < int(n.end) && n.keyEnd > 0 {
			keys = append(keys, t.data[n.keyStart:n.keyEnd])
		}
	}
	slices.Reverse(keys)
	path := bytes.Join(keys[:min(len(keys), maxKeys)], []byte("."))
	if leaf := (Node{t, int32(last)}); last >= 0 && leaf.IsString() && position < leaf.span().End {
		t.lastLeaf, t.lastPath = leaf.span(), path
	}
	return path
}

// A Node is a JSON value in a record. The zero Node stands for a missing value
// and answers every question with a zero, so that lookups can be chained.
type Node struct {
	tree  *tree
	index int32
}

// Exists reports whether the value is present.
func (n Node) Exists() bool { return n.tree != nil }

func (n Node) span() Span {
	at := &n.tree.nodes[n.index]
	return Span{int(at.start), int(at.end)}
}

func (n Node) raw() []byte {
	if n.tree == nil {
		return nil
	}
	span := n.span()
	return n.tree.data[span.Start:span.End]
}

// Size returns the number of bytes that the value takes on disk.
func (n Node) Size() int { return len(n.raw()) }

// IsString reports whether the value is a string.
func (n Node) IsString() bool { return n.tree != nil && n.raw()[0] == '"' }

// True reports whether the value is the literal true.
func (n Node) True() bool { return string(n.raw()) == "true" }

// Int returns the value of an integer, or 0.
func (n Node) Int() int {
	value, _ := strconv.Atoi(string(n.raw()))
	return value
}

// Is reports whether the value is the given string, which needs no escapes.
func (n Node) Is(text string) bool {
	raw := n.raw()
	return len(raw) == len(text)+2 && raw[0] == '"' && string(raw[1:len(raw)-1]) == text
}

// Mentions reports whether the value has some text, which needs no escapes, anywhere in it.
func (n Node) Mentions(text string) bool { return bytes.Contains(n.raw(), []byte(text)) }

// Head returns what a string's first size bytes on disk decode to.
func (n Node) Head(size int) string {
	if !n.IsString() {
		return ""
	}
	raw := n.raw()
	if size+2 >= len(raw) && bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	// A string that is cut short is an error, yet decodes up to the cut.
	text, _ := jsontext.AppendUnquote(nil, raw[:min(len(raw), size+2)])
	return string(text)
}

// Name returns a string that is expected to be short, such as an id or a path.
func (n Node) Name() string { return n.Head(4096) }

// Text returns a whole string.
func (n Node) Text() string { return n.Head(n.Size()) }

// Locate turns a span of a string's text into the span of its bytes on disk.
func (n Node) Locate(text Span) Span {
	raw := n.raw()
	at, decoded := 1, 0
	advance := func(to int) int {
		for decoded < to && at < len(raw)-1 {
			size, width := 1, 1
			if raw[at] == '\\' {
				size, width = escapeSize(raw[at:])
			}
			at, decoded = at+size, decoded+width
		}
		return at
	}
	return Span{advance(text.Start), advance(text.End)}
}

// escapeSize returns the length of an escape, and of the UTF-8 that it stands for.
func escapeSize(escape []byte) (size, width int) {
	if escape[1] != 'u' || len(escape) < len(`\u0000`) {
		return 2, 1
	}
	switch code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16); {
	case code < 0x80:
		return 6, 1
	case code < 0x800, code >= 0xD800 && code < 0xE000: // half a pair, half of four bytes
		return 6, 2
	}
	return 6, 3
}

// Key returns the value's name in its object.
func (n Node) Key() string { return string(n.key()) }

func (n Node) key() []byte {
	at := &n.tree.nodes[n.index]
	return n.tree.data[at.keyStart:at.keyEnd]
}

// Parent returns the object or array that holds the value.
func (n Node) Parent() Node {
	if n.index == 0 {
		return Node{}
	}
	return Node{n.tree, n.tree.nodes[n.index].parent}
}

// Children yields an array's elements or an object's members.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.tree == nil {
			return
		}
		nodes := n.tree.nodes
		for i := n.index + 1; i < nodes[n.index].after; i = nodes[i].after {
			if !yield(Node{n.tree, i}) {
				return
			}
		}
	}
}

// Get returns the first of the named members that the object has.
func (n Node) Get(keys ...string) Node {
	if n.tree == nil {
		return Node{}
	}
	nodes := n.tree.nodes
	for _, key := range keys {
		for i, after := n.index+1, nodes[n.index].after; i < after; i = nodes[i].after {
			if child := &nodes[i]; int(child.keyEnd-child.keyStart) == len(key) && string(n.tree.data[child.keyStart:child.keyEnd]) == key {
				return Node{n.tree, i}
			}
		}
	}
	return Node{}
}

// Embedded parses a string that holds a JSON object. The result is for reading
// only: it has no place in the record.
func (n Node) Embedded() Node {
	var inner tree
	if _, ok := inner.parse([]byte(strings.TrimSpace(n.Text()))); !ok {
		return Node{}
	}
	return Node{tree: &inner}
}
