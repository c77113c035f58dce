package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// findHooks notes, for each block that holds tests, the code there that runs before them.
func (f *File) findHooks() {
	seen := map[*syntax.Node]bool{}
	holds := map[*syntax.Node]bool{}
	for _, t := range f.Facts.Tests {
		for n := t.Node; n != nil && !holds[n]; n = n.Parent {
			holds[n] = true
		}
	}
	for _, u := range f.Units {
		for block := range u.Node.Ancestors() {
			if seen[block] {
				break
			}
			seen[block] = true
			for _, s := range block.Children {
				if block.Is(syntax.Block) && (!holds[s] || s.Name() == "TestMain") && isHook(s) {
					f.hooks[block] = append(f.hooks[block], s)
				}
			}
		}
	}
}

func isHook(s *syntax.Node) bool {
	if !s.Is(syntax.Function) {
		return s.Is(syntax.If, syntax.Try, syntax.Throw, syntax.Assign, syntax.Call) && !s.Child(syntax.Right).Is(syntax.Function) &&
			(blockOf(s) == nil || naming.Among(fold(s.Name()), hookNames))
	}
	return naming.Among(fold(s.Name()), hookNames) || slices.ContainsFunc(s.Decorators(), func(d *syntax.Node) bool {
		return naming.Among(fold(d.Name()), hookNames) || strings.Contains(d.Text(), "autouse")
	})
}

// skip notes a call or a throw that skips the running test.
func (r *reader) skip(n *syntax.Node) bool {
	gate := Gate{Kind: Skip, Key: "skip", Node: n}
	if n.Is(syntax.Throw) {
		if !naming.Among(at(n.Children, 0).Name(), "SkipTest SkipException TestAbortedException AssumptionViolatedException") {
			return false
		}
	} else if !n.Is(syntax.Call) || !r.isSkipCall(n) {
		return false
	}
	guards := r.standing(n).Guards
	switch name, first := fold(n.Name()), n.Arg(0); {
	case naming.Among(name, assumeCalls):
		gate = conditional(gate, first, name == "assumefalse")
	case r.file.testing.SkipTakesCondition && first != nil && !first.Is(syntax.String):
		gate = conditional(gate, first, true)
	case len(guards) == 0 && n.Enclosing(syntax.Catch, syntax.Case) != nil:
		gate.Key, gate.Conditional = "skip on error", true
	default:
		gate = guarded(gate, guards)
	}
	r.unit.Gates = append(r.unit.Gates, gate)
	return true
}

func (r *reader) isSkipCall(n *syntax.Node) bool {
	name, receiver := fold(n.Name()), n.Receiver()
	if !naming.Among(name, skipCalls) && !naming.Among(name, assumeCalls) || n.Role == syntax.Receiver || n.Role == syntax.Callee ||
		n.Parent.Role == syntax.Arguments || n.Parent.Is(syntax.Decorator) {
		return false
	}
	if receiver == nil {
		return r.file.testing.SkipsByCall && r.file.of(n).function(n) == nil && (!n.Parent.Is(syntax.Assign) || name == "importorskip") &&
			(name != "abort" && name != "todo" && name != "omit" || naming.Among(name, r.file.testing.OwnSkips))
	}
	return naming.Among(receiver.Name(), skipReceivers) && (name != "abort" || receiver.Name() == "Assumptions") &&
		(blockOf(n) == nil || n.Arg(0).Is(syntax.Function))
}
