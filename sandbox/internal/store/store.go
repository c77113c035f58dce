// Package store keeps built folders in a cache that many processes share.
//
// An entry is built in the spare folder and published by a rename. Its users
// hold a shared lock on a file inside it. An entry leaves by a rename back to
// the spare folder, where whatever nobody holds is deleted.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	spareDir = "spare"
	locksDir = "locks"
	holdFile = "hold"
	// lockRetry is how often a waiter tries a lock.
	lockRetry = 20 * time.Millisecond
)

// DefaultBytes is the size that a cache is kept under.
const DefaultBytes = 20 << 30

// A Store is a cache folder.
type Store struct {
	dir      string
	maxBytes int64
	// checked maps the ids of large entries to when this process last found them whole.
	checked sync.Map
}

// New returns the store in dir, which is made when first needed. Zero maxBytes means [DefaultBytes].
func New(dir string, maxBytes int64) *Store {
	return &Store{dir: dir, maxBytes: cmp.Or(maxBytes, DefaultBytes)}
}

// A Kind is a sort of entry, and the name of its folder.
type Kind string

// The kinds.
const (
	Trees        Kind = "trees"
	Environments Kind = "environments"
	Warm         Kind = "warm"
	Downloads    Kind = "downloads"
	Toolchains   Kind = "toolchains"
)

func kinds() []Kind { return []Kind{Trees, Environments, Warm, Downloads, Toolchains} }

// trust is how long a large entry goes unchecked once any process has found it whole.
func (k Kind) trust() time.Duration {
	if k == Trees {
		return 0 // A damaged tree could pass broken code.
	}
	return time.Hour
}

// An Entry is a folder that stays until it is released.
type Entry struct {
	Dir string
	// ID differs for each build.
	ID   string
	Made time.Time
	// Bytes is the room that it takes.
	Bytes int64
	// Built is true for the call that built it.
	Built bool

	expires time.Time
	hold    *flock.Flock
}

// Release lets the entry be pruned.
func (e *Entry) Release() { _ = e.hold.Close() }

// A Build fills a folder. It says how long the result serves; zero is for good.
type Build func(dir string) (life time.Duration, err error)

// Get returns an entry, and builds it if it is absent, damaged or expired.
func (s *Store) Get(ctx context.Context, kind Kind, key string, build Build) (*Entry, error) {
	if entry := s.current(kind, key); entry != nil {
		return entry, nil
	}
	lock := flock.New(filepath.Join(s.dir, locksDir, string(kind)+"-"+key))
	if err := errors.Join(s.mkdir(locksDir), s.mkdir(string(kind))); err != nil {
		return nil, s.unusable(err)
	}
	if _, err := lock.TryLockContext(ctx, lockRetry); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), lock.Close())
	} else if err != nil {
		return nil, s.unusable(err)
	}
	defer lock.Close()
	if entry := s.current(kind, key); entry != nil {
		return entry, nil
	}
	entry, err := s.build(kind, key, build)
	if err != nil {
		return nil, err
	}
	// Whoever still waits on this file will find the entry.
	_ = os.Remove(lock.Path())
	// Tidying up is not what the caller asked for, and Prune reports its faults.
	_ = errors.Join(s.evict(ctx, time.Time{}), s.sweep(ctx))
	return entry, nil
}

func (s *Store) current(kind Kind, key string) *Entry {
	entry := s.Open(kind, key)
	if entry != nil && !entry.expires.IsZero() && time.Now().After(entry.expires) {
		entry.Release()
		return nil
	}
	return entry
}

// Open returns an entry, even an expired one, or nil if it is absent or damaged.
func (s *Store) Open(kind Kind, key string) *Entry {
	dir := filepath.Join(s.dir, string(kind), key)
	entry := &Entry{Dir: dir, hold: holdOn(dir)}
	if held, _ := entry.hold.TryRLock(); !held || !s.verify(kind, entry) {
		entry.Release()
		return nil
	}
	// The date orders eviction. A read-only cache serves without it.
	_ = os.Chtimes(entry.hold.Path(), time.Now(), time.Now())
	return entry
}

// Has reports whether an entry is there and has not expired. It does not look for damage.
func (s *Store) Has(kind Kind, key string) bool {
	sealed, ok := readSeal(filepath.Join(s.dir, string(kind), key))
	return ok && (sealed.Expires.IsZero() || time.Now().Before(sealed.Expires))
}

// Drop takes an entry out of service, unless it is in use.
func (s *Store) Drop(kind Kind, key string) {
	if s.Has(kind, key) {
		_ = ifFree(filepath.Join(s.dir, string(kind), key), s.discard) // Eviction gets to it in time.
	}
}

func (s *Store) build(kind Kind, key string, build Build) (*Entry, error) {
	entry, err := s.Temp()
	if err != nil {
		return nil, err
	}
	life, err := build(entry.Dir)
	if err == nil {
		err = s.unusable(s.publish(entry, filepath.Join(s.dir, string(kind), key), life))
	}
	if err != nil {
		return nil, errors.Join(err, entry.Delete())
	}
	return entry, nil
}

func (s *Store) publish(entry *Entry, dir string, life time.Duration) error {
	entry.Made, entry.Built = time.Now(), true
	if life > 0 {
		entry.expires = entry.Made.Add(life)
	}
	if err := errors.Join(s.seal(entry), s.discard(dir)); err != nil {
		return err
	}
	if err := os.Rename(entry.Dir, dir); err != nil {
		return err
	}
	entry.Dir = dir
	return nil
}

// Temp returns an empty entry that has no key. It is swept away once it is
// released, or its process has died.
func (s *Store) Temp() (*Entry, error) {
	if err := s.mkdir(spareDir); err != nil {
		return nil, s.unusable(err)
	}
	id := rand.Text()
	dir := filepath.Join(s.dir, spareDir, id)
	// The lock is taken under another name, so that no sweep finds it free.
	entry := &Entry{Dir: dir, ID: id, hold: flock.New(filepath.Join(dir, "new"))}
	// Chmod clears an inherited set-group-id bit.
	err := errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, 0o700), entry.hold.RLock(), os.Rename(entry.hold.Path(), filepath.Join(dir, holdFile)))
	if err != nil {
		return nil, s.unusable(errors.Join(err, entry.Delete()))
	}
	return entry, nil
}

// Delete removes an entry that Temp returned.
func (e *Entry) Delete() error {
	defer e.Release()
	return RemoveAll(e.Dir)
}

func holdOn(dir string) *flock.Flock {
	return flock.New(filepath.Join(dir, holdFile), flock.SetFlag(os.O_RDONLY))
}

// mkdir makes one of the store's folders, even where a file has taken its place.
func (s *Store) mkdir(name string) error {
	dir := filepath.Join(s.dir, name)
	if info, err := os.Lstat(dir); err == nil && info.Mode().IsRegular() {
		_ = os.Remove(dir)
	}
	return os.MkdirAll(dir, 0o700)
}

func (s *Store) unusable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the cache in %s (make it writable, free some space or move it with XDG_CACHE_HOME): %w", s.dir, err)
}
