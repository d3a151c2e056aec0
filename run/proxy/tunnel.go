package proxy

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"overheard/run/profile"
)

// A tunnel is a connection that a CONNECT has tied to one address.
type tunnel struct {
	net.Conn
	in *bufio.Reader
	to profile.Address
}

func (t *tunnel) Read(into []byte) (int, error) { return t.in.Read(into) }

type tunnelKey struct{}

func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	if t, ok := conn.(*tunnel); ok {
		return context.WithValue(ctx, tunnelKey{}, t)
	}
	return ctx
}

// tunnels is a listener for those that are opened.
type tunnels struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (t *tunnels) Addr() net.Addr { return new(net.TCPAddr) }

func (t *tunnels) Close() error {
	t.closing.Do(func() { close(t.closed) })
	return nil
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.conns:
		return conn, nil
	case <-t.closed:
		return nil, net.ErrClosed
	}
}

// connect opens a tunnel only to a host that has rules. To one that is merely allowed, it passes bytes.
func (p *Proxy) connect(w http.ResponseWriter, r *http.Request, request profile.Request) {
	var far net.Conn
	if request.Secrets = nil; !p.profile.HasRules(request.To) {
		decision := p.profile.Decide(request)
		decision.Path = "" // a tunnel has none
		if p.note(Event{request, decision}); !decision.Allowed {
			refuse(w, decision)
			return
		}
		var err error
		if far, err = p.dial(r.Context(), "tcp", request.To.String()); err != nil {
			fail(w, r, err)
			return
		}
		defer func() { _ = far.Close() }()
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_ = conn.SetDeadline(time.Time{})
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // if it has gone, so will what follows
	// The server's reader is not to be used once this returns, so what it holds is copied.
	held, _ := buffered.Peek(buffered.Reader.Buffered())
	near := &tunnel{conn, bufio.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(held)), conn)), request.To}
	if far == nil {
		p.open(near)
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(conn, far)
	_ = conn.Close()
}

// open also takes plain HTTP, which some clients send through a tunnel.
func (p *Proxy) open(t *tunnel) {
	const handshake = 0x16
	conn := net.Conn(t)
	if first, _ := t.in.Peek(1); len(first) == 1 && first[0] == handshake {
		conn = tls.Server(t, &tls.Config{
			NextProtos:     []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.authority.certify(t.to.Host) },
		})
	}
	select {
	case p.opened.conns <- conn:
	case <-p.opened.closed:
		_ = conn.Close()
	}
}
