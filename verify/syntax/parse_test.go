package syntax_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

func Example() {
	source := "def delete(user, post):\n    if not user.owns(post):\n        raise Forbidden()\n    post.delete()\n"
	file, err := syntax.Parse(context.Background(), syntax.LanguageOf("views.py"), []byte(source))
	if err != nil {
		log.Fatal(err)
	}
	for n := range file.Root.Walk() {
		if n.Is(syntax.Throw) {
			guard := n.Enclosing(syntax.If)
			fmt.Printf("line %d: %s refuses if %s\n", guard.Line, file.DefinitionOf(n).Name, guard.Child(syntax.Condition).Text())
		}
	}
	// Output: line 2: delete refuses if not user.owns(post)
}

func TestLanguageOf(t *testing.T) {
	for path, want := range map[string]syntax.Language{
		"a/Rakefile": syntax.Ruby, "a.pyi": syntax.Python, "a.d.mts": syntax.TypeScript, "A.JSX": syntax.JavaScript,
		"Makefile": "", "a.p": "", "": "", "a.go/b": "",
	} {
		if got := syntax.LanguageOf(path); got != want {
			t.Errorf("LanguageOf(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx    context.Context
		source string
		want   error
	}{
		{cancelled, "a", context.Canceled},
		{t.Context(), strings.Repeat(" ", syntax.MaxSize+1), syntax.ErrTooLarge},
		{t.Context(), strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000), syntax.ErrTooDeep},
		{t.Context(), "[" + strings.Repeat("1,", syntax.MaxNodes/2) + "]", syntax.ErrTooManyNodes},
		{t.Context(), "if a: b\n" + strings.Repeat("elif a: b\n", syntax.MaxDepth+1), syntax.ErrTooDeep},
	} {
		if _, err := syntax.Parse(c.ctx, syntax.Python, []byte(c.source)); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestAnErrorLeavesTheRestReadable(t *testing.T) {
	for _, broken := range []string{"function b() { x = = 1 }", "function b() { f(1 }"} {
		f, err := syntax.Parse(t.Context(), syntax.JavaScript, []byte("function a() {}\n"+broken+"\nfunction c() {}\n"))
		if err != nil {
			t.Fatal(err)
		}
		if len(f.Errors) != 1 || f.Errors[0].Line != 2 || f.Errors[0].EndLine != 2 || len(f.Definitions) != 3 {
			t.Errorf("%s: errors %v, %d definitions", broken, f.Errors, len(f.Definitions))
		}
	}
}

func TestWindowsFilesReadAlike(t *testing.T) {
	for _, c := range shapes(t) {
		if c.language == syntax.PHP { // what precedes its tag is output
			continue
		}
		got := outline(parse(t, c.language, "\uFEFF"+strings.ReplaceAll(c.source, "\n", "\r\n")).Root.Children)
		if got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.language, c.source, got, c.want)
		}
	}
}

func TestNoCommentHidesCode(t *testing.T) {
	for _, c := range []struct {
		language syntax.Language
		source   string
		unparsed bool
	}{
		{syntax.Python, "# note\rdef hidden(): pass\n", false},
		{syntax.Java, "class C { // note\rvoid hidden() {}\n}", false},
		{syntax.Kotlin, "// note\rfun hidden() {}\n", false},
		{syntax.CSharp, "class C { // note\u2028void hidden() {}\n}", true},
		{syntax.Python, "# coding: utf-7\n# +AAo-def hidden(): pass\n", true},
		{syntax.Java, `class C { // \uu000A void hidden() {}` + "\n}", true},
	} {
		f, err := syntax.Parse(t.Context(), c.language, []byte(c.source))
		if err != nil {
			t.Fatal(err)
		}
		found := slices.ContainsFunc(f.Definitions, func(d *syntax.Definition) bool { return d.Name == "hidden" })
		if found == c.unparsed || (len(f.Errors) > 0) != c.unparsed {
			t.Errorf("%q: found is %v, with the errors %v", c.source, found, f.Errors)
		}
	}
}

func TestCallsInsideMacrosKeepTheirPlace(t *testing.T) {
	f := parse(t, syntax.Rust, "fn f() {\n assert!(vec![a.b()?.c(1 <= 2, || skipped())]);\n}")
	var got []string
	for n := range f.Definitions[0].Node.WalkLocal() {
		if n.Is(syntax.Call) {
			got = append(got, n.Path())
		} else if op := n.OpSpan(); n.Is(syntax.Binary) {
			got = append(got, fmt.Sprint(f.Source[op.Start:op.End], op.Line))
		}
	}
	if want := "assert vec a.b.c a.b <=2"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range append(shapes(f), indexed...) {
		if c.language == syntax.PHP {
			c.source = "<?php " + c.source
		}
		f.Add(string(c.language), c.source)
		f.Add(string(c.language), c.source[:len(c.source)*2/3])
	}
	f.Fuzz(func(t *testing.T, language, source string) {
		file, err := syntax.Parse(t.Context(), syntax.Language(language), []byte(source))
		if err != nil {
			t.Skip(err)
		}
		for n := range file.Root.Walk() {
			if n.Start > n.End || n.End > len(source) || n.Line != 1+strings.Count(source[:n.Start], "\n") {
				t.Fatalf("%s has the span %v", n.Type, n.Span)
			}
			for _, c := range n.Children {
				if c.Parent != n {
					t.Fatalf("%s has two parents", c.Type)
				}
			}
		}
		file.Root.Shape()
	})
}

func BenchmarkParse(b *testing.B) {
	for _, c := range indexed {
		source := []byte(strings.Repeat(c.source+"\n", 100))
		if c.language == syntax.PHP {
			source = append([]byte("<?php "), source...)
		}
		b.Run(string(c.language), func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				if _, err := syntax.Parse(b.Context(), c.language, source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
