package syntax

import (
	"strconv"
	"strings"
)

// Canonical returns a form of n that is equal for two nodes that differ only in
// layout, comments, quote style, trailing commas, optional semicolons and
// redundant parentheses. It is for comparing, not for showing.
func (n *Node) Canonical() string { return n.canonical(nil) }

// Shape is like Canonical, but also ignores the names of the parameters and
// locals of the outermost function around n, or of those declared within n.
// Any name that is assigned there counts as a local. They are told apart by their
// first use within n, so a-b and b-a differ only if n also holds their declarations.
func (n *Node) Shape() string {
	if n == nil {
		return ""
	}
	scope := n
	for p := range n.Ancestors() {
		if p.Kind == Function {
			scope = p
		}
	}
	if scope.Kind != Function {
		return n.canonical(localsOf(scope))
	}
	locals, ok := n.file.locals.Load(scope)
	if !ok {
		locals, _ = n.file.locals.LoadOrStore(scope, localsOf(scope))
	}
	return n.canonical(locals.(map[string]bool))
}

func (n *Node) canonical(locals map[string]bool) string {
	if n == nil {
		return ""
	}
	w := canonicalWriter{locals: locals, numbers: map[string]int{}}
	w.write(n)
	return w.String()
}

type canonicalWriter struct {
	strings.Builder
	locals  map[string]bool
	numbers map[string]int
}

func (w *canonicalWriter) write(n *Node) {
	if len(n.Children) == 0 && n.Is(Identifier, Number, Bool, String) {
		w.WriteString(n.Op)
		w.WriteString(n.words)
		w.writeLeaf(n)
	} else {
		w.writeBranch(n)
	}
}

func (w *canonicalWriter) writeLeaf(n *Node) {
	if n.words != "" {
		w.WriteByte(':')
	}
	switch {
	case n.Kind == Identifier && w.locals[n.Value] && n.isVariable():
		if w.numbers[n.Value] == 0 {
			w.numbers[n.Value] = len(w.numbers) + 1
		}
		w.WriteString("%" + strconv.Itoa(w.numbers[n.Value]))
	case n.Kind == String:
		w.WriteString(strconv.Quote(n.Value))
	default:
		w.WriteString(n.Value)
	}
}

func (w *canonicalWriter) writeBranch(n *Node) {
	w.WriteByte('(')
	if n.Kind == Other {
		w.WriteString(n.Type)
	} else {
		w.WriteByte('0' + byte(n.Kind))
	}
	if n.Negated {
		w.WriteByte('!')
	}
	w.WriteString(n.Op)
	w.WriteString(n.words)
	if n.Value != "" && len(n.Children) == 0 {
		w.WriteString(strconv.Quote(n.Value))
	}
	for _, c := range n.Children {
		if c.Role == Arguments && len(c.Children) == 0 {
			continue // Ruby's f and f() are one call
		}
		w.WriteByte(' ')
		if c.Role != NoRole {
			w.WriteByte('a' + byte(c.Role))
			w.WriteByte(':')
		}
		w.write(c)
	}
	w.WriteByte(')')
}

// isVariable tells an Identifier that may name a variable from a field's name or a keyword argument's.
func (n *Node) isVariable() bool {
	switch n.Role {
	case Name:
		return !n.Parent.Is(Member, Function, Class)
	case Key:
		return !n.Parent.Is(Pair) || n.Parent.Parent.Is(Map) && n.Traits().ComputedKeys
	}
	return true
}

func localsOf(scope *Node) map[string]bool {
	locals := map[string]bool{}
	for n := range scope.Walk() {
		switch n.Kind {
		case Parameter, Catch:
			bind(n.Child(Name), locals)
		case Assign, Loop:
			bind(n.Child(Left), locals)
		}
	}
	return locals
}

// bind notes the variables that a pattern declares.
func bind(pattern *Node, locals map[string]bool) {
	switch {
	case pattern.Is(Identifier):
		outlives := pattern.Form == InstanceVariable || pattern.Form == SharedVariable || pattern.Form == Constant
		if pattern.isVariable() && !outlives {
			locals[pattern.Value] = true
		}
	case pattern.Is(List, Map, Pair, Other):
		for _, c := range pattern.Children {
			bind(c, locals)
		}
	}
}
