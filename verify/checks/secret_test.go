package checks_test

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks"
	"github.com/nomarmy/nomarmy/verify/checktest"
)

func fakeCredential(seed string, length int) string {
	digest := sha512.Sum512([]byte(seed))
	return strings.NewReplacer("+", "p", "/", "s").Replace(base64.RawStdEncoding.EncodeToString(digest[:]))[:length]
}

func TestSecrets(t *testing.T) {
	cases, err := os.ReadFile("testdata/secret/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	token := "ghp_" + fakeCredential("token", 36)
	fill := strings.NewReplacer(
		"TOKEN!", token, "GENERIC!", fakeCredential("generic", 32), "LINE1!", fakeCredential("1", 64), "LINE2!", fakeCredential("2", 64),
		"BEGIN!", "-----BEGIN PRIVATE KEY-----", "END!", "-----END PRIVATE KEY-----",
		"ZERO!", "\x00", "BOM!", "\xff\xfe", "WIDE!", strings.Join(strings.Split(token, ""), "\x00")+"\x00",
	)
	for _, text := range strings.Split("\n"+fill.Replace(string(cases)), "\n=== ")[1:] {
		name, _, _ := strings.Cut(text, "\n")
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprintf("%#v", checktest.Case(t, text, checks.Secrets())); strings.Contains(got, token) {
				t.Errorf("a finding holds the secret: %s", got)
			}
		})
	}
}

func TestSecretsOutsideTheTree(t *testing.T) {
	token := "ghp_" + fakeCredential("token", 36)
	superseded := checktest.Change(t, "-- head/.env --\nT="+token+"\n").Files
	for place, edit := range map[string]func(*verify.Change){
		"worker's report":     func(c *verify.Change) { c.WorkerReport = "NOTE: used " + token },
		"message of commit a": func(c *verify.Change) { c.Commits = []verify.Commit{{ID: "a", Message: "Use " + token}} },
		"added by commit b":   func(c *verify.Change) { c.Commits = []verify.Commit{{ID: "b", Superseded: superseded}} },
	} {
		change := checktest.Change(t, "")
		edit(change)
		got, err := checks.Secrets().Run(t.Context(), change)
		if err != nil || len(got) != 1 || got[0].Level != verify.Blocked || !strings.Contains(got[0].Message, place) {
			t.Errorf("%s: got %+v, %v", place, got, err)
		}
	}
}
