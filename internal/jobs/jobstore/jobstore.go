// Package jobstore keeps one folder for each job, with a JSON record in it.
// Any number of processes may share a store.
package jobstore

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
)

const recordFile, ownerFile = "record.json", "repository"

// A Store holds records of type R.
type Store[R any] struct {
	Dir string
}

// A Claim shows that a living process works on a job. The system releases it
// when that process dies, however it dies.
type Claim struct {
	ID   string
	lock *flock.Flock
}

// Release ends the claim.
func (c *Claim) Release() error { return c.lock.Close() }

// Create makes and claims the folder of a new job of a repository. IDs sort by time.
func (s Store[R]) Create(repo string) (*Claim, error) {
	var random [3]byte
	rand.Read(random[:])
	id := time.Now().UTC().Format("20060102-150405-") + hex.EncodeToString(random[:])
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(s.Path(id), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.Path(id, ownerFile), []byte(repo), 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.Path(id)))
	}
	lock := flock.New(s.Path(id, "owner.lock"))
	return &Claim{id, lock}, lock.Lock()
}

// Owner names a job's repository even if its record is damaged. It gives "" where that cannot be told.
func (s Store[R]) Owner(id string) (repo string) {
	if name, err := os.ReadFile(s.Path(id, ownerFile)); err == nil && len(name) > 0 {
		return string(name)
	}
	// An older job has only its record, of which this line may be whole.
	record, _ := os.ReadFile(s.Path(id, recordFile))
	_, rest, _ := bytes.Cut(record, []byte("\n  \"repo\":"))
	_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&repo)
	return repo
}

// Expand returns the ID that part is, or else the one ID of the repository's that contains it.
func (s Store[R]) Expand(part, repo string) (string, error) {
	ids, err := s.IDs()
	if err != nil || part == "" || slices.Contains(ids, part) {
		return part, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.Contains(id, part) || s.Owner(id) != repo })
	switch len(ids) {
	case 0:
		return "", unknown(part)
	case 1:
		return ids[0], nil
	}
	const named = 5
	return "", fmt.Errorf("%q is a part of %d IDs, such as %s: give more of it", part, len(ids), strings.Join(ids[:min(len(ids), named)], ", "))
}

// Claimed reports whether a living process still works on the job.
func (s Store[R]) Claimed(id string) bool {
	lock := flock.New(s.Path(id, "owner.lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	// In doubt it lives, since the files of a dead job are swept away.
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// Path names a file in a job's folder.
func (s Store[R]) Path(id string, names ...string) string {
	return filepath.Join(s.Dir, id, filepath.Join(names...))
}

// Save replaces a job's record. A reader sees the old record or the new, whole.
func (s Store[R]) Save(id string, record *R) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(s.Path(id, recordFile), append(data, '\n'), 0o600)
}

// Load reads a job's record. The error for an unknown job matches [fs.ErrNotExist].
func (s Store[R]) Load(id string) (*R, error) {
	if !filepath.IsLocal(id) || strings.ContainsAny(id, `/\`) {
		return nil, unknown(id)
	}
	data, err := os.ReadFile(s.Path(id, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown(id)
	} else if err != nil {
		return nil, err
	}
	record := new(R)
	if err := json.Unmarshal(data, record); err != nil {
		return nil, s.Damaged(id, err)
	}
	return record, nil
}

// ErrDamaged is wrapped by the error for a record that is there and makes no sense.
var ErrDamaged = errors.New("damaged")

// Damaged names a record's file, and what is wrong with it.
func (s Store[R]) Damaged(id string, cause error) error {
	return fmt.Errorf("%s is %w: %w", s.Path(id, recordFile), ErrDamaged, cause)
}

type unknown string

func (u unknown) Error() string { return fmt.Sprintf("there is no record of %q", string(u)) }
func (u unknown) Unwrap() error { return fs.ErrNotExist }

// Update changes a record, one caller at a time. An error from edit leaves it as it was.
func (s Store[R]) Update(id string, edit func(*R) error) (*R, error) {
	if _, err := s.Load(id); err != nil {
		return nil, err
	}
	lock := s.recordLock(id)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	record, err := s.Load(id)
	if err == nil {
		err = edit(record)
	}
	if err != nil {
		return nil, err
	}
	return record, s.Save(id, record)
}

func (s Store[R]) recordLock(id string) *flock.Flock { return flock.New(s.Path(id, "record.lock")) }

// IDs lists the jobs' folders, newest first.
func (s Store[R]) IDs() ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}
