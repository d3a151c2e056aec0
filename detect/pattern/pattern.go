// Package pattern runs regular expressions by the thousand. Each gives what
// package regexp gives, but is tried only where a text could match it, and is
// not compiled until there is such a place.
package pattern

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"sync"
)

// A Pattern is a regular expression. Goroutines may share it.
type Pattern struct {
	expression string
	compiled   func() *regexp.Regexp
	cores      func() []core
}

// declared lets rules that have the same expression compile it once.
var declared sync.Map

// New is for an expression that is fixed at build time. If that is faulty, its first use panics.
func New(expression string) *Pattern {
	p, _ := declared.LoadOrStore(expression, &Pattern{
		expression: expression,
		compiled:   sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }),
		cores:      sync.OnceValue(func() []core { return coresOf(expression) }),
	})
	return p.(*Pattern)
}

// Parse is New for an expression that may be faulty.
func Parse(expression string) (*Pattern, error) {
	if _, err := syntax.Parse(expression, syntax.Perl); err != nil {
		return nil, err
	}
	return New(expression), nil
}

// Declared yields every pattern that has been made.
func Declared() iter.Seq[*Pattern] {
	return func(yield func(*Pattern) bool) {
		declared.Range(func(_, p any) bool { return yield(p.(*Pattern)) })
	}
}

func (p *Pattern) String() string { return p.expression }

// findAll joins what find returns for each place that may match, up to limit if that is not negative.
func findAll[T string | []byte, R any](p *Pattern, text T, limit int, find func(re *regexp.Regexp, part T, at int) []R) (all []R) {
	narrow(string(text), 0, p.cores(), func(from, to int) { all = append(all, find(p.compiled(), text[from:to], from)...) })
	if limit >= 0 && limit < len(all) {
		return all[:limit]
	}
	return all
}

// FindAllSubmatchIndex is [regexp.Regexp.FindAllSubmatchIndex].
func (p *Pattern) FindAllSubmatchIndex(text []byte, limit int) [][]int {
	return findAll(p, text, limit, func(re *regexp.Regexp, part []byte, at int) [][]int {
		matches := re.FindAllSubmatchIndex(part, limit)
		for _, groups := range matches {
			for i := range groups {
				if groups[i] >= 0 {
					groups[i] += at
				}
			}
		}
		return matches
	})
}

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (p *Pattern) FindAllStringSubmatch(text string, limit int) [][]string {
	return findAll(p, text, limit, func(re *regexp.Regexp, part string, _ int) [][]string { return re.FindAllStringSubmatch(part, limit) })
}

// FindAllString is [regexp.Regexp.FindAllString].
func (p *Pattern) FindAllString(text string, limit int) []string {
	return findAll(p, text, limit, func(re *regexp.Regexp, part string, _ int) []string { return re.FindAllString(part, limit) })
}

// FindAll is [regexp.Regexp.FindAll].
func (p *Pattern) FindAll(text []byte, limit int) [][]byte {
	return findAll(p, text, limit, func(re *regexp.Regexp, part []byte, _ int) [][]byte { return re.FindAll(part, limit) })
}

// FindString is [regexp.Regexp.FindString].
func (p *Pattern) FindString(text string) string { return p.compiled().FindString(text) }

// FindSubmatch is [regexp.Regexp.FindSubmatch].
func (p *Pattern) FindSubmatch(text []byte) [][]byte { return p.compiled().FindSubmatch(text) }

// Match is [regexp.Regexp.Match].
func (p *Pattern) Match(text []byte) bool { return len(p.FindAll(text, 1)) > 0 }

// MatchString is [regexp.Regexp.MatchString].
func (p *Pattern) MatchString(text string) bool { return len(p.FindAllString(text, 1)) > 0 }
