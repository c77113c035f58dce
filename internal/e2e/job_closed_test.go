package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/agent/model/modeltest"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

func TestAnUnreadablePassStandsForNoFrozenTest(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files[".nomarmy.yml"] = "verification: {quick: {commands: ['ONE=1 sh tests/given_test.sh']}}\n"
	files["tests/given_test.sh"], files["tests/sum_test.sh"] = "test \"$ONE\" = 1\n", "test \"$(sh add.sh 2 3)\" = 5\n"
	files["tests/sum.feature"] = "Feature: sums\n"
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	for file, kinds := range map[string][]verify.Kind{
		"tests/zero_test.sh":  nil,
		"tests/given_test.sh": nil,
		"tests/sum_test.sh":   {verify.KindVerificationFailed},
		"tests/sum.feature":   {verify.KindVerificationNotRun},
	} {
		record := do(t, repo, nomarmy.Job{Task: "Note", Freeze: []string{file}, Worker: nomarmy.CommandWorker("echo later > notes.md")})
		wantKinds(t, &record.Report, kinds...)
	}
}

func TestANamesakeDoesNotPassForAFrozenTest(t *testing.T) {
	t.Parallel()
	r, repo := pythonShop(t)
	r.Commit("a test that the profile leaves out", repotest.Files{
		".nomarmy.yml":       "verification: {quick: {commands: [python3 -B -m unittest -v tests.test_price]}}\n",
		"tests/test_sale.py": unitTests("import shop", "price", "self.assertEqual(shop.price(2), 1)"),
	})
	record := do(t, repo, nomarmy.Job{Task: "Note", Freeze: []string{"tests/test_sale.py"}, Worker: nomarmy.CommandWorker("echo later > notes.md")})
	wantKinds(t, &record.Report, verify.KindVerificationFailed)
}

func TestAFrozenTestPassesWithAllItsCases(t *testing.T) {
	t.Parallel()
	const script = `printf '%s\n' 'PASSED tests/test_sale.py::test_sale[1]' "$(cat result.md)" '2 passed in 0.01s'`
	files := repotest.Files{
		".nomarmy.yml": "verification: {quick: {commands: [sh tests/run.sh]}}\n", "tests/run.sh": "echo '=== short test summary info ==='; " + script,
		"tests/test_sale.py": "def test_sale(n):\n    assert n\n",
	}
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	for status, kinds := range map[string][]verify.Kind{"PASSED": nil, "XFAIL": {verify.KindVerificationNotRun}} {
		worker := writing(repotest.Files{"result.md": status + " tests/test_sale.py::test_sale[2]\n"})
		wantKinds(t, &do(t, repo, nomarmy.Job{Task: "Note", Freeze: []string{"tests/test_sale.py"}, Worker: worker}).Report, kinds...)
	}
}

func TestATestsOwnSlipIsNoMissingName(t *testing.T) {
	t.Parallel()
	r, repo := pythonShop(t)
	r.Commit("a manifest", repotest.Files{"pyproject.toml": "[project]\nname = \"shop\"\nversion = \"1\"\ndependencies = []\n",
		".nomarmy.yml": "verification: {quick: {commands: [python3 -B -m unittest -v]}}\nexclude_harnesses: [python]\n"})
	written := func(imports, body string) *job.Record {
		files := repotest.Files{"tests/test_new.py": unitTests(imports, "new", body)}
		return do(t, repo, nomarmy.Job{Task: "Test", Mode: job.ModeTests, Worker: writing(files)})
	}
	wantKinds(t, &written("import shop", "self.assertEqual(shop.price(2), thre)").Report, verify.KindProofWeak)
	wantKinds(t, &written("import shop", "self.assertEqul(shop.price(2), 3)").Report, verify.KindProofWeak)
	wantKinds(t, &written("from cart import total", "self.assertEqual(total([]), 0)").Report)
}

func TestNoPromiseGoesUnseen(t *testing.T) {
	t.Parallel()
	const contract = "feature: sums\ncriteria:\n- {id: A, text: a, status: met, proven_by: [{file: tests/zero_test.sh, test: add}]}\n"
	files := calculator("")
	files["acceptance/sums.yml"], files["tests/sum.feature"] = contract, "Scenario: add\n"
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{})
	edited := func(text string) *verify.Report {
		r.Write(repotest.Files{"acceptance/sums.yml": text})
		report, err := repo.Verify(t.Context(), nomarmy.Target{Base: "main"}, verify.Options{})
		r.Must(err)
		return report
	}
	wantKinds(t, edited(contract+"- {id: B, text: b, status: unproven, proven_by: []}\n"))
	wantKinds(t, edited(strings.Replace(contract, "met", "retired", 1)), verify.KindAcceptanceBroken)
	tests := do(t, repo, nomarmy.Job{Task: "Test", Mode: job.ModeTests, Worker: nomarmy.CommandWorker(failingTest + "echo true > tests/zero_test.sh")})
	if !slices.Contains(raised(&tests.Report), verify.KindAcceptanceBroken) {
		t.Errorf("a tests job drops a criterion's test: %+v", tests.Findings)
	}
	unseen := strings.Replace(contract, "zero_test.sh", "sum.feature", 1)
	r.Commit("a proof that nothing shows", repotest.Files{"acceptance/sums.yml": unseen})
	wantKinds(t, edited(unseen+"# sums\n"), verify.KindUnchecked)
}

func TestTestsComeAlongOnlyIfMetAndNotRejected(t *testing.T) {
	t.Parallel()
	files := calculator("  narrow: {commands: [sh tests/zero_test.sh]}\n")
	r := repotest.New(t, files)
	repo := open(t, r.Dir, nomarmy.Options{Judge: loginAlarm{}})
	tests := do(t, repo, nomarmy.Job{Task: "Test add", Mode: job.ModeTests, Worker: nomarmy.CommandWorker(failingTest)})
	narrow := verify.Options{Profile: "narrow"}
	idle := do(t, repo, nomarmy.Job{Task: "Note", Base: tests.Branch, Verify: narrow, Worker: nomarmy.CommandWorker("echo later > notes.md")})
	_, err := repo.Integrate(t.Context(), job.Integration{Jobs: []string{idle.ID}, Into: "main", Profile: "narrow"})
	if err == nil || !strings.Contains(err.Error(), "frozen test fails") {
		t.Errorf("unmet tests: %v", err)
	}

	r = repotest.New(t, files)
	repo = open(t, r.Dir, nomarmy.Options{Judge: loginAlarm{}})
	tests = do(t, repo, nomarmy.Job{Task: "Test the login", Mode: job.ModeTests, Worker: nomarmy.CommandWorker(failingTest)})
	met := do(t, repo, nomarmy.Job{Task: "Mend add", TestsFrom: tests.ID, Worker: nomarmy.CommandWorker(mendAdd)})
	r.Commit("meanwhile", repotest.Files{"notes.md": "new\n"})
	carried := do(t, repo, nomarmy.Job{ContinueFrom: met.ID, Base: "main", Worker: nomarmy.CommandWorker("true")})
	_, err = repo.Acknowledge(t.Context(), tests.ID, job.Acknowledgement{Decision: job.Rejected, Reason: "wrong"})
	r.Must(err)
	if err := integrate(t, repo, "main", carried); err == nil || !strings.Contains(err.Error(), "which a person rejected") {
		t.Errorf("rejected tests: %v", err)
	}
}

func TestARepairKeepsAJudgesCallForAPerson(t *testing.T) {
	t.Parallel()
	repo := open(t, repotest.New(t, calculator("")).Dir, nomarmy.Options{Judge: loginAlarm{}})
	var briefs []string
	record := do(t, repo, nomarmy.Job{Task: "Mend add", Repair: new(1), Worker: inRounds(&briefs, failingTest+"echo 'true login' >> add.sh", mendAdd)})
	if len(record.Rounds) != 2 || record.Verdict != verify.VerdictHuman {
		t.Errorf("%+v", record)
	}
}

func TestWhatAJobDropsIsNamed(t *testing.T) {
	t.Parallel()
	files := calculator("")
	files[".gitignore"] = "build/\n*.csv\n__pycache__/\n"
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	record := runJob(t, repo, mendAdd+"mkdir build __pycache__; touch build/a.py build/b.py tests/sums.csv __pycache__/a.pyc")
	wantKinds(t, &record.Report)
	if !slices.ContainsFunc(record.Findings, func(f verify.Finding) bool { return strings.HasSuffix(f.Message, ": build/, tests/sums.csv") }) {
		t.Errorf("%+v", record.Findings)
	}
}

func TestABareCredentialStaysOutOfAJob(t *testing.T) {
	t.Parallel()
	key := func(seed string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(seed)))[:32] }
	ofBase, ofWorker := key("base"), key("worker")
	files := calculator("")
	files["settings.py"] = "api_key = \"" + ofBase + "\"\n"
	repo := open(t, repotest.New(t, files).Dir, nomarmy.Options{})
	wantNone := func(where, value string, in ...any) {
		t.Helper()
		if text, err := json.Marshal(in); err != nil || strings.Contains(string(text), value[:12]) {
			t.Errorf("%s: %s, %v", where, text, err)
		}
	}

	server := modeltest.Start(t, modeltest.Turn{Calls: []modeltest.Call{{"run", `{"command":"cut -c12-43 settings.py"}`}}},
		modeltest.Turn{Text: "Done."})
	model, err := nomarmy.AgentWorker(server.Agent("openai"), "")
	if err != nil {
		t.Fatal(err)
	}
	var results []string
	do(t, repo, nomarmy.Job{Task: "Look", Worker: workerFunc(func(ctx context.Context, a nomarmy.Assignment) (nomarmy.WorkResult, error) {
		a.Observe.Tell(job.Event{Kind: job.EventSaid, Text: "I will use " + ofWorker})
		active, err := repo.JobSummaries()
		if err != nil {
			return nomarmy.WorkResult{}, err
		}
		live, liveErr := repo.JobTranscript(active[0].ID)
		wantNone("while it works", ofWorker, live)
		a.Observe = func(e job.Event) { results = append(results, e.Text) }
		result, err := model.Work(ctx, a)
		return result, errors.Join(liveErr, err)
	})})
	wantNone("for the model", ofBase, results)
	if !strings.Contains(strings.Join(results, "\n"), "[redacted]") {
		t.Errorf("the command printed %q", results)
	}

	var briefs []string
	record := do(t, repo, nomarmy.Job{Task: "Mend add", Repair: new(1), Worker: inRounds(&briefs,
		failingTest+"echo 'api_key = \""+ofWorker+"\"' > own.py", mendAdd+"rm own.py; echo removed "+ofWorker+"; cut -c12-43 settings.py")})
	events, err := repo.JobTranscript(record.ID)
	if err != nil || len(record.Rounds) != 2 {
		t.Fatalf("%+v, %v", record, err)
	}
	wantNone("from an earlier round", ofWorker, record, events)
	wantNone("from the base", ofBase, record, events)
}
