// Package run starts a command in a sandbox in which it holds only placeholders.
package run

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"overheard/guard"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/envfile"
	"overheard/internal/git"
	"overheard/internal/secret"
	"overheard/run/profile"
	"overheard/run/proxy"
)

// A Run is a profile on one user's machine.
type Run struct {
	Profile  *profile.Profile
	Files    config.Files
	Settings config.Settings
	// Home and Dir have their links resolved.
	Home, Dir string
	Env       guard.Environment
}

// An Outcome is what came of a run.
type Outcome struct {
	Status, Requests, Blocked int
	// Changed are the files that should have stayed as they were.
	Changed []string
}

// load reads the values. Its errors name the secrets that have none.
func (r *Run) load() (secrets []proxy.Secret, err error) {
	var failures []error
	for _, name := range r.Profile.Names() {
		value, source := secret.New(r.Env.Get(name)), "the environment"
		if from := r.Profile.Secrets[name].From; from != "" {
			source = r.Profile.Abs(from, r.Home)
			if value, err = valueIn(source, name); err != nil {
				failures = append(failures, fmt.Errorf("the secret %s: %s: %s", name, source, cmp.Or(errors.Unwrap(err), err).Error()))
				continue
			}
		}
		switch {
		case value.Len() == 0:
			failures = append(failures, fmt.Errorf("the secret %s is not set in %s", name, source))
		case strings.ContainsAny(value.Reveal(), "\r\n\x00") && len(r.Profile.Secrets[name].Allow) > 0:
			failures = append(failures, fmt.Errorf("the secret %s has several lines, so it cannot go into a header", name))
		default:
			secrets = append(secrets, proxy.NewSecret(name, value))
		}
	}
	return secrets, errors.Join(failures...)
}

func valueIn(path, name string) (value secret.Value, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer func() { _ = file.Close() }()
	variables, err := envfile.Read(file)
	for _, v := range variables {
		if v.Name == name {
			value = v.Value
		}
	}
	return value, err
}

// Start runs a command to its end, once [sandbox.Check] has passed. inside is the command line by which this program runs [sandbox.Inside].
func (r *Run) Start(ctx context.Context, command, inside []string, stdout, stderr *os.File) (outcome Outcome, err error) {
	secrets, err := r.load()
	if err != nil {
		return outcome, err
	}
	box, err := r.layout(ctx, command)
	if err != nil {
		return outcome, err
	}
	log, err := r.newRecorder(secrets)
	if err != nil {
		return outcome, err
	}
	p, err := proxy.New(r.Profile, secrets, log.note)
	if err != nil {
		return outcome, err
	}
	defer p.Close()
	if box.Own, err = os.MkdirTemp("", "overheard-run-"); err != nil {
		return outcome, err
	}
	defer remove(box.Own)
	box.Own = guard.Resolve(box.Own)
	own, err := r.furnish(box.Own, p.Certificate())
	if err != nil {
		return outcome, err
	}
	inherited, err := r.inherited(command, secrets)
	if err != nil {
		return outcome, err
	}
	box.Env = slices.Concat(inherited.kept, own)
	isHidden := func(path string) bool {
		_, found := slices.BinarySearch(box.Hidden, path)
		return found
	}
	if slices.ContainsFunc(git.Tracked(ctx, r.Profile.Root, r.Env), isHidden) {
		// A hidden file keeps its size and time, so by those alone git takes it for unchanged.
		box.Env = append(box.Env, "GIT_CONFIG_PARAMETERS='core.checkStat=minimal' 'core.trustctime=false'")
	}
	for _, s := range secrets {
		box.Env = append(box.Env, s.Name+"="+s.Placeholder)
	}
	box.Stdout, box.Stderr, box.Serve = stdout, stderr, p.Serve
	changed := looseEnds(r.fixed())
	outcome.Status, err = box.Run(inside)
	outcome.Changed = changed()
	outcome.Requests, outcome.Blocked = log.counts()
	return outcome, err
}

// remove also takes folders that were left read-only, as Go's module cache is.
func remove(folder string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder)
}

// trustFiles are where systems keep the authorities that they trust.
var trustFiles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// furnish fills the run's own folder, and returns the variables that point there.
func (r *Run) furnish(own string, certificate []byte) (env []string, err error) {
	// Hosts that are only allowed show their own certificates, so the usual authorities have to stay.
	for _, paths := range [][]string{append([]string{r.Env.Get("SSL_CERT_FILE")}, trustFiles...), {r.Env.Get("NODE_EXTRA_CA_CERTS")}} {
		for _, path := range paths {
			if text, err := os.ReadFile(path); err == nil {
				certificate = append(certificate, certificatesIn(text)...)
				break
			}
		}
	}
	bundle, state := filepath.Join(own, "authorities.pem"), filepath.Join(own, "state")
	for name := range strings.FieldsSeq("SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT") {
		env = append(env, name+"="+bundle)
	}
	// The sandbox has a loopback of its own, for the servers that the agent starts, unless the profile names the machine's.
	direct := "localhost,127.0.0.1,::1"
	if r.Profile.NamesLoopback() {
		direct = ""
	}
	env = append(env, "NO_PROXY="+direct, "no_proxy="+direct, "NODE_USE_ENV_PROXY=1", "TMPDIR="+filepath.Join(own, "tmp"), config.Confined+"="+state)
	return env, errors.Join(os.WriteFile(bundle, certificate, 0o600), os.Mkdir(filepath.Join(own, "tmp"), 0o700), r.furnishGuard(config.In(state)))
}

// certificatesIn leaves out any key that a file has beside them.
func certificatesIn(text []byte) (certificates []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	return certificates
}

// furnishGuard gives the guard in the sandbox the user's choices, and nothing that they have stored.
func (r *Run) furnishGuard(inner config.Files) error {
	settings := config.Settings{Guard: r.Settings.Guard}
	if r.Settings.Rules != "" {
		settings.Rules = "rules.toml"
	}
	if err := settings.Save(inner.Settings); err != nil || r.Settings.Rules == "" {
		return err
	}
	rules, err := os.ReadFile(r.Settings.RulesPath(r.Files, r.Home))
	return cmp.Or(err, os.WriteFile(settings.RulesPath(inner, r.Home), rules, 0o600))
}

// programs are overheard's own, which the sandbox needs and must not change.
func programs() []string { return []string{wire.Sibling(wire.Program), wire.Sibling(wire.HookProgram)} }
