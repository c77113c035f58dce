package project_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/nomarmy/nomarmy/internal/project"
)

// declaredIn writes each dependency as name, =package, @folder, and + for tests or ! for an override.
func declaredIn(m project.Manifest) string {
	var words []string
	for _, d := range m.Dependencies {
		word := d.Name
		for _, part := range []struct {
			text string
			has  bool
		}{{"=" + d.Package, d.Package != ""}, {"@" + d.Dir, d.Dir != ""}, {"+", d.Dev}, {"!", d.Override}} {
			if part.has {
				word += part.text
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestEveryFormatDeclaresItsDependenciesHoweverItWasSaved(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"app/package.json", `{"Dependencies": {"no": "1"}, "dependencies": {"a": "npm:b@1", "c": "file:../c"}, "devDependencies": {"d": "1"},
			"overrides": {"e": {"f": "2"}}, "scripts": 3}`, "a=b c@c d+ f!"},
		{"package-lock.json", `{"packages": {"": {}, "node_modules/a/node_modules/@s/b": {"version": "1"}}}`, "@s/b"},
		{"pnpm-lock.yaml", "packages:\n  /@s/a/1.0.0_b@2: {}\n  c@1.0.0: {}\n", "@s/a c"},
		{"yarn.lock", "# note\n\"a@^1\", \"b@npm:c@1\":\n  version \"1\"\n\"d@npm:^2\":\n  version: 2\n", "a b=c d"},
		{"bun.lock", "{\"packages\": {\n// note\n\"a\": [\"a@1.0.0\", \"\", {},],},}", "a"},
		{"pyproject.toml", "[project]\ndependencies = ['Flask[async]>=3']\n[dependency-groups]\ntest = ['pytest']\n[tool.uv.sources]\nx = {path = 'x'}\n",
			"Flask pytest+ x@x!"},
		{"pyproject.toml", "[tool.poetry.dependencies]\npython = '^3'\nhttpx = '1'\n", "httpx"},
		{"setup.cfg", "[options]\ninstall_requires =\n  attrs>=1\n", "attrs"},
		{"setup.py", "needs = ['six']\nsetup(install_requires=needs)\n", "six setuptools+"},
		{"requirements/dev.txt", "-r base.txt\n# no\na==1 \\\n --hash=x\n-e git+https://x.example/y#egg=b\n./c\n", "a b"},
		{"Pipfile", "[packages]\na = '*'\n[dev-packages]\nb = {version = '1'}\n", "a b+"},
		{"Pipfile.lock", `{"default": {"a": {}}}`, "a"},
		{"uv.lock", "[[package]]\nname = 'a'\nsource = {editable = 'libs/a'}\n", "a@libs/a"},
		{"pylock.dev.toml", "[[packages]]\nname = 'a'\n[[packages]]\nname = 'b'\ndirectory = {path = '.'}\n", "a b@."},
		{"go.mod", "module m\nrequire a.example/b v1.0.0\nreplace a.example/b => ./b\n", "a.example/b a.example/b@b!"},
		{"go.sum", "a.example/b v1.0.0 h1:x\na.example/c v1.0.0/go.mod h1:y\n", "a.example/b"},
		{"Cargo.toml", "[dependencies]\na = {package = 'b', version = '1'}\n[target.'cfg(unix)'.dev-dependencies]\nc = '1'\n" +
			"[patch.crates-io.d]\npath = 'd'\n",
			"a=b c+ d@d!"},
		{"Cargo.lock", "[[package]]\nname = 'a'\n", "a"},
		{"pom.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><project><properties><g>org.a</g></properties><dependencies><dependency>
			<groupId>${g}</groupId><artifactId>b</artifactId><scope>test</scope></dependency></dependencies></project>`, "org.a:b+"},
		{"build.gradle.kts", "dependencies {\n// api(\"n:o:1\")\napi(\"a:b:$v\")\ntestImplementation group: 'c', name: 'd'\n}", "a:b c:d+"},
		{"gradle/libs.versions.toml", "[libraries]\nx = 'a:b:1'\ny = {module = 'c:d', version.ref = 'v'}\n", "a:b c:d"},
		{"Gemfile", "gem 'a', '~> 1',\n  :path => 'v/a' # gem 'no'\ngroup :test do\n  if x\n  end\n  gem \"b\"\nend\ngem 'c' if y == 'z'\n", "a@v/a b+ c"},
		{"x.gemspec", "Gem::Specification.new do |s|\n  s.add_dependency('a')\n  s.add_development_dependency 'b'\nend\n", "a b+"},
		{"Gemfile.lock", "PATH\n  remote: .\n  specs:\n    x (1)\n      a (>= 1)\n\nGEM\n  specs:\n    a (1.2)\n\nDEPENDENCIES\n  x!\n", "x@. a"},
		{"composer.json", `{"require": {"php": "^8", "a/b": "1"}, "require-dev": {"c/d": "1"}}`, "a/b c/d+"},
		{"composer.lock", `{"packages": [{"name": "a/b"}]}`, "a/b"},
		{"t/T.csproj", `<Project><ItemGroup><PackageReference Include="xunit"/><ProjectReference Include="..\s\S.csproj"/></ItemGroup></Project>`,
			"xunit S@s"},
		{"packages.lock.json", `{"dependencies": {"net8.0": {"A": {"resolved": "1"}}}}`, "A"},
	} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.text)
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n"), wide} {
			m, err := project.ParseManifest(c.file, []byte(text))
			if got := declaredIn(m); got != c.want || err != nil {
				t.Errorf("%s: got %q, %v; want %q", c.file, got, err, c.want)
			}
		}
		for end := range len(c.text) {
			if m, _ := project.ParseManifest(c.file, []byte(c.text[:end])); m.Ecosystem == "" {
				t.Errorf("%s, cut at %d, has no ecosystem", c.file, end)
			}
		}
	}
}

func manifestTree(texts map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range texts {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestManifestsAroundAFileCompareNamesAsTheRegistryDoes(t *testing.T) {
	tree := manifestTree(map[string]string{"requirements/base.txt": "Python_Dateutil", "api/pyproject.toml": "", "web/requirements.txt": "a",
		"uv.lock": ""})
	all := project.ManifestsAround(tree, "api/new/x.py", project.PyPI)
	if len(all) != 2 || all[0].Path != "api/pyproject.toml" || !all[1].Declares("python.dateutil") || all[1].Declares("python") {
		t.Errorf("got %+v", all)
	}
}

func TestWorkspaceMembers(t *testing.T) {
	tree := manifestTree(map[string]string{
		"w/package.json": `{"workspaces": {"packages": ["./p/*", "!p/old"]}}`, "w/p/a/package.json": "{}", "w/p/old/package.json": "{}",
		"pnpm-workspace.yaml": "packages: ['w/p/**']", "w/p/a/node_modules/x/package.json": "{}",
	})
	for dir, want := range map[string][]string{"w": {"w/p/a"}, ".": {"w/p/a", "w/p/old"}} {
		if diff := cmp.Diff(want, project.WorkspaceMembers(tree, dir)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTSConfigAliasesStartFromTheConfigThatSetsThem(t *testing.T) {
	tree := manifestTree(map[string]string{
		"base.json": "{\"extends\": \"./app/tsconfig\", // a cycle\n\"compilerOptions\": {\"paths\": {\"@/*\": [\"src/*\"], " +
			"\"@/ui/*\": [\"ui/*\"],}}}",
		"app/tsconfig.json": `{"extends": ["@tsconfig/node20", "../base"], "references": [{"path": "../lib"}]}`,
	})
	c := project.ReadTSConfig(project.ReaderOf(tree), "app/tsconfig.json")
	if diff := cmp.Diff([]string{"ui/x", "src/ui/x", "lib/tsconfig.json"}, append(c.Candidates("@/ui/x"), c.References...)); diff != "" || !c.Partial {
		t.Error(diff, c.Partial)
	}
}
