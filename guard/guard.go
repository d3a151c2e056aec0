// Package guard decides what a coding agent may see and do. It redacts what a model would see, and puts
// values back where a call needs them. It knows no client's payloads: its subpackages do.
package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"overheard/classify"
	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/project"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/secret"
	"overheard/scrub"
)

// A Guard serves every session of one user. Goroutines may share it.
type Guard struct {
	files    config.Files
	state    []keptPath
	policies policies
	vault    *vault.Vault // nil for a guard that is alone
	known    known
	projects projectFiles
	scanners sync.Pool
	chores   chores

	lock     sync.Mutex
	sessions map[string]*session
	passes   map[string]*pass
}

// Open returns the guard of a state folder, of which there may be one at a time.
func Open(files config.Files) (*Guard, error) {
	v, err := vault.Open(files)
	if err != nil {
		return nil, err
	}
	g := newGuard(files, v.Entries())
	g.vault, g.policies.withLedger = v, true
	return g, nil
}

// Alone returns a guard for a sandbox in which the state cannot be changed. It leaves marks that stand for nothing.
func Alone(files config.Files) *Guard { return newGuard(files, vault.Peek(files)) }

// Reader returns a guard that knows what the audits have found, and only looks.
func Reader(files config.Files) *Guard {
	g := Alone(files)
	g.policies.withLedger = true
	return g
}

func newGuard(files config.Files, entries []*vault.Entry) *Guard {
	g := &Guard{files: files, state: statePaths(files), policies: policies{files: files}, sessions: map[string]*session{}, passes: map[string]*pass{}}
	g.scanners.New = func() any { return new(detect.Scanner) }
	g.chores.hurry, g.projects.files = make(chan struct{}), map[string]stampedFile{}
	for _, e := range entries {
		g.known.learn(e.Value, e.About, e.Exact)
	}
	return g
}

// Tidy drops the values and grants that have expired.
func (g *Guard) Tidy() error { return errors.Join(g.vault.Prune(), g.dropOldGrants()) }

// Close does at once what was left for later.
func (g *Guard) Close() error {
	g.chores.finish()
	RemoveLeftovers(g.files)
	return g.Tidy()
}

// An Origin says where a call comes from.
type Origin struct {
	Client wire.ClientName
	// Session is what placeholders are tied to, and ID names the call or the prompt within it.
	Session, ID string
	Tool        string
	Dir         string
	Env         Environment
	Transcript  string
	Projects    Trust
	// Copies returns the files and folders in which the client may keep what it was given.
	Copies func() []string
}

// An Environment is a client's variables.
type Environment []string

// Get returns one, or nothing.
func (e Environment) Get(name string) (value string) {
	for _, variable := range e {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// A Call is the guard's work on one payload, on one goroutine.
type Call struct {
	Origin
	Context context.Context

	guard   *Guard
	policy  *policy
	scanner *detect.Scanner
	session *session
	vault   *vault.Vault
	known   *known

	projects map[string][]*project.File // by folder
	failure  error
}

// rehearsal starts the name of a made-up session, of which nothing is kept.
const rehearsal = "overheard-test-"

// NewRehearsal names a session for a made-up leak.
func NewRehearsal() string { return rehearsal + rand.Text() }

// IsRehearsal reports whether the call is part of one.
func (c *Call) IsRehearsal() bool { return strings.HasPrefix(c.Session, rehearsal) }

// Do runs some work under the settings as they are now.
func (g *Guard) Do(ctx context.Context, origin Origin, work func(*Call) error) error {
	c := &Call{Origin: origin, Context: ctx, guard: g, scanner: g.scanners.Get().(*detect.Scanner), vault: g.vault, known: &g.known, projects: map[string][]*project.File{}}
	if c.IsRehearsal() {
		c.vault, c.known, c.session = new(vault.Vault), new(known), newSession()
	} else {
		c.session = g.sessionOf(origin.Session)
	}
	c.session.Lock()
	if origin.Dir != "" { // a shell's filter does not tell it
		c.session.dir = Resolve(origin.Dir)
	}
	c.Dir = c.session.dir
	c.session.Unlock()
	var err error
	if c.policy, err = g.policies.current(); err == nil {
		c.scanner.Custom = c.policy.rules
		c.learnEnvironment()
		err = work(c)
		err = cmp.Or(c.failure, err)
	}
	if err != nil {
		c.Log(logbook.Failed, err.Error(), nil)
		err = errors.New(c.scanner.MaskMatches(secret.Of(err.Error())))
	}
	g.scanners.Put(c.scanner) // not after a panic, which may have left it in any state
	return err
}

// A Refusal stops a prompt or a call. Its reason says what to do instead, and holds no value.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Refuse logs a block, under a short name for its rule.
func (c *Call) Refuse(rule, reason string, values ...vault.About) error {
	c.Log(logbook.Blocked, rule, values)
	return &Refusal{"overheard's guard refused this. " + reason}
}

// Log adds to the logbook. The guard goes on if that cannot be written.
func (c *Call) Log(action logbook.Action, detail string, values []vault.About) {
	if c.IsRehearsal() || c.guard.vault == nil {
		return
	}
	_ = logbook.Add(c.guard.files, logbook.Entry{
		Action: action, Client: c.Client, Session: c.scanner.MaskID(secret.Of(c.Session)), Tool: c.Mask(c.Tool), Detail: c.hide(detail), Values: values,
	})
}

// Seal returns a digest of some texts that gives no hint of them to anyone without the user's key.
func (c *Call) Seal(texts ...string) []byte {
	return c.policy.ledger.Tag([]byte(strings.Join(texts, "\x00")))
}

// Mask makes a name or a path safe to show.
func (c *Call) Mask(name string) string { return c.scanner.Mask(secret.Of(c.hide(name))) }

// MaskPath masks less, so that the file can still be found.
func (c *Call) MaskPath(path string) string { return c.scanner.MaskMatches(secret.Of(c.hide(path))) }

// hide masks every value that the rules match or the guard knows.
func (c *Call) hide(text string) string {
	return string(replaced([]byte(text), c.match([]byte(text)), func(*hit) string { return secret.Mask }))
}

// A session is what the guard remembers of one while it runs.
type session struct {
	sync.Mutex
	dir  string
	uses []time.Time
	// exempt are the values of the allowed files that its commands have named.
	exempt      map[string]bool
	environment uint64 // a hash of the last that was read
	grants      map[string][]wire.Grant
	// withheld are the values of which the client may have kept a copy.
	withheld map[string]scrub.Named
	round    int // counts the times that their removal was planned
	weak     weakValues
	// seen has a hash of each file that the model knows through a stand-in.
	seen  map[string]uint64
	watch watch
}

func newSession() *session {
	return &session{seen: map[string]uint64{}, exempt: map[string]bool{}, grants: map[string][]wire.Grant{}, withheld: map[string]scrub.Named{}, watch: watch{told: map[classify.Fingerprint]bool{}}}
}

func (g *Guard) sessionOf(id string) *session {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.sessions[id] == nil {
		g.sessions[id] = newSession()
	}
	return g.sessions[id]
}
