package flow

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Reachable reports whether n can run.
func (g *Graph) Reachable(n *syntax.Node) bool {
	return slices.ContainsFunc(g.StepsOf(n), (*Step).Live)
}

// Dominates reports whether b can run, but only after a has been reached.
func (g *Graph) Dominates(a, b *syntax.Node) bool {
	return g.Reachable(b) && !g.connects(g.Steps()[:1], g.StepsOf(b), g.StepsOf(a))
}

// Reaches reports whether b can run after a.
func (g *Graph) Reaches(a, b *syntax.Node) bool {
	var after []*Step
	for _, s := range g.StepsOf(a) {
		if s.live {
			after = append(after, s.Next, s.Else)
		}
	}
	return g.connects(after, g.StepsOf(b), nil)
}

// AlwaysRuns reports whether every path that ends without a failure passes one of the nodes.
func (g *Graph) AlwaysRuns(nodes ...*syntax.Node) bool {
	var avoided []*Step
	for _, n := range nodes {
		avoided = append(avoided, g.StepsOf(n)...)
	}
	return slices.ContainsFunc(avoided, (*Step).Live) && !g.connects(g.Steps()[:1], []*Step{g.returned}, avoided)
}

// FailureEscapes reports whether the function cannot end normally once the Call, Throw or Assert n has failed.
func (g *Graph) FailureEscapes(n *syntax.Node) bool {
	var failed []*Step
	for _, s := range g.StepsOf(n) {
		if s.Kind == Call || s.Kind == Raise {
			failed = append(failed, s.Else)
		}
	}
	return !g.connects(failed, []*Step{g.returned}, nil)
}

// Results lists the expressions that the function can give as its value, with or without a return.
// Where it gives several at once, the first stands for all.
func (g *Graph) Results() []*syntax.Node {
	var results []*syntax.Node
	for _, s := range g.Steps() {
		if s.Kind == Result && s.live {
			results = append(results, s.Node)
		}
	}
	return results
}

// A Fact is the outcome of a Test or a Choice.
type Fact struct {
	Step  *Step
	Holds bool
}

// Facts lists the outcomes that every path to n shares, the earliest first. Those of the code
// before n count too: after "if a: return", a is false. For "a or b", use [Graph.Conditions].
func (g *Graph) Facts(n *syntax.Node) []Fact {
	var at *Step
	for _, s := range g.StepsOf(n) {
		if s.live {
			at = commonDominator(at, s)
		}
	}
	var facts []Fact
	for ; at != nil && at.dominator != nil; at = at.dominator {
		if fork := at.dominator; at.entries == 1 && (fork.Kind == Test || fork.Kind == Choice) {
			facts = append(facts, Fact{fork, fork.Next == at})
		}
	}
	slices.Reverse(facts)
	return facts
}

// connects reports whether a path leads from one of the steps to one of the targets, and passes none of the avoided.
func (g *Graph) connects(from, targets, avoided []*Step) bool {
	seen := make([]bool, len(g.steps))
	for _, s := range avoided {
		seen[s.index] = true
	}
	for pending := slices.Clone(from); len(pending) > 0; {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if s == nil || seen[s.index] {
			continue
		}
		if slices.Contains(targets, s) {
			return true
		}
		seen[s.index] = true
		pending = append(pending, s.Next, s.Else)
	}
	return false
}
