package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"overheard/internal/secret"
)

// GrantLife leaves a person time to approve the command.
const GrantLife = 30 * time.Minute

// A Grant is one use of a value by a shell command. It is a sealed file, which a client's sandbox can
// read where it could reach no socket. The key to it is in the command alone.
type Grant struct{ Folder, Key string }

// Path returns the grant's file.
func (g Grant) Path() string {
	name := sha256.Sum256([]byte("name " + g.Key))
	return filepath.Join(g.Folder, hex.EncodeToString(name[:16]))
}

func (g Grant) sealer() cipher.AEAD {
	key := sha256.Sum256([]byte("key " + g.Key))
	block, _ := aes.NewCipher(key[:]) // neither can fail with a key of this size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// NewGrant seals a value.
func NewGrant(folder string, value secret.Value) (Grant, error) {
	g := Grant{folder, rand.Text()}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return g, err
	}
	return g, os.WriteFile(g.Path(), g.sealer().Seal(nil, nil, []byte(value.Reveal()), nil), 0o600)
}

var errSpent = errors.New("this reference has been used, or has expired; run the command again with its placeholder")

// Take returns the value to the first who asks. In a sandbox it cannot delete the file, and the guard does when the call ends.
func (g Grant) Take() (secret.Value, error) {
	info, err := os.Stat(g.Path())
	if err != nil || time.Since(info.ModTime()) > GrantLife {
		return secret.Value{}, errSpent
	}
	sealed, err := os.ReadFile(g.Path())
	if err != nil || errors.Is(os.Remove(g.Path()), fs.ErrNotExist) {
		return secret.Value{}, errSpent
	}
	value, err := g.sealer().Open(nil, nil, sealed, nil)
	if err != nil {
		return secret.Value{}, errSpent
	}
	return secret.New(string(value)), nil
}
