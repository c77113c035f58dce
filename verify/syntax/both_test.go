package syntax_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// everything lists all that the parser decides about a file.
func everything(f *syntax.File) string {
	var text strings.Builder
	for n := range f.Root.Walk() {
		fmt.Fprintln(&text, n.Span, n.Kind, n.Role, n.Type, n.Op, len(n.Children))
	}
	for _, n := range f.Comments {
		fmt.Fprintln(&text, n.Span)
	}
	return fmt.Sprint(text.String(), f.Errors)
}

func wantBothAsEach(t *testing.T, language syntax.Language, sources ...string) {
	t.Helper()
	old, now, err := syntax.ParseBoth(t.Context(), language, []byte(sources[0]), []byte(sources[1]))
	if err != nil {
		t.Skip(err)
	}
	for i, got := range []*syntax.File{old, now} {
		want, err := syntax.Parse(t.Context(), language, []byte(sources[i]))
		if err != nil || everything(got) != everything(want) {
			t.Fatalf("side %d of %q:\n%s\nalone, %v:\n%s", i, sources, outline(got.Root.Children), err, outline(want.Root.Children))
		}
	}
}

func examplesByLanguage(t testing.TB) map[syntax.Language][]string {
	examples := map[syntax.Language][]string{syntax.PHP: {"<?php "}}
	for _, c := range slices.Concat(shapes(t), indexed) {
		examples[c.language] = append(examples[c.language], c.source+"\n")
	}
	return examples
}

func TestBothSidesReadAsEachAlone(t *testing.T) {
	for language, pieces := range examplesByLanguage(t) {
		random := rand.New(rand.NewPCG(1, 2))
		whole := strings.Join(pieces, "")
		for range 25 {
			lines := strings.SplitAfter(whole, "\n")
			for range 1 + random.IntN(3) {
				switch i := random.IntN(len(lines)); random.IntN(4) {
				case 0:
					lines[i] = ""
				case 1:
					lines[i] = "  " + lines[i]
				case 2:
					lines[i] = strings.Replace(lines[i], "a", "élan", 1)
				default:
					lines[i] += pieces[random.IntN(len(pieces))]
				}
			}
			wantBothAsEach(t, language, whole, strings.Join(lines, ""))
			wantBothAsEach(t, language, strings.Join(lines, ""), whole)
		}
	}
}

func FuzzParseBoth(f *testing.F) {
	for language, pieces := range examplesByLanguage(f) {
		for _, piece := range pieces {
			f.Add(string(language), pieces[0]+piece, uint(len(pieces[0])), uint(0), piece)
		}
	}
	f.Fuzz(func(t *testing.T, language, source string, at, length uint, insert string) {
		at %= uint(len(source) + 1)
		edited := source[:at] + insert + source[min(at+length%64, uint(len(source))):]
		wantBothAsEach(t, syntax.Language(language), source, edited)
		wantBothAsEach(t, syntax.Language(language), edited, source)
	})
}
