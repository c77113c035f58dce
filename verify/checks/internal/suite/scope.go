package suite

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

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

// lookUp finds what a name holds where it is used. The node is nil for a variable whose value is not
// written down, and ok is false for a foreign name. The part tells apart the names that one value is unpacked into.
func (f *File) lookUp(use boundNode) (held boundNode, part string, ok bool) {
	reaching := f.names.Reaching(use.node)
	i := slices.IndexFunc(reaching, func(b flow.Binding) bool { return !b.Site.Is(syntax.Assign) || !b.Site.Contains(use.node.Span) })
	if i < 0 {
		value := f.memoized(use.node)
		return boundNode{node: value}, "", value != nil
	}
	b := reaching[i]
	if b.Site.Is(syntax.Function) || b.Site.Is(syntax.Assign) && b.Value == nil {
		return boundNode{}, "", false
	}
	if b.Site.Is(syntax.Assign) {
		held.node = b.Value
	}
	if b.Part != "0" { // the first of several results stands for the call
		part = b.Part
	}
	if use.in == nil || !use.in.function.Contains(b.Site.Span) || use.in.function.File() != b.Site.File() {
		return held, part, true
	}
	if arg := use.in.args[b.Name.Value]; arg != nil && b.Site.Is(syntax.Parameter) && b.Site.Enclosing(syntax.Function) == use.in.function {
		return boundNode{arg, use.in.caller}, "", true
	}
	return boundNode{held.node, use.in}, part, true
}

// memoized finds the value that RSpec's let or subject gives a name.
func (f *File) memoized(use *syntax.Node) *syntax.Node {
	if !use.Is(syntax.Identifier) || !use.Traits().BareCalls {
		return nil
	}
	for block := range use.Ancestors() {
		if !block.Is(syntax.Block) {
			continue
		}
		if f.lets[block] == nil {
			f.lets[block] = letsOf(block)
		}
		if value := f.lets[block][use.Value]; value != nil && !value.Contains(use.Span) {
			return value
		}
	}
	return nil
}

func letsOf(block *syntax.Node) map[string]*syntax.Node {
	lets := map[string]*syntax.Node{}
	for _, s := range block.Children {
		if !s.Is(syntax.Call) || !naming.Among(s.Name(), "let let! subject") || len(blockOf(s).Statements()) != 1 {
			continue
		}
		value := blockOf(s).Statements()[0]
		lets[s.Arg(0).Name()] = value
		if s.Name() == "subject" {
			lets["subject"], lets["is_expected"] = value, value
		}
	}
	return lets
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
