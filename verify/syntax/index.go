package syntax

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

type indexer struct {
	file    *File
	grammar *grammar
}

// scope is what encloses a node.
type scope struct {
	qualified  string
	owner      string
	implements []string
	local      bool // within a function
	test       *Test
	suites     []string
}

func index(f *File, g *grammar) {
	f.defined = map[*Node]*Definition{}
	indexer{f, g}.visit(f.Root, &scope{})
	slices.SortStableFunc(f.Suites, func(a, b *Test) int { return cmp.Compare(a.Node.Start, b.Node.Start) })
	if g.finish != nil {
		g.finish(f)
	}
}

func (x indexer) visit(n *Node, outer *scope) {
	s, tests := outer, len(x.file.Tests)
	switch n.Kind {
	case Import, Call:
		for _, imported := range x.grammar.imports(n) {
			imported.Node = n
			x.file.Imports = append(x.file.Imports, imported)
		}
	case Function, Class:
		s = x.define(n, *s)
	case Map:
		if name, owner := assignedName(n); name != "" {
			s = s.within(name, owner)
		}
	}
	if n.Is(Function, Call) {
		s = x.noteTest(n, s)
	}
	for _, c := range n.Children {
		x.visit(c, s)
	}
	if n.Kind == Class && len(x.file.Tests) > tests {
		x.file.Suites = append(x.file.Suites, s.test)
	}
}

func (s scope) within(name, owner string) *scope {
	s.qualified, s.owner, s.implements = dotted(s.qualified, owner, name), name, nil
	return &s
}

func (s scope) withinTest(t *Test) *scope {
	t.Parent, t.Suites = s.test, slices.Concat(s.suites, t.Suites)
	s.test, s.suites = t, append(slices.Clip(t.Suites), t.Name)
	return &s
}

// define notes a Function or Class if it has a name, and returns the scope of its inside.
func (x indexer) define(n *Node, s scope) *scope {
	name, owner := declaredName(n)
	inner := s.within(name, owner)
	d := &Definition{
		Name: name, Owner: cmp.Or(owner, s.owner), Qualified: inner.qualified, Node: n, Implements: s.implements,
		Decorators: n.Decorators(), Parameters: n.Child(Parameters).kids(), Body: n.Child(Body), Result: n.Child(Result),
	}
	if n.Kind == Class {
		d.Implements = nil
		for _, base := range n.All(Base) {
			if name := typeName(base); name != "" && !base.Is(Pair, List) {
				d.Implements = append(d.Implements, name)
			}
		}
		inner.owner, inner.implements = cmp.Or(name, s.owner), d.Implements
		inner = inner.withinTest(&Test{Name: name, Node: n, Body: d.Body, Decorators: d.Decorators})
	} else {
		inner.owner, inner.local = "", true
	}
	if name != "" && n.Form != Extension {
		d.Exported = !s.local && x.grammar.exported(d)
		x.file.Definitions = append(x.file.Definitions, d)
		x.file.defined[n] = d
	}
	return inner
}

func (x indexer) noteTest(n *Node, s *scope) *scope {
	t, suite := x.grammar.test(n, s.test)
	switch {
	case t == nil:
		return s
	case suite:
		x.file.Suites = append(x.file.Suites, t)
	default:
		x.file.Tests = append(x.file.Tests, t)
	}
	return s.withinTest(t)
}

func declaredName(n *Node) (name, owner string) {
	if name, owner = assignedName(n); name != "" {
		return name, owner
	}
	if name = cmp.Or(n.Name(), typeName(n.Child(Name))); name == "" && n.Has("default") {
		name = "default"
	}
	return name, typeName(n.Child(Receiver).Child(Annotation))
}

// assignedName returns the name that a value is given by an assignment or a key.
func assignedName(n *Node) (name, owner string) {
	// A top-level f = wrapper(function) defines f as much as a decorator would.
	if call := n.Parent.Parent; n.Kind == Function && call.Is(Call) && n == call.Arg(len(call.Args())-1) &&
		call.Child(Callee).Is(Identifier) && call.Role == Right && call.Parent.Parent == n.file.Root {
		n = call
	}
	if n.Role == Value && n.Parent.Is(Pair) && n.Parent.Parent.Is(Map) {
		return n.Parent.Name(), ""
	}
	if n.Role != Right || !n.Parent.Is(Assign) || !n.Parent.Child(Left).Is(Identifier, Member) {
		return "", ""
	}
	left := n.Parent.Child(Left)
	if left.Path() == "module.exports" {
		if n.Kind == Map {
			return "", ""
		}
		return cmp.Or(n.Name(), "default"), ""
	}
	owner = strings.TrimSuffix(left.Receiver().Path(), ".prototype")
	if naming.Among(owner, "exports module.exports this self") {
		owner = ""
	}
	return left.Name(), owner
}

// typeName returns the name of a type, without its package, pointer marks or type arguments.
func typeName(n *Node) string {
	for ; n != nil; n = n.first() {
		if name := n.Name(); name != "" {
			return name
		}
	}
	return ""
}

func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

// lastPart splits a path at its last separator. With none, all of it is the tail.
func lastPart(path, separator string) (head, tail string) {
	i := strings.LastIndex(path, separator)
	if i < 0 {
		return "", path
	}
	return path[:i], path[i+len(separator):]
}
