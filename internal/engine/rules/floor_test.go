package rules

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnEmptyPolicyIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{"": true, "\r\n": true, "{}\n": false} {
		file := filepath.Join(t.TempDir(), "policy.yml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := (Source{PolicyFile: file}).ReadFloor(); (err != nil) != refused {
			t.Errorf("%q: %v", text, err)
		}
	}
}
