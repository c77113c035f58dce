// Package secrets finds credentials in text and takes them out of it.
//
// The rules are those of gitleaks (see NOTICE), without its path allowlists and
// allow comments, and with passwords in URLs and connection strings. One pass
// looks for the rules' keywords, and a rule is compiled and run only where its
// keyword stands.
package secrets

//go:generate go run ./internal/generate

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Match is one credential in a text.
type Match struct {
	// Rule names the kind of credential, such as github-pat.
	Rule string
	// Start and End are the offsets of the secret itself.
	Start, End int
	// Generic is false for a provider's token or a private key, and true for
	// what only looks like a credential.
	Generic bool
	// Public is true for a key that its provider means to be published.
	Public bool
	// Identity stands for Rule in a fingerprint. It stays as it is when a more telling rule is added.
	Identity string

	// decoded is the credential itself, where the match is an encoding of it.
	decoded string
}

// Scan returns the credentials in text, in order and without overlaps. The file
// name may be empty. It switches on the rules for particular formats, and it
// never excuses a provider's token.
func Scan(file, text string) []Match {
	plain := scanPlain(file, text)
	found := merge(slices.Concat(merge(slices.Concat(plain.matches, scanEncoded(text, maxEncodings))), plain.later))
	for i := range found {
		grade(file, text, &found[i])
	}
	return found
}

// merge joins the matches that overlap, under the most telling rule.
func merge(matches []Match) []Match {
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := matches[:0]
	for _, m := range matches {
		if len(merged) == 0 || merged[len(merged)-1].End <= m.Start {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		last.End, last.Identity = max(last.End, m.End), cmp.Or(last.Identity, m.Identity)
		if last.Generic && (!m.Generic || last.Rule == genericRule && last.Identity == "") {
			last.Rule, last.Generic = m.Rule, m.Generic
		}
	}
	for i := range merged {
		merged[i].Identity = cmp.Or(merged[i].Identity, merged[i].Rule)
	}
	return merged
}

// KeyStore reports whether the name is that of a PKCS #12 bundle, whose keys no pattern can see.
func KeyStore(file string) bool {
	ext := strings.ToLower(path.Ext(file))
	return ext == ".p12" || ext == ".pfx"
}

// Mask stands for a credential.
const Mask = "[redacted]"

// Redact replaces each credential that the scan recognises in text with a mask, and keeps the
// number of lines. It also covers a private key that is cut off at either end. A [Masker]
// also finds those that other texts have shown.
func Redact(text string) string { return cover(text, stretches(Scan("", text))) }

func stretches(matches []Match) []stretch {
	places := make([]stretch, len(matches))
	for i, m := range matches {
		places[i] = stretch{m.Start, m.End}
	}
	return places
}
