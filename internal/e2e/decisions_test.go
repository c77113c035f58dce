package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

func sensitiveJob(t *testing.T) (*repotest.Repo, *nomarmy.Repo, *job.Record) {
	t.Helper()
	git := repotest.New(t, calculator("trust: {sensitive: [{paths: [add.sh], reason: sums}]}\n"))
	repo := open(t, git.Dir, nomarmy.Options{})
	rec, err := repo.Run(t.Context(), nomarmy.Job{Task: "Mend add", Worker: nomarmy.CommandWorker(`echo 'echo $(($1 + $2))' > add.sh`)})
	if err != nil || rec.Verdict != verify.VerdictHuman {
		t.Fatalf("got %+v, %v", rec, err)
	}
	return git, repo, rec
}

func TestTheLastDecisionHoldsForItsTreeOnly(t *testing.T) {
	git, repo, rec := sensitiveJob(t)
	decide := func(decision job.Decision) (*job.Record, error) {
		return repo.Acknowledge(t.Context(), rec.ID, job.Acknowledgement{Decision: decision, Reason: "saw " + repotest.Token()})
	}
	if rec.MayIntegrate(rec.Tree) {
		t.Error("no person has decided")
	}
	var reviewers sync.WaitGroup
	for range 4 {
		reviewers.Go(func() {
			if _, err := decide(job.Accepted); err != nil {
				t.Error(err)
			}
		})
	}
	reviewers.Wait()
	accepted, err := repo.Job(rec.ID)
	git.Must(err)
	if len(accepted.Acknowledgements) != 4 || !accepted.MayIntegrate(rec.Tree) || accepted.MayIntegrate(git.Git("rev-parse", "HEAD^{tree}")) {
		t.Errorf("got %+v", accepted.Acknowledgements)
	}
	rejected, err := decide(job.Rejected)
	git.Must(err)
	if ack := rejected.Acknowledgement(); rejected.MayIntegrate(rec.Tree) || ack.Who == "" || strings.Contains(ack.Reason, "ghp_") {
		t.Errorf("got %+v", ack)
	}
	git.Git("branch", "--force", rec.Branch, "HEAD")
	if _, err := decide(job.Accepted); err == nil {
		t.Error("a branch that moved was accepted")
	}
}

func TestADroppedSuggestionReturnsWithNewEvidence(t *testing.T) {
	git, repo, rec := sensitiveJob(t)
	afterDefect := func(reason string, want int) {
		t.Helper()
		_, err := repo.RecordDefect(t.Context(), rec.ID, job.Defect{File: "./add.sh", Reason: reason})
		git.Must(err)
		if candidates, err := repo.TrustCandidates(t.Context()); err != nil || len(candidates) != want {
			t.Fatalf("after %q: %+v, %v", reason, candidates, err)
		}
	}
	afterDefect("overflows", 0)
	afterDefect("overflows", 0)
	_, err := repo.Acknowledge(t.Context(), rec.ID, job.Acknowledgement{Decision: job.Rejected, Reason: "unsafe"})
	git.Must(err)
	afterDefect("overflows", 1)
	_, err = repo.ReviewTrustMap(t.Context(), chooseInOrder(trust.Choice{Action: trust.Drop}))
	git.Must(err)
	afterDefect("overflows", 0)
	afterDefect("rounds", 1)

	_, err = repo.ProposeTrustMap(t.Context(), trust.Map{{Symbol: "*", File: ".nomarmy.yml", Category: trust.Deploy, Reason: "rules"}}, "scout-1")
	git.Must(err)
	if added, err := repo.AcceptTrustProposal(t.Context()); err != nil || len(added) != 1 || added[0].File != ".nomarmy.yml" {
		t.Errorf("accepting all gave %+v, %v", added, err)
	}
	if _, err := repo.RecordDefect(t.Context(), rec.ID, job.Defect{File: "absent.sh", Reason: "typo"}); err == nil {
		t.Error("a defect in no file was recorded")
	}
}
