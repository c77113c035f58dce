package detector

import (
	"iter"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A unit is the code that is compared as one: a function, a handler written in
// place, or what is left of a class or a file without those.
type unit struct {
	source *source
	node   *syntax.Node
	// key pairs it with its other version, and name is what other code calls it.
	key, name string
	parent    *unit
	// other is its version on the other side of the change, if any.
	other *unit

	// The rest is worked out when first asked for.
	literals  map[*syntax.Node]literal
	byLiteral map[string][]*check
	subjects  map[subject]bool
	graph     *flow.Graph
	doings    []*syntax.Node
	weights   map[*syntax.Node]weight
	// beforeExits holds the names of the calls that a return follows.
	beforeExits map[string]bool
	modelled    bool
	checks      []*check
	bindings    map[string][]*syntax.Node
	mentions    map[string]int
}

// A source is one version of a file, cut into units.
type source struct {
	file    *verify.File // nil if the file is not part of the change
	facts   *syntax.File
	tenants []string
	units   []*unit
	byNode  map[*syntax.Node]*unit
	scopes  *flow.Names
	// view marks code that draws a user interface, where a condition only hides a control.
	view bool
}

func newSource(file *verify.File, facts *syntax.File, tenants []string) *source {
	s := &source{file: file, facts: facts, tenants: tenants, byNode: map[*syntax.Node]*unit{}}
	if facts != nil {
		s.cut(facts.Root, s.add(facts.Root, "", "", nil))
	}
	return s
}

func (s *source) add(n *syntax.Node, key, name string, parent *unit) *unit {
	u := &unit{source: s, node: n, key: key, name: name, parent: parent}
	s.units, s.byNode[n] = append(s.units, u), u
	return u
}

func (s *source) cut(n *syntax.Node, around *unit) {
	for _, c := range n.Children {
		inner := around
		switch c.Kind {
		case syntax.Function, syntax.Class:
			if d := s.facts.DefinitionOf(c); d != nil && d.Node == c {
				inner = s.add(c, d.Qualified, d.Name, around)
				break
			}
			for _, label := range handlerLabels(c) {
				inner = s.add(c, around.key+" "+label, "", around)
			}
		case syntax.Other:
			s.view = s.view || c.Form == syntax.Markup
		case syntax.Identifier:
			s.view = s.view || c.Role == syntax.Receiver && c.Value == "window" || c.Role == syntax.Callee && c.Value == "$"
		}
		s.cut(c, inner)
	}
}

// handlerLabels names a function that is registered under a string, as a route
// or a rule is. One that is registered under a list has a name for each entry.
func handlerLabels(function *syntax.Node) []string {
	call := function.Enclosing(syntax.Call)
	if function.Kind != syntax.Function || call == nil || !isStatement(call) || !isHandler(function, call) || isGroup(call) {
		return nil
	}
	prefix, entries := call.Name(), []string(nil)
	for _, arg := range call.Args()[:min(len(call.Args()), 3)] {
		switch {
		case arg.Is(syntax.String):
			prefix, entries = strings.Join(append([]string{prefix}, entries...), " "), []string{arg.Value}
		case arg.Is(syntax.List) && len(arg.Children) > 0 && len(arg.Children) <= maxDepth && arg.Children[0].Is(syntax.String):
			entries = listed(arg)
		}
	}
	for i := range entries {
		entries[i] = prefix + " " + entries[i]
	}
	return entries
}

// isHandler reports whether a function is an argument of the call, or the block of a route in a DSL.
func isHandler(function, call *syntax.Node) bool {
	return function.Parent.Role == syntax.Arguments || function.Parent == call && isRoute(call)
}

func isStatement(n *syntax.Node) bool { return n.Parent.Is(syntax.Block) }

func (u *unit) isFunction() bool { return u.node.Kind == syntax.Function }

// walk yields the nodes of the unit, without those of the units inside it.
func (u *unit) walk() iter.Seq[*syntax.Node] { return u.walkFrom(u.node) }

func (u *unit) walkFrom(top *syntax.Node) iter.Seq[*syntax.Node] { return u.walkWhere(top, nil) }

// walkWhere leaves out the nodes that are not wanted, with all below them.
func (u *unit) walkWhere(top *syntax.Node, wanted func(*syntax.Node) bool) iter.Seq[*syntax.Node] {
	var visit func(*syntax.Node, func(*syntax.Node) bool) bool
	visit = func(n *syntax.Node, yield func(*syntax.Node) bool) bool {
		isOtherUnit := n != u.node && n.Is(syntax.Function, syntax.Class) && u.source.byNode[n] != nil
		if n.Kind == syntax.Import || isOtherUnit || wanted != nil && !wanted(n) {
			return true
		}
		return yield(n) && !slices.ContainsFunc(n.Children, func(c *syntax.Node) bool { return !visit(c, yield) })
	}
	return func(yield func(*syntax.Node) bool) { _ = top == nil || visit(top, yield) }
}

// isPage reports whether the file is a component whose script runs in the browser.
func (s *source) isPage() bool {
	return slices.ContainsFunc(s.facts.Root.Children, func(n *syntax.Node) bool { return n.Form == syntax.Markup })
}

// symbol is the qualified name of the definition that the unit is, or lies in.
func (u *unit) symbol() string {
	if d := u.source.facts.DefinitionOf(u.node); d != nil {
		return d.Qualified
	}
	return ""
}

// owner is the name of the class or type that the unit belongs to.
func (u *unit) owner() string {
	if d := u.source.facts.DefinitionOf(u.node); d != nil {
		return d.Owner
	}
	return ""
}

// isHook reports whether a framework calls the unit to decide access.
func (u *unit) isHook() bool {
	return u.owner() != "" && naming.Among(u.name, hookNames)
}

// isPolicy reports whether the unit's own name says that it decides access.
func (u *unit) isPolicy() bool {
	if !u.isFunction() {
		return false
	}
	if u.name == "" {
		name := u.node.Enclosing(syntax.Call).Name()
		return classOf(name).has(accessWord) && verbOf(name).has(asking)
	}
	c, verb := classOf(u.name), verbOf(u.name)
	owner := naming.Words(u.owner())
	return c.has(certainWord) && !verb.has(managing|fetching) || c.has(likelyWord) && verb.has(asking|enforcing) ||
		len(owner) > 0 && naming.Among(owner[len(owner)-1], policyClasses)
}
