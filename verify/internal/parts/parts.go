// Package parts splits a change to source files into its parts: each changed
// function, and each run of changed top-level code. It says which of their
// statements changed, and which of those no test is expected to run.
package parts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A File is one edited source file. Either side may be nil.
type File struct {
	Old, New *syntax.File
	// Adds and Removes report whether any of the lines, of the new and of the old side, is in the diff.
	Adds, Removes func(first, last int) bool

	// Parts are in source order. Touched are all statements on added lines, whether or not they changed.
	Parts   []*Part
	Touched []*syntax.Node
	// Dropped is true where code is gone that no part stands for.
	Dropped bool
}

// A Part is a changed function, or a run of changed top-level code.
type Part struct {
	Symbol        string
	Line, EndLine int
	// Function is nil for top-level code, and Old for a new function. Old may come from another file.
	Function, Old *syntax.Node
	// TopLevel are the statements of a run.
	TopLevel   []Counterparts
	Statements []*Statement
	// Entry is the first statement of the function.
	Entry *syntax.Node
	// Heading is true where the function's parameters or decorators changed.
	Heading bool
}

// Counterparts are a top-level statement and what it was before, if anything.
type Counterparts struct{ Old, New *syntax.Node }

// A Statement is changed code that runs as one. The statements nested in it are others.
type Statement struct {
	// Node is a statement of a block, or a function's bare result.
	Node *syntax.Node
	// Lines are its changed lines.
	Lines []int
	// Excused is true where no test is expected to run it.
	Excused bool
	// Gate, if set, is the first statement of the branch for one platform or version that holds it.
	// It needs a test only where that is reached, since the branch is then for this one.
	Gate *syntax.Node
}

// Split fills in the parts of each file.
func Split(files []*File) {
	s := splitter{origins: Origins(files), renames: findRenames(files)}
	for _, f := range files {
		if f.New == nil {
			continue
		}
		for _, d := range f.New.Definitions {
			if s.standsAlone(d.Node) {
				s.addFunction(f, d)
			}
		}
		s.addTopLevel(f)
		f.addGates()
		slices.SortStableFunc(f.Parts, func(a, b *Part) int { return cmp.Compare(a.Line, b.Line) })
	}
}

type splitter struct {
	origins map[*syntax.Node]*syntax.Node
	renames renames
}

// standsAlone reports whether n is a function that is a part if it changes. A new one takes in those inside it.
func (s splitter) standsAlone(n *syntax.Node) bool {
	if !isFunction(n) {
		return false
	}
	for around := range n.Ancestors() {
		if isFunction(around) && s.origins[around] == nil {
			return false
		}
	}
	return true
}

func isFunction(n *syntax.Node) bool {
	if !n.Is(syntax.Function) || n.Child(syntax.Body) == nil {
		return false
	}
	d := n.File().DefinitionOf(n)
	return d != nil && d.Node == n && !n.File().InTestOnly(n.Span)
}

func (s splitter) addFunction(f *File, d *syntax.Definition) {
	old := s.origins[d.Node]
	part := &Part{Symbol: d.Qualified, Line: d.Node.Line, EndLine: d.Node.EndLine, Function: d.Node, Old: old}
	stayed := old != nil && old.File() == f.Old
	if stayed && !f.Adds(part.Line, part.EndLine) && !f.Removes(old.Line, old.EndLine) {
		return
	}
	before, after := statementsIn(old.Child(syntax.Body), isFunction), statementsIn(d.Body, s.standsAlone)
	changed, lost := s.compare(f, before, after, s.renames.within(old, d.Node))
	part.Statements, part.Heading = changed, old != nil && heading(old) != heading(d.Node)
	// Where only the heading changed, or statements were dropped or swapped, entering the function has to do.
	if len(changed) == 0 && len(after) > 0 && (lost || part.Heading) {
		part.Statements = []*Statement{{Node: after[0], Lines: []int{part.Line}}}
		part.Statements[0].Excused = !lost && s.renames.within(old, d.Node).alike(headingTokens(old), headingTokens(d.Node))
	}
	if isPlain(d.Node) {
		for _, statement := range part.Statements {
			statement.Excused = true
		}
	}
	if len(part.Statements) > 0 {
		part.Entry = after[0]
		f.Parts, f.Touched = append(f.Parts, part), append(f.Touched, part.Entry)
	}
}

// compare finds the statements of after that before does not have. lost is true where one that matters is gone or out of order.
func (s splitter) compare(f *File, before, after []*syntax.Node, names renames) (changed []*Statement, lost bool) {
	old := map[string][]*syntax.Node{}
	var oldKeys, newKeys []string
	for _, n := range before {
		key := fingerprint(n)
		old[key] = append(old[key], n)
		if !IsLogging(n) {
			oldKeys = append(oldKeys, key+depthOf(n))
		}
	}
	var touched []*Statement
	for _, n := range after {
		key := fingerprint(n)
		if !IsLogging(n) {
			newKeys = append(newKeys, key+depthOf(n))
		}
		if lines := slices.DeleteFunc(ownLines(n), func(line int) bool { return !f.Adds(line, line) }); len(lines) > 0 {
			touched, f.Touched = append(touched, &Statement{Node: n, Lines: lines}), append(f.Touched, n)
		} else if len(old[key]) > 0 {
			old[key] = old[key][1:]
		} else {
			// It lost a line, or the diff paired it with a line of other code.
			touched, f.Touched = append(touched, &Statement{Node: n, Lines: []int{n.Line}}), append(f.Touched, n)
		}
	}
	for _, statement := range touched {
		if key := fingerprint(statement.Node); len(old[key]) > 0 {
			old[key] = old[key][1:]
		} else {
			changed = append(changed, statement)
		}
	}
	respelt := names.matcher(old)
	for _, statement := range changed {
		statement.Excused = excused(statement.Node) || respelt(statement.Node)
	}
	return changed, !slices.Equal(oldKeys, newKeys)
}

// depthOf tells a statement from the same one in a deeper block of its function.
func depthOf(n *syntax.Node) (marks string) {
	for around := range n.Ancestors() {
		if around.Is(syntax.Function) {
			break
		}
		if around.Is(syntax.Block) {
			marks += ">"
		}
	}
	return marks
}

// addTopLevel groups the changed statements outside all named functions.
func (s splitter) addTopLevel(f *File) {
	var before []*syntax.Node
	if f.Old != nil {
		before = statementsIn(f.Old.Root, isFunction)
	}
	after := statementsIn(f.New.Root, isFunction)
	changed, _ := s.compare(f, before, after, s.renames)
	f.Dropped = len(after) < len(before) || len(removedFrom(f, s.origins)) > 0 || f.Old != nil && len(f.New.Definitions) < len(f.Old.Definitions)
	var part *Part
	var last *syntax.Node
	for _, statement := range changed {
		top := outermost(statement.Node)
		if top != last {
			if i := slices.Index(top.Parent.Children, top); i < 1 || top.Parent.Children[i-1] != last {
				part = &Part{Symbol: top.Child(syntax.Left).Name(), Line: top.Line}
				f.Parts = append(f.Parts, part)
			}
			part.TopLevel, part.EndLine = append(part.TopLevel, Counterparts{counterpart(top, before), top}), top.EndLine
		}
		part.Statements, last = append(part.Statements, statement), top
	}
}

// outermost returns the statement of a file or a class that holds n.
func outermost(n *syntax.Node) *syntax.Node {
	for n.Parent.Parent != nil && (!n.Parent.Is(syntax.Block) || !declares(n.Parent.Parent)) {
		n = n.Parent
	}
	return n
}

// counterpart finds the one old statement that assigns the same name, or makes the same call.
func counterpart(n *syntax.Node, before []*syntax.Node) *syntax.Node {
	label := func(n *syntax.Node) string {
		words := []string{n.Kind.String(), n.Enclosing(syntax.Class).Name(), n.Child(syntax.Left).Text(), n.Child(syntax.Condition).Text()}
		if n.Is(syntax.Call) {
			words = append(words, n.Path(), n.Arg(0).Name())
		}
		return strings.Join(words, " ")
	}
	wanted := label(n)
	found := slices.DeleteFunc(slices.Clone(before), func(old *syntax.Node) bool { return old != outermost(old) || label(old) != wanted })
	kept := func(old *syntax.Node) bool {
		return slices.ContainsFunc(n.Parent.Children, func(other *syntax.Node) bool { return other.Text() == old.Text() })
	}
	if found = slices.DeleteFunc(found, kept); len(found) == 1 {
		return found[0]
	}
	return nil
}
