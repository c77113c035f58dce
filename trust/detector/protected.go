package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// wentWithItsCode reports whether the code that a check protected is gone too.
func (d *detection) wentWithItsCode(p *pair, old *check) bool {
	if old.subject != "" {
		return !p.now.holds(old.subject)
	}
	if (old.form == filterForm || old.form == verdictForm) && p.stillYields(statementOf(old.node)) {
		return false
	}
	if old.form == filterForm && p.stillReturns(statementOf(old.node)) {
		return false
	}
	protected := old.protected()
	if len(protected) == 0 {
		return false
	}
	vanished, total := 0, 0
	for name, count := range protected {
		total += count
		vanished += min(count, max(0, p.old.mentions[name]-p.now.mentions[name]-d.takenOver(p, name)))
	}
	return 10*vanished >= 7*total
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
func (c *check) protected() map[string]int {
	u, counts := c.unit, map[string]int{}
	statement := statementOf(c.node)
	switch {
	case c.form == attachedForm:
		return nil
	case c.admits != nil:
		u.count(c.admits, counts)
		return counts
	case c.form == filterForm && !c.refinesQuery(), c.form == verdictForm && !isResult(c.node):
		if u.countUsers(statement, counts); len(counts) > 0 {
			return counts
		}
		u.count(statement, counts)
		own := map[string]int{}
		u.count(c.ownPart(), own)
		for name, count := range own {
			if counts[name] -= count; counts[name] <= 0 {
				delete(counts, name)
			}
		}
		if c.form == verdictForm && len(counts) == 0 {
			return own
		}
		return counts
	}
	for ; len(counts) == 0 && statement.Parent != nil && u.node.Contains(statement.Parent.Span); statement = statementOf(statement.Parent) {
		for _, s := range following(statement) {
			if !s.Is(syntax.If) || s.Child(syntax.Else) != nil || refusalOf(s.Child(syntax.Then)) == 0 {
				u.count(s, counts)
			}
		}
		if statement.Parent.Parent == u.node && len(counts) < 3 {
			return nil // too little to tell a rewritten function by
		}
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
	return c.unit.isVariable(root) && (statement.Is(syntax.Call) && !verbOf(statement.Name()).has(acting) || statement.Child(syntax.Left).Name() == root.Value)
}

// overrode reports whether a deleted method stood in front of an inherited one, which now runs without it.
func (d *detection) overrode(u *unit) bool {
	if !u.isFunction() || u.parent == nil || !u.parent.node.Is(syntax.Class) {
		return false
	}
	if class := d.byOld[u.parent]; class != nil && class.now == nil {
		return false
	}
	if u.isHook() || slices.ContainsFunc(u.node.Decorators(), func(n *syntax.Node) bool { return n.Name() == "Override" }) {
		return true
	}
	for n := range u.walk() {
		if n.Is(syntax.Member) && n.Name() == u.name && (n.Receiver().Text() == "parent" || n.Receiver().Name() == "super" || n.Receiver().Text() == "super") ||
			n.Form == syntax.Super && n.Traits().BareCalls {
			return true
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

// countUsers counts the names around the next uses of the variable that a statement fills.
func (u *unit) countUsers(statement *syntax.Node, counts map[string]int) {
	variable := statement.Child(syntax.Left)
	if !statement.Is(syntax.Assign) || !u.isVariable(variable) {
		return
	}
	rest := following(statement)
	for _, s := range rest[:min(len(rest), maxDepth)] {
		for n := range u.walkFrom(s) {
			if n.Value != variable.Value || !u.isVariable(n) {
				continue
			}
			if user := n.Enclosing(syntax.Call, syntax.Pair, syntax.Block); user.Name() != "" {
				counts[user.Name()] = 1
			}
		}
	}
}
