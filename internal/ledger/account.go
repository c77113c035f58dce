package ledger

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/nomarmy/nomarmy/internal/jobstore"
)

// An Account is one job's place in its run. Without a run it limits nothing.
type Account struct {
	Ledger   Ledger
	Run, Job string
	// Metered is true if the worker may cost dollars.
	Metered bool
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

// Open joins the run, if that has room.
func (a Account) Open() error {
	return a.edit(func(run *Run) error { return run.Admit(a.Job, a.Metered, time.Now()) })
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
			if allowed.Time = time.Until(run.Deadline()); a.Sharers > 0 {
				if allowed.USD = run.Hold(a.Job, a.Sharers); allowed.USD == 0 {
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
