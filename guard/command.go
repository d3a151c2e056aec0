package guard

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"overheard/guard/shell"
	"overheard/guard/wire"
	"overheard/internal/git"
)

// A Sight says how much of a shell's output a client lets the guard replace.
type Sight int

// The sights.
const (
	SeesNothing Sight = iota
	SeesEnd           // what a command has printed last, when it has ended
	SeesAll
)

// A Script is a shell command that has passed the checks.
type Script struct {
	Text     string
	Commands []*shell.Command
}

// CheckScript refuses a shell command that would leak a value or undo the guard.
func (c *Call) CheckScript(text string, sight Sight) (*Script, error) {
	commands, err := shell.Commands(text, c.Path("."), c.Env)
	if err != nil {
		return nil, c.Refuse("a command that cannot be read", "The command cannot be checked: "+err.Error()+". Write it more simply.")
	}
	reader := &fileReader{Call: c, files: map[string]*File{}, budget: 1 << 20}
	if sight == SeesNothing {
		reader.budget = LargestFile
	}
	for i, command := range commands {
		for _, check := range []func() error{
			func() error { return c.checkOwn(command) },
			func() error { return c.checkWrites(command) },
			func() error { return c.checkPublishing(command) },
			func() error { return c.checkCommit(command, commands[:i]) },
			func() error { return reader.checkExposure(command, commands, sight) },
		} {
			if err := check(); err != nil {
				return nil, err
			}
		}
	}
	return &Script{text, commands}, nil
}

// ResolveScript returns the command with a one-time reference for each placeholder, or nothing if it has none.
func (c *Call) ResolveScript(s *Script) (string, error) {
	placeholders := placeholdersIn(s.Text)
	if len(placeholders) == 0 {
		return "", nil
	}
	var programs []string
	for _, command := range s.Commands {
		if HasPlaceholder(strings.Join(command.Args, " ")+command.Input) && len(programs) == 0 {
			programs = append(programs, c.Mask(command.Name))
		}
	}
	return c.resolveScript(s.Text, placeholders, strings.Join(programs, ""))
}

// usersOwn are the commands by which an agent could have a value let through.
var usersOwn = [][]string{{"guard", "allow"}, {"guard", "uninstall"}, {"guard", "serve"}, {"triage", "set"}, {"triage", "import"}, {"run", "allow"}}

func (c *Call) checkOwn(command *shell.Command) error {
	operands := command.Operands()
	if command.Name == wire.HookProgram && len(operands) == 3 && operands[0] == "take" {
		return nil // a client may ask again about a command that the guard has rewritten
	}
	if command.Name == wire.HookProgram || command.Name == wire.Program && !command.HasOption("--help", "-h") && slices.ContainsFunc(usersOwn, func(words []string) bool {
		return slices.Contains(operands, words[0]) && slices.Contains(operands, words[1])
	}) {
		return c.Refuse("the user's own command", "Only the user may change what the guard lets through. Tell them what you need and why, so that they can run it in a terminal of their own.")
	}
	for _, path := range slices.Concat(pathWords(command), command.Reads, command.Writes) {
		if err := c.CheckPath(path); err != nil {
			return err
		}
	}
	return nil
}

// pathWords returns each of a command's words that could name a file, as an absolute path.
func pathWords(command *shell.Command) (paths []string) {
	const longestPath = 1024
	if command.Name == "echo" || command.Name == "printf" {
		return nil
	}
	for _, word := range command.Args {
		if _, value, ok := strings.Cut(word, "="); ok {
			word = value
		}
		if word = strings.TrimPrefix(word, "@"); word != "" && word[0] != '-' && len(word) < longestPath && !strings.Contains(word, "\n") {
			paths = append(paths, command.Path(word))
		}
	}
	return paths
}

// checkWrites is for the commands that put their own words into a file.
func (c *Call) checkWrites(command *shell.Command) error {
	text, files := strings.Join(command.Args, " ")+"\n"+command.Input, command.Writes
	switch command.Name {
	case "echo", "printf", "cat":
	case "tee":
		files = slices.Concat(files, pathWords(command))
	case "sed", "perl":
		if !command.HasOption("-i", "--in-place") {
			return nil
		}
		files = slices.DeleteFunc(pathWords(command), func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})
	case "rm", "mv", "cp", "ln", "truncate", "unlink":
		for _, path := range pathWords(command) {
			if err := c.checkProjectFile(path); err != nil {
				return err
			}
		}
		return nil
	case "apply_patch":
		return c.CheckPatch(text, command.Dir)
	default:
		return nil
	}
	for _, path := range files {
		if !strings.HasPrefix(path, "/dev/") {
			if err := c.CheckWrite(c.Inspect(path, 1<<20), text); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckPatch checks each file of a patch in Codex's format. A patch is never resolved: one that fails is quoted back, past every hook.
func (c *Call) CheckPatch(patch, dir string) error {
	var paths []string
	added, whole := map[string]string{}, map[string]string{}
	for line := range strings.Lines(patch) {
		if heading, path, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && strings.HasPrefix(heading, "*** ") {
			paths = append(paths, (&shell.Command{Dir: dir}).Path(path))
		} else if len(paths) > 0 {
			path := paths[len(paths)-1]
			if whole[path] += line; line[0] == '+' {
				added[path] += line[1:]
			}
		}
	}
	for _, path := range paths {
		f := c.Inspect(path, LargestFile)
		if len(newPlaceholders(f, whole[path])) > 0 {
			return c.Refuse("a placeholder in a patch", "A patch cannot hold a placeholder. Leave those lines out of it, context included, "+
				"or change the file with a shell command, such as printf or sed, in which a placeholder becomes its value.")
		}
		if err := c.CheckWrite(f, added[path]); err != nil {
			return err
		}
	}
	return nil
}

// publishing matches the commands whose words others will read.
var publishing = regexp.MustCompile(`^(git (.* )?(commit|tag|notes|merge|stash)|(gh|glab) (.* )?(pr|mr|issue|release|gist))( |$)`)

func (c *Call) checkPublishing(command *shell.Command) error {
	if !HasPlaceholder(strings.Join(command.Args, " ")+command.Input) || !publishing.MatchString(command.Name+" "+strings.Join(command.Operands(), " ")) {
		return nil
	}
	return c.Refuse("a placeholder in a message", "The message would get the real value, for others to read. Describe it in words instead.")
}

// checkCommit also takes in what the commands before it in the same script will have staged.
func (c *Call) checkCommit(command *shell.Command, earlier []*shell.Command) error {
	commit, ok := git.Read(command.Name, command.Args, command.Dir)
	if !ok || commit.Verb != "commit" {
		return nil
	}
	var before []git.Command
	for _, command := range earlier {
		args := slices.Clone(command.Args)
		for i, arg := range args {
			if strings.Contains(arg, shell.Unknown) {
				args[i] = ":/" // any file
			}
		}
		if parsed, ok := git.Read(command.Name, args, command.Dir); ok {
			before = append(before, parsed)
		}
	}
	var found []string
	var values Values
	err := git.EachCommitted(c.Context, commit, before, c.Env, func(change git.Change) {
		if change.Text = textOf(change.Text); c.IsAllowed(Resolve(change.Path)) {
			return
		}
		hits := c.sure(change.Text)
		firstLine := func(h hit) string {
			line, _, _ := strings.Cut(string(change.Text[h.Start:h.End]), "\n")
			return strings.TrimSpace(line)
		}
		var lines []string
		for _, h := range hits {
			lines = append(lines, firstLine(h))
		}
		// One that the repository has already, as in a file that was moved or merged, is not this commit's doing.
		committed := git.Committed(c.Context, commit.Dir, c.Env, lines)
		if hits = slices.DeleteFunc(hits, func(h hit) bool { return committed[firstLine(h)] }); len(hits) > 0 {
			found, values = append(found, c.Mask(change.Name)), append(values, valuesOf(hits)...)
		}
	})
	if errors.Is(err, git.ErrNoRepository) { // so the commit will fail
		return nil
	} else if err != nil || len(found) == 0 {
		return err
	}
	files := strings.Join(found[:min(len(found), 5)], ", ")
	return c.Refuse("a credential in a commit of "+files, fmt.Sprintf("The commit would put a credential into the repository, in %s: %v. "+
		"Take the value out of the file, or unstage it with 'git restore --staged' and add it to .gitignore. Then commit in a command of its own. %s", files, values, ifFalse(values)), values...)
}
