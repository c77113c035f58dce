package syntax_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func TestASimpleStatementIsFoundFromAnyOfItsLines(t *testing.T) {
	const source = "class A { void f() {\n check(\n  1,\n  inner());\n if (guard()) { last(); }\n run(() -> lazy());\n} }"
	file, err := syntax.Parse(t.Context(), syntax.Java, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]string{"inner": "check(\n  1,\n  inner())", "last": "last()", "guard": "", "run": "", "class": ""} {
		got := ""
		if statement := file.SimpleStatementAt(strings.Index(source, word)); statement != nil {
			got = strings.TrimSuffix(statement.Text(), ";")
		}
		if got != want {
			t.Errorf("at %s: got %q", word, got)
		}
	}
}
