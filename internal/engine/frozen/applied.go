package frozen

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/text/patch"
	"github.com/nomarmy/nomarmy/verify"
)

// Patched freezes a patch on top of baseRef, which is also the trusted side. The default is
// HEAD, or else where HEAD left the default branch, if the patch applies only there.
func Patched(ctx context.Context, repo *git.Repo, store *git.Store, baseRef string, files []patch.File) (*Change, error) {
	base, err := repo.Commit(ctx, cmp.Or(baseRef, "HEAD"))
	if err != nil {
		return nil, err
	}
	c, err := patchedOn(ctx, repo, store, cmp.Or(baseRef, "HEAD"), base, files)
	if !errors.Is(err, patch.ErrDoesNotApply) {
		return c, err
	}
	if ends, endsErr := resolve(ctx, repo, store, baseRef, ""); endsErr == nil {
		if fork, forkErr := repo.MergeBase(ctx, ends.baseRef, ends.base, ends.head); forkErr == nil && fork != base {
			c, err = patchedOn(ctx, repo, store, ends.baseRef, fork, files)
		}
	}
	if errors.Is(err, patch.ErrDoesNotApply) {
		err = fmt.Errorf("%w: name the commit that it was made from with --base", err)
	}
	return c, err
}

func patchedOn(ctx context.Context, repo *git.Repo, store *git.Store, name string, base git.ID, files []patch.File) (*Change, error) {
	tree, err := store.TreeOf(base)
	if err != nil {
		return nil, err
	}
	// In a series of patches, a file's earlier versions are read as those of earlier commits are.
	series := git.Commit{ID: "the patch"}
	var leftOut []verify.Finding
	for _, file := range files {
		series.Message += file.Preamble + "\n"
		if file.Opaque {
			leftOut = append(leftOut, Unshown(file))
			continue
		}
		delta, err := applied(store, tree, file)
		if err != nil {
			return nil, err
		}
		edits := []git.Entry{delta.New}
		if file.OldPath != "" && file.OldPath != delta.New.Path && !file.Copied {
			edits = append(edits, git.Entry{Path: file.OldPath})
		}
		if tree, err = store.Edit(tree, edits); err != nil {
			return nil, err
		}
		series.Deltas = append(series.Deltas, delta)
	}
	c, err := onTopOf(ctx, repo, store, name, []git.ID{base}, tree, func(git.ID) ([]git.Commit, error) { return []git.Commit{series}, nil })
	if err == nil {
		c.LeftOut = leftOut
	}
	return c, err
}

// Unshown is the finding for a file whose content a patch does not show.
func Unshown(file patch.File) verify.Finding {
	return verify.Finding{
		Kind: verify.KindUnchecked, Level: verify.Review, Path: cmp.Or(file.NewPath, file.OldPath), Unscanned: true,
		Message: "not read: the patch has this file as binary data or a submodule",
	}
}

// applied stores one file's new version.
func applied(store *git.Store, tree git.ID, file patch.File) (delta git.Delta, err error) {
	name := cmp.Or(file.OldPath, file.NewPath)
	if delta.Old, err = store.Lookup(tree, name); err != nil {
		return delta, err
	}
	var old []byte
	switch exists := delta.Old.Mode != 0; {
	case exists != (file.OldPath != "") || delta.Old.Mode == git.ModeTree:
		return delta, fmt.Errorf("%w to %s, which is already there or is missing", patch.ErrDoesNotApply, name)
	case exists:
		if old, err = store.Blob(delta.Old.ID, verify.MaxFileBytes); err != nil {
			return delta, fmt.Errorf("%s: %w", name, err)
		}
	}
	data, err := file.Apply(old)
	delta.New.Path = cmp.Or(file.NewPath, name)
	if err != nil || file.NewPath == "" {
		return delta, err
	}
	delta.New.Mode = cmp.Or(delta.Old.Mode, git.ModeOf(0o644))
	if file.Mode != 0 {
		delta.New.Mode = git.ModeOf(file.Mode)
	}
	delta.New.ID, err = store.WriteBlob(data)
	return delta, err
}
