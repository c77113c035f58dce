package e2e

import (
	"testing"

	"github.com/nomarmy/nomarmy/internal/testkit/repotest"
	"github.com/nomarmy/nomarmy/verify"
)

func TestNoProofWithoutAnAssertionInAScript(t *testing.T) {
	needProgram(t, "python3")
	const greet = "echo \"a\nb\" \\\n  c # it's said\necho d\n"
	weak, untested := kinds(verify.KindProofWeak), kinds(verify.KindUntested)
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("sh tests/run.sh"), "tests/run.sh": "true\n", "greet.sh": greet,
		"steps.yml": "run:\n  - |\n    a\n", "calc.py": "def inverse(n):\n    return 1 / n\n",
	}, map[string]proofCase{
		"only stops crashing": {
			repotest.Files{"calc.py": "def inverse(n):\n    return n and 1 / n\n", "tests/run.sh": "python3 -c 'import calc; calc.inverse(0)'\n"},
			verify.Weak, "", weak,
		},
		"new script, only run": {repotest.Files{"one.sh": "echo 1\n", "tests/run.sh": "sh one.sh\n"}, verify.Weak, "also pass", weak},
		"new script, checked":  {repotest.Files{"one.sh": "echo 1\n", "tests/run.sh": "test \"$(sh one.sh)\" = 1\n"}, verify.Proven, "hollowed", nil},
		"comment":              {repotest.Files{"greet.sh": "# Greets.\n" + greet + "\n# That's all.\n"}, verify.NotApplicable, "", nil},
		"hash in a string":     {repotest.Files{"greet.sh": "echo \"a\n# title\nb\" \\\n  c # it's said\necho d\n"}, verify.Unproven, "", untested},
		"hash ends a command":  {repotest.Files{"greet.sh": "echo \"a\nb\" \\\n# why\n  c # it's said\necho d\n"}, verify.Unproven, "", untested},
		"hash in a block":      {repotest.Files{"steps.yml": "run:\n  - |\n    # b\n    a\n"}, verify.Unproven, "", untested},
	})
}

func TestNoProofFromProductionsOwnAssertion(t *testing.T) {
	for program, c := range map[string]struct{ command, file, before, after, testFile, suite, call string }{
		"python3": {
			"python3 -m unittest", "latest.py", "def keep(n):\n    assert n\n    return n\n", "def keep(n):\n    return n\n", "test_latest.py",
			"import unittest, latest\nclass T(unittest.TestCase):\n    def test_one(self): latest.keep(1)\n", "    def test_zero(self): latest.keep(0)\n",
		},
		"node": {
			"node --test", "keep.js", "module.exports = (n) => require('node:assert').ok(n);\n", "module.exports = (n) => n;\n", "keep.test.js",
			"const { test } = require('node:test'), keep = require('./keep');\ntest('one', () => { keep(1); });\n", "test('zero', () => { keep(0); });\n",
		},
	} {
		t.Run(program, func(t *testing.T) {
			needProgram(t, program)
			proveEach(t, repotest.Files{".nomarmy.yml": profile(c.command), c.file: c.before, c.testFile: c.suite}, map[string]proofCase{
				"only called": {repotest.Files{c.file: c.after, c.testFile: c.suite + c.call}, verify.Weak, "", kinds(verify.KindProofWeak)},
			})
		})
	}
}

func TestNoProofFromANameThatMerelyExists(t *testing.T) {
	needProgram(t, "python3")
	const (
		calc  = "def half(n):\n    return n // 2\n"
		grown = calc + "def double(n):\n    return n * 2\n"
		suite = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_even(self): self.assertEqual(calc.half(4), 2)\n"
		there = "    def test_double(self):\n        self.assertTrue(hasattr(calc, 'double'))\n"
	)
	edit := func(tests string) repotest.Files {
		return repotest.Files{"calc.py": grown, "test_calc.py": suite + tests}
	}
	weak := kinds(verify.KindProofWeak, verify.KindUntestedPart)
	proveEach(t, repotest.Files{".nomarmy.yml": profile("python3 -m unittest"), "calc.py": calc, "test_calc.py": suite}, map[string]proofCase{
		"only that": {edit(there), verify.Weak, "also pass", weak},
		"in a table": {edit("    def test_all(self):\n        for name in NAMES: self.assertIn(name, dir(calc))\nNAMES = ['double']\n"), verify.Weak,
			"also pass", weak},
		"and more": {edit(there + "        self.assertEqual(calc.double(2), 4)\n"), verify.Proven, "hollowed", nil},
	})
}

func TestNoProofFromAScriptsNameThatMerelyExists(t *testing.T) {
	needProgram(t, "node")
	const suite = "const { test } = require('node:test'), assert = require('node:assert'), calc = require('./calc');\ntest('loads', () => {});\n"
	edit := func(code, check string) repotest.Files {
		return repotest.Files{"calc.js": code, "calc.test.js": suite + "test('is there', () => " + check + ");\n"}
	}
	weak := kinds(verify.KindProofWeak, verify.KindUntestedPart)
	proveEach(t, repotest.Files{".nomarmy.yml": profile("node --test"), "calc.js": "", "calc.test.js": suite}, map[string]proofCase{
		"function": {edit("exports.double = (n) => n * 2;\n", "assert.equal(typeof calc.double, 'function')"), verify.Weak, "also pass", weak},
		"constant": {edit("exports.LIMIT = 3;\n", "assert.equal(calc.LIMIT, 3)"), verify.Proven, "hollowed", nil},
	})
}

func TestAnApplicationsOwnSettingsNeedProof(t *testing.T) {
	manifest := func(main, version string) string {
		return `{"main": "` + main + `", "version": "` + version + `"}`
	}
	untested := kinds(verify.KindUntested)
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("sh tests/run.sh"), "tests/run.sh": "true\n", ".env": "LIMIT=1\n", ".editorconfig": "", "package.json": manifest("a.js",
			"1"),
		"app.rb": "# See notes.md\nload(\".apprc\", \"prompts/system.md\")\n", ".apprc": "a\n", "prompts/system.md": "a\n", "notes.md": "a\n",
	}, map[string]proofCase{
		"variables":         {repotest.Files{".env": "LIMIT=2\n"}, verify.Unproven, "", untested},
		"their comment":     {repotest.Files{".env": "# Rows.\nLIMIT=1\n"}, verify.NotApplicable, "", nil},
		"named by the code": {repotest.Files{".apprc": "b\n"}, verify.Unproven, "", untested},
		"prompt, tested":    {repotest.Files{"prompts/system.md": "b\n", "tests/run.sh": "grep -q b prompts/system.md\n"}, verify.Proven, "", nil},
		"entry point": {
			repotest.Files{"package.json": manifest("b.js", "2"), "tests/run.sh": "grep -q 2 package.json || exit 127\ngrep -q b.js package.json\n"},
			verify.Proven, "", nil,
		},
		"tools and prose": {
			repotest.Files{".editorconfig": "root = true\n", ".github/workflows/ci.yml": "on: push\n", "notes.md": "b\n", "package.json": manifest("a.js",
				"2")}, verify.NotApplicable, "", nil,
		},
	})
}

func TestNoProofFromALostDependency(t *testing.T) {
	needProgram(t, "python3")
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("python3 -m unittest") + "exclude_harnesses: [python]\n", "requirements.txt": "halving\n",
		"calc.py":      "import halving\ndef half(n):\n    return halving.half(n)\n",
		"test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n    def test_even(self): self.assertEqual(calc.half(4), 2)\n",
	}, map[string]proofCase{"dropped": {
		repotest.Files{"requirements.txt": "\n", "calc.py": "def half(n):\n    return 2\n"}, verify.ProofNotRun, "needs halving",
		kinds(verify.KindProofMissing),
	}})
}

func TestAPipeHidesNoFailure(t *testing.T) {
	needProgram(t, "python3")
	proveEach(t, repotest.Files{
		".nomarmy.yml": profile("python3 -m unittest 2>&1 | cat"), "calc.py": "HALF = 2\n",
		"test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n    def test_half(self): self.assertEqual(calc.HALF, 2)\n",
	}, map[string]proofCase{"broken": {repotest.Files{"calc.py": "HALF = 3\n"}, verify.ProofNotRun, "test_half", kinds(verify.KindVerificationNotRun)}})
}
