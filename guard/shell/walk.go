package shell

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const mostSteps = 20_000

type walker struct {
	commands  []*Command
	dir       string
	pushed    []string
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
	isPassedOn := slices.ContainsFunc(w.commands[from:], func(c *Command) bool {
		return c.Shown && (c.Prints() || interpreters.MatchString(c.Name) && !shells[c.Name])
	})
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
	for i, item := range items[:min(max(len(items)-1, 1), mostRounds)] {
		if i > 0 && w.steps > mostSteps/4 { // loops within loops
			return
		}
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
	if w.addOne(words, variables, s); !wrappers[filepath.Base(words[0])] || words[0] == "command" && (&Command{Args: words[1:min(len(words), 2)]}).HasOption("-v", "-V") {
		return
	} else if words[0] == "find" {
		words = words[slices.IndexFunc(append(words, "-exec"), func(word string) bool { return strings.HasPrefix(word, "-exec") }):]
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
	case c.Name == "cd" || c.Name == "pushd" || c.Name == "popd":
		w.move(c)
	case c.Name == "eval":
		w.script(strings.Join(c.Args, " "), s)
	case shells[c.Name] && scriptAt(words) > 0:
		w.script(words[scriptAt(words)], s)
	case shells[c.Name] && len(operands) == 0:
		w.script(c.Input, streams{shown: s.shown, writes: s.writes})
	}
}

// move stays where it is if the folder cannot be known.
func (w *walker) move(c *Command) {
	to, operands := w.env.Get("HOME").String(), c.Operands()
	switch last := len(w.pushed) - 1; {
	case c.Name == "popd" && last >= 0:
		to, w.pushed = w.pushed[last], w.pushed[:last]
	case slices.Contains(c.Args, "-"):
		to = cmp.Or(w.variables["OLDPWD"], w.dir)
	case c.Name == "popd" || len(operands) > 0 && strings.Contains(operands[0], Unknown):
		to = w.dir
	case len(operands) > 0:
		to = c.Path(operands[0])
	}
	if c.Name == "pushd" {
		w.pushed = append(w.pushed, w.dir)
	}
	w.variables["OLDPWD"], w.dir = w.dir, to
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

// Unknown stands in a word for output that cannot be known beforehand.
const Unknown = "\ufffd"

// substitute knows the output of the few commands that only spell some text.
func (w *walker) substitute(out io.Writer, subst *syntax.CmdSubst) error {
	text := Unknown
	if len(subst.Stmts) == 1 {
		if call, ok := subst.Stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			text = w.outputOf(append(w.fields(call.Args), ""), subst.Stmts[0].Redirs)
		}
	}
	_, err := io.WriteString(out, text)
	return err
}

func (w *walker) outputOf(words []string, redirections []*syntax.Redirect) string {
	switch {
	case words[0] == "pwd":
		return w.dir
	case words[0] == "cat" && len(redirections) == 1 && redirections[0].Hdoc != nil:
		body, _ := expand.Document(w.config(), redirections[0].Hdoc) // what cannot be known stays empty
		return body
	case words[0] == "git" && slices.Contains(words, "--show-toplevel"):
		for dir := w.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				return dir
			}
		}
	case slices.Contains([]string{"echo", "printf", "which", "command", "realpath"}, words[0]):
		return strings.TrimSpace(strings.Join((&Command{Args: words[1:]}).Operands(), " "))
	}
	return Unknown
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
