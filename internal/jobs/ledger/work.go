package ledger

import (
	"context"
	"os"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
)

const (
	// PatchFile and WorkFile hold a job's work in its folder, for people and for the next attempt.
	PatchFile, WorkFile = "change.patch", "work.gob"
	// JournalDir holds what a worker has done since those were written.
	JournalDir = "journal"
)

// SavedWork lays a job's saved work over its base.
func (l Ledger) SavedWork(ctx context.Context, store *git.Store, id string, base git.ID) (frozen.Start, error) {
	journal, err := frozen.ReadJournal(l.Store().Path(id, JournalDir))
	if err != nil {
		return frozen.Start{}, err
	}
	start, err := l.keptWork(ctx, store, id, base)
	if err != nil || journal == nil {
		return start, err
	}
	worked, masked, err := journal.Over(ctx, store, start)
	if err != nil {
		return frozen.Start{}, err
	}
	start, err = worked.Whole.AsStart(ctx)
	start.Masked = masked
	return start, err
}

func (l Ledger) keptWork(ctx context.Context, store *git.Store, id string, base git.ID) (frozen.Start, error) {
	tree, err := store.TreeOf(base)
	if err != nil {
		return frozen.Start{}, err
	}
	kept, err := os.ReadFile(l.Store().Path(id, WorkFile))
	if err != nil {
		return frozen.Start{Tree: tree}, UnlessGone(err)
	}
	return frozen.Resume(ctx, store, tree, kept)
}

// JobPatch returns a job's work, committed or not, as a patch against its base
// for git apply. Credentials in it are masked. It is empty if there was no work.
// For an active job, or one whose process died, it is the last checkpoint.
func (l Ledger) JobPatch(id string) ([]byte, error) {
	if _, err := l.Job(id); unlessDamaged(err) != nil {
		return nil, err
	}
	journal, err := frozen.ReadJournal(l.Store().Path(id, JournalDir))
	if err != nil {
		return nil, err
	}
	if journal != nil {
		return l.journalPatch(context.Background(), id, journal)
	}
	patch, err := os.ReadFile(l.Store().Path(id, PatchFile))
	return patch, UnlessGone(err)
}

func (l Ledger) journalPatch(ctx context.Context, id string, journal *frozen.Replay) ([]byte, error) {
	store, err := l.Git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	start, err := l.keptWork(ctx, store, id, journal.Base)
	if err != nil {
		return nil, err
	}
	worked, _, err := journal.Over(ctx, store, start)
	if err != nil {
		return nil, err
	}
	return worked.Whole.MaskedPatch(ctx)
}
