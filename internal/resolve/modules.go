package resolve

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

func pythonModules(r *Resolver, from *Source, module, _ string) []Value {
	dotted := strings.TrimLeft(module, ".")
	rest := strings.ReplaceAll(dotted, ".", "/")
	if dots := len(module) - len(dotted); dots > 0 {
		return r.modulesAt(from, path.Join(from.Path, strings.Repeat("../", dots), rest))
	}
	// A folder with an __init__.py is inside a package, where absolute imports do not start.
	inPackage := func(root string) bool { return root != "." && r.read(path.Join(root, "__init__.py")) != nil }
	roots := slices.DeleteFunc(under(from.Path, ""), inPackage)
	var paths []string
	for _, root := range roots {
		paths = append(paths, path.Join(root, rest), path.Join(root, "src", rest), path.Join(root, "lib", rest))
	}
	return r.modulesAt(from, paths...)
}

// goModules tries each tail of the import path as a folder, and asks its go.mod.
func goModules(r *Resolver, from *Source, module, _ string) []Value {
	own := path.Dir(r.nearest(from.Path, "go.mod"))
	for rest, more := module, true; more; {
		_, rest, more = strings.Cut(rest, "/")
		for _, folder := range []string{path.Join(own, rest), path.Clean(rest)} {
			if !r.isFolder(folder) {
				continue
			}
			manifest := r.nearest(path.Join(folder, "x.go"), "go.mod")
			if manifest == "" && more || manifest != "" && r.importPath(manifest, folder) == module {
				return r.modulesAt(from, folder)
			}
		}
	}
	return nil
}

func (r *Resolver) importPath(manifest, folder string) string {
	if root := path.Dir(manifest); root != "." {
		folder = strings.TrimPrefix(folder, root)
	}
	if _, known := r.goModules[manifest]; !known {
		parsed, _ := project.ParseGoMod(r.text(manifest)) // a faulty one keeps its module path
		r.goModules[manifest] = parsed.Module
	}
	return path.Join(r.goModules[manifest], folder)
}

func goFiles(r *Resolver, folder, name string) []string {
	// Most files that mention a name only use it, and need no parsing.
	return slices.DeleteFunc(r.mentioning(folder, ".go", name), func(file string) bool {
		v := r.read(file)
		return v.Unread == nil && !slices.ContainsFunc([]string{"func ", "type ", "var ", "const ", "\n\t", "\n  ", ", "}, func(before string) bool {
			return bytes.Contains(v.Text, []byte(before+name))
		})
	})
}

func rustModules(r *Resolver, from *Source, module, _ string) []Value {
	parts := strings.Split(module, "::")
	values := r.rustRoot(from, parts[0])
	if values == nil {
		values = r.exported(from, parts[0])
	}
	for _, part := range parts[1:] {
		values = r.members(values, part)
	}
	return values
}

// rustRoot resolves the first part of a path, where that is a module with a file of its own.
func (r *Resolver) rustRoot(from *Source, name string) []Value {
	here := strings.TrimSuffix(from.Path, ".rs")
	if slices.Contains([]string{"mod", "lib", "main"}, path.Base(here)) {
		here = path.Dir(here)
	}
	crate := path.Dir(max(r.nearest(from.Path, "lib.rs"), r.nearest(from.Path, "main.rs")))
	if manifest := r.nearest(from.Path, "Cargo.toml"); manifest != "" && crate == "." {
		crate = path.Join(path.Dir(manifest), "src")
	} else if crate == "." && strings.HasPrefix(from.Path, "src/") {
		crate = "src"
	}
	switch name {
	case "crate":
		return r.modulesAt(from, crate)
	case "self":
		return r.modulesAt(from, here)
	case "super":
		// Within an inline module, super is the file itself.
		return r.modulesAt(from, path.Dir(here), here)
	}
	if from.Imports[name] != nil || from.Bound[name] != nil {
		return nil
	}
	paths := []string{path.Join(here, name)}
	for _, folder := range []string{name, strings.ReplaceAll(name, "_", "-")} {
		paths = append(paths, path.Join(crate, "../..", folder, "src"), path.Join("crates", folder, "src"))
	}
	return r.modulesAt(from, paths...)
}

func javaModules(r *Resolver, from *Source, module, name string) (values []Value) {
	folder := strings.ReplaceAll(module, ".", "/")
	if class := path.Base(folder); startsUpper(class) {
		return r.members(javaModules(r, from, strings.ReplaceAll(path.Dir(folder), "/", "."), class), class)
	}
	for _, file := range slices.Concat(r.named(name+".java"), r.named(name+".kt")) {
		if strings.HasSuffix("/"+path.Dir(file), "/"+folder) || declares(r.text(file), "package "+module) {
			values = append(values, Value{Source: from, module: path.Dir(file)})
		}
	}
	if values == nil && path.Ext(from.Path) == ".kt" {
		// Kotlin's functions and classes may stand in a file of any name.
		return r.modulesAt(from, under(from.Path, folder)...)
	}
	return values
}

// declares reports whether text has the declaration of a package or namespace, and not only that of one below it.
func declares(text []byte, declaration string) bool {
	return slices.ContainsFunc([]string{";", "\n", "\r", " "}, func(end string) bool { return bytes.Contains(text, []byte(declaration+end)) })
}

func javaFiles(r *Resolver, folder, name string) []string {
	if files := endingIn(".java", ".kt")(r, path.Join(folder, name), ""); files != nil || name == "" {
		return files
	}
	return r.mentioning(folder, ".kt", name)
}

// dotNetModules finds the files that are named after a type of a namespace.
func dotNetModules(r *Resolver, from *Source, module, name string) (values []Value) {
	for _, file := range r.named(name + ".cs") {
		if declares(r.text(file), "namespace "+module) {
			values = append(values, Value{Source: from, module: strings.TrimSuffix(file, ".cs")})
		}
	}
	return values
}

// dotNetAmbient takes every type of the name, since a global using in any file may bring it in.
func dotNetAmbient(r *Resolver, _ *Source, name string) (values []Value) {
	for _, file := range r.named(name + ".cs") {
		values = append(values, r.classesIn(file, name)...)
	}
	return values
}

func (r *Resolver) classesIn(file, name string) (values []Value) {
	src := r.Source(file)
	for _, place := range src.Locate(name) {
		if place.Node.Is(syntax.Class) {
			values = append(values, r.declaredIn(src, place.Name)...)
		}
	}
	return values
}

func javaAmbient(r *Resolver, from *Source, name string) []Value {
	if values := sameFolder(r, from, name); values != nil || !startsUpper(name) {
		return values
	}
	return r.members(javaModules(r, from, namespaceOf(from), name), name)
}

// namespaceOf is a file's Java package or PHP namespace.
func namespaceOf(src *Source) string {
	for _, n := range src.Facts.Root.Children {
		if n.Form == syntax.Package && len(n.Children) > 0 {
			return n.Children[0].Text()
		}
	}
	return ""
}

func phpModules(r *Resolver, from *Source, module, name string) (values []Value) {
	if path.Ext(module) != "" {
		return r.modulesAt(from, path.Join(path.Dir(from.Path), module), path.Clean(module))
	}
	files := r.named(name + ".php")
	if !startsUpper(name) {
		files = slices.Concat(r.named("functions.php"), r.named("helpers.php"))
	}
	for _, file := range files {
		if text := r.text(file); bytes.Contains(text, []byte(name)) && bytes.Contains(text, []byte("namespace "+module)) {
			values = append(values, Value{Source: from, module: file})
		}
	}
	return values
}

// phpAmbient finds a class of the file's own namespace, or one that it writes out in full.
func phpAmbient(r *Resolver, from *Source, name string) []Value {
	if values := r.members(phpModules(r, from, namespaceOf(from), name), name); values != nil {
		return values
	}
	files := slices.Concat(r.named("functions.php"), r.named("helpers.php"))
	if startsUpper(name) {
		files = slices.DeleteFunc(slices.Clone(r.named(name+".php")), func(file string) bool {
			return !strings.Contains(from.Facts.Source, `\`+name) && bytes.Contains(r.text(file), []byte("namespace "))
		})
	}
	return r.members(r.modulesAt(from, files...), name)
}

func rubyModules(r *Resolver, from *Source, module, _ string) []Value {
	if strings.HasPrefix(module, ".") {
		return r.modulesAt(from, path.Join(path.Dir(from.Path), module))
	}
	return r.modulesAt(from, under(from.Path, "lib/"+module)...)
}

// rubyConstant finds a class or module as autoloading does, by its file's name.
func rubyConstant(r *Resolver, _ *Source, name string) (values []Value) {
	if !startsUpper(name) {
		return nil
	}
	for _, file := range r.named(snakeCase(name) + ".rb") {
		values = append(values, r.classesIn(file, name)...)
	}
	return values
}

func snakeCase(name string) string {
	var out []rune
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			out = append(out, '_')
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}

func startsUpper(name string) bool { return strings.IndexFunc(name, unicode.IsUpper) == 0 }

func (r *Resolver) text(file string) []byte {
	if v := r.read(file); v != nil {
		return v.Text
	}
	return nil
}
