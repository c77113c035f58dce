package verify

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A reach says whether a test, itself or through its helpers, names production code. That code may not exist yet, so it goes by names.
type reach struct {
	ctx   context.Context
	tree  Tree
	names *resolve.Resolver
	// sources are the test's file, and the test code that it depends on.
	sources []*resolve.Source
}

func newReach(ctx context.Context, tree Tree, file *Version) reach {
	r := reach{ctx: ctx, tree: tree, names: resolve.New(ctx, tree)}
	for _, path := range append([]string{file.Path}, r.names.Support([]string{file.Path})...) {
		if source := r.names.Source(path); source.Facts != nil {
			r.sources = append(r.sources, source)
		}
	}
	return r
}

// missing lists the names that an output lacks, but for the tests' own slips, which no production code could supply.
func (r reach) missing(output string) []string {
	slips := slices.DeleteFunc(runner.UndefinedNames(output), func(name runner.Undefined) bool { return !r.isSlip(name) })
	return slices.DeleteFunc(runner.MissingNames(output), func(name string) bool {
		return slices.ContainsFunc(slips, func(slip runner.Undefined) bool { return slip.Name == name })
	})
}

// isSlip is true for a name that a test uses without importing it, and for a member that its own class lacks.
func (r reach) isSlip(name runner.Undefined) bool {
	return slices.ContainsFunc(r.sources, func(source *resolve.Source) bool {
		return slices.ContainsFunc(source.Facts.Tests, func(test *syntax.Test) bool {
			if name.Owner != "" {
				return slices.Contains(test.Suites, name.Owner)
			}
			return len(source.Imports["*"]) == 0 && slices.Contains(namesIn(test.Node.Text()), name.Name)
		})
	})
}

// words gathers the names in a test and its suites' set-up, and in all that those are bound to in test code.
func (r reach) words(test *syntax.Test) (outside map[string]bool, text string) {
	outside, seen, queue := map[string]bool{}, map[*syntax.Node]bool{}, []*syntax.Node{test.Node}
	texts := []string{r.setUp(test)}
	for i := 0; i < len(texts) || len(queue) > 0; i++ {
		if i == len(texts) {
			texts, queue = append(texts, queue[0].Text()), queue[1:]
		}
		for _, word := range namesIn(texts[i]) {
			bound := r.bound(word)
			outside[word] = len(bound) == 0
			for _, node := range bound {
				if !seen[node] {
					seen[node], queue = true, append(queue, node)
				}
			}
		}
	}
	return outside, strings.Join(texts, "\n")
}

// setUp is the text of the test's suite, without its tests.
func (r reach) setUp(test *syntax.Test) string {
	if test.Parent == nil {
		return ""
	}
	for test.Parent != nil {
		test = test.Parent
	}
	text := test.Node.Text()
	for _, other := range r.sources[0].Facts.Tests {
		text = strings.Replace(text, other.Node.Text(), "", 1)
	}
	return text
}

func (r reach) bound(word string) (nodes []*syntax.Node) {
	for _, source := range r.sources {
		nodes = append(nodes, source.Bound[word]...)
	}
	return nodes
}

func (r reach) callsProduct(test *syntax.Test, missing []string) bool {
	outside, text := r.words(test)
	for _, source := range r.sources {
		for _, imported := range source.Facts.Imports {
			_, used := outside[imported.Local]
			if (used || imported.Name == "*") && r.importsProduct(source.Path, imported, missing) {
				return true
			}
		}
	}
	return r.mentionsProduct(text, missing) || r.sharesPackage(outside)
}

func (r reach) importsProduct(from string, imported syntax.Imported, missing []string) bool {
	files := r.names.Files(from, imported)
	if len(files) > 0 {
		return slices.ContainsFunc(files, func(file string) bool { return Classify(file) == Production })
	}
	// A runner stops at the first module that is missing, so a path into the project counts unasked.
	top, _, _ := strings.Cut(imported.Module, ".")
	_, unknown := fs.Stat(r.tree, top)
	return top == "" || unknown == nil || slices.ContainsFunc(missing, func(name string) bool { return strings.HasPrefix(imported.Module, name) })
}

// mentionsProduct finds a missing name, or the path of a production file, as where a test starts a program.
func (r reach) mentionsProduct(text string, missing []string) bool {
	words := namesIn(text)
	if slices.ContainsFunc(missing, func(name string) bool {
		parts := namesIn(name)
		return slices.Contains(words, parts[len(parts)-1]) && (len(parts) == 1 || strings.Contains(text, path.Base(name)))
	}) {
		return true
	}
	paths := strings.FieldsFunc(text, func(c rune) bool { return !inName(c) && !strings.ContainsRune("./-", c) })
	return slices.ContainsFunc(paths, func(word string) bool {
		file := strings.TrimLeft(word, "./")
		info, err := fs.Stat(r.tree, file)
		return err == nil && !info.IsDir() && Classify(file) == Production
	})
}

// sharesPackage is for the languages in which a test sees the code beside it without an import.
func (r reach) sharesPackage(outside map[string]bool) bool {
	test := r.sources[0].Path
	var words []string
	for word, unbound := range outside {
		if unbound {
			words = append(words, word)
		}
	}
	files, _ := r.tree.Search(r.ctx, func(file string) bool {
		return path.Ext(file) == path.Ext(test) && project.RoleOf(file) == project.Production && path.Base(path.Dir(file)) == path.Base(path.Dir(test))
	}, words...) // without an answer, the test is only raised for review
	return slices.ContainsFunc(files, func(file string) bool {
		facts := r.names.Source(file).Facts
		return facts != nil && slices.ContainsFunc(facts.Definitions, func(d *syntax.Definition) bool { return outside[d.Name] })
	})
}
