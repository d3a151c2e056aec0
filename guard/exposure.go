package guard

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"overheard/detect"
	"overheard/guard/shell"
)

var (
	// bareSecrets matches the commands, beside those that can be shadowed, that print a value with nothing to recognise it by.
	bareSecrets = regexp.MustCompile(`^((kubectl|oc) (.* )?get (.* )?(\S*,)?secrets?\b.* (-o|--output|--template)\S*|(kubectl|oc) (.* )?(-o|--output)\S* (.* )?get (.* )?secrets?\S*|(kubectl|oc) (.* )?config view (.* )?--raw` +
		`|aws (.* )?(get-secret-value|get-login-password|configure get \S*(secret|token)\S*|get-parameters?\S* (.* )?--with-decryption)|gcloud (.* )?(secrets versions access|print-(access|identity)-token)` +
		`|az (.* )?keyvault secret (show|download)|security (find-\w+-password (.* )?-[wg]|dump-keychain)|(pass|gopass) show|bw get|secret-tool lookup|heroku (config:get|auth:token))( |$)`)
	// changesSecrets matches those of their subcommands that print none.
	changesSecrets = regexp.MustCompile(` (--help|-h|(-o|--output)[= ]?(name|wide)|(-o|--output)[= ]?(jsonpath|custom-columns)=\S*metadata\.\w+\}?)( |$)`)
	// namedSecrets matches those whose output the rules would recognise.
	namedSecrets = regexp.MustCompile(`^((env|set|export|declare|typeset)( -[-px0]+)?$|printenv( -0)?$|gh auth (token|status (.* )?(-t|--show-token))|glab auth status (.* )?(-t|--show-token)` +
		`|aws (.* )?(export-credentials|get-session-token|assume-role)|az (.* )?get-access-token|git credential fill|docker (container )?inspect \S+$|docker[ -]compose (.* )?config$|heroku config|sops (.* )?(-d|--decrypt|decrypt))`)

	// quick commands end at once, so that what comes with them is seen when the script does.
	quick = shell.SetOf("cd pwd exit return stat file which command basename dirname ls wc test [ true false : . source export set env printenv declare typeset gh bash sh zsh eval")
	// garblers print text so that a model can read it and the rules cannot.
	garblers = shell.SetOf("xxd od hexdump rev fold base32")
	// quietOptions keep grep from showing a line.
	quietOptions = []string{"-q", "-c", "-l", "-L", "--quiet", "--count", "--files-with-matches"}
	scripting    = regexp.MustCompile(`^(python[\d.]*|node|ruby|perl|php)$`)
	quotedWord   = regexp.MustCompile(`["']([^"'\s]+)["']`)
)

// UseWithoutSeeing tells a model what to do when a secret cannot be redacted.
const UseWithoutSeeing = "To use a secret without seeing it, hand it straight to the program that needs it, as in: set -a; . ./.env; set +a; PROGRAM. " +
	"If the user wants you to see a file, they can run: overheard guard allow PATH"

// A fileReader reads the files that one script names, each once, and only so much in all.
type fileReader struct {
	*Call
	files  map[string]*File
	budget int64
	// These tell of the files that the last command would print: a protected one, and whether one with secrets is UTF-16.
	protected *File
	converted bool
}

func (r *fileReader) read(path string) *File {
	if r.files[path] == nil {
		r.files[path] = r.Inspect(path, r.budget)
		r.budget -= int64(len(r.files[path].Text))
	}
	return r.files[path]
}

// checkExposure refuses a command that prints a secret where the guard could not redact it.
func (r *fileReader) checkExposure(command *shell.Command, script []*shell.Command, sight Sight) error {
	line := strings.Join(append([]string{command.Name}, command.Args...), " ")
	// With no second chance, even output that goes elsewhere first is too close to being shown.
	isShown := command.Shown || sight == SeesNothing || slices.ContainsFunc(command.Writes, func(path string) bool {
		return slices.ContainsFunc(script, func(later *shell.Command) bool {
			return later.Shown && later.Prints() && slices.Contains(pathWords(later), path)
		})
	})
	if isShown && (r.policy.managers.Prints(command.Name, command.Args) || bareSecrets.MatchString(line) && !changesSecrets.MatchString(line)) {
		instead := fmt.Sprintf("Hand its output straight to the program that needs it, as in: NAME=$(%s ...) PROGRAM", command.Name)
		if sight == SeesNothing {
			instead = "Have the secrets manager start the program that needs it, as 'op run' and 'infisical run' do, or ask the user to run this."
		}
		return r.Refuse(command.Name+" prints secrets", "This "+command.Name+" command prints a secret in a form that cannot be redacted. "+instead)
	}
	if search, ok := searchOf(command); ok && sight == SeesNothing {
		if err := r.CheckSearch(search); err != nil {
			return err
		}
	}
	what, isLarge := r.secretIn(command, line)
	switch {
	case r.protected != nil && isShown:
		return r.CheckProtected(r.protected)
	case r.converted && isShown && command.Name != "iconv" && sight != SeesNothing:
		return r.Refuse("it would print "+what, "It would print "+what+" as UTF-16, which cannot be redacted. Print it with: iconv -f utf-16 -t utf-8 FILE")
	case what != "" && isShown && slices.ContainsFunc(script, func(c *shell.Command) bool { return c.Shown && garblers[c.Name] }):
		return r.Refuse("it would print "+what, "It would print "+what+" in a form that cannot be redacted. To see hidden characters, use: cat -A FILE")
	case what == "" || sight == SeesAll || !isShown:
		return nil
	case sight == SeesNothing:
		return r.Refuse("it would print "+what, "It would print "+what+", and this client's hooks cannot redact a shell's output. "+UseWithoutSeeing)
	case isLarge:
		return r.Refuse("it would print "+what, "It would print "+what+", and this client's hooks see only a part of a long output. "+
			"Print a part of the file, as in: head -c 30000 FILE, or: grep PATTERN FILE | head -c 30000")
	case slices.ContainsFunc(script, isSlow):
		return r.Refuse("it would print "+what, "It would print "+what+" beside a program that may run for a while, and this client's hooks redact only what a command prints as it ends. "+
			"Run that part as a command of its own, and you get its output with placeholders.")
	}
	return nil
}

func isSlow(command *shell.Command) bool {
	return command.Name == "tail" && command.HasOption("-f", "-F", "--follow") || !command.Prints() && !quick[command.Name] && command.Name != "tmux" && command.Name != "git"
}

// secretIn says which secret a command would print, if any. It reads every file that the command names.
func (r *fileReader) secretIn(command *shell.Command, line string) (what string, isLarge bool) {
	const long = 32 << 10
	paths := slices.Concat(pathWords(command), command.Reads)
	prints := command.Prints() && command.Name != "tee" && (!strings.Contains(command.Name, "grep") && command.Name != "rg" || !command.HasOption(quietOptions...)) &&
		(command.Name != "sed" || !command.HasOption("-i", "--in-place"))
	if scripting.MatchString(command.Name) && (command.HasOption("-c", "-e", "-p") || command.Input != "") {
		for _, word := range quotedWord.FindAllStringSubmatch(line+command.Input, -1) {
			if IsSecretFile(word[1]) || r.isProtected(command.Path(word[1])) {
				paths, prints = append(paths, command.Path(word[1])), true
			}
		}
	}
	if operands := command.Operands(); command.Name == "git" && len(operands) > 0 && slices.Contains([]string{"show", "diff", "blame"}, operands[0]) && !command.HasOption("--stat", "--name-only") {
		for _, operand := range operands[1:] {
			paths, prints = append(paths, command.Path(operand[strings.LastIndexByte(operand, ':')+1:])), true
		}
	}
	r.protected, r.converted = nil, false
	for _, path := range paths {
		if f := r.read(path); prints && f.Protected {
			r.protected = f
		} else if prints && (len(f.Values) > 0 || f.Secret && (f.Exists || command.Name == "cat")) {
			r.converted = r.converted || f.Converted && len(f.Values) > 0
			what, isLarge = "secrets from "+r.Mask(path), isLarge || command.Name == "cat" && (f.TooLong || len(f.Text) > long)
		}
	}
	variables := command.Variables
	if command.Name == "printenv" {
		variables, prints = command.Operands(), true
	}
	for _, name := range variables {
		if value := []byte(name + "=" + r.Env.Get(name)); prints && (detect.IsSecretName(name) && name == strings.ToUpper(name) && name != "PWD" || len(r.find(value, value)) > 0) {
			what = "the secret in $" + r.Mask(name)
		}
	}
	switch {
	case namedSecrets.MatchString(line):
		return "secrets, as " + command.Name + " does", false
	case prints && len(command.Writes) == 0 && command.Shown && HasPlaceholder(line+command.Input):
		return "the value of a placeholder", false
	case command.Name == "tmux" && r.paneHasSecret(command):
		return "a tmux pane that shows a secret", false
	}
	return what, isLarge
}

// paneHasSecret reads a pane as the command would, with only the options that pick what is read.
func (r *fileReader) paneHasSecret(command *shell.Command) bool {
	at := slices.IndexFunc(command.Args, func(arg string) bool { return arg == "capture-pane" || arg == "capturep" })
	if at < 0 {
		return false
	}
	pick := func(words []string, letters string) (options []string) {
		for i, word := range words {
			if last := len(word) - 1; last > 0 && word[0] == '-' && strings.Contains(letters, word[last:]) && i+1 < len(words) {
				options = append(options, "-"+word[last:], strings.TrimSuffix(words[i+1], ";"))
			} else if last > 1 && word[0] == '-' && strings.Contains(letters, word[1:2]) {
				options = append(options, strings.TrimSuffix(word, ";"))
			}
		}
		return options
	}
	tmux := exec.CommandContext(r.Context, "tmux", slices.Concat(pick(command.Args[:at], "LS"), []string{"capture-pane", "-p", "-J"}, pick(command.Args[at:], "tSE"))...)
	tmux.Dir, tmux.Env = command.Dir, r.Env
	pane, _ := tmux.Output() // the command cannot read it either
	return len(r.find(pane, pane)) > 0
}
