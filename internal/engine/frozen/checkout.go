package frozen

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

// Range freezes what lies between the merge base with baseRef and headRef. An
// empty baseRef means the default branch, and an empty headRef the working
// tree. The trusted side is the tip of the base.
func Range(ctx context.Context, repo *git.Repo, store *git.Store, baseRef, headRef string) (*Change, error) {
	ends, err := resolve(ctx, repo, store, baseRef, headRef)
	if err != nil {
		return nil, err
	}
	work, onDisk := git.WorkTree{Head: ends.head}, headRef == "" && repo.WorkTree != ""
	if onDisk {
		work, err = store.FreezeWorkTree(ctx)
	} else {
		work.Tree, err = store.TreeOf(work.Head)
	}
	if err != nil {
		return nil, err
	}
	c, err := ends.freeze(ctx, repo, store, work)
	if err == nil && onDisk {
		err = cmp.Or(c.findLeftOut(ctx, work), c.readStaged(ctx, work))
	}
	if err == nil && ends.ifEmpty != nil && len(c.Files)+len(c.Staged) == 0 {
		return nil, ends.ifEmpty
	}
	return c, err
}

// freeze compares work with where its head left the base.
func (ends ends) freeze(ctx context.Context, repo *git.Repo, store *git.Store, work git.WorkTree) (*Change, error) {
	base, log, err := ends.history(ctx, repo, store, work)
	if err != nil {
		return nil, err
	}
	c, err := between(ctx, store, base, work.Tree, log)
	if err != nil {
		return nil, err
	}
	trusted, err := store.TreeOf(ends.base)
	if err != nil {
		return nil, err
	}
	committed, err := store.TreeOf(work.Head)
	if err != nil {
		return nil, err
	}
	c.BaseRef, c.Trusted, c.Head, c.Uncommitted = ends.baseRef, store.FS(trusted), work.Head, committed != work.Tree
	return c, c.findHidden(ctx, work.Ignored)
}

// history returns the merge base, and how to list the commits since. One
// commit on top of the base needs no search for either.
func (ends ends) history(ctx context.Context, repo *git.Repo, store *git.Store, work git.WorkTree) (git.ID, func() ([]git.Commit, error), error) {
	log := func() ([]git.Commit, error) { return repo.Log(ctx, ends.base, work.Head, maxCommits+1) }
	commit, only := store.OnlyChild(ends.base, work.Head)
	if !only {
		base, err := repo.MergeBase(ctx, ends.baseRef, ends.base, work.Head)
		return base, log, err
	}
	tree, err := store.TreeOf(work.Head)
	if tree == work.Tree {
		log = func() ([]git.Commit, error) { return []git.Commit{commit}, nil }
	}
	return ends.base, log, err
}

// findHidden names those of the ignored paths that the base's rules would not ignore.
func (c *Change) findHidden(ctx context.Context, ignored []string) error {
	isRules := func(p string) bool { return path.Base(p) == git.IgnoreFile }
	editsRules := slices.ContainsFunc(c.Files, func(f *verify.File) bool { return isRules(f.Path) })
	if !editsRules && !slices.ContainsFunc(ignored, isRules) {
		return nil
	}
	before, err := c.Store.Ignored(ctx, c.BaseTree, ignored)
	if err != nil {
		return err
	}
	hidden := slices.DeleteFunc(slices.Clone(ignored), func(p string) bool { return before[p] })
	// A folder that ignores itself, as a virtual environment does, is named once.
	for _, rules := range slices.Clone(hidden) {
		if folder := path.Dir(rules) + "/"; isRules(rules) && folder != "./" {
			hidden = append(slices.DeleteFunc(hidden, func(p string) bool { return strings.HasPrefix(p, folder) }), folder)
		}
	}
	slices.Sort(hidden)
	c.Hidden = hidden
	return nil
}
