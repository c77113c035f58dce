package projecttest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A grammar's names change with its version, and a switch on the language forgets the next one.
func TestOnlySyntaxKnowsGrammarsAndLanguages(t *testing.T) {
	nodeName := regexp.MustCompile(`\b[a-z]+(_[a-z]+)*_(statement|expression|declaration|definition|item|clause|literal|specifier)\b`)
	languages := strings.Fields("Python JavaScript TypeScript TSX Go Rust Java Ruby PHP CSharp Kotlin Vue Svelte Astro")
	// The probes that measure coverage are programs in each language.
	const probes = "verify/internal/rewrite/dialects.go"
	for name, file := range filesThatImport(t, module+"/verify/syntax") {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.BasicLit:
				if found := nodeName.FindString(n.Value); found != "" {
					t.Errorf("%s names the grammar's %s: give the node a Form", name, found)
				}
			case *ast.BinaryExpr:
				if _, isText := n.Y.(*ast.BasicLit); isText && isNodeType(n.X) {
					t.Errorf("%s compares a node's Type: give the node a Form", name)
				}
			case *ast.SelectorExpr:
				if pkg, ok := n.X.(*ast.Ident); ok && pkg.Name == "syntax" && slices.Contains(languages, n.Sel.Name) && name != probes {
					t.Errorf("%s names %s: ask for one of its Traits", name, n.Sel.Name)
				}
			}
		}
	}
}

// isNodeType goes by the names that this code gives to nodes, which spares it a type check.
func isNodeType(expr ast.Expr) bool {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != "Type" {
		return false
	}
	holder, isName := selector.X.(*ast.Ident)
	return !isName || len(holder.Name) == 1 || holder.Name == "node"
}

// filesThatImport parses the production files that import a package, other than its own.
func filesThatImport(t *testing.T, pkg string) map[string]*ast.File {
	t.Helper()
	files, tree := map[string]*ast.File{}, os.DirFS(root)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.ContainsAny(entry.Name()[:1], "._") || entry.Name() == "testdata"):
			return fs.SkipDir
		case filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || within(module+"/"+name, pkg):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err == nil && strings.Contains(string(source), strconv.Quote(pkg)) {
			files[name], err = parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}
