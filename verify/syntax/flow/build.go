package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An edge is the Next or Else of a step, while it still waits for its target.
type edge = **Step

// A jump is an edge that leaves the statements around it.
type jump struct {
	edge edge
	// to is the Function, Loop or Switch that it leaves, or nil for a failure.
	to *syntax.Node
	// repeats marks a continue.
	repeats bool
	// failed is the node whose failure it carries, if that is known, and step is its step.
	failed *syntax.Node
	step   *Step
}

// A builder lays out steps in the order in which they run.
type builder struct {
	*Graph
	dialect dialect
	// open are the edges that lead to the next step, and jumps those that have yet to arrive.
	open  []edge
	jumps []jump
	gotos map[string][]edge
	// entered are the nested functions that are being laid out.
	entered []*syntax.Node
}

func (g *Graph) build() {
	g.byNode = map[*syntax.Node][]*Step{}
	b := &builder{Graph: g}
	b.step(Do, nil)
	if g.root != nil {
		b.dialect = dialectOf(g.root.File())
		b.body(g.root)
	}
	b.arrive(0, func(j jump) bool { return j.to != nil })
	for _, edges := range b.gotos { // backward, so taken as leaving
		b.open = append(b.open, edges...)
	}
	g.returned = b.step(Exit, nil)
	b.open = nil
	b.arrive(0, func(jump) bool { return true })
	g.raised = b.step(Exit, nil)
}

// step adds a step after the open edges, and leaves its Next open.
func (b *builder) step(kind Kind, n *syntax.Node) *Step {
	s := &Step{Kind: kind, Node: n, index: len(b.steps)}
	b.steps = append(b.steps, s)
	if n != nil {
		b.byNode[n] = append(b.byNode[n], s)
	}
	for _, e := range b.open {
		*e = s
	}
	b.open = []edge{&s.Next}
	b.truncated = len(b.steps) > MaxSteps
	return s
}

// take returns the open edges, and leaves none.
func (b *builder) take() []edge {
	open := b.open
	b.open = nil
	return open
}

// leave turns the open edges into jumps like j.
func (b *builder) leave(j jump) {
	for _, j.edge = range b.take() {
		b.jumps = append(b.jumps, j)
	}
}

// arrive opens the jumps since mark that match.
func (b *builder) arrive(mark int, matches func(jump) bool) {
	kept := slices.DeleteFunc(b.jumps[mark:], func(j jump) bool {
		arrives := matches(j)
		if arrives {
			b.open = append(b.open, j.edge)
		}
		return arrives
	})
	b.jumps = b.jumps[:mark+len(kept)]
}

// body lays out a function, up to where it returns.
func (b *builder) body(function *syntax.Node) {
	mark, body := len(b.jumps), function
	if function.Is(syntax.Function, syntax.Class) {
		body = function.Child(syntax.Body)
	}
	switch {
	case body == nil:
	case function == b.root && function.Is(syntax.Function) && (!body.Is(syntax.Block) || function.ReturnsLastValue()):
		b.run(body, true)
	default:
		b.statement(body, false)
	}
	b.arrive(mark, func(j jump) bool { return j.to == function })
}

// statement is like run, and makes sure that n has a step.
func (b *builder) statement(n *syntax.Node, isResult bool) {
	if n == nil {
		return
	}
	if len(b.gotos) > 0 && n.Is(syntax.Other) {
		label, _, _ := strings.Cut(n.Text(), ":")
		b.open = append(b.open, b.gotos[label]...)
		delete(b.gotos, label)
	}
	if !n.Is(syntax.Call, syntax.Assign, syntax.Return, syntax.Throw, syntax.Break, syntax.Continue, syntax.Block) {
		b.step(Do, n)
	}
	b.run(n, isResult)
}

// run lays out n. If isResult is set, its value is that of the graph's function.
func (b *builder) run(n *syntax.Node, isResult bool) {
	if n == nil || b.truncated {
		return
	}
	switch n.Kind {
	case syntax.Block:
		b.step(Do, n)
		for i, s := range n.Children {
			b.statement(s, isResult && i == len(n.Children)-1)
		}
	case syntax.If:
		b.conditional(n, isResult)
	case syntax.Switch:
		b.cases(n, isResult)
	case syntax.Try:
		b.try(n, isResult)
	case syntax.With:
		b.with(n, isResult)
	case syntax.Loop:
		b.loop(n)
	case syntax.Return, syntax.Break, syntax.Continue:
		b.jump(n)
	case syntax.Throw:
		b.children(n)
		b.raise(n)
	case syntax.Assert:
		b.assert(n)
	default:
		b.expression(n)
		if isResult {
			b.step(Result, n)
		}
	}
}

func (b *builder) conditional(n *syntax.Node, isResult bool) {
	b.run(n.Child(syntax.Init), false)
	yes, no := b.branch(n.Child(syntax.Condition))
	if n.Negated {
		yes, no = no, yes
	}
	b.open = yes
	b.statement(n.Child(syntax.Then), isResult)
	after := b.take()
	b.open = no
	b.statement(n.Child(syntax.Else), isResult)
	b.open = append(b.open, after...)
}

func (b *builder) cases(n *syntax.Node, isResult bool) {
	mark := len(b.jumps)
	var cases []*syntax.Node
	for _, c := range n.Children {
		if c.Is(syntax.Case) {
			cases = append(cases, c)
		} else {
			b.run(c, false)
		}
	}
	entries := b.selectCase(n, cases)
	after := b.take()
	for i, c := range cases {
		b.open = append(b.open, entries[i]...)
		b.step(Do, c)
		b.statement(c.Child(syntax.Body), isResult)
		if !b.dialect.fallsThrough(c) {
			after = append(after, b.take()...)
		}
	}
	b.open = append(b.open, after...)
	b.arrive(mark, func(j jump) bool { return j.to == n })
}

// selectCase returns the edges into each case, and leaves open those that match none.
func (b *builder) selectCase(n *syntax.Node, cases []*syntax.Node) [][]edge {
	entries, fallback := make([][]edge, len(cases)), -1
	for i, c := range cases {
		conditions := c.All(syntax.Condition)
		if len(conditions) == 0 || b.dialect.ExhaustiveSwitch && i == len(cases)-1 {
			fallback = i
			continue
		}
		for _, condition := range conditions {
			var yes []edge
			if n.Child(syntax.Value) == nil {
				yes, b.open = b.branch(condition)
			} else {
				yes, b.open = b.fork(Test, condition, Unknown)
			}
			entries[i] = append(entries[i], yes...)
		}
	}
	if fallback >= 0 {
		entries[fallback] = b.take()
	}
	return entries
}

func (b *builder) loop(n *syntax.Node) {
	mark, condition, body := len(b.jumps), n.Child(syntax.Condition), n.Child(syntax.Body)
	b.run(n.Child(syntax.Init), false)
	b.run(n.Child(syntax.Right), false)
	start := b.step(Do, nil)
	testsLast := condition != nil && body != nil && body.Start < condition.Start && strings.HasPrefix(n.Text(), "do")
	var done []edge
	switch {
	case n.Child(syntax.Right) != nil:
		b.open, done = b.fork(Choice, n, b.hasEntries(n))
	case condition != nil && !testsLast:
		b.open, done = b.branch(condition)
		if n.Negated {
			b.open, done = done, b.open
		}
	}
	isEndless := len(done) == 0 && n.Child(syntax.Right) == nil
	b.statement(body, false)
	b.arrive(mark, func(j jump) bool { return j.to == n && j.repeats })
	for _, update := range n.All(syntax.NoRole) {
		b.run(update, false)
	}
	if testsLast {
		b.open, done = b.branch(condition)
		isEndless = len(done) == 0
	}
	b.step(Repeat, nil).Else = start
	if isEndless {
		b.open = nil
	}
	b.open = append(b.open, done...)
	b.arrive(mark, func(j jump) bool { return j.to == n })
}

func (b *builder) hasEntries(loop *syntax.Node) Answer {
	if answer := b.decide(loop); answer != Unknown {
		return answer
	}
	collection := loop.Child(syntax.Right)
	isLiteral := collection.Is(syntax.List, syntax.Map)
	switch entries := collection.All(syntax.NoRole); {
	case isLiteral && len(entries) == 0:
		return No
	case b.options.EnterLoops, isLiteral && !entries[0].Is(syntax.Other): // a spread may add nothing
		return Yes
	}
	return Unknown
}

func (b *builder) jump(n *syntax.Node) {
	to := b.target(n)
	for i, value := range n.Children {
		b.run(value, i == 0 && to == b.root && b.root.Is(syntax.Function))
	}
	b.step(Do, n)
	b.leave(jump{to: to, repeats: n.Is(syntax.Continue)})
}

// target returns the construct that a return, break or continue leaves.
func (b *builder) target(exit *syntax.Node) *syntax.Node {
	label := ""
	if !exit.Is(syntax.Return) && len(exit.Children) > 0 && b.dialect.Labels {
		label = exit.Children[0].Text()
	}
	levels, err := strconv.Atoi(label) // PHP's "break 2"
	if err == nil {
		label = ""
	}
	for around := range exit.Ancestors() {
		switch {
		case around == b.root, around.Is(syntax.Function) && (!exit.Is(syntax.Return) || !b.dialect.returnsThrough(around, exit)):
			return around
		case exit.Is(syntax.Return):
		case label != "":
			if around.Is(syntax.Loop, syntax.Switch) && (hasLabel(around, label) || hasLabel(around.Parent, label)) {
				return around
			}
		case around.Is(syntax.Loop), around.Is(syntax.Switch) && exit.Is(syntax.Break) && b.dialect.breakLeavesSwitch:
			levels--
			if levels <= 0 {
				return around
			}
		}
	}
	return b.root
}

func hasLabel(n *syntax.Node, label string) bool { return strings.HasPrefix(n.Text(), label+":") }
