package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A Standing is what lies between a node's failure and the runner.
type Standing struct {
	// Muted says why a failure would go unseen, if it would. MayFail is true if that holds only for some failures.
	Muted   string
	MayFail bool
	// Guards are the conditions under which alone it runs, the outermost first.
	Guards []*syntax.Node
	// OnError is true where it runs only if some code fails, which nothing requires.
	OnError bool
	// Filter is a part of a collection, which may be empty, for whose entries alone it runs.
	Filter *syntax.Node
}

const (
	mutedByHandler   = "a handler catches its failure and drops it"
	mutedAsExpected  = "the test now expects it to fail"
	mutedAsUncalled  = "it stands in a function that is never called"
	mutedAsUnawaited = "it is not awaited"

	// inertCalls look at a function without calling it.
	inertCalls    = "callable isinstance hasattr print str repr id type log Log Logf assertNotNull assertIsNotNone NotNil"
	timerCalls    = "setTimeout setInterval setImmediate nextTick queueMicrotask"
	filterCalls   = "filter select reject grep where takeWhile takewhile take_while dropWhile skip_while filter_map array_filter Where Filter slice take"
	assertionType = "assert expectation"
)

// standing works out how n stands in the function that is being read, and in the calls that led there.
func (r *reader) standing(n *syntax.Node) Standing {
	handled := n.Is(syntax.Call) && n.Name() == "catch"
	s, nested := r.around, handled
	var guards []*syntax.Node
	for inner := n; inner != r.root && inner.Parent != nil; inner = inner.Parent {
		outer := inner.Parent
		nested = nested || !outer.Is(syntax.Block)
		handled = handled || outer.Is(syntax.Try, syntax.With, syntax.Function)
		if guard := r.guardOf(inner); guard != nil {
			guards = append(guards, guard)
		}
		if outer.Is(syntax.With) && inner.Role == syntax.Body && slices.ContainsFunc(outer.All(syntax.Value), r.swallows) {
			s.Muted = cmp.Or(s.Muted, mutedByHandler)
		}
		s.OnError = s.OnError || inner.Is(syntax.Catch) && !r.expectsError(outer) && !source.Holds(r.root.Text(), ".assertions( hasAssertions")
		s.Filter = cmp.Or(s.Filter, r.filterOf(inner))
	}
	slices.Reverse(guards)
	s.Guards = append(slices.Clip(s.Guards), guards...)
	// Most assertions stand directly in their test, and need no graph.
	if s.Muted == "" && nested {
		s.Muted, s.MayFail = r.mutedIn(r.graph(), n, handled)
	}
	return s
}

// guardOf returns the condition under which a branch is taken. One that asserts, as in "if assert.NoError(t, err)", is none.
func (r *reader) guardOf(arm *syntax.Node) (condition *syntax.Node) {
	switch outer := arm.Parent; {
	case outer.Is(syntax.If) && (arm.Role == syntax.Then || arm.Role == syntax.Else) && !r.file.side.asserting[outer]:
		condition = outer.Child(syntax.Condition)
	case outer.Is(syntax.Binary) && arm.Role == syntax.Right && naming.Among(outer.Op, "&& ||") && outer.Parent.Is(syntax.Block):
		condition = outer.Child(syntax.Left)
	case outer.Is(syntax.Assign) && arm.Role == syntax.Else:
		condition = outer.Child(syntax.Right)
	case arm.Is(syntax.Case) && len(outer.All(syntax.NoRole)) == 1 && arm.Child(syntax.Condition) != nil:
		condition = outer.Child(syntax.Value)
	}
	if flow.Constant(condition) != flow.Unknown {
		return nil
	}
	return condition
}

// filterOf returns the collection that a loop's body goes over, if it is a filtered or sliced one.
func (r *reader) filterOf(body *syntax.Node) *syntax.Node {
	collection := collectionOf(body)
	held := r.follow(collection)
	if held.Is(syntax.Call) && naming.Among(held.Name(), filterCalls) || held != nil && held.Form == syntax.Slice ||
		held.Is(syntax.Other) && source.Mentions(held.Text(), "for") && source.Mentions(held.Text(), "if") {
		return collection
	}
	return nil
}

// collectionOf returns what the body of a loop, or the callback of a forEach, is run for.
func collectionOf(body *syntax.Node) *syntax.Node {
	if body.Role == syntax.Body && body.Parent.Is(syntax.Loop) {
		return body.Parent.Child(syntax.Right)
	}
	if call := body.Enclosing(syntax.Call); body.Is(syntax.Function) && naming.Among(fold(call.Name()), "each foreach map times") {
		return call.Receiver()
	}
	return nil
}

func (r *reader) graph() *flow.Graph {
	f := r.file.of(r.root)
	if f.graphs[r.root] == nil {
		plain := &reader{unit: r.unit, file: f, root: r.root}
		f.graphs[r.root] = flow.New(r.root, flow.Options{Names: f.names, Runs: plain.runs, Decide: f.decide, Catches: plain.catches, EnterLoops: true})
	}
	return f.graphs[r.root]
}

func (r *reader) mutedIn(g *flow.Graph, n *syntax.Node, handled bool) (reason string, mayFail bool) {
	switch {
	case !g.Complete():
	case !g.Reachable(n):
		return r.whyUnreached(g, n), false
	case handled && !g.FailureEscapes(r.failingPart(n)):
		return r.whyDropped(n)
	}
	return "", false
}

// whyUnreached gives "" for code behind an exit, which is reported as a gate.
func (r *reader) whyUnreached(g *flow.Graph, n *syntax.Node) string {
	for inner := n; inner != r.root && inner.Parent != nil; inner = inner.Parent {
		switch outer := inner.Parent; {
		case collectionOf(outer) != nil && r.file.of(n).isEmpty(collectionOf(outer)), outer.Is(syntax.Loop) && g.Reachable(outer):
			return "its loop has nothing to go over"
		case !g.Reachable(outer):
		case outer.Is(syntax.Function):
			return mutedAsUncalled
		case outer.Is(syntax.If, syntax.Binary):
			return "its branch is never taken"
		default:
			return ""
		}
	}
	return ""
}

// failingPart is the call or the statement by which a claim fails.
func (r *reader) failingPart(claim *syntax.Node) *syntax.Node {
	for n := range claim.Walk() {
		if claim.Is(syntax.If, syntax.Try) && r.fails(n) || !claim.Is(syntax.If, syntax.Try) && n.Is(syntax.Call, syntax.Assert) && n.Name() != "catch" {
			return n
		}
	}
	return claim
}

func (r *reader) whyDropped(n *syntax.Node) (reason string, mayFail bool) {
	for outer := range n.Ancestors() {
		switch call := outer.Enclosing(syntax.Call); {
		case outer.Is(syntax.With) && source.HasWord(outer.Child(syntax.Value).Text(), "raises"):
			return mutedAsExpected, false
		case outer.Is(syntax.With) && outer.Child(syntax.Value).Name() == "suppress":
			return "its failure is suppressed", !catchesAssertions(outer.Child(syntax.Value))
		case outer.Is(syntax.Try):
			return mutedByHandler, !slices.ContainsFunc(outer.Children, func(c *syntax.Node) bool { return c.Is(syntax.Catch) && catchesAssertions(c) })
		case !outer.Is(syntax.Function) || r.runs(outer) != flow.Detached:
		case call.Name() == "catch_unwind":
			return "its panic is caught and dropped", false
		case call.Name() == "runCatching":
			return mutedByHandler, false
		case r.isDetached(outer):
			return "nothing waits for its failure", false
		default:
			return "it runs after the test has ended", false
		}
	}
	return mutedByHandler, false
}

func catchesAssertions(handler *syntax.Node) bool {
	types := flow.Caught(handler)
	return len(types) == 0 || slices.ContainsFunc(types, func(name string) bool { return naming.Among(name, broadErrors) || namesAssertion(name) })
}

func namesAssertion(errorType string) bool {
	return source.Holds(strings.ToLower(errorType), assertionType)
}

// catches lets a failure through a handler that passes it on, or that is there for an error which the test expects.
func (r *reader) catches(handler, _ *syntax.Node) flow.Answer {
	switch {
	case handler.Is(syntax.Catch) && r.expectsError(handler.Parent) && !slices.ContainsFunc(flow.Caught(handler), namesAssertion):
		return flow.No
	case handler.Is(syntax.Catch) && r.reports(handler):
		return flow.No
	case handler.Name() == "catch" && (!handler.Arg(0).Is(syntax.Function) || r.reports(handler.Arg(0))):
		return flow.No
	}
	return flow.Unknown
}

// runs says how a function within a test runs. A runner sees the failure of a timer or a thread for as long as the test lasts.
func (r *reader) runs(function *syntax.Node) flow.Timing {
	call := function.Enclosing(syntax.Call, syntax.Block)
	switch name := call.Name(); {
	case r.isNeverCalled(function), collectionOf(function) != nil && r.file.isEmpty(collectionOf(function)):
		return flow.Apart
	case r.isDetached(function):
		return flow.Detached
	case !call.Is(syntax.Call) || function.Role == syntax.Callee && !call.Parent.Has("go"):
		return 0
	case name == "catch_unwind" && isDiscarded(call), name == "runCatching" && r.dropsResult(call):
		return flow.Detached
	case naming.Among(name, timerCalls+" then") && r.outlivesTest(call):
		return flow.Detached
	case name == "catch":
		return 0
	}
	return flow.Maybe
}

func isDiscarded(call *syntax.Node) bool {
	return call.Parent.Is(syntax.Block) || call.Parent.Name() == "ok" ||
		call.Parent.Is(syntax.Assign) && strings.Trim(call.Parent.Child(syntax.Left).Text(), "_") == ""
}

// dropsResult reports whether a caught failure is thrown away, after steps that at most look at it.
func (r *reader) dropsResult(call *syntax.Node) bool {
	for call.Role == syntax.Receiver && naming.Among(call.Parent.Name(), "onFailure onSuccess getOrNull") {
		call = call.Parent.Parent
		if r.reports(blockOf(call)) {
			return false
		}
	}
	return isDiscarded(call)
}

// outlivesTest reports whether a test ends with a call that nothing waits for.
func (r *reader) outlivesTest(call *syntax.Node) bool {
	body := r.unit.Body
	if r.unit.Kind != Test || call.Parent != body || at(body.Children, len(body.Children)-1) != call || isAwaited(call) {
		return false
	}
	queued := strings.HasPrefix(call.Path(), "cy.") || strings.HasPrefix(call.Path(), "browser.")
	return !queued && call.Traits().NeedsAwait && len(body.Enclosing(syntax.Function).Child(syntax.Parameters).All(syntax.NoRole)) == 0
}

// isNeverCalled reports whether a test only names a function of its own, and hands it to nothing that would call it.
func (r *reader) isNeverCalled(function *syntax.Node) bool {
	name := localName(function)
	if name == nil || len(function.Decorators()) > 0 {
		return function.Parent.Is(syntax.Block) && function.Name() == "" && !function.Traits().LastValue
	}
	v := r.file.names.Variable(name)
	if name.Text() == "_" || v == nil {
		return name.Text() == "_"
	}
	return v.Local() && !slices.ContainsFunc(r.file.names.Uses(v), func(use *syntax.Node) bool { return !isInert(use) })
}

// localName returns the name that a statement binds a function to, if any.
func localName(function *syntax.Node) *syntax.Node {
	name := function.Child(syntax.Name)
	if function.Parent.Is(syntax.Assign) {
		name = function.Parent.Child(syntax.Left)
	} else if !function.Parent.Is(syntax.Block) || function.Parent.Parent.Is(syntax.Class) {
		return nil
	}
	if !name.Is(syntax.Identifier) {
		return nil
	}
	return name
}

func isInert(use *syntax.Node) bool {
	outer := use.Parent
	switch {
	case outer.Role == syntax.Arguments && outer.Parent.Name() == "expect":
		return !source.HasWord(outer.Parent.Enclosing(syntax.Call).Name(), "throw raise") && outer.Parent.Enclosing(syntax.Call).Name() != "to"
	case outer.Role == syntax.Arguments:
		return naming.Among(outer.Parent.Name(), inertCalls)
	case outer.Is(syntax.Assign):
		return outer.Child(syntax.Left).Text() == "_"
	}
	return outer.Is(syntax.Assert) || outer.Is(syntax.Binary) && !naming.Among(outer.Op, "|| && ??") || outer.Is(syntax.Unary) && outer.Op != "&"
}

// decide settles the tests and loops that depend on a variable which is set once and used only there.
func (f *File) decide(n *syntax.Node) flow.Answer {
	switch {
	case n.Is(syntax.Loop) && f.isEmpty(n.Child(syntax.Right)):
		return flow.No
	case n.Is(syntax.Loop):
		return flow.Unknown
	case n.Is(syntax.Binary) && n.Op == "<" && n.Child(syntax.Right).Text() == "0":
		startsAtZero := n.Parent.Is(syntax.Loop) && strings.HasSuffix(strings.TrimRight(n.Parent.Child(syntax.Init).Text(), ";"), "= 0")
		if startsAtZero || measuredBy(n.Child(syntax.Left)) != nil {
			return flow.No
		}
	}
	return flow.Constant(f.onlyValue(n))
}

// onlyValue follows a variable that nothing else can change.
func (f *File) onlyValue(n *syntax.Node) *syntax.Node {
	if v := f.names.Variable(n); n.Is(syntax.Identifier) && v != nil && len(v.Bindings) == 1 && v.Bindings[0].Whole() && len(f.names.Uses(v)) == 1 {
		return v.Bindings[0].Value
	}
	return n
}

// isEmpty reports whether a collection plainly has no entries.
func (f *File) isEmpty(collection *syntax.Node) bool {
	n := f.onlyValue(collection)
	text := strings.ReplaceAll(n.Text(), " ", "")
	switch {
	case n.Is(syntax.List, syntax.Map):
		return len(n.All(syntax.NoRole)) == 0
	case n.Is(syntax.Call) && len(n.Args()) == 0 && n.Receiver() == nil:
		return naming.Among(n.Name(), "list tuple set dict vec listOf emptyList")
	}
	return naming.Among(text, `0 "" '' 0..0 0...0 List.of()`) || source.Holds(text, "range(0) range(0,0) [:0] [0:0] [..0] .slice(0,0) .take(0)")
}
