// Package suite models what the tests of one source file check: which of them
// run, what each asserts and how strictly, and over which table rows.
package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A File is the model of one source file.
type File struct {
	Path  string
	Facts *syntax.File
	// Units are the tests, the helpers that assert, and last the rest of the file.
	Units []*Unit

	testing   syntax.Testing
	side      *side
	units     map[*syntax.Node]*Unit
	functions map[string]*syntax.Definition
	lets      map[*syntax.Node]map[string]*syntax.Node
	graphs    map[*syntax.Node]*flow.Graph
	values    map[boundNode]*Value
	gates     map[*syntax.Node][]Gate
	hooks     map[*syntax.Node][]*syntax.Node
	tables    map[*syntax.Node][]Row
	suites    map[*syntax.Node]bool
	modifiers map[*syntax.Node][]string
	names     *flow.Names
	spelt     map[string]int
}

// A UnitKind says what part a unit plays in its file.
type UnitKind int

// The kinds of unit.
const (
	Test UnitKind = iota
	// Helper is any other named function.
	Helper
	// Rest is what stands outside both: hooks, and the statements of a plain script.
	Rest
)

// A Unit is a test, or other code that may assert. Go's subtests belong to their parent.
type Unit struct {
	Kind UnitKind
	File *File
	// Name is the unit's own name, and ID adds the suites around it.
	Name, ID   string
	Node, Body *syntax.Node
	// Gates are what may keep it from running, its suites' and its file's included.
	Gates []Gate
	// Assertions include those of the helpers that it calls.
	Assertions []*Assertion
	Rows       []Row
	// OpenTable is true if some of its rows come from a source that cannot be read.
	OpenTable bool
	// Called is true for a helper that some unit of the change calls.
	Called bool
	// Calls are those of its calls whose code is out of sight.
	Calls []*syntax.Node
}

// A Source is a file to model.
type Source struct {
	Path  string
	Facts *syntax.File
	// TestsOnly leaves out the production code around the tests.
	TestsOnly bool
	// Support marks an unchanged file, which only lends its helpers.
	Support bool
}

// A side holds what the files on one side of a change share.
type side struct {
	functions map[string]*syntax.Definition
	files     map[*syntax.File]*File
	// asserting holds the ifs whose condition is an assertion.
	asserting map[*syntax.Node]bool
	// rigged holds the names of the classes whose objects equal anything.
	rigged map[string]bool
	// swallowing holds the names of the context managers that drop every failure.
	swallowing map[string]bool
	// modules holds the names by which a call may qualify a helper: its file, folder or class.
	modules map[string]bool
}

// Read models files together, so that a test may call a helper in another one.
func Read(sources []Source) []*File {
	shared := &side{
		functions: map[string]*syntax.Definition{}, files: map[*syntax.File]*File{},
		asserting: map[*syntax.Node]bool{}, rigged: map[string]bool{}, modules: map[string]bool{}, swallowing: map[string]bool{},
	}
	var files []*File
	for _, from := range sources {
		if f := newFile(from, shared); !from.Support {
			files = append(files, f)
		}
	}
	for _, f := range files {
		for _, u := range f.Units {
			(&reader{unit: u, file: f, budget: inlineBudget}).readUnit()
		}
		f.markShadowed()
	}
	return files
}

func newFile(from Source, shared *side) *File {
	f := &File{
		Path: from.Path, Facts: from.Facts, testing: from.Facts.Traits().Testing, side: shared,
		units: map[*syntax.Node]*Unit{}, functions: map[string]*syntax.Definition{},
		names: flow.NamesOf(from.Facts), lets: map[*syntax.Node]map[string]*syntax.Node{}, graphs: map[*syntax.Node]*flow.Graph{},
		values: map[boundNode]*Value{}, gates: map[*syntax.Node][]Gate{}, hooks: map[*syntax.Node][]*syntax.Node{},
		tables: map[*syntax.Node][]Row{}, suites: map[*syntax.Node]bool{}, modifiers: map[*syntax.Node][]string{},
	}
	shared.files[f.Facts] = f
	for _, s := range f.Facts.Suites {
		f.suites[s.Node], f.modifiers[s.Node] = true, s.Modifiers
	}
	for _, t := range f.Facts.Tests {
		f.modifiers[t.Node] = t.Modifiers
		if !f.withinUnit(t.Node) && !isBenchmark(t.Name, t.Node) {
			id := strings.Join(append(slices.Clone(t.Suites), t.Name), " > ")
			f.add(&Unit{Kind: Test, Name: t.Name, ID: id, Node: t.Node, Body: t.Body})
		}
	}
	for _, d := range f.Facts.Definitions {
		if d.Node.Is(syntax.Function) && d.Body != nil && (!from.TestsOnly || f.Facts.InTestOnly(d.Node.Span)) {
			f.addFunction(d)
		}
	}
	if !from.TestsOnly {
		f.add(&Unit{Kind: Rest, Node: f.Facts.Root, Body: f.Facts.Root})
	}
	f.findHooks()
	return f
}

func (f *File) addFunction(d *syntax.Definition) {
	if f.units[d.Node] != nil || isBenchmark(d.Name, d.Node) {
		return
	}
	f.functions[d.Name] = d
	if dropsAllFailures(d) {
		f.side.swallowing[d.Owner] = true
	}
	if source.AlwaysEqual(d) {
		f.side.rigged[d.Owner] = true
	}
	if !f.withinUnit(d.Node) {
		f.side.functions[d.Name] = d
		if len(f.Facts.Tests) == 0 {
			for _, module := range []string{source.Stem(f.Path), path.Base(path.Dir(f.Path)), d.Owner} {
				f.side.modules[module+"."+d.Name] = true
			}
		}
		f.add(&Unit{Kind: Helper, Name: d.Name, ID: d.Qualified, Node: d.Node, Body: d.Body})
	}
}

// isBenchmark reports whether a function only measures, so that no run of the tests depends on it.
func isBenchmark(name string, n *syntax.Node) bool {
	return strings.HasPrefix(name, "Benchmark") && n.Is(syntax.Function) || n.Is(syntax.Call) && n.Name() == "bench" ||
		slices.ContainsFunc(n.Decorators(), func(d *syntax.Node) bool { return naming.Among(d.Name(), "bench Benchmark") })
}

func (f *File) add(u *Unit) {
	u.File = f
	f.Units = append(f.Units, u)
	f.units[u.Node] = u
}

func (f *File) withinUnit(n *syntax.Node) bool {
	for p := range n.Ancestors() {
		if u := f.units[p]; u != nil && (u.Kind == Test || n.Is(syntax.Function)) {
			return true
		}
	}
	return false
}

// function finds the test code that n calls or names.
func (f *File) function(n *syntax.Node) *syntax.Definition {
	name := n.Name()
	if n.Receiver() != nil && !f.mayCallTestCode(n) {
		return nil
	}
	if f.functions[name] != nil && n.Receiver() == nil { // several tests may each have their own
		if local := f.names.Value(n.Child(syntax.Callee)); local.Is(syntax.Function) && f.isOnlyCalled(local) {
			return f.Facts.DefinitionOf(local)
		}
	}
	if d := f.functions[name]; d != nil {
		return d
	}
	return f.side.functions[name]
}

// mayCallTestCode reports whether a call with a receiver may mean a function of the tests.
func (f *File) mayCallTestCode(n *syntax.Node) bool {
	name, receiver := n.Name(), n.Receiver()
	if d := f.side.functions[name]; d != nil && d.Owner != "" && d.Owner != receiver.Name() && naming.Among(receiver.Text(), "assert require") {
		return false // a mock's Error method is not assert.Error
	}
	return slices.Contains(selves, receiver.Text()) || isHelperName(name) || isHelperName(receiver.Name()) || f.passesT(n) ||
		f.side.modules[receiver.Name()+"."+name] || f.side.modules[f.classOf(receiver)+"."+name]
}

// classOf names what made the object that a variable holds.
func (f *File) classOf(variable *syntax.Node) string {
	if reaching := f.names.Reaching(variable); len(reaching) == 1 {
		return reaching[0].Value.Name()
	}
	return ""
}

// isOnlyCalled reports whether a function within a test is called there, and handed to nothing. It is then read at its calls.
func (f *File) isOnlyCalled(function *syntax.Node) bool {
	name := localName(function)
	if name == nil || f.units[function] != nil || len(function.Decorators()) > 0 || f.Facts.DefinitionOf(function) == nil ||
		f.Facts.DefinitionOf(function).Node != function {
		return false
	}
	v := f.names.Variable(name)
	if !v.Local() || len(v.Bindings) > 1 {
		return false
	}
	uses := f.names.Uses(v)
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use *syntax.Node) bool {
		return use.Role != syntax.Callee || use.Enclosing(syntax.Function) != v.Bindings[0].Site.Enclosing(syntax.Function) ||
			!use.Parent.Parent.Is(syntax.Block)
	})
}

var selves = []string{"self", "this", "$this", "cls", "static", "super", "s", "suite"}

// passesT reports whether a call hands over the means to fail the test.
func (f *File) passesT(call *syntax.Node) bool {
	return naming.Among(call.Arg(0).Text(), f.testing.Handles)
}

// Brief shows a node on one short line.
func Brief(n *syntax.Node) string { return source.Clip(n.Text()) }

// fold makes names from all languages comparable: assert_equal and assertEqual fold alike.
func fold(name string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '?' || r == '!' {
			return -1
		}
		return r
	}, name))
}

func hasPrefix(word, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(word, prefix) {
			return true
		}
	}
	return false
}
