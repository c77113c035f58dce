package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// lookups are the places where the change's tests ask whether one of its new names
// exists. Such an assertion fails on the revert whatever the code does, like an import.
type lookups struct {
	tests []declaredTest
	// shared is true where one lies outside the tests, as in a table, a snapshot or a script.
	shared bool
	// names are the new names and modules.
	names map[string]bool
}

// reflection holds the words by which code looks a name up without failing on it.
var reflection = []string{
	"hasattr", "getattr", "dir", "vars", "globals", "__dict__", "__all__", "getmembers", "find_spec", "ImportError", "ModuleNotFoundError",
	"AttributeError",
	"typeof", "MethodByName", "FieldByName", "getMethod", "getMethods", "getDeclaredMethod", "getDeclaredMethods", "getDeclaredField", "forName",
	"respond_to", "assert_respond_to", "defined", "const_defined", "method_defined", "instance_methods",
	"function_exists", "method_exists", "class_exists", "property_exists", "is_callable",
}

func findLookups(ctx context.Context, change *Change, edited []*File, own ownTests) *lookups {
	names := newNames(ctx, edited)
	found := &lookups{names: newModules(change)}
	if maps.Copy(found.names, names); len(names) == 0 {
		return found
	}
	for _, d := range own.written {
		text := d.source.Body.Text()
		for _, decorator := range d.source.Decorators {
			text += "\n" + decorator.Text()
		}
		if looksUp(d.path, text, text, names) {
			found.tests = append(found.tests, d)
		}
	}
	for _, f := range change.Files {
		if f.Role == Test && f.New != nil && looksUp(f.Path, addedOutsideTests(ctx, f), string(f.New.Text), names) {
			found.shared = true
		}
	}
	return found
}

func (l *lookups) made() bool { return l != nil && (l.shared || len(l.tests) > 0) }

func (l *lookups) madeBy(t runner.Test) bool {
	return l != nil && (l.shared || slices.ContainsFunc(l.tests, func(d declaredTest) bool { return d.is(t) }))
}

// missedIn reports whether a run says that a new name is missing. A test may have turned that into an assertion.
func (l *lookups) missedIn(run runner.Run) bool {
	return l != nil && slices.ContainsFunc(run.Absent, func(line string) bool {
		return slices.ContainsFunc(namesIn(line), func(name string) bool { return l.names[name] })
	})
}

// newNames gathers what the files newly define or hand on, outside all functions.
func newNames(ctx context.Context, edited []*File) map[string]bool {
	names := map[string]bool{}
	for _, f := range edited {
		before := outerNames(f.Old.Facts(ctx))
		for name := range outerNames(f.New.Facts(ctx)) {
			if !before[name] && name != "" {
				names[name] = true
			}
		}
	}
	return names
}

func outerNames(facts *syntax.File) map[string]bool {
	names := map[string]bool{}
	if facts == nil {
		return names
	}
	for n := range facts.Root.WalkLocal() {
		switch {
		case n.Is(syntax.Function, syntax.Class):
			names[n.Name()] = true
		case n.Is(syntax.Assign):
			names[n.Child(syntax.Left).Name()] = true
		case n.Is(syntax.Identifier) && (n.Parent.Is(syntax.Map) || n.Parent.Form == syntax.ExportedName):
			names[n.Value] = true
		}
	}
	for _, d := range facts.Definitions {
		if d.Node.Enclosing(syntax.Function) == nil {
			names[d.Name] = true
		}
	}
	for _, i := range facts.Imports {
		if facts.Traits().Names.ImportsPassOn {
			names[i.Local] = true
		} else if strings.HasPrefix(i.Node.Text(), "export") {
			names[cmp.Or(i.Local, i.Name)] = true
		}
	}
	return names
}

func addedOutsideTests(ctx context.Context, f *File) string {
	inside := map[int]bool{}
	skip := func(n *syntax.Node) {
		for line := n.Line; line <= n.EndLine; line++ {
			inside[line] = true
		}
	}
	if facts := f.New.Facts(ctx); facts != nil {
		for _, t := range facts.Tests {
			skip(t.Node)
		}
		for _, t := range facts.Suites {
			inside[t.Node.Line] = true
		}
		for _, i := range facts.Imports {
			if i.Node.Enclosing(syntax.Try) == nil {
				skip(i.Node)
			}
		}
	}
	var text []byte
	for line := range f.AddedLines() {
		if !inside[line.Number] {
			text = append(append(text, line.Text...), '\n')
		}
	}
	return string(text)
}

// looksUp reports whether text holds one of the names without calling it, and around
// has the means to look it up. JavaScript needs none, since a missing name is undefined.
func looksUp(file, text, around string, names map[string]bool) bool {
	lenient := syntax.LanguageOf(strings.TrimSuffix(file, ".snap")).Traits().Names.MissingIsUndefined
	if !lenient && !slices.ContainsFunc(namesIn(around), func(word string) bool { return slices.Contains(reflection, word) }) {
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inName(r) && r != '(' }) {
		if names[word[strings.LastIndexByte(word, '(')+1:]] {
			return true
		}
	}
	return false
}
