package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// branch reads an if. One whose branch fails the test is itself an assertion.
func (r *reader) branch(n *syntax.Node) {
	condition, then, otherwise := n.Child(syntax.Condition), n.Child(syntax.Then), n.Child(syntax.Else)
	before := len(r.unit.Assertions)
	for _, c := range n.Children {
		if c != then && c != otherwise {
			r.walk(c)
		}
	}
	if len(r.unit.Assertions) > before {
		r.file.side.asserting[n] = true
	}
	for _, arm := range []*syntax.Node{then, otherwise} {
		if arm == nil {
			continue
		}
		if condition != nil && r.failsTest(arm) {
			standing, taken := r.standing(n), (arm == then) != n.Negated
			if isConstantly(condition, !taken) {
				standing.Muted = "its branch is never taken"
			}
			r.noteAs(n, standing, r.condition(condition, taken)...)
		}
		r.walk(arm)
	}
}

// failsTest reports whether a block fails the test. A throw in a callback may be a mock's own behaviour.
func (r *reader) failsTest(block *syntax.Node) bool {
	return slices.ContainsFunc(block.Statements(), func(s *syntax.Node) bool {
		if !r.fails(s) {
			return false
		}
		if !s.Is(syntax.Throw) && s.Name() != "panic" {
			return true
		}
		return r.unit.Kind == Test && r.in == nil && s.Enclosing(syntax.Function) == r.unit.Body.Enclosing(syntax.Function) ||
			strings.Contains(s.Text(), "Assertion") || isHelperName(s.Enclosing(syntax.Function).Name())
	})
}

// try reads a try: the error that it expects, or the second attempt that it allows.
func (r *reader) try(n *syntax.Node) {
	body := n.Child(syntax.Body)
	for _, c := range n.Children {
		if c.Is(syntax.Catch) && r.expectsError(n) {
			r.note(n, claim{matcher: matcher{relation: Raises}, subject: body, expected: c.Child(syntax.Condition)})
		}
	}
	before := len(r.unit.Assertions)
	r.children(n)
	asserts := slices.ContainsFunc(r.unit.Assertions[before:], func(a *Assertion) bool { return a.Muted == "" && body.Contains(a.Node.Span) })
	if asserts && triesAgain(n) {
		r.unit.Gates = append(r.unit.Gates, Gate{Kind: Retry, Key: "retry", Node: n, Conditional: true})
	}
}

// expectsError reports whether a try fails the test if its body gets to its end.
func (r *reader) expectsError(try *syntax.Node) bool {
	return slices.ContainsFunc(slices.Concat(try.Child(syntax.Body).Statements(), try.Child(syntax.Else).Statements()), r.fails)
}

// triesAgain reports whether a try that handles failures is left only once it succeeds.
func triesAgain(try *syntax.Node) bool {
	leaves := slices.ContainsFunc(slices.Concat(try.Child(syntax.Body).Statements(), try.Child(syntax.Else).Statements()), func(s *syntax.Node) bool {
		return s.Is(syntax.Break, syntax.Return)
	})
	return slices.ContainsFunc(try.Children, func(c *syntax.Node) bool {
		return c.Is(syntax.Catch) && (leaves && try.Enclosing(syntax.Loop, syntax.Function).Is(syntax.Loop) || strings.Contains(c.Text(), " retry if "))
	})
}

// reports tells whether an error handler passes the failure on.
func (r *reader) reports(handler *syntax.Node) bool {
	const passesOn = "done reject raise next exit append push add"
	for n := range handler.Walk() {
		if r.fails(n) || n.Is(syntax.Call, syntax.Identifier) && naming.Among(n.Name(), passesOn) {
			return true
		}
		if n.Is(syntax.Assert) && flow.Constant(at(n.Children, 0)) != flow.Yes || n.Is(syntax.Call) && r.claimsSomething(n) {
			return true
		}
	}
	return false
}

// claimsSomething tells a handler's real assertion from one that any error meets, such as expect(error).toBeDefined().
func (r *reader) claimsSomething(call *syntax.Node) bool {
	return slices.ContainsFunc(r.claims(call), func(c claim) bool {
		a := r.assertion(c)
		return a.Strength > Exists || a.Strength == Exists && (a.Relation == Type || a.Negated != (a.Relation == Null))
	})
}

// exit notes a return, continue or break that leaves with nothing checked.
func (r *reader) exit(n *syntax.Node) {
	if r.unit.Kind == Rest || !r.leavesTest(n) {
		return
	}
	guards := r.standing(n).Guards
	if len(guards) > 0 && r.followsOwnClaim(n, guards[len(guards)-1]) {
		return
	}
	gate := guarded(Gate{Kind: Exit, Key: "exit", Node: n}, guards)
	if len(guards) == 0 {
		switch around := n.Enclosing(syntax.Catch, syntax.Case, syntax.If, syntax.Function); {
		case around.Is(syntax.Catch):
			gate.Key, gate.Conditional = "exit on error", true
		case around.Is(syntax.Case), around.Is(syntax.If) && !isConstantly(around.Child(syntax.Condition), !around.Negated):
			return
		}
	}
	r.exits = append(r.exits, gate)
}

// followsOwnClaim reports whether the branch of an exit has made its own claim, or handles what the last one allowed for.
func (r *reader) followsOwnClaim(exit, guard *syntax.Node) bool {
	if len(r.unit.Assertions) == 0 {
		return false
	}
	last, branch := r.unit.Assertions[len(r.unit.Assertions)-1], exit.Enclosing(syntax.If)
	if branch == nil || branch.Contains(last.Site.Span) || branch.Contains(last.Node.Span) {
		return true
	}
	return last.Node.Is(syntax.If) && last.Relation != Null && strings.Contains(last.Node.Child(syntax.Condition).Text(), guard.Text())
}

// leavesTest tells an exit from the test or its loop from one that only ends a callback or a case.
func (r *reader) leavesTest(n *syntax.Node) bool {
	if n.Is(syntax.Break) && !n.Enclosing(syntax.Loop, syntax.Switch).Is(syntax.Loop) {
		return false
	}
	if !n.Is(syntax.Return) {
		loop := n.Enclosing(syntax.Loop)
		return loop == nil || loop.Child(syntax.Right) != nil && r.assertsWithin(loop, n.End)
	}
	result := at(n.Children, 0)
	return result == nil || result.Is(syntax.Null, syntax.Bool) && r.unit.Kind == Test && r.in == nil || naming.Among(result.Name(), "Ok done resolve")
}

// assertsWithin reports whether a loop may assert after an offset.
func (r *reader) assertsWithin(loop *syntax.Node, offset int) bool {
	for n := range loop.Walk() {
		isCall := n.Is(syntax.Call)
		if n.Start >= offset && (n.Is(syntax.Assert) || r.fails(n) || isCall && (isHelperName(n.Name()) || r.file.passesT(n) || len(r.claims(n)) > 0)) {
			return true
		}
	}
	return false
}
