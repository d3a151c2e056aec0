package run

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"overheard/audit"
	"overheard/detect"
	"overheard/internal/secret"
	"overheard/run/profile"
	"overheard/run/proxy"
)

// An agent has a login of its own, without which it cannot reach its model.
type agent struct {
	program   string
	variables []string
	hosts     []string
	// server is the variable that names another host for its model.
	server string
}

var agents = []agent{
	{"claude", []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}, []string{"api.anthropic.com", "platform.claude.com"}, "ANTHROPIC_BASE_URL"},
	{"codex", []string{"OPENAI_API_KEY", "CODEX_API_KEY"}, []string{"api.openai.com", "chatgpt.com", "auth.openai.com"}, "OPENAI_BASE_URL"},
	{"cursor-agent", []string{"CURSOR_API_KEY"}, []string{"api2.cursor.sh"}, ""},
}

// hostsOf returns those of an agent's model.
func (r *Run) hostsOf(a agent) []string {
	if server, err := url.Parse(r.Env.Get(a.server)); err == nil && server.Host != "" {
		return []string{server.Host}
	}
	return a.hosts
}

// isLogin reports whether a variable is the login of an agent that the command names, or whose model the profile lets a command reach.
func (r *Run) isLogin(name string, command []string) bool {
	return slices.ContainsFunc(agents, func(a agent) bool {
		model, _ := profile.ParseAddress(r.hostsOf(a)[0], "443") // then no profile has it
		isNamed := slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(filepath.Base(word), a.program) })
		return slices.Contains(a.variables, name) && (isNamed || r.Profile.IsOpen(model))
	})
}

// inherited sorts the caller's variables.
type inherited struct {
	kept []string
	// These are the names of those with credentials.
	removed, passed, logins []string
}

var (
	// ordinary matches a variable that only has a secret's name, and managerSession one that lacks it.
	ordinary       = regexp.MustCompile(`^(\w+=(?i:\d{0,6}|true|false|yes|no|on|off)|\w*TOKENS=\d+|GIT_CONFIG_KEY_\d+=.*)$`)
	managerSession = regexp.MustCompile(`^(OP_SESSION_\w+|BW_SESSION)=.`)
)

func (r *Run) inherited(command []string, secrets []proxy.Secret) (in inherited, err error) {
	rules, err := audit.OwnRules(r.Settings, r.Files, r.Home)
	scanner := detect.Scanner{Custom: rules}
	for _, variable := range r.Env {
		name, value, _ := strings.Cut(variable, "=")
		_, notThere := os.Stat(value)
		hasOurs := slices.ContainsFunc(secrets, func(s proxy.Secret) bool {
			return value == s.Value.Reveal() || s.Value.Len() >= detect.ShortestKnown && strings.Contains(value, s.Value.Reveal())
		})
		hasCredential := managerSession.MatchString(variable) || detect.IsSecretName(name) && !ordinary.MatchString(variable) && (notThere != nil || !filepath.IsAbs(value)) ||
			slices.ContainsFunc(scanner.Scan(secret.Of(variable)), func(m detect.Match) bool { return m.Kind == detect.Credential && m.Start > len(name) })
		_, isSecret := r.Profile.Secrets[name]
		switch isPassed := slices.Contains(r.Profile.PassEnv, name); {
		case isSecret || slices.Contains(socketVariables, name) && !isPassed:
			continue
		case hasOurs || hasCredential && !isPassed && !r.isLogin(name, command):
			if in.removed = append(in.removed, name); !strings.HasPrefix(name, "GIT_CONFIG_VALUE_") {
				continue
			}
			variable = name + "=" // git does not start without it
		case hasCredential && isPassed:
			in.passed = append(in.passed, name)
		case hasCredential:
			in.logins = append(in.logins, name)
		}
		in.kept = append(in.kept, variable)
	}
	return in, err
}
