package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// An effect is something that a unit does or hands out, at the places where each version does it.
type effect struct {
	old, now []*syntax.Node
	// before and after are the conditions under which it happens.
	before, after flow.Formula
}

// weight says how much it matters that n runs for someone who is refused.
type weight uint8

const (
	noEffect weight = iota
	// preparation, such as a look-up, is harmless in front of a check, but not in spite of it.
	preparation
	action
)

// weightOf grades a node that is no result.
func (u *unit) weightOf(n *syntax.Node) weight {
	switch {
	case n.Is(syntax.Assign):
		if left := n.Child(syntax.Left); left.Is(syntax.Member, syntax.Index) && refusalIn(n) == 0 {
			return preparation
		}
	case n.Is(syntax.Call) && n.Op != "new":
		return u.weightOfCall(n)
	}
	return noEffect
}

func (u *unit) weightOfCall(call *syntax.Node) weight {
	verb := verbOf(call.Name())
	switch {
	case call.Name() == "" || isLogging(call) || verb.has(enforcing|asking|tidying) || refusalIn(call) >= strong:
		return noEffect
	case verb.has(acting) && !naming.Among(call.Name(), responders):
		return action
	case refusalIn(call) > 0:
		return noEffect
	case verb.has(fetching):
		return preparation
	case !onlyRefuses(call):
		return noEffect // only its value is wanted
	case verb.has(managing) || classOf(call.Name()).has(accessWord):
		return preparation
	}
	return action
}

func isLogging(call *syntax.Node) bool {
	return verbOf(call.Name()).has(logging) || classOf(call.Receiver().Path()).has(logging)
}

// isLogLine reports whether n is a statement that calls a logger.
func isLogLine(n *syntax.Node) bool {
	return n.Kind == syntax.Call && isStatement(n) && naming.Among(strings.ToLower(strings.TrimPrefix(n.Receiver().Name(), "_")), loggers)
}

// effects lists what the unit does and what it returns, in source order, and weighs them.
func (u *unit) effects() []*syntax.Node {
	if u.weights != nil {
		return u.doings
	}
	u.weights = map[*syntax.Node]weight{}
	for _, result := range u.flow().Results() {
		if u.handsOut(result) {
			u.weights[result] = action
		}
	}
	for n := range u.walk() {
		if w := max(u.weights[n], u.weightOf(n)); w != noEffect {
			u.weights[n], u.doings = w, append(u.doings, n)
		}
	}
	return u.doings
}

// handsOut reports whether a result gives the caller something, or lets the caller go on.
func (u *unit) handsOut(result *syntax.Node) bool {
	if result.Is(syntax.Null) {
		return result.Traits().Errors == syntax.Returned && u.isPolicy() && len(result.Parent.Children) == 1
	}
	passesOn := result.Name() == "next" && len(result.Args()) == 0
	return passesOn || !result.Is(syntax.Bool) && !isEmpty(result) && refusalIn(result) == 0 && refusalOf(result.Parent) < strong
}

// pairEffects joins the effects that both versions have: those that are written alike, then those that call the same thing.
func pairEffects(old, now *unit) (shared []*effect, dropped, added []*syntax.Node) {
	dropped, added = slices.Clone(old.effects()), slices.Clone(now.effects())
	for _, exact := range []bool{true, false} {
		key := func(u *unit, n *syntax.Node) string {
			if exact {
				return u.spell(n, true)
			}
			if n.Is(syntax.Assign) {
				n = n.Child(syntax.Left)
			}
			return n.Receiver().Name() + "." + n.Name()
		}
		byKey := map[string]*effect{}
		var found []*effect
		for _, n := range dropped {
			k := key(old, n)
			if byKey[k] == nil {
				byKey[k] = &effect{}
				found = append(found, byKey[k])
			}
			byKey[k].old = append(byKey[k].old, n)
		}
		for _, n := range added {
			if e := byKey[key(now, n)]; e != nil && (exact || n.Name() != "") {
				e.now = append(e.now, n)
			}
		}
		paired := map[*syntax.Node]bool{}
		for _, e := range found {
			// A further copy is new code, which the rule on new exits looks at.
			if len(e.now) == len(e.old) || exact && len(e.now) > 0 && len(e.now) < len(e.old) {
				shared = append(shared, e)
				for _, n := range slices.Concat(e.old, e.now) {
					paired[n] = true
				}
			}
		}
		isPaired := func(n *syntax.Node) bool { return paired[n] }
		dropped, added = slices.DeleteFunc(dropped, isPaired), slices.DeleteFunc(added, isPaired)
	}
	return shared, dropped, added
}

// anyOf is the condition under which one of the nodes is reached.
func anyOf(logic *flow.Logic, reached *flow.Conditions, nodes []*syntax.Node) flow.Formula {
	f := flow.False
	for _, n := range nodes {
		f = logic.Or(f, reached.Of(n))
	}
	return f
}
