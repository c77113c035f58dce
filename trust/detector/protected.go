package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

const (
	// goneShare is the share of the names in some code that have to vanish for the code to count as deleted.
	goneShare = 0.7
	// fewestNames is the least by which a deleted function's body can be told from a rewritten one.
	fewestNames = 3
)

// stillActs reports whether an action that never ran without the check still runs, unprotected.
func (p *pair) stillActs(old *check, exposed []*effect) bool {
	return slices.ContainsFunc(exposed, func(e *effect) bool {
		acts := len(e.now) == len(e.old) && len(e.now) > 0 && e.now[0].Is(syntax.Call) && p.now.weightOf(e.now[0]) == action
		return acts && p.paths.alwaysProtects(p.paths.barrierOf(old), e.before)
	})
}

// wentWithItsCode reports whether the code that a check protected is gone too.
func (d *detection) wentWithItsCode(p *pair, old *check) bool {
	if !old.subject.isWhole() {
		return !p.now.holds(old.subject)
	}
	if (old.form == filterForm || old.form == verdictForm) && p.stillYields(statementOf(old.node)) {
		return false
	}
	if old.form == filterForm && p.stillReturns(statementOf(old.node)) {
		return false
	}
	protected := p.protected(old)
	if len(protected) == 0 {
		return false
	}
	vanished, total := 0, 0
	for name, count := range protected {
		total += count
		vanished += min(count, max(0, p.old.mentions[name]-p.now.mentions[name]-d.takenOver(p, name)))
	}
	return float64(vanished) >= goneShare*float64(total)
}

// takenOver counts a name in the new functions that the unit now calls.
func (d *detection) takenOver(p *pair, name string) int {
	count := 0
	for _, q := range d.neighbours(p) {
		if q.old == nil && p.now.mentioned(q.now.name) {
			count += q.now.mentions[name]
		}
	}
	return count
}

// protected counts the names in the code that runs only if the check passes.
func (p *pair) protected(c *check) map[string]int {
	counts := map[string]int{}
	switch {
	case c.form == attachedForm:
	case c.admits != nil:
		c.unit.count(c.admits, counts)
	case c.form == filterForm && !c.refinesQuery(), c.form == verdictForm && !isResult(c.node):
		return c.users()
	default:
		statements := p.implication().after(c)
		for _, s := range statements {
			c.unit.count(s, counts)
		}
		if len(statements) > 0 && statements[0].Parent.Parent == c.unit.node && len(counts) < fewestNames {
			return nil
		}
	}
	return counts
}

// after lists the statements, other than guards, that ran only after a check: always if there are any such, else on some paths.
func (m *implication) after(c *check) []*syntax.Node {
	var always, sometimes []*syntax.Node
	runs, from := m.old.reached.Of(statementOf(c.node)), statementOf(c.node).End
	if c.decidesPath() {
		runs = m.And(runs, m.Not(m.old.all(c.refuses)))
	}
	for s := range c.unit.walk() {
		if s.Start < from || !isStatement(s) {
			continue
		}
		from = s.End
		reached := m.old.reached.Of(s)
		switch {
		case s.Is(syntax.If) && s.Child(syntax.Else) == nil && refusalOf(s.Child(syntax.Then)) > 0, m.And(reached, runs) == flow.False:
		case m.Implies(reached, m.old.reached.Of(statementOf(c.node))):
			always = append(always, s)
		default:
			sometimes = append(sometimes, s)
		}
	}
	if len(always) > 0 {
		return always
	}
	return sometimes
}

// users counts the names in the code that takes the value of a filter or a verdict.
func (c *check) users() map[string]int {
	u, statement, counts := c.unit, statementOf(c.node), map[string]int{}
	u.countUsers(statement, counts)
	if len(counts) > 0 {
		return counts
	}
	u.count(statement, counts)
	own := map[string]int{}
	u.count(c.ownPart(), own)
	for name, count := range own {
		counts[name] -= count
		if counts[name] <= 0 {
			delete(counts, name)
		}
	}
	if c.form == verdictForm && len(counts) == 0 {
		return own
	}
	return counts
}

// ownPart is the part of a statement that is the check itself.
func (c *check) ownPart() *syntax.Node {
	switch {
	case c.node.Is(syntax.String):
		return nil
	case c.node.Is(syntax.Call) && c.form == filterForm:
		return c.node.Child(syntax.Arguments)
	}
	return c.node
}

// refinesQuery reports whether a filter's statement only narrows a query that is made and run elsewhere.
func (c *check) refinesQuery() bool {
	statement := statementOf(c.node)
	if statement == c.node && statement.Is(syntax.Assign) || statement.Is(syntax.If) && refusalOf(statement.Child(syntax.Then)) > 0 {
		return true
	}
	root := statement
	if statement.Is(syntax.Assign) {
		root = statement.Child(syntax.Right)
		if statement.Op == "+=" || statement.Op == ".=" || root.Name() == "append" {
			return true
		}
	}
	root = chainRoot(root)
	narrowsInPlace := statement.Is(syntax.Call) && !verbOf(statement.Name()).has(acting)
	return c.unit.isVariable(root) && (narrowsInPlace || statement.Child(syntax.Left).Name() == root.Value)
}

// overrode reports whether a deleted method stood in front of an inherited one, which now runs without it.
func (d *detection) overrode(u *unit) bool {
	if !u.isFunction() || u.parent == nil || !u.parent.node.Is(syntax.Class) {
		return false
	}
	if class := d.byOld[u.parent]; class != nil && class.now == nil {
		return false
	}
	isMarked := u.node.Has("override") || slices.ContainsFunc(u.node.Decorators(), func(n *syntax.Node) bool { return n.Name() == "Override" })
	if isMarked || u.isHook() || u.isFieldHook() {
		return true
	}
	for n := range u.walk() {
		onParent := n.Receiver().Text() == "parent" || n.Receiver().Name() == "super" || n.Receiver().Text() == "super"
		if n.Is(syntax.Member) && n.Name() == u.name && onParent || n.Form == syntax.Super && n.Traits().BareCalls {
			return true
		}
	}
	return false
}

// isFieldHook reports whether a base class calls the method for a field that is still there, and the method denies access.
func (u *unit) isFieldHook() bool {
	for prefix := range strings.FieldsSeq(hookPrefixes) {
		field, isHook := strings.CutPrefix(u.name, prefix)
		class := u.parent.other
		if isHook && class != nil && class.node.Child(syntax.Base) != nil && strings.Contains(class.node.Text(), field) {
			return u.denies()
		}
	}
	return false
}

// stillYields reports whether the variable that an old statement filled is still filled.
func (p *pair) stillYields(statement *syntax.Node) bool {
	target := statement.Child(syntax.Left)
	if target.Is(syntax.List) && len(target.Children) > 0 {
		target = target.Children[0]
	}
	if !statement.Is(syntax.Assign) || !target.Is(syntax.Identifier) {
		return false
	}
	return len(p.now.bindings[target.Value]) >= len(p.old.bindings[target.Value]) && target.Value != "_"
}

// stillReturns reports whether an old statement returned a query built on a variable, and a new one does too.
func (p *pair) stillReturns(statement *syntax.Node) bool {
	returned := func(u *unit, n *syntax.Node) string {
		if n.Is(syntax.Return) && len(n.Children) > 0 && u.isVariable(chainRoot(n.Children[0])) {
			return chainRoot(n.Children[0]).Value
		}
		return ""
	}
	if query := returned(p.old, statement); query != "" {
		for n := range p.now.walk() {
			if returned(p.now, n) == query {
				return true
			}
		}
	}
	return false
}

// chainRoot is what a chain of calls and members starts from.
func chainRoot(n *syntax.Node) *syntax.Node {
	for n.Receiver() != nil {
		n = n.Receiver()
	}
	return n
}

// countUsers counts the names around the later uses of the variable that a statement fills.
func (u *unit) countUsers(statement *syntax.Node, counts map[string]int) {
	name := statement.Child(syntax.Left)
	variable := u.source.names().Variable(name)
	if !statement.Is(syntax.Assign) || !u.isVariable(name) || variable == nil {
		return
	}
	for _, use := range u.source.names().Uses(variable) {
		if user := use.Enclosing(syntax.Call, syntax.Pair, syntax.Block); use.Start >= statement.End && user.Name() != "" {
			counts[user.Name()] = 1
		}
	}
}
