package syntax

import (
	"strconv"
	"strings"
)

// escapes says what a backslash means in a string.
type escapes uint8

const (
	allEscapes   escapes = iota
	quoteEscapes         // only \\ and \'
	noEscapes
)

var (
	numberRule     = rule{kind: Number, mode: leaf, fix: lowerCased}
	boolRule       = rule{kind: Bool, mode: leaf, fix: lowerCased}
	nullRule       = rule{kind: Null, mode: leaf, fix: lowerCased}
	identifierRule = rule{kind: Identifier, mode: leaf}
	commentRule    = rule{kind: Comment, mode: leaf}
)

func lowerCased(_ *builder, n *Node) *Node {
	n.Value = strings.ToLower(strings.ReplaceAll(n.Value, "_", ""))
	return n
}

// quoted is a fix for a string between quotes, which may follow a prefix such as r or b.
func quoted(_ *builder, n *Node) *Node { return unquote(n, allEscapes) }

// verbatim is like quoted, for strings in which a backslash is itself.
func verbatim(_ *builder, n *Node) *Node { return unquote(n, noEscapes) }

// shellQuoted is like quoted, for languages in which single quotes turn most escapes off.
func shellQuoted(_ *builder, n *Node) *Node {
	if strings.HasSuffix(n.Text(), "'") {
		return unquote(n, quoteEscapes)
	}
	return unquote(n, allEscapes)
}

func unquote(n *Node, how escapes) *Node {
	text := n.Text()
	open := strings.IndexAny(text, "\"'`")
	if open < 0 {
		return setContent(n, n.Start, n.End, how)
	}
	width := 1
	if len(text)-open >= 6 && text[open+1] == text[open] && text[open+2] == text[open] && !strings.Contains(text[:open], "#") {
		width = 3
	}
	if strings.ContainsAny(text[:open], "rR") {
		how = noEscapes
	}
	if strings.ContainsAny(text[:open], "bB") {
		n.Op = "b"
	}
	if strings.ContainsAny(text[:open], "tT") {
		n.Op = "t" // Python's template is no string
	}
	return setContent(n, n.Start+open+width, n.End-width-strings.Count(text[:open], "#"), how)
}

// setContent makes the source from start to end the value of a String. Its words
// become the text around the interpolations, which is what the canonical form compares.
func setContent(n *Node, start, end int, how escapes) *Node {
	start = min(start, n.End)
	end = max(start, end)
	n.Value, n.words = unescape(n.file.Source[start:end], how), ""
	if len(n.Children) == 0 {
		return n
	}
	gaps := between(n, start, end)
	for i, gap := range gaps {
		if trimmed := strings.TrimRight(gap, " \n"); strings.HasSuffix(trimmed, "{") {
			gap = trimmed
		}
		if trimmed := strings.TrimLeft(gap, " \n"); strings.HasPrefix(trimmed, "}") {
			gap = trimmed
		}
		gaps[i] = unescape(gap, how)
	}
	for _, c := range n.Children {
		c.Role = NoRole
	}
	n.words = strconv.Quote(strings.Join(gaps, "\x00"))
	return n
}

func unescape(text string, how escapes) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if how == noEscapes || !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], 0)
		switch {
		case after != "" && (after[0] == '\\' || after[0] == '\'' || how == allEscapes && (after[0] == '"' || after[0] == '`')):
			out.WriteByte(after[0])
			text = after[1:]
		case how == allEscapes && err == nil:
			out.WriteRune(r)
			text = rest
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}

// concatenated is a fix that joins adjacent string literals.
func concatenated(_ *builder, n *Node) *Node {
	var value, words strings.Builder
	for _, part := range n.Children {
		value.WriteString(part.Value)
		if len(part.Children) > 0 {
			words.WriteString(part.words)
		} else {
			words.WriteString(strconv.Quote(part.Value))
		}
	}
	flatten(n, NoRole, func(*Node) bool { return true })
	if n.Value = value.String(); len(n.Children) > 0 {
		n.words = strings.ReplaceAll(words.String(), `""`, "")
	}
	return n
}
