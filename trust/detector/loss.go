package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A fate is what became of a check.
type fate uint8

const (
	unharmed fate = iota
	removed
	commentedOut
	unreachable
	negated
	loosened
	lowered
	altered
	unheeded
	late
	exempted
	opensUp
	clientChosen
	clientAsked
	uncovered
	anyOrigin
	privileged
	knownDefault
	unweighed
)

// maxWeighed is how many changed checks of one unit are looked into. The next is reported unexamined.
const maxWeighed = 200

// A loss is a check that protects less than it did. Its place is now if that is not nil.
type loss struct {
	old, now *check
	fate     fate
	// exposed is an effect of the new version that the check no longer protects, if one is known.
	exposed *syntax.Node
}

// losses judges each check of a pair.
func (d *detection) losses(p *pair) []loss {
	var losses []loss
	weighed := 0
	for _, old := range slices.Concat(p.old.model(), d.droppedHelpers(p)) {
		if !old.sure() && !p.onlyTakesOut(old) {
			continue
		}
		l := loss{old: old, now: p.kept[old]}
		if l.now != nil {
			l.fate, l.exposed = p.disarmed(old, l.now)
			if l.fate == unharmed && d.isNoLongerAwaited(old, l.now) {
				l.fate = unheeded
			}
		} else {
			weighed++
			l = d.lossOf(p, old)
		}
		if p.now != nil && weighed > maxWeighed || p.paths != nil && p.paths.overwhelmed() {
			return append(losses, loss{old: old, fate: unweighed})
		}
		if l.fate != unharmed {
			losses = append(losses, l)
		}
	}
	for _, now := range p.gained {
		if now.form == exemptionForm && p.old != nil && p.liftsCheck(now) {
			losses = append(losses, loss{old: now, now: now, fate: exempted})
		}
	}
	return losses
}

// onlyTakesOut reports whether a doubtful check counts, because taking it out is all that the edit does.
func (p *pair) onlyTakesOut(old *check) bool {
	isDoubtful := old.evidence == strong && old.form != exemptionForm && !old.validates && !old.unit.source.view
	return isDoubtful && p.kept[old] == nil && p.removesOnly()
}

// isNoLongerAwaited reports whether a condition now tests a promise, which is always true, in place of its answer.
func (d *detection) isNoLongerAwaited(old, now *check) bool {
	if old.form > verdictForm || !old.node.Traits().NeedsAwait {
		return false
	}
	return slices.ContainsFunc(old.refuses, func(was literal) bool {
		isChanged := len(d.named[was.head]) > 0 // it may no longer be asynchronous
		return was.node.Has("await") && !isChanged && slices.ContainsFunc(now.refuses, func(is literal) bool {
			return is.same(was) && is.node.Is(syntax.Call) && !is.node.Has("await") && is.node.Parent.Is(syntax.If, syntax.Not, syntax.Binary)
		})
	})
}

// lossOf looks for an honest reason why a check is no longer there as it was.
func (d *detection) lossOf(p *pair, old *check) loss {
	l := loss{old: old}
	if p.now == nil {
		if (d.overrode(p.old) || p.old.isLinkedAway()) && !d.moved(p, old, nil) {
			l.fate = removed
		}
		return l
	}
	if old.form == filterForm && p.keepsStatement(statementOf(old.node)) {
		return l // it was known by the name of a variable, which changed
	}
	if old.form <= verdictForm && p.admitsNoMore() {
		return l
	}
	var exposed []*effect
	if old.decidesPath() {
		var holds bool
		exposed, holds = p.implication().exposedBy(old)
		if holds {
			return l
		}
	}
	l.now, l.fate = d.replacement(p, old)
	if l.fate == unharmed || d.isExcused(p, l, exposed) {
		return loss{old: old}
	}
	if l.fate == removed && isInComment(old, p.now) {
		l.fate = commentedOut
	}
	l.exposed = p.now.weightiest(exposed)
	return l
}

func (d *detection) isExcused(p *pair, l loss, exposed []*effect) bool {
	return l.fate != negated && !p.stillActs(l.old, exposed) && d.wentWithItsCode(p, l.old) ||
		d.moved(p, l.old, exposed) || d.hoisted(p, l.old) || l.fate == removed && (d.superseded(p, l.old, exposed) || d.delegated(p, l.old, exposed))
}

// weightiest returns the first of the effects that matter most, or nil.
func (u *unit) weightiest(effects []*effect) *syntax.Node {
	var best *syntax.Node
	for _, e := range effects {
		if len(e.now) > 0 && u.weights[e.now[0]] > u.weights[best] {
			best = e.now[0]
		}
	}
	return best
}

// isInComment reports whether the first line of a check stands in a comment of the new unit.
func isInComment(old *check, now *unit) bool {
	line, _, _ := strings.Cut(old.node.Text(), "\n")
	return slices.ContainsFunc(now.source.facts.Comments, func(comment *syntax.Node) bool {
		return comment.Line >= now.node.Line-1 && comment.Line <= now.node.EndLine && strings.Contains(comment.Text(), line)
	})
}

// liftsCheck reports whether a new exemption applies to something that was there before.
func (p *pair) liftsCheck(exemption *check) bool {
	on := exemption.subject
	if slices.ContainsFunc(p.lost, func(old *check) bool {
		return old.form == exemptionForm && (old.subject.isWhole() || old.subject == on && !exemption.node.Is(syntax.String))
	}) {
		return false
	}
	switch on.kind {
	case wholeUnit, onMatcher:
		return true
	case onList:
		return p.old.mentioned(on.name) || len(p.old.bindings[on.name]) > 0 || p.old.isFunction()
	case onOption:
		return on.name == "" || p.old.mentioned(on.name)
	}
	return p.old.holds(on) && !slices.ContainsFunc(p.old.model(), func(old *check) bool { return old.form == exemptionForm && old.subject == on })
}
