package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A side is one version of a unit, with the condition under which each part of it is reached.
// The two sides of a pair share a logic, in which a literal that both have is one atom.
type side struct {
	*unit
	logic *flow.Logic
	// tested holds a literal for each atom that the side tests.
	tested map[string]literal
	// refusing holds the checks that refuse by making their call fail.
	refusing map[*syntax.Node][]*check
	outcomes map[*flow.Step]flow.Formula
	reached  *flow.Conditions
}

// newSide reads a unit. The calls that are unheeded cannot stop it.
func newSide(u *unit, logic *flow.Logic, unheeded map[*check]bool) *side {
	s := &side{
		unit: u, logic: logic,
		tested: map[string]literal{}, refusing: map[*syntax.Node][]*check{}, outcomes: map[*flow.Step]flow.Formula{},
	}
	for _, c := range u.model() {
		if c.node.Is(syntax.Call) && (c.form == guardForm || c.form == callForm && canThrow(c.node)) && !unheeded[c] {
			s.refusing[c.node] = append(s.refusing[c.node], c)
		}
	}
	s.reached = u.flow().Conditions(logic, s.outcome)
	return s
}

// canThrow reports whether a call may stop its caller by itself, and not only by what it returns.
func canThrow(call *syntax.Node) bool {
	return call.Traits().Errors == syntax.Thrown || isStatement(call) || call.Role == syntax.Receiver
}

// outcome is the condition under which a step goes on.
func (s *side) outcome(step *flow.Step) flow.Formula {
	f, known := s.outcomes[step]
	if known {
		return f
	}
	switch n := step.Node; {
	case step.Kind == flow.Test:
		f = s.truth(n)
	case step.Kind == flow.Call && len(s.refusing[n]) > 0:
		f = flow.True
		for _, c := range s.refusing[n] {
			f = s.logic.And(f, s.logic.Not(s.all(c.refuses)))
		}
	case step.Kind == flow.Call && n.Is(syntax.Unary) && len(n.Children) == 1: // Rust's "?"
		f = s.atom(s.literal(n.Children[0]))
	default:
		f = s.logic.Outcome(step)
	}
	s.outcomes[step] = f
	return f
}

// truth is the condition under which an expression is true.
func (s *side) truth(n *syntax.Node) flow.Formula {
	f := flow.False
	for _, t := range s.terms(n, true) {
		f = s.logic.Or(f, s.all(t))
	}
	return f
}

// all is the condition under which every literal of t holds.
func (s *side) all(t term) flow.Formula {
	f := flow.True
	for _, l := range t {
		holds := s.atom(l)
		if l.negated {
			holds = s.logic.Not(holds)
		}
		f = s.logic.And(f, holds)
	}
	return f
}

// atom is the formula of a literal that is not negated. That of a call also says that it completes,
// so an error that a call returns and one that it throws are the same thing.
func (s *side) atom(l literal) flow.Formula {
	if isError(l.node) {
		failed := flow.False
		for _, b := range s.source.names().Reaching(l.node) {
			if b.Value.Is(syntax.Call) && !b.Value.Contains(l.node.Span) && !takesError(b.Value) {
				failed = s.logic.Or(failed, s.logic.Not(s.atom(s.literal(b.Value))))
			}
		}
		if failed != flow.False {
			return failed
		}
	}
	key := l.key + s.reassignments(l.node)
	s.tested[key] = l
	return s.logic.Atom(key)
}

// takesError reports whether a call only wraps an earlier error.
func takesError(call *syntax.Node) bool { return slices.ContainsFunc(call.Args(), isError) }

// reassignments tells apart two tests that are written alike, but of a variable that was given a new value between them.
func (u *unit) reassignments(n *syntax.Node) string {
	suffix := ""
	for name := range names(n) {
		if len(u.bindings[name.Value]) < 2 || !u.isVariable(name) {
			continue
		}
		if reaching := u.source.names().Reaching(name); len(reaching) > 0 && reaching[0].Name != u.bindings[name.Value][0] {
			suffix += "@" + reaching[0].Value.Name()
		}
	}
	return suffix
}

// flow returns the unit's graph. The units inside it are left out.
func (u *unit) flow() *flow.Graph {
	if u.graph == nil {
		u.graph = flow.New(u.node, flow.Options{Names: u.source.names(), EnterLoops: true, Runs: u.runs, Ends: u.ends, Catches: u.catches})
	}
	return u.graph
}

func (u *unit) runs(function *syntax.Node) flow.Timing {
	switch {
	case u.source.byNode[function] != nil:
		return flow.Apart
	case function.Parent.Is(syntax.Call) || function.Parent.Role == syntax.Arguments:
		return 0
	}
	return flow.Detached // stored or returned, so it stops nothing here
}

// ends takes a refusal that closes a branch to throw, unless it is known to only write a response.
func (u *unit) ends(call *syntax.Node) flow.Ending {
	block := call.Parent
	closesBranch := block.Is(syntax.Block) && block.Parent != u.node && block.Children[len(block.Children)-1] == call
	if !closesBranch || refusalIn(call) < likely || naming.Among(call.Name(), responders) || u.exitsAfter(call) || u.other.exitsAfter(call) {
		return 0
	}
	return flow.Raises
}

// exitsAfter reports whether the unit follows a call like this one with an exit, and so knows that it comes back.
func (u *unit) exitsAfter(call *syntax.Node) bool {
	if u == nil {
		return false
	}
	if u.beforeExits == nil {
		u.beforeExits = map[string]bool{}
		for n := range u.walk() {
			if !n.Is(syntax.Return) {
				continue
			}
			if at := slices.Index(n.Parent.Children, n); at > 0 {
				u.beforeExits[n.Parent.Children[at-1].Name()] = true
			}
			if len(n.Children) == 1 {
				u.beforeExits[n.Children[0].Name()] = true
			}
		}
	}
	return u.beforeExits[call.Name()]
}

// catches lets a handler take a refusal only if its type is general, or is that of a refusal.
func (u *unit) catches(handler, failed *syntax.Node) flow.Answer {
	types := flow.Caught(handler)
	isRefusal := failed.Is(syntax.Throw, syntax.Assert) || classOf(failed.Name()).has(enforcing|certainWord) || refusalIn(failed) >= likely
	switch {
	case isLogLine(failed):
		return flow.No
	case len(types) == 0 || !isRefusal:
		return flow.Unknown
	}
	thrown := failed
	if failed.Is(syntax.Throw) && len(failed.Children) > 0 {
		thrown = failed.Children[0]
	}
	for _, name := range types {
		isOwn := name == thrown.Name() || failed.Is(syntax.Assert) && name == "AssertionError"
		isSameTopic := !failed.Is(syntax.Throw) && (classOf(name).has(accessDenial|accessWord) || verbOf(name).has(validating))
		if isOwn || isSameTopic || naming.Among(name, generalErrors) {
			return flow.Yes
		}
	}
	return flow.No
}

// assumed lists what is known to hold wherever the check runs.
func (c *check) assumed() term {
	var known term
	for _, fact := range c.unit.flow().Facts(c.node) {
		if fact.Step.Kind != flow.Test {
			continue
		}
		if terms := c.unit.terms(fact.Step.Node, fact.Holds); len(terms) == 1 {
			known = append(known, terms[0]...)
		}
	}
	return known
}
