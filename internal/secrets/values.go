package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// pieceLength is how many characters in a row of a credential count as a leak.
// Test runners shorten long values, and print about this much of either end.
const pieceLength = 12

type piece [pieceLength]byte

// Values finds known credentials in text, whole or in pieces, in any of their [encodings].
// The zero value knows none.
type Values struct {
	// literal holds the pieces of each value as it is, and folded those of each encoding after [fold].
	literal, folded map[piece]bool
	// These are too short to have pieces. A word counts only where it stands alone.
	shortLiteral, shortFolded, words []string
}

// Add makes a credential known.
func (v *Values) Add(value string) {
	if v.literal == nil {
		v.literal, v.folded = map[piece]bool{}, map[piece]bool{}
	}
	v.shortLiteral = addPieces(v.literal, v.shortLiteral, value)
	for _, form := range slices.Concat(encodings(value), encodings(strings.TrimSpace(value))) {
		v.shortFolded = addPieces(v.folded, v.shortFolded, fold(form, false))
	}
}

func addPieces(pieces map[piece]bool, short []string, text string) []string {
	for i := 0; i+pieceLength <= len(text); i++ {
		pieces[piece([]byte(text[i:i+pieceLength]))] = true
	}
	if text != "" && len(text) < pieceLength && !slices.Contains(short, text) {
		return append(short, text)
	}
	return short
}

// Holds reports whether text has a known credential, or a piece of one.
func (v *Values) Holds(text string) bool { return len(v.places(text)) > 0 }

// Mask replaces the known credentials and their pieces, and keeps the number of lines.
func (v *Values) Mask(text string) string { return cover(text, v.places(text)) }

func (v *Values) places(text string) []stretch {
	found := slices.DeleteFunc(occurrences(text, nil, v.words), func(at stretch) bool { return !standsAlone(text, at) })
	if len(v.literal)+len(v.shortLiteral) == 0 {
		return found
	}
	found = slices.Concat(found, occurrences(text, v.literal, v.shortLiteral), v.inFolded(text, false))
	if strings.Contains(text, "%") {
		found = append(found, v.inFolded(text, true)...)
	}
	return join(found)
}

// standsAlone is false for a part of a longer name or of a path.
func standsAlone(text string, at stretch) bool {
	joins := func(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '/' }
	after := strings.TrimPrefix(text[at.to:], ".")
	return (at.from == 0 || !joins(text[at.from-1])) && (after == "" || !joins(after[0]))
}

// occurrences returns where the pieces and the short needles are, sorted, with overlaps joined.
func occurrences(text string, pieces map[piece]bool, needles []string) (found []stretch) {
	for i := 0; len(pieces) > 0 && i+pieceLength <= len(text); i++ {
		var p piece
		copy(p[:], text[i:])
		if pieces[p] {
			found = append(found, stretch{i, i + pieceLength})
		}
	}
	for _, needle := range needles {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], needle)
			if i < 0 {
				break
			}
			from += i
			found = append(found, stretch{from, from + len(needle)})
		}
	}
	return join(found)
}

func join(all []stretch) (joined []stretch) {
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	for _, s := range all {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// inFolded finds the credentials in the folded text, and returns their places in text itself.
func (v *Values) inFolded(text string, unescape bool) []stretch {
	found := occurrences(fold(text, unescape), v.folded, v.shortFolded)
	places, position, i := make([]stretch, len(found)), 0, 0
	for _, at := range letters(text, unescape) {
		if i == len(found) {
			break
		}
		if position == found[i].from {
			places[i].from = at.from
		}
		position++
		if position == found[i].to {
			places[i].to, i = at.to, i+1
		}
	}
	return places
}

// cover masks sorted stretches line by line. A line keeps its margin, so that a patch still reads as one.
func cover(text string, places []stretch) string {
	if len(places) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range places {
		out.WriteString(text[done:at.from])
		startsLine := at.from == 0 || text[at.from-1] == '\n'
		for line := range strings.Lines(text[at.from:at.to]) {
			body := strings.TrimRight(line, "\r\n")
			if startsLine && body != "" && strings.ContainsAny(body[:1], "+- ") {
				out.WriteByte(body[0])
			}
			if body != "" {
				out.WriteString(Mask)
			}
			out.WriteString(line[len(body):])
			startsLine = true
		}
		done = at.to
	}
	return out.String() + text[done:]
}
