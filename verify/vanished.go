package verify

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/syntax"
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
func (r *prover) vanished(ctx context.Context, base runner.Run) []Finding {
	now, obsolete := r.first.results, r.obsoleteTests(ctx)
	finding, counted := Finding{Kind: KindTestsVanished, Level: Review}, base.Counted() && now.Counted()
	switch {
	// Where many tests share a title, the count says more.
	case base.Listed() && now.Listed() && now.Distinct():
		names := nameTests(slices.DeleteFunc(r.lost(base, now), func(t runner.Test) bool {
			return slices.ContainsFunc(obsolete, func(d declaredTest) bool { return d.is(t) })
		}))
		if len(names) == 0 {
			return nil
		}
		finding.Message = "tests that ran on the base no longer run: " + listing(names)
	case counted && now.Passed < base.Passed-len(obsolete):
		finding.Message = fmt.Sprintf("%d tests ran on the base, and only %d run now", base.Passed, now.Passed)
	case counted && r.own.added > 0 && now.Passed < base.Passed+r.own.added && r.newTestsRun(ctx):
		finding.Message = fmt.Sprintf("%d tests ran on the base and the change adds %d, but only %d run now", base.Passed, r.own.added, now.Passed)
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

// newTestsRun reports whether the tests that the change wrote are seen to pass, where a runner only counts.
func (r *prover) newTestsRun(ctx context.Context) bool {
	if r.focus == nil || !r.focusHolds(ctx) {
		return false
	}
	// Where the focus was ignored, the count says nothing of them.
	passed := r.repeat(ctx, true).results.Passed
	return passed >= len(r.own.written) && (passed < r.first.results.Passed || passed == len(r.own.written))
}

// obsoleteTests are the removed tests of functions that the change removes, and that no other production code used.
func (r *prover) obsoleteTests(ctx context.Context) []declaredTest {
	if len(r.own.removed) == 0 {
		return nil
	}
	files := sourcesOf(ctx, r.change.Files)
	removed := parts.Removed(files)
	dead := map[string]bool{}
	isDead := func(name string) bool {
		if _, known := dead[name]; !known {
			dead[name] = r.wasUnused(ctx, name, removed)
		}
		return dead[name]
	}
	return slices.DeleteFunc(slices.Clone(r.own.removed), func(test declaredTest) bool {
		words := namesIn(test.source.Body.Text())
		return !slices.ContainsFunc(removed, func(d *syntax.Definition) bool { return slices.Contains(words, d.Name) && isDead(d.Name) })
	})
}

// wasUnused reports whether the base's production code has a name only in definitions that are removed, and in imports and exports.
func (r *prover) wasUnused(ctx context.Context, name string, removed []*syntax.Definition) bool {
	users, err := r.change.Old.Search(ctx, func(file string) bool { return Classify(file) == Production }, name)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(users, func(user string) bool {
		f := r.change.File(user)
		if f == nil || f.Old.Facts(ctx) == nil {
			return true
		}
		facts := f.Old.Facts(ctx)
		for n := range facts.Root.Walk() {
			inRemoved := func(d *syntax.Definition) bool { return d.Node.File() == facts && d.Node.Contains(n.Span) }
			if n.Is(syntax.Identifier) && n.Value == name && usesName(n) && !facts.InTestOnly(n.Span) && !slices.ContainsFunc(removed, inRemoved) {
				return true
			}
		}
		return false
	})
}

// usesName is false for a name that is only declared or handed on.
func usesName(n *syntax.Node) bool {
	return n.Enclosing(syntax.Function) != nil || n.Enclosing(syntax.Call) != nil && n.Enclosing(syntax.Import) == nil
}
