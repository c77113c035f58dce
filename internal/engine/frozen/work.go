package frozen

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
)

// Work freezes what a worker left in a sandbox that started from the tree
// start, as a change from the commit base.
func Work(ctx context.Context, store *git.Store, base, start git.ID, box sandbox.Sandbox, leftovers Leftovers) (*Change, error) {
	changes, err := box.Changes(ctx)
	if err != nil {
		return nil, err
	}
	w := work{store: store, box: box, leftovers: leftovers, start: start, tree: start}
	if w.base, err = store.TreeOf(base); err != nil {
		return nil, err
	}
	removed := slices.DeleteFunc(changes.Removed, leftovers.removedAlready)
	if err := w.remove(removed); err != nil {
		return nil, err
	}
	// Tracked files and ignore rules come first, since they decide which new files count.
	var tracked, added []sandbox.Entry
	for _, written := range changes.Written {
		switch entry, ok, err := w.storable(written.Path); {
		case err != nil:
			return nil, err
		case ok && entry.Mode != 0 && entry.Mode != git.ModeTree:
			tracked = append(tracked, written)
		case ok:
			added = append(added, written)
		}
	}
	if err := w.add(ctx, tracked); err != nil {
		return nil, err
	}
	ignored, err := w.ignored(ctx, added)
	if err != nil {
		return nil, err
	}
	added = slices.DeleteFunc(added, func(e sandbox.Entry) bool {
		_, found := slices.BinarySearch(ignored, e.Path)
		return found
	})
	if err := w.add(ctx, added); err != nil {
		return nil, err
	}
	c, err := Between(ctx, store, base, w.tree)
	if err != nil {
		return nil, err
	}
	if c.LeftOut, err = w.leftOut(ctx, removed, pathsOf(changes.Written)); err != nil {
		return nil, err
	}
	return c, c.findHidden(ctx, ignored)
}

type work struct {
	store             *git.Store
	box               sandbox.Sandbox
	leftovers         Leftovers
	base, start, tree git.ID
}

// storable reports whether a tree can hold the path, and returns its entry at
// the start. No part of a .git folder or of a submodule can be stored.
func (w *work) storable(file string) (git.Entry, bool, error) {
	var entry git.Entry
	names := strings.Split(file, "/")
	for i, name := range names {
		if !git.ValidName(name) || entry.Mode == git.ModeSubmodule {
			return git.Entry{}, false, nil
		}
		var err error
		if entry, err = w.store.Lookup(w.start, strings.Join(names[:i+1], "/")); err != nil {
			return git.Entry{}, false, err
		}
	}
	return entry, true, nil
}

func (w *work) remove(paths []string) (err error) {
	var edits []git.Entry
	for _, file := range paths {
		if _, ok, err := w.storable(file); err != nil {
			return err
		} else if ok {
			edits = append(edits, git.Entry{Path: file})
		}
	}
	w.tree, err = w.store.Edit(w.tree, edits)
	return err
}

// ignored lists, in order, the new files that the worker's own tree ignores.
func (w *work) ignored(ctx context.Context, added []sandbox.Entry) ([]string, error) {
	withRules := *w
	rules := slices.DeleteFunc(slices.Clone(added), func(e sandbox.Entry) bool { return path.Base(e.Path) != git.IgnoreFile })
	if err := withRules.add(ctx, rules); err != nil {
		return nil, err
	}
	paths := pathsOf(added)
	ignored, err := w.store.Ignored(ctx, withRules.tree, paths)
	return slices.Sorted(slices.Values(slices.DeleteFunc(paths, func(p string) bool { return !ignored[p] }))), err
}

func (w *work) add(ctx context.Context, files []sandbox.Entry) error {
	if len(files) == 0 {
		return nil
	}
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if size > maxWorkBytes || len(files) > maxFiles {
		return fmt.Errorf("the worker left %d files of %d MiB that are not ignored, past the limit of %d files or %d MiB", len(files), size>>20, maxFiles, maxWorkBytes>>20)
	}
	lfs, err := w.store.LFSPaths(ctx, w.base, pathsOf(files))
	if err != nil {
		return err
	}
	var edits []git.Entry
	err = w.box.Read(ctx, pathsOf(files), func(file sandbox.File) error {
		if w.leftovers.wrote(file) {
			return nil
		}
		entry, err := write(w.store, file, lfs[file.Path])
		edits = append(edits, entry)
		return err
	})
	if err == nil {
		w.tree, err = w.store.Edit(w.tree, edits)
	}
	return err
}

func write(store *git.Store, file sandbox.File, lfs bool) (entry git.Entry, err error) {
	entry = git.Entry{Path: file.Path, Mode: git.ModeOf(file.Mode)}
	if lfs && file.Mode&fs.ModeSymlink == 0 {
		entry.ID, err = store.WriteLFS(bytes.NewReader(file.Data))
	} else {
		entry.ID, err = store.WriteBlob(file.Data)
	}
	return entry, err
}

const maxWorkBytes = 2 << 30

func pathsOf(files []sandbox.Entry) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
