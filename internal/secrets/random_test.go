package secrets_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

func generated(t *testing.T, pattern string, count int) (texts []string) {
	t.Helper()
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(11, 13))
	for range count {
		var text strings.Builder
		sample(&text, re, rng)
		texts = append(texts, text.String())
	}
	return texts
}

// missed counts the random matches of a pattern in which the scan finds nothing.
func missed(t *testing.T, pattern string, tries int, counts func(string) bool) (n int, example string) {
	t.Helper()
	for _, text := range generated(t, pattern, tries) {
		if len(secrets.Scan("", text)) == 0 && counts(text) {
			n, example = n+1, text
		}
	}
	return n, example
}

func always(string) bool { return true }

func TestNoProvidersKeyIsLostToChance(t *testing.T) {
	t.Parallel()
	const tries, allowed = 2000, 2
	shapeless := regexp.MustCompile(`^(curl|generic|private-key|facebook-access|sourcegraph)`)
	patterns := map[string]string{}
	for prefix, rest := range secrets.Shapes() {
		patterns[prefix] = regexp.QuoteMeta(prefix) + rest
	}
	for _, rule := range ruleSet(t).Rules {
		// These have a context or a path, and no shape of their own.
		if rule.Regex != "" && rule.Path == "" && !shapeless.MatchString(rule.ID) {
			patterns[rule.ID] = rule.Regex
		}
	}
	for name, pattern := range patterns {
		valid := regexp.MustCompile(pattern)
		tries := tries
		if len(generated(t, pattern, 1)[0]) > 44 {
			tries /= 20 // Chance has little hold on a long key.
		}
		if n, example := missed(t, pattern, tries, valid.MatchString); n > allowed {
			t.Errorf("%s: %d of %d are missed, such as %q", name, n, tries, example)
		}
	}
}

func TestNoGeneratedKeyIsLostToChance(t *testing.T) {
	t.Parallel()
	for pattern, allowed := range map[string]int{
		`AKIA[A-Z2-7]{16}`:                          0,
		`api_key = "[0-9a-f]{32}"`:                  0,
		`api_key = "[0-9a-f]{64}"`:                  0,
		`token: [A-Za-z0-9]{32}`:                    5,
		`secret = "[a-z0-9]{32}"`:                   5,
		`aws_secret_access_key = [A-Za-z0-9/+]{40}`: 0,
		`Authorization: Bearer [A-Za-z0-9]{40}`:     5,
		`password = "[A-Za-z0-9!#%&*+@^]{20}"`:      50,
	} {
		if n, example := missed(t, pattern, 5000, always); n > allowed {
			t.Errorf("%s: %d of 5000 are missed, such as %q", pattern, n, example)
		}
	}
}

func TestFieldsThatAFormatCallsCredentials(t *testing.T) {
	marked, chosen, key := "h4$Rw!9pZ#c2&Lq", "walnut-harbour-73", random(30)
	hexKey := fmt.Sprintf("%x", random(16))
	for _, c := range []struct{ file, format, secret string }{
		{"app/db.py", `connect(password="%s")`, marked},
		{"conf/app.properties", "db.password=%s\n", marked},
		{".env", "SMTP_PASS=%s\n", chosen},
		{"site/settings.py", "    'PASSWORD': '%s',\n", chosen},
		{"site/settings.py", "SECRET_KEY = '%s'\n", "x(2!k$v#8q@w^e7&r*t5)y=u+i_o-p0a%s"},
		{"wp-config.php", "define( 'DB_PASSWORD', '%s' );", chosen},
		{"settings.xml", "<password>%s</password>", chosen},
		{"web.config", `<add key="SmtpPassword" value="%s"/>`, chosen},
		{"deploy.yaml", "- name: DB_PASSWORD\n  value: %s\n", chosen},
		{"run.sh", `: "${STRIPE_TOKEN:-%s}"`, key},
		{"app.yml", "maps:\n  secret: ${MAPS:%s}\n", key},
		{"a.js", `const p = process.env.DB_PASSWORD || '%s';`, marked},
		{"a.json", `"curl -H \"Authorization: Bearer %s\" x"`, key},
		{"home/.pgpass", "# host:port:db:user:password\ndb:5432:*:app:%s\n", chosen},
		{".netrc", "machine corp.net login ci password %s\n", chosen},
		{"config/master.key", "%s\n", hexKey},
		{"config/credentials/production.key", "%s", hexKey},
		{"k.ppk", "Private-Lines: 1\n%s\nPrivate-MAC: 00", random(48)},
	} {
		text := fmt.Sprintf(c.format, c.secret)
		if got := secrets.Scan(c.file, text); len(got) != 1 || text[got[0].Start:got[0].End] != c.secret || got[0].Public {
			t.Errorf("%s: %q: got %+v", c.file, text, got)
		}
	}
}

func TestFieldsThatHoldNoCredential(t *testing.T) {
	for file, text := range map[string]string{
		"Request.php":     `'password' => 'required|min:8|confirmed', 'new_password' => 'min:12',`,
		"locales/de.yml":  "password: Passwort\nold_password: Kennwort-2FA",
		"app.properties":  "db.password=${DB_PASSWORD}\nmail.password=${MAIL_PASS:}\nkey.password=ENC(a8Fk29xQ==)\nsecret=@project.secret@",
		".env.example":    "DB_PASSWORD=choose-1-yourself",
		"compose.yml":     "MYSQL_ROOT_PASSWORD: shop2024\nTOKEN: ${TOKEN:?set it}",
		"values.yaml":     "password: \"{{ .Values.db1.password }}\"\nsecret: /run/secrets/db1\ntoken: vault://kv2/app",
		"seed.rb":         `password: "$2b$12$` + random(53) + `"`,
		"gradle.lockfile": "org.slf4j:slf4j-api:2.0.13=compileClasspath,runtimeClasspath",
		"a.ts":            "const password = form.get('password2');\nre_compile_the_pattern_of_every_route\nBearer tokens_are_sent_in_headers",
		".pgpass":         "localhost:5432:*:postgres:postgres",
	} {
		if got := secrets.Scan(file, text); len(got) != 0 {
			t.Errorf("%s: %q is taken for a credential", file, text[got[0].Start:got[0].End])
		}
	}
}

func TestKeysThatArePublicByDesign(t *testing.T) {
	google := "AIza" + random(35)
	for text, public := range map[string]bool{
		"{apiKey: '" + google + "', authDomain: 'x.firebaseapp.com'}":    true,
		"VITE_FIREBASE_API_KEY=" + google:                                true,
		"STRIPE_KEY = 'pk_live_" + random(40) + "'":                      true,
		"GEMINI_API_KEY=" + google + "\nAUTH_DOMAIN=x.firebaseapp.com\n": false,
		"PUBLISHABLE_KEY = 'sk_live_" + random(40) + "'":                 false,
	} {
		if got := secrets.Scan("", text); len(got) != 1 || got[0].Public != public {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}
