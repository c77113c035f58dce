package ledger_test

import (
	"errors"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/job"
)

func TestARunKeepsToItsLimits(t *testing.T) {
	now := time.Now()
	run := ledger.Run{Limits: config.DefaultRunLimits(), Started: now}
	if a, b, c := run.Hold("a", 2), run.Hold("b", 1), run.Hold("c", 4); a != 5 || b != 5 || c != 0 {
		t.Errorf("held %g, %g and %g of 10 dollars", a, b, c)
	}
	run.Settle(func(string) bool { return false })
	if err := run.Room(true, now); !errors.Is(err, job.ErrRunLimit) {
		t.Errorf("what dead workers may have spent is spent again: %v", err)
	}
	if err := run.Room(false, now); err != nil {
		t.Errorf("a local model needs no dollars: %v", err)
	}
	if err := run.Room(false, now.Add(6*time.Hour)); !errors.Is(err, job.ErrRunLimit) {
		t.Errorf("after the deadline: %v", err)
	}
}
