package detect

import (
	"bytes"
	"iter"
	"strings"
)

// A class is a set of bytes.
type class [256]bool

func classOf(chars string) *class {
	var c class
	for i := range len(chars) {
		c[chars[i]] = true
	}
	return &c
}

func (c *class) inverse() *class {
	var others class
	for i := range others {
		others[i] = !c[i]
	}
	return &others
}

const (
	digits    = "0123456789"
	lowers    = "abcdefghijklmnopqrstuvwxyz"
	uppers    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnums    = digits + lowers + uppers
	hexDigits = digits + "abcdefABCDEF"
	quotes    = "\"'`\x1d"
	spacing   = " \t\r\n"
)

var (
	digit      = classOf(digits)
	hexDigit   = classOf(hexDigits)
	letter     = classOf(lowers + uppers)
	alnum      = classOf(alnums)
	tokenChar  = classOf(alnums + "_-")
	nameChar   = classOf(alnums + "_-.")
	base64Char = classOf(alnums + "+/=")
	blank      = classOf(" \t")
	quote      = classOf(quotes)
)

func isAlnum(c byte) bool     { return alnum[c] }
func isLetter(c byte) bool    { return letter[c] }
func isLower(c byte) bool     { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool     { return c >= 'A' && c <= 'Z' }
func isLineBreak(c byte) bool { return c == '\n' || c == undoneQuote }

// only reports whether text is made of the class's bytes.
func (c *class) only(text string) bool {
	for i := range len(text) {
		if !c[text[i]] {
			return false
		}
	}
	return true
}

func hasDigit(text string) bool  { return strings.ContainsAny(text, digits) }
func hasLetter(text string) bool { return strings.ContainsAny(text, lowers+uppers) }

// skip returns the first position from at on whose byte is not in the class.
func skip(text []byte, at int, c *class) int {
	for at < len(text) && c[text[at]] {
		at++
	}
	return at
}

// skipBack returns where the run of the class that ends at end begins.
func skipBack(text []byte, end int, c *class) int {
	for end > 0 && c[text[end-1]] {
		end--
	}
	return end
}

// byteAt returns text[at], or a newline outside the text.
func byteAt(text []byte, at int) byte {
	if at < 0 || at >= len(text) {
		return '\n'
	}
	return text[at]
}

func lineStart(text []byte, at int) int {
	for at > 0 && !isLineBreak(text[at-1]) {
		at--
	}
	return at
}

func lineEnd(text []byte, at int) int {
	for at < len(text) && !isLineBreak(text[at]) {
		at++
	}
	return at
}

// lineAround returns the line that holds a span, as far as reach bytes each way.
func lineAround(text []byte, at span, reach int) span {
	from := max(at.start-reach, 0)
	return span{from + lineStart(text[from:], at.start-from), lineEnd(text[:min(at.end+reach, len(text))], at.end)}
}

// startsWord reports whether a token can begin at a position. The letter of an
// escape that was left in place, as in 'a\nb', does not belong to it.
func startsWord(text []byte, at int) bool {
	before := byteAt(text, at-1)
	return !isAlnum(before) || isEscapeLetter(text, at-1)
}

func isEscapeLetter(text []byte, at int) bool {
	return byteAt(text, at-1) == '\\' && strings.IndexByte("nrt", text[at]) >= 0
}

// occurrences yields each position of needle in text.
func occurrences(text []byte, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, needle := 0, []byte(needle); ; at += len(needle) {
			found := bytes.Index(text[at:], needle)
			if at += found; found < 0 || !yield(at) {
				return
			}
		}
	}
}

// occurrencesIn is occurrences within parts of the text.
func occurrencesIn(text []byte, parts []span, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, part := range parts {
			for at := range occurrences(text[part.start:part.end], needle) {
				if !yield(part.start + at) {
					return
				}
			}
		}
	}
}

// wordsOf splits a name at punctuation, digits and changes of case, into lower case.
func wordsOf(name string) []string {
	var words []string
	for start := 0; start < len(name); {
		if !isLetter(name[start]) {
			start++
			continue
		}
		end := start + 1
		for end < len(name) && isLetter(name[end]) {
			startsNext := isLower(name[end-1]) || end+1 < len(name) && isLower(name[end+1])
			if isUpper(name[end]) && startsNext {
				break
			}
			end++
		}
		words, start = append(words, strings.ToLower(name[start:end])), end
	}
	return words
}

// A wordSet is a set of words.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
