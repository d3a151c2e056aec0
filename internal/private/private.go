// Package private writes files that only their owner can read.
package private

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts a file in place only when it is whole. A link is followed, and a device or a pipe is written to as it is.
func Write(path string, write func(io.Writer) error) error { return writeAs(path, 0o600, write) }

// Replace is Write for a file that is not overheard's own. One that exists keeps its mode, and a new one gets its folder.
func Replace(path string, text []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return &fs.PathError{Op: "write", Path: path, Err: fs.ErrPermission}
	} else if err == nil {
		mode = info.Mode().Perm()
	} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return writeAs(path, mode, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func writeAs(path string, mode fs.FileMode, write func(io.Writer) error) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	var file *os.File
	info, err := os.Stat(path)
	special := err == nil && !info.Mode().IsRegular()
	if special {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else if file, err = os.CreateTemp(filepath.Dir(target), ".overheard-*"); err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
	}
	if err == nil {
		buffered := bufio.NewWriter(file)
		if err = cmp.Or(write(buffered), buffered.Flush()); err == nil && !special {
			_ = file.Chmod(mode) // some file systems have no modes
			err = file.Sync()
		}
		if err = cmp.Or(err, file.Close()); err == nil && !special {
			err = cmp.Or(os.Rename(file.Name(), target), SyncFolder(filepath.Dir(target)))
		}
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: inner.Err}
	}
	return err
}

// SyncFolder makes a folder's entries outlast a power cut, where the file system can.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // one may be allowed to write there and not to list
	}
	_ = folder.Sync() // Windows and some network file systems refuse
	return folder.Close()
}
