package verify

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
)

// An attempt is the change with a few edits, run against the tests that reach them.
type attempt struct {
	// variants are by path.
	variants map[string]rewrite.Variant
	tests    testChoice
	// failFast stops at the first failure, of whatever kind.
	failFast bool
	// done is true once seen is known.
	done bool
	seen reading
}

// A testChoice is the tests that reach some sites.
type testChoice struct {
	// focus is nil for the whole profile. measured is a focus whose tests are known to pass together.
	focus, measured *runner.Focus
	// callers are the tests that reach the sites, if all of them are known, and named those that are known.
	callers []runner.Caller
	named   []runner.Test
	// limit is how long the tests may take. Zero leaves the usual limit.
	limit time.Duration
	// upset and fault are the coverage's.
	upset []runner.Test
	fault string
}

// quickTests take less time than it would cost to show that a few of them pass alone.
const quickTests = 3 * time.Second

// choose picks the tests that a coverage shows to reach the sites. With none, it picks the change's own.
func (r *prover) choose(c *coverage, sites []int) testChoice {
	if c == nil {
		return testChoice{focus: r.focus}
	}
	choice := testChoice{focus: c.focus, upset: c.upset, fault: c.fault}
	if c.fault == "" {
		// Edited code often loops for ever, so it gets less patience than a revert.
		choice.measured, choice.limit = c.focus, 5*time.Second+5*c.took
	}
	callers, complete := c.callersOf(sites)
	for _, caller := range callers {
		tests := r.first.results.Find(caller)
		choice.named, complete = append(choice.named, tests...), complete && tests != nil
	}
	if complete {
		choice.callers = callers
	}
	if complete && c.took > quickTests {
		choice.focus = focusOn(choice.named)
	}
	return choice
}

// reaches reports whether a test may be one that runs the edited code.
func (c testChoice) reaches(t runner.Test) bool {
	return c.callers == nil || slices.ContainsFunc(c.callers, func(caller runner.Caller) bool { return caller.Is(t) }) || hasTest(c.named, t)
}

// focusOn gives nil if none of the tests can be asked for.
func focusOn(tests []runner.Test) *runner.Focus {
	if !slices.ContainsFunc(tests, func(t runner.Test) bool { return t.Runner.Narrows() }) {
		return nil
	}
	tests = slices.SortedFunc(slices.Values(tests), func(a, b runner.Test) int { return strings.Compare(a.ID(), b.ID()) })
	return &runner.Focus{Tests: slices.CompactFunc(tests, func(a, b runner.Test) bool { return a.ID() == b.ID() && a.Runner == b.Runner })}
}

func focusKey(f *runner.Focus) string {
	if f == nil {
		return ""
	}
	ids := []string{"only"}
	for _, t := range f.Tests {
		ids = append(ids, t.ID())
	}
	slices.Sort(ids)
	return strings.Join(ids, "\n")
}

func (a *attempt) trial(diff sandbox.Diff) trial {
	t := trial{diff: diff, focus: a.tests.focus, limit: a.tests.limit, ignored: a.tests.upset}
	if a.failFast && len(t.ignored) == 0 {
		t.focus = &runner.Focus{FailFast: true}
		if a.tests.focus != nil {
			t.focus.Tests = a.tests.focus.Tests
		}
	}
	return t
}

// counts is nil where any failure will do.
func (a *attempt) counts() func(runner.Test) bool {
	if a.failFast {
		return nil
	}
	return a.tests.reaches
}

// attemptAll runs the attempts side by side, until the budget ends.
func (r *prover) attemptAll(ctx, budget context.Context, attempts []*attempt) {
	var group sync.WaitGroup
	for _, batch := range r.batches(attempts) {
		group.Go(func() { r.attemptInOneBuild(budget, batch) })
	}
	group.Wait()
	for _, a := range attempts {
		if !a.done {
			group.Go(func() { r.attemptAlone(ctx, budget, a) })
		}
	}
	group.Wait()
}

func (r *prover) attemptAlone(ctx, budget context.Context, a *attempt) {
	texts := map[string][]byte{}
	for file, v := range a.variants {
		texts[file] = v.Source()
	}
	diff := r.rewritten(texts)
	read := r.readPastPanics
	if a.failFast {
		read = r.read
	}
	a.seen, a.done = read(budget, a.trial(diff), a.counts()), true
	// Tests that need others to run first fail whatever the edit.
	if a.seen.sign != passed && a.seen.sign != faulted && focusKey(a.tests.focus) != focusKey(a.tests.measured) && !r.passesAlone(ctx, a.tests.focus) {
		a.tests.focus, a.tests.limit = a.tests.measured, 0
		a.seen = read(budget, a.trial(diff), a.counts())
	}
	// An exit status says nothing of an edit, if mere probes gave it too.
	if a.seen.sign == exited && a.tests.fault != "" {
		a.seen.sign, a.seen.run.reason = faulted, "it failed just as it does "+a.tests.fault
	}
}

// minBatch is the fewest attempts that make up for the extra run of a shared build.
const minBatch = 4

// batches groups the attempts that can share a build. Runs that share a sandbox would share its services too.
func (r *prover) batches(attempts []*attempt) [][]*attempt {
	switchable := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool {
		_, v := a.only()
		return len(a.variants) != 1 || !v.Switchable() || a.tests.fault != ""
	})
	if len(switchable) < minBatch || r.Surroundings.networked() {
		return nil
	}
	count := min(cap(r.slots), len(switchable)/minBatch)
	return slices.Collect(slices.Chunk(switchable, (len(switchable)+count-1)/count))
}

func (a *attempt) only() (file string, v rewrite.Variant) {
	for file, v = range a.variants {
		break
	}
	return file, v
}

// maxBuilds bounds the builds of a batch, each without the variants that the compiler refused in the last.
const maxBuilds = 3

// attemptInOneBuild builds all the variants into one tree, and switches each on in turn. It leaves undone
// those that it could not judge.
func (r *prover) attemptInOneBuild(ctx context.Context, batch []*attempt) {
	for range maxBuilds {
		s := newSwitchboard(batch)
		refusal := r.runSwitched(ctx, s)
		batch = slices.DeleteFunc(slices.Clone(batch), func(a *attempt) bool {
			file, _ := a.only()
			branch := s.branches[a]
			inBranch := func(line int) bool { return branch.Line <= line && line <= branch.EndLine }
			return slices.ContainsFunc(runner.BlamedLines(refusal, path.Base(file)), inBranch)
		})
		if len(batch) == len(s.attempts) || len(batch) < minBatch {
			return
		}
	}
}

// A switchboard is a tree that holds several variants.
type switchboard struct {
	attempts []*attempt
	branches map[*attempt]rewrite.Branch
	texts    map[string][]byte
	log      string
}

func newSwitchboard(attempts []*attempt) switchboard {
	probes := newProbes()
	s := switchboard{attempts: attempts, branches: map[*attempt]rewrite.Branch{}, texts: map[string][]byte{}, log: probes.Log}
	byFile := map[string][]*attempt{}
	for _, a := range attempts {
		file, _ := a.only()
		byFile[file] = append(byFile[file], a)
	}
	for file, group := range byFile {
		var variants []rewrite.Variant
		for _, a := range group {
			variants = append(variants, a.variants[file])
		}
		text, branches := probes.Switch(variants)
		s.texts[file] = text
		for i, a := range group {
			s.branches[a] = branches[i]
		}
	}
	return s
}

// runSwitched returns the output of a build that failed.
func (r *prover) runSwitched(ctx context.Context, s switchboard) (refusal string) {
	diff, readings := r.rewritten(s.texts), map[*attempt]reading{}
	trialOf := func(a *attempt) trial {
		t := r.forReading(a.trial(diff))
		t.env = map[string]string{rewrite.SwitchVariable: strconv.Itoa(s.branches[a].Site)}
		return t
	}
	// The first and the last run have no variant on: the tests pass together, and no variant has left anything that fails them.
	control := r.forReading(trial{diff: diff, focus: jointFocus(s.attempts), goesOn: allPassed})
	first := control
	first.then = func(box sandbox.Sandbox, built profileRun, again func(trial) profileRun) error {
		if !built.clean() {
			refusal = built.failed().Output
			return nil
		}
		last := built
		for _, a := range s.attempts {
			t := trialOf(a)
			last = runAfresh(ctx, box, last, func() profileRun { return again(t) })
			readings[a] = r.interpret(ctx, t, last, a.counts())
		}
		trusted := runAfresh(ctx, box, last, func() profileRun { return again(control) }).clean()
		ran, err := readProbes(ctx, box, s.log)
		for a, seen := range readings {
			// A build tool may have kept an earlier result, or the variable from the tests.
			a.seen, a.done = seen, trusted && ran[s.branches[a].Site] != nil && (a.failFast || !seen.hidesTests())
		}
		return err
	}
	r.try(ctx, first)
	return refusal
}

// runAfresh removes the reports of the last run, which the next would take for its own.
func runAfresh(ctx context.Context, box sandbox.Sandbox, last profileRun, run func() profileRun) profileRun {
	if len(last.reports) > 0 {
		var paths strings.Builder
		for _, report := range slices.Sorted(maps.Keys(last.reports)) {
			paths.WriteString("rm -f " + shell.Folder(report) + "\n")
		}
		if result, err := box.Run(ctx, sandbox.Command{Script: "sh -e", Stdin: strings.NewReader(paths.String())}); err != nil || !result.Passed() {
			return profileRun{status: NotRun, reason: "the last run's reports could not be removed"}
		}
	}
	return run()
}

func jointFocus(attempts []*attempt) *runner.Focus {
	var tests []runner.Test
	for _, a := range attempts {
		if a.tests.focus == nil {
			return nil
		}
		tests = append(tests, a.tests.focus.Tests...)
	}
	return focusOn(tests)
}
