package verify

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
)

// How a reason names each variant.
const (
	withoutChange = "without the production change"
	withHollow    = "with the change's code hollowed out"
)

// A grade is the result of the revert check.
type grade struct {
	Regression
	// noTests is true where the change is unproven, and brings no test.
	noTests bool
	// deciding are the tests that Tests names.
	deciding []runner.Test
	// evidence is the error behind a doubt. It is not masked.
	evidence string
}

func graded(status Proof, reason string, tests ...runner.Test) grade {
	return grade{Regression: Regression{Status: status, Reason: reason, Tests: nameTests(tests)}, deciding: tests}
}

// revert grades how well the tests notice the loss of the edited files' changes.
func (r *prover) revert(ctx context.Context, edited []*File, base func() baseRun) grade {
	if len(edited) == 0 {
		return graded(NotApplicable, "nothing in production changed, other than comments, formatting or dependency versions")
	}
	defer r.begin("running it again " + withoutChange)()
	whole := trial{diff: r.reverted(ctx, edited), lookups: findLookups(ctx, r.change, edited, r.own)}
	seen := r.readReverted(ctx, whole)
	switch {
	case seen.noticed():
		return r.confirm(ctx, seen, nil, withoutChange)
	case seen.sign == faulted || seen.sign == stalled:
		return inconclusive(seen, withoutChange)
	case seen.sign == passed && !r.lostTests(seen.run.results):
		return graded(Unproven, "the tests also pass "+withoutChange)
	}
	if module := r.lostDependency(seen.run.results); module != "" {
		return graded(ProofNotRun, "the old code needs "+secrets.Redact(module)+", which the change no longer installs")
	}
	defer r.begin("running it again " + withHollow)()
	g := r.hollow(ctx, edited, seen)
	if g.Status != Proven && seen.sign == crashed && seen.trial.focus != nil && (r.editsTestInputs(ctx, edited) || base().Status != Pass) {
		// An older test may still notice, as through a new snapshot.
		seen = r.read(ctx, whole, nil)
		if seen.noticed() {
			return r.confirm(ctx, seen, nil, withoutChange)
		}
	}
	return g
}

// editsTestInputs reports whether the older tests may act otherwise on the revert than on the base.
func (r *prover) editsTestInputs(ctx context.Context, edited []*File) bool {
	return slices.ContainsFunc(r.change.Files, func(f *File) bool {
		return f.Role != Documentation && !slices.Contains(edited, f) &&
			(len(declaredIn(ctx, f.New)) == 0 || len(namesIn(addedOutsideTests(ctx, f))) > 0)
	})
}

// readReverted tries the change's own tests first.
func (r *prover) readReverted(ctx context.Context, whole trial) reading {
	if own := whole; r.focus != nil {
		own.focus = r.focus
		seen := r.readPastPanics(ctx, own, nil)
		failed := seen.sign == asserted || seen.sign == crashed
		if seen.sign == stalled || seen.sign == unbuilt && seen.run.results.Broken || failed && r.focusHolds(ctx) {
			return seen
		}
	}
	return r.read(ctx, whole, nil)
}

// lostTests reports whether the revert took some of the change's tests away, or made them skip.
func (r *prover) lostTests(reverted runner.Run) bool {
	change := r.first.results
	if !change.Listed() || !reverted.Listed() {
		return change.Counted() && reverted.Counted() && reverted.Passed < change.Passed && len(r.own.written) > 0
	}
	return slices.ContainsFunc(gone(change, reverted), func(t runner.Test) bool {
		return t.Runner.TestsBesideCode() || len(r.own.all()) > 0 && r.own.holds(t)
	})
}

// hollow grades a change whose plain revert reached no assertion.
func (r *prover) hollow(ctx context.Context, edited []*File, reverted reading) grade {
	result := graded(Weak, withoutChange+", the tests only fail to build, load or run, and no assertion is reached", reverted.tests...)
	result.evidence = reverted.run.results.FirstAbsence()
	var last map[string][]byte
	counts := r.own.needing(reverted.run.results)
	// mends is true where the old bodies crash even with the new names there.
	mends, zeroPasses := false, false
	for _, depth := range []rewrite.Depth{rewrite.Former, rewrite.Changed, rewrite.Nonzero, rewrite.Added, rewrite.Constants} {
		if other := depth == rewrite.Nonzero; other && !mends || !other && zeroPasses {
			continue
		}
		texts := hollowed(ctx, edited, depth)
		if depth == rewrite.Former && isBase(edited, texts) {
			mends = reverted.sign == crashed
			continue
		}
		if len(texts) == 0 || maps.EqualFunc(texts, last, bytes.Equal) {
			continue
		}
		seen := r.readHollow(ctx, r.rewritten(texts), counts)
		if seen.noticed() {
			result = r.confirm(ctx, seen, counts, withHollow)
			result.Hollowed = true
			return result
		}
		if last == nil {
			result = unnoticedHollow(seen, result)
		}
		oldBodiesCrash := depth == rewrite.Former && seen.sign == crashed && reverted.sign == crashed
		last, mends, zeroPasses = texts, mends || oldBodiesCrash, zeroPasses || seen.sign == passed && depth != rewrite.Nonzero
		if zeroPasses && !mends || seen.sign == faulted {
			break
		}
	}
	return result
}

// isBase reports whether the texts give each edited file its old content.
func isBase(edited []*File, texts map[string][]byte) bool {
	return !slices.ContainsFunc(edited, func(f *File) bool { return f.Old == nil || !bytes.Equal(texts[f.Path], f.Old.Data) })
}

func unnoticedHollow(seen reading, g grade) grade {
	switch {
	case seen.sign == stalled && len(seen.tests) > 0:
		g = graded(Weak, withHollow+", the tests only wait in vain, and no assertion notices", seen.tests...)
	case seen.sign == faulted || seen.sign == stalled:
		g = inconclusive(seen, withHollow)
	case seen.sign == passed:
		g = graded(Weak, "the tests need the change to build or run, but also pass "+withHollow)
	case seen.sign == crashed:
		g = graded(Weak, withHollow+", the tests only crash, and no assertion notices", seen.tests...)
	}
	g.Hollowed = true
	return g
}

func (r *prover) readHollow(ctx context.Context, diff sandbox.Diff, counts func(runner.Test) bool) reading {
	t := trial{diff: diff}
	if r.focus != nil && r.focusHolds(ctx) {
		t.focus = r.focus
	}
	seen := r.readPastPanics(ctx, t, counts)
	if failures := seen.run.results.Failures(); seen.sign == unbuilt && len(failures) > 0 && !seen.run.results.Broken {
		seen.sign = passed // only other tests failed
		if slices.ContainsFunc(failures, counts) {
			seen.sign = crashed // in a case that the change skips
		}
	}
	return seen
}

// maxPanics bounds the runs that look for the tests behind a panic.
const maxPanics = 3

func (r reading) hidesTests() bool {
	return r.sign == crashed && len(r.tests) > 0 && r.tests[0].Runner.CrashHidesTests()
}

// readPastPanics goes on to the tests that a panic hid, where that ends the process.
func (r *prover) readPastPanics(ctx context.Context, t trial, counts func(runner.Test) bool) reading {
	seen := r.read(ctx, t, counts)
	for tries, last := 0, seen; tries < maxPanics && t.focus != nil && last.hidesTests(); tries++ {
		t.focus = &runner.Focus{Tests: slices.DeleteFunc(slices.Clone(t.focus.Tests), func(test runner.Test) bool {
			return slices.ContainsFunc(last.run.results.Tests, func(done runner.Test) bool { return done.Root().ID() == test.Root().ID() })
		})}
		if len(t.focus.Tests) == 0 {
			break
		}
		last = r.read(ctx, t, counts)
		if last.sign == asserted {
			return last
		}
	}
	return seen
}

// confirm reruns the deciding tests on the variant and on the change.
func (r *prover) confirm(ctx context.Context, seen reading, counts func(runner.Test) bool, variant string) grade {
	var again reading
	var group sync.WaitGroup
	group.Go(func() { again = r.read(ctx, seen.trial, counts) })
	change := r.repeat(ctx, seen.trial.focus != nil)
	group.Wait()
	repeated := slices.DeleteFunc(slices.Clone(seen.tests), func(t runner.Test) bool {
		same := func(other runner.Test) bool { return other.ID() == t.ID() }
		return !slices.ContainsFunc(again.tests, same) || slices.ContainsFunc(change.results.Failures(), same)
	})
	switch {
	case again.sign == faulted || again.sign == stalled:
		return inconclusive(again, variant)
	case change.status == NotRun:
		return graded(ProofNotRun, "when the change was run again, "+change.reason)
	case change.status == Fail && seen.trial.focus == nil && (len(repeated) == 0 || len(change.results.Failures()) == 0):
		return graded(Unstable, "the profile passed on the change, and failed when it was run again", change.results.Failures()...)
	case again.sign != seen.sign || seen.sign == asserted && len(repeated) == 0:
		return graded(Unstable, "the tests failed "+variant+", but not when they were run again", seen.tests...)
	case seen.sign == exited:
		return graded(Proven, variant+", "+seen.run.reason+", twice; this rests on the exit status, since no per-test results could be read")
	}
	return graded(Proven, "an assertion fails "+variant, repeated...)
}

func inconclusive(seen reading, variant string) grade {
	if len(seen.tests) > 0 {
		return graded(ProofNotRun, variant+", the tests timed out", seen.tests...)
	}
	if seen.run.failed().Setup {
		return graded(ProofNotRun, variant+", the set-up failed: "+seen.run.reason)
	}
	return graded(ProofNotRun, variant+", "+seen.run.reason)
}

// withUnrun blames a missing proof on the change's tests that did not run, if there are any.
func (r *prover) withUnrun(g grade, base func() baseRun) grade {
	if g.Status != Unproven && g.Status != Weak {
		return g
	}
	if names := r.own.unrun(r.first, base().Results); len(names) > 0 {
		return grade{Regression: Regression{Status: ProofNotRun, Reason: "tests of the change were skipped or not selected", Tests: names}}
	}
	editsTests := slices.ContainsFunc(r.change.Files, func(f *File) bool { return f.Role == Test && f.New != nil })
	if g.Status == Unproven && len(r.own.written) == 0 && !editsTests {
		g.noTests, g.Reason = true, "the change brings no test, and the existing tests pass without it"
	}
	return g
}

func (g grade) findings() []Finding {
	finding := Finding{Kind: KindProofMissing, Level: Review, Message: g.Reason, Identity: string(g.Status)}
	switch {
	case g.Status == Proven || g.Status == NotApplicable:
		return nil
	case g.Status == Weak:
		finding.Kind = KindProofWeak
	case g.noTests:
		finding.Kind = KindUntested
	case g.Status == Unproven:
		finding.Kind = KindRevertPassed
	}
	if len(g.Tests) > 0 {
		finding.Message += ": " + listing(g.Tests)
	}
	return []Finding{finding}
}
