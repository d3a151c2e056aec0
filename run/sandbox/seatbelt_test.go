package sandbox

import (
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestSeatbeltQuotesPathsAndDeniesLast(t *testing.T) {
	s := Sandbox{Own: "/own", Writable: []string{"/home"}, Hidden: []string{`/home/a/") (allow default) \`}}
	text := s.Seatbelt(8080)
	allowed, denied := strings.Index(text, `(allow file-write* (subpath "/home"))`), strings.Index(text, `(deny file-read* file-write* (subpath "/home/a/\") (allow default) \\"))`)
	if allowed < 0 || denied < allowed || !strings.Contains(text, `"localhost:8080"`) || !strings.Contains(text, `(deny file-write-unlink (literal "/home/a"))`) {
		t.Errorf("got\n%s", text)
	}
}

func TestSeatbeltsExpressionsMatchAsThePatternsDo(t *testing.T) {
	for _, pattern := range []string{"/p/**/.env*", `/my \[p\]/*.{pem,key}`, "/p/id_?sa", "/p/[!a].env"} {
		for _, path := range []string{"/p/.env", "/p/a/b/.env.local", "/p/aenv", "/my [p]/a.key", "/my [p]/a/b.pem", "/p/id_rsa/x", "/p/id_rsa2", "/p/a.env", "/p/b.env"} {
			if got := regexp.MustCompile(expressions([]string{pattern})[0]).MatchString(path); got != (doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)) {
				t.Errorf("%s on %s: got %v", pattern, path, got)
			}
		}
	}
}
