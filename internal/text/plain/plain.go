// Package plain makes untrusted text harmless to a terminal, and fit for one line.
package plain

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

// Line spells out every control character, line breaks too, so that the text stays on one line.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return RunnerCommands(out.String(), "## ")
}

// RunnerCommands replaces the ## that starts what CI runners obey anywhere in a logged line.
func RunnerCommands(text, hashes string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", hashes+"["), "##vso[", hashes+"vso[")
}

// Lines splits a program's output into harmless lines, without its colours.
func Lines(text string) []string {
	if strings.Contains(text, "\x1b[") {
		text = colours().ReplaceAllString(text, "")
	}
	var lines []string
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = Line(cell)
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	return lines
}

// Text is Lines, joined.
func Text(text string) string { return strings.Join(Lines(text), "\n") }

// JSON escapes what encoding/json leaves in strings for a terminal or a CI runner to obey. The value stays the same.
func JSON(encoded []byte) string {
	var out strings.Builder
	for _, r := range string(encoded) {
		if r > '~' && isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return RunnerCommands(out.String(), `#\u0023`)
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
