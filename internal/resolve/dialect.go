package resolve

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A dialect says how the languages of one ecosystem find what a name means.
type dialect struct {
	syntax.Names
	lookups
	lastValue bool
}

// lookups are the ways in which an ecosystem finds files.
type lookups struct {
	// modules resolves an import. The name that is wanted from it may narrow the search.
	modules func(r *Resolver, from *Source, module, name string) []Value
	// files lists a module's files that may declare name.
	files func(r *Resolver, module, name string) []string
	// ambient resolves a name that needs no import.
	ambient func(r *Resolver, from *Source, name string) []Value
	// pathRoot resolves the first name of a::b, where that may be a module.
	pathRoot func(r *Resolver, from *Source, name string) []Value
	// parent is the word for the parent class, beside super.
	parent string
	// namedReceiver is true where a method names its own receiver, so that self is a name like any other.
	namedReceiver bool
	// autoloads is true where a constant is loaded by its name, Class.new constructs, and super calls the same method.
	autoloads bool
	// quotedTypes is true where an annotation may be a string.
	quotedTypes bool
	// bindsFirstName is true where "import a.b" binds a.
	bindsFirstName bool
}

func lookupsOf(ecosystem syntax.Ecosystem) (lookups, bool) {
	switch ecosystem {
	case syntax.PyPI:
		return lookups{modules: pythonModules, files: endingIn(".py", "/__init__.py"), quotedTypes: true, bindsFirstName: true}, true
	case syntax.NPM:
		return lookups{modules: scriptModules, files: scriptFiles}, true
	case syntax.GoModules:
		return lookups{modules: goModules, files: goFiles, ambient: sameFolder, namedReceiver: true}, true
	case syntax.Cargo:
		return lookups{modules: rustModules, files: endingIn(".rs", "/mod.rs", "/lib.rs", "/main.rs"), pathRoot: (*Resolver).rustRoot}, true
	case syntax.Maven:
		return lookups{modules: javaModules, files: javaFiles, ambient: javaAmbient}, true
	case syntax.NuGet:
		return lookups{modules: dotNetModules, files: endingIn(".cs"), ambient: dotNetAmbient, parent: "base"}, true
	case syntax.RubyGems:
		return lookups{modules: rubyModules, files: endingIn("", ".rb"), ambient: rubyConstant, autoloads: true}, true
	case syntax.Composer:
		return lookups{modules: phpModules, files: endingIn(""), ambient: phpAmbient, parent: "parent"}, true
	}
	return lookups{}, false
}

// dialectOf reports false for a language whose imports are not known, of which nothing is resolved.
func dialectOf(language syntax.Language) (dialect, bool) {
	traits := language.Traits()
	found, ok := lookupsOf(traits.Ecosystem)
	return dialect{Names: traits.Names, lookups: found, lastValue: traits.LastValue}, ok
}

func constructorOf(class *syntax.Node) string {
	return cmp.Or(class.Traits().Names.Constructor, class.Name())
}

// endingIn finds a module's files by what follows its path.
func endingIn(endings ...string) func(*Resolver, string, string) []string {
	return func(r *Resolver, module, _ string) (files []string) {
		for _, ending := range endings {
			if file := path.Clean(module + ending); r.read(file) != nil {
				files = append(files, file)
			}
		}
		return files
	}
}

func sameFolder(r *Resolver, from *Source, name string) []Value {
	return r.Member(Value{Source: from, module: path.Dir(from.Path)}, name)
}

// modulesAt keeps those of the paths at which a module lies.
func (r *Resolver) modulesAt(from *Source, paths ...string) (modules []Value) {
	for _, at := range paths {
		if fs.ValidPath(at) && (r.isFolder(at) || from.dialect.files(r, at, "") != nil) {
			modules = append(modules, Value{Source: from, module: at})
		}
	}
	return modules
}

func (r *Resolver) isFolder(at string) bool {
	info, err := fs.Stat(r.tree, at)
	return err == nil && info.IsDir()
}

// under joins rest to each folder above file, the nearest first.
func under(file, rest string) (paths []string) {
	for file != "." {
		file = path.Dir(file)
		paths = append(paths, path.Join(file, rest))
	}
	return paths
}

// nearest returns the closest file of this name in the folders above file, or "".
func (r *Resolver) nearest(file, name string) string {
	for _, candidate := range under(file, name) {
		if r.read(candidate) != nil {
			return candidate
		}
	}
	return ""
}

// mentioning lists a folder's files, without those that only a test build has, that hold all the words. It parses none.
func (r *Resolver) mentioning(folder, extension string, words ...string) (files []string) {
	entries, _ := fs.ReadDir(r.tree, folder) // what is no folder has no files
	for _, entry := range entries {
		file := path.Join(folder, entry.Name())
		if path.Ext(file) != extension || strings.HasSuffix(file, "_test.go") {
			continue
		}
		v := r.read(file)
		lacks := func(word string) bool { return !bytes.Contains(v.Text, []byte(word)) }
		if v != nil && (v.Unread != nil || !slices.ContainsFunc(words, lacks)) {
			files = append(files, file)
		}
	}
	return files
}

// named lists the tree's files with this name, for the languages that load a class by it.
func (r *Resolver) named(name string) []string {
	if r.byName == nil {
		r.byName = map[string][]string{}
		err := fs.WalkDir(r.tree, ".", func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && (project.IsToolOutput(entry.Name()) || project.IsVendored(file+"/")) {
				return fs.SkipDir
			}
			r.byName[entry.Name()] = append(r.byName[entry.Name()], file)
			return r.ctx.Err()
		})
		if err != nil {
			r.note("the tree could not be listed: %v", err)
		}
	}
	return r.byName[name]
}
