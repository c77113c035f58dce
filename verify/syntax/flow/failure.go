package flow

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Names that have the same meaning wherever they are found.
const (
	haltingFunctions = "panic bail abort abort! exit die halt todo unimplemented unreachable"
	haltingMethods   = "os.Exit sys.exit os._exit process.exit System.exit process.abort flask.abort anyhow.bail " +
		"log.Fatal log.Fatalf log.Fatalln log.Panic log.Panicf logger.Fatal logger.Fatalf logrus.Fatal logrus.Fatalf klog.Fatal klog.Fatalf"
	// detachingCalls run a callback after their caller has moved on, and catchingCalls turn its failure into a value.
	detachingCalls = "setTimeout setInterval setImmediate nextTick queueMicrotask"
	catchingCalls  = "catch_unwind runCatching suppress"
	// suppressingContexts are the context managers that take the failures of their block.
	suppressingContexts = "suppress raises assertRaises assertRaisesRegex assertRaisesMessage"
	anyFailure          = "Exception BaseException Throwable StandardError"
)

// NeverReturns reports whether a call is one that ends the program or always fails, as panic and sys.exit do.
func NeverReturns(call *syntax.Node) bool {
	if !call.Is(syntax.Call) {
		return false
	}
	receiver := call.Receiver()
	return receiver == nil && naming.Among(call.Name(), haltingFunctions) || receiver.Is(syntax.Identifier) && naming.Among(call.Path(), haltingMethods)
}

func (b *builder) mayFail(n *syntax.Node) {
	s := b.step(Call, n)
	b.jumps = append(b.jumps, jump{edge: &s.Else, failed: n, step: s})
}

func (b *builder) raise(n *syntax.Node) {
	s := b.step(Raise, n)
	b.open = nil
	b.jumps = append(b.jumps, jump{edge: &s.Else, failed: n, step: s})
}

func (b *builder) assert(n *syntax.Node) {
	if len(n.Children) == 0 {
		return
	}
	yes, no := b.branch(n.Children[0])
	b.open = no
	b.raise(n)
	b.open = yes
}

// catch opens the failures since mark that match.
func (b *builder) catch(mark int, matches func(jump) bool) {
	b.arrive(mark, func(j jump) bool {
		caught := j.to == nil && matches(j)
		if caught && j.step != nil {
			j.step.Handled = true
		}
		return caught
	})
}

// dispatch returns the edges on which a handler takes the failures since mark. The others stay jumps.
func (b *builder) dispatch(mark int, handler *syntax.Node) []edge {
	resume := b.take()
	b.catch(mark, func(j jump) bool { return b.catches(handler, j.failed) == Yes })
	caught := b.take()
	b.catch(mark, func(j jump) bool { return b.catches(handler, j.failed) == Unknown })
	if len(b.open) > 0 {
		var yes []edge
		yes, b.open = b.fork(Choice, handler, Unknown)
		b.leave(jump{})
		caught = append(caught, yes...)
	}
	b.open = resume
	return caught
}

func (b *builder) catches(handler, failed *syntax.Node) Answer {
	if b.options.Catches != nil && failed != nil {
		if told := b.options.Catches(handler, failed); told != Unknown {
			return told
		}
	}
	raised := ""
	switch {
	case failed.Is(syntax.Assert):
		raised = "AssertionError"
	case failed.Is(syntax.Throw) && len(failed.Children) > 0:
		raised = failed.Children[0].Name()
	}
	types := Caught(handler)
	if len(types) == 0 || slices.ContainsFunc(types, func(name string) bool { return name == raised || naming.Among(name, anyFailure) }) {
		return Yes
	}
	return Unknown
}

// Caught names the types of failure that a handler takes. One that names none takes all.
func Caught(handler *syntax.Node) []string {
	written := handler.All(syntax.Condition)
	if handler.Is(syntax.Call) && handler.Name() != "catch" {
		written = handler.Args()
	}
	var types []string
	for _, n := range written {
		if !n.Is(syntax.List) {
			types = append(types, n.Name())
			continue
		}
		for _, entry := range n.Children {
			types = append(types, entry.Name())
		}
	}
	return types
}

// guarded lays out code that has handlers. Code with no call in it can fail too, as an index can.
func (b *builder) guarded(owner, body *syntax.Node, isResult bool) {
	mark := len(b.jumps)
	b.statement(body, isResult)
	if slices.ContainsFunc(b.jumps[mark:], func(j jump) bool { return j.to == nil }) {
		return
	}
	// The failure leaves from the first step of the body, which is a plain one.
	if steps := b.byNode[body]; len(steps) > 0 && steps[len(steps)-1].Kind == Do && body.Is(syntax.Block) {
		first := steps[len(steps)-1]
		first.Kind = Call
		b.jumps = append(b.jumps, jump{edge: &first.Else, failed: owner, step: first})
	}
}

func (b *builder) try(n *syntax.Node, isResult bool) {
	mark := len(b.jumps)
	for _, resource := range n.All(syntax.Value) {
		b.run(resource, false)
	}
	b.guarded(n, n.Child(syntax.Body), isResult && n.Child(syntax.Else) == nil)
	var handlers []*syntax.Node
	var entries [][]edge
	for _, c := range n.Children {
		if c.Is(syntax.Catch) {
			handlers, entries = append(handlers, c), append(entries, b.dispatch(mark, c))
		}
	}
	b.statement(n.Child(syntax.Else), isResult)
	after := b.take()
	for i, handler := range handlers {
		b.open = entries[i]
		b.step(Do, handler)
		b.statement(handler.Child(syntax.Body), isResult)
		after = append(after, b.take()...)
	}
	if cleanUp := n.Child(syntax.Finally); cleanUp != nil {
		b.finally(mark, cleanUp)
		b.open = after
		b.statement(cleanUp, false)
		return
	}
	b.open = after
}

// finally lays out a copy of the block for each place that the jumps since mark go to.
func (b *builder) finally(mark int, cleanUp *syntax.Node) {
	pending := slices.Clone(b.jumps[mark:])
	b.jumps = b.jumps[:mark]
	for len(pending) > 0 {
		onward := jump{to: pending[0].to, repeats: pending[0].repeats, failed: pending[0].failed, step: pending[0].step}
		pending = slices.DeleteFunc(pending, func(j jump) bool {
			// Each failure has its own copy, so that the handlers further out still know whose it is.
			alike := j.to == onward.to && j.repeats == onward.repeats && j.failed == onward.failed
			if alike {
				b.open = append(b.open, j.edge)
			}
			return alike
		})
		b.statement(cleanUp, false)
		b.leave(onward)
	}
}

func (b *builder) with(n *syntax.Node, isResult bool) {
	var handler *syntax.Node
	for _, value := range n.All(syntax.Value) {
		b.run(value, false)
		if value.Is(syntax.Assign) {
			value = value.Child(syntax.Right)
		}
		if value.Is(syntax.Call) && naming.Among(value.Name(), suppressingContexts) {
			handler = value
		}
	}
	if handler == nil {
		b.statement(n.Child(syntax.Body), isResult)
		return
	}
	mark := len(b.jumps)
	b.guarded(n, n.Child(syntax.Body), isResult)
	caught := b.dispatch(mark, handler)
	b.open = append(b.open, caught...)
}

// promiseCatch lays out promise.catch(f) as a try.
func (b *builder) promiseCatch(call *syntax.Node) {
	mark := len(b.jumps)
	b.run(call.Receiver(), false)
	handler := call.Arg(0)
	if handler.Is(syntax.Function) {
		caught := b.dispatch(mark, call)
		after := b.take()
		b.open = caught
		b.enter(handler, Once)
		b.open = append(b.open, after...)
	}
	b.step(Do, call)
}
