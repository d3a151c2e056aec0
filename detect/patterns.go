package detect

import (
	"regexp"
	"strings"
	"sync"

	betterleaks "github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"overheard/detect/pattern"
)

var (
	// replacedRule matches the rules whose job our own do, which know code from data.
	replacedRule = regexp.MustCompile(`^(generic-|curl-auth-|jwt|private-key$|aws-access-token$|mongodb-connection-string$|gcp-(service-account|application-default))`)
	// publicRule matches the rules for what is made to be published.
	publicRule = regexp.MustCompile(`-(client-id|api-id|public-key|pub-key|pub-api-key)$|^posthog-project-`)
)

// A builtInPattern is a rule of betterleaks or gitleaks, which share a format.
type builtInPattern struct {
	ID, Regex, Path string
	SecretGroup     int
	Keywords        []string
	SkipReport      bool
}

// builtInPatterns reads the rules as text. Their own loader would parse every expression and allow-list.
var builtInPatterns = sync.OnceValue(func() (all []builtInPattern) {
	for _, text := range []string{betterleaks.DefaultConfig, gitleaks.DefaultConfig} {
		var config struct{ Rules []builtInPattern }
		if err := toml.Unmarshal([]byte(text), &config); err != nil {
			panic(err) // both are fixed at build time
		}
		all = append(all, config.Rules...)
	}
	return all
})

// patternRules takes those scanners' expressions without their filters, some of
// which drop real values. A rule for a file's path has no file to go by here.
func patternRules() (rules []providerRule) {
	have := wordSet{}
	for _, rule := range builtInPatterns() {
		keywords := make([]string, len(rule.Keywords))
		for i, keyword := range rule.Keywords {
			keywords[i] = strings.ToLower(keyword)
		}
		identity := rule.Regex + strings.Join(keywords, " ")
		if rule.Regex == "" || rule.Path != "" || rule.SkipReport || replacedRule.MatchString(rule.ID) || publicRule.MatchString(rule.ID) || have[identity] {
			continue
		}
		have[identity] = true
		rules = append(rules, patternRule(ruleName(rule.ID), endingAtPunctuation(rule.Regex), rule.SecretGroup, keywords...))
	}
	// Tokens that agents often meet, and that the three scanners know only by a name beside them, or in part.
	return append(rules,
		patternRule("Anthropic OAuth token", `\bsk-ant-o[ar]t\d\d-[\w-]{60,}`, 0, "sk-ant-oat", "sk-ant-ort"),
		patternRule("Google OAuth client secret", `\bGOCSPX-[\w-]{28}`, 0, "gocspx-"),
		patternRule("Discord Webhook", `https://discord\.com/api/webhooks/\d{17,20}/[\w-]{68}`, 0, "discord.com/api/webhooks"),
		patternRule("Webhook signing secret", `\bwhsec_[A-Za-z0-9+/]{32,}={0,2}`, 0, "whsec_"),
	)
}

func patternRule(name, expression string, group int, keywords ...string) providerRule {
	wanted := pattern.New(expression)
	return providerRule{name: name, keywords: keywords, ask: func(text []byte) []providerHit { return askPattern(wanted, group, text) }}
}

// endingAtPunctuation lets a token that needs no name end a sentence or an argument. Those scanners expect source code.
func endingAtPunctuation(expression string) string {
	const ending = `|\\[nr]|$)`
	if start, ok := strings.CutSuffix(expression, ending); ok && strings.HasPrefix(start, `\b(`) {
		return start + `|[.,:)<>&\]}]` + ending
	}
	return expression
}

// beforeSecret matches what a few rules take along with the secret.
var beforeSecret = regexp.MustCompile(`^(Endpoint=.*(Key|Secret)=|_gitlab_session=|(?i:ApiKey-v1|FlyV1)\s+)`)

func askPattern(wanted *pattern.Pattern, group int, text []byte) (hits []providerHit) {
	for _, groups := range wanted.FindAllSubmatchIndex(text, -1) {
		at := span{groups[2*group], groups[2*group+1]}
		// A group that holds only a small part is no more than an alternative.
		for i := 1; group == 0 && 2*i < len(groups); i++ {
			if part := (span{groups[2*i], groups[2*i+1]}); part.end > part.start {
				if part.end >= at.end-4 || 2*(part.end-part.start) >= at.end-at.start {
					at = part
				}
				break
			}
		}
		if at.start < 0 || at.end == at.start {
			continue
		}
		// A rule with a fixed length would leave the end of a longer token.
		value := strings.Trim(string(text[at.start:max(at.end, skip(text, at.end-1, alnum))]), spacing+quotes)
		hits = append(hits, providerHit{secrets: []string{value[len(beforeSecret.FindString(value)):]}})
	}
	return hits
}

var properNames = map[string]string{
	"api": "API", "aws": "AWS", "gcp": "GCP", "github": "GitHub", "gitlab": "GitLab", "oauth": "OAuth", "pat": "personal access token",
	"url": "URL", "sdk": "SDK", "ci": "CI", "ad": "AD",
}

// ruleName words a rule's id, such as acme-api-key.2.
func ruleName(id string) string {
	id, _, _ = strings.Cut(id, ".")
	words := strings.FieldsFunc(id, func(r rune) bool { return r == '-' || r == '_' })
	for i, word := range words {
		if proper, ok := properNames[word]; ok {
			words[i] = proper
		} else if i == 0 && isLower(word[0]) {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, " ")
}
