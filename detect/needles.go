package detect

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// widestNeedle is what one machine word holds.
const widestNeedle = 8

// needles is a search for many strings of one short width. It runs over every
// byte of a history, where an automaton would take a step for each. This looks
// only at every few, since any needle has some gram at one of those.
type needles[T any] struct {
	width, stride           int
	keyMask, gramMask, fold uint64
	sorted                  []needle[T]
	// filter has, by hash, bit i for a gram at offset i of a needle, and wholeBit for a needle.
	filter []uint8
	shift  int
	// coarse has a bit for each gram. It is asked first, as it stays in a core's cache.
	coarse      *[coarseSize / 8]uint8
	coarseShift int
}

type needle[T any] struct {
	key   uint64
	owner T
}

const wholeBit, coarseSize = 1 << 7, 1 << 21

func newNeedles[T any](width int, anyCase bool) *needles[T] {
	gram := min(4, width)
	n := &needles[T]{width: width, stride: width - gram + 1, keyMask: 1<<(8*width) - 1, gramMask: 1<<(8*gram) - 1}
	if anyCase {
		n.fold = 0x2020202020202020
	}
	return n
}

// wordAt returns a text's first eight bytes, with zeros for those that it lacks.
func wordAt(text []byte) uint64 {
	if len(text) >= widestNeedle {
		return binary.LittleEndian.Uint64(text)
	}
	var padded [widestNeedle]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:])
}

func (n *needles[T]) keyOf(text []byte) uint64 { return (wordAt(text) | n.fold) & n.keyMask }

// add adds the needle that a text starts with. Call seal after the last.
func (n *needles[T]) add(text []byte, owner T) {
	n.sorted = append(n.sorted, needle[T]{n.keyOf(text), owner})
}

// all yields the needles.
func (n *needles[T]) all() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, entry := range n.sorted {
			if !yield(string(binary.LittleEndian.AppendUint64(nil, entry.key)[:n.width])) {
				return
			}
		}
	}
}

const hashFactor = 0x9e3779b97f4a7c15

func (n *needles[T]) seal() {
	slices.SortFunc(n.sorted, func(a, b needle[T]) int { return cmp.Compare(a.key, b.key) })
	size := min(max(bits.Len(uint(len(n.sorted)*n.stride))+6, 15), 24)
	n.filter, n.shift = make([]uint8, 1<<size), 64-size
	n.coarse, n.coarseShift = new([coarseSize / 8]uint8), 64-min(size+1, bits.Len(coarseSize-1))
	for _, entry := range n.sorted {
		n.filter[entry.key*hashFactor>>n.shift] |= wholeBit
		for offset := range n.stride {
			hash := (entry.key >> (8 * offset) & n.gramMask) * hashFactor
			n.filter[hash>>n.shift] |= 1 << offset
			n.coarse[hash>>n.coarseShift/8] |= 1 << (hash >> n.coarseShift % 8)
		}
	}
}

// each visits the needles in a text, by position.
func (n *needles[T]) each(text []byte, visit func(at int, owner T)) {
	for at := n.nextGram(text, 0); at < len(text); at = n.nextGram(text, at+n.stride) {
		offsets := n.filter[(n.keyOf(text[at:])&n.gramMask)*hashFactor>>n.shift] &^ wholeBit
		for offsets != 0 {
			offset := bits.Len8(offsets) - 1
			offsets &^= 1 << offset
			if start := at - offset; start >= 0 && start+n.width <= len(text) {
				n.lookUp(n.keyOf(text[start:]), start, visit)
			}
		}
	}
}

// nextGram steps on to a gram that the coarse filter lets through, or past the text's end.
func (n *needles[T]) nextGram(text []byte, at int) int {
	coarse, fold, mask, shift, stride := n.coarse, n.fold, n.gramMask, n.coarseShift&63, n.stride
	passes := func(word uint64) bool {
		bit := ((word | fold) & mask) * hashFactor >> shift % coarseSize
		return coarse[bit/8]&(1<<(bit%8)) != 0
	}
	last := max(len(text)-widestNeedle, 0)
	for ; at < last; at += stride {
		if passes(binary.LittleEndian.Uint64(text[at : at+widestNeedle])) {
			return at
		}
	}
	for word := wordAt(text[last:]); at < len(text) && !passes(word>>(8*(at-last)&63)); {
		at += stride
	}
	return at
}

func (n *needles[T]) lookUp(key uint64, at int, visit func(at int, owner T)) {
	if n.filter[key*hashFactor>>n.shift]&wholeBit == 0 {
		return
	}
	i, _ := slices.BinarySearchFunc(n.sorted, key, func(entry needle[T], key uint64) int { return cmp.Compare(entry.key, key) })
	for ; i < len(n.sorted) && n.sorted[i].key == key; i++ {
		visit(at, n.sorted[i].owner)
	}
}
