package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A form is the way in which a check is written.
type form uint8

const (
	guardForm     form = iota // a branch that refuses
	gateForm                  // a branch that only some may take
	verdictForm               // an answer that other code acts on
	callForm                  // a call that refuses by itself
	attachedForm              // a decorator, middleware, parameter or permission list
	filterForm                // a condition of a query
	exemptionForm             // something that lifts a check
	stripForm                 // a secret field that is kept out of a response
	argumentForm              // an argument that limits what a call gives
	valueForm                 // an identity that is taken from the session
	pathForm                  // an entry of a list of the paths that a check runs on
	settingForm               // an entry of a configuration
)

// A check is one way in which a unit turns someone away.
type check struct {
	unit *unit
	form form
	node *syntax.Node
	// refuses holds when the check turns someone away.
	refuses term
	// words are those of its conditions, as a sorted set.
	words    []string
	subject  subject
	evidence int
	// stops is false where the code carries on although the check failed.
	stops bool
	// validates marks a check of data, not of who asks.
	validates bool
	// byColumn marks a filter that names a tenant column.
	byColumn bool
	// gained marks a check of the new version that the old one did not have.
	gained bool
	// admits is the branch that runs when the check passes, if it has one.
	admits *syntax.Node
	// refusal is the branch that runs when it fails.
	refusal *syntax.Node
}

// model returns the unit's checks in source order, and the conditions that fall short of being one.
func (u *unit) model() []*check {
	if u == nil || u.modelled {
		return u.known()
	}
	u.modelled = true
	u.index()
	m := modeller{unit: u, policy: u.isPolicy(), read: map[*syntax.Node]bool{}, uses: map[string][]*syntax.Node{}}
	for n := range u.walk() {
		m.attachments(n)
		m.branch(n)
	}
	for n := range u.walk() {
		m.filter(n)
		m.call(n)
		m.verdict(n)
	}
	slices.SortStableFunc(u.checks, func(a, b *check) int { return a.node.Start - b.node.Start })
	return u.checks
}

func (u *unit) known() []*check {
	if u == nil {
		return nil
	}
	return u.checks
}

// A modeller collects the checks of one unit.
type modeller struct {
	*unit
	policy bool
	// read holds the nodes that are already part of a check.
	read map[*syntax.Node]bool
	// uses are the calls so far that put middleware on a router, by the router's name.
	uses map[string][]*syntax.Node
}

func (m *modeller) add(c check) {
	c.unit, c.words = m.unit, distinct(c.refuses.words())
	if m.source.view && c.onlyHides() {
		c.evidence = min(c.evidence, strong)
	}
	for _, l := range c.refuses {
		m.markRead(l.node)
	}
	m.checks = append(m.checks, &c)
}

func (m *modeller) markRead(n *syntax.Node) {
	if m.read[n] {
		return
	}
	for c := range n.WalkLocal() {
		m.read[c] = true
	}
}

// failing is the term of a call or an attachment: it refuses when n does not pass.
func (m *modeller) failing(n *syntax.Node) term {
	l := m.literal(n)
	l.negated, l.bars = true, false
	return term{l}
}

// sure reports whether the evidence is enough to call it a check.
func (c *check) sure() bool { return c.evidence >= certain && c.form != exemptionForm }

// signature is equal for checks that are written alike, whatever their variables are called.
func (c *check) signature() string {
	return c.spelt(func(l literal) string { return l.shape })
}

// spelling is equal for checks that also use the same variables.
func (c *check) spelling() string {
	return c.spelt(func(l literal) string { return l.key })
}

func (c *check) spelt(text func(literal) string) string {
	parts := make([]string, len(c.refuses))
	for i, l := range c.refuses {
		if parts[i] = text(l); l.negated {
			parts[i] = "!" + parts[i]
		}
	}
	slices.Sort(parts)
	return c.subject.String() + ":" + strings.Join(parts, "&")
}

// statementOf returns the statement of a block that holds n.
func statementOf(n *syntax.Node) *syntax.Node {
	for n.Parent != nil && !isStatement(n) {
		n = n.Parent
	}
	return n
}

// onlySignsIn reports whether the check asks who someone is, and not what they may do.
func (c *check) onlySignsIn() bool {
	others := slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return vocabulary()[word].has(signIn) })
	// The words are sorted, so two in a row mean nothing.
	asksMore := slices.ContainsFunc(others, func(word string) bool { return word == "can" || vocabulary()[word].has(accessWord) })
	return len(others) < len(c.words) && !asksMore && rank(others) <= ranks()["user"]
}

// asking lists the unit's first checks whose first literal has this key.
func (u *unit) asking(key string) []*check {
	if u == nil {
		return nil
	}
	if u.byLiteral == nil {
		u.byLiteral = map[string][]*check{}
		for _, c := range u.model() {
			if len(c.refuses) > 0 && c.form != exemptionForm && len(u.byLiteral[c.refuses[0].key]) < maxCandidates {
				u.byLiteral[c.refuses[0].key] = append(u.byLiteral[c.refuses[0].key], c)
			}
		}
	}
	return u.byLiteral[key]
}

// onlyHides reports whether a check in a user interface may do no more than
// hide something. One that fails loudly, or filters by tenant, may run on a server.
func (c *check) onlyHides() bool {
	if c.form == filterForm {
		return !classify(c.words).has(tenantWord)
	}
	return c.form <= verdictForm && refusalOf(c.refusal) < likely || c.validates
}

// isLast reports whether n is the last statement of its block.
func isLast(n *syntax.Node) bool {
	return isStatement(n) && n.Parent.Children[len(n.Parent.Children)-1] == n
}

// note makes a check of something that is found by comparing versions, and is no part of the model. The key goes into its fingerprint.
func (u *unit) note(f form, n *syntax.Node, key string) *check {
	return &check{unit: u, form: f, node: n, refuses: term{{node: n, key: key, shape: key}}, evidence: certain}
}

// place is what one finding covers: the check itself, or the record of a list of exemptions of which it is one field.
func (c *check) place() *syntax.Node {
	if record := c.node.Parent; c.form == exemptionForm && record.Is(syntax.List) && record.Parent.Is(syntax.List) {
		return record
	}
	return c.node
}
