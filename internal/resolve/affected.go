package resolve

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Selection is the test files that a change may affect.
type Selection struct {
	// Tests are the affected ones among All. Both are sorted.
	Tests, All []string
	// Built are the other affected files of the languages whose test command also compiles the packages that have no tests.
	Built []string
	// Widened says why every test has to run, if it has to. Tests is then All.
	Widened string
	// Unseen says, by language family, why all of its tests are selected.
	Unseen map[syntax.Language]string
}

// IsTestFile reports whether a file is one of tests that a runner would open, and no helper or fixture.
func IsTestFile(file string) bool {
	return project.Collected(file) == project.ByName && project.RoleOf(file) == project.Test && project.IsRunnable(file)
}

// Affected selects the tests of tree that depend on the changed files, however indirectly.
// It errs on the wide side only: where it cannot tell what depends on a file, everything does.
func Affected(ctx context.Context, tree fs.FS, changed []string) Selection {
	g, err := listGraph(ctx, tree)
	s := Selection{All: slices.DeleteFunc(slices.Clone(g.sources), func(file string) bool { return !IsTestFile(file) })}
	slices.Sort(s.All)
	var reached map[string]bool
	if err == nil {
		s.Widened = g.untraceable(changed)
	}
	if err == nil && s.Widened == "" {
		err = g.link(ctx)
		reached = g.dependents(changed)
		s.Unseen = g.addUnseen(reached, s.All)
	}
	if err != nil {
		s.Widened = "the tree could not be read: " + err.Error()
	}
	s.Tests = slices.DeleteFunc(slices.Clone(s.All), func(file string) bool { return s.Widened == "" && !reached[file] })
	for _, file := range g.sources {
		compiled := syntax.LanguageOf(file).Traits().Names.FolderIsModule && !project.IsFixture(file) && !strings.Contains("/"+file, "/_")
		if reached[file] && compiled && !IsTestFile(file) {
			s.Built = append(s.Built, file)
		}
	}
	return s
}

// untraceable says why a changed file may matter to tests that do not name it, if one may.
func (g *graph) untraceable(changed []string) string {
	for _, file := range changed {
		role := project.RoleOf(file)
		_, isSource := slices.BinarySearch(g.sources, file)
		switch {
		case role == project.Documentation && project.IsAboutProject(file) && !project.IsCode(file):
		case role == project.Configuration:
			return file + " holds settings or dependencies"
		case syntax.LanguageOf(file) == "" || project.IsFixture(file):
			return file + " is data, or code whose imports are not read"
		case !isSource:
			return file + " is gone, a link or a dependency's copy"
		case !loadingOf(file).byImport && !IsTestFile(file):
			return file + " is in a language that loads code without naming it"
		}
	}
	return ""
}

// dependents returns the changed files with all that depends on them.
func (g *graph) dependents(changed []string) map[string]bool {
	reached := map[string]bool{}
	var visit func(files []string)
	visit = func(files []string) {
		for _, file := range files {
			if !reached[file] {
				reached[file] = true
				visit(g.users[file])
			}
		}
	}
	visit(changed)
	for _, file := range changed {
		visit(g.usersOfDocument(file))
	}
	// Nothing loads a test by a computed name, so a change to tests alone spares the files that may load anything.
	for loaded := map[syntax.Language]bool{}; ; {
		before := len(loaded)
		for file := range reached {
			if project.IsCode(file) && !IsTestFile(file) {
				loaded[familyOf(file)] = true
			}
		}
		if len(loaded) == before {
			return reached
		}
		visit(g.spawners)
		visit(slices.DeleteFunc(slices.Clone(g.loaders), func(file string) bool { return !loaded[familyOf(file)] }))
	}
}

// familyOf counts a component with the scripts that it imports.
func familyOf(file string) syntax.Language {
	if naming.Among(path.Ext(file), unparsedModules) {
		file += ".js"
	}
	return syntax.LanguageOf(file).Traits().Family
}

// addUnseen adds the tests that one of the reached files may run with unnamed, and says why for each family.
func (g *graph) addUnseen(reached map[string]bool, tests []string) map[syntax.Language]string {
	settings, reasons := g.runnerSettings(), map[syntax.Language]string{}
	for _, file := range slices.Sorted(maps.Keys(reached)) {
		family := familyOf(file)
		if project.RoleOf(file) == project.Documentation && family == "" {
			family = familyOf("doctest.py")
		}
		if reasons[family] == "" && !IsTestFile(file) {
			reasons[family] = g.loadedUnseen(file, settings)
		}
		// What supports browser tests is loaded by their own runner, which runs no others.
		if project.Under(file, browserFolders) && !IsTestFile(file) {
			for _, test := range tests {
				reached[test] = reached[test] || project.Under(test, browserFolders)
			}
		}
	}
	for _, test := range tests {
		reached[test] = reached[test] || reasons[familyOf(test)] != ""
	}
	return reasons
}

const browserFolders = "cypress playwright"

// loadedUnseen says why a file may run with any test of its language, if it may.
func (g *graph) loadedUnseen(file, settings string) string {
	unnamed := len(g.users[file]) == 0 || project.Under(file, "__mocks__")
	switch role := project.RoleOf(file); {
	case project.Under(file, browserFolders) && role == project.Test:
	case role == project.Configuration && configuresTests(file):
		return file + " configures the tests, and depends on the change"
	case g.holdsTests[file], g.examples[file] && strings.Contains(settings, "doctest"):
		return file + " holds tests that a runner may find by its own settings"
	case role == project.Documentation && strings.Contains(settings, "doctest"):
		return file + " may hold examples that are run"
	case role == project.Test && unnamed && !syntax.LanguageOf(file).Traits().Names.FolderIsModule:
		return file + " supports the tests, and none of them names it"
	case role != project.Documentation && namedIn(settings, file):
		return "a test runner's settings name " + file
	}
	return ""
}

func configuresTests(file string) bool {
	return slices.ContainsFunc(naming.Words(path.Base(file)), func(word string) bool {
		return naming.Among(word, "jest vitest vite mocharc karma playwright cypress babel babelrc noxfile setup")
	})
}

// runnerSettings joins the settings that may have a runner load a file, such as a plugin or a set-up script.
func (g *graph) runnerSettings() string {
	var text strings.Builder
	for _, file := range g.settings {
		data := g.resolver.text(file)
		if path.Base(file) == "package.json" { // Its entry points name files that no runner loads.
			manifest, _ := project.ParsePackageJSON(data) // a faulty one starts no runner
			data = slices.Concat(manifest.Fields["jest"], manifest.Fields["mocha"], manifest.Fields["ava"])
			for name, script := range manifest.Scripts {
				if strings.Contains(name, "test") {
					data = append(data, " "+script+" "...)
				}
			}
		}
		if naming.Among(path.Base(file), "pyproject.toml setup.cfg") {
			data = testingTables(data)
		}
		text.Write(data)
	}
	return text.String()
}

// testingTables keeps the tables of a file for many tools that say anything of testing. The others name commands, version files and the like.
func testingTables(data []byte) []byte {
	tables := [][]byte{nil}
	for line := range bytes.Lines(data) {
		if name := bytes.TrimLeft(line, "["); line[0] == '[' && len(name) > 0 && unicode.IsLetter(rune(name[0])) {
			tables = append(tables, nil)
		}
		tables[len(tables)-1] = append(tables[len(tables)-1], line...)
	}
	return slices.Concat(slices.DeleteFunc(tables, func(table []byte) bool {
		text := strings.ToLower(string(table))
		return !slices.ContainsFunc([]string{"test", "tox", "nose", "coverage"}, func(word string) bool { return strings.Contains(text, word) })
	})...)
}

// namedIn reports whether settings spell a file as a path or a module.
func namedIn(settings, file string) bool {
	stem, folder := stemOf(file), path.Base(path.Dir(file))
	forms := []string{folder + "/" + stem, folder + "." + stem, "./" + stem, "-p " + stem, path.Base(file)}
	return slices.ContainsFunc(forms, func(form string) bool {
		return strings.Contains(settings, form) && naming.NewFinder([]string{form}).InText([]byte(settings))
	})
}
