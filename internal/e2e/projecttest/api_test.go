package projecttest

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A parsed package has its files, for every platform.
type parsed struct {
	name        string
	positions   *token.FileSet
	code, tests []*ast.File
}

func parseAll(t *testing.T) (all []parsed) {
	for pkg := range listed(t, "Imports") {
		s := parsed{name: pkg, positions: token.NewFileSet()}
		names, _ := filepath.Glob(filepath.Join(root, pkg, "*.go"))
		for _, name := range names {
			file, err := parser.ParseFile(s.positions, name, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			if strings.HasSuffix(name, "_test.go") {
				s.tests = append(s.tests, file)
			} else {
				s.code = append(s.code, file)
			}
		}
		all = append(all, s)
	}
	return all
}

// foreign calls visit with each name below node that file takes from another package.
func foreign(file *ast.File, node ast.Node, visit func(pkg string, name *ast.Ident)) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		if spec.Name != nil {
			imports[spec.Name.Name] = imported
		} else {
			imports[path.Base(imported)] = imported
		}
	}
	for n := range ast.Preorder(node) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if pkg, ok := selector.X.(*ast.Ident); ok && imports[pkg.Name] != "" {
				visit(imports[pkg.Name], selector.Sel)
			}
		}
	}
}

// exported calls visit with each declaration that go doc shows, without its body and its hidden fields.
func exported(file *ast.File, visit func(name string, comment *ast.CommentGroup, signature ast.Node)) {
	shown := &ast.File{Name: file.Name, Decls: slices.Clone(file.Decls)}
	ast.FileExports(shown)
	for _, decl := range shown.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil || exportedReceiver(decl.Recv.List[0].Type) {
				visit(decl.Name.Name, decl.Doc, decl.Type)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					visit(spec.Name.Name, cmp.Or(spec.Doc, decl.Doc), spec)
				case *ast.ValueSpec:
					var signature ast.Node = spec
					if strings.HasPrefix(spec.Names[0].Name, "Err") {
						// A sentinel is an error, wherever its value is made.
						signature = spec.Names[0]
					}
					visit(spec.Names[0].Name, cmp.Or(spec.Doc, decl.Doc), signature)
				}
			}
		}
	}
}

func exportedReceiver(receiver ast.Expr) bool {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}

func TestThePublicAPICanBeReadInGoDoc(t *testing.T) {
	t.Parallel()
	for _, s := range parseAll(t) {
		if !isPublic(s.name) {
			continue
		}
		if !slices.ContainsFunc(s.code, func(file *ast.File) bool { return file.Doc != nil }) {
			t.Errorf("%s has no package comment", s.name)
		}
		if !slices.ContainsFunc(doc.Examples(s.tests...), func(e *doc.Example) bool { return e.Output != "" }) {
			t.Errorf("%s has no Example that runs", s.name)
		}
		for _, file := range s.code {
			exported(file, func(name string, comment *ast.CommentGroup, signature ast.Node) {
				if comment == nil {
					t.Errorf("%s: %s has no comment", s.name, name)
				}
				foreign(file, signature, func(pkg string, used *ast.Ident) {
					if strings.Contains(pkg, "/internal/") || within(pkg, docker, treeSitter, kong, mcpSDK) {
						t.Errorf("%s: %s shows %s.%s", s.name, name, pkg, used)
					}
				})
			})
		}
	}
}

func TestNoLibraryPrintsExitsOrChangesAGlobal(t *testing.T) {
	t.Parallel()
	forbidden := []string{"fmt.Print", "fmt.Printf", "fmt.Println", "os.Stdout", "os.Stderr", "os.Exit", "os.Setenv",
		"os.Chdir", "log.Print", "log.Printf", "log.Println", "log.Fatal", "log.Fatalf"}
	for _, s := range parseAll(t) {
		// Package cli is the command itself, and the jail is the child process that the local sandbox takes over.
		if len(s.code) == 0 || s.code[0].Name.Name == "main" || within(s.name, "./cmd/nomarmy/cli", "./sandbox/local/internal/jail") {
			continue
		}
		globals := s.globals()
		for _, file := range s.code {
			foreign(file, file, func(pkg string, name *ast.Ident) {
				if slices.Contains(forbidden, pkg+"."+name.Name) {
					t.Errorf("%s: %s.%s", s.positions.Position(name.Pos()), pkg, name)
				}
			})
			for _, decl := range file.Decls {
				for _, name := range assignedOutside(decl) {
					if globals[name.Name] {
						t.Errorf("%s: the global %s changes", s.positions.Position(name.Pos()), name)
					}
				}
			}
		}
	}
}

func (s parsed) globals() map[string]bool {
	names := map[string]bool{}
	for _, file := range s.code {
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.VAR {
				for _, spec := range group.Specs {
					for _, name := range spec.(*ast.ValueSpec).Names {
						names[name.Name] = name.Name != "_"
					}
				}
			}
		}
	}
	return names
}

// assignedOutside lists the variables that a declaration writes to, or into, and does not declare.
func assignedOutside(decl ast.Decl) (names []*ast.Ident) {
	for node := range ast.Preorder(decl) {
		var targets []ast.Expr
		switch node := node.(type) {
		case *ast.AssignStmt:
			targets = node.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{node.X}
		}
		for _, target := range targets {
			for part := range ast.Preorder(target) {
				if name, ok := part.(*ast.Ident); ok {
					if name.Obj == nil || name.Obj.Pos() < decl.Pos() || name.Obj.Pos() > decl.End() {
						names = append(names, name)
					}
					break
				}
			}
		}
	}
	return names
}
