// Package shell tells what a shell script would run, and puts variables into it. It runs nothing.
package shell

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Command is one that a script may run, with its words as far as they can be known beforehand.
type Command struct {
	// Name has no folder. A command behind sudo, env or the like comes once more by itself.
	Name string
	Args []string
	Dir  string
	// Reads and Writes are the files of its redirections.
	Reads, Writes []string
	// Input is the text of its here-documents, and the words of what is piped into it.
	Input string
	// Variables are those that its words name.
	Variables []string
	// Shown says that what it prints comes out of the script.
	Shown bool
}

// Path returns one of the command's words as the path of a file.
func (c *Command) Path(word string) string {
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(c.Dir, word)
}

// Operands returns the arguments that are no options.
func (c *Command) Operands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// HasOption reports whether the command has one of some options. Short ones may be written together.
func (c *Command) HasOption(options ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.ContainsFunc(options, func(option string) bool {
			return name == option || len(option) == 2 && len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.Contains(name, option[1:])
		})
	})
}

// Prints reports whether the command passes the text of its files and its input on.
func (c *Command) Prints() bool { return printers[c.Name] }

// SetOf returns the set of some words.
func SetOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	printers = SetOf(`echo printf cat tac nl head tail less more bat batcat grep egrep fgrep rg ag sed awk gawk cut tr sort uniq rev fold paste column
		tee diff comm base64 base32 xxd od hexdump strings jq yq dd envsubst iconv xargs`)
	shells = SetOf("sh bash zsh dash ksh ash su")
	// wrappers run the command that their later words name.
	wrappers = SetOf(`sudo doas env command builtin exec nohup nice ionice timeout time stdbuf setsid watch xargs find busybox
		docker podman docker-compose kubectl oc ssh dotenv direnv npx uv poetry bundle mise op doppler infisical aws-vault`)
)

func parse(script string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err == nil {
		return file, nil
	}
	if file, err := syntax.NewParser(syntax.KeepComments(true), syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(script), ""); err == nil {
		return file, nil
	}
	// The parser's own message quotes the script.
	bad, _ := errors.AsType[syntax.ParseError](err)
	return nil, fmt.Errorf("it is not valid shell syntax, at line %d, column %d", bad.Pos.Line(), bad.Pos.Col())
}

// Commands lists what a script may run, on every branch, and in substitutions and the scripts that it gives to other shells.
func Commands(script, dir string, env []string) ([]*Command, error) {
	file, err := parse(script)
	if err != nil {
		// Where (( is no arithmetic, bash takes it for two subshells, and the parser does not.
		if file, _ = parse(strings.ReplaceAll(script, "((", "( (")); file == nil {
			return nil, err
		}
	}
	w := &walker{dir: dir, env: expand.ListEnviron(env...), variables: map[string]string{}, filledBy: map[string][]*Command{}}
	w.stmts(file.Stmts, streams{shown: true})
	if w.steps > mostSteps {
		return nil, errors.New("it has too many commands to check")
	}
	return w.commands, nil
}

// Quote writes words so that a POSIX shell reads them back.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil { // it has a control character, which single quotes keep
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// FirstWords returns those of a script's first command, as they are written.
func FirstWords(script string) []string {
	if file, err := parse(script); err == nil {
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok {
				words, _ := expand.Fields(&expand.Config{}, call.Args...) // a command of ours has nothing to expand
				return words
			}
		}
	}
	return nil
}
