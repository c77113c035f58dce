package ledger

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/job"
)

// An Account is one job's place in its run. Without a run it limits nothing.
type Account struct {
	Ledger   Ledger
	Run, Job string
	// Metered is true if the worker may cost dollars, and JudgeMetered if the judge does.
	Metered, JudgeMetered bool
	// Sharers is how many workers its API key serves at once, or 0 where it has no such key.
	Sharers int
}

func (a Account) edit(edit func(*Run) error) error {
	if a.Run == "" {
		return nil
	}
	_, err := a.Ledger.updateRun(a.Run, edit)
	return err
}

// Room says why the run would refuse the job, so that no judge is paid to read it first.
func (a Account) Room() error {
	return a.edit(func(run *Run) error { return run.Room(a.Metered || a.JudgeMetered, time.Now()) })
}

// Open joins the run, if that has room, with what the job has spent on its admission.
func (a Account) Open(usd float64) error {
	return a.edit(func(run *Run) error {
		if err := run.Room(a.Metered || a.JudgeMetered, time.Now()); err != nil {
			return err
		}
		run.Entry(a.Job).Spent = usd
		return nil
	})
}

// Spend notes all that the job has spent so far, and frees what was held for it.
func (a Account) Spend(usd float64) error {
	return a.edit(func(run *Run) error {
		entry := run.Entry(a.Job)
		entry.Held, entry.Spent = 0, usd
		return nil
	})
}

// An Allowance is what a run lets one worker use. Zero dollars set no limit.
type Allowance struct {
	USD  float64
	Time time.Duration
}

// Await returns the worker's allowance. It waits while other workers hold the run's dollars.
func (a Account) Await(ctx context.Context) (Allowance, error) {
	allowed := Allowance{Time: math.MaxInt64}
	othersHold := errors.New("others hold the dollars")
	err := jobstore.Until(ctx, func() (bool, error) {
		err := a.edit(func(run *Run) error {
			if err := run.Exhausted(a.Metered, time.Now()); err != nil {
				return err
			}
			allowed.Time = time.Until(run.Deadline())
			if a.Sharers > 0 {
				allowed.USD = run.Hold(a.Job, a.Sharers)
				if allowed.USD == 0 {
					return othersHold
				}
			} else if a.Metered {
				allowed.USD = run.Left()
			}
			return nil
		})
		if errors.Is(err, othersHold) {
			return false, nil
		}
		return true, err
	})
	return allowed, err
}

// ChargeValidators adds what validators spent on a job after its end, as when it is integrated.
func (l Ledger) ChargeValidators(id string, spent model.Usage) error {
	if spent == (model.Usage{}) {
		return nil
	}
	record, err := l.Store().Update(id, func(record *job.Record) error {
		record.JudgeUsage = job.Usage(spent.Plus(model.Usage(record.JudgeUsage)))
		return nil
	})
	if err != nil {
		return err
	}
	return UnlessGone(Account{Ledger: l, Run: record.RunID, Job: id}.Spend(record.Summary().USD))
}
