package rewrite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Depth says how much of a change is hollowed out.
type Depth int

// The depths, in the order in which they are worth trying.
const (
	// Former takes the new functions, and gives the changed ones their old
	// bodies, so that an assertion on old behaviour notices nothing.
	Former Depth = iota
	// Changed takes the functions that are new or changed.
	Changed
	// Nonzero is Changed with another value, for tests that rightly expect zero, or crash on it.
	Nonzero
	// Added takes only the new functions, since other code may not survive
	// the loss of one that it already relied on.
	Added
	// Constants takes the new values that lie outside all functions.
	Constants
)

// Hollow returns changed with zero values in place of what it brings, or nil if
// there is nothing to take. old is nil for a new file. A body stays behind an
// early return, so that its imports and variables are still in use. origins gives the old form of each function that has one.
func Hollow(old, changed *syntax.File, depth Depth, origins map[*syntax.Node]*syntax.Node) []byte {
	var edits []edit
	switch depth {
	case Constants:
		edits = hollowConstants(old, changed)
	case Former:
		edits = slices.Concat(formerBodies(changed, origins), formerValues(old, changed))
	default:
		edits = hollowBodies(old, changed, depth)
	}
	if len(edits) == 0 {
		return nil
	}
	return apply(changed.Source, edits...)
}

func hollowBodies(old, changed *syntax.File, depth Depth) (edits []edit) {
	result := changed.Traits().Spelling.Zero
	if depth == Nonzero {
		result = changed.Traits().Spelling.Nonzero
	}
	for _, d := range changedFunctions(old, changed, depth) {
		edits = append(edits, hollowBody(d.Node, result)...)
	}
	return edits
}

func changedFunctions(old, changed *syntax.File, depth Depth) (found []*syntax.Definition) {
	before, after := functionsByName(old), functionsByName(changed)
	for _, d := range changed.Definitions {
		existed := before[d.Qualified] != nil
		if depth == Added && existed || !slices.Contains(after[d.Qualified], d) || len(differing([]*syntax.Definition{d}, before[d.Qualified])) == 0 {
			continue
		}
		// A function around a changed one is left to hand it out.
		if last := len(found) - 1; last >= 0 && found[last].Node.Contains(d.Node.Span) {
			found = found[:last]
		}
		found = append(found, d)
	}
	return found
}

func hollowBody(function *syntax.Node, result func(*syntax.Node) (string, bool)) []edit {
	body := function.Child(syntax.Body)
	zero, ok := result(function)
	statements := slices.DeleteFunc(slices.Clone(body.Statements()), (*syntax.Node).IsDocstring)
	if !ok || len(statements) == 0 {
		return nil
	}
	leave := strings.TrimSpace("return " + zero)
	switch {
	case !body.Is(syntax.Block):
		return []edit{replace(body.Span, zero)}
	case function.Traits().Spelling.Always == "":
		start := statementStart(statements[0])
		source := function.File().Source
		if margin := source[strings.LastIndexByte(source[:start], '\n')+1 : start]; strings.TrimSpace(margin) == "" {
			return []edit{{start, start, leave + "\n" + margin}}
		}
		return []edit{{start, start, leave + "; "}}
	case !strings.HasPrefix(body.Text(), "{"):
		return nil
	}
	at := body.Start + 1
	// A constructor has to call its parent's first.
	if first := statements[0]; function.Child(syntax.Result) == nil && callsConstructor(first) {
		return []edit{{first.End, first.End, map[bool]string{false: ";"}[strings.HasSuffix(first.Text(), ";")] + " " + guarded(function, leave)}}
	}
	return []edit{{at, at, " " + guarded(function, leave)}}
}

// statementStart takes in the parentheses that a node's span leaves out.
func statementStart(n *syntax.Node) int {
	before := n.File().Source[:n.Start]
	if open := strings.TrimRight(before, "( \t\r\n"); strings.Contains(before[len(open):], "(") {
		return len(open) + strings.IndexByte(before[len(open):], '(')
	}
	return n.Start
}

// guarded hides from the compiler that the rest of the body is dead.
func guarded(function *syntax.Node, statement string) string {
	return strings.Replace(function.Traits().Spelling.Always, "%s", statement, 1)
}

func hollowConstants(old, changed *syntax.File) (edits []edit) {
	known := map[string]bool{}
	for _, n := range constants(old) {
		known[n.Parent.Canonical()] = true
	}
	for _, n := range constants(changed) {
		zero := zeroLiteral(n)
		if !known[n.Parent.Canonical()] && n.Text() != zero {
			edits = append(edits, replace(n.Span, zero))
		}
	}
	return edits
}

func constants(f *syntax.File) (literals []*syntax.Node) {
	if f == nil {
		return nil
	}
	for n := range f.Root.WalkLocal() {
		if isConstant(n) && !f.InTestOnly(n.Span) {
			literals = append(literals, n)
		}
	}
	return literals
}

func isConstant(n *syntax.Node) bool {
	return n.Is(syntax.Number, syntax.String, syntax.Bool) && (n.Role == syntax.Right || n.Role == syntax.Value) &&
		n.Parent.Is(syntax.Assign, syntax.Pair) && n.Enclosing(syntax.Decorator) == nil
}

func zeroLiteral(n *syntax.Node) string {
	// A number keeps its type, which its point and its suffix may decide.
	if text := n.Text(); n.Is(syntax.Number) && !strings.ContainsAny(text, "xXoObBeE") {
		return map[bool]string{true: "0.0", false: "0"}[strings.Contains(text, ".")] + strings.TrimLeft(text, "0123456789._")
	}
	return map[syntax.Kind]string{syntax.Number: "0", syntax.String: `""`, syntax.Bool: n.Traits().Spelling.False}[n.Kind]
}
