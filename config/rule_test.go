package config_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/config"
)

func TestFaultyRulesAreNamedWithTheirLine(t *testing.T) {
	for rule, want := range map[string]string{
		"{paths: [a]}":                                  ":3: rules[1]",
		"{id: first, paths: [a]}":                       "is already the id of the rule on line 2",
		"{id: b c, paths: [a]}":                         "must be a name",
		"{id: b}":                                       "needs paths, added or removed",
		"{id: b, paths: [], added: {call: f}}":          "at least one item",
		"{id: b, paths: [../a]}":                        "inside the repository",
		"{id: b, paths: [a], level: error}":             "blocked",
		"{id: b, added: {call: f}, removed: {call: f}}": "not both",
		"{id: b, added: {call: f, regex: f}}":           "exactly one of",
		"{id: b, added: }":                              "exactly one of",
		"{id: b, added: {cal: f}}":                      `did you mean "call"`,
		"{id: b, added: {call: 'f()'}}":                 "without parentheses",
		"{id: b, removed: {regex: '('}}":                "missing closing )",
		`{id: b, added: {regex: "\bword"}}`:             "single quotes",
	} {
		_, err := config.ParseContract("c.yml", []byte("rules:\n  - {id: first, paths: [a]}\n  - "+rule))
		if err == nil || !strings.HasPrefix(err.Error(), "c.yml:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q on line 3", rule, err, want)
		}
	}
}
