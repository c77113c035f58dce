package workplace

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// Resume starts from the work of an earlier job, which it carries over if that had another base.
func (w *Workplace) Resume(ctx context.Context, earlier *job.Record) error {
	// A commit has the exact bytes, while kept work has lost whatever looked like a credential.
	committed, err := w.Ledger.Git.Resolve(ctx, earlier.Tree+"^{tree}")
	if err != nil {
		return err
	}
	work := frozen.Start{Tree: committed[0]}
	if earlier.Commit == "" || committed[0] == "" || len(earlier.Ignored) > 0 {
		if work, err = w.Ledger.SavedWork(ctx, w.Store, earlier.ID, git.ID(earlier.Base)); err != nil {
			return err
		}
	}
	if from := earlier.Base; from != string(w.Base) {
		// The tests that the work was built on come along.
		if from == earlier.Frozen.Commit {
			from = earlier.Frozen.Base
		}
		if work.Tree, w.Conflicts, err = w.Carry(ctx, git.ID(from), work.Tree); err != nil {
			return err
		}
	}
	for _, file := range earlier.Conflicts {
		if data, _ := w.Store.FS(work.Tree).ReadFile(file); markers(data) > 0 && !slices.Contains(w.Conflicts, file) {
			w.Conflicts = append(w.Conflicts, file)
		}
	}
	w.Start, err = frozen.ResumeAt(ctx, w.Store, w.Base, work.Tree)
	w.Start.Masked, w.conflicted = work.Masked, work.Tree
	return err
}

// Carry lays what a tree adds to the commit from over the base.
func (w *Workplace) Carry(ctx context.Context, from, work git.ID) (tree git.ID, conflicts []string, err error) {
	if from, err = w.Store.TreeOf(from); err != nil {
		return "", nil, err
	}
	tree, err = w.Store.Carry(ctx, from, work, w.BaseTree)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok && tree != "" {
		return tree, conflict.Paths, nil
	}
	return tree, nil, err
}

func markers(text []byte) (count int) {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			count++
		}
	}
	return count
}

// Unresolved finds the conflicts that the worker left.
func (w *Workplace) Unresolved(change *frozen.Change) (findings []verify.Finding) {
	for _, file := range w.Conflicts {
		// A side that lacks the file reads as empty.
		base, _ := w.Store.FS(w.BaseTree).ReadFile(file)
		start, _ := w.Store.FS(w.conflicted).ReadFile(file)
		now, _ := w.Store.FS(change.Tree).ReadFile(file)
		finding := verify.Finding{Kind: verify.KindWorkerFailed, Level: verify.Blocked, Path: file, Message: "conflict markers are still in this file"}
		switch {
		case markers(now) > markers(base):
			findings = append(findings, finding)
		case bytes.Equal(now, start):
			finding.Level, finding.Message = verify.Review, "the new base and the earlier work disagree on this file, and the worker left it as it was"
			findings = append(findings, finding)
		}
	}
	return findings
}
