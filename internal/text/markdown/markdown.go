// Package markdown writes untrusted text into GitHub's Markdown so that it stays text.
package markdown

import (
	"regexp"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/text/plain"
)

// Text returns text on one line, fit for a paragraph, a list item or a table's
// cell. It makes no markup, link or image, and mentions no person or issue.
// What it quotes between backticks stays code.
func Text(text string) string {
	var words []string
	for i, token := range tokens().FindAllStringSubmatch(strings.Join(strings.Fields(text), " "), -1) {
		if quote, punctuation := token[1], token[2]; quote != "" {
			words = append(words, Code(quote)+punctuation)
		} else {
			words = append(words, escape(plain.Line(token[0]), i == 0))
		}
	}
	return strings.Join(words, " ")
}

// A quote has to stand apart, so that its backticks join no others, and hold no bar, which would end a cell.
var tokens = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`([^`|]+)`([.,:;)]*)(?: |$)|[^ ]+") })

func escape(word string, first bool) string {
	// GitHub finds links and references after it has undone the escapes, but not in code.
	if lower := strings.ToLower(word); strings.ContainsAny(word, "@#") || strings.Contains(word, "://") ||
		strings.Contains(lower, "www.") || strings.Contains(lower, "gh-") {
		return Cell(word)
	}
	var out strings.Builder
	for i, r := range word {
		opensList := first && strings.ContainsRune("-+=.)", r) && strings.Trim(word[:i], "0123456789") == ""
		if opensList || strings.ContainsRune("\\`*_[]<>|~&$!", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Code returns text as a code span on one line. In a table, use [Cell].
func Code(text string) string {
	if text = plain.Line(text); text == "" {
		return ""
	}
	ticks := fence(text, 1)
	if strings.ContainsAny(text[:1]+text[len(text)-1:], "` ") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Cell is [Code] for a table, where a bar would end the cell even in code.
func Cell(text string) string { return Code(strings.ReplaceAll(text, "|", `\|`)) }

// Block returns text as a fenced block that nothing in it can close.
func Block(text string) string {
	text = plain.Text(text)
	ticks := fence(text, 3)
	return ticks + "\n" + text + "\n" + ticks + "\n"
}

// fence is longer than any run of backticks in text.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
