package frozen

import (
	"context"
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
)

// maxHistoryBytes is how much of the versions that later commits replaced is held at once.
const maxHistoryBytes = 32 << 20

func (c *Change) readCommits(ctx context.Context, commits []git.Commit) error {
	if len(commits) > maxCommits {
		return fmt.Errorf("the change has more than %d commits: check that the base is the right one", maxCommits)
	}
	final := map[git.ID]bool{}
	for _, entry := range c.entries {
		final[entry.ID] = true
	}
	history, screening := &versions{store: c.Store, budget: maxBytes}, false
	for _, commit := range commits {
		kept := verify.Commit{ID: string(commit.ID), Message: commit.Message}
		for _, delta := range commit.Deltas {
			if delta.New.Mode == 0 || delta.New.Mode == git.ModeSubmodule || final[delta.New.ID] {
				continue
			}
			if history.budget < maxBytes-maxHistoryBytes {
				history, screening = &versions{store: c.Store, budget: maxBytes}, true
			}
			files, err := history.compare(ctx, []git.Delta{delta})
			if err != nil {
				return err
			}
			if !screening || c.mayLeak(ctx, files[0]) {
				kept.Superseded = append(kept.Superseded, files[0])
			}
		}
		c.Commits = append(c.Commits, kept)
	}
	return nil
}

// mayLeak reports whether the secret scan has anything to say of a file.
func (c *Change) mayLeak(ctx context.Context, file *verify.File) bool {
	empty, err := c.Store.EmptyTree()
	if err != nil || file.New.Unread != nil {
		return true
	}
	findings, err := checks.Secrets().Run(ctx, &verify.Change{Files: []*verify.File{file}, Old: c.Store.FS(empty)})
	return err != nil || slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Level > verify.Info })
}

// readStaged keeps the staged versions that the working tree has replaced, since git commit would record them.
func (c *Change) readStaged(ctx context.Context, work git.WorkTree) (err error) {
	var replaced []git.Delta
	for _, delta := range work.Staged {
		now, err := c.Store.Lookup(work.Tree, delta.New.Path)
		if err != nil {
			return err
		}
		if now.Mode != 0 && now.ID == delta.New.ID {
			continue
		}
		replaced = append(replaced, delta)
		if now.Mode == 0 && delta.Old.Mode == 0 || now.ID == delta.Old.ID {
			c.LeftOut = append(c.LeftOut, verify.Finding{
				Kind: verify.KindUnchecked, Level: verify.Review, Path: delta.New.Path,
				Message: "an edit is staged that the working file no longer has, and git commit would record it: check it with --staged, or unstage it",
			})
		}
	}
	c.Staged, err = c.versions.compare(ctx, replaced)
	return err
}
