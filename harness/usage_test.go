package harness_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
)

func running(commands ...string) string {
	return fmt.Sprintf("verification: {quick: {commands: [%q]}}\n", strings.Join(commands, " && "))
}

func scripts(plan *harness.Plan) (all string) {
	for _, step := range plan.Recipe.Steps {
		all += step.Script + "\n"
	}
	return all
}

func TestOnlyWhatTheCommandsUseIsPrepared(t *testing.T) {
	files := tree{
		"go.mod": "module a", "tools/go.mod": "module t", "Makefile": "unit:\n\tgo test ./...\nweb:\n\tcd web && npm test\n",
		"web/package.json": `{"scripts": {"test": "odd-runner"}, "dependencies": {"a": "1"}}`, "web/package-lock.json": "{}",
		"theme/package.json": `{"dependencies": {"a": "1"}}`, "theme/package-lock.json": "{}",
		"api/requirements.txt": "odd-linter", "check.sh": "cd api && python -m pytest",
	}.fs()
	const everything = "go.mod tools/go.mod theme/package.json web/package.json api"
	for rules, want := range map[string]string{
		running("make unit"):                                    "go.mod",
		running("make web"):                                     "web/package.json",
		running("npm --prefix theme run x"):                     "theme/package.json",
		running("sh check.sh", "git diff --quiet"):              "api",
		running("cd api", "uv run other"):                       "api",
		running("odd-linter api"):                               "api",
		running("go test -C tools ./..."):                       "go.mod tools/go.mod",
		running("go test ./... --ignore=tools --exclude tools"): "go.mod",
		running("make unit") + "harnesses: [node]":              "go.mod theme/package.json web/package.json",
		running("make unit", "something-else"):                  everything,
		running("$RUNNER"):                                      everything,
		"":                                                      everything,
		"environment: {setup: ['make unit']}":                   everything,
		running("true") + "environment: {setup: [make]}":        "go.mod",
	} {
		var got []string
		all := inputs(compose(t, files, rules))
		for name := range strings.FieldsSeq(everything) {
			if all[name]+all[name+"/.nomarmy-requirements-0.txt"] != "" {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: prepared %q, want %q", rules, got, want)
		}
	}
	if plan := compose(t, files, running("make unit")); len(plan.Recipe.Tools) != 1 || len(plan.Notes) != 2 {
		t.Errorf("got the tools %v and the notes %q", plan.Recipe.Tools, plan.Notes)
	}
}

func TestAProjectBringsThoseThatItReliesOn(t *testing.T) {
	const needy = `{"scripts": {"test": "jest"}, "dependencies": {"common": "file:../common"}}`
	files := tree{
		"package.json": `{"devDependencies": {"jest": "1"}}`, "web/package.json": needy, "common/package.json": `{"dependencies": {"a": "1"}}`,
		"common/package-lock.json": "{}", "requirements.txt": "a", "api/pyproject.toml": "[project]\nname = 'api'",
	}.fs()
	all := inputs(compose(t, files, running("cd web", "npm test", "cd ../api", "pytest")))
	for _, want := range []string{"package.json", "common/package-lock.json", ".nomarmy-requirements-0.txt"} {
		if all[want] == "" {
			t.Errorf("%s is not installed", want)
		}
	}
}

func TestOnlyTheMembersInUseAreInstalledAndSetUp(t *testing.T) {
	member := func(name, more string) string {
		return fmt.Sprintf(`{"name": %q, "scripts": {"test": "vitest", "postinstall": "generate"}%s}`, name, more)
	}
	files := tree{
		"package.json": `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: ['*/*']",
		"p/app/package.json": member("app", `, "dependencies": {"lib": "workspace:*"}`), "p/lib/package.json": member("lib", ""),
		"p/tests/package.json": member("tests", ""), "examples/shop/package.json": member("shop", ""),
	}.fs()
	for command, want := range map[string]string{
		"pnpm --filter app test":        "p/app! p/lib!",
		"cd p/lib && pnpm test":         "p/lib!",
		"pnpm test":                     "p/app? p/lib? p/tests?",
		"pnpm test p/lib/a.test.ts":     "p/app? p/lib! p/tests?",
		"pnpm exec vitest p/lib":        "p/app? p/lib! p/tests?",
		"cd examples/shop && pnpm test": "examples/shop!",
	} {
		plan := compose(t, files, running(command))
		var got []string
		for _, dir := range []string{"examples/shop", "p/app", "p/lib", "p/tests"} {
			setup := strings.Join(plan.Setup, "\n")
			if !strings.Contains(scripts(plan), "--filter ./"+dir) && !strings.Contains(setup, "cd "+dir) {
				continue
			}
			got = append(got, dir+map[bool]string{true: "?", false: "!"}[strings.Contains(setup, "(cd "+dir)])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q, where ? may fail", command, got, want)
		}
	}
}

func TestToolchainsComeFromCondaForgeByVersion(t *testing.T) {
	for want, files := range map[string]tree{
		"nodejs=24":            {"package.json": `{"engines": {"node": ">=18"}}`},
		"nodejs=20":            {"package.json": "{}", ".nvmrc": "lts/iron"},
		"nodejs>=22.0,<22.5":   {"package.json": `{"devEngines": {"runtime": {"name": "node", "version": ">=22 <22.5"}}}`},
		"nodejs=18":            {"package.json": `{"engines": {"node": "18"}, "devEngines": {"packageManager": {"name": "pnpm", "version": "^12.1.0"}}}`},
		"python=3.10 pip":      {"pyproject.toml": "[project]\nrequires-python = '>=3.9,<3.11'"},
		"maven=3.9 openjdk=21": {"pom.xml": "<project><properties><java.version>21</java.version></properties></project>"},
		"gradle=9 openjdk=25":  {"build.gradle.kts": "java { toolchain { languageVersion = JavaLanguageVersion.of(25) } }"},
		"gradle=7 openjdk=17":  {"build.gradle": "", "gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://x.example/gradle-7.6-all.zip`},
		"php>=8.1,<8.4":        {"composer.json": `{"require": {"php": "~8.1|^7"}}`, "composer.lock": `{"packages": [{"require": {"php": ">=8.1 <8.4"}}]}`},
		"dotnet=9":             {"A.csproj": "<Project><PropertyGroup><TargetFrameworks>net48;net9.0</TargetFrameworks></PropertyGroup></Project>"},
		"ruby=3.2 c-compiler cxx-compiler make pkg-config": {"Gemfile": "ruby '~> 3.2.1'"},
		"rust>=1.80,<1.81 c-compiler":                      {"Cargo.toml": "", "rust-toolchain": "1.80.1"},
	} {
		if got := compose(t, files.fs(), "").Recipe.Tools[0].Conda; got != want {
			t.Errorf("%v: got %q, want %q", files, got, want)
		}
	}
}

func TestTheContractNamesAPythonForProjectsThatDoNot(t *testing.T) {
	for want, files := range map[string]tree{
		"python=3.12 pip": {"requirements.txt": "a"},
		"python=3.9 pip":  {"requirements.txt": "a", ".python-version": "3.9"},
	} {
		if got := compose(t, files.fs(), "environment: {python: {version: '3.12'}}").Recipe.Tools[0].Conda; got != want {
			t.Errorf("%v: got %q, want %q", files, got, want)
		}
	}
}

func TestAMavenThatTheBuildWouldRefuseIsPassedOver(t *testing.T) {
	enforced := func(allowed string) tree {
		return tree{"pom.xml": `<project><properties><least>3.9.9</least></properties><build><plugins><plugin><executions><execution>
<configuration><rules><requireMavenVersion><version>` + allowed + `</version></requireMavenVersion></rules></configuration>
</execution></executions></plugin></plugins></build></project>`}
	}
	wrapped := tree{"pom.xml": "<project/>", ".mvn/wrapper/maven-wrapper.properties": "distributionUrl=https://x.example/apache-maven-3.9.11-bin.zip"}
	for _, test := range []struct {
		files tree
		has   string
		fits  bool
	}{
		{tree{"pom.xml": "<project/>"}, "3.6.3", true},
		{enforced("${least}"), "3.9.6", false},
		{enforced("${least}"), "3.9.10", true},
		{enforced("[3.8.1,4)"), "3.8.1", true},
		{enforced("[${least},)"), "3.8.7", false},
		{wrapped, "3.8.7", false},
		{wrapped, "3.9.2", true},
	} {
		script := `mvn() { echo "Apache Maven ` + test.has + ` (abc)"; }; javac() { echo javac 17.0.1; }; `
		check := compose(t, test.files.fs(), "").Recipe.Tools[0].Check
		if err := exec.CommandContext(t.Context(), "sh", "-c", script+check).Run(); (err == nil) != test.fits {
			t.Errorf("%v with Maven %s: %v", test.files, test.has, err)
		}
	}
}

func TestGradleKeepsTheProjectsOptionsForItsJVM(t *testing.T) {
	const own = "org.gradle.jvmargs : -Xmx3g \\\n   -Dpath=a\\\\b\\nEND\n"
	for want, files := range map[string]tree{
		"-XX:TieredStopAtLevel=1 -Xms256m -Xmx512m -XX:MaxMetaspaceSize=384m": {"build.gradle": ""},
		`-XX:TieredStopAtLevel=1 -Xmx3g -Dpath=a\\b\nEND`:                     {"settings.gradle": "", "app/build.gradle": "", "gradle.properties": own},
		"": {"build.gradle": "", "tool/settings.gradle": "", "tool/gradle.properties": own},
	} {
		_, rest, _ := strings.Cut(scripts(compose(t, files.fs(), "")), "org.gradle.jvmargs = ")
		if got, _, _ := strings.Cut(rest, "\n"); got != want {
			t.Errorf("%v: got %q, want %q", files, got, want)
		}
	}
}

func TestANewVersionOfTheProjectInstallsNothing(t *testing.T) {
	for same, cases := range map[bool][]tree{
		true: {
			{"package.json": `{"name": "a", "version": "V", "dependencies": {"b": "1"}}`,
				"package-lock.json": `{"name": "a", "version": "V", "packages": {"": {"version": "V", "dependencies": {}}}}`},
			{"package.json": `{"dependencies": {"a": "workspace:*"}}`, "pnpm-workspace.yaml": "packages: [a]",
				"a/package.json": `{"name": "a", "version": "V"}`},
			{"pyproject.toml": "[project]\nname = 'My_A'\nversion = 'V'\n",
				"uv.lock": "[[package]]\nname = \"my-a\"\nversion = \"V\"\nsource = { editable = \".\" }\n"},
			{"pom.xml": "<project><artifactId>a</artifactId><version>V</version></project>"}, {"build.gradle": "", "gradle.properties": "version=V\n"},
			{"Cargo.toml": "[package]\nname = 'a'\nversion = 'V'\n", "Cargo.lock": "[[package]]\nname = \"a\"\nversion = \"V\"\n"},
		},
		false: {
			{"build.gradle": `api "a:b:$version"`, "gradle.properties": "version=V\n"},
			{"pom.xml": "<project><version>V</version><parent><artifactId>other</artifactId><version>V</version></parent></project>"},
			{"package.json": `{"version": "1.0.0", "dependencies": {"b": "1"}}`, "package-lock.json": `{"packages": {"node_modules/b": {"version": "V"}}}`},
			{"package.json": `{"dependencies": {"a": "^1"}}`, "pnpm-workspace.yaml": "packages: [a]", "a/package.json": `{"name": "a", "version": "V"}`},
			{"Cargo.toml": "[package]\nname = 'a'\n[dependencies.b]\nversion = 'V'\n", "Cargo.lock": ""},
			{"Cargo.toml": "[package]\nname = 'a'\n", "Cargo.lock": "[[package]]\nname = \"a\"\nversion = \"V\"\nsource = \"registry\"\n"},
		},
	} {
		for _, files := range cases {
			key := func(version string) string {
				released := tree{}
				for name, text := range files {
					released[name] = strings.ReplaceAll(text, "V", version)
				}
				return compose(t, released.fs(), "").Recipe.Key()
			}
			if (key("1.0.0") == key("1.1.0")) != same {
				t.Errorf("%v: want the same install: %v", files, same)
			}
		}
	}
}

func TestTheWarmUpCompilesOnlyWhatTheCommandsDo(t *testing.T) {
	files := tree{"go.mod": "module a", "Cargo.toml": "[package]", "requirements.txt": "a", "tests/unit/test_a.py": "", "src/a.py": ""}.fs()
	for command, want := range map[string]string{
		"go test -race -run X -count 2 -tags e2e ./a/...": "-exec=true -race -tags=e2e ./a/... ./nomarmy_warm;",
		"go test $NOMARMY_AFFECTED_TEST_FILES":            "-exec=true ./... ./nomarmy_warm;",
		"cargo test -p a --features x -- --nocapture":     "cargo test -p a --features x --no-run",
		"pytest -x --cov src tests/unit/test_a.py::one":   "--collect-only -qq tests/unit/test_a.py)",
	} {
		if got := strings.Join(compose(t, files, running(command)).Warm, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: %q is not in\n%s", command, want, got)
		}
	}
}

func TestAUsersOwnInstallSeesItsFiles(t *testing.T) {
	files := tree{"mix.exs": "a", "apps/x/mix.lock": "b", "lib/a.ex": "c", "zig.zon": "d", "extra.txt": "e"}.fs()
	catalogue := harness.Builtin()
	for _, h := range []harness.Harness{
		{Name: "zig", Detect: []harness.Sign{{File: "*.zon"}}, Install: []config.Install{{Run: "zig build --fetch"}}},
		{Name: "root", Detect: []harness.Sign{{File: "extra.txt"}}, Image: harness.Image{Run: []string{"cat extra.txt"}}},
	} {
		if err := catalogue.Add(h); err != nil {
			t.Fatal(err)
		}
	}
	plan, err := catalogue.Compose(files, contract(t, "environment: {install: [{files: ['**/mix.*'], tools: [elixir=1.17], run: mix deps.get}]}"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(tree{"mix.exs": "a", "apps/x/mix.lock": "b", "zig.zon": "d", "extra.txt": "e"}, inputs(plan)); diff != "" {
		t.Error(diff)
	}
	if last := plan.Recipe.Steps[2]; last.Root || !strings.HasSuffix(last.Script, "mix deps.get") || plan.Recipe.Tools[0].Conda != "elixir=1.17" {
		t.Errorf("got %+v", plan.Recipe)
	}
	if err := catalogue.Add(harness.Harness{Name: "out", Install: []config.Install{{Files: []string{"../x"}, Run: "x"}}}); err == nil {
		t.Error("a file outside the repository was accepted")
	}
}
