package flow_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// function parses a body as that of a function.
func function(t *testing.T, language syntax.Language, body string) *syntax.Node {
	t.Helper()
	frame := map[syntax.Language]string{
		"python": "def f(p):\n %s\n", "javascript": "async function f(p) { %s }", "go": "package p\nfunc f(p T) {\n%s\n}\n",
		"rust": "fn f(p: T) { %s }", "java": "class C { void f(T p) { %s } }", "ruby": "def f(p)\n%s\nend\n", "php": "<?php function f($p) { %s }",
	}[language]
	if language == syntax.Python {
		body = strings.ReplaceAll(body, "\n", "\n ")
	}
	file, err := syntax.Parse(t.Context(), language, fmt.Appendf(nil, frame, body))
	if err != nil || len(file.Errors) > 0 {
		t.Fatalf("cannot parse %q: %v", body, err)
	}
	return find(file.Root, syntax.Function, "f")
}

func find(root *syntax.Node, kind syntax.Kind, name string) *syntax.Node {
	for n := range root.Walk() {
		if n.Is(kind) && n.Name() == name {
			return n
		}
	}
	return nil
}

func TestWhetherACallRunsAndItsFailureCounts(t *testing.T) {
	const always, sometimes, never, dropped = "always", "sometimes", "never", "dropped"
	for _, c := range []struct {
		language   syntax.Language
		body, want string
	}{
		{"python", "a()\nx()", always},
		{"python", "if a: raise E\nx()", always},
		{"python", "if a: return\nx()", sometimes},
		{"python", "return\nx()", never},
		{"python", "if 1 == 2: x()", never},
		{"python", "for a in []: x()", never},
		{"python", "for a in [1]: x()", always},
		{"python", "for a in p: x()", sometimes},
		{"python", "while True:\n if a(): break\nx()", always},
		{"python", "while True: a()\nx()", never},
		{"python", "def g(): x()", never},
		{"python", "def g(): x()\ng()", always},
		{"python", "def g(): x()\nh(g)", sometimes},
		{"python", "try: x()\nexcept E: log()", dropped},
		{"python", "try: x()\nexcept E:\n log()\n raise", always},
		{"python", "try: x()\nfinally: return", dropped},
		{"python", "try: return\nfinally: x()", always},
		{"python", "try: p[0]\nexcept E: x()", sometimes},
		{"python", "with suppress(E): x()", dropped},
		{"python", "with open(p): x()", always},
		{"python", "sys.exit(1)\nx()", never},
		{"javascript", "a && x()", sometimes},
		{"javascript", "await x().catch(() => {})", dropped},
		{"javascript", "await x().catch(e => { throw e })", always},
		{"javascript", "setTimeout(() => x())", dropped},
		{"javascript", "p.map(() => { return }); x()", always},
		{"javascript", "(() => x())()", always},
		{"javascript", "switch (p) { case 1: a(); default: x() }", always},
		{"javascript", "switch (p) { case 1: break; default: x() }", sometimes},
		{"javascript", "do { x() } while (p)", always},
		{"javascript", "o: for (;;) { for (;;) { break o } x() }", never},
		{"go", "switch p {\ncase 1: a()\ndefault: x()\n}", sometimes},
		{"go", "switch p {\ncase 1: fallthrough\ndefault: x()\n}", always},
		{"go", "goto end\nx()\nend:\na()", never},
		{"go", "if err := x(); err != nil { panic(err) }", always},
		{"rust", "let Some(a) = p else { return }; x();", sometimes},
		{"rust", "a()?; x();", always},
		{"rust", "match p { A => panic!(), B => x() }", always},
		{"java", "switch (p) { case 1 -> a(); default -> x(); }", sometimes},
		{"java", "try { x(); } catch (Exception e) { }", dropped},
		{"ruby", "p.each { |a| return }\nx()", sometimes},
		{"ruby", "p.each { |a| next }\nx()", always},
		{"ruby", "x() unless true", never},
		{"ruby", "x() rescue nil", dropped},
		{"php", "while (true) { while (true) { break 2; } x(); }", never},
		{"php", "$p or die(); x();", always},
	} {
		f := function(t, c.language, c.body)
		g, x := flow.New(f, flow.Options{}), find(f, syntax.Call, "x")
		got := sometimes
		switch {
		case !g.Reachable(x):
			got = never
		case !g.FailureEscapes(x):
			got = dropped
		case g.AlwaysRuns(x):
			got = always
		}
		if got != c.want {
			t.Errorf("%s: %q: got %s, want %s", c.language, c.body, got, c.want)
		}
	}
}

func TestOrderAndFacts(t *testing.T) {
	f := function(t, "python", "a()\nif q: return\nif r and not s: b()\nfor i in p:\n c()\n d()")
	g := flow.New(f, flow.Options{})
	call := func(name string) *syntax.Node { return find(f, syntax.Call, name) }
	if !g.Dominates(call("a"), call("c")) || g.Dominates(call("b"), call("c")) || !g.Reaches(call("d"), call("c")) || g.Reaches(call("c"), call("b")) {
		t.Error("wrong order of calls")
	}
	got := ""
	for _, fact := range g.Facts(call("b")) {
		got += fmt.Sprint(fact.Step.Node.Text(), "=", fact.Holds, " ")
	}
	if got != "q=false r=true s=false " {
		t.Errorf("facts: %s", got)
	}
}

func TestResults(t *testing.T) {
	got := ""
	for _, n := range flow.New(function(t, "ruby", "return a if p\nif q then b else r ? c : d end"), flow.Options{}).Results() {
		got += n.Name()
	}
	if got != "abcd" {
		t.Errorf("results: %s", got)
	}
}

func TestImplicationAcrossVersions(t *testing.T) {
	var logic flow.Logic
	reached := func(body string) flow.Formula {
		f := function(t, "python", body)
		return flow.New(f, flow.Options{}).Conditions(&logic, nil).Of(find(f, syntax.Call, "x"))
	}
	old := reached("if not a or not b: raise E\nx()")
	if reached("if a:\n if b: x()") != old {
		t.Error("nesting differs from an early exit")
	}
	looser := reached("if c: pass\nelif not (a and b): raise E\nx()")
	if logic.Implies(looser, old) || !logic.Implies(old, looser) {
		t.Error("a guard behind an elif is not looser")
	}
	if logic.Forget(old, func(key string) bool { return key == "b" }) != logic.Atom("a") || len(logic.Atoms(looser)) != 3 {
		t.Error("wrong atoms")
	}
}

// Formulas over five atoms are equal exactly when their truth tables are.
func TestLogicAgreesWithTruthTables(t *testing.T) {
	var logic flow.Logic
	random := rand.New(rand.NewPCG(1, 2))
	tables := []uint32{0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00, 0xFFFF0000}
	var formulas []flow.Formula
	for i := range tables {
		formulas = append(formulas, logic.Atom(fmt.Sprint(i)))
	}
	for range 2000 {
		i, j := random.IntN(len(tables)), random.IntN(len(tables))
		if (formulas[i] == formulas[j]) != (tables[i] == tables[j]) || logic.Implies(formulas[i], formulas[j]) != (tables[i]&^tables[j] == 0) {
			t.Fatalf("tables %x and %x", tables[i], tables[j])
		}
		formulas = append(formulas, logic.Not(logic.And(formulas[i], formulas[j])), logic.Or(formulas[i], formulas[j]))
		tables = append(tables, ^(tables[i] & tables[j]), tables[i]|tables[j])
	}
}

func TestWhatANameStandsFor(t *testing.T) {
	for _, c := range []struct {
		language   syntax.Language
		body, want string
	}{
		{"python", "v = 1\nv = 2\nx(v)", "2"},
		{"python", "v = 1\nx(v)\nv = 2", "1"},
		{"python", "v = 1\nif p: v = 2\nx(v)", "2|1"},
		{"python", "v = 1\nif p:\n v = 2\n return\nx(v)", "1"},
		{"python", "v = 1\nwhile p:\n x(v)\n v = 2", "1|2"},
		{"python", "w, v = 1, 2\nx(v)", "2"},
		{"python", "w, v = g()\nx(v)", "g()#1"},
		{"python", "x(v)", ""},
		{"javascript", "const v = 1; { const v = 2 } x(v)", "1"},
		{"javascript", "const {a: {v}} = g(); x(v)", "g()#a.v"},
		{"javascript", "let v = 1; g(() => { v = 2 }); x(v)", "2|1"},
		{"go", "v := 1\nif v := 2; p { a() }\nx(v)", "1"},
		{"go", "v := 1\nif p { v := x(v) }", "1"},
		{"rust", "let v = 1; let v = 2; x(v);", "2"},
		{"java", "int v = 1; v = 2; x(v);", "2"},
		{"ruby", "v = 1\np.each { x(v) }", "1"},
		{"php", "$v = 1; x($v);", "1"},
	} {
		f := function(t, c.language, c.body)
		var got []string
		for _, b := range flow.NamesOf(f.File()).Reaching(find(f, syntax.Call, "x").Arg(0)) {
			got = append(got, strings.TrimSuffix(b.Value.Text()+"#"+b.Part, "#"))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: %q: got %v, want %s", c.language, c.body, got, c.want)
		}
	}
}

func TestNestedFinallyBlocksHitTheLimit(t *testing.T) {
	const depth = 40
	f := function(t, "javascript", strings.Repeat("try { a(); b() } finally {", depth)+strings.Repeat("}", depth))
	if g := flow.New(f, flow.Options{}); g.Complete() || len(g.Steps()) > 2*flow.MaxSteps {
		t.Errorf("%d steps", len(g.Steps()))
	}
}
