package rewrite

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// formerBodies puts the old bodies back under the new signatures, and hollows the new functions.
func formerBodies(changed *syntax.File, origins map[*syntax.Node]*syntax.Node) (edits []edit) {
	var added []*syntax.Node
	for _, d := range changed.Definitions {
		switch old := origins[d.Node]; {
		case !d.Node.Is(syntax.Function) || d.Body == nil || changed.InTestOnly(d.Node.Span):
		case old == nil:
			// A function around a new one is left to hand it out.
			added = append(slices.DeleteFunc(added, func(outer *syntax.Node) bool { return outer.Contains(d.Node.Span) }), d.Node)
		case old.Child(syntax.Body).Canonical() != d.Body.Canonical():
			edits = append(edits, formerBody(old, d.Node)...)
		}
	}
	for _, function := range added {
		edits = append(edits, hollowBody(function, changed.Traits().Spelling.Zero)...)
	}
	return edits
}

func formerBody(old, changed *syntax.Node) []edit {
	was, is := old.Child(syntax.Body), changed.Child(syntax.Body)
	if !changed.Traits().Spelling.UnusedIsError {
		return []edit{replace(is.Span, reindented(was, is))}
	}
	// The new body stays, so that its imports are still in use.
	leave := map[bool]string{true: "; return"}[changed.Child(syntax.Result) == nil]
	return []edit{{is.Start + 1, is.Start + 1, " " + guarded(changed, was.Text()+leave)}}
}

func functionsByName(f *syntax.File) map[string][]*syntax.Definition {
	named := map[string][]*syntax.Definition{}
	if f == nil {
		return named
	}
	for _, d := range f.Definitions {
		if d.Node.Is(syntax.Function) && d.Body != nil && !f.InTestOnly(d.Node.Span) {
			named[d.Qualified] = append(named[d.Qualified], d)
		}
	}
	return named
}

// differing returns those of some that are like none of others.
func differing(some, others []*syntax.Definition) []*syntax.Definition {
	return slices.DeleteFunc(slices.Clone(some), func(d *syntax.Definition) bool {
		return slices.ContainsFunc(others, func(o *syntax.Definition) bool {
			return o.Node.Text() == d.Node.Text() || o.Node.Canonical() == d.Node.Canonical()
		})
	})
}

// formerValues puts back the old values outside all functions. One that hands a definition on stays.
func formerValues(old, changed *syntax.File) (edits []edit) {
	defined := map[string]bool{}
	for _, d := range changed.Definitions {
		defined[d.Name] = true
	}
	before := outerValues(old)
	for name, is := range outerValues(changed) {
		if was := before[name]; len(was) == 1 && len(is) == 1 && was[0].Text() != is[0].Text() &&
			!slices.ContainsFunc(slices.Collect(is[0].Walk()), func(n *syntax.Node) bool {
				return n.Is(syntax.Function, syntax.Class) || n.Is(syntax.Identifier) && defined[n.Value]
			}) {
			edits = append(edits, replace(is[0].Span, was[0].Text()))
		}
	}
	return edits
}

func outerValues(f *syntax.File) map[string][]*syntax.Node {
	values := map[string][]*syntax.Node{}
	if f == nil {
		return values
	}
	for n := range f.Root.WalkLocal() {
		if value := n.Child(syntax.Right); n.Is(syntax.Assign) && value != nil && !f.InTestOnly(n.Span) {
			name := n.Child(syntax.Left).Text()
			values[name] = append(values[name], value)
		}
	}
	return values
}
