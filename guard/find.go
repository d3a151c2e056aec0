package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"overheard/detect"
	"overheard/guard/vault"
	"overheard/internal/secret"
)

// A hit is a match that the guard acts on.
type hit struct {
	detect.Match
	about vault.About
}

// isSure tells a value that is surely a credential from one that may be a test's.
func (h *hit) isSure() bool {
	return h.Kind == detect.Credential && (h.Tier == detect.Shape || detect.IsDistinctive(h.Value))
}

// match returns what the rules match and the guard knows, in order and without overlap, whatever the user allows.
func (c *Call) match(text []byte) (hits []hit) {
	distinctive, exact := c.known.searches()
	c.scanner.Known = distinctive
	matches := c.scanner.Scan(secret.View(text))
	for _, search := range []exactSearch{exact, c.session.weak.current()} {
		if search.known == nil {
			continue
		}
		for _, at := range c.scanner.Find(secret.View(text), search.known) {
			matches = append(matches, detect.Match{Start: at.Start, End: at.End, Value: search.values[at.Index], Kind: detect.Credential, Tier: detect.Context, Bare: true})
		}
		slices.SortStableFunc(matches, func(a, b detect.Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	}
	for _, m := range matches {
		if last := len(hits) - 1; last >= 0 && m.Start < hits[last].End {
			hits[last].End = max(hits[last].End, m.End)
			continue
		}
		if m.Bare {
			m.Type = c.known.typeOf(m.Value)
		}
		hits = append(hits, hit{m, vault.About{Kind: m.Kind, Type: m.Type}})
	}
	return hits
}

// learnFindings looks for the audits' findings, which are known only by their hashes.
func (c *Call) learnFindings(plain []byte) {
	if c.policy.ledger != nil {
		for _, value := range c.policy.ledger.FindIn(secret.View(plain)) {
			c.known.learn(value, vault.About{Kind: detect.Credential, Type: detect.TypeKnown}, !detect.IsDistinctive(value))
		}
	}
}

// find returns the hits in a text. plain is the same text without a layer of escapes, if it has one.
func (c *Call) find(text, plain []byte) []hit {
	c.learnFindings(plain)
	hits, hasLearnt := c.judge(text, c.match(text)), false
	for i := range hits {
		hasLearnt = c.learn(hits[i].Value, hits[i].about) || hasLearnt
	}
	if hasLearnt { // the same text may have them bare too
		return c.judge(text, c.match(text))
	}
	return hits
}

// judge drops the matches that may pass, and names the others.
func (c *Call) judge(text []byte, hits []hit) []hit {
	kept := hits[:0]
	for _, h := range hits {
		if h.Kind == detect.Email && (!c.policy.Emails || h.Mailbox == detect.Machine) || h.Hint == detect.Sample || detect.IsDefault(h.Value) || isInPlaceholder(text, &h) {
			continue
		}
		if h.about.Fingerprint = c.policy.fingerprint(h.Value, h.Kind); !c.isExempt(h.Value, h.Kind) && (h.Partner.Len() == 0 || !h.KeyID || !c.isExempt(h.Partner, h.Kind)) {
			kept = append(kept, h)
		}
	}
	return kept
}

func (c *Call) isExempt(value secret.Value, kind detect.Kind) bool {
	if c.policy.ledger != nil && c.policy.ledger.IsDismissed(value) || c.isAllowedByDigest(value) ||
		len(c.policy.allowed.Fingerprints) > 0 && slices.Contains(c.policy.allowed.Fingerprints, c.policy.fingerprint(value, kind)) {
		return true
	}
	c.session.Lock()
	defer c.session.Unlock()
	return c.session.exempt[value.Reveal()]
}

// isInPlaceholder is for the rules that take any letters near a keyword.
func isInPlaceholder(text []byte, h *hit) bool {
	const reach = 64
	from := max(h.Start-reach, 0)
	around := text[from:min(h.End+reach, len(text))]
	return bytes.Contains(around, []byte(vault.Prefix)) && slices.ContainsFunc(vault.Pattern.FindAllIndex(around, -1), func(at []int) bool {
		return from+at[0] <= h.Start && h.End <= from+at[1]
	})
}

// replaced returns a text with something else in the place of each hit.
func replaced(text []byte, hits []hit, with func(*hit) string) (out []byte) {
	if len(hits) == 0 {
		return text
	}
	copied := 0
	for i := range hits {
		out, copied = append(append(out, text[copied:hits[i].Start]...), with(&hits[i])...), hits[i].End
	}
	return append(out, text[copied:]...)
}

// Values says which distinct values a text held.
type Values []vault.About

func valuesOf(hits []hit) (values Values) {
	seen := map[vault.About]bool{}
	for i := range hits {
		if about := hits[i].about; !seen[about] {
			values, seen[about] = append(values, about), true
		}
	}
	return values
}

// String names the first few by kind and fingerprint.
func (v Values) String() string {
	const most = 5
	var names []string
	for _, about := range v[:min(len(v), most)] {
		names = append(names, about.Type+" ("+string(about.Fingerprint)+")")
	}
	if len(v) > most {
		names = append(names, fmt.Sprint("and ", len(v)-most, " more"))
	}
	return strings.Join(names, ", ")
}
