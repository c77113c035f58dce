package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// isPredicate reports whether the unit answers yes or no to a question of access.
func (u *unit) isPredicate() bool {
	if !u.isFunction() || u.source.view {
		return false
	}
	c := classOf(u.name)
	isQuestion := c.has(asking|enforcing) || strings.HasSuffix(u.name, "?") || c.has(certainWord)
	provesCaller := c.has(credential) && (c.has(validating) || slices.Contains(naming.Words(u.name), "valid"))
	return isQuestion && u.isPolicy() || provesCaller || u.isHook()
}

// failsOpen looks for a caller whom a predicate turned away, and now lets in. Its effect is the answer yes.
func (p *pair) failsOpen() []loss {
	if !p.old.isPredicate() || classOf(p.old.name).bars() != classOf(p.now.name).bars() {
		return nil
	}
	admitting := !classOf(p.old.name).bars()
	isNo := func(result *syntax.Node) bool {
		value := verdictIn(result)
		return value.Is(syntax.Bool) && (value.Value == "true") != admitting
	}
	denials := slices.DeleteFunc(p.old.flow().Results(), func(result *syntax.Node) bool { return !isNo(result) })
	if len(denials) == 0 {
		return nil
	}
	m := p.implication()
	opened := m.now.answers(admitting)
	if slices.ContainsFunc(m.Atoms(anyOf(&m.Logic, m.old.reached, denials)), m.vanished) {
		opened = m.whatever(opened, m.appeared) // its tests were rewritten, and nothing says how
	}
	for _, denial := range denials {
		// A test that is simply gone is judged as a check of its own.
		denied := m.whatever(m.old.reached.Of(denial), m.vanished)
		if m.And(opened, denied) != flow.False && !m.overwhelmed() {
			return []loss{{old: p.old.note(verdictForm, statementOf(denial), "answer "+p.old.spell(denial, false)), fate: opensUp}}
		}
	}
	return nil
}

// admitsNoMore reports whether a predicate says yes only where it did, however its tests are now arranged.
func (p *pair) admitsNoMore() bool {
	isBool := func(result *syntax.Node) bool { return verdictIn(result).Is(syntax.Bool) }
	if !p.old.isPredicate() || !slices.ContainsFunc(slices.Concat(p.old.flow().Results(), p.now.flow().Results()), isBool) {
		return false
	}
	m, admitting := p.implication(), !classOf(p.old.name).bars()
	after := m.now.answers(admitting)
	acts := slices.ContainsFunc(m.widened, func(e *effect) bool { return len(e.now) > 0 && isStatement(e.now[0]) && !isResult(e.now[0]) })
	return !acts && after != flow.False && m.Implies(after, m.old.answers(admitting))
}

// answers is the condition under which the unit returns a value whose truth is want.
func (s *side) answers(want bool) flow.Formula {
	f := flow.False
	for _, result := range s.flow().Results() {
		if !verdictIn(result).Is(syntax.Bool) && (isEmpty(result) || refusalIn(result) >= likely) {
			continue
		}
		is := s.truth(verdictIn(result))
		if !want {
			is = s.logic.Not(is)
		}
		f = s.logic.Or(f, s.logic.And(s.reached.Of(result), is))
	}
	return f
}

// verdictIn returns the part of a result that says yes or no: the flag of {allowed: false}, what Ok(false) wraps, or else all of it.
func verdictIn(result *syntax.Node) *syntax.Node {
	if flag := outcomeFlag(result); flag != nil {
		return flag
	}
	if result.Is(syntax.Call) && len(result.Args()) == 1 && naming.Among(result.Name(), resultWrappers) {
		return result.Arg(0)
	}
	if result.Is(syntax.List) && len(result.Children) > 0 && result.Children[0].Is(syntax.Bool) {
		return result.Children[0]
	}
	return result
}

// outcomeFlag returns the Bool by which a result object says whether the caller may go on, or nil.
func outcomeFlag(result *syntax.Node) *syntax.Node {
	if !result.Is(syntax.Map, syntax.Call) {
		return nil
	}
	for _, entry := range slices.Concat(result.Children, result.Args()) {
		if value := entry.Child(syntax.Value); entry.Is(syntax.Pair) && value.Is(syntax.Bool) && classOf(entry.Name()).has(outcome) {
			return value
		}
	}
	return nil
}
