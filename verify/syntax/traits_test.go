package syntax

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// A false or an empty trait looks like a forgotten one at run time, so this reads the source.
func TestEveryLanguageStatesEveryTrait(t *testing.T) {
	groups := []reflect.Type{reflect.TypeFor[Traits]()}
	for field := range reflect.TypeFor[Traits]().Fields() {
		if field.Type.Kind() == reflect.Struct {
			groups = append(groups, field.Type)
		}
	}
	files, err := filepath.Glob("lang_*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("no language files: %v", err)
	}
	for _, name := range files {
		stated := statedFields(t, name)
		for _, group := range groups {
			for field := range group.Fields() {
				if trait := group.Name() + "." + field.Name; !stated[trait] {
					t.Errorf("%s does not state %s", name, trait)
				}
			}
		}
	}
}

// statedFields gives each "Type.Field" that a composite literal of the file sets.
func statedFields(t *testing.T, name string) map[string]bool {
	t.Helper()
	file, err := parser.ParseFile(gotoken.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	stated := map[string]bool{}
	for n := range ast.Preorder(file) {
		literal, ok := n.(*ast.CompositeLit)
		if !ok {
			continue
		}
		for _, element := range literal.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				stated[identName(literal.Type)+"."+identName(pair.Key)] = true
			}
		}
	}
	return stated
}

func identName(expr ast.Expr) string {
	if ident, ok := expr.(*ast.Ident); ok {
		return ident.Name
	}
	return ""
}

func TestEveryLanguageIsWhole(t *testing.T) {
	for name, l := range languages() {
		traits := name.Traits()
		required := []any{
			l.files, traits.Family, traits.Ecosystem, traits.Errors, traits.Testing.Hidden, traits.Spelling.Zero,
			traits.Spelling.Nonzero, traits.Spelling.True, traits.Spelling.False, traits.Spelling.Not, traits.Spelling.Dropped, traits.Spelling.Probes,
			l.grammar().imports, l.grammar().exported, l.grammar().test,
		}
		for i, value := range required {
			if reflect.ValueOf(value).IsZero() {
				t.Errorf("%s: required value %d, a %T, is zero", name, i, value)
			}
		}
		for file := range strings.FieldsSeq(l.files) {
			if got := LanguageOf(file); got != name {
				t.Errorf("%s is claimed by both %s and %s", file, name, got)
			}
		}
	}
	if traits := Language("cobol").Traits(); !reflect.ValueOf(traits).IsZero() {
		t.Errorf("an unknown language has the traits %+v", traits)
	}
}
