package nomarmy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nomarmy/nomarmy/internal/jobstore"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// A Job is a task for a worker.
type Job struct {
	Task string
	// Acceptance lists what has to be true of the result.
	Acceptance []string
	// Mode defaults to [job.ModeScout] for a review, else the role's, else [job.ModeImplement].
	Mode job.Mode

	// Agent names one of the operator's agents, and Role one of the army's
	// roles. Give at most one. The job waits in that agent's queue.
	Agent, Role string
	// Model replaces the role's and the agent's.
	Model string
	// Worker, if set, does the work, in the named agent's place if there is one.
	Worker Worker

	// Base is the commit that the work starts from. The default is HEAD.
	Base   string
	Verify verify.Options
	// Stakes default to normal. A judge that reads the task may raise them.
	Stakes job.Stakes
	// Timeout limits the worker. The default is 30 minutes.
	Timeout time.Duration

	// ContinueFrom names an ended job. This one starts with its work and its
	// findings, and by default has its task, criteria, profile and stakes.
	ContinueFrom string
	// Reviews names the job whose commit a scout is to review.
	Reviews string
	// RunID names the run whose limits apply.
	RunID string

	// Progress, if set, is told of this job's long steps, beside Options.Progress. Calls may overlap.
	Progress func(step string)
}

// Run has a worker do a task in a sandbox, judges the result as [Repo.Verify]
// does, and commits it to the new branch agent/ID unless it is blocked. The
// rules are read from the checkout before the worker starts.
//
// Once the job has started, its record is returned along with any error.
func (r *Repo) Run(ctx context.Context, request Job) (*job.Record, error) {
	run, err := r.enlist(ctx, request)
	if err != nil {
		return nil, err
	}
	return run.record, run.complete(ctx)
}

// Start is [Repo.Run] without the wait: it returns the ID of the job once that
// is admitted. The job goes on in this process until it ends, or ctx does.
func (r *Repo) Start(ctx context.Context, request Job) (id string, err error) {
	run, err := r.enlist(ctx, request)
	if err != nil {
		return "", err
	}
	id = run.record.ID
	go func() { _ = run.complete(ctx) }() // the record has the error
	return id, nil
}

// Wait returns a job's record once the job has ended, whichever process has it.
// The end of ctx leaves the job alone.
func (r *Repo) Wait(ctx context.Context, id string) (*job.Record, error) {
	return r.ledger.Wait(ctx, id)
}

// Cancel stops a job, whichever process has it, and waits until its work is
// saved. A job that has already ended stays as it is.
func (r *Repo) Cancel(ctx context.Context, id string) (*job.Record, error) {
	return r.ledger.Cancel(ctx, id)
}

// enlist admits a job, and gives it its record and its places in the run and the queue.
func (r *Repo) enlist(ctx context.Context, request Job) (_ *jobRun, err error) {
	// The store outlives ctx, so that an interrupted worker's files can still be saved.
	store, err := r.git.NewStore(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	j := &jobRun{Job: request, repo: r, store: store}
	defer func() {
		if err != nil {
			j.release()
		}
	}()
	if err := j.admit(j.meter.Watch(ctx), r); err != nil {
		return nil, err
	}
	if j.claim, err = r.ledger.Store().Create(); err != nil {
		return nil, err
	}
	j.record.ID, j.place.Job = j.claim.ID, j.claim.ID
	if err := j.enter(); err != nil {
		return nil, errors.Join(err, r.ledger.Store().Remove(j.record.ID))
	}
	return j, nil
}

func (j *jobRun) enter() (err error) {
	if _, err := j.repo.ledger.Store().Adopt(j.record.ID, j.store.Dir()); err != nil {
		return err
	}
	if j.Agent != "" {
		if j.ticket, err = j.repo.options.queue(j.Agent).Join(); err != nil {
			return err
		}
		j.record.State = job.Queued
	}
	if err := j.account().Open(j.meter.Usage().USD); err != nil {
		return err
	}
	return j.save()
}

var errCancelled = fmt.Errorf("it was cancelled (%w)", context.Canceled)

// complete takes an enlisted job to its end, and records how that went.
func (j *jobRun) complete(ctx context.Context) error {
	defer j.release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func(store jobstore.Store[job.Record], id string) {
		if store.AwaitStop(ctx, id) == nil {
			cancel(errCancelled)
		}
	}(j.repo.ledger.Store(), j.record.ID)

	state, err := job.Finished, j.carryOut(j.meter.Watch(ctx))
	if err != nil {
		if state = job.Failed; ctx.Err() != nil {
			state, err = job.Interrupted, context.Cause(ctx)
		}
		j.record.Verdict, j.record.Error = "", secrets.Redact(j.record.Error+err.Error())
	}
	j.record.State, j.record.Ended = state, time.Now().UTC()
	return errors.Join(err, j.pay(), j.repo.ledger.TellOthers(j.record), j.save())
}

func (j *jobRun) save() error { return j.repo.ledger.Store().Save(j.record.ID, j.record) }

// release frees all that the job holds. What it cannot remove is only scratch.
func (j *jobRun) release() {
	j.leaveQueue()
	_ = j.store.Close()
	if j.claim != nil {
		_ = j.repo.ledger.Store().Tidy(j.claim.ID)
		_ = j.claim.Release()
	}
}
