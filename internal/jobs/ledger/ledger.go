// Package ledger keeps one repository's records of jobs and runs in the state
// folder: it reads, amends and removes them, and holds runs to their limits.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/job"
)

// A Ledger is one repository's part of a state folder, which any number of processes may share.
type Ledger struct {
	Git      *git.Repo
	StateDir string
	// Warn is told of a fault that stops nothing.
	Warn func(string)
}

// BranchPrefix and a job's ID name its branch. Trailer names the job in its commit.
const BranchPrefix, Trailer = "agent/", "nomArmy-Job"

// Store holds the jobs of all repositories.
func (l Ledger) Store() jobstore.Store[job.Record] {
	return jobstore.Store[job.Record]{Dir: filepath.Join(l.StateDir, "jobs")}
}

// Job returns a job's record. The error for an unknown job matches [fs.ErrNotExist].
func (l Ledger) Job(id string) (*job.Record, error) {
	record, err := l.load(id)
	if err != nil {
		return nil, err
	}
	if record.State.Active() && !l.Store().Claimed(id) {
		record = l.bury(record)
	} else if record.State.Active() {
		l.addStatus(record)
	}
	record.Mode = cmp.Or(record.Mode, job.ModeImplement)
	return record, nil
}

// bury closes the record of a job that no process has, unless it ended since it was read.
func (l Ledger) bury(record *job.Record) *job.Record {
	interrupt := func(record *job.Record) error {
		if record.State.Active() {
			l.addStatus(record)
			record.State, record.Verdict, record.Step = job.Interrupted, "", ""
			record.Error, record.Ended = "its process died", time.Now().UTC()
		}
		return nil
	}
	// A reader that may not write still has to see the truth.
	_ = l.Store().Tidy(record.ID)
	if buried, err := l.Store().Update(record.ID, interrupt); err == nil {
		return buried
	}
	_ = interrupt(record)
	return record
}

// Expand returns the ID of the one job of this repository whose ID contains part.
func (l Ledger) Expand(part string) (string, error) { return l.Store().Expand(part, l.Git.CommonDir) }

// ExpandRun is Expand for a run.
func (l Ledger) ExpandRun(part string) (string, error) { return l.runs().Expand(part, l.Git.CommonDir) }

// OwnJob is Job, for a job of this repository.
func (l Ledger) OwnJob(id string) (*job.Record, error) {
	record, err := l.Job(id)
	if err == nil && record.Repo != l.Git.CommonDir {
		return nil, fmt.Errorf("job %s belongs to another repository, %s", id, record.Repo)
	}
	return record, err
}

// Jobs returns the repository's whole records, newest first. Where some cannot be
// read, it returns the others along with the error. [Ledger.JobSummaries] is quicker.
func (l Ledger) Jobs() ([]*job.Record, error) {
	ids, err := l.Store().IDs()
	records, faults := []*job.Record{}, []error{err}
	for _, id := range ids {
		record, err := l.Job(id)
		faults = append(faults, l.ownFault(id, err))
		if err == nil && record.Repo == l.Git.CommonDir {
			records = append(records, record)
		}
	}
	slices.SortStableFunc(records, func(a, b *job.Record) int { return b.Started.Compare(a.Started) })
	return records, errors.Join(faults...)
}

// UnlessGone takes a missing record or file for no fault.
func UnlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Wait returns a job's record once the job has ended, whichever process has it.
// The end of ctx leaves the job alone.
func (l Ledger) Wait(ctx context.Context, id string) (*job.Record, error) {
	if _, err := l.Job(id); err != nil {
		return nil, err
	}
	if err := l.Store().AwaitRelease(ctx, id); err != nil {
		return nil, err
	}
	return l.Job(id)
}

// Cancel stops a job, whichever process has it, and waits until its work is
// saved. A job that has already ended stays as it is.
func (l Ledger) Cancel(ctx context.Context, id string) (*job.Record, error) {
	record, err := l.OwnJob(id)
	if err != nil || !record.State.Active() {
		return record, err
	}
	if err := l.Store().AskToStop(id); err != nil {
		return nil, err
	}
	return l.Wait(ctx, id)
}
