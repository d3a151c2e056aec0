package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"overheard/detect"
	"overheard/guard/vault"
	"overheard/internal/git"
)

// newPlaceholders leaves out those that the file has as its own text, such as an example in a manual.
func newPlaceholders(f *File, text string) []vault.Placeholder {
	return slices.DeleteFunc(placeholdersIn(text), func(p vault.Placeholder) bool { return bytes.Contains(f.Text, []byte(p)) })
}

// HasNewPlaceholder reports whether text for a file has a placeholder that is to be resolved.
func (c *Call) HasNewPlaceholder(f *File, text string) bool { return len(newPlaceholders(f, text)) > 0 }

// Restored returns the text that is to replace a file's, with each placeholder's own spelling back in its place.
func (c *Call) Restored(f *File, text []byte) ([]byte, error) {
	entries, err := c.look(newPlaceholders(f, string(text)))
	if err != nil {
		return nil, err
	}
	spellings := map[string]string{}
	for _, e := range entries {
		spellings[string(e.Placeholder)] = e.Spelling.Reveal()
	}
	// A value that only stays where it was has not been used.
	if entries = slices.DeleteFunc(entries, func(e vault.Entry) bool { return bytes.Contains(f.Text, []byte(e.Spelling.Reveal())) }); len(entries) > 0 {
		err = c.use(entries, c.Mask(f.Path))
	}
	return vault.Pattern.ReplaceAllFunc(text, func(placeholder []byte) []byte {
		return []byte(cmp.Or(spellings[string(placeholder)], string(placeholder)))
	}), err
}

var (
	scrubMark = regexp.MustCompile(`REDACTED-(BY-OVERHEARD-[\w-]*|[ce]-[0-9a-f]{12})`)
	// shortMark is what is left of a short value. It is also a word.
	shortMark = regexp.MustCompile(`REDACTED(-x*)?\b`)
)

// CheckWrite refuses text that must not go into a file: a mark that stands for nothing, or a credential in source code.
func (c *Call) CheckWrite(f *File, text string) error {
	if err := c.CheckPath(f.Path); err != nil {
		return err
	}
	if err := cmp.Or(c.checkProjectFile(f.Path), c.CheckProtected(f)); err != nil {
		return err
	}
	isNew := func(mark string) bool { return !bytes.Contains(f.Text, []byte(mark)) }
	if slices.ContainsFunc(scrubMark.FindAllString(text, -1), isNew) || len(f.hits) > 0 && slices.ContainsFunc(shortMark.FindAllString(text, -1), isNew) {
		return c.Refuse("a scrub marker in "+c.Mask(f.Path), "The text holds a REDACTED marker, which stands for no value and would be written as it is. "+
			"Read the file again, and keep the placeholder that you then see.")
	}
	placeholders := newPlaceholders(f, text)
	if len(placeholders) > 0 {
		if err := c.admit(); err != nil {
			return err
		}
	}
	entries, err := c.look(placeholders)
	if err != nil {
		return err
	}
	var added Values
	for _, e := range entries {
		if e.Kind == detect.Credential && isNew(e.Spelling.Reveal()) {
			added = append(added, e.About)
		}
	}
	added = append(added, valuesOf(slices.DeleteFunc(c.sure([]byte(text)), func(h hit) bool { return !isNew(text[h.Start:h.End]) }))...)
	if len(added) == 0 || f.Secret || c.IsAllowed(f.Path) || git.Ignores(c.Context, f.Path, c.Env) {
		return nil
	}
	return c.Refuse("a credential in "+c.Mask(f.Path), fmt.Sprintf("It would write a credential into a source file: %v. "+
		"Have the code read it from an environment variable, and keep the value in a file that git ignores, such as .env. %s", added, ifFalse(added)), added...)
}

// NoteSeen records that the model knows a file as a text.
func (c *Call) NoteSeen(f *File, text []byte) {
	c.session.Lock()
	defer c.session.Unlock()
	c.session.seen[f.Path] = maphash.Bytes(seed, text)
}

// HasSeen reports whether the model knows the file as it is now.
func (c *Call) HasSeen(f *File) bool {
	c.session.Lock()
	defer c.session.Unlock()
	return c.session.seen[f.Path] == maphash.Bytes(seed, f.Text)
}

// CheckOverwrite does for a stand-in what a client does for a file: it refuses to replace what the model has not seen.
func (c *Call) CheckOverwrite(f *File, text string) error {
	c.session.Lock()
	_, wasRead := c.session.seen[f.Path]
	c.session.Unlock()
	kept := map[string]bool{}
	for _, placeholder := range placeholdersIn(text) {
		entry, _ := c.vault.Look(c.Session, placeholder) // CheckWrite has refused one that does not resolve
		kept[entry.Value.Reveal()] = true
	}
	if len(f.Text) == 0 || c.HasSeen(f) || !wasRead && !slices.ContainsFunc(f.hits, func(h hit) bool { return !kept[h.Value.Reveal()] && !strings.Contains(text, h.Value.Reveal()) }) {
		return nil
	}
	return c.Refuse("a write over unseen changes to "+c.Mask(f.Path), "The file has changed since you read it, or you have not read it, and writing it whole would lose that. Read it first.")
}

func ifFalse(values Values) string {
	return "If it is no secret, the user can run: overheard guard allow " + string(values[0].Fingerprint)
}

// sure returns the hits that are surely credentials. Nothing is learnt from them, or a made-up password in a test would be redacted from then on.
func (c *Call) sure(text []byte) []hit {
	return slices.DeleteFunc(c.judge(text, c.match(text)), func(h hit) bool { return !h.isSure() })
}
