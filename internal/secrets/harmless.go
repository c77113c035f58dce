package secrets

import (
	"path"
	"strings"
)

// harmless reports whether a match is a placeholder, an identifier, a hash or a
// chance run inside encoded data. The match starts at from, and its secret is start to end.
func (s *scan) harmless(r *rule, from, start, end int) bool {
	secret := s.text[start:end]
	switch {
	case placeholder(secret):
		return true
	case r.id == "hashicorp-tf-password" || r.id == "nuget-config-password":
		return false
	case r.id == "curl-auth-user":
		user, password, _ := strings.Cut(strings.Trim(secret, `"'`), ":")
		return password != "" && (standIn(password) || password == user || containsAny(password, stockPasswords...))
	case isName(r, secret), r.id == genericRule && startsWithVersion(secret):
		return true
	case r.named:
		return r.id == genericRule && s.isHash(strings.ToLower(s.text[from:start]), secret)
	case r.id == "sourcegraph-access-token" && r.generic(secret):
		before := strings.ToLower(s.text[max(start-24, 0):start])
		return strings.HasSuffix(before, "@") || strings.HasSuffix(before, "/") || strings.HasSuffix(before, "#") ||
			containsAny(before, "commit", "rev", "ref", "sha", "hash")
	}
	return s.insideBlob(start, end)
}

// isName asks more of a provider's shape than of a generic match, since chance must not excuse a token.
func isName(r *rule, secret string) bool {
	unprefixed := secret[strings.LastIndexByte(secret[:min(len(secret), 9)], '_')+1:]
	if r.id == genericRule {
		return wordy(secret) || wordy(unprefixed)
	}
	return words(secret) || words(unprefixed)
}

// startsWithVersion is true in a dependency's coordinates, such as slf4j-api:2.0.13=runtime.
func startsWithVersion(value string) bool {
	major := span(value, isDigit)
	return major > 0 && major <= 4 && len(value) > major+1 && value[major] == '.' && isDigit(value[major+1])
}

func placeholder(secret string) bool {
	lower := strings.ToLower(secret)
	return containsAny(lower, "example", "placeholder", "changeme", "change_me", "change-me", "redacted", "xxxxxxx",
		"your_", "your-", "yourkey", "yourtoken", "_here", "-here", "notareal", "not-a-real", "not_a_real") && len(secret) < 200 ||
		counted(lower)*2 > len(lower)
}

// counted is how many bytes lie in runs such as 1234, abcd or 0000.
func counted(text string) int {
	total := 0
	for i := 0; i < len(text); {
		n := 1
		for i+n < len(text) && text[i+n]-text[i+n-1] <= 1 {
			n++
		}
		if n >= 5 {
			total += n
		}
		i += n
	}
	return total
}

func (s *scan) isHash(name, value string) bool {
	if containsAny(name, "sha1", "sha256", "sha384", "sha512", "md5", "checksum", "digest", "integrity", "fingerprint", "etag", " h1:") ||
		strings.Contains(name, "hash") && !strings.Contains(name, "hashi") {
		return true
	}
	for _, algorithm := range []string{"sha1-", "sha256-", "sha384-", "sha512-"} {
		if strings.HasPrefix(value, algorithm) {
			return true
		}
	}
	// A lockfile lists digests under the names of packages and files, such as auth.
	file := strings.ToLower(path.Base(s.file))
	return containsAny(file, ".lock", "-lock.", "checksum", ".sum") && span(value, isHex) == len(value)
}

// insideBlob reports whether the match is a slice of a longer run of base64, such as an image.
func (s *scan) insideBlob(start, end int) bool {
	if span(s.text[start:end], isBase64) < end-start {
		return false
	}
	from := start - spanBack(s.text[max(start-64, 0):start], isBase64)
	to := end + span(s.text[end:min(end+64, len(s.text))], isBase64)
	around := s.text[from:start] + s.text[end:to]
	capitals := 0
	for i := range len(around) {
		if isUpper(around[i]) {
			capitals++
		}
	}
	// The path of a URL has the same alphabet, but few capitals.
	return len(around) >= 12 && capitals*4 >= len(around) && !wordy(around)
}
