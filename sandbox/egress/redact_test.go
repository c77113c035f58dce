package egress_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox/egress"
)

func ExampleRedactor() {
	redactor := egress.NewRedactor("correct horse")
	fmt.Println(redactor.Redact("GET /login?password=correct+horse"))
	// Output: GET /login?password=[redacted]
}

func spaced(text string, width int, gap string) string {
	var parts [][]byte
	return string(bytes.Join(slices.AppendSeq(parts, slices.Chunk([]byte(text), width)), []byte(gap)))
}

func disguises(secret string) []string {
	quoted, _ := json.Marshal(secret)
	digits := hex.EncodeToString([]byte(secret))
	all := []string{
		secret, digits, strings.ToUpper(digits), spaced(digits, 2, " "), "%" + spaced(digits, 2, "%"), "100%" + secret,
		url.QueryEscape(secret), url.PathEscape(secret), string(quoted),
	}
	for _, before := range []string{"", ":", "u:", "user:"} {
		for _, after := range []string{"", "\n", "!!"} {
			data := []byte(before + secret + after)
			standard := base64.StdEncoding.EncodeToString(data)
			all = append(all, standard, base64.RawURLEncoding.EncodeToString(data), url.QueryEscape(standard), spaced(standard, 10, "\r\n"))
		}
	}
	return all
}

func TestRedactFindsEachDisguise(t *testing.T) {
	for _, secret := range []string{"ab12-Plain_value_0123456789", "p@ss w/ord+%41&<\"é>???>>>~~~", "BEGIN\nkey material\nEND"} {
		redactor := egress.NewRedactor("another credential", secret)
		for _, text := range disguises(secret) {
			// What is left is the text around the credential, and a few bits of its ends.
			masked := redactor.Redact("<<" + text + ">>")
			before, after, _ := strings.Cut(masked, "[redacted]")
			for strings.HasPrefix(strings.TrimSpace(after), "[redacted]") {
				after = strings.TrimPrefix(strings.TrimSpace(after), "[redacted]") // each line has its own mask
			}
			if !redactor.Holds([]byte(text)) || !strings.HasPrefix(before, "<<") || !strings.HasSuffix(after, ">>") || len(before) > 12 || len(after) > 15 {
				t.Errorf("%q leaves %q and %q", text, before, after)
			}
		}
	}
}

func TestRedactFindsWhatClientsMakeOfACredential(t *testing.T) {
	basic := func(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }
	for credential, texts := range map[string][]string{
		"https://ci:an%20invented%20word@api.example/v1": {basic("ci:an invented word"), "password: an invented word"},
		"https://ci:short@api.example":                   {basic("ci:short")},
		"https://an-invented-token@api.example":          {basic("an-invented-token:")},
		"first&é\nsecond":                                {`"first&é\nsecond"`, `"first&\u00e9\nsecond"`},
	} {
		redactor := egress.NewRedactor(credential)
		for _, text := range texts {
			if !redactor.Holds([]byte(text)) || !strings.Contains(redactor.Redact(text), "[redacted]") {
				t.Errorf("%q of %q stays", text, credential)
			}
		}
		if redactor.Holds([]byte("a short ci run on api.example")) {
			t.Errorf("%q is found in an innocent text", credential)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("100%", "value with spaces", "%4")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		secret = "0" + secret + "9"
		redactor := egress.NewRedactor(secret)
		if text := before + secret + after; !redactor.Holds([]byte(text)) || !strings.Contains(secret, "[redacted]") &&
			strings.Contains(redactor.Redact(text), secret) {
			t.Errorf("%q stays in %q", secret, text)
		}
	})
}

func TestRedactKeepsTheRest(t *testing.T) {
	redactor := egress.NewRedactor("first-second", "second-third", "")
	for text, want := range map[string]string{
		"100% of 12 tests_passed\n":        "100% of 12 tests_passed\n",
		"a first-second-third b":           "a [redacted] b",
		"first-second, then second-third.": "[redacted], then [redacted].",
	} {
		if got := redactor.Redact(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := redactor.RedactTail("rst-second"+strings.Repeat(".", 500)+"end", true); strings.Contains(got, "second") || !strings.HasSuffix(got, "end") {
		t.Errorf("a cut credential gives %q", got)
	}
}

func TestHoldsLooksIntoArchives(t *testing.T) {
	const secret = "an invented credential"
	zipped := func(data []byte) []byte {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		entry, _ := archive.Create("trace.network")
		_, _ = entry.Write(data)
		_ = archive.Close()
		return file.Bytes()
	}
	gzipped := func(data []byte) []byte {
		var file bytes.Buffer
		archive := gzip.NewWriter(&file)
		_, _ = archive.Write(data)
		_ = archive.Close()
		return file.Bytes()
	}
	tarred := func(data []byte) []byte {
		var file bytes.Buffer
		archive := tar.NewWriter(&file)
		_ = archive.WriteHeader(&tar.Header{Name: "trace.zip", Size: int64(len(data))})
		_, _ = archive.Write(data)
		_ = archive.Close()
		return file.Bytes()
	}
	redactor := egress.NewRedactor(secret)
	for text, want := range map[string]bool{secret: true, "an innocent text": false} {
		data := []byte(strings.Repeat(text, 50))
		page := `<script>report = "data:application/zip;base64,` + base64.StdEncoding.EncodeToString(zipped(data)) + `"</script>`
		for i, file := range [][]byte{zipped(data), gzipped(data), zipped(gzipped(data)), gzipped(tarred(zipped(data))), []byte(page)} {
			if redactor.Holds(file) != want {
				t.Errorf("file %d of %q: want %t", i, text, want)
			}
		}
	}
	if !redactor.Holds(zipped([]byte("x"))[:40]) {
		t.Error("a broken archive passed")
	}
}
