package rules

import (
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

// Several built-in rules share a kind, so each is loaded as a contract of its own.
func TestBuiltinRulesAreValidInAContract(t *testing.T) {
	var file struct{ Rules []map[string]any }
	if err := yaml.Unmarshal(builtinText, &file); err != nil || len(file.Rules) == 0 {
		t.Fatalf("no rules: %v", err)
	}
	for _, rule := range file.Rules {
		text, err := yaml.Marshal(map[string]any{"rules": []any{rule}})
		if err != nil {
			t.Fatal(err)
		}
		contract, err := config.ParseContract("builtin.yml", text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if _, known := verify.Kind(contract.Rules[0].ID).Info(); !known {
			t.Errorf("%s is no built-in kind", contract.Rules[0].ID)
		}
	}
}

func BenchmarkLoadBuiltinRules(b *testing.B) {
	for b.Loop() {
		var file struct{ Rules []config.Rule }
		if err := yaml.Unmarshal(builtinText, &file); err != nil {
			b.Fatal(err)
		}
	}
}
