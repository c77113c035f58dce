package runner

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/internal/shell"
)

func TestAFailedCommandIsFinishedOnlyIfNothingWasLeftOut(t *testing.T) {
	failed := func(id ID, status Status) Run {
		return Run{Runners: []ID{id}, Tests: []Test{{Runner: id, Name: "a", Status: status}}}
	}
	for _, c := range []struct {
		script, output string
		run            Run
		want           bool
	}{
		{"cd api && ruff check . && pytest -q", "", failed(Pytest, Asserted), true},
		{"python runtests.py", "", failed(Unittest, Crashed), true},
		{"pytest && python smoke.py", "", failed(Pytest, Asserted), false},
		{"python runtests.py && python smoke.py", "", failed(Unittest, Asserted), false},
		{"pytest -qx", "", failed(Pytest, Asserted), false},
		{"pytest", "!!! stopping after 1 failures !!!", failed(Pytest, Asserted), false},
		{"go test ./...", "", failed(Go, Asserted), true},
		{"go test ./...", "", failed(Go, Crashed), false},
		{"cargo test", "", failed(Cargo, Asserted), false},
		{"cargo test --no-fail-fast", "", failed(Cargo, Asserted), true},
	} {
		if got := c.run.Finished(shell.Calls(".", c.script), []byte(c.output)); got != c.want {
			t.Errorf("%s, which printed %q: got %t", c.script, c.output, got)
		}
	}
}

func TestACounterFollowsOutputInPieces(t *testing.T) {
	var c Counter
	for _, piece := range []string{
		"--- PASS: TestA (0.0s)\n    --- PASS: TestA/b (0.0s)\n", "collected 9\ntests/test_a.py ..", "F. [ 40%]\n", " ✓ a.ts (3 tests)\n..",
	} {
		if _, err := c.Write([]byte(piece)); err != nil {
			t.Fatal(err)
		}
	}
	if got := c.Tests(); got != 10 {
		t.Errorf("counted %d", got)
	}
}

func TestACounterKeepsTheDotsBeforeAWarning(t *testing.T) {
	var c Counter
	_, _ = c.Write([]byte("..s......Forbidden: /admin\n... and so on\n../lib/a.py:3: Warning\n.."))
	if got := c.Tests(); got != 11 {
		t.Errorf("got %d, want 11", got)
	}
}

func TestACounterReadsThroughColour(t *testing.T) {
	var c Counter
	_, _ = c.Write([]byte(" \x1b[32m✓\x1b[39m a.ts \x1b[2m(\x1b[22m3 tests\x1b[2m)\n"))
	if got := c.Tests(); got != 3 {
		t.Errorf("counted %d", got)
	}
}

func TestACommandIsNarrowedAheadOnlyWithinItsOwnSelection(t *testing.T) {
	all := []string{"a/a_test.go", "b/b_test.go", "test_a.py", "test_b.py", "a.test.js", "b.test.js"}
	some := []string{all[0], all[2], all[4]}
	for script, want := range map[string]string{
		"go test -race ./...":       "go test -race ./a",
		"go test ./b/...":           "",
		"pytest -m fast":            "--ignore=test_b.py",
		"jest --ci":                 "jest --ci a.test.js",
		"jest src/unit":             "",
		"python manage.py test":     "python manage.py test test_a",
		"python manage.py test app": "",
		"mvn test":                  "",
		"sh run.sh":                 "",
	} {
		c := NewCommand(script, nil)
		narrowed := c.Within(shell.Calls(".", script), fstest.MapFS{}, some, all)
		if narrowed != (want != "") || !strings.Contains(c.signature(), want) {
			t.Errorf("%s became %q", script, c.signature())
		}
	}
}
