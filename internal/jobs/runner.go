// Package jobs takes a job from its admission, through its worker and its verification, to its commit.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nomarmy/nomarmy/internal/engine/pipeline"
	"github.com/nomarmy/nomarmy/internal/engine/progress"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/engine/validators"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
)

// A Runner runs the jobs of one repository.
type Runner struct {
	Git        *git.Repo
	Rules      rules.Source
	Validators *validators.Validators
	Pipeline   *pipeline.Pipeline
	Ledger     ledger.Ledger
	ConfigDir  string
	Progress   func(step string)
}

// Run takes a job to its end. Once the job has started, its record is returned along with any error.
func (r *Runner) Run(ctx context.Context, request job.Request) (*job.Record, error) {
	run, err := r.enlist(ctx, request)
	if err != nil {
		return nil, err
	}
	return run.record, run.complete(ctx)
}

// Start returns a job's ID once it is admitted. The job goes on until it ends, or ctx does.
func (r *Runner) Start(ctx context.Context, request job.Request) (id string, err error) {
	run, err := r.enlist(ctx, request)
	if err != nil {
		return "", err
	}
	id = run.record.ID
	go func() { _ = run.complete(ctx) }() // the record has the error
	return id, nil
}

// enlist admits a job, and gives it its record and its places in the run and the queue.
func (r *Runner) enlist(ctx context.Context, request job.Request) (_ *jobRun, err error) {
	// The store outlives ctx, so that an interrupted worker's files can still be saved.
	store, err := r.Git.NewStore(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	j := &jobRun{Request: request, runner: r, store: store}
	defer func() {
		if err != nil {
			j.release()
		}
	}()
	if err := j.admit(j.meter.Watch(ctx), r); err != nil {
		return nil, err
	}
	if j.claim, err = r.Ledger.Store().Create(r.Git.CommonDir); err != nil {
		return nil, err
	}
	j.record.ID, j.place.Job, j.log = j.claim.ID, j.claim.ID, r.Ledger.NewLog(j.claim.ID, &j.meter)
	if err := j.enter(); err != nil {
		return nil, errors.Join(err, r.Ledger.Store().Remove(j.record.ID))
	}
	return j, nil
}

func (j *jobRun) enter() error {
	if _, err := j.runner.Ledger.Store().Adopt(j.record.ID, j.store.Dir()); err != nil {
		return err
	}
	if err := j.joinQueue(); err != nil {
		return err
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
	}(j.runner.Ledger.Store(), j.record.ID)

	state, err := job.Finished, j.carryOut(progress.With(j.meter.Watch(ctx), j.hear))
	if err != nil {
		state = job.Failed
		if ctx.Err() != nil {
			state, err = job.Interrupted, context.Cause(ctx)
		}
		j.record.Verdict, j.record.Error = "", secrets.Redact(j.record.Error+err.Error())
	}
	j.record.State, j.record.Ended = state, time.Now().UTC()
	return errors.Join(err, j.pay(), j.runner.Ledger.TellOthers(j.record), j.save())
}

// save writes the record. Only a finished job has a verdict.
func (j *jobRun) save() error {
	record := *j.record
	if record.State != job.Finished {
		record.Verdict = ""
	}
	return j.runner.Ledger.Store().Save(record.ID, &record)
}

// release frees all that the job holds. What it cannot remove is only scratch.
func (j *jobRun) release() {
	j.leaveQueue()
	_ = j.store.Close()
	if j.claim != nil {
		_ = j.runner.Ledger.Store().Tidy(j.claim.ID)
		_ = j.claim.Release()
	}
}
