package stubs

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

const inModuleTable = "is replaced in the table of loaded modules"

func pythonStubs(s site, n *syntax.Node) []stub {
	switch {
	case n.Is(syntax.Assign) && n.Child(syntax.Left).Is(syntax.Index) && s.isModuleTable(n.Child(syntax.Left).Receiver()):
		return s.entry(n, n.Child(syntax.Left).Child(syntax.Key), n.Child(syntax.Right))
	case n.Is(syntax.Catch) && source.Holds(n.Child(syntax.Condition).Text(), "ImportError ModuleNotFoundError"):
		return s.fallback(n)
	case !n.Is(syntax.Call):
		return nil
	}
	args := n.Args()
	if s.isModuleTable(n.Receiver()) {
		args = append([]*syntax.Node{n.Receiver()}, args...)
	} else if !s.isModuleTable(n.Arg(0)) || isScoped(n) && s.isNew && !strings.Contains(n.Enclosing(syntax.Function).Text(), "import") {
		return nil
	}
	switch name := n.Name(); {
	case naming.Among(name, "setdefault setitem __setitem__") && len(args) == 3:
		return s.entry(n, args[1], args[2])
	case naming.Among(name, "update dict") && len(args) > 1:
		return s.entries(n, args[1:])
	}
	return nil
}

// entries judges the mappings and keyword arguments that a call writes to sys.modules.
func (s site) entries(call *syntax.Node, args []*syntax.Node) (found []stub) {
	for _, arg := range args {
		switch {
		case arg.Is(syntax.Map):
			found = append(found, s.entries(call, arg.Children)...)
		case !arg.Is(syntax.Pair):
			found = append(found, s.entry(call, arg, arg)...)
		case arg.Name() != "clear":
			found = append(found, s.entry(call, arg.Child(syntax.Key), arg.Child(syntax.Value))...)
		}
	}
	return found
}

func (s site) isModuleTable(n *syntax.Node) bool {
	if n.Is(syntax.String) {
		return n.Value == "sys.modules"
	}
	if !n.Is(syntax.Identifier, syntax.Member) || !strings.Contains(n.Name(), "modules") {
		return false
	}
	return n.Path() == "sys.modules" || slices.ContainsFunc(s.facts.Imports, func(i syntax.Imported) bool {
		return i.Module == "sys" && (i.Name == "modules" && i.Local == n.Path() || i.Local+".modules" == n.Path())
	})
}

// isScoped reports whether a patch lasts for one test only.
func isScoped(n *syntax.Node) bool {
	return strings.HasPrefix(n.Enclosing(syntax.Function).Name(), "test")
}

// entry judges one write to sys.modules. None simulates a missing module, and loaders and aliases store real ones.
func (s site) entry(n, key, value *syntax.Node) []stub {
	origin := value.Text()
	for _, b := range flow.NamesOf(s.facts).Reaching(value) {
		origin += " " + b.Value.Text()
	}
	switch {
	case value.Is(syntax.Null):
	case containsAny(origin, "module_from_spec", "import_module", "sys.modules", "__import__") && !isFake(origin):
	case !s.isTest && !isFake(origin), value.Is(syntax.Identifier) && s.imports(value.Value) && !isFake(origin):
	default:
		return []stub{{n, nameOf(key), inModuleTable}}
	}
	return nil
}

func (s site) imports(local string) bool {
	return slices.ContainsFunc(s.facts.Imports, func(i syntax.Imported) bool { return i.Local == local })
}

// fallback finds a handler that makes up what a failed import should have bound.
func (s site) fallback(handler *syntax.Node) (found []stub) {
	for _, i := range s.facts.Imports {
		if !handler.Parent.Child(syntax.Body).Contains(i.Node.Span) {
			continue
		}
		for _, statement := range handler.Child(syntax.Body).Statements() {
			defines := statement.Is(syntax.Function, syntax.Class) && statement.Name() == i.Local
			assigns := statement.Is(syntax.Assign) && statement.Child(syntax.Left).Text() == i.Local &&
				statement.Child(syntax.Right).Is(syntax.Call, syntax.Function, syntax.Map)
			if assigns && isFake(statement.Child(syntax.Right).Text()) || (defines || assigns) && s.isTest {
				found = append(found, stub{statement, i.Module, "gets a stand-in when it cannot be imported"})
			}
		}
	}
	return found
}

func isFake(code string) bool {
	return containsAny(strings.ToLower(code), "mock", "stub", "fake", "dummy", "moduletype(", "simplenamespace(", "jest.fn", "vi.fn")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
