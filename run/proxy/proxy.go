// Package proxy is a sandbox's only way out. It puts a real value into a request where a rule allows it, and takes it out of the response.
package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json/v2"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"overheard/run/profile"
)

// An Event is a request and what became of it. Its texts are as the agent sent them, so they have to be masked.
type Event struct {
	profile.Request
	profile.Decision
}

// A Proxy serves one run.
type Proxy struct {
	profile   *profile.Profile
	secrets   []Secret
	note      func(Event)
	authority *authority
	transport *http.Transport
	server    *http.Server
	// opened are the tunnels whose requests the server reads itself.
	opened  *tunnels
	buffers buffers
}

// silent stands in for the libraries' logs, which would quote requests and land in the agent's terminal.
var silent = log.New(io.Discard, "", 0)

// New returns a proxy that tells note of every request.
func New(rules *profile.Profile, secrets []Secret, note func(Event)) (*Proxy, error) {
	authority, err := newAuthority()
	p := &Proxy{profile: rules, secrets: secrets, note: note, authority: authority, opened: &tunnels{conns: make(chan net.Conn), closed: make(chan struct{})}}
	p.transport = &http.Transport{DialContext: p.dial, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 30 * time.Second}
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ErrorLog: silent, ReadHeaderTimeout: time.Minute, ConnContext: withTunnel, DisableGeneralOptionsHandler: true}
	return p, err
}

// Serve answers until Close.
func (p *Proxy) Serve(listener net.Listener) {
	go func() { _ = p.server.Serve(p.opened) }()
	_ = p.server.Serve(listener) // it ends with an error, always
}

// Close ends every request.
func (p *Proxy) Close() { _ = p.server.Close() }

// dial keeps a name from leading somewhere that its rule did not mean.
func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	to, err := profile.ParseAddress(address, "")
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		ip := netip.MustParseAddrPort(resolved).Addr().Unmap()
		if to.IsLoopback() && !ip.IsLoopback() || !p.profile.NamesHost(to) && (!ip.IsGlobalUnicast() || ip.IsPrivate()) {
			return errors.New("the name leads to an address that the profile does not mean")
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	request := profile.Request{Method: r.Method, Path: r.URL.EscapedPath(), Secrets: p.secretsIn(r.Header)}
	through, isInTunnel := r.Context().Value(tunnelKey{}).(*tunnel)
	if request.Secure = r.URL.Scheme == "https" || r.Method == http.MethodConnect; isInTunnel {
		request.Secure = r.TLS != nil
	}
	named, err := profile.ParseAddress(r.Host, profile.UsualPort(request.Secure))
	if request.To = named; isInTunnel {
		request.To = through.to
	}
	var decision profile.Decision
	switch {
	case err != nil || named != request.To:
		decision.Reason = "its Host header is not the host that it connects to"
	case r.Method == http.MethodConnect && !isInTunnel:
		p.connect(w, r, request)
		return
	case r.Method == http.MethodConnect || !isInTunnel && r.URL.Scheme != "http" && r.URL.Scheme != "https":
		decision.Reason = "it is no request for a proxy"
	case len(request.Secrets) > 0 && isDisguised(r):
		decision.Reason = "it asks the server to take it for another request, or to change protocol"
	default:
		decision = p.profile.Decide(request)
	}
	if p.note(Event{request, decision}); !decision.Allowed {
		refuse(w, decision)
		return
	}
	p.forward(w, r, request, decision.Path)
}

// isDisguised reports whether a request has one of the usual means to override its method or path.
func isDisguised(r *http.Request) bool {
	for name := range r.Header {
		if name = strings.ReplaceAll(strings.ToLower(name), "_", "-"); slices.Contains([]string{
			"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url", "x-host", "x-forwarded-server", "upgrade",
		}, name) {
			return true
		}
	}
	return r.URL.Query().Has("_method")
}

type answer struct {
	Error  string `json:"error"`
	Reason string `json:"reason"`
	Retry  bool   `json:"retry"`
	Advice string `json:"advice"`
}

func (a answer) send(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	text, _ := json.Marshal(a) // it has only our own words and a checked host
	_, _ = w.Write(append(text, '\n'))
}

func refuse(w http.ResponseWriter, d profile.Decision) {
	advice := "Retrying will not help. Ask the user."
	if d.NeedsRule {
		advice += " They can allow it with: overheard run allow"
	}
	answer{"blocked by overheard", d.Reason, false, advice}.send(w, http.StatusForbidden)
}

// fail tells the kind of failure alone, as an error may quote what the server sent.
func fail(w http.ResponseWriter, _ *http.Request, err error) {
	reason := "the server could not be reached, or broke off"
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		reason = "the server's certificate is not trusted"
	} else if errors.Is(err, errEncoding) {
		reason = errEncoding.Error()
	}
	answer{"overheard could not pass this on", reason, true, "If it goes on, ask the user."}.send(w, http.StatusBadGateway)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, request profile.Request, path string) {
	swaps := p.swaps()
	scheme := map[bool]string{true: "https", false: "http"}[request.Secure]
	// Only a host that has had a value can give one back.
	isWatched := p.profile.HasRules(request.To)
	forwarder := httputil.ReverseProxy{
		Transport: p.transport, ErrorLog: silent, ErrorHandler: fail, FlushInterval: -1, BufferPool: &p.buffers,
		Rewrite: func(pr *httputil.ProxyRequest) {
			decoded, _ := url.PathUnescape(path) // the server has parsed it
			pr.Out.URL = &url.URL{Scheme: scheme, Host: request.To.String(), Path: cmp.Or(decoded, "/"), RawPath: path, RawQuery: r.URL.RawQuery}
			if pr.Out.Host = strings.TrimSuffix(request.To.String(), ":"+profile.UsualPort(request.Secure)); isWatched {
				pr.Out.Header.Del("Accept-Encoding") // so the transport asks for gzip itself, and expands it
				swaps = append(swaps, p.fill(pr.Out.Header)...)
			}
		},
	}
	if isWatched {
		forwarder.ModifyResponse = func(response *http.Response) error { return swaps.undoIn(response) }
		w = &interimWriter{w, &swaps}
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // a server may answer before the whole body has come
	forwarder.ServeHTTP(w, r)
}

type buffers struct{ pool sync.Pool }

const bufferSize = 64 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
