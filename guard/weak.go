package guard

import (
	"maps"
	"regexp"
	"sync"

	"overheard/detect"
	"overheard/internal/secret"
)

// weakValues are too short or too common to be redacted in every session. One session looks for those that it
// has met: for good, or, if the value is also a word such as "orders", only in the output of a call that was given it.
type weakValues struct {
	lock   sync.Mutex
	calls  map[string]string // by value: the call for which it is looked for, if only one
	search search
}

var word = regexp.MustCompile(`^([A-Za-z_-]{0,15}|.{0,7})$`)

func isWord(value secret.Value) bool {
	return word.MatchString(value.Reveal()) || detect.Describe(value).Form == detect.Default
}

// add reports whether a search will find more from now on. With no call, a word is passed over.
func (w *weakValues) add(value secret.Value, call string) (isNew bool) {
	if value.Len() < shortestExact || detect.IsDistinctive(value) || isWord(value) && call == "" {
		return false
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.calls == nil {
		w.calls = map[string]string{}
	}
	if isWord(value) {
		w.calls[value.Reveal()] = call
	}
	return w.search.add(value)
}

// forget drops the words of the calls that have ended.
func (w *weakValues) forget(hasEnded func(call string) bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if len(w.calls) == 0 {
		return
	}
	before := w.search.values
	w.search = search{}
	for _, value := range before {
		if call, isWord := w.calls[value.Reveal()]; !isWord || !hasEnded(call) {
			w.search.add(value)
		}
	}
	maps.DeleteFunc(w.calls, func(_, call string) bool { return hasEnded(call) })
}

func (w *weakValues) current() exactSearch {
	w.lock.Lock()
	defer w.lock.Unlock()
	return exactSearch{w.search.current(), w.search.values}
}
