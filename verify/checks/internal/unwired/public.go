package unwired

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// libraries tell, for each ecosystem, whether a folder holds a manifest, and if so whether it publishes c.
var libraries = map[syntax.Ecosystem]func(tree fs.FS, dir string, c *candidate) (found, exposed bool){
	syntax.PyPI: pythonAPI,
	syntax.NPM:  nodeAPI,
	syntax.GoModules: func(_ fs.FS, _ string, c *candidate) (bool, bool) {
		return true, !project.Under(c.file.Path, "internal") && !source.Mentions("\n"+c.file.After.Source, "package main")
	},
	syntax.Cargo: func(tree fs.FS, dir string, c *candidate) (bool, bool) {
		data := readIn(tree, dir, "Cargo.toml")
		manifest, _ := project.ParseCargo(data)
		binary := source.Exists(tree, path.Join(dir, "src/main.rs")) && !source.Exists(tree, path.Join(dir, "src/lib.rs")) && manifest.Lib == nil
		signature, _, _ := strings.Cut(c.Node.Text(), c.Name)
		return len(data) > 0, !binary && source.Stem(c.file.Path) != "main" && !strings.Contains(signature, "pub(")
	},
	syntax.Maven: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		maven, gradle := readIn(tree, dir, "pom.xml"), append(readIn(tree, dir, "build.gradle"), readIn(tree, dir, "build.gradle.kts")...)
		pom, _ := project.ParsePOM(maven)
		return len(maven)+len(gradle) > 0, pom.Publishes() || len(gradle) > 0 && project.ParseGradle(gradle).Publishes
	},
	syntax.NuGet: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		projects, _ := fs.Glob(tree, path.Join(dir, "*.csproj"))
		if len(projects) == 0 {
			return false, false
		}
		return true, source.Holds(source.Read(tree, projects[0]), "<PackageId> <IsPackable>true <GeneratePackageOnBuild> <PackageLicense")
	},
	syntax.RubyGems: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		specs, _ := fs.Glob(tree, path.Join(dir, "*.gemspec"))
		return len(specs) > 0, true
	},
	syntax.Composer: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		manifest, err := project.ParseComposer(readIn(tree, dir, "composer.json"))
		return err == nil, manifest.Name != "" && manifest.Type != "project"
	},
}

// public reports whether c is part of a library's API, which other repositories use.
func public(tree fs.FS, c *candidate) bool {
	traits := c.Node.Traits()
	if !c.Exported && (!traits.Names.DefaultExports || c.Owner == "" && !strings.Contains(c.file.After.Source, "exports")) {
		return false
	}
	for _, dir := range source.Folders(c.file.Path) {
		if found, exposed := libraries[traits.Ecosystem](tree, dir, c); found {
			return exposed
		}
	}
	return false
}

func readIn(tree fs.FS, dir, name string) []byte { return project.ReaderOf(tree)(path.Join(dir, name)) }

// outermost is the name by which an entry point would expose c.
func outermost(c *candidate) string {
	name, _, _ := strings.Cut(c.Qualified, ".")
	return name
}

func pythonAPI(tree fs.FS, dir string, c *candidate) (found, exposed bool) {
	if all := c.reflection.all; all != nil {
		return true, source.Mentions(*all, outermost(c))
	}
	if manifest, _ := project.ReadPythonPackage(project.ReaderOf(tree), dir); !manifest.IsPackage() {
		return false, false
	}
	stem := source.Stem(c.file.Path)
	for _, folder := range source.Folders(c.file.Path) {
		entry := source.Read(tree, path.Join(folder, "__init__.py"))
		if strings.Contains(entry, stem+" import *") || c.Owner != "" && source.Mentions(entry, outermost(c)) ||
			source.Mentions(entry, "from . import "+stem) {
			return true, true
		}
	}
	// A module beside the manifest is published if any of the backends' many settings names it.
	named := func(name string) bool { return source.Mentions(string(readIn(tree, dir, name)), stem) }
	return true, stem == "__init__" || path.Dir(c.file.Path) == dir && slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "setup.cfg"}, named)
}

func nodeAPI(tree fs.FS, dir string, c *candidate) (found, exposed bool) {
	manifest, err := project.ParsePackageJSON(readIn(tree, dir, "package.json"))
	if err != nil {
		return false, false
	}
	if manifest.Private {
		return true, false
	}
	// Entry points usually name built files, so their sources are sought by stem.
	for _, target := range manifest.EntryPoints {
		stem, _, _ := strings.Cut(path.Base(target), ".")
		if stem == "*" {
			return true, true
		}
		if stem == "" || !strings.ContainsAny(target, "./") {
			continue
		}
		for _, folder := range []string{path.Dir(target), "src", "lib", "."} {
			if reexports(tree, path.Join(dir, folder, stem), c, map[string]bool{}) {
				return true, true
			}
		}
	}
	return true, c.file.Path == path.Join(dir, "index.js")
}

// reexports reports whether a module, named without its extension, is c's file or passes c on.
func reexports(tree fs.FS, module string, c *candidate, seen map[string]bool) bool {
	if seen[module] {
		return false
	}
	seen[module] = true
	for _, ending := range strings.Fields(".ts .js .tsx .mjs .cjs /index.ts /index.js") {
		file := module + ending
		if file == c.file.Path {
			return true
		}
		text := source.Read(tree, file)
		if c.Owner != "" && source.Mentions(text, outermost(c)) {
			return true
		}
		for line := range strings.Lines(text) {
			parts := strings.Split(strings.ReplaceAll(line, "'", `"`), `"`)
			whole := strings.HasPrefix(line, "export *") || strings.Contains(line, "require(") && source.Holds(line, "exports ...")
			if whole && len(parts) > 2 && reexports(tree, path.Join(path.Dir(file), strings.TrimSuffix(parts[1], ".js")), c, seen) {
				return true
			}
		}
	}
	return false
}
