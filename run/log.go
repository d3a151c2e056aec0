package run

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/internal/private"
	"overheard/internal/secret"
	"overheard/run/profile"
	"overheard/run/proxy"
)

type recorder struct {
	book         logbook.Book[logbook.Request]
	run, profile string
	secrets      []proxy.Secret

	lock              sync.Mutex
	scanner           detect.Scanner
	requests, blocked int
}

func (r *Run) newRecorder(secrets []proxy.Secret) (*recorder, error) {
	go detect.Prepare()
	return &recorder{book: logbook.Requests(r.Files), run: strings.ToLower(rand.Text()[:8]), profile: r.logName(), secrets: secrets}, os.MkdirAll(r.Files.Guard, 0o700)
}

func (r *Run) logName() string { return new(detect.Scanner).MaskMatches(secret.Of(r.Profile.Path)) }

func (r *recorder) mask(text string) string {
	for _, s := range r.secrets {
		text = strings.ReplaceAll(text, s.Value.Reveal(), secret.Mask)
	}
	return r.scanner.Mask(secret.Of(text[:min(len(text), 2048)]))
}

func (r *recorder) note(e proxy.Event) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.requests++; !e.Allowed {
		r.blocked++
	}
	path := profile.Undivided(cmp.Or(e.Decision.Path, e.Request.Path))
	// An encoded slash is kept only in a path that needs no masking; for any other, a rule has to be written by hand.
	decoded, isExact := strings.ReplaceAll(path, "%2F", "/"), true
	if masked := r.mask(decoded); masked != decoded {
		path, isExact = masked, path == decoded
	}
	host := e.To.Short()
	masked := r.mask(host)
	// A full disk must not stop the agent's work.
	_ = r.book.Add(logbook.Request{
		Time: time.Now().UTC().Truncate(time.Second), Run: r.run, Profile: r.profile, Method: r.mask(e.Method), Host: masked, Path: path, Secrets: e.Secrets,
		Allowed: e.Allowed, Reason: strings.ReplaceAll(e.Reason, host, masked), NeedsRule: e.NeedsRule && masked == host && isExact,
	})
}

func (r *recorder) counts() (requests, blocked int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.requests, r.blocked
}

// Blocked returns the distinct requests that a rule would let through, of the profile's last run that had any request.
func (r *Run) Blocked() (blocked []logbook.Request, err error) {
	all, err := logbook.Requests(r.Files).Read()
	name := r.logName()
	all = slices.DeleteFunc(all, func(request logbook.Request) bool { return request.Profile != name })
	seen := map[string]bool{}
	for _, request := range all {
		if key := fmt.Sprint(request.Method, request.Host, request.Path, request.Secrets); request.Run == all[len(all)-1].Run && request.NeedsRule && !seen[key] {
			blocked, seen[key] = append(blocked, request), true
		}
	}
	return blocked, err
}

// Allow adds the narrowest rule that lets a request through, and writes the profile.
func (r *Run) Allow(request logbook.Request) error {
	to, err := profile.ParseAddress(request.Host, "443")
	if err != nil {
		return err
	}
	edited := r.Profile
	if len(request.Secrets) == 0 && !edited.IsOpen(to) {
		edited, err = edited.WithHost(to)
	}
	for _, name := range request.Secrets {
		asked := profile.Request{Method: request.Method, To: to, Secure: true, Path: strings.ReplaceAll((&url.URL{Path: request.Path}).EscapedPath(), "%252F", "%2F"), Secrets: []string{name}}
		if _, isStill := r.Profile.Secrets[name]; err == nil && isStill && !edited.Decide(asked).Allowed {
			edited, err = edited.WithRule(name, request.Method, to, request.Path, secret.Mask)
		}
	}
	if err != nil {
		return err
	}
	r.Profile = edited
	return private.Replace(edited.Path, []byte(edited.Text))
}
