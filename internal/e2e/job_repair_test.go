package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// inRounds is a worker that runs one script a round, at a dollar each, and keeps its briefs.
func inRounds(briefs *[]string, scripts ...string) nomarmy.Worker {
	return workerFunc(func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
		*briefs = append(*briefs, a.Brief)
		result, err := nomarmy.CommandWorker(scripts[len(*briefs)-1]).Work(ctx, a)
		result.Usage = job.Usage{Turns: 1, USD: 1}
		return result, err
	})
}

const failingTest = `echo 'test "$(sh add.sh 2 3)" = 5' > tests/sum_test.sh; `

func TestFindingsGoBackToTheWorker(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{})
	for name, c := range map[string]struct {
		repair  *int
		maxUSD  float64
		scripts []string
		kinds   []verify.Kind
	}{
		"not by default":   {nil, 9, []string{failingTest}, []verify.Kind{verify.KindVerificationFailed}},
		"until it passes":  {new(5), 9, []string{failingTest, "echo 1 > notes.md", "test -e notes.md || exit; " + mendAdd}, nil},
		"within the run":   {new(5), 1, []string{failingTest}, []verify.Kind{verify.KindVerificationFailed}},
		"while it changes": {new(5), 9, []string{failingTest, "true"}, []verify.Kind{verify.KindVerificationFailed}},
		"tampering stays": {new(1), 9, []string{failingTest + "echo 'harnesses: [go]' >> .nomarmy.yml", mendAdd + "sed -i '$d' .nomarmy.yml"},
			[]verify.Kind{verify.KindTrustConfig}},
	} {
		run, err := repo.StartRun(t.Context(), name, config.RunLimits{MaxAPIUSD: c.maxUSD})
		if err != nil {
			t.Fatal(err)
		}
		var briefs []string
		record := do(t, repo, nomarmy.Job{Task: "Mend add", Repair: c.repair, RunID: run.ID, Worker: inRounds(&briefs, c.scripts...)})
		wantKinds(t, &record.Report, c.kinds...)
		rounds := len(c.scripts)
		run, _ = repo.RunStatus(run.ID)
		if len(briefs) != rounds || max(len(record.Rounds), 1) != rounds || record.Usage.Turns != rounds || run.USD != float64(rounds) {
			t.Errorf("%s: %d briefs, $%g and %+v", name, len(briefs), run.USD, record)
		}
		if rounds > 1 && (!strings.Contains(briefs[1], "verification-failed") || record.Rounds[0].Verdict != verify.VerdictBlocked) {
			t.Errorf("%s: the second brief is\n%s", name, briefs[1])
		}
	}
}

func TestAConflictIsCarriedOntoTheNewBase(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files["notes.md"], files["gone.md"] = "one\n", "one\n"
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{})
	first := do(t, repo, nomarmy.Job{Task: "Mend add", Worker: nomarmy.CommandWorker(mendAdd + "echo ours | tee gone.md > notes.md")})
	r.Git("rm", "--quiet", "gone.md")
	r.Commit("meanwhile", repotest.Files{"notes.md": "theirs\n", "other.md": "new\n"})
	if err := integrate(t, repo, "main", first); err == nil || !strings.Contains(err.Error(), "--continue-from "+first.ID+" --base main") {
		t.Fatal(err)
	}
	var briefs []string
	idle := do(t, repo, nomarmy.Job{ContinueFrom: first.ID, Base: "main", Task: "Rebase", Worker: inRounds(&briefs, "cat notes.md")})
	left := slices.DeleteFunc(slices.Clone(idle.Findings), func(f verify.Finding) bool { return f.Kind != verify.KindWorkerFailed })
	const marked = "<<<<<<< new base\ntheirs\n=======\nours\n>>>>>>> earlier work"
	if idle.Commit != "" || len(left) != 2 || !strings.Contains(idle.WorkerReport, marked) || !strings.Contains(briefs[0], "## Conflicts") {
		t.Fatalf("%+v", idle)
	}
	if again := do(t, repo, nomarmy.Job{ContinueFrom: idle.ID, Worker: nomarmy.CommandWorker("true")}); again.Commit != "" {
		t.Errorf("markers were committed: %+v", again)
	}
	// Any part of an ID will do.
	done := do(t, repo, nomarmy.Job{ContinueFrom: idle.ID[16:], Task: "Keep both", Worker: nomarmy.CommandWorker("echo both > notes.md; rm gone.md")})
	wantKinds(t, &done.Report)
	r.Must(integrate(t, repo, "main", done))
	if got := r.Git("log", "-1", "--format=%B"); !strings.HasPrefix(got, "Mend add\n\nMend add\n\nThen: Rebase\n\nThen: Keep both") {
		t.Errorf("the message is %q", got)
	}
	if !slices.Equal(done.ChangedFiles, []string{"add.sh", "notes.md", "tests/sum_test.sh"}) || r.Git("show", "main:other.md") != "new" {
		t.Errorf("it changed %v", done.ChangedFiles)
	}
	if _, err := repo.Job("-"); err == nil || !strings.Contains(err.Error(), "part of 4 IDs") {
		t.Errorf("a part that all IDs have: %v", err)
	}
}

func TestAJobShowsItsWorkAndNoCredential(t *testing.T) {
	t.Parallel()
	token := repotest.Token()
	server := modeltest.Start(t, modeltest.Turn{Text: "First " + token[8:30], Calls: []modeltest.Call{{"run", `{"command":"echo ` + token + `"}`}}},
		modeltest.Turn{Text: "Nothing to do."})
	model, err := nomarmy.AgentWorker(server.Agent("openai"), "")
	if err != nil {
		t.Fatal(err)
	}
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{})
	var during []job.Summary
	record := do(t, repo, nomarmy.Job{Task: "Look", Worker: workerFunc(func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
		result, workErr := model.Work(ctx, a)
		during, err = repo.JobSummaries()
		return result, errors.Join(workErr, err)
	})})
	if now := during[0]; now.Step != "the worker is working" || now.Turns != 2 || now.USD == 0 {
		t.Errorf("while it worked: %+v", now)
	}
	events, err := repo.JobTranscript(record.ID)
	var kinds []job.EventKind
	for _, event := range events {
		if strings.Contains(event.Text, token[10:24]) {
			t.Errorf("the transcript has the credential: %+v", event)
		}
		if event.Kind != job.EventStep {
			kinds = append(kinds, event.Kind)
		}
	}
	if err != nil || !slices.Equal(kinds, []job.EventKind{job.EventBrief, job.EventSaid, job.EventCall, job.EventResult, job.EventSaid}) {
		t.Errorf("%+v, %v", events, err)
	}
}
