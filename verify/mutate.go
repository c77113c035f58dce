package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
)

// A candidate is a mutant that may be tried.
type candidate struct {
	file *File
	rewrite.Mutant
}

// mutate plants mistakes in the changed lines. One that does not build gives
// its place to the next, up to three times the number asked for.
func (r *prover) mutate(ctx context.Context, edited []*File, limits config.Mutation) *Mutation {
	budget, cancel := context.WithTimeout(ctx, limits.Timeout())
	defer cancel()
	m, queue := &Mutation{}, candidates(ctx, edited, 3*limits.Count())
	if len(queue) == 0 {
		m.Reason = "the changed lines offer nothing to mutate"
		return m
	}
	r.progress("trying mutants")
	for len(queue) > 0 && len(m.Mutants)-m.Invalid < limits.Count() {
		wave := make([]Mutant, min(len(queue), limits.Count()-len(m.Mutants)+m.Invalid))
		var group sync.WaitGroup
		for i, c := range queue[:len(wave)] {
			group.Go(func() { wave[i] = c.report(r.fate(ctx, budget, c)) })
		}
		group.Wait()
		for _, mutant := range wave {
			m.add(mutant)
		}
		queue = queue[len(wave):]
	}
	if m.Untried > 0 {
		m.Reason = "the sandbox failed"
		if budget.Err() != nil {
			m.Reason = fmt.Sprintf("the budget of %s ran out", limits.Timeout())
		}
	}
	return m
}

// candidates orders the mutants so that any first few are spread over the files,
// the hunks, the lines and the operators.
func candidates(ctx context.Context, edited []*File, most int) (chosen []candidate) {
	var pool []candidate
	for _, f := range edited {
		if facts := f.New.Facts(ctx); facts != nil && f.Role == Production {
			for _, m := range rewrite.Mutants(facts, func(line int) bool { return f.hunkAt(line) >= 0 }) {
				pool = append(pool, candidate{f, m})
			}
		}
	}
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
			return cmp.Or(used[p[0]]-used[q[0]], used[p[1]]-used[q[1]], operators[a.Operator]-operators[b.Operator], used[p[2]]-used[q[2]], int(a.Operator-b.Operator))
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

// fate runs the change's own tests on a mutant, and then, if it lives, all of them.
func (r *prover) fate(ctx, budget context.Context, c candidate) Fate {
	text := c.Source()
	if facts := NewVersion(c.file.Path, c.file.New.Mode, text).Facts(ctx); facts == nil || len(facts.Errors) > len(c.file.New.Facts(ctx).Errors) {
		return MutantInvalid
	}
	t := trial{diff: r.rewritten(map[string][]byte{c.file.Path: text})}
	if r.focus != nil && r.focusHolds(ctx) {
		// Mutants often loop for ever, so they get less patience than a revert.
		t.focus, t.limit = &runner.Focus{Tests: r.focus.Tests, FailFast: true}, 5*time.Second+5*r.repeat(ctx, true).longest()
		if seen := r.read(budget, t, nil); seen.sign == stalled || seen.sign == unbuilt && seen.run.results.Broken || len(seen.tests) > 0 {
			return seen.fate(c)
		}
	}
	t.focus, t.limit = &runner.Focus{FailFast: true}, 0
	return r.read(budget, t, nil).fate(c)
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
