package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	genericRule    = "generic-api-key"
	privateKeyRule = "private-key"
)

// A rule describes one kind of credential.
type rule struct {
	id string
	// keywords are in lower case. Every match starts with one, unless the rule
	// is floating: then it only lies near one.
	keywords []string
	floating bool
	// named says that the credential is known by the name that it is assigned to.
	named   bool
	pattern string
	// path limits the rule to some files.
	path string
	// group is the submatch that holds the secret. Zero means the first that is not empty.
	group      int
	entropy    float64
	exemptions []exemption
}

// An exemption describes matches that are not secrets.
type exemption struct {
	// wholeMatch applies pattern to the name and the secret, not to the secret alone.
	wholeMatch bool
	pattern    string
	stopwords  string
}

var ownRules = []rule{
	{id: "aws-secret-access-key", keywords: []string{"secret_access", "secretaccess", "secret-access"}, entropy: 4,
		pattern: `(?i)secret[_-]?access[_-]?key` + assignment + `([a-z0-9/+]{40})` + terminator, named: true},
	{id: "azure-storage-key", keywords: []string{"accountkey=", "sharedaccesskey="}, entropy: 4,
		pattern: `(?i)(?:account|sharedaccess)key=([a-z0-9/+]{43}=|[a-z0-9/+]{86}==)`,
		// The storage emulator's key is published.
		exemptions: []exemption{{stopwords: "eby8vdm02xnocqflquwjpll"}}},
}

// genericRules match shapes that honest code has too, or values that are meant to be public.
var genericRules = []string{
	genericRule, "jwt", "jwt-base64", "curl-auth-header", "curl-auth-user", "kubernetes-secret-yaml", "hashicorp-tf-password",
	"nuget-config-password", "flutterwave-public-key", "lob-pub-api-key", "mailgun-pub-key", "mapbox-api-token", "new-relic-browser-api-token",
}

// A matcher is a rule that compiles itself when it is first needed.
type matcher struct {
	*rule
	expression, files func() *regexp.Regexp
	exempt            []exempter
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// wideTerminator also ends a token at a bracket, a tag, a full stop or a binary byte.
// Folding the case of so wide a class would take milliseconds.
const wideTerminator = `(?:(?-i:[\x60'"\x00-\x20;,)\]}<>&@*\x{80}-\x{10FFFF}])|\\[nr"']|\.(?:\s|$)|$)`

// wideAssignment also reads values that are aligned in a column, or wrapped onto the next line.
const wideAssignment = `(?:` + assignment + `|[\w.-]{0,20}['"]?[ \t]*(?::=|=>|[=:])(?:[ \t]+|\s*(?:\(\s*)?[\x60'"]))`

func newMatcher(r *rule) *matcher {
	m := &matcher{rule: r, files: lazily(r.path)}
	m.expression = sync.OnceValue(func() *regexp.Regexp {
		pattern := strings.ReplaceAll(r.pattern, assignment, wideAssignment)
		if r.id != genericRule {
			pattern = strings.ReplaceAll(pattern, terminator, wideTerminator)
		}
		if !r.floating {
			// The one byte before the keyword lets \b see its context.
			pattern = `\A(?s:.)(?:` + pattern + `)`
		}
		return regexp.MustCompile(pattern)
	})
	for _, e := range r.exemptions {
		m.exempt = append(m.exempt, e.test())
	}
	return m
}

// An exempter reports whether a match is no secret. A key that is plainly random has a stop
// word, or no digit, only by chance.
type exempter func(match, secret string, random bool) bool

func (e exemption) test() exempter {
	expression := lazily(e.pattern)
	stopwords := sync.OnceValue(func() []string { return strings.Fields(e.stopwords) })
	return func(match, secret string, random bool) bool {
		if !random && containsAny(strings.ToLower(secret), stopwords()...) {
			return true
		}
		if !e.wholeMatch {
			match = secret
		}
		return e.pattern != "" && (e.wholeMatch || !random) && expression().MatchString(match)
	}
}

// generic reports whether a match of the rule only looks like a credential.
func (r *rule) generic(secret string) bool {
	switch r.id {
	case "vault-service-token":
		return strings.HasPrefix(secret, "s.")
	case "sourcegraph-access-token":
		return !strings.HasPrefix(secret, "sgp_")
	}
	return slices.Contains(genericRules, r.id) || strings.HasSuffix(r.id, "-id") && r.named
}
