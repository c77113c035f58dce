// Package workplace keeps a worker's files safe, since a sandbox's die with the process that owns it.
package workplace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A Workplace is where one job's worker starts, and what it leaves.
type Workplace struct {
	Ledger ledger.Ledger
	Job    string
	Store  *git.Store
	// Start is BaseTree, or the work of the job that this one continues.
	Base, BaseTree git.ID
	Start          frozen.Start

	box       sandbox.Sandbox
	leftovers frozen.Leftovers
}

// Resume starts from the work of an earlier job.
func (w *Workplace) Resume(ctx context.Context, earlier *job.Record) error {
	// A commit has the exact bytes, while kept work has lost whatever looked like a credential.
	committed, err := w.Ledger.Git.Resolve(ctx, earlier.Tree+"^{tree}")
	if err != nil {
		return err
	}
	if committed[0] != "" {
		w.Start, err = frozen.ResumeAt(ctx, w.Store, w.Base, committed[0])
		return err
	}
	kept, err := os.ReadFile(w.Ledger.Store().Path(earlier.ID, ledger.WorkFile))
	if err != nil {
		return ledger.UnlessGone(err)
	}
	w.Start, err = frozen.Resume(ctx, w.Store, w.BaseTree, kept)
	return err
}

// Enter takes the worker's sandbox. What its set-up left there is not the worker's.
func (w *Workplace) Enter(ctx context.Context, box sandbox.Sandbox) (err error) {
	w.box = box
	w.leftovers, err = frozen.Note(ctx, box)
	return err
}

// Save freezes and keeps what the worker left.
func (w *Workplace) Save(ctx context.Context) (*frozen.Change, error) {
	return w.saveWork(ctx, w.Store, "")
}

// Rescue is Save after a fault: an interrupt, which from a terminal also ends the git process
// behind the job's own store, or a full disk. Where one of the temporary and the state folder
// has no room, the other stands in for it.
func (w *Workplace) Rescue(ctx context.Context) error {
	_, err := w.saveAside(ctx, os.TempDir(), "")
	if unkept, ok := errors.AsType[unkept](err); ok {
		spare := filepath.Join(os.TempDir(), "nomarmy-"+w.Job+".patch")
		if atomicfile.Write(spare, unkept.patch, 0o600) == nil {
			return fmt.Errorf("%w\nThe work is in %s instead, for git apply", err, spare)
		}
	} else if err != nil {
		if _, again := w.saveAside(ctx, w.Ledger.Store().Path(w.Job), ""); again == nil {
			return nil
		}
	}
	return err
}

// unkept is the error for a patch that the state folder did not take.
type unkept struct {
	error
	patch []byte
}

// Checkpoint saves the work as it grows. It takes at most a twentieth of the time, whatever the work's size.
func (w *Workplace) Checkpoint(ctx context.Context) {
	var saved git.ID
	for pause := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		// Files may change while they are read. The next attempt, or the final one, makes up for that.
		if tree, err := w.saveAside(context.WithoutCancel(ctx), os.TempDir(), saved); err == nil {
			saved = tree
		}
		pause = max(time.Second, 20*time.Since(began))
	}
}

// saveAside has a store of its own, so that no draft is published with the commit.
func (w *Workplace) saveAside(ctx context.Context, folder string, saved git.ID) (git.ID, error) {
	store, err := w.Ledger.Git.NewStoreIn(ctx, folder)
	if err != nil {
		return "", err
	}
	// A full state folder must not stop a rescue. What a kill then leaves is for Clean.
	disown, _ := w.Ledger.Store().Adopt(w.Job, store.Dir())
	defer disown()
	defer store.Close()
	if err := store.Share(w.Store); err != nil {
		return "", err
	}
	change, err := w.saveWork(ctx, store, saved)
	if err != nil {
		return "", err
	}
	return change.Tree, nil
}

// saveWork freezes the worker's files, and keeps them unless they are the tree that is saved already.
func (w *Workplace) saveWork(ctx context.Context, store *git.Store, saved git.ID) (*frozen.Change, error) {
	change, err := frozen.Work(ctx, store, w.Base, w.Start.Tree, w.box, w.leftovers)
	if err != nil || change.Tree == saved {
		return change, err
	}
	return change, w.keep(ctx, change)
}

// keep writes the work once for the next attempt, and once for people.
func (w *Workplace) keep(ctx context.Context, change *frozen.Change) error {
	work, err := change.Keep(ctx)
	if err != nil {
		return err
	}
	patch, err := change.MaskedPatch(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(
		atomicfile.Write(w.Ledger.Store().Path(w.Job, ledger.WorkFile), work, 0o600),
		atomicfile.Write(w.Ledger.Store().Path(w.Job, ledger.PatchFile), patch, 0o600),
	); err != nil {
		return unkept{fmt.Errorf("cannot keep the work in the state folder: %w", err), patch}
	}
	return nil
}

// KeepInherited saves continued work as this job's too, so that it is whole wherever it is stopped.
func (w *Workplace) KeepInherited(ctx context.Context) error {
	if w.Start.Tree == w.BaseTree {
		return nil
	}
	change, err := frozen.Between(ctx, w.Store, w.Base, w.Start.Tree)
	if err != nil {
		return err
	}
	return w.keep(ctx, change)
}

// LeftMasks finds the files in which continued work still has a mask for what it once said.
func LeftMasks(change *frozen.Change) (findings []verify.Finding) {
	masks := func(v *verify.Version) int {
		if v == nil {
			return 0
		}
		return strings.Count(v.Path, frozen.Mask) + bytes.Count(v.Data, []byte(frozen.Mask))
	}
	for _, f := range change.Files {
		if masks(f.New) > masks(f.Old) {
			findings = append(findings, verify.Finding{
				Kind: verify.KindWorkerFailed, Level: verify.Review, Path: f.Path,
				Message: "a mask still stands where the earlier job wrote what looked like a credential",
			})
		}
	}
	return findings
}
