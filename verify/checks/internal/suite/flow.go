package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// branch reads an if. One whose branch fails the test is itself an assertion.
func (r *reader) branch(n *syntax.Node, f flow) {
	condition, then, otherwise := n.Child(syntax.Condition), n.Child(syntax.Then), n.Child(syntax.Else)
	before := len(r.unit.Assertions)
	for _, c := range n.Children {
		if c != then && c != otherwise {
			r.walk(c, f)
		}
	}
	asserted := len(r.unit.Assertions) > before
	for _, arm := range []*syntax.Node{then, otherwise} {
		if arm == nil {
			continue
		}
		taken, inner := (arm == then) != n.Negated, f
		switch {
		case condition == nil:
		case isConstantly(condition, !taken):
			inner = f.mute("its branch is never taken")
		case !asserted && !isConstantly(condition, taken):
			inner.guards = append(slices.Clip(f.guards), condition)
		}
		if condition != nil && r.failsTest(arm) {
			r.note(n, flow{inner.muted, f.guards}, r.condition(condition, taken)...)
		}
		r.walk(arm, inner)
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

// try reads a try. With a failure at the end of its body, it expects an error.
func (r *reader) try(n *syntax.Node, f flow) {
	body, inner := n.Child(syntax.Body), f
	expectsError := slices.ContainsFunc(append(slices.Clip(body.Statements()), n.Child(syntax.Else).Statements()...), r.fails)
	for _, c := range n.Children {
		switch {
		case !c.Is(syntax.Catch):
		case expectsError:
			r.note(n, f, claim{matcher: matcher{relation: Raises}, subject: body, expected: c.Child(syntax.Condition)})
		case !r.reports(c):
			inner = f.mute("a handler catches its failure and drops it")
		}
	}
	for _, c := range n.Children {
		if c == body {
			r.walk(c, inner)
		} else {
			r.walk(c, f)
		}
	}
}

// reports tells whether an error handler passes the failure on.
func (r *reader) reports(handler *syntax.Node) bool {
	for n := range handler.Walk() {
		if r.fails(n) || n.Is(syntax.Assert) || n.Is(syntax.Call, syntax.Identifier) && naming.Among(n.Name(), "done reject raise next exit append push add") ||
			n.Is(syntax.Call) && len(r.claims(n)) > 0 {
			return true
		}
	}
	return false
}

// discarding mutes what stands within promise.catch(() => {}), an unread catch_unwind, or a timer that nothing waits for.
func (r *reader) discarding(call *syntax.Node, f flow) flow {
	switch call.Name() {
	case "catch":
		if handler := blockOf(call); handler != nil && !mentionsFailure(handler.Text()) {
			return f.mute("a handler catches its failure and drops it")
		}
	case "setTimeout", "setImmediate":
		test := r.unit.Body.Enclosing(syntax.Function)
		if r.unit.Kind == Test && call.Parent == r.unit.Body && len(test.Child(syntax.Parameters).All(syntax.NoRole)) == 0 &&
			at(r.unit.Body.Children, len(r.unit.Body.Children)-1) == call {
			return f.mute("it runs after the test has ended")
		}
	case "catch_unwind":
		if call.Parent.Is(syntax.Block) || call.Parent.Is(syntax.Assign) && len(strings.Trim(call.Parent.Child(syntax.Left).Text(), "_")) == 0 || call.Parent.Name() == "ok" {
			return f.mute("its panic is caught and dropped")
		}
	}
	return f
}

func mentionsFailure(code string) bool {
	return slices.ContainsFunc([]string{"throw", "done", "fail", "reject", "expect", "assert", "exit"}, func(word string) bool { return strings.Contains(code, word) })
}

// closure mutes a function that a test declares and never mentions again.
func (r *reader) closure(n *syntax.Node, f flow) flow {
	name := n.Name()
	if n.Parent.Is(syntax.Assign) {
		name = n.Parent.Child(syntax.Left).Text()
	} else if !n.Parent.Is(syntax.Block) {
		return f
	}
	unused := name == "_" || !strings.ContainsAny(name, ".[") && name != "" && r.file.of(n).mentions(strings.TrimPrefix(name, "$")) == 1
	if r.unit.Kind == Test && r.in == nil && len(n.Decorators()) == 0 && unused {
		return f.mute("it stands in a function that is never called")
	}
	return f
}

// exit notes a return, continue or break that leaves with nothing checked.
func (r *reader) exit(n *syntax.Node, f flow) {
	if r.unit.Kind == Rest || !r.leavesTest(n) {
		return
	}
	if len(f.guards) > 0 && len(r.unit.Assertions) > 0 {
		last := r.unit.Assertions[len(r.unit.Assertions)-1]
		// The branch has made its own claim, or handles what the last one allowed for.
		if branch := n.Enclosing(syntax.If); branch == nil || branch.Contains(last.Site.Span) || branch.Contains(last.Node.Span) || last.Node.Is(syntax.If) && last.Relation != Null &&
			strings.Contains(last.Node.Child(syntax.Condition).Text(), f.guards[len(f.guards)-1].Text()) {
			return
		}
	}
	gate := guarded(Gate{Kind: Exit, Key: "exit", Node: n}, f)
	if len(f.guards) == 0 {
		switch around := n.Enclosing(syntax.Catch, syntax.Case, syntax.If, syntax.Function); {
		case around.Is(syntax.Catch):
			gate.Key, gate.Conditional = "exit on error", true
		case around.Is(syntax.Case), around.Is(syntax.If) && !isConstantly(around.Child(syntax.Condition), !around.Negated):
			return
		}
	}
	r.exits = append(r.exits, gate)
}

// leavesTest tells an exit from the test or its loop from one that only ends a callback or a case.
func (r *reader) leavesTest(n *syntax.Node) bool {
	if n.Is(syntax.Break) && !n.Enclosing(syntax.Loop, syntax.Switch).Is(syntax.Loop) {
		return false
	}
	if !n.Is(syntax.Return) {
		loop := n.Enclosing(syntax.Loop)
		return loop == nil || loop.Child(syntax.Right) != nil && mentionsFailure(strings.ToLower(loop.File().Source[n.End:loop.End])+goFailure(loop, n))
	}
	result := at(n.Children, 0)
	return result == nil || result.Is(syntax.Null, syntax.Bool) && r.unit.Kind == Test && r.in == nil || naming.Among(result.Name(), "Ok done resolve")
}

// goFailure lets Go's ways to fail count as a mention of failure.
func goFailure(loop, after *syntax.Node) string {
	rest := loop.File().Source[after.End:loop.End]
	if strings.Contains(rest, "t.") || strings.Contains(rest, "require.") {
		return "fail"
	}
	return ""
}
