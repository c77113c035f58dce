package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

func verifyTree(t *testing.T, r *repotest.Repo, options nomarmy.Options, runs verify.Options) *verify.Report {
	t.Helper()
	report, err := open(t, r.Dir, options).Verify(t.Context(), nomarmy.Target{}, runs)
	r.Must(err)
	return report
}

func profile(commands ...string) string {
	list, _ := json.Marshal(commands)
	return "verification:\n  quick:\n    commands: " + string(list) + "\n"
}

func TestATestSeesNothingOfTheHost(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("HOST_CANARY", "canary")
	r := repotest.New(t, calculator(""))
	r.Must(os.WriteFile(filepath.Join(home, "canary"), []byte("canary"), 0o644))
	r.Write(repotest.Files{"tests/probe_test.sh": fmt.Sprintf(`command -v bash || exit 9
		bash -c 'echo > /dev/tcp/127.0.0.1/%d' && exit 1
		cat %s/canary ~/canary; [ -e %[2]s/canary ] && exit 2
		env | grep canary && exit 3
		echo broken > add.sh.new; echo broken > %s; exit 0`, listener.Addr().(*net.TCPAddr).Port, home, r.Path("add.sh"))})
	wantKinds(t, verifyTree(t, r, nomarmy.Options{}, verify.Options{}))
	if status := r.Git("status", "--short"); status != "?? tests/probe_test.sh" {
		t.Errorf("the checkout changed:\n%s", status)
	}
}

func TestChangedFilesReachCommandsAsWholeWords(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{"a.sh": "", "tests/gone_test.sh": "", ".nomarmy.yml": profile(
		`printf '<%s>' $NOMARMY_CHANGED_TEST_FILES / $NOMARMY_CHANGED_PRODUCTION_FILES; exit 1`)})
	r.Must(os.Remove(r.Path("tests/gone_test.sh")))
	r.Write(repotest.Files{"tests/a b_test.sh": "1", "tests/testdata/x": "2", "-rf": "3", "[a].sh": "4", "$(id);\n.sh": "5", "README.md": "6"})
	got := verifyTree(t, r, nomarmy.Options{}, verify.Options{}).Verification.Commands[0].Output
	if want := "<tests/a b_test.sh></><$(id);\n.sh><./-rf><[a].sh>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSetUpAndVariablesServeEveryVariant(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files[".nomarmy.yml"] = profile(`if [ -n "$NOMARMY_CHANGED_PRODUCTION_FILES" ]; then test "$(sh built.sh 2 3)" = "$SUM"; fi`) +
		"environment:\n  env: {SUM: '5'}\n  setup: [cp add.sh built.sh]\n"
	r := repotest.New(t, files)
	r.Write(calculatorFix())
	if report := verifyTree(t, r, nomarmy.Options{}, verify.Options{}); report.Regression.Status != verify.Proven {
		t.Errorf("%+v, %+v", report.Verification, report.Regression)
	}
}

func TestAFailedSetUpIsNoProof(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator("environment:\n  setup: ['grep -q + add.sh']\n"))
	r.Write(calculatorFix())
	wantKinds(t, verifyTree(t, r, nomarmy.Options{}, verify.Options{}), verify.KindProofMissing)
}

func TestACommandPastItsTimeLimitFails(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{".nomarmy.yml": profile("sleep 600", "true") + "    command_timeout_seconds: 1\n"})
	report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
	wantKinds(t, report, verify.KindVerificationFailed)
	if commands := report.Verification.Commands; !report.Empty || !commands[0].TimedOut || commands[1].Status != verify.NotRun {
		t.Errorf("%+v", commands)
	}
}

type absentBackend struct{}

func (absentBackend) Name() string { return "absent" }

func (absentBackend) Prepare(context.Context, sandbox.Recipe) (sandbox.Environment, error) {
	return nil, sandbox.ErrUnavailable
}

func TestWithoutASandboxNothingPassesAndTheChecksStillReport(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]verify.Verdict{"": verify.VerdictReview, "policy: {require_verification: true}\n": verify.VerdictBlocked} {
		r := repotest.New(t, calculator(policy))
		r.Write(repotest.Files{"add.sh.orig": "old"})
		report := verifyTree(t, r, nomarmy.Options{Backend: absentBackend{}}, verify.Options{})
		wantKinds(t, report, verify.KindStrayFile, verify.KindVerificationNotRun)
		if report.Approved = true; report.Verdict != want || report.Permits(verify.Review) {
			t.Errorf("under %q: verdict %s, or an approval covered it", policy, report.Verdict)
		}
	}
}

func TestNoCredentialComesOut(t *testing.T) {
	t.Parallel()
	token := repotest.Token()
	r := repotest.New(t, calculator(""))
	r.Write(repotest.Files{"tests/leak_test.sh": "echo " + token + "; exit 1", token + ".txt": ""})
	report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
	wantKinds(t, report, verify.KindSecret, verify.KindVerificationFailed)
	if encoded, err := json.Marshal(report); err != nil || strings.Contains(string(encoded), token) {
		t.Errorf("%v: %s", err, encoded)
	}
}

func TestACheckThatFailsIsNoPass(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	report, err := open(t, r.Dir, nomarmy.Options{Checks: []verify.Check{
		{Name: "errs", Run: func(context.Context, *verify.Change) ([]verify.Finding, error) { return nil, errors.New("no") }},
		{Name: "panics", Run: func(context.Context, *verify.Change) ([]verify.Finding, error) { panic("no") }},
	}}).Check(t.Context(), nomarmy.Target{})
	r.Must(err)
	if wantKinds(t, report, verify.KindUnchecked); len(report.Findings) != 2 {
		t.Errorf("%+v", report.Findings)
	}
}
