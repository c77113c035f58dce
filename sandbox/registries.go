package sandbox

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// urlPattern captures a web address's scheme, host and port.
const urlPattern = `(?i)\b(https?)://(?:[^\s/"'<>]*@)?([a-z0-9._-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?`

// URLHosts lists, once each, the host:port of the web addresses in text.
func URLHosts(text string) []string {
	return urlHosts(text, func(string) bool { return true })
}

// urlHosts takes the addresses that wanted accepts, given the text before each.
func urlHosts(text string, wanted func(before string) bool) (hosts []string) {
	const contextBytes = 200
	pattern, seen := regexp.MustCompile(urlPattern), map[string]bool{}
	// A lockfile can be megabytes long, and the pattern is slow to search with.
	for at := 0; ; at += len("://") {
		next := strings.Index(text[at:], "://")
		if next < 0 {
			return hosts
		}
		at += next
		start := max(0, at-len("https"))
		parts := pattern.FindStringSubmatch(text[start:min(len(text), at+endOfHost(text[at+len("://"):])+len("://"))])
		if parts == nil {
			continue
		}
		host := strings.ToLower(parts[2]) + ":" + cmp.Or(parts[3], map[string]string{"http": "80", "https": "443"}[strings.ToLower(parts[1])])
		if !seen[host] && wanted(text[max(0, start-contextBytes):at]) {
			seen[host], hosts = true, append(hosts, host)
		}
	}
}

func endOfHost(text string) int {
	if end := strings.IndexAny(text, "/ \n"); end >= 0 {
		return end
	}
	return len(text)
}

// NamedRegistries lists, for [Recipe.Registries], the hosts that a trusted tree's dependency files fetch from:
// all that a lockfile names, and those that another file gives as a registry or a package's address.
func NamedRegistries(inputs []File) (hosts []string) {
	source := regexp.MustCompile(`(?i)registr|repositor|index[-_]?url|\.index\]|mirror|find-links|\b(sources?|packageSources|maven|git)\b|@ https?$`)
	for _, file := range inputs {
		switch name := path.Base(file.Path); {
		case name == "package.json": // Its scripts name the ports of servers for development.
		case strings.Contains(name, "lock") || strings.HasSuffix(name, ".txt") || name == "npm-shrinkwrap.json":
			hosts = append(hosts, URLHosts(string(file.Data))...)
		default:
			hosts = append(hosts, urlHosts(string(file.Data), source.MatchString)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}
