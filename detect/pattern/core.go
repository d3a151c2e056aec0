package pattern

import (
	"cmp"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A core is a part of an expression that every match has: maybe a literal, and then so many bytes
// in a row from one alphabet. The match reaches no further than before and after from what next finds.
type core struct {
	literal string
	extent
	before, after int
}

// An extent is what a part of an expression can match: which bytes, and how many.
type extent struct {
	alphabet          [256]bool
	shortest, longest int
}

const endless = math.MaxInt32 / 2

// narrow visits, in order, the parts of a text that have all the cores. Each has
// a character to spare at its edges, so that ^, $ and \b mean what they did in the whole.
func narrow(text string, offset int, cores []core, visit func(from, to int)) {
	if len(cores) == 0 {
		visit(offset, offset+len(text))
		return
	}
	c, from, to := &cores[0], 0, 0
	for start, end := c.next(text, 0); start >= 0; start, end = c.next(text, end) {
		if reach := max(start-c.before-utf8.UTFMax, 0); to == 0 || reach > to {
			if to > 0 {
				narrow(text[from:to], offset+from, cores[1:], visit)
			}
			from = reach
		}
		to = min(end+c.after+utf8.UTFMax, len(text))
	}
	if to > 0 {
		narrow(text[from:to], offset+from, cores[1:], visit)
	}
}

// next returns the first byte of the core's literal, or else its whole run. The start is -1 if there is no more.
func (c *core) next(text string, start int) (_, end int) {
	for {
		if c.literal != "" {
			at := strings.Index(text[start:], c.literal)
			if start += at; at < 0 {
				return -1, 0
			}
		}
		first := start + len(c.literal)
		if end = first + c.shortest; end > len(text) {
			return -1, 0
		}
		// From the far end, so that most bytes are not looked at.
		back := end
		for back > first && c.alphabet[text[back-1]] {
			back--
		}
		switch {
		case c.literal != "" && back == first:
			return start, start + 1
		case c.literal != "":
			start++
		case back > first:
			start = back
		default:
			for end < len(text) && c.alphabet[text[end]] {
				end++
			}
			return start, end
		}
	}
}

// coresOf returns an expression's most telling cores.
func coresOf(expression string) (cores []core) {
	const most = 3
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	reach := 0
	for _, part := range sequence(tree) {
		c := core{extent: extentOf(part), before: reach}
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && c.longest == c.shortest { // in ASCII
			c.literal = string(part.Rune)
		}
		cores, reach = append(cores, c), min(reach+c.longest, endless)
	}
	reach = 0
	for i := range slices.Backward(cores) {
		cores[i].after, reach = reach, min(reach+cores[i].longest, endless)
	}
	for i := range cores {
		if c := &cores[i]; c.literal != "" {
			if c.after, c.extent = c.after+len(c.literal), (extent{}); i+1 < len(cores) {
				c.extent = cores[i+1].extent
			}
		}
	}
	cores = slices.DeleteFunc(cores, func(c core) bool { return c.rarity() < 1 })
	slices.SortStableFunc(cores, func(a, b core) int { return cmp.Compare(b.rarity(), a.rarity()) })
	return slices.Clone(cores[:min(len(cores), most)])
}

// rarity is about how many bits of surprise there are in meeting the core.
func (c *core) rarity() float64 {
	const bitsPerLetter = 5
	size := 1
	for _, has := range c.alphabet[:utf8.RuneSelf] {
		if has {
			size++
		}
	}
	return float64(bitsPerLetter*len(c.literal)) + float64(c.shortest)*math.Log2(utf8.RuneSelf/float64(size))
}

// sequence returns the parts that an expression matches one after another.
func sequence(tree *syntax.Regexp) (parts []*syntax.Regexp) {
	if tree.Op != syntax.OpConcat && tree.Op != syntax.OpCapture {
		return []*syntax.Regexp{tree}
	}
	for _, sub := range tree.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}

func extentOf(tree *syntax.Regexp) (e extent) {
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); tree.Flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			e.append(oneOf(ranges...))
		}
	case syntax.OpCharClass:
		return oneOf(tree.Rune...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return oneOf(0, unicode.MaxRune)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range tree.Sub {
			e.append(extentOf(sub))
		}
	case syntax.OpAlternate:
		e.shortest = endless
		for _, sub := range tree.Sub {
			other := extentOf(sub)
			e.admit(&other)
			e.shortest, e.longest = min(e.shortest, other.shortest), max(e.longest, other.longest)
		}
	case syntax.OpQuest:
		return extentOf(tree.Sub[0]).times(0, 1)
	case syntax.OpStar:
		return extentOf(tree.Sub[0]).times(0, -1)
	case syntax.OpPlus:
		return extentOf(tree.Sub[0]).times(1, -1)
	case syntax.OpRepeat:
		return extentOf(tree.Sub[0]).times(tree.Min, tree.Max)
	default: // it takes no bytes
	}
	return e
}

// oneOf is the extent of one character in some ranges, given by their first and last.
func oneOf(ranges ...rune) extent {
	e := extent{shortest: 1, longest: 1}
	for bounds := range slices.Chunk(ranges, 2) {
		low, high := min(bounds[0], utf8.RuneSelf), bounds[1]
		if high >= utf8.RuneSelf {
			high, e.longest = math.MaxUint8, utf8.UTFMax
		}
		for c := low; c <= high; c++ {
			e.alphabet[c] = true
		}
	}
	return e
}

func (e *extent) admit(other *extent) {
	for c, has := range other.alphabet {
		e.alphabet[c] = e.alphabet[c] || has
	}
}

func (e *extent) append(next extent) {
	e.admit(&next)
	e.shortest, e.longest = e.shortest+next.shortest, min(e.longest+next.longest, endless)
}

// times repeats an extent, without limit if most is negative.
func (e extent) times(least, most int) extent {
	if e.shortest, e.longest = e.shortest*least, min(e.longest*most, endless); most < 0 {
		e.longest = endless
	}
	return e
}
