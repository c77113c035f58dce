package syntax_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func parse(t testing.TB, language syntax.Language, source string) *syntax.File {
	t.Helper()
	if language == syntax.PHP {
		source = "<?php " + source
	}
	f, err := syntax.Parse(t.Context(), language, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	if len(f.Errors) > 0 {
		t.Errorf("%s: errors at %v in %q", language, f.Errors, source)
	}
	return f
}

// outline writes a tree as Role:Kind(children).
func outline(nodes []*syntax.Node) string {
	var parts []string
	for _, n := range nodes {
		s := n.Kind.String() + n.Op
		switch n.Kind {
		case syntax.Identifier, syntax.Number, syntax.Bool, syntax.Null:
			s = n.Value
		case syntax.String:
			s = strconv.Quote(n.Value)
		case syntax.Other:
			s = n.Type
		}
		if n.Negated {
			s = "!" + s
		}
		if n.Role != syntax.NoRole {
			s = n.Role.String() + ":" + s
		}
		if len(n.Children) > 0 {
			s += "(" + outline(n.Children) + ")"
		}
		parts = append(parts, s)
	}
	return strings.Join(parts, " ")
}

type example struct {
	language     syntax.Language
	source, want string
}

func shapes(t testing.TB) (examples []example) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/shapes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range archive.Files {
		text := strings.TrimSuffix(string(section.Data), "\n")
		last := strings.LastIndexByte(text, '\n')
		examples = append(examples, example{syntax.Language(section.Name), text[:last], text[last+1:]})
	}
	return examples
}

func TestShapes(t *testing.T) {
	for _, c := range shapes(t) {
		if got := outline(parse(t, c.language, c.source).Root.Children); got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.language, c.source, got, c.want)
		}
	}
}
