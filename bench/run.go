//go:build unix

package main

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"overheard/fixtures"
)

// proxy times one client against a server on loopback, by itself and in the sandbox, where each request gets a credential.
func (b *bench) proxy() error {
	token := fixtures.NewValues(uint64(time.Now().UnixNano())).GitHubToken()
	block, err := goSource(1 << 20)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Query().Get("size"))
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
		for ; size > 0; size -= len(block) {
			_, _ = io.WriteString(w, block[:min(size, len(block))])
		}
	}))
	defer server.Close()
	self, lost := os.Executable()
	profile, authority := filepath.Join(b.scratch, "profile.toml"), filepath.Join(b.scratch, "authority.pem")
	if err := cmp.Or(err, lost,
		os.WriteFile(profile, fmt.Appendf(nil, "[[secrets.TOKEN.allow]]\nhost = %q\nmethods = [\"GET\"]\npaths = [\"/repos/*/*/issues*\"]\n", server.Listener.Addr()), 0o600),
		os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)); err != nil {
		return err
	}
	fmt.Printf("\nThrough the proxy, over TLS:\n")
	for _, size := range []int64{2 << 10, b.scaled(1e8), b.scaled(1e9)} {
		env, client := []string{"-C", b.scratch, "TOKEN=" + token, "SSL_CERT_FILE=" + authority}, []string{self, "-fetch", fmt.Sprint(server.URL, "/repos/acme/api/issues?size=", size)}
		program, err := filepath.Abs(b.overheard)
		direct, proxied := b.measure("", "env", slices.Concat(env, client)...), b.measure("", "env", slices.Concat(env, []string{program, "run", "--profile", profile, "--"}, client)...)
		if err := cmp.Or(err, direct.err, proxied.err); err != nil {
			return err
		}
		var alone, through float64
		_, _ = fmt.Sscan(direct.output, &alone)
		_, _ = fmt.Sscan(proxied.output, &through)
		fmt.Printf("%10d bytes: %9.3f ms, and %9.3f ms directly; %.3f ms added, %d MB of memory\n", size, through, alone, through-alone, proxied.peak/1e6)
	}
	return nil
}

// fetchAll prints the median time in milliseconds of as many requests as fit in two seconds, on one connection.
func fetchAll(address string) error {
	// Package http would not ask the proxy for loopback.
	client := http.Client{Transport: &http.Transport{Proxy: func(*http.Request) (*url.URL, error) {
		if proxy := os.Getenv("HTTPS_PROXY"); proxy != "" {
			return url.Parse(proxy)
		}
		return nil, nil
	}}}
	var took []time.Duration
	for begin := time.Now(); time.Since(begin) < 2*time.Second && len(took) < 5000; {
		start := time.Now()
		request, err := http.NewRequest(http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		n, err := io.Copy(io.Discard, response.Body)
		if err := cmp.Or(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK || !strings.HasSuffix(address, fmt.Sprint("=", n)) {
			return errors.Join(err, errors.New("the answer is not the server's"))
		}
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	_, err := fmt.Println(took[len(took)/2].Seconds() * 1000)
	return err
}
