package detector

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// call models a call that refuses by itself, such as authorize(user, doc) or validate_row(row).
func (m *modeller) call(n *syntax.Node) {
	if m.read[n] || !n.Is(syntax.Call) && (!n.Is(syntax.Identifier, syntax.Member) || !isStatement(n)) || n.Op == "new" {
		return
	}
	if m.libraryCall(n) {
		return
	}
	name := n.Name()
	c, verb := classOf(name), verbOf(name)
	if verb.has(managing) && !installsCheck(n) || c.has(exemption) || c.has(accessDenial) && !c.has(enforcing) || n.Parent.Is(syntax.Throw) {
		return
	}
	evidence := 0
	switch around := classOf(n.Receiver().Path()) | classify(wordsIn(n.Child(syntax.Arguments)))&^accessWord; {
	case c.has(enforcing) && !verb.has(fetching) && len(without(naming.Words(name), []string{"guard", "only", "req"})) > 0 && (name != "require" || n.Receiver() != nil):
		evidence = likely + max(c.evidence(), around.evidence())
		if c.has(tenantWord) || around.has(tenantWord) && (c.evidence() > 0 || verb.has(enforcing) && onlyRefuses(n)) {
			evidence++
		}
	case installsCheck(n), isStatement(n) && !isResult(n) && c.has(certainWord) && !verb.has(fetching) && !c.has(asking),
		n.Parent.Is(syntax.Unary) && n.Parent.Op == "?" && isStatement(n.Parent) && c.has(accessWord) && !verb.has(fetching|acting):
		evidence = certain
	default:
		return
	}
	if c.evidence() == 0 && !verb.has(validating) && !onlyRefuses(n) {
		evidence = min(evidence, likely+classOf(n.Receiver().Path()).evidence())
	}
	validates := verb.has(validating) && evidence < certain || name == "assert"
	if verb.has(validating) {
		evidence = max(evidence, certain)
	}
	terms := []term{m.failing(n)}
	if strings.HasPrefix(name, "assert") && m.isDecision(n.Arg(0)) {
		m.addTerms(check{form: guardForm, node: n, evidence: likely, stops: true, validates: true}, m.terms(n.Arg(0), false))
		return
	}
	m.add(check{form: callForm, node: n, refuses: terms[0], evidence: evidence, stops: isHeeded(n), validates: validates})
}

// installsCheck reports whether a statement runs or installs a middleware of access, as useAuth(req) and app.UseAuthorization() do.
func installsCheck(call *syntax.Node) bool {
	words := naming.Words(call.Name())
	return len(words) == 2 && words[0] == "use" && isStatement(call) && classify(words[1:]).has(certainGrant|signIn) &&
		(call.Receiver() != nil || call.Arg(0) != nil)
}

// libraryCall models the calls whose own names do not say that they refuse, and reports whether n is one.
func (m *modeller) libraryCall(n *syntax.Node) bool {
	name, receiver := n.Name(), n.Receiver()
	c := check{form: callForm, node: n, evidence: certain, stops: isHeeded(n), validates: true}
	switch {
	case !n.Is(syntax.Call):
		return false
	case naming.Among(name, unwrappers) && receiver != nil && classify(wordsIn(n.Child(syntax.Arguments))).has(accessDenial):
		c.validates = false
	case strings.HasPrefix(name, "parse") && strings.HasSuffix(strings.ToLower(receiver.Name()), "schema"),
		name == "full_clean", name == "is_valid" && isStatement(n) && len(n.Args()) > 0:
	case isAssertion(n):
		m.addTerms(check{form: guardForm, node: n, evidence: likely, stops: true, validates: true}, m.terms(n.Arg(0), false))
		return true
	case onlyRefuses(n) && (strings.HasPrefix(name, "throw") || strings.HasSuffix(name, "OrThrow")) && classOf(name).has(accessWord) && !classOf(name).has(accessDenial),
		isStatement(n) && strings.HasPrefix(name, "throwIf") && classOf(name).has(accessDenial):
		c.validates = false
	default:
		return false
	}
	c.refuses = m.failing(n)
	m.add(c)
	return true
}

// isAssertion reports whether a call throws unless its first argument holds.
func isAssertion(call *syntax.Node) bool {
	return call.Arg(0) != nil && (call.Receiver().Is(syntax.Identifier) && call.Receiver().Value == "assert" || naming.Among(call.Name(), assertions) && isStatement(call))
}

// isHeeded reports whether a failure of the call can stop its caller. It is
// compared before and after, so it may be false for a call that panics or throws.
func isHeeded(call *syntax.Node) bool {
	if call.Role == syntax.Receiver && naming.Among(call.Parent.Name(), discarders) && isStatement(call.Parent.Parent) {
		return false
	}
	switch traits := call.Traits(); {
	case traits.Errors != syntax.Thrown:
		if call.Parent.Is(syntax.Assign) {
			return receivingSide(call).Text() != "_" && !strings.HasPrefix(call.Parent.Text(), "let _ ")
		}
		return !isStatement(call) || traits.LastValue && isResult(call)
	case traits.NeedsAwait:
		return !isStatement(call) || strings.HasPrefix(call.Text(), "await")
	}
	return true
}

// onlyRefuses reports whether a call gives its caller nothing but, at most, an error.
func onlyRefuses(call *syntax.Node) bool {
	if call.Arg(len(call.Args()) - 1).Is(syntax.Function) {
		return false
	}
	return isStatement(call) || call.Parent.Is(syntax.Unary) && isStatement(call.Parent) || receivingSide(call).Text() == "err"
}

// receivingSide returns what a call's result is assigned to, or nil.
func receivingSide(call *syntax.Node) *syntax.Node {
	if !call.Parent.Is(syntax.Assign) {
		return nil
	}
	return call.Parent.Child(syntax.Left)
}
