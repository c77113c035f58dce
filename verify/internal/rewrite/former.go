package rewrite

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// formerBodies puts the old bodies back under the new signatures.
func formerBodies(old, changed *syntax.File) (edits []edit) {
	if old == nil {
		return nil
	}
	before, after := functionsByName(old), functionsByName(changed)
	for _, d := range changed.Definitions {
		// Of overloads, the one that is gone is the one that was edited.
		was, is := differing(before[d.Qualified], after[d.Qualified]), differing(after[d.Qualified], before[d.Qualified])
		switch {
		case !slices.Contains(is, d):
		case len(was) != 1 || len(is) != 1:
			if before[d.Qualified] != nil {
				edits = append(edits, hollowBody(d.Node, changed.Traits().Spelling.Zero)...)
			}
		case !changed.Traits().Spelling.UnusedIsError:
			edits = append(edits, replace(d.Body.Span, was[0].Body.Text()))
		default:
			// The new body stays, so that its imports are still in use.
			leave := map[bool]string{true: "; return"}[d.Result == nil]
			edits = append(edits, edit{d.Body.Start + 1, d.Body.Start + 1, " " + guarded(d.Node, was[0].Body.Text()+leave)})
		}
	}
	return edits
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
