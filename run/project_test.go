//go:build linux

package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// commit makes a repository of the project, with all but the secret's file in it.
func (u *user) commit(more string) {
	u.t.Helper()
	u.write("../.gitconfig", "[user]\nname = a\nemail = a@example.com\n")
	u.write(".gitignore", ".env.local\n")
	// git reads a file that is as new as its index, whatever its size and time.
	check(os.Chtimes(u.write(".env.example", "GITHUB_TOKEN=\n"), time.Time{}, time.Now().Add(-time.Hour)))
	cmd := exec.Command("sh", "-ec", "git init -q; git add -A; git commit -qm first; "+more)
	cmd.Env, cmd.Dir = u.env, u.project
	if output, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, output)
	}
}

func TestGitWorksBesideAHiddenFile(t *testing.T) {
	u := newUser(t)
	u.commit("")
	u.env = append(u.env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=alias.st", "GIT_CONFIG_VALUE_0=status -s", "GIT_CONFIG_KEY_1=http.extraHeader", "GIT_CONFIG_VALUE_1=Authorization: Bearer "+u.GitHubToken())
	want(t, u.inside(`chmod 600 .env.example; cat .env.example; echo a >new; echo "[$(git st)$GIT_CONFIG_VALUE_1]"; git add -A && git commit -qm second && git show --name-only --format=%s`),
		".env.example: Permission denied", "[?? new]", "second\n\nnew\n")
}

func TestAWorktreeSharesItsRepositorysRules(t *testing.T) {
	u := newUser(t)
	first, linked := u.project, filepath.Join(u.root, "linked")
	u.write(profile, "deny_read = ['.env.local']\ndeny_write = ['.git/hooks']")
	u.commit("git worktree add -q " + linked)
	u.project = linked
	want(t, u.inside(`echo a >new; git add -A; git commit -qm second; git log --format=%s; touch "$(git rev-parse --git-path hooks)/made"; echo >.git; cat '`+first+`/.env.local'`),
		"second\nfirst\n", "made': Read-only", ".git: Read-only", ".env.local': Permission denied")
}

func TestValidateLooksIntoGit(t *testing.T) {
	u := newUser(t)
	u.write(".env", "NPM_TOKEN="+u.NpmToken())
	u.commit("git remote add origin https://a:" + u.GitHubToken() + "@github.com/acme/api")
	if output := u.overheard(1, "run", "validate"); strings.Contains(output, ".env.local") {
		t.Errorf("got %s", output)
	} else {
		want(t, output, ".git/config:", ".env:1 (npm", "which git has")
	}
}

func TestPatternsStartAtTheProjectFromAnyFolder(t *testing.T) {
	u := newUser(t)
	u.write("secrets/key", u.token)
	u.write("sub/.keep", "")
	u.write(".git/HEAD", "")
	shared := u.write("../dotfiles/profile.toml", "deny_read = ['.env*', '/secrets']")
	check(os.RemoveAll(filepath.Join(u.project, ".overheard")))
	check(os.Symlink(filepath.Dir(shared), filepath.Join(u.project, ".overheard")))
	u.project = filepath.Join(u.project, "sub")
	const script = "cat ../.env.local ../secrets/key; true"
	want(t, u.overheard(2, "run", "true"), "--profile "+shared+" --")
	want(t, u.overheard(0, "run", "--profile", shared, "sh", "-c", script), "local: Permission denied", "key: Permission denied")
	want(t, u.overheard(0, "run", "sh", "-c", script), "local: Permission denied", "key: Permission denied")
	want(t, u.overheard(2, "run", "--profile", "../"+profile, "true"), "through a link", shared)
}

func TestWhatCannotBeKeptAsItIsIsReported(t *testing.T) {
	u := newUser(t)
	check(os.Symlink(u.write("../dotfiles/bashrc", "a\n"), filepath.Join(u.home, ".bashrc")))
	if output := u.inside("true"); output != "" {
		t.Errorf("got %s", output)
	}
	want(t, u.inside("sed -i s/a/b/ ~/.bashrc; touch ~/.zshenv"), "made or replaced during the run", "/.bashrc\n", "/.zshenv\n")
}
