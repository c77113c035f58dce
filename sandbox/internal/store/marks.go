package store

import (
	"os"
	"path/filepath"
)

const marksDir = "marks"

// Mark remembers a key under a name. A mark only saves work, so one that cannot be written is no fault.
func (s *Store) Mark(name, key string) {
	if s.Marked(name) == key || s.mkdir(marksDir) != nil {
		return
	}
	// A link's target is written at once, so no reader finds half of it.
	link := filepath.Join(s.dir, marksDir, name)
	_ = os.Remove(link)
	_ = os.Symlink(key, link)
}

// Marked returns the key that a name remembers, or "".
func (s *Store) Marked(name string) string {
	key, _ := os.Readlink(filepath.Join(s.dir, marksDir, name))
	return key
}
