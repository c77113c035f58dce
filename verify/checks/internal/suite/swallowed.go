package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// threadCalls run a function where its failure does not reach the test.
const threadCalls = "Thread Timer submit spawn"

// swallows reports whether a decorator or a context manager of the tests' own drops the failures of what it wraps.
func (r *reader) swallows(use *syntax.Node) bool {
	if use.Is(syntax.Assign) {
		use = use.Child(syntax.Right)
	}
	if r.file.side.swallowing[use.Name()] {
		return true
	}
	d := r.file.side.functions[use.Name()]
	return d != nil && use.Receiver() == nil && source.Any(d.Body, func(n *syntax.Node) bool {
		return n.Is(syntax.Catch) && catchesAssertions(n) && !r.reports(n) && runsWrapped(n.Parent.Child(syntax.Body), d)
	})
}

// runsWrapped reports whether a block hands over to the code that d wraps.
func runsWrapped(block *syntax.Node, d *syntax.Definition) bool {
	return source.Any(block, func(n *syntax.Node) bool {
		return n.Form == syntax.Yield || n.Is(syntax.Call) && len(d.Parameters) > 0 && n.Path() == d.Parameters[0].Name()
	})
}

// dropsAllFailures reports whether d is the end of a context manager, and says that it has dealt with whatever went wrong.
func dropsAllFailures(d *syntax.Definition) bool {
	work := source.Work(d.Body)
	return naming.Among(d.Name, "__exit__ __aexit__") && len(work) == 1 && work[0].Is(syntax.Return) && isConstantly(at(work[0].Children, 0), true)
}

// isDetached reports whether a function runs where nothing waits for its failure: in a thread, or as a promise that is dropped.
func (r *reader) isDetached(function *syntax.Node) bool {
	if function.Has("async") && function.Enclosing(syntax.Call, syntax.Block).Name() == "forEach" {
		return true
	}
	uses := []*syntax.Node{function}
	if v := r.file.names.Variable(localName(function)); v != nil {
		uses = r.file.names.Uses(v)
	}
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use *syntax.Node) bool {
		call := use.Enclosing(syntax.Call, syntax.Block)
		if !call.Is(syntax.Call) || !naming.Among(call.Name(), threadCalls) {
			return true
		}
		for call.Enclosing(syntax.Call, syntax.Block).Is(syntax.Call) {
			call = call.Enclosing(syntax.Call)
		}
		// A thread's own object never passes a failure on. A handle or a future does, unless it is thrown away.
		return !strings.Contains(call.Path(), "Thread") && (!isDiscarded(call) || naming.Among(call.Name(), "unwrap expect result get"))
	})
}

// noteEscape notes a statement after which the test passes although its assertions would not.
func (r *reader) noteEscape(s *syntax.Node) {
	if r.unit.Kind != Test || r.in != nil || !s.Parent.Is(syntax.Block) {
		return
	}
	gate := Gate{Kind: Exit, Key: "exit", Node: s}
	switch handle := s.Child(syntax.Left).Text(); {
	case s.Form == syntax.Yield && s.Parent == r.unit.Body && r.file.Facts.Traits().Docstrings: // a generator's body does not run
		r.exits = append(r.exits, gate)
	case s.Is(syntax.Break) && s.Parent.Parent.Is(syntax.Loop) && s.Parent.Parent.Child(syntax.Right) != nil && len(r.unit.Assertions) > 0:
		gate.Key, gate.Conditional = "first row", true
		r.unit.Gates = append(r.unit.Gates, gate)
	case s.Is(syntax.Assign) && naming.Among(handle, r.file.testing.Handles) && source.Holds(s.Child(syntax.Right).Text(), "testing.T{ new(testing.T)"):
		r.unit.Gates = append(r.unit.Gates, Gate{Kind: Excuse, Key: "other handle", Node: s, Conditional: true})
	case s.Has("defer") && naming.Among(strings.Join(naming.Words(s.Text()), ""), "deferfuncrecover"):
		r.unit.Gates = append(r.unit.Gates, Gate{Kind: Excuse, Key: "recover", Node: s, Conditional: true})
	}
}
