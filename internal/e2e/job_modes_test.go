package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/trust"
	"github.com/nomarmy/nomarmy/verify"
)

// twoVendors is a configuration folder with agents whose place a test's own worker takes.
func twoVendors(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	agents := `agents:
  first: {kind: api, provider: anthropic, auth_env: UNSET_TEST_KEY, model: claude-x, max_concurrent: 2}
  resold: {kind: local, model: claude-y}
  second: {kind: local, model: qwen}
`
	if err := os.WriteFile(filepath.Join(dir, "agents.yml"), []byte(agents), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func do(t testing.TB, repo *nomarmy.Repo, rec nomarmy.Job) *job.Record {
	t.Helper()
	record, err := repo.Run(t.Context(), rec)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

// told runs a script, once the brief is seen to hold each phrase.
func told(t *testing.T, script string, phrases ...string) nomarmy.Worker {
	return workerFunc(func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
		for _, phrase := range phrases {
			if !strings.Contains(a.Brief, phrase) {
				t.Errorf("the brief lacks %q:\n%s", phrase, a.Brief)
			}
		}
		return nomarmy.CommandWorker(script).Work(ctx, a)
	})
}

func TestABlockedJobIsContinuedAndJudgedWhole(t *testing.T) {
	t.Parallel()
	old, added := repotest.Token(), repotest.Token()
	files := calculator("")
	files["settings"], files["gone"] = "token = "+old+"\n", "x"
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{})
	first := do(t, repo, nomarmy.Job{Task: "Mend add", Acceptance: []string{"2 and 3 make 5"}, Worker: told(t,
		mendAdd+"echo 'echo oops; false' > tests/z_test.sh; rm gone; echo 'other = "+added+"' >> settings; echo 'STATUS: done\nTESTS: pass'",
		"2 and 3 make 5", "tests/*_test.sh", "NOT_DONE:")})
	wantKinds(t, &first.Report, verify.KindSecret, verify.KindVerificationFailed, verify.KindClaimContradicted)

	idle := do(t, repo, nomarmy.Job{ContinueFrom: first.ID,
		Worker: told(t, "true", "Mend add", "2 and 3 make 5", "verification-failed", "oops", "[redacted]")})
	if wantKinds(t, &idle.Report, verify.KindVerificationFailed, verify.KindWorkerFailed); idle.Commit != "" {
		t.Error("blocked work was committed by a job that only carried it")
	}
	last := do(t, repo, nomarmy.Job{ContinueFrom: idle.ID, Worker: nomarmy.CommandWorker("rm tests/z_test.sh; sed -i 2d settings")})
	wantKinds(t, &last.Report)
	if got := r.Git("diff", "--name-status", "main", last.Branch); got != "M\tadd.sh\nD\tgone\nA\ttests/sum_test.sh" {
		t.Errorf("committed:\n%s", got)
	}
	r.Git("fsck", "--strict")

	r.Git("merge", "--ff-only", last.Branch)
	if swept, err := repo.Sweep(t.Context(), job.SweepOptions{}); err != nil || len(swept.Removed) != 3 {
		t.Errorf("work that was carried on and merged stays: %+v, %v", swept, err)
	}
}

func TestAScoutChangesNothingAndItsCitationsAreLookedUp(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	repo := open(t, r.Dir, nomarmy.Options{})
	scout := do(t, repo, nomarmy.Job{Task: "Find add", Mode: job.ModeScout,
		Worker: nomarmy.CommandWorker("seq 9 > add.sh; echo 'It subtracts [add.sh:1-1], see [add.sh:2-9].'")})
	wantKinds(t, &scout.Report, verify.KindClaimContradicted)
	if c := scout.Citations; len(c) != 2 || c[0].Fault != "" || c[1].Fault == "" || r.Git("branch", "--list", "agent/*") != "" {
		t.Errorf("%+v", scout)
	}
	split := do(t, repo, nomarmy.Job{Task: "Plan", Mode: job.ModeDecompose,
		Worker: told(t, "echo 'SUBTASK: mend [add.sh:1]\nFILES: add.sh\nSUBTASK: test'", "SUBTASK:")})
	if wantKinds(t, &split.Report); len(split.Subtasks) != 2 {
		t.Errorf("%+v", split.Subtasks)
	}
}

func TestAVerifyJobRunsTheProfileWithNoWorker(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Git("switch", "-qc", "broken")
	r.Commit("break", repotest.Files{"add.sh": "echo 7\n"})
	r.Git("switch", "-q", "main")
	repo := open(t, r.Dir, nomarmy.Options{})
	wantKinds(t, &do(t, repo, nomarmy.Job{Mode: job.ModeVerify, Base: "broken"}).Report, verify.KindVerificationFailed)
	if record := do(t, repo, nomarmy.Job{Mode: job.ModeVerify}); record.Verification.Status != verify.Pass {
		t.Errorf("%+v", record.Verification)
	}
}

func TestHighStakesNeedAnotherVendorsApproval(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator("army:\n  roles:\n    critic: {agent: second, mode: scout, guide: guide.md}\n"))
	r.Write(repotest.Files{"guide.md": "Mind the signs."})
	repo := open(t, r.Dir, nomarmy.Options{ConfigDir: twoVendors(t)})
	rec := do(t, repo, nomarmy.Job{Task: "Mend add", Agent: "first", Stakes: job.StakesHigh, Worker: nomarmy.CommandWorker(mendAdd)})
	const approval = "echo 'Fine [tests/sum_test.sh:1-1]\nSTATUS: done'"
	for i, step := range []struct {
		review nomarmy.Job
		want   job.Gate
	}{
		{nomarmy.Job{Agent: "resold", Worker: told(t, approval, "+echo $(($1 + $2))")}, job.GateReview},
		{nomarmy.Job{Agent: "second", Worker: told(t, "echo 'Fine [made/up.sh:1-1]\nSTATUS: done'")}, job.GateReview},
		{nomarmy.Job{Role: "critic", Worker: told(t, approval, "Mind the signs.")}, job.GateOpen},
		{nomarmy.Job{Agent: "second", Worker: told(t, "echo 'It overflows\nSTATUS: blocked'")}, job.GateReview},
	} {
		step.review.Reviews = rec.ID
		do(t, repo, step.review)
		if now, err := repo.Job(rec.ID); err != nil || now.Gate() != step.want {
			t.Fatalf("after review %d: %+v, %v", i, now, err)
		}
	}
	wantRefusal(t, r, repo, verify.VerdictReview, "main", rec)
	next := do(t, repo, nomarmy.Job{ContinueFrom: rec.ID, Worker: told(t, "true", "It overflows")})
	if next.Gate() != job.GateReview || next.Tree != rec.Tree {
		t.Errorf("continuing a job lowered its stakes, or lost its work: %+v", next)
	}
}

type briefAlarm struct{}

func (briefAlarm) Answer(_ context.Context, inquiry trust.Inquiry) (map[string]float64, error) {
	answers := map[string]float64{}
	for _, question := range inquiry.Questions {
		if answers[question.ID] = 0; inquiry.Subject == trust.SubjectBrief {
			answers[question.ID] = 0.9
		}
	}
	return answers, nil
}

func TestAJudgeRaisesTheStakesBeforeTheWork(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{Judge: briefAlarm{}})
	record := do(t, repo, nomarmy.Job{Task: "Drop the login", Verify: verify.Options{NoRegression: true}, Worker: nomarmy.CommandWorker(mendAdd)})
	if record.Stakes != job.StakesHigh || record.Verify.NoRegression || record.Gate() != job.GatePerson {
		t.Errorf("%+v", record)
	}
}

func TestASenselessJobLeavesNoRecord(t *testing.T) {
	t.Parallel()
	repo, idle := open(t, repotest.New(t, repotest.Files{"a": "a"}).Dir, nomarmy.Options{}), nomarmy.CommandWorker("true")
	for want, rec := range map[string]nomarmy.Job{
		"needs a task":         {Task: " ", Worker: idle},
		"unknown stakes":       {Task: "x", Worker: idle, Stakes: "HIGH"},
		"verification profile": {Task: "x", Worker: idle, Stakes: job.StakesHigh},
		"revert check":         {Task: "x", Worker: idle, Stakes: job.StakesHigh, Verify: verify.Options{NoRegression: true}},
		`"nobody"`:             {Task: "x", Agent: "nobody"},
		`no record of "../x"`:  {ContinueFrom: "../x", Worker: idle},
		`no record of "run"`:   {Task: "x", Worker: idle, RunID: "run"},
	} {
		if _, err := repo.Run(t.Context(), rec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	if jobs, err := repo.JobSummaries(); len(jobs) > 0 || err != nil {
		t.Errorf("%v, %v", jobs, err)
	}
}
