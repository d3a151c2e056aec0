// Package mcp is the server through which an agent works on a project's secrets without seeing one.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"overheard/detect"
	"overheard/guard"
	"overheard/guard/wire"
	"overheard/has"
	"overheard/internal/config"
	"overheard/internal/envfile"
	"overheard/report"
	"overheard/scan"
)

// A Server serves one project.
type Server struct {
	// Root has its links resolved. It is empty if the client has started the server in no project.
	Root     string
	Files    config.Files
	Resident wire.Resident
	Version  string

	guard *guard.Guard
}

type (
	pathInput struct {
		Path string `json:"path" jsonschema:"a file in the project, absolute or from the project's top"`
	}
	nameInput struct {
		Name string `json:"name" jsonschema:"the variable's name, such as GITHUB_TOKEN"`
	}
	variable struct {
		Name string `json:"name"`
		Set  bool   `json:"set"`
		Kind string `json:"kind" jsonschema:"the type of credential, or: setting, placeholder, empty"`
	}
	variables struct {
		Variables []variable `json:"variables"`
	}
)

// Serve answers until the input ends.
func (s *Server) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	s.guard = guard.Reader(s.Files)
	server := mcp.NewServer(&mcp.Implementation{Name: wire.Program, Version: s.Version}, nil)
	tool := func(name, description string) *mcp.Tool {
		return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	}
	mcp.AddTool(server, tool("safe_read", "Read a text file of the project, with a placeholder for each secret."), asText(s, s.safeRead))
	mcp.AddTool(server, tool("env_names", "List the names in an env file, whether each is set, and its kind. No values."), asData(s, s.envNames))
	mcp.AddTool(server, tool("scan_file", "List the credentials in a file or folder of the project, by line and type. No values."), asData(s, s.scanFile))
	mcp.AddTool(server, tool("scan_staged", "List the credentials in what git is about to commit. No values."), asData(s, s.scanStaged))
	mcp.AddTool(server, tool("has_secret", "Say whether a secret is set: in the project's .env files, the environment or the user's secrets manager. Gives true or false."), asText(s, s.hasSecret))
	return server.Run(ctx, &mcp.IOTransport{Reader: in, Writer: out})
}

func asData[In, Out any](s *Server, work func(*guard.Call, In) (Out, error)) mcp.ToolHandlerFor[In, Out] {
	return func(ctx context.Context, _ *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, err error) {
		if s.Root == "" {
			return nil, out, errors.New("the client has started this server in the home folder, which is no project")
		}
		// An error is sent to the model past the hooks, so this masks it.
		err = s.guard.Do(ctx, guard.Origin{Dir: s.Root}, func(c *guard.Call) error {
			out, err = work(c, in)
			return err
		})
		return nil, out, err
	}
}

func asText[In any](s *Server, work func(*guard.Call, In) (string, error)) mcp.ToolHandlerFor[In, any] {
	return func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		_, text, err := asData(s, work)(ctx, request, in)
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	}
}

// locate says the same of every path outside the project, so that it does not tell which exist.
func (s *Server) locate(c *guard.Call, given string) (string, error) {
	path := c.Path(given)
	if name, err := filepath.Rel(s.Root, path); err != nil || !filepath.IsLocal(name) {
		return "", errors.New("that path is outside the project, or is a link that leads out of it")
	}
	if _, err := os.Stat(path); err != nil {
		return "", errors.New("there is no such file")
	}
	return path, c.CheckPath(path)
}

// largest is far more than a model can take in.
const largest = 4 << 20

func (s *Server) read(c *guard.Call, given string) (*guard.File, error) {
	if _, err := s.locate(c, given); err != nil {
		return nil, err
	}
	switch f := c.Inspect(given, largest); {
	case !f.Exists:
		return nil, errors.New("that is no regular file")
	case f.TooLong:
		return nil, fmt.Errorf("the file is larger than %d MiB", largest>>20)
	case f.Size > 0 && f.Text == nil:
		return nil, errors.New("the file is binary, or cannot be read")
	default:
		return f, nil
	}
}

func (s *Server) safeRead(c *guard.Call, in pathInput) (string, error) {
	f, err := s.read(c, in.Path)
	if err == nil {
		err = c.CheckProtected(f)
	}
	if err != nil {
		return "", err
	}
	// Only the resident process can make placeholders that resolve.
	reply, err := s.Resident.Ask(wire.Request{Verb: wire.Read, Body: []byte(f.Path)})
	return string(reply.Body), err
}

func (s *Server) envNames(c *guard.Call, in pathInput) (out variables, err error) {
	f, err := s.read(c, in.Path)
	if err == nil && !guard.IsSecretFile(f.Path) { // in any other, the names may be what is protected
		err = c.CheckProtected(f)
	}
	if err != nil {
		return out, err
	}
	entries, err := envfile.Read(bytes.NewReader(f.Text))
	out.Variables = []variable{}
	for _, entry := range envfile.Latest(entries) {
		v := variable{Name: c.Mask(entry.Name), Set: entry.Value.Len() > 0, Kind: "setting"}
		switch found := c.Scan(fmt.Appendf(nil, "%s=%q", entry.Name, entry.Value.Reveal())); {
		case len(found) > 0:
			v.Kind = found[0].Type
		case guard.IsLongSecret(entry):
			v.Kind = "Secret or token"
		case !v.Set:
			v.Kind = "empty"
		case detect.IsSecretName(entry.Name) && detect.IsPlaceholder(entry.Value):
			v.Kind = "placeholder"
		}
		out.Variables = append(out.Variables, v)
	}
	return out, err
}

func (s *Server) scanner() scan.Scanner {
	return scan.Scanner{Guard: s.guard, Origin: guard.Origin{Dir: s.Root}, Inside: true}
}

func (s *Server) scanFile(c *guard.Call, in pathInput) (*report.Scan, error) {
	path, err := s.locate(c, in.Path)
	if err != nil {
		return nil, err
	}
	return s.report(s.scanner().Paths(c.Context, []string{path}))
}

func (s *Server) scanStaged(c *guard.Call, _ struct{}) (*report.Scan, error) {
	return s.report(s.scanner().Staged(c.Context, []string{s.Root}))
}

func (s *Server) report(result *scan.Result, err error) (*report.Scan, error) {
	if err != nil {
		return nil, err
	}
	return result.Report(s.Files)
}

func (s *Server) hasSecret(c *guard.Call, in nameInput) (string, error) {
	settings, err := config.Load(s.Files.Settings)
	entries, unlisted := os.ReadDir(s.Root)
	if err := cmp.Or(has.CheckName(in.Name), err, unlisted); err != nil {
		return "", err
	}
	var unread error
	for _, entry := range entries {
		if isEnv, _ := filepath.Match(".env*", entry.Name()); isEnv && guard.IsSecretFile(entry.Name()) && entry.Name() != ".envrc" {
			if f, err := s.read(c, entry.Name()); err == nil {
				isSet, err := has.InFile(f.Path, in.Name)
				if unread = cmp.Or(unread, err); isSet {
					return "true", nil
				}
			}
		}
	}
	isSet, err := has.Anywhere(c.Context, in.Name, clientsEnvironment(), settings.HasCommand)
	if isSet {
		return "true", nil
	}
	return "false", cmp.Or(err, unread)
}

// clientsEnvironment is what the agent's shell has. Codex passes a server only a few variables, so they are read from it where the system allows.
func clientsEnvironment() guard.Environment {
	inherited, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", os.Getppid()))
	return append(strings.FieldsFunc(string(inherited), func(r rune) bool { return r == 0 }), os.Environ()...)
}
