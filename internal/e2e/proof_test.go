package e2e

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/verify"
)

// A proofCase is a change, and what the runs have to make of it.
type proofCase struct {
	change repotest.Files
	grade  verify.Proof
	// says is part of the reason, or of a test's name.
	says string
	// kinds are the findings of the runs. Those of the checks are left aside.
	kinds []verify.Kind
}

func runKinds(report *verify.Report) (kinds []verify.Kind) {
	ofRuns := []verify.Kind{
		verify.KindVerificationFailed, verify.KindVerificationNotRun, verify.KindRevertPassed, verify.KindUntested,
		verify.KindProofMissing, verify.KindProofWeak, verify.KindTestsVanished, verify.KindMutantSurvived, verify.KindUntestedPart,
	}
	return slices.DeleteFunc(ofRuns, func(kind verify.Kind) bool {
		return !slices.ContainsFunc(report.Findings, func(f verify.Finding) bool { return f.Kind == kind })
	})
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("%s is not installed", name)
	}
}

// proveEach tries each change on one base, so that they share its caches.
func proveEach(t *testing.T, base repotest.Files, cases map[string]proofCase) {
	t.Parallel()
	r := repotest.New(t, base)
	repo := open(t, r.Dir, nomarmy.Options{})
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		c := cases[name]
		t.Run(name, func(t *testing.T) {
			r.Git("checkout", "--quiet", "--detach", "main")
			report, err := repo.Verify(t.Context(), nomarmy.Target{Base: "main", Head: r.Commit(name, c.change)}, verify.Options{})
			if err != nil {
				t.Fatal(err)
			}
			got := report.Regression
			said := strings.Join(append([]string{report.Verification.Reason, got.Reason}, got.Tests...), "\n")
			if got.Status != c.grade || !strings.Contains(said, c.says) || !slices.Equal(runKinds(report), c.kinds) {
				t.Errorf("got %+v with %v, want %s, %q and %v\n%+v", got, report.Findings, c.grade, c.says, c.kinds, report.Verification)
			}
		})
	}
}

func kinds(list ...verify.Kind) []verify.Kind { return list }

func TestProofInPython(t *testing.T) {
	needProgram(t, "python3")
	const (
		calc  = "def half(n):\n    return n // 2\n"
		fixed = "def half(n):\n    return n / 2\n"
		grown = calc + "\ndef double(n) -> int:\n    return n * 2\n"
		suite = "import os, unittest, calc\nclass T(unittest.TestCase):\n    def test_even(self): self.assertEqual(calc.half(4), 2)\n"
		odd   = "    def test_odd(self): self.assertEqual(calc.half(3), 1.5)\n"
	)
	edit := func(code, tests string) repotest.Files {
		return repotest.Files{"calc.py": code, "test_calc.py": suite + tests}
	}
	base := edit(calc, "")
	base[".nomarmy.yml"] = profile("python3 -m unittest")
	proveEach(t, base, map[string]proofCase{
		"fix":       {edit(fixed, odd), verify.Proven, "test_odd", nil},
		"idle test": {edit(fixed, "    def test_odd(self): calc.half(3)\n"), verify.Unproven, "also pass", kinds(verify.KindRevertPassed)},
		"no test":   {edit(fixed, ""), verify.Unproven, "no test", kinds(verify.KindUntested)},
		"skipped":   {edit(fixed, "    @unittest.skip('later')\n"+odd), verify.ProofNotRun, "test_odd", kinds(verify.KindProofMissing)},
		"new":       {edit(grown, "    def test_double(self): self.assertEqual(calc.double(2), 4)\n"), verify.Proven, "hollowed", nil},
		"new, only called": {
			edit(grown, "    def test_double(self): calc.double(2)\n"), verify.Weak, "also pass", kinds(verify.KindProofWeak),
		},
		"new, crash on zero": {
			edit(grown, "    def test_double(self): 1 / calc.double(2)\n"), verify.Weak, "crash", kinds(verify.KindProofWeak),
		},
		"new, beside a test that never needed it": {
			edit("def half(n):\n    return divide(n, 2)\ndef divide(a, b):\n    return a // b\n",
				"    def test_divide(self): calc.divide(4, 2)\n    def test_six(self): self.assertEqual(calc.half(6), 3)\n"), verify.Weak, "also pass",
			kinds(verify.KindProofWeak),
		},
		"new, beside an assertion on old behaviour": {
			edit("def half(n):\n    return cap(n) if n > 99 else n // 2\ndef cap(n):\n    return -1\n",
				"    def test_cap(self):\n        calc.cap(1)\n        self.assertEqual(calc.half(6), 3)\n"), verify.Weak, "also pass",
			kinds(verify.KindProofWeak),
		},
		"new parameter": {
			edit("def half(n, up=0):\n    return (n + up) // 2\n", "    def test_up(self): self.assertEqual(calc.half(3, up=1), 2)\n"), verify.Proven,
			"test_up", nil,
		},
		"new, its absence wrapped": {
			edit(grown, "    def test_double(self):\n        try: calc.double(2)\n        except Exception as e: self.fail(e)\n"), verify.Weak,
			"also pass", kinds(verify.KindProofWeak),
		},
		"crash gives way to zero": {
			edit("def half(n):\n    return n and n // 2\n", "    def test_none(self): self.assertIsNone(calc.half(None))\n"), verify.Proven, "test_none", nil,
		},
		"new constant": {edit(calc+"LIMIT = 3\n", "    def test_limit(self): self.assertEqual(calc.LIMIT, 3)\n"), verify.Proven, "test_limit", nil},
		"comments":     {edit("# Sums.\ndef half( n ):\n    'Half of n.'\n    return n//2\n", ""), verify.NotApplicable, "", nil},
		"early exit":   {edit("import os\nos._exit(0)\n", ""), verify.ProofNotRun, "before its test runner", kinds(verify.KindVerificationNotRun)},
		// Python takes a file of the same size and second for the one that it compiled.
		"same size": {edit(strings.Replace(calc, "2", "3", 1), ""), verify.ProofNotRun, "the base passes", kinds(verify.KindVerificationFailed)},
	})
}

// cheapGoBuild makes the standard library's one cold build cheaper.
const cheapGoBuild = "environment:\n  env: {GOFLAGS: \"-vet=off '-gcflags=all=-N -l -dwarf=false'\"}\n"

func TestProofInGo(t *testing.T) {
	needProgram(t, "go")
	const (
		calc  = "package calc\n\nfunc Half(n int) int { return n / 2 }\n"
		fixed = "package calc\n\nfunc Half(n int) int { return (n + 1) / 2 }\n"
		grown = calc + "\ntype Box struct{ N int }\n\nfunc New(n int) (*Box, error) { return &Box{n}, nil }\n"
		suite = `package calc

import ("os"; "os/exec"; "testing")

func TestEven(t *testing.T) { if Half(4) != 2 { t.Error("wrong") } }
func TestInputs(t *testing.T) {
	data, _ := os.ReadFile("data.txt")
	if string(data) != "good" || exec.Command("sh", "tool.sh").Run() != nil { t.Error("bad input") }
}
`
	)
	edit := func(code, tests string) repotest.Files {
		return repotest.Files{"calc.go": code, "calc_test.go": suite + tests}
	}
	base := edit(calc, "")
	maps.Copy(base, repotest.Files{
		"go.mod": "module calc\n\ngo 1.22\n", "data.txt": "good", "tool.sh": "exit 0\n",
		"check.sh": "go test ./...\n", ".nomarmy.yml": profile("sh check.sh") + cheapGoBuild,
	})
	failed := kinds(verify.KindVerificationFailed)
	proveEach(t, base, map[string]proofCase{
		"fix": {edit(fixed, `func TestOdd(t *testing.T) { t.Run("three", func(t *testing.T) { if Half(3) != 2 { t.Error("wrong") } }) }`),
			verify.Proven, "TestOdd/three", nil},
		"new, one test panics": {
			edit(grown, `func TestA(t *testing.T) { b, _ := New(1); _ = b.N + 1; t.Log(b.N) }
func TestB(t *testing.T) { if b, _ := New(1); b == nil { t.Fatal("no box") } }`), verify.Proven, "TestB", nil,
		},
		"new constant, beside an assertion on old behaviour": {
			edit("package calc\n\nconst Limit = 99\n\nfunc Half(n int) int { if n > Limit { return -1 }; return n / 2 }\n",
				`func TestLimit(t *testing.T) { if Half(6) != 3 { t.Error(Limit) } }`), verify.Weak, "also pass",
			kinds(verify.KindProofWeak, verify.KindUntestedPart),
		},
		"skipped and vanished": {
			repotest.Files{"calc.go": fixed, "calc_test.go": strings.Replace(suite, "{ if Half", "{ t.Skip(); if Half", 1)},
			verify.ProofNotRun, "TestEven", kinds(verify.KindProofMissing, verify.KindTestsVanished, verify.KindUntestedPart),
		},
		"same-size data": {repotest.Files{"data.txt": "evil"}, verify.ProofNotRun, "the change fails TestInputs", failed},
		"changed script": {repotest.Files{"tool.sh": "exit 1\n"}, verify.ProofNotRun, "the change fails TestInputs", failed},
	})
	const last = "\nfunc Last(all []int) *int { return &all[len(all)%s] }\n"
	t.Run("on a base that panics", func(t *testing.T) {
		base := maps.Clone(base)
		maps.Copy(base, edit(calc+fmt.Sprintf(last, ""), ""))
		proveEach(t, base, map[string]proofCase{
			"mended panic, where nil panics too": {
				edit(calc+fmt.Sprintf(last, "-1"), `func TestLast(t *testing.T) { if *Last([]int{4, 7}) != 7 { t.Error("wrong") } }`),
				verify.Proven, "TestLast", nil,
			},
		})
	})
}

func TestProofInRust(t *testing.T) {
	needProgram(t, "cargo")
	lib := func(code, tests string) repotest.Files {
		return repotest.Files{"src/lib.rs": code +
			"\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn even() { assert_eq!(half(4), 2); }\n" + tests + "}\n"}
	}
	const half = "pub fn half(n: u32) -> u32 { n / 2 }\n"
	base := lib(half, "")
	base["Cargo.toml"], base[".nomarmy.yml"] = "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", profile("cargo test --lib")
	proveEach(t, base, map[string]proofCase{
		"fix with an inline test": {
			lib("pub fn half(n: u32) -> u32 { (n + 1) / 2 }\n", "    #[test]\n    fn odd() {\n        assert!(half(3) == 2, \"rounds up\");\n    }\n"),
			verify.Proven, "tests::odd", nil,
		},
		"new, only unwrapped": {
			lib(half+"pub fn some() -> Option<u8> { Some(1) }\n", "    #[test]\n    fn there() {\n        some().unwrap();\n    }\n"), verify.Weak,
			"crash", kinds(verify.KindProofWeak),
		},
		"same size": {lib(strings.Replace(half, "/ 2", "/ 4", 1), ""), verify.ProofNotRun, "tests::even", kinds(verify.KindVerificationFailed)},
	})
	t.Run("on a base that panics", func(t *testing.T) {
		base := maps.Clone(base)
		maps.Copy(base, lib(half+"pub fn less(n: u32) -> Option<u32> { Some(n - 1) }\n", ""))
		proveEach(t, base, map[string]proofCase{
			"mended panic, where None is right": {
				lib(half+"pub fn less(n: u32) -> Option<u32> { n.checked_sub(1) }\n",
					"    #[test]\n    fn none() {\n        assert_eq!(less(0), None);\n    }\n"),
				verify.Proven, "tests::none", nil,
			},
		})
	})
}

func TestProofWithNodesRunner(t *testing.T) {
	needProgram(t, "node")
	const (
		calc  = "exports.half = (n) => Math.floor(n / 2);\n"
		suite = "const { test } = require('node:test'), assert = require('node:assert'), calc = require('./calc');\n" +
			"test('even', () => assert.equal(calc.half(4), 2));\n"
	)
	edit := func(code, tests string) repotest.Files {
		return repotest.Files{"calc.js": code, "calc.test.js": suite + tests}
	}
	base := edit(calc, "")
	base[".nomarmy.yml"] = profile("node --test")
	proveEach(t, base, map[string]proofCase{
		"new": {edit(calc+"exports.double = function (n) { return n * 2; };\n", "test('doubles', () => assert.equal(calc.double(2), 4));\n"),
			verify.Proven, "doubles", nil},
		"early exit": {edit("process.exit(0);\n", ""), verify.ProofNotRun, "no test ran", kinds(verify.KindVerificationNotRun)},
	})
}

func TestProofWithAnUnknownRunner(t *testing.T) {
	needProgram(t, "make")
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("make lint && make test"),
		"Makefile":     "lint:\n\t! grep -q ugly word.txt\ntest: out\n\tsh tests/run.sh\nout: word.txt\n\tcp word.txt out\n",
		"word.txt":     "old\n", "out": "old\n", "tests/run.sh": "grep -q old out\n",
	}, map[string]proofCase{
		"fix": {repotest.Files{"word.txt": "new\n", "tests/run.sh": "grep -q new out\n"}, verify.Proven, "rests on the exit status", nil},
		// make would keep the committed output if the input were not dated later.
		"same size": {repotest.Files{"word.txt": "bad\n"}, verify.ProofNotRun, "the base passes", kinds(verify.KindVerificationFailed)},
		"missing tool": {repotest.Files{"word.txt": "new\n", "tests/run.sh": "grep -q new out || no-such-tool\n"}, verify.Weak, "",
			kinds(verify.KindProofWeak)},
	})
}

func TestALinterIsNoProof(t *testing.T) {
	needProgram(t, "make")
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("make lint", "sh tests/run.sh"), "Makefile": "lint:\n\t! grep -q ugly word.txt\n",
		"word.txt": "ugly\n", "tests/run.sh": "test -f word.txt\n",
	}, map[string]proofCase{
		"tidied": {repotest.Files{"word.txt": "neat\n"}, verify.Unproven, "", kinds(verify.KindUntested)},
	})
}

func TestAFlakeIsNoProof(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{".nomarmy.yml": profile("sh tests/run.sh"), "word.txt": "old\n", "tests/run.sh": "true\n"})
	r.Write(repotest.Files{"word.txt": "new\n", "tests/run.sh": "grep -q new word.txt || test $STARTED != 1\n"})
	report := verifyTree(t, r, nomarmy.Options{Backend: countingBackend{local.New(local.Options{CacheDir: t.TempDir()})}}, verify.Options{})
	if report.Regression.Status != verify.Unstable || !slices.Equal(runKinds(report), kinds(verify.KindProofMissing)) {
		t.Errorf("got %+v with %v", report.Regression, report.Findings)
	}
}

// A countingBackend tells each sandbox how often a diff of that size was started.
type countingBackend struct{ sandbox.Backend }

func (b countingBackend) Prepare(ctx context.Context, recipe sandbox.Recipe) (sandbox.Environment, error) {
	environment, err := b.Backend.Prepare(ctx, recipe)
	return &countingEnvironment{Environment: environment}, err
}

type countingEnvironment struct {
	sandbox.Environment
	starts [3]atomic.Int32
}

func (e *countingEnvironment) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	spec.Env = maps.Clone(spec.Env)
	written := slices.DeleteFunc(slices.Clone(spec.Diff.Write), func(f sandbox.File) bool { return strings.HasPrefix(f.Path, ".git/") })
	spec.Env["STARTED"] = strconv.Itoa(int(e.starts[len(written)].Add(1)))
	return e.Environment.Start(ctx, spec)
}

func TestAMoveFromProductionToTestsIsUndone(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, repotest.Files{".nomarmy.yml": profile("sh tests/run.sh"), "fake.txt": "a fake\n", "tests/run.sh": "true\n"})
	r.Git("mv", "fake.txt", "tests/fake.txt")
	r.Write(repotest.Files{"tests/run.sh": "test -f tests/fake.txt || exit 127\ntest ! -f fake.txt\n"})
	if got := verifyTree(t, r, nomarmy.Options{}, verify.Options{}).Regression; got.Status != verify.Proven {
		t.Errorf("got %+v", got)
	}
}

func TestProofFromJUnitReports(t *testing.T) {
	report := func(condition, problem string) string {
		return "if " + condition + "; then bad=; else bad='" + problem + "'; fi\n" +
			`echo "<testsuite><testcase classname='Words' name='spelt'>$bad</testcase></testsuite>" >report.xml; test -z "$bad"` + "\n"
	}
	proveEach(t, repotest.Files{".nomarmy.yml": profile("sh tests/run.sh"), "word.txt": "old\n", "tests/run.sh": report("true", "")},
		map[string]proofCase{
			"failure": {repotest.Files{"word.txt": "new\n", "tests/run.sh": report("grep -q new word.txt", "<failure/>")}, verify.Proven, "Words::spelt", nil},
			"error": {repotest.Files{"word.txt": "new\n", "tests/run.sh": report("grep -q new word.txt", "<error/>")}, verify.Weak, "",
				kinds(verify.KindProofWeak)},
		})
}

func TestMutantsShowWhatTheTestsMiss(t *testing.T) {
	needProgram(t, "python3")
	t.Parallel()
	const suite = "import unittest, ages\nclass T(unittest.TestCase):\n    def test_adult(self):\n        self.assertIs(ages.adult(30), True)\n"
	r := repotest.New(t, repotest.Files{".nomarmy.yml": profile("python3 -m unittest") + "mutation: {mutants: 3}\n", "ages.py": ""})
	r.Write(repotest.Files{"ages.py": "def adult(age):\n    return age >= 18\n", "test_ages.py": suite})
	report := verifyTree(t, r, nomarmy.Options{}, verify.Options{})
	if m := report.Mutation; m.Killed != 1 || m.Survived != 2 || !slices.ContainsFunc(report.Findings, func(f verify.Finding) bool {
		return f.Kind == verify.KindMutantSurvived && f.Line == 2 && strings.Contains(f.Message, "`return age >= 18` → `return age > 18`")
	}) {
		t.Errorf("got %+v with %v", m, report.Findings)
	}
	r.Write(repotest.Files{"test_ages.py": suite + "        self.assertTrue(ages.adult(18))\n"})
	if m := verifyTree(t, r, nomarmy.Options{}, verify.Options{}).Mutation; m.Killed != 3 || m.Survived != 0 {
		t.Errorf("with the boundary tested, got %+v", m)
	}
}

func TestTheBaseRunsOnceAndOnlyForAProof(t *testing.T) {
	t.Parallel()
	r := repotest.New(t, calculator(""))
	r.Write(calculatorFix())
	var baseRuns atomic.Int32
	repo := open(t, r.Dir, nomarmy.Options{Progress: func(step string) {
		if strings.Contains(step, "on the base") {
			baseRuns.Add(1)
		}
	}})
	for i, want := range []int32{0, 1, 1} {
		if _, err := repo.Verify(t.Context(), nomarmy.Target{}, verify.Options{NoRegression: i == 0}); err != nil || baseRuns.Load() != want {
			t.Fatalf("after call %d the base ran %d times, want %d (%v)", i+1, baseRuns.Load(), want, err)
		}
	}
}
