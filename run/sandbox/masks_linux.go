package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// masks makes the files that are mounted over hidden ones, and notices when one is lifted.
type masks struct {
	folder string
	// covered stay open, so that no new file can get the number of one.
	covered []*os.File
}

func (m *masks) close() {
	for _, file := range m.covered {
		_ = file.Close()
	}
	_ = os.RemoveAll(m.folder)
}

// over returns a file that cannot be opened in the sandbox. A regular one keeps its size and time, for git's sake.
func (m *masks) over(path string, info fs.FileInfo) string {
	if !info.Mode().IsRegular() {
		return os.DevNull
	}
	if file, err := os.OpenFile(path, unix.O_PATH, 0); err == nil {
		m.covered = append(m.covered, file)
	}
	mask, err := os.CreateTemp(m.folder, "")
	if err != nil || errors.Join(mask.Truncate(info.Size()), mask.Chmod(info.Mode()&0o100), mask.Close(), os.Chtimes(mask.Name(), info.ModTime(), info.ModTime())) != nil {
		return os.DevNull
	}
	return mask.Name()
}

// awaitLifted returns the path of a hidden file that a program outside has replaced, as editors do. The new file has no mask.
func (m *masks) awaitLifted(ctx context.Context) (path string) {
	for ticks := time.Tick(100*time.Millisecond + time.Duration(len(m.covered))*time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return ""
		case <-ticks:
		}
		for _, file := range m.covered {
			before, closed := file.Stat()
			if now, err := os.Stat(file.Name()); err == nil && closed == nil && !os.SameFile(before, now) {
				return file.Name()
			}
		}
	}
}
