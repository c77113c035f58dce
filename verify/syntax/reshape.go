package syntax

import (
	"slices"
	"strings"
)

// This file holds the edits to a tree that the languages' rules share.

// wrap turns n, in place, into a node of the kind whose only child is the old n.
func (b *builder) wrap(n *Node, kind Kind, inner Role) {
	child := b.node(n.Kind, n.Span)
	*child = *n
	child.Role = inner
	*n = Node{Span: n.Span, Kind: kind, Role: n.Role, Parent: n.Parent, Children: b.list([]*Node{child}), file: n.file}
	if i := slices.Index(b.heredocs, n); i >= 0 {
		b.heredocs[i] = child
	}
}

// group returns a new parent for one or more nodes.
func (b *builder) group(kind Kind, role Role, nodes []*Node) *Node {
	n := b.node(kind, b.file.span(nodes[0].Start, nodes[len(nodes)-1].End), nodes...)
	n.Role = role
	return n
}

func relabel(n *Node, from, to Role) {
	for _, c := range n.Children {
		if c.Role == from {
			c.Role = to
		}
	}
}

// flatten replaces the children of n that match by their own children, in the role.
func flatten(n *Node, role Role, match func(*Node) bool) {
	if !slices.ContainsFunc(n.Children, match) {
		return
	}
	var flat []*Node
	for _, c := range n.Children {
		if !match(c) {
			flat = append(flat, c)
			continue
		}
		for _, inner := range c.Children {
			inner.Role = role
			flat = append(flat, inner)
		}
	}
	n.Children = flat
}

// flattening is a fix that flattens the children of one type.
func flattening(nodeType string, role Role) func(*builder, *Node) *Node {
	return func(_ *builder, n *Node) *Node {
		flatten(n, role, func(c *Node) bool { return c.Type == nodeType })
		return n
	}
}

// unwrapSingle is a fix that lets an only child stand for its parent.
func unwrapSingle(_ *builder, n *Node) *Node {
	if len(n.Children) != 1 {
		return n
	}
	n.first().Role = NoRole
	return n.first()
}

// listOrMap is a fix for literals that are written alike with keys and without.
func listOrMap(_ *builder, n *Node) *Node {
	if n.Kind = List; slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Kind == Pair }) {
		n.Kind = Map
	}
	n.words = ""
	return n
}

// typedLiteral is a fix that makes T{...} a List or Map with T as its Annotation.
func typedLiteral(b *builder, n *Node) *Node {
	flatten(n, NoRole, func(c *Node) bool { return c.Role == Body })
	return listOrMap(b, n)
}

// shorthandPair is a fix that spells {a} out as {a: a}.
func shorthandPair(b *builder, n *Node) *Node {
	key, value := b.node(Identifier, n.Span), b.node(Identifier, n.Span)
	key.Role, key.Value = Key, n.Text()
	value.Role, value.Value = Value, n.Text()
	return b.node(Pair, n.Span, key, value)
}

// positional is a fix for nodes such as a[1:] and a[:1], which differ only in where their tokens stand.
func positional(_ *builder, n *Node) *Node {
	n.words = strings.NewReplacer("(", "", ")", "").Replace(squeeze(strings.Join(between(n, n.Start, n.End), "_")))
	return n
}

// between returns the source from start to end that n's children leave uncovered.
func between(n *Node, start, end int) []string {
	var gaps []string
	for _, c := range n.Children {
		if start <= c.Start && c.End <= end {
			gaps = append(gaps, n.file.Source[start:c.Start])
			start = c.End
		}
	}
	return append(gaps, n.file.Source[start:end])
}

// prose is a fix for text in which only the words count.
func prose(_ *builder, n *Node) *Node {
	if n.Value = strings.Join(strings.Fields(n.Value), " "); n.Value == "" {
		return nil
	}
	return n
}

// identifier returns a name for the keyword that stands at start.
func (b *builder) identifier(name string, start int, role Role) *Node {
	n := b.node(Identifier, b.file.span(start, min(start+len(name), len(b.file.Source))))
	n.Role, n.Value = role, name
	return n
}

// keywordCall is a fix that makes a Call of a construct that begins with the keyword.
func keywordCall(keyword string) func(*builder, *Node) *Node {
	return func(b *builder, n *Node) *Node {
		callee := b.identifier(keyword, n.Start, Callee)
		args := b.node(List, b.file.span(min(callee.End, n.End), n.End), n.Children...)
		args.Role = Arguments
		n.Children = []*Node{callee, args}
		return n
	}
}

// typedDeclaration is a fix that gives the annotations and the type to the first variable.
func typedDeclaration(b *builder, n *Node) *Node {
	if i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind == Assign }); i > 0 {
		first := n.Children[i]
		first.Children = slices.Concat(n.Children[:i], first.Children)
		first.Span = b.file.span(n.Start, first.End)
		n.Children = n.Children[i:]
	}
	return n
}

// assignToPair makes a Pair of a = b where that names an argument or a field.
func assignToPair(n *Node) {
	if n.Kind == Assign && n.Op == "=" {
		n.Kind, n.Op = Pair, ""
		relabel(n, Left, Key)
		relabel(n, Right, Value)
	}
}

// lastIsBody is a fix for constructs whose body the grammar does not label.
func lastIsBody(_ *builder, n *Node) *Node {
	if body := n.last(); body != nil {
		body.Role = Body
	}
	return n
}

// postfix is a fix that leaves no node for the operator which says that a value is not null.
func postfix(notNull string) func(*builder, *Node) *Node {
	return func(b *builder, n *Node) *Node {
		if n.Op != notNull || len(n.Children) != 1 {
			return positional(b, n)
		}
		n.first().addWords(notNull)
		return unwrapSingle(b, n)
	}
}
