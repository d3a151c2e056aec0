package detect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/betterleaks/betterleaks/config"
	betterleaks "github.com/betterleaks/betterleaks/detect"
	"github.com/betterleaks/betterleaks/logging"
	"github.com/pelletier/go-toml/v2"
	"github.com/rs/zerolog"
	"github.com/zeebo/xxh3"
)

// Custom holds a user's own rules. Goroutines may share it.
type Custom struct {
	detector *betterleaks.Detector
	names    map[string]string // by rule
	version  int64
}

// silenceBetterleaks keeps it from logging what it matched.
var silenceBetterleaks = sync.OnceFunc(func() { logging.Logger = zerolog.Nop() })

var faultyRule = regexp.MustCompile(`^([\w.-]{1,60}): (invalid regex secret group|invalid (path )?regex|both \|regex\| and \|path\| are empty)`)

// ParseCustom reads rules in gitleaks' format. Its errors never quote them, as
// an allow-list may hold values.
func ParseCustom(text string) (*Custom, error) {
	silenceBetterleaks()
	parsed, err := config.ParseTOMLString(text, "")
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return nil, fmt.Errorf("line %d is not TOML in gitleaks' format", line)
	} else if err != nil {
		if fault := faultyRule.FindStringSubmatch(err.Error()); fault != nil {
			return nil, fmt.Errorf("rule %s: %s", maskName(fault[1]), fault[2])
		}
		return nil, errors.New("each of its [[rules]] needs an id and a regex, each allowlist something to allow, and [extend] a file that can be read")
	}
	custom, version := &Custom{names: map[string]string{}}, xxh3.New()
	_, _ = version.WriteString(parsed.Filter) // a hash never fails
	for _, id := range slices.Sorted(maps.Keys(parsed.Rules)) {
		rule := parsed.Rules[id]
		// The rules that a file takes over with useDefault run anyway, behind our filters.
		inherited := rule.Regex == nil || slices.ContainsFunc(builtInPatterns(), func(p builtInPattern) bool { return p.ID == id && p.Regex == rule.Regex.String() })
		// Text in a transcript has no path of its own, and no value is ever validated.
		rule.Path, rule.ValidateExpr, rule.SkipReport = nil, "", rule.SkipReport || inherited
		if parsed.Rules[id] = rule; !inherited {
			custom.names[id] = maskName(ruleName(id))
			_, _ = fmt.Fprintln(version, id, rule.Regex, rule.SecretGroup, rule.Keywords, rule.Filter, rule.SkipReport, len(rule.Components))
		}
	}
	if len(custom.names) == 0 {
		return nil, errors.New("it has no [[rules]] of its own with a regex")
	}
	if parsed.CompileFilters(nil) != nil {
		return nil, errors.New("a filter or an allowlist does not compile")
	}
	custom.detector = betterleaks.NewDetectorContext(context.Background(), parsed, betterleaks.ValidationOptions{})
	custom.detector.IgnoreGitleaksAllow, custom.detector.MaxDecodeDepth = true, 0 // or scanned text could switch a rule off
	custom.version = int64(version.Sum64() >> 1)
	return custom, nil
}

// Version names what the rules find, the user's with ours. When it changes,
// audits scan every file again. c may be nil.
func (c *Custom) Version() int64 {
	if c == nil {
		return rulesVersion
	}
	return rulesVersion ^ c.version
}

func (c *Custom) find(text []byte, found []Match) []Match {
	// The library's work for each match grows with the text, so it gets pieces.
	const piece, overlap = 16 << 10, 2 << 10
	for start := 0; start == 0 || start+overlap < len(text); start += piece {
		window := text[start:min(len(text), start+piece+overlap)]
		values := map[string]string{}
		for _, hit := range c.detector.DetectString(string(bytes.ReplaceAll(blankEscapes(window), []byte{undoneQuote}, []byte(`"`)))) {
			if hit.Secret != "" && !isPlaceholder(hit.Secret) {
				values[hit.Secret] = c.names[hit.RuleID]
			}
		}
		for value, name := range values {
			for at := range occurrences(window, value) {
				if at += start; (at < start+piece || start+len(window) == len(text)) && !isCutOff(text, at+len(value)) {
					found = append(found, credential(text, span{at, at + len(value)}, Shape, name, rankCustom))
				}
			}
		}
	}
	return found
}
