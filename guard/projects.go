package guard

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"overheard/guard/project"
	"overheard/internal/secret"
)

// A Trust says which exemptions of a project apply.
type Trust int

// The trusts.
const (
	AcceptedExemptions Trust = iota
	AllExemptions            // for a scan, which shows nothing to a model
	NoExemptions
)

// projectFiles reads each .overheard.toml again when it changes.
type projectFiles struct {
	lock  sync.Mutex
	files map[string]stampedFile // by folder
}

type stampedFile struct {
	*project.File
	stamp string
}

func (p *projectFiles) in(folder string) (*project.File, error) {
	path := filepath.Join(folder, project.Name)
	if _, err := os.Stat(path); err != nil {
		return nil, nil //nolint:nilerr // most folders have none
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if stamp := stampOf(path); p.files[folder].stamp != stamp {
		file, err := project.Read(folder)
		if err != nil {
			return nil, err
		}
		p.files[folder] = stampedFile{file, stamp}
	}
	return p.files[folder].File, nil
}

// projectsOf returns the files of a folder and of those above it. One that is broken fails the call, as it may protect anything.
func (c *Call) projectsOf(folder string) []*project.File {
	files, isKnown := c.projects[folder]
	if isKnown || !filepath.IsAbs(folder) {
		return files
	}
	if parent := filepath.Dir(folder); parent != folder {
		files = c.projectsOf(parent)
	}
	if file, err := c.guard.projects.in(folder); err != nil {
		c.failure = err
	} else if file != nil {
		files = append(slices.Clip(files), file)
	}
	c.projects[folder] = files
	return files
}

// exempts reports whether an exemption that applies in a folder fits. A cloned repository's count only once the user has accepted them.
func (c *Call) exempts(folder string, fits func(*project.File, project.Exemption) bool) bool {
	return slices.ContainsFunc(c.projectsOf(folder), func(f *project.File) bool {
		return slices.ContainsFunc(f.Allow, func(e project.Exemption) bool {
			return fits(f, e) && (c.Projects == AllExemptions || c.Projects == AcceptedExemptions && c.policy.allowed.HasAccepted(f, e))
		})
	})
}

// IsAllowed takes a path whose links are resolved.
func (c *Call) IsAllowed(path string) bool {
	return c.policy.allowed.covers(path) || !c.isProtected(path) && c.exempts(filepath.Dir(path), func(f *project.File, e project.Exemption) bool {
		return e.Path != "" && f.Matches(e.Path, path)
	})
}

func (c *Call) isAllowedByDigest(value secret.Value) bool {
	digest := sync.OnceValue(func() string { return project.Exemption{Digest: project.DigestOf(value)}.Key() })
	return c.exempts(c.Dir, func(_ *project.File, e project.Exemption) bool { return e.Digest != "" && e.Key() == digest() })
}

func (c *Call) isProtected(path string) bool {
	return slices.ContainsFunc(c.projectsOf(filepath.Dir(path)), func(f *project.File) bool {
		return slices.ContainsFunc(f.Protect, func(pattern string) bool { return f.Matches(pattern, path) })
	})
}

// CheckProtected refuses to show a file that the project protects. No rule knows what is secret in it, so it cannot be redacted.
func (c *Call) CheckProtected(f *File) error {
	if !f.Protected {
		return nil
	}
	return c.Refuse("a protected file, "+c.Mask(f.Path), "The project's "+project.Name+" protects "+c.Mask(f.Path)+
		" from being read or changed. A program may use it, as long as that prints nothing of it. Ask the user for what you need to know.")
}

func (c *Call) checkProjectFile(path string) error {
	if filepath.Base(path) != project.Name {
		return nil
	}
	return c.Refuse("a change to "+project.Name, "Only the user may change what the guard protects. Tell them what you need and why.")
}

// Unaccepted returns the files that apply here and have exemptions which the user has not accepted.
func (c *Call) Unaccepted() (paths []string) {
	for _, f := range c.projectsOf(c.Dir) {
		if slices.ContainsFunc(f.Allow, func(e project.Exemption) bool { return !c.policy.allowed.HasAccepted(f, e) }) {
			paths = append(paths, c.Mask(f.Path()))
		}
	}
	return paths
}
