package rewrite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An Operator is a kind of mistake. The lower ones say more about the tests.
type Operator int

// The operators.
const (
	Boundary Operator = iota
	Comparison
	Logic
	Arithmetic
	Negation
	Constant
	Return
	DroppedCall
)

func (o Operator) String() string {
	return [...]string{"boundary", "comparison", "logic", "arithmetic", "negation", "constant", "return", "dropped-call"}[o]
}

// A Mutant is one small mistake in one file.
type Mutant struct {
	Operator Operator
	Line     int
	// Symbol is the definition around it, if any.
	Symbol string

	file *syntax.File
	edit edit
}

// Source returns the file with the mistake in it.
func (m Mutant) Source() []byte { return apply(m.file.Source, m.edit) }

// Variant returns the mutant as a variant of its file.
func (m Mutant) Variant() Variant { return Variant{m.file, []edit{m.edit}} }

// Offset is where in the file the mistake starts.
func (m Mutant) Offset() int { return m.edit.start }

// Diff returns the line as it is and as the mutant has it.
func (m Mutant) Diff() (before, after string) {
	source := m.file.Source
	head := source[strings.LastIndexByte(source[:m.edit.start], '\n')+1 : m.edit.start]
	tail, _, _ := strings.Cut(source[m.edit.end:], "\n")
	oneLine := func(middle string) string { return strings.Join(strings.Fields(head+middle+tail), " ") }
	return oneLine(source[m.edit.start:m.edit.end]), oneLine(m.edit.text)
}

// Mutants lists the mistakes that can be planted on the lines for which changed
// holds, in source order.
func Mutants(f *syntax.File, changed func(line int) bool) (mutants []Mutant) {
	for n := range f.Root.Walk() {
		for operator, e := range mistakes(n) {
			line := n.Line + strings.Count(f.Source[n.Start:max(e.start, n.Start)], "\n")
			if !changed(line) || e.text == f.Source[e.start:e.end] || inert(n) {
				continue
			}
			m := Mutant{Operator: operator, Line: line, file: f, edit: e}
			if d := f.DefinitionOf(n); d != nil {
				m.Symbol = d.Qualified
			}
			mutants = append(mutants, m)
		}
	}
	slices.SortFunc(mutants, func(a, b Mutant) int {
		return cmp.Or(a.edit.start-b.edit.start, int(a.Operator-b.Operator), a.edit.end-b.edit.end)
	})
	return mutants
}

// inert is true for code that no test is expected to pin down: types, decorators, tests and logging.
func inert(n *syntax.Node) bool {
	for p := n; p != nil; p = p.Parent {
		if p.Role == syntax.Annotation || p.Role == syntax.Result || p.Is(syntax.Decorator, syntax.Import) || p.Form == syntax.TypeAlias {
			return true
		}
		if parts.IsLogging(p) {
			return true
		}
	}
	return n.File().InTestOnly(n.Span) || strings.HasPrefix(n.Text(), "__name__")
}

var swaps = map[Operator]map[string]string{
	Boundary:   {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
	Comparison: {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "in": "not in", "not in": "in"},
	Logic:      {"&&": "||", "||": "&&", "and": "or", "or": "and"},
	Arithmetic: {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=", "++": "--", "--": "++"},
}

func mistakes(n *syntax.Node) map[Operator]edit {
	spelling, found := n.Traits().Spelling, map[Operator]edit{}
	switch n.Kind {
	case syntax.Binary, syntax.Assign, syntax.Unary:
		found = swappedOperators(n)
	case syntax.Number:
		if value, err := strconv.ParseInt(n.Text(), 10, 32); err == nil && !sizesBuffer(n) {
			found[Constant] = replace(n.Span, strconv.FormatInt(value+1, 10))
		} else if value, err := strconv.ParseFloat(n.Text(), 64); err == nil && strings.Contains(n.Text(), ".") {
			found[Constant] = replace(n.Span, strconv.FormatFloat(value+1, 'f', 6, 64))
		}
	case syntax.Bool:
		found[Constant] = replace(n.Span, map[bool]string{true: spelling.False, false: spelling.True}[n.Value == "true"])
	case syntax.If:
		if c := n.Child(syntax.Condition); c != nil && c.Op != "==" && c.Op != "!=" && c.Form != syntax.PatternTest {
			found[Negation] = replace(c.Span, spelling.Not+"("+c.Text()+")")
		}
	case syntax.Call:
		if n.Parent.Is(syntax.Block) && n.Enclosing(syntax.Function) != nil && !yieldsValue(n) {
			found[DroppedCall] = replace(n.Span, strings.Replace(spelling.Dropped, "%s", n.Text(), 1))
		}
	}
	if span, ok := returned(n); ok {
		if zero, ok := spelling.Zero(n.Enclosing(syntax.Function)); ok && zero != "" {
			found[Return] = replace(span, zero)
		}
	}
	return found
}

func swappedOperators(n *syntax.Node) map[Operator]edit {
	found := map[Operator]edit{}
	op := n.OpSpan()
	written := n.File().Source[op.Start:op.End]
	for operator, table := range swaps {
		if to, ok := table[written]; ok && swappable(n, written) {
			if written == "in" {
				to = n.Traits().Spelling.NotIn
			}
			found[operator] = replace(op, to)
		}
	}
	return found
}

func swappable(n *syntax.Node, written string) bool {
	switch {
	case n.Is(syntax.Unary):
		return written == "++" || written == "--"
	case written == "in":
		return n.Traits().Spelling.NotIn != ""
	case written == "+" || written == "+=" || written == "%" || written == "*":
		return !slices.ContainsFunc(n.Children, func(c *syntax.Node) bool { return c.Is(syntax.String) })
	}
	return true
}

// sizesBuffer is true for a capacity, which changes no behaviour.
func sizesBuffer(n *syntax.Node) bool {
	call := n.Enclosing(syntax.Call)
	return call.Name() == "with_capacity" || call.Name() == "make" && call.Arg(2) == n
}

// yieldsValue is true for the last expression of a Rust block or a Ruby method.
func yieldsValue(n *syntax.Node) bool {
	f := n.File()
	if !n.Parent.Is(syntax.Block) || n != n.Parent.Children[len(n.Parent.Children)-1] {
		return false
	}
	if f.Traits().SemicolonDiscards {
		return !strings.HasPrefix(f.Source[n.End:], ";")
	}
	return f.Traits().LastValue && n.Parent.Parent.Is(syntax.Function)
}

// returned gives what n hands back from its function, unless that is a plain constant.
func returned(n *syntax.Node) (syntax.Span, bool) {
	values := n.Children
	if !n.Is(syntax.Return) {
		if !yieldsValue(n) || !n.Parent.Parent.Is(syntax.Function) || n.Is(syntax.If, syntax.Switch, syntax.Loop) {
			return syntax.Span{}, false
		}
		values = []*syntax.Node{n}
	}
	computed := slices.ContainsFunc(values, func(v *syntax.Node) bool {
		return !v.Is(syntax.Null, syntax.Bool, syntax.Number) && !slices.Contains([]string{`""`, "''", "[]", "{}", "None", "Ok(())", "undefined"}, v.Text())
	})
	if !computed || n.Enclosing(syntax.Function) == nil {
		return syntax.Span{}, false
	}
	if !n.Is(syntax.Return) {
		return n.Span, true
	}
	// The values' own spans leave out the parentheses around them.
	operands := strings.TrimLeft(strings.TrimPrefix(n.Text(), "return"), " ")
	return syntax.Span{Start: n.End - len(operands), End: n.Start + len(strings.TrimSuffix(n.Text(), ";"))}, true
}
