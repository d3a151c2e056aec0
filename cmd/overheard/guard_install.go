package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/install"
	"overheard/guard/resident"
	"overheard/guard/shadow"
	"overheard/guard/vault"
	"overheard/guard/wire"
	"overheard/internal/config"
	"overheard/report"
	"overheard/scan"
	"overheard/schedule"
)

// guardOptions pick clients and a scope.
type guardOptions struct {
	options
	named                 map[*client.Client]*bool
	project, team, shadow bool
}

func (o *guardOptions) addClients(cmd *cobra.Command) {
	cmd.Flags().SortFlags, o.named = false, map[*client.Client]*bool{}
	for _, c := range install.Clients {
		o.named[c] = cmd.Flags().Bool(string(c.Name), false, "for "+c.Title)
	}
}

func (o *guardOptions) addScopes(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.project, "project", false, "for the project in this folder alone")
	cmd.Flags().BoolVar(&o.team, "team", false, "for this project, in files that are meant to be committed")
	cmd.MarkFlagsMutuallyExclusive("project", "team")
}

func (o *guardOptions) scope() client.Scope {
	if o.team {
		return client.Team
	} else if o.project {
		return client.Project
	}
	return client.User
}

// clients returns the named ones, or else those that fit.
func (o *guardOptions) clients(fits func(*client.Client) bool) []*client.Client {
	if named := slices.DeleteFunc(slices.Clone(install.Clients), func(c *client.Client) bool { return !*o.named[c] }); len(named) > 0 {
		return named
	}
	return slices.DeleteFunc(slices.Clone(install.Clients), func(c *client.Client) bool { return !fits(c) })
}

func anyClient(*client.Client) bool { return true }

// A guardSession is one command's view of the clients' settings.
type guardSession struct {
	*session
	*guardOptions
	machine install.Machine
}

func (a *app) guardCommand(o *guardOptions, cmd *cobra.Command, run func(*guardSession, context.Context) error) *cobra.Command {
	o.addClients(cmd)
	cmd.Args = noArguments
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.guarding(&o.options)
		if err != nil {
			return err
		}
		m := install.Machine{Files: s.files, Env: os.Environ()}
		if m.Resident, err = wire.Here(); err != nil {
			return err
		}
		if m.Dir, err = os.Getwd(); err != nil {
			return err
		}
		return run(&guardSession{s, o, m}, cmd.Context())
	}
	return cmd
}

func (s *guardSession) sayOf(at install.Install, what string) error {
	return s.printMasked(fmt.Sprintf("%s: %s %s\n", at.Client.Title, what, report.UnderHome(at.File, s.home)))
}

func (a *app) newGuardInstall() *cobra.Command {
	var o guardOptions
	cmd := a.guardCommand(&o, &cobra.Command{
		Use:   "install",
		Short: "Add the hooks to the clients' settings, and prove them",
		Long: `Add the guard's hooks to the settings of each client that is found, or of those
named, and send a made-up leak through each. Register overheard's MCP server, and
write a few lines of rules for the model. It is safe to repeat.`,
		Example: `  overheard guard install
  overheard guard install --claude --team`,
	}, (*guardSession).install)
	o.addScopes(cmd)
	cmd.Flags().BoolVar(&o.shadow, "shadow", false, "also wrap secrets managers' programs in the agent's shells, for scripts")
	cmd.MarkFlagsMutuallyExclusive("shadow", "team")
	return cmd
}

// hookProgram returns the path that is likeliest to outlive an upgrade.
func hookProgram() (string, error) {
	own, err := os.Stat(wire.Sibling(wire.HookProgram))
	if err != nil {
		return "", fmt.Errorf("%s is not beside this program\nRun 'make install', or unpack both from the release archive", wire.HookProgram)
	}
	program, _ := schedule.Program() // without it, no link is the same file
	linked := filepath.Join(filepath.Dir(program), wire.HookProgram)
	if info, err := os.Stat(linked); err == nil && os.SameFile(info, own) && filepath.IsAbs(linked) {
		return linked, nil
	}
	return wire.Sibling(wire.HookProgram), nil
}

func (s *guardSession) isFound(c *client.Client) bool {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return exists(c.OwnFolder(s.machine.Env)) || exists(filepath.Join(s.machine.Dir, c.Folder)) || slices.ContainsFunc(c.Programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
}

func (s *guardSession) install(ctx context.Context) error {
	program, err := hookProgram()
	clients := s.clients(s.isFound)
	switch {
	case runtime.GOOS == "windows":
		return errors.New("the guard needs a POSIX shell; on Windows, use it in WSL")
	case err != nil:
		return err
	case len(clients) == 0:
		return errors.New("found none of Claude Code, Codex and Cursor\nName one with --claude, --codex or --cursor")
	case s.scope() != client.User && guard.Resolve(s.machine.Dir) == guard.Resolve(s.home):
		return errors.New("this is your home folder, and no project\nRun it in the project's folder, or without --project and --team")
	}
	if s.scope() != client.User {
		if err := s.listSecretFiles(ctx); err != nil {
			return err
		}
	}
	var failures []error
	for _, c := range clients {
		if err := s.installOne(ctx, s.machine.At(c, s.scope()), program); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.Title, err))
		}
	}
	if len(failures) > 0 {
		return errors.Join(failures...)
	}
	if s.shadow {
		wrapped, err := s.machine.Wrap()
		if err := cmp.Or(err, s.printMasked("Shadowed in the shells of Claude Code and Codex: "+cmp.Or(strings.Join(wrapped, ", "), "no secrets manager is on PATH yet")+"\n")); err != nil {
			return err
		}
	}
	closing := "Sessions that are running now are not guarded until you restart them. 'overheard guard status' says what is covered.\n"
	if s.team {
		closing += "Commit these files. A colleague's agent is blocked, with a message, until overheard is on their PATH.\n"
	}
	return s.printMasked(closing)
}

// listSecretFiles scans the project, so that a client which cannot redact is kept from those files from the start.
func (s *guardSession) listSecretFiles(ctx context.Context) error {
	scanner := scan.Scanner{Guard: guard.Reader(s.files), Origin: guard.Origin{Dir: s.machine.Dir}}
	result, err := scanner.Paths(ctx, []string{s.machine.Dir})
	if err != nil {
		return err
	}
	hits, text := slices.CompactFunc(result.Hits, func(a, b scan.Hit) bool { return a.Path.Reveal() == b.Path.Reveal() }), "No file here holds a secret.\n"
	if len(hits) > 0 {
		text = "These files hold secrets. A client that cannot redact them is kept from reading them:\n"
	}
	return scanner.Guard.Do(ctx, scanner.Origin, func(c *guard.Call) error {
		for _, hit := range hits {
			if text += "  " + hit.Name + "\n"; err == nil {
				err = c.List(hit.Path.Reveal())
			}
		}
		return cmp.Or(err, s.printMasked(text))
	})
}

func (s *guardSession) installOne(ctx context.Context, at install.Install, program string) error {
	found, _ := s.machine.Find([]*client.Client{at.Client}, false) // Add tells of a file that cannot be read
	if i := slices.IndexFunc(found, func(other install.Install) bool { return other.File == at.File && other.Scope == client.Team }); i >= 0 && at.Scope == client.Project {
		at.Scope = client.Team // a committed file must not get this machine's paths
	}
	m := s.machine
	at.Shadow = s.shadow
	if at.Scope == client.Team && !m.IsOnPath() {
		m.Env = append(slices.Clip(m.Env), "PATH="+filepath.Dir(program)+string(filepath.ListSeparator)+m.Env.Get("PATH"))
		s.tell("warning: a team's hooks run " + wire.HookProgram + " from PATH, so add " + filepath.Dir(program) + " to yours")
	}
	isChanged, err := m.Add(&at, program)
	if err != nil {
		return err
	}
	if err := m.Prove(ctx, at); err != nil {
		return fmt.Errorf("the hooks are in %s, but do not work: %w\nMend that, or run 'overheard guard uninstall'", at.File, err)
	}
	what := "every hook stopped a made-up leak; they were already in"
	if isChanged {
		what = "every hook stopped a made-up leak; added them to"
	}
	return errors.Join(s.sayOf(at, what), s.hintAtTrust(at))
}

func (s *guardSession) hintAtTrust(at install.Install) error {
	if _, untrusted := s.machine.Faults(at); untrusted {
		return s.printMasked("  The guard is OFF there for now. " + report.TrustHint + "\n")
	}
	return nil
}

func (a *app) newGuardUninstall() *cobra.Command {
	var o guardOptions
	cmd := a.guardCommand(&o, &cobra.Command{
		Use:   "uninstall",
		Short: "Take the hooks out again, and stop the resident process",
		Long: `Take the guard's hooks out of your own settings and of every project's, and leave
those as they were. A team's committed files are changed only with --team. With the
last hook go the values that placeholders stand for.`,
	}, (*guardSession).uninstall)
	o.addScopes(cmd)
	return cmd
}

func (s *guardSession) uninstall(ctx context.Context) error {
	found, err := s.machine.Find(s.clients(anyClient), s.scope() == client.User)
	failures, removed := []error{err}, 0
	for _, at := range found {
		if at.Scope != s.scope() && (s.scope() != client.User || at.Scope == client.Team) {
			if at.Scope == client.Team {
				failures = append(failures, s.sayOf(at, "--team would remove the hooks that stay in"))
			}
		} else if err := s.machine.Remove(at); err != nil {
			failures = append(failures, err)
		} else {
			failures, removed = append(failures, s.sayOf(at, "removed the hooks from")), removed+1
		}
	}
	failures = append(failures, resident.Stop(ctx, s.machine.Resident))
	if left, err := s.machine.Find(install.Clients, true); err == nil && len(left) == 0 {
		guard.RemoveLeftovers(s.files)
		failures = append(failures, vault.Destroy(s.files), guard.Unlist(s.files), os.RemoveAll(shadow.Folder(s.files)), s.machine.Forget())
	}
	if err := errors.Join(failures...); err != nil {
		return err
	} else if removed == 0 {
		return s.printMasked("There were no hooks to remove.\n")
	}
	return s.printMasked("Restart the sessions that are running now.\n")
}

func (a *app) newGuardStatus() *cobra.Command {
	var o guardOptions
	cmd := a.guardCommand(&o, &cobra.Command{Use: "status", Short: "Say where the guard is on, what it covers, and what no hook can see"}, (*guardSession).status)
	o.addFormat(cmd)
	return cmd
}

func (s *guardSession) status(context.Context) error {
	since, err := install.Since(s.files)
	var clients []report.GuardClient
	for _, c := range s.clients(anyClient) {
		found, unread := s.machine.Find([]*client.Client{c}, false)
		err = errors.Join(err, unread)
		shown := report.GuardClient{Client: c.Name, Title: c.Title, Covered: c.Covered, Open: c.Open}
		for _, at := range found {
			faults, untrusted := s.machine.Faults(at)
			if _, broken := config.Load(s.files.Settings); broken != nil {
				faults = append(faults, broken.Error())
			}
			shown.Installs = append(shown.Installs, report.GuardInstall{Scope: string(at.Scope), File: masked(at.File), Shadow: at.Shadow, Faults: faults})
			if c.Name == wire.Codex {
				shown.Installs[len(shown.Installs)-1].Trusted = new(!untrusted)
			}
		}
		clients = append(clients, shown)
	}
	return errors.Join(s.print(report.NewGuardStatus(since, clients, guard.Listed(s.files, guard.Resolve(s.machine.Dir)))), err)
}

func (a *app) newGuardTest() *cobra.Command {
	return a.guardCommand(new(guardOptions), &cobra.Command{
		Use:   "test",
		Short: "Send a made-up leak through the installed hooks",
		Long: `Send a made-up leak through each hook that applies in this folder, as its client
would. The guard does the same whenever a session starts.

Exit status: 0 every hook stopped it, 2 one did not, or none is installed.`,
	}, (*guardSession).test)
}

func (s *guardSession) test(ctx context.Context) error {
	found, err := s.machine.Find(s.clients(anyClient), false)
	if len(found) == 0 && err == nil {
		return errors.New("the guard is not installed here\nRun 'overheard guard install'")
	}
	failures := []error{err}
	for _, at := range found {
		if err := s.machine.Prove(ctx, at); err != nil {
			failures = append(failures, fmt.Errorf("the guard FAILED for %s, in %s: %w", at.Client.Title, at.File, err))
		} else {
			failures = append(failures, s.sayOf(at, "every hook stopped a made-up leak, in"), s.hintAtTrust(at))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w\n%s", err, wire.Repair)
	}
	return nil
}
