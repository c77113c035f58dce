package resolve

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Selection is the test files that a change may affect.
type Selection struct {
	// Tests are the affected ones among All. Both are sorted.
	Tests, All []string
	// Widened says why every test has to run, if it has to. Tests is then All.
	Widened string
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
		s.Widened = g.loadedUnseen(reached)
	}
	if err != nil {
		s.Widened = "the tree could not be read: " + err.Error()
	}
	s.Tests = slices.DeleteFunc(slices.Clone(s.All), func(file string) bool { return s.Widened == "" && !reached[file] })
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
	if slices.ContainsFunc(slices.Collect(maps.Keys(reached)), func(file string) bool { return project.IsCode(file) && !IsTestFile(file) }) {
		visit(g.loaders)
	}
	return reached
}

// loadedUnseen says why one of the reached files may run with any test, if one may.
func (g *graph) loadedUnseen(reached map[string]bool) string {
	settings := g.runnerSettings()
	for _, file := range slices.Sorted(maps.Keys(reached)) {
		role, orphan := project.RoleOf(file), len(g.users[file]) == 0
		switch {
		case IsTestFile(file):
		case role == project.Configuration && configuresTests(file):
			return file + " configures the tests, and depends on the change"
		case g.holdsTests[file], g.examples[file] && strings.Contains(settings, "doctest"):
			return file + " holds tests that a runner may find by its own settings"
		case role == project.Documentation && strings.Contains(settings, "doctest"):
			return file + " may hold examples that are run"
		case role == project.Test && (orphan || project.Under(file, "__mocks__")):
			return file + " supports the tests, and none of them names it"
		case role != project.Documentation && namedIn(settings, file):
			return "a test runner's settings name " + file
		}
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
		text.Write(data)
	}
	return text.String()
}

// namedIn reports whether settings spell a file as a path or a module.
func namedIn(settings, file string) bool {
	stem, folder := stemOf(file), path.Base(path.Dir(file))
	forms := []string{folder + "/" + stem, folder + "." + stem, "./" + stem, "-p " + stem, path.Base(file)}
	return slices.ContainsFunc(forms, func(form string) bool { return naming.NewFinder([]string{form}).InText([]byte(settings)) })
}
