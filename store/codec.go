package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"sync"
	"time"
)

// A codec writes fields to a blob or reads them back, so that one function gives a layout in both directions.
type codec struct {
	data    []byte
	at      int
	reading bool
}

var errDamaged = errors.New("the database is damaged: something in it fails its checksum")

var encoders = sync.Pool{New: func() any { return new(codec) }}

// encode appends a checksum, which lets decode trust every size and index.
func encode(layout func(*codec)) []byte {
	c := encoders.Get().(*codec)
	defer encoders.Put(c)
	c.data = c.data[:0]
	layout(c)
	c.data = binary.LittleEndian.AppendUint32(c.data, crc32.ChecksumIEEE(c.data))
	return slices.Clone(c.data)
}

// decode keeps no reference to the blob.
func decode(blob []byte, layout func(*codec)) error {
	end := len(blob) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(blob[:end]) != binary.LittleEndian.Uint32(blob[end:]) {
		return errDamaged
	}
	layout(&codec{data: blob[:end], reading: true})
	return nil
}

type integer interface {
	~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func (c *codec) number[T integer](n *T) {
	switch {
	case !c.reading:
		c.data = binary.AppendUvarint(c.data, uint64(*n))
	case c.data[c.at] < 0x80:
		*n = T(c.data[c.at])
		c.at++
	default:
		read, size := binary.Uvarint(c.data[c.at:])
		*n, c.at = T(read), c.at+size
	}
}

// numbers is number for several in a row. It reads them quicker.
func (c *codec) numbers(all []uint64) {
	if !c.reading {
		for i := range all {
			c.number(&all[i])
		}
		return
	}
	rest := c.data[c.at:]
	for i := range all {
		size := 1
		if all[i] = uint64(rest[0]); all[i] >= 0x80 {
			all[i], size = binary.Uvarint(rest)
		}
		rest = rest[size:]
	}
	c.at = len(c.data) - len(rest)
}

// step is for a number that is usually a little above the one before.
func (c *codec) step[T integer](n *T, before T) {
	step := *n - before
	if c.number(&step); c.reading {
		*n = before + step
	}
}

// hash is for a number whose bits are random.
func (c *codec) hash[T ~int64](n *T) {
	if c.reading {
		*n, c.at = T(binary.LittleEndian.Uint64(c.data[c.at:])), c.at+8
	} else {
		c.data = binary.LittleEndian.AppendUint64(c.data, uint64(*n))
	}
}

func (c *codec) flag(set *bool) {
	var bit uint8
	if *set {
		bit = 1
	}
	if c.number(&bit); c.reading {
		*set = bit != 0
	}
}

func (c *codec) text[T ~string](text *T) {
	size := len(*text)
	if c.number(&size); c.reading {
		*text, c.at = T(c.data[c.at:c.at+size]), c.at+size
	} else {
		c.data = append(c.data, *text...)
	}
}

func (c *codec) time(t *time.Time) {
	at := millis(*t)
	if c.number(&at); c.reading {
		*t = timeOf(at)
	}
}

// list reads into the room that a slice has.
func (c *codec) list[T any](items *[]T, layout func(*T)) {
	size := len(*items)
	if c.number(&size); c.reading {
		*items = append((*items)[:0], make([]T, size)...)
	}
	for i := range *items {
		layout(&(*items)[i])
	}
}

// A table numbers distinct items, so that what repeats is written once.
type table[T comparable] struct {
	items   []T
	numbers map[T]int
	last    int
}

func (t *table[T]) reset() {
	t.items = t.items[:0]
	clear(t.numbers)
}

func (t *table[T]) add(item T) int {
	if t.numbers == nil {
		t.numbers = map[T]int{}
	} else if len(t.items) > 0 && t.items[t.last] == item {
		return t.last
	}
	var known bool
	if t.last, known = t.numbers[item]; !known {
		t.last = len(t.items)
		t.numbers[item], t.items = t.last, append(t.items, item)
	}
	return t.last
}
