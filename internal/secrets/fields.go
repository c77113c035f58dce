package secrets

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// A field's name ends in one of these where its value is a credential.
var (
	passwordNames = []string{"password", "passwd", "passphrase", "pwd", "_pass", ".pass", "-pass"}
	keyNames      = []string{
		"secret", "token", "apikey", "api_key", "api-key", "api.key", "secretkey", "secret_key", "secret-key", "secret_key_base", "access_key",
		"access-key", "accesskey", "private_key", "app_key", "auth_key", "master_key", "signing_key", "signing-key", "encryption_key",
	}
)

// Where settings are kept, a value needs no quotes, and a name says what it is.
var (
	settingsExtensions = []string{".env", ".properties", ".yml", ".yaml", ".ini", ".cfg", ".cnf", ".conf", ".config", ".toml", ".tfvars", ".xml"}
	settingsPrefixes   = []string{".env", "appsettings", "dockerfile", ".npmrc", ".pypirc", ".s3cfg", "credentials", "secrets."}
	settingsSources    = []string{"settings.py", "local_settings.py", "production.py", "wp-config.php", "config.php", "database.php", "config.json"}
	sampleWords        = []string{"example", "sample", "template", ".dist", "locale", "i18n", "translations", "messages"}
)

func isSettings(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	named := slices.ContainsFunc(settingsPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, "s") })
	return named && (path.Ext(name) == "" || path.Ext(name) == ".json" || name[0] == '.') || slices.Contains(settingsExtensions, path.Ext(name))
}

// findField finds what the rules' patterns leave: a value with punctuation, a password that a
// person chose, and the default of a variable.
func findField(password bool) finder {
	return func(s *scan, at int) int {
		end := at + span(s.text[at:], isNameByte)
		if end-at > len("secret_key_base") {
			return at
		}
		name := strings.ToLower(s.text[max(at-spanBack(s.text[max(at-64, 0):at], isNameByte), 0):end])
		name = strings.TrimSuffix(name, "-") // of ${NAME-default}
		names := keyNames
		if password {
			names = passwordNames
		}
		if !slices.ContainsFunc(names, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			return at
		}
		start, value := s.valueAfter(end)
		if s.isCredential(name, value, password) {
			s.later = append(s.later, Match{Rule: "credential-field", Start: start, End: start + len(value), Generic: true})
		}
		return end
	}
}

// fieldLinks lead from the end of a name to its value, white space aside. The longer come first.
var fieldLinks = []string{
	`"value=`, `'value=`, "value:", `":`, `':`, `"=>`, `'=>`, `"]=`, `']=`, `")or`, `')or`, `")||`, `')||`, `",`, `',`, `"=`,
	":-", ":=", "=>", "||", "??", "=", ":", ">",
}

// valueAfter returns the value of the field whose name ends at an offset.
func (s *scan) valueAfter(at int) (start int, value string) {
	const longest = 200
	text := s.text[:min(at+longest, len(s.text))]
	i := slices.IndexFunc(fieldLinks, func(link string) bool { return afterLink(text, at, link) > 0 })
	if i < 0 {
		return 0, ""
	}
	start = afterLink(text, at, fieldLinks[i])
	start += span(text[start:], func(c byte) bool { return c == ' ' || c == '\t' })
	rest, _, _ := strings.Cut(text[start:], "\n")
	inVariable := strings.HasSuffix(s.text[:at-spanBack(s.text[max(at-64, 0):at], isNameByte)], "${")
	switch {
	case rest == "":
	case rest[0] == '"' || rest[0] == '\'':
		if quoted, _, closed := strings.Cut(rest[1:], rest[:1]); closed {
			start, value = start+1, quoted
		}
	case inVariable:
		value, _, _ = strings.Cut(rest, "}")
	case fieldLinks[i] == ">":
		if inner, _, closed := strings.Cut(rest, "</"); closed {
			value = inner
		}
	case s.settings() && !strings.HasSuffix(fieldLinks[i], ",") || isShellAssignment(s.text, at):
		value, _, _ = strings.Cut(strings.TrimSpace(rest), " #")
		value = strings.TrimRight(value, ` \`)
	}
	return withoutVariable(start, value)
}

// isShellAssignment is true for NAME=value, which needs no quotes in a script or a log.
func isShellAssignment(text string, end int) bool {
	from := end - spanBack(text[max(end-64, 0):end], func(c byte) bool { return isUpper(c) || c == '_' })
	return end-from > 1 && text[end] == '=' && (from == 0 || text[from-1] == '\n' || strings.HasSuffix(text[:from], "export "))
}

// withoutVariable takes the default out of ${NAME:-default} and ${NAME:default}.
func withoutVariable(start int, value string) (int, string) {
	name, fallback, found := strings.Cut(value, ":")
	if !found || !strings.HasPrefix(name, "${") || !strings.HasSuffix(fallback, "}") || strings.HasPrefix(fallback, "?") {
		return start, value
	}
	fallback = strings.TrimPrefix(strings.TrimPrefix(fallback, "-"), "=")
	return start + len(value) - len(fallback), strings.TrimSuffix(fallback, "}")
}

// afterLink is where link ends, if the text has it at an offset, or 0.
func afterLink(text string, at int, link string) int {
	for i := range len(link) {
		at += span(text[at:], func(c byte) bool { return c == ' ' || c == '\t' || link == "value:" && isBlank(c) })
		if at == len(text) || text[at] != link[i] {
			return 0
		}
		at++
	}
	return at
}

// isCredential asks less of a password in a settings file than of any other value.
func (s *scan) isCredential(name, value string, password bool) bool {
	if !isLiteral(value) || containsAny(name, "csrf", "xsrf", "hash", "page", "public") {
		return false
	}
	kinds := kindsOf(value)
	strong := kinds.digit && kinds.letter() && commonShare(value) < chanceShare && varied(value) && !stock("", value)
	switch {
	case drawnAtRandom(value):
		return true
	case !password:
		return strong && kinds.mark && len(value) >= 2*pieceLength && !wordy(value) && span(value, isNameByte) < len(value)
	case isStockPassword(value):
		return false
	}
	return kinds.digit && kinds.letter() && (s.holdsRealSettings() || strong && kinds.upper && kinds.lower && kinds.mark)
}

// isLiteral reports whether a value could be a credential as it stands.
func isLiteral(value string) bool {
	const shortest = 8
	printable := span(value, func(c byte) bool { return c > ' ' && c <= '~' }) == len(value)
	return len(value) >= shortest && printable && !placeholder(value) && !isReference(value)
}

func isStockPassword(value string) bool {
	return standIn(value) || stock("", strings.TrimRight(value, "!")) && !kindsOf(value).digit || containsAny(strings.ToLower(value), stockPasswords...)
}

func (s *scan) holdsRealSettings() bool {
	file := strings.ToLower(s.file)
	isCI := containsAny(file, ".github/", "gitlab-ci", ".circleci/", "compose")
	return (s.settings() || slices.Contains(settingsSources, path.Base(file))) && !isCI && !containsAny(file, sampleWords...)
}

// referenceShape matches what stands for a credential, or says what one has to be like.
var referenceShape = lazily(`^(?:\$\{.*\}|\$\(.*\)|\$\w+|%.*%|<.*>|\[.*\]|ENC[(\[].*|\$(?:2[aby]|argon2\w*|[156y]|apr1)\$.*|\{\w+\}.*|` +
	`(?:pbkdf2|scrypt|bcrypt|sha\d+|md5)[\w-]*[$:].*|[\w+]+://.*|arn:.*|[.~]?/[\w./-]+|\^.*\$|[\w.]+\(.*\)[,;]?|(?:[a-z_]+(?::[\w,]+)?\|)+[\w:,]+|` +
	`[a-z_]+:[\w,]+)$|\{\{.*\}\}|[$#]\{[\w.]+.*\}|<%`)

func isReference(value string) bool {
	return span(value, isBase64URL) < len(value) && referenceShape().MatchString(value)
}

// findAuthorization finds the token of a Bearer or Basic header, wherever it is written.
func findAuthorization(s *scan, at int) int {
	const shortest = 16
	start := at + strings.IndexByte(s.text[at:], ' ') + 1
	token := strings.TrimRight(s.text[start:start+span(s.text[start:], func(c byte) bool { return isTokenByte(c) && c != ':' && c != '%' })], ".")
	if len(token) < shortest || placeholder(token) {
		return at
	}
	found := drawnAtRandom(token)
	if s.text[at+1]|0x20 == 'a' {
		login, _ := base64.StdEncoding.DecodeString(token) // what is no login has no password
		user, password, _ := strings.Cut(string(login), ":")
		found = password != "" && span(user, isTokenByte) == len(user) && !stock(user, password) && !standIn(password) && !strings.Contains(password, " ")
	}
	if found {
		s.later = append(s.later, Match{Rule: "authorization-header", Start: start, End: start + len(token), Generic: true})
	}
	return at
}

// findPairedKey finds the secret key that follows an AWS key's id with no name of its own, as in the CSV that AWS hands out.
func findPairedKey(s *scan, at int) int {
	const idLength, keyLength, gap = 20, 40, 64
	if span(s.text[at:], func(c byte) bool { return isUpper(c) || isDigit(c) }) != idLength {
		return at
	}
	for start := at + idLength; start < min(at+idLength+gap, len(s.text)); start++ {
		n := span(s.text[start:], isBase64)
		if key := s.text[start : start+n]; n == keyLength && drawnAtRandom(key) && !placeholder(key) {
			s.later = append(s.later, Match{Rule: "aws-secret-access-key", Start: start, End: start + n})
		}
		start += n
	}
	return at
}
