package verify

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/naming"
)

// A FileSet is a tree in memory: each file's content by its path.
type FileSet map[string][]byte

// Compare returns the change between two file sets, with no repository. The
// contract is read from before, which is also the trusted side. Only a file
// that moved unchanged counts as renamed.
func Compare(ctx context.Context, before, after FileSet) (*Change, error) {
	files, err := ComparePairs(ctx, pairUp(before, after))
	if err != nil {
		return nil, err
	}
	old := newMemoryTree(before)
	contract, _, err := config.LoadContract(old)
	if err != nil {
		return nil, err
	}
	change := &Change{Files: files, Old: old, New: newMemoryTree(after), Trusted: old}
	change.SetContract(contract)
	return change, nil
}

func pairUp(before, after FileSet) []Pair {
	version := func(set FileSet, path string) *Version {
		if data, ok := set[path]; ok {
			return NewVersion(path, 0o644, data)
		}
		return nil
	}
	var pairs []Pair
	deleted := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[path]; !kept {
			deleted[string(before[path])] = append(deleted[string(before[path])], path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		data, from := after[path], path
		old, existed := before[path]
		if existed && bytes.Equal(old, data) {
			continue
		}
		if sources := deleted[string(data)]; !existed && len(sources) > 0 && len(data) > 0 {
			from, deleted[string(data)] = sources[0], sources[1:]
		}
		pairs = append(pairs, Pair{Old: version(before, from), New: version(after, path)})
	}
	for _, paths := range deleted {
		for _, path := range paths {
			pairs = append(pairs, Pair{Old: version(before, path)})
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return strings.Compare(a.path(), b.path()) })
	return pairs
}

func (p Pair) path() string {
	if p.New != nil {
		return p.New.Path
	}
	return p.Old.Path
}

// Tree returns the files as one side of a [Change].
func (s FileSet) Tree() Tree { return newMemoryTree(s) }

type memoryTree struct{ fstest.MapFS }

func newMemoryTree(set FileSet) memoryTree {
	tree := memoryTree{fstest.MapFS{}}
	for path, data := range set {
		tree.MapFS[path] = &fstest.MapFile{Data: data, Mode: fs.FileMode(0o644)}
	}
	return tree
}

func (t memoryTree) Search(_ context.Context, within func(string) bool, words ...string) ([]string, error) {
	finder := naming.NewFinder(words)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.MapFS)), func(path string) bool {
		return within != nil && !within(path) || !finder.InText(t.MapFS[path].Data)
	}), nil
}
