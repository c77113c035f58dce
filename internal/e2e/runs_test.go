package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
)

func TestAnAgentsQueueAndARunsDollarsAreShared(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	options := nomarmy.Options{ConfigDir: twoVendors(t), StateDir: t.TempDir()}
	repo, other := open(t, r.Dir, options), open(t, r.Dir, options)
	run, err := repo.StartRun(t.Context(), "Spend", config.RunLimits{MaxAPIUSD: 4, MaxJobs: 1000})
	r.Must(err)
	allowed, proceed := make(chan float64, 4), make(chan struct{})
	rec := nomarmy.Job{Task: "Look", Mode: job.ModeScout, Agent: "first", RunID: run.ID, Worker: workerFunc(
		func(_ context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
			allowed <- a.MaxUSD
			<-proceed
			return nomarmy.WorkResult{Usage: job.Usage{USD: a.MaxUSD}}, nil
		})}
	var ids []string
	for range 4 {
		id, err := repo.Start(t.Context(), rec)
		r.Must(err)
		ids = append(ids, id)
	}
	if sum := <-allowed + <-allowed; sum != 4 {
		t.Errorf("two workers may spend $%g of $4", sum)
	}
	if agents, err := other.Agents(); err != nil || agents[0].Working != 2 || agents[0].Queued != 2 {
		t.Errorf("%+v, %v", agents, err)
	}
	if cancelled, err := other.Cancel(t.Context(), ids[2]); err != nil || cancelled.State != job.Interrupted {
		t.Errorf("%+v, %v", cancelled, err)
	}
	close(proceed)
	for _, id := range ids {
		record, err := other.Wait(t.Context(), id)
		if r.Must(err); id == ids[3] && (record.State != job.Failed || !strings.Contains(record.Error, "limit of $4")) {
			t.Errorf("a job ran on no money: %+v", record)
		}
		r.Must(repo.RemoveJob(t.Context(), id, false))
	}
	if _, err := repo.Run(t.Context(), rec); !errors.Is(err, job.ErrRunLimit) {
		t.Errorf("removing jobs refunded the run: %v", err)
	}
	if run, err = repo.FinishRun(run.ID); err != nil || run.USD != 4 || len(run.Jobs) != 4 || len(run.Warnings) != 1 || run.Limits.MaxJobs != 40 {
		t.Errorf("%+v, %v", run, err)
	}
}
