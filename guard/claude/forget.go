package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"overheard/guard"
	"overheard/guard/client"
)

var pathArgument = regexp.MustCompile(`"(file_path|FILE_PATH)":`)

// forget keeps a resumed session from taking up the real file. The transcript has the call as the model
// wrote it, and on resuming the client notes each file_path there as one to read again.
func forget(c *guard.Call, transcript, callID string) {
	if callID == "" || sessionFiles(transcript) == nil {
		return
	}
	c.Soon(func() bool {
		subagents, _ := filepath.Glob(filepath.Join(sessionFiles(transcript)[1], "subagents", "*.jsonl"))
		return slices.ContainsFunc(append([]string{transcript}, subagents...), func(path string) bool { return renameArgument(path, callID) })
	})
}

// renameArgument changes the case of a call's file_path in place, and reports whether it found the call.
func renameArgument(transcript, callID string) bool {
	const recent = 16 << 20
	file, err := os.OpenFile(transcript, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	from := max(info.Size()-recent, 0)
	text := make([]byte, info.Size()-from)
	if _, err := file.ReadAt(text, from); err != nil {
		return false
	}
	start := bytes.LastIndex(text, append([]byte(`"id":`), client.Quote(callID)...))
	if start < 0 {
		return false
	}
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	at := pathArgument.FindIndex(line)
	if at != nil {
		_, err = file.WriteAt([]byte(`"FILE_PATH":`), from+int64(start+at[0]))
	}
	return at != nil && err == nil
}
