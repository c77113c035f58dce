package egress

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

// A Redactor finds known credentials in text, and any twelve characters in a row of one: literal,
// in base64 or base64url at any alignment, in hex, percent-encoded or as a JSON string. Letter
// case, line wrapping and spacing do not hide one. A nil Redactor finds nothing.
type Redactor struct {
	values secrets.Values
	// size is the length of all the credentials together.
	size int
}

// NewRedactor returns a Redactor for the credentials that are not empty, and
// for the login of one that is a URL.
func NewRedactor(credentials ...string) *Redactor {
	r := &Redactor{}
	for _, credential := range slices.Concat(credentials, logins(credentials)) {
		r.values.Add(credential)
		r.size += len(credential)
	}
	return r
}

// logins are what clients take out of URLs, and send in a header of its own.
func logins(credentials []string) (parts []string) {
	const distinctive = 12 // A shorter word turns up by chance.
	for _, credential := range credentials {
		address, err := url.Parse(strings.TrimSpace(credential))
		if err != nil || address.User == nil {
			continue
		}
		user := address.User.Username()
		password, _ := address.User.Password()
		if secret := cmp.Or(password, user); len(secret) >= distinctive {
			parts = append(parts, secret)
		} else if password != "" {
			parts = append(parts, user+":"+password)
		}
	}
	return parts
}

// Redact masks each credential in a whole text.
func (r *Redactor) Redact(text string) string { return r.RedactTail(text, false) }

// RedactTail is [Redactor.Redact] for a text whose start may have been cut off.
// Where it was, as much goes as could be the rest of a credential.
func (r *Redactor) RedactTail(text string, cut bool) string {
	if r == nil || r.size == 0 {
		return text
	}
	// Percent-encoded hex takes six bytes for each, and spacing takes more.
	const widestEncoding = 12
	text = r.values.Mask(text)
	if cut && text != "" {
		return secrets.Mask + text[min(len(text), widestEncoding*r.size):]
	}
	return text
}

func (r *Redactor) finds(text string) bool { return r.values.Holds(text) }
