// Package secret holds text that must never be printed, logged or marshalled.
//
// Both types keep their bytes behind an unexported pointer. fmt skips the
// methods of unexported fields, and then finds only an address to print.
package secret

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"unsafe"
)

// Mask stands in for hidden text wherever some has to be shown.
const Mask = "•••"

var errMarshal = errors.New("a secret cannot be marshalled")

// unprintable answers every formatter and encoder, and forbids ==, which would
// compare addresses.
type unprintable struct{ _ [0]func() }

func (unprintable) Format(f fmt.State, _ rune)     { _, _ = io.WriteString(f, Mask) }
func (unprintable) LogValue() slog.Value           { return slog.StringValue(Mask) }
func (unprintable) MarshalText() ([]byte, error)   { return nil, errMarshal }
func (unprintable) MarshalBinary() ([]byte, error) { return nil, errMarshal }

// A Value is one credential or address. The zero Value is empty.
type Value struct {
	unprintable
	text *string
}

// New wraps text.
func New(text string) Value { return Value{text: &text} }

// Reveal returns the value in clear.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return *v.text
}

// Len returns the value's length in bytes.
func (v Value) Len() int { return len(v.Reveal()) }

// Digest returns the value's SHA-256. A guessable value can be found from it,
// so it is itself stored only under a key.
func (v Value) Digest() [sha256.Size]byte { return sha256.Sum256([]byte(v.Reveal())) }

// A Text is a view of bytes that may hold values, such as part of a
// transcript. Making one neither copies nor allocates.
type Text struct {
	unprintable
	first *byte
	size  int
}

// View wraps data, which must not change while the Text is in use.
func View(data []byte) Text { return Text{first: unsafe.SliceData(data), size: len(data)} }

// Of wraps a copy of text.
func Of(text string) Text { return View([]byte(text)) }

// Reveal returns the bytes in clear.
func (t Text) Reveal() []byte { return unsafe.Slice(t.first, t.size) }

// Digest is that of the [Value] with these bytes.
func (t Text) Digest() [sha256.Size]byte { return sha256.Sum256(t.Reveal()) }

// Len returns the text's length in bytes.
func (t Text) Len() int { return t.size }
