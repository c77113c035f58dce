package runner

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// Arguments says how a command starts a test runner, and how it is told which test files to run.
type Arguments struct {
	// Sources are the extensions of its test files, or "" for any.
	Sources string
	// Builds is true for a build tool, whose goals and options do much beside testing.
	Builds bool

	// starts reports whether a command, given from its program on, takes this form.
	starts func(words []string) bool
	// spell gives the words for some files of tree, which is rooted in the command's folder. It gives none if only everything will do.
	spell func(tree fs.FS, files, all []string) []string
	// everything asks for the whole suite. If it is nil, the runner finds its tests itself.
	everything func(tree fs.FS, all []string) []string
}

func argumentForms() []Arguments {
	const scripts, jvm = ".js .jsx .mjs .cjs .ts .tsx .mts .cts", ".java .kt"
	allPackages := func(fs.FS, []string) []string { return []string{"./..."} }
	return []Arguments{
		{Sources: ".go", starts: either(withWord("go", "test"), programs("gotestsum")), spell: goPackages, everything: allPackages},
		{Sources: ".py", starts: programs("pytest py.test"), spell: asPaths},
		{Sources: ".py", starts: either(programs("unittest runtests.py"), withWord("manage.py django-admin django", "test")), spell: dottedModules},
		{Sources: scripts, starts: either(programs("jest vitest mocha _mocha ava"), withWord("react-scripts", "test")), spell: asPaths},
		{Sources: scripts, starts: either(withWord("node tsx", "--test"), withWord("bun", "test")), spell: asPaths},
		{Sources: jvm, Builds: true, starts: testGoal("gradle gradlew", "test check build"), spell: gradleFilters},
		{Sources: jvm, Builds: true, starts: testGoal("mvn mvnw", "test verify package install"), spell: surefireFilter},
		{Sources: ".rs", starts: testGoal("cargo", "test nextest"), spell: unselectable},
		{Sources: ".cs", Builds: true, starts: withWord("dotnet", "test"), spell: unselectable},
		{Sources: ".rb", starts: either(programs("rspec"), withWord("rails", "test")), spell: asPaths},
		{Sources: ".rb", starts: withWord("rake", "test spec"), spell: unselectable},
		{Sources: ".php", starts: either(programs("phpunit pest paratest"), withWord("php", "test")), spell: asPaths},
	}
}

func either(a, b func([]string) bool) func([]string) bool {
	return func(words []string) bool { return a(words) || b(words) }
}

// withWord matches one of some programs that has one of some words among its arguments.
func withWord(names, verbs string) func([]string) bool {
	return func(words []string) bool {
		return naming.Among(words[0], names) && shell.Call{Words: words[1:]}.Has(verbs)
	}
}

// testGoal matches a build that runs its tests.
func testGoal(names, goals string) func([]string) bool {
	return func(words []string) bool {
		return withWord(names, goals)(words) && !contains(strings.Join(words, " "), "skipTests", "test.skip", "-x test", "--no-run")
	}
}

func unselectable(fs.FS, []string, []string) []string { return nil }

// FormOf gives the form of the test runner that a call starts, if it starts one.
func FormOf(call shell.Call) (Arguments, bool) {
	words := call.Program()
	for _, form := range argumentForms() {
		if form.starts(words) {
			return form, true
		}
	}
	return Arguments{}, false
}

// ArgumentsFor gives the form that the last known runner among the calls takes. Any other program is given paths.
func ArgumentsFor(calls []shell.Call) Arguments {
	for _, call := range slices.Backward(calls) {
		if form, ok := FormOf(call); ok {
			return form
		}
	}
	return Arguments{starts: noCommand, spell: asPaths, everything: func(tree fs.FS, all []string) []string { return asPaths(tree, all, all) }}
}

// Starts reports whether a call starts the runner that takes this form.
func (a Arguments) Starts(call shell.Call) bool { return a.starts(call.Program()) }

// Takes reports whether a test file is one of this runner's.
func (a Arguments) Takes(file string) bool {
	return a.Sources == "" || naming.Among(path.Ext(file), a.Sources)
}

// Spell gives the words that select some of all the test files, or none if they cannot be selected.
func (a Arguments) Spell(tree fs.FS, files, all []string) []string { return a.spell(tree, files, all) }

// Everything gives the words that select the whole suite.
func (a Arguments) Everything(tree fs.FS, all []string) []string {
	if a.everything == nil {
		return nil
	}
	return a.everything(tree, all)
}

func asPaths(tree fs.FS, files, _ []string) (words []string) {
	for _, file := range files {
		words = append(words, shell.Unsplit(tree, file))
	}
	return words
}

func exists(tree fs.FS, file string) bool {
	_, err := fs.Stat(tree, file)
	return err == nil
}

func goPackages(tree fs.FS, files, _ []string) (words []string) {
	for _, file := range files {
		dir := path.Dir(file)
		nested := false
		for above := dir; above != "."; above = path.Dir(above) {
			nested = nested || exists(tree, path.Join(above, "go.mod"))
		}
		word := "./" + shell.Unsplit(tree, dir)
		// go test refuses a package that build tags leave empty, unless a pattern names it.
		if text, _ := fs.ReadFile(tree, file); bytes.Contains(text, []byte("//go:build")) {
			word += "/..."
		}
		if !nested && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// dottedModules names each file from its outermost package.
func dottedModules(tree fs.FS, files, _ []string) (words []string) {
	for _, file := range files {
		root := path.Dir(file)
		for root != "." && exists(tree, path.Join(root, "__init__.py")) {
			root = path.Dir(root)
		}
		if root == path.Dir(file) {
			root = "."
		}
		label := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(file, root+"/"), ".py"), "/", ".")
		if !plainPath().MatchString(label) {
			return nil
		}
		words = append(words, label)
	}
	return words
}

// classNames gives nothing if a file's name is no class's.
func classNames(files []string) (names []string) {
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		if !plainName().MatchString(name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func gradleFilters(_ fs.FS, files, all []string) (words []string) {
	// Gradle fails every project and source set in which a filter matches nothing.
	sourceSet := func(file string) string {
		module, rest, _ := strings.Cut("/"+file, "/src/")
		return module + "/" + before("/")(rest)
	}
	if slices.ContainsFunc(all, func(file string) bool { return sourceSet(file) != sourceSet(all[0]) }) {
		return nil
	}
	for _, class := range classNames(files) {
		words = append(words, "--tests", class)
	}
	return words
}

func surefireFilter(_ fs.FS, files, _ []string) []string {
	classes := classNames(files)
	if classes == nil {
		return nil
	}
	return []string{"-Dtest=" + strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false"}
}
