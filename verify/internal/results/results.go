// Package results reads what test runners print and write. All of it comes
// from untrusted code, so a caller uses it only to lower a grade.
package results

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Runner is a test runner whose results can be read.
type Runner string

// The runners.
const (
	Go       Runner = "go test"
	Pytest   Runner = "pytest"
	Unittest Runner = "unittest"
	Jest     Runner = "jest"
	Vitest   Runner = "vitest"
	Mocha    Runner = "mocha"
	Node     Runner = "node"
	Cargo    Runner = "cargo"
	JUnit    Runner = "JUnit XML"
)

// A Status is how a test ended.
type Status uint8

// The statuses. Those from Asserted on are failures.
const (
	Passed Status = iota
	Skipped
	// Asserted is a failure by an assertion.
	Asserted
	// Crashed is a panic or an exception that the test did not ask for.
	Crashed
	// Stalled is the runner's own time limit.
	Stalled
)

// A Test is one test, or one case of it.
type Test struct {
	Runner Runner
	// Unit is its file, package or class, where the runner names one.
	Unit   string
	Name   string
	Status Status
	// Sites are the lines that reported a failure, where the runner names them.
	Sites []Site `json:"-"`
}

// A Site is a line of source. Path may lack its leading folders.
type Site struct {
	Path string
	Line int
}

// Failed reports whether the test failed in any way.
func (t Test) Failed() bool { return t.Status >= Asserted }

// ID is the same for one test in two runs.
func (t Test) ID() string {
	if t.Unit == "" {
		return t.Name
	}
	return t.Unit + "::" + t.Name
}

// Root returns the test that t is a subtest or a parameter set of, or else t.
func (t Test) Root() Test {
	switch t.Runner {
	case Go:
		t.Name, _, _ = strings.Cut(t.Name, "/")
	case Pytest, JUnit:
		t.Name, _, _ = strings.Cut(t.Name, "[")
	}
	return t
}

// Function is the test's own name, without its class, module, suites or case.
func (t Test) Function() string {
	parts := strings.Split(strings.ReplaceAll(t.Root().Name, " > ", "::"), "::")
	return parts[len(parts)-1]
}

// A Run is what the runners said in one command, or in several.
type Run struct {
	Runners []Runner
	// Tests holds every failure, and the other tests if the runner names them.
	Tests []Test
	// Passed is the runners' own count.
	Passed int
	// Files are the test files that ran, for the runners that name files but not tests.
	Files []string
	// Broken is true where some code could not be built or loaded.
	Broken bool
	// Early is true where a runner started and never summed up.
	Early bool
	// Uncounted is true where tests may have run that Passed leaves out.
	Uncounted bool
	// Absent holds the lines that say that a name, a module or a file is not there.
	Absent []string `json:"-"`
}

// Known reports whether any runner was recognised.
func (r Run) Known() bool { return len(r.Runners) > 0 }

// Counted reports whether Passed can be relied on.
func (r Run) Counted() bool { return r.Known() && !r.Uncounted }

// Listed reports whether Tests names every test that passed.
func (r Run) Listed() bool { return r.Counted() && len(r.With(Passed)) >= r.Passed }

// With returns the tests that ended in one of these ways.
func (r Run) With(statuses ...Status) (tests []Test) {
	for _, t := range r.Tests {
		if slices.Contains(statuses, t.Status) {
			tests = append(tests, t)
		}
	}
	return tests
}

// Failures returns the tests that failed in any way.
func (r Run) Failures() []Test { return r.With(Asserted, Crashed, Stalled) }

// Add merges other into r.
func (r *Run) Add(other Run) {
	for _, runner := range other.Runners {
		r.saw(runner)
	}
	r.Tests, r.Files = append(r.Tests, other.Tests...), append(r.Files, other.Files...)
	r.Passed, r.Absent = r.Passed+other.Passed, append(r.Absent, other.Absent...)
	r.Broken, r.Early, r.Uncounted = r.Broken || other.Broken, r.Early || other.Early, r.Uncounted || other.Uncounted
}

func (r *Run) saw(runner Runner) {
	if !slices.Contains(r.Runners, runner) {
		r.Runners = append(r.Runners, runner)
	}
}

// Read finds the results in the output of a shell command that ran with [Env].
func Read(script string, output []byte) Run {
	lines := plainLines(output)
	all := Run{Absent: absences(lines)}
	for _, read := range []func([]string) Run{readGo, readPytest, readUnittest, readJest, readVitest, readMocha, readNode, readCargo} {
		if run := read(lines); run.Known() {
			all.Add(run)
		}
	}
	switch runner := invoked(script, lines); {
	case runner == Go && len(all.Tests) == 0:
		// Nothing kept go test from naming its tests, so there were none.
		all.Uncounted = false
	case runner != "" && runner != Go && !all.Known() && silent(lines):
		all.Runners, all.Early = []Runner{runner}, true
	}
	return all
}

var colour = pattern(`\x1b\[[0-9;?]*[A-Za-z]`)

func plainLines(output []byte) []string {
	text := string(output)
	if strings.Contains(text, "\x1b") {
		text = colour().ReplaceAllString(text, "")
	}
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
