package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"overheard/fixtures"
	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/wire"
)

// Faults says what keeps an install from working, without running it.
func (m Machine) Faults(at Install) (faults []string, untrusted bool) {
	if at.Client.Obstacles != nil {
		faults, untrusted = at.Client.Obstacles(at.File, m.Dir, at.hooks, m.Env)
	}
	if fault := m.mismatch(at); fault != "" {
		faults = append(faults, fault)
	}
	return faults, untrusted
}

// mismatch also makes sure that proving runs nothing but our own command, whatever a cloned repository has put into its file.
func (m Machine) mismatch(at Install) string {
	program := programOf(at.hooks[0].Command)
	wanted, err := m.wanted(at.Client, program)
	if err != nil {
		return err.Error()
	}
	for _, hook := range wanted {
		if !slices.ContainsFunc(at.hooks, func(there client.Placed) bool { return isSame(hook, there) }) {
			return fmt.Sprintf("the %s hook is missing, or is not as this overheard writes it", hook.Event)
		}
	}
	switch path := m.locate(program); {
	case path == "" && program == wire.HookProgram:
		return program + " is not on PATH"
	case path == "":
		return "the hooks run " + wire.HookProgram + " from a place where it is missing"
	case guard.Resolve(path) != wire.Sibling(wire.HookProgram):
		return "the hooks run another copy of " + wire.HookProgram + " than the one beside this overheard"
	}
	return ""
}

// locate returns the file that a shell with the machine's PATH would run, or nothing.
func (m Machine) locate(program string) string {
	folders := []string{""}
	if program == wire.HookProgram {
		folders = filepath.SplitList(m.Env.Get("PATH"))
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// IsOnPath reports whether a team's hooks would find their program.
func (m Machine) IsOnPath() bool { return m.locate(wire.HookProgram) != "" }

// Prove sends a made-up leak through each of an install's hooks, as the client would.
func (m Machine) Prove(ctx context.Context, at Install) error {
	if faults, _ := m.Faults(at); len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	scratch, err := os.MkdirTemp("", "overheard-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	wanted, err := m.wanted(at.Client, programOf(at.hooks[0].Command))
	if err != nil {
		return err
	}
	token := fixtures.NewValues(rand.Uint64()).GitHubToken()
	probes := at.Client.Probes(guard.NewRehearsal(), scratch, token)
	failures := make([]error, len(probes))
	var runs sync.WaitGroup
	for i, probe := range probes {
		hook := wanted[slices.IndexFunc(wanted, func(hook client.Placed) bool { return hook.Event == probe.Event })]
		runs.Go(func() {
			if err := m.probe(ctx, hook.Command, probe, scratch, token); err != nil {
				failures[i] = fmt.Errorf("the %s hook %w", probe.Event, err)
			}
		})
	}
	runs.Wait()
	return cmp.Or(failures...)
}

func (m Machine) probe(ctx context.Context, command string, probe client.Probe, scratch, token string) error {
	run := func(shell, script string, input []byte) ([]byte, error) {
		cmd := exec.CommandContext(ctx, shell, "-c", script)
		cmd.Dir, cmd.Stdin, cmd.WaitDelay = scratch, bytes.NewReader(input), time.Second
		cmd.Env = append(slices.Clip(m.Env), "CLAUDE_ENV_FILE="+filepath.Join(scratch, "env"), wire.Relayed+"=")
		if m.Resident.Home != "" {
			cmd.Env = append(cmd.Env, "OVERHEARD_HOME="+m.Resident.Home)
		}
		return cmd.Output()
	}
	probe.Payload.Event = probe.Event
	payload, err := json.Marshal(probe.Payload, wire.Lenient)
	if err != nil {
		return err
	}
	answer, err := run("/bin/sh", command, payload)
	if _, cause, hasFailed := strings.Cut(string(answer), wire.Failed); hasFailed {
		cause, _, _ = strings.Cut(cause, ". ")
		return errors.New("fails: " + cause)
	}
	if bash, missing := exec.LookPath("bash"); err == nil && probe.Script != "" && missing == nil {
		answer, err = run(bash, probe.Script, nil)
	}
	switch {
	case err != nil:
		return fmt.Errorf("does not run (%w)", err)
	case bytes.Contains(answer, []byte(token)) || !bytes.Contains(answer, []byte(probe.Want)):
		return errors.New("lets a made-up leak through")
	}
	return nil
}

// SelfTest proves all of a client's installs that apply in the machine's folder.
func (m Machine) SelfTest(ctx context.Context, c *client.Client) error {
	found, err := m.Find([]*client.Client{c}, false)
	if len(found) == 0 && err == nil && c.Name != wire.Cursor { // Cursor may be running Claude Code's
		return errors.New("its hooks are in none of the settings files that it knows")
	}
	for _, at := range found {
		if failure := m.Prove(ctx, at); failure != nil {
			return fmt.Errorf("%s: %w", at.File, failure)
		} else if _, untrusted := m.Faults(at); untrusted && len(found) == 1 {
			return fmt.Errorf("%s: some of its hooks are not trusted", at.File)
		}
	}
	return cmp.Or(err, m.noteSince())
}
