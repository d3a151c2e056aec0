// Package has answers whether a secret is set. Nothing that it returns holds the value.
package has

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"overheard/guard"
	"overheard/guard/shadow"
	"overheard/internal/envfile"
)

// validName keeps a name from being taken for an option or a path by a manager's program.
var validName = regexp.MustCompile(`^\w[\w.-]{0,255}$`)

// CheckName does not repeat a bad name, which may be a value.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return errors.New("a name is letters, digits, _, . and -, and starts with neither of the last two")
	}
	return nil
}

// InFile asks an env file.
func InFile(path, name string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	isSet, err := inEnvText(file, name)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return isSet, err
}

func inEnvText(text io.Reader, name string) (bool, error) {
	variables, err := envfile.Read(text)
	return slices.ContainsFunc(envfile.Latest(variables), func(v envfile.Variable) bool { return v.Name == name && v.Value.Len() > 0 }), err
}

// Anywhere asks the environment, and then the secrets manager's command, if there is one.
func Anywhere(ctx context.Context, name string, env guard.Environment, command []string) (bool, error) {
	if env.Get(name) != "" || len(command) == 0 {
		return env.Get(name) != "", nil
	}
	isSet, err := inManager(ctx, name, env, command)
	if err != nil {
		err = fmt.Errorf("the has_command in the settings %w", err)
	}
	return isSet, err
}

const nameMark = "{name}"

// missing matches how the managers say that there is no such secret, as against that they could not look.
var missing = regexp.MustCompile(`(?i)not ?found|not present|no value found|isn't an? (item|field)|could(n't| not) find|can't find|does(n't| not) (exist|have a field)|no such (secret|key)|not in the password store`)

func inManager(ctx context.Context, name string, env guard.Environment, command []string) (bool, error) {
	const patience = time.Minute // a person may be asked to unlock it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var args []string
	for _, word := range command[1:] {
		args = append(args, strings.ReplaceAll(word, nameMark, name))
	}
	program, err := shadow.Real(command[0], env.Get("PATH"))
	if err != nil {
		return false, errors.New("names a program that is not installed")
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = env, time.Second
	output, err := cmd.Output()
	isForOne := !slices.Equal(args, command[1:])
	switch failure, hasFailed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return false, errors.New("gave no answer in a minute")
	case hasFailed && isForOne && failure.ExitCode() < 126 && (missing.Match(failure.Stderr) || failure.ExitCode() == 1 && len(failure.Stderr)+len(output) == 0):
		return false, nil
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // what it said may hold a value
		return false, fmt.Errorf("failed (%w); run it yourself to see why", err)
	case isForOne:
		return len(bytes.TrimSpace(output)) > 0, nil
	}
	var object map[string]jsontext.Value
	if json.Unmarshal(output, &object) == nil {
		return !slices.Contains([]string{"", `""`, "null"}, string(object[name])), nil
	}
	isSet, err := inEnvText(bytes.NewReader(output), name)
	if err != nil {
		err = fmt.Errorf("has no %s, and prints neither an env file nor a JSON object: %w", nameMark, err)
	}
	return isSet, err
}
