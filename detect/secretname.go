package detect

import (
	"bytes"
	"slices"
	"strings"
)

// A nameKind says how surely a name is that of a secret.
type nameKind uint8

const (
	otherName     nameKind = iota
	vagueName              // may be a secret's; only a random value will do
	tokenName              // a generated secret's
	passwordName           // a secret's that a person may have made up
	authorization          // the HTTP header
)

var (
	// Words that make a key a credential.
	keyQualifiers = setOf("api access secret private signing encryption master license licence auth admin account service app client consumer subscription shared")
	// Words that make a key, token, secret or pass something else.
	harmlessQualifiers = setOf(`public pub publishable site primary foreign sort partition idempotency gpg pgp page next continuation
		pagination cursor max min is has use no show existing pull first second tests all multi single render low high file blob verifier ask`)
	// Words that do so in source code, but not in a variable's name.
	doubtfulQualifiers = setOf(`cache ssh host object bucket row query storage translation i map index unique group dedupe metadata
		config env context trailer request change input output action sync cancel cancellation lex design css`)
	// Words that make a password's name that of an error or of a form's control.
	aboutPassword = setOf("invalid wrong weak bad incorrect missing expired forgot show hide toggle")
	// Words after the secret's that say which one it is.
	variants = setOf("value val string str base b hex raw plain text prod production dev staging test local live old new current")
	// Words after the secret's that make the name about it.
	attributes = setOf(`file path dir name names id ids url uri endpoint host port type kind length len size count limit usage budget
		hash hashed digest sha checksum fingerprint salt ttl expiry expires expiration at time timeout field header prefix suffix
		pattern regex format label hint message error policy provider method mode env var ref arn version user username email
		address enabled required source algorithm scope scopes domain audience issuer client commit branch`)
)

// Every secret's name has one of the stems, which have three letters, or one of the endings.
var (
	secretStems   = []string{"key", "pwd", "pas", "tok", "ecr", "uth", "red"}
	secretEndings = []string{"pat", "pw"}
)

// hasSecretStem is a quick first test, as many names in a transcript meet it.
func hasSecretStem(name []byte) bool {
	for at := range len(name) - 2 {
		for _, stem := range secretStems {
			if name[at]|0x20 == stem[0] && name[at+1]|0x20 == stem[1] && name[at+2]|0x20 == stem[2] {
				return true
			}
		}
	}
	return slices.ContainsFunc(secretEndings, func(ending string) bool {
		return bytes.EqualFold(name[max(len(name)-len(ending), 0):], []byte(ending))
	})
}

// A nameCache remembers what names are.
type nameCache struct {
	kinds  memo[nameKind]
	keys   memo[keyName]
	labels memo[string]
}

func (c *nameCache) kindOf(name []byte) nameKind {
	if !hasSecretStem(name) {
		return otherName
	}
	return c.kinds.get(name, kindOfName)
}

// IsSecretName reports whether a variable's name may be that of a secret.
func IsSecretName(name string) bool { return kindOfName(name) != otherName }

func kindOfName(name string) nameKind {
	words := wordsOf(name)
	for len(words) > 1 && variants[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || slices.Contains(words, "public") {
		return otherName
	}
	last := len(words) - 1
	if kind := kindOfWord(words, last, isUpperName(name)); kind != otherName || attributes[words[last]] {
		return kind
	}
	for i := range last {
		if kindOfWord(words, i, false) >= tokenName {
			return vagueName
		}
	}
	return otherName
}

var vagueWords = setOf("pass pwd pw auth pat credential credentials secrets passwords")

func kindOfWord(words []string, i int, variable bool) nameKind {
	word, before := words[i], ""
	if i > 0 {
		before = words[i-1]
	}
	endsWith := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	}
	switch {
	case word == "authorization":
		return authorization
	case word == "password" && (aboutPassword[before] || words[0] == "err"):
		return vagueName
	case endsWith("password", "passwd", "passphrase", "passcode"):
		return passwordName
	case harmlessQualifiers[before], endsWith("token") && strings.Contains(before+word, "srf"):
		return otherName
	case endsWith("secret"), word == "key" && before == "secret", before != "" && (word == "pass" || word == "pwd" || word == "pw"),
		variable && endsWith("pass", "pwd") && !endsWith("bypass", "compass", "askpass") && word != "pass" && word != "pwd":
		return passwordName
	case doubtfulQualifiers[before] && (!variable || word == "key" && before == "cache"):
		return otherName
	case doubtfulQualifiers[before] && endsWith("token", "key"):
		return vagueName
	case endsWith("token"), word == "key" && keyQualifiers[before], endsWith("key") && keyQualifiers[strings.TrimSuffix(word, "key")]:
		return tokenName
	case vagueWords[word], word == "key" && before != "", variable && (word == "keys" || word == "tokens"):
		return vagueName
	}
	return otherName
}
