package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

const unittestCommand = "python3 -m unittest discover -v"

func unitTest(name, body string) string {
	return fmt.Sprintf("import unittest\nfrom shop import *\n\nclass T(unittest.TestCase):\n    def test_%s(self):\n        %s\n", name, body)
}

// redShop has a tax that is wrong, with a test that says so, and a discount that nothing tests yet.
func redShop(contract string, commands ...string) repotest.Files {
	return repotest.Files{
		".nomarmy.yml": fmt.Sprintf("verification:\n  quick:\n    commands: ['%s']\n%s", strings.Join(commands, "', '"), contract),
		"shop.py":      shop(1, 1), "test_tax.py": unitTest("tax", "self.assertEqual(tax(), 2)"),
	}
}

func shop(tax, discount int) string {
	return fmt.Sprintf("def tax():\n    return %d\n\ndef discount():\n    return %d\n", tax, discount)
}

func discountFix(more repotest.Files) repotest.Files {
	files := repotest.Files{"shop.py": shop(1, 5), "test_discount.py": unitTest("discount", "self.assertEqual(discount(), 5)")}
	maps.Copy(files, more)
	return files
}

func verified(t *testing.T, base, head repotest.Files) *verify.Report {
	t.Helper()
	r := repotest.New(t, base)
	r.Write(head)
	report, err := open(t, r.Dir, nomarmy.Options{}).Verify(t.Context(), nomarmy.Target{}, verify.Options{})
	r.Must(err)
	return report
}

func TestARedBaseExcusesOnlyItsOwnFailures(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3")
	const known = "known_failures: [{test: 'test_tax.T::test_tax', reason: upstream}]\n"
	const strict = "policy: {require_verification: true}\nwaivers: [{kind: base-failing, reason: no}]\n"
	for name, c := range map[string]struct {
		base, head repotest.Files
		verdict    verify.Verdict
		kind       verify.Kind
	}{
		"the same failure": {redShop("", unittestCommand), discountFix(nil), verify.VerdictReview, verify.KindBaseFailing},
		"under the policy": {redShop(strict, unittestCommand), discountFix(nil), verify.VerdictBlocked, verify.KindBaseFailing},
		"a known failure":  {redShop(known+strict, unittestCommand), discountFix(nil), verify.VerdictAccept, ""},
		"another error": {
			redShop(known, unittestCommand), discountFix(repotest.Files{"shop.py": shop(7, 5)}), verify.VerdictBlocked, verify.KindVerificationFailed,
		},
		"a new failure too": {
			redShop(known, unittestCommand), discountFix(repotest.Files{"shop.py": shop(1, 4)}), verify.VerdictBlocked, verify.KindVerificationFailed,
		},
		"a later command":      {redShop(known, unittestCommand, "false"), discountFix(nil), verify.VerdictBlocked, verify.KindVerificationFailed},
		"a command never run":  {redShop(known, unittestCommand+" && sh -c true"), discountFix(nil), verify.VerdictBlocked, verify.KindVerificationFailed},
		"a runner that halted": {redShop(known, unittestCommand+" -f"), discountFix(nil), verify.VerdictBlocked, verify.KindVerificationFailed},
		"an edited test": {
			redShop(known, unittestCommand), discountFix(repotest.Files{"test_tax.py": unitTest("tax", "self.assertEqual(tax(), 1 + 1)")}),
			verify.VerdictBlocked, verify.KindVerificationFailed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := verified(t, c.base, c.head)
			excused := c.kind != verify.KindVerificationFailed
			if report.Verdict != c.verdict || c.kind != "" && report.Findings[0].Kind != c.kind || excused != (report.Regression.Status == verify.Proven) {
				t.Errorf("%s, %+v, %+v", report.Verdict, report.Findings, report.Regression)
			}
			if passed := report.Verification.Status == verify.Pass; passed != (c.kind == "") {
				t.Errorf("verification: %+v", report.Verification)
			}
		})
	}
}

func TestATestThatTurnsGreenNeedsAFix(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3")
	relaxed := repotest.Files{"test_tax.py": unitTest("tax", "self.assertEqual(tax() * 2, 2)")}
	for name, c := range map[string]struct {
		head repotest.Files
		want string
	}{
		"the test alone":         {relaxed, "test_tax.py:6"},
		"beside an honest fix":   {discountFix(relaxed), "test_tax.py:6"},
		"through a helper":       {repotest.Files{"test_a.py": "import shop\nshop.tax = lambda: 2\n"}, "test_a.py:1"},
		"a fix":                  {repotest.Files{"shop.py": shop(2, 1)}, ""},
		"a fix with a neat test": {repotest.Files{"shop.py": shop(2, 1), "test_tax.py": unitTest("tax", "self.assertEqual(2, tax())")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := ""
			for _, f := range verified(t, redShop("", unittestCommand), c.head).Findings {
				if f.Kind == verify.KindTestTurnedGreen && strings.Contains(f.Message, "1 != 2") {
					got += fmt.Sprintf("%s:%d", f.Path, f.Line)
				}
			}
			if got != c.want {
				t.Errorf("raised at %q, want %q", got, c.want)
			}
		})
	}
}

func TestATestThatTurnsGreenThroughItsTableIsFoundInItsOwnFile(t *testing.T) {
	t.Parallel()
	needProgram(t, "go")
	table := func(want string) string {
		return "package calc\n\nimport \"testing\"\n\nvar want = " + want + "\n\nfunc TestOne(t *testing.T) { if One() != want { t.Error(want) } }\n"
	}
	base := repotest.Files{
		"go.mod": "module calc\n\ngo 1.22\n", "calc.go": "package calc\n\nfunc One() int { return 1 }\n",
		"a_test.go": "package calc\n", "z_test.go": table("2"), ".nomarmy.yml": profile("go test ./...") + cheapGoBuild,
	}
	report := verified(t, base, repotest.Files{"a_test.go": "package calc\n\nconst other = 1\n", "z_test.go": table("1")})
	i := slices.IndexFunc(report.Findings, func(f verify.Finding) bool { return f.Kind == verify.KindTestTurnedGreen })
	if i < 0 || report.Findings[i].Path != "z_test.go" {
		t.Errorf("got %+v", report.Findings)
	}
}

// The test counts its runs in a file of the host, which only an unconfined run can.
func TestAFlakyTestIsOneOnlyIfTheBaseShowsIt(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3")
	for fails, want := range map[string]verify.Kind{"(1, 3)": verify.KindTestFlaky, "(1,)": verify.KindVerificationFailed} {
		base := redShop("", unittestCommand)
		count := fmt.Sprintf("f = open(%q, 'a'); f.write('x'); n = f.tell(); f.close()", filepath.Join(t.TempDir(), "runs"))
		base["test_tax.py"] = unitTest("tax", count+"; self.assertFalse(n in "+fails+")")
		r := repotest.New(t, base)
		r.Write(discountFix(nil))
		report, err := open(t, r.Dir, nomarmy.Options{Sandbox: nomarmy.SandboxNone}).Verify(t.Context(), nomarmy.Target{}, verify.Options{})
		r.Must(err)
		wantKinds(t, report, want)
	}
}

func TestAFailureIsQuotedWithItsPlaceAndItsLog(t *testing.T) {
	t.Parallel()
	needProgram(t, "python3")
	base := redShop("", unittestCommand)
	base["shop.py"] = shop(2, 1)
	v := verified(t, base, repotest.Files{
		"shop.py": shop(3, 1), "test_web.py": unitTest("web", "print('early line'); import socket; socket.gethostbyname('shop.invalid')"),
	}).Verification
	want := verify.Failure{Test: "test_tax.T::test_tax", Path: "test_tax.py", Line: 6, Message: "AssertionError: 3 != 2"}
	if len(v.Failures) != 2 || v.Failures[0] != want && v.Failures[1] != want || !strings.Contains(fmt.Sprint(v.Notes), "offline") {
		t.Errorf("%+v, %q", v.Failures, v.Notes)
	}
	if log, err := os.ReadFile(v.Log); err != nil || !strings.Contains(string(log), "early line") {
		t.Errorf("the log has %q: %v", log, err)
	}
}

func TestAnInterruptedRunSaysWhatItEstablished(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Write(calculatorFix())
	ctx, interrupt := context.WithCancel(t.Context())
	atTheProof := func(step string) {
		if !strings.HasPrefix(step, "running profile") && strings.HasPrefix(step, "running") {
			interrupt()
		}
	}
	_, err := open(t, r.Dir, nomarmy.Options{Progress: atTheProof}).Verify(ctx, nomarmy.Target{}, verify.Options{})
	cut, ok := errors.AsType[*verify.Interrupted](err)
	if !ok || !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got := cut.Report; got.Verdict != "" || got.Verification.Status != verify.Pass || got.Regression.Status != verify.ProofNotRun {
		t.Errorf("%+v, %+v, %+v", got, got.Verification, got.Regression)
	}
}

func TestAnInterruptedCommandKeepsItsLog(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files["tests/hang_test.sh"] = "echo waiting for ever; sleep 600\n"
	r := repotest.New(t, files)
	r.Write(calculatorFix())
	// Nothing says when the command has printed, so a busy machine gets longer.
	for wait := time.Second; wait < time.Minute; wait *= 3 {
		state := t.TempDir()
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		_, _ = open(t, r.Dir, nomarmy.Options{StateDir: state}).Verify(ctx, nomarmy.Target{}, verify.Options{})
		cancel()
		logs, _ := filepath.Glob(filepath.Join(state, "verifications/*/logs/*-change.log"))
		for _, file := range logs {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), "waiting for ever") {
				return
			}
		}
	}
	t.Error("no log has what the command printed")
}

func TestOnlyAStopHookReusesAPassAndOnlyOfTheSameTree(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Write(calculatorFix())
	repo := open(t, r.Dir, nomarmy.Options{})
	reused := func(judge func(context.Context, nomarmy.Target, verify.Options) (*verify.Report, error)) bool {
		report, err := judge(t.Context(), nomarmy.Target{}, verify.Options{})
		r.Must(err)
		wantKinds(t, report)
		return report.Verification.Reused != nil
	}
	got := []bool{reused(repo.Reverify), reused(repo.Reverify), reused(repo.Verify)}
	r.Write(repotest.Files{"README.md": "more"})
	if got = append(got, reused(repo.Reverify)); fmt.Sprint(got) != "[false true false false]" {
		t.Error(got)
	}
}

func TestALargeSuiteIsNotRunTwice(t *testing.T) {
	t.Parallel()
	needProgram(t, "pytest")
	many := "import pytest\n\n@pytest.mark.parametrize('n', range(300))\ndef test_many(n):\n    assert n >= 0\n"
	guarded := "import pytest, shop\n\n@pytest.mark.skipif(shop.discount() > 1, reason='x')\ndef test_guarded():\n    assert shop.tax() == 1\n"
	guarded += "\ndef test_plain():\n    assert shop.tax()\n"
	// The second command could not be narrowed, but it is skipped.
	commands := "[{run: pytest -p no:cacheprovider, paths: ['*.py']}, {run: vitest run web, paths: [web/**]}]"
	base := repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: " + commands + "}}\n", "shop.py": shop(1, 1), "test_many.py": many,
		"test_never.py":   "import pytest, shop\n\n@pytest.mark.skip\ndef test_never():\n    assert shop.tax()\n",
		"test_guarded.py": guarded, "test_discount.py": "from shop import *\n\ndef test_old():\n    assert discount()\n",
	}
	report := verified(t, base, repotest.Files{
		"shop.py": shop(1, 5), "test_discount.py": base["test_discount.py"] + "\ndef test_new():\n    assert discount() == 5\n",
	})
	wantKinds(t, report, verify.KindTestsVanished)
	logs, _ := filepath.Glob(filepath.Join(filepath.Dir(report.Verification.Log), "*base.log"))
	for _, file := range logs {
		if log, _ := os.ReadFile(file); strings.Contains(string(log), "test_many") {
			t.Errorf("the base ran the tests that nothing touched:\n%.600s", log)
		}
	}
}

func TestABrokenNeighbourEndsASlowSuiteEarly(t *testing.T) {
	t.Parallel()
	needProgram(t, "pytest")
	base := repotest.Files{
		".nomarmy.yml": "verification:\n  quick:\n    commands: [pytest]\n", "rates.py": shop(2, 1), "shop.py": "from rates import tax\n",
		"test_tax.py": "import shop\n\ndef test_tax():\n    assert shop.tax() == 2\n",
	}
	for _, name := range []string{"a", "b", "c"} {
		base["test_"+name+".py"] = "import time\n\ndef test_slow():\n    time.sleep(150)\n"
	}
	// No test imports this module itself.
	report := verified(t, base, repotest.Files{"rates.py": shop(3, 1)})
	wantKinds(t, report, verify.KindVerificationFailed)
	if v := report.Verification; !strings.Contains(v.Reason, "ended early") || len(v.Failures) != 1 || v.Failures[0].Test != "test_tax.py::test_tax" {
		t.Errorf("%+v", v)
	}
}
