package secrets

import (
	"slices"
	"strings"
)

// How far from its keyword a credential is looked for.
const (
	reach         = 16 << 10
	commandReach  = 2 << 10
	floatingReach = 512
)

// A scan is one pass over one text.
type scan struct {
	*index
	file, text string
	matches    []Match
}

func scanPlain(file, text string) []Match {
	s := &scan{index: keywordIndex(), file: file, text: text}
	var next []int
	for at, finder := range s.hits(text) {
		if next == nil {
			next = make([]int, len(s.finders))
		}
		if at >= next[finder] {
			next[finder] = s.finders[finder](s, at)
		}
	}
	return s.matches
}

func (m *matcher) find(s *scan, at int) int {
	if m.path != "" && !m.files().MatchString(s.file) {
		return len(s.text)
	}
	if m.floating {
		return m.findNear(s, at)
	}
	window := s.text[max(at-1, 0):min(at+reach, len(s.text))]
	switch {
	case strings.HasPrefix(m.id, "curl-"):
		// One command ends where the next begins, which keeps the work linear.
		window = window[:min(len(window), commandReach)]
		if next := strings.Index(window[4:], "curl "); next >= 0 {
			window = window[:4+next]
		}
		if !containsAny(window, "-H", "-u", "--header") {
			return at
		}
	case m.path == "" && !m.plausible(s.text[at:]):
		return at
	}
	if at == 0 {
		window = "\n" + window
	}
	groups := m.expression().FindStringSubmatchIndex(window)
	if groups == nil {
		return at
	}
	groups[0] = 1
	if m.record(s, at-1, groups) {
		return at + groups[1] - 2
	}
	return at
}

// plausible is a cheap test that spares most keywords their expression: a
// token, or the value after a name, is a long run of characters.
func (m *matcher) plausible(text string) bool {
	if !m.named {
		return span(text[:min(len(text), 12)], isTokenByte) == 12
	}
	if len(m.keywords[0]) >= 12 {
		return true // rare enough, and it may hold an operator itself
	}
	text = text[:min(len(text), 96)]
	name := span(text, func(c byte) bool { return isNameByte(c) || isSpaceOrQuote(c) })
	operator := span(text[name:], func(c byte) bool { return strings.IndexByte("=>:|?,(", c) >= 0 || isSpaceOrQuote(c) })
	return name > 48 || name+operator > 86 || operator > 0 && span(text[name+operator:], isTokenByte) >= 10
}

// findNear searches on both sides of a keyword, far enough to cover the keywords that follow closely.
func (m *matcher) findNear(s *scan, at int) int {
	from := max(at-floatingReach, 0)
	for _, groups := range m.expression().FindAllStringSubmatchIndex(s.text[from:min(at+3*floatingReach, len(s.text))], -1) {
		// A match at the window's edge may be part of something longer.
		if (groups[0] > 0 || from == 0) && from+groups[1] < at+3*floatingReach {
			m.record(s, from, groups)
		}
	}
	return at + floatingReach
}

// record keeps a match, whose groups count from offset, unless it is no secret.
func (m *matcher) record(s *scan, offset int, groups []int) bool {
	start, end := m.secretGroup(groups)
	start, end = start+offset, end+offset
	secret := s.text[start:end]
	from := groups[0] + offset
	if m.named {
		from -= spanBack(s.text[max(from-50, 0):from], isNameByte)
	}
	match := s.text[from : groups[1]+offset]
	if m.entropy > 0 && entropy(secret) <= m.entropy || s.harmless(m.rule, from, start, end) || s.exempt(match, secret) ||
		slices.ContainsFunc(m.exempt, func(exempt func(string, string) bool) bool { return exempt(match, secret) }) {
		return false
	}
	s.matches = append(s.matches, Match{Rule: m.id, Start: start, End: end, Generic: m.generic(secret)})
	return true
}

// partlyGrouped are the rules whose first group is only a piece of the secret.
var partlyGrouped = []string{"jwt-base64", "microsoft-teams-webhook"}

func (m *matcher) secretGroup(groups []int) (start, end int) {
	if slices.Contains(partlyGrouped, m.id) {
		return groups[0], groups[1]
	}
	if m.group > 0 {
		return groups[2*m.group], groups[2*m.group+1]
	}
	for group := range slices.Chunk(groups[2:], 2) {
		if group[1] > group[0] {
			return group[0], group[1]
		}
	}
	return groups[0], groups[1]
}
