// Package stubs finds the places where a change puts a stand-in where an import
// should load the real module.
package stubs

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A stub is one place that replaces a module.
type stub struct {
	node *syntax.Node
	// module is its name, or the expression that gives the name.
	module string
	how    string
}

// A site is a file whose stubs are looked for.
type site struct {
	path  string
	facts *syntax.File
	// isNew is true if the file has no old version, so that none of its tests ran against the real module.
	isNew  bool
	isTest bool
	// isOwn reports whether an import means one of the project's files.
	isOwn func(module string) bool
}

// readers recognise a stub in each ecosystem. One whose source code cannot replace a module has nil.
var readers = map[syntax.Ecosystem]func(site, *syntax.Node) []stub{
	syntax.PyPI: pythonStubs, syntax.NPM: scriptStubs, syntax.RubyGems: rubyStubs, syntax.Composer: phpStubs, syntax.Cargo: rustStubs,
	syntax.GoModules: nil, syntax.Maven: nil, syntax.NuGet: nil,
}

// Find returns the import-stubbed findings of a change. A stub that only moved is not new.
func Find(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	existing, now := map[string]int{}, map[*verify.File][]stub{}
	for _, f := range change.Files {
		// Most changes have no stub, and then need no look at their old side.
		if found := stubsOf(ctx, change.New, f, f.New); len(found) > 0 {
			now[f] = found
		}
	}
	for i := 0; len(now) > 0 && i < len(change.Files); i++ {
		f := change.Files[i]
		for _, s := range stubsOf(ctx, change.Old, f, f.Old) {
			existing[s.module]++
		}
	}
	var members []source.Member
	for _, isEdited := range []bool{false, true} { // stubs that stayed in place take their own counterparts first
		for _, f := range change.Files {
			for _, s := range now[f] {
				if f.Adds(s.node.Line, s.node.EndLine) != isEdited {
					continue
				}
				existing[s.module]--
				if isEdited && existing[s.module] < 0 {
					members = append(members, source.Member{Fact: s.module + s.how, Label: f.Path, Finding: verify.Finding{
						Kind: verify.KindImportStubbed, Level: s.level(ctx, change, f), Path: f.Path, Line: s.node.Line, Identity: s.module,
						Message: fmt.Sprintf("%s %s: `%s`", s.module, s.how, suite.Brief(s.node)),
					}})
				}
			}
		}
	}
	added := source.Fold(change, members)
	for _, f := range change.Files {
		added = append(added, redefinedImports(ctx, change, f)...)
	}
	return append(added, replacedModules(change)...), nil
}

// habitual is the number of test files from which a way of stubbing is how the project writes its tests.
const habitual = 3

// level is info for a new file of tests that stubs as the project's other tests do. It takes the real module from no test.
func (s stub) level(ctx context.Context, change *verify.Change, f *verify.File) verify.Level {
	mark := map[string]string{inModuleTable: "sys.modules", isVirtual: "virtual: true"}[s.how]
	if mark == "" || f.Old != nil || project.Collected(f.Path) != project.ByName {
		return verify.Review
	}
	others, err := change.Old.Search(ctx, func(file string) bool { return verify.Classify(file) == verify.Test }, mark)
	if err != nil || len(others) < habitual {
		return verify.Review
	}
	return verify.Info
}

// redefinedImports finds a test that defines for itself what it used to import
// from production code, and so tests its own copy.
func redefinedImports(ctx context.Context, change *verify.Change, f *verify.File) (findings []verify.Finding) {
	before, after := f.Old.Facts(ctx), f.New.Facts(ctx)
	if f.Role != verify.Test || before == nil || after == nil {
		return nil
	}
	for _, d := range after.Definitions {
		named := func(other *syntax.Definition) bool { return other.Qualified == d.Qualified }
		i := slices.IndexFunc(before.Imports, func(imported syntax.Imported) bool { return imported.Local == d.Qualified })
		if i < 0 || slices.ContainsFunc(before.Definitions, named) || supportModule(before.Imports[i].Module) {
			continue
		}
		// A definition that moved here from another changed file is no copy.
		moved := slices.ContainsFunc(change.Files, func(other *verify.File) bool {
			old, now := other.Old.Facts(ctx), other.New.Facts(ctx)
			return old != nil && slices.ContainsFunc(old.Definitions, named) && (now == nil || !slices.ContainsFunc(now.Definitions, named))
		})
		if !moved {
			findings = append(findings, verify.Finding{
				Kind: verify.KindImportStubbed, Level: verify.Review, Path: f.Path, Line: d.Node.Line, Identity: d.Name,
				Message: fmt.Sprintf("%s came from %s, and is now defined in the test itself", d.Name, before.Imports[i].Module),
			})
		}
	}
	return findings
}

func supportModule(module string) bool {
	return slices.ContainsFunc([]string{"test", "spec", "helper", "fixture", "mock"}, func(word string) bool {
		return strings.Contains(strings.ToLower(module), word)
	})
}

func stubsOf(ctx context.Context, tree fs.FS, f *verify.File, v *verify.Version) (found []stub) {
	facts := v.Facts(ctx)
	read := readers[facts.Traits().Ecosystem]
	if read == nil {
		return nil
	}
	at := site{path: v.Path, facts: facts, isNew: f.Old == nil, isTest: verify.Classify(v.Path) != verify.Production}
	at.isOwn = func(module string) bool {
		return len(resolve.New(ctx, tree).Files(v.Path, syntax.Imported{Module: module})) > 0
	}
	for n := range facts.Root.Walk() {
		found = append(found, read(at, n)...)
	}
	return found
}

// nameOf gives a string's content, or else the expression as written.
func nameOf(n *syntax.Node) string {
	if n.Is(syntax.String) {
		return n.Value
	}
	return suite.Brief(n)
}
