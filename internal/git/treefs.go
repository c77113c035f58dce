package git

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// maxRead bounds what a check can pull into memory with one read.
const maxRead = 64 << 20

// A TreeFS is a tree as a read-only file system. It follows a symlink only as
// far as it stays in the tree, and shows a submodule as an empty folder.
type TreeFS struct {
	store *Store
	root  ID
}

// FS returns the files of a tree.
func (s *Store) FS(tree ID) TreeFS { return TreeFS{s, tree} }

var errLeavesTree = errors.New("a symlink leads out of the tree, or in a circle")

func (t TreeFS) resolve(op, name string, followLast bool) (Entry, error) {
	fail := func(err error) (Entry, error) { return Entry{}, &fs.PathError{Op: op, Path: name, Err: err} }
	// Git allows names that are not UTF-8.
	if !fs.ValidPath(strings.ToValidUTF8(name, "_")) {
		return fail(fs.ErrInvalid)
	}
	trail, pending := []Entry{{".", ModeTree, t.root}}, strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		step := pending[0]
		pending = pending[1:]
		if step == "." || step == "" {
			continue
		}
		if step == ".." {
			if trail = trail[:len(trail)-1]; len(trail) == 0 {
				return fail(errors.Join(errLeavesTree, fs.ErrNotExist))
			}
			continue
		}
		entry, err := t.store.child(trail[len(trail)-1], step)
		switch {
		case err != nil:
			return fail(err)
		case entry.Mode == 0:
			return fail(fs.ErrNotExist)
		case entry.Mode != ModeSymlink || len(pending) == 0 && !followLast:
			trail = append(trail, entry)
			continue
		}
		target, err := t.store.Blob(entry.ID, maxRead)
		if err != nil {
			return fail(err)
		}
		if links++; links > 40 || bytes.HasPrefix(target, []byte("/")) {
			return fail(errors.Join(errLeavesTree, fs.ErrNotExist))
		}
		pending = append(strings.Split(string(target), "/"), pending...)
	}
	entry := trail[len(trail)-1]
	entry.Path = path.Base(name)
	return entry, nil
}

// Open implements [fs.FS].
func (t TreeFS) Open(name string) (fs.File, error) {
	entry, err := t.resolve("open", name, true)
	if err != nil {
		return nil, err
	}
	file := &openFile{info: entryInfo{t.store, entry}}
	if entry.Mode.FileMode().IsDir() {
		file.entries, err = t.ReadDir(name)
		return file, err
	}
	data, err := t.ReadFile(name)
	file.Reset(data)
	return file, err
}

// ReadFile implements [fs.ReadFileFS].
func (t TreeFS) ReadFile(name string) ([]byte, error) { return t.read(name, true) }

// ReadLink implements [fs.ReadLinkFS].
func (t TreeFS) ReadLink(name string) (string, error) {
	target, err := t.read(name, false)
	return string(target), err
}

func (t TreeFS) read(name string, follow bool) ([]byte, error) {
	entry, err := t.resolve("read", name, follow)
	if err != nil {
		return nil, err
	}
	var data []byte
	if entry.Mode.FileMode().IsDir() || !follow && entry.Mode != ModeSymlink {
		err = fs.ErrInvalid
	} else {
		data, err = t.store.Blob(entry.ID, maxRead)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// ReadDir implements [fs.ReadDirFS].
func (t TreeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.resolve("readdir", name, true)
	if err != nil || dir.Mode == ModeSubmodule {
		return nil, err
	}
	if dir.Mode != ModeTree {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrInvalid}
	}
	entries, err := t.store.list(dir.ID)
	listed := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		listed[i] = fs.FileInfoToDirEntry(entryInfo{t.store, entry})
	}
	return listed, err
}

// Stat implements [fs.StatFS].
func (t TreeFS) Stat(name string) (fs.FileInfo, error) { return t.stat(name, true) }

// Lstat implements [fs.ReadLinkFS].
func (t TreeFS) Lstat(name string) (fs.FileInfo, error) { return t.stat(name, false) }

func (t TreeFS) stat(name string, follow bool) (fs.FileInfo, error) {
	entry, err := t.resolve("stat", name, follow)
	if err != nil {
		return nil, err
	}
	return entryInfo{t.store, entry}, nil
}

type entryInfo struct {
	store *Store
	entry Entry
}

func (i entryInfo) Name() string       { return i.entry.Path }
func (i entryInfo) Mode() fs.FileMode  { return i.entry.Mode.FileMode() }
func (i entryInfo) ModTime() time.Time { return time.Time{} }
func (i entryInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i entryInfo) Sys() any           { return i.entry.ID }

// Size reads the blob, so that listing a folder does not.
func (i entryInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	data, err := i.store.Blob(i.entry.ID, maxRead)
	if errors.Is(err, ErrTooLarge) {
		return maxRead + 1
	}
	return int64(len(data))
}

type openFile struct {
	bytes.Reader
	info    entryInfo
	entries []fs.DirEntry
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

func (f *openFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	next := f.entries[:n]
	f.entries = f.entries[n:]
	return next, nil
}
