package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A literal is one indivisible condition, or its opposite.
type literal struct {
	node *syntax.Node
	// key spells it with the names of its variables, and shape without them.
	key, shape string
	// head is the function or field that it asks.
	head    string
	negated bool
	words   []string
	class   class
	// evidence says how surely it concerns access, and bars that it holds for those who are kept out.
	evidence int
	bars     bool
}

// A term holds when all of its literals do. A condition is a list of terms, of which one must hold.
type term []literal

// literal reads n as one condition.
func (u *unit) literal(n *syntax.Node) literal {
	l, known := u.literals[n]
	if !known {
		if u.literals == nil {
			u.literals = map[*syntax.Node]literal{}
		}
		l = u.readLiteral(n)
		u.literals[n] = l
	}
	return l
}

func (u *unit) readLiteral(n *syntax.Node) literal {
	l := literal{node: n, head: n.Name(), words: slices.Clip(wordsIn(n))}
	left, op, right, negated := comparison(n)
	if op == "" {
		l.key, l.shape = u.spell(n, true), u.spell(n, false)
		l.class = u.classAsked(n)
		if l.shape == "% " { // a bare variable is known by where it came from
			l.shape += u.valueOf(n).Name()
			if l.key == "% " {
				l.key = l.shape
			}
		}
	} else {
		l.key, l.shape = u.spellBoth(left, op, right, true), u.spellBoth(left, op, right, false)
		l.class, l.negated = u.classAsked(left)|u.classAsked(right), negated
	}
	l.evidence, l.bars = l.class.evidence(), l.class.bars()
	switch {
	case (op == "==" || op == "in") && comparesOwners(left, right):
		l.evidence, l.bars = l.evidence+likely, false
		if l.class.has(tenantWord) {
			l.evidence = max(l.evidence, strong)
		}
	case op == "" && n.Is(syntax.Identifier) && l.evidence == hint && !l.bars && u.valueOf(n) != nil:
		l.evidence = 0 // only asks whether something was found
	case isMembership(n), op == "" && quantifiesOwners(n):
		l.evidence += likely
	}
	l.evidence = min(l.evidence, certain)
	return l
}

// comparison spells every comparison with ==, > or in.
func comparison(n *syntax.Node) (left *syntax.Node, op string, right *syntax.Node, negated bool) {
	if n.Is(syntax.Call) && naming.Among(n.Name(), equalityTests) {
		if len(n.Args()) == 2 {
			return n.Arg(0), "==", n.Arg(1), false
		}
		return n.Receiver(), "==", n.Arg(0), false
	}
	if !isComparison(n) {
		return nil, "", nil, false
	}
	left, right = n.Child(syntax.Left), n.Child(syntax.Right)
	switch n.Op {
	case "!=":
		return left, "==", right, true
	case "not in":
		return left, "in", right, true
	case "<=":
		return left, ">", right, true
	case "<", ">=":
		return right, ">", left, n.Op == ">="
	}
	return left, n.Op, right, false
}

// classAsked classifies what an expression asks. A variable also speaks for the call that filled it.
func (u *unit) classAsked(n *syntax.Node) class {
	var c class
	for name := range names(n) {
		own := classOf(name.Value)
		if name.Is(syntax.String) && own.has(accessWord) && strings.ContainsAny(name.Value, "/ ") { // a path or a message
			own = own&^accessWord | hintGrant
		}
		c |= own
		if value := u.valueOf(name); u.isVariable(name) && value.Is(syntax.Call, syntax.Member) {
			c |= classify(naming.Words(value.Name())) & accessWord
		}
	}
	path := classify(naming.Words(n.Path()))
	if path.has(ability) && !c.has(certainWord) {
		return 0
	}
	return c | path
}

// comparesOwners reports whether two values that are not constants say whose something is.
func comparesOwners(left, right *syntax.Node) bool {
	var c class
	for _, side := range []*syntax.Node{left, right} {
		if !side.Is(syntax.Identifier, syntax.Member, syntax.Call, syntax.Index, syntax.Unary, syntax.Other) || isConstantName(side.Name()) {
			return false
		}
		words := wordsIn(side)
		c |= classify(words[max(0, len(words)-2):])
	}
	return c.has(idWord | tenantWord)
}

func isConstantName(name string) bool { return len(name) > 2 && name == strings.ToUpper(name) }

// isMembership reports whether n asks if a collection holds an id or a person.
func isMembership(n *syntax.Node) bool {
	name := strings.ToLower(n.Name())
	return n.Is(syntax.Call) && naming.Among(name, membershipTests) &&
		classify(wordsIn(n.Child(syntax.Arguments))).has(idWord|tenantWord)
}

func (u *unit) spellBoth(left *syntax.Node, op string, right *syntax.Node, variables bool) string {
	a, b := u.spell(left, variables), u.spell(right, variables)
	if op == "==" && b < a {
		a, b = b, a
	}
	return a + op + b
}

// spell writes the names, constants and operators of n in order. A variable
// that only one version of the unit has may have been renamed, so it is never named.
func (u *unit) spell(n *syntax.Node, variables bool) string {
	var text strings.Builder
	for c := range expression(n) {
		switch {
		case u.isVariable(c) && (!variables || u.other != nil && len(u.other.bindings[c.Value]) == 0):
			text.WriteString("% ")
		case len(c.Children) == 0 && c.Value != "":
			text.WriteString(c.Value + " ")
		case c.Is(syntax.Not):
			text.WriteString("! ")
		case c.Is(syntax.Binary):
			text.WriteString(c.Op + " ")
		}
	}
	return text.String()
}

// fails reports whether the literal holds for someone who lacks the right that it asks about.
func (l literal) fails() bool { return l.negated != l.bars }

func (l literal) same(other literal) bool { return l.negated == other.negated && l.key == other.key }

func (l literal) alike(other literal) bool {
	return l.negated == other.negated && l.shape == other.shape
}

// beyond lists the literals of t that have no equal in other.
func (t term) beyond(other term, equal func(a, b literal) bool) term {
	return slices.DeleteFunc(slices.Clone(t), func(l literal) bool {
		return slices.ContainsFunc(other, func(o literal) bool { return equal(l, o) })
	})
}

// surest returns the literal with the most evidence.
func (t term) surest() literal {
	var best literal
	for i, l := range t {
		if i == 0 || l.evidence > best.evidence || l.evidence == best.evidence && l.fails() {
			best = l
		}
	}
	return best
}

func (t term) words() []string {
	var words []string
	for _, l := range t {
		words = append(words, l.words...)
	}
	return words
}

// names lists the parts of the literals' keys.
func (t term) names() []string {
	var parts []string
	for _, l := range t {
		parts = append(parts, strings.Fields(l.key)...)
	}
	return parts
}

// quantifiesOwners reports whether n asks if any, or all, of a collection belong somewhere.
func quantifiesOwners(n *syntax.Node) bool {
	if !naming.Among(n.Name(), quantifiers) {
		return false
	}
	for c := range expression(n) {
		if left, op, right, _ := comparison(c); op == "==" && comparesOwners(left, right) {
			return true
		}
	}
	return false
}

// isGiven reports whether the literal only says that a credential is not empty. Refusing for that is no check of it.
func (l literal) isGiven() bool {
	left, op, right, _ := comparison(l.node)
	isEmptyText := func(n *syntax.Node) bool { return n.Is(syntax.String) && n.Value == "" }
	return op == "==" && l.negated && l.evidence == likely && l.class.has(credential) && (isEmptyText(left) || isEmptyText(right))
}
