package verify

import (
	"context"
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A declaredTest is a test as the source declares it.
type declaredTest struct {
	path, name string
	title      runner.Title
	source     *syntax.Test
}

func declared(path string, t *syntax.Test) declaredTest {
	name, suite := t.Name, ""
	if t.Node.Is(syntax.Call) && t.Node.Arg(0).Is(syntax.Identifier, syntax.Member, syntax.Index, syntax.Call) {
		name = ""
	}
	// A suite may be named by a variable or a class.
	if t.Parent != nil && t.Parent.Node.Arg(0).Is(syntax.String) {
		suite = t.Parent.Name
	}
	return declaredTest{path, t.Name, runner.NewTitle(path, name, suite), t}
}

// ownTests is what a change does to the tests.
type ownTests struct {
	// written are new or edited, and added counts the new ones. nearby are the
	// other tests of the files where only a table or a helper was edited.
	written, nearby []declaredTest
	added           int
	// removed are no longer declared in their file.
	removed []declaredTest
}

func findOwnTests(ctx context.Context, change *Change) (own ownTests) {
	for _, f := range change.Files {
		before, after := declaredIn(ctx, f.Old), declaredIn(ctx, f.New)
		kept, written := map[string]bool{}, len(own.written)
		old := map[string][]*syntax.Node{}
		for _, t := range before {
			old[t.Name] = append(old[t.Name], t.Node)
		}
		for _, t := range after {
			kept[t.Name] = true
			same := func(n *syntax.Node) bool { return n.Text() == t.Node.Text() || n.Canonical() == t.Node.Canonical() }
			if !slices.ContainsFunc(old[t.Name], same) {
				own.written = append(own.written, declared(f.Path, t))
			}
		}
		own.added += len(after) - len(before)
		for _, t := range before {
			if !kept[t.Name] {
				own.removed = append(own.removed, declared(f.Old.Path, t))
			}
		}
		if written == len(own.written) && f.Role == Test && len(after) >= len(before) && len(f.Hunks) > 0 {
			for _, t := range after {
				own.nearby = append(own.nearby, declared(f.Path, t))
			}
		}
	}
	return own
}

// declaredIn lists a file's tests, with a Go subtest taken as part of its parent.
func declaredIn(ctx context.Context, v *Version) []*syntax.Test {
	facts := v.Facts(ctx)
	if facts == nil || Classify(v.Path) != Test && !facts.Traits().Testing.Inline || !project.IsRunnable(v.Path) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(facts.Tests), func(t *syntax.Test) bool { return facts.Traits().Testing.Subtests && t.Node.Is(syntax.Call) })
}

// is reports whether a result may be that of this test, or of a case of it.
func (d declaredTest) is(t runner.Test) bool {
	return d.title.Names(t)
}

func (o ownTests) all() []declaredTest { return slices.Concat(o.written, o.nearby) }

// holds reports whether t is one of the change's tests. Where none is known, any test is.
func (o ownTests) holds(t runner.Test) bool {
	is := func(d declaredTest) bool { return d.is(t) }
	return len(o.written)+len(o.nearby) == 0 || slices.ContainsFunc(o.written, is) || slices.ContainsFunc(o.nearby, is)
}

func (o ownTests) lacks(t runner.Test) bool { return !o.holds(t) }

// needing reports whether t is one of the change's tests, and did not pass on the revert.
// Any other would notice a hollow function only for the loss of what it did before.
func (o ownTests) needing(reverted runner.Run) func(runner.Test) bool {
	ended := map[string]runner.Status{}
	for _, t := range reverted.Tests {
		ended[t.ID()] = max(ended[t.ID()], t.Status)
	}
	return func(t runner.Test) bool {
		if status, named := ended[t.ID()]; named {
			return status != runner.Passed && o.holds(t)
		}
		// Where passes go unnamed, a test that loaded and did not fail has passed.
		if reverted.Counted() && !reverted.Listed() && !reverted.Broken && len(reverted.Failures()) > 0 && !t.Runner.FailureHidesTests() {
			return false
		}
		return o.holds(t) && (len(o.written) == 0 || slices.ContainsFunc(o.written, func(d declaredTest) bool { return d.is(t) }))
	}
}

// focus selects the change's tests among those that ran, if they can be run alone.
func (o ownTests) focus(ran runner.Run) *runner.Focus {
	own := o.all()
	if len(own) == 0 {
		return nil
	}
	tests := resultsOf(own, slices.DeleteFunc(ran.With(runner.Passed), func(t runner.Test) bool { return !t.Runner.Narrows() }))
	for _, file := range ran.Files {
		for _, d := range own {
			if d.title.In(file) {
				tests = append(tests, ran.InFile(file, d.title.Part())...)
			}
		}
	}
	for _, d := range own {
		tests = append(tests, ran.Unnamed(runner.Caller{File: d.path, Name: d.title.Part()})...)
	}
	return focusOn(tests)
}

// resultsOf keeps the results of the declared tests. Namesakes in other files count only for a test with none in its own, as where it is inherited.
func resultsOf(own []declaredTest, results []runner.Test) (kept []runner.Test) {
	atHome := make([]bool, len(own))
	for i, d := range own {
		atHome[i] = slices.ContainsFunc(results, func(t runner.Test) bool { return d.is(t) && t.MayBeIn(d.path) })
	}
	for _, t := range results {
		for i, d := range own {
			if d.is(t) && (!atHome[i] || t.MayBeIn(d.path)) {
				kept = append(kept, t)
				break
			}
		}
	}
	return kept
}

// unrun names the tests that the change wrote and that its run is known to have left out.
func (o ownTests) unrun(run profileRun, base runner.Run) (names []string) {
	ran := run.results
	if run.opaque || ran.Known() && !ran.Counted() {
		return nil
	}
	passed, skipped := ran.With(runner.Passed), ran.With(runner.Skipped)
	// Where a runner only counts, new tests have to raise the count.
	noMore := o.added > 0 && base.Counted() && len(base.Failures()) == 0 && !base.Broken && ran.Passed <= base.Passed
	for _, d := range o.written {
		switch {
		case slices.ContainsFunc(passed, d.is), d.title.Vague():
		case ran.Listed(), noMore, slices.ContainsFunc(skipped, d.is),
			len(ran.Files) > 0 && len(ran.Runners) == 1 && !slices.ContainsFunc(ran.Files, d.title.In):
			names = append(names, d.name)
		}
	}
	return reportable(names)
}
