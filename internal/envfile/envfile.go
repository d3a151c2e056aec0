// Package envfile reads variables as people write them down.
package envfile

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"overheard/internal/config"
	"overheard/internal/secret"
)

// A Variable is one entry. Its name is not masked.
type Variable struct {
	Name  string
	Value secret.Value
}

const maxInput = 16 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText reads text that holds values, with each line ending made a newline.
func ReadText(input io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(config.Decoded(input), maxInput+1))
	if len(text) > maxInput {
		return "", fmt.Errorf("the values take more than %d MiB", maxInput>>20)
	}
	return lineEnds.Replace(string(text)), err
}

// entry matches a comment, an empty line, a name alone or NAME=VALUE. The dotenv
// libraries lose the order of entries, and expand the $ in a password.
var entry = regexp.MustCompile(`^[ \t]*(?:(?:export|unset)[ \t]+[A-Za-z_]\w*|[A-Z_][A-Z0-9_]*|set[ \t]+[-+]a|(?:export[ \t]+)?(\w[\w.-]*)[ \t]*[=:][ \t]*` +
	`(?:'([^']*)'(?:#[^\n]*)?|"((?s:\\.|[^"\\])*)"(?:#[^\n]*)?|` + "`([^`]*)`" + `|(-----BEGIN [^\n]*\n(?s:.*?)-----END [^\n]*-----|[^\n]*?)))?(?:(?:^|[ \t]+)#[^\n]*|[ \t]*)(?:\n|$)`)

var escapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\$`, `$`, `\\`, `\`)

// Read returns the entries in order, empty ones too.
func Read(input io.Reader) (variables []Variable, err error) {
	text, err := ReadText(input)
	for line := 1; text != "" && err == nil; {
		parts := entry.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("line %d is not NAME=VALUE", line)
		}
		name, bare := parts[1], parts[5]
		if strings.HasPrefix(bare, "#") && (strings.Contains(parts[0], " "+bare) || strings.Contains(parts[0], "\t"+bare)) {
			bare = "" // a comment after an empty value
		}
		if name != "" {
			variables = append(variables, Variable{name, secret.New(parts[2] + escapes.Replace(parts[3]) + parts[4] + bare)})
		}
		text, line = text[len(parts[0]):], line+strings.Count(parts[0], "\n")
	}
	return variables, err
}

// Latest leaves one entry for each name, at the place of the first and with the value of the last, as a program would get it.
func Latest(variables []Variable) (latest []Variable) {
	places := map[string]int{}
	for _, v := range variables {
		if at, ok := places[v.Name]; ok {
			latest[at] = v
		} else {
			places[v.Name], latest = len(latest), append(latest, v)
		}
	}
	return latest
}
