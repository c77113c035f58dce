package git

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// minShare is the number of files that repays one more git process.
const minShare = 128

// Search lists the text files that hold any of words as a whole word. It reads only
// those that within accepts, if it is set, and passes over any whose content is not
// in the clone. Unlike git grep, it takes no longer for many words than for one.
func (t TreeFS) Search(ctx context.Context, within func(path string) bool, words ...string) ([]string, error) {
	if len(words) == 0 {
		return nil, nil
	}
	files, err := t.store.regularFiles(ctx, t.root)
	if err != nil {
		return nil, err
	}
	if within != nil {
		files = slices.DeleteFunc(slices.Clone(files), func(file Entry) bool { return !within(file.Path) })
	}
	finder := naming.NewFinder(words)
	shares := slices.Collect(slices.Chunk(files, max(minShare, 1+len(files)/runtime.GOMAXPROCS(0))))
	found := make([][]string, len(shares))
	var searching errgroup.Group
	for i, share := range shares {
		searching.Go(func() error {
			return t.store.stream(ctx, share, func(file Entry, b *batch) error {
				data, err := b.borrow(maxRead)
				if finder.InText(data) {
					found[i] = append(found[i], file.Path)
				}
				if errors.Is(err, ErrAbsent) || errors.Is(err, ErrTooLarge) {
					return nil
				}
				return err
			})
		})
	}
	err = searching.Wait()
	return slices.Concat(found...), err
}

// regularFiles lists a whole tree once. Callers share the result.
func (s *Store) regularFiles(ctx context.Context, tree ID) ([]Entry, error) {
	list, _ := s.listings.LoadOrStore(tree, sync.OnceValues(func() (files []Entry, _ error) {
		out, err := s.scratch.Output(ctx, "ls-tree", "-r", "-z", string(tree))
		for _, record := range fields(out) {
			header, path, _ := strings.Cut(record, "\t")
			mode, id, isBlob := strings.Cut(header, " blob ")
			if entry := (Entry{path, parseMode(mode), ID(id)}); isBlob && entry.Mode != ModeSymlink {
				files = append(files, entry)
			}
		}
		return files, err
	}))
	files, err := list.(func() ([]Entry, error))()
	if err != nil {
		s.listings.Delete(tree)
		return nil, fmt.Errorf("listing the tree: %w", err)
	}
	return files, nil
}
