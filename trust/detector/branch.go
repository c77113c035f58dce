package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// branch models the statements that choose between going on and refusing.
func (m *modeller) branch(n *syntax.Node) {
	switch {
	case n.Is(syntax.If):
		m.conditional(n)
	case n.Is(syntax.Assert) && len(n.Children) > 0:
		m.addTerms(check{form: guardForm, node: n, evidence: likely, stops: true, validates: true}, m.terms(n.Children[0], false))
	case n.Is(syntax.Case):
		m.switchCase(n)
	case n.Is(syntax.Binary) && isStatement(n) && (n.Op == "||" || n.Op == "&&"): // allowed or raise
		if refusal := n.Child(syntax.Right); refusalOf(refusal) > 0 {
			c := check{form: guardForm, node: n, evidence: refusalOf(refusal), stops: exits(refusal), refusal: refusal}
			m.addTerms(c, m.terms(n.Child(syntax.Left), n.Op == "&&"))
		}
	case n.Is(syntax.Binary) && n.Op == "??" && refusalOf(n.Child(syntax.Right)) == certain && exits(n.Child(syntax.Right)):
		m.addTerms(check{form: guardForm, node: n, evidence: certain, stops: true, refusal: n.Child(syntax.Right)}, m.terms(n.Child(syntax.Left), false))
	case n.Is(syntax.Call) && isStatement(n):
		if words := naming.Words(n.Name()); len(words) == 2 && (words[1] == "if" || words[1] == "unless") && refusalIn(n) > 0 {
			m.addTerms(check{form: guardForm, node: n, evidence: refusalIn(n), stops: true}, m.terms(n.Arg(0), words[1] == "if"))
		}
	}
}

func (m *modeller) conditional(n *syntax.Node) {
	condition := n.Child(syntax.Condition)
	then, otherwise := n.Child(syntax.Then), n.Child(syntax.Else)
	if n.Negated {
		then, otherwise = otherwise, then
	}
	when, unless := m.terms(condition, true), m.terms(condition, false)
	refuseThen, refuseElse := m.refusal(then), m.refusal(otherwise)
	if otherwise == nil && exits(then) && refuseThen == 0 {
		refuseElse = m.refusal(fallback(n))
	}
	onThen := refuseThen > refuseElse
	if surest := slices.Concat(when...).surest(); max(refuseThen, refuseElse) <= hint && surest.evidence >= likely {
		onThen = surest.fails()
	}
	if !onThen {
		then, otherwise, when, refuseThen = otherwise, then, unless, refuseElse
	}
	c := check{form: guardForm, node: n, evidence: refuseThen, refusal: then, admits: otherwise}
	c.stops = exits(then) || otherwise != nil
	if refuseThen == 0 {
		c.form = gateForm
		if onThen && exits(then) {
			c.form, c.evidence = guardForm, hint
		}
	}
	if otherwise == nil {
		when = m.underWrappers(n, when)
	}
	m.addTerms(c, when)
}

// refusal is refusalOf, knowing that a policy refuses by answering false.
func (m *modeller) refusal(branch *syntax.Node) int {
	if value := answer(branch); m.policy && value != nil && value.Value == "false" {
		return strong
	}
	return refusalOf(branch)
}

// underWrappers adds the conditions of the ifs that hold nothing but n, so that nesting equals "and".
func (m *modeller) underWrappers(n *syntax.Node, terms []term) []term {
	for range maxDepth {
		block := n.Parent
		if !block.Is(syntax.Block) || block.Role != syntax.Then || block.Parent.Child(syntax.Else) != nil || !onlyChecks(block) {
			break
		}
		n = block.Parent
		outer := m.terms(n.Child(syntax.Condition), !n.Negated)
		if len(outer)*len(terms) > maxTerms {
			break
		}
		terms = product(outer, terms)
	}
	return terms
}

// onlyChecks reports whether a block does nothing but look things up and refuse.
func onlyChecks(block *syntax.Node) bool {
	return block != nil && len(block.Children) <= maxDepth && !slices.ContainsFunc(block.Children, func(s *syntax.Node) bool {
		switch {
		case s.Is(syntax.If):
			return s.Child(syntax.Else) != nil || refusalOf(s.Child(syntax.Then)) == 0 && !onlyChecks(s.Child(syntax.Then))
		case s.Is(syntax.Assign):
			return isLast(s) || s.Child(syntax.Left).Is(syntax.Member, syntax.Index) || verbOf(s.Child(syntax.Right).Name()).has(acting)
		}
		return !verbOf(s.Name()).has(enforcing)
	})
}

func (m *modeller) switchCase(n *syntax.Node) {
	body, value := n.Child(syntax.Body), n.Parent.Child(syntax.Value)
	evidence := m.refusal(body)
	if evidence < likely {
		return
	}
	c := check{form: guardForm, node: n, evidence: evidence, stops: true, refusal: body}
	for _, condition := range n.All(syntax.Condition) {
		if value == nil {
			m.addTerms(c, m.terms(condition, true))
		} else if l := m.literal(condition); l.evidence >= likely || evidence == certain {
			m.addTerms(c, []term{{l}})
		}
	}
}

// addTerms adds one check for each way of being refused. Its evidence is the refusal's and the condition's.
func (m *modeller) addTerms(c check, terms []term) {
	refusal := c.evidence
	// Reasons that share a refusal with a sure one are about access too.
	beside := c.form == guardForm && slices.Concat(terms...).surest().evidence == certain
	for _, t := range terms {
		if len(t) == 0 {
			continue
		}
		c.refuses, c.evidence = t, refusal+t.surest().evidence
		if t.surest().isGiven() {
			c.evidence = refusal
		}
		switch {
		case passesOnError(t) && (refusal < certain || m.source.facts.Traits().Errors != syntax.Returned),
			slices.ContainsFunc(t, func(l literal) bool { return isError(l.node.Receiver()) || takesError(l.node) }) && refusal < certain:
			continue // the call that failed is the check
		case beside && slices.ContainsFunc(t, func(l literal) bool { return l.evidence > 0 }):
			c.evidence += likely
		case m.policy && refusal > 0:
			c.evidence += hint
		}
		m.add(c)
	}
}

// fallback returns the statement that ends a block after an early success, if no more than logging comes between. It acts as an else.
func fallback(success *syntax.Node) *syntax.Node {
	if !isStatement(success) || isLast(success) {
		return nil
	}
	statements := success.Parent.Children
	i := len(statements) - 2
	for statements[i] != success && isLogging(statements[i]) {
		i--
	}
	if statements[i] == success || statements[i-1] == success {
		return statements[len(statements)-1]
	}
	return nil
}
