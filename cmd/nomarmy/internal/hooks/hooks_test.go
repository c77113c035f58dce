package hooks_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/hooks"
)

func FuzzInstallClaude(f *testing.F) {
	for _, seed := range []string{
		"", "null", "[]", "\ufeff{\r\n  \"a\": 1e999\r\n}", `{"hooks":null}`, `{"hooks":{"Stop":{}}}`, `{"a":1,"a":2}`, `{} {}`,
		`{"hooks":{"Stop":[{"hooks":[{"command":"nomarmy hook run claude"},{"command":"true"}]}]}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		file := filepath.Join(t.TempDir(), "settings.json")
		if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		failure := hooks.Agents()[0].Install(file, []string{"--base=it's"})
		after, err := os.ReadFile(file)
		switch {
		case err != nil:
			t.Fatal(err)
		case failure != nil && string(after) != before:
			t.Errorf("%v, and yet the file is now %q", failure, after)
		case failure == nil && (!json.Valid(after) || strings.Count(string(after), `nomarmy hook run claude '--base=it'\\''s'`) != 1):
			t.Errorf("%q became %q", before, after)
		}
	})
}

func FuzzReadUpdates(f *testing.F) {
	f.Add("HEAD@{1 day ago} 1a refs/heads/main 00\n(delete) 00 refs/heads/old 2b\n")
	f.Fuzz(func(t *testing.T, input string) {
		updates, _ := hooks.ReadUpdates(strings.NewReader(input))
		for _, update := range updates {
			if strings.Trim(update.New, "0") == "" || update.Ref == "" {
				t.Errorf("%q gave %+v", input, update)
			}
		}
	})
}
