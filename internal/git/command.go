package git

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Command is a command line of git's.
type Command struct {
	Dir, Verb string
	options   []string
	paths     []string
}

// takesValue matches the options, of git itself and of commit, that are followed by a word of their own.
var takesValue = regexp.MustCompile(`^(-[a-zA-Z]*[mFCct]|--(git-dir|work-tree|namespace|message|file|author|date|fixup|squash|template|trailer|reuse-message|cleanup))$`)

// Read reports whether some words are a command of git's.
func Read(program string, args []string, dir string) (c Command, ok bool) {
	c.Dir = dir
	for i := 0; i < len(args) && program == "git"; i++ {
		switch arg := args[i]; {
		case arg == "--":
			c.paths, i = append(c.paths, args[i+1:]...), len(args)
		case arg == "-C" && c.Verb == "" && i+1 < len(args):
			if i++; filepath.IsAbs(args[i]) {
				c.Dir = args[i]
			} else {
				c.Dir = filepath.Join(c.Dir, args[i])
			}
		case strings.HasPrefix(arg, "-"):
			if c.options = append(c.options, arg); takesValue.MatchString(arg) {
				i++
			}
		case c.Verb == "":
			c.Verb, c.options = arg, nil
		default:
			c.paths = append(c.paths, arg)
		}
	}
	return c, c.Verb != ""
}

func (c Command) has(short byte, long string) bool {
	return slices.ContainsFunc(c.options, func(option string) bool {
		letters, _, _ := strings.Cut(option, "m") // a message may follow at once
		return option == long || !strings.HasPrefix(option, "--") && strings.IndexByte(letters, short) > 0
	})
}

// listing returns the arguments with which git lists the files that the command takes from the working tree, or nil if it takes none.
func (c Command) listing() []string {
	args, paths := []string{"ls-files", "-z", "--full-name", "--modified"}, c.paths
	isAdd := c.Verb == "add" || c.Verb == "stage"
	if len(paths) == 0 && (isAdd && (c.has('A', "--all") || c.has('u', "--update")) || c.Verb == "commit" && c.has('a', "--all")) {
		paths = []string{":/"}
	}
	switch {
	case len(paths) == 0 || !isAdd && c.Verb != "commit":
		return nil
	case isAdd && c.has('f', "--force"):
		args = append(args, "--others")
	case isAdd && !c.has('u', "--update"):
		args = append(args, "--others", "--exclude-standard")
	}
	return slices.Concat(args, []string{"--"}, paths)
}
