// Package runner knows the test runners: their settings files, how to select
// their tests, and what they print. Each is one [Runner] in a file of its own.
// All output comes from untrusted code, so a caller uses it only to lower a grade.
package runner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// An ID names a runner, in messages and in stored results.
type ID string

// A Runner is all that is particular to one test runner. Every field has to be set.
type Runner struct {
	ID ID
	// sources are the extensions of the code that it runs.
	sources  string
	settings []Section

	// starts reports whether a command, given from its program on, starts the runner.
	starts func(words []string) bool
	// listing makes it name each test, and selects nothing.
	listing func(*Command)
	// explaining readies it for a variant of the tree, where the place of a failure matters and style does not.
	explaining func(*Command)
	// narrow asks it for the focus only. earlier is what the command gave in full.
	narrow    func(c *Command, f Focus, earlier Run)
	selection selection

	read func(lines []string) Run
	// report reads a file that the command wrote, if it is a report of this runner.
	report  func(file string, data []byte) Run
	reports reporting
	// silent mends the results of a command that plainly started the runner, and named no test.
	silent func(run *Run, id ID, lines []string)
	// quiet takes out what listing added about the tests that passed.
	quiet func(lines []string) []string
	// judge corrects a failure's status by a line of source that reported it.
	judge func(t Test, line SourceLine) Status
	// stops says what a failure does to the tests after it.
	stops stopping

	unit   unitKind
	titles titleKind
	home   home
	// root cuts the case or the subtest from a test's name.
	root func(name string) string
	// declares reports whether a result may be that of a test in the source.
	declares func(Title, Test) bool
	// implicit is true for a test that no function declares, such as an example in a comment.
	implicit func(name string) bool
}

// anySources is for a report that a runner of any language may write.
const anySources = "*"

type selection int

const (
	selectsAll selection = iota + 1
	// selectsWithin never runs a test that the command left out, and selectsAnew may.
	selectsWithin
	selectsAnew
)

// reporting says where the fullest results are.
type reporting int

const (
	inOutput reporting = iota + 1
	inFiles
)

type stopping int

const (
	stopsNothing stopping = iota + 1
	// stopsLaterUnits starts no further binary or module after one with a failure.
	stopsLaterUnits
	// crashStopsUnit loses the rest of a unit to a crash.
	crashStopsUnit
)

// A unitKind says what [Test.Unit] holds.
type unitKind int

const (
	noUnit unitKind = iota + 1
	// A countedFile is a file whose passing tests are counted and not named.
	countedFile
	namedFile
	classUnit
	packageUnit
)

type titleKind int

const (
	distinctTitles titleKind = iota + 1
	// sharedTitles lack their suites, so that many tests may have one.
	sharedTitles
)

type home int

const (
	inTestFiles home = iota + 1
	// besideCode lets production files hold tests.
	besideCode
)

var all = sync.OnceValue(func() []*Runner {
	return []*Runner{
		goTest(), pytest(), unittest(), jest(), vitest(), mocha(), nodeTest(), cargo(), maven(), gradle(), dotNet(), rspec(), minitest(), phpUnit(),
		junitXML(), // last, since it takes any report
	}
})

func (id ID) find() (*Runner, bool) {
	i := slices.IndexFunc(all(), func(r *Runner) bool { return r.ID == id })
	if i < 0 {
		return nil, false
	}
	return all()[i], true
}

// runner relies on every ID coming from this package, or through [ID.UnmarshalText].
func (id ID) runner() *Runner {
	r, _ := id.find()
	return r
}

// UnmarshalText refuses a runner that this version does not know.
func (id *ID) UnmarshalText(text []byte) error {
	if _, ok := ID(text).find(); !ok {
		return fmt.Errorf("unknown test runner %q", text)
	}
	*id = ID(text)
	return nil
}

// Runs reports whether the runner runs code in the language of a file.
func (id ID) Runs(file string) bool { return naming.Among(path.Ext(file), id.runner().sources) }

// Narrows reports whether tests can be asked for by name or by file.
func (id ID) Narrows() bool { return id.runner().selection != selectsAll }

// MayWiden reports whether a [Focus] can make it run a test that the command left out.
func (id ID) MayWiden() bool { return id.runner().selection == selectsAnew }

// FailureHidesTests reports whether tests may go unrun, and unmentioned, after one has failed.
func (id ID) FailureHidesTests() bool { return id.runner().stops != stopsNothing }

// CrashHidesTests reports whether a crash ends the process that runs the neighbouring tests.
func (id ID) CrashHidesTests() bool { return id.runner().stops == crashStopsUnit }

// TestsBesideCode reports whether production files may hold its tests.
func (id ID) TestsBesideCode() bool { return id.runner().home == besideCode }

// A SourceLine is a line that reported a failure.
type SourceLine struct {
	// Text has no margin.
	Text string
	// Statement is the whole of the simple statement that the line starts in, if that is known.
	Statement string
	// InTest is false for the code under test.
	InTest bool
}

// These spell out that a runner needs nothing special.

func unchanged(*Command)                    {}
func wholeSuite(*Command, Focus, Run)       {}
func allLines(lines []string) []string      { return lines }
func wholeName(name string) string          { return name }
func noneImplicit(string) bool              { return false }
func silenceSaysNothing(*Run, ID, []string) {}
func noCommand([]string) bool               { return false }
func noOutput([]string) Run                 { return Run{} }

func noReport(string, []byte) Run { return Run{} }

func programs(names string) func([]string) bool {
	return func(words []string) bool { return naming.Among(words[0], names) }
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
