package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

const (
	sealFile = "seal.json"
	// An entry with more than largeEntry files is too slow to check at each use.
	// One process checks it again after recheck.
	largeEntry = 2000
	recheck    = time.Minute
)

// A seal records an entry as it was built. The file's own date is that of the last check.
type seal struct {
	ID            string
	Made, Expires time.Time
	Files         int
	Bytes         int64
	Sum           string
}

func (s *Store) seal(entry *Entry) error {
	sum, found := fingerprint(entry.Dir)
	entry.Bytes = found.bytes
	data, err := json.Marshal(seal{ID: entry.ID, Made: entry.Made, Expires: entry.expires, Files: found.files, Bytes: found.bytes, Sum: sum})
	if err != nil {
		return err
	}
	s.checked.Store(entry.ID, time.Now())
	return os.WriteFile(filepath.Join(entry.Dir, sealFile), data, 0o600)
}

func readSeal(dir string) (sealed seal, ok bool) {
	data, err := os.ReadFile(filepath.Join(dir, sealFile))
	ok = err == nil && json.Unmarshal(data, &sealed) == nil
	return sealed, ok
}

// verify fills in an entry from its seal, and reports whether it is as it was built.
func (s *Store) verify(kind Kind, entry *Entry) bool {
	name := filepath.Join(entry.Dir, sealFile)
	sealed, ok := readSeal(entry.Dir)
	if !ok {
		return false
	}
	entry.ID, entry.Made, entry.Bytes, entry.expires = sealed.ID, sealed.Made, sealed.Bytes, sealed.Expires
	if sealed.Files > largeEntry {
		if at, ok := s.checked.Load(sealed.ID); ok && time.Since(at.(time.Time)) < recheck {
			return true
		}
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()).Abs() < kind.trust() {
			return true
		}
	}
	if sum, _ := fingerprint(entry.Dir); sum != sealed.Sum {
		return false
	}
	s.checked.Store(sealed.ID, time.Now())
	_ = os.Chtimes(name, time.Now(), time.Now()) // only saves later checks
	return true
}

// fingerprint hashes the name, mode, size and date of all that a build made.
func fingerprint(dir string) (sum string, found tally) {
	hash := sha256.New()
	found.describe(hash, dir, true)
	return hex.EncodeToString(hash.Sum(nil)), found
}

// A tally counts files, and the room that they take in whole blocks.
type tally struct {
	files int
	bytes int64
}

const blockBytes = 4096

func (t *tally) describe(w io.Writer, dir string, top bool) {
	// A folder that a build left unreadable counts as empty, each time alike.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || top && (entry.Name() == sealFile || entry.Name() == holdFile) {
			continue
		}
		fmt.Fprintf(w, "%s\x00%d ", entry.Name(), uint32(info.Mode()))
		t.bytes += (info.Size() + blockBytes - 1) / blockBytes * blockBytes
		if entry.IsDir() {
			t.describe(w, filepath.Join(dir, entry.Name()), false)
		} else {
			t.files++
			fmt.Fprint(w, info.Size(), info.ModTime().UnixNano())
		}
		fmt.Fprintln(w)
	}
}
