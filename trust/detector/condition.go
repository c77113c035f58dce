package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Past these limits a condition is one opaque literal, which keeps the work linear.
const (
	maxTerms = 24
	maxDepth = 12
)

// terms returns the ways in which n has the value want. Spellings of one condition give the same terms.
func (u *unit) terms(n *syntax.Node, want bool) []term {
	if n == nil {
		return nil
	}
	return u.expand(n, want, 0)
}

func (u *unit) expand(n *syntax.Node, want bool, depth int) []term {
	if depth < maxDepth {
		if inner, flips := unwrap(n); inner != nil {
			return u.expand(inner, want != flips, depth)
		}
		if operands, all := connective(n); operands != nil {
			if terms := u.combine(operands, want, all == want, depth+1); !tooLarge(terms) {
				return terms
			}
		}
		if value := u.valueOf(n); u.isVariable(n) && !isError(n) && u.isDecision(value) {
			return named(u.expand(value, want, depth+4), n.Value)
		}
	}
	if n.Is(syntax.Bool) {
		if (n.Value == "true") == want {
			return []term{{}}
		}
		return nil
	}
	l := u.literal(n)
	l.negated = l.negated == want
	return []term{{l}}
}

// named lets the name of a variable speak for the condition that it holds.
func named(terms []term, variable string) []term {
	for _, t := range terms {
		for i := range t {
			t[i].evidence = max(t[i].evidence, classOf(variable).evidence())
		}
	}
	return terms
}

func (u *unit) combine(operands []*syntax.Node, want, every bool, depth int) []term {
	terms := u.expand(operands[0], want, depth)
	for _, operand := range operands[1:] {
		if tooLarge(terms) {
			break
		}
		if next := u.expand(operand, want, depth); every {
			terms = product(terms, next)
		} else {
			terms = append(terms, next...)
		}
	}
	return terms
}

func tooLarge(terms []term) bool {
	return len(terms) > maxTerms || slices.ContainsFunc(terms, func(t term) bool { return len(t) > maxTerms })
}

func product(a, b []term) []term {
	var terms []term
	for _, x := range a {
		for _, y := range b {
			terms = append(terms, slices.Concat(x, y))
		}
	}
	return terms
}

// connective returns the operands of an and (all) or an or.
func connective(n *syntax.Node) (operands []*syntax.Node, all bool) {
	switch {
	case n.Is(syntax.Binary) && (n.Op == "&&" || n.Op == "||"):
		left := n
		for ; left.Is(syntax.Binary) && left.Op == n.Op; left = left.Child(syntax.Left) {
			operands = append(operands, left.Child(syntax.Right))
		}
		operands = append(operands, left)
		slices.Reverse(operands)
		if slices.Contains(operands, nil) {
			return nil, false
		}
		return operands, n.Op == "&&"
	case n.Is(syntax.Call) && n.Receiver() == nil && (n.Name() == "and" || n.Name() == "or"):
		return n.Args(), n.Name() == "and"
	}
	return nil, false
}

// unwrap returns what n merely tests for truth, and whether it turns the answer round.
func unwrap(n *syntax.Node) (inner *syntax.Node, flips bool) {
	switch {
	case n.Is(syntax.Not) && len(n.Children) == 1, n.Is(syntax.Unary) && n.Op == "?" && len(n.Children) == 1:
		return n.Children[0], n.Is(syntax.Not)
	case n.Is(syntax.Binary) && (n.Op == "==" || n.Op == "!="):
		value, constant := n.Child(syntax.Left), n.Child(syntax.Right)
		if value.Is(syntax.Null, syntax.Bool) {
			value, constant = constant, value
		}
		if constant.Is(syntax.Null, syntax.Bool) {
			return value, (n.Op == "==") != (constant.Value == "true")
		}
	case n.Is(syntax.Call, syntax.Member):
		if absent := naming.Among(n.Name(), absenceTests); absent || naming.Among(n.Name(), presenceTests) {
			if len(n.Args()) == 1 {
				return n.Arg(0), absent
			}
			return n.Receiver(), absent
		}
	}
	return nil, false
}

// isDecision reports whether a variable's value is a condition, as opposed to a thing.
func (u *unit) isDecision(value *syntax.Node) bool {
	if operands, _ := connective(value); operands != nil || value.Is(syntax.Not) || isComparison(value) {
		return true
	}
	return value.Is(syntax.Call, syntax.Member) && classOf(value.Name()).has(certainWord)
}

func isComparison(n *syntax.Node) bool {
	return n.Is(syntax.Binary) && slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "in", "not in"}, n.Op)
}
