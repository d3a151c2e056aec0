package check

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"overheard/detect"
	"overheard/internal/config"
	"overheard/internal/secret"
)

const maxInput = 16 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(input io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(config.Decoded(input), maxInput+1))
	if len(text) > maxInput {
		return "", fmt.Errorf("the values take more than %d MiB", maxInput>>20)
	}
	return lineEnds.Replace(string(text)), err
}

// lineOrKey keeps the lines of a private key together, as one value.
var lineOrKey = regexp.MustCompile(`-----BEGIN [^\n]*\n(?s:.*?)-----END [^\n]*|[^\n]+`)

// ReadLines reads one value from each line that is not empty.
func ReadLines(input io.Reader) ([]Question, error) {
	text, err := readText(input)
	var questions []Question
	line, counted := 1, 0
	for _, at := range lineOrKey.FindAllStringIndex(text, -1) {
		line, counted = line+strings.Count(text[counted:at[0]], "\n"), at[0]
		questions = ask(questions, fmt.Sprint("line ", line), text[at[0]:at[1]])
	}
	return questions, err
}

// ReadNULSeparated reads values that may span lines.
func ReadNULSeparated(input io.Reader) ([]Question, error) {
	text, err := readText(input)
	var questions []Question
	for i, value := range strings.Split(text, "\x00") {
		questions = ask(questions, fmt.Sprint("value ", i+1), value)
	}
	return questions, err
}

func ask(questions []Question, name, value string) []Question {
	if value = strings.TrimSpace(value); value == "" {
		return questions
	}
	return append(questions, Question{Name: name, Value: secret.New(value)})
}

// envEntry matches a comment, an empty line or NAME=VALUE. The dotenv libraries
// lose the order of entries, and expand the $ in a password.
var envEntry = regexp.MustCompile(`^[ \t]*(?:(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*[=:][ \t]*` +
	`(?:'([^']*)'|"((?:\\.|[^"\\])*)"|` + "`([^`]*)`" + `|([^\n]*?)))?(?:(?:^|[ \t]+)#[^\n]*|[ \t]*)(?:\n|$)`)

var envEscapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\$`, `$`, `\\`, `\`)

// ReadEnv reads the variables of an env file that have a value.
func ReadEnv(input io.Reader) ([]Question, error) {
	text, err := readText(input)
	if err != nil {
		return nil, err
	}
	var questions []Question
	var scanner detect.Scanner
	for line := 1; text != ""; {
		entry := envEntry.FindStringSubmatch(text)
		if entry == nil {
			return nil, fmt.Errorf("line %d is not NAME=VALUE", line)
		}
		name, bare := entry[1], entry[5]
		if strings.HasPrefix(bare, "#") && strings.Contains(entry[0], " "+bare) {
			bare = "" // a comment after an empty value
		}
		if value := secret.New(entry[2] + envEscapes.Replace(entry[3]) + entry[4] + bare); value.Len() > 0 {
			questions = append(questions, Question{
				Name: scanner.Mask(secret.Of(name)), Value: value,
				Ordinary: !detect.IsSecretName(name) && detect.IsPlain(value) && len(scanner.Scan(secret.Of(value.Reveal()))) == 0,
			})
		}
		text, line = text[len(entry[0]):], line+strings.Count(entry[0], "\n")
	}
	return questions, nil
}
