package guard

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strings"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/secret"
)

// Explanation tells a model what placeholders are.
const Explanation = "overheard's guard has replaced secrets with placeholders that start with " + vault.Prefix + ". " +
	"Copy a placeholder as it is wherever the value is needed, in a shell command or an MCP call: it becomes the real value for that call. " +
	"Do not try to reveal a value, and never ask the user to paste one."

// placeholders puts the hits' spellings into the vault, and returns what is to stand for each.
func (c *Call) placeholders(hits []hit, spellingOf func(*hit) (spelling string, isQuoted bool), loose bool) (func(*hit) string, error) {
	if c.vault == nil {
		return func(*hit) string { return "REDACTED-BY-OVERHEARD-in-a-sandbox" }, nil
	}
	entries, starts := make([]vault.Entry, len(hits)), make(map[int]int, len(hits))
	for i := range hits {
		h := &hits[i]
		spelling, isQuoted := spellingOf(h)
		entries[i], starts[h.Start] = vault.Entry{
			Spelling: secret.New(spelling), Value: h.Value, Quoted: isQuoted && strings.Contains(spelling, `\`), About: h.about, Session: c.Session, Loose: loose,
		}, i
	}
	return func(h *hit) string { return string(entries[starts[h.Start]].Placeholder) }, c.vault.Keep(entries, c.policy.Life())
}

func (c *Call) redact(text []byte, hits []hit, loose bool) ([]byte, error) {
	if len(hits) == 0 {
		return text, nil
	}
	placeholder, err := c.placeholders(hits, func(h *hit) (string, bool) {
		return string(text[h.Start:h.End]), bytes.HasSuffix(text[:h.Start], []byte(`"`))
	}, loose)
	if err != nil {
		return nil, err
	}
	return replaced(text, hits, placeholder), nil
}

// Filter redacts the next part of a command's output. It takes whole lines, unless this is the last.
func (c *Call) Filter(before, next []byte, last bool) (out []byte, taken int, err error) {
	if taken = len(next); !last {
		taken = settled(next)
	}
	if taken == 0 {
		return nil, 0, nil
	}
	// The lines before are read again, as a name there may say what a value here is.
	text := slices.Concat(before, next[:taken])
	var hits []hit
	for _, h := range c.find(text, text) {
		if h.Start, h.End = max(h.Start-len(before), 0), h.End-len(before); h.End > 0 {
			hits = append(hits, h)
		}
	}
	if out, err = c.redact(next[:taken], hits, false); len(hits) > 0 && err == nil {
		c.Log(logbook.Redacted, "", valuesOf(hits))
	}
	return out, taken, err
}

// settled returns how much of some output can be judged without what follows.
func settled(output []byte) int {
	const longestLine, longestValue = 1 << 20, 64 << 10
	end := bytes.LastIndexAny(output, "\n\r") + 1
	if len(output)-end > longestLine {
		return cmp.Or(bytes.LastIndexAny(output[:len(output)-longestValue], " ,")+1, len(output)-longestValue)
	}
	// A private key is one value of many lines.
	if begin := bytes.LastIndex(output[:end], []byte("-----BEGIN ")); begin >= 0 && end-begin < longestValue && !bytes.Contains(output[begin:end], []byte("-----END ")) {
		if line, _, _ := bytes.Cut(output[begin:], []byte("\n")); bytes.Contains(line, []byte("PRIVATE KEY")) {
			return bytes.LastIndexByte(output[:begin], '\n') + 1
		}
	}
	return end
}

// A scalar is a string, a name or a number in a JSON text.
type scalar struct {
	start, end int // without its quotes
	isNumber   bool
}

// scalarsOf also returns all of a JSON text's strings as plain text.
func scalarsOf(document jsontext.Value) (scalars []scalar, plain []byte, err error) {
	in := jsontext.NewDecoder(bytes.NewBuffer(document), wire.Lenient)
	for {
		var raw jsontext.Value
		switch kind := in.PeekKind(); kind {
		case '"', '0':
			raw, err = in.ReadValue()
		default:
			_, err = in.ReadToken()
		}
		switch end := int(in.InputOffset()); {
		case errors.Is(err, io.EOF):
			return scalars, plain, nil
		case err != nil:
			return nil, nil, errors.New("the payload is not valid JSON")
		case raw.Kind() == '"':
			plain, _ = jsontext.AppendUnquote(plain, raw) // what is no UTF-8 is replaced
			scalars, plain = append(scalars, scalar{end - len(raw) + 1, end - 1, false}), append(plain, '\n')
		case raw.Kind() == '0':
			scalars = append(scalars, scalar{end - len(raw), end, true})
		}
	}
}

// findInJSON reads a document whole, as one field may say what another is. A hit that spans several is cut into one for each.
func (c *Call) findInJSON(document jsontext.Value) (hits []hit, numbers map[int]bool, err error) {
	scalars, plain, err := scalarsOf(document)
	if err != nil {
		return nil, nil, err
	}
	numbers = map[int]bool{}
	for _, whole := range c.find(document, plain) {
		first, _ := slices.BinarySearchFunc(scalars, whole.Start+1, func(s scalar, at int) int { return s.end - at })
		for _, s := range scalars[first:] {
			if s.start >= whole.End {
				break
			}
			h := whole
			if h.Start, h.End = max(h.Start, s.start), min(h.End, s.end); s.isNumber {
				h.Start, h.End, numbers[s.start] = s.start, s.end, true
			} else {
				h.Start, h.End = aroundEscapes(document, s, h.Start, h.End)
			}
			if last := len(hits) - 1; last >= 0 && h.Start < hits[last].End {
				hits[last].End = h.End
			} else if h.Start < h.End {
				hits = append(hits, h)
			}
		}
	}
	return hits, numbers, nil
}

// aroundEscapes widens a range of a string so that it cuts no escape in two.
func aroundEscapes(document []byte, s scalar, start, end int) (int, int) {
	const longest = len(`\u0000`)
	escapeAt := func(at int) (from, to int) {
		for from = at - 1; from >= s.start && from > at-longest; from-- {
			if backslashes := from + 1 - s.start - len(bytes.TrimRight(document[s.start:from+1], `\`)); backslashes%2 == 1 {
				if to = from + len(`\n`); document[from+1] == 'u' {
					to = from + longest
				}
				if at < to {
					return from, to
				}
				break
			}
		}
		return at, at
	}
	start, _ = escapeAt(start)
	_, end = escapeAt(end)
	return start, end
}

// RedactOutput returns a tool's output in its own shape, or nil if it has no value.
func (c *Call) RedactOutput(output jsontext.Value, source string) (jsontext.Value, error) {
	if strings.HasSuffix(c.Tool, "safe_read") {
		if err := c.Claim(string(output)); err != nil {
			return nil, err
		}
	}
	hits, numbers, err := c.findInJSON(output)
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	placeholder, err := c.placeholders(hits, func(h *hit) (string, bool) {
		spelling, _ := jsontext.AppendUnquote(nil, `"`+string(output[h.Start:h.End])+`"`) // what is no UTF-8 is replaced
		return string(spelling), bytes.HasSuffix(output[:h.Start], []byte(`\"`))
	}, false)
	if err != nil {
		return nil, err
	}
	c.Log(logbook.Redacted, c.Mask(source), valuesOf(hits))
	c.scrubLater(hits, false)
	return replaced(output, hits, func(h *hit) string {
		if numbers[h.Start] {
			return `"` + placeholder(h) + `"`
		}
		return placeholder(h)
	}), nil
}

// Put takes a value that no rule would know.
func (c *Call) Put(value secret.Value) (vault.Placeholder, error) {
	if value.Len() < shortestExact || strings.ContainsRune(value.Reveal(), 0) {
		return "", errors.New("a value has to be text of at least 4 characters")
	}
	about := vault.About{Kind: detect.Credential, Type: "Secret", Fingerprint: c.policy.fingerprint(value, detect.Credential)}
	entries := []vault.Entry{{Spelling: value, Value: value, About: about, Loose: true, Exact: true}}
	c.known.learn(value, about, true)
	err := c.vault.Keep(entries, c.policy.Life())
	c.Log(logbook.Redacted, "", Values{about})
	return entries[0].Placeholder, err
}
