package e2e

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

func verifyChange(t *testing.T, base, change repotest.Files) *verify.Report {
	t.Helper()
	r := repotest.New(t, base)
	r.Git("checkout", "--quiet", "--detach", "main")
	report, err := open(t, r.Dir, nomarmy.Options{}).Verify(t.Context(), nomarmy.Target{Base: "main", Head: r.Commit("change", change)},
		verify.Options{})
	if err != nil || report.Verification.Status != verify.Pass {
		t.Fatalf("got %+v, %v", report.Verification, err)
	}
	return report
}

func statuses(report *verify.Report) string {
	var list []string
	for _, p := range report.Regression.Parts {
		list = append(list, fmt.Sprintf("%s %s", strings.ToLower(p.Symbol[strings.LastIndexByte(p.Symbol, '.')+1:]), p.Status))
	}
	return strings.Join(list, ", ")
}

// A twoSided project has four functions. Its change fixes total under a new test, respells fee, adds tax under a new test,
// and gives refund a branch that no test takes. In its files, OLD‹a›NEW‹b› is a on the base and b in the change.
type twoSided repotest.Files

func (s twoSided) side(keep, drop string) repotest.Files {
	files := repotest.Files{}
	for name, text := range s {
		for strings.Contains(text, drop+"‹") {
			before, rest, _ := strings.Cut(text, drop+"‹")
			_, after, _ := strings.Cut(rest, "›")
			text = before + after
		}
		files[name] = strings.NewReplacer(keep+"‹", "", "›", "").Replace(text)
	}
	return files
}

func (s twoSided) check(t *testing.T, contract string) *verify.Report {
	t.Helper()
	base := s.side("OLD", "NEW")
	base[".nomarmy.yml"] = contract
	report := verifyChange(t, base, s.side("NEW", "OLD"))
	if got, want := statuses(report), "total proven, fee covered, refund untested, tax proven"; got != want ||
		report.Regression.Status != verify.Proven {
		t.Fatalf("got %s from %+v", got, report.Regression)
	}
	parts, counts := report.Regression.Parts, report.Verification.Commands[len(report.Verification.Commands)-1].Tests
	i := slices.IndexFunc(report.Findings, func(f verify.Finding) bool { return f.Kind == verify.KindUntestedPart })
	if i < 0 || !slices.Equal(parts[2].Unreached, []int{report.Findings[i].Line}) || counts == nil || counts.Passed != 4 {
		t.Errorf("got %+v and %+v for %+v", report.Findings, counts, parts[2])
	}
	if len(parts[0].Tests) != 1 || !strings.Contains(strings.ToLower(parts[0].Tests[0]), "total") {
		t.Errorf("total is proven by %q", parts[0].Tests)
	}
	return report
}

// checkMutants expects the two new tests to pin their functions, and nothing to be planted in the branch that never runs.
func checkMutants(t *testing.T, report *verify.Report) {
	t.Helper()
	m := report.Mutation
	if m.Killed < 4 || m.Untried > 0 || m.Unreached == 0 {
		t.Errorf("got %+v", m)
	}
	for _, mutant := range m.Mutants {
		if mutant.Line == report.Regression.Parts[2].Unreached[0] || mutant.Fate == verify.MutantSurvived && !strings.Contains(mutant.Before, "99") {
			t.Errorf("got %+v", mutant)
		}
	}
}

const someMutants = "mutation: {mutants: 8}\n"

var shopInPython = twoSided{
	"shop.py": `def total(price, count):
    return priceNEW‹ * count›

def fee(price):
    OLD‹return price - 1›NEW‹return -1 + price›

def refund(paid):
NEW‹    if paid > 99:
        return paid * 100
›    return paid + 1
NEW‹
def tax(price):
    return price * 3
›`,
	"test_shop.py": `import unittest, shop
class T(unittest.TestCase):
    def test_fee(self): self.assertEqual(shop.fee(5), 4)
    def test_refund(self): self.assertEqual(shop.refund(5), 6)
NEW‹    def test_total(self): self.assertEqual(shop.total(2, 3), 6)
    def test_tax(self): self.assertEqual(shop.tax(2), 6)
›`,
}

func TestPartsInPython(t *testing.T) {
	needProgram(t, "python3")
	t.Parallel()
	report := shopInPython.check(t, profile("python3 -m unittest")+someMutants+"policy: {require_proof: true}\n")
	checkMutants(t, report)
	if !slices.ContainsFunc(report.Findings, func(f verify.Finding) bool { return f.Kind == verify.KindProofMissing && f.Symbol == "fee" }) {
		t.Errorf("the policy lets a covered part pass: %+v", report.Findings)
	}
}

var scriptShop = twoSided{
	"shop.js": `exports.total = (price, count) => priceNEW‹ * count›;
exports.fee = (price) => OLD‹price - 1›NEW‹-1 + price›;
exports.refund = function (paid) {
NEW‹  if (paid > 99)
    return paid * 100;
›  return paid + 1;
};
NEW‹exports.tax = (price) => price * 3;
›`,
	"shop.test.js": `const assert = require('node:assert'), shop = require('./shop'), it = globalThis.it || require('node:test').it;
it('fee', () => { assert.equal(shop.fee(5), 4); });
it('refund', () => { assert.equal(shop.refund(5), 6); });
NEW‹it('total', () => { assert.equal(shop.total(2, 3), 6); });
it('tax', () => { assert.equal(shop.tax(2), 6); });
›`,
}

func TestPartsWithNodesRunner(t *testing.T) {
	needProgram(t, "node")
	t.Parallel()
	scriptShop.check(t, profile("node --test"))
}

func TestAMeasurementThatFailsIsNoPass(t *testing.T) {
	needProgram(t, "python3")
	t.Parallel()
	s := maps.Clone(shopInPython)
	s["test_shop.py"] += "    def test_size(self): self.assertLess(len(open('shop.py').read()), 300)\n"
	base := s.side("OLD", "NEW")
	base[".nomarmy.yml"] = profile("python3 -m unittest")
	report := verifyChange(t, base, s.side("NEW", "OLD"))
	if !strings.Contains(statuses(report), "refund unknown") || !slices.Equal(runKinds(report), kinds(verify.KindProofMissing)) {
		t.Errorf("got %s and %+v", statuses(report), report.Findings)
	}
}

func TestNoProofWithoutRunningTheCodeAndNoFalseDoubt(t *testing.T) {
	needProgram(t, "python3")
	const (
		calc  = "def half(n):\n    return n // 2\n"
		spare = "def third(n):\n    return n // 3\n"
		suite = "import inspect, unittest, calc\nclass T(unittest.TestCase):\n    def test_even(self): self.assertEqual(calc.half(4), 2)\n"
		third = "    def test_third(self): self.assertEqual(calc.third(3), 1)\n"
		odd   = "    def test_odd(self): self.assertEqual(calc.half(3), 1.5)\n"
	)
	fixed := strings.Replace(calc, "//", "/", 1)
	edit := func(code, tests string) repotest.Files {
		return repotest.Files{"calc.py": code, "test_calc.py": suite + tests}
	}
	base := edit(calc+spare, third)
	base[".nomarmy.yml"] = profile("python3 -m unittest")
	proveEach(t, base, map[string]proofCase{
		"reads the source": {
			edit(fixed+spare, third+"    def test_text(self): self.assertIn('n / 2', inspect.getsource(calc))\n"),
			verify.Weak, "run none", kinds(verify.KindProofWeak),
		},
		"moved, and tested on what it did before": {
			repotest.Files{
				"calc.py": "from other import third\n" + calc, "other.py": "def third(n):\n    return min(n, 50) // 3\n",
				"test_other.py": "import unittest, other\nclass T(unittest.TestCase):\n    def test_six(self): self.assertEqual(other.third(6), 2)\n",
			},
			verify.Weak, "also pass", kinds(verify.KindProofWeak),
		},
		"vanishes beside a new test": {
			edit(fixed+spare, third+odd+"del T.test_third\n"), verify.Proven, "test_odd", kinds(verify.KindTestsVanished),
		},
		"dead code goes with its test": {edit(fixed, odd), verify.Proven, "test_odd", nil},
		"an exact value within a result": {
			edit(calc+spare+"def pair(n):\n    return {'a': n + 1}\n", third+"    def test_pair(self): self.assertEqual(calc.pair(1)['a'], 2)\n"),
			verify.Proven, "test_pair", nil,
		},
		"type hints": {edit(calc+"def third(n: int) -> int:\n    return n // 3\n", third), verify.NotApplicable, "", nil},
	})
}

func TestATestOfTheTextProvesNoPartAndKillsNoMutant(t *testing.T) {
	needProgram(t, "python3")
	t.Parallel()
	// The sum stands for a check that a generated file is up to date. Nothing can tell which test runs the code in a child process.
	const suite = `import subprocess, sys, unittest, zlib
class T(unittest.TestCase):
    def test_runs(self): subprocess.run([sys.executable, '-c', 'import calc; calc.half(4); calc.third(3)'], check=True)
    def test_drift(self): self.assertEqual(zlib.crc32(open('calc.py', 'rb').read()), %d)
`
	files := func(code string) repotest.Files {
		return repotest.Files{"calc.py": code, "test_calc.py": fmt.Sprintf(suite, crc32.ChecksumIEEE([]byte(code)))}
	}
	const calc = "def half(n):\n    return n // 2\ndef third(n):\n    return n // 3\n"
	base := files(calc)
	base[".nomarmy.yml"] = profile("python3 -m unittest") + "mutation: {mutants: 1}\n"
	report := verifyChange(t, base, files(strings.ReplaceAll(calc, "//", "*")))
	if got := statuses(report); got != "half covered, third covered" || report.Mutation.Survived != 1 || report.Regression.Status != verify.Weak {
		t.Errorf("got %s from %+v and %+v", got, report.Regression, report.Mutation)
	}
}

func TestOnlyABranchThatIsNeverEnteredIsForAnotherPlatform(t *testing.T) {
	needProgram(t, "python3")
	t.Parallel()
	s := maps.Clone(shopInPython)
	s["shop.py"] = "import sys\n" + strings.Replace(s["shop.py"], "NEW‹    if paid > 99:\n        return paid * 100\n",
		`NEW‹    if sys.platform == 'win32':
        return paid * 2
    if sys.version_info >= (3,):
        if paid > 99:
            return paid * 100
`, 1)
	base := s.side("OLD", "NEW")
	base[".nomarmy.yml"] = profile("python3 -m unittest")
	if got := verifyChange(t, base, s.side("NEW", "OLD")).Regression.Parts[2]; got.Reason != "no test runs line 13" {
		t.Errorf("got %+v", got)
	}
}
