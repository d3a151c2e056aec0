package guard

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"overheard/guard/logbook"
	"overheard/guard/project"
	"overheard/guard/vault"
)

var (
	mention     = regexp.MustCompile(`(^|\s)@("[^"\n]+"|(?:\\ |\S)+)`)
	lineRange   = regexp.MustCompile(`#L?\d+(-L?\d+)?$`)
	passPattern = regexp.MustCompile(`send-as-typed-[a-z2-7]{6}`)
)

// A pass lets one prompt with certain values through.
type pass struct {
	values Values
	// Two hooks may be asked about the prompt that spends it.
	spentBy string
	spentAt time.Time
}

// CheckPrompt refuses a prompt that holds a value or brings in a file that does, and gives it back ready to send.
func (c *Call) CheckPrompt(prompt string, attached []string) error {
	hits := c.find([]byte(prompt), []byte(prompt))
	values, files := valuesOf(hits), []string{}
	holdsValue := func(path string) bool {
		f := c.Inspect(path, LargestFile)
		if f.Protected {
			f.Values = append(f.Values, vault.About{Type: "A protected file", Fingerprint: project.Name})
		}
		if len(f.Values) > 0 {
			values, files = append(values, f.Values...), append(files, c.Mask(path))
		}
		return len(f.Values) > 0
	}
	mentions := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatch(prompt, -1) {
		mentions[match[2]] = mentions[match[2]] || slices.ContainsFunc(pathsOf(match[2]), holdsValue)
	}
	for _, path := range attached {
		holdsValue(path)
	}
	if len(values) == 0 || c.spendPass(prompt, values) {
		return c.Claim(prompt)
	}
	redacted, err := c.redact([]byte(prompt), hits, true)
	if err != nil {
		return err
	}
	// Without its @, the agent reads the file itself, under the guard.
	ready := mention.ReplaceAllStringFunc(passPattern.ReplaceAllString(string(redacted), ""), func(match string) string {
		if _, name, _ := strings.Cut(match, "@"); mentions[name] {
			return strings.Replace(match, "@", "", 1)
		}
		return match
	})
	where := "It holds"
	if len(files) > 0 {
		where = "It brings in " + strings.Join(files, ", ") + ", and so holds"
	}
	c.Log(logbook.Blocked, strings.Join(append([]string{"a prompt"}, files...), ", "), values)
	c.scrubLater(hits, false)
	return &Refusal{fmt.Sprintf("overheard kept this prompt from the model. %s: %v.\nSend it like this instead; the agent can work with a placeholder:\n\n%s\n\n"+
		"If that is no secret, add the word %s to your prompt, and it is sent once as typed.", where, values, strings.TrimSpace(ready), c.newPass(values))}
}

// pathsOf returns the paths that a mention may mean.
func pathsOf(name string) []string {
	name = strings.ReplaceAll(strings.Trim(name, `"`), `\ `, " ")
	trimmed := strings.TrimRight(name, `.,;:!?)]}'"`+"`")
	return slices.Compact([]string{name, trimmed, lineRange.ReplaceAllString(trimmed, "")})
}

func (c *Call) newPass(values Values) string {
	word := "send-as-typed-" + strings.ToLower(rand.Text()[:6])
	c.guard.lock.Lock()
	defer c.guard.lock.Unlock()
	if !c.IsRehearsal() {
		c.guard.passes[word] = &pass{values: values}
	}
	return word
}

func (c *Call) spendPass(prompt string, values Values) bool {
	const moment = 2 * time.Second
	c.guard.lock.Lock()
	p := c.guard.passes[passPattern.FindString(prompt)]
	isValid := p != nil && (p.spentAt.IsZero() || c.ID != "" && p.spentBy == c.ID && time.Since(p.spentAt) < moment) && !slices.ContainsFunc(values, func(v vault.About) bool {
		return !slices.ContainsFunc(p.values, func(passed vault.About) bool { return passed.Fingerprint == v.Fingerprint })
	})
	if isValid && p.spentAt.IsZero() {
		p.spentBy, p.spentAt = c.ID, time.Now()
	}
	c.guard.lock.Unlock()
	if isValid {
		c.Log(logbook.Passed, "a prompt", values)
		c.expect(values)
	}
	return isValid
}
