package verify

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
)

// runChosen makes the runs that the plan asks for.
func runChosen(ctx context.Context, change *Change, plan Plan) (Evidence, []Finding, error) {
	switch {
	case plan.Criteria != nil:
		return checkCriteria(ctx, change, plan)
	case plan.TestsFirst:
		return runTestsFirst(ctx, change, plan)
	}
	return runPlan(ctx, change, plan)
}

// A testFile is a changed file with tests that are meant to fail. It has none where its language is not parsed.
type testFile struct {
	*File
	tests []declaredTest
}

// runTestsFirst wants the older tests to pass beside the change's helpers, and each new test to fail for want of the code.
func runTestsFirst(ctx context.Context, change *Change, plan Plan) (Evidence, []Finding, error) {
	r := newProver(ctx, change, plan)
	r.own = findOwnTests(ctx, change)
	files, support, findings := r.sortTestFiles(ctx)
	v := plan.newVerification()
	v.Environment = plan.Environment.Build().Key
	evidence := Evidence{Verification: v, Regression: &Regression{Status: NotApplicable, Reason: "these tests are written before the code"}}
	r.progress("running the older tests")
	older := r.with(ctx, support)
	older.decide(ctx, v)
	older.early.stop()
	concluded := func() (Evidence, []Finding, error) {
		_, more := plan.conclude(ctx, change, v)
		return evidence, append(findings, more...), ctx.Err()
	}
	if v.Status != Pass && !older.ranNoTest() {
		v.Reason = "without the new tests, " + v.Reason
		return concluded()
	}
	findings = append(findings, older.admitExcuses(v, change.Contract.Policy)...)
	if len(files) == 0 {
		return evidence, findings, ctx.Err()
	}
	r.progress("running the new tests")
	together := r.runNew(ctx, change.Files)
	v.Status, v.Reason, v.Commands = Fail, "the new tests fail, as they should until the code is written", together.commands
	for _, file := range files {
		run := together
		// One file that does not load may keep a runner from all the others.
		if len(files) > 1 && (!run.results.Known() || run.results.Broken || len(file.tests) == 0 || r.lacksResult(file, run)) {
			run = r.runNew(ctx, append(slices.Clone(support), file.File))
		}
		if run.status == NotRun || run.failed().Setup || run.failed().TimedOut {
			v.Status, v.Reason, v.Commands = run.status, run.reason, run.commands
			return concluded()
		}
		findings = append(findings, r.judgeNewTests(ctx, file, run)...)
	}
	if together.status == Pass {
		v.Status, v.Reason = Pass, ""
	}
	// A job that starts from these tests could no longer tell that a criterion's is gone.
	r.first = together
	return evidence, slices.Concat(findings, r.brokenOlder(together, older.first.results), r.holdCriteria(ctx, v)), ctx.Err()
}

// runNew leaves out the linters and type checkers, which would stop at a missing name.
func (r *prover) runNew(ctx context.Context, files []*File) profileRun {
	part := r.with(ctx, files)
	return part.inSlot(ctx, trial{diff: part.whole, testsOnly: true})
}

// with returns a prover for a part of the change, so that commands which are scoped to the changed files see only those.
func (r *prover) with(ctx context.Context, files []*File) *prover {
	part, plan := *r.change, r.Plan
	part.Files, plan.NoRegression = files, true
	return newProver(ctx, &part, plan)
}

// ranNoTest reports whether the profile did not pass only for want of a test, as before a project's first.
func (r *prover) ranNoTest() bool {
	run := r.first
	if run.status == NotRun {
		return !slices.ContainsFunc(run.commands, func(c CommandResult) bool { return c.Status == NotRun })
	}
	none := run.results.Counted() && run.results.Passed == 0 && len(run.results.Failures()) == 0 && !run.results.Broken && !run.results.Early
	hadTests := false
	_ = fs.WalkDir(r.change.Old, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && Classify(file) == Test {
			hadTests = true
			return fs.SkipAll
		}
		return nil
	})
	return !run.failed().Setup && !run.failed().TimedOut && (none || !hadTests)
}

func (r *prover) lacksResult(file testFile, run profileRun) bool {
	return slices.ContainsFunc(file.tests, func(d declaredTest) bool { return !slices.ContainsFunc(run.results.Tests, d.ran) })
}

// sortTestFiles tells the files with new tests from all others, and raises those that are no tests at all.
func (r *prover) sortTestFiles(ctx context.Context) (files []testFile, support []*File, findings []Finding) {
	for _, f := range r.change.Files {
		if i := slices.IndexFunc(f.Paths(), func(path string) bool { return Classify(path) != Test }); i >= 0 {
			findings = append(findings, Finding{
				Kind: KindTestsTouchedCode, Level: Blocked, Path: f.Paths()[i], Message: "this file was " + string(f.Status) + ", and is no test",
			})
		}
		tests := slices.DeleteFunc(slices.Clone(r.own.written), func(d declaredTest) bool { return d.path != f.Path })
		if len(tests) > 0 || isOpaqueTest(ctx, f.New) {
			files = append(files, testFile{f, tests})
		} else {
			support = append(support, f)
		}
	}
	if len(files) == 0 {
		findings = append(findings, Finding{Kind: KindUntested, Level: Blocked, Message: "the job wrote no test"})
	}
	return files, support, findings
}

// brokenOlder finds the older tests that fail beside the new ones.
func (r *prover) brokenOlder(run profileRun, before runner.Run) []Finding {
	broken := slices.DeleteFunc(run.results.Failures(), func(t runner.Test) bool {
		excused := slices.ContainsFunc(before.Failures(), func(old runner.Test) bool { return old.ID() == t.ID() })
		return excused || run.results.Broken ||
			slices.ContainsFunc(r.own.written, func(d declaredTest) bool { return d.ran(t) || standsForFile(t, d.path) })
	})
	if len(broken) == 0 || len(r.own.written) == 0 {
		return nil
	}
	return []Finding{{Kind: KindVerificationFailed, Level: Blocked, Message: "older tests fail beside the new ones: " + listing(nameTests(broken))}}
}

func (r *prover) judgeNewTests(ctx context.Context, file testFile, run profileRun) (findings []Finding) {
	output := run.failed().Output + "\n" + strings.Join(run.results.Absent, "\n")
	if runner.Unparsable(output) && len(run.results.With(runner.Asserted)) == 0 {
		return []Finding{{Kind: KindVerificationFailed, Level: Blocked, Path: file.Path, Message: "these tests cannot be parsed"}}
	}
	reach := newReach(ctx, r.change.New, file.New)
	missing := reach.missing(output)
	add := func(d declaredTest, line int, kind Kind, message string) {
		if kind != "" {
			findings = append(findings, Finding{Kind: kind, Level: Review, Path: file.Path, Line: line, Symbol: d.name, Message: message})
		}
	}
	if len(file.tests) == 0 {
		kind, message := judgeUnnamed(file.Path, run, output, missing)
		if kind == "" && !reach.mentionsProduct(string(file.New.Text), missing) {
			kind, message = KindProofWeak, callsNothing
		}
		add(declaredTest{}, 0, kind, message)
	}
	for _, d := range file.tests {
		results := slices.DeleteFunc(slices.Clone(run.results.Tests), func(t runner.Test) bool { return !d.ran(t) })
		kind, message := r.judgeResults(ctx, results, reach)
		if len(results) == 0 {
			kind, message = judgeUnnamed(file.Path, run, output, missing)
		}
		lacking := missing
		for _, t := range results {
			lacking = slices.Concat(lacking, reach.missing(t.Failure))
		}
		if kind == "" && !reach.callsProduct(d.source, lacking) {
			kind, message = KindProofWeak, callsNothing
		}
		add(d, d.source.Node.Line, kind, message)
	}
	return findings
}

const (
	callsNothing  = "this new test calls no production code"
	passesAlready = "this new test does not fail before the code is written: it passes, or does not run"
	failsBadly    = "this new test fails by neither an assertion nor a missing name"
)

// judgeResults gives no kind where a test, or a case of it, fails as it should.
func (r *prover) judgeResults(ctx context.Context, results []runner.Test, reach reach) (kind Kind, message string) {
	kind, message = KindRevertPassed, passesAlready
	sources := r.sourcesIn(ctx, trial{diff: r.whole})
	for _, t := range results {
		if t.Failed() && (ownAssertion(ctx, sources, t) == runner.Asserted || len(reach.missing(t.Failure)) > 0) {
			return "", ""
		} else if t.Failed() {
			cause, _, _ := strings.Cut(t.Failure, "\n")
			kind, message = KindProofWeak, failsBadly+": "+cmp.Or(cause, "it crashed")
		}
	}
	return kind, message
}

// standsForFile reports whether a result is named after a file, as that of one which did not load is.
func standsForFile(t runner.Test, file string) bool {
	name := path.Base(file)
	return t.Name == "" || strings.HasSuffix(t.Name, name) || strings.HasSuffix(t.Name, strings.TrimSuffix(name, path.Ext(name)))
}

// judgeUnnamed goes by the whole run, where no result names the test.
func judgeUnnamed(file string, run profileRun, output string, missing []string) (Kind, string) {
	unloaded := run.results.Broken || len(run.results.Failures()) == 0 ||
		slices.ContainsFunc(run.results.Failures(), func(t runner.Test) bool { return standsForFile(t, file) })
	switch {
	case run.status == Pass || !unloaded:
		return KindRevertPassed, passesAlready
	case len(missing) == 0 && (run.results.Known() || runner.Crash([]byte(output)) || runner.Unbuilt([]byte(output))):
		return KindProofWeak, failsBadly
	}
	return "", ""
}
