package suite

import "github.com/nomarmy/nomarmy/verify/syntax"

// isUncollected reports whether runners pass over a test, or a class of tests, for the way it is declared.
// A class that is named again may be inherited, and its tests with it.
func (f *File) isUncollected(n *syntax.Node) bool {
	return f.testing.Hidden(n) && (n.Is(syntax.Function) || f.mentions(n.Name()) <= 1)
}

// mentions counts the places where the file spells a name.
func (f *File) mentions(name string) int {
	if f.spelt == nil {
		f.spelt = map[string]int{}
		for n := range f.Facts.Root.Walk() {
			if n.Is(syntax.Identifier) {
				f.spelt[n.Value]++
			}
		}
	}
	return f.spelt[name]
}
