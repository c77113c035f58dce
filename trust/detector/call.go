package detector

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// call models a call that refuses by itself, such as authorize(user, doc) or validate_row(row).
func (m *modeller) call(n *syntax.Node) {
	isCall := n.Is(syntax.Call) && n.Op != "new" || n.Is(syntax.Identifier, syntax.Member) && isStatement(n)
	if !isCall || m.read[n] || m.libraryCall(n) {
		return
	}
	name := n.Name()
	verb, evidence := verbOf(name), callEvidence(n)
	switch {
	case evidence == 0:
		return
	case strings.HasPrefix(name, "assert") && m.isDecision(n.Arg(0)):
		m.addAssertion(n)
		return
	case verb.has(validating):
	case classOf(name).evidence() == 0 && !onlyRefuses(n):
		evidence = min(evidence, likely+classOf(n.Receiver().Path()).evidence())
	}
	validates := verb.has(validating) && evidence < certain || name == "assert"
	if verb.has(validating) {
		evidence = max(evidence, certain)
	}
	m.add(check{form: callForm, node: n, refuses: m.failing(n), evidence: evidence, stops: isHeeded(n), validates: validates})
}

func (m *modeller) addAssertion(call *syntax.Node) {
	m.addTerms(check{form: guardForm, node: call, evidence: likely, stops: true, validates: true}, m.terms(call.Arg(0), false))
}

// callEvidence says how surely a call refuses for a reason of access, or 0 if it does not refuse at all.
func callEvidence(n *syntax.Node) int {
	c, verb := classOf(n.Name()), verbOf(n.Name())
	switch {
	case verb.has(managing) && !installsCheck(n), c.has(exemption), c.has(accessDenial) && !c.has(enforcing), n.Parent.Is(syntax.Throw):
		return 0
	case verb.has(fetching):
		return 0
	case enforces(n):
		return enforcementEvidence(n)
	case installsCheck(n), isStatement(n) && !isResult(n) && c.has(certainWord) && !c.has(asking):
		return certain
	case n.Parent.Is(syntax.Unary) && n.Parent.Op == "?" && isStatement(n.Parent) && c.has(accessWord) && !verb.has(acting):
		return certain
	}
	return 0
}

// enforces reports whether a call's name says that it demands something. A bare require loads a module.
func enforces(call *syntax.Node) bool {
	name := call.Name()
	return classOf(name).has(enforcing) && len(without(naming.Words(name), strings.Fields(weakEnforcers))) > 0 &&
		(name != "require" || call.Receiver() != nil)
}

func enforcementEvidence(call *syntax.Node) int {
	c := classOf(call.Name())
	around := classOf(call.Receiver().Path()) | classify(wordsIn(call.Child(syntax.Arguments)))&^accessWord
	evidence := likely + max(c.evidence(), around.evidence())
	if c.has(tenantWord) || around.has(tenantWord) && (c.evidence() > 0 || verbOf(call.Name()).has(enforcing) && onlyRefuses(call)) {
		evidence++
	}
	return evidence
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
		m.addAssertion(n)
		return true
	case throwsForAccess(n):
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
	onAssert := call.Receiver().Is(syntax.Identifier) && call.Receiver().Value == "assert"
	return call.Arg(0) != nil && (onAssert || naming.Among(call.Name(), assertions) && isStatement(call))
}

// throwsForAccess reports whether a call is named as throwUnlessOwner, getMemberOrThrow and throwIfForbidden are.
func throwsForAccess(call *syntax.Node) bool {
	name := call.Name()
	if !strings.HasPrefix(name, "throw") && !strings.HasSuffix(name, "OrThrow") {
		return false
	}
	if classOf(name).has(accessDenial) {
		return isStatement(call) && strings.HasPrefix(name, "throwIf")
	}
	return onlyRefuses(call) && classOf(name).has(accessWord)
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
