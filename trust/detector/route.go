package detector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// isRoute reports whether a call ties a path to a handler, or to a group of routes.
func isRoute(call *syntax.Node) bool {
	args := call.Args()
	name, path := strings.ToLower(call.Name()), pathOf(call)
	if len(args) < 2 { // in a DSL, the handler is a block
		inBlock := call.Child(syntax.Body) != nil && call.Receiver() == nil && isStatement(call)
		return inBlock && (naming.Among(name, httpMethods) || name == "route" && path != nil)
	}
	name = strings.TrimPrefix(name, "map") // ASP.NET's MapGet
	switch {
	case path == nil || name == "use":
		return false
	case strings.Contains(name, "route") || name == "re_path" || name == "path":
		return true
	}
	last := args[len(args)-1]
	return vocabulary()[name].has(routeVerb) && !last.Is(syntax.String, syntax.Number, syntax.Null, syntax.Bool) &&
		(strings.HasPrefix(path.Value, "/") || path.Value == "" || isStatement(call) && last.Is(syntax.Function))
}

// pathOf returns the string among a call's first arguments.
func pathOf(call *syntax.Node) *syntax.Node {
	for i := range 3 {
		if call.Arg(i).Is(syntax.String) {
			return call.Arg(i)
		}
	}
	return nil
}

// isGroup reports whether a call holds other routes.
func isGroup(call *syntax.Node) bool {
	name := strings.ToLower(call.Name())
	return naming.Among(name, groupCalls) || call.Name() == "Route" ||
		call.Child(syntax.Body) != nil && (name == "route" || guardsBlock(call))
}

// guardsBlock reports whether a call puts a check in front of the routes in its block, as Ktor's authenticate does.
func guardsBlock(call *syntax.Node) bool {
	c := classOf(call.Name())
	wraps := c.has(likelyWord) && strings.HasPrefix(call.Name(), "with")
	if !c.has(certainWord) && !wraps {
		return false
	}
	return slices.ContainsFunc(call.Child(syntax.Body).Child(syntax.Body).Statements(), func(s *syntax.Node) bool {
		return s.Is(syntax.Call) && (isRoute(s) || s.Child(syntax.Body) != nil && isGroup(s))
	})
}

// routeName names a route by its verb and its whole path.
func routeName(call *syntax.Node) subject {
	path := pathOf(call).Name()
	for around := range call.Ancestors() {
		if around.Is(syntax.Call) && isGroup(around) && pathOf(around) != nil && !guardsBlock(around) {
			path = pathOf(around).Value + path
		}
	}
	return subject{onRoute, call.Name() + " " + path}
}

// route adds the middleware of a route: its own, and that of the groups around it.
func (m *modeller) route(call *syntax.Node) {
	if isGroup(call) && (call.Child(syntax.Body) != nil || call.Arg(len(call.Args())-1).Is(syntax.Function) || call.Arg(1).Is(syntax.Function)) {
		return // each route inside takes it over
	}
	on := routeName(call)
	m.add(check{form: attachedForm, node: call, subject: on}) // shows that the route is there
	args := call.Args()
	for i, arg := range args {
		if !arg.Is(syntax.String) && (i < len(args)-1 || isGroup(call) || arg.Is(syntax.Call, syntax.Pair, syntax.Map)) {
			m.attach(arg, on)
		}
	}
	for around := range call.Ancestors() {
		if !around.Is(syntax.Call) || !isGroup(around) {
			continue
		}
		m.attachGroup(around, on)
	}
	m.inherit(call, on)
	if link := call.Receiver(); link.Is(syntax.Call) && link.Name() == "With" {
		m.attach(link.Child(syntax.Arguments), on)
	}
}

// attachGroup adds what a group puts in front of one of its routes.
func (m *modeller) attachGroup(group *syntax.Node, on subject) {
	if guardsBlock(group) {
		refuses := m.failing(group.Child(syntax.Callee))
		for _, arg := range group.Args() {
			refuses[0].words = append(refuses[0].words, wordsIn(arg)...)
			refuses[0].key += m.spell(arg, true)
			refuses[0].shape += m.spell(arg, false)
		}
		m.add(check{form: attachedForm, node: group.Child(syntax.Callee), refuses: refuses, subject: on, evidence: certain, stops: true})
		return
	}
	for _, arg := range group.Args() {
		if !arg.Is(syntax.String) {
			m.attach(arg, on)
		}
	}
	for link := group.Receiver(); link.Is(syntax.Call); link = link.Receiver() {
		if classOf(link.Name()).has(chain) {
			m.attach(link, on)
		}
	}
}

// chainedRoute names the route that a call is chained to, as in get("/a", h).middleware(auth).
func chainedRoute(call *syntax.Node) subject {
	for link, i := call.Receiver(), 0; link.Is(syntax.Call) && i < maxDepth; link, i = link.Receiver(), i+1 {
		if isRoute(link) {
			return routeName(link)
		}
	}
	return subject{}
}

// keyedRoute names the route whose options hold a key, as in {path: "/a", middleware: auth}.
func keyedRoute(key *syntax.Node) subject {
	options := key.Parent.Parent
	if !key.Parent.Is(syntax.Pair) || len(options.Children) > maxTerms {
		return subject{}
	}
	for _, option := range options.Children {
		if value := option.Child(syntax.Value); value.Is(syntax.String) && classOf(option.Name()).has(place) {
			return subject{onPath, value.Value}
		}
	}
	return subject{}
}

// use adds the middleware of a call such as router.use(auth), and notes it for the routes that follow.
func (m *modeller) use(call *syntax.Node) {
	on := subject{kind: onRouter}
	if path := call.Arg(0); path.Is(syntax.String) {
		on = subject{onRoute, "use " + path.Value}
		m.add(check{form: attachedForm, node: call, subject: on})
	} else if router := call.Receiver().Path(); len(m.uses[router]) < maxTerms {
		m.uses[router] = append(m.uses[router], call)
	}
	args := call.Args()
	if on.kind != onRouter && len(args) > 1 && !args[len(args)-1].Is(syntax.Call) && !classOf(args[len(args)-1].Name()).has(enforcing) {
		args = args[:len(args)-1] // what is mounted there
	}
	for _, arg := range args {
		m.attach(arg, on)
	}
	m.read[call] = true
}

// inherit adds the middleware that a route's router was given before it.
func (m *modeller) inherit(route *syntax.Node, on subject) {
	router := route.Receiver()
	for range maxDepth / 2 {
		for _, use := range m.uses[router.Path()] {
			if block := statementOf(use).Parent; block != nil && block.Contains(route.Span) {
				m.attach(use.Child(syntax.Arguments), on)
			}
		}
		group := m.valueOf(router)
		if !group.Is(syntax.Call) || !isGroup(group) {
			return
		}
		m.attach(group.Child(syntax.Arguments), on)
		router = group.Receiver()
	}
}

// followRenamedRoutes gives an old route's checks the name of the new route that has its handler.
func (p *pair) followRenamedRoutes() {
	routes := func(u *unit) (byHandler map[string]subject, present map[subject]bool) {
		byHandler, present = map[string]subject{}, map[subject]bool{}
		for _, c := range u.model() {
			if len(c.refuses) > 0 {
				continue
			}
			present[c.subject] = true
			if handler := c.node.Arg(len(c.node.Args()) - 1); handler != nil && !handler.Is(syntax.Function) {
				byHandler[c.node.Name()+u.spell(handler, true)] = c.subject
			}
		}
		return byHandler, present
	}
	old, wasThere := routes(p.old)
	now, isThere := routes(p.now)
	renamed := map[subject]subject{}
	for handler, on := range old {
		if successor := now[handler]; successor.name > renamed[on].name && !isThere[on] && !wasThere[successor] {
			renamed[on] = successor
		}
	}
	for _, c := range p.old.model() {
		c.subject = cmp.Or(renamed[c.subject], c.subject)
	}
}
