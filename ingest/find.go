package ingest

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"overheard/internal/within"

	"golang.org/x/sync/errgroup"
)

// A Finder collects the files to audit, each once however many paths lead to it.
type Finder struct {
	Agents []Agent
	Home   string // the user's, resolved; it is never walked whole

	Files  []File
	Unread []Unread
	// Roots cover every file found, those behind links included.
	Roots []string
	// Looked are the folders in which agents would keep transcripts, there or not.
	Looked []string
	// Folders are the agents' own folders among them.
	Folders map[string]Agent

	seen    map[string]bool
	granted map[string]bool // the roots that no link led to
}

// A whereabouts says how a path stands to the agents. The zero one is a path that none keeps.
type whereabouts struct {
	agent  *Agent
	inside string // the path from the agent's folder on, as it was reached
	store  *Store // if all under the path belongs to one
}

func (w whereabouts) child(name string) whereabouts {
	w.inside = path.Join(w.inside, name)
	return w
}

// OwnFolder returns where an agent keeps its files for this user.
func (f *Finder) OwnFolder(agent Agent) string {
	folder := cmp.Or(os.Getenv(agent.Variable), filepath.Join(f.Home, agent.Folder))
	resolved, _ := Resolve(folder) // it need not exist
	return cmp.Or(resolved, folder)
}

// AddOwn adds what the agents keep for this user.
func (f *Finder) AddOwn() {
	for i, agent := range f.Agents {
		folder := f.OwnFolder(agent)
		f.Roots = append(f.Roots, folder)
		f.addAgent(&f.Agents[i], Survey{Folder: folder, Home: f.Home, Own: true})
	}
}

// Add adds a home, an agent's folder, or any other folder or file.
func (f *Finder) Add(given string) error {
	info, err := os.Stat(given) // for an error that names the path as it was given
	if err != nil {
		return err
	}
	resolved, err := Resolve(given)
	if err != nil {
		return err
	}
	f.Roots = append(f.Roots, resolved)
	f.grant(resolved)
	where := f.locate(resolved)
	switch agent, store := f.storeOf(resolved, where); {
	case info.IsDir() && where.agent != nil && !where.agent.keepsUnder(where.inside):
		f.visit(resolved, whereabouts{})
	case info.IsDir():
		f.visit(resolved, where)
	case store != nil && store.Private:
		f.Unread = append(f.Unread, Unread{resolved, "a client's own login or configuration is never read"})
	default:
		f.addFile(resolved, agent, store)
	}
	return nil
}

// AddAgain adds a file that was found before, if it is still there.
func (f *Finder) AddAgain(name string, agent AgentName, store StoreName) {
	count := len(f.Files)
	if f.addFile(name, nil, nil); len(f.Files) > count {
		f.Files[count].Agent, f.Files[count].Store = agent, store
	}
}

// Keeps reports whether a file is a transcript, or any other of an agent's own.
func (f *Finder) Keeps(name string) bool {
	where := f.locate(name)
	_, store := f.storeOf(name, where)
	return IsTranscript(name) || store != nil
}

// Keepers returns Folders, and the agents' folders that a root is inside.
func (f *Finder) Keepers() map[string]Agent {
	folders := map[string]Agent{}
	maps.Copy(folders, f.Folders)
	for _, root := range f.Roots {
		if where := f.locate(root); where.agent != nil {
			folders[root[:len(root)-len(where.inside)-1]] = *where.agent
		}
	}
	return folders
}

// locate tells whether a path is inside an agent's folder.
func (f *Finder) locate(name string) whereabouts {
	for folder := filepath.Dir(name); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if agent := f.keeperOf(folder); agent != nil {
			return whereabouts{agent: agent, inside: filepath.ToSlash(name[len(folder)+1:])}
		}
	}
	return whereabouts{}
}

// keeperOf returns the agent whose folder this is, or nil.
func (f *Finder) keeperOf(folder string) *Agent {
	holds := func(name string) bool { return exists(filepath.Join(folder, name)) }
	for i, agent := range f.Agents {
		if filepath.Base(folder) == agent.Folder || slices.ContainsFunc(agent.Transcripts, holds) && slices.ContainsFunc(agent.Marks, holds) ||
			os.Getenv(agent.Variable) != "" && folder == f.OwnFolder(agent) {
			return &f.Agents[i]
		}
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// isHome tells a home from a project, which has a folder of the same name for its settings.
func (f *Finder) isHome(folder string) bool {
	return folder == f.Home || slices.ContainsFunc(f.Agents, func(agent Agent) bool {
		return exists(filepath.Join(folder, agent.Folder)) && slices.ContainsFunc(slices.Concat(agent.Transcripts, agent.Marks), func(name string) bool {
			return exists(filepath.Join(folder, agent.Folder, name))
		})
	})
}

func (f *Finder) addAgent(agent *Agent, survey Survey) {
	for _, name := range agent.Transcripts {
		f.Looked = append(f.Looked, filepath.Join(survey.Folder, name))
		if exists(filepath.Join(survey.Folder, name)) {
			if f.Folders == nil {
				f.Folders = map[string]Agent{}
			}
			f.Folders[survey.Folder] = *agent
		}
	}
	before := len(f.Files)
	resolved, _ := Resolve(survey.Folder) // it need not exist
	f.grant(resolved)
	delete(f.seen, survey.Folder)
	f.follow(survey.Folder, whereabouts{agent: agent})
	for _, file := range f.Files[before:] {
		if file.Store == "" {
			survey.Transcripts = append(survey.Transcripts, file.Path)
		}
	}
	for _, kept := range agent.Elsewhere(survey) {
		if exists(kept.Path) {
			f.Roots = append(f.Roots, kept.Path)
			folder, _ := Resolve(filepath.Dir(kept.Path))
			f.grant(filepath.Join(folder, filepath.Base(kept.Path)))
			f.follow(kept.Path, whereabouts{agent: agent, store: agent.storeNamed(kept.Store)})
		}
	}
}

// storeOf returns whose a file is and of which store, as far as its path tells.
func (f *Finder) storeOf(name string, where whereabouts) (*Agent, *Store) {
	if where.store != nil {
		return where.agent, where.store
	}
	if where.agent != nil {
		if store := where.agent.storeInside(where.inside); store != nil {
			return where.agent, store
		}
		return nil, nil
	}
	for i := range f.Agents {
		if store := f.Agents[i].storeAnywhere(filepath.ToSlash(name)); store != nil {
			return &f.Agents[i], store
		}
	}
	return nil, nil
}

func (f *Finder) wantsFile(name string, where whereabouts) (agent *Agent, store *Store, wanted bool) {
	agent, store = f.storeOf(name, where)
	return agent, store, store != nil && !store.Private || store == nil && where.agent == nil && isReadable(name)
}

func wantsFolder(name string, where whereabouts) bool {
	base := filepath.Base(name)
	return base != ".git" && base != "node_modules" && (where.agent == nil || where.inside == "" || where.store != nil || where.agent.keepsUnder(where.inside))
}

// follow adds a folder or a file that may be behind a link, or missing.
func (f *Finder) follow(name string, where whereabouts) {
	agent, store, wanted := f.wantsFile(name, where)
	resolved, err := Resolve(name)
	if err != nil {
		if _, missing := os.Lstat(name); missing != nil {
			f.fail(name, missing)
		} else if wanted || where.agent != nil && wantsFolder(name, where) {
			f.Unread = append(f.Unread, Unread{name, "a link that leads nowhere"})
		}
		return
	}
	info, err := os.Stat(resolved)
	if isFolder := err == nil && info.IsDir(); isFolder && wantsFolder(name, where) {
		// A link back up would bring in a whole home as if the agent kept it.
		if parent, _ := Resolve(filepath.Dir(name)); !within.Folder(parent, resolved) {
			f.cover(name, resolved)
			f.visit(resolved, where)
		}
	} else if _, target := f.storeOf(resolved, f.locate(resolved)); !isFolder && wanted && (target == nil || !target.Private) {
		if target != nil && target.Name == "" { // a link to a transcript leads to that
			store = target
		}
		f.cover(name, resolved)
		f.addFile(resolved, agent, store)
	}
}

func (f *Finder) grant(root string) {
	if f.granted == nil {
		f.granted = map[string]bool{}
	}
	f.granted[root] = true
}

// IsLinkedOut reports whether a file was found only by following a link out of where it was looked for.
func (f *Finder) IsLinkedOut(name string) bool {
	for !f.granted[name] && name != filepath.Dir(name) {
		name = filepath.Dir(name)
	}
	return !f.granted[name]
}

func (f *Finder) cover(name, resolved string) {
	if resolved != name {
		f.Roots = append(f.Roots, resolved)
	}
}

func (f *Finder) fail(name string, err error) {
	// Clients delete files at any moment, and what is gone before it is listed was never there.
	if !errors.Is(err, fs.ErrNotExist) {
		f.Unread = append(f.Unread, NotRead(name, err))
	}
}

func (f *Finder) isNew(name string) bool {
	if f.seen == nil {
		f.seen = map[string]bool{}
	}
	seen := f.seen[name]
	f.seen[name] = true
	return !seen
}

// A candidate is a file that is wanted, if it turns out to be one.
type candidate struct {
	name  string
	agent *Agent
	store *Store
}

func (f *Finder) addFile(name string, agent *Agent, store *Store) {
	f.addFiles([]candidate{{name, agent, store}})
}

// addFiles asks the system about many files on several cores.
func (f *Finder) addFiles(candidates []candidate) {
	const perCore = 64
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !f.isNew(c.name) })
	files, faults := make([]File, len(candidates)), make([]error, len(candidates))
	look := func(from int) {
		for i := from; i < min(from+perCore, len(candidates)); i++ {
			files[i], faults[i] = candidates[i].describe()
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for from := perCore; from < len(candidates); from += perCore {
		group.Go(func() error { look(from); return nil })
	}
	look(0)
	_ = group.Wait()
	for i, fault := range faults {
		if fault != nil {
			f.fail(candidates[i].name, fault)
		} else {
			f.Files = append(f.Files, files[i])
		}
	}
}

var errIrregular = errors.New("not a regular file")

func (c candidate) describe() (File, error) {
	info, err := os.Stat(c.name)
	if err != nil {
		return File{}, err
	} else if !info.Mode().IsRegular() {
		return File{}, errIrregular
	}
	file := describe(c.name, info)
	if c.store != nil {
		file.Agent, file.Store = c.agent.Name, c.store.Name
	}
	return file, nil
}

// visit walks a folder. In a home or an agent's folder, it takes only what the agents keep.
func (f *Finder) visit(folder string, where whereabouts) {
	if !f.isNew(folder) {
		return
	}
	if where.agent == nil {
		if f.isHome(folder) {
			for i, agent := range f.Agents {
				f.addAgent(&f.Agents[i], Survey{Folder: filepath.Join(folder, agent.Folder), Home: folder})
			}
			return
		}
		if agent := f.keeperOf(folder); agent != nil {
			f.addAgent(agent, Survey{Folder: folder})
			return
		}
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.fail(folder, err)
	}
	var files []candidate
	for _, entry := range entries {
		switch name, where := filepath.Join(folder, entry.Name()), where.child(entry.Name()); {
		case entry.Type()&fs.ModeSymlink != 0:
			f.follow(name, where)
		case entry.IsDir():
			if wantsFolder(name, where) {
				f.visit(name, where)
			}
		default:
			if agent, store, wanted := f.wantsFile(name, where); wanted {
				files = append(files, candidate{name, agent, store})
			}
		}
	}
	f.addFiles(files)
}
