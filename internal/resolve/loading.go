package resolve

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A loading says how the code of one ecosystem comes to run other code. Its lists are separated by spaces.
type loading struct {
	// byImport is true where a file names all that it loads, but for the loaders below.
	// Elsewhere containers, autoloaders and open classes bring in code that nothing names.
	byImport bool
	// bareModules is true where a string of one word may name a module.
	bareModules bool
	// link adds the edges of an import, and reports whether it could tell what that means.
	link func(g *graph, from string, imported syntax.Imported) bool
	// implicit lists the files that load with a file, unnamed.
	implicit func(g *graph, file string) []string
	// frameworks are the modules that discover code by themselves, and spawners those with which a test runs a program.
	frameworks, spawners string
	// calls load a module by a name that they are given, which may be computed. finders search for modules.
	calls, finders string
	// inlineMark is in the text of a production file whose tests are run.
	inlineMark string
}

func loadingOf(file string) loading {
	switch syntax.LanguageOf(file).Traits().Ecosystem {
	case syntax.PyPI:
		return loading{
			byImport: true, bareModules: true, link: linkPython, implicit: pythonParents,
			frameworks: "django rest_framework pkgutil runpy stevedore alembic flask_migrate venusian",
			spawners:   "subprocess pexpect pytester selenium playwright sh",
			calls:      "import_module __import__ import_string importorskip",
			finders: "spec_from_file_location SourceFileLoader entry_points iter_entry_points load_setuptools_entrypoints " +
				"autodiscover_tasks exec os.system",
		}
	case syntax.NPM:
		return loading{
			byImport: true, link: linkScript, inlineMark: "import.meta.vitest",
			frameworks: "require-all require-dir require-directory @fastify/autoload",
			spawners:   "child_process execa cross-spawn tinyexec zx shelljs @playwright/test playwright puppeteer cypress @nuxt/test-utils",
			calls:      "require import requireActual importActual", finders: "import.meta.glob require.context",
		}
	case syntax.GoModules:
		return loading{
			byImport: true, link: linkGo, implicit: goPackage, frameworks: "plugin",
			spawners: "os/exec go/parser go/build golang.org/x/tools github.com/rogpeppe/go-internal",
		}
	case syntax.Cargo, syntax.Maven, syntax.NuGet, syntax.RubyGems, syntax.Composer:
	}
	return loading{}
}

// isAmong reports whether a module is one of names, or lies within one.
func isAmong(module, names string) bool {
	module = strings.TrimPrefix(module, "node:")
	for name := range strings.FieldsSeq(names) {
		if rest, found := strings.CutPrefix(module, name); found && (rest == "" || rest[0] == '.' || rest[0] == '/') {
			return true
		}
	}
	return false
}

// loadsByCall passes over a call with a plain string, which makes an edge of its own.
func (l loading) loadsByCall(call *syntax.Node) bool {
	callee := call.Child(syntax.Callee).Text()
	name := cmp.Or(call.Name(), callee)
	literal := call.Arg(0).Is(syntax.String) && len(call.Arg(0).Children) == 0
	// session.exec is not exec, but a long name is the same behind any module's.
	return naming.Among(name, l.calls) && !literal || naming.Among(callee, l.finders) || strings.Contains(name, "_") && naming.Among(name, l.finders)
}

func (l loading) holdsTests(facts *syntax.File) bool {
	return l.inlineMark != "" && strings.Contains(facts.Source, l.inlineMark)
}

// linkPython also takes any module that is spelt alike, since a runner may put any folder on the path.
func linkPython(g *graph, from string, imported syntax.Imported) bool {
	files := g.resolver.Files(from, imported)
	g.depend(from, files...)
	if !strings.HasPrefix(imported.Module, ".") {
		for _, file := range g.spelt(imported.Module+"."+imported.Name+"/", true) {
			if g.mayStartImport(file, imported.Module) {
				g.depend(from, file)
			}
		}
	}
	return true
}

// mayStartImport keeps "import json" from meaning app/utils/json.py, where utils is a package.
func (g *graph) mayStartImport(file, module string) bool {
	first, _, _ := strings.Cut(module, ".")
	folder := path.Dir(moduleOf(file))
	inPackage := folder != "." && slices.Contains(g.byFolder[folder], path.Join(folder, "__init__.py"))
	return nameOf(file) != first || !inPackage || project.RoleOf(file) == project.Test
}

// pythonParents are the packages around a file and, for a test, pytest's files of fixtures.
func pythonParents(g *graph, file string) []string {
	paths := under(file, "__init__.py")
	if IsTestFile(file) {
		paths = append(paths, under(file, "conftest.py")...)
	}
	return slices.DeleteFunc(paths, func(parent string) bool { return !slices.Contains(g.byFolder[path.Dir(parent)], parent) })
}

// linkGo goes by the go.mod of every module in the tree, since a workspace or a replace directive may join any two.
func linkGo(g *graph, from string, imported syntax.Imported) bool {
	if g.goPackages == nil {
		g.goPackages = map[string][]string{}
		for _, file := range g.sources {
			manifest := ""
			if path.Ext(file) == ".go" && !IsTestFile(file) {
				manifest = g.resolver.nearest(file, "go.mod")
			}
			if manifest != "" {
				name := g.resolver.importPath(manifest, path.Dir(file))
				g.goPackages[name] = append(g.goPackages[name], file)
			}
		}
	}
	g.depend(from, g.goPackages[imported.Module]...)
	return g.resolver.nearest(from, "go.mod") != ""
}

func goPackage(g *graph, file string) []string {
	return slices.DeleteFunc(slices.Clone(g.byFolder[path.Dir(file)]), func(other string) bool { return IsTestFile(other) && !IsTestFile(file) })
}

func linkScript(g *graph, from string, imported syntax.Imported) bool {
	module, _, _ := strings.Cut(imported.Module, "?")
	name, _ := packageOf(module)
	files := g.resolver.Files(from, syntax.Imported{Module: module})
	g.depend(from, files...)
	if strings.HasPrefix(module, ".") {
		// Another file beside it may be the one that is built, as with a.native.js.
		target := path.Join(path.Dir(from), module)
		g.depend(from, target)
		g.depend(from, slices.DeleteFunc(slices.Clone(g.byFolder[path.Dir(target)]), func(file string) bool {
			return !strings.HasPrefix(file, target+".") || IsTestFile(file)
		})...)
		if project.Under(target+"/x", "dist build out") { // A build may make it from any source.
			return false
		}
		return files != nil || g.resolver.read(target) != nil || g.resolver.read(target+".json") != nil
	}
	if member := g.resolver.workspaceMember(from, name); member != "" {
		// Its exports may lead anywhere in it.
		for _, file := range g.sources {
			if (member == "." || strings.HasPrefix(file, member+"/")) && project.RoleOf(file) == project.Production {
				g.depend(from, file)
			}
		}
		return true
	}
	return files != nil || g.isDependency(from, name)
}

const nodeModules = "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http " +
	"http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url " +
	"util v8 vm worker_threads zlib"

// isDependency reports whether a package comes from the runtime or a registry.
func (g *graph) isDependency(from, name string) bool {
	if strings.HasPrefix(name, "node:") || strings.HasPrefix(name, "bun:") || naming.Among(name, nodeModules) {
		return true
	}
	for _, file := range under(from, "package.json") {
		if g.declared[file] == nil {
			g.declared[file] = map[string]bool{}
			manifest, _ := project.ParseManifest(file, g.resolver.text(file)) // a faulty one declares less, which widens
			for _, d := range manifest.Dependencies {
				g.declared[file][d.Name] = d.Dir == ""
			}
		}
		if g.declared[file][name] {
			return true
		}
	}
	return false
}
