package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"strconv"
	"strings"
)

// encodings lists the ways in which programs print a credential.
func encodings(credential string) []string {
	quoted, _ := json.Marshal(credential) // A string always encodes.
	data := []byte(credential)
	forms := []string{credential, string(quoted[1 : len(quoted)-1]), hex.EncodeToString(data), base64.StdEncoding.EncodeToString(data)}
	// Other JSON writers leave &, < and > alone, and some escape all but ASCII.
	for _, quoted := range []string{strconv.Quote(credential), strconv.QuoteToASCII(credential)} {
		forms = append(forms, quoted[1:len(quoted)-1])
	}
	for offset := range 3 {
		// Only these characters do not depend on the bytes around the credential.
		text := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), data...))
		if from, to := (8*offset+5)/6, 8*(offset+len(data))/6; to-from >= 4 {
			forms = append(forms, text[from:to])
		}
	}
	return forms
}

// A stretch is a range of a text's bytes.
type stretch struct{ from, to int }

// letters yields text with all that encoders vary made alike, each byte with its source.
func letters(text string, unescape bool) iter.Seq2[byte, stretch] {
	return func(yield func(byte, stretch) bool) {
		for at := (stretch{}); at.to < len(text); {
			at = stretch{at.to, at.to + 1}
			c := text[at.from]
			if unescape && c == '%' && at.to+2 <= len(text) {
				if value, err := strconv.ParseUint(text[at.to:at.to+2], 16, 8); err == nil {
					c, at.to = byte(value), at.to+2
				}
			}
			switch {
			// These stand for each other in base64url, in queries and in the names of tests.
			case c <= ' ' || c == '+' || c == '-' || c == '/' || c == '_' || c == '\\':
				continue
			case 'A' <= c && c <= 'Z':
				c += 'a' - 'A'
			}
			if !yield(c, at) {
				return
			}
		}
	}
}

func fold(text string, unescape bool) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for c := range letters(text, unescape) {
		folded.WriteByte(c)
	}
	return folded.String()
}
