package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "nomarmy-scratch-"
	scratchLock   = "in-use"
)

// A Scratch is a private temporary folder for git to work in. It is locked
// while its process lives, so that [SweepScratch] can tell what a kill left.
type Scratch struct {
	Dir  string
	lock *flock.Flock
}

// NewScratch makes a scratch folder.
func NewScratch() (*Scratch, error) { return newScratchIn(os.TempDir()) }

func newScratchIn(parent string) (*Scratch, error) {
	// Git runs in other folders than ours.
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return nil, unwritable(err)
	}
	s := &Scratch{dir, flock.New(filepath.Join(dir, scratchLock))}
	if err := s.lock.Lock(); err != nil {
		return nil, errors.Join(err, s.Remove())
	}
	return s, nil
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write to the temporary folder, so free some space or set TMPDIR: %w", err)
}

// Remove deletes the folder.
func (s *Scratch) Remove() error { return errors.Join(s.lock.Unlock(), os.RemoveAll(s.Dir)) }

// SweepScratch removes this user's scratch folders whose process has died.
// They hold uncommitted source.
func SweepScratch() error {
	entries, err := os.ReadDir(os.TempDir())
	faults := []error{err}
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		s := Scratch{dir, flock.New(filepath.Join(dir, scratchLock), flock.SetFlag(os.O_RDONLY))}
		// A lock that cannot be opened is another user's, or is about to be made.
		if abandoned, _ := s.lock.TryLock(); abandoned {
			faults = append(faults, s.Remove())
		}
	}
	return errors.Join(faults...)
}
