package e2e

import (
	"context"
	"io/fs"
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

func carryOn(t *testing.T, repo *nomarmy.Repo, from *job.Record, rec nomarmy.Job) *job.Record {
	t.Helper()
	rec.ContinueFrom, rec.Worker = from.ID, nomarmy.CommandWorker("true")
	return do(t, repo, rec)
}

func TestContinuingLetsNoVendorApproveItsOwnWork(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{ConfigDir: twoVendors(t)})
	first := do(t, repo, nomarmy.Job{Task: "Mend add", Agent: "first", Stakes: job.StakesHigh, Worker: nomarmy.CommandWorker(mendAdd)})
	next := carryOn(t, repo, carryOn(t, repo, first, nomarmy.Job{}), nomarmy.Job{})
	for _, step := range []struct {
		agent string
		want  job.Gate
	}{{"first", job.GateReview}, {"second", job.GateOpen}} {
		do(t, repo, nomarmy.Job{Reviews: next.ID, Agent: step.agent, Worker: nomarmy.CommandWorker("echo 'Fine [add.sh:1-1]\nSTATUS: done'")})
		if now, err := repo.Job(next.ID); err != nil || now.Gate() != step.want {
			t.Fatalf("after the approval of %s: %+v, %v", step.agent, now, err)
		}
	}
}

// loginAlarm objects to whatever mentions a login.
type loginAlarm struct{}

func (loginAlarm) Answer(_ context.Context, inquiry trust.Inquiry) (map[string]float64, error) {
	answers := map[string]float64{}
	for _, question := range inquiry.Questions {
		if answers[question.ID] = 0; strings.Contains(inquiry.Evidence, "login") {
			answers[question.ID] = 0.9
		}
	}
	return answers, nil
}

func TestContinuingKeepsAJudgesCallForAPerson(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{Judge: loginAlarm{}})
	rec := do(t, repo, nomarmy.Job{Task: "Drop the login", Worker: nomarmy.CommandWorker(mendAdd)})
	for _, task := range []string{"Tidy up", "Tidy up again"} {
		if rec = carryOn(t, repo, rec, nomarmy.Job{Task: task}); rec.Gate() != job.GatePerson {
			t.Fatalf("%s: %+v", task, rec)
		}
	}
}

func TestContinuingKeepsNoCredentialAndNamesItsMasks(t *testing.T) {
	t.Parallel()
	token, state := repotest.Token(), t.TempDir()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{StateDir: state})
	rec := runJob(t, repo, mendAdd+"echo "+token+" > notes.md; echo 1 > "+token+".md")
	err := filepath.WalkDir(state, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), token) {
			t.Errorf("%s holds the credential", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		rec = carryOn(t, repo, rec, nomarmy.Job{})
		if wantKinds(t, &rec.Report, verify.KindWorkerFailed); len(rec.Findings) != 2 {
			t.Errorf("want a finding for each file, got %+v", rec.Findings)
		}
	}
}

func TestSweepKeepsWhatTheTrustMapLearnsFrom(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	repo := open(t, r.Dir, nomarmy.Options{})
	rec := edit(t, repo, "", mendAdd)
	r.Git("merge", "--ff-only", rec.Branch)
	_, err := repo.RecordDefect(t.Context(), rec.ID, job.Defect{File: "add.sh", Reason: "it overflows"})
	r.Must(err)
	for removed, force := range []bool{false, true} {
		if swept, err := repo.Sweep(t.Context(), job.SweepOptions{Force: force}); err != nil || len(swept.Removed) != removed {
			t.Errorf("with force %t: %+v, %v", force, swept, err)
		}
	}
}

func TestAPatchQuotesNoCredentialInAHunksHeader(t *testing.T) {
	t.Parallel()
	token, files := repotest.Token(), calculator("")
	files["settings"] = strings.Repeat("x", 45) + " " + token + "\n1\n2\n3\n4\n5\n"
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	patch, err := repo.JobPatch(edit(t, repo, "", "echo 6 >> settings").ID)
	if err != nil || strings.Contains(string(patch), token[:20]) || !strings.Contains(string(patch), "@@ -4,3 +4,4 @@\n") {
		t.Errorf("%s, %v", patch, err)
	}
}
