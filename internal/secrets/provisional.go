package secrets

import "strings"

// MaskRandom masks each word that looks drawn at random, credential or not. It is
// for a text that is shown before all has been read that could give a credential away.
func MaskRandom(text string) string {
	inKey := func(c byte) bool { return isAlphanumeric(c) || strings.IndexByte("+/_-", c) >= 0 }
	var places []stretch
	for _, inWord := range []func(byte) bool{isAlphanumeric, inKey} {
		for at := 0; at < len(text); at++ {
			end := at + span(text[at:], inWord)
			if drawnAtRandom(text[at:end]) {
				places = append(places, stretch{at, end})
			}
			at = end
		}
	}
	return cover(text, join(places))
}
