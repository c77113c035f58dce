package e2e

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

// No test here asks for the allowed host, so the real resolver is never used.
const (
	grant     = "verification_network:\n  allow: [api.example.com]\n  env: {API_KEY: NOMARMY_TEST_API_KEY}\n"
	offline   = `test -z "$API_KEY$HTTPS_PROXY" && ! ./ask 127.0.0.1:23128 2>/dev/null`
	hasTheKey = `test -n "$API_KEY" && test -z "$NOMARMY_TEST_API_KEY" && ./ask ${HTTPS_PROXY#http://} CONNECT unlisted.invalid:443 ` +
		`HTTP/1.0 | grep -q 403`
	localGrant = ".nomarmy.local.yml"
)

func TestVerifyTakesGrantsOnlyFromTheNamedFile(t *testing.T) {
	t.Setenv("NOMARMY_TEST_API_KEY", rand.Text())
	once := verify.Options{NoRegression: true}
	r := served(t, "none", offline, "environment: {allowed_hosts: [api.example.com]}", nil)
	r.Write(repotest.Files{localGrant: grant})
	wantRun(t, verifyTree(t, r, nomarmy.Options{}, once), verify.Pass, "--local-config")

	r = served(t, "basic", hasTheKey, "environment: {services: {api: {source: shared, endpoint: 'https://api.example.com/v1'}}}", nil)
	r.Write(repotest.Files{localGrant: grant})
	options := nomarmy.Options{LocalConfigFile: r.Path(localGrant)}
	wantRun(t, verifyTree(t, r, options, once), verify.Pass, "network access", "api.example.com:443", "API_KEY")

	t.Setenv("NOMARMY_TEST_API_KEY", "")
	wantRun(t, verifyTree(t, r, options, once), verify.NotRun, "NOMARMY_TEST_API_KEY")

	r.Git("add", "--force", localGrant)
	if _, err := open(t, r.Dir, options).Verify(t.Context(), nomarmy.Target{}, once); err == nil {
		t.Error("a tracked local file was obeyed")
	}
}

func TestWorkersStayOffline(t *testing.T) {
	t.Setenv("NOMARMY_TEST_API_KEY", rand.Text())
	r := served(t, "none", hasTheKey+` && touch written-by-a-test && test "$(cat note.txt)" = offline`, "harnesses: [mock-oidc]", nil)
	r.Write(repotest.Files{localGrant: grant})
	record := runJob(t, open(t, r.Dir, nomarmy.Options{}), offline+` && ! ./ask 127.0.0.1:8080 && echo offline >note.txt
		echo 'verification_network: {allow: [unlisted.invalid]}' >`+localGrant)
	if wantRun(t, &record.Report, verify.Pass, "could reach api.example.com:443,"); r.Git("diff", "--name-only", "main", record.Commit) != "note.txt" {
		t.Error("more than the worker's file was committed")
	}
}

func TestAnOpenRepoTakesNoFurtherGrants(t *testing.T) {
	t.Setenv("NOMARMY_TEST_API_KEY", rand.Text())
	r := served(t, "none", `test -z "$SECOND"`, "", nil)
	r.Write(repotest.Files{localGrant: grant})
	repo := open(t, r.Dir, nomarmy.Options{LocalConfigFile: r.Path(localGrant)})
	for allow, want := range map[string]string{"api.example.com, added.example.com": "[api.example.com:443]", "added.example.com": "[]"} {
		r.Write(repotest.Files{localGrant: "verification_network: {allow: [" + allow + "], env: {SECOND: NOMARMY_TEST_API_KEY}}"})
		report, err := repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{NoRegression: true})
		r.Must(err)
		if wantRun(t, report, verify.Pass, "after a restart"); fmt.Sprint(report.Verification.Network.Allow) != want {
			t.Errorf("%s allowed %v", allow, report.Verification.Network.Allow)
		}
	}
}

func TestAJobTellsOfItsNetworkAccess(t *testing.T) {
	t.Setenv("NOMARMY_TEST_KEY", "an invented credential")
	files := calculator("")
	files[".gitignore"] = ".nomarmy.local.yml\n"
	r := repotest.New(t, files)
	r.Write(repotest.Files{".nomarmy.local.yml": "verification_network: {allow: [api.example.com], env: {KEY: NOMARMY_TEST_KEY}}"})
	record, err := open(t, r.Dir, nomarmy.Options{}).Run(t.Context(), nomarmy.Job{
		Task: "describe it", Worker: nomarmy.CommandWorker("echo adds >README.md"), Verify: verify.Options{NoRegression: true},
	})
	r.Must(err)
	wantIssue(t, record, verify.KindNetworkAccess, "api.example.com:443", "credentials KEY")
}
