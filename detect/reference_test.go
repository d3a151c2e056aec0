package detect

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"overheard/detect/pattern"
	"overheard/fixtures"
	"overheard/internal/secret"
)

// damaged changes a few bytes of a text for those that rules are sensitive to.
func damaged(random *rand.Rand, text string, changes int) string {
	marks := []string{"", "\n", `,"`, ",", `"`, " ", "=", ":", `\n`, `\`, "/", "-", "@", "%41", "é", "\xff", "\u212a", "7", "Z", "\t"}
	for range changes {
		at := random.IntN(len(text) + 1)
		text = text[:at] + marks[random.IntN(len(marks))] + text[min(at+random.IntN(2), len(text)):]
	}
	return text
}

func TestEveryPatternGivesWhatPackageRegexpGives(t *testing.T) {
	loadCatalog()
	s, matched, patterns := &sampler{Rand: rand.New(rand.NewPCG(5, 5))}, 0, 0
	for _, p := range slices.SortedFunc(pattern.Declared(), func(a, b *pattern.Pattern) int { return strings.Compare(a.String(), b.String()) }) {
		reference := regexp.MustCompile(p.String())
		for round := range max(*rounds/30, 4) {
			gap := strings.Repeat([]string{" ", "é ", "word\n", "x"}[round%4], s.IntN(120))
			text := damaged(s.Rand, s.sample(p.String())+gap+s.sample(p.String())+gap, round%3)
			got, want := p.FindAllSubmatchIndex([]byte(text), -1), reference.FindAllSubmatchIndex([]byte(text), -1)
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(p.FindAllStringSubmatch(text, 1), reference.FindAllStringSubmatch(text, 1)) {
				t.Fatalf("%s in %q: got %v, want %v", p, text, got, want)
			}
			matched += min(len(want), 1)
		}
		patterns++
	}
	if patterns < 1500 || matched < 2*patterns {
		t.Errorf("%d patterns matched %d samples, so little was compared", patterns, matched)
	}
}

// spelt has all that a match tells.
func spelt(matches []Match) (lines []string) {
	for _, m := range matches {
		lines = append(lines, fmt.Sprint(m.Value.Reveal(), m.Partner.Reveal(), m))
	}
	return lines
}

// scanBothWays compares a scanner that has a memory with a new one that has none, and returns the number of matches.
func scanBothWays(t *testing.T, remembering *Scanner, text string) int {
	t.Helper()
	want := spelt(new(Scanner).Scan(secret.Of(text)))
	if got := spelt(remembering.Scan(secret.Of(text))); !slices.Equal(got, want) {
		t.Fatalf("in %q:\n got %q\nwant %q", text, got, want)
	}
	return len(want)
}

var sampleSlot = regexp.MustCompile(`<%.*?%>`)

// sampleLines returns the lines of the accuracy samples, which have every form that the rules read, with values put in.
func sampleLines(t *testing.T) (lines []string) {
	t.Helper()
	names, _ := filepath.Glob("../bench/accuracy/samples/*.txt")
	v := fixtures.NewValues(8)
	draws := []func() string{v.Password, v.Password, v.GitHubToken, v.UUID, v.AWSKeyID, v.AWSSecret, v.PrivateKey, func() string { return v.JWT(0) }}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		filled := sampleSlot.ReplaceAllStringFunc(string(text), func(string) string {
			draws = append(draws[1:], draws[0])
			return draws[0]()
		})
		lines = append(lines, strings.Split(strings.ReplaceAll(filled, `\n`, "\n"), "\n")...)
	}
	return lines
}

// The same lines come again among other neighbours, so that what was remembered in one place is used in another.
func TestMemoryChangesNoResult(t *testing.T) {
	lines, random := sampleLines(t), rand.New(rand.NewPCG(6, 6))
	remembering, matches := &Scanner{Memory: NewMemory()}, 0
	for range 50 * *rounds {
		var text string
		for range 1 + random.IntN(3) {
			from := random.IntN(len(lines))
			text += strings.Join(lines[from:min(from+1+random.IntN(6), len(lines))], "\n") + []string{"\n", `,"`, " "}[random.IntN(3)]
		}
		text = damaged(random, text, random.IntN(3))
		for range random.IntN(3) {
			text = `{"id":"a1","text":` + quoted(text) + `,"done":true}`
		}
		matches += scanBothWays(t, remembering, text)
	}
	if matches < 25**rounds {
		t.Errorf("only %d matches were compared", matches)
	}
}

func FuzzMemoryChangesNoResult(f *testing.F) {
	v := fixtures.NewValues(9)
	f.Add("name,password\n", "ann,"+v.Password()+"\n")
	f.Add(`{"name":"DB_PASSWORD",`, `"value":"`+v.Password()+`"}`)
	f.Add("curl -s \\\n", " -u me:"+v.Password()+" https://u:"+v.Password()+"@db.io/%41%42\n"+v.JWT(0))
	remembering := &Scanner{Memory: NewMemory()}
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, text := range []string{first, second, first + second, second + first, quoted(first + second)} {
			scanBothWays(t, remembering, text)
		}
	})
}

func TestTheGateKeepsNoSignBack(t *testing.T) {
	var s Scanner
	lines, random := append(sampleLines(t), "h:*:db:u:word", "DB_PW=word", "GH_PAT=word"), rand.New(rand.NewPCG(7, 7))
	for round := range 100 * len(lines) {
		line := []byte(lines[round%len(lines)])
		if round >= len(lines) && len(line) > 0 { // a short piece has one sign at most, and may be at the edge of having none
			line = line[random.IntN(len(line)):]
			line = line[:min(len(line), 4+random.IntN(28))]
			line[random.IntN(len(line))] ^= byte(random.IntN(2)) * 0x20
		}
		for sign, has := range map[sign]bool{signOperator: s.hasOperator(line), signCue: s.hasCue(line), signRun: hasRun(line)} {
			if s.signsOf(line)&(1<<sign) == 0 && has {
				t.Fatalf("sign %d is lost in %q", sign, line)
			}
		}
	}
}
