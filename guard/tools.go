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

// comment matches the rest of a line after a value, up to the text of a comment.
var comment = regexp.MustCompile(`^(?:(?:[^\r\n]*?[ \t"',;])??(?:#+|//+|/\*+|<!--)|[^\r\n]*?[ \t](?:--[ \t]|;))[ \t]*([^\r\n]*\S)`)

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
		if at := comment.FindSubmatchIndex(f.Text[h.End:]); at != nil && (i+1 == len(f.hits) || f.hits[i+1].Start >= h.End+at[2]) {
			hits = append(hits, hit{detect.Match{Start: h.End + at[2], End: h.End + at[3]}, vault.About{Type: "Comment"}})
		}
	}
	if len(hits) > 0 {
		c.Log(logbook.Redacted, c.Mask(f.Path), f.Values)
	}
	return c.redact(f.Text, hits, true)
}
