package jail

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

// A workspace tells what changed in WorkDir from its upper layer, at a cost
// that follows the changes and not the tree.
type workspace struct {
	overlay
	// laid holds the diff's files, and listed the folders that it touched, as they began.
	laid   map[string]sandbox.File
	listed map[string]listing
}

// A listing gives the type of each name in a folder.
type listing map[string]fs.FileMode

func (w *workspace) lay(diff sandbox.Diff, date time.Time) error {
	if err := tree.Apply(sandbox.WorkDir, diff, date, Owner()); err != nil {
		return err
	}
	w.laid, w.listed = map[string]sandbox.File{}, map[string]listing{}
	for _, file := range diff.Write {
		w.laid[file.Path] = file
	}
	return w.remember(".")
}

func (w *workspace) remember(dir string) error {
	touched, err := list(path.Join(w.upper, dir))
	if err != nil || len(touched) == 0 && dir == "." {
		return err
	}
	w.listed[dir], err = list(path.Join(sandbox.WorkDir, dir))
	for name, mode := range touched {
		if mode.IsDir() {
			err = errors.Join(err, w.remember(path.Join(dir, name)))
		}
	}
	return err
}

func (w *workspace) changes() (changes sandbox.Changes, err error) {
	if w == nil {
		return changes, errors.New("this sandbox keeps no record of changes")
	}
	err = w.compare(".", w.lowers, &changes)
	return changes, err
}

// compare adds the changes below a folder of the upper layer. lowers are the
// layers that made it up at the start.
func (w *workspace) compare(dir string, lowers []string, changes *sandbox.Changes) error {
	touched, err1 := list(path.Join(w.upper, dir))
	now, err2 := list(path.Join(sandbox.WorkDir, dir))
	before, below, err3 := listLayers(lowers, dir)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	if listed, ok := w.listed[dir]; ok {
		before = listed
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if mode, ok := now[name]; !ok || mode.IsDir() != before[name].IsDir() || tree.IsFile(mode) != tree.IsFile(before[name]) {
			changes.Removed = append(changes.Removed, path.Join(dir, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(touched)) {
		var err error
		switch mode := touched[name]; {
		case mode.IsDir() && before[name].IsDir():
			err = w.compare(path.Join(dir, name), below[name], changes)
		case mode.IsDir():
			err = w.compare(path.Join(dir, name), nil, changes)
		case tree.IsFile(mode):
			err = w.compareFile(path.Join(dir, name), changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *workspace) compareFile(name string, changes *sandbox.Changes) error {
	info, err := os.Lstat(path.Join(w.upper, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a running command has just removed it
	} else if err != nil {
		return err
	}
	entry, same := tree.Describe(name, info), false
	entry.Modified = info.ModTime()
	if laid, ok := w.laid[name]; ok && laid.Mode == entry.Mode && int64(len(laid.Data)) == entry.Size {
		err = tree.Read(sandbox.WorkDir, []string{name}, func(file sandbox.File) error {
			same = bytes.Equal(file.Data, laid.Data)
			return nil
		})
	}
	if !same {
		changes.Written = append(changes.Written, entry)
	}
	return err
}

// listLayers merges a folder's listings, and says which layers have each subfolder.
func listLayers(layers []string, dir string) (merged listing, below map[string][]string, err error) {
	merged, below = listing{}, map[string][]string{}
	for _, layer := range layers {
		entries, err := list(path.Join(layer, dir))
		if err != nil {
			return nil, nil, err
		}
		for name, mode := range entries {
			if _, covered := merged[name]; !covered {
				merged[name] = mode
			}
			if mode.IsDir() {
				below[name] = append(below[name], layer)
			}
		}
	}
	return merged, below, nil
}

func list(dir string) (listing, error) {
	entries, err := os.ReadDir(dir)
	names := make(listing, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = entry.Type()
	}
	return names, err
}
