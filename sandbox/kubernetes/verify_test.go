package kubernetes_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// judge verifies a repository's uncommitted change, on the local sandbox if there is no backend.
func judge(t *testing.T, r *repotest.Repo, backend sandbox.Backend) (*verify.Report, error) {
	repo, err := nomarmy.Open(t.Context(), r.Dir, nomarmy.Options{
		Sandbox: nomarmy.SandboxLocal, Backend: backend, StateDir: t.TempDir(), ConfigDir: t.TempDir(), CacheDir: t.TempDir(),
	})
	if err != nil {
		return nil, err
	}
	return repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{})
}

func TestAFixGetsTheLocalSandboxsReport(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	const (
		leap = "def is_leap(year):\n    return year % 4 == 0"
		test = "import unittest\n\nfrom years import is_leap\n\n\nclass Years(unittest.TestCase):\n" +
			"    def test_usual(self):\n        self.assertTrue(is_leap(2024))\n"
		century = "\n    def test_century(self):\n        self.assertFalse(is_leap(1900))\n        self.assertTrue(is_leap(2000))\n"
	)
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: [python3 -m unittest]}}", "years.py": leap + "\n", "test_years.py": test,
	})
	r.Write(repotest.Files{"years.py": leap + " and (year % 100 != 0 or year % 400 == 0)\n", "test_years.py": test + century})
	want, err := judge(t, r, nil)
	must(t, err)
	got, err := judge(t, r, n.backend())
	must(t, err)
	if got.Verification.Sandbox != "kubernetes" || got.Regression.Status != verify.Proven {
		t.Errorf("got %+v and %+v", got.Verification, got.Regression)
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(verify.Verification{}, "Sandbox", "Environment", "Log"),
		cmpopts.IgnoreFields(verify.CommandResult{}, "Milliseconds")); diff != "" {
		t.Error(diff)
	}
}

// An outcome is what a verification showed.
type outcome struct {
	tests verify.Outcome
	proof verify.Proof
}

func change(t *testing.T, code, test string) *repotest.Repo {
	r := repotest.New(t, repotest.Files{".nomarmy.yml": "verification: {quick: {commands: [sh a_test.sh]}}", "a.sh": "echo no", "a_test.sh": "true"})
	r.Write(repotest.Files{"a.sh": code, "a_test.sh": "sleep 2; " + test})
	return r
}

// deleteAtRandom deletes one running pod after each pause, with and without grace by turns, and returns their number.
func (n *namespace) deleteAtRandom(ctx context.Context, pause time.Duration) (deleted int) {
	random := rand.New(rand.NewPCG(1, 2))
	for {
		select {
		case <-ctx.Done():
			return deleted
		case <-time.After(pause):
		}
		if pods := n.pods("--field-selector=status.phase=Running"); len(pods) > 0 {
			how := []string{"--grace-period=1", "--force"}[deleted%2]
			n.kubectl("delete", pods[random.IntN(len(pods))], how, "--wait=false", "--ignore-not-found")
			deleted++
		}
	}
}

func TestThirtyVerificationsWhilePodsAreDeleted(t *testing.T) {
	n := newNamespace(t)
	n.options.Settings.StartSeconds = 1200
	backend := n.backend()
	prepare(t, backend)
	kinds := []struct {
		code, test string
		want       outcome
	}{
		{"echo yes", "sh a.sh | grep yes", outcome{verify.Pass, verify.Proven}},
		{"echo maybe", "sh a.sh | grep yes", outcome{verify.Fail, verify.ProofNotRun}},
		// This test passes on the base too, so a run that was cut off there would look like a proof.
		{"echo yes", "sh a.sh | grep .", outcome{verify.Pass, verify.Unproven}},
	}
	var repos []*repotest.Repo
	for i := range 30 {
		repos = append(repos, change(t, kinds[i%len(kinds)].code, kinds[i%len(kinds)].test))
	}
	chaos, calm := context.WithCancel(t.Context())
	deleted, tallies := make(chan int), make([]string, len(repos))
	go func() { deleted <- n.deleteAtRandom(chaos, 2*time.Second) }()
	var all sync.WaitGroup
	for i, r := range repos {
		all.Go(func() {
			report, err := judge(t, r, backend)
			if err != nil {
				t.Error(err)
				return
			}
			got, want := outcome{tests: report.Verification.Status, proof: verify.ProofNotRun}, kinds[i%len(kinds)].want
			if report.Regression != nil {
				got.proof = report.Regression.Status
			}
			tallies[i] = fmt.Sprint(got == want)
			notRun := got.proof == verify.ProofNotRun && (got.tests == verify.NotRun || got.tests == want.tests)
			if got != want && (!notRun || report.Verdict == verify.VerdictAccept) {
				t.Errorf("change %d: got %s with %v, want %v or not_run\n%+v\n%+v", i, report.Verdict, got, want, report.Verification, report.Regression)
			}
		})
	}
	all.Wait()
	calm()
	count, right := <-deleted, strings.Count(strings.Join(tallies, " "), "true")
	t.Logf("%d pods were deleted; %d of %d verifications were whole and right", count, right, len(repos))
	if count == 0 || right == 0 {
		t.Error("that shows nothing")
	}
}
