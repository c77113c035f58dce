package secrets

import (
	"slices"
	"strings"
	"sync"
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
	// later holds the matches of rules that give way to the others in a fingerprint.
	matches, later []Match
	settings       func() bool
}

func scanPlain(file, text string) *scan {
	s := &scan{index: keywordIndex(), file: file, text: text, settings: sync.OnceValue(func() bool { return isSettings(file) })}
	if file != "" {
		s.findInFormats()
	}
	var next []int
	for at, finder := range s.hits(text) {
		if next == nil {
			next = make([]int, len(s.finders))
		}
		if at >= next[finder] {
			next[finder] = s.finders[finder](s, at)
		}
	}
	return s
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
	if m.excuses(s, match, secret) || s.harmless(m.rule, from, start, end) {
		return false
	}
	s.matches = append(s.matches, Match{Rule: m.id, Start: start, End: end, Generic: m.generic(secret)})
	return true
}

// excuses applies the rule's own exemptions. Its floor on entropy and its stop words are meant
// for placeholders and names, and must not drop the random keys that meet them by chance.
func (m *matcher) excuses(s *scan, match, secret string) bool {
	random := drawnAtRandom(secret) || !m.generic(secret) && len(secret) >= pieceLength && varied(secret) && commonShare(secret) < wordsShare
	if m.entropy > 0 && entropy(secret) <= m.entropy && !random {
		return true
	}
	// The exemptions of a provider's rule name its published samples, which look random too.
	byChance := random && len(secret) >= shortestKey && (m.generic(secret) || len(secret) > longestSample)
	return s.exempt(match, secret, byChance) || slices.ContainsFunc(m.exempt, func(exempt exempter) bool { return exempt(match, secret, byChance) })
}

// shortestKey is the length from which a value's characters alone show that it is random.
const shortestKey = 20

// longestSample is the length of the longest published key that an exemption names.
const longestSample = 64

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
