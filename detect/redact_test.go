package detect

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"overheard/fixtures"
	"overheard/internal/secret"
)

const someName = "c-3f9a1c07b2de"

func redactAll(s *Scanner, text string) string {
	after, _ := s.Redact(secret.Of(text), Redaction{Name: func(secret.Value) string { return someName }})
	return string(after)
}

// unlayer undoes one of layers, as strictly as any program would.
func unlayer(name, text string) (string, error) {
	joined := strings.ReplaceAll(strings.TrimSuffix(text, "\ndone"), "\n", "")
	var data []byte
	var err error
	switch name {
	case "JSON":
		var record struct{ Body string }
		err = json.Unmarshal([]byte(text), &record)
		return record.Body, err
	case "percent":
		return url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(text, "/a?q="), "&b=1"))
	case "base64 in URLs":
		data, err = base64.RawURLEncoding.Strict().DecodeString(strings.TrimPrefix(text, "state "))
	case "hex", "wrapped hex":
		data, err = hex.DecodeString(strings.TrimPrefix(joined, "0x"))
	default:
		data, err = base64.StdEncoding.Strict().DecodeString(strings.TrimPrefix(joined, "data: "))
	}
	return string(data), err
}

func TestRedactionKeepsEveryLayerAndAllElse(t *testing.T) {
	random, v := rand.New(rand.NewPCG(9, 9)), fixtures.NewValues(9)
	names := []string{"JSON", "base64", "base64 in URLs", "wrapped base64", "hex", "wrapped hex", "percent"}
	var s Scanner
	for range *rounds * 5 {
		lead, token, password := strings.Repeat("#", random.IntN(4))+" first ", v.GitHubToken(), v.Password()+v.Alnum(random.IntN(30))
		text := lead + token + "\nDB_PASSWORD=" + password + "\nand the rest?\n"
		want := lead + Replacement(someName, len(token)) + "\nDB_PASSWORD=" + Replacement(someName, len(password)) + "\nand the rest?\n"
		var applied []string
		for range random.IntN(4) {
			name := names[random.IntN(len(names))]
			text, applied = layers[name](text), append([]string{name}, applied...)
		}
		got := redactAll(&s, text)
		if len(got) != len(text) || len(s.Scan(secret.Of(got))) > 0 {
			t.Fatalf("%v: another length, or a hit, in %s", applied, got)
		}
		for _, name := range applied {
			var err error
			if got, err = unlayer(name, got); err != nil {
				t.Fatalf("%v: %s is broken: %v", applied, name, err)
			}
		}
		if got != want {
			t.Fatalf("%v:\ngot  %q\nwant %q", applied, got, want)
		}
	}
}

func TestAReplacementIsNeverAHit(t *testing.T) {
	var s Scanner
	try := func(text string) {
		t.Helper()
		for _, spelt := range []string{text, quoted(text), "data: " + inBase64(text)} {
			if after := redactAll(&s, spelt); after != "" && len(s.Scan(secret.Of(after))) > 0 {
				t.Errorf("a hit is left in %s", after)
			}
		}
	}
	v := fixtures.NewValues(10)
	for size := 4; size < 130; size++ {
		for _, form := range []string{"DB_PASSWORD=%", `{"api_key": "%"}`, "postgres://app:%@db.corp.io/a", "Authorization: Bearer %", "mysql -uroot -p% app", "algolia admin key %"} {
			try(strings.Replace(form, "%", v.Alnum(size), 1))
		}
		try("password: " + inBase64(v.Alnum(size)))
		try("Authorization: Basic " + inBase64("ci:"+v.Alnum(size)))
	}
	sampler := &sampler{Rand: rand.New(rand.NewPCG(10, 10))}
	patterns := trufflehogPatterns(t)
	for _, detector := range slices.Sorted(maps.Keys(patterns)) {
		var samples []string
		for _, pattern := range patterns[detector] {
			samples = append(samples, sampler.sample(pattern))
		}
		try(strings.Join(samples, "\n"))
	}
}

func TestWhatRedactionLeaves(t *testing.T) {
	v := fixtures.NewValues(11)
	token, odd, digits := v.GitHubToken(), v.Alnum(9)+`"\<é`+v.Alnum(9), "83920174615"
	key := strings.Split(strings.TrimSpace(v.PrivateKey()), "\n")
	var numbered, blotted string
	for i, line := range key {
		prefix, replaced := "keys/a.pem:"+string(rune('1'+i%9))+":", line
		if i > 0 && i < len(key)-1 {
			replaced = Replacement(someName, len(line))
		}
		numbered, blotted = numbered+prefix+line+"\n", blotted+prefix+replaced+"\n"
	}
	const address = "ines@quillmoor.io"
	s := Scanner{Known: knownOf(token, odd)}
	redaction := Redaction{Exact: knownOf(token, odd, address, digits), Name: func(value secret.Value) string {
		if value.Reveal() == "jo"+address || value.Reveal() == address+".au" || strings.HasSuffix(value.Reveal(), "-staging") {
			return ""
		}
		return someName
	}}
	blot := func(text string) string { return Replacement(someName, len(text)) }
	for text, want := range map[string]string{
		quoted(numbered):                        quoted(blotted),
		quoted("it is " + odd + "."):            `"it is ` + blot(quoted(odd)[2:]) + `."`,
		`{"password": ` + digits + `}`:          `{"password": 11111111111}`,
		"cut: " + token[:28] + "…":              "cut: " + blot(token[:28]) + "…",
		"PASSWORD=" + odd + "-staging":          "PASSWORD=" + blot(odd) + "-staging",
		"DB_PASSWORD=postgres\nimage: postgres": "DB_PASSWORD=REDACTED\nimage: postgres",
		"ssh " + address + " && mail INES@Quillmoor.io jo" + address + " " + address + ".au": "ssh " + blot(address) + " && mail " + blot(address) + " jo" + address + " " + address + ".au",
	} {
		if got, _ := s.Redact(secret.Of(text), redaction); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
