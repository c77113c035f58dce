package flow

import (
	"slices"
	"strconv"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Binding is one place that gives a variable a value.
type Binding struct {
	// Name is the Identifier, and Site the Assign, Parameter, Loop, Catch or Function that binds it.
	Name, Site *syntax.Node
	// Value is what an Assign gives, the collection of a Loop, or the Function. It is nil for the others.
	Value *syntax.Node
	// Part is empty if the name takes all of Value. Otherwise it is the dotted keys and positions that it is unpacked from.
	Part string
}

// Whole reports whether the variable then simply stands for Value.
func (b Binding) Whole() bool {
	isUpdate := b.Site.Is(syntax.Assign) && !naming.Among(b.Site.Op, "= := as") && b.Site.Op != ""
	return b.Value != nil && b.Part == "" && !b.Site.Is(syntax.Loop) && !isUpdate
}

// from is the offset from which the binding holds.
func (b Binding) from() int {
	if b.Site.Is(syntax.Assign) {
		return b.Site.End
	}
	return b.Name.Start
}

// A Variable is a name within one scope.
type Variable struct {
	Name string
	// Scope is the node within which the name means this variable.
	Scope *syntax.Node
	// Bindings are in the order in which they take effect.
	Bindings []Binding

	uses     []*syntax.Node
	searched bool
}

// Local reports whether the variable belongs to a function, and not to a class or a file.
func (v *Variable) Local() bool {
	if v == nil {
		return false
	}
	return v.Scope.Is(syntax.Function) || v.Scope.Enclosing(syntax.Function, syntax.Class).Is(syntax.Function)
}

// Names says what the names of one file stand for. It reads a function when it is first asked about it.
type Names struct {
	dialect   dialect
	variables map[scoped]*Variable
	read      map[*syntax.Node]bool
}

type scoped struct {
	scope *syntax.Node
	name  string
}

// NamesOf returns the names of a file.
func NamesOf(file *syntax.File) *Names {
	return &Names{dialect: dialectOf(file), variables: map[scoped]*Variable{}, read: map[*syntax.Node]bool{}}
}

// Bound lists the names that one Assign, Parameter, Loop, Catch or Function binds.
func Bound(site *syntax.Node) []Binding {
	switch site.Kind {
	case syntax.Assign, syntax.Loop:
		return unpack(nil, site.Child(syntax.Left), Binding{Site: site, Value: site.Child(syntax.Right)})
	case syntax.Parameter, syntax.Catch:
		return unpack(nil, site.Child(syntax.Name), Binding{Site: site})
	case syntax.Function:
		if site.Parent.Is(syntax.Block) && site.Child(syntax.Receiver) == nil {
			return unpack(nil, site.Child(syntax.Name), Binding{Site: site, Value: site})
		}
	}
	return nil
}

func unpack(found []Binding, pattern *syntax.Node, b Binding) []Binding {
	switch {
	case pattern.Is(syntax.Identifier):
		b.Name = pattern
		if pattern.Role != syntax.Annotation {
			found = append(found, b)
		}
	case pattern.Is(syntax.Pair):
		if b.Site.Is(syntax.Loop) && pattern.Role == syntax.Left { // PHP's "as $key => $value"
			found = unpack(found, pattern.Child(syntax.Key), b)
		}
		b.Part = subpart(b.Part, pattern.Name())
		return unpack(found, pattern.Child(syntax.Value), b)
	case pattern.Is(syntax.Assign): // a default
		return unpack(found, pattern.Child(syntax.Left), b)
	case pattern.Is(syntax.List, syntax.Map, syntax.Other):
		paired := b.Site.Is(syntax.Assign) && pattern.Is(syntax.List) && b.Value.Is(syntax.List) && len(b.Value.Children) == len(pattern.Children)
		for i, c := range pattern.Children {
			part := b
			if paired && b.Part == "" {
				part.Value = b.Value.Children[i]
			} else if !c.Is(syntax.Pair) {
				part.Part = subpart(b.Part, strconv.Itoa(i))
			}
			found = unpack(found, c, part)
		}
	}
	return found
}

func subpart(part, key string) string {
	if part == "" {
		return key
	}
	return part + "." + key
}

// load reads the file's top level and the outermost function around n.
func (ns *Names) load(n *syntax.Node) {
	var outermost *syntax.Node
	for ; n.Parent != nil; n = n.Parent {
		if n.Kind == syntax.Function {
			outermost = n
		}
	}
	for _, top := range [...]*syntax.Node{n, outermost} {
		if top != nil && !ns.read[top] {
			ns.read[top] = true
			for _, c := range top.Children {
				ns.collect(c, top == outermost)
			}
		}
	}
}

func (ns *Names) collect(n *syntax.Node, inFunction bool) {
	if n.Kind != syntax.Assign {
		ns.bind(n, inFunction)
	}
	if n.Kind == syntax.Function && !inFunction {
		return
	}
	for _, c := range n.Children {
		ns.collect(c, inFunction)
	}
	if n.Kind == syntax.Assign {
		ns.bind(n, inFunction)
	}
}

func (ns *Names) bind(site *syntax.Node, inFunction bool) {
	for _, b := range Bound(site) {
		scope, declares := ns.scopeOf(site)
		v := ns.variables[scoped{scope, b.Name.Value}]
		if v == nil && !declares {
			// What a function assigns to a field or a global holds for that function alone, whichever was read first.
			if outer := ns.visible(b.Name, b.Name.Value); outer.Local() || !inFunction {
				v = outer
			}
		}
		if v == nil {
			v = &Variable{Name: b.Name.Value, Scope: scope}
			ns.variables[scoped{scope, v.Name}] = v
		}
		v.Bindings = append(v.Bindings, b)
	}
}

// scopeOf returns the scope of a variable that site brings in, and whether it hides one of that name further out.
func (ns *Names) scopeOf(site *syntax.Node) (scope *syntax.Node, declares bool) {
	declares = !site.Is(syntax.Assign) || site.Op == ":=" || site.Child(syntax.Annotation) != nil ||
		site.Has("let") || site.Has("const") || site.Has("var") || site.Has("val")
	switch {
	case site.Is(syntax.Parameter):
		scope = site.Enclosing(syntax.Function, syntax.Class)
	case declares && ns.dialect.BlockScopes && site.Is(syntax.Loop, syntax.Catch):
		scope = site
	case declares && ns.dialect.BlockScopes:
		scope = site.Enclosing(syntax.Block, syntax.If, syntax.Loop, syntax.Switch, syntax.Try, syntax.With, syntax.Function)
	default:
		scope = site.Enclosing(syntax.Function, syntax.Class)
	}
	if scope == nil {
		scope = site.File().Root
	}
	if scope.Role == syntax.Body && scope.Parent.Is(syntax.Function, syntax.Class) {
		scope = scope.Parent
	}
	return scope, declares || ns.dialect.OwnLocals
}

// visible returns the innermost variable of this name around n.
func (ns *Names) visible(n *syntax.Node, name string) *Variable {
	var later *Variable
	for scope := range n.Ancestors() {
		v := ns.variables[scoped{scope, name}]
		if v == nil {
			continue
		}
		// In "x := x + 1", the second x is the outer one.
		if first := v.Bindings[0]; first.from() <= n.Start || first.Name == n || first.Site.Is(syntax.Function) {
			return v
		}
		if later == nil {
			later = v
		}
	}
	return later
}

// Variable returns the variable that an Identifier names, or the class's field that self.name does. It is nil for any other name.
func (ns *Names) Variable(n *syntax.Node) *Variable {
	switch {
	case n.Is(syntax.Member) && naming.Among(n.Receiver().Text(), "self this cls static $this"):
		ns.load(n)
		return ns.variables[scoped{n.Enclosing(syntax.Class), n.Name()}]
	case !n.Is(syntax.Identifier), n.Role == syntax.Name && n.Parent.Is(syntax.Member), n.Role == syntax.Key && n.Parent.Is(syntax.Pair):
		return nil
	}
	ns.load(n)
	return ns.visible(n, n.Value)
}

// Uses lists the places that name a variable, other than its bindings.
func (ns *Names) Uses(v *Variable) []*syntax.Node {
	if v.searched {
		return v.uses
	}
	v.searched = true
	for n := range v.Scope.Walk() {
		if n.Value == v.Name && ns.Variable(n) == v && !slices.ContainsFunc(v.Bindings, func(b Binding) bool { return b.Name == n }) {
			v.uses = append(v.uses, n)
		}
	}
	return v.uses
}

// maxReaching bounds the search for the bindings that reach a use.
const maxReaching = 64

// Reaching lists the bindings whose value a name may hold where it is used, the nearest before it first.
func (ns *Names) Reaching(use *syntax.Node) []Binding {
	v := ns.Variable(use)
	if v == nil {
		return nil
	}
	before, _ := slices.BinarySearchFunc(v.Bindings, use.Start+1, func(b Binding, at int) int { return b.from() - at })
	var reaching []Binding
	var settled *syntax.Node
	for i := before - 1; i >= max(0, before-maxReaching) && settled == nil; i-- {
		b := v.Bindings[i]
		if !isElsewhere(b.Site, use) {
			reaching = append(reaching, b)
		}
		if alwaysPrecedes(b.Site, use) {
			settled = b.Site
		}
	}
	// A later binding reaches the use by way of a loop, or if the use is in a function that may run after it.
	for _, b := range v.Bindings[before:min(len(v.Bindings), before+maxReaching)] {
		for around := range use.Ancestors() {
			if around == v.Scope || settled != nil && around.Contains(settled.Span) && around != settled {
				break
			}
			if around.Is(syntax.Function) || around.Is(syntax.Loop) && around.Contains(b.Site.Span) {
				reaching = append(reaching, b)
				break
			}
		}
	}
	return reaching
}

// alwaysPrecedes reports whether every path to use passes site, which is written before it.
func alwaysPrecedes(site, use *syntax.Node) bool {
	for n := site; n.Parent != nil && !n.Contains(use.Span); n = n.Parent {
		isOptional := n.Is(syntax.Case, syntax.Catch) || n.Role == syntax.Then || n.Role == syntax.Else ||
			n.Role == syntax.Body && n.Parent.Is(syntax.Loop, syntax.Function) || n.Role == syntax.Right && isShortCircuit(n.Parent)
		if isOptional || n.Role == syntax.Body && n.Parent.Is(syntax.Try) && n.Parent.Contains(use.Span) {
			return false
		}
	}
	return true
}

// isElsewhere reports whether site lies in a branch that cannot go on to use.
func isElsewhere(site, use *syntax.Node) bool {
	for n := site; n.Parent != nil && !n.Contains(use.Span); n = n.Parent {
		if n.Role != syntax.Then && n.Role != syntax.Else || !n.Parent.Is(syntax.If) {
			continue
		}
		statements := n.Statements()
		if n.Parent.Contains(use.Span) || len(statements) > 0 && statements[len(statements)-1].Is(syntax.Return, syntax.Throw) {
			return true
		}
	}
	return false
}

// Value returns the one expression that a name stands for where it is used, or nil.
func (ns *Names) Value(use *syntax.Node) *syntax.Node {
	if reaching := ns.Reaching(use); len(reaching) == 1 && reaching[0].Whole() {
		return reaching[0].Value
	}
	return nil
}

// maxAliases is how many names in a row Follow looks through.
const maxAliases = 8

// Follow goes from a name to the expression that it stands for, through other names. It returns any other node as it is.
func (ns *Names) Follow(n *syntax.Node) *syntax.Node {
	for range maxAliases {
		value := ns.Value(n)
		if value == nil {
			break
		}
		n = value
	}
	return n
}
