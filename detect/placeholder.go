package detect

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"overheard/internal/secret"
)

var (
	// reference matches text that stands for a value: a variable, a template, a
	// format verb, a secret manager's path, a hash, or what redaction left.
	reference = regexp.MustCompile(`^\$[({]|^\$\$[A-Z_{]|^\{\{|^<%|^\$([a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*|[A-Za-z_]+)($|[-/:.$])|^\$\d$|^\$(?i:env):|[$#]\{\w+[^{}]*\}|\{\{.*\}\}|\{\w*\}$|^\{\w+[.[(].*\}$` +
		`|^%\w+%$|^%\(|%[svqdx]$|^%[svqdx]\W|^[<[{(][\w .,:/\x27"=|-]*[>\]})]$|^<[\w-]+$|^__\w+__$|^@\w+@$|^![A-Z]\w+$` +
		`|^(?i:npm|workspace|arn|env|file|vault|ssm|ref|enc|secrets?|sha\d*|md5|h1|pbkdf2\w*)[:$[]|^(?i:sha\d+-|scram-sha|\{s?sha|\{bcrypt)|(^|:)\$(2[abxy]|argon2\w*|[156y])\$` +
		`|\*\*\*|•|…|\.\.\.`)
	// standIns ask for a value, or say that there is none.
	standIns = []string{
		"example", "placeholder", "changeme", "changethis", "changeit", "replaceme", "replacethis", "replacewith", "redacted", "xxxxxx",
	}
	// A random token may spell these by chance, so they count only among words.
	shortStandIn = regexp.MustCompile(`(^|[^a-z])your|dummy|fake|sample|xxx|(^|[^a-z])(todo|here|removed|masked|hidden|insert|mock|invalid|not.?(a|set|real))($|[^a-z])`)
	// filler matches a value that only repeats what it is meant to be.
	filler = regexp.MustCompile(`^(my|the|a|some|new|old|test|db|api|access|auth|user|client|app|actual|real|valid|wrong|bad|` +
		`pass(word|wd)?|pwd?|secret|token|key|value|string|foo|bar|baz|[_ .-])+$|^p[a@]\W?s\W?s?\W?wo\W?rd$`)
	// forTests matches a value that says what it is for, and that this is a test.
	forTests = regexp.MustCompile(`^([a-z]+[_-])*(test|testing|mock|stub|valid|expired|wrong|bad|some|other|new|old)([_-][a-z]+)*[_-](key|token|secret|password)([_-]?\d+|[_-][a-z]+)?$`)
)

// IsPlaceholder reports whether a value only stands in for one.
func IsPlaceholder(value secret.Value) bool { return isPlaceholder(value.Reveal()) }

// isPlaceholder reports whether a text only stands in for a value.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	if hasStandIn(lower) || isTypedOut(lower) {
		return true
	}
	if isSurelyToken(value) || len(value) > 40 && value[0] == '$' && isSurelyToken(value[1:]) { // which the expressions would be slow to confirm
		return strings.HasPrefix(lower, "your") || strings.HasPrefix(lower, "sha") && reference.MatchString(value)
	}
	return reference.MatchString(value) || filler.MatchString(lower) || forTests.MatchString(lower) && !hasOddStretch(value, 6) || !hasOddStretch(value, 8) && shortStandIn.MatchString(lower)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

func hasStandIn(lower string) bool {
	joined := separators.Replace(lower)
	return slices.ContainsFunc(standIns, func(word string) bool { return strings.Contains(joined, word) })
}

// isTypedOut reports whether most of a value repeats or counts on from the
// character before, as in a token made up by hand. A short one is a weak password.
func isTypedOut(value string) bool {
	const long = 12
	fresh := 0
	for i := 1; i < len(value); i++ {
		if step := value[i] - value[i-1]; step > 1 {
			fresh++
		}
	}
	const unit, often = 6, 6
	return len(value) >= long && fresh*5 < len(value)*2 || len(value) >= unit*often && strings.HasPrefix(value, strings.Repeat(value[:unit], often)) || strings.Count(value, value[:min(len(value), 1)]) == len(value)
}

// SHA-256 digests of sample credentials from their vendors' documentation.
var sampleDigests = []string{
	"2cafc0970149a84f3b9e62eaf169f36f59907a3b3e31f7b82e68c69cd27f7326", // Stripe
	"f2d6ca16515033e5dce14eba840b979d27b5cbae24bb3e5bf484339667f86397", // Stripe
	"3543c50b0cb9cea8e55eb1f529b79f043cb250d485fde7b66cabbb5183add7da", // GitHub
	"bc3ae723f57c6b9e3fd80b699fcc420f6074b0b1718039669d22631d508ac0a7", // GitHub
	"82e74299544e00738f9c0acb69b1eb348b3e20ffcfabcb34779bd37590fead6c", // GitHub
	"797c0ce414586cc8eb6929afe947c720e3e4d351dd070a6fe39f630beaab3054", // GitHub
	"0011cc25eb4320717494d2703e8cba85743e71b500283c21c8b88147992f9059", // Azure storage emulator
	"aa6547439583c3a275d4542a0df6c1ad6a863971be9f2a2220f027cc02aef615", // Azure Cosmos DB emulator
}

// isSample reports whether a value is a vendor's published sample.
func isSample(value secret.Value) bool {
	digest := value.Digest()
	return isMarkedSample(value.Reveal()) || slices.Contains(sampleDigests, hex.EncodeToString(digest[:]))
}

// isMarkedSample recognises the way in which AWS and others mark their samples.
func isMarkedSample(value string) bool {
	return strings.Contains(value, "EXAMPLE") && base64Char.only(value) && len(value) >= 20
}

var defaultPasswords = setOf(`admin administrator root toor guest postgres postgresql mysql mariadb mongo mongodb redis
	rabbitmq elastic minio minioadmin neo4j grafana keycloak airflow docker vagrant oracle local dev development`)

// IsDefault reports whether a value is a product's name or default password. It
// is a secret only where a rule says so: anywhere else it is just a word.
func IsDefault(value secret.Value) bool {
	const longest = 16
	return value.Len() <= longest && defaultPasswords[strings.ToLower(value.Reveal())]
}
