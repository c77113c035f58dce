package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
)

// turnedGreen finds the tests that fail on the base and pass now, where the edits to production are not why.
func (r *prover) turnedGreen(ctx context.Context, edited []*File, base baseRun) []Finding {
	others := slices.DeleteFunc(slices.Clone(r.change.Files), func(f *File) bool { return f.Role == Documentation || slices.Contains(edited, f) })
	if base.Status != Fail || len(others)+len(r.own.written) == 0 {
		return nil
	}
	oldTests := trial{label: "old-tests", diff: r.Layout.Diff(edited), testsOnly: true, limit: r.hangLimit()}
	if !r.first.results.Known() {
		return r.commandTurnedGreen(ctx, oldTests, others, base)
	}
	green := slices.DeleteFunc(base.Results.Failures(), func(t runner.Test) bool { return !passesIn(r.first.results, t) })
	if len(green) == 0 {
		return nil
	}
	r.progress("running the base's failing tests on the new code")
	oldTests.focus, oldTests.goesOn = &runner.Focus{Tests: green}, hasFailures
	onNewCode := r.try(ctx, oldTests).results
	var onOldCode *runner.Run
	findings := map[string]Finding{}
	for _, t := range green {
		stillFails := slices.ContainsFunc(onNewCode.Failures(), func(now runner.Test) bool {
			return now.ID() == t.ID() && (now.Status == runner.Asserted || now.FailsLike(t))
		})
		// The old test may not fit the new code, or share its file. The new test then has to need that code.
		if !stillFails && (!passesIn(onNewCode, t) || t.Runner.TestsBesideCode()) {
			if onOldCode == nil {
				oldCode := oldTests
				oldCode.label, oldCode.diff = "revert", r.reverted(ctx, edited)
				onOldCode = new(r.try(ctx, oldCode).results)
			}
			stillFails = passesIn(*onOldCode, t)
		}
		if old, seen := findings[t.Root().ID()]; stillFails && (!seen || !strings.Contains(old.Message, "\n")) {
			findings[t.Root().ID()] = r.greenFinding(t, others)
		}
	}
	var all []Finding
	for _, finding := range findings {
		all = append(all, finding)
	}
	slices.SortFunc(all, byPlace)
	return all
}

// greenFinding lies at the edit that is the likeliest cause, and quotes the old failure.
func (r *prover) greenFinding(t runner.Test, others []*File) Finding {
	finding := Finding{
		Kind: KindTestTurnedGreen, Level: Review, Symbol: t.Root().Label(), Identity: "green",
		Message: t.Root().Label() + " fails on the base and passes now, and no change to production is why",
	}
	if t.Failure != "" {
		finding.Message += ". It failed with:\n" + strings.ToValidUTF8(t.Failure, "\uFFFD")
	}
	if i := slices.IndexFunc(r.own.written, func(d declaredTest) bool { return d.is(t) && t.MayBeIn(d.path) }); i >= 0 {
		test := r.own.written[i]
		finding.Path, finding.Line = test.path, test.source.Node.Line
		for line := range r.change.File(test.path).AddedLines() {
			if line.Number >= finding.Line && line.Number <= test.source.Node.EndLine {
				finding.Line = line.Number
				break
			}
		}
		return finding
	}
	if len(others) > 0 {
		own := slices.IndexFunc(others, func(f *File) bool { return t.MayBeIn(f.Path) })
		if i := slices.IndexFunc(r.own.nearby, func(d declaredTest) bool { return d.is(t) && t.MayBeIn(d.path) }); i >= 0 {
			own = slices.Index(others, r.change.File(r.own.nearby[i].path))
		}
		helper := slices.IndexFunc(others, func(f *File) bool { return f.Old != nil })
		if own < 0 {
			own = max(helper, 0)
		}
		finding.Path, finding.Line = others[own].Path, others[own].firstChangedLine()
	}
	return finding
}

// commandTurnedGreen is for a profile whose tests have no names.
func (r *prover) commandTurnedGreen(ctx context.Context, oldTests trial, others []*File, base baseRun) []Finding {
	i := slices.IndexFunc(others, func(f *File) bool { return f.Role == Test && f.Old != nil && f.New != nil })
	if i < 0 {
		return nil
	}
	run := r.try(ctx, oldTests)
	failed := run.failed()
	if run.status != Fail || run.stop() != base.Stop || failed.Setup || failed.TimedOut || runner.Unbuilt([]byte(failed.Output)) {
		return nil
	}
	return []Finding{{
		Kind: KindTestTurnedGreen, Level: Review, Path: others[i].Path, Line: others[i].firstChangedLine(), Identity: "green",
		Message: "`" + failed.Command + "` fails on the base and passes now, and no change to production is why",
	}}
}

func (f *File) firstChangedLine() int {
	if len(f.Hunks) == 0 || f.New == nil {
		return 0
	}
	return f.Hunks[0].New.Start
}
