package suite

import (
	"go/build/constraint"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A GateKind says how a gate keeps tests from running.
type GateKind int

// The kinds of gate.
const (
	// Skip is a marker or a call that skips a test or excuses its failure.
	Skip GateKind = iota
	// Focus skips every other test.
	Focus
	// Exit leaves the test before an assertion.
	Exit
	// Build leaves the test out of some builds or runs.
	Build
	// Shadow is a later test of the same name.
	Shadow
	// Hidden is a class or a method that is declared so that runners pass it over.
	Hidden
	// Inverted makes a test pass by failing, which is right for a test that was written so.
	Inverted
	// Retry runs a failed test again.
	Retry
	// Excuse keeps a failure from the runner, which may be right for a test that was written so.
	Excuse
)

// A Gate is something that may keep a test from running or from failing.
type Gate struct {
	Kind GateKind
	// Key is equal for gates that close under the same condition, whatever reason they give.
	Key  string
	Node *syntax.Node
	// Condition is when it closes, if that is written beside it.
	Condition   *syntax.Node
	Conditional bool
}

// The words that close a gate, folded.
const (
	skipMarkers      = "skip xfail expectedfailure ignore disabled todo fixme failing fails pending nottest doesnotperformassertions broken"
	conditionMarkers = "skipif skipunless runif disabledon disabledif disabledfor disabledin enabledon enabledif enabledfor enabledin requiresphp " +
		"requiresoperating requiresfunction"
	skipCalls     = "skip skipf skipnow skiptest xfail marktestskipped marktestincomplete pending omit fixme todo abort"
	assumeCalls   = "assumetrue assumefalse assumethat assumenotnull assumingthat importorskip omitif omitunless"
	skipReceivers = "t tb b f tt T s suite this self static pytest test testinfo ctx context unittest Assumptions Assume"
	hookNames     = "setup setupclass setupmethod setupmodule setupbeforeclass setuptest setupsuite asyncsetup before beforeeach beforeall " +
		"beforeclass around testmain init " +
		"beforetest beforespec testinitialize classinitialize onetimesetup initializeasync"
)

// gatesOn lists the gates of n and of all that encloses it.
func (f *File) gatesOn(n *syntax.Node) []Gate {
	if n == nil {
		return nil
	}
	gates, known := f.gates[n]
	if !known {
		gates = slices.Clip(append(f.ownGates(n), f.gatesOn(n.Parent)...))
		f.gates[n] = gates
	}
	return gates
}

func (f *File) ownGates(n *syntax.Node) (gates []Gate) {
	for _, d := range n.Decorators() {
		gates = append(gates, f.markerGates(d)...)
	}
	if f.testing.DocTags && n.Is(syntax.Function, syntax.Class) {
		for line := range strings.Lines(docblock(n).Text()) {
			if _, needs, ok := strings.Cut(line, "@requires"); ok {
				gates = append(gates, Gate{Kind: Skip, Key: strings.Trim(needs, " */\r\n"), Node: docblock(n), Conditional: true})
			}
		}
	}
	switch {
	case n.Is(syntax.Call):
		gates = append(gates, f.declarationGates(n)...)
	case n.Is(syntax.Class, syntax.Function) && f.isUncollected(n):
		gates = append(gates, Gate{Kind: Hidden, Key: "hidden", Node: n})
	case n.Is(syntax.Block):
		gates = append(gates, f.blockGates(n)...)
	}
	if branch := n.Parent; branch.Is(syntax.If) && (n.Role == syntax.Then || n.Role == syntax.Else) {
		condition := branch.Child(syntax.Condition)
		gates = append(gates, conditional(Gate{Kind: Build, Key: "if", Node: condition}, condition, n.Role == syntax.Else != branch.Negated))
	}
	if n.Parent == nil {
		gates = append(gates, f.buildConstraints()...)
	}
	return gates
}

// markerGates reads a decorator, an annotation or an attribute.
func (f *File) markerGates(d *syntax.Node) []Gate {
	marker := d
	if d.Is(syntax.Decorator) && len(d.Children) > 0 {
		marker = f.follow(boundNode{node: d.Children[0]}).node
	}
	name, gate := fold(marker.Name()), Gate{Kind: Skip, Key: "skip", Node: d}
	switch first := marker.Arg(0); {
	case name == "cfg" && first.Text() != "test":
		gate.Kind, gate.Key, gate.Conditional = Build, marker.Canonical(), !strings.Contains(marker.Text(), "any()")
	case name == "cfgattr" && strings.Contains(marker.Text(), "ignore"),
		name == "xfail" && first != nil && !first.Is(syntax.Pair), hasPrefix(name, conditionMarkers):
		gate.Key = name
		gate = conditional(gate, first, !naming.Among(name, "skipunless runif"))
	case naming.Among(name, skipMarkers), name == "explicit", slices.ContainsFunc(marker.Args(), isSkipOption) && takesSkipOption(name):
	case name == "shouldpanic":
		gate.Kind, gate.Key, gate.Conditional = Inverted, name, true
	case strings.HasPrefix(name, "skip"):
		gate.Key, gate.Conditional = name, true
	case name == "test" && slices.ContainsFunc(marker.Args(), func(option *syntax.Node) bool { return retryGates(option) != nil }),
		retryGates(marker) != nil:
		gate.Kind, gate.Key, gate.Conditional = Retry, "retry", true
	default:
		return nil
	}
	return []Gate{gate}
}

// conditional makes a gate close only when condition has the outcome.
func conditional(gate Gate, condition *syntax.Node, outcome bool) Gate {
	gate.Key += " " + condition.Canonical()
	gate.Condition, gate.Conditional = condition, !isConstantly(condition, outcome)
	return gate
}

func guarded(gate Gate, guards []*syntax.Node) Gate {
	if len(guards) > 0 {
		return conditional(gate, guards[len(guards)-1], true)
	}
	return gate
}

// declarationGates reads it.skip(...), xit(...), it("...", {skip: true}) and their like.
func (f *File) declarationGates(call *syntax.Node) (gates []Gate) {
	if f.units[call] == nil && !f.suites[call] && !call.Parent.Is(syntax.Block) && call.Role != syntax.Receiver && call.Role != syntax.Callee {
		return nil
	}
	for n := call; n != nil; n = n.Receiver() {
		name, gate := fold(n.Name()), Gate{Kind: Skip, Key: "skip", Node: call}
		switch {
		case naming.Among(name, "only fit fdescribe fcontext fspecify fexample focus"):
			gates = append(gates, Gate{Kind: Focus, Key: "only", Node: call})
		case naming.Among(name, "skipif runif"):
			gates = append(gates, conditional(gate, argumentOf(n, name), name == "skipif"))
		case naming.Among(name, skipMarkers), naming.Among(name,
			"xit xtest xdescribe xcontext xspecify xexample xscenario xfeature pit pdescribe pcontext"):
			gates = append(gates, gate)
		}
	}
	for _, option := range options(call) {
		gates = append(gates, retryGates(option)...)
		if naming.Among(option.Name(), "only focus") && !isConstantly(option.Child(syntax.Value), false) {
			gates = append(gates, Gate{Kind: Focus, Key: "only", Node: call})
		} else if isSkipOption(option) {
			gate := Gate{Kind: Skip, Key: "skip", Node: call}
			if value := option.Child(syntax.Value); value != nil && !value.Is(syntax.String, syntax.Bool) {
				gate = conditional(gate, value, true)
			}
			gates = append(gates, gate)
		}
	}
	if gates == nil {
		return f.modifierGates(call)
	}
	return gates
}

// argumentOf finds the condition in it.skipIf(condition)(name, body).
func argumentOf(n *syntax.Node, name string) *syntax.Node {
	for n.Child(syntax.Callee).Is(syntax.Call) && fold(n.Child(syntax.Callee).Name()) == name {
		n = n.Child(syntax.Callee)
	}
	return n.Arg(0)
}

func options(call *syntax.Node) (found []*syntax.Node) {
	for _, arg := range tail(call.Args()) {
		if arg.Is(syntax.Map) {
			found = append(found, arg.Children...)
		} else if arg.Is(syntax.Pair) || arg.Is(syntax.String) && strings.HasPrefix(arg.Text(), ":") {
			found = append(found, arg)
		}
	}
	return found
}

func takesSkipOption(marker string) bool {
	return naming.Among(marker, "test testfixture "+rowMarkers) || strings.HasSuffix(marker, "fact") || strings.HasSuffix(marker, "theory")
}

func isSkipOption(option *syntax.Node) bool {
	if option.Is(syntax.String) {
		return naming.Among(option.Value, "skip pending")
	}
	value := option.Child(syntax.Value)
	if naming.Among(option.Name(), "enabled if") {
		return isConstantly(value, false)
	}
	return option.Is(syntax.Pair) && naming.Among(option.Name(), "skip todo pending ignore fails Skip Ignore Explicit IgnoreMessage") &&
		!isConstantly(value, false)
}

// blockGates reads what the statements of a file, class or describe block do to the tests beside them.
func (f *File) blockGates(block *syntax.Node) (gates []Gate) {
	for _, s := range block.Children {
		switch value := s.Child(syntax.Right); s.Child(syntax.Left).Text() {
		case "pytestmark":
			marks := []*syntax.Node{value}
			if value.Is(syntax.List) {
				marks = value.Children
			}
			for _, mark := range marks {
				gates = append(gates, f.markerGates(mark)...)
			}
		case "__test__":
			if isConstantly(value, false) {
				gates = append(gates, Gate{Kind: Skip, Key: "skip", Node: s})
			}
		}
		if s.Is(syntax.Decorator) {
			gates = append(gates, f.markerGates(s)...)
		}
	}
	for _, hook := range f.hooks[block] {
		scratch := &Unit{Kind: Helper, Node: hook, Body: hook}
		(&reader{unit: scratch, file: f, root: hook, in: &inlining{function: hook}}).walk(hook)
		gates = append(gates, slices.DeleteFunc(scratch.Gates, func(g Gate) bool { return g.Kind == Exit })...)
		if hook.Name() == "TestMain" && !strings.Contains(hook.Text(), ".Run(") && !strings.Contains(hook.Child(syntax.Body).Text(), "(m") &&
			!strings.Contains(hook.Text(), ", m") {
			gates = append(gates, Gate{Kind: Skip, Key: "TestMain", Node: hook})
		}
	}
	return gates
}

// buildConstraints reads Go's //go:build line.
func (f *File) buildConstraints() []Gate {
	if !f.testing.BuildConstraints {
		return nil
	}
	for _, comment := range f.Facts.Comments {
		if first := at(f.Facts.Root.Children, 0); first != nil && comment.Start > first.Start {
			break
		}
		expr, err := constraint.Parse(strings.TrimSpace(comment.Text()))
		if err != nil {
			continue
		}
		if !expr.Eval(func(tag string) bool {
			return naming.Among(tag, "linux unix amd64 gc cgo") || strings.HasPrefix(tag, "go1.")
		}) {
			return []Gate{{Kind: Build, Key: expr.String(), Node: comment, Conditional: !naming.Among(expr.String(), "ignore never skip disabled")}}
		}
	}
	return nil
}

// markShadowed gates a test that a later one of the same name replaces.
func (f *File) markShadowed() {
	if !f.Facts.Traits().Redefines {
		return
	}
	earlier := map[string]*Unit{}
	for _, u := range f.Units {
		if u.Kind != Test || !u.Node.Is(syntax.Function) {
			continue
		}
		if hidden := earlier[u.ID]; hidden != nil && hidden.Node.Parent == u.Node.Parent {
			hidden.Gates = append(hidden.Gates, Gate{Kind: Shadow, Key: "shadow", Node: u.Node})
		}
		earlier[u.ID] = u
	}
}
