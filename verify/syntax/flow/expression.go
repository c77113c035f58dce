package flow

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// maxNesting is how many nested functions deep the graph follows calls.
const maxNesting = 24

func (b *builder) expression(n *syntax.Node) {
	switch {
	case n.Is(syntax.Call):
		b.call(n)
	case n.Is(syntax.Assign):
		b.assign(n)
	case n.Is(syntax.Function):
		b.declare(n)
	case n.Is(syntax.Class, syntax.Import, syntax.Decorator):
	case isShortCircuit(n):
		yes, no := b.branch(n.Child(syntax.Left))
		if n.Op != "&&" {
			yes, no = no, yes
		}
		b.open = yes
		b.statement(n.Child(syntax.Right), false)
		b.open = append(b.open, no...)
	case n.Is(syntax.Unary) && n.Op == "?":
		b.children(n)
		b.mayFail(n)
	case n.Is(syntax.Other) && n.Has("goto") && len(n.Children) == 1:
		if b.gotos == nil {
			b.gotos = map[string][]edge{}
		}
		label := n.Children[0].Text()
		b.gotos[label] = append(b.gotos[label], b.take()...)
	default:
		b.children(n)
	}
}

func (b *builder) children(n *syntax.Node) {
	for _, c := range n.Children {
		b.run(c, false)
	}
}

func isShortCircuit(n *syntax.Node) bool {
	return n.Is(syntax.Binary) && (n.Op == "&&" || n.Op == "||" || n.Op == "??" || n.Op == "?:")
}

// branch lays out a condition, and returns the edges on which it holds and on which it does not.
func (b *builder) branch(n *syntax.Node) (yes, no []edge) {
	switch {
	case n == nil || b.truncated:
		return b.take(), nil
	case n.Is(syntax.Not) && len(n.Children) == 1:
		no, yes = b.branch(n.Children[0])
		return yes, no
	case n.Is(syntax.Binary) && n.Op == "&&":
		b.open, no = b.branch(n.Child(syntax.Left))
		yes, alsoNo := b.branch(n.Child(syntax.Right))
		return yes, append(no, alsoNo...)
	case n.Is(syntax.Binary) && n.Op == "||":
		yes, b.open = b.branch(n.Child(syntax.Left))
		alsoYes, no := b.branch(n.Child(syntax.Right))
		return append(yes, alsoYes...), no
	}
	b.run(n, false)
	answer := b.decide(n)
	if answer == Unknown {
		answer = Constant(n)
	}
	return b.fork(Test, n, answer)
}

// fork adds a Test or a Choice, or a plain step if its outcome is known.
func (b *builder) fork(kind Kind, n *syntax.Node, answer Answer) (yes, no []edge) {
	if answer != Unknown {
		kind = Do
	}
	s := b.step(kind, n)
	switch answer {
	case Yes:
		return b.take(), nil
	case No:
		return nil, b.take()
	}
	return b.take(), []edge{&s.Else}
}

func (b *builder) decide(n *syntax.Node) Answer {
	if b.options.Decide == nil {
		return Unknown
	}
	return b.options.Decide(n)
}

// Constant says whether a condition holds whatever its variables do.
func Constant(n *syntax.Node) Answer {
	switch {
	case n.Is(syntax.Bool):
		return answer(n.Value == "true")
	case n.Is(syntax.Null):
		return No
	case n.Is(syntax.Number) && (n.Value == "0" || n.Value == "1"):
		return answer(n.Value == "1")
	case n.Is(syntax.Not) && len(n.Children) == 1:
		return [...]Answer{Unknown: Unknown, Yes: No, No: Yes}[Constant(n.Children[0])]
	case n.Is(syntax.Binary):
		return constantOperation(n.Child(syntax.Left), n.Op, n.Child(syntax.Right))
	}
	return Unknown
}

func constantOperation(left *syntax.Node, op string, right *syntax.Node) Answer {
	switch op {
	case "&&", "||":
		a, b, decisive := Constant(left), Constant(right), answer(op == "||")
		if a == decisive || b == decisive {
			return decisive
		}
		if a == b {
			return a
		}
	case "==", "!=":
		if left.Is(syntax.Number, syntax.Bool, syntax.String) && right.Is(left.Kind) && len(left.Children)+len(right.Children) == 0 {
			return answer((left.Value == right.Value) == (op == "=="))
		}
	}
	return Unknown
}

func answer(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

func (b *builder) assign(n *syntax.Node) {
	b.run(n.Child(syntax.Right), false)
	b.run(n.Child(syntax.Left), false)
	otherwise := n.Child(syntax.Else)
	if otherwise == nil {
		b.step(Do, n)
		return
	}
	yes, no := b.fork(Test, n, Unknown)
	b.open = no
	b.statement(otherwise, false)
	b.open = append(b.open, yes...)
}

func (b *builder) call(n *syntax.Node) {
	callee := n.Child(syntax.Callee)
	if callee.Is(syntax.Member) && n.Name() == "catch" && len(n.Args()) == 1 {
		b.promiseCatch(n)
		return
	}
	var functions []*syntax.Node
	for _, part := range slices.Concat([]*syntax.Node{callee}, n.Args(), n.All(syntax.Body)) {
		if part.Is(syntax.Function) {
			functions = append(functions, part)
		} else {
			b.run(part, false)
		}
	}
	switch b.ending(n) {
	case Raises:
		b.raise(n)
	case Leaves:
		b.step(Do, n)
		b.leave(jump{to: b.root})
	default:
		b.mayFail(n)
	}
	if local := b.localFunction(callee); local != nil {
		b.enter(local, Once)
	}
	for _, function := range functions {
		b.enter(function, b.callbackTiming(n, function))
	}
}

func (b *builder) ending(call *syntax.Node) Ending {
	if b.options.Ends != nil {
		if ending := b.options.Ends(call); ending != 0 {
			return ending
		}
	}
	if NeverReturns(call) {
		return Raises
	}
	return Continues
}

func (b *builder) callbackTiming(call, function *syntax.Node) Timing {
	switch {
	case call.Parent.Is(syntax.Other) && call.Parent.Has("go"), naming.Among(call.Name(), detachingCalls),
		naming.Among(call.Name(), catchingCalls) && call.Parent.Is(syntax.Block):
		return Detached
	case function.Role == syntax.Callee:
		return Once
	}
	return Maybe
}

// declare lays out a function where it is written, unless it only runs where its name is called.
func (b *builder) declare(function *syntax.Node) {
	if !b.isOnlyCalled(function) {
		b.enter(function, Maybe)
	}
}

// enter lays out a nested function.
func (b *builder) enter(function *syntax.Node, timing Timing) {
	if b.options.Runs != nil {
		if told := b.options.Runs(function); told != 0 {
			timing = told
		}
	}
	if timing == Apart || len(b.entered) >= maxNesting || slices.Contains(b.entered, function) {
		return
	}
	runs := Unknown
	if timing == Once || timing == Maybe && b.options.EnterLoops {
		runs = Yes
	}
	mark := len(b.jumps)
	var skipped []edge
	b.open, skipped = b.fork(Choice, function, runs)
	b.entered = append(b.entered, function)
	b.body(function)
	b.entered = b.entered[:len(b.entered)-1]
	if timing == Detached {
		b.catch(mark, func(jump) bool { return true })
	}
	b.open = append(b.open, skipped...)
}

func (b *builder) names() *Names {
	if b.options.Names == nil {
		b.options.Names = NamesOf(b.root.File())
	}
	return b.options.Names
}

// localFunction returns the function that a name is bound to, if that is declared within the root and only ever called.
func (b *builder) localFunction(name *syntax.Node) *syntax.Node {
	if !name.Is(syntax.Identifier) {
		return nil
	}
	function := b.names().Value(name)
	if !function.Is(syntax.Function) || function == b.root || !b.root.Contains(function.Span) || !b.isOnlyCalled(function) {
		return nil
	}
	return function
}

// isOnlyCalled reports whether a function is bound to a local name, which nothing hands on.
func (b *builder) isOnlyCalled(function *syntax.Node) bool {
	name := function.Child(syntax.Name)
	if function.Role == syntax.Right && function.Parent.Is(syntax.Assign) {
		name = function.Parent.Child(syntax.Left)
	} else if !function.Parent.Is(syntax.Block) {
		return false
	}
	v := b.names().Variable(name)
	if v == nil || len(v.Bindings) > 1 || !name.Is(syntax.Identifier) || len(function.Decorators()) > 0 {
		return false
	}
	isLocal := v.Scope.Parent != nil && b.root.Contains(v.Scope.Span)
	return isLocal && !slices.ContainsFunc(b.names().Uses(v), func(use *syntax.Node) bool { return use.Role != syntax.Callee })
}
