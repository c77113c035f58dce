// Package rewrite makes the variants of a source file that the proof runs:
// reverted around its tests, hollowed out, or with one planted mistake.
package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func replace(span syntax.Span, text string) edit { return edit{span.Start, span.End, text} }

// apply makes the edits. One that lies inside another is dropped.
func apply(source string, edits ...edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	at := 0
	for _, e := range edits {
		if e.start >= at {
			out, at = append(append(out, source[at:e.start]...), e.text...), e.end
		}
	}
	return append(out, source[at:]...)
}

// Bare returns the file without its inline tests, its docstrings and its annotations that do nothing at run time, and whether it had any.
func Bare(f *syntax.File) ([]byte, bool) {
	var edits []edit
	for _, span := range f.TestOnly {
		edits = append(edits, replace(span, ""))
	}
	for n := range f.Root.Walk() {
		edits = append(edits, erased(n)...)
		if n.IsDocstring() {
			edits = append(edits, replace(n.Span, map[bool]string{true: "pass"}[len(n.Parent.Children) == 1 && n.Parent != f.Root]))
		}
	}
	return apply(f.Source, edits...), len(edits) > 0
}

// Directives returns the comments that a compiler or an interpreter obeys.
func Directives(f *syntax.File) (texts []string) {
	cgo := slices.ContainsFunc(f.Imports, func(i syntax.Imported) bool { return i.Module == "C" })
	for _, c := range f.Comments {
		if cgo || slices.ContainsFunc(f.Traits().Spelling.Directives, func(mark string) bool {
			return strings.Contains(c.Text()[:min(len(c.Text()), 24)], mark)
		}) {
			texts = append(texts, c.Text())
		}
	}
	return texts
}

// KeepTests returns the old file with the inline tests of the new one in place of its own.
func KeepTests(old, changed *syntax.File) []byte {
	var edits []edit
	for _, span := range old.TestOnly {
		edits = append(edits, replace(span, ""))
	}
	homes := map[string]int{}
	for n := range old.Root.Walk() {
		if n.Is(syntax.Class) && strings.HasSuffix(n.Text(), "}") {
			homes[heading(n)] = n.End - 1
		}
	}
	for _, span := range changed.TestOnly {
		at, ok := len(old.Source), true
		if holder := holderOf(changed, span); holder != nil {
			at, ok = homes[heading(holder)]
			ok = ok && holder.Is(syntax.Class)
		}
		if ok {
			edits = append(edits, edit{at, at, "\n" + changed.Source[span.Start:span.End] + "\n"})
		}
	}
	return apply(old.Source, edits...)
}

// holderOf returns the innermost module, type or function around span.
func holderOf(f *syntax.File, span syntax.Span) (holder *syntax.Node) {
	for n := range f.Root.Walk() {
		if n.Is(syntax.Class, syntax.Function) && n.Contains(span) && !span.Contains(n.Span) {
			holder = n
		}
	}
	return holder
}

func heading(n *syntax.Node) string {
	return fmt.Sprintf("%d %s %s", n.Form, n.Name(), n.Child(syntax.Base).Text())
}
