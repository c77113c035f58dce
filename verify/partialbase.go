package verify

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/syntax"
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
			return fs.SkipDir
		case entry.IsDir() && file != "." && project.IsVendored(file+"/x"):
			return fs.SkipDir
		case !entry.IsDir() && resolve.IsTestFile(file):
			files = append(files, file)
		}
		return nil
	})
	return files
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
			return f.Role == Test && !resolve.IsTestFile(f.Path) && project.IsCode(f.Path)
		case Classify(f.Old.Path) == Test:
			return f.Status != Modified || !resolve.IsTestFile(f.Path)
		}
		return !slices.Equal(f.Old.inlineTests(ctx), f.New.inlineTests(ctx))
	})
}

// partialBase gives the base's results from a run of only those files that changed, or of which some declared test did not
// pass on the change. The others passed there, from the same source. It reports false where all have to run.
func (r *prover) partialBase(ctx context.Context) (baseRun, bool) {
	now := r.first.results
	small := now.Passed < largeSuiteTests && r.first.longest() < largeSuiteTime
	if small || !now.Counted() || r.first.opaque || r.needsWholeBase(ctx) || r.namesItsFiles(ctx) {
		return baseRun{}, false
	}
	units, unseen, named := r.unitsForBase(ctx)
	if !named {
		return baseRun{}, false
	}
	t := trial{label: "base", testsOnly: true, goesOn: hasFailures, earlier: r.first.with(unseen)}
	// The new files are not there, so a runner that is asked for them alone would fail.
	t.focus = &runner.Focus{Tests: slices.Concat(slices.DeleteFunc(slices.Clone(units), r.isNewUnit), unseen)}
	before := profileRun{status: Pass}
	if len(t.focus.Tests) > 0 {
		defer r.begin("running the changed and the skipped tests on the base")()
		// Where none of them is in the profile, a runner fails for finding no test.
		t.goesOn = func(results runner.Run) bool { return hasFailures(results) || results.Counted() && results.Passed == 0 }
		before = r.inSlot(ctx, t)
	}
	// Only the profile itself can say whether it would have run a file that it did not mention.
	if slices.ContainsFunc(unseen, func(unit runner.Test) bool { return ranTestsOf(before.results, unit) }) {
		return baseRun{}, false
	}
	t.focus = &runner.Focus{Tests: units}
	return r.combineBase(ctx, t, before)
}

// namesItsFiles reports whether a command's own arguments choose its files, in a way that a focus could only add to.
func (r *prover) namesItsFiles(ctx context.Context) bool {
	for i, script := range r.Profile.Commands {
		if r.first.commands[len(r.Setup)+i].Status != Skipped && runner.NamesItsFiles(r.follow(ctx, script).Calls) {
			return true
		}
	}
	return false
}

// with gives each command's results, as if its runner had also named these units.
func (r profileRun) with(units []runner.Test) map[int]runner.Run {
	each := maps.Clone(r.each)
	for i, results := range each {
		own := slices.DeleteFunc(slices.Clone(units), func(t runner.Test) bool { return !slices.Contains(results.Runners, t.Runner) })
		results.Tests = slices.Concat(results.Tests, own)
		each[i] = results
	}
	return each
}

func ranTestsOf(results runner.Run, unit runner.Test) bool {
	return slices.ContainsFunc(results.Tests, func(t runner.Test) bool { return t.Status != runner.Skipped && t.MayBeIn(unit.Unit) }) ||
		slices.ContainsFunc(results.Files, func(file string) bool { return strings.HasSuffix("/"+unit.Unit, "/"+file) })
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
	if !now.Listed() && len(t.focus.Tests) == 0 {
		kept.Passed = now.Passed
	} else if !now.Listed() {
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

// unitsForBase lists the files, packages or classes to run on the base: those that the change's run named, and those that
// it did not. It reports false where the runners cannot be asked for them.
func (r *prover) unitsForBase(ctx context.Context) (units, unseen []runner.Test, named bool) {
	now := r.first.results
	all := now.Units()
	if len(all) == 0 || slices.ContainsFunc(all, func(unit runner.Test) bool { return unit.Unit == "" || !unit.Runner.Narrows() }) {
		return nil, nil, false
	}
	passed := map[string][]runner.Test{}
	for _, t := range now.With(runner.Passed) {
		passed[t.Unit] = append(passed[t.Unit], t)
	}
	affected := sync.OnceValue(func() resolve.Selection { return affectedTests(ctx, r.change) })
	wanted := map[string]bool{}
	for _, file := range r.testFiles() {
		own := slices.DeleteFunc(slices.Clone(all), func(unit runner.Test) bool { return !unit.Runner.Runs(file) || !unit.MayBeIn(file) })
		runs := slices.ContainsFunc(now.Runners, func(id runner.ID) bool { return id.Runs(file) })
		if !runs || r.change.File(file) == nil && r.allPassed(ctx, file, own, passed) {
			continue
		}
		for _, unit := range own {
			wanted[unit.Unit] = true
		}
		// A file that the run did not name and that does not depend on the change is merely outside the profile.
		if len(own) > 0 || r.change.File(file) == nil && affected().Widened == "" && !slices.Contains(affected().Tests, file) {
			continue
		}
		unit, ok := now.UnitOf(file)
		if !ok {
			return nil, nil, false
		}
		if _, err := fs.Stat(r.change.Old, file); err == nil {
			unseen = append(unseen, unit)
		}
	}
	return slices.DeleteFunc(all, func(unit runner.Test) bool { return !wanted[unit.Unit] }), unseen, true
}

// allPassed reports whether each test that an unchanged file declares passed on the change, in one of the units.
func (r *prover) allPassed(ctx context.Context, file string, units []runner.Test, passed map[string][]runner.Test) bool {
	data, err := fs.ReadFile(r.change.Old, file)
	if err != nil {
		return false
	}
	// Where passes are only counted, a file that can skip nothing has run whole.
	if now := r.first.results; !now.Listed() && len(units) > 0 {
		return now.Skipped == 0 || !bytes.Contains(bytes.ToLower(data), []byte("skip")) && !bytes.Contains(data, []byte("runIf"))
	}
	return !slices.ContainsFunc(declaredIn(ctx, NewVersion(file, 0o644, data)), func(source *syntax.Test) bool {
		d := declared(file, source)
		return !slices.ContainsFunc(units, func(unit runner.Test) bool { return slices.ContainsFunc(passed[unit.Unit], d.is) })
	})
}

func (r *prover) isNewUnit(unit runner.Test) bool {
	return !slices.ContainsFunc(r.testFiles(), func(file string) bool {
		changed := r.change.File(file)
		return unit.MayBeIn(file) && (changed == nil || changed.Old != nil)
	})
}
