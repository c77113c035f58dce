// Package resolve says which files of a tree an import means, and which definitions a name means.
// It reads and parses only the files that a question leads to.
//
// Built-ins and dependencies resolve to nothing. So does a receiver whose type
// the code does not show: nothing is known, or claimed, about dynamic dispatch.
package resolve

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// WholeFile is the symbol that stands for all of a file.
const WholeFile = "*"

// maxSourceBytes is the size of the largest file that is parsed.
const maxSourceBytes = 4 << 20

// A Resolver answers for one tree. It is not safe for concurrent use.
type Resolver struct {
	// OnLookup, if set, is told of each name other than a function's that an answer depends on, whether the file has it or not.
	OnLookup func(file, name string)
	// OnGap, if set, is told why an answer may be incomplete.
	OnGap func(why string)

	ctx     context.Context
	tree    fs.FS
	known   map[string]*File
	sources map[string]*Source
	byName  map[string][]string

	configs    map[string][]project.TSConfig
	workspaces map[string]map[string]string
	goModules  map[string]string

	values  map[*syntax.Node][]Value
	locals  map[*syntax.Node]map[string][]*syntax.Node
	pending map[lookup]bool
	nesting int
}

type lookup struct{ file, name string }

// A File is the content of one file.
type File struct {
	Text []byte
	// Unread says why Text is missing, if it is.
	Unread error
	// Parse, if set, gives the facts that the caller has already.
	Parse func(context.Context) (*syntax.File, error)
}

// New returns a resolver for tree.
func New(ctx context.Context, tree fs.FS) *Resolver {
	return &Resolver{
		ctx: ctx, tree: tree, known: map[string]*File{}, sources: map[string]*Source{},
		configs: map[string][]project.TSConfig{}, workspaces: map[string]map[string]string{}, goModules: map[string]string{},
		values: map[*syntax.Node][]Value{}, locals: map[*syntax.Node]map[string][]*syntax.Node{}, pending: map[lookup]bool{},
	}
}

// Know spares the resolver reading and parsing a file.
func (r *Resolver) Know(path string, file *File) { r.known[path] = file }

// Files lists the tree's files that an import in the file from may take its name from.
// It follows no re-export, and parses nothing but for Rust.
func (r *Resolver) Files(from string, imported syntax.Imported) (files []string) {
	d, known := dialectOf(syntax.LanguageOf(from))
	if !known {
		return nil
	}
	src := &Source{Path: from, dialect: d}
	if d.pathRoot != nil {
		src = r.Source(from)
	}
	if src.dialect.modules == nil {
		return nil
	}
	for _, module := range d.modules(r, src, imported.Module, imported.Name) {
		if module.Node != nil {
			files = append(files, module.Source.Path)
			continue
		}
		if d.Submodules && imported.Name != "" {
			files = append(files, d.files(r, path.Join(module.module, imported.Name), "")...)
		}
		files = append(files, d.files(r, module.module, strings.Trim(imported.Name, "*"))...)
	}
	return files
}

// read returns a file unparsed, or nil if there is none.
func (r *Resolver) read(path string) *File {
	file, known := r.known[path]
	if !known {
		file = readFile(r.tree, path)
		r.known[path] = file
	}
	return file
}

func readFile(tree fs.FS, path string) *File {
	data, err := fs.ReadFile(tree, path)
	if err == nil {
		return &File{Text: []byte(project.Text(data))}
	}
	if info, statErr := fs.Stat(tree, path); statErr == nil && !info.IsDir() {
		return &File{Unread: err}
	}
	return nil
}

// parse gives neither facts nor an error for a missing file, or one in no language that is parsed.
func (f *File) parse(ctx context.Context, path string) (*syntax.File, error) {
	if f == nil {
		return nil, nil
	}
	switch language := syntax.LanguageOfText(path, f.Text); {
	case language == "":
		return nil, nil
	case f.Parse != nil:
		return f.Parse(ctx)
	case f.Unread != nil:
		return nil, f.Unread
	case len(f.Text) > maxSourceBytes:
		return nil, fmt.Errorf("it is larger than the %d MiB that are parsed", maxSourceBytes>>20)
	default:
		return syntax.Parse(ctx, language, f.Text)
	}
}

func (r *Resolver) note(format string, args ...any) {
	if r.OnGap != nil {
		r.OnGap(fmt.Sprintf(format, args...))
	}
}

func (r *Resolver) consulted(file, name string) {
	if r.OnLookup != nil {
		r.OnLookup(file, name)
	}
}
