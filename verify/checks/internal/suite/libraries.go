package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A link is one step of a chain such as expect(x).not.toBe(1).
type link struct {
	name string
	node *syntax.Node
}

// chain lists the steps that lead to n, first to last.
func chain(n *syntax.Node) []link {
	var links []link
	for ; n.Is(syntax.Call, syntax.Member, syntax.Identifier); n = n.Receiver() {
		links = append(links, link{fold(n.Name()), n})
	}
	slices.Reverse(links)
	return links
}

const (
	// fluentOpeners take the subject, and leave the claim to the steps after them.
	fluentOpeners = "expect assertthat assertthatthrownby assertthatcode assertthatexceptionoftype then ω eventually consistently expectlater"
	// fluentFillers are steps that claim nothing.
	fluentFillers = "to be been is that which and has have with at of deep own nested all any resolves rejects eventually should as describedas " +
		"withfailmessage usingrecursivecomparison extracting soft still also does catch then finally"
	negations = "not notto tonot never " + shouldNot
	shouldNot = "shouldnot"
	// assertObjects have methods that are named for the claim alone, as in assert.equal.
	assertObjects = "assert require assertions is must qt check"
)

// claims reads n as a call into an assertion library. It gives nothing for any other code.
func (r *reader) claims(n *syntax.Node) []claim {
	links := chain(n)
	for i, l := range links {
		rest := links[i+1:]
		switch call := l.node.Is(syntax.Call); {
		case i <= 1 && len(rest) > 0 && r.opensFluent(links, i):
			return r.fluent(subjectOf(l, rest), l, rest)
		case l.name == "should" && i > 0 && l.node.Arg(0) == nil && len(rest) > 0:
			return r.fluent(l.node.Receiver(), l, rest)
		case naming.Among(l.name, "should "+shouldNot) && l.node.Arg(0) != nil && i > 0:
			return r.fluent(l.node.Receiver(), l, links[i:])
		case call && len(rest) == 1 && naming.Among(l.name, r.file.testing.Verifiers):
			return []claim{verification(l.node, n)}
		case call && i > 0 && len(rest) == 1 && naming.Among(l.node.Name(), "Received DidNotReceive"):
			return []claim{received(l, n)}
		}
	}
	if n.Is(syntax.Call) {
		return r.direct(n, links)
	}
	return nil
}

// verification reads Mockito's verify(mock, mode).method(arguments).
func verification(opener, call *syntax.Node) claim {
	c := claim{matcher: matcher{relation: Equal}, name: "verifywith", subject: opener.Arg(0), expected: call.Child(syntax.Callee).Child(syntax.Name)}
	c.extra = call.Args()
	if mode := opener.Arg(1); mode != nil && mode.Text() != "times(1)" {
		c.extra = append(slices.Clip(c.extra), mode)
		if hasPrefix(mode.Name(), "atLeast atMost") {
			c.relation = Contains
		}
	}
	return c
}

func (r *reader) opensFluent(links []link, i int) bool {
	l := links[i]
	if l.name == "isexpected" || l.name == "expect" && i == 0 && links[1].name == "soft" {
		return true
	}
	if !l.node.Is(syntax.Call) || i == 1 && (!links[0].node.Is(syntax.Identifier) || l.node.Traits().Errors == syntax.Wrapped) {
		return false
	}
	// A mock's EXPECT() has no subject, and a promise's then is no assertion.
	return (l.name == "" || naming.Among(l.name, fluentOpeners)) && (l.name != "then" || i == 0) && l.node.Name() != "" &&
		(l.node.Arg(0) != nil || l.node.Child(syntax.Body) != nil)
}

func subjectOf(opener link, rest []link) *syntax.Node {
	if opener.name == "isexpected" {
		return opener.node
	}
	if rest[0].name == "soft" {
		opener = rest[0]
	}
	if block := blockOf(opener.node); block != nil {
		return block
	}
	return opener.node.Arg(0)
}

// fluent reads the steps after expect(subject). Each step that claims something gives one claim.
func (r *reader) fluent(subject *syntax.Node, opener link, steps []link) (claims []claim) {
	negated := false
	for _, step := range steps {
		args := operands(step.node)
		negated = negated != naming.Among(step.name, negations)
		switch {
		case len(args) > 0 && naming.Among(step.name, "to notto tonot should "+shouldNot):
			claims = append(claims, r.nested(subject, args, negated))
		case step.name == "within" && len(args) == 1 && len(claims) > 0 && claims[len(claims)-1].relation == Equal:
			claims[len(claims)-1].relation, claims[len(claims)-1].extra = Close, args
		case naming.Among(step.name, fluentFillers) && (step.name != "be" || len(args) == 0) || naming.Among(step.name, negations):
		default:
			m := matcherOf(step.name)
			m.negated = m.negated != negated
			if opener.name == "assertthatthrownby" && m.relation == Type {
				m.relation = Raises
			}
			// A matcher such as toBe that is named and not called does nothing.
			idle := strings.HasPrefix(step.name, "to") && step.node.Is(syntax.Member) && step.node.Parent.Is(syntax.Block) && !step.node.Traits().BareCalls
			claims = append(claims, claim{matcher: m, name: step.name, subject: subject, expected: at(args, 0), extra: tail(args), vacuous: idle})
		}
	}
	return claims
}

// nested reads a matcher that is passed as an argument, as RSpec, Hamcrest, Gomega and Cypress do.
func (r *reader) nested(subject *syntax.Node, args []*syntax.Node, negated bool) claim {
	m := args[0]
	for m.Is(syntax.Call) && naming.Among(fold(m.Name()), "is not") && len(m.Args()) == 1 {
		negated = negated != (fold(m.Name()) == "not")
		if m = m.Arg(0); !m.Is(syntax.Call) {
			return claim{matcher: matcher{Equal, negated}, subject: subject, expected: m}
		}
	}
	c := claim{matcher: matcher{relation: Custom}, subject: subject, expected: m}
	switch links := chain(m); {
	case m.Is(syntax.String):
		c.matcher, c.expected = matcherOf(strings.ReplaceAll(m.Value, ".", "")), at(args, 1)
	case m.Is(syntax.Binary) && operators[m.Op].relation != "":
		c.matcher, c.expected = operators[m.Op], m.Child(syntax.Right)
	case len(links) == 2 && links[1].name == "of":
		c.relation, c.expected, c.extra = Close, m.Arg(0), links[0].node.Args()
	case len(links) == 1:
		if known := matcherOf(strings.TrimSuffix(links[0].name, "value")); known.relation != Custom {
			c.matcher, c.name, c.expected, c.extra = known, m.Name(), m.Arg(0), tail(m.Args())
		}
		if c.relation == Equal && c.expected == nil && links[0].name == "be" {
			c.relation = Truthy
		}
	}
	c.negated = c.negated != negated
	return c
}

// direct reads a call that is a whole assertion, such as assertEquals(1, x).
func (r *reader) direct(call *syntax.Node, links []link) []claim {
	name, args, receiver := links[len(links)-1].name, call.Args(), call.Receiver()
	if r.file.passesT(call) {
		args = args[1:]
	}
	if name == "that" && fold(receiver.Name()) == "assert" {
		if claims := r.constrained(args); claims != nil {
			return claims
		}
	}
	if claims := r.onReceiver(call, name, args); claims != nil {
		return append(r.chained(receiver), claims...)
	}
	m := matcherOf(name)
	switch {
	case naming.Among(name, "assert debugassert refute assertnot"), name == "assertthat" && len(args) == 2 && r.file.testing.MessageLast:
		return r.condition(at(args, 0), name == "refute" || name == "assertnot")
	case name == "assertthat" && len(args) >= 2:
		return []claim{r.nested(args[len(args)-2], args[len(args)-1:], false)}
	case naming.Among(name, "assertthat assertall assertions"):
		return nil
	case naming.Among(name, "asserterror assertnoerror"):
		m.relation = Custom
	case !r.isAssertion(name, receiver, m):
		return nil
	}
	return r.positional(claim{matcher: m, name: name}, call, args)
}

// onReceiver reads an assertion whose subject is what it is called on: mock.assert_called(), response.assertStatus(200), get(url).expect(200).
func (r *reader) onReceiver(call *syntax.Node, name string, args []*syntax.Node) []claim {
	receiver := call.Receiver()
	c := claim{matcher: matcherOf(name), name: name, subject: rootOf(receiver)}
	switch {
	case r.isNamedAsAssertion(name) && receiver != nil && !r.isLibrary(receiver):
		if typeArgument(call) != nil {
			args = operands(call)
		}
	case name == "andexpect" && call.Child(syntax.Body) != nil:
		return append([]claim{}, blockClaims(call)...)
	case naming.Among(name, "expect andexpect") && receiver.Is(syntax.Call) && call.Traits().Errors != syntax.Wrapped && len(args) > 0:
		c.matcher, c.name = matcher{relation: Equal}, "with"
	default:
		return nil
	}
	c.expected, c.extra = at(args, 0), tail(args)
	return []claim{c}
}

func (r *reader) isNamedAsAssertion(name string) bool {
	return hasPrefix(name, "assert refute debugassert expectexception") || hasPrefix(name, r.file.testing.AssertPrefixes)
}

func (r *reader) isAssertion(name string, receiver *syntax.Node, m matcher) bool {
	switch owner := fold(receiver.Name()); {
	case r.isNamedAsAssertion(name), owner == "pytest" && m.relation == Raises:
		return true
	case owner == "require" && receiver.Arg(0).Is(syntax.String):
		// Node's require loads a module, where testify's makes claims.
		return strings.Contains(receiver.Arg(0).Value, "assert")
	case naming.Among(owner, assertObjects) && !naming.Among(name, "new fail failnow"):
		return true
	case receiver == nil:
		return naming.Among(name, r.file.testing.BareAsserts)
	default:
		return m.relation != Custom && naming.Among(owner, r.file.testing.Asserters) && name != "len"
	}
}

func (r *reader) isLibrary(receiver *syntax.Node) bool {
	name := fold(receiver.Name())
	return slices.Contains(selves, receiver.Text()) || naming.Among(name, "parent testing t console testcase tc pytest chai") ||
		strings.Contains(name, "assert") && !receiver.Is(syntax.Call)
}

// chained reads the claims earlier in a chain such as get(url).expect(200).expect(body).
func (r *reader) chained(receiver *syntax.Node) []claim {
	if receiver.Is(syntax.Call) {
		return r.direct(receiver, []link{{fold(receiver.Name()), receiver}})
	}
	return nil
}

func rootOf(n *syntax.Node) *syntax.Node {
	for n.Is(syntax.Call) && n.Receiver() != nil && hasPrefix(n.Name(), "assert expect andExpect") {
		n = n.Receiver()
	}
	return n
}

// positional sorts the arguments of an xUnit assertion into their parts.
func (r *reader) positional(c claim, call *syntax.Node, args []*syntax.Node) []claim {
	testing := &r.file.testing
	if testing.MessageFirst && startsWithMessage(c, args) {
		args = args[1:] // JUnit 4 puts the message first
	}
	c.subject, c.expected, c.extra = at(args, 0), at(args, 1), tail(tail(args))
	expectedFirst := testing.ExpectedFirst
	switch c.relation {
	case True, Truthy:
		return r.condition(c.subject, c.negated)
	case Null, Empty:
		c.expected, c.extra, expectedFirst = nil, nil, false
	case Raises:
		if generic := typeArgument(call); generic != nil {
			args = operands(call)
		}
		return []claim{raises(c, call, args)}
	case Custom:
		c.name, expectedFirst = c.name+"with", false
	case Contains:
		expectedFirst = naming.Among(strings.TrimPrefix(c.name, "assert"), "in notin") || testing.PartFirst ||
			naming.Among(c.name, "assertmatch assertnomatch refutematch regexp")
	case Above, Below, Length:
		expectedFirst = testing.BoundFirst
	case Equal:
		expectedFirst = expectedFirst && !strings.Contains(c.name, "error")
		if _, ok := r.number(at(args, testing.ToleranceAt)); ok && testing.ToleranceAt > 0 {
			c.relation = Close
		}
	}
	if expectedFirst && c.expected != nil {
		c.subject, c.expected = c.expected, c.subject
	}
	return []claim{c}
}

func startsWithMessage(c claim, args []*syntax.Node) bool {
	return len(args) > 1 && args[0].Is(syntax.String) && (c.relation == True || c.relation == Null || len(args) == 3 && !args[2].Is(syntax.String))
}

// raises takes the code that must fail as the subject, and all else as the expected error.
func raises(c claim, call *syntax.Node, args []*syntax.Node) claim {
	c.subject = blockOf(call)
	if with := call.Enclosing(syntax.With); c.subject == nil && with != nil && !with.Child(syntax.Body).Contains(call.Span) {
		c.subject = with.Child(syntax.Body)
	}
	args = slices.DeleteFunc(slices.Clone(args), func(n *syntax.Node) bool {
		// Minitest and JUnit take a string as the message of the failure, not of the error.
		return n.Is(syntax.Function) || n.Is(syntax.String) && naming.Among(c.name, "assertraise assertraises assertthrows assertfailswith") &&
			!call.Traits().Testing.RaisesTakesCallable
	})
	if c.subject == nil && len(args) > 1 && call.Traits().Testing.RaisesTakesCallable {
		c.subject, args = call.Child(syntax.Arguments), args[:1]
	}
	c.expected, c.extra = at(args, 0), tail(args)
	return c
}

// fails reports whether a statement fails the test outright.
func (r *reader) fails(n *syntax.Node) bool {
	if n.Is(syntax.Throw) {
		return !strings.Contains(n.Text(), "Skip")
	}
	if n.Is(syntax.Assert) {
		return isConstantly(at(n.Children, 0), false)
	}
	if !n.Is(syntax.Call) {
		return false
	}
	name := fold(n.Name())
	if naming.Among(n.Path(), "os.Exit sys.exit process.exit") {
		return n.Arg(0).Is(syntax.Number) && n.Arg(0).Value != "0"
	}
	if r.file.testing.Handles != "" && naming.Among(name, "error errorf fatal fatalf failnow failf") {
		return naming.Among(n.Receiver().Name(), "t tb b f tt c s suite assert require T") &&
			(name != "error" || !naming.Among(n.Receiver().Name(), "assert require s suite"))
	}
	return naming.Among(name, "fail flunk panic unreachable") &&
		(n.Receiver() == nil || naming.Among(n.Receiver().Name(), "self this pytest assert require t expect done Assert Assertions static"))
}
