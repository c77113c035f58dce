package rewrite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Variant is a file with a few edits. The zero value has none.
type Variant struct {
	file  *syntax.File
	edits []edit
}

// Empty reports whether the variant changes nothing.
func (v Variant) Empty() bool {
	return !slices.ContainsFunc(v.edits, func(e edit) bool { return e.text != v.file.Source[e.start:e.end] })
}

// Source returns the edited file.
func (v Variant) Source() []byte { return apply(v.file.Source, slices.Clone(v.edits)...) }

// With adds the edits of another variant of the same file.
func (v Variant) With(other Variant) Variant {
	fresh := slices.DeleteFunc(slices.Clone(other.edits), func(e edit) bool { return slices.Contains(v.edits, e) })
	return Variant{other.file, slices.Concat(v.edits, fresh)}
}

// Hollowed has a function return a zero value at once, or else some other value.
func Hollowed(function *syntax.Node, zero bool) Variant {
	result := function.Traits().Spelling.Nonzero
	if zero {
		result = function.Traits().Spelling.Zero
	}
	return Variant{function.File(), hollowBody(function, result)}
}

// Undone gives a function its old body, under its new signature.
func Undone(old, changed *syntax.Node) Variant {
	edits := formerBody(old, changed)
	was, is := old.Child(syntax.Parameters), changed.Child(syntax.Parameters)
	// With the same body, the change lies in a default value or a decorator.
	if old.Child(syntax.Body).Canonical() == changed.Child(syntax.Body).Canonical() && len(was.Statements()) == len(is.Statements()) {
		return Replaced(old, changed)
	}
	return Variant{changed.File(), append(edits, restored(old, changed.File())...)}
}

// Replaced puts old code in the place of what it became.
func Replaced(old, changed *syntax.Node) Variant {
	if old.Is(syntax.Assign) && changed.Is(syntax.Assign) && old.Child(syntax.Right) != nil && changed.Child(syntax.Right) != nil {
		old, changed = old.Child(syntax.Right), changed.Child(syntax.Right)
	}
	return Variant{changed.File(), append([]edit{replace(changed.Span, reindented(old, changed))}, restored(old, changed.File())...)}
}

// Neutralized takes the effect out of a new top-level statement, and keeps the names that it declares.
func Neutralized(statement *syntax.Node) Variant {
	v := Variant{file: statement.File()}
	for n := range statement.WalkLocal() {
		switch {
		case n.Is(syntax.Function) && n.Child(syntax.Body) != nil && !isDefinition(n):
			v.edits = append(v.edits, hollowBody(n, n.Traits().Spelling.Zero)...)
		case n.Is(syntax.Call) && n.Parent.Is(syntax.Block):
			v.edits = append(v.edits, replace(n.Span, strings.Replace(n.Traits().Spelling.Dropped, "%s", n.Text(), 1)))
		case isConstant(n) || n.Is(syntax.Number, syntax.String) && n.Role == syntax.NoRole && n.Parent.Is(syntax.List):
			v.edits = append(v.edits, replace(n.Span, zeroLiteral(n)))
		}
	}
	return v
}

// restored brings back the imports and top-level definitions that old code needs, and that the change dropped.
func restored(old *syntax.Node, changed *syntax.File) (edits []edit) {
	used, kept := map[string]bool{}, map[string]bool{}
	for n := range old.Walk() {
		used[n.Value] = used[n.Value] || n.Is(syntax.Identifier)
	}
	for n := range changed.Root.Walk() {
		kept[n.Value] = kept[n.Value] || n.Is(syntax.Identifier)
	}
	for _, i := range changed.Imports {
		kept[i.Local] = true
	}
	for _, i := range old.File().Imports {
		if used[i.Local] && !kept[i.Local] && len(changed.Imports) > 0 {
			edits = append(edits, importAgain(i, changed)...)
		}
	}
	for _, n := range old.File().Root.Children {
		if name := n.Name() + n.Child(syntax.Left).Name(); n.Is(syntax.Function, syntax.Assign) && used[name] && !kept[name] {
			edits = append(edits, edit{len(changed.Source), len(changed.Source), "\n" + n.Text() + "\n"})
		}
	}
	return slices.Compact(edits)
}

func importAgain(i syntax.Imported, changed *syntax.File) []edit {
	beside := changed.Imports[len(changed.Imports)-1].Node
	text := i.Node.Text()
	if !i.Node.Is(syntax.Import) || !beside.Is(syntax.Import) || beside.Parent != changed.Root {
		return nil
	}
	// One of a group of imports has no keyword of its own.
	if bare := strings.TrimPrefix(text, "import "); !strings.HasPrefix(beside.Text(), "import ") && strings.HasSuffix(bare, `"`) {
		text = bare
	}
	return []edit{{beside.End, beside.End, "\n" + text}}
}

// reindented returns the text of old with the margin that changed has, where margins count.
func reindented(old, changed *syntax.Node) string {
	was, is := margin(old), margin(changed)
	if was == is || changed.Traits().Spelling.Always != "" {
		return old.Text()
	}
	return strings.ReplaceAll(old.Text(), "\n"+was, "\n"+is)
}

func margin(n *syntax.Node) string {
	line := n.File().Source[strings.LastIndexByte(n.File().Source[:n.Start], '\n')+1 : n.Start]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
