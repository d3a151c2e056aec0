package detect

import (
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"
)

// A providerRule finds one provider's credentials.
type providerRule struct {
	name     string // the type of what it finds
	keywords []string
	ask      func(text []byte) []providerHit
	order    int // in the catalog
}

// A providerHit is a rule's result, cut down to its parts.
type providerHit struct {
	secrets []string
	id      string
}

// A catalog is the three scanners' provider rules, and a search for their keywords.
type catalog struct {
	rules    []providerRule
	search   *ahocorasick.Automaton
	keywords []keyword // by the search's pattern number
	prefixes wordSet   // what keywords have up to their first _ or -
}

type keyword struct {
	text  string // in lower case
	rules []int
}

// Prepare loads the provider rules, which the first text with anything like a token would otherwise wait for.
func Prepare() { loadCatalog() }

var loadCatalog = sync.OnceValue(func() *catalog {
	go builtInPatterns() // every core may be waiting
	c := &catalog{rules: append(trufflehogRules(), patternRules()...), prefixes: setOf("sk_ rk_")}
	numbers, builder := map[string]int{}, ahocorasick.NewBuilder()
	for i := range c.rules {
		c.rules[i].order = i
		for _, text := range c.rules[i].keywords {
			prefix := text[:strings.IndexAny(text, "_-")+1]
			c.prefixes[prefix], c.prefixes[strings.ToUpper(prefix)] = true, true
			text = strings.ToLower(text)
			number, known := numbers[text]
			if !known {
				number, numbers[text] = len(c.keywords), len(c.keywords)
				c.keywords = append(c.keywords, keyword{text: text})
				builder.AddPattern([]byte(text))
			}
			c.keywords[number].rules = append(c.keywords[number].rules, i)
		}
	}
	var err error
	if c.search, err = builder.Build(); err != nil {
		panic(err) // the keywords are fixed at build time
	}
	return c
})
