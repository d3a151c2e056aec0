// Package shell tells what a shell script would run, and puts variables into it. It runs nothing.
package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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
		return nil, err
	}
	w := &walker{dir: dir, env: expand.ListEnviron(env...), variables: map[string]string{}, filledBy: map[string][]*Command{}}
	w.stmts(file.Stmts, streams{shown: true})
	if w.steps > mostSteps {
		return nil, errors.New("it has too many commands to check")
	}
	return w.commands, nil
}

const mostSteps = 20_000

type walker struct {
	commands  []*Command
	dir       string
	env       expand.Environ
	variables map[string]string
	// filledBy has the commands whose output went into a variable.
	filledBy map[string][]*Command
	steps    int
}

// streams are what a statement inherits.
type streams struct {
	shown         bool
	reads, writes []string
	input         string
}

func (w *walker) stmts(stmts []*syntax.Stmt, s streams) {
	for _, stmt := range stmts {
		w.stmt(stmt, s)
	}
}

func (w *walker) stmt(stmt *syntax.Stmt, s streams) {
	if w.steps++; w.steps > mostSteps {
		return
	}
	for _, r := range stmt.Redirs {
		s = w.redirect(r, s)
	}
	switch cmd := stmt.Cmd.(type) {
	case nil: // as in $(<file)
		w.add([]string{"cat"}, nil, s)
	case *syntax.CallExpr:
		w.call(cmd, s)
	case *syntax.DeclClause:
		w.declare(cmd, s)
	case *syntax.BinaryCmd:
		w.binary(cmd, s)
	case *syntax.Subshell:
		defer func(dir string) { w.dir = dir }(w.dir)
		w.stmts(cmd.Stmts, s)
	case *syntax.ForClause:
		w.loop(cmd, s)
	default:
		w.within(cmd, s)
	}
}

// within walks the statements in a node.
func (w *walker) within(node syntax.Node, s streams) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		stmt, isStmt := inner.(*syntax.Stmt)
		if isStmt {
			w.stmt(stmt, s)
		}
		return !isStmt
	})
}

func (w *walker) redirect(r *syntax.Redirect, s streams) streams {
	if r.Hdoc != nil {
		w.within(r.Hdoc, streams{shown: s.shown})
		body, _ := expand.Document(w.config(), r.Hdoc) // what cannot be known stays empty
		s.input += body
		return s
	}
	w.within(r.Word, streams{shown: s.shown})
	word := w.literal(r.Word)
	path := (&Command{Dir: w.dir}).Path(word)
	switch r.Op {
	case syntax.WordHdoc:
		s.input += word + "\n"
	case syntax.RdrIn, syntax.RdrInOut:
		s.reads = append(slices.Clip(s.reads), path)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
		if isDevice := strings.HasPrefix(path, "/dev/"); r.N == nil || r.N.Value == "1" {
			if s.shown = isDevice && path != "/dev/null"; !isDevice {
				s.writes = append(slices.Clip(s.writes), path)
			}
		}
	default:
	}
	return s
}

func (w *walker) binary(cmd *syntax.BinaryCmd, s streams) {
	if cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll {
		w.stmts([]*syntax.Stmt{cmd.X, cmd.Y}, s)
		return
	}
	from := len(w.commands)
	w.stmt(cmd.X, streams{shown: true, reads: s.reads, input: s.input})
	writers := w.commands[from:]
	s.reads, s.input = nil, ""
	for _, c := range writers {
		if c.Shown && c.Prints() {
			s.input += strings.Join(c.Args, " ") + "\n" + c.Input
		}
	}
	from = len(w.commands)
	w.stmt(cmd.Y, s)
	isPassedOn := slices.ContainsFunc(w.commands[from:], func(c *Command) bool { return c.Shown && c.Prints() })
	for _, c := range writers {
		c.Shown = c.Shown && isPassedOn
	}
}

func (w *walker) loop(cmd *syntax.ForClause, s streams) {
	const mostRounds = 64
	w.within(cmd.Loop, streams{})
	items := []string{""}
	iter, overWords := cmd.Loop.(*syntax.WordIter)
	if overWords && iter.Name != nil {
		items = append(w.fields(iter.Items), "")
	}
	for _, item := range items[:min(max(len(items)-1, 1), mostRounds)] {
		if overWords && iter.Name != nil {
			w.variables[iter.Name.Value] = item
		}
		w.stmts(cmd.Do, s)
	}
}

func (w *walker) assign(a *syntax.Assign) {
	from := len(w.commands)
	w.within(a, streams{})
	if a.Name != nil && a.Value != nil {
		w.filledBy[a.Name.Value] = slices.Clone(w.commands[from:])
		if value := w.literal(a.Value); a.Append {
			w.variables[a.Name.Value] += value
		} else {
			w.variables[a.Name.Value] = value
		}
	}
}

func (w *walker) declare(cmd *syntax.DeclClause, s streams) {
	words := []string{cmd.Variant.Value}
	for _, a := range cmd.Args {
		if w.assign(a); a.Name != nil {
			words = append(words, a.Name.Value)
		} else {
			words = append(words, w.literal(a.Value))
		}
	}
	w.add(words, nil, s)
}

func (w *walker) call(cmd *syntax.CallExpr, s streams) {
	for _, a := range cmd.Assigns {
		w.assign(a)
	}
	words := w.fields(cmd.Args)
	isPrinted := s.shown && len(words) > 0 && printers[filepath.Base(words[0])]
	var variables []string
	for _, arg := range cmd.Args {
		w.within(arg, streams{shown: isPrinted})
		for node := range syntax.Preorder(arg) {
			if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && !p.Length && !isAlternative(p) {
				variables = append(variables, p.Param.Value)
			}
		}
	}
	for _, name := range variables {
		for _, c := range w.filledBy[name] {
			c.Shown = c.Shown || isPrinted
		}
	}
	if len(words) > 0 {
		w.add(words, variables, s)
	}
}

// isAlternative tells ${NAME:+word}, which shows only whether a variable is set.
func isAlternative(p *syntax.ParamExp) bool {
	return p.Exp != nil && (p.Exp.Op == syntax.AlternateUnset || p.Exp.Op == syntax.AlternateUnsetOrNull)
}

func (w *walker) add(words, variables []string, s streams) {
	const mostWrapped = 16
	if w.addOne(words, variables, s); !wrappers[filepath.Base(words[0])] {
		return
	}
	// Each wrapper has options of its own, so any later word may be the command.
	for i := 1; i < min(len(words), mostWrapped); i++ {
		if strings.ContainsAny(words[i], " \n") && (words[0] == "ssh" || words[0] == "watch") {
			w.script(words[i], s)
		} else if !strings.HasPrefix(words[i], "-") {
			w.addOne(words[i:], variables, s)
		}
	}
}

func (w *walker) addOne(words, variables []string, s streams) {
	c := &Command{Name: filepath.Base(words[0]), Args: words[1:], Dir: w.dir, Reads: s.reads, Writes: s.writes, Input: s.input, Variables: variables, Shown: s.shown}
	w.commands, w.steps = append(w.commands, c), w.steps+1
	switch operands := c.Operands(); {
	case (c.Name == "cd" || c.Name == "pushd") && len(operands) > 0:
		w.dir = c.Path(operands[0])
	case c.Name == "cd":
		w.dir = w.env.Get("HOME").String()
	case c.Name == "eval":
		w.script(strings.Join(c.Args, " "), s)
	case shells[c.Name] && scriptAt(words) > 0:
		w.script(words[scriptAt(words)], s)
	case shells[c.Name] && len(operands) == 0:
		w.script(c.Input, streams{shown: s.shown, writes: s.writes})
	}
}

// scriptAt returns the position of the word after a shell's -c, or 0.
func scriptAt(words []string) int {
	for i := 1; i < len(words)-1; i++ {
		if (&Command{Args: words[i : i+1]}).HasOption("-c") {
			return max(slices.IndexFunc(words[i:], func(word string) bool { return !strings.HasPrefix(word, "-") }), -i) + i
		}
	}
	return 0
}

// script leaves one that does not parse: the words that could not be known may be what it lacks.
func (w *walker) script(text string, s streams) {
	if file, err := parse(text); err == nil {
		w.stmt(&syntax.Stmt{Cmd: &syntax.Subshell{Stmts: file.Stmts}}, s)
	}
}

func (w *walker) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, ok := w.variables[name]; ok {
				return value
			} else if name == "PWD" {
				return w.dir
			}
			return w.env.Get(name).String()
		}),
		CmdSubst:  w.substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/fd/63", nil },
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			w.steps++
			if w.steps > mostSteps {
				return nil, fs.ErrInvalid
			}
			return os.ReadDir(dir)
		},
	}
}

// substitute knows the output of the few commands that only spell a word.
func (w *walker) substitute(out io.Writer, subst *syntax.CmdSubst) (err error) {
	if len(subst.Stmts) != 1 {
		return nil
	}
	call, _ := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	if call == nil {
		return nil
	}
	switch words := append(w.fields(call.Args), ""); words[0] {
	case "pwd":
		_, err = io.WriteString(out, w.dir)
	case "echo", "printf", "which", "command", "realpath":
		_, err = io.WriteString(out, strings.TrimSpace(strings.Join((&Command{Args: words[1:]}).Operands(), " ")))
	}
	return err
}

func (w *walker) literal(word *syntax.Word) string {
	text, _ := expand.Literal(w.config(), word) // what cannot be known stays empty
	return text
}

func (w *walker) fields(words []*syntax.Word) (all []string) {
	const most = 4096
	for _, word := range words {
		for field, err := range expand.FieldsSeq(w.config(), word) {
			if err != nil || len(all) > most {
				break
			}
			all = append(all, field)
		}
	}
	return all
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
