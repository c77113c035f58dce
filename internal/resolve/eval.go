package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Value is what an expression may stand for: a declaration, or else a module.
// A class stands for its instances too.
type Value struct {
	// Source holds the declaration. For a module it is the file that imports it.
	Source *Source
	Node   *syntax.Node
	// Name is the qualified name.
	Name string
	// Local marks a parameter or a function's own variable.
	Local bool
	// module is the path of a file or folder, with or without its extension.
	module string
}

// maxNesting bounds how far a type is inferred through other expressions.
const maxNesting = 48

// Eval returns what an expression in src may stand for.
func (r *Resolver) Eval(src *Source, n *syntax.Node) []Value {
	if values, known := r.values[n]; known || n == nil || r.nesting > maxNesting {
		return values
	}
	r.values[n] = nil // a circle adds nothing
	r.nesting++
	r.values[n] = distinct(r.evalAnew(src, n))
	r.nesting--
	return r.values[n]
}

func distinct(values []Value) []Value {
	seen := map[Value]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

func (r *Resolver) evalAnew(src *Source, n *syntax.Node) (values []Value) {
	switch n.Kind {
	case syntax.Identifier:
		return r.identifier(src, n)
	case syntax.Member:
		for _, owner := range r.settle(r.Eval(src, n.Receiver())) {
			values = append(values, r.Member(owner, n.Name())...)
		}
		if values == nil && src.dialect.autoloads {
			// A namespace need not have a file of its own.
			elsewhere := func(v Value) bool { return !strings.Contains(v.Source.Facts.Source, n.Receiver().Name()) }
			return slices.DeleteFunc(rubyConstant(r, src, n.Name()), elsewhere)
		}
	case syntax.Call:
		return r.result(src, n)
	case syntax.Map:
		if annotation := n.Child(syntax.Annotation); annotation != nil {
			return r.types(src, annotation)
		}
		return []Value{{Source: src, Node: n, Local: true}}
	case syntax.Unary, syntax.Binary, syntax.If:
		for _, operand := range n.Children {
			if operand.Role != syntax.Condition {
				values = append(values, r.Eval(src, operand)...)
			}
		}
	case syntax.Index:
		return r.Eval(src, n.Receiver())
	case syntax.Other:
		return r.types(src, n) // a cast
	}
	return values
}

// result is what a call returns.
func (r *Resolver) result(src *Source, call *syntax.Node) (values []Value) {
	callees := r.Eval(src, call.Child(syntax.Callee))
	for _, callee := range callees {
		if function := FunctionIn(callee.Node); function != nil {
			values = append(values, r.returned(callee.Source, function)...)
		} else {
			values = append(values, callee)
		}
	}
	switch {
	case len(callees) > 0:
	case slices.Contains([]string{"new", "instance", "default", "unwrap", "expect", "clone", "lock", "as_ref", "freeze"}, call.Name()):
		// Such a call makes or unwraps its receiver, or wraps its argument as Box::new does.
		values = r.Eval(src, call.Receiver())
		if len(values) == 0 {
			values = r.Eval(src, call.Arg(0))
		}
	case call.Arg(0).Is(syntax.Member) && call.Arg(0).Name() == "class":
		return r.Eval(src, call.Arg(0).Receiver()) // a container's look-up
	}
	return values
}

func (r *Resolver) returned(src *Source, function *syntax.Node) []Value {
	values := r.types(src, function.Child(syntax.Result))
	for n := range function.WalkLocal() {
		if n.Is(syntax.Return) && len(n.Children) > 0 {
			values = append(values, r.Eval(src, n.Children[0])...)
		}
	}
	body := function.Child(syntax.Body).Statements()
	if len(body) > 0 && (src.dialect.lastValue || !function.Child(syntax.Body).Is(syntax.Block)) {
		values = append(values, r.Eval(src, body[len(body)-1])...)
	}
	return r.settle(values)
}

// types returns the classes that an annotation names, whatever wraps them.
func (r *Resolver) types(src *Source, annotation *syntax.Node) (values []Value) {
	for n := range annotation.Walk() {
		switch {
		case n.Is(syntax.String) && src.dialect.quotedTypes:
			values = append(values, r.global(src, n.Value)...)
		case n.Is(syntax.Member) || n.Is(syntax.Identifier) && IsReference(n):
			values = append(values, r.Eval(src, n)...)
		}
	}
	return slices.DeleteFunc(values, func(v Value) bool { return !v.Node.Is(syntax.Class) })
}

// settle replaces each variable with what it holds.
func (r *Resolver) settle(values []Value) (settled []Value) {
	seen := map[Value]bool{}
	for queue := slices.Clone(values); len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		switch {
		case seen[v]:
		case v.Node == nil || v.Node.Is(syntax.Class, syntax.Map):
			settled = append(settled, v)
		case v.Node.Is(syntax.Function):
			// A property, a getter, or a Ruby method that is named without parentheses.
			if len(v.Node.Decorators()) > 0 || v.Node.Has("get") || v.Source.dialect.ImplicitSelf {
				site := lookup{file: v.Source.Path, name: "()" + v.Name}
				queue = append(queue, r.once(site, func() []Value { return r.returned(v.Source, v.Node) })...)
			}
		default:
			queue = append(queue, r.held(v)...)
		}
		seen[v] = true
	}
	return settled
}

func (r *Resolver) held(v Value) []Value {
	n := v.Node
	annotation := n.Child(syntax.Annotation)
	if annotation == nil && n.Parent.Is(syntax.Other) {
		annotation = n.Parent.Child(syntax.Annotation)
	}
	content := cmp.Or(n.Child(syntax.Right), n.Child(syntax.Value))
	if n.Is(syntax.Identifier, syntax.Call) {
		content = n
	}
	values := slices.Concat(r.types(v.Source, annotation), r.Eval(v.Source, content))
	if !n.Child(syntax.Left).Is(syntax.Map) {
		return values
	}
	var picked []Value
	for _, owner := range r.settleOnce(v, values) {
		picked = append(picked, r.Member(owner, v.Name)...)
	}
	return picked
}

func (r *Resolver) settleOnce(v Value, values []Value) []Value {
	return r.once(lookup{file: v.Source.Path, name: "{}" + v.Name}, func() []Value { return r.settle(values) })
}

// once keeps a look-up from starting again within itself.
func (r *Resolver) once(key lookup, look func() []Value) []Value {
	if r.pending[key] || len(r.pending) > maxNesting {
		return nil
	}
	r.pending[key] = true
	defer delete(r.pending, key)
	return look()
}

// Uses returns what one node refers to. A class that is called stands for its constructor.
func (r *Resolver) Uses(src *Source, n *syntax.Node) (used []Value) {
	switch {
	case n.Is(syntax.Member) || n.Is(syntax.Identifier) && IsReference(n):
		return r.Eval(src, n)
	case !n.Is(syntax.Call):
		return nil
	}
	callee := n.Child(syntax.Callee)
	if src.dialect.autoloads && n.Name() == "new" {
		callee = n.Receiver()
	}
	for _, class := range r.Eval(src, callee) {
		if class.Node.Is(syntax.Class) {
			used = slices.Concat(used, r.Member(class, constructorOf(class.Node)))
		}
	}
	return used
}

// IsReference reports whether an identifier uses a name, and does not declare it.
func IsReference(n *syntax.Node) bool {
	switch n.Role {
	case syntax.Name:
		return !n.Parent.Is(syntax.Member, syntax.Function, syntax.Class, syntax.Parameter) && n.Enclosing(syntax.Import) == nil
	case syntax.Key:
		return !n.Parent.Is(syntax.Pair) || n.Traits().ComputedKeys && n.Parent.Parent.Is(syntax.Map)
	}
	return n.Enclosing(syntax.Import) == nil
}

// FunctionIn returns the function that n is or is assigned, or nil.
func FunctionIn(n *syntax.Node) *syntax.Node {
	if n.Is(syntax.Function) {
		return n
	}
	if right := n.Child(syntax.Right); right.Is(syntax.Function) {
		return right
	}
	return nil
}
