package secrets

import (
	"reflect"
	"strings"
	"sync"
)

// maxLearnedBytes bounds a masker's memory, which is some 300 bytes for each byte that it knows.
// Past it, a credential is still masked wherever the scan recognises it.
const maxLearnedBytes = 256 << 10

// A Masker remembers the credentials that the scan finds, and masks them by value: also
// where they stand without their name, cut short, or encoded. The zero value is ready, and
// safe for concurrent use. A nil Masker masks only what each text itself shows.
type Masker struct {
	mu      sync.Mutex
	values  Values
	learned map[string]bool
	size    int
}

// Learn scans a text, whose file name may be empty, and remembers its credentials.
func (m *Masker) Learn(file, text string) { m.learn(text, Scan(file, text)) }

func (m *Masker) learn(text string, matches []Match) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, match := range matches {
		value := text[match.Start:match.End]
		if match.Rule != privateKeyRule {
			m.add(value)
			m.add(match.decoded)
			continue
		}
		// The lines of a key may each have a log's prefix.
		for line := range strings.FieldsFuncSeq(strings.ReplaceAll(value, `\n`, "\n"), func(r rune) bool { return !isKeyRune(r) }) {
			if len(line) >= pieceLength && !wordy(line) {
				m.add(line)
			}
		}
	}
}

func (m *Masker) add(value string) {
	const shortest = 4 // Less would mask ordinary words and numbers.
	if len(value) < shortest || m.learned[value] || m.size+len(value) > maxLearnedBytes {
		return
	}
	if m.learned == nil {
		m.learned = map[string]bool{}
	}
	m.learned[value], m.size = true, m.size+len(value)
	if len(value) < pieceLength && (wordy(value) || span(value, isDigit) == len(value)) {
		m.values.words = append(m.values.words, value)
	} else {
		m.values.Add(value)
	}
}

// Mask learns from a text, and returns it without any credential that is known by now.
func (m *Masker) Mask(text string) string {
	if m == nil {
		m = &Masker{}
	}
	matches := Scan("", text)
	m.learn(text, matches)
	m.mu.Lock()
	defer m.mu.Unlock()
	return cover(text, join(append(m.values.places(text), stretches(matches)...)))
}

// MaskAll masks each plain string that can be reached from the pointers, through exported fields
// and slices. A field with the tag mask:"-" is an ID, and stays.
func (m *Masker) MaskAll(pointers ...any) {
	var texts []reflect.Value
	for _, pointer := range pointers {
		texts = appendTexts(texts, reflect.ValueOf(pointer))
	}
	// What only a later text shows to be a credential is masked in the earlier ones too.
	for _, text := range texts {
		m.Learn("", text.String())
	}
	for _, text := range texts {
		if masked := m.Mask(text.String()); masked != text.String() {
			text.SetString(masked)
		}
	}
}

func appendTexts(texts []reflect.Value, v reflect.Value) []reflect.Value {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.CanSet() && v.Len() > 0 {
			return append(texts, v)
		}
	case reflect.Pointer:
		return appendTexts(texts, v.Elem())
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			texts = appendTexts(texts, v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("mask") != "-" {
				texts = appendTexts(texts, value)
			}
		}
	}
	return texts
}

// Tokens lists at most limit distinct words of a text that look drawn at random, as a credential does.
func Tokens(text string, limit int) (tokens []string) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= 0x80 || !isLetter(byte(r)) && !isDigit(byte(r)) && r != '_' }) {
		if len(tokens) < limit && len(word) >= pieceLength && len(word) <= 256 && !seen[word] && drawnAtRandom(word) {
			tokens, seen[word] = append(tokens, word), true
		}
	}
	return tokens
}
