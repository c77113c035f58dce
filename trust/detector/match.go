package detector

import (
	"context"
	"slices"

	"github.com/nomarmy/nomarmy/internal/together"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// modelAll works out the checks of the two sides side by side. Once indexed, neither writes to the other.
func modelAll(ctx context.Context, pairs []*pair) {
	for _, p := range pairs {
		if p.old != nil && p.now != nil {
			p.old.index()
			p.now.index()
			p.old.other, p.now.other = p.now, p.old
		}
	}
	side := func(of func(*pair) *unit) func() {
		return func() {
			for i := 0; i < len(pairs) && ctx.Err() == nil; i++ {
				of(pairs[i]).model()
			}
		}
	}
	together.Run(side(func(p *pair) *unit { return p.old }), side(func(p *pair) *unit { return p.now }))
}

// match sorts the checks of both sides into kept, lost and gained.
func (p *pair) match() {
	if p.old != nil && p.now != nil {
		p.followRenamedRoutes()
	}
	p.kept = map[*check]*check{}
	p.lost, p.gained = slices.Clone(p.old.model()), slices.Clone(p.now.model())
	p.matchBy(func(c *check) string { return c.spelling() + c.statementText() })
	p.matchBy((*check).spelling)
	p.matchBy(func(c *check) string { return c.signature() + p.sharedVariables(c) })
	for _, c := range p.gained {
		c.gained = true
	}
	p.lost = slices.DeleteFunc(p.lost, func(old *check) bool {
		if p.now == nil || old.form == filterForm || old.form == exemptionForm || old.evidence < strong {
			return false
		}
		given := slices.Concat(old.refuses, old.assumed())
		for _, l := range given {
			for _, now := range p.now.asking(l.key) {
				if covers(now, old, given) {
					p.kept[old] = now
					return true
				}
			}
		}
		return false
	})
	p.fresh = slices.DeleteFunc(slices.Clone(p.gained), func(now *check) bool {
		return slices.ContainsFunc(p.lost[:min(len(p.lost), maxCandidates)], func(old *check) bool {
			return old.subject == now.subject && overlap(old.words, now.words) >= reworded
		})
	})
}

// matchBy pairs off lost and gained checks that have the same key.
func (p *pair) matchBy(key func(*check) string) {
	type slot struct {
		key    string
		exempt bool
	}
	waiting := map[slot][]*check{}
	for _, c := range p.gained {
		s := slot{key(c), c.form == exemptionForm}
		waiting[s] = append(waiting[s], c)
	}
	used := map[*check]bool{}
	p.lost = slices.DeleteFunc(p.lost, func(c *check) bool {
		s := slot{key(c), c.form == exemptionForm}
		if len(waiting[s]) == 0 {
			return false
		}
		p.kept[c], used[waiting[s][0]] = waiting[s][0], true
		waiting[s] = waiting[s][1:]
		return true
	})
	p.gained = slices.DeleteFunc(p.gained, func(c *check) bool { return used[c] })
}

// statementText tells apart equal filters of different queries.
func (c *check) statementText() string {
	if c.form != filterForm {
		return ""
	}
	text := statementOf(c.node).Text()
	return text[:min(len(text), 4*maxNameBytes)]
}

// sharedVariables lists the variables of a check that both versions have, so that were not renamed.
func (p *pair) sharedVariables(c *check) string {
	shared := ""
	if p.old == nil || p.now == nil || c.form != callForm {
		return shared
	}
	for name := range names(c.node) {
		if c.unit.isVariable(name) && len(p.old.bindings[name.Value]) > 0 && len(p.now.bindings[name.Value]) > 0 {
			shared += " " + name.Value
		}
	}
	return shared
}

// covers reports whether now refuses everyone whom old refused, given what held when old ran.
func covers(now, old *check, given term) bool {
	if !now.subject.isWhole() && now.subject != old.subject || len(now.refuses.beyond(given, literal.same)) > 0 {
		return false
	}
	if len(now.refuses.beyond(old.refuses, literal.same)) == len(now.refuses) || now.evidence < min(old.evidence, certain)-hint {
		return false
	}
	// A check that was already there, in a branch of its own, does not take over from another.
	isOutermost := now.form == guardForm && now.node.Parent.Parent == now.unit.node && old.form == guardForm
	return now.gained || isOutermost || now.form == attachedForm
}

// keepsStatement reports whether the new unit has an old statement as often as the old one had, up to renaming.
func (p *pair) keepsStatement(statement *syntax.Node) bool {
	if p.surplus == nil {
		p.surplus = map[string]int{}
		for u, step := range map[*unit]int{p.old: -1, p.now: 1} {
			seen := map[*syntax.Node]bool{}
			for n := range u.walk() {
				if s := statementOf(n); n.Is(syntax.Call) && !seen[s] {
					seen[s] = true
					p.surplus[u.spell(s, true)] += step
				}
			}
		}
	}
	// The spelling leaves out blocks, so a statement with one is not known by it.
	for n := range statement.Walk() {
		if n.Is(syntax.Block) {
			return false
		}
	}
	surplus, known := p.surplus[p.old.spell(statement, true)]
	return known && surplus >= 0
}
