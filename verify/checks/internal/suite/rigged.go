package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// lossyCalls map many values to one, by their folded names.
const lossyCalls = "bool boolean boolval abs round int intval toi floor ceil trunc tofixed min max clamp sign signum " +
	"set toset uniq sorted sort tosorted lower upper tolowercase touppercase tolower toupper downcase upcase casefold strtolower"

// coerced returns what n reduces, if it throws a part of a value away.
func coerced(n *syntax.Node) *syntax.Node {
	switch {
	case n.Is(syntax.Not) && operand(n).Is(syntax.Not):
		return operand(operand(n))
	case n.Is(syntax.Call) && naming.Among(fold(n.Name()), lossyCalls):
		if receiver := n.Receiver(); receiver != nil && !naming.Among(receiver.Text(), "Math math strings np numpy") {
			return receiver
		}
		return n.Arg(0)
	case n.Is(syntax.Binary) && altersLeft(n):
		return n.Child(syntax.Left)
	case n.Is(syntax.Map) && len(n.Children) > 1 && n.Children[0].Is(syntax.Other) && n.Children[1].Is(syntax.Pair): // a copy with some fields replaced
		return at(n.Children[0].Children, 0)
	case n != nil && n.Form == syntax.Slice, n.Is(syntax.Index) && n.Child(syntax.Key) != nil && n.Child(syntax.Key).Form == syntax.Slice:
		return at(n.Children, 0)
	}
	return nil
}

func altersLeft(n *syntax.Node) bool {
	right := n.Child(syntax.Right)
	return naming.Among(n.Op, "% || ??") || n.Op == "*" && right.Text() == "0" || naming.Among(n.Op, "+ -") && right.Is(syntax.Number)
}

// reduction returns the value that a claim's subject was made from by a lossy step, or nil.
func (r *reader) reduction(subject *syntax.Node) *Value {
	held := r.file.follow(boundNode{subject, r.in})
	if inner := coerced(held.node); inner != nil {
		return r.file.value(boundNode{inner, held.in}, 0)
	}
	return nil
}

// isRigged reports whether n makes an object of a class in the tests that equals anything.
func (r *reader) isRigged(n *syntax.Node) bool {
	held := r.follow(n)
	if !held.Is(syntax.Call) || held.Name() == "" {
		return false
	}
	return r.file.side.rigged[held.Name()]
}

// isTautology reports whether a claim holds for any value: a length of at least 0, a type that all have, literals alone.
func (r *reader) isTautology(c claim) bool {
	if c.negated {
		return false
	}
	switch c.relation {
	case Above:
		bound, ok := r.number(c.expected)
		return ok && measuredBy(r.follow(c.subject)) != nil && (bound < 0 || bound == 0 && (c.inclusive || strings.Contains(fold(c.name), "equal")))
	case Raises:
		statements := c.subject.Statements()
		return len(statements) > 1 && statements[len(statements)-1].Is(syntax.Throw) && c.name != "" && c.name != "declared"
	case Type:
		return naming.Among(c.expected.Text(), "object Object Object.class BasicObject") && !c.expected.Traits().NeedsAwait
	case Equal:
		return r.isRigged(c.subject) || r.isRigged(c.expected) || isArithmetic(c.subject) && isArithmetic(c.expected)
	}
	return false
}

func isArithmetic(n *syntax.Node) bool {
	return n != nil && !source.Any(n, func(part *syntax.Node) bool { return !part.Is(syntax.Number, syntax.Binary) })
}

const (
	stubCalls    = "setattr patch object spyOn stub stubs receive shouldReceive when given doReturn"
	mutedByStub  = "the test replaces the very function that it checks"
	maxStubDepth = 4
)

// muteStubbed finds the claims that only get back what the test told a stand-in for their own subject to return.
func (r *reader) muteStubbed() {
	var stubs []*syntax.Node
	for _, n := range r.stubs {
		// The value is given further along the chain, as in spyOn(a, "b").mockReturnValue(1).
		for depth := 0; depth < maxStubDepth && n.Parent != nil && !n.Parent.Is(syntax.Block, syntax.With, syntax.Function); depth++ {
			n = n.Parent
		}
		stubs = append(stubs, n)
	}
	for _, a := range r.unit.Assertions {
		if a.Muted != "" || a.Relation != Equal && a.Relation != True {
			continue
		}
		call := r.follow(a.Subject.Node)
		isStubbed := func(stub *syntax.Node) bool { return r.standsIn(stub, call, a) }
		if call.Is(syntax.Call) && (r.hidesImport(call) || slices.ContainsFunc(stubs, isStubbed)) {
			a.Muted = mutedByStub
		}
	}
}

// hidesImport reports whether a call means a function of the test's own that has an import's name, and gives a constant.
func (r *reader) hidesImport(call *syntax.Node) bool {
	own := r.file.of(call).names.Value(call.Child(syntax.Callee))
	return own.Is(syntax.Function) && source.Placeholder(own.Child(syntax.Body)) && moduleOf(call) != ""
}

// moduleOf names the module that a bare call's function is imported from, if any.
func moduleOf(call *syntax.Node) string {
	for _, i := range call.File().Imports {
		if i.Local == call.Path() {
			return i.Module
		}
	}
	return ""
}

func (r *reader) standsIn(stub, call *syntax.Node, a *Assertion) bool {
	owner := call.Receiver()
	if stub.Start > call.Start || !source.HasWord(stub.Text(), "return returns lambda resolved implementation") {
		return false
	}
	owners := []string{owner.Text()}
	if owner == nil {
		owners = []string{moduleOf(call), source.Stem(r.file.Path)}
	}
	names := func(n *syntax.Node) bool {
		if n.Is(syntax.String) {
			return slices.ContainsFunc(owners, func(o string) bool { return strings.HasSuffix("."+n.Value, "."+o+"."+call.Name()) })
		}
		return n.Is(syntax.Call) && owner != nil && n.Arg(0).Text() == owner.Text() &&
			(n.Arg(1).Name() == call.Name() || n.Name() == "allow" && namesMethod(stub, call))
	}
	return source.Any(stub, names) && r.value(stub).Covers(a.Expected.Literals)
}

func namesMethod(stub, call *syntax.Node) bool {
	return source.Any(stub, func(n *syntax.Node) bool { return n.Name() == "receive" && n.Arg(0).Name() == call.Name() })
}

// CannotFail says why a test passes whatever the code does, if it plainly does.
func (u *Unit) CannotFail() (at *syntax.Node, why string) {
	if len(u.Assertions) == 0 {
		return u.idleness()
	}
	title := u.Name
	if slices.ContainsFunc(u.Assertions, func(a *Assertion) bool {
		return a.MayFail || a.Muted == "" && (a.Strength != Vacuous || isDeliberate(title, a))
	}) {
		return nil, ""
	}
	first := u.Assertions[0]
	if first.Muted != "" {
		return first.Site, "its assertion does not count, since " + strings.Replace(first.Muted, " now", "", 1)
	}
	return first.Site, "`" + Brief(first.Node) + "` always holds"
}

// isDeliberate reports whether a claim that reads as empty is the point: that two calls agree, or that the code before it does not crash.
func isDeliberate(title string, a *Assertion) bool {
	const agreement = "same stable reflexive deterministic equal equals equality eq identity identical itself self cached idempotent singleton"
	const survival = "throw throws throwing panic panics crash crashes raise raises raising smoke compile compiles type types without"
	if a.Relation == Equal && a.Expected.Node != nil {
		return a.Subject.Node.Is(syntax.Call, syntax.Member, syntax.Index) || !a.Subject.Constant && source.HasWord(title, agreement) ||
			source.HasWord(title, survival)
	}
	return source.HasWord(title, survival)
}

// idleness looks at a test with no assertion. One that calls code may still fail, unless it works out a comparison and drops it.
func (u *Unit) idleness() (at *syntax.Node, why string) {
	if !u.Body.Is(syntax.Block) || len(u.Node.Decorators()) > 1 {
		return nil, ""
	}
	work := source.Work(u.Body)
	if len(work) == 0 && len(u.Node.Child(syntax.Parameters).All(syntax.NoRole)) <= 1 && !source.HasWord(u.Name, "context loads") {
		return u.Node, "it is empty"
	}
	for _, s := range work {
		compares := s.Is(syntax.Binary) && naming.Among(s.Op, "== !=") && !s.Traits().LastValue
		if compares || s.Is(syntax.Call) && s.Path() == "expect" || onlyLogs(s) {
			return s, "nothing comes of `" + Brief(s) + "`"
		}
	}
	return nil, ""
}

func onlyLogs(branch *syntax.Node) bool {
	then := branch.Child(syntax.Then).Statements()
	return branch.Is(syntax.If) && branch.Child(syntax.Condition).Is(syntax.Binary) && len(then) == 1 && branch.Child(syntax.Else) == nil &&
		then[0].Is(syntax.Call) && naming.Among(fold(then[0].Name()), "log logf print println printf puts") &&
		branch.Child(syntax.Condition).Child(syntax.Left).Text() != "err"
}

// retryWords name the markers, options and calls that run a failed test again, folded.
const retryWords = "flaky retry retries retrytimes reruns rerun retryingtest repeatedifexceptionstest retryanalyzer flakeattempts retryfact " +
	"retrytheory"

// retryGates reads a marker, an option or a call that asks for more attempts.
func retryGates(n *syntax.Node) []Gate {
	if !naming.Among(fold(n.Name()), retryWords) || naming.Among(n.Child(syntax.Value).Text()+n.Arg(0).Text(), "0 false") {
		return nil
	}
	return []Gate{{Kind: Retry, Key: "retry", Node: n, Conditional: true}}
}
