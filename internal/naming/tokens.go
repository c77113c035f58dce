package naming

import "unicode/utf8"

// Tokens counts the words and marks of a source.
func Tokens(source []byte) (count int) {
	wasLetter := false
	for _, c := range source {
		isLetter := c >= utf8.RuneSelf || InWord(c)
		if c > ' ' && (!isLetter || !wasLetter) {
			count++
		}
		wasLetter = isLetter
	}
	return count
}
