package rewrite_test

import (
	"slices"
	"strconv"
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
	syntax.Python: {"def f(a, b) -> int:\n    'Doc.'\n    if a < 1 and b == 2:\n        save(a)\n    return (a + b) * a\n",
		"'Doc.'\n    return 0\n    if"},
	syntax.JavaScript: {"function f(a, b) { if (a < 1 && b === 2) { save(a); } return (a + b) * a; }", "{ if (true) { return undefined; }"},
	syntax.TypeScript: {"function f(a: number, b: 2): number { if (a < 1 && b === 2) { save(a); } return (a + b) * a; }", "{ return 0; }"},
	syntax.Go: {"package p\nfunc f(a, b int) (int, error) { if a < 1 && b == 2 { save(a) }; return (a + b), g() }",
		"return *new(int), *new(error)"},
	syntax.Rust:   {"fn f(a: u8, b: u8) -> Result<u8, E> { if a < 1 && b == 2 { save(a); } Ok(a + b) }", "return Ok(Default::default());"},
	syntax.Java:   {"class C { int f(int a, int b) { if (a < 1 && b == 2) { save(a); } return (a + b); } }", "if (true) { return 0; }"},
	syntax.CSharp: {"class C { int f(int a, int b) { if (a < 1 && b == 2) { save(a); } return (a + b); } }", "> 0) { return 0; }"},
	syntax.Kotlin: {"fun f(a: Int, b: Int): Int {\n if (a < 1 && b == 2) { save(a) }\n return (a + b)\n}\n", "if (true) { return 0 };"},
	syntax.Ruby:   {"def f(a, b)\n  if a < 1 && b == 2\n    save(a)\n  end\n  a + b\nend\n", "return nil\n  if"},
	syntax.PHP:    {"<?php function f($a, $b): array { if ($a < 1 && $b === 2) { save($a); } return [$a + $b]; }", "return [];"},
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
		return parse(t, syntax.Rust, strings.ReplaceAll("mod a { fn AGE_code() {}\n#[cfg(test)]\nmod tests { fn AGE_inner() {} } }\n"+
			"#[cfg(test)]\nmod tests { fn AGE_outer() {} }\n", "AGE", age))
	}
	got := parse(t, syntax.Rust, string(rewrite.KeepTests(file("old"), file("new"))))
	want := parse(t, syntax.Rust, strings.Replace(file("new").Source, "new_code", "old_code", 1))
	if got.Root.Canonical() != want.Root.Canonical() {
		t.Errorf("got:\n%s", got.Source)
	}
}

func everyStatement(f *syntax.File) []*syntax.Node {
	file := &parts.File{New: f, Adds: func(int, int) bool { return true }}
	parts.Split([]*parts.File{file})
	return file.Touched
}

func TestEveryLanguageCanHoldProbes(t *testing.T) {
	for language, source := range map[syntax.Language]string{
		syntax.Python: "'Doc.'\nfrom __future__ import annotations\nclass A:\n    x = 1\n    def f(a):\n        if a: return 1\n" +
			"        (g(a))\nh = lambda a: a\n",
		syntax.JavaScript: "'use strict'\nconst a = 1, b = 2\nclass A extends B { constructor() { super() ; if (a) g(); else for (;;) h() } }\n" +
			"const k = () => ({a})",
		syntax.TypeScript: "export function f(a: number) { switch (a) { case 1: g(); break; default: (h)() } }",
		syntax.TSX:        "export const A = () => <a/>;",
		syntax.Vue:        "<template><a/></template>\n<script setup>\nconst a = g();\n</script>\n",
		syntax.Go:         "package p // p\nfunc f() {\n\tvar (\n\t\ta = 1\n\t\tb = 2\n\t)\n\tswitch a {\n\tcase b:\n\t\tg()\n\t}\n}\n",
		syntax.Rust:       "mod m { fn f(a: u8) -> u8 { match a { 1 => g(), _ => return 2 }; (a + 1) } }",
		syntax.Java:       "class A { A() { this(1); } int f(int a) { int b = 1, c = 2; if (a > b) return c; else g(); return 0; } }",
		syntax.Ruby:       "# frozen_string_literal: true\nclass A\n  X = 1\n  def f(a)\n    return 1 if a\n    g { |b| b }\n  end\n  def h = 1\nend\n",
		syntax.PHP:        "<p><?php if ($a): ?><?= g() ?><?php endif ?><?php function f($a) { if ($a) return 1; return match($a) { 1 => g() }; }",
		syntax.Kotlin:     "fun f(a: Int) = when (a) {\n 1 -> g()\n else -> 2\n}\nfun h() {\n if (a) g() else k()\n}\n",
		syntax.CSharp:     "class A { int F(int a) => a + 1; void G() { if (a) H(); else return; } }",
	} {
		f := parse(t, language, source)
		statements := everyStatement(f)
		probed, sites := (&rewrite.Probes{Log: "/tmp/log"}).Plant(f, statements)
		for _, n := range statements {
			if sites[n] == 0 && n.Enclosing(syntax.Function) != nil {
				t.Errorf("%s: %q has no site", language, n.Text())
			}
		}
		if got := parse(t, language, string(probed)).Source; !strings.Contains(got, "/tmp/log") || strings.Contains(got, "$SITE") {
			t.Errorf("%s gives:\n%s", language, got)
		}
	}
}

func TestVariantsShareOneSourceWhereThatSavesABuild(t *testing.T) {
	for language, sample := range samples {
		var variants []rewrite.Variant
		for _, m := range rewrite.Mutants(parse(t, language, sample.source), func(int) bool { return true }) {
			variants = append(variants, m.Variant())
		}
		compiled := slices.Contains([]syntax.Language{syntax.Go, syntax.Rust, syntax.Java, syntax.Kotlin, syntax.CSharp}, language)
		if variants[0].Switchable() != compiled {
			t.Errorf("%s: switchable is not %v", language, compiled)
		}
		if !compiled {
			continue
		}
		source, branches := new(rewrite.Probes).Switch(variants)
		lines := strings.Split(parse(t, language, string(source)).Source, "\n")
		for _, b := range branches {
			if !strings.Contains(lines[b.Line-1], "("+strconv.Itoa(b.Site)+")") {
				t.Errorf("%s: site %d is not on %q", language, b.Site, lines[b.Line-1])
			}
		}
	}
}

func TestRustFunctionsThatReturnTheirOwnTypesAreHollowed(t *testing.T) {
	const types = "#[derive(Default)] struct D;\nstruct P { x: u8, e: E }\nenum E { A(Other), B }\nstruct T(bool);\n"
	for function, want := range map[string]string{
		"fn f() -> D { g() }":                  "return Default::default();",
		"impl P { fn f() -> Self { g() } }":    "return P { x: Default::default(), e: E::B };",
		"fn f() -> Result<T, Failure> { g() }": "return Ok(T { 0: false });",
	} {
		if got := string(rewrite.Hollow(nil, parse(t, syntax.Rust, types+function), rewrite.Changed, nil)); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAnnotationsCountOnlyWhereAProgramMayReadThem(t *testing.T) {
	for _, c := range []struct {
		language     syntax.Language
		old, changed string
		same         bool
	}{
		{syntax.Python, "def f(a, b=1):\n    c = a\n", "from typing import Any\ndef f(a: Any, b: int = 1) -> None:\n    c: int = a\n", true},
		{syntax.Python, "@app.get('/')\ndef f(a): pass\n", "@app.get('/')\ndef f(a: int): pass\n", false},
		{syntax.Python, "def f(a: str = Query()): pass\n", "def f(a: int = Query()): pass\n", false},
		{syntax.Python, "class A(Model):\n    a: int = 1\n", "class A(Model):\n    a: str = 1\n", false},
		{syntax.TypeScript, "function f(a) { return g(a); }", "type T = 1;\nfunction f(a?: T): T { return g(a) as T; }", true},
		{syntax.TypeScript, "class A { @Column() a: string; }", "class A { @Column() a: number; }", false},
		{syntax.Java, "class A { void f() {} }", "class A { @Override void f() {} }", true},
		{syntax.Java, "class A { void f() {} }", "class A { @Transactional void f() {} }", false},
		{syntax.Go, "package p\nfunc f(a int32) {}", "package p\nfunc f(a int64) {}", false},
	} {
		bare := func(source string) string {
			text, _ := rewrite.Bare(parse(t, c.language, source))
			return parse(t, c.language, string(text)).Root.Canonical()
		}
		if got := bare(c.old) == bare(c.changed); got != c.same {
			t.Errorf("%q becomes %s, and %q %s", c.old, bare(c.old), c.changed, bare(c.changed))
		}
	}
}
