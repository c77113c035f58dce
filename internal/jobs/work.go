package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/progress"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// work runs the worker. It returns the worker's words, and but for a scout, what it left, frozen and saved.
func (j *jobRun) work(ctx context.Context) (said string, change *frozen.Worked, err error) {
	if err := j.awaitTurn(ctx); err != nil {
		return "", nil, err
	}
	j.log.Tell(job.Event{Kind: job.EventStep, Text: "preparing the sandbox"})
	err = j.verification.WithSandbox(ctx, j.store, j.place.Base, j.place.Start, func(box sandbox.Sandbox) error {
		if err := j.place.Enter(ctx, box); err != nil {
			return err
		}
		said, err = j.assign(ctx, box)
		j.leaveQueue()
		if j.Mode.ReadOnly() {
			return err
		}
		// Nothing that went wrong so far may lose the work.
		var saveErr error
		if ctx.Err() == nil {
			change, saveErr = j.place.Save(context.WithoutCancel(ctx))
		}
		if ctx.Err() == nil && saveErr == nil {
			return err
		}
		lost := j.place.Rescue(context.WithoutCancel(ctx))
		if lost != nil && ctx.Err() != nil {
			j.record.Error = "its last edits could not be saved: " + lost.Error() + "; "
		}
		return cmp.Or(ctx.Err(), errors.Join(err, cmp.Or(lost, saveErr)))
	})
	return said, change, err
}

// assign gives the worker its brief, within the job's and the run's limits.
func (j *jobRun) assign(ctx context.Context, box sandbox.Sandbox) (said string, err error) {
	allowed, err := j.account().Await(ctx)
	if err != nil {
		return "", err
	}
	j.progress(ctx, "the worker is working")
	limit, began := min(j.timeLeft(), allowed.Time), time.Now()
	working, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was stopped at its time limit of %s", limit.Round(time.Millisecond)))
	var checkpoints sync.WaitGroup
	if !j.Mode.ReadOnly() {
		checkpoints.Go(func() { j.place.Checkpoint(working) })
	}
	assignment := job.Assignment{
		Brief: secrets.Redact(j.brief.String()), Sandbox: box, ReadOnly: j.Mode.ReadOnly(), MaxUSD: allowed.USD, Observe: j.log.Tell,
		Mask: func(output string) string { return j.log.Mask(j.baseMasker.MaskOutput(ctx, output)) },
	}
	j.log.Tell(job.Event{Kind: job.EventBrief, Text: assignment.Brief})
	result, workErr := j.Worker.Work(working, assignment)
	j.worked, j.failure = j.worked+time.Since(began), ""
	if workErr != nil {
		j.failure = "the worker failed: " + cmp.Or(context.Cause(working), workErr).Error()
	}
	stop()
	checkpoints.Wait()
	masked := assignment.Mask(result.Report)
	j.roundUsage, j.record.Usage = result.Usage, j.log.EndRound(result)
	j.record.HostTools, j.record.WorkerReport = j.record.HostTools || result.HostTools, secrets.Tail([]byte(masked))
	return result.Report, j.pay()
}

const defaultTimeout = 30 * time.Minute

func (j *jobRun) timeLeft() time.Duration { return cmp.Or(j.Timeout, defaultTimeout) - j.worked }

func (j *jobRun) workerFailed() []verify.Finding {
	if j.failure == "" {
		return nil
	}
	return []verify.Finding{{Kind: verify.KindWorkerFailed, Level: verify.Review, Message: j.failure}}
}

// pay tells the record and the run what the job has spent so far.
func (j *jobRun) pay() error {
	j.record.JudgeUsage = job.Usage(j.meter.Usage())
	return j.account().Spend(j.record.Summary().USD)
}

func (j *jobRun) account() ledger.Account {
	// The caller's own worker may cost dollars too.
	account := ledger.Account{Ledger: j.runner.Ledger, Run: j.RunID, Job: j.place.Job, JudgeMetered: j.paidJudge}
	account.Metered = j.Worker != nil && j.Agent == ""
	if j.agent.Kind == config.AgentAPI {
		account.Metered, account.Sharers = true, j.agent.Concurrency()
	}
	return account
}

func (j *jobRun) progress(ctx context.Context, step string) {
	progress.Teller(ctx, string(verify.StageWork), j.runner.Progress)(step)
}

// hear takes each step of the job, whoever tells of it.
func (j *jobRun) hear(event progress.Event) {
	j.log.Tell(job.Event{Kind: job.EventStep, Text: event.Step})
	if j.Progress != nil {
		j.Progress(event.Step)
	}
}

// awaitTurn returns once the agent has a free slot.
func (j *jobRun) awaitTurn(ctx context.Context) error {
	if err := j.place.KeepInherited(context.WithoutCancel(ctx)); err != nil || j.ticket == nil {
		return err
	}
	announce := sync.OnceFunc(func() { j.progress(ctx, "waiting for the agent "+j.Agent) })
	err := jobstore.Until(ctx, func() (bool, error) {
		served, err := j.ticket.Served(j.agent.Concurrency())
		if !served {
			announce()
		}
		return served, err
	})
	if err != nil {
		return err
	}
	j.record.State = job.Running
	return j.save()
}

func (j *jobRun) joinQueue() (err error) {
	j.record.State = job.Running
	if j.Agent != "" {
		j.record.State = job.Queued
		j.ticket, err = Queue(j.runner.Ledger.StateDir, j.Agent).Join()
	}
	return err
}

func (j *jobRun) leaveQueue() {
	if j.ticket != nil {
		j.ticket.Leave()
		j.ticket = nil
	}
}
