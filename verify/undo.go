package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
)

// An undoing is one way to take a part away. They are in the order in which they are tried.
type undoing int

const (
	// asBefore restores the old code, and zeroed returns a zero value.
	asBefore undoing = iota
	zeroed
	// nonzero is for tests that rightly expect a zero value.
	nonzero
)

// minUndoBudget is the time for undoing all parts, unless the suite is so slow that it needs more.
const minUndoBudget = 3 * time.Minute

// maxTestsPerPart bounds the older tests that are tried against a part. They passed with its old code, and rarely notice.
const maxTestsPerPart = 25

// undoEach decides between proven and covered for the parts that run in full.
func (r *prover) undoEach(ctx context.Context, m *measurement, edited []*File, whole grade, all []*gradedPart) {
	open := slices.DeleteFunc(slices.Clone(all), func(p *gradedPart) bool { return p.Status != "" })
	switch {
	case len(open) == 0:
	case whole.Status == Unproven:
		for _, p := range open {
			p.is(PartCovered, "the tests pass "+withoutChange)
		}
	case len(all) == 1 && onlyParts(m, edited) && whole.Status == Weak:
		open[0].is(PartCovered, whole.Reason)
	case len(all) == 1 && onlyParts(m, edited) && whole.Status == Proven && open[0].tests.fault == "":
		open[0].Status, open[0].Tests = PartProven, append([]string{}, whole.Tests...)
	default:
		defer r.begin("undoing each part of the change")()
		limit := max(minUndoBudget, 2*r.first.longest())
		budget, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		r.undoTogether(ctx, budget, whole, all, r.undoAlone(ctx, budget, open))
		for _, p := range open {
			if p.missing && budget.Err() != nil {
				p.Reason = fmt.Sprintf("it runs in full, but the budget of %s ran out before it was undone", limit.Round(time.Second))
			}
		}
	}
}

// undoAlone tries each part by itself, and returns those that did not build or load that way.
func (r *prover) undoAlone(ctx, budget context.Context, open []*gradedPart) (bound []*gradedPart) {
	next := map[*gradedPart]undoing{}
	for _, p := range open {
		if p.code.Function != nil && p.code.Old == nil {
			next[p] = zeroed
		}
		p.limitTests(r)
		p.is(PartCovered, "it cannot be undone or hollowed out alone")
	}
	for len(open) > 0 {
		open = slices.DeleteFunc(slices.Clone(open), func(p *gradedPart) bool { return p.undone(next[p]).Empty() })
		attempts := make([]*attempt, len(open))
		for i, p := range open {
			attempts[i] = &attempt{variants: map[string]rewrite.Variant{p.Path: p.undone(next[p])}, tests: p.tests}
		}
		r.attemptAll(ctx, budget, attempts)
		var again []*gradedPart
		for i, p := range open {
			seen, way := attempts[i].seen, next[p]
			switch {
			case way == asBefore && seen.didNotLoad():
				bound = append(bound, p)
			case way != nonzero || seen.noticed():
				p.takeReading(seen)
			}
			// An old body that crashes, or tests that accept zero, leave room for an assertion to notice something else.
			oldBodyCrashes := way == asBefore && seen.sign == crashed && !seen.didNotLoad()
			if p.code.Function != nil && (oldBodyCrashes || way == zeroed && p.Status == PartCovered && seen.sign != stalled) {
				next[p], again = way+1, append(again, p)
			}
		}
		open = again
	}
	return bound
}

// limitTests keeps a part that only older tests reach from costing a run of them all.
func (p *gradedPart) limitTests(r *prover) {
	if p.tests.measured != r.focus || r.focus == nil {
		if few := focusOn(p.tests.named); few != nil && r.first.longest() > quickTests {
			few.Tests = few.Tests[:min(len(few.Tests), maxTestsPerPart)]
			p.tests.focus, p.Tests = few, nameTests(few.Tests)
		}
	}
}

// didNotLoad reports whether the variant failed for want of a name, or did not build.
func (r reading) didNotLoad() bool {
	return r.sign == unbuilt || r.sign == crashed && len(r.run.results.Absent) > 0
}

func (p *gradedPart) undone(way undoing) (v rewrite.Variant) {
	switch code := p.code; {
	case way != asBefore:
		return rewrite.Hollowed(code.Function, way == zeroed)
	case code.Function != nil:
		return rewrite.Undone(code.Old, code.Function)
	}
	for _, statement := range p.code.TopLevel {
		if statement.Old != nil {
			v = v.With(rewrite.Replaced(statement.Old, statement.New))
		} else {
			v = v.With(rewrite.Neutralized(statement.New))
		}
	}
	return v
}

func (p *gradedPart) takeReading(seen reading) {
	switch seen.sign {
	case asserted, exited:
		p.Status, p.Reason, p.Tests = PartProven, "", append([]string{}, nameTests(seen.tests)...)
	case passed:
		p.is(PartCovered, "the tests pass with or without it")
	case crashed:
		p.is(PartCovered, "without it the tests only crash, and no assertion notices")
	case stalled:
		p.is(PartCovered, "without it the tests only wait in vain")
	case unbuilt:
		p.is(PartCovered, "without it the tests do not build or load, and no assertion is reached")
	case faulted:
		p.is(PartUnknown, "it runs in full, but when it was undone, "+seen.run.reason)
		p.missing = true
	}
}

// undoTogether grades the parts that do not build alone as one.
func (r *prover) undoTogether(ctx, budget context.Context, whole grade, all, bound []*gradedPart) {
	if len(bound) == 0 {
		return
	}
	joint := &attempt{variants: map[string]rewrite.Variant{}, seen: reading{sign: unbuilt}}
	var names []string
	var each []*attempt
	for _, p := range bound {
		v := p.undone(asBefore)
		if p.code.Function != nil {
			v = rewrite.Replaced(p.code.Old, p.code.Function)
		}
		joint.variants[p.Path], names, each = joint.variants[p.Path].With(v), append(names, p.name()), append(each, &attempt{tests: p.tests})
	}
	joint.tests.focus = jointFocus(each)
	for _, p := range bound {
		joint.tests.upset, joint.tests.fault = append(joint.tests.upset, p.tests.upset...), cmp.Or(joint.tests.fault, p.tests.fault)
	}
	if len(bound) > 1 {
		r.attemptAlone(ctx, budget, joint)
	}
	seen, together := joint.seen, "it builds only together with other parts, so these were undone as one: "+listing(names)
	if seen.didNotLoad() {
		seen.sign = unbuilt
		// The whole's proof is theirs only if no other part accounts for it.
		if whole.Status == Proven && !slices.ContainsFunc(all, func(p *gradedPart) bool { return p.Status == PartProven }) {
			seen, together = reading{sign: asserted, tests: whole.deciding}, "it builds only with the rest of the change, so all of that was undone as one"
		}
	}
	for _, p := range bound {
		own := seen
		own.tests = slices.DeleteFunc(slices.Clone(seen.tests), func(t runner.Test) bool { return !p.tests.reaches(t) })
		if len(own.tests) == 0 && len(seen.tests) > 0 {
			own.sign = passed
		}
		p.takeReading(own)
		if own.sign != unbuilt && own.sign != faulted {
			p.Reason = together
		}
	}
}
