//go:build conformance && linux

package conformance

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"overheard/conformance/client"
)

// The search shares no code with overheard's, so that it cannot share a blind spot.

// pieceLength is short enough to find a value that was cut off, wrapped or split
// between database pages, and longer than any public prefix.
const pieceLength = 18

// pieces returns parts of the value as it is, and in base64 at each alignment.
func (l leak) pieces() [][]byte {
	var pieces [][]byte
	for line := range strings.SplitSeq(l.value, "\n") {
		if strings.HasPrefix(line, "-----") {
			continue
		}
		spellings := []string{line}
		for shift := range 3 {
			spellings = append(spellings, base64.RawStdEncoding.EncodeToString([]byte(line[shift:])))
		}
		for _, spelling := range spellings {
			for piece := range slices.Chunk([]byte(spelling), pieceLength) {
				if len(piece) == pieceLength {
					pieces = append(pieces, piece)
				}
			}
		}
	}
	return pieces
}

func (l leak) isIn(text []byte) bool {
	return slices.ContainsFunc(l.pieces(), func(piece []byte) bool { return bytes.Contains(text, piece) })
}

func (planted leaks) wantNoneIn(t *testing.T, place string, text []byte) {
	t.Helper()
	for _, l := range planted {
		if l.isIn(text) {
			t.Errorf("%s holds the value from the %s", place, l.route)
		}
	}
}

func (planted leaks) wantAllIn(t *testing.T, place string, text []byte) {
	t.Helper()
	for _, l := range planted {
		if !l.isIn(text) {
			t.Errorf("%s lacks the value from the %s", place, l.route)
		}
	}
}

// wantScrubbedHistory checks that the leaky turn was sent whole, with replacements for its values.
func (planted leaks) wantScrubbedHistory(t *testing.T, turn string, result client.Result) {
	t.Helper()
	planted.wantNoneIn(t, "the request of "+turn, result.Sent)
	for _, l := range planted {
		wantSent(t, turn, result, l.scrubbed)
	}
}

func wantSent(t *testing.T, turn string, result client.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !bytes.Contains(result.Sent, []byte(text)) {
			t.Errorf("the request of %s lacks %q", turn, text)
		}
	}
}

// wantNoneOnDisk covers the home, temporary files and overheard's own state.
func (planted leaks) wantNoneOnDisk(t *testing.T, c *client.Client) {
	t.Helper()
	for path, content := range filesOutsideProject(t, c) {
		planted.wantNoneIn(t, path, content)
	}
}

// filesOutsideProject returns each file's content, decompressed.
func filesOutsideProject(t *testing.T, c *client.Client) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	err := filepath.WalkDir(c.Root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == c.Project:
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) { // the guard may be closing a database
			return nil
		}
		if err == nil && filepath.Ext(path) == ".zst" {
			content, err = zstd.DecodeTo(nil, content)
		}
		files[path] = content
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
