package verify

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
)

// A suite with fewer tests that also takes less time is simply run whole on the base, which misses nothing.
const (
	largeSuiteTests = 200
	largeSuiteTime  = 5 * time.Second
)

// listTestFiles lists the change's tree's files that a runner would look for tests in.
func listTestFiles(tree fs.FS) (files []string) {
	_ = fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error { // what cannot be listed holds no test
		switch {
		case err != nil:
		case entry.IsDir() && file != "." && project.IsVendored(file+"/x"):
			return fs.SkipDir
		case !entry.IsDir() && isTestFile(file):
			files = append(files, file)
		}
		return nil
	})
	return files
}

func isTestFile(file string) bool {
	return Classify(file) == Test && project.Collected(file) == project.ByName && project.IsRunnable(file)
}

// needsWholeBase reports whether the change may alter what any test does or whether it runs: through
// settings, a helper or a fixture, or by taking a file of tests away.
func (r *prover) needsWholeBase(ctx context.Context) bool {
	return slices.ContainsFunc(r.change.Files, func(f *File) bool {
		switch {
		case f.Role == Configuration:
			return !project.IsLockfile(f.Path)
		case f.Old == nil:
			// A new fixture is for the new tests. New code may be loaded unasked, as a conftest.py is.
			return f.Role == Test && !isTestFile(f.Path) && project.IsCode(f.Path)
		case Classify(f.Old.Path) == Test:
			return f.Status != Modified || !isTestFile(f.Path)
		}
		return !slices.Equal(f.Old.inlineTests(ctx), f.New.inlineTests(ctx))
	})
}

// partialBase gives the base's results from a run of only those tests whose file changed or that the change
// skips. The others passed on the change, from the same source. It reports false where all have to run.
func (r *prover) partialBase(ctx context.Context) (baseRun, bool) {
	now := r.first.results
	small := now.Passed < largeSuiteTests && r.first.longest() < largeSuiteTime
	if small || !now.Counted() || r.first.opaque || r.needsWholeBase(ctx) || r.losesTestFile(ctx) {
		return baseRun{}, false
	}
	units, named := r.unitsForBase()
	if !named {
		return baseRun{}, false
	}
	if len(units) == 0 {
		return baseRun{Status: Pass, Stop: -1, Results: now}, true
	}
	r.progress("running the changed test files on the base")
	t := trial{label: "base", testsOnly: true, focus: &runner.Focus{Tests: units}, goesOn: hasFailures}
	// The new files are not there, so a runner that is asked for them alone would fail.
	existing := slices.DeleteFunc(slices.Clone(units), r.isNewUnit)
	before := profileRun{status: Pass}
	if len(existing) > 0 {
		old := t
		old.focus = &runner.Focus{Tests: existing}
		before = r.try(ctx, old)
	}
	return r.combineBase(ctx, t, before)
}

// combineBase puts the base's run of some units in place of the change's.
func (r *prover) combineBase(ctx context.Context, t trial, before profileRun) (baseRun, bool) {
	if before.status != Pass || before.results.Broken || before.results.Early || before.results.Uncounted {
		return baseRun{}, false
	}
	now, rerun := r.first.results, map[string]bool{}
	for _, unit := range slices.Concat(t.focus.Tests, before.results.Units()) {
		rerun[unit.Unit] = true
	}
	kept := now
	kept.Tests = slices.DeleteFunc(slices.Clone(now.Tests), func(t runner.Test) bool { return rerun[t.Unit] })
	kept.Files = slices.DeleteFunc(slices.Clone(now.Files), func(file string) bool { return rerun[file] })
	kept.Passed = len(kept.With(runner.Passed))
	if !now.Listed() {
		t.label, t.diff = "changed-tests", r.whole
		after := r.try(ctx, t)
		if after.status != Pass || !after.results.Counted() {
			return baseRun{}, false
		}
		kept.Passed = now.Passed - after.results.Passed
	}
	kept.Add(before.results)
	return baseRun{Status: baseOf(before).Status, Stop: baseOf(before).Stop, Results: kept}, true
}

// unitsForBase lists the files, packages or classes that hold a changed or a skipped test.
func (r *prover) unitsForBase() (units []runner.Test, named bool) {
	now := r.first.results
	skipped := now.With(runner.Skipped)
	for _, unit := range now.Units() {
		if unit.Unit == "" || !unit.Runner.Narrows() {
			return nil, false
		}
		changed := slices.ContainsFunc(r.change.Files, func(f *File) bool { return f.Role == Test && unit.MayBeIn(f.Path) })
		if changed || slices.ContainsFunc(skipped, func(t runner.Test) bool { return t.Unit == unit.Unit }) {
			units = append(units, unit)
		}
	}
	return units, len(now.Units()) > 0
}

func (r *prover) isNewUnit(unit runner.Test) bool {
	return !slices.ContainsFunc(r.testFiles(), func(file string) bool {
		changed := r.change.File(file)
		return unit.MayBeIn(file) && (changed == nil || changed.Old != nil)
	})
}

// losesTestFile reports whether the change may have kept a file of the base's tests from running at all.
// One that does not depend on the change is merely outside the profile.
func (r *prover) losesTestFile(ctx context.Context) bool {
	units := r.first.results.Units()
	unseen := slices.DeleteFunc(slices.Clone(r.testFiles()), func(file string) bool {
		runs := slices.ContainsFunc(r.first.results.Runners, func(id runner.ID) bool { return id.Runs(file) })
		return !runs || slices.ContainsFunc(units, func(unit runner.Test) bool { return unit.MayBeIn(file) })
	})
	return slices.ContainsFunc(unseen, func(file string) bool {
		data, _ := fs.ReadFile(r.change.Old, file) // a new file has no old tests
		return len(declaredIn(ctx, NewVersion(file, 0o644, data))) > 0
	})
}
