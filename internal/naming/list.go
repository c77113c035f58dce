package naming

import "strings"

// Among reports whether word is one of the space-separated words of list.
func Among(word, list string) bool {
	for at := 0; word != "" && at < len(list); at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
	}
	return false
}
