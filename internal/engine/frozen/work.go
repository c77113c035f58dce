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
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// WorkFiles is the part of a sandbox that shows what was done in it.
type WorkFiles interface {
	Changes(ctx context.Context) (sandbox.Changes, error)
	Read(ctx context.Context, paths []string, visit func(sandbox.File) error) error
}

// Worked is what a worker left.
type Worked struct {
	// Change is what may be committed.
	*Change
	// Ignored names the new source files that ignore rules keep out of it. Whole has those too.
	Ignored []string
	Whole   *Change
}

// Work freezes what a worker left in a sandbox that started from the tree
// start, as a change from the commit base.
func Work(ctx context.Context, store *git.Store, base, start git.ID, box WorkFiles, leftovers Leftovers) (*Worked, error) {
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
	ignored, err := w.addWritten(ctx, changes.Written)
	if err != nil {
		return nil, err
	}
	worked := &Worked{}
	if worked.Whole, err = Between(ctx, store, base, w.tree); err != nil {
		return nil, err
	}
	if worked.Change, worked.Ignored, err = withoutIgnored(ctx, worked.Whole); err != nil {
		return nil, err
	}
	if worked.LeftOut, err = w.leftOut(ctx, removed, pathsOf(changes.Written)); err != nil {
		return nil, err
	}
	err = worked.findHidden(ctx, ignored)
	worked.raiseIgnored(worked.Ignored)
	return worked, err
}

// addWritten adds all but caches and build output, and lists the new files that are ignored.
func (w *work) addWritten(ctx context.Context, files []sandbox.Entry) (ignored []string, err error) {
	// Tracked files and ignore rules come first, since they decide which new files count.
	var tracked, added, plain, sources []sandbox.Entry
	for _, written := range files {
		switch entry, ok, err := storable(w.store, w.start, written.Path); {
		case err != nil:
			return nil, err
		case ok && entry.Mode != 0 && entry.Mode != git.ModeTree:
			tracked = append(tracked, written)
		case ok:
			added = append(added, written)
		}
	}
	if err := w.add(ctx, tracked, w.leftovers.wrote); err != nil {
		return nil, err
	}
	if ignored, err = w.ignored(ctx, added); err != nil {
		return nil, err
	}
	for _, file := range added {
		if _, found := slices.BinarySearch(ignored, file.Path); found {
			sources = append(sources, file)
		} else {
			plain = append(plain, file)
		}
	}
	if err := w.add(ctx, plain, w.leftovers.wrote); err != nil {
		return nil, err
	}
	sources = newSourceFilter(w.store.FS(w.tree)).keep(sources)
	return ignored, w.add(ctx, sources, func(file sandbox.File) bool {
		_, bySetup := w.leftovers.written[file.Path]
		return bySetup || project.HasGeneratedMark(file.Data)
	})
}

type work struct {
	store             *git.Store
	box               WorkFiles
	leftovers         Leftovers
	base, start, tree git.ID
}

// storable reports whether a tree can hold the path, and returns its entry at
// the start. No part of a .git folder or of a submodule can be stored.
func storable(store *git.Store, start git.ID, file string) (git.Entry, bool, error) {
	var entry git.Entry
	names := strings.Split(file, "/")
	for i, name := range names {
		if !git.ValidName(name) || entry.Mode == git.ModeSubmodule {
			return git.Entry{}, false, nil
		}
		var err error
		if entry, err = store.Lookup(start, strings.Join(names[:i+1], "/")); err != nil {
			return git.Entry{}, false, err
		}
	}
	return entry, true, nil
}

func (w *work) remove(paths []string) (err error) {
	var edits []git.Entry
	for _, file := range paths {
		if _, ok, err := storable(w.store, w.start, file); err != nil {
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
	if err := withRules.add(ctx, rules, w.leftovers.wrote); err != nil {
		return nil, err
	}
	paths := pathsOf(added)
	ignored, err := w.store.Ignored(ctx, withRules.tree, paths)
	return slices.Sorted(slices.Values(slices.DeleteFunc(paths, func(p string) bool { return !ignored[p] }))), err
}

func (w *work) add(ctx context.Context, files []sandbox.Entry, skip func(sandbox.File) bool) error {
	if len(files) == 0 {
		return nil
	}
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if size > maxWorkBytes || len(files) > maxFiles {
		return fmt.Errorf("the worker left %d files of %d MiB that are not ignored, past the limit of %d files or %d MiB",
			len(files), size>>20, maxFiles, maxWorkBytes>>20)
	}
	lfs, err := w.store.LFSPaths(ctx, w.base, pathsOf(files))
	if err != nil {
		return err
	}
	text, err := w.store.TextRules(ctx, w.base, pathsOf(files))
	if err != nil {
		return err
	}
	decode, err := w.store.Decoder(ctx, w.base, pathsOf(files))
	if err != nil {
		return err
	}
	var edits []git.Entry
	err = w.box.Read(ctx, pathsOf(files), func(file sandbox.File) error {
		if skip(file) {
			return nil
		}
		if !lfs[file.Path] {
			if file.Mode.IsRegular() {
				file.Data = decode(file.Path, file.Data)
			}
			file.Data = w.cleanLineEnds(file, text[file.Path])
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

// cleanLineEnds obeys the base's attributes. A file that was only touched stays as it is committed.
func (w *work) cleanLineEnds(file sandbox.File, rule git.TextRule) []byte {
	if rule == git.TextAsIs || !file.Mode.IsRegular() || bytes.IndexByte(file.Data, '\r') < 0 {
		return file.Data
	}
	committed, _ := w.store.FS(w.base).ReadFile(file.Path) // a new file has none
	if bytes.Equal(committed, file.Data) {
		return file.Data
	}
	return rule.Clean(file.Data, committed)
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
