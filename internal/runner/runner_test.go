package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/runner"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func names(run runner.Run, status runner.Status) string {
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
		"go.txt": {2, "TestCases/two", "TestCrashes/nil", "", true},
		"pytest.txt": {
			3, "TestOld::test_asserts, test_asserts, test_cases[a - b], test_raises", "TestOld::test_crashes, test_crashes", "", false,
		},
		"pytest.xml":             {3, "test_asserts, test_asserts, test_cases[a - b], test_raises", "test_crashes, test_crashes", "", false},
		"unittest.txt":           {1, "test_asserts", "test_crashes", "", false},
		"jest.txt":               {1, "sums > asserts, sums > node assert", "sums > crashes, sums > wrapped", "sums > stalls", true},
		"vitest.txt":             {1, "sums > asserts, sums > node assert", "sums > crashes, sums > wrapped", "sums > stalls", true},
		"mocha.txt":              {1, "sums > asserts", "sums > crashes", "sums > stalls", false},
		"node-tap.txt":           {1, "sums > asserts", "sums > crashes", "sums > stalls", true},
		"node-spec-reporter.txt": {1, "sums > asserts", "sums > crashes", "sums > stalls", true},
	} {
		run := runner.Read("make test", sample(t, file))
		if filepath.Ext(file) == ".xml" {
			run = runner.ReadReport(file, sample(t, file))
		}
		got := want
		got.passed, got.broken = run.Passed, run.Broken
		got.asserted, got.crashed, got.stalled = names(run, runner.Asserted), names(run, runner.Crashed), names(run, runner.Stalled)
		if got != want || run.Early || len(run.Runners) != 1 {
			t.Errorf("%s: got %+v from %v, want %+v", file, got, run.Runners, want)
		}
	}
}

func TestANodeTestIsKnownByItsSubtests(t *testing.T) {
	output := "▶ routes\n  ▶ GET\n    ✔ /a (1ms)\n  ✔ GET (2ms)\n  ✔ /b (1ms)\n✔ routes (4ms)\n✔ GET (1ms)\nℹ duration_ms 9\n"
	run := runner.Read("node --test", []byte(output))
	if got := names(run, runner.Passed); got != "GET, routes > /b, routes > GET > /a" {
		t.Errorf("got %s", got)
	}
	if !slices.ContainsFunc(run.Tests, runner.NewTitle("app.test.js", "routes", "").Names) {
		t.Error("the test around the subtests is not seen to run")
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
		if got := runner.Read(c.script, []byte(c.output)).Early; got != c.early {
			t.Errorf("%s with %q: early is %v", c.script, c.output, got)
		}
	}
}

func TestTheFailureStaysReadable(t *testing.T) {
	for file, kept := range map[string]string{"go.txt": "got 1, want 2", "pytest.txt": "FAILED test_a.py::test_asserts"} {
		text := string(runner.Readable(sample(t, file)))
		noisy := slices.ContainsFunc([]string{"=== RUN", "PASS", "chatter"}, func(noise string) bool { return strings.Contains(text, noise) })
		if !strings.Contains(text, kept) || noisy {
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
		if got := runner.WithoutLinters(script); got != want {
			t.Errorf("%s became %q, want %q", script, got, want)
		}
	}
}

func TestATestsNameNeverBecomesShellOrAnOption(t *testing.T) {
	focus := runner.Focus{Tests: []runner.Test{
		{Runner: runner.Go, Name: "TestA -exec=evil"}, {Runner: runner.Pytest, Name: "a' -p evil '"},
		{Runner: runner.Jest, Unit: "a;evil.js"},
	}}
	c := runner.Command{Script: "npx jest", Env: map[string]string{}}
	for _, id := range []runner.ID{runner.Go, runner.Pytest, runner.Jest} {
		c.Narrow(focus, runner.Run{Runners: []runner.ID{id}, Files: []string{"a;evil.js", "b.js"}})
	}
	if got := c.Script + c.Env["GOFLAGS"] + c.Env["PYTEST_ADDOPTS"]; got != "npx jest" {
		t.Errorf("got %q", got)
	}
}

func narrowed(script string, id runner.ID, focus runner.Focus, ran runner.Run) runner.Command {
	c := runner.Command{Script: script, Env: map[string]string{}}
	ran.Runners = []runner.ID{id}
	c.Narrow(focus, ran)
	return c
}

func TestAFailureHasItsTextAndPlace(t *testing.T) {
	for _, file := range []string{"go.txt", "pytest.txt", "unittest.txt", "jest.txt", "vitest.txt", "mocha.txt", "node-tap.txt",
		"node-spec-reporter.txt"} {
		failures := runner.Read("make test", sample(t, file)).With(runner.Asserted, runner.Crashed)
		for _, test := range failures {
			_, placed := test.Place()
			if test.Failure == "" || !placed && test.Status == runner.Asserted || !test.FailsLike(test) {
				t.Errorf("%s: %+v", file, test)
			}
		}
		if failures[0].FailsLike(failures[len(failures)-1]) {
			t.Errorf("%s: %q is like %q", file, failures[0].Failure, failures[len(failures)-1].Failure)
		}
	}
}

func TestTheSameErrorMayDifferInAddressesButNotInValues(t *testing.T) {
	failed := func(text string) runner.Test { return runner.Test{Status: runner.Asserted, Failure: text} }
	first := failed("<Row at 0x7f01> in /tmp/a1/x took 12ms: 4 != 5")
	if !first.FailsLike(failed("<Row at 0x7e99> in /tmp/b2/x took 9ms: 4 != 5")) ||
		first.FailsLike(failed("<Row at 0x7f01> in /tmp/a1/x took 12ms: 3 != 5")) {
		t.Error("the errors were not told apart by their values")
	}
	for text, alike := range map[string]bool{
		"read udp [::1]:%d->[::1]:53: connection refused": true, "read tcp 10.0.2.15:%d: reset": true, "connect ECONNREFUSED ::1:%d": true,
		"Pool(host='localhost', port=%d)": true, "cannot reach ('127.0.0.1', %d)": true, "total: %d": false,
		"report %d": false, "got [1]:%d": false,
	} {
		if failed(fmt.Sprintf(text, 41873)).FailsLike(failed(fmt.Sprintf(text, 56002))) != alike {
			t.Errorf("%s: want alike to be %v", text, alike)
		}
	}
}

func TestAFocusLeavesOtherFilesAndPackagesOut(t *testing.T) {
	ran := runner.Run{Files: []string{"a.test.ts", "b.test.ts"}, Tests: []runner.Test{
		{Runner: runner.Go, Unit: "m/a", Name: "TestA"}, {Runner: runner.Pytest, Unit: "test_a.py", Name: "test_a"},
		{Runner: runner.Go, Unit: "m/b", Name: "TestB"}, {Runner: runner.Pytest, Unit: "test_b.py", Name: "test_b"},
	}}
	focus := runner.Focus{Tests: append(ran.Tests[:2:2], runner.Test{Runner: runner.Vitest, Unit: "a.test.ts", Name: "it's (a)"})}
	for script, want := range map[string]string{
		"go test -race ./...":     "go test -race m/a",
		"go test -coverpkg ./...": "go test -coverpkg ./...",
		"vitest run":              "vitest run -t '(it.+s .+a.+)' a.test.ts",
		"cd web && pnpm test":     "cd web && pnpm run test -t '(it.+s .+a.+)' a.test.ts",
		"vitest run -t fast":      "vitest run -t fast a.test.ts",
	} {
		id := map[byte]runner.ID{'g': runner.Go, 'v': runner.Vitest, 'c': runner.Vitest}[script[0]]
		if got := narrowed(script, id, focus, ran).Script; got != want {
			t.Errorf("%s became %q, want %q", script, got, want)
		}
	}
	if got := narrowed("pytest", runner.Pytest, focus, ran).Env["PYTEST_ADDOPTS"]; got != "-k 'test_a' --ignore=test_b.py" {
		t.Errorf("got %q", got)
	}
}

func TestALongStackDoesNotHideAGoTestsError(t *testing.T) {
	failure := func(cause string) runner.Test {
		output := "=== RUN   TestA\n" + strings.Repeat("    a_test.go:3: working\n", 30) + "    a_test.go:9: " + cause + "\n" +
			strings.Repeat("        store.(*DB).Apply\n", 30) + "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm\t0.1s\n"
		return runner.Read("go test ./...", []byte(output)).Failures()[0]
	}
	if locked := failure("the table is locked"); !strings.Contains(locked.Failure, "locked") || locked.FailsLike(failure("no such row")) {
		t.Errorf("got %q", locked.Failure)
	}
}

func TestGoTestsAreFoundAfterOutputWithoutALineEnd(t *testing.T) {
	run := runner.Read("go test -v", []byte(`=== RUN   TestA
    a_test.go:5: === RUN   TestLogged
--- PASS: TestA (0.00s)
50%=== RUN   TestB
--- PASS: TestB (0.00s)
PASS
ok  `+"\tm\t0.1s\n"))
	if len(run.Tests) != 2 || run.Passed != 2 {
		t.Errorf("got %+v", run.Tests)
	}
}

func TestAFocusFindsATestInsideSuites(t *testing.T) {
	for _, id := range []runner.ID{runner.Vitest, runner.Jest, runner.Mocha} {
		focus := runner.Focus{Tests: []runner.Test{{Runner: id, Unit: "a.test.js", Name: "cart > total() > adds (two) items"}}}
		script := narrowed(string(id), id, focus, runner.Run{Files: []string{"a.test.js", "b.test.js"}}).Script
		filter := regexp.MustCompile(strings.Split(script, "'")[1])
		for name, want := range map[string]bool{
			"cart total() adds (two) items": true, "cart > total() > adds (two) items": true, "cart total() adds nothing": false,
		} {
			if filter.MatchString(name) != want {
				t.Errorf("%s: matching %q should give %v", script, name, want)
			}
		}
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
		if got := runner.NewTitle("a.js", c.declared, "small sums").Names(runner.Test{Runner: runner.Mocha, Name: c.ran}); got != c.want {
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
		if runner.Read(script, output).Passed < 0 || runner.ReadReport(script, output).Passed < 0 || len(runner.Readable(output)) > len(output) {
			t.Error("a count is negative, or the output grew")
		}
		if len(runner.WithoutLinters(script)) > len(script) {
			t.Error("the script grew")
		}
	})
}

func TestAnExcerptStartsAtTheError(t *testing.T) {
	const advice = "\n\nTry again with more logging.\nSee the manual.\nFAILED"
	for output, want := range map[string]string{
		"> Task :compileJava\n* What went wrong:\nNo such module.\n> a:b:1" + advice: "No such module.\n> a:b:1",
		"[INFO] Building\n[ERROR] No such module.\n[ERROR] a:b:1" + advice:           "[ERROR] No such module.\n[ERROR] a:b:1",
		"Compiling a\nerror[E0425]: no value\n --> a.rs:1" + advice:                  "error[E0425]: no value\n --> a.rs:1",
		"0 errors\nnothing that is known" + advice:                                   "See the manual.\nFAILED",
		"one line": "one line",
	} {
		if got := strings.Join(runner.Excerpt(strings.Split(output, "\n"), 2), "\n"); got != want {
			t.Errorf("%q gave %q", output, got)
		}
	}
}

func TestRustsAssertionLibrariesAssert(t *testing.T) {
	for message, want := range map[string]runner.Status{
		"Unexpected success":                             runner.Asserted,
		"Unexpected stdout, failed var.contains(a)":      runner.Asserted,
		"snapshot assertion for 'help' failed in line 9": runner.Asserted,
		"Unexpected end of input":                        runner.Crashed,
	} {
		output := "running 1 test\n---- a stdout ----\nthread 'a' panicked at /deps/x.rs:1:1:\n" + message + "\ntest result: FAILED. 0 passed\n"
		if got := runner.Read("cargo test", []byte(output)).Failures(); len(got) != 1 || got[0].Status != want {
			t.Errorf("%s: %+v", message, got)
		}
	}
}
