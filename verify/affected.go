package verify

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Selection says how much of the suite was given to the commands that ask for the affected tests only.
type Selection struct {
	// Affected of the Total test files were selected.
	Affected int `json:"affected"`
	Total    int `json:"total"`
	// Widened says why a command got its whole suite, if one did.
	Widened string `json:"widened,omitempty"`
}

// String is the selection as reports word it.
func (s Selection) String() string {
	switch {
	case s.Affected == s.Total:
		return fmt.Sprintf("all %d test files, since %s", s.Total, cmp.Or(s.Widened, "each depends on the change"))
	case s.Widened != "":
		return fmt.Sprintf("affected tests only: %d of %d files; one command ran all of its own, since %s", s.Affected, s.Total, s.Widened)
	}
	return fmt.Sprintf("affected tests only: %d of %d files", s.Affected, s.Total)
}

// affectedTests selects every test that the change may break. It parses the whole tree.
func affectedTests(ctx context.Context, change *Change) resolve.Selection {
	return resolve.Affected(ctx, change.New, change.Paths())
}

// maxNearFiles bounds the files that each search for a hint parses.
const maxNearFiles = 50

// nearTests lists the test files that are likeliest to notice the change: its own, then those that import a changed file or share
// its package, or else those of the code that imports one. It is cheap, and misses tests, so only a failure among them may decide anything.
func nearTests(ctx context.Context, change *Change) []string {
	var near, changed []string
	for _, f := range change.Files {
		switch {
		case f.New == nil || syntax.LanguageOf(f.Path) == "":
		case resolve.IsTestFile(f.Path):
			near = append(near, f.Path)
		default:
			changed = append(changed, f.Path)
		}
	}
	resolver := resolve.New(ctx, change.New)
	importers := func(files []string, wanted func(string) bool) []string {
		var words []string
		for _, file := range files {
			words = append(words, resolve.NameOf(file))
		}
		candidates, _ := change.New.Search(ctx, wanted, words...) // a hint may be missing
		return slices.DeleteFunc(candidates[:min(len(candidates), maxNearFiles)], func(file string) bool { return !importsAny(resolver, file, files) })
	}
	testsOf := func(files []string) []string {
		return append(testsBeside(change.New, files), importers(files, resolve.IsTestFile)...)
	}
	tests := testsOf(changed)
	if len(tests) == 0 {
		tests = testsOf(importers(changed, func(file string) bool { return syntax.LanguageOf(file) != "" && Classify(file) == Production }))
	}
	near = append(near, tests...)
	seen := map[string]bool{}
	return slices.DeleteFunc(near, func(test string) bool {
		repeated := seen[test]
		seen[test] = true
		return repeated
	})
}

// testsBeside lists the tests in the folders of those files whose folder is one package.
func testsBeside(tree fs.FS, files []string) (tests []string) {
	for _, file := range files {
		if !syntax.LanguageOf(file).Traits().Names.FolderIsModule {
			continue
		}
		entries, _ := fs.ReadDir(tree, path.Dir(file)) // a hint may be missing
		for _, entry := range entries {
			if test := path.Join(path.Dir(file), entry.Name()); resolve.IsTestFile(test) {
				tests = append(tests, test)
			}
		}
	}
	return tests
}

func importsAny(resolver *resolve.Resolver, test string, files []string) bool {
	facts := resolver.Source(test).Facts
	if facts == nil {
		return false
	}
	// Where a class needs no import, naming it is all that there is to see.
	if names := facts.Traits().Names; names.ImplicitSelf || names.ImportsByPackage {
		return true
	}
	return slices.ContainsFunc(facts.Imports, func(imported syntax.Imported) bool {
		found := resolver.Files(test, imported)
		return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(found, file) || resolve.MayMean(test, imported, file) })
	})
}

// A selector hands the affected tests to the commands that ask for them.
type selector struct {
	affected func() resolve.Selection
	summary  *Selection
}

func (sel *selector) apply(ctx context.Context, change *Change, script string, s *scope) {
	trace := shell.Follow(ctx, change.Old, []string{script}, nil)
	asks := func(step *shell.Step) bool { return strings.Contains(step.Body, affectedTestsVar) }
	if !strings.Contains(script, affectedTestsVar) && !slices.ContainsFunc(slices.Collect(maps.Values(trace.Steps)), asks) {
		return
	}
	s.arguments = runner.ArgumentsFor(trace.Calls)
	affected, tree := sel.affected(), subtree(change.New, s.dir)
	s.all, s.selected = s.own(affected.All), s.own(affected.Tests)
	count := len(s.selected)
	if s.arguments.Sources != "" { // An unknown program asked for tests, and gets nothing else.
		s.selected = append(s.selected, s.own(affected.Built)...)
	}
	words, widened := s.arguments.Spell(tree, s.selected, s.all), affected.Widened
	switch {
	case widened != "":
	case count > 0 && count == len(s.all):
		widened = affected.Unseen[syntax.LanguageOf(s.all[0]).Traits().Family]
	case count == 0:
		widened = "no test is seen to depend on the change"
	case len(words) == 0 || len(strings.Join(words, " ")) > maxScopeBytes:
		widened = "the runner cannot be given the affected tests alone"
	case runsElsewhere(trace, s):
		widened = "the runner starts in another folder than the command's dir"
	}
	if widened != "" || count == len(s.all) {
		s.selected, count, words = nil, len(s.all), s.arguments.Everything(tree, s.all)
		// Where everything is a list of files too, each variant needs its own.
		if len(words) > 0 && wordList(words) == strings.Join(s.arguments.Spell(tree, s.all, s.all), " ") {
			s.selected = s.all
		}
	}
	s.env[affectedTestsVar] = wordList(words)
	sel.summary = cmp.Or(sel.summary, &Selection{})
	sel.summary.Affected += count
	sel.summary.Total += len(s.all)
	sel.summary.Widened = cmp.Or(sel.summary.Widened, widened)
}

// runsElsewhere reports whether the paths that a runner would be given do not start where it does.
func runsElsewhere(trace shell.Trace, s *scope) bool {
	return slices.ContainsFunc(trace.Calls, func(call shell.Call) bool { return call.Dir != s.dir && s.arguments.Starts(call) })
}

// own keeps the test files that the command's runner would take, as paths from its folder.
func (s *scope) own(tests []string) (files []string) {
	for _, test := range tests {
		if file, ok := below(s.dir, test); ok && s.arguments.Takes(file) {
			files = append(files, file)
		}
	}
	return files
}
