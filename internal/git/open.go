package git

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
)

// OpenWithStore is [Open] and then [Repo.NewStore], in the time of one. The store
// starts on the usual layout, and reads nothing until git has confirmed it.
func OpenWithStore(ctx context.Context, dir string) (*Repo, *Store, error) {
	started := make(chan *Store, 1)
	go func() { started <- likelyStore(ctx, dir) }()
	repo, err := Open(ctx, dir)
	store := <-started
	if store != nil && err == nil && store.repo.objectDir == repo.objectDir && store.repo.objectFormat == repo.objectFormat {
		store.repo = repo
		return repo, store, nil
	}
	if store != nil {
		err = errors.Join(err, store.Close())
	}
	if err == nil {
		store, err = repo.NewStore(ctx)
	}
	return repo, store, err
}

// likelyStore gives nil after any trouble, which NewStore then meets again and reports.
func likelyStore(ctx context.Context, dir string) *Store {
	dir, _ = filepath.Abs(dir)
	places := []string{filepath.Join(dir, ".git", "objects"), filepath.Join(dir, "objects")}
	i := slices.IndexFunc(places, isDir)
	if i < 0 {
		return nil
	}
	objects, _ := filepath.EvalSymlinks(places[i])
	store, _ := (&Repo{objectDir: objects, objectFormat: "sha1"}).NewStore(ctx)
	return store
}
