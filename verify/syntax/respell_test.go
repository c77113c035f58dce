package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Each source calls guard, which must still be in the tree.
var todaysSyntax = map[syntax.Language][]string{
	syntax.Go: {
		"var a, b, c, d = new(1 + 2), new(guard()), new([]int), new(struct{ a int })",
		"var a, b = new(x.y[0].z), new(map[string]int{\"a\": guard()})",
		"type Set[T comparable] = map[T]bool\nvar a = guard()",
		"func (l List[T]) Map[U any](f func(T) U) { guard() }",
		"func f() { for range 10 { guard() } }",
	},
	syntax.Python: {
		"a = t'x {guard()}' + rt\"{b}\"", "def f[T = int, *U = *tuple[int]](a): guard()", "class C[T: str = str]:\n  guard()",
		"try: pass\nexcept A, B: guard()", "lazy import json\nguard()", "a = f\"{b[\"c\"]} {guard()!r:>{w}}\"", "type A[T] = list[T]\nguard()",
	},
	syntax.Rust: {
		"fn f() { run(async || guard(), async move |a| a); }", "unsafe extern \"C\" { pub safe fn a(); }\nfn f() { guard() }",
		"#[unsafe(no_mangle)]\nfn f() { guard(&raw const a, &raw mut b, c\"x\") }", "fn f<'a>() -> impl Sized + use<'a> { guard() }",
		"fn f() { if let Some(a) = b && guard() { const { 1 }; } }",
	},
	syntax.Java: {
		"class C { int f() { return switch (s) { case A.B(var x, A.D(int y)) when guard() -> 1; case null, default -> 0; }; } }",
		"class C { void f() { if (s instanceof A.B(var _)) guard(); switch (s) { case A _, B _ -> {} } } }",
		"import module java.base;\nvoid main() { guard(); }", "class C extends D { C() {\n guard();\n super(1);\n} }",
	},
	syntax.PHP: {
		"class C { public private(set) int $a; function __construct(protected(set) int $b, public private(set) int $c) { guard(); } }",
		"class C {\n  public string $a {\n    get => guard();\n    set(string $v) { $this->a = $v; }\n  }\n" +
			"  public int $b { get { return 1; } set => $value; }\n}",
		"interface I {\n  public int $b { get; set; }\n}\nguard();", "new A(guard())->b();", "$a = $b |> guard(...);", "(void) guard();",
		"$a = clone($b, ['c' => guard()]);", "class C { const string A = 'a'; function f() { guard(C::{$a}); } }",
	},
	syntax.Ruby: {"def f(&)\n  guard(\n    1,\n    &\n  )\nend", "def f(*, **) = guard(*, **)", "a.each { guard(it, b:) }"},
	syntax.TSX: {
		"const a = <a href=\"/b?c=1&d=2\">E & F &amp; G && {guard() && h & 1}</a>",
	},
	syntax.TypeScript: {
		"export type * from 'a'; guard<typeof import('b')>()", "import defer * as a from 'a'; guard()", "{ await using a = guard(); using b = c() }",
		"class C<in out T, const U> { accessor a = guard(); static accessor b: T }", "let a: import('b').C[] = guard()",
		"export { a } from './a.json' with { type: 'json' }; guard()", "guard(String.raw`\\u00 \\xg`)", "[, a as B] = guard()",
	},
	syntax.JavaScript: {
		"const a = <p>B & C {guard()}</p>", "{ using a = guard(); await using b = c() }",
		"import a from './a.json' with { type: 'json' }; guard(/[a--b]/v)",
		"import type { A } from 'a'; import typeof B from 'b'; export function f<T: A>(a: ?T, b?: {| +c: 1 |}): Promise<*> { return guard((a: any)); }",
		"export opaque type A = string;\ntype B = {\n  ...A,\n  +c: string => void,\n  d: (string, ?number) => void,\n  ...\n};\nguard(<a />);",
	},
	syntax.CSharp: {
		"class C { void F(params List<int> a) { G([], [], [1, ..b,]); c?.D = guard(); e[0] = [type]; } int[] P => []; }",
		"static class E {\n  extension(string s) { public bool Ok => guard(); }\n}", "class C { int P { get => field; set => field = guard(); } }",
	},
	syntax.Kotlin: {
		"@A(b = [], c = [1,])\nfun f() = guard($$\"${a:#{b}} $$c\", 0..<2)", "fun f() = when (a) {\n  is B if guard() -> 1\n  C, D, -> 2\n}",
		"fun f(a: B.C.() -> Unit) {\n  a().b = c eq guard(0b10)\n  d(1)[2] += 3\n}", "fun f() = when (a) {\n  1 -> guard()\n  in b -> 2\n}",
		"fun interface I { fun f() }\nval a: Int\n  by guard()", "context(a: A)\nfun f() = guard()", "data object O\nvalue class V(val a: Int = guard())",
	},
	syntax.Vue: {
		"<template><p @click=\"a\">it's</p></template>\n<!-- <script>(</script> -->\n" +
			"<script setup lang=\"ts\" generic=\"T extends A<B>\">guard<T>()</script>",
		"<script lang=\"tsx\">export default () => <p>{guard()}</p></script>\n<style>a { b: c }</style>",
	},
	syntax.Svelte: {"<script module>let a // b</script><script>$: guard()</script>{#if a}<script type=\"application/ld+json\">{\"a\": 1}</script>{/if}"},
	syntax.Astro:  {"---\nif (!guard()) return Astro.redirect('/')\n---\n<script src=\"a.js\" />\n<p>{a}</p>"},
}

func TestTodaysSyntaxParses(t *testing.T) {
	for language, sources := range todaysSyntax {
		for _, source := range sources {
			isGuard := func(n *syntax.Node) bool { return n.Is(syntax.Call) && n.Name() == "guard" }
			if f := parse(t, language, source); !slices.ContainsFunc(slices.Collect(f.Root.Walk()), isGuard) {
				t.Errorf("%s: the call is lost in %q: %s", language, source, outline(f.Root.Children))
			}
		}
	}
}

func TestRespellingKeepsTheRealOperatorsAndText(t *testing.T) {
	got := outline(parse(t, syntax.TSX, `a && b & c || <p d="e&f=1">G & H</p>`).Root.Children)
	if want := `Binary||(Left:Binary&&(Left:a Right:Binary&(Left:b Right:c))`; !strings.HasPrefix(got, want) || !strings.Contains(got, `"e&f=1"`) {
		t.Errorf("got %s", got)
	}
}

func TestBadSyntaxStaysAnError(t *testing.T) {
	for language, sources := range todaysSyntax {
		source := strings.Replace(sources[0], "guard", "guard)(]", 1)
		if language == syntax.PHP {
			source = "<?php " + source
		}
		f, err := syntax.Parse(t.Context(), language, []byte(source))
		if err != nil || len(f.Errors) == 0 {
			t.Errorf("%s: no error in %q: %v", language, source, err)
		}
	}
}

func TestAComponentsPageIsPartOfItsTree(t *testing.T) {
	canonical := func(page string) string {
		return parse(t, syntax.Vue, "<script>let a</script>\n<template>"+page+"</template>").Root.Canonical()
	}
	if canonical("<p v-if='a' />") == canonical("<p />") || canonical("<p  v-if='a'\n/>") != canonical("<p v-if='a' />") {
		t.Error("want the page's words to count, and its layout not to")
	}
}

func TestAScriptIsKnownByItsFirstLine(t *testing.T) {
	for line, want := range map[string]syntax.Language{
		"#!/usr/bin/python3.12 -u": syntax.Python, "\ufeff#!/usr/bin/env ruby\r": syntax.Ruby, "#!/usr/bin/env -S uv run --script": syntax.Python,
		"#!/usr/bin/env -S npx tsx": syntax.TypeScript, "#! /usr/bin/env node": syntax.JavaScript, "#!/bin/sh": "", "# python": "", "#!": "",
	} {
		if got := syntax.LanguageOfText("bin/run", []byte(line+"\nnode\n")); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
