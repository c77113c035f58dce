package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// attachments models the checks that are declared on code, and run before it.
func (m *modeller) attachments(n *syntax.Node) {
	switch {
	case m.read[n]:
	case n.Is(syntax.Decorator) && len(n.Children) > 0:
		if !naming.Among(n.Name(), n.Traits().CompilerAttributes) {
			m.attach(n.Children[0], subject{})
		}
		m.markRead(n)
	case n.Role == syntax.Base && n.Parent == m.node:
		if c := classOf(n.Name()); c.has(accessWord) && (c.has(enforcing) || strings.HasSuffix(n.Name(), "Mixin")) {
			m.attach(n, subject{})
		}
	case n.Is(syntax.Parameter):
		m.parameter(n)
	case n.Is(syntax.Call) && isRoute(n):
		m.route(n)
	case n.Is(syntax.Call):
		m.registration(n)
	case isProcedure(n):
		on := subject{onProcedure, n.Enclosing(syntax.Pair, syntax.Assign).Children[0].Name()}
		m.add(check{form: attachedForm, node: n, subject: on})
		m.attach(n, on)
	case n.Is(syntax.Assign):
		m.setting(n.Child(syntax.Left), n.Child(syntax.Right), n.Enclosing(syntax.Function) == nil)
	case n.Is(syntax.Pair):
		m.setting(n.Child(syntax.Key), n.Child(syntax.Value), false)
	}
}

// isProcedure reports whether n is the builder that a tRPC procedure starts from.
func isProcedure(n *syntax.Node) bool {
	return n.Is(syntax.Identifier) && n.Role == syntax.Receiver && strings.HasSuffix(n.Value, "Procedure") &&
		n.Enclosing(syntax.Pair, syntax.Assign) != nil
}

// attach adds n, or the entries of n if it only carries them.
func (m *modeller) attach(n *syntax.Node, on subject) { m.attachAt(n, on, 0) }

func (m *modeller) attachAt(n *syntax.Node, on subject, depth int) {
	if n == nil || depth > maxDepth/2 || n.Is(syntax.Function, syntax.Block, syntax.Bool, syntax.Number, syntax.Null) {
		return
	}
	name := n.Name()
	if name == "class" { // Guard::class
		name = n.Receiver().Name()
	}
	c := classOf(name)
	var entries []*syntax.Node
	switch value := m.valueOf(n); {
	case n.Is(syntax.List, syntax.Map, syntax.Unary, syntax.Other):
		entries = n.Children
	case n.Is(syntax.Pair):
		if c.has(accessWord | chain) {
			entries = []*syntax.Node{n.Child(syntax.Value)}
		}
	case value.Is(syntax.List), value.Is(syntax.Call) && m.isVariable(n) && !c.has(accessWord):
		entries = []*syntax.Node{value}
	case liftsChecks(name, n):
		m.addAttached(exemptionForm, n, on, certain)
	case demandsScope(n):
		m.addAttached(attachedForm, n, on, certain)
	case n.Is(syntax.Call) && c.has(chain), n.Is(syntax.Call) && !c.has(accessWord|enforcing):
		entries = slices.DeleteFunc(slices.Clone(n.Args()), func(arg *syntax.Node) bool { return arg.Is(syntax.String) && !c.has(chain) })
	default:
		m.addAttached(attachedForm, n, on, attachedEvidence(name, n))
	}
	for _, entry := range entries {
		m.attachAt(entry, on, depth+1)
	}
}

func liftsChecks(name string, n *syntax.Node) bool {
	c := classOf(name)
	return c.has(exemption) || c.has(lifting) && (c.has(accessWord) || strings.EqualFold(name, "public") && n.Parent.Is(syntax.Decorator))
}

// demandsScope reports whether n is a decorator's call that names a scope with more than a user's rights.
func demandsScope(n *syntax.Node) bool {
	return n.Is(syntax.Call) && n.Parent.Is(syntax.Decorator) && strings.Contains(n.Name(), "Scope") &&
		rank(wordsIn(n.Child(syntax.Arguments))) > ranks()["user"]
}

func attachedEvidence(name string, n *syntax.Node) int {
	c, verb := classOf(name), verbOf(name)
	switch {
	case c.has(ability):
		return 0
	case strings.Contains(strings.ToLower(name), "current") && c.has(tenantWord):
		return certain
	case n.Is(syntax.String) && strings.ContainsAny(name, "/ "), verb.has(managing|fetching) && !c.has(likelyWord), verb.has(managing):
		return 0
	case c.has(enforcing):
		return strong + max(c.evidence(), classify(wordsIn(n)).evidence())
	}
	return likely + c.evidence()
}

func (m *modeller) addAttached(f form, n *syntax.Node, on subject, evidence int) {
	refuses := m.failing(n)
	if n.Is(syntax.Call) && wrapsHandler(n) {
		refuses = m.failing(n.Child(syntax.Callee))
		m.markRead(n)
	}
	m.add(check{form: f, node: n, refuses: refuses, subject: on, evidence: evidence, stops: true})
}

// wrapsHandler reports whether a call is the last argument of a route, so that its own arguments are the handler.
func wrapsHandler(call *syntax.Node) bool {
	route := call.Enclosing(syntax.Call)
	return route != nil && isRoute(route) && !isGroup(route) && route.Arg(len(route.Args())-1) == call
}

// parameter reads guards that a framework injects: a dependency, or in Rust an extractor's type.
func (m *modeller) parameter(n *syntax.Node) {
	for c := range n.WalkLocal() {
		if c.Is(syntax.Call) && (c.Name() == "Depends" || c.Name() == "Security") {
			m.attach(c.Arg(0), subject{})
		}
	}
	kind := n.Child(syntax.Annotation)
	if n.Traits().GuardsByType && kind.Is(syntax.Identifier) && (len(m.node.Decorators()) > 0 || strings.HasPrefix(n.Name(), "_")) {
		m.addAttached(attachedForm, kind, subject{}, attachedEvidence(kind.Value, kind))
	}
}

// registration reads calls that put checks in front of other code, such as use and before_action.
func (m *modeller) registration(call *syntax.Node) {
	name := call.Name()
	c := classOf(name)
	inClass := m.node.Is(syntax.Class) && isStatement(call)
	switch {
	case call.Child(syntax.Body) != nil && guardsBlock(call):
		m.read[call] = true // each route inside takes it over
	case isExemption(call):
		m.exemption(call)
	case disablesCSRF(call):
		m.addAttached(exemptionForm, call.Child(syntax.Callee).Child(syntax.Name), subject{}, certain)
	case strings.EqualFold(name, "use"), name == "With" && call.Role != syntax.Receiver && call.Receiver() != nil:
		m.use(call)
	case c.has(chain) && (inClass || call.Receiver() != nil && !verbOf(name).has(fetching)):
		if !leadsToGroup(call) {
			m.callbacks(call, c.has(lifting))
		}
	case inClass && c.has(certainWord) && c.has(enforcing), c.has(accessWord) && strings.HasPrefix(name, "with") && call.Receiver() == nil:
		m.add(check{form: attachedForm, node: call, refuses: m.failing(call.Child(syntax.Callee)), evidence: certain, stops: true})
		m.read[call] = true
	case c.has(certainWord):
		m.chainedRule(call)
	}
}

func isExemption(call *syntax.Node) bool {
	c := classOf(call.Name())
	return c.has(exemption) && !c.has(chain) ||
		c.has(lifting) && c.has(accessWord) && !verbOf(call.Name()).has(asking|fetching|managing) && isStatement(call)
}

// exemption adds a call that lifts checks. One that is chained to a route is known by its name, and not by the route's handler.
func (m *modeller) exemption(call *syntax.Node) {
	if route := chainedRoute(call); !route.isWhole() {
		m.addAttached(exemptionForm, call.Child(syntax.Callee).Child(syntax.Name), route, certain)
	} else {
		m.addAttached(exemptionForm, call, matcherOf(call), certain)
	}
}

// leadsToGroup reports whether a call is a link of the chain that ends in a group of routes.
func leadsToGroup(call *syntax.Node) bool {
	group := call.Enclosing(syntax.Call)
	return group != nil && isGroup(group) && group.Receiver().Is(syntax.Call) && group.Receiver().Contains(call.Span)
}

// chainedRule adds a demand that is chained to a matcher or to a route, as hasRole and RequireAuthorization are.
func (m *modeller) chainedRule(call *syntax.Node) {
	on := matcherOf(call)
	if on.isWhole() && verbOf(call.Name()).has(enforcing) {
		on = chainedRoute(call)
	}
	if on.isWhole() {
		return
	}
	l := m.failing(call.Child(syntax.Callee).Child(syntax.Name))
	l[0].words = append(l[0].words, wordsIn(call.Child(syntax.Arguments))...)
	l[0].key += m.spell(call.Child(syntax.Arguments), true)
	l[0].shape += m.spell(call.Child(syntax.Arguments), false)
	m.read[call] = true
	m.add(check{form: attachedForm, node: l[0].node, refuses: l, subject: on, evidence: certain, stops: true})
}

// matcherOf returns the paths that a rule of a security configuration is chained to.
func matcherOf(call *syntax.Node) subject {
	if matcher := call.Receiver(); matcher.Is(syntax.Call) && (strings.Contains(matcher.Name(), "Matcher") || matcher.Name() == "anyRequest") {
		return subject{onMatcher, matcher.Name() + " " + matcher.Child(syntax.Arguments).Canonical()}
	}
	return subject{}
}

// callbacks adds the entries of a registration, once for each action that it is limited to.
func (m *modeller) callbacks(call *syntax.Node, lifts bool) {
	subjects, entries := []subject{chainedRoute(call)}, []*syntax.Node(nil)
	var excepted []subject
	for _, arg := range call.Args() {
		switch {
		case arg.Is(syntax.Pair) && arg.Name() == "only":
			subjects = actions(arg.Child(syntax.Value))
		case arg.Is(syntax.Pair) && (arg.Name() == "except" || arg.Name() == "unless" || arg.Name() == "if"):
			excepted = append(excepted, actions(arg.Child(syntax.Value))...)
		default:
			entries = append(entries, arg)
		}
	}
	first := len(m.checks)
	for _, entry := range entries {
		for _, on := range subjects {
			m.attach(entry, on)
		}
	}
	for _, c := range m.checks[first:] {
		if c.sure() && c.subject == subjects[0] {
			for _, action := range excepted {
				m.addAttached(exemptionForm, c.node, action, certain)
			}
		}
		if lifts && c.sure() {
			c.form = exemptionForm
		}
	}
	m.read[call] = true
}

func actions(list *syntax.Node) (subjects []subject) {
	for _, name := range listed(list) {
		subjects = append(subjects, onAction.named(name))
	}
	return subjects
}

func listed(n *syntax.Node) []string {
	var values []string
	for name := range names(n) {
		values = append(values, name.Value)
	}
	if len(values) == 0 {
		return []string{""}
	}
	return values
}

// setting reads a field or key that lists what a view demands, or what is let off.
func (m *modeller) setting(target, value *syntax.Node, declared bool) {
	name := target.Name()
	c := classOf(name)
	switch {
	case value == nil || value.Is(syntax.Function):
	case switchesOff(name, value) && !m.isVariable(target):
		m.addAttached(exemptionForm, target.Parent, subject{onOption, callTaking(target).Name()}, certain)
	case c.has(lifting|exemption) && (c.has(place|accessWord) || name == "except" && classOf(m.name).has(certainWord)) && !value.Is(syntax.Bool):
		m.publicEntries(name, value)
	case c.has(sealed) && value.Is(syntax.List):
		for _, field := range value.Children {
			if classOf(field.Value).has(accessWord | tenantWord) {
				m.addAttached(attachedForm, field, subject{}, certain)
			}
		}
	case c.has(exemption) && value.Value == "true" && (len(naming.Words(name)) == 2 || !c.has(asking)):
		m.addAttached(exemptionForm, target, subject{}, certain)
	default:
		m.demand(target, value, declared)
	}
}

// demand reads a field or key that lists middleware, or the rights that a view asks for.
func (m *modeller) demand(target, value *syntax.Node, declared bool) {
	name := target.Name()
	switch c := classOf(name); {
	case c.has(chain) && value.Is(syntax.List, syntax.Identifier, syntax.Member, syntax.String) && !m.isVariable(target):
		m.attach(value, keyedRoute(target))
	case c.has(chain) && value.Is(syntax.Map) && declared: // middleware by the group that it runs for
		for _, group := range value.Children {
			if entries := group.Child(syntax.Value); entries.Is(syntax.List) {
				m.attach(entries, subject{onRouter, group.Name()})
			}
		}
	case value.Is(syntax.Bool, syntax.Null) && value.Value != "true":
	case c.has(accessWord) && c.has(enforcing) && !m.isVariable(target) && value.Is(syntax.Bool, syntax.String, syntax.List),
		declared && m.node.Is(syntax.Class) && c.has(certainWord) && !isConstantName(name) && value.Is(syntax.String, syntax.List):
		m.addAttached(attachedForm, target.Parent, keyedRoute(target), certain)
	}
}

// publicEntries adds each entry of a list of places that need no check.
func (m *modeller) publicEntries(list string, value *syntax.Node) {
	c := classOf(list)
	words := naming.Words(list)
	open := slices.ContainsFunc(words, func(word string) bool { return naming.Among(word, openWords) })
	if !open && !c.has(accessWord) && list != "except" && !classOf(m.key).has(accessWord) {
		return
	}
	for entry := range value.WalkLocal() {
		if entry.Is(syntax.String) && (entry.Parent.Is(syntax.List) || entry.Role == syntax.Key) {
			m.addAttached(exemptionForm, entry, subject{onList, list}, certain)
		}
	}
}
