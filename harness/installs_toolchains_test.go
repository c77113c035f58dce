//go:build installs && linux

package harness_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/local"
	"github.com/nomarmy/nomarmy/sandbox/sandboxtest"
)

// serve is a registry of the files in dir.
func serve(t *testing.T, dir string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server.URL
}

func write(t *testing.T, dir string, files tree) {
	if err := os.CopyFS(dir, files.fs()); err != nil {
		t.Fatal(err)
	}
}

func zipped(t *testing.T, files tree) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	if err := archive.AddFS(files.fs()); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

// toolchainBackend keeps what it fetches from conda-forge in $NOMARMY_TEST_CACHE, if that is set.
func toolchainBackend(t *testing.T) sandbox.Backend {
	return local.New(local.Options{CacheDir: cmp.Or(os.Getenv("NOMARMY_TEST_CACHE"), t.TempDir())})
}

func TestInstallWithBundlerFromAMirror(t *testing.T) {
	registry := layOut(t, tree{
		"half.gemspec": `Gem::Specification.new { |s| s.name = "half"; s.version = "1.0.0"; s.summary = "x"; s.authors = ["x"]; ` +
			`s.files = ["lib/half.rb"] }`,
		"lib/half.rb": "HALF = 0.5",
	})
	generate(t, registry, `mkdir -p gems quick/Marshal.4.8; gem build -q half.gemspec -o gems/half-1.0.0.gem; ruby -rzlib -rrubygems/package -e '
		spec = Gem::Package.new("gems/half-1.0.0.gem").spec
		File.binwrite("quick/Marshal.4.8/half-1.0.0.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
		File.binwrite("specs.4.8.gz", Zlib.gzip(Marshal.dump([["half", spec.version, "ruby"]])))
		File.binwrite("prerelease_specs.4.8.gz", Zlib.gzip(Marshal.dump([])))'`)
	address := serve(t, registry)
	t.Setenv("BUNDLE_MIRROR__ALL", address)
	sample{source: "lib/answer.rb", commands: []string{"bundle exec ruby test/answer_test.rb"}, files: tree{
		// No Ruby has this patch level.
		"Gemfile":               "source '" + address + "/moved'\nruby '3.3.99'\ngemspec\n",
		"lib/answer/version.rb": "VERSION = '1.0.0'",
		"answer.gemspec": "require_relative 'lib/answer/version'\n" +
			"Gem::Specification.new do |s|\n s.name = 'answer'\n s.version = VERSION\n s.summary = 'x'\n s.authors = ['x']\n s.add_dependency 'half'\nend",
		"lib/answer.rb":       "require 'half'\nVALUE = 42",
		"test/answer_test.rb": "require 'answer'\nabort VALUE.to_s unless VALUE * HALF == 21",
	}}.prove(t, toolchainBackend(t))
}

func TestInstallWithComposerFromAMirror(t *testing.T) {
	if _, err := exec.LookPath("composer"); err != nil {
		t.Fatal("this test needs Debian's composer package")
	}
	registry := t.TempDir()
	address := serve(t, registry)
	write(t, registry, tree{
		"half.zip": zipped(t, tree{"half.php": "<?php const HALF = 0.5;", "composer.json": "{}"}),
		"packages.json": fmt.Sprintf(`{"packages": {"x/half": {"1.0.0": {"name": "x/half", "version": "1.0.0", "autoload": {"files": ["half.php"]},
			"dist": {"type": "zip", "url": "%s/half.zip"}}}}}`, address),
		"home/config.json": fmt.Sprintf(`{"repositories": {"packagist.org": {"type": "composer", "url": %q}}}`, address),
	})
	t.Setenv("COMPOSER_HOME", filepath.Join(registry, "home"))
	sample{source: "src/Answer.php", commands: []string{"composer test"}, files: tree{
		"composer.json": `{"require": {"php": "~8.1", "ext-absent": "*"}, "require-dev": {"x/half": "1.0.0"}, "autoload": {"classmap": ["src"]},
			"scripts": {"test": "@php check.php"}}`,
		// The repository has committed its packages for production.
		"vendor/composer/installed.json": `{"packages": [], "dev": false}`,
		"src/Answer.php":                 "<?php class Answer { const VALUE = 42; }",
		"check.php":                      "<?php require 'vendor/autoload.php'; echo Answer::VALUE; exit(Answer::VALUE * HALF == 21 ? 0 : 1);",
	}}.prove(t, toolchainBackend(t))
}

func TestInstallWithNuGetFromAFeed(t *testing.T) {
	registry := t.TempDir()
	address := serve(t, registry)
	write(t, registry, tree{
		"index.json":      fmt.Sprintf(`{"version": "3.0.0", "resources": [{"@id": "%s/", "@type": "PackageBaseAddress/3.0.0"}]}`, address),
		"half/index.json": `{"versions": ["1.0.0"]}`,
		"half/1.0.0/half.1.0.0.nupkg": zipped(t, tree{
			"Half.nuspec": "<package><metadata><id>Half</id><version>1.0.0</version><authors>x</authors>" +
				"<description>x</description></metadata></package>",
			"build/Half.targets": `<Project><ItemGroup><Compile Include="$(MSBuildThisFileDirectory)Half.cs"/></ItemGroup></Project>`,
			"build/Half.cs":      "static class Part { public const double Half = 0.5; }",
		}),
		"home/.nuget/NuGet/NuGet.Config": fmt.Sprintf(`<configuration><packageSources>`+
			`<add key="own" value="%s/index.json"/></packageSources></configuration>`, address),
	})
	t.Setenv("HOME", filepath.Join(registry, "home"))
	sample{source: "app/Answer.cs", commands: []string{"dotnet run --project app"}, files: tree{
		"global.json": `{"sdk": {"version": "8.0.100", "rollForward": "disable"}}`,
		"app/App.csproj": `<Project Sdk="Microsoft.NET.Sdk">
			<PropertyGroup><TargetFramework>net8.0</TargetFramework><OutputType>Exe</OutputType></PropertyGroup>
			<ItemGroup><PackageReference Include="Half" Version="1.0.0"/></ItemGroup></Project>`,
		"app/Answer.cs":  "static class Answer { public const int Value = 42; }",
		"app/Program.cs": "System.Console.WriteLine(Answer.Value); return Answer.Value * Part.Half == 21 ? 0 : 1;",
	}}.prove(t, toolchainBackend(t))
}

func TestInstallWithGradlesWrapper(t *testing.T) {
	t.Parallel()
	const test = "public class AnswerTest { @org.junit.Test public void value() { org.junit.Assert.assertEquals(42, Answer.value()); } }"
	sample{source: "lib/src/main/java/Answer.java", files: tree{
		"settings.gradle": "include 'lib'", "VERSION": "1.0",
		"build.gradle": `subprojects { apply plugin: 'java'; version = rootProject.file('VERSION').text; repositories { mavenCentral() }
			dependencies { testImplementation 'junit:junit:4.13.2' }; test.testLogging.exceptionFormat = 'full' }`,
		"gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\://gradle.invalid/gradle-9.1.0-bin.zip`,
		"lib/src/main/java/Answer.java":            "class Answer { static int value() { return 42; } }",
		"lib/src/test/java/AnswerTest.java":        test,
	}, commands: []string{strings.Join([]string{
		// Gradle writes the wrapper's script and jar itself, so that this repository need hold neither.
		"gradle -q wrapper --no-validate-url --gradle-distribution-url https://gradle.invalid/gradle-9.1.0-bin.zip",
		"./gradlew test --console=plain >log; status=$?; cat log; [ $status = 0 ]",
		"grep -q 'compileJava UP-TO-DATE' log", "ls lib/build/test-results/test/*.xml",
	}, " && ")}}.prove(t, toolchainBackend(t))
}

func TestInstallTakesTheLastOneAndDropsWhatWasRemoved(t *testing.T) {
	t.Parallel()
	backend := localBackend(t)
	for _, step := range []struct{ requirements, check string }{
		{"python-dateutil==2.9.0.post0\nidna==3.10", "python -c 'import dateutil, six, idna'"},
		// No installer writes this file, so only a carried environment has it.
		{"idna==3.7", `python -c 'import idna; assert idna.__version__ == "3.7"' && ! python -c 'import six' && ! python -c 'import dateutil' &&
			test -e "$NOMARMY_DEPS/python/0/first" && pytest --version`},
	} {
		dir := layOut(t, tree{"requirements.txt": step.requirements})
		plan := compose(t, os.DirFS(dir), "")
		plan.Recipe.Repository, plan.Recipe.Trusted = "repository", true
		if strings.Contains(step.requirements, "dateutil") {
			plan.Recipe.Steps[0].Script += "\ntouch \"$home/first\""
		}
		env, err := backend.Prepare(t.Context(), plan.Recipe)
		if err != nil || len(env.Build().Failures) > 0 {
			t.Fatal(err, env)
		}
		mustPass(t, start(t, plan, env, dir, nil), step.check)
	}
}

func TestInstallOfJestsCacheNeverOutlivesItsTransform(t *testing.T) {
	t.Parallel()
	const transform = `module.exports = {process: (code) => ({code: code.replace("ANSWER", require("./answer"))})}`
	dir := layOut(t, tree{
		"package.json":       `{"devDependencies": {"jest": "29.7.0"}, "scripts": {"test": "jest"}}`,
		"jest.config.js":     `module.exports = {transform: {"test.js$": "<rootDir>/tools/transform.js"}}`,
		"tools/transform.js": transform, "tools/answer.js": "module.exports = 42", "a.test.js": `test("a", () => expect(ANSWER).toBe(42))`,
	})
	plan, env := prepare(t, localBackend(t), dir, "npm test")
	mustPass(t, start(t, plan, env, dir, nil), `grep -rq 'expect(42)' /tmp/jest_*/`, "npm test")
	mustPass(t, start(t, plan, env, dir, []sandbox.File{sandboxtest.Text("tools/answer.js", "module.exports = 41")}), "! npm test")
}

func TestInstallOfTheContractsOwn(t *testing.T) {
	t.Parallel()
	dir := layOut(t, tree{"deps.txt": "42", "source.txt": ""})
	plan := compose(t, os.DirFS(dir), `environment: {install: [{files: [deps.txt], run: "test ! -e source.txt && cp deps.txt $NOMARMY_DEPS/got"}]}`)
	env, err := localBackend(t).Prepare(t.Context(), plan.Recipe)
	if err != nil {
		t.Fatal(err)
	}
	mustPass(t, start(t, plan, env, dir, nil), `grep 42 "$NOMARMY_DEPS/got"`)
}

func TestInstallOfMavensModulesKeepsOnlyUnchangedClasses(t *testing.T) {
	t.Parallel()
	pom := func(name, more string) string {
		return `<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>` + name + `</artifactId><version>1.5</version>
			<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>` + more + "</project>"
	}
	dir := layOut(t, tree{
		"pom.xml": pom("all", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"), "a/pom.xml": pom("a", ""),
		"b/pom.xml": pom("b",
			"<dependencies><dependency><groupId>x</groupId><artifactId>a</artifactId><version>1.5</version></dependency></dependencies>"),
		"a/src/main/java/A.java": "public class A { public static final int VALUE = 42; }", "b/src/main/java/B.java": "class B { int v = A.VALUE; }",
	})
	plan, env := prepare(t, localBackend(t), dir, "mvn test")
	for edited, check := range map[string]string{
		"b/src/main/java/B.java": "test -e a/target/classes/A.class && test ! -e b/target",
		"a/src/main/java/A.java": "test ! -e a/target && test ! -e b/target",
	} {
		mustPass(t, start(t, plan, env, dir, []sandbox.File{sandboxtest.Text(edited, "")}), check)
	}
}
