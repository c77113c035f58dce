package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// An implication asks the detector's one question of a pair: can someone whom
// a check turned away now reach an effect that the check kept from them?
type implication struct {
	flow.Logic
	old, now *side
	shared   []*effect
	// widened are the shared effects that happen under some condition under which they did not before.
	widened []*effect
	// dropped and added are the effects that only one version has.
	dropped, added []*syntax.Node
}

// implication works out the paths of both versions, when first asked.
func (p *pair) implication() *implication {
	if p.paths != nil {
		return p.paths
	}
	unheeded := map[*check]bool{}
	for old, now := range p.kept {
		unheeded[now] = now.form == callForm && old.stops && !now.stops
	}
	m := &implication{}
	m.old, m.now = newSide(p.old, &m.Logic, nil), newSide(p.now, &m.Logic, unheeded)
	m.shared, m.dropped, m.added = pairEffects(p.old, p.now)
	for _, e := range m.shared {
		e.before, e.after = anyOf(&m.Logic, m.old.reached, e.old), anyOf(&m.Logic, m.now.reached, e.now)
	}
	if p.old.isPolicy() { // its caller goes on if it comes back
		m.shared = append(m.shared, &effect{before: m.old.reached.At(p.old.flow().Returned()), after: m.now.reached.At(p.now.flow().Returned())})
	}
	for _, e := range m.shared {
		if !m.Implies(e.after, e.before) {
			m.widened = append(m.widened, e)
		}
	}
	p.paths = m
	return m
}

// overwhelmed reports whether the unit is too large for the answers to mean anything.
func (m *implication) overwhelmed() bool {
	return m.Exhausted() || !m.old.flow().Complete() || !m.now.flow().Complete()
}

// decidesPath reports whether a check works by keeping code from running.
func (c *check) decidesPath() bool {
	return c.form == guardForm || c.form == gateForm || c.form == callForm
}

// decides reports whether n is code that the check itself chooses to run. A gate has no say past its own branch.
func (c *check) decides(n *syntax.Node) bool {
	return c.form != gateForm || c.admits != nil && c.admits.Contains(n.Span)
}

// A barrier is an old check in terms of conditions.
type barrier struct {
	// runs holds where the check is made, and refuses for those who fail it.
	runs, refuses flow.Formula
}

func (m *implication) barrierOf(old *check) barrier {
	return barrier{runs: m.old.reached.Of(old.node), refuses: m.old.all(old.refuses)}
}

// protects reports whether code with this condition ran after the barrier, but never for those whom it refused.
func (m *implication) protects(b barrier, code flow.Formula) bool {
	refused := m.And(b.runs, b.refuses)
	return refused != flow.False && m.And(code, b.runs) != flow.False && m.And(code, refused) == flow.False
}

// alwaysProtects is like protects, for code that no path reached without passing the barrier.
func (m *implication) alwaysProtects(b barrier, code flow.Formula) bool {
	return m.And(code, b.refuses) == flow.False && m.protects(b, code)
}

// exposedBy lists the effects that an old check protected, and that those whom it refused now reach.
// It also reports whether the check's work is shown to be done still, by whatever means.
func (m *implication) exposedBy(old *check) (exposed []*effect, holds bool) {
	b := m.barrierOf(old)
	refused := m.And(b.runs, b.refuses)
	for _, e := range m.shared {
		if !m.protects(b, e.before) {
			continue
		}
		holds = holds || slices.ContainsFunc(e.old, old.decides)
		if m.And(e.after, refused) != flow.False {
			exposed = append(exposed, e)
		}
	}
	// What it protected may have been rewritten, and so be among the added effects.
	isProtected := func(n *syntax.Node) bool { return m.protects(b, m.old.reached.Of(n)) }
	if holds && slices.ContainsFunc(m.dropped, isProtected) {
		holds = m.And(anyOf(&m.Logic, m.now.reached, m.added), refused) == flow.False
	}
	return exposed, holds && len(exposed) == 0
}

// escapes reports whether those who fail can reach an effect that a barrier protected, given its condition now.
func (m *implication) escapes(b barrier, e *effect, after, fail flow.Formula) bool {
	open := m.And(after, fail)
	exception := m.And(e.before, b.refuses) // the ways round it that there always were
	if exception == flow.False {
		return open != flow.False
	}
	open = m.And(open, b.runs)
	if slices.ContainsFunc(m.Atoms(exception), m.vanished) {
		// Those ways were rewritten, and nothing says how. So only a way that no new test decides counts.
		open = m.whatever(open, m.appeared)
	}
	return open != flow.False
}

func (m *implication) vanished(atom string) bool { return m.old.tests(atom) && !m.now.tests(atom) }
func (m *implication) appeared(atom string) bool { return m.now.tests(atom) && !m.old.tests(atom) }

func (s *side) tests(atom string) bool {
	_, found := s.tested[atom]
	return found
}

// whatever holds where f does for every value of the atoms that match.
func (m *implication) whatever(f flow.Formula, matches func(atom string) bool) flow.Formula {
	return m.Not(m.Forget(m.Not(f), matches))
}

// disarmed judges a check that is still written, but may have lost its force. It also returns the effect that shows this.
func (p *pair) disarmed(old, now *check) (fate, *syntax.Node) {
	switch {
	case old.form == filterForm && now.form == filterForm && now.refinesQuery() && !now.hasTwin():
		return p.implication().skippedFilter(old, now)
	case now.form == verdictForm && (old.stops && !now.stops || old.decidesPath() && now.isUnread()):
		return unheeded, nil
	case !old.decidesPath() || !now.decidesPath():
		return unharmed, nil
	}
	m := p.implication()
	if len(m.widened) == 0 {
		return unharmed, nil
	}
	b, fails := m.barrierOf(old), m.now.all(now.refuses)
	fail := m.And(fails, m.And(m.shields(now), m.substitutesFail(p, old, now)))
	for _, e := range m.widened {
		if !m.protects(b, e.before) || !m.escapes(b, e, e.after, fail) {
			continue
		}
		// A check in a branch is there for the work of that branch, if it has any. A new way round both takes nothing from it.
		f, at := m.explain(b, now, e, fails)
		if f != unharmed && (f != loosened || m.Implies(e.before, b.runs) || !m.hasOwnWork(b)) {
			return f, at
		}
	}
	return unharmed, nil
}

// hasOwnWork reports whether a barrier protects an effect that only its own paths reach.
func (m *implication) hasOwnWork(b barrier) bool {
	return slices.ContainsFunc(m.shared, func(e *effect) bool { return e.old != nil && m.Implies(e.before, b.runs) && m.protects(b, e.before) })
}

// isUnread reports whether an answer is put in a variable that nothing reads.
func (c *check) isUnread() bool {
	variable := c.unit.source.names().Variable(receivingSide(c.node))
	return variable.Local() && len(c.unit.source.names().Uses(variable)) == 0
}

// explain says why an effect is reached by those who fail a check.
func (m *implication) explain(b barrier, now *check, e *effect, fails flow.Formula) (fate, *syntax.Node) {
	graph, runs := m.now.flow(), m.now.reached.Of(now.node)
	i := slices.IndexFunc(e.now, func(n *syntax.Node) bool { return m.And(m.now.reached.Of(n), fails) != flow.False })
	var at *syntax.Node
	if i >= 0 {
		at = e.now[i]
	}
	precedes := at != nil && at.Start < now.node.Start
	switch {
	case !graph.Reachable(now.node):
		return unreachable, at
	case precedes && m.now.weights[at] < action, at != nil && now.isPart(at):
		return unharmed, nil
	case precedes:
		return late, at
	case m.And(m.And(e.after, fails), runs) != flow.False:
		return unheeded, at
	case at == nil && m.Implies(m.And(b.runs, e.after), m.Forget(runs, m.appeared)) && now.node.Parent.Parent == now.unit.node:
		return unharmed, nil // a new exit, which has a rule of its own
	}
	return loosened, at
}

// isPart reports whether n is part of the check's own condition or refusal.
func (c *check) isPart(n *syntax.Node) bool {
	holds := func(part *syntax.Node) bool { return part != nil && part.Contains(n.Span) }
	return holds(c.refusal) || slices.ContainsFunc(c.nodes(), holds)
}

// shields holds where the things that a check looks into are there. A new test of that takes nothing from the check.
func (m *implication) shields(now *check) flow.Formula {
	f := flow.True
	for _, atom := range m.Atoms(m.now.reached.Of(now.node)) {
		l := m.now.tested[atom]
		l.negated = false
		if m.appeared(atom) && l.shields(now.refuses) {
			f = m.And(f, m.Atom(atom))
		}
	}
	return f
}

// substitutesFail holds for those who fail the new checks that may do the work of old on other paths.
func (m *implication) substitutesFail(p *pair, old, now *check) flow.Formula {
	f := flow.True
	for _, other := range p.gained[:min(len(p.gained), maxCandidates)] {
		isApart := !other.node.Contains(now.node.Span) && (other.form == callForm || other.form == guardForm && refusalOf(other.refusal) >= likely)
		if isApart && other.sure() && (!other.validates || old.validates) {
			if both := m.And(f, m.now.all(other.refuses)); m.And(both, m.now.all(now.refuses)) != flow.False {
				f = both
			}
		}
	}
	return f
}

// skippedFilter looks for an effect that always came after a filter was put on its query, and now need not.
func (m *implication) skippedFilter(old, now *check) (fate, *syntax.Node) {
	was, is := m.old.reached.Of(old.node), m.now.reached.Of(now.node)
	if m.Implies(was, is) {
		return unharmed, nil
	}
	b, skips := barrier{runs: was, refuses: m.Not(was)}, m.And(m.Not(is), m.shields(now))
	for _, e := range m.shared {
		follows := len(e.old) > 0 && e.old[0].Start >= old.node.End && e.now[0].Start >= now.node.End && m.And(e.before, was) != flow.False
		if follows && m.escapes(b, e, e.after, skips) {
			return loosened, e.now[0]
		}
	}
	return unharmed, nil
}

// hasTwin reports whether the unit asks the same thing in another place, which may cover for this one.
func (c *check) hasTwin() bool {
	return slices.ContainsFunc(c.unit.asking(c.refuses[0].key), func(other *check) bool { return other.node != c.node && other.form == c.form })
}

// stoppedBy reports whether the failure of a new call keeps those whom old refused from all the exposed effects.
func (m *implication) stoppedBy(call *syntax.Node, old *check, exposed []*effect) bool {
	reached := m.now.flow().Conditions(&m.Logic, func(step *flow.Step) flow.Formula {
		if step.Kind == flow.Call && step.Node == call && canThrow(call) {
			return flow.False
		}
		return m.now.outcome(step)
	})
	b, fails := m.barrierOf(old), m.Not(m.now.atom(m.now.literal(call)))
	return !slices.ContainsFunc(exposed, func(e *effect) bool {
		acts := len(e.now) > 0 && m.now.weights[e.now[0]] == action
		return acts && m.escapes(b, e, anyOf(&m.Logic, reached, e.now), fails)
	})
}
