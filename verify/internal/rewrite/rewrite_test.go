package rewrite_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

func parse(t *testing.T, language syntax.Language, source string) *syntax.File {
	t.Helper()
	f, err := syntax.Parse(t.Context(), language, []byte(source))
	if err != nil || len(f.Errors) > 0 {
		t.Fatalf("%s does not parse (%v):\n%s", language, err, source)
	}
	return f
}

// Each sample is one function that offers every kind of mistake.
var samples = map[syntax.Language]struct{ source, hollow string }{
	syntax.Python:     {"def f(a, b) -> int:\n    'Doc.'\n    if a < 1 and b == 2:\n        save(a)\n    return (a + b) * a\n", "'Doc.'\n    return 0\n    if"},
	syntax.JavaScript: {"function f(a, b) { if (a < 1 && b === 2) { save(a); } return (a + b) * a; }", "{ if (true) { return undefined; }"},
	syntax.TypeScript: {"function f(a: number, b: 2): number { if (a < 1 && b === 2) { save(a); } return (a + b) * a; }", "{ return 0; }"},
	syntax.Go:         {"package p\nfunc f(a, b int) (int, error) { if a < 1 && b == 2 { save(a) }; return (a + b), g() }", "return *new(int), *new(error)"},
	syntax.Rust:       {"fn f(a: u8, b: u8) -> Result<u8, E> { if a < 1 && b == 2 { save(a); } Ok(a + b) }", "return Ok(Default::default());"},
	syntax.Java:       {"class C { int f(int a, int b) { if (a < 1 && b == 2) { save(a); } return (a + b); } }", "if (true) { return 0; }"},
	syntax.CSharp:     {"class C { int f(int a, int b) { if (a < 1 && b == 2) { save(a); } return (a + b); } }", "> 0) { return 0; }"},
	syntax.Kotlin:     {"fun f(a: Int, b: Int): Int {\n if (a < 1 && b == 2) { save(a) }\n return (a + b)\n}\n", "if (true) { return 0 };"},
	syntax.Ruby:       {"def f(a, b)\n  if a < 1 && b == 2\n    save(a)\n  end\n  a + b\nend\n", "return nil\n  if"},
	syntax.PHP:        {"<?php function f($a, $b): array { if ($a < 1 && $b === 2) { save($a); } return [$a + $b]; }", "return [];"},
}

func TestEachLanguageGetsEveryKindOfMutant(t *testing.T) {
	for language, sample := range samples {
		f := parse(t, language, sample.source)
		var operators []rewrite.Operator
		for _, m := range rewrite.Mutants(f, func(int) bool { return true }) {
			if before, after := m.Diff(); before == after || parse(t, language, string(m.Source())).Root.Canonical() == f.Root.Canonical() {
				t.Errorf("%s: the %s mutant of %q changes nothing", language, m.Operator, before)
			}
			operators = append(operators, m.Operator)
		}
		for operator := range rewrite.DroppedCall + 1 {
			if !slices.Contains(operators, operator) {
				t.Errorf("%s has no %s mutant", language, operator)
			}
		}
		if others := rewrite.Mutants(f, func(int) bool { return false }); len(others) > 0 {
			t.Errorf("%s has mutants on unchanged lines", language)
		}
	}
}

func TestOnlyChangedFunctionsAreHollowed(t *testing.T) {
	for language, sample := range samples {
		f := parse(t, language, sample.source)
		if got := parse(t, language, string(rewrite.Hollow(nil, f, rewrite.Changed, nil))).Source; !strings.Contains(got, sample.hollow) {
			t.Errorf("%s: want %q in:\n%s", language, sample.hollow, got)
		}
		if got := rewrite.Hollow(f, f, rewrite.Changed, nil); got != nil {
			t.Errorf("%s: an unchanged file became:\n%s", language, got)
		}
	}
}

func TestOldBodiesGoUnderNewSignatures(t *testing.T) {
	for language, sample := range samples {
		changed := strings.NewReplacer("save(", "store(", "< 1", "< 7").Replace(sample.source)
		old, f := parse(t, language, sample.source), parse(t, language, changed)
		got := parse(t, language, string(rewrite.Hollow(old, f, rewrite.Former, parts.Origins([]*parts.File{{Old: old, New: f}})))).Source
		if before, _, _ := strings.Cut(got, "store("); !strings.Contains(before, "save(") {
			t.Errorf("%s: the old body does not come first in:\n%s", language, got)
		}
	}
}

func TestInlineTestsOutliveARevert(t *testing.T) {
	file := func(age string) *syntax.File {
		return parse(t, syntax.Rust, strings.ReplaceAll("mod a { fn AGE_code() {}\n#[cfg(test)]\nmod tests { fn AGE_inner() {} } }\n#[cfg(test)]\nmod tests { fn AGE_outer() {} }\n", "AGE", age))
	}
	got := parse(t, syntax.Rust, string(rewrite.KeepTests(file("old"), file("new"))))
	want := parse(t, syntax.Rust, strings.Replace(file("new").Source, "new_code", "old_code", 1))
	if got.Root.Canonical() != want.Root.Canonical() {
		t.Errorf("got:\n%s", got.Source)
	}
}
