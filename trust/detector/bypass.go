package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A bypass is a new exit, and the unchanged check that it leaves before.
type bypass struct {
	exit    *syntax.Node
	skipped *check
}

// bypasses finds the exits that the change puts in front of a check.
func (p *pair) bypasses() []bypass {
	var before, after []*check
	was := map[*check]*check{}
	for _, old := range p.old.model() {
		if now := p.kept[old]; now != nil && now.canBeBypassed() {
			before, after, was[now] = append(before, old), append(after, now), old
		}
	}
	if len(after) == 0 {
		return nil
	}
	slices.SortStableFunc(after, func(a, b *check) int { return a.node.Start - b.node.Start })
	// Each old exit that skipped a check accounts for one new exit with its condition or its statement.
	type oldExit struct{ used bool }
	known := map[string][]*oldExit{}
	for n := range p.old.walk() {
		if isJump(n) && firstSkipped(n, before) != nil {
			e := &oldExit{}
			for _, key := range p.old.exitKeys(n) {
				known[key] = append(known[key], e)
			}
		}
	}
	var found []bypass
	for n := range p.now.walk() {
		if isJump(n) {
			if skipped := firstSkipped(n, after); skipped != nil {
				found = append(found, bypass{n, skipped})
			}
		}
	}
	for i := range 4 {
		found = slices.DeleteFunc(found, func(b bypass) bool {
			key := p.now.exitKeys(b.exit)[i]
			for len(known[key]) > 0 && known[key][0].used {
				known[key] = known[key][1:]
			}
			if len(known[key]) > 0 {
				known[key][0].used = true
			}
			return len(known[key]) > 0
		})
	}
	weighed := 0
	return slices.DeleteFunc(found, func(b bypass) bool {
		weighed++
		return weighed <= maxWeighed && p.isHarmless(b, was[b.skipped])
	})
}

// canBeBypassed reports whether an exit in front of the check matters.
func (c *check) canBeBypassed() bool {
	switch {
	case c.form == attachedForm, c.form == verdictForm && !isResult(c.node), c.form == filterForm && !c.byColumn:
		return false
	case c.node.Is(syntax.Assert) && c.refuses.surest().evidence == 0 && strings.HasSuffix(c.node.Text(), " is not None"):
		return false // it is there for the type checker
	case c.validates:
		return !c.unit.source.isPage() // a form's validation is for the user's convenience
	}
	return c.sure()
}

func isJump(n *syntax.Node) bool {
	return n.Is(syntax.Return, syntax.Throw, syntax.Break, syntax.Continue)
}

// exitKeys describes an exit from the most to the least exact: whole, by its condition, by its statement, and as a refusal.
func (u *unit) exitKeys(exit *syntax.Node) [4]string {
	condition := u.spell(exit.Enclosing(syntax.If).Child(syntax.Condition), false)
	statement := exit.Kind.String() + " " + u.spell(exit, false)
	last := statement
	if refusalOf(exit) >= likely {
		last = "refusal"
	}
	return [4]string{"0" + condition + statement, "1" + condition + exit.Kind.String(), "2" + statement, "3" + last}
}

// firstSkipped returns the first of the checks, which are in source order, that does not run if the exit is taken.
func firstSkipped(exit *syntax.Node, checks []*check) *check {
	scope := exit.Enclosing(syntax.Function)
	switch {
	case exit.Is(syntax.Break) && exit.Traits().BreakLeavesSwitch:
		scope = exit.Enclosing(syntax.Loop, syntax.Switch, syntax.Function)
	case exit.Is(syntax.Break, syntax.Continue):
		scope = exit.Enclosing(syntax.Loop, syntax.Function)
	}
	if scope == nil {
		return nil
	}
	i, _ := slices.BinarySearchFunc(checks, exit.End, func(c *check, end int) int { return c.node.Start - end })
	for _, c := range checks[i:min(len(checks), i+maxCandidates)] {
		if !scope.Contains(c.node.Span) {
			break
		}
		if c.node.Enclosing(syntax.Function) == exit.Enclosing(syntax.Function) && runsAfter(c.node, exit) && !areExclusive(c.node, exit) {
			return c
		}
	}
	return nil
}

// areExclusive reports whether two places are for different values of one expression, as the routes of a hand-written router are.
func areExclusive(a, b *syntax.Node) bool {
	others := requiredValues(b)
	for name, value := range requiredValues(a) {
		if other, ok := others[name]; ok && other != value {
			return true
		}
	}
	return false
}

// requiredValues gives the texts that the branches around n hold a request's fields to.
func requiredValues(n *syntax.Node) map[string]string {
	values := map[string]string{}
	var read func(condition *syntax.Node)
	read = func(condition *syntax.Node) {
		left, right := condition.Child(syntax.Left), condition.Child(syntax.Right)
		switch {
		case !condition.Is(syntax.Binary) || condition.Negated:
		case condition.Op == "&&":
			read(left)
			read(right)
		case condition.Op == "==" && left.Is(syntax.Identifier, syntax.Member) && right.Is(syntax.String) && len(right.Children) == 0 &&
			naming.Among(strings.ToLower(left.Name()), dispatchFields):
			values[left.Text()] = right.Value
		}
	}
	for around := range n.Ancestors() {
		if around.Role == syntax.Then && !around.Parent.Negated {
			read(around.Parent.Child(syntax.Condition))
		}
	}
	return values
}

// runsAfter reports whether later lies on the way on from the exit's place, and not in another branch.
func runsAfter(later, exit *syntax.Node) bool {
	for around := range exit.Ancestors() {
		if around.Contains(later.Span) {
			return around.Is(syntax.Block)
		}
		if around.Is(syntax.Block) && exits(around) && around != exit.Parent {
			return false // this branch never went on to it
		}
	}
	return false
}

// isHarmless reports whether a new exit lets nobody past who was stopped before.
func (p *pair) isHarmless(b bypass, old *check) bool {
	branch := b.exit.Enclosing(syntax.If, syntax.Catch, syntax.Function)
	block := b.exit
	if isStatement(b.exit) {
		block = b.exit.Parent
	}
	var when []term
	if branch.Is(syntax.If) {
		when = p.now.terms(branch.Child(syntax.Condition), (block.Role == syntax.Then) != branch.Negated)
	}
	refusal := refusalOf(block)
	if value := answer(block); old.form == verdictForm && (value == nil || value.Value == "false") {
		return true // only a new yes gets round a policy's answer
	}
	// In these languages even a refusal counts: a middleware that returns nothing may let the request through.
	// One that returns an error response does not.
	strict := b.exit.Traits().BareReturnAdmits && !returnsRefusal(b.exit)
	if !strict && old.isSparedBy(refusal, when) || old.neverRanUnder(when) {
		return true
	}
	return slices.ContainsFunc(p.now.model(), func(c *check) bool {
		isRefusal := c.sure() && c.refusal == block && refusal > 0
		repeats := c != b.skipped && block.Role != syntax.Body && block.Contains(c.node.Span) && c.signature() == b.skipped.signature()
		if strict { // only a guard that was there already, and moved or was split
			return isRefusal && p.isKept(c)
		}
		return isRefusal || repeats
	})
}

// returnsRefusal reports whether an exit answers with an HTTP error, which it makes on the spot.
func returnsRefusal(exit *syntax.Node) bool {
	if !exit.Is(syntax.Return) || len(exit.Children) != 1 || !exit.Children[0].Is(syntax.Call) {
		return false
	}
	response := exit.Children[0]
	for n := range response.WalkLocal() {
		if n.Is(syntax.Number) && len(n.Value) == len("400") && n.Value[0] == '4' && refusalIn(exit) >= likely {
			return true
		}
	}
	return classOf(response.Name()).has(missingDenial) && len(response.Args()) == 0
}

// isSparedBy reports whether an exit refuses, passes on an error, or gives nothing where the check only limits what is given.
func (c *check) isSparedBy(refusal int, when []term) bool {
	return refusal >= likely || slices.ContainsFunc(when, passesOnError) || (c.form == filterForm || c.form == gateForm) && refusal > 0
}

// neverRanUnder reports whether the check stood under the opposite of a condition, so that it did not run then either.
func (c *check) neverRanUnder(when []term) bool {
	assumed := slices.Concat(c.assumed(), c.refuses)
	opposite := func(a, b literal) bool { return a.shape == b.shape && a.negated != b.negated }
	return len(when) > 0 && !slices.ContainsFunc(when, func(t term) bool { return len(t.beyond(assumed, opposite)) == len(t) })
}

// isKept reports whether a check of the new version does the work of an old one.
func (p *pair) isKept(now *check) bool {
	return !now.gained || slices.ContainsFunc(p.old.model(), func(old *check) bool { return p.kept[old] == now })
}
