package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// This file holds the fixes that give C#'s constructs their neutral shapes.

// cSharpNamespace puts a namespace's members beside it, so that its two spellings give the same tree.
func cSharpNamespace(b *builder, n *Node) *Node {
	name := n.Child(Name)
	if name == nil {
		return n
	}
	header := b.node(Other, b.file.span(n.Start, name.End), name)
	header.Form, header.Type = Package, "namespace"
	n.Children, n.words = append([]*Node{header}, n.Child(Body).kids()...), ""
	return n
}

func cSharpClass(_ *builder, n *Node) *Node {
	if n.Has("static") {
		n.Form = Namespace
	}
	return n
}

// cSharpAttribute drops the optional suffix from an attribute's name.
func cSharpAttribute(_ *builder, n *Node) *Node {
	name := n.Child(Name).named()
	if name.Is(Member) {
		name = name.Child(Name)
	}
	if name != nil {
		name.Value = cmp.Or(strings.TrimSuffix(name.Value, "Attribute"), name.Value)
	}
	return n
}

func cSharpArgument(b *builder, n *Node) *Node {
	argument := unwrapSingle(b, n)
	if n.Type == "attribute_argument" {
		assignToPair(argument)
	}
	return argument
}

// cSharpParameters gathers a params parameter, whose parts the grammar leaves loose.
func cSharpParameters(b *builder, n *Node) *Node {
	if i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind != Parameter }); i >= 0 {
		n.Children = append(n.Children[:i:i], b.group(Parameter, NoRole, n.Children[i:]))
	}
	return n
}

// cSharpFunction labels the body of an anonymous method.
func cSharpFunction(_ *builder, n *Node) *Node {
	if n.last().Is(Block) {
		n.last().Role = Body
	}
	return n
}

// cSharpProperty makes a Function of "T P => x". Any other property is an Assign, which holds a Function for each accessor that has code.
func cSharpProperty(_ *builder, n *Node) *Node {
	name := cmp.Or(n.Child(Name), n.find(func(c *Node) bool { return c.Value == "this" }))
	list := n.find(func(c *Node) bool { return c.Type == "accessor_list" })
	if name == nil {
		return n
	}
	if list == nil {
		n.Kind, name.Role = Function, Name
		n.addWords("get")
		relabel(n, Annotation, Result)
		relabel(n, Value, Body)
		return n
	}
	for _, accessor := range list.Children {
		if accessor.Child(Body) == nil || accessor.Child(Name) == nil {
			accessor.Kind = Other
			continue
		}
		accessor.addWords(accessor.Name() + " " + strings.TrimSuffix(n.words, "="))
		accessor.Child(Name).Value = name.Value
	}
	flatten(n, NoRole, func(c *Node) bool { return c == list })
	n.Kind, n.Op, name.Role = Assign, "=", Left
	relabel(n, Value, Right)
	return n
}

// cSharpMember reads a?[b] as an Index, and a.b<T> as an Index of a.b.
func cSharpMember(b *builder, n *Node) *Node {
	n.words = strings.ReplaceAll(n.words, "?", "?.")
	name := n.Child(Name)
	switch {
	case name == nil && len(n.Children) == 2:
		n.Kind, n.last().Role = Index, Key
	case name.Is(Index) && len(name.Children) == 2:
		inner := name.first()
		inner.Role, n.Children[len(n.Children)-1] = Name, inner
		name.Span, name.Role, name.Children[0] = n.Span, NoRole, n
		n.Span, n.Role = b.file.span(n.Start, inner.End), Receiver
		return name
	}
	return onLastOperand(b, n)
}

func cSharpInitializer(b *builder, n *Node) *Node {
	for _, c := range n.Children {
		assignToPair(c)
	}
	return listOrMap(b, n)
}

// cSharpCreation counts what an initializer sets among the arguments.
func cSharpCreation(b *builder, n *Node) *Node {
	lists := n.filter(func(c *Node) bool { return c.Role != Callee })
	callee := n.Child(Callee)
	if callee == nil {
		callee = b.identifier("new", n.Start, Callee)
	}
	n.Children = []*Node{callee}
	if len(lists) > 0 {
		arguments := b.group(List, Arguments, lists)
		flatten(arguments, NoRole, func(*Node) bool { return true })
		n.Children = append(n.Children, arguments)
	}
	return n
}

// cSharpArray makes a List of an array that is written out.
func cSharpArray(_ *builder, n *Node) *Node {
	if elements := n.last(); elements.Is(List) {
		flatten(n, NoRole, func(c *Node) bool { return c == elements })
		n.Kind, n.words = List, ""
	}
	return n
}

// cSharpAnonymous pairs the names and values of new { A = 1 }.
func cSharpAnonymous(b *builder, n *Node) *Node {
	var members []*Node
	for i := 0; i < len(n.Children); i++ {
		member := n.Children[i]
		if i+1 < len(n.Children) && strings.HasPrefix(strings.TrimSpace(b.file.Source[member.End:n.Children[i+1].Start]), "=") {
			member = b.group(Pair, NoRole, n.Children[i:i+2])
			member.first().Role, member.last().Role = Key, Value
			i++
		}
		members = append(members, member)
	}
	n.Children, n.words = members, ""
	return n
}

// cSharpSection labels the pattern of a case, which the grammar does not tell from its statements.
func cSharpSection(_ *builder, n *Node) *Node {
	if n.Has("case") && len(n.Children) > 0 {
		n.first().Role = Condition
	}
	return n
}

func cSharpArm(b *builder, n *Node) *Node {
	if n.first().Text() == "_" {
		n.Children = n.Children[1:]
	}
	return lastIsBody(b, n)
}

// cSharpDirective gathers what stands between #if and #else.
func cSharpDirective(b *builder, n *Node) *Node {
	code := n.All(NoRole)
	if condition := n.Child(Condition); condition != nil && len(code) > 0 {
		n.Children = append([]*Node{condition, b.group(Block, Then, code)}, n.All(Else)...)
	}
	return n
}

// cSharpPattern spells "is" as the operators of other languages: ==, !=, in and instanceof.
func cSharpPattern(b *builder, n *Node) {
	if n.Kind != Binary || !n.Has("is") || len(n.Children) != 2 {
		return
	}
	pattern, negated := n.last(), false
	if pattern.Is(Not) && pattern.Has("not") && pattern.first() != nil {
		pattern, negated, n.opEnd = pattern.first(), true, pattern.opEnd
	}
	n.Children[1], pattern.Role, n.words = pattern, Right, ""
	switch {
	case pattern.Has("or"):
		pattern.Kind, pattern.Op, pattern.words, pattern.Children = List, "", "", alternatives(pattern)
		n.Op, n.opEnd = "in", n.opStart
	case pattern.Is(Null, Bool, Number, String, Member):
		n.Op = map[bool]string{false: "==", true: "!="}[negated]
		return
	default:
		n.Op, n.opEnd = "instanceof", n.opStart
		if pattern.Child(Name) != nil {
			n.Form = PatternTest
		}
	}
	if negated {
		b.negate(n)
		n.Form = n.first().Form
	}
}

func alternatives(pattern *Node) (all []*Node) {
	if pattern.Kind != Binary || !pattern.Has("or") {
		pattern.Role = NoRole
		return []*Node{pattern}
	}
	for _, c := range pattern.Children {
		all = append(all, alternatives(c)...)
	}
	return all
}
