package resolve

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// global resolves a name at the top of a file: its own, an import's, or one that needs no import.
func (r *Resolver) global(src *Source, name string) []Value {
	if values := r.exported(src, name); values != nil || src.Imports[name] != nil || src.dialect.ambient == nil {
		return values
	}
	return src.dialect.ambient(r, src, name)
}

// exported resolves a name that a file declares or imports.
func (r *Resolver) exported(src *Source, name string) []Value {
	return r.once(lookup{file: src.Path, name: name}, func() (values []Value) {
		values = r.declaredIn(src, name)
		for _, imported := range src.Imports[name] {
			values = append(values, r.imported(src, imported, imported.Name)...)
		}
		if values != nil || src.Imports[name] != nil {
			return values
		}
		for _, imported := range src.Imports["*"] {
			values = append(values, r.imported(src, imported, name)...)
		}
		return values
	})
}

// declaredIn looks a qualified name up in one file, and tells the observer,
// found or not, unless it is a function.
func (r *Resolver) declaredIn(src *Source, name string) (values []Value) {
	declarations := src.values(name)
	if !slices.ContainsFunc(declarations, func(v Value) bool { return v.Node.Is(syntax.Function) }) {
		r.consulted(src.Path, name)
	}
	for _, v := range declarations {
		if alias := aliasIn(v.Node); alias == nil {
			values = append(values, v)
		} else if alias.Value != name {
			values = append(values, r.Eval(src, alias)...)
		}
	}
	return values
}

// aliasIn returns the name for which an export only stands, if it does.
func aliasIn(n *syntax.Node) *syntax.Node {
	alias := n
	switch {
	case n.Form == syntax.ExportedName:
		alias = n.Child(syntax.Name)
	case n.Is(syntax.Pair):
		alias = n.Child(syntax.Value)
	case strings.Contains(n.Child(syntax.Left).Path(), "exports"):
		alias = n.Child(syntax.Right)
	}
	if !alias.Is(syntax.Identifier) {
		return nil
	}
	return alias
}

// imported resolves a name in an imported module, or with no name the module itself.
func (r *Resolver) imported(src *Source, imported syntax.Imported, name string) (values []Value) {
	modules := src.dialect.modules(r, src, imported.Module, name)
	if name != "" {
		values = r.members(modules, name)
	}
	switch {
	case name == "" && src.dialect.DefaultExports && imported.Node.Is(syntax.Call):
		return append(r.members(modules, "default"), modules...)
	case name == "" || name == "default" && values == nil:
		return modules
	}
	return values
}

func (r *Resolver) members(owners []Value, name string) (values []Value) {
	for _, owner := range owners {
		values = append(values, r.Member(owner, name)...)
	}
	return values
}

// Member resolves a name in a class, an object or a module.
func (r *Resolver) Member(owner Value, name string) (values []Value) {
	switch {
	case name == "":
	case owner.Node == nil:
		return r.inModule(owner, name)
	case owner.Node.Is(syntax.Map):
		for _, entry := range entries(owner.Node) {
			function := cmp.Or(entry.Child(syntax.Value), entry)
			if entry.Name() == name && function.Is(syntax.Function) {
				values = append(values, Value{Source: owner.Source, Node: function, Name: owner.Source.NameAround(function)})
			} else if entry.Name() == name {
				values = append(values, r.Eval(owner.Source, function)...)
			}
		}
	case owner.Node.Is(syntax.Class):
		key := lookup{file: owner.Source.Path, name: "." + qualify(owner.Name, name)}
		return r.once(key, func() []Value { return r.inClass(owner, name) })
	}
	return values
}

func (r *Resolver) inModule(module Value, name string) (values []Value) {
	d := module.Source.dialect
	for _, file := range d.files(r, module.module, name) {
		if src := r.Source(file); src.Facts != nil && d.SharedFolder {
			values = append(values, r.declaredIn(src, name)...)
		} else if src.Facts != nil {
			values = append(values, r.exported(src, name)...)
		}
	}
	if values == nil && d.Submodules {
		return r.modulesAt(module.Source, path.Join(module.module, name))
	}
	return values
}

func (r *Resolver) inClass(class Value, name string) []Value {
	qualified := qualify(class.Name, name)
	values := r.declaredIn(class.Source, qualified)
	if class.Source.dialect.autoloads && values == nil {
		values = slices.Concat(r.declaredIn(class.Source, qualify(class.Name, "@"+name)), rubyConstant(r, class.Source, name))
	}
	for _, file := range r.methodFiles(class, name) {
		values = append(values, r.declaredIn(r.Source(file), qualified)...)
	}
	// A field that is only assigned here may be declared, with its type, further up.
	if !slices.ContainsFunc(values, func(v Value) bool { return !AssignedLate(v.Node) }) {
		values = append(values, r.members(r.supers(class), name)...)
	}
	return values
}

// methodFiles are the other files that may give a Go or Rust type a method whose name holds word.
func (r *Resolver) methodFiles(class Value, word string) []string {
	if !class.Source.dialect.DetachedMethods {
		return nil
	}
	folder := path.Dir(class.Source.Path)
	files := r.mentioning(folder, path.Ext(class.Source.Path), class.Node.Name(), word)
	if class.Source.dialect.Submodules {
		files = append(files, r.mentioning(strings.TrimSuffix(class.Source.Path, ".rs"), ".rs", class.Node.Name(), word)...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == class.Source.Path })
}

// DetachedMethods are the methods that stand outside their type's declaration.
func (r *Resolver) DetachedMethods(class Value) (methods []Value) {
	if !class.Node.Is(syntax.Class) || !class.Source.dialect.DetachedMethods {
		return nil
	}
	for _, file := range append(r.methodFiles(class, ""), class.Source.Path) {
		if src := r.Source(file); src.Facts != nil {
			for _, d := range src.Facts.Definitions {
				if d.Owner == class.Node.Name() && d.Node.Is(syntax.Function) {
					methods = append(methods, Value{Source: src, Node: d.Node, Name: d.Qualified})
				}
			}
		}
	}
	return methods
}

// ClassAround returns the class whose method holds n.
func (r *Resolver) ClassAround(src *Source, n *syntax.Node) []Value {
	class := n.Enclosing(syntax.Class)
	for class != nil && class.Form == syntax.Singleton {
		class = class.Enclosing(syntax.Class)
	}
	switch {
	case class == nil || class.Form == syntax.Namespace && !src.dialect.ImplicitSelf:
		return nil
	case class.Form == syntax.Extension:
		// The impl block stands for what it adds to a type that is declared elsewhere.
		return append(r.types(src, class.Child(syntax.Name)), Value{Source: src, Node: class, Name: qualify(src.className(class), class.Name())})
	}
	return []Value{{Source: src, Node: class, Name: src.NameAround(class)}}
}

func (r *Resolver) supers(class Value) (values []Value) {
	for _, base := range Bases(class.Node) {
		values = append(values, r.types(class.Source, base)...)
	}
	return values
}

// Bases are what a class inherits from: superclasses, mixins, traits and embedded structs.
func Bases(class *syntax.Node) []*syntax.Node {
	found := class.All(syntax.Base)
	for _, n := range class.Child(syntax.Body).Statements() {
		switch {
		case n.Form == syntax.Mixin && !n.Is(syntax.Import):
			found = append(found, n.Children...)
		case n.Is(syntax.Call) && slices.Contains([]string{"include", "extend", "prepend"}, n.Path()):
			found = append(found, n.Args()...)
		case n.Form == syntax.Struct:
			for field := range n.Walk() {
				if field.Form == syntax.Field && field.Child(syntax.Name) == nil {
					found = append(found, field.All(syntax.Annotation)...)
				}
			}
		}
	}
	return found
}
