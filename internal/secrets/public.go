package secrets

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// What marks a key that its provider means every visitor to have.
var (
	publicRules    = []string{"flutterwave-public-key", "lob-pub-api-key", "mailgun-pub-key", "mapbox-api-token", "new-relic-browser-api-token"}
	publicPrefixes = []string{"pk_live_", "pk_test_", "pk.ey", "sb_publishable_", "phc_", "rzp_live_", "rzp_test_", "appl_", "goog_"}
	publicNames    = []string{"publishable", "sitekey", "site_key", "site-key", "anon_key", "anonkey"}
	firebaseFiles  = []string{"google-services.json", "GoogleService-Info.plist", "firebase_options.dart"}
	firebaseFields = []string{"authdomain", "auth_domain", "firebaseapp.com", "messagingsenderid", "firebaseconfig"}
)

// grade settles whether a match is public by design, or worse than its rule alone says.
func grade(file, text string, m *Match) {
	const nameReach, objectReach = 48, 400
	value := text[m.Start:m.End]
	name := strings.ToLower(text[max(m.Start-nameReach, 0):m.Start])
	name = name[strings.LastIndexByte(name, '\n')+1:]
	switch claims := jwtClaims(value); {
	case strings.Contains(claims, `"role":"service_role"`) && !strings.Contains(claims, `"supabase-demo"`):
		m.Generic = false
	case strings.Contains(claims, `"role":"anon"`), slices.Contains(publicRules, m.Rule):
		m.Public = true
	case m.Rule == "gcp-api-key":
		// A server's key has the same shape, so only the web configuration's own field counts.
		around := strings.ToLower(text[max(m.Start-objectReach, 0):min(m.End+objectReach, len(text))])
		field := strings.TrimLeft(name[strings.LastIndexAny(name, "{,")+1:], " \t\"'")
		m.Public = slices.Contains(firebaseFiles, path.Base(file)) || strings.Contains(name, "firebase") ||
			strings.HasPrefix(field, "apikey") && containsAny(around, firebaseFields...)
	case m.Generic:
		prefixed := slices.ContainsFunc(publicPrefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
		m.Public = prefixed || containsAny(name, publicNames...) && !strings.Contains(name, "secret")
	}
}

func jwtClaims(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 || !strings.HasPrefix(token, "ey") {
		return ""
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1]) // what is no JWT has no claims
	return unspaced(string(claims))
}
