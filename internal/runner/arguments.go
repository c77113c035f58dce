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

// Arguments says how a command is told which test files to run.
type Arguments struct {
	// starts reports whether a command, given from its program on, takes this form.
	starts func(words []string) bool
	// sources are the extensions of its test files, or "" for any.
	sources string
	// spell gives the words for some files of tree, which is rooted in the command's folder. It gives none if only Everything will do.
	spell func(tree fs.FS, files, all []string) []string
	// everything asks for the whole suite. With nothing, a runner finds its tests itself.
	everything func(tree fs.FS, all []string) []string
}

func argumentForms() []Arguments {
	const scripts = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
	nothing := func(fs.FS, []string) []string { return nil }
	goTests := func(words []string) bool { return goTest().starts(words) || words[0] == "gotestsum" }
	byLabel := func(words []string) bool {
		django := naming.Among(words[0], "manage.py django-admin django") && slices.Contains(words, "test")
		return django || naming.Among(words[0], "unittest runtests.py")
	}
	return []Arguments{
		{goTests, ".go", goPackages, func(fs.FS, []string) []string { return []string{"./..."} }},
		{programs("pytest py.test"), ".py", asPaths, nothing},
		{byLabel, ".py", dottedModules, nothing},
		{programs("jest vitest mocha"), scripts, asPaths, nothing},
		{programs("gradle gradlew"), ".java .kt", gradleFilters, nothing},
		{programs("mvn mvnw"), ".java .kt", surefireFilter, nothing},
		{programs("rspec rails"), ".rb", asPaths, nothing},
		{programs("phpunit pest"), ".php", asPaths, nothing},
	}
}

// ArgumentsFor gives the form that the last known runner among the calls takes. Any other program is given paths.
func ArgumentsFor(calls []shell.Call) Arguments {
	for _, call := range slices.Backward(calls) {
		for _, form := range argumentForms() {
			if form.Starts(call) {
				return form
			}
		}
	}
	return Arguments{starts: noCommand, spell: asPaths, everything: func(tree fs.FS, all []string) []string { return asPaths(tree, all, all) }}
}

// Starts reports whether a call starts the runner that takes this form.
func (a Arguments) Starts(call shell.Call) bool { return a.starts(call.Program()) }

// Takes reports whether a test file is one of this runner's.
func (a Arguments) Takes(file string) bool {
	return a.sources == "" || naming.Among(path.Ext(file), a.sources)
}

// Spell gives the words that select some of all the test files, or none if they cannot be selected.
func (a Arguments) Spell(tree fs.FS, files, all []string) []string { return a.spell(tree, files, all) }

// Everything gives the words that select the whole suite.
func (a Arguments) Everything(tree fs.FS, all []string) []string { return a.everything(tree, all) }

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
