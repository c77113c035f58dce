package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/jobs/jobstore"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// A camp is a repository and the folders that several processes share.
type camp struct{ repo, shared, config string }

func newCamp(t *testing.T) (camp, *repotest.Repo) {
	r := repotest.New(t, calculator(""))
	c := camp{r.Dir, t.TempDir(), twoVendors(t)}
	r.Must(os.Mkdir(filepath.Join(c.shared, "tmp"), 0o700))
	return c, r
}

func (c camp) open(t *testing.T) *nomarmy.Repo {
	return open(t, c.repo, nomarmy.Options{StateDir: filepath.Join(c.shared, "state"), CacheDir: filepath.Join(c.shared, "cache"), ConfigDir: c.config})
}

// spawn starts a process that takes one script a line, and answers with its job's ID.
func (c camp) spawn(t *testing.T) (start func(script string) string, kill func()) {
	child := exec.Command(os.Args[0], "-test.run=^TestAsAnotherProcess$")
	child.Env = append(os.Environ(), "TMPDIR="+filepath.Join(c.shared, "tmp"), "CAMP_REPO="+c.repo, "CAMP_SHARED="+c.shared, "CAMP_CONFIG="+c.config)
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, _ := child.StdinPipe()
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Error(err)
	}
	kill = sync.OnceFunc(func() { _, _ = child.Process.Kill(), child.Wait() })
	t.Cleanup(kill)
	answers := bufio.NewScanner(out)
	return func(script string) string {
		fmt.Fprintln(in, script)
		answers.Scan()
		return answers.Text()
	}, kill
}

// interruptGroup asks the process to do some work, and then signal its own group as Ctrl-C does.
const interruptGroup = "interrupt"

func TestAsAnotherProcess(t *testing.T) {
	c := camp{os.Getenv("CAMP_REPO"), os.Getenv("CAMP_SHARED"), os.Getenv("CAMP_CONFIG")}
	if c.repo == "" {
		t.Skip("other tests start this one")
	}
	repo := c.open(t)
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	for scripts := bufio.NewScanner(os.Stdin); scripts.Scan(); {
		worker := nomarmy.CommandWorker(scripts.Text())
		if scripts.Text() == interruptGroup {
			worker = workerFunc(func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
				_, _ = nomarmy.CommandWorker(mendAdd).Work(ctx, a)
				_ = syscall.Kill(-os.Getpid(), syscall.SIGINT)
				<-ctx.Done()
				return nomarmy.WorkResult{}, ctx.Err()
			})
		}
		id, err := repo.Start(ctx, nomarmy.Job{Task: "Mend add", Agent: "first", Verify: verify.Options{NoRegression: true}, Worker: worker})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(id)
	}
}

// awaitExit returns once no process has marker in its command line.
func awaitExit(t *testing.T, marker string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	if err := jobstore.Until(t.Context(), func() (bool, error) {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if line, _ := os.ReadFile(file); !strings.Contains(string(line), marker) {
				continue
			} else if time.Now().After(deadline) {
				return false, fmt.Errorf("%q still runs", line)
			}
			return false, nil
		}
		return true, nil
	}); err != nil {
		t.Error(err)
	}
}

func TestAKilledJobKeepsItsWorkAndLeavesNothing(t *testing.T) {
	t.Parallel()
	c, r := newCamp(t)
	repo, marker := c.open(t), rand.Text()
	start, kill := c.spawn(t)
	id := start(mendAdd + "sh -c 'sleep 600; : " + marker + "'")
	r.Must(jobstore.Until(t.Context(), func() (bool, error) {
		patch, err := repo.JobPatch(id)
		return strings.Contains(string(patch), "= 5"), err
	}))
	kill()
	if record, err := repo.Wait(t.Context(), id); err != nil || record.State != job.Interrupted {
		t.Fatalf("%+v, %v", record, err)
	}
	awaitExit(t, marker)
	if left, _ := filepath.Glob(filepath.Join(c.shared, "tmp", "nomarmy-objects-*")); len(left) > 0 {
		t.Errorf("unmasked work is left in %v", left)
	}
	next := do(t, repo, nomarmy.Job{ContinueFrom: id, Agent: "first", Worker: nomarmy.CommandWorker("true")})
	if wantKinds(t, &next.Report); next.Files != 2 {
		t.Errorf("%+v", next)
	}
}

func TestATerminalsInterruptLosesNoWork(t *testing.T) {
	t.Parallel()
	c, r := newCamp(t)
	repo := c.open(t)
	start, _ := c.spawn(t)
	record, err := repo.Wait(t.Context(), start(interruptGroup))
	r.Must(err)
	if patch, _ := repo.JobPatch(record.ID); record.State != job.Interrupted || !strings.Contains(string(patch), "= 5") {
		t.Errorf("%+v with the patch %q", record, patch)
	}
}

// endedSoundly wants a branch only for good work that was judged, and a verdict unless the job was killed.
func endedSoundly(record *job.Record, tree string, broken bool) bool {
	if tree != "" && (broken || tree != record.Tree) {
		return false
	}
	if record.State != job.Finished {
		return record.State == job.Interrupted
	}
	blocked := record.Verdict == verify.VerdictBlocked
	return blocked == broken && broken == (tree == "")
}

func TestFiftyJobsFromFourProcessesWithKills(t *testing.T) {
	t.Parallel()
	c, r := newCamp(t)
	repo, marker := c.open(t), rand.Text()
	ids := make([]string, 50)
	broken := func(n int) bool { return n%3 == 0 }
	var lanes sync.WaitGroup
	for lane := range 4 {
		lanes.Go(func() {
			start, kill := c.spawn(t)
			took := time.Duration(0)
			for n := lane; n < len(ids); n += 4 {
				script, began := fmt.Sprintf("%s echo %d > n; : %s", mendAdd, n, marker), time.Now()
				if broken(n) {
					script += "; echo 'echo 0' > add.sh"
				}
				// Kills are spread over the time that the last whole job took.
				ids[n] = start(script)
				if n >= 4 && n%5 < 2 {
					time.Sleep(took * time.Duration(n*7%20) / 20)
					kill()
					start, kill = c.spawn(t)
				} else if _, err := repo.Wait(t.Context(), ids[n]); err == nil {
					took = time.Since(began)
				}
			}
		})
	}
	lanes.Wait()
	awaitExit(t, marker)
	outcomes := map[string]int{}
	for n, id := range ids {
		record, err := repo.Wait(t.Context(), id)
		r.Must(err)
		outcomes[record.Summary().Outcome()]++
		tree := r.Git("for-each-ref", "--format=%(tree)", "refs/heads/agent/"+id)
		if !endedSoundly(record, tree, broken(n)) {
			t.Errorf("job %d has the branch tree %q: %+v", n, tree, record)
		}
	}
	t.Log(outcomes)
	if jobs, err := repo.JobSummaries(); err != nil || len(jobs) != len(ids) || outcomes["interrupted"] == 0 || outcomes["accept"] == 0 {
		t.Errorf("%d records, %v: %v", len(jobs), outcomes, err)
	}
	if agents, err := repo.Agents(); err != nil || agents[0].Working != 0 {
		t.Errorf("a dead job holds a slot: %+v, %v", agents, err)
	}
	r.Git("fsck", "--strict")
}
