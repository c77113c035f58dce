package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
)

// released restores the repository and the state folder that release 08b558e left in testdata/released.
// Only the repository's path in the records was replaced, by GIT_DIR.
func released(t *testing.T) (r *repotest.Repo, state string) {
	r, state = repotest.At(t, t.TempDir()), t.TempDir()
	bundle, err := filepath.Abs("testdata/released/repository.bundle")
	r.Must(err)
	r.Git("init", "--quiet", "--template=", "--initial-branch=unborn")
	r.Git("fetch", "--quiet", bundle, "refs/heads/*:refs/heads/*")
	r.Git("switch", "--quiet", "main")
	r.Must(os.CopyFS(state, os.DirFS("testdata/released/state")))
	records, _ := filepath.Glob(filepath.Join(state, "*", "*", "record.json"))
	for _, file := range records {
		text, err := os.ReadFile(file)
		r.Must(err)
		r.Must(os.WriteFile(file, bytes.ReplaceAll(text, []byte("GIT_DIR"), []byte(r.Git("rev-parse", "--absolute-git-dir"))), 0o600))
	}
	return r, state
}

func TestWhatTheLastReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	r, state := released(t)
	repo := open(t, r.Dir, nomarmy.Options{StateDir: state})
	records, err := repo.Jobs()
	r.Must(err)
	byTask := map[string]*job.Record{}
	for _, record := range records {
		byTask[record.Task] = record
		var stored, read any
		text, err := os.ReadFile(filepath.Join(state, "jobs", record.ID, "record.json"))
		r.Must(err)
		again, err := json.Marshal(record)
		r.Must(err)
		r.Must(json.Unmarshal(text, &stored))
		r.Must(json.Unmarshal(again, &read))
		if lost := cmp.Diff(stored, read); lost != "" && record.State != job.Interrupted {
			t.Errorf("%s reads otherwise than it was written:\n%s", record.Task, lost)
		}
	}
	accepted, rejected := byTask["Accepted by a person"], byTask["Rejected by a person"]
	if len(records) != 5 || accepted.Gate() != job.GateOpen || rejected.Gate() != job.GateRejected || len(rejected.Defects) != 1 {
		t.Fatalf("got %+v", byTask)
	}
	if run, err := repo.RunStatus(accepted.RunID); err != nil || len(run.Jobs) != 2 || len(run.Gated) != 1 {
		t.Errorf("the run: %+v, %v", run, err)
	}

	killed := do(t, repo, nomarmy.Job{ContinueFrom: byTask["Killed at work"].ID, Worker: nomarmy.CommandWorker("true")})
	if got := r.Git("show", killed.Branch+":draft.md"); got != "draft" {
		t.Errorf("the killed job's draft is %q", got)
	}
	mended := do(t, repo, nomarmy.Job{ContinueFrom: byTask["Continued, and still blocked"].ID, Worker: nomarmy.CommandWorker(mendAdd)})
	want := "Blocked, with saved work\n\nM\tadd.sh\nA\tblob.bin\nA\tlink\nA\tmore.md\nD\tnotes.md\nA\ttests/sum_test.sh"
	if got := r.Git("show", "--name-status", "--format=%s", mended.Branch); got != want {
		t.Errorf("the saved work gave:\n%s", got)
	}
	if err := integrate(t, repo, "main", rejected); err == nil || !strings.Contains(err.Error(), "rejected") {
		t.Errorf("the rejected job: %v", err)
	}
	r.Must(integrate(t, repo, "main", accepted))
}
