package ingest

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// referenceIndex returns where jsontext has the values and keys of the object that a text starts with.
func referenceIndex(text []byte) (places []string, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewReader(text), lenient...)
	var visit func(key string) bool
	visit = func(key string) bool {
		kind, self := decoder.PeekKind(), len(places)
		if kind != '{' && kind != '[' {
			value, err := decoder.ReadValue()
			places = append(places, fmt.Sprint(key, decoder.InputOffset()-int64(len(value)), decoder.InputOffset()))
			return err == nil
		}
		_, err := decoder.ReadToken()
		start := decoder.InputOffset() - 1
		places = append(places, "")
		for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
			name := jsontext.Value(`""`)
			if kind == '{' {
				name, err = decoder.ReadValue()
			}
			if err != nil || !visit(string(name[1:len(name)-1])) {
				return false
			}
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		places[self] = fmt.Sprint(key, start, decoder.InputOffset())
		return err == nil
	}
	ok = bytes.HasPrefix(text, []byte("{")) && visit("")
	return places, ok
}

// mended puts an x for each byte of a string that JSON does not allow there, but for a zero.
func mended(text []byte) []byte {
	text, inside := bytes.Clone(text), false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			inside = !inside
		case inside && c == '\\' && !bytes.HasPrefix(text[at+1:], []byte{0}):
			at += copy(text[at:], "xx") - 1
		case inside && c < ' ' && c != 0:
			text[at] = 'x'
		}
	}
	return text
}

func wantIndexedAsByJSONText(t *testing.T, text []byte) (valid bool) {
	t.Helper()
	var indexed tree
	var got []string
	_, ok := indexed.parse(text)
	for i := 0; ok && i < len(indexed.nodes); i++ {
		n := Node{&indexed, int32(i)}
		if n.IsString() {
			n.Locate(Span{End: len(n.Text()) + 1}) // which must bear a broken escape
		}
		got = append(got, fmt.Sprint(string(mended([]byte(`"` + n.Key()))[1:]), n.span().Start, n.span().End))
	}
	if want, valid := referenceIndex(mended(text)); ok != valid || ok && !slices.Equal(got, want) {
		t.Fatalf("%.200q: got %v %.20q, want %v %.20q", text, ok, got, valid, want)
	}
	return ok
}

var samples = []string{
	`{"a":{"b":"x\n\"\\\/ and some more text","c":[1,-0.5e+3,0,{"d":null},[],{}]}, "e" : "\ud83d\u00e9é", "a":[true , false]}` + "\n",
	"{\"text that is long enough\":\"\xff\x7f\\t\",\t\"\":10}{}",
}

func TestRecordsAreIndexedAsByJSONText(t *testing.T) {
	const alphabet = `{}[]",:\u019-+.eEn t_` + "\x00\n\x80"
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 30_000 {
		text := []byte(samples[random.IntN(len(samples))])
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text))
			text = slices.Replace(text, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
		}
		if wantIndexedAsByJSONText(t, text) {
			valid++
		}
		wantIndexedAsByJSONText(t, text[:random.IntN(len(text))])
	}
	if valid < 3000 || valid > 27_000 {
		t.Errorf("%d were valid, so one side is hardly tested", valid)
	}
	for _, depth := range []int{maxNesting - 1, maxNesting} {
		wantIndexedAsByJSONText(t, []byte(`{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}"))
	}
}

func FuzzRecordsAreIndexedAsByJSONText(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) { wantIndexedAsByJSONText(t, text) })
}
