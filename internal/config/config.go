// Package config finds overheard's own files and reads its settings.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Files are the paths of overheard's state.
type Files struct {
	Database, Key, Settings, Allowed, Vault string
	Reports, Undo, UndoKeys, Guard          string // folders
}

// All returns every path.
func (f Files) All() []string {
	return []string{f.Database, f.Key, f.Settings, f.Allowed, f.Vault, f.Reports, f.Undo, f.UndoKeys, f.Guard}
}

// In returns the state's paths when all of it is in one folder.
func In(folder string) Files { return layout(folder, folder, folder) }

// Confined names the state folder in a sandbox, where the user's own is hidden.
const Confined = "OVERHEARD_CONFINED"

// Locate returns the paths in OVERHEARD_HOME, or else in the platform's usual folders.
func Locate() (Files, error) {
	return Installed(cmp.Or(os.Getenv(Confined), os.Getenv("OVERHEARD_HOME")))
}

// Installed returns the paths in a folder, or with none in the platform's usual folders.
func Installed(folder string) (Files, error) {
	const name = "overheard"
	if folder != "" {
		folder, err := filepath.Abs(folder)
		return In(folder), err
	}
	return layout(filepath.Join(xdg.DataHome, name), filepath.Join(xdg.StateHome, name), filepath.Join(xdg.ConfigHome, name)), nil
}

func layout(data, state, config string) Files {
	return Files{
		Database: filepath.Join(data, "overheard.db"), Reports: filepath.Join(data, "reports"), Undo: filepath.Join(data, "undo"),
		Key: filepath.Join(state, "key"), UndoKeys: filepath.Join(state, "undo-keys"), Settings: filepath.Join(config, "config.toml"),
		Vault: filepath.Join(data, "vault"), Guard: filepath.Join(state, "guard"), Allowed: filepath.Join(config, "allowed.toml"),
	}
}

// Settings are the contents of config.toml.
type Settings struct {
	Gateways   []string `toml:"gateways"`
	OwnDomains []string `toml:"own_domains"`
	Rules      string   `toml:"rules,omitempty"`
	// HasCommand asks a secrets manager: for one value if a word has {name} in it, else for all.
	HasCommand []string `toml:"has_command,omitempty"`
	Guard      Guard    `toml:"guard,omitempty"`
}

// RulesPath returns the file of the user's own rules. A relative path starts at the settings' folder.
func (s Settings) RulesPath(files Files, home string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(s.Rules), "~/"); ok {
		return filepath.Join(home, rest)
	} else if filepath.IsAbs(s.Rules) {
		return s.Rules
	}
	return filepath.Join(filepath.Dir(files.Settings), s.Rules)
}

// Decoded reads text that a person has saved, with or without a byte-order mark.
func Decoded(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// ReadText reads a file that a person has saved.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = io.ReadAll(Decoded(bytes.NewReader(data)))
	}
	return string(data), err
}

// Load reads the settings. A missing file has none.
func Load(path string) (settings Settings, err error) {
	err = Decode(path, &settings, `gateways = ["NAME", ...], own_domains = ["DOMAIN", ...], rules = "FILE" or has_command = ["PROGRAM", ...], and under [guard] `+
		`emails = true, on_failure = "block" or "allow", keep = "24h", uses_per_minute = 100, idle_exit = "30m" or shadow.PROGRAM = ["SUBCOMMAND", ...]`)
	return settings, err
}

// Decode reads a TOML file, if it is there. Its error says what was expected, as the parser's own would quote the file.
func Decode[T any](path string, into *T, expected string) error {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return DecodeText(path, text, into, expected)
}

// DecodeText is Decode for a file that has been read.
func DecodeText[T any](path, text string, into *T, expected string) error {
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(into)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s, line %d: expected TOML with %s", path, line, expected)
	} else if err != nil {
		return fmt.Errorf("%s: expected TOML with %s", path, expected)
	}
	return nil
}

// Save writes the settings.
func (s Settings) Save(path string) error {
	text, err := toml.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
