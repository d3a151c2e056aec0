package shell

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Variable takes the place of a mark in a script.
type Variable struct {
	Name string
	// InQuotes, if set, is for a mark that follows a double quote which the shell passes on, as in JSON.
	InQuotes *Variable
	// Exported is set by Substitute if an inner shell reads it.
	Exported bool

	// isPlain says that its value means nothing special in any language, but for a slash in sed.
	isPlain, hasSlash bool
}

var plain = regexp.MustCompile(`^[\w@+=:,./-]*$`)

// NewVariable keeps nothing of the value but how it can be quoted.
func NewVariable(name, value string) *Variable {
	return &Variable{Name: name, isPlain: plain.MatchString(value), hasSlash: strings.Contains(value, "/")}
}

var (
	errMisplaced = errors.New("a placeholder stands where the shell takes no variable, such as in a name, in arithmetic or after a backslash")
	errSlash     = errors.New("a value has a slash in it, so give sed another delimiter, as in s|old|new|")
	errInCode    = errors.New("a value with special characters would become part of a program's code. " +
		`Pass it in a variable, as in NAME=PLACEHOLDER python3 -c 'import os; os.environ["NAME"]', or as an argument of its own`)

	// These take code as an operand, and those after an option or on their input.
	codeTakers   = SetOf("ssh eval sed awk gawk watch")
	interpreters = regexp.MustCompile(`^(python[\d.]*|node|deno|bun|ruby|perl|php|psql|mysql|sqlite3|sh|bash|zsh|dash|ksh|ash|su)$`)
	codeOption   = regexp.MustCompile(`^(-[a-zA-Z]*[cerE]|--eval|--command|--execute)$`)
)

// Substitute replaces each mark with its variable, quoted so that the command gets the value whole and unchanged.
func Substitute(script string, marks *regexp.Regexp, variables map[string]*Variable) (string, error) {
	file, err := parse(script)
	if err != nil {
		return "", err
	}
	s := &substitution{script: script, marks: marks, variables: variables}
	s.walk(file, unquoted)
	if s.err != nil {
		return "", s.err
	}
	slices.SortFunc(s.edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, e := range s.edits {
		if s.has(script[copied:e.start]) {
			return "", errMisplaced
		}
		out.WriteString(script[copied:e.start] + e.text)
		copied = e.end
	}
	if out.WriteString(script[copied:]); s.has(script[copied:]) {
		return "", errMisplaced
	}
	_, err = parse(out.String())
	return out.String(), err
}

type substitution struct {
	script    string
	marks     *regexp.Regexp
	variables map[string]*Variable
	edits     []edit
	err       error
}

type edit struct {
	start, end int
	text       string
}

// A quoting is what goes around ${NAME} in some place.
type quoting struct{ before, after string }

var (
	unquoted     = quoting{`"`, `"`}
	doubleQuoted = quoting{}
	singleQuoted = quoting{`'"`, `"'`}
	dollarQuoted = quoting{`'"`, `"$'`}
)

func (s *substitution) source(node syntax.Node) string {
	return s.script[node.Pos().Offset():node.End().Offset()]
}

func (s *substitution) replace(node syntax.Node, text string) {
	s.edits = append(s.edits, edit{int(node.Pos().Offset()), int(node.End().Offset()), text})
}

// in returns the variables of the marks in a text. A mark that has none is plain text.
func (s *substitution) in(text string) (variables []*Variable) {
	for _, mark := range s.marks.FindAllString(text, -1) {
		if s.variables[mark] != nil {
			variables = append(variables, s.variables[mark])
		}
	}
	return variables
}

func (s *substitution) has(text string) bool { return len(s.in(text)) > 0 }

func (s *substitution) hasSpecial(node syntax.Node) bool {
	return slices.ContainsFunc(s.in(s.source(node)), func(v *Variable) bool { return !v.isPlain })
}

func (s *substitution) fill(text string, q quoting) string {
	var out strings.Builder
	copied := 0
	for _, at := range s.marks.FindAllStringIndex(text, -1) {
		v := s.variables[text[at[0]:at[1]]]
		if v == nil {
			continue
		} else if v.InQuotes != nil && strings.HasSuffix(text[:at[0]], `"`) {
			v = v.InQuotes
		}
		out.WriteString(text[copied:at[0]] + q.before + "${" + v.Name + "}" + q.after)
		copied = at[1]
	}
	return out.String() + text[copied:]
}

func (s *substitution) walk(root syntax.Node, q quoting) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Comment:
			s.replace(n, s.source(n))
		case *syntax.Stmt:
			s.checkInput(n)
		case *syntax.CallExpr:
			s.call(n)
			return false
		case *syntax.Redirect:
			if n.Hdoc != nil {
				s.document(n)
				return false
			}
		case *syntax.Word:
			s.parts(n.Parts, q)
			return false
		case *syntax.ArithmCmd, *syntax.LetClause:
			return false
		}
		return true
	})
}

func (s *substitution) parts(parts []syntax.WordPart, q quoting) {
	for _, part := range parts {
		if !s.has(s.source(part)) {
			continue
		}
		switch p := part.(type) {
		case *syntax.Lit:
			s.literal(p, s.source(p), q)
		case *syntax.SglQuoted:
			if p.Dollar {
				s.literal(p, s.source(p), dollarQuoted)
			} else {
				s.replace(p, s.fill(s.source(p), singleQuoted))
			}
		case *syntax.DblQuoted:
			s.parts(p.Parts, doubleQuoted)
		case *syntax.ParamExp:
			if p.Param != nil && s.variables[p.Param.Value] != nil && len(s.source(p)) <= len("${}")+len(p.Param.Value) { // the mark was taken for a variable
				s.replace(p, s.fill(p.Param.Value, q))
			} else {
				s.walk(p, unquoted)
			}
		case *syntax.CmdSubst, *syntax.ProcSubst:
			s.walk(p, unquoted)
		}
	}
}

// literal is for text in which a backslash escapes what follows it.
func (s *substitution) literal(node syntax.Node, text string, q quoting) {
	for _, at := range s.marks.FindAllStringIndex(text, -1) {
		if backslashes := at[0] - len(strings.TrimRight(text[:at[0]], `\`)); backslashes%2 == 1 {
			s.err = errMisplaced
		}
	}
	s.replace(node, s.fill(text, q))
}

var (
	documentEscapes = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`")
	delimiterQuotes = strings.NewReplacer(`\`, "", `'`, "", `"`, "")
)

// document unquotes a here-document that expands nothing, and escapes all else in it.
func (s *substitution) document(r *syntax.Redirect) {
	delimiter := delimiterQuotes.Replace(s.source(r.Word))
	body, _ := r.Hdoc.Parts[0].(*syntax.Lit)
	if delimiter == s.source(r.Word) {
		// The last part's end takes in the closing word, which has no mark.
		s.parts(r.Hdoc.Parts, doubleQuoted)
	} else if start := int(r.Hdoc.Pos().Offset()); body != nil && s.has(body.Value) && plain.MatchString(delimiter) && strings.HasPrefix(s.script[start:], body.Value) {
		s.replace(r.Word, delimiter)
		s.edits = append(s.edits, edit{start, start + len(body.Value), s.fill(documentEscapes.Replace(body.Value), doubleQuoted)})
	}
}

func (s *substitution) checkInput(stmt *syntax.Stmt) {
	call, _ := stmt.Cmd.(*syntax.CallExpr)
	for _, r := range stmt.Redirs {
		if call != nil && r.Hdoc != nil && s.hasSpecial(r.Hdoc) && slices.ContainsFunc(names(call), func(name string) bool { return name == "ssh" || interpreters.MatchString(name) }) {
			s.err = errInCode
		}
	}
}

func names(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		words = append(words, arg.Lit())
	}
	if len(words) > 0 {
		words[0] = filepath.Base(words[0])
	}
	return words
}

func (s *substitution) call(call *syntax.CallExpr) {
	for _, a := range call.Assigns {
		s.walk(a, unquoted)
	}
	words := names(call)
	for i, arg := range call.Args {
		isScript := shells[words[0]] && words[0] != "su" && i == scriptAt(words) && i > 0 || words[0] == "eval" && len(words) == 2
		isCode := i > 0 && (codeTakers[words[0]] || words[0] == "printf" && i == 1 || codeOption.MatchString(words[i-1]) && slices.ContainsFunc(words[:i], interpreters.MatchString))
		switch {
		case words[0] == "sed" && strings.Contains(s.source(arg), "s/") && slices.ContainsFunc(s.in(s.source(arg)), func(v *Variable) bool { return v.hasSlash }):
			s.err = errSlash
		case !s.hasSpecial(arg) || !isScript && !isCode:
			s.walk(arg, unquoted)
		case !isScript || !s.innerScript(arg):
			s.err = errInCode
		}
	}
}

// innerScript substitutes in the script of a child shell, if nothing in that word is expanded first.
func (s *substitution) innerScript(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			return false
		}
	}
	script := FirstWords(": " + s.source(word))
	if len(script) != 2 {
		return false
	}
	inner, err := Substitute(script[1], s.marks, s.variables)
	for _, v := range s.in(script[1]) {
		if v.Exported = true; v.InQuotes != nil {
			v.InQuotes.Exported = true
		}
	}
	s.replace(word, Quote(inner))
	return err == nil
}
