package naming

import "bytes"

// A Finder looks for any of many words in one pass. It is safe for concurrent use.
type Finder struct {
	// byStart holds the words by their first bytes, as many as the shortest has.
	byStart map[string][]string
	start   int
	// opens spares most places the look-up.
	opens [1 << 16]bool
}

// NewFinder passes over empty words.
func NewFinder(words []string) *Finder {
	f := &Finder{byStart: map[string][]string{}, start: 16}
	for _, word := range words {
		if word != "" {
			f.start = min(f.start, len(word))
		}
	}
	for _, word := range words {
		if word != "" {
			f.byStart[word[:f.start]] = append(f.byStart[word[:f.start]], word)
			f.opens[int(word[0])<<8|int(word[f.start-1])] = true
		}
	}
	return f
}

// InText reports whether data is text, and holds one of the words as a whole word.
func (f *Finder) InText(data []byte) bool {
	if bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 || len(data) < f.start {
		return false
	}
	for i, last := range data[f.start-1:] {
		if !f.opens[int(data[i])<<8|int(last)] || i > 0 && InWord(data[i-1]) {
			continue
		}
		for _, word := range f.byStart[string(data[i:i+f.start])] {
			if end := i + len(word); end <= len(data) && string(data[i:end]) == word && (end == len(data) || !InWord(data[end])) {
				return true
			}
		}
	}
	return false
}

// InWord reports whether b is an ASCII letter, a digit or an underscore.
func InWord(b byte) bool { return isUpper(b) || isLower(b) || '0' <= b && b <= '9' || b == '_' }
