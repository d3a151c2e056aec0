package claude

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"overheard/guard"
	"overheard/guard/client"
	"overheard/guard/logbook"
	"overheard/guard/wire"
	"overheard/internal/private"
)

// The client reads a file again, with no hook, once a tool of its own has touched it: to count its tokens,
// after compaction, and when it changes. So those tools get a stand-in with placeholders, which lasts for the call.
// It has the file's name and lies in a folder beside it, so that the client asks about it as it would about the file.

// fileTools have the argument that names their file.
var fileTools = map[string]string{"Read": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}

var (
	standInFolder = regexp.MustCompile(`/\.overheard-[0-9a-f]{16}/`)
	// standIns keeps two hooks that answer the same call apart.
	standIns sync.Mutex
	finished = map[string]bool{} // by folder
)

const useShell = "Use the shell for this file, as in cat, sed or iconv: you get its text with placeholders there, and those become values again in a command."

const editingNote = guard.Explanation + " You can Edit or Write this file, and its placeholders are turned back. " +
	"Keep them out of old_string, which is matched against the real file; to change such a line, Write the whole file."

// folderName lets the end of a call tell that the stand-in is its own, and the file unchanged, with nothing remembered.
func folderName(c *guard.Call, f *guard.File) string {
	return fmt.Sprintf(".overheard-%x", c.Seal(c.Session, c.ID, f.Path, string(f.Text))[:8])
}

func beforeFile(c *guard.Call, p *client.Payload, arguments client.Arguments) (s wire.Specific, err error) {
	given := arguments.Text(fileTools[p.Tool])
	if err := c.CheckPath(given); err != nil {
		return s, err
	}
	f, written := c.Inspect(given, guard.LargestFile), arguments.Text("content", "new_string", "new_source")+string(arguments["edits"])
	if err := c.CheckProtected(f); err != nil {
		return s, err
	}
	if p.Tool != "Read" {
		if err := c.CheckWrite(f, written); err != nil {
			return s, err
		}
	}
	hasPlaceholder := c.HasNewPlaceholder(f, written)
	switch {
	case f.TooLong && !strings.HasSuffix(f.Path, ".pdf"):
		return s, c.Refuse("a file too large to check", "The file is larger than 64 MiB, which is too large to check beforehand. "+useShell)
	case len(f.Values) == 0 && !hasPlaceholder && (!f.Secret || !f.Exists && p.Tool == "Read"):
		return s, nil
	case f.Converted || f.Exists && f.Text == nil && f.Size > 0 || strings.HasPrefix(f.Path, "/proc/") || p.Tool == "NotebookEdit":
		return s, c.Refuse("a secret file that has no stand-in", "This tool cannot be kept from the file's secrets. "+useShell)
	}
	if p.Tool == "Write" {
		if err := c.CheckOverwrite(f, written); err != nil {
			return s, err
		}
	}
	text, err := c.Redacted(f)
	if err != nil {
		return s, err
	}
	path, err := makeStandIn(c, f, text)
	if err != nil {
		return s, c.Refuse("a secret file that has no stand-in", "The file has secrets, and a copy without them cannot be put beside it. "+useShell)
	}
	forget(c, p.Transcript, p.CallID)
	if s.Input = arguments.With(fileTools[p.Tool], path); asksByPath(c, p.Tool) {
		s.Permission, s.Reason = "ask", "overheard's guard has this call work on a copy, which an ask rule for the file would not match"
	}
	return s, nil
}

// asksByPath reports whether the user has a rule that could name the file and not its stand-in.
func asksByPath(c *guard.Call, tool string) bool {
	return slices.ContainsFunc(settingsFor(c.Dir, c.Env), func(s settings) bool {
		return slices.ContainsFunc(s.Permissions.Ask, func(rule string) bool {
			return strings.HasPrefix(rule, tool+"(") || tool != "Read" && strings.HasPrefix(rule, "Edit(")
		})
	})
}

func makeStandIn(c *guard.Call, f *guard.File, text []byte) (string, error) {
	standIns.Lock()
	defer standIns.Unlock()
	parent := filepath.Dir(f.Path)
	for _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(parent) {
		parent = filepath.Dir(parent)
	}
	folder := filepath.Join(parent, folderName(c, f))
	path := filepath.Join(folder, strings.TrimPrefix(f.Path, parent))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// No hook tells of a call that was declined.
	err := cmp.Or(c.RemoveAtTurnEnd(folder), os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o600))
	delete(finished, folder)
	if f.Exists && err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	return path, err
}

// standInOf returns the stand-in that a call has worked on, its folder, and the file that it stands for.
func standInOf(p *client.Payload) (path, folder, file string) {
	path = p.Arguments().Text(fileTools[p.Tool])
	at := standInFolder.FindAllStringIndex(filepath.ToSlash(path), -1)
	if len(at) == 0 {
		return "", "", ""
	}
	last := at[len(at)-1]
	return path, path[:last[1]-1], path[:last[0]+1] + path[last[1]:]
}

func dropStandIn(c *guard.Call, p *client.Payload) {
	if _, folder, file := standInOf(p); folder != "" && filepath.Base(folder) == folderName(c, c.Inspect(file, guard.LargestFile)) {
		_ = os.RemoveAll(folder) // else at the end of the turn
	}
}

// afterFile carries a change over to the real file, and returns the output under that file's name.
func afterFile(c *guard.Call, p *client.Payload) (output jsontext.Value, note string, err error) {
	path, folder, file := standInOf(p)
	if path == "" {
		return p.Response, "", nil
	}
	standIns.Lock()
	defer standIns.Unlock()
	output, note = bytes.ReplaceAll(p.Response, []byte("/"+filepath.Base(folder)), nil), editingNote
	if finished[folder] {
		return output, note, nil
	}
	finished[folder] = true
	defer func() { _ = os.RemoveAll(folder) }()
	f := c.Inspect(file, guard.LargestFile)
	text, err := os.ReadFile(path)
	if filepath.Base(folder) != folderName(c, f) {
		err = errors.New("the file has changed meanwhile")
	}
	if p.Tool == "Read" {
		if err == nil {
			c.NoteSeen(f, f.Text)
		}
		return output, note, nil
	}
	if err == nil {
		text, err = c.Restored(f, text)
	}
	if err == nil {
		err = private.Replace(f.Path, text)
	}
	if err == nil && (p.Tool == "Write" || c.HasSeen(f)) {
		c.NoteSeen(f, text)
	}
	if err != nil {
		c.Log(logbook.Failed, "a change was not carried over to "+c.Mask(file), nil)
		return output, fmt.Sprintf("overheard's guard: despite the result above, the file was NOT changed: %v. Read it again, and repeat the change.", cmp.Or(errors.Unwrap(err), err)), nil
	}
	return output, note, nil
}
