package syntax

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax/internal/flat"
)

// A respelling rewrites, in place, syntax that a grammar predates as syntax that it knows.
// Only the parser sees the result: names, strings and positions come from the real source.
// It must never take away code that runs, nor move where a string or a comment ends.
type respelling func(source []byte)

// respell puts with, padded with spaces, in place of the first group of each match of pattern.
// The pattern is tried only on a source that holds hint.
func respell(hint, pattern, with string) respelling {
	return respellEach(hint, pattern, func(form []byte) {
		fill(form, ' ')
		copy(form, with)
	})
}

// respellAsName makes one name of the first group of each match.
func respellAsName(hint, pattern string) respelling {
	return respellEach(hint, pattern, func(form []byte) { fill(form, '_') })
}

func respellEach(hint, pattern string, edit func(form []byte)) respelling {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(source []byte) {
		if !bytes.Contains(source, []byte(hint)) {
			return
		}
		for _, match := range compiled().FindAllSubmatchIndex(source, -1) {
			if match[2] >= 0 {
				edit(source[match[2]:match[3]])
			}
		}
	}
}

// fill overwrites all but the line breaks.
func fill(text []byte, with byte) {
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = with
		}
	}
}

// emptyListOrNumber is a fix for a grammar that knows no empty list, which is therefore respelt as a number.
func emptyListOrNumber(b *builder, n *Node) *Node {
	if n.Value == "[]" {
		n.Kind, n.Value = List, ""
	}
	return lowerCased(b, n)
}

// reread tries harder on a source whose tree has errors, and returns the tree that leaves the least unread.
func (b *builder) reread(source []byte, root flat.Node) flat.Node {
	root = b.respelt(source, root)
	if b.err != nil || !root.HasError() || b.grammar.fallback == nil {
		return root
	}
	own := b.grammar
	b.grammar = own.fallback()
	other := b.parse(source, nil)
	if other != nil && other.HasError() {
		other = b.respelt(source, other)
	}
	if b.err != nil || unreadBytes(other) < unreadBytes(root) {
		return other
	}
	b.grammar = own
	return root
}

func (b *builder) respelt(source []byte, root flat.Node) flat.Node {
	respelt := bytes.Clone(source)
	for _, respell := range b.grammar.respellings {
		respell(respelt)
	}
	if b.grammar.textTypes != "" && bytes.Contains(respelt, []byte("&")) {
		b.respellAmpersands(respelt)
	}
	if bytes.Equal(respelt, source) {
		return root
	}
	if other := b.parse(respelt, nil); other == nil || unreadBytes(other) <= unreadBytes(root) {
		return other
	}
	return root
}

// respellAmpersands changes those in text, and no operator. To tell them apart it parses
// the source with a bar for each, which is valid wherever an ampersand is.
func (b *builder) respellAmpersands(source []byte) {
	barred := bytes.ReplaceAll(source, []byte("&"), []byte("|"))
	for n := range b.parse(barred, nil).All() {
		if n.Leaf() && naming.Among(b.grammar.symbol(n.Symbol()).name, b.grammar.textTypes) {
			copy(source[n.StartByte():n.EndByte()], barred[n.StartByte():])
		}
	}
}

// unreadBytes weighs a tree's errors. A missing token counts as one byte.
func unreadBytes(root flat.Node) (sum uint32) {
	for n := range root.All() {
		if n.IsError() || n.Leaf() && n.HasError() {
			sum += 1 + n.EndByte() - n.StartByte()
		}
	}
	return sum
}
