package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const modulesFile = ".gitmodules"

// A DirtySubmodule has files on disk that its commit, and so a frozen tree, lacks.
type DirtySubmodule struct {
	Path string
	// Edited and Added count the tracked files that differ, and the new ones that are not ignored.
	Edited, Added int
	// Err says why its files could not be compared.
	Err error
}

// DirtySubmodules looks into the work tree's submodules at these paths, and into nested ones.
func (s *Store) DirtySubmodules(ctx context.Context, paths []string) ([]DirtySubmodule, error) {
	found := make([][]DirtySubmodule, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range paths {
		group.Go(func() error {
			dirty, err := dirtyIn(ctx, filepath.Join(s.repo.WorkTree, dir))
			if err != nil {
				dirty = []DirtySubmodule{{Err: err}}
			}
			for _, submodule := range dirty {
				submodule.Path = path.Join(dir, submodule.Path)
				found[i] = append(found[i], submodule)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// dirtyIn freezes a submodule as any checkout is frozen, so its own hooks, filters and fsmonitor are off too.
func dirtyIn(ctx context.Context, dir string) ([]DirtySubmodule, error) {
	if files, err := os.ReadDir(dir); errors.Is(err, fs.ErrNotExist) || err == nil && len(files) == 0 {
		return nil, nil
	}
	repo, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if repo.WorkTree != dir {
		return nil, errors.New("its folder has files, but is no checkout")
	}
	store, err := repo.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	work, deltas, err := store.uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	nested, err := store.DirtySubmodules(ctx, work.Submodules)
	if len(deltas) == 0 {
		return nested, err
	}
	var own DirtySubmodule
	for _, delta := range deltas {
		if delta.Old.Mode == 0 {
			own.Added++
		} else {
			own.Edited++
		}
	}
	return append(nested, own), err
}
