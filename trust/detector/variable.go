package detector

import (
	"strconv"

	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

func (s *source) names() *flow.Names {
	if s.scopes == nil {
		s.scopes = flow.NamesOf(s.facts)
	}
	return s.scopes
}

// index notes the unit's variables, and how often it mentions each other name.
func (u *unit) index() {
	if u.mentions != nil {
		return
	}
	u.bindings, u.mentions = map[string][]*syntax.Node{}, map[string]int{}
	for n := range u.walk() {
		if n.Kind == syntax.Function {
			continue
		}
		for _, b := range flow.Bound(n) {
			u.bindings[b.Name.Value] = append(u.bindings[b.Name.Value], b.Name)
			// Fingerprints take a pattern's keys and constructors for variables too.
			for part := b.Name.Parent; part != n; part = part.Parent {
				for _, label := range [...]*syntax.Node{part.Child(syntax.Key), part.Child(syntax.Annotation)} {
					if label.Is(syntax.Identifier) && len(u.bindings[label.Value]) == 0 {
						u.bindings[label.Value] = []*syntax.Node{label}
					}
				}
			}
		}
	}
	u.count(u.node, u.mentions)
}

// count adds the names in n to counts. Variables and log lines are left out, since changing them changes nothing.
func (u *unit) count(n *syntax.Node, counts map[string]int) {
	for c := range u.walkWhere(n, func(c *syntax.Node) bool { return !isLogLine(c) }) {
		if !c.Is(syntax.Identifier, syntax.String) || c.Value == "" || c.Value == "this" || c.Value == "self" {
			continue
		}
		if !u.isVariable(c) && (c.Parent != u.node || c.Role != syntax.Name) {
			counts[c.Value]++
		}
	}
}

func (u *unit) mentioned(name string) bool {
	u.index()
	return name != "" && u.mentions[name] > 0
}

// isVariable reports whether n is a parameter or a variable of the unit.
func (u *unit) isVariable(n *syntax.Node) bool {
	if !n.Is(syntax.Identifier) || n.Role == syntax.Name && n.Parent.Is(syntax.Member) || n.Role == syntax.Key && n.Parent.Is(syntax.Pair) {
		return false
	}
	if !u.isFunction() && n.Enclosing(syntax.Function) == nil {
		return false
	}
	return len(u.bindings[n.Value]) > 0
}

// valueOf returns the expression that the unit last gave a variable before this use of it, or nil.
// Of several results of one call, the first stands for the call.
func (u *unit) valueOf(use *syntax.Node) *syntax.Node {
	if !use.Is(syntax.Identifier) || len(u.bindings[use.Value]) == 0 {
		return nil
	}
	reaching := u.source.names().Reaching(use)
	if len(reaching) == 0 || !reaching[0].Site.Is(syntax.Assign) || reaching[0].Site.End > use.Start {
		return nil
	}
	b := reaching[0]
	if b.Part == "" {
		return b.Value
	}
	position, err := strconv.Atoi(b.Part)
	switch all := b.Value.Arg(0); {
	case err != nil || !b.Name.Parent.Is(syntax.List):
	case b.Value.Name() == "all" && all.Is(syntax.List) && len(all.Children) == len(b.Name.Parent.Children):
		return all.Children[position]
	case position == 0:
		return b.Value
	}
	return nil
}
