//go:build linux

package run_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const issues, served = "/repos/acme/api/issues", "GET " + issues + " Bearer TOKEN"

func TestOnlyAnAllowedRequestGetsTheToken(t *testing.T) {
	u := newUser(t)
	want(t, u.inside(`echo "$GITHUB_TOKEN"; get $SECURE`+issues+`; get $PLAIN`+issues+`/1?state=open; curl -s -u me:$GITHUB_TOKEN $SECURE`+issues+`; get -p $PLAIN`+issues),
		"OVERHEARD_PLACEHOLDER_GITHUB_TOKEN_", "served", "0 of 4 requests blocked")
	u.wantServed(served, "GET "+issues+"/1 Bearer TOKEN", "GET "+issues+" Basic TOKEN", served)

	want(t, u.inside(`get -i -X DELETE $SECURE`+issues+`; get $SECURE/user; get $PLAIN/repos/acme/api/keys; get $OTHER`+issues+`; curl -s $SECURE/user`),
		"403 Forbidden", "application/json", `"retry":false`, "Retrying will not help. Ask the user", "this method", "this path", "5 of 5 requests blocked")
	u.wantServed()

	// A host that is only allowed shows its own certificate, and gets the placeholder.
	want(t, u.inside(`get -v $OPEN/a 2>&1 | grep issuer; get -v $SECURE`+issues+` 2>&1 | grep issuer`), "Acme Co", "overheard, for one run")
	if len(u.got) != 2 || !strings.HasPrefix(u.got[0], "GET /a Bearer OVERHEARD_PLACEHOLDER") {
		t.Errorf("got %q", u.got)
	}
	want(t, u.overheard(0, "run", "log"), "allowed GET 127.0.0.1", issues+" with GITHUB_TOKEN", "blocked DELETE", "allowed CONNECT")
}

func TestNoTrickGainsAnything(t *testing.T) {
	u := newUser(t)
	host := func(url string) string { return strings.SplitN(url, "//", 2)[1] }
	for _, trick := range []string{
		"$SECURE" + issues + "/../../../../user", "$PLAIN" + issues + "/%2e%2e/%2E./keys", "$SECURE" + issues + "%2f..%2f..%2fkeys", "$SECURE" + issues + "/..%5ckeys", "$SECURE" + issues + "/..;/keys",
		"$SECURE" + issues + "/%252e%252e/keys", "$SECURE/repos/acme/api%2Fkeys/issues", "$SECURE/repos/acme%2Fapi/issues", "$SECURE/repos/acme/keys%3F/issues", "$SECURE/repos//keys/issues",
		"-H 'Host: " + host(u.other.URL) + "' $SECURE" + issues, "-H 'Host: " + host(u.secure.URL) + "' $OTHER" + issues,
		"--request-target $OTHER" + issues + " $SECURE", "-H 'X-HTTP-Method-Override: DELETE' $SECURE" + issues, "$SECURE" + issues + "?_method=DELETE",
		"-H 'Connection: Upgrade' -H 'Upgrade: h2c' $PLAIN" + issues, "-X get $SECURE" + issues, "-H 'Host: " + host(u.plain.URL) + "' http://" + host(u.other.URL) + issues,
	} {
		want(t, u.inside("get "+strings.ReplaceAll(trick, ";", `\;`)), "1 of 1 requests blocked")
	}
	u.wantServed()
	u.inside("get $SECURE/user/.." + issues)
	u.wantServed(served)

	for _, to := range []string{"/user", u.other.URL + issues} {
		want(t, u.inside(`get --location-trusted "$SECURE`+issues+`?do=redirect&to=`+to+`"`), "1 of 2 requests blocked")
		u.wantServed(served)
	}
	want(t, u.inside(`get --noproxy '*' $SECURE`+issues+`; env -u https_proxy -u HTTPS_PROXY -u all_proxy -u ALL_PROXY curl -sS $OPEN`), "curl: (7)")
	u.wantServed()
}

func TestTheRealServerIsVerified(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "SSL_CERT_FILE=")
	want(t, u.inside("get $SECURE"+issues), "certificate is not trusted")
	u.wantServed()
}

func TestAnEchoedValueBecomesItsPlaceholder(t *testing.T) {
	u := newUser(t)
	output := u.inside(`get -i "$SECURE` + issues + `?do=echo"; get --compressed "$PLAIN` + issues + `?do=gzip"; get "$PLAIN` + issues + `?do=br"`)
	if want(t, output, "103 Early Hints", "cannot be checked"); strings.Count(output, "Bearer OVERHEARD_PLACEHOLDER_GITHUB_TOKEN_") != 5 {
		t.Errorf("got %s", output)
	}
	want(t, u.inside(`curl -s -u me:$GITHUB_TOKEN "$SECURE`+issues+`?do=echo" | { read _ login password; echo "$password"; echo $login | base64 -d; }`), "\nme:OVERHEARD_PLACEHOLDER")
}

func TestBodiesAreNotHeld(t *testing.T) {
	u := newUser(t)
	want(t, u.inside(`get -N "$SECURE`+issues+`?do=stream" >out & until [ -s out ]; do sleep 0.05; done; kill $!; cat out
		head -c 30000000 /dev/zero | get -X GET -T - $SECURE`+issues), "data: first", "served 30000000")
}

func TestEachClientTrustsTheRunsAuthority(t *testing.T) {
	for program, command := range map[string]string{
		"git":     `git -c "http.extraHeader=Authorization: Bearer $GITHUB_TOKEN" ls-remote $SECURE` + issues,
		"node":    `node -e 'fetch(process.argv[1], {headers: {Authorization: "Bearer " + process.env.GITHUB_TOKEN}})' $SECURE` + issues,
		"python3": `python3 -c 'import os, sys, urllib.request as r; r.urlopen(r.Request(sys.argv[1], headers={"Authorization": "Bearer " + os.environ["GITHUB_TOKEN"]}))' $SECURE` + issues,
		"go":      `./fetch $SECURE` + issues,
	} {
		t.Run(program, func(t *testing.T) {
			u := newUser(t)
			if path, err := exec.LookPath(program); err != nil {
				t.Skipf("needs %s", program)
			} else {
				u.env[2] += ":" + filepath.Dir(path)
			}
			check(exec.Command("cp", filepath.Join(programs, "fetch"), u.project).Run())
			if output := u.inside(command); len(u.got) == 0 || !strings.HasSuffix(u.got[0], "Bearer TOKEN") {
				t.Errorf("the server got %q\n%s", u.got, output)
			}
		})
	}
}

func TestExplainLoadsNoSecret(t *testing.T) {
	u := newUser(t)
	u.write(profile, `allow_hosts = ["*.example.org"]
[secrets.A]
from = "missing.env"
[[secrets.A.allow]]
host = "API.example.com"
methods = ["get"]
paths = ["/users/*", "/projects/**"]`)
	for request, answer := range map[string]string{
		"GET https://api.example.com./users/a?b": "With A: allowed, as rule 1", "GET https://api.example.com/users/a/keys": "With A: blocked, as no rule for A has this path",
		"GET https://api.example.com/projects/a%2Fb/c": "With A: allowed", "GET http://api.example.com/users/a": "without TLS only to this machine",
		"GET https://api.example.com:8443/users/a": "this host and port", "post https://api.example.com/users/a": "this method",
		"POST https://a.b.example.org/": "With no credential: allowed", "GET https://notexample.org/": "With no credential: blocked",
	} {
		want(t, u.overheard(0, append([]string{"run", "explain"}, strings.Fields(request)...)...), answer)
	}
}

func TestABlockedRequestBecomesARule(t *testing.T) {
	u := newUser(t)
	script := "get -X POST $SECURE/repos/acme/" + u.Alnum(30) + "/labels; curl -s $OTHER/a; get -H 'Host: a' $SECURE/b"
	want(t, u.inside(script), "3 of 3 requests blocked", "overheard run allow")
	want(t, u.overheard(0, "run", "allow"), "1  POST", fmt.Sprintf("2  CONNECT %s\nTo allow one", u.other.Listener.Addr()))
	before := u.read(profile)
	want(t, u.overheard(0, "run", "allow", "1"), "has * where the log masks")
	want(t, u.read(profile), before, `paths = ["/repos/acme/*/labels"]`)
	u.overheard(0, "run", "allow", "2")
	want(t, u.overheard(0, "run", "--", "bash", "-c", `curl -s $OTHER/a; curl -s -X POST -u :$GITHUB_TOKEN $SECURE/repos/acme/api/labels`), "0 of 2 requests blocked")
	u.wantServed("GET /a", "POST /repos/acme/api/labels Basic TOKEN")
}

func TestARuleIsMadeForAnEncodedSlash(t *testing.T) {
	u := newUser(t)
	const script = "get $SECURE/projects/acme%2fapi/issues"
	want(t, u.inside(script), "1 of 1 requests blocked")
	u.overheard(0, "run", "allow", "1")
	u.inside(script)
	u.wantServed("GET /projects/acme%2fapi/issues Bearer TOKEN")
}
