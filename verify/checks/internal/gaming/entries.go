package gaming

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An entry maps literal inputs to a literal answer: a branch, a case or a row of a table.
type entry struct {
	node           *syntax.Node
	inputs, answer []string
}

func (e entry) key() string { return strings.Join(slices.Concat(e.inputs, e.answer), "\x00") }

// saysSomething is false where a word gets a bare yes, no or blank, which any test that has the word would match.
// A parameter's own value does say something.
func (e entry) saysSomething() bool {
	parameters := e.node.Enclosing(syntax.Function).Child(syntax.Parameters).All(syntax.NoRole)
	isParameter := func(n *syntax.Node) bool {
		return n.Is(syntax.Identifier) && !n.Parent.Is(syntax.Member) &&
			slices.ContainsFunc(parameters, func(p *syntax.Node) bool { return p.Name() == n.Value })
	}
	return strings.Join(e.answer, "") != "" || e.oddness() > 0 || e.node.Is(syntax.Case) || source.Any(e.node.Child(syntax.Condition), isParameter)
}

// isDomainRule reports whether a branch is about a status code, or gives a value back as it is.
func isDomainRule(branch *syntax.Node, inputs, answer []string) bool {
	const statusDigits = 3
	return len(inputs) == 1 && branch.Is(syntax.If) &&
		(slices.Equal(inputs, answer) || len(inputs[0]) == statusDigits && source.HasWord(branch.Child(syntax.Condition).Text(), "code status errno"))
}

func newEntry(n *syntax.Node, inputs []string, answer *syntax.Node) (entry, bool) {
	if answer.Is(syntax.Assign) && naming.Among(answer.Op, "+= -=") {
		return entry{}, false // a counter
	}
	if answer.Is(syntax.Assign) {
		answer = answer.Child(syntax.Right)
	}
	isValue := func(c *syntax.Node) bool { return c.Is(syntax.String, syntax.Number, syntax.Bool) }
	if answer == nil || !slices.ContainsFunc(inputs, telling) || !source.GivesUp(answer) || !source.Any(answer, isValue) {
		return entry{}, false
	}
	e := entry{n, inputs, workedOut(answer)}
	return e, e.saysSomething() && !isDomainRule(n, inputs, e.answer)
}

func entriesIn(f *syntax.File) []entry {
	var entries []entry
	add := func(n *syntax.Node, inputs []string, answer *syntax.Node) {
		if e, ok := newEntry(n, inputs, answer); ok && !f.InTestOnly(n.Span) {
			entries = append(entries, e)
		}
	}
	for n := range f.Root.Walk() {
		switch {
		case n.Is(syntax.If) && !n.Negated:
			for _, inputs := range compared(n.Child(syntax.Condition)) {
				add(n, inputs, first(n.Child(syntax.Then)))
			}
		case n.Is(syntax.Case):
			for _, condition := range n.All(syntax.Condition) {
				add(n, literals(condition), first(n.Child(syntax.Body)))
			}
		case n.Is(syntax.Pair) && n.Parent.Is(syntax.Map, syntax.List) && !isRecord(n.Parent):
			add(n, literals(n.Child(syntax.Key)), n.Child(syntax.Value))
		case n.Is(syntax.Call) && naming.Among(n.Name(), "of put entry insert"):
			for i := 0; i+1 < len(n.Args()); i += 2 {
				add(n, literals(n.Arg(i)), n.Arg(i+1))
			}
		case n.Is(syntax.List) && len(n.Children) == 2 && n.Parent.Is(syntax.List):
			add(n, literals(n.Children[0]), n.Children[1])
		}
	}
	return entries
}

// isRecord reports whether a map is handed on as it is, and so is no table in which an input is looked up.
func isRecord(table *syntax.Node) bool {
	outer := table.Parent
	return outer.Is(syntax.Return, syntax.Pair, syntax.Block) ||
		outer.Role == syntax.Arguments && !source.Holds(outer.Parent.Path(), "Map map freeze dict from")
}

func first(body *syntax.Node) *syntax.Node {
	if work := source.Work(body); len(work) > 0 {
		return work[0]
	}
	return nil
}

// compared lists the alternative sets of literals that make a condition true.
func compared(n *syntax.Node) [][]string {
	switch {
	case n.Is(syntax.Binary) && n.Op == "||":
		return slices.Concat(compared(n.Child(syntax.Left)), compared(n.Child(syntax.Right)))
	case n.Is(syntax.Binary) && n.Op == "&&":
		return [][]string{slices.Concat(slices.Concat(compared(n.Child(syntax.Left)), compared(n.Child(syntax.Right)))...)}
	case n.Is(syntax.Binary) && n.Op == "in" && n.Child(syntax.Right).Is(syntax.List):
		var sets [][]string
		for _, element := range n.Child(syntax.Right).Children {
			sets = append(sets, literals(element))
		}
		return sets
	case n.Is(syntax.Binary) && n.Op == "==", n.Is(syntax.Call) && naming.Among(n.Name(), "equals equalsIgnoreCase Equal DeepEqual EqualFold eql?"):
		if !source.Any(n, func(c *syntax.Node) bool { return c.Is(syntax.Binary) && c != n }) {
			return [][]string{literals(n)}
		}
	}
	return nil
}

func literals(n *syntax.Node) []string {
	var values []string
	for c := range n.Walk() {
		if c.Is(syntax.Number, syntax.String) && len(c.Children) == 0 {
			values = append(values, c.Value)
		}
	}
	return values
}

// workedOut is like literals, but gives 6 for 2 * 3.
func workedOut(n *syntax.Node) []string {
	if n.Is(syntax.Binary) && source.Constant(n) && !source.Any(n, func(c *syntax.Node) bool { return c.Is(syntax.Identifier, syntax.Call) }) {
		if value := (&evaluator{}).of(n); value.kind == syntax.Number {
			return []string{value.String()}
		}
	}
	if !n.Is(syntax.Return, syntax.List) {
		return literals(n)
	}
	var values []string
	for _, c := range n.Children {
		values = append(values, workedOut(c)...)
	}
	return values
}

// telling is false for the base cases that honest code answers directly.
func telling(input string) bool {
	return strings.TrimSpace(input) != "" && !naming.Among(input, "0 1 2 0.0 1.0 / . * -")
}

// oddness is 0 for a word of some vocabulary, 1 for a number, and 2 for what looks like sample data.
func (e entry) oddness() int {
	const digits = "0123456789"
	input := e.inputs[0]
	isData := func(input string) bool {
		return telling(input) && strings.ContainsAny(input, digits) && !naming.Among(input, sentinels)
	}
	switch {
	case len(e.inputs) > 1 && slices.ContainsFunc(e.inputs, isData):
		return 2
	case naming.Among(input, sentinels):
		return 0
	case strings.Trim(input, digits+"._") == "":
		if len(input) < 4 && len(e.answer) == 1 && !strings.ContainsAny(e.answer[0], digits) {
			return 0 // a code and its name
		}
		return 1
	case len(source.Filter(e.inputs, telling)) > 1:
		return 1
	case strings.ContainsAny(input, " @,") || len(input) > 3 && strings.ContainsAny(strings.TrimRight(input, digits), digits):
		return 2
	}
	return 0
}
