package source

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
)

// Lines yields all the lines of a text.
func Lines(text []byte) iter.Seq[verify.Line] {
	return func(yield func(verify.Line) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			if !yield(verify.Line{Number: number, Text: bytes.TrimRight(line, "\r\n")}) {
				return
			}
		}
	}
}

// Clip shortens text to one short line. It cuts between words, so that a
// credential is either whole, and can be recognised and masked, or absent.
func Clip(text string) string {
	const limit = 100
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len()+len(word) > limit {
			return line.String() + "…"
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(line.String())
}

// Surplus returns the items that others does not match one for one. Among items with
// equal keys, those that are not edited are matched first, so that the blame falls on an edited one.
func Surplus[T any, K comparable](items, others []T, key func(T) K, edited func(T) bool) []T {
	counts := make(map[K]int, len(others))
	for _, other := range others {
		counts[key(other)]++
	}
	var rest []T
	for _, item := range slices.Concat(Filter(items, func(item T) bool { return !edited(item) }), Filter(items, edited)) {
		k := key(item)
		counts[k]--
		if counts[k] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}

// Filter returns the items to keep, in a new slice.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// HasWord reports whether a name or a text has one of the space-separated lower-case words.
func HasWord(text, words string) bool {
	return slices.ContainsFunc(naming.Words(text), func(word string) bool { return naming.Among(word, words) })
}

// CommentOn returns the text of a line that is only a comment, in any common syntax, and else "".
func CommentOn(line []byte) string {
	line = bytes.TrimSpace(line)
	for mark := range strings.FieldsSeq("// # /* {/* <!-- -- {# <%#") {
		if rest, ok := bytes.CutPrefix(line, []byte(mark)); ok && !bytes.HasPrefix(rest, []byte("[")) {
			return strings.TrimSpace(string(rest))
		}
	}
	return ""
}
