package guard

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/vault"
	"overheard/internal/config"
	"overheard/internal/secret"
	"overheard/internal/within"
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
func (c *Call) Path(given string) string { return Resolve(c.absolute(given)) }

func (c *Call) absolute(given string) string {
	if rest, ok := strings.CutPrefix(given, "~/"); ok {
		given = filepath.Join(c.Env.Get("HOME"), rest)
	} else if !filepath.IsAbs(given) {
		given = filepath.Join(c.Dir, given)
	}
	return filepath.Clean(given)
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

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8<<10)], 0) >= 0 }

// textOf returns nothing for a binary file, unless a byte-order mark makes it text.
func textOf(saved []byte) []byte {
	if !isBinary(saved) {
		return saved
	}
	if text, err := io.ReadAll(config.Decoded(bytes.NewReader(saved))); err == nil && !isBinary(text) {
		return text
	}
	return nil
}

// Inspect reads a file of up to some size, and learns its values: a command may print them without their names.
func (c *Call) Inspect(given string, largest int64) *File {
	f := &File{Path: c.Path(given)}
	isAllowed := c.IsAllowed(f.Path)
	f.Protected = !isAllowed && (c.isProtected(f.Path) || c.isProtected(c.absolute(given)))
	f.Secret = f.Protected || !isAllowed && (IsSecretFile(given) || IsSecretFile(f.Path))
	info, err := os.Stat(f.Path)
	if f.Exists = err == nil && info.Mode().IsRegular(); !f.Exists || info.Size() == 0 { // reading one in /proc might never end
		return f
	} else if f.Size, f.TooLong = info.Size(), info.Size() > largest; f.TooLong {
		return f
	}
	saved, _ := os.ReadFile(f.Path) // the call cannot read it either
	f.Text, f.Converted = textOf(saved), isBinary(saved)
	if word := bytes.TrimSpace(f.Text); f.Secret && !bytes.ContainsAny(bytes.TrimRight(word, "="), " \n=:") { // a key file that is nothing but its key
		c.known.learn(secret.New(string(word)), vault.About{Kind: detect.Credential, Type: "Secret key"}, false)
	}
	if f.Secret {
		c.learnVariables(f.Text)
	}
	if f.hits = c.find(f.Text, f.Text); isAllowed {
		c.session.Lock()
		defer c.session.Unlock()
		for i := range f.hits {
			c.session.exempt[f.hits[i].Value.Reveal()] = true
		}
		f.hits = nil
	}
	if f.Values = valuesOf(f.hits); len(f.Values) > 0 && c.vault != nil && within.Folder(f.Path, c.Dir) {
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
