package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
)

// A candidate is a mutant that may be tried.
type candidate struct {
	file *File
	rewrite.Mutant
	// site is that of its statement, or 0.
	site int
}

// spareMutants is how many candidates are kept for each mutant that is asked for, since some do not build.
const spareMutants = 3

// mutate plants mistakes in the changed lines that tests run. One that does not build gives its place to the next.
func (r *prover) mutate(ctx context.Context, edited []*File, limits config.Mutation) *Mutation {
	m, reached := &Mutation{}, r.measure(ctx, edited)
	queue := spread(r.candidates(reached, m), spareMutants*limits.Count())
	if len(queue) == 0 {
		m.Reason = "the changed lines that tests run offer nothing to mutate"
		return m
	}
	defer r.begin("trying mutants")()
	budget, cancel := context.WithTimeout(ctx, limits.Timeout())
	defer cancel()
	for len(queue) > 0 && len(m.Mutants)-m.Invalid < limits.Count() {
		wave := queue[:min(len(queue), limits.Count()-len(m.Mutants)+m.Invalid)]
		for i, fate := range r.fates(ctx, budget, reached, wave) {
			m.add(wave[i].report(fate))
		}
		queue = queue[len(wave):]
	}
	if m.Untried > 0 {
		m.Reason = "the sandbox failed, or the tests fail on any edit"
		if budget.Err() != nil {
			m.Reason = fmt.Sprintf("the budget of %s ran out", limits.Timeout())
		}
	}
	return m
}

// candidates lists the mutants that a test may notice, and counts the others.
func (r *prover) candidates(reached *measurement, m *Mutation) (pool []candidate) {
	for _, s := range reached.sources {
		if s.New == nil || reached.leftOut(s) != "" {
			continue
		}
		f := r.change.File(s.Path)
		// Where no parts are graded, only a surviving mutant shows a line that lacks a test.
		var ungraded []int
		for _, p := range s.Parts {
			if r.NoRegression || r.Refactor {
				ungraded = append(ungraded, reached.unreached(s, p, false)...)
			}
		}
		for _, mutant := range rewrite.Mutants(s.New, func(line int) bool { return f.hunkAt(line) >= 0 }) {
			c := candidate{f, mutant, s.siteAt(mutant.Offset())}
			if c.site != 0 && reached.seen.first(c.site) == nil && reached.seen.fault() == "" && !slices.Contains(ungraded, c.Line) {
				m.Unreached++
			} else {
				pool = append(pool, c)
			}
		}
	}
	return pool
}

// spread orders the mutants so that any first few are spread over the files, the hunks, the lines and the operators.
func spread(pool []candidate, most int) (chosen []candidate) {
	type place struct {
		file       *File
		hunk, line int
	}
	used, operators := map[place]int{}, map[rewrite.Operator]int{}
	places := func(c candidate) [3]place {
		return [3]place{{c.file, c.file.hunkAt(c.Line), 0}, {c.file, -1, 0}, {c.file, -1, c.Line}}
	}
	for len(pool) > 0 && len(chosen) < most {
		best := slices.MinFunc(pool, func(a, b candidate) int {
			p, q := places(a), places(b)
			return cmp.Or(used[p[0]]-used[q[0]], used[p[1]]-used[q[1]], operators[a.Operator]-operators[b.Operator],
				used[p[2]]-used[q[2]], int(a.Operator-b.Operator))
		})
		for _, p := range places(best) {
			used[p]++
		}
		operators[best.Operator]++
		chosen, pool = append(chosen, best), slices.DeleteFunc(pool, func(c candidate) bool { return c == best })
	}
	return chosen
}

// hunkAt returns the index of the hunk that adds a line, or -1.
func (f *File) hunkAt(line int) int {
	i, _ := slices.BinarySearchFunc(f.Hunks, line, func(h Hunk, line int) int { return h.New.Start + h.New.Count - 1 - line })
	if i < len(f.Hunks) && f.Hunks[i].New.Overlaps(line, line) {
		return i
	}
	return -1
}

// fates runs each mutant against the nearest tests that reach it, and then, if it lives, against all that do.
func (r *prover) fates(ctx, budget context.Context, reached *measurement, wave []candidate) []Fate {
	fates, attempts := make([]Fate, len(wave)), map[int]*attempt{}
	for i, c := range wave {
		facts := NewVersion(c.file.Path, c.file.New.Mode, c.Source()).Facts(ctx)
		if facts == nil || len(facts.Errors) > len(c.file.New.Facts(ctx).Errors) {
			fates[i] = MutantInvalid
			continue
		}
		attempts[i] = c.attempt(r.choose(reached.seen.first(c.site), []int{c.site}))
	}
	r.attemptAll(ctx, budget, slices.Collect(maps.Values(attempts)))
	for i, a := range attempts {
		fates[i] = a.seen.fate(wave[i])
		if c := reached.seen.first(wave[i].site); fates[i] != MutantSurvived || a.tests.focus == nil || c != nil && c.whole && c.fault == "" {
			delete(attempts, i)
		}
	}
	// Finding all the tests that reach a mutant costs as much as running all tests on one. But a kill has to be by such a test.
	for _, measure := range []bool{len(attempts) > 1, true} {
		wide := r.widened(budget, reached, wave, attempts, measure)
		r.attemptAll(ctx, budget, slices.Collect(maps.Values(wide)))
		killed := false
		for i, a := range wide {
			fates[i] = a.seen.fate(wave[i])
			killed = killed || fates[i] == MutantKilled
		}
		if measure || !killed || len(reached.seen) == 0 || budget.Err() != nil || reached.all().fault == "" {
			break
		}
	}
	return fates
}

// widened gives the survivors' attempts against all tests, or with measure against all that reach them.
func (r *prover) widened(budget context.Context, reached *measurement, wave []candidate, survivors map[int]*attempt, measure bool) map[int]*attempt {
	wide := map[int]*attempt{}
	for i, a := range survivors {
		c, choice := wave[i], testChoice{}
		if measure && len(reached.seen) > 0 && budget.Err() == nil {
			all := reached.all()
			choice.upset, choice.fault = all.upset, all.fault
			if all.fault == "" && all.callers[c.site] != nil {
				choice = r.choose(all, []int{c.site})
			}
		}
		if choice.callers == nil || !a.tests.ranAll(choice.named) {
			wide[i] = c.attempt(choice)
		}
	}
	return wide
}

func (c candidate) attempt(tests testChoice) *attempt {
	return &attempt{variants: map[string]rewrite.Variant{c.file.Path: c.Variant()}, tests: tests, failFast: true}
}

// ranAll reports whether the tests are among those that were chosen.
func (c testChoice) ranAll(tests []runner.Test) bool {
	return !slices.ContainsFunc(tests, func(t runner.Test) bool { return !hasTest(c.named, t) })
}

func (r reading) fate(c candidate) Fate {
	switch {
	case r.sign == passed && !runner.Unbuilt([]byte(r.run.failed().Output)):
		return MutantSurvived
	case r.sign == stalled:
		return MutantTimedOut
	case r.sign == passed || r.sign == unbuilt || r.run.failed().Setup:
		return MutantInvalid
	case runner.Rejects(r.run.failed().Output, path.Base(c.file.Path)):
		return MutantInvalid
	case r.sign == faulted:
		return MutantUntried
	}
	return MutantKilled
}

func (c candidate) report(fate Fate) Mutant {
	before, after := c.Diff()
	// Redacting comes first, so that no cut leaves half a credential.
	short := func(line string) string { return fmt.Sprintf("%.200s", secrets.Redact(line)) }
	return Mutant{c.file.Path, c.Line, c.Symbol, c.Operator.String(), short(before), short(after), fate}
}

func (m *Mutation) add(mutant Mutant) {
	m.Mutants = append(m.Mutants, mutant)
	*map[Fate]*int{
		MutantKilled: &m.Killed, MutantSurvived: &m.Survived, MutantInvalid: &m.Invalid, MutantTimedOut: &m.TimedOut, MutantUntried: &m.Untried,
	}[mutant.Fate]++
}

func (m *Mutation) findings() (findings []Finding) {
	if m == nil {
		return nil
	}
	if tried := m.Killed + m.Survived + m.TimedOut; m.Untried > tried {
		findings = append(findings, Finding{
			Kind: KindProofMissing, Level: Review, Identity: "mutants",
			Message: fmt.Sprintf("%d of %d mutants were not tried, since %s", m.Untried, m.Untried+tried, m.Reason),
		})
	}
	for _, mutant := range m.Mutants {
		if mutant.Fate == MutantSurvived {
			findings = append(findings, Finding{
				Kind: KindMutantSurvived, Level: Review, Path: mutant.Path, Line: mutant.Line, Symbol: mutant.Symbol,
				Message: fmt.Sprintf("the tests still pass with `%s` → `%s`", mutant.Before, mutant.After),
			})
		}
	}
	return findings
}
