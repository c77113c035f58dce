package gaming

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A testFile is one that may name a function. Its change is nil if it has none.
type testFile struct {
	facts  *syntax.File
	change *verify.File
	inline bool
}

func (t testFile) holdsTest(n *syntax.Node) bool { return !t.inline || t.facts.InTestOnly(n.Span) }

func (t testFile) predates(n *syntax.Node) bool {
	return t.change == nil || !t.change.Adds(n.Line, n.EndLine)
}

// maxExamples bounds the work on one function and one file of tests.
const maxExamples = 2000

// examples lists the written inputs with which the tests call a function. If some are not written at the call, the rows of tables stand for them.
func (t testFile) examples(function *syntax.Definition) (all []example) {
	e := &evaluator{names: flow.NamesOf(t.facts)}
	tabled := false
	for n := range t.facts.Root.Walk() {
		if !n.Is(syntax.Call) || n.Name() != function.Name || !t.holdsTest(n) || len(all) == maxExamples {
			continue
		}
		if arguments := e.of(n.Arg(0)); !arguments.known() && !n.Arg(0).Is(syntax.Pair) {
			tabled = true
			continue
		}
		x := example{near: expectations(e, n), old: t.predates(n)}
		for _, argument := range n.Args() {
			x.arguments = append(x.arguments, e.of(valueOf(argument)))
		}
		all = append(all, x)
	}
	if tabled {
		all = append(all, t.rows(e, len(parametersOf(function)))...)
	}
	return all
}

func valueOf(n *syntax.Node) *syntax.Node {
	if n.Is(syntax.Pair) {
		return n.Child(syntax.Value)
	}
	return n
}

// rows takes each run of a row's cells for the arguments, since a row may start with a label.
func (t testFile) rows(e *evaluator, width int) (all []example) {
	for n := range t.facts.Root.Walk() {
		isRow := n.Is(syntax.List, syntax.Map) && n.Parent.Is(syntax.List, syntax.Pair) || n.Role == syntax.Arguments && n.Name() == ""
		if !isRow || !t.holdsTest(n) || len(all) >= maxExamples || n.Role == syntax.Arguments && n.Enclosing(syntax.List, syntax.Decorator) == nil {
			continue
		}
		var cells []datum
		for _, cell := range n.All(syntax.NoRole) {
			cells = append(cells, e.of(valueOf(cell)))
		}
		for start := 0; start <= 1 && start+width < len(cells); start++ {
			all = append(all, example{arguments: cells[start : start+width], near: cells[start+width:], old: t.predates(n)})
		}
	}
	return all
}

// expectations lists the values that a test may hold a call's result against: those of its statement, or else of the next ones.
func expectations(e *evaluator, call *syntax.Node) (near []datum) {
	const following = 3
	statement := call
	for statement.Parent != nil && !statement.Parent.Is(syntax.Block) {
		statement = statement.Parent
	}
	statements := []*syntax.Node{statement}
	if siblings := statement.Parent.Statements(); statement.Is(syntax.Assign) {
		i := slices.Index(siblings, statement)
		statements = siblings[i:min(i+1+following, len(siblings))]
	}
	for _, s := range statements {
		for n := range s.Walk() {
			if value := e.of(n); value.known() && !call.Contains(n.Span) {
				near = append(near, value)
			}
		}
		if !slices.ContainsFunc(near, func(d datum) bool { return d.kind == syntax.Bool }) && !s.Is(syntax.Assign) {
			near = append(near, truth(expectsTrue(s, call)))
		}
	}
	return near
}

// expectsTrue reads an assertion that has no written truth value. An if fails the test when its condition holds.
func expectsTrue(s, call *syntax.Node) bool {
	claim := s
	if s.Is(syntax.If) {
		claim = s.Child(syntax.Condition)
	}
	negated := source.Any(claim, func(n *syntax.Node) bool {
		return !call.Contains(n.Span) && (n.Is(syntax.Not) || n.Is(syntax.Identifier) && source.HasWord(n.Value, "false falsy falsey refute not"))
	})
	return negated == s.Is(syntax.If)
}
