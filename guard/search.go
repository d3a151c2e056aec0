package guard

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"overheard/guard/shell"
	"overheard/internal/git"
)

// A Search prints the lines that match in all the files of some folders.
type Search struct {
	Patterns []string
	Folders  []string
	// SkipsIgnored says that it passes over the files that git ignores.
	SkipsIgnored bool
	// Context says that it prints other lines too.
	Context bool
	// Only and Except are patterns for a file's name.
	Only, Except []string
}

// CheckSearch refuses a search that would print a secret of a listed file, for a client that cannot redact it.
func (c *Call) CheckSearch(s Search) error {
	for _, folder := range s.Folders {
		for _, path := range Listed(c.guard.files, c.Path(folder)) {
			fits := func(pattern string) bool {
				isMatch, _ := filepath.Match(filepath.Base(pattern), filepath.Base(path))
				return isMatch
			}
			if len(s.Only) > 0 && !slices.ContainsFunc(s.Only, fits) || slices.ContainsFunc(s.Except, fits) {
				continue
			}
			if f := c.Inspect(path, LargestFile); s.showsSecret(f) && (!s.SkipsIgnored || !git.Ignores(c.Context, path, c.Env)) {
				return c.Refuse("a search that would print secrets from "+c.Mask(path), "The search would print a secret from "+c.Mask(path)+
					", and this client's hooks cannot redact it. Leave that file out, as with --exclude, or list the names of the matching files alone.", f.Values...)
			}
		}
	}
	return nil
}

// showsSecret reads each pattern in several ways, as dialects differ. One that it cannot read may match anything.
func (s Search) showsSecret(f *File) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		wanted, err := regexp.Compile("(?im)" + pattern + "|" + regexp.QuoteMeta(pattern) + "|" + strings.ReplaceAll(pattern, `\|`, "|"))
		return slices.ContainsFunc(f.hits, func(h hit) bool {
			end := h.End + bytes.IndexByte(append(f.Text[h.End:len(f.Text):len(f.Text)], '\n'), '\n')
			return err != nil || wanted.Match(f.Text[bytes.LastIndexByte(f.Text[:h.Start], '\n')+1:end]) || s.Context && wanted.Match(f.Text)
		})
	})
}

// searchOf reports whether a command is a search of folders that prints lines.
func searchOf(command *shell.Command) (s Search, ok bool) {
	args := command.Args
	switch {
	case command.Name == "git" && len(args) > 0 && args[0] == "grep":
		args, s.SkipsIgnored = args[1:], true
	case command.Name == "rg" || command.Name == "ag":
		s.SkipsIgnored = !command.HasOption("-u", "--no-ignore")
	case !strings.HasSuffix(command.Name, "grep") || !command.HasOption("-r", "-R", "--recursive"):
		return s, false
	}
	var operands []string
	for i := 0; i < len(args); i++ {
		option, value, hasValue := strings.Cut(args[i], "=")
		if slices.Contains([]string{"-e", "--regexp", "-g", "--glob", "--include", "--exclude", "--exclude-dir", "-t", "-m", "-A", "-B", "-C"}, option) && !hasValue && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch excluded, isExcluded := strings.CutPrefix(value, "!"); {
		case !strings.HasPrefix(option, "-"):
			operands = append(operands, args[i])
		case option == "-e" || option == "--regexp":
			s.Patterns = append(s.Patterns, value)
		case option == "--exclude" || isExcluded:
			s.Except = append(s.Except, excluded)
		case option == "--include" || option == "-g" || option == "--glob":
			s.Only = append(s.Only, value)
		}
	}
	if len(s.Patterns) == 0 && len(operands) > 0 {
		s.Patterns, operands = operands[:1], operands[1:]
	}
	if len(operands) == 0 {
		operands = []string{"."}
	}
	for _, operand := range operands {
		s.Folders = append(s.Folders, command.Path(operand))
	}
	s.Context = command.HasOption("-A", "-B", "-C", "-v", "--context")
	return s, !command.HasOption(quietOptions...)
}
