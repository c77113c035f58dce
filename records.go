package nomarmy

import (
	"context"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/jobs/integrate"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// Job returns a job's record. Here and elsewhere, any part of an ID that only one of the repository's has will do.
// The error for an unknown job matches [fs.ErrNotExist].
func (r *Repo) Job(id string) (*job.Record, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.Job(id)
}

// Jobs returns the repository's whole records, newest first. Where some cannot be
// read, it returns the others along with the error. [Repo.JobSummaries] is quicker.
func (r *Repo) Jobs() ([]*job.Record, error) {
	return r.ledger.Jobs()
}

// JobSummaries lists the repository's jobs, newest first. Where some records
// cannot be read, it returns the others along with the error.
func (r *Repo) JobSummaries() ([]job.Summary, error) {
	return r.ledger.JobSummaries()
}

// JobPatch returns a job's work, committed or not, as a patch against its base
// for git apply. Credentials in it are masked. It is empty if there was no work.
// For an active job, or one whose process died, it is the last checkpoint.
func (r *Repo) JobPatch(id string) ([]byte, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.JobPatch(id)
}

// JobTranscript returns what a job's worker was told, said and did so far, with credentials masked.
func (r *Repo) JobTranscript(id string) ([]job.Event, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.Transcript(id)
}

// Stats sums up the repository's jobs, under the rules of [Repo.JobSummaries].
func (r *Repo) Stats() (job.Stats, error) {
	jobs, err := r.JobSummaries()
	return job.Sum(jobs), err
}

// Acknowledge appends a person's decision to a job that needs one. Who
// defaults to git's user, and When is now. A Tree, if given, must be the job's.
func (r *Repo) Acknowledge(ctx context.Context, id string, ack job.Acknowledgement) (*job.Record, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.Acknowledge(ctx, id, ack)
}

// RecordDefect notes a defect that a review found in a job's work. Two on one
// symbol or file make a suggestion for the trust map.
func (r *Repo) RecordDefect(ctx context.Context, id string, defect job.Defect) (*job.Record, error) {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.RecordDefect(ctx, id, defect)
}

// Integrate merges jobs, verifies the merged tree, and only then moves the branch.
// A closed [job.Gate], a conflict, a verification that does not pass and a finding
// for a person that no person accepted each give a [*job.Refusal], and change
// nothing. The result is never nil.
func (r *Repo) Integrate(ctx context.Context, request job.Integration) (*job.IntegrationResult, error) {
	return integrate.Merge(ctx, r.ledger, r.pipeline, request)
}

// RemoveJob deletes an ended job's branch and record. Without force, it refuses
// where that would lose work, with [job.ErrUnmerged].
func (r *Repo) RemoveJob(ctx context.Context, id string, force bool) error {
	id, err := r.ledger.Expand(id)
	if err != nil {
		return err
	}
	return r.ledger.RemoveJob(ctx, id, job.SweepOptions{Force: force})
}

// Sweep is [Repo.RemoveJob] for many jobs.
func (r *Repo) Sweep(ctx context.Context, options job.SweepOptions) (job.SweepResult, error) {
	return r.ledger.Sweep(ctx, options)
}

// StartRun opens a run, which jobs join through [Job.RunID]. Limits can lower
// the army's, and never raise them.
func (r *Repo) StartRun(ctx context.Context, name string, limits config.RunLimits) (*job.RunStatus, error) {
	army, err := r.Army(ctx)
	if err != nil {
		return nil, err
	}
	return r.ledger.StartRun(name, army.RunLimits, limits)
}

// RunStatus returns a run as it stands. The error for an unknown run matches [fs.ErrNotExist].
func (r *Repo) RunStatus(id string) (*job.RunStatus, error) {
	id, err := r.ledger.ExpandRun(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.RunStatus(id)
}

// RunStatuses lists the repository's runs, newest first. Where some cannot be read,
// it returns the others along with the error.
func (r *Repo) RunStatuses() ([]*job.RunStatus, error) {
	return r.ledger.RunStatuses()
}

// FinishRun closes a run to new jobs. It refuses while one of them is active.
func (r *Repo) FinishRun(id string) (*job.RunStatus, error) {
	id, err := r.ledger.ExpandRun(id)
	if err != nil {
		return nil, err
	}
	return r.ledger.FinishRun(id)
}

// CheckAcceptance runs the proofs of the checkout's acceptance contracts in the sandbox: those in files, which are
// paths from its root, or else all. The profile, which may be empty, is for a test that cannot run alone.
func (r *Repo) CheckAcceptance(ctx context.Context, profile string, files ...string) ([]verify.CriterionResult, error) {
	return r.pipeline.CheckAcceptance(ctx, profile, files)
}

// FillAcceptance adds a run's criteria, with the tests that proved its jobs, to a contract in the checkout.
// An empty file means one in acceptance/ that is named after the run.
func (r *Repo) FillAcceptance(runID, file string) (*config.Acceptance, error) {
	runID, err := r.ledger.ExpandRun(runID)
	if err != nil {
		return nil, err
	}
	return r.ledger.FillAcceptance(runID, file)
}
