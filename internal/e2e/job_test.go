package e2e

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

const mendAdd = `echo 'echo $(($1 + $2))' > add.sh; echo 'test "$(sh add.sh 2 3)" = 5' > tests/sum_test.sh; `

type workerFunc func(context.Context, nomarmy.Assignment) (nomarmy.WorkResult, error)

func (f workerFunc) Work(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
	return f(ctx, a)
}

func runJob(t *testing.T, repo *nomarmy.Repo, script string) *job.Record {
	t.Helper()
	record, err := repo.Run(t.Context(), nomarmy.Job{Task: "Mend add", Worker: nomarmy.CommandWorker(script)})
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestAJobCommitsExactlyTheVerifiedTree(t *testing.T) {
	t.Parallel()
	files := calculator("environment:\n  setup: ['echo generated > by-setup']\n")
	files[".gitignore"], files["old/a"], files["README.md"] = "*.log\n", "a", "r"
	r := repotest.New(t, files)
	r.Write(repotest.Files{"draft": "the operator's own"})
	record := runJob(t, open(t, r.Dir, nomarmy.Options{}), mendAdd+`grep -q 'Mend add' && test -e by-setup && test ! -e draft || exit 1
		mv old new; rm README.md; chmod +x add.sh; ln -s /etc/hostname link; touch a.log
		mkdir -p .git/hooks sub/.git; touch .git/hooks/x sub/.git/x sub/y`)
	wantKinds(t, &record.Report)
	want := "D\tREADME.md\nM\tadd.sh\nA\tlink\nR100\told/a\tnew/a\nA\tsub/y\nA\ttests/sum_test.sh"
	if got := r.Git("diff", "--name-status", "main", record.Branch); got != want {
		t.Errorf("committed:\n%s", got)
	}
	got := r.Git("log", "-1", "--format=%H %T %(trailers:key=nomArmy-Job,valueonly)", record.Branch)
	if got != record.Commit+" "+record.Tree+" "+record.ID {
		t.Errorf("the commit is %s", got)
	}
	if status := r.Git("status", "--short", "--branch"); status != "## main\n?? draft" {
		t.Errorf("the checkout changed:\n%s", status)
	}
	r.Git("fsck", "--strict")
}

func TestEditsInsideASubmoduleAreNeverAccepted(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Git("submodule", "--quiet", "add", repotest.New(t, repotest.Files{"src/a": "1", "b": "1"}).Dir, "lib")
	r.Commit("add the library", nil)
	repo := open(t, r.Dir, nomarmy.Options{})
	wantKinds(t, &runJob(t, repo, mendAdd+"printf 1 > lib/src/a; touch lib/built").Report)
	wantKinds(t, &runJob(t, repo, mendAdd+"printf 2 > lib/src/a").Report, verify.KindUnchecked)
	wantKinds(t, &runJob(t, repo, "rm lib/b").Report, verify.KindUnchecked)

	r.Write(repotest.Files{"lib/b": "2"})
	report, err := repo.Check(t.Context(), nomarmy.Target{})
	r.Must(err)
	wantKinds(t, report, verify.KindUnchecked)
}

func TestABlockedJobKeepsItsWorkAndNoCredential(t *testing.T) {
	t.Parallel()
	r, state, token := repotest.New(t, calculator("")), t.TempDir(), repotest.Token()
	repo := open(t, r.Dir, nomarmy.Options{StateDir: state})
	objects := r.Git("count-objects")
	record := runJob(t, repo, mendAdd+"echo "+token+" | tee notes.txt; printf '\\0 "+token+"' > blob")
	wantKinds(t, &record.Report, verify.KindSecret)
	if record.Commit != "" || r.Git("branch", "--list", "agent/*") != "" || r.Git("count-objects") != objects {
		t.Errorf("a blocked job reached the repository: %+v", record)
	}
	r.Must(filepath.WalkDir(state, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), token) {
			t.Errorf("%s holds the credential", path)
		}
		return err
	}))
	patch, err := repo.JobPatch(record.ID)
	r.Must(err)
	file := filepath.Join(t.TempDir(), "patch")
	r.Must(os.WriteFile(file, patch, 0o600))
	r.Git("apply", file)
	add, _ := os.ReadFile(r.Path("add.sh"))
	if blob, _ := os.ReadFile(r.Path("blob")); !strings.Contains(string(add), "+") || len(blob) == 0 || strings.Contains(string(blob), token) {
		t.Errorf("the patch gave %q and %q", add, blob)
	}
}

func TestAJobIsJudgedByTheCheckoutAsItWasAtTheStart(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Write(calculator("trust:\n  sensitive:\n    - {paths: [add.sh], reason: money}\n"))
	record, err := open(t, r.Dir, nomarmy.Options{}).Run(t.Context(), nomarmy.Job{Task: "Mend add", Worker: workerFunc(
		func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
			r.Write(calculator(""))
			return nomarmy.CommandWorker(mendAdd).Work(ctx, a)
		})})
	r.Must(err)
	if wantKinds(t, &record.Report, verify.KindSensitivePath); record.Commit == "" || record.Trust.Level != verify.TrustHuman {
		t.Errorf("a human-level job commits to its own branch: %+v", record)
	}
}

func TestAFailedWorkerIsNeverAccepted(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{})
	record := runJob(t, repo, "exit 7")
	if wantKinds(t, &record.Report, verify.KindWorkerFailed); !record.Empty || record.Commit != "" {
		t.Errorf("%+v", record)
	}
}

func TestAnInterruptedJobKeepsItsWork(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	repo := open(t, r.Dir, nomarmy.Options{})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	record, err := repo.Run(ctx, nomarmy.Job{Task: "Mend add", Worker: workerFunc(
		func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
			defer interrupt()
			return nomarmy.CommandWorker(mendAdd).Work(ctx, a)
		})})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	stored, err := repo.Job(record.ID)
	r.Must(err)
	patch, _ := repo.JobPatch(record.ID)
	if stored.State != job.Interrupted || stored.Permits(verify.Review) || !strings.Contains(string(patch), "sum_test.sh") {
		t.Errorf("%+v with the patch %q", stored, patch)
	}
}

func TestADamagedRecordHidesNoOtherAndOpensNoGate(t *testing.T) {
	t.Parallel()
	r, state := repotest.New(t, calculator("trust: {sensitive: [{paths: [add.sh], reason: money}]}")), t.TempDir()
	repo := open(t, r.Dir, nomarmy.Options{StateDir: state})
	damaged, whole := runJob(t, repo, mendAdd), runJob(t, repo, "true")
	file := filepath.Join(state, "jobs", damaged.ID, "record.json")
	text, err := os.ReadFile(file)
	r.Must(err)
	for old, damage := range map[string]string{
		string(text[200:]): "", string(text): "null", `"verdict": "human"`: `"verdict": "accept"`, `"stakes"`: `"stakez"`,
		`"finished"`: `"finishes"`, `"repo"`: `"rep0"`, `"id": "` + damaged.ID: `"id": "` + whole.ID,
	} {
		r.Must(os.WriteFile(file, []byte(strings.Replace(string(text), old, damage, 1)), 0o600))
		records, listErr := repo.Jobs()
		stats, statsErr := repo.Stats()
		swept, sweepErr := repo.Sweep(t.Context(), job.SweepOptions{Force: true, DryRun: true})
		_, mergeErr := repo.Integrate(t.Context(), job.Integration{Jobs: []string{damaged.ID}, Into: "main"})
		for _, err := range []error{listErr, statsErr, sweepErr, mergeErr, repo.RemoveJob(t.Context(), damaged.ID, false)} {
			if err == nil || !strings.Contains(err.Error(), file+" is damaged") {
				t.Errorf("with %q: %v", damage, err)
			}
		}
		if patch, _ := repo.JobPatch(damaged.ID); len(patch) == 0 || len(records) != 1 || stats.Jobs != 1 || len(swept.Removed) != 1 {
			t.Errorf("with %q: %v, %+v, %+v and the patch %q", damage, records, stats, swept, patch)
		}
	}
	r.Must(repo.RemoveJob(t.Context(), damaged.ID, true))
	if records, err := repo.Jobs(); err != nil || len(records) != 1 || records[0].ID != whole.ID {
		t.Errorf("%v, %v", records, err)
	}
}
