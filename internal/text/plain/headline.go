package plain

import "strings"

// Headline is the start of a text's first line.
func Headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > 72 {
		return string(runes[:69]) + "..."
	}
	return line
}
