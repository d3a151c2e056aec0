package detect

import (
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"overheard/internal/secret"
)

// A Description is what may be said of a credential without giving it away.
type Description struct {
	Length int // in characters
	Chars  Chars
	Form   Form
	// Issuer, which is masked, and Expires are a JWT's claims.
	Issuer  string
	Expires time.Time
}

// Chars is a set of kinds of character.
type Chars uint8

// The kinds. Their numbers are stored.
const (
	SmallLetters Chars = 1 << iota
	Capitals
	Digits
	Symbols
	Hex // stands alone
)

// A Form says how a value was likely made. It is stored.
type Form string

// The forms.
const (
	Random   Form = "random"
	WordLike Form = "word-like"
	Default  Form = "default" // a product's default, or a password that many choose
)

// Describe describes a credential.
func Describe(value secret.Value) Description {
	text := value.Reveal()
	d := Description{Length: utf8.RuneCountInString(text), Chars: CharsOf(text), Form: WordLike}
	switch {
	case IsDefault(value), isCommonPassword(text):
		d.Form = Default
	case looksRandom(text), looksRandom(strings.Join(piecesOf(text), "")) && len(piecesOf(text)[0]) < 8 && d.Chars&Symbols != 0:
		d.Form = Random
	}
	if parts := strings.Split(text, "."); len(parts) == 3 && strings.HasPrefix(text, "eyJ") {
		claims, _ := claimsOf([]byte(parts[1]))
		d.Issuer = maskIssuer(claims.Issuer)
		if lastDate := float64(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC).Unix()); claims.Expires > 0 && claims.Expires < lastDate {
			d.Expires = time.Unix(int64(claims.Expires), 0).UTC()
		}
	}
	return d
}

// CharsOf returns the kinds of character in a text.
func CharsOf(text string) (chars Chars) {
	const shortestHex = 16
	if len(text) >= shortestHex && hexDigit.only(text) && hasLetter(text) {
		return Hex
	}
	for _, r := range text {
		switch {
		case unicode.IsUpper(r):
			chars |= Capitals
		case unicode.IsLetter(r):
			chars |= SmallLetters
		case unicode.IsDigit(r):
			chars |= Digits
		default:
			chars |= Symbols
		}
	}
	return chars
}

// maskIssuer keeps only the host of a URL, whose other parts may hold anything.
func maskIssuer(issuer string) string {
	if address, err := url.Parse(issuer); err == nil && address.Host != "" {
		issuer = address.Host
	}
	return shorten(maskName(issuer))
}

// temporaryPrefixes start AWS's temporary key ids, and the access tokens of GitHub's apps and of Google.
var temporaryPrefixes = []string{"ASIA", "ghs_", "ghu_", "ya29."}

// Temporary reports whether the match is of a kind that its provider ends within hours.
func (m *Match) Temporary() bool {
	for _, prefix := range temporaryPrefixes {
		if strings.HasPrefix(m.Value.Reveal(), prefix) && m.Tier == Shape {
			return true
		}
	}
	return m.Type == typeAWSSession
}
