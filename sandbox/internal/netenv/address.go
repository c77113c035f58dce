package netenv

import (
	"net/url"
	"strings"
)

// address returns a network URL without its user, password, query and
// fragment. It returns "" for anything else, such as a path on the host.
func address(raw string) string {
	scheme, rest, ok := strings.Cut(strings.TrimSpace(raw), "://")
	if !ok {
		return ""
	}
	// People leave / ? # and @ unescaped in passwords, so a parser cannot be trusted to find the end.
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if strings.HasSuffix(rest[:at], "/") {
			return ""
		}
		rest = rest[at+1:]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || u.Hostname() == "" || u.Scheme == "file" {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// hostAddress is address for settings in which the scheme is optional.
func hostAddress(raw, scheme string) string {
	if raw != "" && !strings.Contains(raw, "://") {
		raw = scheme + "://" + raw
	}
	return address(raw)
}

// addresses cleans a list of URLs that spaces separate.
func addresses(raw string) string {
	var clean []string
	for field := range strings.FieldsSeq(raw) {
		if !strings.Contains(field, "://") && strings.Contains(field, "@") {
			return "" // The space was part of a password.
		}
		if a := address(field); a != "" {
			clean = append(clean, a)
		}
	}
	return strings.Join(clean, " ")
}

// goProxies cleans GOPROXY, in which a comma and a bar mean different fallbacks.
func goProxies(raw string) string {
	var clean strings.Builder
	for raw != "" {
		entry, separator := raw, ""
		if i := strings.IndexAny(raw, ",|"); i >= 0 {
			entry, separator = raw[:i], raw[i:i+1]
		}
		raw = raw[len(entry)+len(separator):]
		entry = strings.TrimSpace(entry)
		if entry != "direct" && entry != "off" {
			if !strings.Contains(entry, "://") && strings.Contains(entry, "@") && clean.Len() > 0 {
				return "" // The separator was part of a password.
			}
			entry = hostAddress(entry, "https")
		}
		if entry != "" {
			clean.WriteString(entry + separator)
		}
	}
	return strings.TrimRight(clean.String(), ",|")
}
