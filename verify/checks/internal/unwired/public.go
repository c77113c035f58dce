package unwired

import (
	"encoding/json"
	"io/fs"
	"path"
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
		manifest := source.Read(tree, path.Join(dir, "Cargo.toml"))
		binary := source.Exists(tree, path.Join(dir, "src/main.rs")) && !source.Exists(tree, path.Join(dir, "src/lib.rs")) && !strings.Contains(manifest, "[lib]")
		signature, _, _ := strings.Cut(c.Node.Text(), c.Name)
		return manifest != "", !binary && source.Stem(c.file.Path) != "main" && !strings.Contains(signature, "pub(")
	},
	syntax.Maven: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		build := readAll(tree, dir, "pom.xml build.gradle build.gradle.kts")
		return build != "", source.Holds(build, "java-library maven-publish <distributionManagement> maven-gpg-plugin central-publishing")
	},
	syntax.RubyGems: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		specs, _ := fs.Glob(tree, path.Join(dir, "*.gemspec"))
		return len(specs) > 0, true
	},
	syntax.Composer: func(tree fs.FS, dir string, _ *candidate) (bool, bool) {
		var manifest struct{ Name, Type string }
		err := json.Unmarshal([]byte(source.Read(tree, path.Join(dir, "composer.json"))), &manifest)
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

func readAll(tree fs.FS, dir, names string) string {
	var text strings.Builder
	for name := range strings.FieldsSeq(names) {
		text.WriteString(source.Read(tree, path.Join(dir, name)))
	}
	return text.String()
}

// outermost is the name by which an entry point would expose c.
func outermost(c *candidate) string {
	name, _, _ := strings.Cut(c.Qualified, ".")
	return name
}

func pythonAPI(tree fs.FS, dir string, c *candidate) (found, exposed bool) {
	if all := c.reflection.all; all != nil {
		return true, source.Mentions(*all, outermost(c))
	}
	manifest := readAll(tree, dir, "pyproject.toml setup.py setup.cfg")
	if !source.Holds(manifest, "[project] [tool.poetry] setup( [metadata]") {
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
	return true, stem == "__init__" || path.Dir(c.file.Path) == dir && source.Mentions(manifest, stem)
}

func nodeAPI(tree fs.FS, dir string, c *candidate) (found, exposed bool) {
	var manifest struct {
		Private               bool
		Main, Module, Exports json.RawMessage
	}
	if json.Unmarshal([]byte(source.Read(tree, path.Join(dir, "package.json"))), &manifest) != nil {
		return false, false
	}
	if manifest.Private {
		return true, false
	}
	// Entry points usually name built files, so their sources are sought by stem.
	for _, target := range strings.Split(string(manifest.Main)+string(manifest.Module)+string(manifest.Exports), `"`) {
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
