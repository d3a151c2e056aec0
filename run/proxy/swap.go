package proxy

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"overheard/internal/secret"
)

// A Secret is a value with what stands for it in the sandbox.
type Secret struct {
	Name, Placeholder string
	Value             secret.Value

	spellings swaps
}

// NewSecret makes a placeholder that no rule takes for a value, and that is not one of the guard's.
func NewSecret(name string, value secret.Value) Secret {
	s := Secret{Name: name, Placeholder: "OVERHEARD_PLACEHOLDER_" + name + "_" + strings.ToLower(rand.Text()[:16]), Value: value}
	text := value.Reveal()
	quoted, _ := jsontext.AppendQuote(nil, text) // what is no UTF-8 is replaced
	inJSON := string(quoted[1 : len(quoted)-1])
	spellings := []string{
		text, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(inJSON),
		url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text),
	}
	// In base64 it has three spellings, by where it starts. The digits at its ends depend on what is around it.
	for shift := 0; shift < 3 && len(text) >= 12; shift++ {
		inner := []byte(text[shift:][:(len(text)-shift)/3*3])
		spellings = append(spellings, base64.StdEncoding.EncodeToString(inner), base64.URLEncoding.EncodeToString(inner))
	}
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		s.spellings = append(s.spellings, swap{secret.Of(spelling), []byte(s.Placeholder)})
	}
	return s
}

// login returns the USER:PASSWORD in a header for Basic authentication.
func login(header string) (text string, ok bool) {
	scheme, encoded, _ := strings.Cut(header, " ")
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	return string(decoded), err == nil && strings.EqualFold(scheme, "Basic")
}

// secretsIn returns the names of those whose placeholders a request's headers have.
func (p *Proxy) secretsIn(header http.Header) (names []string) {
	for _, s := range p.secrets {
		for _, values := range header {
			if slices.ContainsFunc(values, func(value string) bool {
				decoded, isBasic := login(value)
				return strings.Contains(value, s.Placeholder) || isBasic && strings.Contains(decoded, s.Placeholder)
			}) {
				names = append(names, s.Name)
				break
			}
		}
	}
	return names
}

// fill puts the values into the headers, and returns the swaps that undo it for Basic authentication.
func (p *Proxy) fill(header http.Header) (logins swaps) {
	filled := func(text string) string {
		for _, s := range p.secrets {
			text = strings.ReplaceAll(text, s.Placeholder, s.Value.Reveal())
		}
		return text
	}
	for _, values := range header {
		for i, value := range values {
			if decoded, isBasic := login(value); isBasic && filled(decoded) != decoded {
				encoded := base64.StdEncoding.EncodeToString([]byte(filled(decoded)))
				values[i], logins = "Basic "+encoded, append(logins, swap{secret.Of(encoded), base64.StdEncoding.AppendEncode(nil, []byte(decoded))})
			} else {
				values[i] = filled(value)
			}
		}
	}
	return logins
}

// A swap turns one spelling of a value back into a placeholder.
type swap struct {
	value       secret.Text
	placeholder []byte
}

type swaps []swap

func (p *Proxy) swaps() (all swaps) {
	for _, s := range p.secrets {
		all = append(all, s.spellings...)
	}
	return all
}

// undo appends a text with placeholders for its values, and returns the end of it that may be the start of one, unless it is the last.
func (all swaps) undo(out, text []byte, isLast bool) (_, held []byte) {
	settled := len(text)
	next := make([]int, len(all)) // by swap: where it next stands
	for i, s := range all {
		value := s.value.Reveal()
		for start := max(len(text)-len(value)+1, 0); start < settled && !isLast; start++ {
			if text[start] == value[0] && bytes.HasPrefix(value, text[start:]) {
				settled = start
			}
		}
		next[i] = bytes.Index(text, value)
	}
	for copied := 0; ; {
		first := -1
		for i, s := range all {
			if next[i] >= 0 && next[i] < copied {
				if next[i] = bytes.Index(text[copied:], s.value.Reveal()); next[i] >= 0 {
					next[i] += copied
				}
			}
			if next[i] >= 0 && (first < 0 || next[i] < next[first] || next[i] == next[first] && s.value.Len() > all[first].value.Len()) {
				first = i
			}
		}
		if settled = max(settled, copied); first < 0 || next[first] >= settled {
			return append(out, text[copied:settled]...), text[settled:]
		}
		out, copied = append(append(out, text[copied:next[first]]...), all[first].placeholder...), next[first]+all[first].value.Len()
	}
}

func (all swaps) undoInHeader(header http.Header) {
	for _, values := range header {
		for i := range values {
			undone, _ := all.undo(nil, []byte(values[i]), true)
			values[i] = string(undone)
		}
	}
}

var errEncoding = errors.New("the server's answer is compressed in a way that cannot be checked")

func (all swaps) undoIn(response *http.Response) error {
	all.undoInHeader(response.Header)
	if encoding := response.Header.Get("Content-Encoding"); response.Body == http.NoBody || response.StatusCode == http.StatusSwitchingProtocols || response.Request.Method == http.MethodHead {
		return nil
	} else if encoding != "" && encoding != "identity" {
		return errEncoding
	}
	response.Header.Del("Content-Length") // a placeholder has a length of its own
	response.Body, response.ContentLength = &undoer{ReadCloser: response.Body, swaps: all, response: response}, -1
	return nil
}

// An undoer is a body without the values. It holds back only what may be the start of one.
type undoer struct {
	io.ReadCloser
	swaps    swaps
	response *http.Response

	held, ready, spare []byte
	err                error
}

func (u *undoer) Read(into []byte) (int, error) {
	for len(u.ready) == 0 && u.err == nil {
		var n int
		n, u.err = u.ReadCloser.Read(into)
		text := into[:n]
		if len(u.held) > 0 {
			text = append(u.held, text...)
		}
		// What is held stays back if the body breaks off.
		ready, held := u.swaps.undo(u.spare[:0], text, errors.Is(u.err, io.EOF))
		if u.ready, u.spare, u.held = ready, ready, append(u.held[:0], held...); u.err != nil {
			u.swaps.undoInHeader(u.response.Trailer)
		}
	}
	n := copy(into, u.ready)
	if u.ready = u.ready[n:]; len(u.ready) > 0 {
		return n, nil
	}
	return n, u.err
}

// An interimWriter is for the headers of a 1xx response, which the forwarder passes on by itself.
type interimWriter struct {
	http.ResponseWriter
	swaps *swaps
}

func (w *interimWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *interimWriter) WriteHeader(status int) {
	if status < http.StatusOK {
		w.swaps.undoInHeader(w.Header())
	}
	w.ResponseWriter.WriteHeader(status)
}
