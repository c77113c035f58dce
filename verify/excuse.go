package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// An excuse is a failure on the change that the base has too.
type excuse struct {
	test runner.Test
	// kind is KindBaseFailing or KindTestFlaky.
	kind Kind
	// known is the reason that the contract gives, if it lists the test.
	known string
}

// How hard a failure is tried for flakiness. Each try of a real failure delays its verdict.
const (
	flakyTries  = 8
	flakyBudget = 10 * time.Second
	wholeReruns = 2
)

// excuse reports whether the base is to blame for all the failures of the i-th command of the run on
// the change. It then notes them, and the later commands run. The change's own sandbox waits meanwhile.
func (r *prover) excuse(ctx context.Context, run *profileRun, i int, output []byte) bool {
	failures := run.each[i].Failures()
	if len(failures) == 0 || !r.mayExcuse(ctx, run.each[i], i, output) {
		return false
	}
	r.progress("running the failed tests on the base")
	onBase := trial{label: "base", borrows: true, earlier: run.each, last: &i, focus: &runner.Focus{Tests: failures}}
	base := r.variant(ctx, onBase, nil)
	r.baseFailures = &base
	var found []excuse
	var others []runner.Test
	for _, t := range failures {
		if slices.ContainsFunc(base.each[i].Failures(), func(old runner.Test) bool { return old.ID() == t.ID() && t.FailsLike(old) }) {
			found = append(found, excuse{t, KindBaseFailing, r.knownReason(t)})
		} else {
			others = append(others, t)
		}
	}
	if len(others) > 0 {
		rerun, flaky := r.flaky(ctx, onBase, base, others, found, run.commands[i])
		if !flaky {
			return false
		}
		for _, t := range others {
			found = append(found, excuse{t, KindTestFlaky, r.knownReason(t)})
		}
		run.replace(i, rerun)
	}
	r.excuses.Store(new(append(r.excused(), found...)))
	return true
}

func (r *prover) excused() []excuse {
	if all := r.excuses.Load(); all != nil {
		return slices.Clip(*all)
	}
	return nil
}

// setAsideIn gives the tests that neither prove nor disprove anything in a trial.
func (r *prover) setAsideIn(t trial) []excuse {
	all := r.excused()
	for _, test := range t.ignored {
		all = append(all, excuse{test: test})
	}
	return all
}

// mayExcuse is false where a failure may hide another, or is of a test that has to pass.
func (r *prover) mayExcuse(ctx context.Context, results runner.Run, i int, output []byte) bool {
	if slices.ContainsFunc(results.Failures(), func(t runner.Test) bool { return r.isOwn(t) || slices.ContainsFunc(r.MustPass, t.MayBeIn) }) {
		return false
	}
	trace := shell.Follow(ctx, r.change.New, r.Profile.Commands[i-len(r.Setup):][:1], nil)
	if trace.Err != nil || !results.Finished(trace.Calls, output) {
		return false
	}
	isSettings := func(file string) bool {
		return slices.ContainsFunc(runner.Settings(), func(s runner.Section) bool { return s.In(file) })
	}
	bailing, err := r.change.New.Search(ctx, isSettings, runner.BailWords()...)
	return err == nil && len(bailing) == 0
}

// isOwn reports whether the change wrote or edited a test, or the helpers in its file.
func (r *prover) isOwn(t runner.Test) bool {
	return slices.ContainsFunc(r.ownTests().all(), func(d declaredTest) bool { return d.is(t) && t.MayBeIn(d.path) })
}

func (r *prover) knownReason(t runner.Test) string {
	for _, known := range r.change.Contract.KnownFailures {
		if known.Covers(t.ID(), t.Label(), t.Root().ID(), t.Root().Label()) {
			return known.Reason
		}
	}
	return ""
}

// flaky reports whether each of the tests both passes and fails on the base, and the
// whole command passes on a rerun, but for what is excused. It returns that rerun's results.
func (r *prover) flaky(ctx context.Context, onBase trial, base profileRun, tests []runner.Test,
	excused []excuse, failed CommandResult) (runner.Run, bool) {
	i, start := *onBase.last, time.Now()
	onBase.focus = &runner.Focus{Tests: tests}
	seen := outcomes{}
	seen.add(tests, base.each[i])
	// Only a slow suite is worth a look at whether the failure repeats, before the base is tried again and again.
	if time.Duration(failed.Milliseconds)*time.Millisecond > flakyBudget/2 && !slices.ContainsFunc(tests, r.isKnown) {
		again := onBase
		again.label, again.diff = "change-again", r.whole
		repeated := outcomes{}
		repeated.add(tests, r.variant(ctx, again, nil).each[i])
		if slices.ContainsFunc(tests, func(t runner.Test) bool { return !repeated[t.ID()].passed }) {
			return runner.Run{}, false
		}
	}
	for try := 1; try < flakyTries && !seen.bothWays(tests) && (try < 3 || time.Since(start) < flakyBudget); try++ {
		seen.add(tests, r.variant(ctx, onBase, nil).each[i])
	}
	for try := 0; try < wholeReruns && seen.bothWays(tests); try++ {
		r.progress("running the command again, since the test that failed is flaky on the base")
		rerun := r.variant(ctx, trial{label: "change-again", borrows: true, diff: r.whole, last: &i}, nil)
		results := rerun.each[i]
		if rerun.status == Pass || rerun.stop() == i && !rerun.failed().TimedOut && onlyExcused(results, excused) {
			return results, results.Passed > 0
		}
	}
	return runner.Run{}, false
}

func (r *prover) isKnown(t runner.Test) bool { return r.knownReason(t) != "" }

// outcomes says, by a test's ID, how it has ended in some runs.
type outcomes map[string]struct{ passed, failed bool }

func (o outcomes) add(tests []runner.Test, run runner.Run) {
	for _, t := range tests {
		seen := o[t.ID()]
		seen.failed = seen.failed || failsIn(run, t)
		seen.passed = seen.passed || passesIn(run, t)
		o[t.ID()] = seen
	}
}

func (o outcomes) bothWays(tests []runner.Test) bool {
	return !slices.ContainsFunc(tests, func(t runner.Test) bool { return !o[t.ID()].passed || !o[t.ID()].failed })
}

func failsIn(run runner.Run, t runner.Test) bool {
	return slices.ContainsFunc(run.Tests, func(other runner.Test) bool { return other.Failed() && other.ID() == t.ID() })
}

// passesIn takes a test that is not named for passed, where the runner names only failures and finished.
func passesIn(run runner.Run, t runner.Test) bool {
	i := slices.IndexFunc(run.Tests, func(other runner.Test) bool { return other.ID() == t.ID() })
	if i >= 0 {
		return run.Tests[i].Status == runner.Passed && !failsIn(run, t)
	}
	return !run.Listed() && run.Passed > 0 && !run.Broken && !run.Early
}

// onlyExcused reports whether a command that failed did so for excused tests alone.
func onlyExcused(results runner.Run, excuses []excuse) bool {
	failures := results.Failures()
	fresh := slices.ContainsFunc(failures, func(t runner.Test) bool { return !isExcused(t, excuses) })
	return len(failures) > 0 && !fresh && !results.Broken && !results.Early
}

func isExcused(t runner.Test, excuses []excuse) bool {
	return slices.ContainsFunc(excuses, func(e excuse) bool { return e.test.ID() == t.ID() })
}

// setAside takes the excused tests out of a command's results, so that they neither prove nor disprove anything.
func (r *profileRun) setAside(i int, excuses []excuse) {
	if len(excuses) > 0 && r.each[i].Known() {
		r.replace(i, withoutExcused(r.each[i], excuses))
	}
}

func withoutExcused(results runner.Run, excuses []excuse) runner.Run {
	passed := len(results.With(runner.Passed))
	results.Tests = slices.DeleteFunc(slices.Clone(results.Tests), func(t runner.Test) bool { return isExcused(t, excuses) })
	results.Passed -= passed - len(results.With(runner.Passed))
	return results
}

func (r *profileRun) replace(i int, results runner.Run) {
	r.each[i], r.results = results, runner.Run{}
	for command := range r.commands {
		r.results.Add(r.each[command])
	}
}

// admitExcuses lists the excused failures in a verification that otherwise passed. It stays a pass only if all are known.
func (r *prover) admitExcuses(v *Verification, policy config.Policy) (findings []Finding) {
	type group struct {
		kind  Kind
		known bool
	}
	tests := map[group][]runner.Test{}
	for _, e := range r.excused() {
		failure := r.describe(e.test)
		failure.Excuse, failure.Known = e.kind, e.known
		v.Failures = append(v.Failures, failure)
		tests[group{e.kind, e.known != ""}] = append(tests[group{e.kind, e.known != ""}], e.test)
	}
	for _, g := range []group{{KindBaseFailing, true}, {KindTestFlaky, true}, {KindBaseFailing, false}, {KindTestFlaky, false}} {
		if tests[g] == nil {
			continue
		}
		finding := Finding{Kind: g.kind, Level: Review, Identity: fmt.Sprint(g.known), Message: excuseWords[g.kind] + listing(nameTests(tests[g]))}
		switch {
		case g.known:
			finding.Level, finding.Message = Info, "known failures; "+finding.Message
		case policy.RequireVerification:
			finding.Level = Blocked
		}
		if !g.known && v.Status == Pass {
			v.Status, v.Reason, v.Commands = Fail, finding.Message, slices.Clone(v.Commands)
			for i, command := range v.Commands {
				if command.ExitCode != 0 {
					v.Commands[i].Status = Fail
				}
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

var excuseWords = map[Kind]string{
	KindBaseFailing: "these tests fail on the base too, with the same error: ",
	KindTestFlaky:   "these tests failed, passed on a rerun, and both pass and fail on the base: ",
}
