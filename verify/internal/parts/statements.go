package parts

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// statementsIn lists the statements of a body at every depth, but for those of the functions that stand apart.
func statementsIn(body *syntax.Node, apart func(*syntax.Node) bool) (found []*syntax.Node) {
	if body == nil {
		return nil
	}
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if apart(n) || n.File().InTestOnly(n.Span) {
			return
		}
		bareResult := n.Role == syntax.Body && !n.Is(syntax.Block) && isFunction(n.Parent)
		if bareResult || n.Parent.Is(syntax.Block) && runs(n) {
			found = append(found, n)
		}
		for _, c := range n.Children {
			visit(c)
		}
	}
	visit(body)
	return found
}

// declares reports whether the block under n holds declarations, as a class's does.
func declares(n *syntax.Node) bool {
	return n.Is(syntax.Class) || n.Form == syntax.Package || n.Form == syntax.Namespace
}

// runs is false for a statement that only declares, imports or documents.
func runs(n *syntax.Node) bool {
	switch {
	case n.Is(syntax.Function, syntax.Class, syntax.Import, syntax.Block, syntax.Decorator) || n.IsDocstring():
		return false
	case n.Is(syntax.Assign):
		value := n.Child(syntax.Right)
		return value != nil && !isFunction(value) && !loads(value) || value == nil && n.Parent.Parent.Is(syntax.Class) && acts(n)
	case n.Parent.Parent == nil || declares(n.Parent.Parent):
		return acts(n) && !loads(n)
	}
	return true
}

// acts reports whether n calls or assigns anything outside the functions in it.
func acts(n *syntax.Node) bool {
	for inner := range n.WalkLocal() {
		if inner.Is(syntax.Call, syntax.Throw, syntax.Return, syntax.Assert) || inner.Is(syntax.Assign) && inner.Child(syntax.Right) != nil {
			return true
		}
	}
	return false
}

func loads(n *syntax.Node) bool {
	return n.Is(syntax.Call) && slices.ContainsFunc(n.File().Imports, func(i syntax.Imported) bool { return i.Node == n })
}

// A token is a word, a literal or a mark.
type token struct {
	text string
	line int
}

// tokensOf reads n without its comments and layout, and without the nodes below it for which skip holds.
func tokensOf(n *syntax.Node, skip func(*syntax.Node) bool) (tokens []token) {
	at, line, source := n.Start, n.Line, n.File().Source
	advance := func(to int) {
		if to > at {
			at, line = to, line+strings.Count(source[at:to], "\n")
		}
	}
	readTo := func(end int) {
		for at < end {
			next := tokenEnd(n.File(), at, end)
			if text := source[at:next]; !inComment(n.File(), at) && strings.Trim(text, " \t\r\n;,{}\\") != "" {
				tokens = append(tokens, token{text, line})
			}
			advance(next)
		}
	}
	var visit func(*syntax.Node)
	visit = func(c *syntax.Node) {
		switch {
		case c != n && skip(c):
			readTo(c.Start)
			advance(c.End)
		case c.Is(syntax.String) && len(c.Children) == 0:
			readTo(c.Start)
			for i, text := range strings.Split(c.Value, "\n") {
				tokens = append(tokens, token{`"` + text, min(line+i, c.EndLine)})
			}
			advance(c.End)
		default:
			for _, inner := range c.Children {
				visit(inner)
			}
		}
	}
	visit(n)
	readTo(n.End)
	return tokens
}

func commentAt(f *syntax.File, offset int) *syntax.Node {
	i := sort.Search(len(f.Comments), func(i int) bool { return f.Comments[i].End > offset })
	if i < len(f.Comments) && f.Comments[i].Start <= offset {
		return f.Comments[i]
	}
	return nil
}

func inComment(f *syntax.File, offset int) bool { return commentAt(f, offset) != nil }

func tokenEnd(f *syntax.File, start, limit int) int {
	if c := commentAt(f, start); c != nil {
		return min(c.End, limit)
	}
	word := strings.IndexFunc(f.Source[start:limit], func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if word < 0 {
		return limit
	}
	return start + max(word, 1)
}

func texts(tokens []token) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.text
	}
	return words
}

// nested is true for code inside a statement that runs on its own.
func nested(n *syntax.Node) bool { return n.Is(syntax.Block) || isFunction(n) }

func isType(n *syntax.Node) bool { return n.Role == syntax.Annotation || n.Role == syntax.Result }

// fingerprint is equal for two statements that do the same, whatever is nested in them.
func fingerprint(n *syntax.Node) string {
	for inner := range n.Walk() {
		if nested(inner) {
			return strings.Join(texts(tokensOf(n, nested)), " ")
		}
	}
	return n.Canonical()
}

func ownLines(n *syntax.Node) (lines []int) {
	for _, t := range tokensOf(n, nested) {
		if !naming.Among(t.text, ") ] end") {
			lines = append(lines, t.line)
		}
	}
	return slices.Compact(lines)
}

// untyped gives the words of a statement without its declared types.
func untyped(n *syntax.Node) []string {
	words := texts(tokensOf(n, func(c *syntax.Node) bool { return nested(c) || isType(c) }))
	return slices.DeleteFunc(words, func(word string) bool { return word == ":" })
}

// headingTokens gives what of a function's heading acts at run time: its decorators, and its parameters with their defaults.
func headingTokens(function *syntax.Node) (words []string) {
	for _, n := range function.Children {
		if n.Role == syntax.Parameters || n.Is(syntax.Decorator) && !IsInertDecorator(n) {
			words = append(words, untyped(n)...)
		}
	}
	if function.Has("async") {
		words = append(words, "async")
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "?" })
}

func heading(function *syntax.Node) string { return strings.Join(headingTokens(function), " ") }
