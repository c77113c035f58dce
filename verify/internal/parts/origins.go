package parts

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Origins gives the old form of each function that had one: in its own file, under another name, or in another file.
func Origins(files []*File) map[*syntax.Node]*syntax.Node {
	origins, taken := map[*syntax.Node]*syntax.Node{}, map[*syntax.Node]bool{}
	pair := func(before, after []*syntax.Definition, key func(*syntax.Definition) string) {
		free := map[string][]*syntax.Node{}
		for _, d := range before {
			if !taken[d.Node] {
				free[key(d)] = append(free[key(d)], d.Node)
			}
		}
		for _, d := range after {
			if origins[d.Node] != nil {
				continue
			}
			if k := key(d); len(free[k]) > 0 {
				origins[d.Node], taken[free[k][0]], free[k] = free[k][0], true, free[k][1:]
			}
		}
	}
	var allBefore, allAfter []*syntax.Definition
	for _, f := range files {
		before, after := functions(f.Old), functions(f.New)
		// Of overloads, the one that is gone is the one that was edited.
		pair(before, after, func(d *syntax.Definition) string { return d.Qualified + d.Node.Text() })
		pair(before, after, func(d *syntax.Definition) string { return d.Qualified + d.Node.Child(syntax.Parameters).Canonical() })
		pair(before, after, func(d *syntax.Definition) string { return d.Qualified })
		allBefore, allAfter = append(allBefore, before...), append(allAfter, after...)
	}
	family := func(d *syntax.Definition) string { return string(d.Node.Traits().Family) + " " }
	pair(allBefore, allAfter, func(d *syntax.Definition) string { return family(d) + d.Body.Canonical() })
	pair(allBefore, allAfter, func(d *syntax.Definition) string { return family(d) + d.Qualified })
	return origins
}

// Removed lists the functions that are gone from all of the files, and likewise the classes.
func Removed(files []*File) (removed []*syntax.Definition) {
	origins := Origins(files)
	kept := map[string]bool{}
	for _, f := range files {
		removed = append(removed, removedFrom(f, origins)...)
		for _, d := range classes(f.New) {
			kept[d.Name] = true
		}
	}
	for _, f := range files {
		removed = append(removed, slices.DeleteFunc(classes(f.Old), func(d *syntax.Definition) bool { return kept[d.Name] })...)
	}
	return removed
}

func removedFrom(f *File, origins map[*syntax.Node]*syntax.Node) []*syntax.Definition {
	kept := map[*syntax.Node]bool{}
	for _, old := range origins {
		kept[old] = true
	}
	return slices.DeleteFunc(functions(f.Old), func(d *syntax.Definition) bool { return kept[d.Node] })
}

func classes(f *syntax.File) []*syntax.Definition {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Definitions), func(d *syntax.Definition) bool { return !d.Node.Is(syntax.Class) })
}

func functions(f *syntax.File) []*syntax.Definition {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Definitions), func(d *syntax.Definition) bool { return !isFunction(d.Node) })
}
