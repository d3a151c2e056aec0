package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"overheard/guard"
	"overheard/internal/config"
	"overheard/internal/secret"
)

// A worker checks one file after another.
type worker struct {
	*run
	call  *guard.Call
	in    *bufio.Reader
	chunk bytes.Buffer
}

func (w *worker) check(j job) error {
	w.call.Dir = filepath.Dir(j.path)
	if j.text == nil {
		// A link to a file is followed, as an agent would. One to a folder or to nothing is not.
		if info, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			return nil
		}
		file, err := os.Open(j.path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		j.text = file
	}
	if w.call.IsAllowed(j.path) || w.call.IsState(j.path) {
		return nil
	}
	w.in.Reset(j.text)
	if start, _ := w.in.Peek(w.in.Size()); bytes.IndexByte(start, 0) >= 0 {
		// It is binary, unless a byte-order mark makes it text.
		w.in.Reset(config.Decoded(io.MultiReader(bytes.NewReader(bytes.Clone(start)), j.text)))
		if start, _ := w.in.Peek(w.in.Size()); bytes.IndexByte(start, 0) >= 0 {
			return nil
		}
	}
	return w.checkText(j.path)
}

// checkText reads a large file in chunks. Each has some text before and after its own, so that no value or its name is cut.
func (w *worker) checkText(path string) error {
	const chunkSize, margin = 8 << 20, 64 << 10
	var hits []Hit
	var size int64
	w.chunk.Reset()
	for linesBefore, from := 0, 0; ; from = margin {
		n, err := w.chunk.ReadFrom(io.LimitReader(w.in, chunkSize))
		if size += n; err != nil {
			return err
		}
		text, isLast := w.chunk.Bytes(), n < chunkSize
		for _, found := range w.call.Scan(text) {
			if found.Line += linesBefore; found.Offset >= from && (isLast || found.Offset < len(text)-margin) {
				hits = append(hits, Hit{Found: found})
			}
		}
		if isLast {
			break
		}
		linesBefore += bytes.Count(w.chunk.Next(len(text)-2*margin), []byte("\n"))
	}
	if len(hits) > 0 {
		name := w.nameOf(w.call, path)
		for i := range hits {
			hits[i].Name, hits[i].Path = name, secret.New(path)
		}
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.result.Hits, w.result.Files, w.result.Bytes = append(w.result.Hits, hits...), w.result.Files+1, w.result.Bytes+size
	return nil
}
