package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Source is one file, with what each name in it is bound to. Only Path is set for a missing file.
type Source struct {
	Path string
	// File is nil for a missing file, and Facts also for one that is not parsed.
	File  *File
	Facts *syntax.File
	// Bound holds definitions, constants, fields and exports by their qualified names.
	Bound map[string][]*syntax.Node
	// Imports holds them by their local names. Those that bind every name are under "*".
	Imports map[string][]syntax.Imported

	dialect dialect
}

// Source returns the file at path, parsed once.
func (r *Resolver) Source(path string) *Source {
	if r.sources[path] == nil {
		file := r.read(path)
		facts, err := file.parse(r.ctx, path)
		if err != nil {
			r.note("its reach ends at %s: %v", path, err)
		}
		r.sources[path] = NewSource(facts)
		r.sources[path].Path, r.sources[path].File = path, file
	}
	return r.sources[path]
}

// NewSource binds the names of a file on its own. facts may be nil.
func NewSource(facts *syntax.File) *Source {
	s := &Source{Bound: map[string][]*syntax.Node{}, Imports: map[string][]syntax.Imported{}}
	if facts == nil {
		return s
	}
	d, known := dialectOf(facts.Language)
	if !known {
		return s
	}
	s.Facts, s.dialect = facts, d
	for _, d := range s.Facts.Definitions {
		// Rust's "mod x;" only points at a file.
		if d.Body != nil || d.Node.Form != syntax.Namespace || !s.dialect.Submodules {
			s.bind(d.Qualified, d.Node)
		}
	}
	for n := range s.Facts.Root.Walk() {
		s.index(n)
	}
	for _, imported := range s.Facts.Imports {
		local := imported.Local
		if first, _, dotted := strings.Cut(local, "."); dotted && s.dialect.bindsFirstName {
			local, imported.Module = first, first
		}
		if imported.Name == "*" || local == "" && s.dialect.SharedScope {
			local = "*"
		}
		s.Imports[local] = append(s.Imports[local], imported)
	}
	return s
}

func (s *Source) bind(name string, n *syntax.Node) {
	if !slices.Contains(s.Bound[name], n) && !s.Facts.InTestOnly(n.Span) {
		s.Bound[name] = append(s.Bound[name], n)
	}
}

func (s *Source) values(name string) (values []Value) {
	for _, n := range s.Bound[name] {
		values = append(values, Value{Source: s, Node: n, Name: name})
	}
	return values
}

// index binds the names that are not definitions.
func (s *Source) index(n *syntax.Node) {
	switch {
	case n.Parent == s.Facts.Root && s.dialect.DefaultExports && (n.Has("default") || n.Is(syntax.Identifier)):
		s.bind("default", n)
	case n.Is(syntax.Assign):
		s.indexAssignment(n)
	case n.Is(syntax.Parameter) && s.declaresField(n):
		s.bind(qualify(s.className(n), n.Name()), n)
	case n.Form == syntax.ExportedName && !n.Parent.Is(syntax.Import):
		s.bind(cmp.Or(n.Child(syntax.Value), n.Child(syntax.Name)).Name(), n)
	case n.Is(syntax.Other) && (n.Form == syntax.Field || n.Form == syntax.Enum) && n.Enclosing(syntax.Function) == nil:
		for _, name := range n.All(syntax.Name) {
			s.bind(qualify(s.className(n), name.Value), n)
		}
	case n.Parent == s.Facts.Root && altersVariable(n):
		s.bind(n.Receiver().Value, n)
	}
}

func altersVariable(n *syntax.Node) bool {
	return n.Is(syntax.Call) && n.Receiver().Is(syntax.Identifier) && naming.Among(n.Name(), "add append extend update push set remove clear")
}

func (s *Source) declaresField(parameter *syntax.Node) bool {
	owner := parameter.Parent.Parent
	return owner.Is(syntax.Class) || s.dialect.Promotes && isConstructor(owner)
}

func (s *Source) indexAssignment(n *syntax.Node) {
	right, inFunction := n.Child(syntax.Right), n.Enclosing(syntax.Function) != nil
	if right.Is(syntax.Function, syntax.Class) && !inFunction && s.Facts.DefinitionOf(right) != nil {
		return
	}
	for _, left := range n.All(syntax.Left) {
		switch path := left.Path(); {
		case left.Is(syntax.Member) && isSelf(left.Receiver()) || left.Form == syntax.InstanceVariable:
			s.bind(qualify(s.className(n), left.Name()), n)
		case inFunction:
		case path == "module.exports":
			s.bind("default", n)
			for _, pair := range entries(right) {
				s.bind(pair.Name(), pair)
			}
		case left.Is(syntax.Member, syntax.Index):
			s.bind(strings.TrimPrefix(strings.TrimPrefix(path, "module."), "exports."), n)
		case !s.requires(right):
			for _, name := range declared(left) {
				s.bind(qualify(s.className(n), name), n)
			}
		}
	}
}

// requires reports whether n is a require call, whose names are among the imports.
func (s *Source) requires(n *syntax.Node) bool {
	isCall := func(i syntax.Imported) bool { return i.Node == n || n.Is(syntax.Member) && i.Node == n.Receiver() }
	return s.dialect.DefaultExports && n != nil && slices.ContainsFunc(s.Facts.Imports, isCall)
}

func entries(object *syntax.Node) []*syntax.Node {
	if !object.Is(syntax.Map) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(object.Children), func(n *syntax.Node) bool { return !n.Is(syntax.Pair, syntax.Function) })
}

// declared lists the variables in the pattern on the left of an assignment.
func declared(pattern *syntax.Node) (names []string) {
	switch {
	case pattern.Is(syntax.Identifier):
		return []string{pattern.Value}
	case pattern.Is(syntax.Pair):
		return declared(pattern.Child(syntax.Value))
	case pattern.Is(syntax.List, syntax.Map, syntax.Other):
		for _, part := range pattern.Children {
			names = append(names, declared(part)...)
		}
	}
	return names
}

// className is the qualified name of the class or impl block around n, if any.
func (s *Source) className(n *syntax.Node) string {
	class := n.Enclosing(syntax.Class)
	if class == nil {
		return ""
	}
	if d := s.Facts.DefinitionOf(class); d != nil && d.Node == class {
		return d.Qualified
	}
	return qualify(s.className(class), class.Name())
}

// NameAround names the definition that holds n.
func (s *Source) NameAround(n *syntax.Node) string {
	if d := s.Facts.DefinitionOf(n); d != nil {
		return d.Qualified
	}
	return "a function in " + s.Path
}

func qualify(owner, name string) string {
	if owner == "" || name == "" {
		return owner + name
	}
	return owner + "." + name
}

func isSelf(n *syntax.Node) bool {
	return n.Is(syntax.Identifier) && slices.Contains([]string{"self", "this", "cls", "static", "Self"}, n.Value)
}

func isConstructor(function *syntax.Node) bool {
	return function.Is(syntax.Function) && function.Name() == cmp.Or(function.Traits().Names.Constructor, function.Enclosing(syntax.Class).Name())
}

// AssignedLate reports whether n sets a field in an ordinary method. That tells
// the field's type, but does not bring the method within reach.
func AssignedLate(n *syntax.Node) bool {
	function := n.Enclosing(syntax.Function)
	return n.Is(syntax.Assign) && function != nil && !isConstructor(function)
}

// Locate finds a symbol as people write it: get, Store.get, Store#get, Store::get or (*Store).get.
func (s *Source) Locate(symbol string) (places []Value) {
	symbol = strings.NewReplacer("::", ".", "->", ".", ".#", ".#", "#", ".", `\`, ".", "(*", "", "(", "", ")", "").Replace(symbol)
	switch {
	case s.File == nil:
		return nil
	case s.Facts == nil && (symbol == WholeFile || strings.Contains(string(s.File.Text), symbol[strings.LastIndex(symbol, ".")+1:])):
		return []Value{{Source: s, Name: WholeFile}}
	case symbol == WholeFile:
		return []Value{{Source: s, Name: WholeFile, Node: s.Facts.Root}}
	}
	names := slices.Sorted(maps.Keys(s.Bound))
	for _, name := range names {
		if name == symbol || strings.HasSuffix(name, "."+symbol) {
			places = append(places, s.values(name)...)
		}
	}
	// The symbol may start with its package or module, which the file does not repeat.
	for rest, more := symbol, true; more && places == nil; {
		if _, rest, more = strings.Cut(rest, "."); more {
			places = s.values(rest)
		}
	}
	return places
}
