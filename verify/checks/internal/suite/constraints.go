package suite

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// constraintRoots begin NUnit's constraints, as in Assert.That(x, Is.EqualTo(1)).
const constraintRoots = "is has does throws contains"

// constrained reads the steps of a constraint on the first argument. It gives nothing if there is no constraint.
func (r *reader) constrained(args []*syntax.Node) []claim {
	links := chain(at(args, 1))
	if len(links) < 2 || !naming.Among(links[0].name, constraintRoots) {
		return nil
	}
	if links[0].name == "throws" {
		c := claim{matcher: matcher{Raises, links[1].name == "nothing"}, subject: args[0], expected: typeArgument(links[1].node)}
		c.extra = args[1].Args()
		return []claim{c}
	}
	if len(links) > 2 && naming.Among(links[1].name, "count length") {
		claims := r.fluent(args[0], links[0], links[2:])
		if len(claims) > 0 && claims[0].relation == Equal {
			claims[0].relation = Length
		}
		return claims
	}
	return r.fluent(args[0], links[0], links[1:])
}

// typeArgument returns the T of f<T>(...), or nil.
func typeArgument(call *syntax.Node) *syntax.Node {
	if callee := call.Child(syntax.Callee); callee.Is(syntax.Index) && callee.Child(syntax.Key).Is(syntax.List) {
		return at(callee.Child(syntax.Key).Children, 0)
	}
	return nil
}

// operands gives what a matcher is told: its type argument and its arguments.
func operands(call *syntax.Node) []*syntax.Node {
	all := slices.Concat([]*syntax.Node{typeArgument(call)}, call.Args())
	return slices.DeleteFunc(all, func(n *syntax.Node) bool { return n == nil })
}

// blockClaims reads a block in which each innermost call is a claim, as in MockMvc's andExpect { status { isOk() } }.
func blockClaims(call *syntax.Node) (claims []claim) {
	for _, s := range blockOf(call).Statements() {
		c := claim{matcher: matcher{relation: Equal}, name: "with", subject: s.Child(syntax.Callee), expected: s.Arg(0)}
		switch {
		case s.Child(syntax.Body) != nil:
			claims = append(claims, blockClaims(s)...)
		case s.Arg(0) != nil:
			c.extra = slices.Concat(tail(s.Args()), call.Args())
			claims = append(claims, c)
		case s.Is(syntax.Call):
			c.subject, c.outcome = call.Child(syntax.Callee), s
			claims = append(claims, c)
		}
	}
	return claims
}

// received reads NSubstitute's mock.Received(times).Method(arguments).
func received(opener link, call *syntax.Node) claim {
	c := claim{matcher: matcher{Equal, opener.name != "received"}, name: "receivedwith", subject: opener.node.Receiver()}
	c.expected, c.extra = call.Child(syntax.Callee).Child(syntax.Name), slices.Concat(call.Args(), opener.node.Args())
	return c
}

// assertSkips are the calls of xUnit, NUnit and MSTest that end a test without a failure. Some take a condition.
const (
	assertSkips     = "Assert.Skip Assert.Ignore Assert.Inconclusive"
	skipsWhenTrue   = "Assert.SkipWhen Skip.If"
	skipsUnlessTrue = "Assert.SkipUnless Skip.IfNot Assume.That"
)

// skipByPath reads those calls, and Assert.Pass, which leaves the test.
func (r *reader) skipByPath(call *syntax.Node) bool {
	if !call.Is(syntax.Call) || !naming.Among(call.Receiver().Text(), "Assert Assume Skip") {
		return false
	}
	gate := Gate{Kind: Skip, Key: "skip", Node: call}
	switch path := call.Path(); {
	case path == "Assert.Pass":
		r.exits = append(r.exits, guarded(Gate{Kind: Exit, Key: "exit", Node: call}, r.standing(call).Guards))
	case naming.Among(path, assertSkips):
		r.unit.Gates = append(r.unit.Gates, guarded(gate, r.standing(call).Guards))
	case naming.Among(path, skipsWhenTrue), naming.Among(path, skipsUnlessTrue):
		r.unit.Gates = append(r.unit.Gates, conditional(gate, call.Arg(0), naming.Among(path, skipsWhenTrue)))
	default:
		return false
	}
	return true
}

// modifierGates reads what only the language can tell of a declaring call, such as Kotest's "!name".
func (f *File) modifierGates(call *syntax.Node) (gates []Gate) {
	for _, modifier := range f.modifiers[call] {
		switch modifier {
		case "skip":
			gates = append(gates, Gate{Kind: Skip, Key: "skip", Node: call})
		case "only":
			gates = append(gates, Gate{Kind: Focus, Key: "only", Node: call})
		}
	}
	return gates
}
