package frozen

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/sandbox"
)

// throwawayVersion goes up when a cached git folder of an older build would not do.
const throwawayVersion = 1

// A checkedOut environment starts sandboxes whose tree is a clean checkout of a throwaway repository.
type checkedOut struct {
	sandbox.Environment
	repo *git.Throwaway
	tag  string
}

// CheckOut returns an environment for sandboxes whose Base is the [Snapshot] of the commit base. In each of them, that
// tree and the Diff are the two commits of a repository, and the files are as its attributes have them checked out.
func CheckOut(ctx context.Context, environment sandbox.Environment, store *git.Store, base git.ID) (sandbox.Environment, error) {
	tree, err := store.TreeOf(base)
	if err != nil {
		return nil, err
	}
	c := checkedOut{Environment: environment, tag: store.NearestTag(ctx, base)}
	c.repo, err = store.NewThrowaway(ctx, tree, c.tag)
	return c, err
}

type repository struct {
	repo *git.Throwaway
	id   string
}

func (r repository) ID() string { return r.id }

func (r repository) Walk(ctx context.Context, visit func(sandbox.File) error) error {
	return r.repo.Walk(ctx, func(entry git.Entry, data []byte) error { return visit(laidOut(git.File{Entry: entry, Data: data})) })
}

func laidOut(file git.File) sandbox.File {
	return sandbox.File{Path: file.Path, Mode: file.Mode.FileMode(), Data: file.Data}
}

func (c checkedOut) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	var written []git.File
	for _, file := range spec.Diff.Write {
		entry := git.Entry{Path: file.Path, Mode: git.ModeOf(file.Mode)}
		if file.Mode.IsDir() {
			entry.Mode = git.ModeTree
		}
		written = append(written, git.File{Entry: entry, Data: file.Data})
	}
	variant, err := c.repo.Commit(ctx, spec.Diff.Remove, written)
	if err != nil {
		return nil, fmt.Errorf("commit the tree for the sandbox: %w", err)
	}
	remove := spec.Diff.Remove
	spec.Dated = func(base, laid time.Time) sandbox.Diff {
		diff := sandbox.Diff{Remove: remove}
		for _, file := range variant.Files {
			diff.Write = append(diff.Write, laidOut(file))
		}
		diff.Write = append(diff.Write, laidOut(variant.Index(base, laid)))
		return diff
	}
	spec.Diff = spec.Dated(time.Time{}, time.Time{})
	spec.Base = repository{c.repo, fmt.Sprintf("%s-git%d-%.8x", spec.Base.ID(), throwawayVersion, sha256.Sum256([]byte(c.tag)))}
	box, err := c.Environment.Start(ctx, spec)
	switch box := box.(type) {
	case nil:
		return nil, err
	case sandbox.Engine:
		return engineBox{box}, err
	case sandbox.Network:
		return networkBox{box}, err
	}
	return plainBox{box}, err
}

// These hide the git folder from Changes, and keep all that their sandbox can do.
type (
	plainBox   struct{ sandbox.Sandbox }
	networkBox struct{ sandbox.Network }
	engineBox  struct{ sandbox.Engine }
)

func (b plainBox) Changes(ctx context.Context) (sandbox.Changes, error) {
	inGit := func(path string) bool { return path == git.Dir || strings.HasPrefix(path, git.Dir+"/") }
	changes, err := b.Sandbox.Changes(ctx)
	changes.Written = slices.DeleteFunc(changes.Written, func(entry sandbox.Entry) bool { return inGit(entry.Path) })
	changes.Removed = slices.DeleteFunc(changes.Removed, inGit)
	return changes, err
}

func (b networkBox) Changes(ctx context.Context) (sandbox.Changes, error) {
	return plainBox{b.Network}.Changes(ctx)
}

func (b engineBox) Changes(ctx context.Context) (sandbox.Changes, error) {
	return plainBox{b.Engine}.Changes(ctx)
}
