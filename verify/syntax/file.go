package syntax

import (
	"slices"
	"sort"
	"sync"
)

// File holds the facts about one source file. The indexes are in source order.
type File struct {
	Language Language
	Source   string
	// Root is a Block of the top-level statements.
	Root *Node
	// Errors are the places that the grammar could not read. The rest of the tree holds.
	Errors      []Span
	Definitions []*Definition
	Imports     []Imported
	// Comments are Comment nodes, which stand outside the tree.
	Comments []*Node
	// Tests are the test cases, and Suites the describe blocks and classes around them.
	// Both go by the code alone: whether a runner collects this file is the caller's question.
	Tests, Suites []*Test
	// TestOnly are the parts that only a test build compiles, attributes included.
	TestOnly []Span

	language   *language
	lineStarts []int
	defined    map[*Node]*Definition
	locals     sync.Map // from a Function to the names that it declares
}

// Definition is a named function, method or class.
type Definition struct {
	Name string
	// Owner is the class, receiver type, impl type or object that it belongs to.
	Owner string
	// Qualified is the dotted name through all that encloses it, such as "Store.get".
	Qualified string
	// Node is the Function or Class. A Rust impl block is no definition; its methods are.
	Node       *Node
	Decorators []*Node
	Parameters []*Node
	// Body and Result, the declared result type, may be nil.
	Body, Result *Node
	// Exported follows the language: export, pub, public, a capital, no leading underscore.
	Exported bool
	// Implements names the bases, interfaces or trait of the class, or of a method's class or impl.
	Implements []string
}

// Imported is one name that an import or a require binds, or one module loaded for its effects.
type Imported struct {
	// Module is as written: "./db", "..models", "net/http", "crate::auth", "java.util", `App\Models`.
	Module string
	// Name is what is taken from it: "" for the module itself, "default", or "*" for all of its names.
	Name string
	// Local is the name that this file knows it by, if any.
	Local string
	Node  *Node
}

// Test is a test case or a suite.
type Test struct {
	Name string
	// Suites names what encloses it, outermost first: describe blocks, classes, modules, parent tests.
	Suites []string
	// Parent is the enclosing suite, or the test around a Go subtest.
	Parent *Test
	// Node is the Function, Class or Call that declares it. Body is nil if it has none.
	Node, Body *Node
	Decorators []*Node
	// Modifiers are the other words of a declaring call, such as "skip", "only" and "each".
	// xit gives "skip" and fit gives "only". Those of its suites are not repeated.
	Modifiers []string
}

// DefinitionOf returns the innermost definition that holds n or is n, or nil.
func (f *File) DefinitionOf(n *Node) *Definition {
	for ; n != nil; n = n.Parent {
		if d := f.defined[n]; d != nil {
			return d
		}
	}
	return nil
}

// InTestOnly reports whether s lies within code that only a test build compiles.
func (f *File) InTestOnly(s Span) bool {
	return slices.ContainsFunc(f.TestOnly, func(t Span) bool { return t.Contains(s) })
}

func (f *File) span(start, end int) Span {
	line := sort.SearchInts(f.lineStarts, start+1)
	last := line
	if line < len(f.lineStarts) && f.lineStarts[line] < end {
		last = sort.SearchInts(f.lineStarts, end)
	}
	return Span{Start: start, End: end, Line: line, EndLine: last}
}
