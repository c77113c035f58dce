package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

func (l Ledger) runs() jobstore.Store[Run] {
	return jobstore.Store[Run]{Dir: filepath.Join(l.StateDir, "runs")}
}

// StartRun opens a run, whose limits can lower most, and never raise them.
func (l Ledger) StartRun(name string, most, limits config.RunLimits) (*job.RunStatus, error) {
	if !(limits.MaxJobs >= 0 && limits.MaxAPIUSD >= 0 && limits.MaxHours >= 0 && limits.WarnAt >= 0) {
		return nil, errors.New("a run's limits cannot be negative")
	}
	claim, err := l.runs().Create(l.Git.CommonDir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = claim.Release() }()
	run := &Run{
		ID: claim.ID, Name: plain.Headline(recordable(name)), Repo: l.Git.CommonDir, Limits: most.Lower(limits), Started: time.Now().UTC(),
	}
	if err := l.runs().Save(run.ID, run); err != nil {
		return nil, err
	}
	return l.statusOf(run)
}

// RunStatus returns a run as it stands. The error for an unknown run matches [fs.ErrNotExist].
func (l Ledger) RunStatus(id string) (*job.RunStatus, error) {
	run, err := l.runs().Load(id)
	if err == nil {
		err = l.settle(run)
	}
	if err != nil {
		return nil, err
	}
	return l.statusOf(run)
}

// FinishRun closes a run to new jobs. It refuses while one of them is active.
func (l Ledger) FinishRun(id string) (*job.RunStatus, error) {
	run, err := l.updateRun(id, func(run *Run) error {
		for _, entry := range run.Entries {
			// A job joins its run just before its first record is written.
			if rec, err := l.Job(entry.Job); err == nil && rec.State.Active() || err != nil && l.Store().Claimed(entry.Job) {
				return fmt.Errorf("job %s has not ended: wait for it, or cancel it", entry.Job)
			}
		}
		if run.Ended.IsZero() {
			run.Ended = time.Now().UTC()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l.statusOf(run)
}

// RunStatuses lists the repository's runs, newest first. Where some cannot be read,
// it returns the others along with the error.
func (l Ledger) RunStatuses() ([]*job.RunStatus, error) {
	ids, err := l.runs().IDs()
	all, faults := []*job.RunStatus{}, []error{err}
	for _, id := range ids {
		run, err := l.runs().Load(id)
		if err == nil && l.settle(run) == nil {
			var status *job.RunStatus
			if status, err = l.statusOf(run); err == nil {
				all = append(all, status)
			}
		}
		faults = append(faults, ownFault(l, l.runs(), id, err))
	}
	return all, errors.Join(faults...)
}

func (l Ledger) updateRun(id string, edit func(*Run) error) (*Run, error) {
	return l.runs().Update(id, func(run *Run) error {
		if err := l.settle(run); err != nil {
			return err
		}
		return edit(run)
	})
}

// settle brings one of this repository's runs up to date with the jobs that died.
func (l Ledger) settle(run *Run) error {
	if run.Repo != l.Git.CommonDir {
		return fmt.Errorf("run %s belongs to another repository, %s", run.ID, run.Repo)
	}
	run.Settle(l.Store().Claimed)
	return nil
}

func (l Ledger) statusOf(run *Run) (*job.RunStatus, error) {
	jobs := []job.Summary{}
	for _, entry := range run.Entries {
		switch record, err := l.Job(entry.Job); {
		case err == nil:
			jobs = append(jobs, record.Summary())
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case entry.Last != nil:
			jobs = append(jobs, *entry.Last)
		}
	}
	return run.Status(jobs, time.Now()), nil
}
