package secrets

import (
	"math"
	"strings"
)

// commonPairs gives, for each letter, those that often follow it in English words and in
// programs' names. A random pair is among them three times in ten, and a word's nine times.
var commonPairs = [26]string{
	"bcdgiklmnprstuvy", "aeiloruy", "acehiklortu", "adeiosu", "abcdeflmnpqrstvwxy", "aefiloru", "aehinoru", "aeiot", "abcdefglmnoprstvz",
	"e", "ei", "adeilostuy", "abeimop", "acdefgiostv", "cdfgiklmnoprstuvw", "aehiloprtu", "u", "acdegimnorstuy", "acehiopstu",
	"aehiorstuy", "belmnprst", "aei", "aehio", "pt", "op", "e",
}

// Of a text's pairs of neighbouring characters, so many are common in words, and at most so many by chance.
const (
	surelyWordsShare = 0.84
	wordsShare       = 0.72
	chanceShare      = 0.55
)

// commonShare is the share of neighbouring letters and digits that are a common pair of letters.
// A pair across two words of a name does not count.
func commonShare(text string) float64 {
	common, pairs := 0, 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		startsWord := isUpper(b) && i+2 < len(text) && isLower(text[i+1]) && isLower(text[i+2])
		if !isAlphanumeric(a) || !isAlphanumeric(b) || startsWord {
			continue
		}
		pairs++
		sameWord := isLetter(a) && isLetter(b) && (!isLower(a) || !isUpper(b))
		if sameWord && strings.IndexByte(commonPairs[a|0x20-'a'], b|0x20) >= 0 {
			common++
		}
	}
	return float64(common) / float64(max(pairs, 1))
}

// words is stricter than wordy, which one in sixteen random runs of capitals passes.
func words(text string) bool {
	// With nothing to set its words apart, one run of capitals has to be all letters too.
	unbroken := span(text, func(c byte) bool { return isUpper(c) || isDigit(c) }) == len(text)
	return wordy(text) && commonShare(text) >= wordsShare && (!unbroken || !kindsOf(text).digit && commonShare(text) >= surelyWordsShare)
}

// varied reports whether text has about as many different characters as random draws from its
// alphabet have. Entropy cannot tell: that of a short sample is often far below its source's.
func varied(text string) bool {
	const leastShare = 0.55 // over four standard deviations, at any length
	var seen [256]bool
	distinct := 0
	for i := range len(text) {
		if !seen[text[i]] {
			seen[text[i]], distinct = true, distinct+1
		}
	}
	size := alphabetSize(text)
	expected := size * (1 - math.Pow(1-1/size, float64(len(text))))
	return float64(distinct) >= leastShare*expected
}

func alphabetSize(text string) float64 {
	core := strings.ReplaceAll(text[strings.LastIndexByte(text, '_')+1:], "-", "")
	switch tail := core[len(core)/3:]; {
	case span(tail, isDigit) == len(tail):
		return 10
	case span(tail, isHex) == len(tail):
		return 16
	case strings.ToLower(tail) == tail || strings.ToUpper(tail) == tail:
		return 32
	}
	return 62
}

// drawnAtRandom reports whether a value with no shape of its own is a generated key.
func drawnAtRandom(text string) bool {
	const shortest, charactersPerMark = 12, 8
	if len(text) < shortest || !varied(text) || counted(strings.ToLower(text))*2 > len(text) {
		return false
	}
	kinds, marks := kindsOf(text), strings.Count(text, "-")+strings.Count(text, "_")+strings.Count(text, ".")
	if span(text, isHex) == len(text) {
		return kinds.digit && kinds.letter()
	}
	mixed := kinds.digit && kinds.letter() || kinds.lower && kinds.upper
	return mixed && marks*charactersPerMark <= len(text) && commonShare(text) < chanceShare && !wordy(text)
}

// characterKinds says which kinds of character a text has.
type characterKinds struct{ lower, upper, digit, mark bool }

func kindsOf(text string) (k characterKinds) {
	for i := range len(text) {
		c := text[i]
		k.lower, k.upper, k.digit = k.lower || isLower(c), k.upper || isUpper(c), k.digit || isDigit(c)
		k.mark = k.mark || !isAlphanumeric(c)
	}
	return k
}

func (k characterKinds) letter() bool { return k.lower || k.upper }

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
