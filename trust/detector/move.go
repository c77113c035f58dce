package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// moved reports whether code that runs with the unit gained a check like old, which protects the exposed effects.
func (d *detection) moved(p *pair, old *check, exposed []*effect) bool {
	return slices.ContainsFunc(d.neighbours(p), func(q *pair) bool {
		return slices.ContainsFunc(q.fresh[:min(len(q.fresh), 4*maxCandidates)], func(now *check) bool {
			// Outside functions, only what is declared runs in front of other code.
			runs := q.now.isFunction() || !p.old.isFunction() || now.form == attachedForm
			return runs && standsFor(now, old) && d.guards(p, old, now, exposed)
		})
	})
}

// guards reports whether a check in another unit comes between the callers of p and its exposed effects.
func (d *detection) guards(p *pair, old, now *check, exposed []*effect) bool {
	helper := now.unit
	if p.now == nil || p.now.weights[p.now.weightiest(exposed)] < action {
		return true
	}
	calls := p.now.callsTo(helper.name)
	if len(calls) == 0 || !helper.isFunction() {
		return helper.source.file == nil || !d.onlyTookOver(p, helper) || !p.stillActs(old, exposed)
	}
	return slices.ContainsFunc(calls, func(call *syntax.Node) bool {
		if !d.after.mayMean(d.ctx, call, p.now.source, helper) || !p.now.flow().Reachable(call) {
			return false
		}
		if !onlyRefuses(call) || isResult(call) {
			return true // its answer is used, in a way that is not followed
		}
		onlyReturns := now.form == guardForm && isStatement(call) && exits(now.refusal) && helper.refusesByReturning(now)
		return !onlyReturns && p.paths.stoppedBy(call, old, exposed)
	})
}

// refusesByReturning reports whether a guard's refusal is a return that no failing call comes with.
func (u *unit) refusesByReturning(guard *check) bool {
	statements := guard.refusal.Statements()
	last := statements[len(statements)-1]
	return last.Is(syntax.Return) && u.flow().Reachable(last) && !slices.ContainsFunc(last.Children, flow.NeverReturns)
}

// callsTo lists the unit's calls of a name.
func (u *unit) callsTo(name string) (calls []*syntax.Node) {
	if !u.mentioned(name) {
		return nil
	}
	for n := range u.walk() {
		if n.Is(syntax.Call) && n.Name() == name && n.Enclosing(syntax.Decorator) == nil && len(calls) < maxCandidates {
			calls = append(calls, n)
		}
	}
	return calls
}

// onlyTookOver reports whether a unit is a neighbour only because it gained some of the code of p.
func (d *detection) onlyTookOver(p *pair, u *unit) bool {
	return !slices.ContainsFunc(d.connected(p, nil), func(q *pair) bool { return q.now == u })
}

// hoisted reports whether a filter went into a constant that the unit now names.
func (d *detection) hoisted(p *pair, old *check) bool {
	return old.form == filterForm && slices.ContainsFunc(d.constants, func(now *check) bool {
		name := now.node.Enclosing(syntax.Assign).Child(syntax.Left).Name()
		return p.now.mentioned(name) && !p.old.mentioned(name) && now.refuses[0].same(old.refuses[0])
	})
}

// standsFor reports whether a check in another unit asks what old asked.
func standsFor(now, old *check) bool {
	if now.form == exemptionForm || len(now.refuses) == 0 {
		return false
	}
	oldWords, newWords := old.words, now.words
	if was, is := rank(without(oldWords, newWords)), rank(without(newWords, oldWords)); is > 0 && is < was {
		return false
	}
	// A declaration, a hook and a filter each have words of their own for the same demand.
	changesIdiom := now.form == attachedForm || now.unit.isHook() || old.form == attachedForm || old.form == filterForm && now.form == filterForm
	return len(now.refuses.beyond(old.refuses, literal.alike)) == 0 || overlap(oldWords, newWords) >= similar ||
		now.evidence >= strong && sharesTopic(old, now) || now.sure() && (old.onlySignsIn() || !now.onlySignsIn()) && changesIdiom
}

// neighbours lists the changed units that run with this one, and those that took over its code.
func (d *detection) neighbours(p *pair) []*pair {
	found, known := d.near[p]
	if !known {
		found = d.connected(p, d.successors(p))
		d.near[p] = found
	}
	return found
}

// connected adds to some units those that a call or a registration ties to this one.
func (d *detection) connected(p *pair, some []*pair) []*pair {
	var found []*pair
	add := func(pairs ...*pair) {
		for _, q := range pairs[:min(len(pairs), maxCandidates)] {
			if q != nil && q != p && q.now != nil && len(found) < maxCandidates && !slices.Contains(found, q) {
				found = append(found, q)
			}
		}
	}
	add(d.callers(p.old)...)
	add(slices.DeleteFunc(slices.Clone(d.hooks), func(hook *pair) bool { return !d.runsBefore(hook.now, p.old) })...)
	for around := p.old.parent; around != nil; around = around.parent {
		add(d.byOld[around])
	}
	add(some...)
	if p.now != nil {
		add(d.callers(p.now)...)
		add(d.calledBy(p.now)...)
		add(slices.DeleteFunc(slices.Clone(d.inside[p.now]), func(q *pair) bool { return q.now.isIdle() })...)
	}
	for i := 0; i < len(found); i++ { // found grows: helpers of helpers
		if q := found[i]; q.old == nil || !q.now.isFunction() {
			add(d.calledBy(q.now)...)
		}
	}
	return found
}

// isIdle reports whether the unit is a local function that nothing names.
func (u *unit) isIdle() bool {
	name := u.node.Child(syntax.Name)
	if u.node.Role == syntax.Right {
		name = u.node.Parent.Child(syntax.Left)
	}
	variable := u.source.names().Variable(name)
	return variable.Local() && len(u.node.Decorators()) == 0 && len(u.source.names().Uses(variable)) == 0
}

// runsBefore reports whether a framework calls a hook in front of u: one of its own class or
// of a base, one whose class its file names, or one that is registered as middleware.
func (d *detection) runsBefore(hook, u *unit) bool {
	class := hook.owner()
	if class == u.owner() || class == u.name || u.source.mentions(class) {
		return true
	}
	names := append([]string{class}, hook.source.facts.DefinitionOf(hook.node).Implements...)
	isMiddleware := slices.ContainsFunc(names, func(name string) bool { return classOf(name).has(interceptor) })
	inherits := u.owner() != "" && len(u.source.facts.DefinitionOf(u.node).Implements) > 0 && classOf(class).has(baseClass)
	return inherits || isMiddleware && (hook.source.mentions(class) || d.after.names(d.ctx, class, hook.source))
}

// mentions reports whether the file uses a name, and does not only define it.
func (s *source) mentions(name string) bool {
	return strings.Contains(s.facts.Source, name) && slices.ContainsFunc(s.units, func(u *unit) bool { return u.mentioned(name) })
}

// callers lists the changed units that name u, or that set up its class.
func (d *detection) callers(u *unit) []*pair {
	var found []*pair
	for _, q := range d.mentioning[u.name][:min(len(d.mentioning[u.name]), maxCandidates)] {
		// Two views that are both called get do not call each other.
		if q.now.name != u.name || q.now.source.file != u.source.file {
			found = append(found, q)
		}
	}
	for _, q := range d.mentioning[u.owner()][:min(len(d.mentioning[u.owner()]), maxCandidates)] {
		if !q.now.isFunction() || slices.ContainsFunc(q.fresh, func(c *check) bool { return !c.subject.isWhole() }) {
			found = append(found, q)
		}
	}
	return found
}

// calledBy lists the changed units that u names, with the methods of its bases and of new classes.
func (d *detection) calledBy(u *unit) []*pair {
	var called []*pair
	for _, name := range sortedNames(u.mentions) {
		for _, q := range d.named[name][:min(len(d.named[name]), maxCandidates)] {
			if name != u.name || q.now.source.file != u.source.file {
				called = append(called, q)
			}
			if q.old == nil || !u.isFunction() {
				called = append(called, d.inside[q.now]...)
			}
		}
	}
	return called
}

// successors lists the units that gained a good part of the names that this one lost.
func (d *detection) successors(p *pair) []*pair {
	var order []*pair
	shares, lost := map[*pair]int{}, 0
	for _, name := range sortedNames(p.old.mentions) {
		if p.now != nil && p.now.mentions[name] >= p.old.mentions[name] {
			continue
		}
		lost++
		for _, q := range d.mentioning[name][:min(len(d.mentioning[name]), maxCandidates)] {
			if q.old == nil || q.old.mentions[name] < q.now.mentions[name] {
				if shares[q]++; shares[q] == 1 {
					order = append(order, q)
				}
			}
		}
	}
	// The check's own names would make any unit that gains the same check a successor.
	own := map[string]int{}
	for _, c := range p.lost {
		if c.sure() {
			for _, n := range append(c.nodes(), c.refusal) {
				p.old.count(n, own)
			}
		}
	}
	return slices.DeleteFunc(order, func(q *pair) bool {
		sharedOwn := 0
		for name := range own {
			if q.now.mentions[name] > 0 {
				sharedOwn++
			}
		}
		return shares[q]-sharedOwn < 2 || 4*shares[q] < lost
	})
}

// renamed reports whether the change takes away or reshapes the definition of this name, so that its users had to follow.
func (d *detection) renamed(name string) bool { return d.reshaped[name] }

// isNew reports whether the change brings the definition of this name.
func (d *detection) isNew(name string) bool {
	return slices.ContainsFunc(d.named[name], func(p *pair) bool { return p.old == nil })
}

// maxHollowDepth is how many calls deep a new function is searched for a way to refuse.
const maxHollowDepth = 2

// isHollow reports whether the change brings a function of this name that has no way to refuse, within so many calls.
func (d *detection) isHollow(name string, depth int) bool {
	if len(d.named[name]) != 1 || d.named[name][0].old != nil || depth == 0 {
		return false
	}
	u := d.named[name][0].now
	body := u.node.Child(syntax.Body)
	matters := func(n *syntax.Node) bool {
		return !isLogLine(n) && (!n.Is(syntax.Call) || !d.isHollow(n.Name(), depth-1))
	}
	for n := range u.walkWhere(body, matters) {
		if n.Is(syntax.Call, syntax.Throw, syntax.If, syntax.Assert, syntax.Switch, syntax.Binary, syntax.Member) {
			return false
		}
	}
	return body != nil
}
