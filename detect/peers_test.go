package detect

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/config"
	betterleaks "github.com/betterleaks/betterleaks/detect"
	"github.com/trufflesecurity/trufflehog/v3/pkg/engine/defaults"
	gitleaksconfig "github.com/zricethezav/gitleaks/v8/config"
	gitleaks "github.com/zricethezav/gitleaks/v8/detect"

	"overheard/internal/secret"
)

// A comparison gives overheard the samples in which another scanner's library found something.
type comparison struct {
	*testing.T
	scanner        Scanner
	sampler        *sampler
	rules          int
	found, dropped int
}

// What a filter may drop. These are written here, apart from the filters, so that a stricter filter fails.
var (
	digestOrUUID = regexp.MustCompile(`^(?i:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{56}|[0-9a-f]{64}|[0-9a-f]{96}|[0-9a-f]{128}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	secretsName  = regexp.MustCompile(`(?i)(api_key|token|secret|password) = $`)
	numberOrHost = regexp.MustCompile(`^[\d.:-]+$|^(https?://)?[\w.-]+\.[a-z]{2,}/?$|^\S*@\S+$`)
	// Some rules return a whole connection string or armour, here with no secret in it.
	emptyShell = regexp.MustCompile(`^jdbc:\w+:[^?;/]*$|^-----BEGIN[A-Z ]+-----.{0,3}-----END`)
)

func isPlainlyNoSecret(sample, value string) bool {
	before, after, _ := strings.Cut(sample, value)
	isPartOfLonger := before != "" && tokenChar[before[len(before)-1]] || after != "" && tokenChar[after[0]]
	return isPartOfLonger || len(value) < 10 || numberOrHost.MatchString(value) || emptyShell.MatchString(value) || digestOrUUID.MatchString(value) && !secretsName.MatchString(before)
}

// expect checks that a match covers a value, or that the value is plainly no secret.
func (c *comparison) expect(rule, sample, value string) {
	padding := strings.Repeat("ordinary words ", 40) + "\n"
	value = strings.Trim(value, spacing+quotes)
	at := strings.Index(sample, value)
	if at < 0 { // the library put it together from parts
		at, value = 0, sample
	}
	want := span{len(padding) + at, len(padding) + at + len(value)}
	switch matches := c.scanner.Scan(secret.Of(padding + sample + "\n" + padding)); {
	case slices.ContainsFunc(matches, func(m Match) bool { return m.Kind == Credential && m.span().overlaps(want) }):
		c.found++
	case isPlainlyNoSecret(sample, value):
		c.dropped++
	default:
		c.Errorf("%s: lost %q in %q", rule, value, sample)
	}
}

// each tries a rule until a few of its samples have matched in the library.
func (c *comparison) each(rule string, generate func() string, ask func(sample string) []string) {
	matched := 0
	for try := 0; try < 40 && matched < max(*rounds/100, 1); try++ {
		sample := generate()
		if written := handWritten[rule]; written != nil && try%2 == 1 {
			sample = written(c.sampler)
		}
		values := ask(sample)
		for _, value := range values {
			c.expect(rule, sample, value)
		}
		matched += min(len(values), 1)
	}
	if c.rules++; matched == 0 {
		c.Errorf("%s: the library matched no sample", rule)
	}
}

func (c *comparison) finish() {
	c.Logf("%d rules: %d values found, %d dropped as no secret", c.rules, c.found, c.dropped)
}

func TestWeFindWhatTrufflehogFinds(t *testing.T) {
	loadCatalog() // turns the optional detectors on
	s, patterns := &sampler{Rand: rand.New(rand.NewPCG(1, 1))}, trufflehogPatterns(t)
	c := comparison{T: t, sampler: s}
	for _, detector := range defaults.DefaultDetectors() {
		name := detector.Type().String()
		if name == "PrivateKey" || name == "JWT" || name == "Coinbase" { // they parse real keys; our own rules have tests for those
			continue
		}
		source := reflect.Indirect(reflect.ValueOf(detector)).Type().PkgPath()
		own := patterns[source]
		if parent := source[:strings.LastIndexByte(source, '/')]; !strings.HasSuffix(parent, "/detectors") {
			own = slices.Concat(own, patterns[parent])
		}
		c.each(name, func() string {
			lines := []string{detector.Keywords()[0]}
			for _, pattern := range own {
				lines = append(lines, s.sample(pattern))
			}
			return strings.Join(lines, "\n")
		}, func(sample string) (values []string) {
			for _, hit := range askDetector(detector, []byte(sample)) {
				values = append(values, hit.secrets...)
			}
			return values
		})
	}
	c.finish()
}

func TestWeFindWhatBetterleaksAndGitleaksFind(t *testing.T) {
	better, err := betterleaks.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	git, err := gitleaks.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	libraries := []func(id, sample string) []string{
		func(id, sample string) (values []string) {
			for _, finding := range better.DetectString(sample) {
				if finding.RuleID == id {
					values = append(values, finding.Secret)
				}
			}
			return values
		},
		func(id, sample string) (values []string) {
			for _, finding := range git.DetectString(sample) {
				if finding.RuleID == id {
					values = append(values, finding.Secret)
				}
			}
			return values
		},
	}
	silenceBetterleaks()
	for i, text := range []string{config.DefaultConfig, gitleaksconfig.DefaultConfig} {
		config, err := config.ParseTOMLString(text, "")
		if err != nil {
			t.Fatal(err)
		}
		s := &sampler{Rand: rand.New(rand.NewPCG(2, 2))}
		c := comparison{T: t, sampler: s}
		for _, id := range config.OrderedRules {
			rule := config.Rules[id]
			if rule.Regex == nil || rule.Path != nil || rule.SkipReport || replacedRule.MatchString(id) || publicRule.MatchString(id) {
				continue
			}
			c.each(id, func() string {
				var sample bytes.Buffer
				sample.WriteString(s.sample(rule.Regex.String()) + "\n" + rule.Keywords[0])
				for _, part := range rule.Components {
					sample.WriteString("\n" + s.sample(config.Rules[part.RuleID].Regex.String()))
				}
				return sample.String()
			}, func(sample string) []string { return libraries[i](id, sample) })
		}
		c.finish()
	}
}

func TestCatalogHasTheOptionalDetectorsAndNotTheReplaced(t *testing.T) {
	have := wordSet{}
	for _, rule := range loadCatalog().rules {
		have[rule.name] = true
	}
	for name, want := range map[string]bool{"Pinecone key": true, "OpenRouter API key": true, "Age secret key": true, "Private Key": false, "JWT key": false, "Generic API key": false} {
		if have[name] != want {
			t.Errorf("%s: present is %v", name, have[name])
		}
	}
}
