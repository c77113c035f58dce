package suite

import (
	"slices"
	"sort"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A frame holds the assignments of one function, class or file, in source order.
type frame map[string][]binding

type binding struct {
	// from is the offset from which it holds.
	from int
	// value is nil for a parameter or a loop's variable.
	value *syntax.Node
	// part tells apart the names that one value is unpacked into.
	part string
}

// An inlining is one call of a helper, which gives its parameters their values.
type inlining struct {
	function *syntax.Node
	args     map[string]*syntax.Node
	caller   *inlining
	depth    int
}

// A boundNode is an expression within one call of the helper that holds it.
type boundNode struct {
	node *syntax.Node
	in   *inlining
}

func inline(d *syntax.Definition, call *syntax.Node, caller *inlining) *inlining {
	in := &inlining{function: d.Node, args: map[string]*syntax.Node{}, caller: caller, depth: 1}
	if caller != nil {
		in.depth += caller.depth
	}
	parameters := d.Parameters
	if len(parameters) > 0 && naming.Among(parameters[0].Name(), "self cls") {
		parameters = parameters[1:]
	}
	for i, arg := range call.Args() {
		if arg.Is(syntax.Pair) {
			in.args[arg.Name()] = arg.Child(syntax.Value)
		} else if i < len(parameters) {
			in.args[parameters[i].Name()] = arg
		}
	}
	return in
}

func opensFrame(n *syntax.Node) bool {
	return n.Parent == nil || n.Is(syntax.Function, syntax.Class) || n.Role == syntax.Body && n.Parent.Is(syntax.Call)
}

func (f *File) frame(owner *syntax.Node) frame {
	if f.frames[owner] == nil {
		names := frame{}
		for _, c := range owner.Children {
			names.collect(c)
		}
		f.frames[owner] = names
	}
	return f.frames[owner]
}

func (names frame) collect(n *syntax.Node) {
	switch {
	case opensFrame(n):
		return
	case n.Is(syntax.Parameter):
		names.bind(n.Child(syntax.Name), binding{from: n.Start})
	case n.Is(syntax.Loop):
		names.bind(n.Child(syntax.Left), binding{from: n.Start})
	case n.Is(syntax.Call) && n.Name() == "subject" && len(blockOf(n).Statements()) == 1:
		for _, name := range []string{"subject", "is_expected", n.Arg(0).Name()} {
			names[name] = append(names[name], binding{from: n.End, value: blockOf(n).Statements()[0]})
		}
	case n.Is(syntax.Call) && naming.Among(n.Name(), "let let!") && n.Arg(0).Is(syntax.String):
		if body := blockOf(n).Statements(); len(body) == 1 {
			names[n.Arg(0).Value] = append(names[n.Arg(0).Value], binding{from: n.End, value: body[0]})
		}
	}
	for _, c := range n.Children {
		names.collect(c)
	}
	if n.Is(syntax.Assign) && n.Child(syntax.Right) != nil {
		names.bind(n.Child(syntax.Left), binding{from: n.End, value: n.Child(syntax.Right)})
	}
}

func (names frame) bind(pattern *syntax.Node, b binding) {
	switch {
	case pattern.Is(syntax.Identifier):
		names[pattern.Value] = append(names[pattern.Value], b)
	case pattern.Is(syntax.List, syntax.Map, syntax.Pair, syntax.Other):
		paired := pattern.Is(syntax.List) && b.value.Is(syntax.List) && len(b.value.Children) == len(pattern.Children)
		for i, c := range pattern.Children {
			part := b
			switch {
			case paired:
				part.value = b.value.Children[i]
			case pattern.Is(syntax.Map):
				part.part += c.Name()
			case i > 0:
				part.part += string(rune('0' + i))
			}
			names.bind(c, part)
		}
	}
}

// lookUp finds what a name holds where it is used. The node is nil for a
// variable whose value is not written down, and ok is false for a foreign name.
func (f *File) lookUp(use boundNode) (held boundNode, part string, ok bool) {
	n, name, local := use.node, use.node.Name(), use.node.Is(syntax.Identifier)
	for owner := range n.Ancestors() {
		if !opensFrame(owner) || n.Is(syntax.Member) && !owner.Is(syntax.Class) {
			continue
		}
		bindings := f.frame(owner)[name]
		i := sort.Search(len(bindings), func(i int) bool { return bindings[i].from > n.Start })
		if i == 0 && (local || len(bindings) == 0 || bindings[0].value != nil && bindings[0].value.Contains(n.Span)) {
			local = false
			continue
		}
		b := bindings[max(i-1, 0)]
		if use.in == nil || !use.in.function.Contains(owner.Span) {
			return boundNode{node: b.value}, b.part, true
		}
		if arg := use.in.args[name]; b.value == nil && owner == use.in.function && arg != nil {
			return boundNode{arg, use.in.caller}, "", true
		}
		return boundNode{b.value, use.in}, b.part, true
	}
	return boundNode{}, "", false
}

// isVariable tells a variable, or a class's own constant, from a field's or a keyword's name.
func isVariable(n *syntax.Node) bool {
	if n.Is(syntax.Member) {
		return n.Role != syntax.Callee && slices.Contains(selves, n.Receiver().Text())
	}
	return n.Is(syntax.Identifier) && n.Role != syntax.Name && n.Role != syntax.Callee && (n.Role != syntax.Key || !n.Parent.Is(syntax.Pair))
}

// follow goes from a variable to the expression that it holds.
func (f *File) follow(b boundNode) boundNode {
	for range 8 {
		if !isVariable(b.node) {
			break
		}
		held, part, _ := f.of(b.node).lookUp(b)
		if held.node == nil || part != "" {
			break
		}
		b = held
	}
	return b
}

// of returns the file that holds n, which differs from f inside another file's helper.
func (f *File) of(n *syntax.Node) *File { return f.side.files[n.File()] }

// blockOf returns the body of a call's Ruby block, or of its last function argument.
func blockOf(call *syntax.Node) *syntax.Node {
	body := call.Child(syntax.Body)
	for _, arg := range call.Args() {
		if arg.Is(syntax.Function) {
			body = arg
		}
	}
	if body.Is(syntax.Function) {
		return body.Child(syntax.Body)
	}
	return body
}
