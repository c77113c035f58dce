package runner

import (
	"slices"
	"strings"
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
	Runner ID
	// Unit is its file, package or class, where the runner names one.
	Unit   string
	Name   string
	Status Status
	// Failure is the assertion or the error, with its root cause. It is not masked.
	Failure string `json:",omitempty"`
	// Sites are the lines that reported a failure, where the runner names them.
	Sites []Site `json:",omitempty"`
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
	t.Name = t.Runner.runner().root(t.Name)
	return t
}

// Label spells the test for a report. A package's import path would only lengthen it.
func (t Test) Label() string {
	if t.Runner.runner().unit == packageUnit {
		return t.Name
	}
	return t.ID()
}

// Implicit reports whether no function declares the test, as with an example in a comment.
func (t Test) Implicit() bool { return t.Runner.runner().implicit(t.Name) }

// Function is the test's own name, without its class, module, suites or case.
func (t Test) Function() string { return lastName(t.Root().Name) }

func lastName(name string) string {
	parts := strings.Split(strings.ReplaceAll(name, " > ", "::"), "::")
	return parts[len(parts)-1]
}

// A Run is what the runners said in one command, or in several.
type Run struct {
	Runners []ID
	// Tests holds every failure, and the other tests if the runner names them.
	Tests []Test
	// Passed is the runners' own count.
	Passed int
	// Skipped counts the tests that were left out on purpose, whether or not Tests names them.
	Skipped int `json:",omitempty"`
	// SkippedAt holds the places of skipped tests, for the runners that give no names.
	SkippedAt []string `json:"-"`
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

// Distinct reports whether a name tells each test from the others.
func (r Run) Distinct() bool {
	return !slices.ContainsFunc(r.Runners, func(id ID) bool { return id.runner().titles == sharedTitles })
}

// InFile returns what stands for a test of one of Files, whose title holds part. "" asks for them all.
func (r Run) InFile(file, part string) (tests []Test) {
	for _, id := range r.Runners {
		if id.runner().unit == countedFile {
			tests = append(tests, Test{Runner: id, Unit: file, Name: part})
		}
	}
	return tests
}

// With returns the tests that ended in one of these ways.
func (r Run) With(statuses ...Status) (tests []Test) {
	for _, t := range r.Tests {
		if slices.Contains(statuses, t.Status) {
			tests = append(tests, t)
		}
	}
	return tests
}

// SkippedNames spells the skipped tests that the runners name or place.
func (r Run) SkippedNames() []string {
	names := slices.Clone(r.SkippedAt)
	for _, t := range r.With(Skipped) {
		names = append(names, t.Label())
	}
	return names
}

// Failures returns the tests that failed in any way.
func (r Run) Failures() []Test { return r.With(Asserted, Crashed, Stalled) }

// Add merges other into r.
func (r *Run) Add(other Run) {
	for _, runner := range other.Runners {
		r.saw(runner)
	}
	r.Tests, r.Files = append(r.Tests, other.Tests...), append(r.Files, other.Files...)
	r.Passed, r.Skipped, r.Absent = r.Passed+other.Passed, r.Skipped+other.Skipped, append(r.Absent, other.Absent...)
	r.SkippedAt = append(r.SkippedAt, other.SkippedAt...)
	r.Broken, r.Early, r.Uncounted = r.Broken || other.Broken, r.Early || other.Early, r.Uncounted || other.Uncounted
}

func (r *Run) saw(runner ID) {
	if !slices.Contains(r.Runners, runner) {
		r.Runners = append(r.Runners, runner)
	}
}

// Read finds the results in the output of a script that ran as [NewCommand] has it.
func Read(script string, output []byte) Run {
	lines := plainLines(output)
	total := Run{Absent: absences(lines)}
	for _, r := range all() {
		if run := r.read(lines); run.Known() {
			run.Skipped = max(run.Skipped, len(run.With(Skipped)))
			total.Add(run)
		}
	}
	if r := invoked(script, lines); r != nil && len(total.Tests) == 0 {
		r.silent(&total, r.ID, lines)
	}
	return total
}

// MayReport reports whether a file of this name can hold the results of tests.
func MayReport(file string) bool {
	return strings.HasSuffix(file, ".xml") || strings.HasSuffix(file, ".trx")
}

// ReadReport reads a file that a command wrote. Any but a report gives a Run that is not Known.
func ReadReport(file string, data []byte) Run {
	for _, r := range all() {
		if run := r.report(file, data); run.Known() {
			return run
		}
	}
	return Run{}
}

// WantsReports reports whether the files that a command wrote may say more than its output did.
func (r Run) WantsReports() bool {
	return r.Early && r.Passed == 0 || !slices.ContainsFunc(r.Runners, func(id ID) bool { return id.runner().reports == inOutput })
}

var colour = pattern(`\x1b\[[0-9;?]*[A-Za-z]`)

func plainLines(output []byte) []string {
	text := string(output)
	if strings.Contains(text, "\x1b") {
		text = colour().ReplaceAllString(text, "")
	}
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
