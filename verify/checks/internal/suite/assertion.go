package suite

import (
	"math"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An Assertion is one claim that can fail a test.
type Assertion struct {
	Unit *Unit
	// Node makes the claim, and Site is where the unit reaches it: the same, or a helper's call.
	Node, Site *syntax.Node
	// Matcher is the library's own name for it, folded.
	Matcher  string
	Relation Relation
	Negated  bool
	Strength Strength
	// Subject and Expected are never nil, but may have no Node.
	Subject, Expected *Value
	// Slack grows as a tolerance or a numeric bound is loosened. It is NaN if there is none.
	Slack float64
	// Detail counts what is said of an expected error: its particular type, its message.
	Detail int
	// Reduced is the value that Subject was made from by a step that loses a part of it, if there is one.
	Reduced *Value
	Standing
}

// Key is equal for assertions that make the same claim about the same values.
func (a *Assertion) Key() uint64 { return a.key(a.Subject.Deep, a.Expected.Deep) }

// WrittenKey is equal for assertions that read the same, whatever their variables hold.
func (a *Assertion) WrittenKey() uint64 { return a.key(a.Subject.Written, a.Expected.Written) }

func (a *Assertion) key(subject, expected uint64) uint64 {
	if a.Relation == Equal && subject > expected {
		subject, expected = expected, subject
	}
	h := mix(mix(mix(subject, expected), hash(string(a.Relation))), uint64(a.Strength))
	if a.Negated {
		h++
	}
	return h
}

// Literals lists the literals of both sides.
func (a *Assertion) Literals() []string {
	return slices.Concat(a.Subject.Literals, a.Expected.Literals)
}

// LooseTwinOf reports whether a uses the forgiving form of the matcher that strict uses.
func (a *Assertion) LooseTwinOf(strict *Assertion) bool {
	return a.Matcher != "" && looseTwins[strict.Matcher] == a.Matcher && a.Negated == strict.Negated && !a.Negated &&
		a.Node.Receiver().Name() == strict.Node.Receiver().Name() && !importsStrictAssert(a.Node.File())
}

func importsStrictAssert(f *syntax.File) bool {
	return slices.ContainsFunc(f.Imports, func(i syntax.Imported) bool {
		return strings.HasSuffix(i.Module, "assert/strict") || i.Name == "strict"
	})
}

// A claim is an assertion as a library spells it.
type claim struct {
	matcher
	name              string
	subject, expected *syntax.Node
	// extra are the further arguments: a tolerance, an error's message.
	extra []*syntax.Node
	// outcome is a call whose name is the expected value, as in isForbidden().
	outcome *syntax.Node
	// loose marks a test for truth that passes any value that is not false.
	loose   bool
	vacuous bool
	// inclusive marks a bound that the subject may equal.
	inclusive bool
}

// assertion gives a claim its neutral form.
func (r *reader) assertion(c claim) *Assertion {
	c.vacuous = c.vacuous || r.isTautology(c)
	c = r.simplify(c)
	a := &Assertion{
		Matcher: fold(c.name), Relation: c.relation, Negated: c.negated, Strength: c.strength(), Slack: math.NaN(),
		Subject: r.value(c.subject), Expected: r.value(c.expected), Reduced: r.reduction(c.subject),
	}
	switch c.relation {
	case Close:
		a.Slack = r.tolerance(c)
	case Above, Below:
		if bound, ok := r.number(c.expected); ok {
			a.Slack = map[Relation]float64{Above: -bound, Below: bound}[c.relation]
		}
	case Raises:
		a.Detail = errorDetail(c)
		a.Expected = r.joined(append([]*syntax.Node{c.expected}, c.extra...))
	case Custom:
		a.Expected = r.joined(append([]*syntax.Node{c.expected}, c.extra...))
	case Equal, Contains:
		if strings.Contains(a.Matcher, "with") || hasPrefix(a.Matcher, "containsexactly containexactly") ||
			c.relation == Contains && naming.Among(a.Matcher, "contains include") && !r.file.testing.MessageLast {
			a.Expected = r.joined(append([]*syntax.Node{c.expected}, c.extra...))
		}
	}
	if name := c.outcome.Name(); name != "" {
		a.Expected = &Value{Node: c.outcome, Written: hash(name), Deep: hash(name), Shape: 1, Literals: []string{name}, Constant: true}
	}
	if c.vacuous || r.cannotFail(a) {
		a.Strength = Vacuous
	}
	return a
}

// simplify reduces the many ways to say one thing.
func (r *reader) simplify(c claim) claim {
	if c.relation == Equal && r.isData(c.subject) && !r.isData(c.expected) && c.expected != nil {
		c.subject, c.expected = c.expected, c.subject
	}
	expected := r.follow(c.expected)
	if c.relation == Equal && expected.Is(syntax.Call) && naming.Among(fold(expected.Name()), "approx closeto") {
		c.relation, c.expected, c.extra, c.name = Close, expected.Arg(0), tail(expected.Args()), expected.Name()
	}
	if c.relation == Equal && expected.Name() == "plusOrMinus" {
		c.relation, c.expected, c.extra = Close, expected.Receiver(), expected.Args()
	}
	if measured := measuredBy(r.follow(c.subject)); measured != nil && slices.Contains([]Relation{Equal, Above, Below}, c.relation) {
		c.subject = measured
		if c.relation == Equal {
			c.relation = Length
		}
	}
	number, isNumber := r.number(c.expected)
	switch {
	case c.relation == Length && isNumber && number == 0:
		c.relation, c.expected = Empty, nil
	case c.relation == True && c.loose:
		c.relation = Truthy
	case c.relation == Equal:
		return r.simplifyEquality(c, expected)
	}
	return c
}

// simplifyEquality finds the equalities that say something else: that a value is null, true, empty or of a type.
func (r *reader) simplifyEquality(c claim, expected *syntax.Node) claim {
	switch {
	case expected.Is(syntax.Null):
		c.relation, c.expected = Null, nil
	case expected.Is(syntax.Bool):
		c.relation, c.negated, c.expected = True, c.negated != (expected.Value == "false"), nil
	case expected.Is(syntax.List, syntax.Map) && len(expected.All(syntax.NoRole)) == 0:
		c.relation, c.expected = Empty, nil
	case expected.Is(syntax.Call) && naming.Among(fold(expected.Name()), "any anything"):
		c.relation = Type
	case r.isTypeOf(c.subject):
		c.relation, c.subject = Type, operand(r.follow(c.subject))
	}
	return c
}

// measuredBy returns x for len(x), x.length and their like.
func measuredBy(n *syntax.Node) *syntax.Node {
	if !n.Is(syntax.Call, syntax.Member) || !naming.Among(n.Name(), "len length size count strlen Length Count") {
		return nil
	}
	if n.Receiver() == nil {
		return n.Arg(0)
	}
	if len(n.Args()) == 0 {
		return n.Receiver()
	}
	return nil
}

func (r *reader) isTypeOf(n *syntax.Node) bool {
	n = r.follow(n)
	return n.Is(syntax.Unary) && n.Op == "typeof" || n.Is(syntax.Call) && n.Receiver() == nil && naming.Among(n.Name(), "type gettype")
}

func operand(n *syntax.Node) *syntax.Node {
	if n.Is(syntax.Call) || len(n.Children) == 0 {
		return n.Arg(0)
	}
	return n.Children[0]
}

func (r *reader) cannotFail(a *Assertion) bool {
	switch a.Relation {
	case Equal, Close, Contains:
		written := a.Subject.Written == a.Expected.Written || r.follow(a.Subject.Node) == r.follow(a.Expected.Node)
		return a.Expected.Node != nil && !a.Negated && written
	case True, Truthy, Null:
		_, literal := literalOf(a.Subject.Node)
		return literal && (a.Relation == Null || !isConstantly(a.Subject.Node, a.Negated))
	}
	return false
}

// tolerance returns the widest error that an approximate comparison forgives.
func (r *reader) tolerance(c claim) float64 {
	name, slack := fold(c.name), math.NaN()
	for _, arg := range c.extra {
		key := ""
		if arg.Is(syntax.Pair, syntax.Assign) {
			key, arg = arg.Children[0].Name(), arg.Children[len(arg.Children)-1]
		}
		if arg.Is(syntax.Call) { // within(0.1), offset(0.1)
			arg = arg.Arg(0)
		}
		number, ok := r.number(arg)
		switch digits := key == "" && (naming.Among(name, "tobecloseto assertalmostequal assertalmostequals") || name == "equal" && number >= 1); {
		case !ok:
			continue
		case digits || naming.Among(key, "places decimal precision"):
			number = math.Pow(10, -number) / 2
		}
		if !(slack > number) {
			slack = number
		}
	}
	if math.IsNaN(slack) && len(c.extra) == 0 {
		if standard, ok := standardTolerances[name]; ok {
			return standard
		}
	}
	return slack
}

var standardTolerances = map[string]float64{
	"approx": 1e-6, "tobecloseto": 0.005, "assertalmostequal": 5e-8, "isclose": 1e-9, "assertindelta": 0.001, "assertallclose": 1e-7, "allclose": 1e-5,
}

const broadErrors = "Exception BaseException Error Throwable StandardError RuntimeException"

func errorDetail(c claim) (detail int) {
	for _, n := range append([]*syntax.Node{c.expected}, c.extra...) {
		if n != nil && !naming.Among(strings.Trim(strings.TrimSuffix(n.Text(), "class"), `.:\`), broadErrors) {
			detail++
		}
	}
	if c.expected.Is(syntax.List) && len(c.expected.Children) > 1 {
		detail--
	}
	return detail
}

func (r *reader) value(n *syntax.Node) *Value { return r.file.value(boundNode{n, r.in}, 0) }

// joined is the value of several arguments together.
func (r *reader) joined(nodes []*syntax.Node) *Value {
	all := *r.value(nodes[0])
	for _, n := range nodes[1:] {
		v := r.value(n)
		all.Written, all.Deep, all.Shape = mix(all.Written, v.Written), mix(all.Deep, v.Deep), mix(all.Shape, v.Shape)
		all.Literals, all.Names = append(slices.Clip(all.Literals), v.Literals...), append(slices.Clip(all.Names), v.Names...)
		all.Constant, all.Open, all.Wildcards = all.Constant && v.Constant, all.Open || v.Open, all.Wildcards+v.Wildcards
	}
	return &all
}

func (r *reader) follow(n *syntax.Node) *syntax.Node { return r.file.follow(boundNode{n, r.in}).node }

func (r *reader) number(n *syntax.Node) (float64, bool) { return numberOf(r.follow(n)) }

// isData reports whether n is written-out data, or is named as the expected side.
func (r *reader) isData(n *syntax.Node) bool {
	if n == nil {
		return false
	}
	if _, literal := literalOf(n); literal || hasPrefix(fold(n.Name()), "want expected approx") {
		return true
	}
	return r.value(n).Constant && len(r.value(n).Literals) > 0 || n.Is(syntax.List, syntax.Map, syntax.String)
}

func tail(nodes []*syntax.Node) []*syntax.Node { return nodes[min(1, len(nodes)):] }

func at(nodes []*syntax.Node, i int) *syntax.Node {
	if i < len(nodes) {
		return nodes[i]
	}
	return nil
}
