package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"overheard/classify"
	"overheard/detect"
	"overheard/guard"
	"overheard/guard/project"
	"overheard/internal/envfile"
	"overheard/internal/git"
	"overheard/internal/secret"
	"overheard/internal/within"
	"overheard/run/sandbox"
	"overheard/scan"
)

// homeSecrets are where programs keep credentials in a home.
var homeSecrets = strings.Fields(`.ssh .aws .azure .config/gcloud .kube .docker/config.json .config/gh .git-credentials .netrc .npmrc .pypirc .pgpass
	.gnupg .vault-token .config/op .infisical .doppler .cargo/credentials.toml .terraform.d/credentials.tfrc.json`)

func (r *Run) scan(ctx context.Context, root string) ([]scan.Hit, error) {
	paths := []string{root}
	if remotes := filepath.Join(root, ".git", "config"); exists(remotes) {
		paths = append(paths, remotes)
	}
	result, err := scan.Scanner{Guard: guard.Reader(r.Files), Origin: guard.Origin{Dir: root}}.Paths(ctx, paths)
	if err != nil {
		return nil, err
	}
	return result.Hits, nil
}

// A Validation is what is to be said of a profile that has no mistake.
type Validation struct {
	// Exposed are the credentials that the agent would get, and Notes all else.
	Exposed, Notes []string
}

// Validate returns an error for what would keep the profile from running.
func (r *Run) Validate(ctx context.Context) (v Validation, err error) {
	secrets, unloaded := r.load()
	box, err := r.layout(ctx, nil)
	if err != nil {
		return v, err
	}
	in, err := r.inherited(nil, secrets)
	hits, unscanned := r.scan(ctx, r.Profile.Root)
	var scanner detect.Scanner
	for _, name := range in.passed {
		v.Exposed = append(v.Exposed, "$"+scanner.Mask(secret.Of(name))+", through pass_env")
	}
	tracked := git.Tracked(ctx, r.Profile.Root, r.Env)
	for _, hit := range slices.CompactFunc(hits, func(a, b scan.Hit) bool { return a.Name == b.Name }) {
		if !within.Any(guard.Resolve(hit.Path.Reveal()), box.Hidden) {
			v.Exposed = append(v.Exposed, fmt.Sprintf("%s:%d (%s), which deny_read lacks", hit.Name, hit.Line, hit.Type))
		} else if slices.Contains(tracked, hit.Path.Reveal()) {
			v.Exposed = append(v.Exposed, fmt.Sprintf("%s:%d (%s), which git has", hit.Name, hit.Line, hit.Type))
		}
	}
	for _, name := range homeSecrets {
		if path := guard.Resolve(filepath.Join(r.Home, name)); exists(path) && !within.Any(path, box.Hidden) {
			v.Exposed = append(v.Exposed, "~/"+name+", which deny_read lacks")
		}
	}
	for what, names := range map[string][]string{"Kept, as an agent's own login: ": in.logins, "Removed from the environment: ": in.removed} {
		if len(names) > 0 {
			v.Notes = append(v.Notes, what+scanner.MaskProse(secret.Of(strings.Join(names, ", "))))
		}
	}
	for _, name := range r.Profile.Names() {
		if isAgentLogin(name) {
			v.Notes = append(v.Notes, name+" is an agent's own login, so its rules have to let the agent POST to its model")
		}
		if len(r.Profile.Secrets[name].Allow) == 0 {
			v.Notes = append(v.Notes, name+" has no rule, so no request gets it")
		}
		for i, rule := range r.Profile.Secrets[name].Allow {
			if len(rule.Methods) == 0 || len(rule.Paths) == 0 {
				v.Notes = append(v.Notes, fmt.Sprintf("Rule %d for %s allows any method or any path", i+1, name))
			}
		}
	}
	slices.Sort(v.Notes)
	return v, errors.Join(err, unscanned, unloaded, sandbox.Check())
}

func isAgentLogin(name string) bool {
	return slices.ContainsFunc(agents, func(a agent) bool { return slices.Contains(a.variables, name) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// apiHosts are where a provider takes its credentials in a header, by the first word of their type.
var apiHosts = map[string]string{
	"github": "api.github.com", "gitlab": "gitlab.com", "stripe": "api.stripe.com", "slack": "slack.com", "npm": "registry.npmjs.org", "sendgrid": "api.sendgrid.com",
	"openai": "api.openai.com", "anthropic": "api.anthropic.com", "linear": "api.linear.app", "notion": "api.notion.com", "sentry": "sentry.io",
	"cloudflare": "api.cloudflare.com", "vercel": "api.vercel.com", "digitalocean": "api.digitalocean.com", "huggingface": "huggingface.co",
}

// Draft returns a first profile for a project, from a scan and from the audit's findings there. Its rules only read.
func (r *Run) Draft(ctx context.Context, root string, findings []*classify.Finding) (string, error) {
	hits, err := r.scan(ctx, root)
	if err != nil {
		return "", err
	}
	var hosts, hidden []string
	for _, a := range agents {
		if _, missing := exec.LookPath(a.program); missing == nil || exists(filepath.Join(r.Home, "."+a.program)) {
			hosts = append(hosts, r.hostsOf(a)...)
		}
	}
	if len(hosts) == 0 {
		hosts = r.hostsOf(agents[0])
	}
	leaked, secrets := map[classify.Fingerprint]bool{}, map[string]string{}
	declare := func(name, from, typeName string, fingerprint classify.Fingerprint) {
		if secrets[name] != "" || isAgentLogin(name) {
			return
		}
		text := fmt.Sprintf("\n[secrets.%s] # %s", name, typeName)
		if leaked[fingerprint] {
			text += "; it has reached a model, so rotate it"
		}
		if text += "\n"; from != "" {
			text += fmt.Sprintf("from = %q\n", from)
		}
		provider, _, _ := strings.Cut(strings.ToLower(typeName), " ")
		rule := fmt.Sprintf("[[secrets.%s.allow]]\nhost = %q\nmethods = [\"GET\"]\npaths = [\"/**\"]\n", name, cmp.Or(apiHosts[provider], "api.example.com"))
		if apiHosts[provider] == "" {
			rule = "# " + strings.ReplaceAll(strings.TrimSuffix(rule, "\n"), "\n", "\n# ") + "\n"
		}
		secrets[name] = text + "\n" + rule
	}
	for _, f := range findings {
		leaked[f.Fingerprint] = f.ReachedModel && f.Open()
	}
	for _, hit := range hits {
		// A source file has to stay readable. Validate names it.
		if !guard.IsSecretFile(hit.Path.Reveal()) || strings.Contains(hit.Name, secret.Mask) {
			continue
		}
		// A bare name also has the copies in worktrees and other folders.
		if pattern := project.Literal(hit.Name); strings.ContainsAny(pattern[:1], "~!") {
			hidden = append(hidden, "./"+pattern)
		} else {
			hidden = append(hidden, pattern)
		}
		for _, v := range variablesIn(hit.Path.Reveal()) {
			if v.Value.Reveal() == hit.Value.Reveal() && isVariable.MatchString(v.Name) {
				declare(v.Name, hit.Name, hit.Type, hit.Fingerprint)
			}
		}
	}
	// What an agent has seen here and is now in the environment is likely to be needed.
	for _, f := range findings {
		if f.Kind == detect.Credential && !slices.Contains(classify.Dismissals, f.Verdict) && isVariable.MatchString(f.Label) && r.Env.Get(f.Label) != "" {
			declare(f.Label, "", f.Type, f.Fingerprint)
		}
	}
	for _, name := range homeSecrets {
		if name == ".ssh" || name == ".aws" || exists(filepath.Join(r.Home, name)) {
			hidden = append(hidden, "~/"+name)
		}
	}
	text := fmt.Sprintf("# What 'overheard run' lets an agent reach. Check it with 'overheard run validate'.\n"+
		"allow_hosts = %s # reachable with no credential of ours\ndeny_read = %s\ndeny_write = [\".git/hooks\", \".git/config\"] # git runs what these name, also outside the sandbox\n", list(hosts), list(slices.Compact(hidden)))
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		text += secrets[name]
	}
	return text, nil
}

var isVariable = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)

func variablesIn(path string) []envfile.Variable {
	text, _ := os.ReadFile(path) // then it gives none
	variables, _ := envfile.Read(bytes.NewReader(text))
	return envfile.Latest(variables)
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
