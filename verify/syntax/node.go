package syntax

import (
	"iter"
	"slices"
	"strings"
)

// Span is a stretch of source: the bytes [Start, End), on the 1-based lines Line to EndLine.
type Span struct {
	Start, End    int
	Line, EndLine int
}

// Contains reports whether other lies within s.
func (s Span) Contains(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Node is one construct of the source.
type Node struct {
	Span
	Kind Kind
	Role Role
	Form Form
	// Negated marks an If or Loop that runs when its condition is false.
	Negated bool
	grouped bool // it stands in parentheses, where a grammar notes that
	// Type is the grammar's own name for the construct. It changes with the grammar, so prefer Kind and Form.
	Type string
	// Op is the operator, spelt one way for all languages: "and" is "&&"; "===" and "is" are "==".
	// [Node.OpSpan] finds it as written.
	Op string
	// Value is an Identifier's name (without PHP's $), a String's or Ruby symbol's unquoted
	// content, a Number's digits, or a Bool's "true" or "false".
	Value    string
	Parent   *Node
	Children []*Node

	file           *File
	words          string // the keywords and modifiers that left no node
	opStart, opEnd uint32
}

// File returns the file that n is part of.
func (n *Node) File() *File {
	if n == nil {
		return nil
	}
	return n.file
}

// Is reports whether n is of one of the kinds.
func (n *Node) Is(kinds ...Kind) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Text returns n's source as written.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.file.Source[n.Start:n.End]
}

// OpSpan returns where the operator of a Binary, Not, Unary or Assign is written.
func (n *Node) OpSpan() Span {
	if n == nil {
		return Span{}
	}
	return n.file.span(int(n.opStart), int(n.opEnd))
}

// Has reports whether n carries a keyword or modifier, such as "async", "static", "public" or "export".
func (n *Node) Has(keyword string) bool {
	if n == nil {
		return false
	}
	for word := range strings.FieldsSeq(n.words) {
		if word == keyword {
			return true
		}
	}
	return false
}

// Child returns the first child in the role, or nil.
func (n *Node) Child(role Role) *Node {
	for _, c := range n.kids() {
		if c.Role == role {
			return c
		}
	}
	return nil
}

// All returns the children in the role.
func (n *Node) All(role Role) []*Node {
	return n.filter(func(c *Node) bool { return c.Role == role })
}

// Decorators returns the decorators, annotations and attributes of n.
func (n *Node) Decorators() []*Node {
	return n.filter(func(c *Node) bool { return c.Kind == Decorator })
}

// Statements returns the children of a Block, or else n alone.
func (n *Node) Statements() []*Node {
	if n == nil || n.Kind == Block {
		return n.kids()
	}
	return []*Node{n}
}

// Walk yields n and all below it, parents first.
func (n *Node) Walk() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.walk(yield, true, true) }
}

// WalkLocal is like Walk, but yields a nested Function without entering it.
func (n *Node) WalkLocal() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.walk(yield, true, false) }
}

func (n *Node) walk(yield func(*Node) bool, enter, nested bool) bool {
	if !yield(n) {
		return false
	}
	if enter {
		for _, c := range n.Children {
			if !c.walk(yield, nested || c.Kind != Function, nested) {
				return false
			}
		}
	}
	return true
}

// Ancestors yields n's parent, its parent, and so on up to the root.
func (n *Node) Ancestors() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for p := n; p != nil && p.Parent != nil && yield(p.Parent); {
			p = p.Parent
		}
	}
}

// Enclosing returns the nearest ancestor of one of the kinds, or nil.
func (n *Node) Enclosing(kinds ...Kind) *Node {
	for p := range n.Ancestors() {
		if p.Is(kinds...) {
			return p
		}
	}
	return nil
}

// Path returns the dotted path of an Identifier, Member, Call or Decorator, with
// arguments and indexes left out: expect(x).not.toBe(1) gives "expect.not.toBe".
// A receiver that has no name is left out too.
func (n *Node) Path() string {
	var parts []string
	for n = n.named(); n != nil; n = n.Receiver().named() {
		parts = append(parts, n.Name())
	}
	slices.Reverse(parts)
	return strings.Join(parts, ".")
}

// named returns the Identifier or Member that n calls, indexes or is.
func (n *Node) named() *Node {
	for n != nil && !n.Is(Identifier, Member) {
		switch {
		case n.Kind == Call:
			n = n.Child(Callee)
		case n.Kind == Index:
			n = n.Child(Receiver)
		case n.Kind == Decorator, n.Kind == Unary && n.Op == "?":
			n = n.first()
		default:
			return nil
		}
	}
	return n
}

// Name returns the last part of [Node.Path], a Pair's key, or the name that a
// Function, Class or Parameter declares.
func (n *Node) Name() string {
	switch {
	case n.Is(Pair):
		n = n.Child(Key)
	case n.Is(Function, Class, Parameter):
		n = n.Child(Name)
	}
	if n.Is(String, Number) {
		return n.Value
	}
	if n = n.named(); n.Is(Member) {
		n = n.Child(Name)
	}
	if n == nil {
		return ""
	}
	return n.Value
}

// Receiver returns what a method is called on, or what a Member or Index looks into.
func (n *Node) Receiver() *Node {
	if n.Is(Call, Decorator) {
		n = n.named()
	}
	return n.Child(Receiver)
}

// Args returns the arguments of a Call or Decorator. Keyword arguments are Pairs.
func (n *Node) Args() []*Node {
	if n.Is(Decorator) {
		n = n.first()
	}
	return n.Child(Arguments).kids()
}

// Arg returns the i-th argument, or nil.
func (n *Node) Arg(i int) *Node {
	if args := n.Args(); 0 <= i && i < len(args) {
		return args[i]
	}
	return nil
}

func (n *Node) kids() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

func (n *Node) first() *Node {
	if len(n.kids()) == 0 {
		return nil
	}
	return n.Children[0]
}

func (n *Node) last() *Node {
	if len(n.kids()) == 0 {
		return nil
	}
	return n.Children[len(n.Children)-1]
}

func (n *Node) find(match func(*Node) bool) *Node {
	if i := slices.IndexFunc(n.kids(), match); i >= 0 {
		return n.Children[i]
	}
	return nil
}

func (n *Node) filter(keep func(*Node) bool) (kept []*Node) {
	for _, c := range n.kids() {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}
