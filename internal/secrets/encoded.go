package secrets

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	// maxEncodings is how many layers of base64, hexadecimal or percent escapes are undone.
	maxEncodings = 3
	minEncoded   = 24
)

// scanEncoded finds encoded text that holds a provider's token or a private key.
func scanEncoded(text string, layers int) []Match {
	if layers == 0 {
		return nil
	}
	standard, url := scanRuns(text, layers, isBase64, base64.RawStdEncoding), scanRuns(text, layers, isBase64URL, base64.RawURLEncoding)
	return slices.Concat(standard, url, scanEscaped(text, layers))
}

// scanDecoded finds the providers' tokens and private keys in text that one layer was taken off.
func scanDecoded(plain string, layers int) []Match {
	if plain == "" {
		return nil
	}
	s := scanPlain("", plain)
	found := slices.DeleteFunc(slices.Concat(s.matches, s.later, scanEncoded(plain, layers-1)), func(m Match) bool { return m.Generic })
	for i, m := range found {
		found[i].decoded = cmp.Or(m.decoded, plain[m.Start:m.End])
	}
	return found
}

// scanEscaped reads the words that have a percent escape in them.
func scanEscaped(text string, layers int) []Match {
	var matches []Match
	inWord := func(c byte) bool { return !isSpaceOrQuote(c) }
	for i := 0; ; {
		next := strings.IndexByte(text[i:], '%')
		if next < 0 {
			return matches
		}
		if i += next; !isEscape(text[i:]) {
			i++
			continue
		}
		start := i - spanBack(text[:i], inWord)
		if i += span(text[i:], inWord); i-start < minEncoded {
			continue
		}
		plain, offsets := unescape(text[start:i])
		for _, m := range scanDecoded(plain, layers) {
			m.Start, m.End = start+int(offsets[m.Start]), start+int(offsets[m.End])
			matches = append(matches, m)
		}
	}
}

func isEscape(text string) bool {
	const digits = "0123456789abcdefABCDEF"
	return len(text) >= 3 && text[0] == '%' && strings.IndexByte(digits, text[1]) >= 0 && strings.IndexByte(digits, text[2]) >= 0
}

// unescape undoes percent escapes, and says where in word each byte, and the end, came from.
func unescape(word string) (string, []int32) {
	plain, offsets := make([]byte, 0, len(word)), make([]int32, 0, len(word)+1)
	for i := 0; i < len(word); i++ {
		if offsets = append(offsets, int32(i)); isEscape(word[i:]) {
			plain, _ = hex.AppendDecode(plain, []byte(word[i+1:i+3]))
			i += 2
		} else {
			plain = append(plain, word[i])
		}
	}
	return string(plain), append(offsets, int32(len(word)))
}

// scanRuns reads the runs of base64 or hexadecimal.
func scanRuns(text string, layers int, inRun func(byte) bool, encoding *base64.Encoding) []Match {
	var matches []Match
	read := func(start, end int) {
		if inner := scanDecoded(decode(unspaced(text[start:end]), encoding), layers); len(inner) > 0 {
			matches = append(matches, Match{Rule: inner[0].Rule, Start: start, End: end, decoded: inner[0].decoded})
		}
	}
	joined := 0
	// Any run that is long enough covers one of the probed bytes.
	for i := minEncoded - 1; i < len(text); i += minEncoded {
		if !inRun(text[i]) {
			continue
		}
		start, end := i-spanBack(text[:i], inRun), i+span(text[i:], inRun)
		i = end
		// The other alphabet has read a run that both share.
		if end-start < minEncoded || encoding == base64.RawURLEncoding && !strings.ContainsAny(text[start:end], "-_") {
			continue
		}
		read(start, end)
		if start >= joined {
			if joined = wrappedEnd(text, start, end, inRun); joined > end {
				read(start, joined)
			}
		}
	}
	return matches
}

// wrappedEnd follows a run over the lines that an encoder has wrapped it onto.
func wrappedEnd(text string, start, end int, inRun func(byte) bool) int {
	const narrowest = 60
	for width, line := end-start, end-start; line == width && width >= narrowest && width%4 == 0; {
		gap := span(text[end:], isBlank)
		if line = span(text[end+gap:], inRun); line == 0 || line > width || !strings.Contains(text[end:end+gap], "\n") {
			break
		}
		end += gap + line
	}
	return end
}

// decode returns what a run stands for, or nothing if it holds no stretch of text.
func decode(run string, encoding *base64.Encoding) string {
	data, err := hex.DecodeString(run)
	if err != nil {
		data, _ = encoding.DecodeString(run) // what precedes a ragged end is enough
	}
	printable := 0
	for _, c := range data {
		if printable++; c > '~' || c < '\t' {
			printable = 0
		} else if printable == 16 {
			return string(data)
		}
	}
	return ""
}
