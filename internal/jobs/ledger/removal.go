package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/job"
)

// Sweep is [Ledger.RemoveJob] for many jobs.
func (l Ledger) Sweep(ctx context.Context, options job.SweepOptions) (job.SweepResult, error) {
	result := job.SweepResult{Removed: []string{}, Kept: map[string]string{}}
	jobs, unread := l.JobSummaries()
	// The oldest go first, since a continued job is safe only while its continuation can be looked up.
	for _, rec := range slices.Backward(jobs) {
		if rec.State.Active() || time.Since(rec.Ended) < options.OlderThan || options.Interrupted && rec.State == job.Finished {
			continue
		}
		if record, err := l.Job(rec.ID); err == nil && !options.Force && len(Incidents(record)) > 0 {
			result.Kept[rec.ID] = fmt.Sprintf("job %s stays: the trust map learns from its defects or its rejection", rec.ID)
		} else if err := l.RemoveJob(ctx, rec.ID, options); err == nil {
			result.Removed = append(result.Removed, rec.ID)
		} else if ctx.Err() != nil {
			return result, ctx.Err()
		} else {
			result.Kept[rec.ID] = err.Error()
		}
	}
	if options.DryRun {
		return result, unread
	}
	return result, errors.Join(unread, l.Store().RemoveUnborn())
}

// RemoveJob deletes an ended job's branch and record.
func (l Ledger) RemoveJob(ctx context.Context, id string, options job.SweepOptions) error {
	rec, err := l.OwnJob(id)
	if errors.Is(err, jobstore.ErrDamaged) && options.Force && !l.Store().Claimed(id) {
		rec = &job.Record{ID: id}
	} else if err != nil {
		return err
	}
	if rec.State.Active() {
		return fmt.Errorf("job %s is still %s: cancel it first", id, rec.State)
	}
	// A process that died as it committed has left a branch that the record does not name.
	branch := BranchPrefix + id
	tips, err := l.Git.Resolve(ctx, "refs/heads/"+branch)
	if err != nil {
		return err
	}
	tip := string(tips[0])
	if !options.Force {
		if err := l.requireMerged(ctx, rec, tip); err != nil {
			return fmt.Errorf("job %s stays: %w", id, err)
		}
	}
	if tip != "" {
		if checkout, err := l.Git.Checkout(ctx, branch); err != nil {
			return err
		} else if checkout != nil {
			return fmt.Errorf("job %s stays: %s is checked out at %s", id, branch, checkout.WorkTree)
		}
	}
	if options.DryRun {
		return nil
	}
	if err := l.leaveRun(rec); err != nil {
		return err
	}
	if tip != "" {
		if _, err := l.Git.Output(ctx, "update-ref", "-d", "refs/heads/"+branch, tip); err != nil {
			return err
		}
	}
	return l.Store().Remove(id)
}

// requireMerged fails unless the job's work, and whatever was added to its branch, lives elsewhere too.
func (l Ledger) requireMerged(ctx context.Context, rec *job.Record, tip string) error {
	if tip != "" && tip != rec.Commit {
		if err := l.RequireOnBranch(ctx, tip); err != nil {
			return err
		}
	}
	if next, err := l.Job(rec.ContinuedBy); err == nil && !next.Empty && l.requireMerged(ctx, next, "") == nil {
		return nil
	}
	if rec.Commit != "" && len(rec.Ignored) == 0 {
		return l.RequireOnBranch(ctx, rec.Commit)
	}
	patch, err := l.JobPatch(rec.ID)
	if len(patch) > 0 {
		return job.ErrUnmerged
	}
	return UnlessGone(err)
}

// RequireOnBranch fails unless a branch that is no job's has the commit.
func (l Ledger) RequireOnBranch(ctx context.Context, commit string) error {
	alone, err := l.Git.Line(ctx, "rev-list", "--max-count=1", commit, "--not",
		"--exclude="+BranchPrefix+"*", "--branches", "--exclude=*/"+BranchPrefix+"*", "--remotes", "--")
	if alone != "" || err != nil {
		return errors.Join(job.ErrUnmerged, err)
	}
	return nil
}

// leaveRun leaves the job's summary with its run, which goes on counting it.
func (l Ledger) leaveRun(rec *job.Record) error {
	if rec.RunID == "" {
		return nil
	}
	_, err := l.updateRun(rec.RunID, func(run *Run) error {
		run.Entry(rec.ID).Last = new(rec.Summary())
		return nil
	})
	return UnlessGone(err)
}
