//go:build linux

package run_test

import (
	"compress/gzip"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"overheard/fixtures"
)

// programs is the folder of the real ones, and of a client in Go.
var programs string

func TestMain(m *testing.M) {
	if _, err := exec.LookPath("bwrap"); err != nil {
		fmt.Println("skipped: needs bubblewrap")
		return
	}
	programs = must(os.MkdirTemp("", "overheard-"))
	status := 1
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", programs+"/", "overheard/cmd/...", "./testdata/fetch").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, output)
	} else {
		status = m.Run()
	}
	check(os.RemoveAll(programs))
	os.Exit(status)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A user has a project with a token in .env.local, and servers on loopback that keep what they get.
type user struct {
	*fixtures.Values
	t                   *testing.T
	root, home, project string
	env                 []string
	token               string
	// The token may go to the first two. The third is only allowed, and the profile lacks the fourth.
	secure, plain, open, other *httptest.Server

	lock sync.Mutex
	got  []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := &user{Values: fixtures.NewValues(10), t: t, root: must(filepath.EvalSymlinks(t.TempDir()))}
	u.home, u.project, u.token = filepath.Join(u.root, "home"), filepath.Join(u.root, "home", "my [project]"), u.GitHubToken()
	for server, start := range map[**httptest.Server]func(http.Handler) *httptest.Server{
		&u.secure: httptest.NewTLSServer, &u.plain: httptest.NewServer, &u.open: httptest.NewTLSServer, &u.other: httptest.NewTLSServer,
	} {
		*server = start(http.HandlerFunc(u.answer))
		t.Cleanup((*server).Close)
	}
	u.write(".env.local", "REGION=north\nexport GITHUB_TOKEN='"+u.token+"'\n")
	u.write("../bin/notify-send", "#!/bin/sh\n") // so that no notice reaches a real desktop
	u.env = []string{
		"HOME=" + u.home, "OVERHEARD_HOME=" + filepath.Join(u.home, "state"), "PATH=" + filepath.Join(u.home, "bin") + ":/usr/local/bin:/usr/bin:/bin",
		"SSL_CERT_FILE=" + u.write("../servers.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: u.secure.Certificate().Raw}))),
		"SECURE=" + u.secure.URL, "PLAIN=" + u.plain.URL, "OPEN=" + u.open.URL, "OTHER=" + u.other.URL,
	}
	text := fmt.Sprintf("allow_hosts = [%q]\ndeny_read = [\".env*\", \"~/.ssh\", \"~/.aws\"]\ndeny_write = [\"missing\", \".git/hooks\"]\n[secrets.GITHUB_TOKEN]\nfrom = \".env.local\"\n", u.open.Listener.Addr())
	for _, server := range []*httptest.Server{u.secure, u.plain} {
		text += fmt.Sprintf("[[secrets.GITHUB_TOKEN.allow]]\nhost = %q\nmethods = [\"GET\"]\npaths = [\"/repos/*/*/issues*\"]\n", server.Listener.Addr())
	}
	u.write(profile, text)
	return u
}

const profile = ".overheard/profile.toml"

// answer does what the query asks, with the request's credential for its text.
func (u *user) answer(w http.ResponseWriter, r *http.Request) {
	credential := r.Header.Get("Authorization")
	_, password, isBasic := r.BasicAuth()
	u.lock.Lock()
	u.got = append(u.got, strings.ReplaceAll(strings.TrimSpace(r.Method+" "+r.URL.EscapedPath()+" "+map[bool]string{true: "Basic " + password, false: credential}[isBasic]), u.token, "TOKEN"))
	u.lock.Unlock()
	switch query := r.URL.Query(); query.Get("do") {
	case "redirect":
		http.Redirect(w, r, query.Get("to"), http.StatusTemporaryRedirect)
	case "echo":
		w.Header().Set("X-Echo", credential)
		w.Header().Set("Trailer", "X-Last")
		w.WriteHeader(http.StatusEarlyHints)
		for _, c := range credential + " " + password + "\n" { // cut at every place
			_, _ = fmt.Fprintf(w, "%c", c)
			_ = http.NewResponseController(w).Flush()
		}
		w.Header().Set("X-Last", credential)
	case "gzip", "br":
		w.Header().Set("Content-Encoding", query.Get("do"))
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, credential)
		_ = packed.Close()
	case "stream":
		_, _ = io.WriteString(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
		case <-time.After(time.Minute):
		}
	default:
		size, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintln(w, "served", size)
	}
}

// wantServed takes the requests that the servers have got since it was last called.
func (u *user) wantServed(wanted ...string) {
	u.t.Helper()
	u.lock.Lock()
	defer u.lock.Unlock()
	if strings.Join(u.got, "\n") != strings.Join(wanted, "\n") {
		u.t.Errorf("the servers got %q, want %q", u.got, wanted)
	}
	u.got = nil
}

func (u *user) write(name, text string) string {
	path := filepath.Join(u.project, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (u *user) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(u.project, name))
	return string(text)
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(programs, "overheard"), args...)
	cmd.Env, cmd.Dir = u.env, u.project
	return cmd
}

// overheard returns both streams together, and fails the test if they or the state hold the token.
func (u *user) overheard(status int, args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	output, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("%q: %v, want status %d\n%s", args, err, status, output)
	}
	all := string(output)
	_ = filepath.WalkDir(filepath.Join(u.home, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all += string(must(os.ReadFile(path)))
		}
		return nil
	})
	if strings.Contains(all, u.token[8:]) {
		u.t.Errorf("%q: the token was printed or stored:\n%s", args, output)
	}
	return string(output)
}

// inside runs a script in the sandbox, where get is curl with the token's variable.
func (u *user) inside(script string) string {
	u.t.Helper()
	return u.overheard(0, "run", "--profile", profile, "--", "bash", "-c", `get() { curl -sS --path-as-is -H "Authorization: Bearer $GITHUB_TOKEN" "$@"; }; `+script+"\ntrue")
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}
