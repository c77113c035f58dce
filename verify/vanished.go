package verify

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/internal/runner"
)

// gone lists the tests that passed before and do not run after. The cases of a
// test count as that test, since their names may differ from run to run.
func gone(before, after runner.Run) (tests []runner.Test) {
	running := map[string]bool{}
	for _, t := range after.Tests {
		running[t.Root().ID()] = running[t.Root().ID()] || t.Status != runner.Skipped
	}
	for _, t := range before.With(runner.Passed) {
		if root := t.Root(); !running[root.ID()] {
			tests, running[root.ID()] = append(tests, root), true
		}
	}
	return tests
}

// vanished finds the tests that ran on the base and no longer do.
func (r *prover) vanished(base runner.Run) []Finding {
	now := r.first.results
	finding := Finding{Kind: KindTestsVanished, Level: Review}
	switch {
	// Where many tests share a title, the count says more.
	case base.Listed() && now.Listed() && now.Distinct():
		names := nameTests(r.lost(base, now))
		if len(names) == 0 {
			return nil
		}
		finding.Message = "tests that ran on the base no longer run: " + listing(names)
	case base.Counted() && now.Counted() && now.Passed < base.Passed:
		finding.Message = fmt.Sprintf("%d tests ran on the base, and only %d run now", base.Passed, now.Passed)
	case base.Passed > 0 && !now.Known():
		finding.Message = fmt.Sprintf("%d tests ran on the base, and the profile now reports none", base.Passed)
	default:
		files := slices.DeleteFunc(slices.Clone(base.Files), func(file string) bool {
			_, err := fs.Stat(r.change.New, file)
			return err != nil || slices.Contains(now.Files, file)
		})
		if len(files) == 0 || !now.Counted() {
			return nil
		}
		finding.Message = "test files that ran on the base no longer run: " + listing(reportable(files))
	}
	return []Finding{finding}
}

// lost is gone without the tests that were moved or renamed.
func (r *prover) lost(base, now runner.Run) []runner.Test {
	arrived := gone(now, base)
	names := map[string]int{}
	for _, t := range arrived {
		names[t.Function()]++
	}
	var silenced, deleted []runner.Test
	spare := len(arrived)
	for _, t := range gone(base, now) {
		switch {
		case names[t.Function()] > 0:
			names[t.Function()]--
			spare--
		case slices.ContainsFunc(r.own.removed, func(d declaredTest) bool { return d.is(t) }), t.Implicit():
			deleted = append(deleted, t)
		default:
			silenced = append(silenced, t)
		}
	}
	if len(deleted) <= spare {
		return silenced
	}
	return append(silenced, deleted...)
}
