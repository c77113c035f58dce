package config

import (
	"net/netip"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// place is where a value stands in its file. The check functions report there, and never quote the value.
type place = strictyaml.At

const (
	digits        = "0123456789"
	alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
)

// madeOf reports whether s is not empty and has only the given characters.
func madeOf(s, characters string) bool { return s != "" && strings.Trim(s, characters) == "" }

func onByDefault(setting *bool) bool { return setting == nil || *setting }

func checkEach[T any](items []T, at place, check func(T, place)) {
	for i, item := range items {
		check(item, at.Index(i))
	}
}

// checkNamed checks a mapping's names and values.
func checkNamed[T any](items map[string]T, at place, check func(T, place)) {
	for name, item := range items {
		checkName(name, at.Key(name))
		check(item, at.Key(name))
	}
}

// checkSet checks an optional value, if it is there.
func checkSet(value string, at place, check func(string, place)) {
	if value != "" {
		check(value, at)
	}
}

// checkLine allows the line break that ends a folded YAML block.
func checkLine(text string, at place) {
	breaks := func(r rune) bool { return unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029' }
	if text == "" || strings.ContainsFunc(strings.TrimSuffix(text, "\n"), breaks) {
		at.Errorf("must be one line of text")
	}
}

func checkName(name string, at place) {
	if len(name) > 64 || !madeOf(name, alphanumerics+"._-") || !madeOf(name[:1], alphanumerics) {
		at.Errorf(`must be a name of up to 64 letters, digits, ".", "_" and "-" that starts with a letter or digit`)
	}
}

// checkWord is for values that become one argument of a command or one field of a request.
func checkWord(word string, at place) {
	if strings.HasPrefix(word, "-") || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		at.Errorf(`must be one word that does not start with "-"`)
	}
}

func checkVariable(name string, at place) {
	if !madeOf(name, alphanumerics+"_") || madeOf(name[:1], digits) {
		at.Errorf(`must be a variable's name: letters, digits and "_", with no digit first`)
	}
}

// checkSecretVariable is stricter than checkVariable, since many keys are valid names too,
// and later messages name the variable.
func checkSecretVariable(name string, at place) {
	if strictyaml.Name(name) != name || !madeOf(name, alphanumerics+"_") {
		at.Errorf("must be the name of an environment variable, in short words such as MY_API_KEY, never the credential itself")
		return
	}
	checkVariable(name, at)
}

func checkRepoPath(file string, at place) {
	clean := path.Clean(file)
	if path.IsAbs(clean) || strings.HasPrefix(clean+"/", "../") || strings.HasPrefix(file, "~/") || strings.Contains(file, `\`) {
		at.Errorf(`must be a path inside the repository, from its root, with "/" between folders`)
		return
	}
	checkLine(file, at)
}

func checkHostPath(file string, at place) {
	for _, start := range []string{"/", "~/", "./", "../"} {
		if strings.HasPrefix(file, start) {
			checkLine(file, at)
			return
		}
	}
	at.Errorf(`must be the path of a file, starting with "/", "~/", "./" or "../", never the credential itself`)
}

func isHostName(host string) bool {
	for label := range strings.SplitSeq(host, ".") {
		if len(label) > 63 || !madeOf(label, alphanumerics+"-") || label != strings.Trim(label, "-") {
			return false
		}
	}
	return len(host) <= 253
}

// checkEndpoint is for a URL that gets a key or source code.
func checkEndpoint(endpoint string, at place) {
	if u := checkURL(endpoint, at); u != nil && u.Scheme != "https" && !isLoopback(u.Hostname()) {
		at.Errorf("must use https; plain http is for loopback addresses only")
	}
}

// checkURL returns nil for a URL that it has reported.
func checkURL(text string, at place) *url.URL {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		at.Errorf("must be a URL that starts with https:// or http://")
	case u.User != nil:
		at.Errorf("must not hold a user name or password")
	default:
		return u
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
