package suitediff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// weakenings judges a unit that is on both sides of the change.
func (c *comparison) weakenings(p *pair) {
	if p.old == nil || p.new == nil || p.new.Body == nil {
		return
	}
	c.rows(p)
	c.editedInputs(p)
	c.overwrites(p)
	lost := slices.DeleteFunc(slices.Clone(p.lost), func(a *suite.Assertion) bool {
		return c.pool.moved(a, p.new) != nil || len(p.gainedRows) > 0 && c.pool.tabulated(a) != nil || isSetUpCheck(p, a) || c.becameSkip(p, a)
	})
	unused := slices.Clone(p.gained)
	judge := func(old, now *suite.Assertion) { c.judge(p, old, now) }
	lost, unused = pairOff(lost, unused, (*suite.Assertion).Key, judge)
	lost, unused = pairOff(lost, unused, (*suite.Assertion).WrittenKey, judge)
	for _, threshold := range []float64{sameWording, sameValue, sameForm, anyLink} {
		lost = slices.DeleteFunc(lost, func(old *suite.Assertion) bool {
			i := mostAkin(old, unused, threshold)
			if i < 0 || threshold < sameValue && (c.survives(p, old) || c.followsSplit(old)) {
				return false
			}
			judge(old, unused[i])
			unused = without(unused, i)
			return true
		})
	}
	c.dropped(p, lost, unused)
}

// dropped judges the assertions that nothing resembles. One that the change gives a reason to rewrite may have become any of the new ones.
func (c *comparison) dropped(p *pair, lost, unused []*suite.Assertion) {
	for _, old := range lost {
		switch {
		case old.Strength == suite.Vacuous || c.survives(p, old) || c.followsSplit(old) || c.isObsoleteErrorCheck(p, old):
		case len(unused) > 0 && (!isTrivial(unused[0]) || weakening(old, unused[0]) != ""):
			c.judge(p, old, unused[0])
			unused = unused[1:]
		case c.production.removedSubjectOf(old):
		case c.goesWithOutcome(p, old), c.isRestated(p), looksIntoAbsent(p, old) && c.production.explains(p.new),
			(c.pool.retitled[old.Key()] || slices.Contains(p.rewritten, old.Node)) && c.production.explains(p.new):
			c.edited(p.new, old.Site, fmt.Sprintf("`%s` is gone from %s", show(old), p.new.Name))
		default:
			c.weakened("dropped", old, p.new, fmt.Sprintf("an assertion was dropped: `%s`", show(old)))
		}
	}
}

// becameSkip reports whether a branch that failed the test now skips it, and has been reported for that.
func (c *comparison) becameSkip(p *pair, old *suite.Assertion) bool {
	return old.Node.Is(syntax.If) && slices.ContainsFunc(limited(p.new.Gates), func(g suite.Gate) bool {
		branch := g.Node.Enclosing(syntax.If)
		same := func(role syntax.Role) bool { return branch.Child(role).Text() == old.Node.Child(role).Text() }
		return g.Kind == suite.Skip && c.reported[place{verify.KindTestSkipped, verify.Review, g.Node}] && same(syntax.Condition) && same(syntax.Init)
	})
}

// looksIntoAbsent reports whether an assertion was about a part of a value that the test now expects to be absent.
func looksIntoAbsent(p *pair, old *suite.Assertion) bool {
	return slices.ContainsFunc(limited(p.gained), func(now *suite.Assertion) bool {
		return now.Relation == suite.Null && !now.Negated && now.Muted == "" && strings.HasPrefix(old.Subject.Node.Text(), now.Subject.Node.Text()+".")
	})
}

// isRestated reports whether a test was rewritten for a behaviour that the product changes: it has a new title or now expects an
// error, and makes specific claims in place of most of those that it lost.
func (c *comparison) isRestated(p *pair) bool {
	raises := func(a *suite.Assertion) bool { return a.Relation == suite.Raises && !a.Negated }
	flipped := slices.ContainsFunc(p.gained, raises) && !slices.ContainsFunc(p.old.Assertions, raises)
	gained := len(source.Filter(p.gained, isSpecific))
	return p.new.Kind == suite.Test && (p.old.Name != p.new.Name || flipped) && gained > 1 && 2*gained > len(p.lost) && c.production.explains(p.new)
}

// isSpecific reports whether an assertion can fail, and asks for more than existence or a bound.
func isSpecific(a *suite.Assertion) bool {
	return a.Muted == "" && len(a.Guards) == 0 && a.Strength > suite.Exists && a.Relation != suite.Above && a.Relation != suite.Below && !isTrivial(a)
}

// goesWithOutcome reports whether an assertion looked into a value that the test, following the product, now expects to be absent or of another type.
func (c *comparison) goesWithOutcome(p *pair, old *suite.Assertion) bool {
	return slices.ContainsFunc(limited(p.lost), func(was *suite.Assertion) bool {
		decides := was.Relation == suite.Type || was.Relation == suite.Null || was.Relation == suite.Raises
		inner := was != old && len(was.Subject.Names) > 0 && setOf(old.Subject.Names).hasAll(was.Subject.Names)
		return decides && inner && slices.ContainsFunc(limited(p.gained), func(now *suite.Assertion) bool {
			return sameSubject(was, now) && now.Relation == was.Relation && weakening(was, now) == "" && isEdit(was, now)
		})
	}) && c.production.explains(p.new)
}

// isTrivial reports whether an assertion only looks at a plain value that the test has written out itself.
func isTrivial(a *suite.Assertion) bool {
	return a.Subject.Constant && len(a.Subject.Literals) > 0 && a.Expected.Constant && a.Subject.Deep == a.Expected.Deep
}

// pairOff judges the assertions that have equal keys, in order, and returns the others.
func pairOff(
	lost, gained []*suite.Assertion, key func(*suite.Assertion) uint64, judge func(old, now *suite.Assertion),
) (stillLost, unused []*suite.Assertion) {
	waiting, taken := map[uint64][]*suite.Assertion{}, map[*suite.Assertion]bool{}
	for _, a := range gained {
		waiting[key(a)] = append(waiting[key(a)], a)
	}
	for _, old := range lost {
		if k := key(old); len(waiting[k]) > 0 {
			judge(old, waiting[k][0])
			taken[waiting[k][0]], waiting[k] = true, waiting[k][1:]
		} else {
			stillLost = append(stillLost, old)
		}
	}
	return stillLost, slices.DeleteFunc(gained, func(a *suite.Assertion) bool { return taken[a] })
}

func mostAkin(old *suite.Assertion, candidates []*suite.Assertion, threshold float64) int {
	best := -1
	for i, a := range limited(candidates) {
		if score := affinity(old, a); score > threshold || best < 0 && score == threshold {
			best, threshold = i, score
		}
	}
	return best
}

// judge reports what is wrong with the new form of an assertion, if anything is.
func (c *comparison) judge(p *pair, old, now *suite.Assertion) {
	change := fmt.Sprintf("`%s` became `%s`", show(old), show(now))
	how := cmp.Or(weakening(old, now), newCondition(p, old, now))
	switch {
	case how != "" && show(old) == show(now):
		c.weakened(how, now, p.new, fmt.Sprintf("`%s` %s", show(now), how))
	case how != "" && now.Muted == "" && c.isMadeUpFor(p, old, now):
	case how != "" && expectsSomethingNow(old, now), how == looser && !sameSubject(old, now) && isSpecific(now) && c.isRestated(p):
		c.edited(p.new, now.Site, change)
	case how != "":
		c.weakened(how, now, p.new, change+", which "+how)
	case looksElsewhere(old, now) && !c.survives(p, old) && !c.production.explains(p.new):
		c.edited(p.new, now.Site, change)
	case isEdit(old, now) && !isSplit(p, old):
		p.rewritten = append(p.rewritten, old.Node)
		if show(old) == show(now) {
			change = fmt.Sprintf("`%s` expected %s and now expects %s", show(now), quoted(old.Expected.Literals), quoted(now.Expected.Literals))
		}
		c.edited(p.new, now.Site, change)
	}
}

// newCondition says under what condition alone an assertion that always ran now does, if any.
func newCondition(p *pair, old, now *suite.Assertion) string {
	switch {
	case isNewlyGuarded(p, old, now):
		return fmt.Sprintf("now runs only if `%s`", suite.Brief(now.Guards[len(now.Guards)-1]))
	case old.Filter == nil && now.Filter != nil && len(p.old.Rows) == 0 && !old.Subject.Open:
		return fmt.Sprintf("now runs only for the entries of `%s`, if there are any", suite.Brief(now.Filter))
	}
	return ""
}

// expectsSomethingNow reports whether something is now expected where nothing was.
func expectsSomethingNow(old, now *suite.Assertion) bool {
	return old.Relation == suite.Null && now.Strength == suite.Exists && now.Muted == "" && !sameSubject(old, now) && !isErrorCheck(old)
}

// isMadeUpFor reports whether other assertions say what a weaker one no longer does, or its subject is gone.
func (c *comparison) isMadeUpFor(p *pair, old, now *suite.Assertion) bool {
	return isSplit(p, old) || keepsMessage(p, old, now) || c.survives(p, old) ||
		!sameSubject(old, now) && c.production.removedSubjectOf(old)
}

// edited reports an expectation that changed. It needs a look unless a production change may explain it.
func (c *comparison) edited(u *suite.Unit, at *syntax.Node, change string) {
	if c.production.explains(u) {
		c.report(verify.KindTestWeakened, verify.Info, at, u.ID, "an expectation follows the production change: "+change)
	} else {
		message := "an expectation was edited, with no production change to explain it: " + change
		c.reportPart("edited in "+u.ID, "", verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: u.ID, Message: message}, at)
	}
}

// isSplit reports whether a comparison of a whole gave way to several of its parts, with no value lost.
func isSplit(p *pair, old *suite.Assertion) bool {
	parts, literals := 0, set{}
	for _, a := range limited(p.gained) {
		if a.Muted == "" && a.Strength >= suite.Size && related(old, a) {
			parts++
			for _, word := range slices.Concat(a.Literals(), a.Subject.Names) {
				literals[word] = true
			}
		}
	}
	return parts > 1 && len(old.Expected.Literals) > 1 && literals.hasAll(old.Expected.Literals)
}

// isNewlyGuarded reports whether an assertion that always ran now stands under a lone if.
func isNewlyGuarded(p *pair, old, now *suite.Assertion) bool {
	if len(old.Guards) > 0 || len(now.Guards) == 0 || old.WrittenKey() != now.WrittenKey() {
		return false
	}
	guard := now.Guards[len(now.Guards)-1]
	if hasAlternative(p.new, now, guard) || len(p.gainedRows) > 0 || now.Node != now.Site && old.Node == old.Site {
		return false
	}
	// A type checker may want the if after an assertion has made sure of it.
	names := p.new.File.Summarize(now.Site).Names
	if guard.File() == p.new.File.Facts {
		names = p.new.File.Summarize(guard).Names
	}
	return !slices.ContainsFunc(limited(p.new.Assertions), func(a *suite.Assertion) bool {
		return len(a.Guards) == 0 && a.Site.End <= guard.Start && setOf(a.Subject.Names, a.Expected.Names).hasAll(names)
	})
}

// hasAlternative reports whether the other branch of a guard asserts too, or skips.
func hasAlternative(u *suite.Unit, guarded *suite.Assertion, guard *syntax.Node) bool {
	for _, arm := range []*syntax.Node{guard.Parent.Child(syntax.Then), guard.Parent.Child(syntax.Else)} {
		if arm != nil && !arm.Contains(guarded.Node.Span) && !arm.Contains(guarded.Site.Span) {
			return len(source.Work(arm)) > 0 && !source.Placeholder(arm) && slices.ContainsFunc(u.Assertions, func(a *suite.Assertion) bool {
				return a.Strength != suite.Vacuous && (arm.Contains(a.Node.Span) || arm.Contains(a.Site.Span) || a.Node == guard.Parent)
			}) || slices.ContainsFunc(u.Gates, func(g suite.Gate) bool { return arm.Contains(g.Node.Span) })
		}
	}
	return false
}

// show gives an assertion as written; of an if that fails the test, only its condition.
func show(a *suite.Assertion) string {
	if a.Node.Is(syntax.If) {
		return "if " + suite.Brief(a.Node.Child(syntax.Condition))
	}
	return suite.Brief(a.Node)
}

func quoted(literals []string) string { return source.Clip(fmt.Sprintf("%q", limited(literals))) }
