package suitediff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// survives reports whether something else now makes a lost assertion's claim.
func (c *comparison) survives(p *pair, old *suite.Assertion) bool {
	if c.pool.tabulated(old) != nil || c.movedAndReworded(old, p.new) != nil {
		return true
	}
	if p.new == nil {
		return false
	}
	// Rows that became statements are judged as rows.
	if (old.Subject.Open || old.Expected.Open) && len(p.lostRows) > 0 && len(p.new.Rows) == 0 {
		return true
	}
	return slices.ContainsFunc(limited(p.gained), func(a *suite.Assertion) bool { return absorbs(a, old) || spellsOut(a, old) }) ||
		slices.ContainsFunc(limited(p.new.Assertions), func(a *suite.Assertion) bool { return implies(a, old) })
}

// movedAndReworded finds an assertion in another test, where its set-up or its matcher is spelt otherwise.
func (c *comparison) movedAndReworded(old *suite.Assertion, from *suite.Unit) *suite.Assertion {
	for _, a := range slices.Concat(limited(c.pool.byWritten[old.WrittenKey()]), limited(c.pool.bySubject[old.Subject.Deep])) {
		same := a.WrittenKey() == old.WrittenKey() || a.Strength > old.Strength ||
			setOf(a.Expected.Literals).hasAll(old.Expected.Literals) && a.Negated == old.Negated
		if a.Unit != from && same && weakening(old, a) == "" && !isEdit(old, a) && setOf(a.Subject.Literals).hasAll(ownLiterals(old.Subject)) {
			return a
		}
	}
	return nil
}

// absorbs reports whether one new assertion covers an old one along with others:
// a helper that is out of sight, or a comparison of the whole that the old one looked into.
func absorbs(now, old *suite.Assertion) bool {
	if now.Muted != "" || now.Strength < suite.Exact || isReduced(old, now) {
		return false
	}
	if now.Relation == suite.Raises && !now.Negated && (old.Node.Is(syntax.Try) || old.Node.Enclosing(syntax.Catch) != nil) {
		return now.Expected.Covers(old.Expected.Literals) && now.Detail >= old.Detail
	}
	if now.Strength == suite.Unknown && now.Subject.Node == now.Node || now.Node != now.Site && now.Subject.Open {
		return setOf(now.Subject.Names).hasAny(old.Subject.Names)
	}
	whole := len(now.Subject.Names) > 0 && setOf(old.Subject.Names).hasAll(now.Subject.Names) && !sameSubject(old, now)
	return whole && !now.Expected.Node.Is(syntax.Number, syntax.String) && (now.Expected.Node == nil || now.Expected.Covers(old.Expected.Literals)) &&
		now.Relation == suite.Equal
}

// splitters take a value apart and lose nothing of it.
const splitters = "lines splitlines split Split Fields collect iter into_iter to_vec keys list sorted trim strip TrimSpace strings"

// spellsOut reports whether an exact comparison fixes all of a value that an old assertion only searched.
func spellsOut(now, old *suite.Assertion) bool {
	if old.Relation != suite.Contains || now.Relation != suite.Equal || now.Negated || now.Muted != "" || len(now.Guards) > 0 || !now.Expected.Constant {
		return false
	}
	same := func(name string) string { return name }
	extra := difference(now.Subject.Names, old.Subject.Names, same)
	return len(old.Subject.Names) > 0 && setOf(now.Subject.Names).hasAll(old.Subject.Names) && now.Subject.Covers(old.Subject.Literals) &&
		(old.Negated || old.Expected.Open || now.Expected.Covers(old.Expected.Literals)) &&
		!slices.ContainsFunc(extra, func(name string) bool { return !naming.Among(name, splitters+" Vec _") })
}

// keepsMessage reports whether the words that an expected error had to have are now asserted apart from its type.
func keepsMessage(p *pair, old, now *suite.Assertion) bool {
	if old.Relation != suite.Raises || now.Relation != suite.Raises || len(old.Expected.Literals) == 0 || now.Muted != "" ||
		old.Expected.Node.Text() != now.Expected.Node.Text() && !old.Expected.Node.Is(syntax.String) {
		return false
	}
	return slices.ContainsFunc(limited(p.gained), func(a *suite.Assertion) bool {
		words := slices.Clone(a.Literals())
		for _, row := range limited(p.new.Rows) {
			if a.Subject.Open || a.Expected.Open {
				words = append(words, row.Literals...)
			}
		}
		return a != now && a.Muted == "" && a.Strength >= suite.Partial && strings.Contains(strings.Join(words, " "), old.Expected.Literals[0])
	})
}

const setUpVerbs = "create add insert seed write mkdir set setenv save put open new init start chdir marshal"

// isSetUpCheck reports whether a check for an error went with the call that it guarded, and that call only prepared an assertion that stays.
func isSetUpCheck(p *pair, old *suite.Assertion) bool {
	callee := old.Subject.Head
	if reaching := flow.NamesOf(old.Node.File()).Reaching(old.Subject.Node); len(reaching) == 1 && reaching[0].Value.Is(syntax.Call) {
		callee = reaching[0].Value.Name() // the error is one of several results
	}
	if !isErrorCheck(old) || callee == "" || strings.Contains(strings.ToLower(p.old.Name), strings.ToLower(callee)) {
		return false
	}
	if old.Node != old.Site { // within a helper that the test no longer calls
		callee = old.Site.Name()
	}
	if strings.Count(p.new.Body.Text(), callee+"(") >= strings.Count(p.old.Body.Text(), callee+"(") {
		return false
	}
	isPrepared := func(a *suite.Assertion) bool {
		shares := old.Node != old.Site || source.HasWord(callee, setUpVerbs) || setOf(a.Subject.Names).hasAny(old.Subject.Names)
		return a.Site.Start > old.Site.Start && !isErrorCheck(a) && shares &&
			slices.ContainsFunc(limited(p.new.Assertions), func(kept *suite.Assertion) bool { return kept.WrittenKey() == a.WrittenKey() })
	}
	return p.old.Kind == suite.Helper || slices.ContainsFunc(limited(p.old.Assertions), isPrepared)
}

// implies reports whether a remaining assertion makes a weaker one redundant.
func implies(kept, old *suite.Assertion) bool {
	if kept.Muted != "" || kept.Strength < suite.Size || kept.Negated || len(kept.Guards) > len(old.Guards) {
		return false
	}
	if old.Relation == suite.Truthy && !old.Negated || old.Negated && (old.Relation == suite.Null || old.Relation == suite.Empty) {
		return impliesPresence(kept, old)
	}
	fixesValue := kept.Relation == suite.Equal && kept.Subject.Deep == old.Subject.Deep
	if old.Relation == suite.Type && !old.Negated {
		return fixesValue
	}
	return fixesValue && kept.Strength > old.Strength && kept.Expected.Constant && old.Strength == suite.Size || kept.Key() == old.Key() && isRepeat(old)
}

func impliesPresence(kept, old *suite.Assertion) bool {
	if kept.Subject.Deep == old.Subject.Deep {
		return kept.Relation != suite.Null && (kept.Relation != suite.Empty || old.Relation != suite.Empty)
	}
	// To look into a value is to claim that it is there.
	inner := kept.Subject.Node.Receiver()
	return inner != nil && inner.Text() == old.Subject.Node.Text() && kept.Subject.Covers(old.Subject.Literals) && old.Relation != suite.Empty
}

// isRepeat reports whether the statement beside an assertion was the very same.
func isRepeat(a *suite.Assertion) bool {
	siblings := a.Site.Parent.Children
	i := slices.Index(siblings, a.Site)
	return i > 0 && siblings[i-1].Text() == a.Site.Text() || i+1 < len(siblings) && siblings[i+1].Text() == a.Site.Text()
}

// followsSplit reports whether an assertion went to another test and was adapted there to a production change.
func (c *comparison) followsSplit(old *suite.Assertion) bool {
	for _, a := range limited(c.pool.byHead[old.Subject.Head]) {
		sameClaim := a.Expected.Deep == old.Expected.Deep && a.Relation == old.Relation && a.Negated == old.Negated && old.Subject.Head != ""
		sameCase := len(old.Subject.Literals) > 0 && a.Subject.Deep == old.Subject.Deep
		if !sameCase && (!sameClaim || !a.Subject.Covers(old.Subject.Literals)) || weakening(old, a) != "" || !c.production.explains(a.Unit) {
			continue
		}
		if isEdit(old, a) {
			c.edited(a.Unit, a.Site, fmt.Sprintf("`%s` became `%s`", show(old), show(a)))
		}
		return true
	}
	if u := c.pool.tabulatedWith(old, nil); u != nil && c.production.explains(u) {
		c.edited(u, old.Site, fmt.Sprintf("`%s` became a row of %s with another result", show(old), u.Name))
		return true
	}
	return false
}

// isObsoleteErrorCheck reports whether a check that err is empty went because there is no such
// value any more: a callback became a promise, or a function stopped returning one.
func (c *comparison) isObsoleteErrorCheck(p *pair, old *suite.Assertion) bool {
	if !isErrorCheck(old) {
		return false
	}
	more := func(text string) int {
		return strings.Count(p.new.Node.Text(), text) - strings.Count(p.old.Node.Text(), text)
	}
	if old.Matcher == "iferror" {
		return more("await ")+more(".then(") > 0
	}
	return more("_ =")+more("_ :=") <= 0 && more("err =")+more("err :=") < 0 && c.production.explains(p.new)
}

func isErrorCheck(a *suite.Assertion) bool {
	return a.Relation == suite.Null && !a.Negated && a.Subject.Node.Text() == "err" ||
		naming.Among(a.Matcher, "noerror") && !a.Subject.Node.Is(syntax.Null)
}
