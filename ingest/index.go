package ingest

import (
	"bytes"
	"encoding/binary"
	"encoding/json/jsontext"
	"math/bits"
)

// Every byte of a transcript passes through here, so a string is only searched for its end.
// But for what that lets into strings, this accepts what jsontext does, in a third of its time.

// maxNodes bounds the index of one record. Past it, deeper values stay part of
// their parent: they are scanned with it, but a reader cannot look inside.
const maxNodes = 1 << 20

const maxNesting = 10_000

// parse indexes the object that data starts with, and returns its length, or else how far it read.
func (t *tree) parse(data []byte) (size int, ok bool) {
	if len(data) == 0 || data[0] != '{' {
		return 0, false
	}
	t.data, t.nodes, t.lastLeaf = data, t.nodes[:0], Span{}
	if size, ok = t.index(node{parent: -1}, 1); ok {
		// The zeros that a crash leaves can join the start of one record to the end of another.
		ok = bytes.IndexByte(data[:size], 0) < 0
	}
	return size, ok
}

// index adds a value, of which all but its end is filled in, and returns that end.
func (t *tree) index(n node, depth int) (at int, ok bool) {
	self, at := len(t.nodes), int(n.start)
	isKept := self < maxNodes || depth == 2
	if isKept {
		t.nodes = append(t.nodes, n)
	}
	switch t.byteAt(at) {
	case '"':
		at, ok = stringEnd(t.data, at)
	case '{':
		at, ok = t.indexChildren(int32(self), at, '}', depth)
	case '[':
		at, ok = t.indexChildren(int32(self), at, ']', depth)
	default:
		at, ok = scalarEnd(t.data, at)
	}
	if isKept {
		t.nodes[self].end, t.nodes[self].after = int32(at), int32(len(t.nodes))
	}
	return at, ok
}

func (t *tree) indexChildren(parent int32, opener int, closer byte, depth int) (at int, ok bool) {
	if at = t.pastSpace(opener + 1); t.byteAt(at) == closer || depth > maxNesting {
		return at + 1, depth <= maxNesting
	}
	for {
		child := node{parent: parent}
		if closer == '}' {
			child.keyStart = int32(at + 1)
			if at, ok = stringEnd(t.data, at); !ok {
				return at, false
			}
			child.keyEnd = int32(at - 1)
			if at = t.pastSpace(at); t.byteAt(at) != ':' {
				return at, false
			}
			at = t.pastSpace(at + 1)
		}
		child.start = int32(at)
		if at, ok = t.index(child, depth+1); !ok {
			return at, false
		}
		if at = t.pastSpace(at); t.byteAt(at) != ',' {
			return at + 1, t.byteAt(at) == closer
		}
		at = t.pastSpace(at + 1)
	}
}

func (t *tree) byteAt(at int) byte {
	if at < len(t.data) {
		return t.data[at]
	}
	return 0
}

var isSpace = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

func (t *tree) pastSpace(at int) int {
	for at < len(t.data) && isSpace[t.data[at]] {
		at++
	}
	return at
}

// stringEnd finds the first quote that is not escaped.
func stringEnd(data []byte, at int) (end int, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if at >= len(data) || data[at] != '"' {
		return at, false
	}
	for at++; ; at++ {
		var near uint64
		if at+8 <= len(data) {
			word := binary.LittleEndian.Uint64(data[at:])
			near = (word ^ ones*'"' - ones) &^ word & highs
		}
		if near != 0 {
			at += bits.TrailingZeros64(near) / 8
		} else if next := bytes.IndexByte(data[at:], '"'); next >= 0 {
			at += next
		} else {
			return len(data), false
		}
		back := at - 1
		for data[back] == '\\' {
			back--
		}
		if (at-back)%2 == 1 {
			return at + 1, true
		}
	}
}

func scalarEnd(data []byte, start int) (end int, ok bool) {
	for _, literal := range [...]string{"null", "true", "false"} {
		if bytes.HasPrefix(data[min(start, len(data)):], []byte(literal)) {
			return start + len(literal), true
		}
	}
	isWhole := true
	for end = start; end < len(data); end++ {
		if c := data[end]; c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E' {
			isWhole = false
		} else if c < '0' || c > '9' {
			break
		}
	}
	return end, end > start && (isWhole && (data[start] != '0' || end == start+1) || jsontext.Value(data[start:end]).IsValid())
}
