package unwired

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// inertDecorators register nothing, so they do not wire what they decorate.
const inertDecorators = "staticmethod classmethod dataclass cache lru_cache contextmanager total_ordering " +
	"derive inline must_use doc allow SuppressWarnings Suppress JvmStatic Nullable NonNull"

func newDefinitions(files []source.File) []*candidate {
	lostNames, lostShapes := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		kept := qualifiedNames(f.After)
		for _, d := range f.Before.Definitions {
			if !kept[d.Qualified] {
				lostNames[d.Name], lostShapes[shape(d)] = true, true
			}
		}
	}
	var candidates []*candidate
	for _, f := range files {
		if project.Under(f.Path, "migrations migrate examples example testing") || source.Holds(f.Path, ".d.ts .stories. .pyi") ||
			project.IsGenerated(f.Path) || supportsTests(f.Path) {
			continue
		}
		old, reflection := qualifiedNames(f.Before), sync.OnceValue(func() reflective { return reflectionIn(f.After.Source) })
		whole := map[string]bool{} // new classes stand for their methods
		for _, d := range f.After.Definitions {
			if old[d.Qualified] || whole[d.Owner] {
				continue
			}
			whole[d.Name] = d.Node.Is(syntax.Class) && !namespace(d)
			if !lostNames[d.Name] && !namespace(d) && callable(f, d) && !discovered(f, d, reflection()) && (len(lostShapes) == 0 || !lostShapes[shape(d)]) {
				candidates = append(candidates, &candidate{file: f, Definition: d, reflection: reflection()})
			}
		}
	}
	return candidates
}

// supportsTests reports whether a shipped file is there for tests to use, as TestClock.java is.
func supportsTests(file string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(source.Stem(file)), "test")
	return ok && (naming.Among(rest, "ing utils helpers") || rest != "" && !unicode.IsLower(rune(source.Stem(file)[len("test")])))
}

func qualifiedNames(f *syntax.File) map[string]bool {
	names := map[string]bool{}
	for _, d := range f.Definitions {
		names[d.Qualified] = true
	}
	return names
}

func shape(d *syntax.Definition) string {
	if d.Body == nil {
		return ""
	}
	return strings.ReplaceAll(d.Body.Shape(), d.Name, "")
}

func namespace(d *syntax.Definition) bool { return d.Node.Form == syntax.Namespace }

// callable leaves out what is local, abstract, a mere type, or a value in an object.
func callable(f source.File, d *syntax.Definition) bool {
	return (d.Body != nil || d.Node.Is(syntax.Class)) && word(d.Name) != "" && source.InWord(rune(word(d.Name)[0])) &&
		!f.After.InTestOnly(d.Node.Span) &&
		d.Node.Enclosing(syntax.Function, syntax.Map, syntax.Call) == nil && d.Node.Form != syntax.Interface && d.Node.Form != syntax.TypeAlias &&
		(d.Owner == "" || !d.Node.Parent.Is(syntax.Assign) || d.Node.Enclosing(syntax.Class) != nil)
}

// discovered reports whether a runtime, an interface or a framework may reach d without its name.
func discovered(f source.File, d *syntax.Definition, reflection reflective) bool {
	c := d.Node.Traits().EntryPoints
	if naming.Among(d.Name, c.Functions) || isMarkedAsReached(d) || reflection.dispatches(d.Name) {
		return true
	}
	byPlace := project.Under(f.Path, c.Folders) || naming.Among(source.Stem(f.Path), c.Files)
	if d.Node.Is(syntax.Class) {
		byPlace = byPlace || reflection.listsSubclasses
		return byPlace && len(d.Implements) > 0 || source.Any(d.Node, func(n *syntax.Node) bool {
			return n.Is(syntax.Function) && (n.Name() == "main" || registered(n))
		})
	}
	if d.Owner == "" {
		return reflection.exported[d.Name]
	}
	// Where overrides are not marked, any visible method of a subclass may be one.
	overrides := len(d.Implements) > 0 && !c.MarksOverrides && !d.Node.Has("private") && !naming.Among(d.Implements[0], "object ApplicationRecord")
	return overrides || accessor(d) || byPlace && d.Exported || naming.Among(d.Name, c.Methods) ||
		slices.ContainsFunc(strings.Fields(c.Prefixes), func(prefix string) bool { return strings.HasPrefix(d.Name, prefix) })
}

// isMarkedAsReached reports whether a definition's own name, keywords or decorators say that something else calls it.
func isMarkedAsReached(d *syntax.Definition) bool {
	return strings.HasPrefix(d.Name, "__") && strings.HasSuffix(d.Name, "__") || d.Name == d.Owner || registered(d.Node) ||
		slices.ContainsFunc([]string{"default", "extern", "override"}, d.Node.Has)
}

// accessor reports whether d is a getter or setter, which serialisers and templates reach by its field's name.
func accessor(d *syntax.Definition) bool {
	if !d.Node.Traits().EntryPoints.Accessors {
		return false
	}
	if d.Node.Has("get") || d.Node.Has("set") {
		return true
	}
	verb := d.Name[:max(strings.IndexFunc(d.Name, unicode.IsUpper), 0)]
	return naming.Among(verb, "get is has") && len(d.Parameters) == 0 || verb == "set" && len(d.Parameters) == 1 ||
		strings.HasSuffix(d.Name, "Attribute")
}

func registered(n *syntax.Node) bool {
	return slices.ContainsFunc(n.Decorators(), func(d *syntax.Node) bool {
		return !naming.Among(d.Name(), inertDecorators) && (d.Parent == n && n.Enclosing(syntax.Class) == nil || !naming.Among(d.Name(), "property setter"))
	})
}
