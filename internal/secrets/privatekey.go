package secrets

import "strings"

// minKeyLine is the shortest run of base64 that is taken for key material.
const minKeyLine = 32

var (
	keyMarker = lazily(`(?i)-{4,5} ?(BEGIN|END)[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)? ?-{4,5}`)
	keyWord   = lazily(`\b[A-Za-z][a-z]{4,}\b`)
)

// findPrivateKey finds the body of a key from either of its markers, so that a
// key that a log or a hunk cuts short is found too.
func findPrivateKey(s *scan, at int) int {
	from := max(at-112, 0)
	window := s.text[from:min(at+24, len(s.text))]
	if !strings.Contains(window, "----") {
		return at
	}
	markers := keyMarker().FindAllStringSubmatchIndex(window, -1)
	if len(markers) == 0 || from+markers[len(markers)-1][1] < at {
		return at
	}
	marker := markers[len(markers)-1]
	start, end := from+marker[1], from+marker[0]
	if strings.EqualFold(window[marker[2]:marker[3]], "END") {
		start = keyStart(s.text, end)
	} else {
		end = keyEnd(s.text, start)
	}
	body := strings.TrimLeft(s.text[start:end], "\r\n")
	start = end - len(body)
	if body = strings.TrimRight(body, "\r\n"); body == "" {
		return at
	}
	s.matches = append(s.matches, Match{Rule: privateKeyRule, Start: start, End: start + len(body)})
	return end
}

// keyEnd is where the body that begins at start ends, or start if there is none.
func keyEnd(text string, start int) int {
	body, _, closed := strings.Cut(text[start:], "----")
	// Armour headers may come first, but code that only names the markers has no material so near.
	first, last := keyLines(body, 256)
	switch {
	case first < 0 && closed && len(unspaced(body)) >= 44 && entropy(unspaced(body)) > 5 && len(keyWord().FindAllString(body, 2)) < 2:
		return start + len(body)
	case first < 0:
		return start
	case closed && len(unspaced(body[last:])) < 128:
		return start + max(last, strings.LastIndexByte(body, '\n'), strings.LastIndexFunc(body, isKeyRune)+1)
	}
	// The last line of a cut key may be short.
	gap := span(body[last:], isBlank)
	if rest := body[last+gap:]; span(rest, func(c byte) bool { return isKeyRune(rune(c)) }) == len(strings.TrimSpace(rest)) {
		return start + len(body)
	}
	return start + last
}

func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

func isKeyRune(r rune) bool { return r < 0x80 && isBase64(byte(r)) || r == '=' }

// keyLines finds the first and the end of the last of the lines of key material
// that follow each other closely. The first lies within lead bytes, white space aside, or is -1.
func keyLines(text string, lead int) (first, last int) {
	first = -1
	for i, gap := 0, 0; i < len(text) && gap <= lead; i++ {
		i += span(text[i:], isBlank)
		n := span(text[i:], isBase64)
		gap += n + 1
		if isKeyLine(text[i:i+n]) || first >= 0 && n >= minKeyLine {
			if first < 0 {
				first = i
			}
			last, gap = i+n, 0
		}
		i += n
	}
	return first, last
}

func isKeyLine(run string) bool {
	return len(run) >= minKeyLine && entropy(run) > 4.2 && !wordy(run) && !placeholder(run)
}

// keyStart is where the lines of key material before an end marker begin, or end if there are none.
func keyStart(text string, end int) int {
	start := end
	for i := end; i > 0 && start-i < 128 && !strings.HasSuffix(text[:i], "----"); i-- {
		n := spanBack(text[:i], isBase64)
		// The first line of a cut log may be short.
		if isKeyLine(text[i-n:i]) || start < end && start-i <= 2 && i == n {
			start = i - n
		}
		i -= n
	}
	return start
}

func isBlank(c byte) bool { return c <= ' ' }
