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

	// Conflicts are the files in which that work and a new base disagree.
	Conflicts []string
	// conflicted is the tree that had them.
	conflicted git.ID

	box       sandbox.Sandbox
	leftovers frozen.Leftovers
	// bySetup holds the files that were there before the worker, and dropped those of its own that are not kept.
	bySetup, dropped map[string]bool
}

// Enter takes the worker's sandbox. What its set-up left there is not the worker's.
func (w *Workplace) Enter(ctx context.Context, box sandbox.Sandbox) (err error) {
	listed := &listedBox{Sandbox: box}
	w.box, w.bySetup = box, map[string]bool{}
	w.leftovers, err = frozen.Note(ctx, listed)
	for _, file := range listed.written {
		w.bySetup[file.Path] = true
	}
	if w.dropped == nil {
		w.dropped = map[string]bool{}
	}
	return err
}

// Save freezes and keeps what the worker left.
func (w *Workplace) Save(ctx context.Context) (*frozen.Worked, error) {
	return w.saveWork(ctx, w.Store)
}

// Rescue is Save after a fault: an interrupt, which from a terminal also ends the git process
// behind the job's own store, or a full disk. Where one of the temporary and the state folder
// has no room, the other stands in for it.
func (w *Workplace) Rescue(ctx context.Context) error {
	err := w.saveAside(ctx, os.TempDir())
	if unkept, ok := errors.AsType[unkept](err); ok {
		spare := filepath.Join(os.TempDir(), "nomarmy-"+w.Job+".patch")
		if atomicfile.Write(spare, unkept.patch, 0o600) == nil {
			return fmt.Errorf("%w\nThe work is in %s instead, for git apply", err, spare)
		}
	} else if err != nil && w.saveAside(ctx, w.Ledger.Store().Path(w.Job)) == nil {
		return nil
	}
	return err
}

// unkept is the error for a patch that the state folder did not take.
type unkept struct {
	error
	patch []byte
}

// The pause between updates grows with their cost, but leaves time for one within the two seconds that a kill may lose.
const shortestPause, longestPause = 500 * time.Millisecond, time.Second

// Checkpoint saves the work as it grows, until ctx ends.
func (w *Workplace) Checkpoint(ctx context.Context) {
	journal := frozen.Journal{
		Dir: w.Ledger.Store().Path(w.Job, ledger.JournalDir), Store: w.Store, Base: w.Base, Start: w.Start.Tree, Files: w.box, Leftovers: w.leftovers,
	}
	for pause := shortestPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		behind, _ := journal.Update(context.WithoutCancel(ctx)) // the next update, or the final save, makes up for a failure
		took := time.Since(began)
		pause = max(shortestPause-took, min(10*took, longestPause-took))
		if behind {
			pause = 0
		}
	}
}

// saveAside has a store of its own, in folder.
func (w *Workplace) saveAside(ctx context.Context, folder string) error {
	store, err := w.Ledger.Git.NewStoreIn(ctx, folder)
	if err != nil {
		return err
	}
	// A full state folder must not stop a rescue. What a kill then leaves is for Clean.
	disown, _ := w.Ledger.Store().Adopt(w.Job, store.Dir())
	defer disown()
	defer store.Close()
	if err := store.Share(w.Store); err != nil {
		return err
	}
	_, err = w.saveWork(ctx, store)
	return err
}

func (w *Workplace) saveWork(ctx context.Context, store *git.Store) (*frozen.Worked, error) {
	listed := &listedBox{Sandbox: w.box}
	worked, err := frozen.Work(ctx, store, w.Base, w.Start.Tree, listed, w.leftovers)
	if err != nil {
		return nil, err
	}
	err = w.keep(ctx, worked.Whole)
	w.noteDropped(listed.written, worked.Whole)
	return worked, err
}

// keep writes the work once for the next attempt, and once for people. They replace the journal.
func (w *Workplace) keep(ctx context.Context, change *frozen.Change) error {
	work, err := change.Keep(ctx)
	if err != nil {
		return err
	}
	patch, err := change.MaskedPatch(ctx)
	if err != nil {
		return err
	}
	jobs := w.Ledger.Store()
	if err := cmp.Or(
		atomicfile.Write(jobs.Path(w.Job, ledger.WorkFile), work, 0o600),
		atomicfile.Write(jobs.Path(w.Job, ledger.PatchFile), patch, 0o600),
	); err != nil {
		return unkept{fmt.Errorf("cannot keep the work in the state folder: %w", err), patch}
	}
	// A part of the journal would undo later edits, so it goes at once.
	replaced := jobs.Path(w.Job, "."+ledger.JournalDir)
	return errors.Join(ledger.UnlessGone(os.Rename(jobs.Path(w.Job, ledger.JournalDir), replaced)), os.RemoveAll(replaced))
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
