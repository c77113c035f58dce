package secrets

import "strings"

// Tail returns the end of a command's output, without credentials, for a report.
func Tail(output []byte) string {
	const kept = 8 << 10
	// More is redacted than kept, so that no cut leaves half a credential.
	text := Redact(string(output[max(0, len(output)-8*kept):]))
	if len(text) > kept {
		text = text[len(text)-kept:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && rest != "" {
			text = rest
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
