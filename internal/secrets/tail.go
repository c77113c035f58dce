package secrets

import "strings"

// Tail returns the end of a command's output, without credentials, for a report.
func Tail(output []byte) string { return (*Masker)(nil).Tail(output) }

// Tail returns the end of a command's output, without any credential that is known.
func (m *Masker) Tail(output []byte) string {
	const kept = 8 << 10
	// More is redacted than kept, so that no cut leaves half a credential.
	text := m.Mask(string(output[max(0, len(output)-8*kept):]))
	if len(text) > kept {
		text = text[len(text)-kept:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && rest != "" {
			text = rest
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
