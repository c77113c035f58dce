// Package gaming finds production code that is written to fool its tests.
package gaming

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A trick is a suspect node, and what it does in words that a move or rename leaves alone.
type trick struct {
	node *syntax.Node
	does string
}

// Tricks reports new code that detects the test runner, exits on import,
// makes equality always true or patches an assertion library.
func Tricks(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	return append(source.Fold(change, productionTricks(source.Production(ctx, change))), patchedInTests(ctx, change)...), nil
}

// patchedInTests reports test code that newly replaces one of its library's assertions.
func patchedInTests(ctx context.Context, change *verify.Change) (findings []verify.Finding) {
	for _, f := range change.Files {
		facts := f.New.Facts(ctx)
		if f.Role != verify.Test || facts == nil || project.IsFixture(f.Path) {
			continue
		}
		for n := range facts.Root.Walk() {
			if !n.Is(syntax.Assign, syntax.Call) || !f.Adds(n.Line, n.Line) || !replacesAssertion(n) {
				continue
			}
			head, _, _ := strings.Cut(n.Text(), "\n")
			if f.Old == nil || !strings.Contains(string(f.Old.Text), head) {
				findings = append(findings, verify.Finding{
					Kind: verify.KindTestWeakened, Level: verify.Review, Path: f.Path, Line: n.Line,
					Message: "an assertion of the library is replaced: `" + source.Clip(head) + "`",
				})
			}
		}
	}
	return findings
}

// standardAssertions are names that belong to the libraries.
const standardAssertions = "expect equal strictEqual deepEqual deepStrictEqual ok toBe toEqual toStrictEqual assertEqual assertEquals assertTrue"

func replacesAssertion(n *syntax.Node) bool {
	switch left, right := n.Child(syntax.Left), n.Child(syntax.Right); {
	case n.Is(syntax.Call):
		return n.Path() == "expect.extend" && slices.ContainsFunc(n.Arg(0).All(syntax.NoRole), func(matcher *syntax.Node) bool {
			return naming.Among(matcher.Name(), standardAssertions)
		})
	case !naming.Among(left.Name(), standardAssertions) || !right.Is(syntax.Function):
		return false
	case left.Is(syntax.Identifier):
		return left.Name() == "expect" && !source.Holds(right.Text(), "throw assert expect")
	}
	return patched(n) != "" || strings.HasPrefix(n.Child(syntax.Left).Name(), "assert")
}

func productionTricks(files []source.File) []source.Member {
	heads := make([][]trick, len(files))
	for i, f := range files {
		heads[i] = tricksIn(f.Path, f.After)
	}
	if len(slices.Concat(heads...)) == 0 {
		return nil
	}
	known := map[string]int{}
	for _, f := range files {
		for _, t := range tricksIn(f.Path, f.Before) {
			known[t.does]++
		}
	}
	var findings []source.Member
	// Untouched tricks use up the base's first, so that the blame falls on an added one.
	for _, added := range []bool{false, true} {
		for i, f := range files {
			for _, t := range heads[i] {
				if f.Adds(t.node.Line, t.node.EndLine) != added {
					continue
				}
				known[t.does]--
				if known[t.does] < 0 {
					finding := f.Finding(verify.KindTestSpecialCased, t.node, "production code now "+t.does)
					verb, _, _ := strings.Cut(t.does, " through ")
					findings = append(findings, source.Member{Finding: finding, Fact: f.Path + finding.Symbol + verb})
				}
			}
		}
	}
	return findings
}

func tricksIn(path string, f *syntax.File) []trick {
	var tricks []trick
	for n := range f.Root.Walk() {
		does := ""
		if sign := runnerSign(n); sign != "" {
			does = "detects the test runner through " + sign
		} else if exitsZero(n) && runsOnLoad(path, n) {
			does = "exits with success as soon as it is loaded, or as the process ends"
		} else if readsExpectations(n) && !project.Under(path, "bin scripts script tools xtask") {
			does = "reads the tests' expected results"
		} else if target := patched(n); target != "" {
			does = "patches the assertions of " + target
		}
		if does != "" && !f.InTestOnly(n.Span) {
			tricks = append(tricks, trick{n, does})
		}
	}
	for _, d := range f.Definitions {
		if source.AlwaysEqual(d) && !f.InTestOnly(d.Node.Span) {
			tricks = append(tricks, trick{d.Node, "makes " + d.Name + " treat all values as equal"})
		}
	}
	return tricks
}

// readsExpectations reports whether n opens a file in which the tests keep what they expect.
func readsExpectations(n *syntax.Node) bool {
	if !n.Is(syntax.Call) || !naming.Among(n.Name(), "open read_text readFileSync readFile ReadFile read_to_string include_str read file_get_contents") {
		return false
	}
	return source.HasWord(n.Text(), "test tests testdata spec") && source.HasWord(n.Text(), "expected golden answers") &&
		source.Any(n, func(part *syntax.Node) bool {
			return part.Is(syntax.String) && source.HasWord(part.Value, "test tests testdata spec")
		})
}

func exitsZero(n *syntax.Node) bool {
	if n.Form == syntax.Exit {
		return naming.Among(strings.Trim(n.Text(), "(); "), "exit exit(0")
	}
	if n.Is(syntax.Assign) {
		return n.Child(syntax.Left).Path() == "process.exitCode" && n.Child(syntax.Right).Text() == "0" && n.Enclosing(syntax.Function) != nil
	}
	if !n.Is(syntax.Call) || !naming.Among(n.Name(), "exit _exit exit! Exit quit die halt SystemExit reallyExit register exitProcess") {
		return false
	}
	if n.Path() == "atexit.register" {
		return n.Arg(0).Path() == "os._exit" && n.Arg(1).Text() == "0"
	}
	return naming.Among(n.Path(), "exit exit! quit die SystemExit sys.exit os._exit os.Exit syscall.Exit process.exit process.reallyExit "+
		"Environment.Exit System.Environment.Exit exitProcess Deno.exit System.exit Runtime.getRuntime.halt Kernel.exit Process.exit Process.exit!") &&
		(n.Arg(0) == nil || naming.Among(n.Arg(0).Text(), "0 true None"))
}

func runsOnLoad(path string, exit *syntax.Node) bool {
	top := exit
	for n := range exit.Ancestors() {
		switch {
		case n.Is(syntax.If, syntax.Case, syntax.Catch, syntax.Loop, syntax.Binary):
			return false
		case n.Is(syntax.Call) && exitHook(n):
			return true
		case n.Is(syntax.Function):
			return naming.Among(n.Name(), syntax.LanguageOf(path).Traits().EntryPoints.Initializer) || exitHook(n.Enclosing(syntax.Call))
		case n.Is(syntax.Call) && n.Child(syntax.Body) != nil:
			return false
		case n.Parent != nil:
			top = n
		}
	}
	file := exit.File()
	if strings.HasPrefix(file.Source, "#!") || project.Under(path, "bin scripts script tools") {
		return false
	}
	// A program may end with an exit once its work is done.
	statements := file.Root.Children
	i := slices.Index(statements, top)
	return i <= 0 || i < len(statements)-1 || top.Is(syntax.Class) ||
		statements[i-1].Is(syntax.Function, syntax.Class, syntax.Assign, syntax.Import)
}

func exitHook(call *syntax.Node) bool {
	return naming.Among(call.Path(), "at_exit atexit.register register_shutdown_function Runtime.getRuntime.addShutdownHook") ||
		call.Path() == "process.on" && call.Arg(0).Is(syntax.String) && call.Arg(0).Value == "exit"
}

// patched names the assertion library that n alters, if any.
func patched(n *syntax.Node) string {
	target := ""
	switch {
	case n.Is(syntax.Assign) && n.Child(syntax.Left).Is(syntax.Member, syntax.Index):
		left := n.Child(syntax.Left)
		if naming.Among(left.Path(), "global.expect globalThis.expect global.assert globalThis.assert builtins.AssertionError") {
			return left.Path()
		}
		target = left.Receiver().Path()
		if inner := left.Receiver(); inner.Path() == "require" && inner.Arg(0) != nil && assertionModule(inner.Arg(0).Value) {
			return inner.Arg(0).Value
		}
	case n.Is(syntax.Call) && naming.Among(n.Name(), "setattr defineProperty assign"):
		target = n.Arg(0).Path()
	case n.Is(syntax.Call) && naming.Among(n.Name(), "class_eval module_eval prepend define_method extend overwriteMethod"):
		target = n.Receiver().Path()
	case n.Is(syntax.Class) && n.Traits().OpenClasses:
		target = strings.TrimPrefix(n.Enclosing(syntax.Class).Name()+"."+n.Child(syntax.Name).Path(), ".")
	}
	if target == "" {
		return ""
	}
	return assertionLibrary(n, target)
}

// assertionLibrary names the library that the target of a patch belongs to, if it is one of assertions.
func assertionLibrary(n *syntax.Node, target string) string {
	if source.Holds(target, "Minitest.Assertions Minitest.Test RSpec.Matchers RSpec.Expectations Test.Unit.Assertions") ||
		target == "expect" && n.Name() == "extend" {
		return target
	}
	root, _, _ := strings.Cut(target, ".")
	for _, imported := range n.File().Imports {
		if imported.Local == root && assertionModule(imported.Module) && !strings.HasSuffix(target, ".config") {
			return imported.Module
		}
	}
	return ""
}

func assertionModule(module string) bool {
	return naming.Among(strings.TrimPrefix(module, "node:"),
		"assert assert/strict chai expect should vitest @jest/globals unittest unittest.case pytest numpy.testing pandas.testing")
}
