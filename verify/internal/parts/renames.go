package parts

import (
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// renames holds the names that a change stops declaring, and those that it starts to.
// A swap of two names that both exist, such as min for max, is no rename.
type renames struct{ gone, fresh map[string]bool }

func findRenames(files []*File) renames {
	before, after := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if f.Old != nil {
			declaredIn(f.Old.Root, before)
		}
		if f.New != nil {
			declaredIn(f.New.Root, after)
		}
	}
	return renames{without(before, after), without(after, before)}
}

// within adds the names that are local to one function.
func (r renames) within(old, changed *syntax.Node) renames {
	if old == nil {
		return r
	}
	before, after := map[string]bool{}, map[string]bool{}
	declaredIn(old, before)
	declaredIn(changed, after)
	local := renames{without(before, after), without(after, before)}
	maps.Copy(local.gone, r.gone)
	maps.Copy(local.fresh, r.fresh)
	return local
}

func without(names, others map[string]bool) map[string]bool {
	rest := maps.Clone(names)
	maps.DeleteFunc(rest, func(name string, _ bool) bool { return others[name] })
	return rest
}

func declaredIn(root *syntax.Node, names map[string]bool) {
	for n := range root.Walk() {
		switch {
		case n.Is(syntax.Function, syntax.Class, syntax.Parameter):
			names[n.Name()] = true
		case n.Is(syntax.Assign, syntax.Loop) && n.Child(syntax.Left).Is(syntax.List):
			for _, target := range n.Child(syntax.Left).Children {
				names[target.Name()] = true
			}
		case n.Is(syntax.Assign, syntax.Loop):
			names[n.Child(syntax.Left).Name()] = true
		case n.Form == syntax.Field || n.Form == syntax.Enum:
			names[n.Child(syntax.Name).Name()] = true
		}
	}
}

// alike reports whether two lists of words differ only by renames.
func (r renames) alike(old, changed []string) bool {
	return slices.EqualFunc(old, changed, func(a, b string) bool { return a == b || r.gone[a] && r.fresh[b] })
}

// matcher returns a test for whether a statement is one of the old ones, but for names and types. Each old one serves once.
func (r renames) matcher(old map[string][]*syntax.Node) func(*syntax.Node) bool {
	byLength := map[int][][]string{}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		for _, n := range old[key] {
			words := untyped(n)
			byLength[len(words)] = append(byLength[len(words)], words)
		}
	}
	return func(n *syntax.Node) bool {
		words := untyped(n)
		candidates := byLength[len(words)]
		i := slices.IndexFunc(candidates, func(old []string) bool { return r.alike(old, words) })
		if i >= 0 {
			byLength[len(words)] = slices.Delete(candidates, i, i+1)
		}
		return i >= 0
	}
}
