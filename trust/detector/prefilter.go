package detector

import (
	"bytes"
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// guardWords are the classes of which a guard has at least one word.
const guardWords = accessWord | accessDenial | tenantWord | visibleColumn | scoping | credential

// MayHoldGuards reports whether a file's text has any word that [Guards] could go by. It costs far less than parsing the file.
func MayHoldGuards(text []byte, tenantColumns []string) bool {
	for _, column := range tenantColumns {
		words := naming.Words(column)
		if len(words) == 0 || bytes.Contains(bytes.ToLower(text), []byte(words[0])) {
			return true
		}
	}
	seen := map[string]bool{}
	for name := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !naming.InWord(byte(r)) }) {
		if seen[string(name)] {
			continue
		}
		seen[string(name)] = true
		words := naming.Words(string(name))
		if classify(words).has(guardWords) || slices.ContainsFunc(words, asks) {
			return true
		}
	}
	return false
}

// asks reports whether a word makes a question of access out of any name.
func asks(word string) bool { return naming.Among(word, "can cannot may logged") }
