package check

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"overheard/detect"
	"overheard/internal/envfile"
	"overheard/internal/secret"
)

// lineOrKey keeps the lines of a private key together, as one value.
var lineOrKey = regexp.MustCompile(`-----BEGIN [^\n]*\n(?s:.*?)-----END [^\n]*|[^\n]+`)

// ReadLines reads one value from each line that is not empty.
func ReadLines(input io.Reader) ([]Question, error) {
	text, err := envfile.ReadText(input)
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
	text, err := envfile.ReadText(input)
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

// ReadEnv reads the variables of an env file that have a value.
func ReadEnv(input io.Reader) ([]Question, error) {
	variables, err := envfile.Read(input)
	var questions []Question
	var scanner detect.Scanner
	for _, v := range variables {
		if v.Value.Len() > 0 {
			questions = append(questions, Question{
				Name: scanner.Mask(secret.Of(v.Name)), Value: v.Value,
				Ordinary: !detect.IsSecretName(v.Name) && detect.IsPlain(v.Value) && len(scanner.Scan(secret.Of(v.Value.Reveal()))) == 0,
			})
		}
	}
	return questions, err
}
