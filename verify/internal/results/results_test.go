package results_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/internal/results"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func names(run results.Run, status results.Status) string {
	var list []string
	for _, test := range run.With(status) {
		list = append(list, test.Name)
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

func TestFailuresAreToldApart(t *testing.T) {
	for file, want := range map[string]struct {
		passed                     int
		asserted, crashed, stalled string
		broken                     bool
	}{
		"go.txt":                 {2, "TestCases/two", "TestCrashes/nil", "", true},
		"pytest.txt":             {3, "TestOld::test_asserts, test_asserts, test_cases[a - b], test_raises", "TestOld::test_crashes, test_crashes", "", false},
		"pytest.xml":             {3, "test_asserts, test_asserts, test_cases[a - b], test_raises", "test_crashes, test_crashes", "", false},
		"unittest.txt":           {1, "test_asserts", "test_crashes", "", false},
		"jest.txt":               {1, "sums > asserts, sums > node assert", "sums > crashes, sums > wrapped", "sums > stalls", true},
		"vitest.txt":             {1, "sums > asserts, sums > node assert", "sums > crashes, sums > wrapped", "sums > stalls", true},
		"mocha.txt":              {1, "sums > asserts", "sums > crashes", "sums > stalls", false},
		"node-tap.txt":           {1, "sums > asserts", "sums > crashes", "sums > stalls", true},
		"node-spec-reporter.txt": {1, "asserts", "crashes", "stalls", true},
	} {
		run := results.Read("make test", sample(t, file))
		if filepath.Ext(file) == ".xml" {
			run = results.ReadJUnit(sample(t, file))
		}
		got := want
		got.passed, got.broken = run.Passed, run.Broken
		got.asserted, got.crashed, got.stalled = names(run, results.Asserted), names(run, results.Crashed), names(run, results.Stalled)
		if got != want || run.Early || len(run.Runners) != 1 {
			t.Errorf("%s: got %+v from %v, want %+v", file, got, run.Runners, want)
		}
	}
}

func TestARunnerThatStopsShortIsNoticed(t *testing.T) {
	for _, c := range []struct {
		script, output string
		early          bool
	}{
		{"make", "=== test session starts ===\ncollected 2 items\n", true},
		{"python3 -m pytest -q", "..", true},
		{"npm test", "\n> calc@1.0.0 test\n> jest\n\n", true},
		{"make", "running 2 tests\n", true},
		{"make", "=== RUN   TestA\nok  \tcalc\t0.1s\n", true},
		{"pytest -q >log.txt", "", false},
		{"sh check.sh", "", false},
	} {
		if got := results.Read(c.script, []byte(c.output)).Early; got != c.early {
			t.Errorf("%s with %q: early is %v", c.script, c.output, got)
		}
	}
}

func TestTheFailureStaysReadable(t *testing.T) {
	for file, kept := range map[string]string{"go.txt": "got 1, want 2", "pytest.txt": "FAILED test_a.py::test_asserts"} {
		text := string(results.Readable(sample(t, file)))
		if !strings.Contains(text, kept) || slices.ContainsFunc([]string{"=== RUN", "PASS", "chatter"}, func(noise string) bool { return strings.Contains(text, noise) }) {
			t.Errorf("%s became:\n%s", file, text)
		}
	}
}

func TestLintersAreLeftOut(t *testing.T) {
	for script, want := range map[string]string{
		"go vet ./... && go test ./...": "go test ./...",
		"make lint test":                "make lint test",
		"./format_test.sh":              "./format_test.sh",
		"npm run lint":                  "",
		"npx tsc --noEmit && npm test":  "npm test",
		`test -z "$(gofmt -l .)"`:       "",
		"pytest tests/format":           "pytest tests/format",
		"ruff check .; pytest":          "ruff check .; pytest",
		"sh -c 'make lint && pytest'":   "sh -c 'make lint && pytest'",
	} {
		if got := results.WithoutLinters(script); got != want {
			t.Errorf("%s became %q, want %q", script, got, want)
		}
	}
}

func TestATestsNameNeverBecomesShellOrAnOption(t *testing.T) {
	focus := results.Focus{Tests: []results.Test{
		{Runner: results.Go, Name: "TestA -exec=evil"}, {Runner: results.Pytest, Name: "a' -p evil '"}, {Runner: results.Jest, Unit: "a;evil.js"},
	}}
	env := focus.Env(nil, results.Run{})
	if got := focus.Script("npx jest", results.Run{Files: []string{"a;evil.js", "b.js"}}) + env["GOFLAGS"] + env["PYTEST_ADDOPTS"]; got != "npx jest" {
		t.Errorf("got %q", got)
	}
}

func TestAFocusLeavesOtherFilesAndPackagesOut(t *testing.T) {
	ran := results.Run{Runners: []results.Runner{results.Vitest}, Files: []string{"a.test.ts", "b.test.ts"}, Tests: []results.Test{
		{Runner: results.Go, Unit: "m/a", Name: "TestA"}, {Runner: results.Pytest, Unit: "test_a.py", Name: "test_a"},
		{Runner: results.Go, Unit: "m/b", Name: "TestB"}, {Runner: results.Pytest, Unit: "test_b.py", Name: "test_b"},
	}}
	focus := results.Focus{Tests: append(ran.Tests[:2:2], results.Test{Runner: results.Jest, Unit: "a.test.ts", Name: "it's (a)"})}
	for script, want := range map[string]string{
		"go test -race ./...":     "go test -race m/a",
		"go test -coverpkg ./...": "go test -coverpkg ./...",
		"vitest run":              "vitest run a.test.ts -t '(it.+s .+a.+)'",
		"vitest run -t fast":      "vitest run -t fast a.test.ts",
	} {
		if got := focus.Script(script, ran); got != want {
			t.Errorf("%s became %q, want %q", script, got, want)
		}
	}
	if got := focus.Env(nil, ran)["PYTEST_ADDOPTS"]; got != "-k 'test_a' --ignore=test_b.py" {
		t.Errorf("got %q", got)
	}
}

func TestDeclaredTitlesFindTheirTests(t *testing.T) {
	for _, c := range []struct {
		declared, ran string
		want          bool
	}{
		{"adds", "small sums > adds", true},
		{"adds", "large sums > adds", false},
		{"adds", "small sums > never adds", false},
		{"adds %i to ${b}", "small sums > adds 1 to 2", true},
		{"name + ' is added'", "small sums > one is added", true},
		{"'adds ' + name", "small sums > subtracts one", false},
		{"%s", "small sums > anything", true},
		{"", "large sums > anything", false},
	} {
		if got := results.NewTitle(c.declared, "small sums").Names(results.Test{Runner: results.Mocha, Name: c.ran}); got != c.want {
			t.Errorf("%q and %q: got %v", c.declared, c.ran, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("go test ./...", []byte("=== RUN \n"))
	files, _ := os.ReadDir("testdata")
	for _, file := range files {
		if !file.IsDir() {
			f.Add("go test ./...", sample(f, file.Name()))
		}
	}
	f.Fuzz(func(t *testing.T, script string, output []byte) {
		if results.Read(script, output).Passed < 0 || results.ReadJUnit(output).Passed < 0 || len(results.Readable(output)) > len(output) {
			t.Error("a count is negative, or the output grew")
		}
		if len(results.WithoutLinters(script)) > len(script) {
			t.Error("the script grew")
		}
	})
}
