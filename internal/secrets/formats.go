package secrets

import (
	"path"
	"regexp"
	"strings"
)

// A credentialFile is a format that says which of its fields is a credential.
type credentialFile struct {
	id string
	// names are globs of the end of the file's path.
	names []string
	// The pattern's first group is the credential.
	pattern func() *regexp.Regexp
	generic bool
}

var credentialFiles = []credentialFile{
	{"pgpass-password", []string{".pgpass", "pgpass.conf", "pgpass"}, lazily(`(?m)^[^#\s](?:[^:\n]*:){4}([^\r\n]+)`), true},
	{"netrc-password", []string{".netrc", "_netrc", "netrc", ".authinfo"}, lazily(`(?m)^[^#\n]*?\bpassword[ \t]+(\S+)`), true},
	{"rails-master-key", []string{"master.key", "credentials/*.key"}, lazily(`\A\s*([0-9a-f]{32})\s*\z`), false},
	{"htpasswd-hash", []string{".htpasswd"}, lazily(`(?m)^[\w.@-]+:(\S{13,})`), true},
	{"vault-password", []string{".vault_pass*", ".vault-pass*", "vault_pass.txt", ".vault-token"}, lazily(`\A\s*([^#\s]\S{7,})\s*\z`), true},
}

func (s *scan) findInFormats() {
	dir, name := path.Split(s.file)
	for _, format := range credentialFiles {
		for _, glob := range format.names {
			if !matches(glob, name) && !matches(glob, path.Join(path.Base(dir), name)) {
				continue
			}
			for _, at := range format.pattern().FindAllStringSubmatchIndex(s.text, -1) {
				value := s.text[at[2]:at[3]]
				isHash := strings.Count(value, "$") > 2
				if isHash || !standIn(value) && !isStockWord(value) {
					s.later = append(s.later, Match{Rule: format.id, Start: at[2], End: at[3], Generic: format.generic})
				}
			}
		}
	}
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // the globs are valid
	return matched
}

func isStockWord(password string) bool {
	return len(password) <= pieceLength && containsAny(strings.ToLower(password), stockPasswords...)
}

var puttyKey = lazily(`\APrivate-Lines: \d+\s+((?:[A-Za-z0-9+/=]{4,64}\r?\n)*[A-Za-z0-9+/=]{4,64})\s+Private-MAC`)

// findPuttyKey finds the private half of a PuTTY key.
func findPuttyKey(s *scan, at int) int {
	if found := puttyKey().FindStringSubmatchIndex(s.text[at:min(at+reach, len(s.text))]); found != nil {
		s.later = append(s.later, Match{Rule: privateKeyRule, Start: at + found[2], End: at + found[3]})
	}
	return at
}
