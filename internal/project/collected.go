package project

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// A Collection says how surely a test runner finds a file by its path. A greater one is surer.
type Collection int

// The grades of collection.
const (
	NotCollected Collection = iota
	ByFolder
	ByName
)

// A convention is where the runners of one language look for tests by default.
type convention struct {
	extensions string
	// names are globs. All files below a folder in sure count as ByName, and below one in likely as ByFolder.
	names, sure, likely string
	// limit, if set, caps the grade.
	limit func(folders []string, name string) Collection
}

func conventions() []convention {
	return []convention{
		{extensions: ".py", names: "test*.py *_test.py *_tests.py"},
		{extensions: ".go", names: "*_test.go", limit: goLimit},
		{extensions: ".rs", names: "*.rs", limit: cargoLimit},
		{extensions: ".java", names: "Test*.java *Test.java *Tests.java *TestCase.java *IT.java"},
		{extensions: ".kt", names: "Test*.kt *Test.kt *Tests.kt *TestCase.kt *IT.kt *Spec.kt", likely: "test"},
		{extensions: ".cs", names: "*Test.cs *Tests.cs", likely: "test tests"},
		{extensions: ".rb", names: "*_spec.rb *_test.rb test_*.rb"},
		{extensions: ".php", names: "*Test.php *Cest.php"},
		{
			extensions: scriptExtensions, names: "*.test.* *.spec.* *.cy.* *_test.* *-test.* *-spec.* test.* test-*",
			sure: "__tests__", likely: "test tests",
		},
	}
}

// Collected grades how surely a runner would look for tests in a file. That is wider than the role Test:
// a runner also opens testing.py and every Rust file, which are production code unless they hold tests.
func Collected(file string) Collection {
	name, folders := path.Base(file), strings.Split(path.Dir(file), "/")
	all := conventions()
	i := slices.IndexFunc(all, func(c convention) bool { return naming.Among(path.Ext(name), c.extensions) })
	if i < 0 || slices.ContainsFunc(folders, isSetAside) {
		return NotCollected
	}
	c, grade := all[i], NotCollected
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the patterns are constants
		return ok
	}
	switch {
	case anyWord(c.names, matches) || Under(file, c.sure):
		grade = ByName
	case Under(file, c.likely):
		grade = ByFolder
	}
	if c.limit != nil {
		return min(grade, c.limit(folders, name))
	}
	return grade
}

func isSetAside(folder string) bool {
	const names = "nodemodules disabled skipped quarantine quarantined testsdisabled disabledtests"
	bare := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(folder), "-", ""), "_", "")
	return folder != "." && strings.HasPrefix(folder, ".") || naming.Among(bare, names)
}

func goLimit(folders []string, name string) Collection {
	const otherSystems = "windows darwin plan9 js wasm solaris aix freebsd openbsd netbsd android ios 386 arm s390x riscv64"
	ignored := func(name string) bool { return name == "testdata" || strings.HasPrefix(name, "_") }
	parts := strings.Split(name, "_")
	forOtherSystem := len(parts) > 2 && naming.Among(parts[len(parts)-2], otherSystems)
	if ignored(name) || name[0] == '.' || forOtherSystem || slices.ContainsFunc(folders, ignored) {
		return NotCollected
	}
	return ByName
}

// cargoLimit: Cargo builds tests/x.rs and tests/x/main.rs, and anything deeper only as a module.
func cargoLimit(folders []string, name string) Collection {
	i := slices.Index(folders, "tests")
	if i >= 0 && i < len(folders)-1 && name != "main.rs" && !slices.Contains(folders, "src") {
		return ByFolder
	}
	return ByName
}

// IsRunnable tells a test that a runner takes as an argument from the fixtures and support files that it would refuse.
func IsRunnable(test string) bool {
	const data = dataExtensions + " " + snapshotExtensions + " .txt .csv .html .png .jpg .svg"
	return !IsFixture(test) && !Under(test, "__snapshots__ __mocks__") &&
		!naming.Among(path.Base(test), "conftest.py __init__.py") && !naming.Among(path.Ext(test), data)
}
