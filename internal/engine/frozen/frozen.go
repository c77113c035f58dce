// Package frozen turns a branch, a dirty checkout or a worker's files into one
// git tree, and that tree into a [verify.Change].
package frozen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

// Limits on a whole change. One with more files or commits is refused, and
// the files past maxBytes are reported as unchecked.
const (
	maxFiles   = 50_000
	maxCommits = 10_000
	maxBytes   = 512 << 20
)

// A Change is a [verify.Change] with the git objects behind it. It is usable
// while its store is open.
type Change struct {
	*verify.Change
	Store *git.Store
	// Base is the commit that the change starts from, and BaseRef how it was found.
	Base    git.ID
	BaseRef string
	// Head is the last commit, if the change has one. Uncommitted is true where Tree is not that commit's.
	Head        git.ID
	Uncommitted bool
	// BaseTree and Tree are the two sides.
	BaseTree, Tree git.ID
	// LeftOut tells of work that Tree does not hold, as in submodules.
	LeftOut []verify.Finding

	// entries holds the new side of each of Files.
	entries  map[*verify.File]git.Entry
	versions versions
	// layoutLimit bounds the unread content that is loaded for the runs.
	layoutLimit int64
}

// Between reads the change from a commit to a tree of the store. Its rules are
// left for the caller to set.
func Between(ctx context.Context, store *git.Store, base, tree git.ID) (*Change, error) {
	c, err := between(ctx, store, base, tree, func() ([]git.Commit, error) { return nil, nil })
	if err == nil {
		// A worker's files have a limit of their own, and have to be kept whole.
		c.layoutLimit = git.NoLimit
	}
	return c, err
}

func between(ctx context.Context, store *git.Store, base, tree git.ID, log func() ([]git.Commit, error)) (*Change, error) {
	baseTree, err := store.TreeOf(base)
	if err != nil {
		return nil, err
	}
	c := &Change{
		Change: &verify.Change{Old: store.FS(baseTree), New: store.FS(tree)},
		Store:  store, Base: base, BaseTree: baseTree, Tree: tree,
		versions: versions{store: store, budget: maxBytes}, layoutLimit: git.MaxStored,
	}
	var commits []git.Commit
	var group errgroup.Group
	group.Go(func() (err error) {
		commits, err = log()
		return err
	})
	group.Go(func() error { return c.readFiles(ctx) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c, c.readCommits(ctx, commits)
}

func (c *Change) readFiles(ctx context.Context) error {
	deltas, err := c.Store.Diff(ctx, c.BaseTree, c.Tree)
	if err != nil {
		return err
	}
	if c.Files, err = c.versions.compare(ctx, deltas); err != nil {
		return err
	}
	c.entries = map[*verify.File]git.Entry{}
	for i, file := range c.Files {
		c.entries[file] = deltas[i].New
	}
	slices.SortFunc(c.Files, func(a, b *verify.File) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// versions reads the sides of changed files, up to a budget of bytes.
type versions struct {
	store *git.Store
	// held lets one commit's new side be the next one's old side.
	held   map[git.Entry]*verify.Version
	budget int64
}

func (v *versions) compare(ctx context.Context, deltas []git.Delta) ([]*verify.File, error) {
	if len(deltas) > maxFiles {
		return nil, fmt.Errorf("the change touches %d files, past the limit of %d: check the base, and that generated folders are ignored",
			len(deltas), maxFiles)
	}
	pairs := make([]verify.Pair, len(deltas))
	for i, delta := range deltas {
		var oldErr, newErr error
		pairs[i].New, newErr = v.version(delta.New)
		pairs[i].Old, oldErr = v.version(delta.Old)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, err
		}
	}
	return verify.ComparePairs(ctx, pairs)
}

func (v *versions) version(entry git.Entry) (*verify.Version, error) {
	unread := func(cause error) (*verify.Version, error) {
		return &verify.Version{Path: entry.Path, Mode: entry.Mode.FileMode(), Unread: cause}, nil
	}
	switch {
	case entry.Mode == 0:
		return nil, nil
	case entry.Mode == git.ModeSubmodule:
		return unread(fmt.Errorf("it is a submodule, at commit %.10s of another repository", entry.ID))
	case v.held[entry] != nil:
		return v.held[entry], nil
	case v.budget < 0:
		return unread(fmt.Errorf("the changed files together are larger than %d MiB", maxBytes>>20))
	}
	data, err := v.store.Content(entry, verify.MaxFileBytes)
	switch {
	case errors.Is(err, git.ErrTooLarge):
		return unread(fmt.Errorf("it is larger than %d MiB", verify.MaxFileBytes>>20))
	case errors.Is(err, git.ErrAbsent), errors.Is(err, git.ErrLFSAbsent):
		return unread(err)
	case err != nil:
		return nil, fmt.Errorf("reading %q: %w", entry.Path, err)
	}
	if v.held == nil {
		v.held = map[git.Entry]*verify.Version{}
	}
	v.budget -= int64(len(data))
	v.held[entry] = verify.NewVersion(entry.Path, entry.Mode.FileMode(), data)
	return v.held[entry], nil
}
