// Package naming reads the words in a program's names.
package naming

import (
	"strings"
	"unicode"
)

// usualWords is room enough for most names.
const usualWords = 4

// Words breaks a name into lower-case words: "getHTTPUser_id" gives get, http, user, id.
func Words(name string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if words == nil {
			words = make([]string, 0, min(len(name), usualWords))
		}
		start := 0
		for i := 1; i < len(field); i++ {
			if isUpper(field[i]) && (!isUpper(field[i-1]) || i+1 < len(field) && isLower(field[i+1]) && field[i+1:] != "s") {
				words, start = append(words, strings.ToLower(field[start:i])), i
			}
		}
		words = append(words, strings.ToLower(field[start:]))
	}
	return words
}

func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool { return 'a' <= b && b <= 'z' }
