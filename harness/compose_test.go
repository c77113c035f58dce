package harness_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/nomarmy/nomarmy/harness"
)

func compose(t testing.TB, files fs.FS, rules string) *harness.Plan {
	t.Helper()
	plan, err := harness.Builtin().Compose(files, contract(t, rules))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func inputs(plan *harness.Plan) tree {
	all := tree{}
	for _, file := range plan.Recipe.Inputs {
		all[file.Path] = string(file.Data)
	}
	return all
}

func monorepo() tree {
	return tree{
		"api/go.mod": "module api\nreplace lib => ../testdata/lib\n", "api/go.sum": "", "testdata/lib/go.mod": "module lib\n", "api/main_test.go": "",
		"web/package.json": `{"scripts": {"test": "vitest"}}`, "web/pnpm-lock.yaml": "lockfileVersion: '6.0'", "web/.npmrc": "",
		"web/pnpm-workspace.yaml": "packages: ['apps/*', '!apps/old']", "web/apps/a/package.json": "{}", "web/apps/old/package.json": "{}",
		"web/index.js":      "",
		"ml/pyproject.toml": "[project]\nname = 'ml'", "ml/uv.lock": "", "ml/test_ml.py": "",
		"core/Cargo.toml": "[workspace]\nmembers = ['crates/*']", "core/Cargo.lock": "", "core/crates/a/Cargo.toml": "[package]",
		"core/crates/a/src/lib.rs": "",
		"jvm/pom.xml":              "", "jvm/part/pom.xml": "", "jvm/part/src/test/resources/pom.xml": "", "jvm/part/src/A.java": "",
	}
}

// sourcesUnread fails the test that opens a source file.
type sourcesUnread struct {
	fstest.MapFS
	t *testing.T
}

func (f sourcesUnread) Open(name string) (fs.File, error) {
	if slices.Contains([]string{".go", ".js", ".py", ".rs", ".java"}, filepath.Ext(name)) {
		f.t.Errorf("%s was read", name)
	}
	return f.MapFS.Open(name)
}

func TestOnlyDependencyFilesMakeTheKey(t *testing.T) {
	plan := compose(t, sourcesUnread{monorepo().fs(), t}, "")
	want := strings.Fields(`api/go.mod api/go.sum core/Cargo.lock core/Cargo.toml core/crates/a/Cargo.toml jvm/part/pom.xml jvm/pom.xml
		ml/pyproject.toml ml/uv.lock testdata/lib/go.mod web/.npmrc web/apps/a/package.json web/package.json web/pnpm-lock.yaml web/pnpm-workspace.yaml`)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(inputs(plan)))); diff != "" {
		t.Error(diff)
	}
	key := func(edit tree) string { return compose(t, monorepo().with(edit).fs(), "").Recipe.Key() }
	for _, edit := range []tree{
		{"api/main_test.go": "x", "web/index.js": "x", "ml/src/new.py": "", "core/crates/a/tests/new.rs": "", "core/crates/a/src/main.rs": ""},
		{"web/package.json": `{"scripts": {"test": "jest", "postinstall": "node x"}}`},
	} {
		if key(edit) != plan.Recipe.Key() {
			t.Errorf("%v changed the key", edit)
		}
	}
	for _, lock := range []string{"api/go.sum", "core/Cargo.lock", "ml/uv.lock", "web/pnpm-lock.yaml"} {
		if key(tree{lock: monorepo()[lock] + "\n"}) == plan.Recipe.Key() {
			t.Errorf("%s did not change the key", lock)
		}
	}
}

func TestProfiles(t *testing.T) {
	for _, test := range []struct {
		files tree
		want  string
	}{
		{tree{"README.md": ""}, ""},
		{monorepo(), "go: cd api && go test ./...|java: cd jvm && mvn --batch-mode --offline test|node: cd web && pnpm test|" +
			"python: cd ml && python -m pytest|" +
			"quick: cd api && go test ./...; cd jvm && mvn --batch-mode --offline test; cd web && pnpm test; cd ml && python -m pytest; " +
			"cd core && cargo test --workspace|" +
			"rust: cd core && cargo test --workspace"},
		{tree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{tree{"package.json": "\ufeff" + `{"workspaces": {"packages": ["p/*"]}}`, "bun.lock": "", "p/a/package.json": `{"scripts": {"test": "x"}}`},
			"quick: cd p/a && bun run test"},
		{tree{"package.json": `{"devDependencies": {"@playwright/test": "1"}, "scripts": {"test": "playwright test"}}`}, "browser: npx playwright test"},
		{tree{"manage.py": "", "requirements.txt": "Django", "shop/tests.py": ""}, "quick: python manage.py test"},
		{tree{"setup.py": "setup()", "test_a.py": "", "b/setup.py": "setup()", "b/test_b.py": ""},
			"quick: python -m pytest --ignore=b; cd b && . .venv/bin/activate && python -m pytest"},
		{tree{"manage.py": "import flask", "requirements.txt": "Flask", "tests/test_a.py": ""}, "quick: python -m pytest"},
		{tree{"package.json": `{"workspaces": ["ui"], "scripts": {"test": "npm test -w ui"}}`,
			"ui/package.json": `{"scripts": {"test": "bunx playwright test"}}`}, ""},
		{tree{"settings.gradle": "", "app/build.gradle": ""}, "quick: gradle test"},
		{tree{"Gemfile": "", "spec/a_spec.rb": ""}, "quick: bundle exec rspec"},
		{tree{"Gemfile": "", "config/application.rb": "", "test/a_test.rb": ""}, "quick: bundle exec rails test"},
		{tree{"composer.json": "{}", "phpunit.xml.dist": ""}, "quick: vendor/bin/phpunit --log-junit junit.xml"},
		{tree{"src/A/A.csproj": "", "tests/A.Tests/A.Tests.csproj": ""}, "quick: dotnet test tests/A.Tests/A.Tests.csproj"},
		{tree{"-a $b/go.mod": ""}, "quick: cd './-a $b' && go test ./..."},
	} {
		profiles, err := harness.Builtin().Profiles(test.files.fs(), nil)
		var got []string
		for _, name := range slices.Sorted(maps.Keys(profiles)) {
			got = append(got, name+": "+strings.Join(profiles[name].Commands, "; "))
		}
		if diff := cmp.Diff(test.want, strings.Join(got, "|")); err != nil || diff != "" {
			t.Errorf("%v: %v\n%s", test.files, err, diff)
		}
	}
}

func TestPythonRequirements(t *testing.T) {
	for _, test := range []struct {
		files       tree
		rules, want string
	}{
		{tree{"requirements.txt": "\ufeff-r more/a.txt\r\n-e .[x]\r\nb==1 \\\r\n --hash=h # why\r\n", "more/a.txt": "-r ../requirements.txt\na",
			"pyproject.toml": "[project]\nname = 'p'\noptional-dependencies.x = ['c']"}, "", "a|c|b==1   --hash=h"},
		{tree{"pyproject.toml": "[project]\nname = 'My_P'\ndependencies = ['a']\noptional-dependencies = {test = ['my-p[x]'], x = ['b'], docs = ['no']}\n" +
			"[dependency-groups]\ngpu = [{include-group = 'g'}]\ng = ['c', {include-group = 'gpu'}]"}, "environment: {python: {groups: [gpu]}}", "a|c|b"},
		{tree{"setup.py": "needs = ['a>=1', # 'no'\n \"b[x]\"]\nsetup(install_requires=needs, extras_require={'test': ['c'], " +
			"'docs': ['no']}, tests_require=read('no'))"}, "", "a>=1|b[x]|c"},
		{tree{"setup.py": "", "setup.cfg": "[options]\ninstall_requires =\n  a\n", "tox.ini": "[testenv]\ndeps =\n  b\n  py38: no\n"}, "", "a|b"},
		{tree{"requirements.txt": "no", "lambda/requirements.txt": "a"}, "environment: {python: {requirements: [lambda/requirements.txt]}}", "a"},
	} {
		all := inputs(compose(t, test.files.fs(), test.rules))
		if got := strings.ReplaceAll(strings.TrimSpace(all[".nomarmy-requirements-0.txt"]), "\n", "|"); got != test.want {
			t.Errorf("%v: got %q, want %q", test.files, got, test.want)
		}
	}
}

func TestToolchainChecks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the checks are shell scripts")
	}
	bin := t.TempDir()
	for name, prints := range map[string]string{"node": "20.11.1", "npm": "", "python3": "3011 /bin/true", "go": "go version go1.19.4 linux/amd64"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho "+prints), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	engines := func(text string) tree { return tree{"package.json": `{"engines": {"node": "` + text + `"}}`} }
	python := func(text string) tree { return tree{"pyproject.toml": "[project]\nrequires-python = '" + text + "'"} }
	for fits, cases := range map[bool][]tree{
		true: {
			engines(">= 18"), engines("^18.19.0 || ^20.11.1"), engines("nonsense"), engines(">=18").with(tree{".nvmrc": "v20.3.0\r\n"}),
			engines("").with(tree{".nvmrc": "lts/*"}),
			python(">=3.9, <4"), python("~=3.10"), python(">3.11"), python("==3.11.*"), python(">=3.8,!=3.11.1"), {"go.mod": "go 1.19"},
		},
		false: {
			{"package.json": `{"packageManager": "pnpm@11.3.0"}`}, engines(">=20.12"), engines(">=18").with(tree{".nvmrc": "lts/jod"}),
			engines("").with(tree{".tool-versions": "ruby 3\nnodejs 18.1.0"}),
			python("~=3.7.1"), python("<3.8"), python(">=3.6").with(tree{".python-version": "3.7"}), {"go.mod": "go 1.24.0"},
		},
	} {
		for _, files := range cases {
			check := exec.CommandContext(t.Context(), "sh", "-c", compose(t, files.fs(), "").Recipe.Tools[0].Check)
			check.Env = []string{"PATH=" + bin + ":/usr/bin:/bin"}
			if output, err := check.CombinedOutput(); (err == nil) != fits {
				t.Errorf("%v: got %v, want a fit: %v\n%s", files, err, fits, output)
			}
		}
	}
}

func TestLifecycleScripts(t *testing.T) {
	files := tree{
		"package.json": `{"workspaces": ["*"], "scripts": {"preinstall": "npx only-allow npm", "prepare": "husky || true", ` +
			`"postinstall": "patch-package"}}`,
		"app/package.json": `{"name": "app", "dependencies": {"lib": "*"}, "scripts": {"prepare": "husky && tsc"}}`,
		"lib/package.json": `{"name": "lib", "scripts": {"prepare": "tsc"}}`,
	}.fs()
	const run = "npm run --ignore-scripts "
	want := []string{"cd lib && " + run + "prepare", "cd app && " + run + "prepare", run + "postinstall"}
	if diff := cmp.Diff(want, compose(t, files, running("cd app", "node x")).Setup); diff != "" {
		t.Error(diff)
	}
	if plan := compose(t, files, "environment: {node: {install: false}}"); len(plan.Recipe.Steps)+len(plan.Setup) > 0 || len(plan.Notes) != 1 {
		t.Errorf("with no install, got %+v", plan)
	}
}

func TestAContractCannotBringBackCachedResults(t *testing.T) {
	if got := compose(t, tree{"go.mod": ""}.fs(), "environment: {env: {GOFLAGS: -tags=x}}").Env["GOFLAGS"]; got != "-tags=x -count=1" {
		t.Errorf("got %q", got)
	}
}

func TestSymlinksStayInTheTree(t *testing.T) {
	outside, dir := filepath.Join(t.TempDir(), "private"), t.TempDir()
	for file, text := range map[string]string{outside: "secret", filepath.Join(dir, "real"): "module a"} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"go.mod": "real", "go.sum": outside, "go.work": "go.work"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	if diff := cmp.Diff(tree{"go.mod": "module a", "go.sum": "", "go.work": ""}, inputs(compose(t, os.DirFS(dir), ""))); diff != "" {
		t.Error(diff)
	}
}

// FuzzManifests wants any content in any dependency file to give the same plan twice, in scripts that parse.
func FuzzManifests(f *testing.F) {
	names := strings.Fields(`package.json yarn.lock pnpm-workspace.yaml .nvmrc pyproject.toml poetry.lock setup.py setup.cfg tox.ini
		requirements.txt .python-version go.mod go.work Cargo.toml rust-toolchain pom.xml
		build.gradle gradle/wrapper/gradle-wrapper.properties Gemfile .ruby-version composer.json a.csproj global.json pylock.toml`)
	for _, seed := range []string{
		"", "'$(x", `{"packageManager": "pnpm@'", "workspaces": ["["], "dependencies": {"'": "file:.", "@playwright/test": "1"}, "bin": {"'": "'"}}`,
		"[project]\nname = \"'\"\n[tool.poetry.dependencies]\n[package]\n[[bin]]\nname = \"'\"", "install_requires=[('", "-r '\n-e .[", "use ../..\ngo 1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := tree{}
		for _, name := range names {
			files[name] = text
		}
		plan := compose(t, files.fs(), "")
		if diff := cmp.Diff(plan, compose(t, files.fs(), "")); diff != "" {
			t.Error(diff)
		}
		scripts := slices.Concat(plan.Setup, plan.Warm)
		for _, step := range plan.Recipe.Steps {
			scripts = append(scripts, step.Script)
		}
		for _, tool := range plan.Recipe.Tools {
			scripts = append(scripts, tool.Check, tool.Install)
		}
		for _, script := range scripts {
			if _, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(strings.ToValidUTF8(script, "?")), ""); err != nil {
				t.Errorf("%v in\n%s", err, script)
			}
		}
	})
}
