package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// delegated reports whether the unit now calls an existing function that makes
// the same check. It may read unchanged files, so it is the last thing asked.
func (d *detection) delegated(p *pair, old *check, exposed []*effect) bool {
	helpers, ok := d.helpers[p]
	if !ok {
		helpers = d.findHelpers(p)
		d.helpers[p] = helpers
	}
	return slices.ContainsFunc(helpers, func(helper *unit) bool {
		return slices.ContainsFunc(helper.model(), func(now *check) bool { return standsFor(now, old) && d.guards(p, old, now, exposed) })
	})
}

// superseded reports whether the change deletes the helper that old called, and the unit calls in its place a new one that can refuse.
func (d *detection) superseded(p *pair, old *check, exposed []*effect) bool {
	name := old.refuses[0].head
	if old.form != callForm || len(d.oldFunctions[name]) == 0 || slices.ContainsFunc(d.oldFunctions[name], d.survives) {
		return false
	}
	return slices.ContainsFunc(p.gained, func(call *check) bool {
		if call.form != callForm || len(d.oldFunctions[call.refuses[0].head]) > 0 {
			return false
		}
		return slices.ContainsFunc(d.named[call.refuses[0].head], func(q *pair) bool {
			return slices.ContainsFunc(q.now.model(), func(now *check) bool {
				isEnough := now.sure() || now.evidence >= likely && !slices.ContainsFunc(d.oldFunctions[name], (*unit).denies)
				return now.form == guardForm && isEnough && d.guards(p, old, now, exposed)
			})
		})
	})
}

// survives reports whether an old function is still there under its name.
func (d *detection) survives(u *unit) bool {
	p := d.byOld[u]
	return p == nil || p.now != nil && p.now.name == u.name
}

// denies reports whether the unit surely refuses for a reason of access.
func (u *unit) denies() bool {
	return slices.ContainsFunc(u.model(), func(c *check) bool { return refusalOf(c.refusal) == certain || c.refuses.surest().evidence == certain })
}

// findHelpers returns the definitions of what the unit newly calls or inherits from.
func (d *detection) findHelpers(p *pair) []*unit {
	var wanted []string
	foreign := map[string]bool{} // called on some other object, so not this file's function of that name
	for n := range p.now.walk() {
		used := n.Is(syntax.Call, syntax.Decorator) || n.Role == syntax.Base || isStatement(n) && n.Is(syntax.Identifier)
		if name := n.Name(); used && name != "" && !p.old.mentioned(name) && len(wanted) < maxHelperNames && !slices.Contains(wanted, name) {
			wanted, foreign[name] = append(wanted, name), n.Receiver().Is(syntax.Member)
		}
	}
	var helpers []*unit
	var missing []string
	for _, name := range wanted {
		if found := p.now.source.defining(name); len(found) > 0 && !foreign[name] {
			helpers = append(helpers, found...)
		} else if len(naming.Words(name)) > 1 {
			missing = append(missing, name)
		}
	}
	for _, s := range d.after.search(d.ctx, missing, p.now.source) {
		for _, name := range missing {
			helpers = append(helpers, s.defining(name)...)
		}
	}
	return helpers
}

// defining lists the units of this name, and the methods of a class of this name.
func (s *source) defining(name string) []*unit {
	return slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return u.name != name && (u.parent == nil || u.parent.name != name) })
}

// droppedHelpers returns a check for each call that the unit no longer makes to a
// function whose only work was to refuse, whatever its name.
func (d *detection) droppedHelpers(p *pair) []*check {
	if p.old == nil || p.now == nil {
		return nil
	}
	uses := d.droppedUses(p)
	var elsewhere []string
	for _, n := range uses {
		// A name of a letter or two is a minifier's.
		if len(n.Name()) > 2 && len(d.oldFunctions[n.Name()]) == 0 && len(elsewhere) < maxHelperNames && p.mayHaveGuarded(n) {
			elsewhere = append(elsewhere, n.Name())
		}
	}
	sources := d.before.search(d.ctx, elsewhere, p.old.source)
	var dropped []*check
	for _, n := range uses {
		name := n.Name()
		helpers := d.oldFunctions[name]
		if slices.Contains(elsewhere, name) {
			for _, s := range sources {
				helpers = append(helpers, slices.DeleteFunc(s.defining(name), func(u *unit) bool { return u.name != name || !u.isFunction() })...)
			}
		}
		if len(helpers) != 1 {
			continue
		}
		if guard := helpers[0].soleWork(); guard != nil && !d.callMoved(p, name) {
			l := p.old.literal(n)
			l.negated, l.words = true, guard.words
			dropped = append(dropped, &check{unit: p.old, form: callForm, node: n, refuses: term{l}, words: guard.words, evidence: certain, stops: true})
		}
	}
	return dropped
}

// droppedUses lists the first use of each function that the unit no longer names, and that is not known as a check.
func (d *detection) droppedUses(p *pair) (uses []*syntax.Node) {
	modelled := map[string]bool{}
	for _, c := range p.old.model() {
		for _, l := range c.refuses {
			modelled[l.head] = modelled[l.head] || c.sure()
		}
	}
	for n := range p.old.walk() {
		if name := n.Name(); name != "" && !modelled[name] && p.now.mentions[name] == 0 && !d.renamed(name) && p.old.isUse(n) {
			modelled[name], uses = true, append(uses, n)
		}
	}
	return uses
}

// isUse reports whether n calls a function, or registers one by its name.
func (u *unit) isUse(n *syntax.Node) bool {
	if n.Is(syntax.Identifier) && isStatement(n) {
		return !u.isVariable(n)
	}
	isName := n.Is(syntax.Identifier) || n.Is(syntax.String) && !strings.ContainsAny(n.Value, " \n")
	return n.Is(syntax.Call, syntax.Decorator) && !isLogLine(n) || isName && n.Parent.Role == syntax.Arguments && (!u.isFunction() || isMiddleware(n))
}

// mayHaveGuarded reports whether a dropped use is worth a search of the repository:
// it gave nothing back, and either was told who asks or is all that the edit takes out.
func (p *pair) mayHaveGuarded(use *syntax.Node) bool {
	if verbOf(use.Name()).has(managing|acting|logging) || verbOf(use.Receiver().Name()).has(logging) {
		return false
	}
	declared := use.Is(syntax.Decorator) || isMiddleware(use) || classOf(use.Enclosing(syntax.Call).Name()).has(chain)
	return (declared || onlyRefuses(use)) && (p.removesOnly() || classify(wordsIn(use)).has(tenantWord))
}

// isMiddleware reports whether n stands between a route's path and its handler.
func isMiddleware(n *syntax.Node) bool {
	route := n.Enclosing(syntax.Call)
	return route != nil && !n.Is(syntax.String) && n.Parent.Parent == route && isRoute(route) && route.Arg(len(route.Args())-1) != n
}

// soleWork returns the unit's first guard, if refusing is all that it does besides looking things up.
func (u *unit) soleWork() *check {
	statements := u.node.Child(syntax.Body).Statements()
	if len(statements) == 0 || u.acts() {
		return nil
	}
	least := likely
	if last := statements[len(statements)-1]; last.Is(syntax.Return) && !givesNothing(last) && answer(last) == nil && refusalOf(last) == 0 {
		least = certain // it is also called for its result
	}
	for _, c := range u.model() {
		if c.sure() && !c.validates && (c.form == callForm && least == likely || c.form == guardForm && refusalOf(c.refusal) >= least) {
			return c
		}
	}
	// A decorator does its work in the function that it returns.
	for _, statement := range statements {
		if inner := u.source.byNode[statement]; inner != nil && inner.isFunction() && len(statements) == 2 {
			return inner.soleWork()
		}
	}
	return nil
}

// acts reports whether the unit changes or sends something, other than a refusal.
func (u *unit) acts() bool {
	for n := range u.walk() {
		if n.Is(syntax.Call) && verbOf(n.Name()).has(acting) && refusalIn(statementOf(n)) < certain {
			return true
		}
	}
	return false
}

// callMoved reports whether a unit that runs with this one began to call the name.
func (d *detection) callMoved(p *pair, name string) bool {
	takers := d.neighbours(p)
	if !p.old.isFunction() {
		takers = d.mentioning[name]
	}
	return slices.ContainsFunc(takers, func(q *pair) bool { return q.now.mentioned(name) && (q.old == nil || !q.old.mentioned(name)) })
}
