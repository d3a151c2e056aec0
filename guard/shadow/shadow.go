// Package shadow puts wrappers for secrets managers' programs first on an agent's PATH, for where no hook sees the output.
package shadow

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"overheard/guard/shell"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/internal/private"
)

// wrappersName is how a folder of wrappers is known, whichever state it belongs to.
const wrappersName = "overheard-shadow"

// Folder has the wrappers, and the files by which a shell takes them up.
func Folder(files config.Files) string { return filepath.Join(files.Guard, "shadow") }

// StartFile puts the wrappers first on the PATH of a shell that reads it.
func StartFile(files config.Files) string { return filepath.Join(Folder(files), "start.sh") }

// Variables make bash and zsh read that file.
func Variables(files config.Files) map[string]string {
	return map[string]string{"BASH_ENV": StartFile(files), "ZDOTDIR": Folder(files)}
}

// Real returns the program that a name would mean without the wrappers.
func Real(name, path string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(path) {
		if folder, err := filepath.Abs(folder); err == nil && filepath.Base(folder) != wrappersName {
			if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return program, nil
			}
		}
	}
	return "", exec.ErrNotFound
}

// Refresh writes a wrapper for each manager that is on a PATH, and returns their names. One that is
// not installed gets none, as a script may ask whether it is there.
func Refresh(files config.Files, resident wire.Resident, managers Managers, path string) (wrapped []string, err error) {
	wrappers := filepath.Join(Folder(files), wrappersName)
	first := fmt.Sprintf("case $PATH in %[1]s:*) ;; *) export PATH=%[1]s:$PATH ;; esac\n", shell.Quote(wrappers))
	failures := []error{os.MkdirAll(wrappers, 0o700), write(StartFile(files), first)}
	// zsh reads its start-up files from ZDOTDIR, so each of these reads the user's own first.
	for _, name := range []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
		failures = append(failures, write(filepath.Join(Folder(files), name), fmt.Sprintf("[ ! -f ~/%[1]s ] || . ~/%[1]s\n%s", name, first)))
	}
	home := ""
	if resident.Home != "" {
		home = "--home " + shell.Quote(resident.Home) + " "
	}
	for _, name := range slices.Sorted(maps.Keys(managers)) {
		if _, missing := Real(name, path); missing == nil {
			script := fmt.Sprintf("#!/bin/sh\nexec %s guard shadow %s-- %s \"$@\"\n", shell.Quote(wire.Sibling(wire.Program)), home, shell.Quote(name))
			wrapped, failures = append(wrapped, name), append(failures, write(filepath.Join(wrappers, name), script))
		}
	}
	return wrapped, errors.Join(failures...)
}

func write(path, text string) error {
	if there, _ := os.ReadFile(path); string(there) == text { // as it is at most sessions' start
		return nil
	}
	if err := private.Replace(path, []byte(text)); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}

// Refusal is what a wrapper says in place of the values.
func Refusal(program string) string {
	return "overheard's guard refused this " + program + " command, as it prints secrets in an agent's shell. " +
		"Have the manager start the program that needs them, as 'op run -- PROGRAM' and 'infisical run -- PROGRAM' do. " +
		"To learn whether one is set, run: overheard has NAME"
}
