package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Checkout opens the worktree that has a branch checked out. It gives nil if none has.
func (r *Repo) Checkout(ctx context.Context, branch string) (*Repo, error) {
	out, err := r.Output(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	for block := range strings.SplitSeq(string(out), "\n\n") {
		if lines := strings.Split(block, "\n"); slices.Contains(lines, "branch refs/heads/"+branch) {
			return Open(ctx, strings.TrimPrefix(lines[0], "worktree "))
		}
	}
	return nil, r.refuseRebase(branch)
}

// refuseRebase finds a branch that is in use although its worktree's HEAD is detached.
func (r *Repo) refuseRebase(branch string) error {
	gitDirs := []string{r.CommonDir}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.CommonDir, "worktrees", entry.Name()))
	}
	for _, dir := range gitDirs {
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := os.ReadFile(filepath.Join(dir, state, "head-name")); strings.TrimSpace(string(name)) == "refs/heads/"+branch {
				return fmt.Errorf("%s is being rebased: finish that first", branch)
			}
		}
	}
	return nil
}

// RequireClean refuses a checkout with changes to tracked files.
func (r *Repo) RequireClean(ctx context.Context) error {
	store, err := r.NewStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	_, deltas, err := store.uncommitted(ctx)
	if err != nil {
		return err
	}
	_, err = r.Output(ctx, "diff-index", "--cached", "--quiet", "HEAD", "--")
	if Exited(err, 1) || slices.ContainsFunc(deltas, func(d Delta) bool { return d.Old.Mode != 0 }) {
		return fmt.Errorf("the checkout at %s has uncommitted changes: commit or stash them, or name a branch that is not checked out", r.WorkTree)
	}
	return err
}

// uncommitted gives the checkout, and how it differs from its HEAD.
func (s *Store) uncommitted(ctx context.Context) (work WorkTree, deltas []Delta, err error) {
	var head ID
	if work, err = s.FreezeWorkTree(ctx); err == nil {
		head, err = s.TreeOf(work.Head)
	}
	if err == nil && head != work.Tree {
		deltas, err = s.Diff(ctx, head, work.Tree)
	}
	return work, deltas, err
}

// FastForward moves the checkout to commit, which changes paths. It runs no
// hook or filter, and overwrites no untracked or ignored file.
func (r *Repo) FastForward(ctx context.Context, commit ID, paths []string) error {
	out, err := r.Feed(ctx, terminated(paths), "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return err
	}
	for items := strings.Split(string(out), "\x00"); len(items) >= 3; items = items[3:] {
		if filter := items[2]; filter != "unspecified" && filter != "unset" {
			return fmt.Errorf("%s needs the filter %s, and nomArmy runs none: integrate into a branch that is not checked out", items[0], filter)
		}
	}
	command, err := r.unfiltered(ctx)
	if err == nil {
		_, err = command.Output(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--commit", "--no-autostash", "--no-overwrite-ignore", string(commit))
	}
	return err
}
