package project

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A Role says what a file is for.
type Role string

// The roles.
const (
	Production    Role = "production"
	Test          Role = "test"
	Documentation Role = "documentation"
	Configuration Role = "configuration"
)

// RoleOf gives the role of a path, by the conventions of its ecosystem.
func RoleOf(file string) Role {
	dir, name := path.Split(file)
	folders := strings.Split(strings.ToLower(dir), "/")
	switch {
	case inTestFolder(folders, name) || isTestName(name) && !isApplicationClass(folders, name):
		return Test
	case isConfiguration(folders, strings.ToLower(name)):
		return Configuration
	case isDocumentation(folders, strings.ToLower(name)):
		return Documentation
	}
	return Production
}

const (
	testFolders = "test tests testdata testsuite unittests testfixtures test-d e2e cypress benches fuzz_targets " +
		"__tests__ __test__ __mocks__ __snapshots__ __fixtures__ step_definitions " +
		"integrationtest androidtest commontest jvmtest test-utils test_utils testutil testutils test-fixtures test_data test-data"
	testFolderEnds = "_tests -tests .tests .unittests .integrationtests -snapshots"
	testInfixes    = ".test. .spec. .test-d. .e2e. .e2e-spec. .cy. _test. _spec.rb"
	testNames      = "conftest.py tests.py test.js test.mjs test.cjs test.ts tests.rs spec_helper.rb test_helper.rb"
	testExtensions = snapshotExtensions + " .feature .phpt .bats"
	// productTests are things that a product does, as in ab-test.js.
	productTests = "ab split speed hit"

	snapshotExtensions = ".snap .golden .ambr"
	dataExtensions     = ".json .yml .yaml .toml .xml .ini .md"
	scriptExtensions   = ".js .jsx .mjs .cjs .ts .mts .cts .tsx"
	codeExtensions     = scriptExtensions + " .py .pyi .pyw .go .rs .java .rb .rake .gemspec .ru .jbuilder .php .phtml .cs .kt .kts " +
		".c .h .cc .cpp .hpp .scala .swift .m .dart .ex .exs .erl .hs .clj .lua .pl .r .zig .groovy .fs .ml .vue .svelte"
)

func inTestFolder(folders []string, name string) bool {
	for i, folder := range folders {
		// Below a Maven or Gradle source root, folders are package names.
		if folder == "main" && i > 0 && folders[i-1] == "src" && endsWith(name, ".java .kt") {
			return false
		}
		if naming.Among(folder, testFolders) || endsWith(folder, testFolderEnds) {
			return true
		}
		// Only Ruby and JavaScript keep tests in spec; elsewhere it holds specifications.
		specification := endsWith(name, ".go .rs .java .py .proto .md")
		if naming.Among(folder, "spec specs") && !specification && (i == 0 || strings.HasSuffix(name, ".rb")) {
			return true
		}
	}
	return false
}

// isApplicationClass keeps a class such as LabTest in production, where no runner looks for tests.
func isApplicationClass(folders []string, name string) bool {
	switch path.Ext(name) {
	case ".java", ".kt":
		return strings.Contains("/"+strings.Join(folders, "/"), "/src/main/")
	case ".php":
		return folders[0] == "app"
	}
	return false
}

func isTestName(name string) bool {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch {
	case naming.Among(name, testNames) || naming.Among(ext, testExtensions):
		return true
	case ext == ".py" && strings.HasPrefix(name, "test_"), endsWith(name, "_tests.py _tests.rs"):
		return true
	case naming.Among(ext, ".java .php .kt .cs"):
		return endsWith(stem, "Test Tests TestCase")
	case naming.Among(ext, scriptExtensions) && strings.HasSuffix(stem, ".bench"):
		return true
	case naming.Among(ext, scriptExtensions) && strings.HasSuffix(stem, "-test"):
		words := strings.Split(stem, "-")
		return !naming.Among(words[len(words)-2], productTests)
	}
	return !naming.Among(ext, dataExtensions) && anyWord(testInfixes, func(infix string) bool { return strings.Contains(name, infix) })
}

const (
	toolFolders = ".github .gitlab .circleci .buildkite .ci .husky .vscode .idea .devcontainer .cargo .mvn .nomarmy .claude .yarn"
	toolFiles   = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml bun.lockb bunfig.toml " +
		"deno.json lerna.json turbo.json nx.json biome.json " +
		"pyproject.toml setup.cfg tox.ini pytest.ini pytest.toml mypy.ini ruff.toml noxfile.py pipfile manifest.in pyrightconfig.json " +
		"go.mod go.sum go.work go.work.sum cargo.toml rust-toolchain rust-toolchain.toml clippy.toml rustfmt.toml deny.toml " +
		"pom.xml gradle.properties gradlew mvnw libs.versions.toml gemfile rakefile composer.json " +
		"global.json nuget.config packages.lock.json directory.build.props directory.build.targets directory.packages.props " +
		"makefile gnumakefile justfile taskfile.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml codecov.yml renovate.json " +
		"codeowners containerfile compose.yml compose.yaml mkdocs.yml"
	toolPrefixes = "dockerfile docker-compose tsconfig jsconfig phpunit. phpstan psalm.xml karma.conf " +
		"jest.config jest.setup vitest.config vitest.setup vitest.workspace vite.config playwright.config cypress.config " +
		"eslint.config prettier.config babel.config webpack.config rollup.config tsup.config"
	toolSuffixes = ".lock .gradle .gradle.kts .gemspec .mk .csproj .sln .slnx .runsettings"
)

func isConfiguration(folders []string, name string) bool {
	switch {
	case name == "setup.py": // Below the root it is as likely an application's module, which has to be proven like any other.
		return folders[0] == ""
	case slices.Equal(folders, []string{"acceptance", ""}) && endsWith(name, ".yml .yaml"):
		return true
	case strings.HasPrefix(name, "."), naming.Among(folders[0], toolFolders), naming.Among(name, toolFiles), endsWith(name, toolSuffixes):
		return true
	case anyWord(toolPrefixes, func(prefix string) bool { return isToolName(name, prefix) }):
		return true
	}
	requirements := strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints") || slices.Contains(folders, "requirements")
	return requirements && endsWith(name, ".txt .in")
}

// isToolName keeps source files such as dockerfile.go in production.
func isToolName(name, prefix string) bool {
	return strings.HasPrefix(name, prefix) && (strings.Contains(prefix, ".") || !IsCode(name))
}

// IsCode reports whether a file's extension is that of a programming language other than the shell's.
func IsCode(file string) bool { return naming.Among(strings.ToLower(path.Ext(file)), codeExtensions) }

const (
	proseExtensions = ".md .markdown .mdx .rst .adoc .rdoc"
	proseNames      = "readme license licence copying notice authors contributors changelog changes history news"
	proseFolders    = "docs doc documentation man changelog.d newsfragments .changeset"
)

func isDocumentation(folders []string, name string) bool {
	ext := path.Ext(name)
	if naming.Among(folders[0], proseFolders) {
		// A folder named docs may also be an application's own module.
		return !IsCode(name) && ext != ".sql" && ext != ".sh" || name == "conf.py"
	}
	script := ext == "" && (slices.Contains(folders, "bin") || slices.Contains(folders, "scripts"))
	plainText := ext == "" && !script || ext == ".txt"
	return naming.Among(ext, proseExtensions) || plainText && naming.Among(strings.TrimSuffix(name, ext), proseNames)
}

// anyWord reports whether one of the space-separated words of list matches.
func anyWord(list string, matches func(word string) bool) bool {
	for word := range strings.SplitSeq(list, " ") {
		if matches(word) {
			return true
		}
	}
	return false
}

func endsWith(name, suffixes string) bool {
	return anyWord(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
