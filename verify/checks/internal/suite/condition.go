package suite

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// condition reads a boolean expression that must hold, or with negated must not.
func (r *reader) condition(n *syntax.Node, negated bool) []claim {
	if held := r.follow(n); held.Is(syntax.Binary, syntax.Not) && r.in == nil {
		n = held
	}
	switch {
	case n.Is(syntax.Not):
		return r.condition(operand(n), !negated)
	case n.Is(syntax.Binary) && (n.Op == "&&" || n.Op == "||"):
		left, right := n.Child(syntax.Left), n.Child(syntax.Right)
		if (n.Op == "&&") != negated {
			return append(r.condition(left, negated), r.condition(right, negated)...)
		}
		either := r.condition(left, negated)[0]
		either.matcher = matcher{relation: Either}
		either.vacuous = isConstantly(n, !negated) || !negated && isEitherWay(left, right)
		return []claim{either}
	case n.Is(syntax.Binary):
		if c, ok := r.comparison(n, negated); ok {
			return []claim{c}
		}
	case n.Is(syntax.Call):
		if c, ok := predicate(n, negated); ok {
			return []claim{c}
		}
	case n.Is(syntax.List) && len(n.Children) > 0: // Python's assert (claim, "message")
		return []claim{{matcher: matcher{relation: Truthy}, subject: r.condition(n.Children[0], false)[0].subject, vacuous: true}}
	}
	return []claim{{matcher: matcher{True, negated}, subject: n, loose: r.file.Facts.Traits().Truthiness}}
}

var operators = map[string]matcher{
	"==": {Equal, false}, "!=": {Equal, true}, "is not": {Equal, true}, "in": {Contains, false}, "not in": {Contains, true}, "=~": {Contains, false},
	">": {Above, false}, ">=": {Above, false}, "<": {Below, false}, "<=": {Below, false}, "instanceof": {Type, false},
}

func (r *reader) comparison(n *syntax.Node, negated bool) (claim, bool) {
	m, ok := operators[n.Op]
	c := claim{matcher: m, subject: n.Child(syntax.Left), expected: n.Child(syntax.Right)}
	c.negated = c.negated != negated != n.Negated
	ordered := m.relation == Above || m.relation == Below
	c.inclusive = strings.HasSuffix(n.Op, "=") != c.negated
	if strings.HasSuffix(n.Op, "in") || ordered && r.isData(c.subject) && !r.isData(c.expected) {
		c.subject, c.expected = c.expected, c.subject
		c.negated = c.negated != ordered
	}
	if ordered && c.negated {
		c.relation, c.negated = map[Relation]Relation{Above: Below, Below: Above}[m.relation], false
	}
	subject := r.follow(c.subject)
	switch name := fold(subject.Name()); {
	case c.relation == Below && name == "abs" && subject.Is(syntax.Call):
		difference := subject.Arg(0)
		if difference == nil {
			difference = subject.Receiver()
		}
		if difference.Is(syntax.Binary) && difference.Op == "-" {
			c.relation, c.extra = Close, []*syntax.Node{c.expected}
			c.subject, c.expected = difference.Child(syntax.Left), difference.Child(syntax.Right)
		}
	case c.relation == Equal && name == "diff" && len(subject.Args()) >= 2:
		c.subject, c.expected = subject.Arg(1), subject.Arg(0)
	}
	return c, ok
}

// predicates are the functions that compare, by their folded names.
var predicates = map[Relation]string{
	Equal:    "equal equals deepequal isequal eql is",
	Contains: "contains include includes containskey has haskey key match matches matchstring test search strcontains inarray hasattr",
	Affix:    "startswith startwith endswith endwith hasprefix hassuffix strstartswith strendswith",
	Type:     "isok isinstance isa kindof instanceof isarray isstring isint",
	Truthy:   "issome ispresent present",
	Null:     "isnone nil isnull",
	Empty:    "isempty empty",
	Close:    "isclose allclose",
}

func predicate(call *syntax.Node, negated bool) (claim, bool) {
	name := fold(call.Name())
	operands := call.Args()
	if receiver := call.Receiver(); receiver != nil && (len(operands) < 2 || !receiver.Is(syntax.Identifier)) {
		operands = append([]*syntax.Node{receiver}, operands...)
	}
	c := claim{name: name, subject: at(operands, 0), expected: at(operands, 1), extra: tail(tail(operands))}
	if name == "iserr" {
		c.matcher = matcher{Type, !negated}
		return c, true
	}
	if name == "matches" && call.Op == "!" && !strings.ContainsAny(strings.NewReplacer("(_", "|", " _", "|", "..", "|").Replace(c.expected.Text()),
		"|") {
		c.matcher = matcher{Equal, negated} // a pattern with no gap
		return c, true
	}
	for relation, names := range predicates {
		if naming.Among(name, names) {
			c.matcher = matcher{relation, negated}
			return c, c.subject != nil
		}
	}
	return c, false
}

// isConstantly reports whether a condition has this outcome whatever its variables hold.
func isConstantly(n *syntax.Node, outcome bool) bool {
	if n.Is(syntax.Number) {
		return (n.Value != "0") == outcome
	}
	answer := flow.Constant(n)
	return answer != flow.Unknown && (answer == flow.Yes) == outcome
}

// isEitherWay reports whether one side of an "or" is the other's opposite.
func isEitherWay(left, right *syntax.Node) bool {
	if right.Is(syntax.Not) {
		return operand(right).Canonical() == left.Canonical()
	}
	sameSides := left.Is(syntax.Binary) && right.Is(syntax.Binary) && left.Child(syntax.Left).Text() == right.Child(syntax.Left).Text() &&
		left.Child(syntax.Right).Text() == right.Child(syntax.Right).Text()
	return sameSides && operators[left.Op].relation == Equal && operators[right.Op].relation == Equal &&
		operators[left.Op].negated != operators[right.Op].negated
}
