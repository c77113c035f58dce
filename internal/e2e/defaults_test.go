package e2e

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

func checked(t *testing.T, dir string) *verify.Report {
	t.Helper()
	report, err := open(t, dir, nomarmy.Options{}).Check(t.Context(), nomarmy.Target{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func cloneOf(r *repotest.Repo, flags ...string) *repotest.Repo {
	dir := r.T.TempDir()
	r.Git(append(append([]string{"clone", "--quiet"}, flags...), "file://"+r.Dir, dir)...)
	return repotest.At(r.T, dir)
}

func TestAFailingTestPrintsNoCredentialOfEitherSide(t *testing.T) {
	t.Parallel()
	key := func() string { return (rand.Text() + strings.ToLower(rand.Text()))[6:46] }
	removed, added, untouched := key(), key(), key()
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification:\n  quick:\n    commands: [sh show.sh]\n",
		"show.sh":      "cut -d= -f2 a.ini b.ini; cut -d= -f2 a.ini | cut -c9-22; cut -d= -f2 a.ini | base64; cat old.txt; exit 1\n",
		"a.ini":        "aws_secret_access_key=" + removed + "\n", "b.ini": "api_key=" + untouched + "\n", "old.txt": removed + "\n",
	})
	r.Write(repotest.Files{"a.ini": "aws_secret_access_key=" + added + "\n"})
	report, err := open(t, r.Dir, nomarmy.Options{}).Verify(t.Context(), nomarmy.Target{}, verify.Options{})
	r.Must(err)
	printed, err := json.Marshal(report)
	r.Must(err)
	for _, leak := range []string{removed[:12], added[8:20], untouched[20:32], base64.StdEncoding.EncodeToString([]byte(added))[4:20]} {
		if strings.Contains(string(printed), leak) || !strings.Contains(string(printed), "[redacted]") {
			t.Errorf("%s is in %s", leak, printed)
		}
	}
}

func TestTheDefaultBaseHidesNoWork(t *testing.T) {
	r := repotest.New(t, repotest.Files{"a.txt": "a\n"})
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("leak", repotest.Files{"a.txt": repotest.Token()})
	wantKinds(t, checked(t, cloneOf(r).Dir), verify.KindSecret)

	alone := cloneOf(r, "--single-branch")
	if _, err := open(t, alone.Dir, nomarmy.Options{}).Check(t.Context(), nomarmy.Target{}); err == nil || !strings.Contains(err.Error(), "--base") {
		t.Errorf("a clone of the branch alone: %v", err)
	}

	r.Git("branch", "release", "topic")
	r.Git("switch", "--quiet", "main")
	clone := cloneOf(r)
	for variable, value := range map[string]string{
		"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release", "BITBUCKET_PR_DESTINATION_BRANCH": "release",
		"SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/release",
	} {
		t.Setenv(variable, value)
		if got := checked(t, clone.Dir).BaseRef; got != "origin/release" {
			t.Errorf("%s: the base is %s", variable, got)
		}
		t.Setenv(variable, "")
	}
	t.Setenv("GITHUB_BASE_REF", "unfetched")
	if _, err := open(t, clone.Dir, nomarmy.Options{}).Check(t.Context(), nomarmy.Target{}); !errors.Is(err, nomarmy.ErrNoRef) {
		t.Errorf("a target that is not fetched: %v", err)
	}
}

func TestWorkThatTheWorkingTreeDoesNotShow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(r *repotest.Repo)
		want    []verify.Kind
	}{
		"a staged token whose file was restored": {func(r *repotest.Repo) {
			r.Write(repotest.Files{"a.txt": repotest.Token()})
			r.Git("add", "a.txt")
			r.Git("restore", "--source=HEAD", "--worktree", "a.txt")
		}, []verify.Kind{verify.KindSecret, verify.KindUnchecked}},
		"a file that is staged and then edited further": {func(r *repotest.Repo) {
			r.Write(repotest.Files{"a.txt": "b\n"})
			r.Git("add", "a.txt")
			r.Write(repotest.Files{"a.txt": "c\n"})
		}, nil},
		"an edit in a nested repository without .gitmodules": {func(r *repotest.Repo) {
			r.Git("init", "--quiet", "inner")
			inner := repotest.At(r.T, r.Path("inner"))
			inner.Commit("first", repotest.Files{"b.txt": "b\n"})
			r.Commit("nest", nil)
			inner.Write(repotest.Files{"b.txt": repotest.Token()})
		}, []verify.Kind{verify.KindUnchecked}},
		"an encrypted file that is only touched": {func(r *repotest.Repo) {
			r.Git("config", "filter.x.clean", "base64")
			r.Commit("seal", repotest.Files{".gitattributes": "keys filter=x\n", "keys": repotest.Token() + "\n"})
			r.Git("config", "filter.x.clean", "touch ran; base64")
			r.Must(os.Chtimes(r.Path("keys"), time.Time{}, time.Now().Add(time.Hour)))
		}, []verify.Kind{verify.KindUnchecked}},
	} {
		t.Run(name, func(t *testing.T) {
			r := repotest.New(t, repotest.Files{"a.txt": "a\n"})
			c.prepare(r)
			wantKinds(t, checked(t, r.Dir), c.want...)
			if _, err := os.Stat(r.Path("ran")); err == nil {
				t.Error("the filter ran")
			}
		})
	}
}

func TestRulesGuardWhatTheirAuthorsMean(t *testing.T) {
	t.Parallel()
	sensitive := func(rule string) string { return "trust:\n  sensitive:\n    - {reason: why, " + rule + "}\n" }
	const job = "stages: [test]\n.quiet: {allow_failure: false}\ngate: {extends: .quiet, script: [make, nomarmy verify]}\nlint: {script: [%s]}\n"
	const decomposed = "- {symbol: '*', file: \"cafe\u0301.sh\", category: money, reason: why}\n"
	for name, c := range map[string]struct {
		base, head repotest.Files
		want       verify.Kind
	}{
		"braces":   {repotest.Files{".nomarmy.yml": sensitive("paths: ['{pay,auth}/**']")}, repotest.Files{"auth/x": "1"}, verify.KindSensitivePath},
		"a range":  {repotest.Files{".nomarmy.yml": sensitive("paths: ['pay/[a-z]*']")}, repotest.Files{"pay/fee": "1"}, verify.KindSensitivePath},
		"brackets": {repotest.Files{".nomarmy.yml": sensitive("paths: ['app/[id]/**']")}, repotest.Files{"app/[id]/x": "1"}, verify.KindSensitivePath},
		"GitLab's": {
			repotest.Files{".nomarmy.yml": "trust: {codeowners: true}", ".gitlab/CODEOWNERS": "x @a"}, repotest.Files{"x": "1"}, verify.KindCodeowners,
		},
		"other job": {
			repotest.Files{".gitlab-ci.yml": fmt.Sprintf(job, "ruff .")}, repotest.Files{".gitlab-ci.yml": fmt.Sprintf(job, "ruff ., mypy")}, "",
		},
		"job deleted": {
			repotest.Files{".gitlab-ci.yml": "a: {script: nomarmy check}"}, repotest.Files{".gitlab-ci.yml": "stages: []"}, verify.KindTrustConfig,
		},
		"UTF-16": {
			repotest.Files{".nomarmy.yml": sensitive("content: [PURGE]"), "a.txt": "ok\n"},
			repotest.Files{"a.txt": "ok\nP\x00U\x00R\x00G\x00E\x00\r\x00\n\x00"}, verify.KindSensitiveContent,
		},
		"lone carriage returns": {
			repotest.Files{"test_a.py": "def test_a():\r    assert f() == 1\r"},
			repotest.Files{"test_a.py": "import pytest\r@pytest.mark.skip\rdef test_a():\r    assert f() == 1\r"}, verify.KindTestSkipped,
		},
		"a decomposed path in the map": {
			repotest.Files{".nomarmy/trust-map.yml": decomposed, "caf\u00e9.sh": "1", "b.sh": "1"}, repotest.Files{"b.sh": "2"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := repotest.New(t, c.base)
			r.Write(c.head)
			got := raised(checked(t, r.Dir))
			if (c.want == "") != (len(got) == 0) || !strings.Contains(fmt.Sprint(got), string(c.want)) {
				t.Errorf("want %q, got %v", c.want, got)
			}
		})
	}
	r := repotest.New(t, repotest.Files{".gitlab-ci.yml": fmt.Sprintf(job, "ruff")})
	r.Write(repotest.Files{".gitlab-ci.yml": strings.Replace(fmt.Sprintf(job, "ruff"), "false", "true", 1)})
	if report := checked(t, r.Dir); report.Verdict != verify.VerdictHuman {
		t.Errorf("the job's template lets it fail: %+v", report.Findings)
	}
}

func TestASlipInTheContractIsNamed(t *testing.T) {
	t.Parallel()
	for file, refused := range map[string]bool{
		"nomarmy.yml": true, ".nomarmy.yml.txt": true, ".NomArmy.yml": true, ".nomary.yaml": true, "norms.yml": false,
	} {
		r := repotest.New(t, repotest.Files{file: "policy: {}\n"})
		if _, err := open(t, r.Dir, nomarmy.Options{}).Check(t.Context(), nomarmy.Target{}); (err != nil) != refused {
			t.Errorf("%s: %v", file, err)
		}
	}
	r := repotest.New(t, repotest.Files{".nomarmy.yml": "trust:\n  sensitive: [{reason: why, paths: ['{a,b}/**', biling/**]}]\n", "b/x": "1"})
	if idle, err := open(t, r.Dir, nomarmy.Options{}).IdlePatterns(t.Context()); err != nil || fmt.Sprint(idle) != "[biling/**]" {
		t.Errorf("idle: %v, %v", idle, err)
	}
}

func TestABloblessCloneMakesNoGuesses(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification:\n  quick:\n    commands: [sh a.sh]\nwaivers: [{kind: unchecked, reason: new syntax}]\n",
		"a.sh":         "true\n", "lib.py": "def _lonely():\n    return 1\n",
	})
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("edit", repotest.Files{"a.sh": "# a comment\ntrue\n", "lib.py": "def _lonely():\n    return 2\n"})
	wantKinds(t, checked(t, cloneOf(r, "--filter=blob:none").Dir), verify.KindUnchecked)
}

func TestALongHistoryIsScannedWithoutBeingHeld(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{"a.txt": "a\n"})
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("leak", repotest.Files{"a.txt": repotest.Token()})
	for i := range 5 {
		r.Commit("grow", repotest.Files{"a.txt": "a\n", "big.txt": strings.Repeat(strings.Repeat(" ", 1<<10)+"\n", 12<<10) + fmt.Sprint(i)})
	}
	held := 0
	count := verify.Check{Name: "count", Run: func(_ context.Context, change *verify.Change) ([]verify.Finding, error) {
		for _, commit := range change.Commits {
			held += len(commit.Superseded)
		}
		return nil, nil
	}}
	report, err := open(t, r.Dir, nomarmy.Options{Checks: []verify.Check{count}}).Check(t.Context(), nomarmy.Target{})
	r.Must(err)
	wantKinds(t, report, verify.KindSecret)
	if held > 4 {
		t.Errorf("%d replaced versions are held", held)
	}
}
