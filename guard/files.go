package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/project"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/git"
	"overheard/internal/secret"
)

var (
	secretFile = regexp.MustCompile(`(?i)(^|/)(\.env|\.env[._-].*|[^/]+\.env|\.envrc|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|[^/]+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate)` +
		`|\.(npmrc|pypirc|netrc|pgpass|my\.cnf|git-credentials|vault-token)|\.?credentials(\.(json|toml|ya?ml|ini))?|secrets?\.(json|toml|ya?ml)|kubeconfig` +
		`|\.kube/config|\.docker/config\.json|\.codex/auth\.json|gh/hosts\.yml|(application_default_credentials|service[_-]?account[^/]*)\.json` +
		`|\.aws/(sso|cli)/cache/.*|\.azure/[^/]*token[^/]*|gcloud/[^/]*\.db|proc/[^/]+/environ)$`)
	sampleFile = regexp.MustCompile(`(?i)[._-](example|sample|template|tmpl|dist|defaults|schema)(\.[a-z]+)?$`)
)

// IsSecretFile reports whether a file is named as those are that are meant to hold secrets.
func IsSecretFile(path string) bool {
	return secretFile.MatchString(filepath.ToSlash(path)) && !sampleFile.MatchString(path)
}

// Path returns the absolute path, with links resolved, of one that a call gives.
func (c *Call) Path(given string) string {
	if rest, ok := strings.CutPrefix(given, "~/"); ok {
		given = filepath.Join(c.Env.Get("HOME"), rest)
	} else if !filepath.IsAbs(given) {
		given = filepath.Join(c.Dir, given)
	}
	return Resolve(filepath.Clean(given))
}

// LargestFile is the size of the largest that the guard reads.
const LargestFile = 64 << 20

// A File is one that a call names, as it is now.
type File struct {
	Path string
	// Text is empty if the file cannot be read, is binary, or is too large.
	Text            []byte
	Size            int64
	Exists, TooLong bool
	// Converted says that Text is not the file's own bytes, which are UTF-16.
	Converted bool
	// Secret says that its name is a secret file's. An allowed file is never one, and has no Values.
	Secret bool
	// Protected says that the project keeps it from being read at all.
	Protected bool
	Values    Values

	hits []hit
}

// Inspect reads a file of up to some size, and learns its values: a command may print them without their names.
func (c *Call) Inspect(given string, largest int64) *File {
	f := &File{Path: c.Path(given)}
	isAllowed := c.IsAllowed(f.Path)
	f.Protected = !isAllowed && c.isProtected(f.Path)
	f.Secret = f.Protected || !isAllowed && (IsSecretFile(given) || IsSecretFile(f.Path))
	info, err := os.Stat(f.Path)
	if f.Exists = err == nil && info.Mode().IsRegular(); !f.Exists || info.Size() == 0 { // reading one in /proc might never end
		return f
	} else if f.Size, f.TooLong = info.Size(), info.Size() > largest; f.TooLong {
		return f
	}
	const sample = 8 << 10
	f.Text, _ = os.ReadFile(f.Path) // the call cannot read it either
	if f.Converted = bytes.IndexByte(f.Text[:min(len(f.Text), sample)], 0) >= 0; f.Converted {
		text, _ := config.ReadText(f.Path)
		if f.Text = []byte(text); strings.IndexByte(text[:min(len(text), sample)], 0) >= 0 {
			f.Text = nil
		}
	}
	if word := bytes.TrimSpace(f.Text); f.Secret && !bytes.ContainsAny(word, " \n=:") { // a key file that is nothing but its key
		c.known.learn(secret.New(string(word)), vault.About{Kind: detect.Credential, Type: "Secret key"}, false)
	}
	if f.hits = c.find(f.Text, f.Text); isAllowed {
		c.session.Lock()
		defer c.session.Unlock()
		for i := range f.hits {
			c.session.exempt[f.hits[i].Value.Reveal()] = true
		}
		f.hits = nil
	}
	if f.Values = valuesOf(f.hits); len(f.Values) > 0 && c.vault != nil && isWithin(f.Path, c.Dir) {
		_ = c.List(f.Path) // a command that names the file is checked without the list
	}
	return f
}

// ValuesIn returns those in text that a client gives as a file's, which may not have been saved.
func (c *Call) ValuesIn(f *File, text string) Values {
	if text == string(f.Text) || c.IsAllowed(f.Path) {
		return nil
	}
	return valuesOf(c.find([]byte(text), []byte(text)))
}

// Redacted returns a file's text with placeholders.
func (c *Call) Redacted(f *File) ([]byte, error) {
	if len(f.hits) > 0 {
		c.Log(logbook.Redacted, c.Mask(f.Path), f.Values)
	}
	return c.redact(f.Text, f.hits, false)
}

// newPlaceholders leaves out those that the file has as its own text, such as an example in a manual.
func newPlaceholders(f *File, text string) []vault.Placeholder {
	return slices.DeleteFunc(placeholdersIn(text), func(p vault.Placeholder) bool { return bytes.Contains(f.Text, []byte(p)) })
}

// HasNewPlaceholder reports whether text for a file has a placeholder that is to be resolved.
func (c *Call) HasNewPlaceholder(f *File, text string) bool { return len(newPlaceholders(f, text)) > 0 }

// Restored returns the text that is to replace a file's, with each placeholder's own spelling back in its place.
func (c *Call) Restored(f *File, text []byte) ([]byte, error) {
	entries, err := c.look(newPlaceholders(f, string(text)))
	if err != nil {
		return nil, err
	}
	spellings := map[string]string{}
	for _, e := range entries {
		spellings[string(e.Placeholder)] = e.Spelling.Reveal()
	}
	// A value that only stays where it was has not been used.
	if entries = slices.DeleteFunc(entries, func(e vault.Entry) bool { return bytes.Contains(f.Text, []byte(e.Spelling.Reveal())) }); len(entries) > 0 {
		err = c.use(entries, c.Mask(f.Path))
	}
	return vault.Pattern.ReplaceAllFunc(text, func(placeholder []byte) []byte {
		return []byte(cmp.Or(spellings[string(placeholder)], string(placeholder)))
	}), err
}

var (
	scrubMark = regexp.MustCompile(`REDACTED-(BY-OVERHEARD-[\w-]*|[ce]-[0-9a-f]{12})`)
	// shortMark is what is left of a short value. It is also a word.
	shortMark = regexp.MustCompile(`REDACTED(-x*)?\b`)
)

// CheckWrite refuses text that must not go into a file: a mark that stands for nothing, or a credential in source code.
func (c *Call) CheckWrite(f *File, text string) error {
	if err := c.CheckPath(f.Path); err != nil {
		return err
	}
	if filepath.Base(f.Path) == project.Name {
		return c.Refuse("a change to "+project.Name, "Only the user may change what the guard protects. Tell them what you need and why.")
	}
	isNew := func(mark string) bool { return !bytes.Contains(f.Text, []byte(mark)) }
	if slices.ContainsFunc(scrubMark.FindAllString(text, -1), isNew) || len(f.hits) > 0 && slices.ContainsFunc(shortMark.FindAllString(text, -1), isNew) {
		return c.Refuse("a scrub marker in "+c.Mask(f.Path), "The text holds a REDACTED marker, which stands for no value and would be written as it is. "+
			"Read the file again, and keep the placeholder that you then see.")
	}
	placeholders := newPlaceholders(f, text)
	if len(placeholders) > 0 {
		if err := c.admit(); err != nil {
			return err
		}
	}
	entries, err := c.look(placeholders)
	if err != nil {
		return err
	}
	var added Values
	for _, e := range entries {
		if e.Kind == detect.Credential && isNew(e.Spelling.Reveal()) {
			added = append(added, e.About)
		}
	}
	added = append(added, c.added(f.Text, []byte(text))...)
	if len(added) == 0 || f.Secret || c.IsAllowed(f.Path) || git.Ignores(c.Context, f.Path, c.Env) {
		return nil
	}
	return c.Refuse("a credential in "+c.Mask(f.Path), fmt.Sprintf("It would write a credential into a source file: %v. "+
		"Have the code read it from an environment variable, and keep the value in a file that git ignores, such as .env. %s", added, ifFalse(added)), added...)
}

func ifFalse(values Values) string {
	return "If it is no secret, the user can run: overheard guard allow " + string(values[0].Fingerprint)
}

// added returns the sure credentials in a text that an earlier one lacks.
func (c *Call) added(before, after []byte) Values {
	// Nothing is learnt from it, or a made-up password in a test would be redacted from then on.
	return valuesOf(slices.DeleteFunc(c.judge(after, c.match(after)), func(h hit) bool {
		return !h.isSure() || bytes.Contains(before, after[h.Start:h.End])
	}))
}

// IsState reports whether a path, with its links resolved, is within overheard's own state.
func (c *Call) IsState(path string) bool {
	return slices.ContainsFunc(c.guard.state, func(kept keptPath) bool {
		if kept.whole {
			return strings.HasPrefix(path, kept.path) && (isWithin(path, kept.path) || slices.Contains([]string{"-wal", "-shm"}, path[len(kept.path):]))
		}
		return path == kept.path && !isWithin(c.Dir, path)
	})
}

// CheckPath refuses a path within overheard's own state.
func (c *Call) CheckPath(given string) error {
	if !c.IsState(c.Path(given)) {
		return nil
	}
	return c.Refuse("overheard's state", "That path is overheard's own state, which holds its keys and settings, and is for the user alone. "+
		"For what overheard has found, run: overheard list")
}

type keptPath struct {
	path  string
	whole bool // with all below it; a folder of the state may have other things in it
}

func statePaths(files config.Files) (kept []keptPath) {
	for _, path := range files.All() {
		kept = append(kept, keptPath{Resolve(path), true}, keptPath{Resolve(filepath.Dir(path)), false})
	}
	return kept
}

// CheckInput refuses the arguments of any tool if one of them is a protected path, or one within overheard's own state.
func (c *Call) CheckInput(input []byte) error {
	const longestPath = 4096
	if strings.HasPrefix(c.Tool, "mcp__"+wire.Program+"__") { // it checks for itself, and may list the names in a protected file
		return nil
	}
	_, plain, err := scalarsOf(input)
	for line := range bytes.SplitSeq(plain, []byte("\n")) {
		if path := strings.TrimPrefix(string(line), "file://"); err == nil && len(path) < longestPath && strings.Contains(path, "/") && !strings.Contains(path, "://") {
			err = cmp.Or(c.CheckPath(path), c.CheckProtected(c.Inspect(path, 0)))
		}
	}
	return err
}
