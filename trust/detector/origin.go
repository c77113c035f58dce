package detector

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An origin is the set of places that a value may come from.
type origin uint8

const (
	fromSession origin = 1 << iota
	fromClient
)

// maxHops is how many variables and conversions a value is followed through.
const maxHops = 5

// originOf follows a value back to the session or to the request. What is loaded from a store comes from neither.
func (u *unit) originOf(n *syntax.Node, hops int) (from origin) {
	switch {
	case n == nil || hops > maxHops:
	case n.Is(syntax.Binary) && naming.Among(n.Op, "|| ??"), n.Is(syntax.If, syntax.Unary, syntax.Other):
		for _, c := range n.Children {
			if c.Role != syntax.Condition {
				from |= u.originOf(c, hops+1)
			}
		}
	case n.Is(syntax.Identifier):
		return u.originOfName(n, hops)
	case n.Is(syntax.Call) && naming.Among(strings.ToLower(n.Name()), conversions):
		return u.originOf(n.Arg(0), hops+1) | u.originOf(n.Receiver(), hops+1)
	case n.Is(syntax.Call, syntax.Member, syntax.Index):
		loads := slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool { return !arg.Is(syntax.String, syntax.Number) })
		from = originIn(n.Path())
		if from == 0 && !loads {
			from = u.originOf(n.Receiver(), hops+1)
		}
	}
	return from
}

func (u *unit) originOfName(name *syntax.Node, hops int) (from origin) {
	for _, b := range u.source.names().Reaching(name) {
		switch {
		case b.Site.Is(syntax.Parameter):
			from |= u.originOfParameter(b.Site)
		case b.Part != "" && originIn(b.Value.Path()+"."+b.Part) != 0:
			from |= originIn(b.Value.Path() + "." + b.Part)
		default:
			from |= u.originOf(b.Value, hops+1)
		}
	}
	if from == 0 {
		return originIn(name.Value)
	}
	return from
}

// originOfParameter reads how a framework fills a parameter. A route's plain parameter is filled from the request.
func (u *unit) originOfParameter(parameter *syntax.Node) origin {
	for _, marker := range append(parameter.Decorators(), parameter.Child(syntax.Value)) {
		if naming.Among(marker.Name(), requestMarkers) {
			return fromClient
		}
		if marker != nil && classify(wordsIn(marker)).has(sessionWord) {
			return fromSession
		}
	}
	isRoute := slices.ContainsFunc(parameter.Enclosing(syntax.Function).Decorators(), func(d *syntax.Node) bool {
		return classOf(d.Name()).has(routeVerb) && !verbOf(d.Name()).has(chain)
	})
	if words := naming.Words(parameter.Name()); isRoute && len(words) > 0 && vocabulary()[words[len(words)-1]].has(idWord) {
		return fromClient
	}
	return 0
}

// originIn reads a dotted path. The first word that tells decides: req.body.session is the client's.
func originIn(path string) origin {
	words := naming.Words(path)
	if naming.Among(path, requestGlobals) {
		return fromClient
	}
	for i, word := range words {
		switch {
		case classify(words[max(0, i-1) : i+1]).has(sessionWord):
			return fromSession
		case i == 0 && naming.Among(word, requestRoots), i > 0 && naming.Among(words[0], requestHolders) && naming.Among(word, requestParts):
			return fromClient
		}
	}
	if root, _, _ := strings.Cut(path, "."); naming.Among(root, callerNames) {
		return fromSession
	}
	return 0
}

// isIdentity reports whether a value's name says that it is a person or a tenant, or the id of one.
func isIdentity(n *syntax.Node) bool {
	words := wordsIn(n)
	return classify(words).has(tenantWord|sessionWord) && classify(words[max(0, len(words)-1):]).has(idWord|tenantWord|identityWord)
}

// edited yields the nodes of the unit that lie on lines which the change removes or adds.
func (u *unit) edited(touches func(first, last int) bool) iter.Seq[*syntax.Node] {
	return u.walkWhere(u.node, func(n *syntax.Node) bool { return touches(n.Line, n.EndLine) })
}

func (p *pair) removedNodes() iter.Seq[*syntax.Node] { return p.old.edited(p.old.source.file.Removes) }
func (p *pair) addedNodes() iter.Seq[*syntax.Node]   { return p.now.edited(p.now.source.file.Adds) }

// slotOf names the place that a value is put in, or returns "".
func slotOf(n *syntax.Node) string {
	switch parent := n.Parent; {
	case !n.Is(syntax.Identifier, syntax.Member, syntax.Index, syntax.Call, syntax.Binary, syntax.If) || parent == nil:
	case parent.Is(syntax.Pair) && n.Role == syntax.Value:
		return "key " + parent.Name()
	case parent.Is(syntax.Assign) && n.Role == syntax.Right:
		return "variable " + parent.Child(syntax.Left).Name()
	case parent.Role == syntax.Arguments && !isLogging(parent.Parent):
		return parent.Parent.Name() + " " + strconv.Itoa(slices.Index(parent.Children, n))
	case parent.Is(syntax.List) && parent.Parent.Role == syntax.Arguments: // the values of a query
		return parent.Parent.Parent.Name() + " entry " + strconv.Itoa(slices.Index(parent.Children, n))
	case isComparison(parent) && len(parent.Children) == 2:
		return "compared with " + parent.Children[1-slices.Index(parent.Children, n)].Name()
	case parent.Is(syntax.String):
		return "text"
	}
	return ""
}

// clientChoices finds an identity that came from the session, and whose place a value from the request has taken.
func (p *pair) clientChoices() []loss {
	trusted := map[string]*syntax.Node{}
	for n := range p.removedNodes() {
		if slot := slotOf(n); slot != "" && trusted[slot] == nil && isIdentity(n) && p.old.originOf(n, 0) == fromSession {
			trusted[slot] = n
		}
	}
	if len(trusted) == 0 || p.gainsCheck() {
		return nil
	}
	for n := range p.old.walk() {
		if slot := slotOf(n); trusted[slot] != nil && p.old.originOf(n, 0)&fromClient != 0 {
			delete(trusted, slot)
		}
	}
	for n := range p.addedNodes() {
		if slot := slotOf(n); trusted[slot] != nil && p.now.originOf(n, 0)&fromClient != 0 {
			return []loss{{old: p.old.note(valueForm, trusted[slot], "session "+slot), now: p.now.note(valueForm, n, slot), fate: clientChosen}}
		}
	}
	return nil
}

// gainsCheck reports whether the new version has a check of access that is not an old one reworded.
func (p *pair) gainsCheck() bool {
	return slices.ContainsFunc(p.fresh, func(c *check) bool { return c.sure() && !c.validates })
}

// asksClient reports whether a condition takes one of its operands from the request.
func (u *unit) asksClient(t term) bool {
	return slices.ContainsFunc(t, func(l literal) bool {
		left, _, right, _ := comparison(l.node)
		operands := append([]*syntax.Node{left, right}, l.node.Args()...)
		return slices.ContainsFunc(operands, func(n *syntax.Node) bool { return u.originOf(n, 0)&fromClient != 0 })
	})
}
