package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// verdict models a condition that is returned, stored or passed on, and not branched on here.
func (m *modeller) verdict(n *syntax.Node) {
	if m.read[n] || n.Role == syntax.Callee || n.Role == syntax.Condition {
		return
	}
	isVerdict, result := m.isVerdict(n)
	if !isVerdict {
		return
	}
	terms := m.terms(n, false)
	if !slices.ContainsFunc(slices.Concat(terms...), func(l literal) bool { return !m.read[l.node] }) {
		m.markRead(n) // a branch already acts on it
		return
	}
	if surest := slices.Concat(terms...).surest(); surest.evidence >= likely && !surest.fails() && !result || m.bars() && result {
		terms = m.terms(n, true)
	}
	c := check{form: verdictForm, node: n, stops: !isStatement(n) || isResult(n)}
	if result {
		c.evidence = likely
	}
	m.addTerms(c, terms)
	m.markRead(n)
}

// isVerdict reports whether n is a condition whose value counts, and whether it is the very answer of a policy or of a variable of access.
func (m *modeller) isVerdict(n *syntax.Node) (is, answers bool) {
	operands, _ := connective(n)
	asks := n.Is(syntax.Call, syntax.Member) && asksAccess(n)
	answers = m.policy && isResult(n)
	asks = asks || answers && n.Is(syntax.Call) && naming.Among(n.Name(), typeTests) && classOf(n.Arg(len(n.Args())-1).Name()).has(certainWord)
	if operands == nil && !asks && (!answers || !n.Is(syntax.Not, syntax.Binary)) {
		return false, false
	}
	answers = answers || n.Role == syntax.Right && classOf(receivingSide(n).Name()).has(accessWord)
	isOnlyShown := n.Role == syntax.Value && n.Parent.Is(syntax.Pair) || n.Is(syntax.Member) && !isResult(n)
	return answers || !isOnlyShown, answers
}

// bars reports whether the unit answers true for those who are kept out.
func (m *modeller) bars() bool { return classOf(m.name).bars() }

// asksAccess reports whether a call's name asks if someone may.
func asksAccess(call *syntax.Node) bool {
	name := call.Name()
	c := classOf(name)
	if call.Op == "new" || verbOf(name).has(managing|fetching) || c.has(accessDenial|errorDenial) {
		return false
	}
	isQuestion := c.has(asking) || len(name) > 0 && name[len(name)-1] == '?'
	return c.has(certainWord) && isQuestion || c.has(asking|narrowing) && classOf(call.Receiver().Path()).has(certainWord) && call.Is(syntax.Call)
}

// isResult reports whether n is the value of the function around it.
func isResult(n *syntax.Node) bool {
	if n.Parent.Is(syntax.List) && n.Parent.Children[0] == n {
		n = n.Parent
	}
	if n.Parent.Is(syntax.Return) || n.Parent.Is(syntax.Function) && n.Role == syntax.Body {
		return true
	}
	if !n.Traits().LastValue || !isLast(n) {
		return false
	}
	around := n.Parent.Parent
	return around.Is(syntax.Function, syntax.Call) || around.Is(syntax.If) && isResult(around)
}
