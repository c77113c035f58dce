package jobstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	stopFile      = "stop"
	scratchPrefix = "scratch-"
	poll          = 50 * time.Millisecond
)

// AskToStop leaves word for the process that has claimed a job.
func (s Store[R]) AskToStop(id string) error { return os.WriteFile(s.Path(id, stopFile), nil, 0o600) }

// AwaitStop returns nil once someone has asked the job to stop.
func (s Store[R]) AwaitStop(ctx context.Context, id string) error {
	return Until(ctx, func() (bool, error) {
		_, err := os.Stat(s.Path(id, stopFile))
		return err == nil, nil
	})
}

// AwaitRelease returns nil once no process works on the job.
func (s Store[R]) AwaitRelease(ctx context.Context, id string) error {
	return Until(ctx, func() (bool, error) { return !s.Claimed(id), nil })
}

// Until waits for something that another process brings about.
func Until(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(poll):
		}
	}
}

// Adopt notes a temporary folder as the job's, for [Store.Tidy].
func (s Store[R]) Adopt(id, dir string) (disown func(), err error) {
	link := s.Path(id, scratchPrefix+filepath.Base(dir))
	return func() { _ = os.Remove(link) }, os.Symlink(dir, link)
}

// Tidy removes the temporary folders and half-written files of a job that has ended.
func (s Store[R]) Tidy(id string) error {
	lock := s.recordLock(id)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	entries, err := os.ReadDir(s.Path(id))
	faults := []error{err}
	for _, entry := range entries {
		file := s.Path(id, entry.Name())
		name, adopted := strings.CutPrefix(entry.Name(), scratchPrefix)
		if dir, err := os.Readlink(file); adopted && err == nil && filepath.Base(dir) == name {
			faults = append(faults, os.RemoveAll(dir))
		}
		if adopted || strings.HasPrefix(name, ".") {
			faults = append(faults, os.RemoveAll(file))
		}
	}
	return errors.Join(faults...)
}

// Remove deletes a job's folder. The record goes first, so that no half of a job is ever listed.
func (s Store[R]) Remove(id string) error {
	if err := os.Remove(s.Path(id, recordFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(s.Tidy(id), os.RemoveAll(s.Path(id)))
}

// RemoveUnborn deletes the folders of processes that died before they wrote a record.
func (s Store[R]) RemoveUnborn() error {
	ids, err := s.IDs()
	faults := []error{err}
	for _, id := range ids {
		if _, err := os.Stat(s.Path(id, recordFile)); !errors.Is(err, fs.ErrNotExist) || s.Claimed(id) {
			continue
		}
		// Only a folder with a lock is known to be ours, and a young one may be about to be claimed.
		if info, err := os.Stat(s.Path(id, "owner.lock")); err == nil && time.Since(info.ModTime()) > time.Minute {
			faults = append(faults, s.Remove(id))
		}
	}
	return errors.Join(faults...)
}
