package resolve

import (
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func (r *Resolver) identifier(src *Source, n *syntax.Node) (values []Value) {
	switch d := src.dialect; {
	case d.pathRoot != nil && n.Role == syntax.Receiver && strings.HasPrefix(src.Facts.Source[n.End:], "::") && n.Value != "Self":
		if modules := d.pathRoot(r, src, n.Value); modules != nil {
			return modules
		}
	case isSelf(n) && !d.namedReceiver:
		if self := r.ClassAround(src, n); self != nil {
			return self
		}
		return r.Eval(src, n.Enclosing(syntax.Map))
	case n.Value == "super" || n.Form == syntax.Super || n.Text() == d.parent:
		for _, class := range r.ClassAround(src, n) {
			values = append(values, r.supers(class)...)
		}
		if d.autoloads {
			return r.members(values, n.Enclosing(syntax.Function).Name())
		}
		return values
	}
	return r.inScope(src, n)
}

// inScope looks for a plain name from the innermost scope outwards.
func (r *Resolver) inScope(src *Source, n *syntax.Node) []Value {
	if values := r.local(src, n); values != nil {
		return values
	}
	if src.dialect.ImplicitSelf {
		if values := r.members(r.ClassAround(src, n), n.Value); values != nil {
			return values
		}
	}
	for scope := src.className(n); scope != "" && src.dialect.NestedScopes; scope = scope[:max(strings.LastIndex(scope, "."), 0)] {
		visible := src.dialect.ImplicitSelf || src.Bound[scope] != nil && src.Bound[scope][0].Form == syntax.Namespace
		if visible && src.Bound[qualify(scope, n.Value)] != nil {
			return r.declaredIn(src, qualify(scope, n.Value))
		}
	}
	return r.global(src, n.Value)
}

// local finds a parameter, a variable or a nested function of the functions around n.
func (r *Resolver) local(src *Source, n *syntax.Node) (values []Value) {
	// These languages keep what is called apart from variables.
	if n.Role == syntax.Callee && src.dialect.SeparateCalls && !strings.HasPrefix(n.Text(), "$") {
		return nil
	}
	for function := n.Enclosing(syntax.Function); function != nil && values == nil; function = function.Enclosing(syntax.Function) {
		if r.locals[function] == nil {
			r.locals[function] = localsOf(src, function)
		}
		for _, declaration := range r.locals[function][n.Value] {
			// In x := x(), the name on the right is not yet the variable.
			if right := declaration.Child(syntax.Right); right == nil || !right.Contains(n.Span) {
				values = append(values, Value{Source: src, Node: declaration, Name: n.Value, Local: true})
			}
		}
	}
	return values
}

func localsOf(src *Source, function *syntax.Node) map[string][]*syntax.Node {
	locals := map[string][]*syntax.Node{}
	for n := range function.WalkLocal() {
		var names []string
		switch {
		case n.Is(syntax.Parameter, syntax.Function) && n != function:
			names = declared(n.Child(syntax.Name))
		case n.Is(syntax.Assign, syntax.Loop) && !src.requires(n.Child(syntax.Right)):
			if left := n.Child(syntax.Left); left != nil && left.Form != syntax.InstanceVariable {
				names = declared(left)
			}
		}
		for _, name := range names {
			locals[name] = append(locals[name], n)
		}
	}
	return locals
}
