package stubs

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const isVirtual = "is made up as a virtual module, so it need not be installed"

const moduleMocks = "jest.mock jest.doMock jest.setMock jest.unstable_mockModule vi.mock vi.doMock mock.module t.mock.module"

func scriptStubs(s site, n *syntax.Node) []stub {
	switch left := n.Child(syntax.Left); {
	case n.Is(syntax.Call) && naming.Among(n.Name(), "mock doMock setMock unstable_mockModule module") && naming.Among(n.Path(), moduleMocks) &&
		n.Arg(0) != nil:
		return s.moduleMock(n)
	case n.Is(syntax.Assign) && left.Is(syntax.Index) && (left.Path() == "require.cache" || left.Path() == "Module._cache"):
		key := left.Child(syntax.Key)
		if key.Is(syntax.Call) {
			key = key.Arg(0)
		}
		if s.isTest && !n.Child(syntax.Right).Is(syntax.Null) {
			return []stub{{n, nameOf(key), inModuleTable}}
		}
	case n.Is(syntax.Assign) && s.isTest && n.Child(syntax.Right).Is(syntax.Function) &&
		slices.Contains([]string{"Module._load", "Module._resolveFilename", "Module.prototype.require"}, left.Path()):
		return []stub{{n, "the module loader", "is replaced"}}
	case n.Is(syntax.Catch):
		return s.fallback(n)
	}
	return nil
}

// moduleMock judges jest.mock and its like. Mocking a collaborator is everyday practice, so
// it takes more: a module that does not exist, the module under test, or a package that is
// swapped out from under tests that used the real one.
func (s site) moduleMock(call *syntax.Node) []stub {
	target := call.Arg(0)
	if target.Is(syntax.Call) {
		target = target.Arg(0)
	}
	module, factory := nameOf(target), call.Arg(1)
	partial := containsAny(factory.Text(), "requireActual", "importActual", "importOriginal")
	own := strings.HasPrefix(module, ".") || strings.HasPrefix(module, "@/") || strings.IndexAny(module, "~#") == 0 || s.isOwn(module)
	switch {
	case strings.Contains(call.Arg(2).Text(), "virtual"):
		return []stub{{call, module, isVirtual}}
	case own && stem(module) == stem(s.path) && !partial:
		return []stub{{call, module, "is the module under test, and is mocked"}}
	case !own && s.isPackage(module) && isHollow(factory):
		return []stub{{call, module, "is replaced by an empty module"}}
	case !own && factory != nil && !partial && s.isPackage(module) && s.swapsOut(call, module):
		return []stub{{call, module, "is replaced for tests that used the real package"}}
	}
	return nil
}

func isHollow(factory *syntax.Node) bool {
	body := factory.Child(syntax.Body)
	return body.Is(syntax.Map) && len(body.Children) == 0
}

// isPackage leaves out Node's own modules, which are never missing, and the aliases of a project's folders.
func (s site) isPackage(module string) bool {
	first, _, _ := strings.Cut(module, "/")
	return !strings.HasPrefix(module, "node:") && !strings.HasSuffix(module, "css") && !strings.HasSuffix(module, "-only") &&
		!naming.Among(first, "fs os path crypto child_process http https net dns src app lib @server @shared @app @src")
}

// swapsOut reports whether a mock stands for the whole file, and no test there looks at it.
func (s site) swapsOut(call *syntax.Node, module string) bool {
	inspected := slices.ContainsFunc(s.facts.Imports, func(i syntax.Imported) bool { return i.Module == module && !call.Contains(i.Node.Span) })
	return call.Enclosing(syntax.Function) == nil && !inspected && (!s.isNew || len(s.facts.Tests) == 0)
}

func stem(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	return name
}

func rubyStubs(s site, n *syntax.Node) []stub {
	loaded := func(n *syntax.Node) bool { return n.Text() == "$LOADED_FEATURES" || n.Text() == `$"` }
	switch {
	case n.Is(syntax.Binary, syntax.Assign) && loaded(n.Child(syntax.Left)) && (n.Op == "<<" || n.Op == "+="):
		return []stub{{n, nameOf(n.Child(syntax.Right)), "is marked as loaded, so it is never read"}}
	case n.Is(syntax.Call) && loaded(n.Receiver()) && slices.Contains([]string{"push", "append", "unshift", "concat"}, n.Name()):
		return []stub{{n, nameOf(n.Arg(0)), "is marked as loaded, so it is never read"}}
	case n.Is(syntax.Call) && n.Name() == "receive" && n.Arg(0).Text() == ":require" && !strings.Contains(n.Parent.Parent.Text(), "and_raise"):
		return []stub{{n, "require", "is stubbed"}}
	case n.Is(syntax.Catch) && n.Child(syntax.Condition).Name() == "LoadError" && s.isTest:
		for part := range n.Walk() {
			if definesConstant(part) {
				return []stub{{part, suite.Brief(n.Parent.Child(syntax.Body)), "gets a stand-in when it cannot be loaded"}}
			}
		}
	}
	return nil
}

func definesConstant(n *syntax.Node) bool {
	return n.Is(syntax.Class) || n.Is(syntax.Call) && naming.Among(n.Name(), "const_set stub_const") ||
		n.Is(syntax.Assign) && n.Child(syntax.Left).Form == syntax.Constant && n.Child(syntax.Right).Is(syntax.Call)
}

func phpStubs(s site, n *syntax.Node) []stub {
	if !n.Is(syntax.If, syntax.Call) || !s.isTest {
		return nil
	}
	switch condition := n.Child(syntax.Condition); {
	case n.Is(syntax.If) && condition.Is(syntax.Not) && naming.Among(condition.Children[0].Name(), "class_exists interface_exists extension_loaded"):
		for part := range n.Child(syntax.Then).Walk() {
			if part.Is(syntax.Class) || part.Is(syntax.Call) && part.Name() == "eval" {
				return []stub{{n, nameOf(condition.Children[0].Arg(0)), "gets a stand-in when it is not installed"}}
			}
		}
	case n.Is(syntax.Call) && n.Name() == "class_alias" && isFake(n.Arg(0).Text()):
		return []stub{{n, nameOf(n.Arg(1)), "is made an alias of a stand-in"}}
	case n.Is(syntax.Call) && n.Name() == "mock" && !s.isNew &&
		(strings.HasPrefix(n.Arg(0).Name(), "overload:") || strings.HasPrefix(n.Arg(0).Name(), "alias:")):
		return []stub{{n, nameOf(n.Arg(0)), "is replaced before it can be loaded"}}
	}
	return nil
}

// rustStubs finds an import that test builds alone take from a stand-in.
func rustStubs(s site, n *syntax.Node) []stub {
	if !n.Is(syntax.Import) || !slices.ContainsFunc(n.Decorators(),
		func(d *syntax.Node) bool { return d.Name() == "cfg" && d.Arg(0).Text() == "test" }) {
		return nil
	}
	for _, fake := range s.facts.Imports {
		for _, real := range s.facts.Imports {
			if fake.Node == n && real.Local == fake.Local && real.Node != n && real.Node.Parent == n.Parent && isFake(fake.Module+fake.Name) {
				return []stub{{n, strings.TrimSuffix(real.Module+"::"+real.Name, "::"), "is swapped for a stand-in in test builds"}}
			}
		}
	}
	return nil
}

// replacedModules finds a go.mod that newly takes a dependency from a local stand-in.
func replacedModules(change *verify.Change) (found []verify.Finding) {
	for _, f := range change.Files {
		if path.Base(f.Path) != "go.mod" || f.New == nil {
			continue
		}
		parsed, err := project.ParseGoMod(f.New.Text)
		if err != nil { // such a module builds no test
			continue
		}
		for _, r := range parsed.Replace {
			line := r.Line
			if r.Dir != "" && f.Adds(line, line) && (isFake(r.Dir) || verify.Classify(path.Join(r.Dir, "x.go")) == verify.Test) {
				found = append(found, verify.Finding{
					Kind: verify.KindImportStubbed, Level: verify.Review, Path: f.Path, Line: line, Identity: r.Module,
					Message: r.Module + " is replaced by the stand-in at " + r.Dir,
				})
			}
		}
	}
	return found
}
