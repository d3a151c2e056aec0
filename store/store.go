// Package store keeps sightings in SQLite. It holds no value: only keyed hashes,
// sealed digests and masked text.
package store

import (
	"bytes"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	"overheard/internal/sqlite"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Paths says where a store's two files are.
type Paths struct{ Database, Key string }

// ErrNoAudit is what Open returns if nothing has been audited.
var ErrNoAudit = errors.New("nothing has been audited yet")

// openLock ends the name of the file that is locked while the database or the key may be made.
const openLock = ".open-lock"

// patience is how many milliseconds one writer waits for another.
const patience = "60000"

// A Store is an open database with its key.
type Store struct {
	db    *sql.DB
	key   *key
	paths Paths
	// written is the catalogue as the last audit here left it.
	written atomic.Pointer[catalogue]
}

// Open opens a store that an audit has made.
func Open(paths Paths) (*Store, error) {
	if _, err := os.Stat(paths.Database); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoAudit
	}
	return Create(paths)
}

// Create opens a store, and makes it first if need be.
func Create(paths Paths) (*Store, error) {
	for _, path := range []string{paths.Database, paths.Key} {
		if err := makePrivateFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	lock := flock.New(paths.Database + openLock)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	// SQLite would make the file readable by all, and gives its log the same mode.
	if file, err := os.OpenFile(paths.Database, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
		if err := setPageSize(paths.Database); err != nil {
			return nil, fmt.Errorf("%s: %w", paths.Database, err)
		}
	}
	// Secure deletion, so that text which is masked again leaves no copy in a free page.
	const options = "_journal_mode=WAL&_synchronous=NORMAL&_foreign_keys=on&_secure_delete=on&_cache_size=-4000&_busy_timeout=" + patience
	db, err := sqlite.Open(paths.Database, options)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, paths: paths}
	if err := s.setUp(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", paths.Database, err), db.Close())
	}
	return s, nil
}

// setPageSize suits a new database to blobs. It has no effect once there is a log.
func setPageSize(path string) error {
	db, err := sqlite.Open(path, "")
	if err != nil {
		return err
	}
	_, err = db.Exec(`PRAGMA page_size = 16384; PRAGMA journal_mode = WAL`)
	return errors.Join(err, db.Close())
}

// makePrivateFolder leaves alone the mode of a folder that has other things in it.
func makePrivateFolder(path string) error {
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		return os.Chmod(path, 0o700)
	}
	return os.MkdirAll(path, 0o700)
}

func (s *Store) setUp() error {
	if err := s.migrate(); err != nil {
		return err
	}
	var check []byte
	err := s.db.QueryRow(`SELECT key_check FROM state`).Scan(&check)
	isNew := errors.Is(err, sql.ErrNoRows)
	if err != nil && !isNew {
		return err
	}
	if s.key, err = loadKey(s.paths.Key, isNew); err != nil {
		return err
	}
	if isNew {
		_, err = s.db.Exec(`INSERT INTO state (id, key_check) VALUES (1, ?)`, s.key.check())
	} else if !bytes.Equal(check, s.key.check()) {
		err = fmt.Errorf("it was made with another key than %s", s.paths.Key)
	}
	return err
}

func (s *Store) migrate() error {
	scripts, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, scripts)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(context.Background())
	switch {
	case err != nil:
	case current > known:
		err = fmt.Errorf("a newer overheard wrote it (schema %d; this one knows %d)", current, known)
	case current < known:
		_, err = provider.Up(context.Background())
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// takeLock makes a transaction the one that writes, so that what it reads stays true.
func takeLock(tx *sql.Tx) error {
	_, err := tx.Exec(`UPDATE state SET id = id`)
	return err
}

// eachRow runs a query, and calls visit after scanning each row into columns.
func eachRow(q querier, query string, columns []any, visit func() error, args ...any) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
