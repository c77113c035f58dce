// Package flow answers questions about the paths through one function, in every language of package syntax.
//
// A [Graph] has a [Step] for each statement, call and indivisible test. It says whether a node can run
// ([Graph.Reachable]), what must have run before it ([Graph.Dominates]), and whether its failure can be
// dropped ([Graph.FailureEscapes]). [Graph.Conditions] gives the condition under which each node is
// reached as a [Formula], so that two versions of a function can be compared by implication.
// [Names] says what a name stands for where it is used.
//
// The graph is an over-approximation: any call may fail, and any test that is not a constant may go
// either way. Callbacks and local functions are part of the graph of the function that holds them.
// Nothing is built before the first question. No type here is safe for concurrent use.
package flow

import "github.com/nomarmy/nomarmy/verify/syntax"

// A Kind says what a step does.
type Kind uint8

// The kinds of step.
const (
	// Do runs its node and goes on to Next.
	Do Kind = iota
	// Call goes to Next if its node completes, and to Else if it fails.
	Call
	// Test goes to Next if its node is true, and to Else if not. Its node holds no "and", "or" or "not".
	// A condition of a Case is true if it matches, and a let-else if its pattern does.
	Test
	// Choice goes to Next if its node is entered, and to Else if not: a loop over a collection, a callback or a handler.
	Choice
	// Repeat ends a pass of a loop. Next leaves the loop, and Else goes back to its start.
	Repeat
	// Raise always fails, and goes to Else.
	Raise
	// Result gives its node as the value of the graph's function.
	Result
	// Exit is [Graph.Returned] or [Graph.Raised].
	Exit
)

// A Step is one point of a graph. A node has several if its code is reached in several ways, as a finally block is.
type Step struct {
	Kind Kind
	Node *syntax.Node
	// Next and Else are the steps that can follow. Either may be nil.
	Next, Else *Step
	// Handled marks a Call whose failure some handler of the function may catch.
	Handled bool

	index     int
	live      bool
	entries   int // live edges into it, not counting those that repeat a loop
	dominator *Step
}

// An Answer is yes, no, or not known. Its zero value leaves the question to this package.
type Answer uint8

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

// An Ending says whether a call comes back. Its zero value leaves the question to this package.
type Ending uint8

// The endings.
const (
	// Continues is an ordinary call, which may fail.
	Continues Ending = iota + 1
	// Raises always fails, as panic and t.Fatal do.
	Raises
	// Leaves ends the function with no failure, as t.Skip does.
	Leaves
)

// A Timing says how a nested function runs. Its zero value leaves the question to this package.
type Timing uint8

// The timings.
const (
	// Once runs on the spot, and its failure is its caller's.
	Once Timing = iota + 1
	// Maybe is like Once, but may not run at all. It is the default for a callback.
	Maybe
	// Detached may run, and its failure is dropped, as in a timer.
	Detached
	// Apart is left out of the graph.
	Apart
)

// Options tell a graph what only its user knows. Any of them may be left out.
type Options struct {
	// Names are those of the function's file. Passing them saves working them out again.
	Names *Names
	// Ends says whether a call comes back.
	Ends func(call *syntax.Node) Ending
	// Runs says how a nested function runs.
	Runs func(function *syntax.Node) Timing
	// Decide gives the outcome of an indivisible test, or says whether the collection that a Loop goes over has entries.
	Decide func(testOrLoop *syntax.Node) Answer
	// Catches says whether a handler takes the failure of a Call, Throw or Assert. The handler is a Catch,
	// or a call such as suppress(E) or promise.catch(f).
	Catches func(handler, failed *syntax.Node) Answer
	// EnterLoops assumes that loops over collections, and callbacks, run at least once unless they plainly do not.
	EnterLoops bool
}

// MaxSteps bounds a graph. See [Graph.Complete].
const MaxSteps = 50_000

// A Graph is the control flow of one function.
type Graph struct {
	root    *syntax.Node
	options Options

	steps            []*Step
	byNode           map[*syntax.Node][]*Step
	returned, raised *Step
	truncated        bool
}

// New returns the graph of a Function, or of a Block such as a test's body or a file's root.
func New(root *syntax.Node, options Options) *Graph {
	if root.Is(syntax.Block) && root.Parent.Is(syntax.Function) {
		root = root.Parent
	}
	return &Graph{root: root, options: options}
}

// Steps lists the steps, the entry first. Every edge leads to a later step, but for the Else of a Repeat.
func (g *Graph) Steps() []*Step {
	if g.steps == nil {
		g.build()
		g.findDominators()
	}
	return g.steps
}

// Returned is the step at which the function has ended normally.
func (g *Graph) Returned() *Step {
	g.Steps()
	return g.returned
}

// Raised is the step at which a failure has left the function.
func (g *Graph) Raised() *Step {
	g.Steps()
	return g.raised
}

// Complete is false if the function has more than [MaxSteps] steps. The answers then mean nothing.
func (g *Graph) Complete() bool {
	g.Steps()
	return !g.truncated
}

// StepsOf returns the steps of n, or else of the nearest node around it that has any.
// There are none for code in a nested function that is never called, or that is [Apart].
func (g *Graph) StepsOf(n *syntax.Node) []*Step {
	g.Steps()
	for ; n != nil; n = n.Parent {
		if steps := g.byNode[n]; steps != nil {
			return steps
		}
		if n.Role == syntax.Body && n.Parent.Is(syntax.Function, syntax.Class) {
			break
		}
	}
	return nil
}

// Live reports whether some path from the entry leads to the step.
func (s *Step) Live() bool { return s.live }

// forward returns the steps that follow s without going round a loop.
func (s *Step) forward() [2]*Step {
	if s.Kind == Repeat {
		return [2]*Step{s.Next}
	}
	return [2]*Step{s.Next, s.Else}
}

// findDominators needs one pass, since the steps are in topological order.
func (g *Graph) findDominators() {
	g.steps[0].live = true
	for _, s := range g.steps {
		for _, next := range s.forward() {
			if next == nil || !s.live {
				continue
			}
			next.live, next.dominator = true, commonDominator(next.dominator, s)
			next.entries++
		}
	}
}

func commonDominator(a, b *Step) *Step {
	for a != nil && a != b {
		if a.index > b.index {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return b
}
