package vault

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// A Placeholder stands for a value in all that a model sees. It needs no quoting anywhere, and no rule takes it for a value.
type Placeholder string

// Prefix starts every placeholder.
const Prefix = "OVERHEARD_REDACTED_"

// idSize is 80 random bits.
const idSize = 16

var (
	// Pattern matches a placeholder, and one that was cut short or copied badly, which must not pass for plain text.
	Pattern   = regexp.MustCompile(Prefix + `[A-Z0-9]{1,12}_[a-zA-Z0-9]{4,16}`)
	firstWord = regexp.MustCompile(`[A-Z0-9]{1,12}`)
)

// newPlaceholder names the kind of value, so that a model can tell one from another.
func newPlaceholder(typeName string) Placeholder {
	return Placeholder(Prefix + firstWord.FindString(strings.ToUpper(typeName)+" VALUE") + "_" + strings.ToLower(rand.Text()[:idSize]))
}
