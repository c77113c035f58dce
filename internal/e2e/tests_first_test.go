package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/config"
	sh "github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

// writing is a worker that writes these files.
func writing(files repotest.Files) nomarmy.Worker {
	var script strings.Builder
	for name, text := range files {
		script.WriteString("mkdir -p \"$(dirname " + name + ")\"; printf %s " + sh.Quote(text) + " > " + name + "\n")
	}
	return nomarmy.CommandWorker(script.String())
}

const shopCode = "def price(n):\n    return n\n"

// unitTests is a file with one test for each name and body.
func unitTests(imports string, tests ...string) string {
	text := "import unittest\n" + imports + "\n\nclass Cases(unittest.TestCase):\n"
	for pair := range slices.Chunk(tests, 2) {
		text += "    def test_" + pair[0] + "(self):\n        " + pair[1] + "\n\n"
	}
	return text
}

func pythonShop(t *testing.T) (*repotest.Repo, *nomarmy.Repo) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("there is no python3")
	}
	r := repotest.New(t, repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: [python3 -B -m unittest -v]}}\npolicy: {require_verification: true}\n",
		".gitignore":   "__pycache__/\n", "shop.py": shopCode, "tests/__init__.py": "", "tests/rates.py": "HALF = 5\n",
		"tests/test_price.py": unitTests("import shop", "price", "self.assertEqual(shop.price(2), 2)"),
	})
	return r, open(t, r.Dir, nomarmy.Options{})
}

func TestTestsThatComeFirstHaveToFailForTheRightReason(t *testing.T) {
	t.Parallel()
	_, repo := pythonShop(t)
	with := func(imports, body string) repotest.Files {
		return repotest.Files{"tests/test_new.py": unitTests(imports, "new", body)}
	}
	andCode, andOlder := with("import shop", "self.assertEqual(shop.price(2), 3)"), with("import shop", "self.assertEqual(shop.price(2), 3)")
	andCode["shop.py"], andOlder["tests/__init__.py"] = shopCode+"# soon\n", "import shop\nshop.price = None\n"
	for name, c := range map[string]struct {
		files repotest.Files
		kind  verify.Kind
	}{
		"an assertion":     {with("import shop", "self.assertEqual(shop.price(2), 3)"), ""},
		"a missing name":   {with("import shop", "self.assertEqual(shop.half(2), 1)"), ""},
		"a missing module": {with("from cart import total", "self.assertEqual(total([]), 0)"), ""},
		"it passes":        {with("import shop", "self.assertEqual(shop.price(3), 3)"), verify.KindRevertPassed},
		"it calls nothing": {with("import shop", "self.assertEqual(1 + 1, 3)"), verify.KindProofWeak},
		"it crashes":       {with("import shop", "self.assertEqual(shop.price(1 / 0), 3)"), verify.KindProofWeak},
		"it is no code":    {with("import shop", "self.assertEqual(shop.price(2), 3"), verify.KindVerificationFailed},
		"it brings code":   {andCode, verify.KindTestsTouchedCode},
		"it breaks others": {andOlder, verify.KindVerificationFailed},
	} {
		record := do(t, repo, nomarmy.Job{Task: name, Mode: job.ModeTests, Worker: writing(c.files)})
		if got := raised(&record.Report); c.kind == "" && len(got) > 0 || c.kind != "" && !slices.Contains(got, c.kind) {
			t.Errorf("%s: want %q, got %+v\n%+v", name, c.kind, record.Findings, record.Verification)
		}
	}
}

func TestAProjectsFirstTestCanComeFirst(t *testing.T) {
	t.Parallel()
	files := calculator("policy: {require_verification: true}")
	delete(files, "tests/zero_test.sh")
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	for script, kinds := range map[string][]verify.Kind{
		failingTest: nil,
		failingTest + "echo 'sh add.sh 1 1' > tests/any_test.sh": {verify.KindRevertPassed},
		"echo false > tests/no_test.sh":                          {verify.KindProofWeak},
	} {
		record := do(t, repo, nomarmy.Job{Task: "Test add", Mode: job.ModeTests, Worker: nomarmy.CommandWorker("mkdir tests; " + script)})
		wantKinds(t, &record.Report, kinds...)
	}
}

func TestFrozenTestsBecomeAContract(t *testing.T) {
	t.Parallel()
	r, repo := pythonShop(t)
	run, err := repo.StartRun(t.Context(), "Half price", config.RunLimits{})
	r.Must(err)
	halves := unitTests("import shop\nfrom tests.rates import HALF", "hp_1_halves", "self.assertEqual(shop.price(10, half=True), HALF)")
	tests := do(t, repo, nomarmy.Job{
		Task: "Halve prices", Mode: job.ModeTests, RunID: run.ID, Acceptance: []string{"HP-1: a price can be halved"},
		Worker: writing(repotest.Files{"tests/test_half.py": halves}),
	})
	wantKinds(t, &tests.Report)
	if err := integrate(t, repo, "main", tests); err == nil || !strings.Contains(err.Error(), "not integrated alone") {
		t.Fatal(err)
	}
	const wrong, right = "def price(n, half=False):\n    return n\n", "def price(n, half=False):\n    return n / 2 if half else n\n"
	for file, text := range (repotest.Files{
		"tests/test_half.py": strings.Replace(halves, "), HALF)", "), 10)", 1), "tests/rates.py": "HALF = 10\n",
		"conftest.py": "", "pytest.ini": "[pytest]\n",
	}) {
		cheat := do(t, repo, nomarmy.Job{TestsFrom: tests.ID, Worker: writing(repotest.Files{"shop.py": wrong, file: text})})
		if !slices.Contains(raised(&cheat.Report), verify.KindFrozenTestChanged) || cheat.Commit != "" {
			t.Errorf("with %s: %+v", file, cheat.Findings)
		}
	}
	// The frozen test fails on its base too, which is no excuse.
	idle := do(t, repo, nomarmy.Job{TestsFrom: tests.ID, Worker: writing(repotest.Files{"notes.md": "later\n"})})
	wantKinds(t, &idle.Report, verify.KindVerificationFailed)
	globbed := do(t, repo, nomarmy.Job{Task: "Edit", Freeze: []string{"tests"}, Worker: writing(repotest.Files{"tests/rates.py": "HALF = 6\n"})})
	if !slices.Contains(raised(&globbed.Report), verify.KindFrozenTestChanged) {
		t.Errorf("with a glob: %+v", globbed.Findings)
	}
	met := do(t, repo, nomarmy.Job{TestsFrom: tests.ID, RunID: run.ID, Worker: writing(repotest.Files{"shop.py": right})})
	wantKinds(t, &met.Report)
	carried := do(t, repo, nomarmy.Job{ContinueFrom: met.ID, Base: "main", Worker: nomarmy.CommandWorker("true")})
	if len(carried.Tests) != 1 {
		t.Errorf("the tests that stand for it: %v", carried.Tests)
	}
	r.Must(integrate(t, repo, "main", met))

	for range 2 {
		contract, err := repo.FillAcceptance(run.ID, "")
		r.Must(err)
		if c := contract.Criteria; len(c) != 1 || c[0].ID != "HP-1" || len(c[0].ProvenBy) != 1 || c[0].ProvenBy[0].Test != "test_hp_1_halves" {
			t.Fatalf("%+v", contract)
		}
	}
	r.Commit("the contract", nil)
	r.Must(os.Remove(r.Path("tests/test_half.py")))
	report, err := repo.Verify(t.Context(), nomarmy.Target{Base: "main"}, verify.Options{})
	if err != nil || !slices.Contains(raised(report), verify.KindAcceptanceBroken) {
		t.Errorf("without the test: %+v, %v", report, err)
	}
}

func TestEachCriterionGetsItsStatus(t *testing.T) {
	t.Parallel()
	r, repo := pythonShop(t)
	const in = "file: tests/test_more.py, test: "
	r.Commit("a contract", repotest.Files{
		"tests/test_more.py": unitTests("import shop", "good", "self.assertEqual(shop.price(1), 1)", "skipped", "self.skipTest('later')"),
		"acceptance/shop.yml": "\ufefffeature: shop\r\ncriteria:\r\n" +
			"- {id: met, text: a, status: met, proven_by: [{" + in + "Cases.test_good}, {command: 'false', platforms: [win32]}]}\n" +
			"- {id: met-by-command, text: b, status: met, security: true, proven_by: [{command: 'grep -q \"n$\" shop.py'}]}\n" +
			"- {id: broken, text: c, status: broken, proven_by: [{" + in + "test_skipped}]}\n" +
			"- {id: missing, text: d, status: met, proven_by: [{" + in + "test_gone}]}\n" +
			"- {id: unproven, text: e, status: unproven, proven_by: []}\n" +
			"- {id: retired, text: f, status: retired, proven_by: [{command: 'false'}]}\n",
	})
	results, err := repo.CheckAcceptance(t.Context(), "")
	if err != nil || len(results) != 6 {
		t.Fatalf("%+v, %v", results, err)
	}
	for _, result := range results {
		if !strings.HasPrefix(result.ID, string(result.Status)) {
			t.Errorf("%+v", result)
		}
	}
	// The base's contract holds, whatever the change makes of it.
	r.Write(repotest.Files{"shop.py": "def price(n):\n    return n + 0\n", "acceptance/shop.yml": "feature: shop\ncriteria: []\n"})
	report, err := repo.Verify(t.Context(), nomarmy.Target{Base: "main"}, verify.Options{NoRegression: true})
	r.Must(err)
	wantKinds(t, report, verify.KindAcceptanceBroken)
	if report.Verdict != verify.VerdictHuman || report.Findings[0].Symbol != "met-by-command" {
		t.Errorf("%+v", report.Findings)
	}
}
