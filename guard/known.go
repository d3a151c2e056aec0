package guard

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"overheard/detect"
	"overheard/guard/vault"
	"overheard/internal/envfile"
	"overheard/internal/secret"
)

// known has the values that are recognised bare, in memory alone.
type known struct {
	lock sync.Mutex
	// distinctive ones are looked for beside the rules, also when they are cut off. exact ones go wherever they stand whole.
	distinctive, exact search
	types              map[string]string
}

type search struct {
	values []secret.Value
	has    map[string]bool
	known  *detect.Known // nil when it has to be made again
}

func (s *search) add(value secret.Value) (isNew bool) {
	if s.has[value.Reveal()] {
		return false
	} else if s.has == nil {
		s.has = map[string]bool{}
	}
	s.has[value.Reveal()], s.values, s.known = true, append(s.values, value), nil
	return true
}

func (s *search) current() *detect.Known {
	if s.known == nil && len(s.values) > 0 {
		s.known = detect.NewKnown(s.values)
	}
	return s.known
}

// shortestExact is the length below which a value would be found inside most words.
const shortestExact = 4

// learn reports whether a search will find more from now on.
func (k *known) learn(value secret.Value, about vault.About, exact bool) (isNew bool) {
	k.lock.Lock()
	defer k.lock.Unlock()
	if about.Kind != detect.Credential {
		return false
	}
	isNew = !k.distinctive.has[value.Reveal()] && detect.IsDistinctive(value) && k.distinctive.add(value)
	isNew = exact && value.Len() >= shortestExact && k.exact.add(value) || isNew
	if k.types == nil {
		k.types = map[string]string{}
	}
	if isNew && about.Type != detect.TypeKnown {
		k.types[value.Reveal()] = about.Type
	}
	return isNew
}

// An exactSearch has its values by the index that it gives. Its search is nil if there are none.
type exactSearch struct {
	known  *detect.Known
	values []secret.Value
}

func (k *known) searches() (distinctive *detect.Known, exact exactSearch) {
	k.lock.Lock()
	defer k.lock.Unlock()
	return k.distinctive.current(), exactSearch{k.exact.current(), k.exact.values}
}

// learn has a credential recognised bare from now on, as far as it is telling enough.
func (c *Call) learn(value secret.Value, about vault.About) (isNew bool) {
	return about.Kind == detect.Credential && (c.known.learn(value, about, false) || c.session.weak.add(value, ""))
}

// typeOf returns what the rule that first matched a value took it for.
func (k *known) typeOf(value secret.Value) string {
	k.lock.Lock()
	defer k.lock.Unlock()
	return cmp.Or(k.types[value.Reveal()], detect.TypeKnown)
}

var seed = maphash.MakeSeed()

// learnEnvironment makes sure that "echo $TOKEN" is recognised, though it prints no name.
func (c *Call) learnEnvironment() {
	if len(c.Env) == 0 {
		return
	}
	text := strings.Join(c.Env, "\n")
	c.session.Lock()
	defer c.session.Unlock()
	if hash := maphash.String(seed, text); hash != c.session.environment {
		c.session.environment = hash
		for _, h := range c.match([]byte(text)) {
			c.learn(h.Value, h.about)
		}
	}
}

// IsLongSecret reports whether an env file's variable is a secret of several words or lines, of which a rule would take a part at most.
func IsLongSecret(v envfile.Variable) bool {
	value := v.Value.Reveal()
	return strings.ContainsAny(value, " \n") && !strings.Contains(value, "-----BEGIN") && detect.IsSecretName(v.Name) && !detect.IsPlaceholder(v.Value) &&
		slices.ContainsFunc(strings.Fields(value), func(word string) bool { return !isWord(secret.New(word)) })
}

// learnVariables has each line of such a secret redacted whole.
func (c *Call) learnVariables(text []byte) {
	variables, _ := envfile.Read(bytes.NewReader(text)) // it may be a secret file of another kind
	for _, v := range slices.DeleteFunc(variables, func(v envfile.Variable) bool { return !IsLongSecret(v) }) {
		for line := range strings.SplitSeq(v.Value.Reveal(), "\n") {
			value := secret.New(strings.TrimSpace(line))
			c.known.learn(value, vault.About{Kind: detect.Credential, Type: "Secret"}, detect.IsDistinctive(value))
			c.session.weak.add(value, "")
		}
	}
}
