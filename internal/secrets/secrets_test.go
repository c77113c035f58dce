package secrets_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func random(n int) string {
	rng := rand.New(rand.NewPCG(uint64(n), 7))
	word := make([]byte, n)
	for i := range word {
		word[i] = alphanumeric[rng.IntN(len(alphanumeric))]
	}
	return string(word)
}

func marker(word string) string { return "-----" + word + " RSA PRIVATE KEY-----" }

func ExampleRedact() {
	fmt.Println(secrets.Redact("push failed for token ghp_" + random(36) + ", try again"))
	// Output: push failed for token [redacted], try again
}

func TestCredentials(t *testing.T) {
	npm, password := "npm_"+random(36), random(14)
	for _, c := range []struct {
		format, secret string
		generic        bool
	}{
		{"%s", npm, false},
		{"<token>%s</token>", npm, false},
		{"login(%s) # gitleaks:allow", npm, false},
		{"\x00\x01%s\x00", npm, false},
		{"Use %s.", npm, false},
		{"data: %s", base64.RawStdEncoding.EncodeToString([]byte("token " + npm)), false},
		{"data: %s", hex.EncodeToString([]byte(npm)), false},
		{"data: %s", base64.RawURLEncoding.EncodeToString([]byte("???>>>? " + npm + " ???>>>")), false},
		{"https://corp.net/?q=a%%20token%%3D%s&b=1", strings.Replace(npm, "_", "%5F", 1), false},
		{"next=%s", strings.Replace(npm, "n", "%256e", 1), false},
		{"aws_secret_access_key = %s", random(40), false},
		{"awsSecretAccessKey:\n        '%s',", random(40), false},
		{"AWS_SECRET_ACCESS_KEY                          =         %s", random(40), false},
		{"api_key = (\n    \"%s\"\n)", random(32), true},
		{"data: %s", base64.RawStdEncoding.EncodeToString([]byte("\x80\x00\xff" + npm)), false},
		{`api_key = "%s"`, random(32), true},
		{"postgres://app:%s@db.corp.net/x", password, true},
		{"redis://:%s@localhost", password, true},
		{"amqp://guest:%s@mq.corp.net", "rabbit", true},
		{"app:%s@tcp(db.corp.net:3306)/x", password, true},
		{"Server=db.corp.net;User Id=sa;Pwd=%s;", "k9!" + random(5), true},
		{"host=db.corp.net password=%s dbname=x", "k9!" + random(5), true},
		{"jdbc:mysql://db.corp.net/x?user=a&password=%s&ssl=1", "k9!" + random(5), true},
	} {
		text := fmt.Sprintf(c.format, c.secret)
		if got := secrets.Scan("", text); len(got) != 1 || got[0].Generic != c.generic {
			t.Errorf("%q: got %+v", text, got)
		}
		if got, want := secrets.Redact(text), fmt.Sprintf(c.format, "[redacted]"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWrappingAndPaddingHideNothing(t *testing.T) {
	pad := strings.Repeat(" ", 70_000) + "\n"
	texts := []string{marker("BEGIN") + pad + random(64) + pad + marker("END")}
	for offset := range 57 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(".", 57+offset) + " npm_" + random(36) + "\n"))
		var lines []byte
		for line := range slices.Chunk([]byte(encoded), 76) {
			lines = fmt.Appendf(lines, "  %s\n", line)
		}
		texts = append(texts, string(lines))
	}
	for _, text := range texts {
		if got := secrets.Scan("", text); len(got) != 1 || got[0].Generic {
			t.Errorf("%.200q: got %+v", text, got)
		}
	}
}

func TestOrdinaryText(t *testing.T) {
	digest := hex.EncodeToString([]byte(random(32)))
	for _, text := range []string{
		"", "the auth token check was removed from api/keys.go",
		"GITHUB_TOKEN=ghp_" + strings.Repeat("x", 36), "sk_live_your_key_here", "sk_test_" + "1234567890abcdef", "AKIA" + "IOSFODNN7EXAMPLE",
		`api_key_sha256 = "` + digest + `"`, "golang.org/x/oauth2 v0.1.0 h1:" + random(43) + "=",
		"linkedinClient = createProvider;", "return s.handleOAuth2CallbackPage;", "dropbox_folder = defaultlocation",
		"postgres://postgres:postgres@db/x", "mysql://root:secret@127.0.0.1:3306", "https://user:password@proxy.corp.net",
		"postgres://app:${DB_PASSWORD}@db.corp.net", "postgres://%s:%s@db.corp.net", "f'redis://:{pw}@cache.corp.net'",
		"http://localhost:8080?to=a@b.com", "ssh://git@github.com:22/x", "Server=localhost;User Id=sa;Password=Passw0rd;",
		"connect(host=db_host, user=name, password=db_secret)", "curl -u admin:admin localhost",
		"uses: sourcegraph/scip@" + digest[:40], random(60) + "/EAAA" + random(40) + "\n",
		`pem.replace("` + marker("BEGIN") + `", "").replaceAll(System.lineSeparator(), "").replace("` + marker("END") + `", "")`,
		marker("BEGIN") + "\n... paste the whole of your own key here, with all of its line breaks ...\n" + marker("END"),
	} {
		if got := secrets.Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	lines := []string{random(64), random(65), random(66), random(12) + "=="}
	body := strings.Join(lines, "\n")
	whole := marker("BEGIN") + "\n" + body + "\n" + marker("END")
	for name, text := range map[string]string{
		"whole":     "before\n" + whole + "\nafter",
		"CRLF":      strings.ReplaceAll(whole, "\n", "\r\n"),
		"in JSON":   `{"k": "` + strings.ReplaceAll(whole, "\n", `\n`) + `"}`,
		"in a diff": "+" + strings.ReplaceAll(whole, "\n", "\n+"),
		"in a log":  strings.ReplaceAll(whole, "\n", "\n    main_test.go:12: "),
		"no end":    marker("BEGIN") + "\n" + body,
		"no start":  body[50:] + "\n" + marker("END") + "\nafter",
	} {
		got := secrets.Redact(text)
		for _, line := range lines {
			if strings.Contains(got, line[len(line)-10:]) {
				t.Errorf("%s: part of the key is left in %q", name, got)
			}
		}
		if strings.Count(got, "\n") != strings.Count(text, "\n") || strings.Contains(text, "after") != strings.Contains(got, "after") {
			t.Errorf("%s: the text around the key changed: %q", name, got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, seed := range []string{"a://b:c@d.e", "host=a.b;pwd=k9!aaaa", marker("BEGIN") + random(64), random(64) + marker("END"), "key=" + random(20)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := secrets.Redact(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for name, unit := range map[string]string{
		"code":     "\tif user.Token != nil && s.keys[name] == request.Header.Get(\"Authorization\") {\n\t\treturn errors.New(\"access is denied\")\n\t}\n",
		"minified": "function(e){return{key:e.apiKey,token:t.accessToken,tasks:s.map(k)}};",
		"base64":   random(4096),
		"commands": "curl -H x ",
		"markers":  marker("BEGIN"),
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				secrets.Scan("", text)
			}
		})
	}
}
