package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func edit(t *testing.T, repo *nomarmy.Repo, base, script string) *job.Record {
	t.Helper()
	return do(t, repo, nomarmy.Job{Task: "Edit", Base: base, Verify: verify.Options{NoRegression: true}, Worker: nomarmy.CommandWorker(script)})
}

func integrate(t *testing.T, repo *nomarmy.Repo, into string, jobs ...*job.Record) error {
	request := job.Integration{Into: into}
	for _, rec := range jobs {
		request.Jobs = append(request.Jobs, rec.ID)
	}
	_, err := repo.Integrate(t.Context(), request)
	return err
}

// wantRefusal also wants no ref, object or file to change.
func wantRefusal(t *testing.T, r *repotest.Repo, repo *nomarmy.Repo, verdict verify.Verdict, into string, jobs ...*job.Record) string {
	t.Helper()
	state := func() string { return r.Git("for-each-ref") + r.Git("count-objects") + r.Git("status", "--short") }
	before := state()
	err := integrate(t, repo, into, jobs...)
	if refusal, ok := errors.AsType[*job.Refusal](err); !ok || refusal.Verdict != verdict || state() != before {
		t.Fatalf("want a refusal (%s) that changes nothing, got %v", verdict, err)
	}
	return err.Error()
}

func TestIntegrateMergesWithNoHookDriverOrFilter(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files["list"] = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{})
	top := edit(t, repo, "", "sed -i s/1/one/ list; mv list moved; echo '* merge=mine filter=mine' > .gitattributes")
	bottom := edit(t, repo, "", "sed -i s/9/nine/ list")
	ran := filepath.Join(t.TempDir(), "ran")
	hook := "#!/bin/sh\ntouch " + ran
	r.Write(repotest.Files{".git/hooks/post-merge": hook, ".git/hooks/reference-transaction": hook, "draft": "untracked"})
	for _, key := range []string{"merge.mine.driver", "filter.mine.smudge", "filter.mine.clean"} {
		r.Git("config", key, "touch "+ran+"; cat")
	}
	r.Must(integrate(t, repo, "main", top, bottom))
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook, driver or filter ran")
	}
	if moved, _ := os.ReadFile(r.Path("moved")); string(moved) != "one\n2\n3\n4\n5\n6\n7\n8\nnine\n" || r.Git("status", "--short") != "?? draft" {
		t.Errorf("the checkout has %q", moved)
	}
	r.Git("fsck", "--strict")
	r.Must(repo.RemoveJob(t.Context(), top.ID, false))
	if r.Git("branch", "--list", top.Branch) != "" {
		t.Error("the merged job's branch stays")
	}
}

func TestIntegrateChangesNothingOnAConflictOrAFailure(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files["tests/alone_test.sh"], files["note"], files[".gitignore"] = "test ! -e a || test ! -e b\n", "0\n", "private\n"
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{})
	a := edit(t, repo, "", "touch a; echo a > note; echo 'note merge=union' > .gitattributes; echo > .gitignore; echo theirs > private")
	b, clash := edit(t, repo, "", "touch b"), edit(t, repo, "", "echo c > note")
	if reason := wantRefusal(t, r, repo, verify.VerdictBlocked, "main", a, clash); !strings.Contains(reason, "conflicts in note") {
		t.Error(reason)
	}
	if reason := wantRefusal(t, r, repo, verify.VerdictBlocked, "main", a, b); !strings.Contains(reason, "did not pass") {
		t.Error(reason)
	}
	r.Write(repotest.Files{"private": "mine"})
	err := integrate(t, repo, "main", a)
	if private, _ := os.ReadFile(r.Path("private")); err == nil || string(private) != "mine" {
		t.Errorf("an ignored file became %q: %v", private, err)
	}
	r.Write(repotest.Files{"note": "unsaved"})
	if err := integrate(t, repo, "main", b); err == nil || !strings.Contains(err.Error(), "uncommitted") {
		t.Errorf("into a dirty checkout: %v", err)
	}
	r.Git("branch", "release")
	if r.Must(integrate(t, repo, "release", b)); r.Git("rev-parse", "release") != b.Commit {
		t.Error("the branch was not fast-forwarded")
	}
	r.Git("branch", "-f", clash.Branch, a.Commit)
	wantRefusal(t, r, repo, verify.VerdictBlocked, "release", clash)
	if err := repo.RemoveJob(t.Context(), a.ID, false); !errors.Is(err, job.ErrUnmerged) {
		t.Errorf("removing unmerged work: %v", err)
	}
}

func TestNoRouteLeadsAroundAPerson(t *testing.T) {
	t.Parallel()
	const money = "trust:\n  sensitive:\n    - {paths: [pay], reason: money}\n"
	r := repotest.New(t, calculator(money))
	r.Git("branch", "release")
	repo := open(t, r.Dir, nomarmy.Options{})
	decide := func(rec *job.Record, decision job.Decision) {
		_, err := repo.Acknowledge(t.Context(), rec.ID, job.Acknowledgement{Decision: decision, Reason: "read it"})
		r.Must(err)
	}
	pay := edit(t, repo, "", "echo 1 > pay")
	above := edit(t, repo, pay.Branch, "echo 1 > other")
	wantRefusal(t, r, repo, verify.VerdictHuman, "release", pay)
	wantRefusal(t, r, repo, verify.VerdictHuman, "release", above)
	decide(pay, job.Rejected)
	wantRefusal(t, r, repo, verify.VerdictBlocked, "release", above)
	decide(pay, job.Accepted)

	r.Write(calculator(money + "    - {paths: [other], reason: new}\n"))
	wantRefusal(t, r, repo, verify.VerdictHuman, "release", above)
	r.Write(calculator(money))
	r.Must(integrate(t, repo, "release", above))
	if stats, err := repo.Stats(); err != nil || stats.Integrated != 2 || stats.Trust[verify.TrustHuman] != 1 {
		t.Errorf("%+v, %v", stats, err)
	}
}

func TestAnAcceptanceCoversNoOtherCommit(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator("trust:\n  sensitive:\n    - {paths: [pay], reason: money}\n"))
	repo := open(t, r.Dir, nomarmy.Options{})
	pay := edit(t, repo, "", "echo 1 > pay")
	_, err := repo.Acknowledge(t.Context(), pay.ID, job.Acknowledgement{Decision: job.Accepted, Reason: "read it"})
	r.Must(err)
	r.Git("switch", "-q", pay.Branch)
	r.Commit("pay more", repotest.Files{"pay": "1000\n"})
	r.Git("switch", "-q", "main")
	wantRefusal(t, r, repo, verify.VerdictHuman, "main", edit(t, repo, pay.Branch, "echo 1 > other"))
}
