package syntax

import (
	"bytes"
	"slices"
)

// withLineFeeds ends a line at a lone carriage return where the language does and its grammar doesn't.
// Otherwise the code after one would pass for the rest of a comment.
func (b *builder) withLineFeeds(source []byte) []byte {
	if b.err != nil || !b.grammar.endsLineAtReturn || bytes.Count(source, []byte("\r")) == bytes.Count(source, []byte("\r\n")) {
		return source
	}
	source = slices.Clone(source)
	for i, c := range source {
		if c == '\r' && !bytes.HasPrefix(source[i+1:], []byte("\n")) {
			source[i] = '\n'
		}
	}
	return source
}

// noteDeceptiveComments counts a comment as unparsed if it may be, or may hide, code.
func (b *builder) noteDeceptiveComments() {
	for _, c := range b.file.Comments {
		if b.grammar.deceptive != nil && b.grammar.deceptive(c) {
			b.file.Errors = append(b.file.Errors, c.Span)
		}
	}
}
