package frozen

import (
	"context"
	"slices"

	"github.com/nomarmy/nomarmy/internal/git"
)

// Staged freezes what git commit would record. With no baseRef it is compared
// with HEAD, which is then the trusted side.
func Staged(ctx context.Context, repo *git.Repo, store *git.Store, baseRef, index string) (*Change, error) {
	ids, err := repo.Resolve(ctx, "HEAD^{commit}", "MERGE_HEAD^{commit}")
	if err != nil {
		return nil, err
	}
	// In a merge, both sides are committed already.
	parents := slices.DeleteFunc(ids, func(id git.ID) bool { return id == "" })
	head, err := firstTree(store, parents)
	if err != nil {
		return nil, err
	}
	tree, err := store.FreezeIndex(ctx, head, index)
	if err != nil {
		return nil, err
	}
	if baseRef == "" {
		return onTopOf(ctx, repo, store, "HEAD", parents, tree, noCommits)
	}
	ends, err := resolve(ctx, repo, store, baseRef, "")
	if err != nil {
		return nil, err
	}
	return ends.freeze(ctx, repo, store, git.WorkTree{Head: ends.head, Tree: tree})
}

// Pushed freezes what moving a remote's ref from oldRef to newRef adds. The
// trusted side is the commit of the remote's that it builds on.
func Pushed(ctx context.Context, repo *git.Repo, store *git.Store, remote, oldRef, newRef string) (*Change, error) {
	head, err := repo.Commit(ctx, newRef)
	if err != nil {
		return nil, err
	}
	tracking := "refs/remotes/" + remote + "/"
	ids, err := repo.Resolve(ctx, oldRef+"^{commit}", tracking+"HEAD", tracking+"main", tracking+"master")
	if err != nil {
		return nil, err
	}
	// Work from another branch is new to a ref that exists, unless the default branch has it.
	var known []string
	for _, id := range ids {
		if id != "" {
			known = append(known, string(id))
		}
	}
	old := ids[0]
	if old == "" {
		known = append(known, "--glob="+tracking+"*")
	}
	fresh, roots, err := repo.Outgoing(ctx, head, known)
	if err != nil {
		return nil, err
	}
	if len(fresh) == 0 {
		roots = []git.ID{head}
	} else if i := slices.Index(roots, old); i > 0 {
		roots[0], roots[i] = roots[i], roots[0]
	}
	tree, err := store.TreeOf(head)
	if err != nil {
		return nil, err
	}
	return onTopOf(ctx, repo, store, remote, roots, tree, func(base git.ID) ([]git.Commit, error) {
		commits, err := repo.Log(ctx, base, head, maxCommits+1)
		if len(commits) <= maxCommits {
			commits = slices.DeleteFunc(commits, func(c git.Commit) bool { return !fresh[c.ID] })
		}
		if err != nil {
			return nil, err
		}
		tag, err := repo.Tag(ctx, newRef)
		return append(commits, tag...), err
	})
}

func noCommits(git.ID) ([]git.Commit, error) { return nil, nil }

func firstTree(store *git.Store, commits []git.ID) (git.ID, error) {
	if len(commits) == 0 {
		return store.EmptyTree()
	}
	return store.TreeOf(commits[0])
}

// onTopOf compares tree with the first of parents, or with nothing if there is
// none. A file that tree takes as it is from another parent is no part of the change.
func onTopOf(ctx context.Context, repo *git.Repo, store *git.Store, name string, parents []git.ID, tree git.ID,
	log func(base git.ID) ([]git.Commit, error),
) (*Change, error) {
	trusted, err := firstTree(store, parents)
	if err != nil {
		return nil, err
	}
	base, before := trusted, trusted
	if len(parents) == 0 {
		name = "the empty tree"
	} else {
		base = parents[0]
	}
	for _, other := range parents[min(1, len(parents)):] {
		merged, err := mergedFrom(ctx, repo, store, base, other, tree)
		if err != nil {
			return nil, err
		}
		if before, err = store.Edit(before, merged); err != nil {
			return nil, err
		}
	}
	c, err := between(ctx, store, before, tree, func() ([]git.Commit, error) { return log(base) })
	if err != nil {
		return nil, err
	}
	c.Base, c.BaseRef, c.Trusted = base, name, store.FS(trusted)
	return c, nil
}

// mergedFrom lists the edits that other made since it left base, and that tree has as they are.
func mergedFrom(ctx context.Context, repo *git.Repo, store *git.Store, base, other, tree git.ID) (edits []git.Entry, _ error) {
	fork, err := repo.Line(ctx, "merge-base", string(base), string(other))
	if git.Exited(err, 1) {
		return nil, nil // An unrelated history is all new.
	} else if err != nil {
		return nil, err
	}
	otherTree, err := store.TreeOf(other)
	if err != nil {
		return nil, err
	}
	forkTree, err := store.TreeOf(git.ID(fork))
	if err != nil {
		return nil, err
	}
	deltas, err := store.Diff(ctx, forkTree, otherTree)
	if err != nil {
		return nil, err
	}
	for _, delta := range deltas {
		theirs := []git.Entry{delta.New}
		if delta.Old.Path != delta.New.Path {
			theirs = append(theirs, git.Entry{Path: delta.Old.Path})
		}
		for _, entry := range theirs {
			ours, err := store.Lookup(tree, entry.Path)
			if err != nil {
				return nil, err
			}
			if ours.Mode == entry.Mode && (ours.Mode == 0 || ours.ID == entry.ID) {
				edits = append(edits, entry)
			}
		}
	}
	return edits, nil
}
