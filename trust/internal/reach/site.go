package reach

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// WholeFile is the symbol, and the site's name, that stands for all of a file.
const WholeFile = resolve.WholeFile

// A Site is a name in a file on which reached code depends: a function, a
// constant, an import, a class's heading, or a name that the file does not
// define and that would take over if it did.
type Site struct {
	File, Name string
	// Body is set where all that lies within the definition is reached.
	Body bool
}

// Holds reports whether the definition with this qualified name is reached through the site.
func (site Site) Holds(symbol string) bool {
	return symbol == site.Name || site.Body && (site.Name == WholeFile || strings.HasPrefix(symbol, site.Name+"."))
}

// An Edit is a site whose meaning a change alters.
type Edit struct {
	Site
	// Spans are where it stands in the new version. There are none if it is gone.
	Spans []syntax.Span
}

// Edits returns those of a changed file's sites that it alters by more than layout and comments.
func Edits(ctx context.Context, f *verify.File, sites []Site) (edits []Edit) {
	before, after := resolve.NewSource(f.Old.Facts(ctx)), resolve.NewSource(f.New.Facts(ctx))
	moved := f.Status == verify.Renamed || f.Status == verify.Deleted
	for _, site := range sites {
		old, now := site.meaning(before), site.meaning(after)
		if site.Name == WholeFile && before.Facts == nil || moved && (site.Body || len(old) > 0) || !slices.Equal(old, now) {
			edit := Edit{Site: site}
			for _, n := range site.declarations(after) {
				edit.Spans = append(edit.Spans, n.Span)
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

// declarations are the nodes that give a site its meaning.
func (site Site) declarations(s *resolve.Source) (nodes []*syntax.Node) {
	if site.Name == WholeFile && s.Facts != nil {
		return []*syntax.Node{s.Facts.Root}
	}
	nodes = slices.Clone(s.Bound[site.Name])
	if site.Body && slices.ContainsFunc(nodes, func(n *syntax.Node) bool { return n.Is(syntax.Class) }) {
		for _, name := range slices.Sorted(maps.Keys(s.Bound)) {
			if name != site.Name && site.Holds(name) {
				nodes = append(nodes, s.Bound[name]...)
			}
		}
	}
	if site.Body {
		return nodes
	}
	var parts []*syntax.Node
	for _, n := range nodes {
		if n.Is(syntax.Class) {
			parts = append(parts, heading(n)...)
		} else if !resolve.AssignedLate(n) {
			parts = append(parts, n)
		}
	}
	return parts
}

func (site Site) meaning(s *resolve.Source) (parts []string) {
	for _, n := range site.declarations(s) {
		parts = append(parts, n.Canonical())
	}
	for _, imported := range s.Imports[site.Name] {
		parts = append(parts, imported.Module+" "+imported.Name)
	}
	return parts
}

// heading is the part of a class that bears on all of its methods.
func heading(class *syntax.Node) []*syntax.Node {
	return slices.Concat(class.All(syntax.Name), class.Decorators(), resolve.Bases(class), callbackCalls(class))
}

// callbackCalls are Rails' before_action and its kin.
func callbackCalls(class *syntax.Node) []*syntax.Node {
	return slices.DeleteFunc(slices.Clone(class.Child(syntax.Body).Statements()), func(n *syntax.Node) bool {
		return !n.Is(syntax.Call) || !strings.HasSuffix(n.Name(), "_action")
	})
}

// Find returns where a tree defines a symbol: nowhere, if it does not. In a
// language that is not parsed, a symbol is defined wherever its name stands.
func (w *Walker) Find(file, symbol string) (spans []syntax.Span) {
	src := w.Source(file)
	for _, place := range src.Locate(symbol) {
		if place.Name == WholeFile {
			return []syntax.Span{{Line: 1, EndLine: 1 + strings.Count(string(src.File.Text), "\n")}}
		}
		spans = append(spans, place.Node.Span)
	}
	return spans
}
