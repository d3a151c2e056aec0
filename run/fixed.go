package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"overheard/guard/client"
	"overheard/guard/install"
	"overheard/guard/project"
	"overheard/run/profile"
)

// startFiles are in the home, and would be run outside the sandbox.
var startFiles = strings.Fields(`.profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .zlogin .config/fish .gitconfig .config/git .ssh
	.config/systemd .config/autostart Library/LaunchAgents`)

// fixed returns the files that say what runs outside the sandbox, or what a later run may do.
func (r *Run) fixed() []string {
	root := r.Profile.Root
	paths := []string{r.Profile.Path, filepath.Join(root, filepath.Dir(profile.Usual)), filepath.Join(root, project.Name)}
	for _, name := range startFiles {
		paths = append(paths, filepath.Join(r.Home, name))
	}
	for _, c := range install.Clients {
		for _, folder := range []string{c.OwnFolder(r.Env), filepath.Join(root, c.Folder)} {
			paths = append(paths, filepath.Join(folder, c.Files[client.User]), filepath.Join(folder, c.Files[client.Project]))
		}
	}
	return paths
}

// looseEnds returns a function that names the read-only paths that have been made or replaced since.
// Only what exists and is no link can be mounted.
func looseEnds(paths []string) func() (changed []string) {
	describe := func(path string) string {
		target, _ := os.Readlink(path) // it may be no link
		return fmt.Sprint(exists(path), target)
	}
	before := map[string]string{}
	for _, path := range paths {
		before[path] = describe(path)
	}
	return func() (changed []string) {
		for _, path := range slices.Sorted(maps.Keys(before)) {
			if describe(path) != before[path] {
				changed = append(changed, path)
			}
		}
		return changed
	}
}
