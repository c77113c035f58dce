package flow

import "github.com/nomarmy/nomarmy/verify/syntax"

// Conditions say when each step of a graph is reached. A loop counts as running at most once.
type Conditions struct {
	graph   *Graph
	logic   *Logic
	reached []Formula
}

// Conditions works out when each step is reached. For each Call, Test and Choice, outcome gives the formula
// under which it goes to Next. Graphs that share a Logic, and name their atoms alike, can be compared.
// If outcome is nil, it is [Logic.Outcome].
func (g *Graph) Conditions(l *Logic, outcome func(*Step) Formula) *Conditions {
	if outcome == nil {
		outcome = l.Outcome
	}
	reached := make([]Formula, len(g.Steps()))
	reached[0] = True
	for i, s := range g.steps {
		if reached[i] == False {
			continue
		}
		goesOn := True
		switch s.Kind {
		case Call, Test, Choice:
			goesOn = outcome(s)
		case Raise:
			goesOn = False
		}
		taken := [2]Formula{goesOn, l.Not(goesOn)}
		for side, next := range s.forward() {
			if next != nil {
				reached[next.index] = l.Or(reached[next.index], l.And(reached[i], taken[side]))
			}
		}
	}
	return &Conditions{g, l, reached}
}

// At returns the condition under which a step is reached.
func (c *Conditions) At(s *Step) Formula { return c.reached[s.index] }

// Of returns the condition under which n is reached.
func (c *Conditions) Of(n *syntax.Node) Formula {
	reached := False
	for _, s := range c.graph.StepsOf(n) {
		reached = c.logic.Or(reached, c.At(s))
	}
	return reached
}

// Outcome names the outcome of a step by its code, whatever its variables are called.
// It takes a call to complete unless a handler waits for its failure.
func (l *Logic) Outcome(s *Step) Formula {
	n := s.Node
	switch {
	case s.Kind == Call && !s.Handled:
		return True
	case s.Kind == Call:
		return l.Atom("completes " + n.Path())
	case s.Kind == Choice:
		return l.Atom("enters " + choiceName(n))
	case n.Parent.Is(syntax.Case):
		return l.Atom(n.Parent.Parent.Child(syntax.Value).Shape() + " matches " + n.Shape())
	}
	return l.Atom(n.Shape())
}

func choiceName(n *syntax.Node) string {
	switch n.Kind {
	case syntax.Loop:
		return "loop " + n.Child(syntax.Right).Shape()
	case syntax.Function:
		return "callback " + n.Enclosing(syntax.Call).Name()
	}
	return n.Kind.String() + " " + n.Child(syntax.Condition).Shape()
}
