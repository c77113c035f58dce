package rewrite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// typeModules hold only what annotations need.
const typeModules = "typing typing_extensions collections.abc"

// erased takes out n if it means nothing at run time.
func erased(n *syntax.Node) []edit {
	source := n.File().Source
	switch {
	case parts.IsInertDecorator(n):
		// The next word takes its place, so that a margin stays as it is.
		return []edit{{n.Start, len(source) - len(strings.TrimLeft(source[n.End:], " \t\r\n")), ""}}
	case !n.Traits().ErasedTypes:
	case n.Role == syntax.Annotation || n.Role == syntax.Result:
		if !mayBeInspected(n) {
			before := strings.TrimRight(source[:n.Start], " ")
			return []edit{{len(strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(before, ":"), "->"), " ?")), n.End, ""}}
		}
	case n.Parent.Is(syntax.Block) && n.Parent.Parent == nil && isForTypes(n):
		return []edit{replace(n.Span, "")}
	case n.Is(syntax.Other) && len(n.Children) > 0 && n.Children[0].Start == n.Start:
		if isCast(n, source[n.Children[0].End:n.End]) {
			return []edit{{n.Children[0].End, n.End, ""}}
		}
	}
	return nil
}

// isCast is false for the "as" that binds a name, in a language whose types are values.
func isCast(n *syntax.Node, rest string) bool {
	return !n.Traits().Docstrings && n.Enclosing(syntax.Import) == nil && n.Form != syntax.ExportedName &&
		(strings.HasPrefix(rest, " as ") || strings.HasPrefix(rest, " satisfies "))
}

func isForTypes(n *syntax.Node) bool {
	if n.Is(syntax.Import) {
		return strings.HasPrefix(n.Text(), "import type ") || n.Text() == "from __future__ import annotations" ||
			slices.ContainsFunc(n.File().Imports, func(i syntax.Imported) bool { return i.Node == n && naming.Among(i.Module, typeModules) })
	}
	checksTypes := n.Is(syntax.If) && n.Child(syntax.Condition).Name() == "TYPE_CHECKING" && n.Child(syntax.Else) == nil
	return checksTypes || n.Form == syntax.Interface || n.Form == syntax.TypeAlias
}

// mayBeInspected reports whether a framework may read an annotation: one near a decorator, on a field
// where types are values, or on a function whose parameters a framework fills in.
func mayBeInspected(annotation *syntax.Node) bool {
	owner := annotation.Enclosing(syntax.Function, syntax.Class)
	if owner.Is(syntax.Function) && owner.Child(syntax.Body) != nil && owner.Child(syntax.Body).Contains(annotation.Span) {
		return false
	}
	acts := func(n *syntax.Node) bool {
		return n.Is(syntax.Decorator) && !parts.IsInertDecorator(n) && !naming.Among(n.Name(), "staticmethod classmethod property abstractmethod")
	}
	typesAreValues := annotation.Traits().Docstrings
	if owner.Is(syntax.Class) && typesAreValues {
		return true
	}
	for n := range owner.Child(syntax.Parameters).Walk() {
		if acts(n) || typesAreValues && n.Is(syntax.Call) {
			return true
		}
	}
	decorated := func(n *syntax.Node) bool { return slices.ContainsFunc(n.Decorators(), acts) }
	return decorated(annotation.Parent) || decorated(owner) || owner.Name() == annotation.Traits().Names.Constructor &&
		decorated(owner.Enclosing(syntax.Class))
}
