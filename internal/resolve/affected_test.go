package resolve

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

type files = map[string]string

func treeOf(all ...files) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, some := range all {
		for name, text := range some {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return tree
}

func TestEveryLanguageHasItsLookups(t *testing.T) {
	for _, language := range syntax.Languages() {
		if d, ok := dialectOf(language); !ok || d.modules == nil || d.files == nil {
			t.Errorf("nothing finds the modules of %s", language)
		}
	}
}

func TestImportsFollowAliasesAndWorkspaces(t *testing.T) {
	r := New(t.Context(), treeOf(files{
		"pnpm-workspace.yaml":        "packages: [apps/*, modules/*]",
		"apps/web/tsconfig.json":     `{"references": [{"path": "./tsconfig.app.json"}]} // solution`,
		"apps/web/tsconfig.app.json": `{"compilerOptions": {"paths": {"#lib/*": ["./library/*"]}}}`,
		"apps/web/library/db.ts":     "",
		"modules/a/package.json":     `{"name": "@shop/access", "main": "entry.js"}`,
		"modules/a/entry.js":         "",
		"modules/a/src/roles.ts":     "",
	}))
	for module, want := range map[string]string{
		"#lib/db": "apps/web/library/db.ts", "@shop/access": "modules/a/entry.js", "@shop/access/roles": "modules/a/src/roles.ts", "react": "",
	} {
		if got := strings.Join(r.Files("apps/web/main.ts", syntax.Imported{Module: module}), " "); got != want {
			t.Errorf("%s means %q, want %q", module, got, want)
		}
	}
}

func TestAffectedTests(t *testing.T) {
	python := files{
		"src/shop/__init__.py": "", "src/shop/tax.py": "RATE = 1", "src/shop/cart.py": "from . import tax", "src/shop/mail.py": "import json",
		"tests/test_cart.py": "from shop.cart import total", "tests/test_mail.py": "from shop import mail", "tests/test_idle.py": "import os",
		"README.md": "", "pyproject.toml": "",
	}
	script := files{
		"package.json": `{"workspaces": ["libs/*"], "devDependencies": {"vitest": "1"}}`,
		"src/a.ts":     "export const a = 1", "src/index.ts": "export * from './a'", "src/b.ts": "export const b = 1",
		"src/a.test.ts": "import {a} from '.'", "src/b.test.ts": "import 'vitest'; import 'node:fs'; import {b} from './b.js'",
		"libs/ui/package.json": `{"name": "ui", "exports": "./dist/x.js"}`, "libs/ui/lib/x.ts": "", "src/ui.test.ts": "import 'ui'",
	}
	golang := files{
		"go.mod": "module x.org/m", "a/a.go": "package a", "a/a_test.go": "package a", "a/more_test.go": "package a",
		"b/b.go": `package b; import "x.org/m/a"`, "b/b_test.go": "package b", "c/c_test.go": "package c",
	}
	const all = "all"
	for name, c := range map[string]struct {
		base, more    files
		changed, want string
	}{
		"through a relative import": {python, nil, "src/shop/tax.py README.md", "tests/test_cart.py"},
		"a package's own file":      {python, nil, "src/shop/__init__.py", "tests/test_cart.py tests/test_mail.py"},
		"a test alone":              {python, nil, "tests/test_idle.py", "tests/test_idle.py"},
		"a module in a string": {
			python, files{"tests/test_idle.py": `patch("shop.mail.send")`}, "src/shop/mail.py", "tests/test_idle.py tests/test_mail.py",
		},
		"a computed import": {
			python, files{"src/shop/mail.py": "importlib.import_module(name)"}, "src/shop/tax.py", "tests/test_cart.py tests/test_mail.py",
		},
		"a test that starts a process": {
			python, files{"tests/test_idle.py": "import subprocess"}, "src/shop/tax.py", "tests/test_cart.py tests/test_idle.py",
		},
		"fixtures of a folder": {
			python, files{"tests/conftest.py": "import shop.tax"}, "src/shop/tax.py", "tests/test_cart.py tests/test_idle.py tests/test_mail.py",
		},
		"a command of the package": {
			python, files{"pyproject.toml": "[project.scripts]\nmail = 'shop.mail:main'\n[tool.pytest]"}, "src/shop/mail.py", "tests/test_mail.py",
		},
		"a read document":        {python, files{"tests/test_idle.py": `open("README.md")`}, "README.md", "tests/test_idle.py"},
		"a plugin of the runner": {python, files{"pyproject.toml": "[tool.pytest]\naddopts = '-p shop.mail'"}, "src/shop/mail.py", all},
		"doctests":               {python, files{"pyproject.toml": "--doctest-modules", "src/shop/tax.py": `""">>> 1"""`}, "src/shop/tax.py", all},
		"settings":               {python, nil, "pyproject.toml", all},
		"data":                   {python, files{"src/shop/rates.csv": ""}, "src/shop/rates.csv", all},
		"a deleted file":         {python, nil, "src/shop/gone.py", all},
		"through an index":       {script, nil, "src/a.ts", "src/a.test.ts"},
		"a workspace member":     {script, nil, "libs/ui/lib/x.ts", "src/ui.test.ts"},
		"an unknown alias":       {script, files{"src/b.ts": "import '$lib/a'"}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a computed require":     {script, files{"src/b.ts": "require('./' + x)"}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a computed import()":    {script, files{"src/b.ts": "await import(`./${x}.ts`)"}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a plain import()":       {script, files{"src/b.ts": "await import('./a')"}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a glob of modules":      {script, files{"src/b.ts": "import.meta.glob('./*.ts')"}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"through a component":    {script, files{"src/b.ts": "import './B.vue'", "src/B.vue": ""}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a build's output":       {script, files{"src/b.ts": "import '../dist/a'", "dist/a.js": ""}, "src/a.ts", "src/a.test.ts src/b.test.ts"},
		"a set-up file":          {script, files{"vitest.config.ts": "export default {setupFiles: ['./src/a.ts']}"}, "src/a.ts", all},
		"unnamed support":        {script, files{"test/boot.ts": "import '../src/a'"}, "src/a.ts", all},
		"importing packages":     {golang, nil, "a/a.go", "a/a_test.go a/more_test.go b/b_test.go"},
		"a mere word":            {golang, files{"c/c_test.go": `package c; var s = "a"`}, "a/a.go", "a/a_test.go a/more_test.go b/b_test.go"},
		"a foreign loader":       {golang, files{"ui/x.test.js": "require(x)"}, "b/b.go", "b/b_test.go"},
		"a package's tests":      {golang, nil, "a/a_test.go", "a/a_test.go a/more_test.go"},
		"a class":                {files{"src/main/java/A.java": "class A {}", "src/test/java/BTest.java": ""}, nil, "src/main/java/A.java", all},
		"a test's base class": {
			files{"test/ATest.java": "class ATest {}", "test/BTest.java": "class BTest extends ATest {}", "test/CTest.java": "class CTest {}"},
			nil, "test/ATest.java", "test/ATest.java test/BTest.java",
		},
	} {
		s := Affected(t.Context(), treeOf(c.base, c.more), strings.Fields(c.changed))
		got := strings.Join(s.Tests, " ")
		reasons := strings.Join(slices.Collect(maps.Values(s.Unseen)), "")
		if s.Widened+reasons != "" && len(s.Tests) == len(s.All) {
			got = all
		}
		if got != c.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, s.Widened, c.want)
		}
	}
}

func TestAPackageWithoutTestsStillHasToCompile(t *testing.T) {
	tree := treeOf(files{"go.mod": "module m", "a/a.go": "package a", "cmd/main.go": `package main; import "m/a"`, "b/b.go": "package b"})
	if got := strings.Join(Affected(t.Context(), tree, []string{"a/a.go"}).Built, " "); got != "a/a.go cmd/main.go" {
		t.Errorf("got %q", got)
	}
}
