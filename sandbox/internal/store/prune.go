package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// birth is how long a new spare folder may lack its lock.
const birth = time.Minute

// Prune removes the entries that were last used before cutoff, and all that
// dead processes left. Entries in use stay.
func (s *Store) Prune(ctx context.Context, cutoff time.Time) error {
	err := s.evict(ctx, cutoff)
	marks, _ := s.list(marksDir) // Marks only save work.
	for _, name := range marks {
		if info, statErr := os.Lstat(name); statErr == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, os.Remove(name))
		}
	}
	locks, listErr := s.list(locksDir)
	for _, name := range locks {
		lock := flock.New(name)
		if free, _ := lock.TryLock(); free {
			err = errors.Join(err, os.RemoveAll(name), lock.Close())
		}
	}
	return errors.Join(err, listErr, s.sweep(ctx))
}

// leastBytes is what the smallest entry counts as, which bounds their number too.
const leastBytes = 8 << 20

// evict discards the entries that were last used before cutoff, and the least recently used that are past the store's size.
func (s *Store) evict(ctx context.Context, cutoff time.Time) error {
	dirs, used, err := s.byUse()
	var total int64
	for _, dir := range dirs {
		sealed, _ := readSeal(dir)
		total += max(sealed.Bytes, leastBytes)
		if total > s.maxBytes || used[dir].Before(cutoff) {
			err = errors.Join(err, ifFree(dir, s.discard))
		}
	}
	return errors.Join(err, ctx.Err())
}

// byUse lists the entries' folders, the most recently used first.
func (s *Store) byUse() (dirs []string, used map[string]time.Time, err error) {
	for _, kind := range kinds() {
		listed, listErr := s.list(string(kind))
		dirs, err = append(dirs, listed...), errors.Join(err, listErr)
	}
	used = map[string]time.Time{}
	for _, dir := range dirs {
		if info, err := os.Stat(filepath.Join(dir, holdFile)); err == nil {
			used[dir] = info.ModTime()
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return used[b].Compare(used[a]) })
	return dirs, used, err
}

// discard takes an entry out of service. Those who use it can go on.
func (s *Store) discard(dir string) error {
	if err := s.mkdir(spareDir); err != nil {
		return err
	}
	if err := os.Rename(dir, filepath.Join(s.dir, spareDir, rand.Text())); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Store) sweep(ctx context.Context) error {
	dirs, err := s.list(spareDir)
	for _, dir := range dirs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		_, holdErr := os.Stat(filepath.Join(dir, holdFile))
		if info, statErr := os.Lstat(dir); statErr == nil && (holdErr == nil || time.Since(info.ModTime()) > birth) {
			err = errors.Join(err, ifFree(dir, RemoveAll))
		}
	}
	return err
}

// ifFree calls do unless someone holds the entry.
func ifFree(dir string, do func(dir string) error) error {
	hold := holdOn(dir)
	defer hold.Close()
	if free, err := hold.TryLock(); free || err != nil {
		return do(dir)
	}
	return nil
}

func (s *Store) list(name string) (paths []string, err error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		paths = append(paths, filepath.Join(s.dir, name, entry.Name()))
	}
	return paths, err
}

// RemoveAll is [os.RemoveAll] for trees with read-only folders, such as Go's module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
