package nomarmy

import (
	"context"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent"
	"github.com/nomarmy/nomarmy/job"
)

// A Job is a task for a worker.
type Job = job.Request

// A Worker makes a change, which is then frozen and judged.
type Worker = job.Worker

// An Assignment is what a worker is given.
type Assignment = job.Assignment

// A WorkResult is a worker's own account.
type WorkResult = job.WorkResult

// AgentWorker returns a worker that is one of the operator's agents. An empty
// modelName means the agent's own. The error says what the agent lacks.
func AgentWorker(settings config.Agent, modelName string) (Worker, error) {
	return agent.New(settings, modelName)
}

// CommandWorker returns a worker that runs a shell command in the sandbox,
// with the brief on standard input. What it prints is its report.
func CommandWorker(script string) Worker { return agent.Command(script) }

// Run has a worker do a task in a sandbox, judges the result as [Repo.Verify]
// does, and commits it to the new branch agent/ID unless it is blocked. The
// rules are read from the checkout before the worker starts.
//
// Once the job has started, its record is returned along with any error.
func (r *Repo) Run(ctx context.Context, request Job) (*job.Record, error) {
	return r.jobs.Run(ctx, request)
}

// Start is [Repo.Run] without the wait: it returns the ID of the job once that
// is admitted. The job goes on in this process until it ends, or ctx does.
func (r *Repo) Start(ctx context.Context, request Job) (id string, err error) {
	return r.jobs.Start(ctx, request)
}

// Wait returns a job's record once the job has ended, whichever process has it.
// The end of ctx leaves the job alone.
func (r *Repo) Wait(ctx context.Context, id string) (*job.Record, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.Wait(ctx, id)
}

// Cancel stops a job, whichever process has it, and waits until its work is
// saved. A job that has already ended stays as it is.
func (r *Repo) Cancel(ctx context.Context, id string) (*job.Record, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.Cancel(ctx, id)
}
