package guard

import (
	"bytes"
	"regexp"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/vault"
	"overheard/internal/secret"
)

// A Found is a credential in a project's file.
type Found struct {
	vault.About
	Tier         detect.Tier
	Label        string
	Line, Offset int
	Value        secret.Value
}

// Scan returns the credentials in a text that are not exempt. What it finds does not depend on the texts before it.
func (c *Call) Scan(text []byte) (found []Found) {
	c.learnFindings(text)
	line, counted := 1, 0
	for _, h := range c.judge(text, c.match(text)) {
		if line, counted = line+bytes.Count(text[counted:h.Start], []byte("\n")), h.Start; h.Kind == detect.Credential && (!h.KeyID || h.Partner.Len() == 0) {
			found = append(found, Found{h.about, h.Tier, c.hide(h.Label), line, h.Start, h.Value})
		}
	}
	return found
}

var (
	// commentStart matches up to the text of a comment, after the character before it.
	commentStart = regexp.MustCompile(`^(?:[ \t"',;](?:#+|//+|/\*+|<!--)|[ \t](?:--[ \t]|;))[ \t]*`)
	keyEnd       = regexp.MustCompile(`^\s*-----END [A-Z ]+-----["']?`)
)

// commentAfter returns the text of a comment on the line where a value ends, or an empty range.
func commentAfter(text []byte, h *hit) (start, end int) {
	var quote byte
	step := func(at int) {
		if c := text[at]; (c == '"' || c == '\'') && (at == 0 || text[at-1] != '\\') && (quote == c || quote == 0) {
			quote ^= c
		}
	}
	from := h.End + len(keyEnd.Find(text[h.End:]))
	for at := bytes.LastIndexByte(text[:h.Start], '\n') + 1; at < h.Start && from == h.End; at++ {
		step(at)
	}
	line, _, _ := bytes.Cut(text[from:], []byte("\n"))
	if end = from + len(bytes.TrimRight(line, " \t\r")); bytes.IndexByte(line, quote) < 0 { // it was an apostrophe
		quote = 0
	}
	for at := from; at < end; at++ {
		if step(at); quote == 0 && commentStart.Match(text[at:end]) {
			return at + len(commentStart.Find(text[at:end])), end
		}
	}
	return end, end
}

// SafeText returns a file's text with placeholders that belong to the first session that gets them.
// A comment beside a value gets one too, as people note an old value there, or what the value opens.
func (c *Call) SafeText(f *File) ([]byte, error) {
	var hits []hit
	for i, h := range f.hits {
		if last := len(hits) - 1; last >= 0 && h.Start < hits[last].End { // it is in a comment
			hits[last].End = max(hits[last].End, h.End)
			continue
		}
		hits = append(hits, h)
		// The next value on the line may come before the comment, and its own characters start none.
		if start, end := commentAfter(f.Text, &h); start < end && (i+1 == len(f.hits) || f.hits[i+1].Start >= start) {
			hits = append(hits, hit{detect.Match{Start: start, End: end}, vault.About{Type: "Comment"}})
		}
	}
	if len(hits) > 0 {
		c.Log(logbook.Redacted, c.Mask(f.Path), f.Values)
	}
	return c.redact(f.Text, hits, true)
}
