package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// collectedNames are the file names that each language's runners collect by default.
var collectedNames = map[syntax.Language]string{
	syntax.Python:     "test*.py *_test.py *_tests.py",
	syntax.Go:         "*_test.go",
	syntax.Rust:       "*.rs",
	syntax.Java:       "Test*.java *Test.java *Tests.java *TestCase.java *IT.java",
	syntax.Ruby:       "*_spec.rb *_test.rb test_*.rb",
	syntax.PHP:        "*Test.php *Cest.php",
	syntax.JavaScript: scriptNames,
	syntax.TypeScript: scriptNames,
	syntax.TSX:        scriptNames,
}

const (
	scriptNames  = "*.test.* *.spec.* *.cy.* *_test.* *-test.* *-spec.* test.* test-*"
	otherSystems = "windows darwin plan9 js wasm solaris aix freebsd openbsd netbsd android ios 386 arm s390x riscv64"
)

// Collected grades how surely a runner finds a file by its path: 2 by its name,
// 1 by its folder alone, and 0 not at all.
func Collected(file string) int {
	language, name := syntax.LanguageOf(file), path.Base(file)
	folders := strings.Split(path.Dir(file), "/")
	if slices.ContainsFunc(folders, func(folder string) bool { return isPassedOver(language, folder) }) {
		return 0
	}
	switch language {
	case syntax.Go:
		parts := strings.Split(name, "_")
		if name[0] == '_' || name[0] == '.' || len(parts) > 2 && naming.Among(parts[len(parts)-2], otherSystems) {
			return 0
		}
	case syntax.Rust:
		// Cargo builds tests/x.rs and tests/x/main.rs, and anything deeper only as a module.
		if i := slices.Index(folders, "tests"); i >= 0 && i < len(folders)-1 && name != "main.rs" && !slices.Contains(folders, "src") {
			return 1
		}
	}
	for pattern := range strings.FieldsSeq(collectedNames[language]) {
		if ok, _ := path.Match(pattern, name); ok {
			return 2
		}
	}
	switch {
	case collectedNames[language] != scriptNames:
		return 0
	case slices.Contains(folders, "__tests__"):
		return 2
	case slices.Contains(folders, "test") || slices.Contains(folders, "tests"):
		return 1
	}
	return 0
}

func isPassedOver(language syntax.Language, folder string) bool {
	if language == syntax.Go && (folder == "testdata" || strings.HasPrefix(folder, "_")) {
		return true
	}
	return folder != "." && strings.HasPrefix(folder, ".") ||
		naming.Among(fold(strings.ReplaceAll(folder, "-", "")), "nodemodules disabled skipped quarantine quarantined testsdisabled disabledtests")
}

// isUncollected reports whether runners pass over a test, or a class of tests, for the way it is declared.
func (f *File) isUncollected(n *syntax.Node) bool {
	if n.Is(syntax.Function) {
		return f.Facts.Language == syntax.Java && (n.Has("private") || n.Has("static"))
	}
	if f.mentions(n.Name()) > 1 { // another class may inherit its tests
		return false
	}
	switch f.Facts.Language {
	case syntax.Python:
		return n.Child(syntax.Base) == nil && !strings.HasPrefix(n.Name(), "Test")
	case syntax.Java:
		inner := n.Enclosing(syntax.Class) != nil && !n.Has("static")
		return n.Has("abstract") || inner && !slices.ContainsFunc(n.Decorators(), func(d *syntax.Node) bool { return d.Name() == "Nested" })
	case syntax.PHP:
		return n.Has("abstract")
	}
	return false
}

// mentions counts the places where the file spells a name.
func (f *File) mentions(name string) int {
	if f.names == nil {
		f.names = map[string]int{}
		for n := range f.Facts.Root.Walk() {
			if n.Is(syntax.Identifier) {
				f.names[n.Value]++
			}
		}
	}
	return f.names[name]
}
