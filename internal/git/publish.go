package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
)

// Publish commits a tree that was made in this store, on a new branch of the real repository.
func (s *Store) Publish(ctx context.Context, branch string, tree, parent ID, message string) (ID, error) {
	if err := s.publishLFS(); err != nil {
		return "", err
	}
	commit, err := s.staging().CommitTree(ctx, tree, message, parent)
	if err != nil {
		return "", err
	}
	return commit, s.Deliver(ctx, commit, []ID{parent}, func() error {
		// The empty old value refuses a branch that exists.
		_, err := s.repo.Output(ctx, "update-ref", "refs/heads/"+branch, string(commit), "")
		return err
	})
}

// Deliver copies to the repository what commit adds to the known commits, and
// then has refer point a ref at it.
func (s *Store) Deliver(ctx context.Context, commit ID, known []ID, refer func() error) error {
	revisions := []byte(commit + "\n")
	for _, id := range known {
		revisions = append(revisions, "^"+id+"\n"...)
	}
	pack, err := s.staging().Feed(ctx, revisions, "pack-objects", "--revs", "--stdout", "--quiet", "--window=0")
	if err != nil {
		return err
	}
	if _, err := s.repo.Feed(ctx, pack, "unpack-objects", "-q"); err != nil {
		return err
	}
	if err := refer(); err != nil {
		return err
	}
	// A git gc --prune=now that began before the ref was there takes the loose
	// objects, or has taken them. It leaves a new pack alone.
	if ctx = context.WithoutCancel(ctx); !s.repo.collecting() && s.repo.hasAll(ctx, revisions) {
		return nil
	}
	// It does take one that is half written.
	for range 3 {
		if _, err = s.repo.Feed(ctx, pack, "index-pack", "--stdin"); err == nil {
			break
		}
	}
	return err
}

func (r *Repo) collecting() bool {
	_, err := os.Stat(filepath.Join(r.CommonDir, "gc.pid"))
	return err == nil
}

func (r *Repo) hasAll(ctx context.Context, revisions []byte) bool {
	_, err := r.Feed(ctx, revisions, "rev-list", "--objects", "--quiet", "--stdin")
	return err == nil
}

// CommitTree makes a commit as the operator, or as nomArmy where git knows no identity.
func (r *Repo) CommitTree(ctx context.Context, tree ID, message string, parents ...ID) (ID, error) {
	args := []string{"commit-tree", string(tree)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	out, err := r.Feed(ctx, []byte(message), args...)
	if err != nil {
		out, err = r.With("GIT_AUTHOR_NAME=nomArmy", "GIT_AUTHOR_EMAIL=nomarmy@localhost",
			"GIT_COMMITTER_NAME=nomArmy", "GIT_COMMITTER_EMAIL=nomarmy@localhost").Feed(ctx, []byte(message), args...)
	}
	return ID(bytes.TrimSpace(out)), err
}
