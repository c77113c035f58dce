package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/frozen"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/ledger"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A workplace is a worker's sandbox, after its set-up.
type workplace struct {
	sandbox.Sandbox
	leftovers frozen.Leftovers
}

// work runs the worker. It returns the worker's words, and but for a scout, what it left, frozen and saved.
func (j *jobRun) work(ctx context.Context) (said string, change *frozen.Change, err error) {
	if err := j.awaitTurn(ctx); err != nil {
		return "", nil, err
	}
	err = j.inWorkplace(ctx, func(place workplace) error {
		said, err = j.assign(ctx, place)
		if j.leaveQueue(); j.Mode.ReadOnly() {
			return err
		}
		// Nothing that went wrong so far may lose the work.
		var saveErr error
		if ctx.Err() == nil {
			change, saveErr = j.saveWork(context.WithoutCancel(ctx), j.store, place, "")
		}
		if ctx.Err() != nil {
			// A terminal's interrupt also ends the git process behind the job's own store.
			if _, saveErr = j.saveAside(context.WithoutCancel(ctx), place, ""); saveErr != nil {
				j.record.Error = "its last edits could not be saved: " + saveErr.Error() + "; "
			}
			return ctx.Err()
		}
		return errors.Join(err, saveErr)
	})
	return said, change, err
}

func (j *jobRun) inWorkplace(ctx context.Context, use func(workplace) error) error {
	needs, err := j.repo.compose(j.store.FS(j.start.Tree), j.contract, j.grant)
	if err != nil {
		return err
	}
	j.noteUncredentialed("for the worker", needs)
	environment, err := j.repo.prepare(ctx, needs.Recipe)
	if err != nil {
		return fmt.Errorf("a worker needs a sandbox: %w", err)
	}
	defer environment.release()
	spec := sandboxSpec(needs)
	spec.Diff = j.start.Diff
	if spec.Base, err = frozen.Snapshot(ctx, j.store, j.baseTree); err != nil {
		return err
	}
	box, err := environment.Start(ctx, spec)
	if err != nil {
		return err
	}
	defer box.Close()
	// The worker may be there to mend a set-up that fails, so its status is left to verification.
	for _, script := range slices.Concat(needs.Setup, j.contract.Environment.Setup) {
		if _, err := box.Run(ctx, sandbox.Command{Script: script, Timeout: j.plan.Profile.CommandTimeout()}); err != nil {
			return err
		}
	}
	leftovers, err := frozen.Note(ctx, box)
	if err != nil {
		return err
	}
	return use(workplace{box, leftovers})
}

// assign gives the worker its brief, within the job's and the run's limits.
func (j *jobRun) assign(ctx context.Context, place workplace) (said string, err error) {
	allowed, err := j.awaitAllowance(ctx)
	if err != nil {
		return "", err
	}
	j.progress("the worker is working")
	limit := min(cmp.Or(j.Timeout, 30*time.Minute), allowed.time)
	working, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was stopped at its time limit of %s", limit.Round(time.Millisecond)))
	var checkpoints sync.WaitGroup
	if !j.Mode.ReadOnly() {
		checkpoints.Go(func() { j.checkpoint(working, place) })
	}
	result, workErr := j.Worker.Work(working, Assignment{
		Brief: secrets.Redact(j.brief.String()), Sandbox: place.Sandbox, ReadOnly: j.Mode.ReadOnly(), MaxUSD: allowed.usd,
	})
	if workErr != nil {
		message := "the worker failed: " + cmp.Or(context.Cause(working), workErr).Error()
		j.findings = append(j.findings, verify.Finding{Kind: verify.KindWorkerFailed, Level: verify.Review, Message: message})
	}
	stop()
	checkpoints.Wait()
	j.record.Usage, j.record.HostTools, j.record.WorkerReport = result.Usage, result.HostTools, secrets.Tail([]byte(result.Report))
	return result.Report, j.account(func(run *ledger.Run) error {
		entry := run.Entry(j.record.ID)
		entry.Held, entry.Spent = 0, result.Usage.USD
		return nil
	})
}

// checkpoint saves the work as it grows, since a sandbox's files die with this
// process. It takes at most a twentieth of the time, whatever the work's size.
func (j *jobRun) checkpoint(ctx context.Context, place workplace) {
	var saved git.ID
	for pause := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		// Files may change while they are read. The next attempt, or the final one, makes up for that.
		if tree, err := j.saveAside(context.WithoutCancel(ctx), place, saved); err == nil {
			saved = tree
		}
		pause = max(time.Second, 20*time.Since(began))
	}
}

// saveAside has a store of its own, so that no draft is published with the commit.
func (j *jobRun) saveAside(ctx context.Context, place workplace, saved git.ID) (git.ID, error) {
	store, err := j.repo.git.NewStore(ctx)
	if err != nil {
		return "", err
	}
	disown, err := j.repo.jobs().Adopt(j.record.ID, store.Dir())
	defer disown()
	defer store.Close()
	if err := errors.Join(err, store.Share(j.store)); err != nil {
		return "", err
	}
	change, err := j.saveWork(ctx, store, place, saved)
	if err != nil {
		return "", err
	}
	return change.Tree, nil
}

// saveWork freezes the worker's files, and keeps them unless they are the tree that is saved already.
func (j *jobRun) saveWork(ctx context.Context, store *git.Store, place workplace, saved git.ID) (*frozen.Change, error) {
	change, err := frozen.Work(ctx, store, j.base, j.start.Tree, place.Sandbox, place.leftovers)
	if err != nil || change.Tree == saved {
		return change, err
	}
	return change, j.keep(ctx, change)
}

// keep writes the work once for the next attempt, and once for people.
func (j *jobRun) keep(ctx context.Context, change *frozen.Change) error {
	work, err := change.Keep(ctx)
	if err != nil {
		return err
	}
	patch, err := change.MaskedPatch(ctx)
	if err != nil {
		return err
	}
	return errors.Join(
		atomicfile.Write(j.repo.jobs().Path(j.record.ID, workFile), work, 0o600),
		atomicfile.Write(j.repo.jobs().Path(j.record.ID, patchFile), patch, 0o600),
	)
}

// keepInherited saves continued work as this job's too, so that it is whole wherever it is stopped.
func (j *jobRun) keepInherited(ctx context.Context) error {
	if j.start.Tree == j.baseTree {
		return nil
	}
	change, err := frozen.Between(ctx, j.store, j.base, j.start.Tree)
	if err != nil {
		return err
	}
	return j.keep(ctx, change)
}

func (j *jobRun) progress(step string) {
	if j.repo.options.Progress(step); j.Progress != nil {
		j.Progress(step)
	}
}
