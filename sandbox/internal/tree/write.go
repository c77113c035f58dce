// Package tree lays files out in a folder and reads them back, without
// following the symlinks that the folder holds.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
)

// An Owner is a user and a group.
type Owner struct{ UID, GID int }

// A Writer changes the files below one folder.
type Writer struct {
	owner *Owner
	// names lead to the folder last used, and open holds the top folder and
	// then each of them: a tree comes in order, so they serve again.
	names []string
	open  []*os.Root
}

// NewWriter returns a Writer that gives its files to owner, unless that is nil.
func NewWriter(dir string, owner *Owner) (*Writer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Writer{owner: owner, open: []*os.Root{root}}, nil
}

// Close releases the folder.
func (w *Writer) Close() {
	w.leave(0)
	_ = w.open[0].Close()
}

// Apply lays a diff over a folder.
func Apply(dir string, diff sandbox.Diff, date time.Time, owner *Owner) error {
	w, err := NewWriter(dir, owner)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, name := range diff.Remove {
		if err := w.remove(name); err != nil {
			return err
		}
	}
	for _, file := range diff.Write {
		if err := w.Write(file, date); err != nil {
			return err
		}
	}
	return nil
}

// remove removes a path, and the folders that this leaves empty.
func (w *Writer) remove(name string) error {
	if err := check(name); err != nil {
		return err
	}
	w.leave(0)
	root := w.open[0]
	if info, err := lstat(root, name); info == nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "." && root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// Write puts a file in place of whatever is at its path or in its way.
func (w *Writer) Write(file sandbox.File, date time.Time) error {
	if err := check(file.Path); err != nil {
		return err
	}
	if err := w.write(strings.Split(file.Path, "/"), file, date); err != nil {
		return fmt.Errorf("writing %q: %w", file.Path, err)
	}
	return nil
}

func (w *Writer) write(names []string, file sandbox.File, date time.Time) error {
	if file.Mode.IsDir() {
		_, err := w.enter(names)
		return err
	}
	dir, err := w.enter(names[:len(names)-1])
	if err != nil {
		return err
	}
	name := names[len(names)-1]
	if err = w.create(dir, name, file, date); errors.Is(err, fs.ErrExist) {
		if err = dir.RemoveAll(name); err == nil {
			err = w.create(dir, name, file, date)
		}
	}
	return err
}

func (w *Writer) create(dir *os.Root, name string, file sandbox.File, date time.Time) error {
	if file.Mode&fs.ModeSymlink != 0 {
		if err := dir.Symlink(string(file.Data), name); err != nil {
			return err
		}
		return errors.Join(w.own(dir, name), dateLink(filepath.Join(dir.Name(), name), date))
	}
	// O_NONBLOCK means nothing for a regular file, but spares package os four system calls.
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, file.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = f.Write(file.Data)
	if w.owner != nil {
		err = errors.Join(err, f.Chown(w.owner.UID, w.owner.GID))
	}
	// The mode must not depend on the umask.
	return errors.Join(err, f.Chmod(file.Mode.Perm()), f.Close(), dir.Chtimes(name, date, date))
}

func (w *Writer) enter(names []string) (*os.Root, error) {
	shared := 0
	for shared < min(len(names), len(w.names)) && names[shared] == w.names[shared] {
		shared++
	}
	w.leave(shared)
	for _, name := range names[shared:] {
		parent := w.open[len(w.names)]
		if err := w.mkdir(parent, name); err != nil {
			return nil, err
		}
		dir, err := parent.OpenRoot(name)
		if err != nil {
			return nil, err
		}
		w.names, w.open = append(w.names, name), append(w.open, dir)
	}
	return w.open[len(w.names)], nil
}

func (w *Writer) leave(depth int) {
	for _, dir := range w.open[depth+1:] {
		_ = dir.Close()
	}
	w.names, w.open = w.names[:depth], w.open[:depth+1]
}

func (w *Writer) mkdir(parent *os.Root, name string) error {
	if info, err := parent.Lstat(name); err == nil {
		if info.IsDir() {
			return nil
		}
		if err := parent.Remove(name); err != nil {
			return err
		}
	}
	// Another Writer may have got there first.
	if err := parent.Mkdir(name, 0o755); errors.Is(err, fs.ErrExist) {
		return w.mkdir(parent, name)
	} else if err != nil {
		return err
	}
	return errors.Join(parent.Chmod(name, 0o755), w.own(parent, name))
}

func (w *Writer) own(dir *os.Root, name string) error {
	if w.owner == nil {
		return nil
	}
	return dir.Lchown(name, w.owner.UID, w.owner.GID)
}

// check is fs.ValidPath for names that need not be UTF-8.
func check(name string) error {
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return fmt.Errorf("%q is not a path inside the tree", name)
	}
	return nil
}
