package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Limits on following calls into helpers, which keep the work for one unit constant.
const (
	inlineBudget   = 20000 // bytes of helper source
	maxInlineDepth = 3
)

// A reader walks one unit and notes what it finds there.
type reader struct {
	unit *Unit
	file *File
	// root is the body that is being read, and around is how the call that led there stands.
	root   *syntax.Node
	around Standing
	in     *inlining
	site   *syntax.Node
	budget int
	// exits are the early returns so far, which matter once an assertion follows.
	exits []Gate
	// stubs are the calls that put a stand-in in a function's place.
	stubs []*syntax.Node
}

func (r *reader) readUnit() {
	u := r.unit
	if u.Kind == Test {
		u.Gates = r.file.gatesOn(u.Node)
		r.readDeclaration()
	}
	if u.Body != nil {
		r.root = u.Body
		for _, d := range source.Filter(u.Node.Decorators(), r.swallows) {
			u.Gates = append(slices.Clip(u.Gates), Gate{Kind: Excuse, Key: "swallow", Node: d, Conditional: true})
		}
		r.stubs = source.Filter(u.Node.Decorators(), func(d *syntax.Node) bool { return naming.Among(d.Name(), stubCalls) })
		r.walk(u.Body)
		r.muteStubbed()
	}
}

// readDeclaration reads the tables and the expected errors that a test is declared with.
func (r *reader) readDeclaration() {
	for n := r.unit.Node; n != nil; n = n.Parent {
		if !n.Is(syntax.Block) {
			r.declaredTables(n)
		}
	}
	r.exampleOutput()
	for _, d := range r.unit.Node.Decorators() {
		expects := slices.ContainsFunc(d.Args(), func(arg *syntax.Node) bool { return hasPrefix(arg.Text(), "expected") })
		if naming.Among(d.Name(), "should_panic ExpectedException") || d.Name() == "Test" && expects {
			var expected *syntax.Node
			if arg := d.Arg(0); arg != nil {
				if expected = arg; len(arg.Children) > 0 {
					expected = arg.Children[len(arg.Children)-1]
				}
			}
			r.noteAs(d, Standing{}, claim{matcher: matcher{relation: Raises}, name: "declared", subject: r.unit.Body, expected: expected})
		}
	}
}

func (r *reader) note(n *syntax.Node, claims ...claim) { r.noteAs(n, r.standing(n), claims...) }

func (r *reader) noteAs(n *syntax.Node, standing Standing, claims ...claim) {
	if standing.Muted == "" && isUnawaited(n) {
		standing.Muted = mutedAsUnawaited
	}
	for _, c := range claims {
		a := r.assertion(c)
		a.Unit, a.Node, a.Site, a.Standing = r.unit, n, cmp.Or(r.site, n), standing
		r.unit.Assertions = append(r.unit.Assertions, a)
		r.unit.Gates = append(r.unit.Gates, r.exits...)
		r.exits = nil
	}
}

func (r *reader) walk(n *syntax.Node) {
	if other := r.file.units[n]; other != nil && other != r.unit && r.in == nil {
		return
	}
	if r.unit.Kind == Rest && n.Is(syntax.Function, syntax.Call) && isBenchmark(n.Name(), n) {
		return
	}
	r.noteEscape(n)
	switch n.Kind {
	case syntax.Assert:
		r.note(n, r.condition(at(n.Children, 0), false)...)
	case syntax.If:
		r.branch(n)
	case syntax.Try:
		r.try(n)
	case syntax.Loop:
		before := len(r.unit.Assertions)
		r.children(n)
		// A helper that only checks for errors as it goes over its argument is loading data.
		if slices.ContainsFunc(r.unit.Assertions[before:], func(a *Assertion) bool { return r.in == nil || a.Relation != Null }) {
			r.table(n.Child(syntax.Right))
		}
	case syntax.Call, syntax.Member:
		r.call(n)
	case syntax.Function:
		if !r.file.of(n).isOnlyCalled(n) {
			exits := r.exits
			r.children(n)
			r.exits = exits
		}
	case syntax.Return, syntax.Continue, syntax.Break:
		r.children(n)
		r.exit(n)
	default:
		r.skip(n)
		r.children(n)
	}
}

func (r *reader) children(n *syntax.Node) {
	for _, c := range n.Children {
		r.walk(c)
	}
}

func (r *reader) call(n *syntax.Node) {
	if r.skipByPath(n) || r.skip(n) {
		return
	}
	if n.Is(syntax.Member) && !n.Parent.Is(syntax.Block) {
		r.children(n)
		return
	}
	d := r.file.of(n).function(n)
	if d != nil && n.Is(syntax.Call) && r.enter(d, n) {
		r.arguments(n)
		return
	}
	if n.Role != syntax.Receiver && !r.isHollow(d) {
		if claims := r.claims(n); len(claims) > 0 {
			r.claimed(n, claims)
			return
		}
	}
	if r.isOpaqueHelper(n) {
		r.note(n, claim{matcher: matcher{relation: Custom}, name: n.Name(), subject: n})
	}
	r.noteSetUp(n, d)
	before := len(r.unit.Assertions)
	r.children(n)
	if len(r.unit.Assertions) > before {
		r.iterated(n)
	}
}

// noteSetUp notes a call that asserts nothing here, but may decide what an assertion is worth.
func (r *reader) noteSetUp(call *syntax.Node, d *syntax.Definition) {
	switch {
	case !call.Is(syntax.Call):
	case naming.Among(call.Name(), stubCalls):
		r.stubs = append(r.stubs, call)
	case naming.Among(call.Receiver().Text(), "this jest") && call.Parent.Is(syntax.Block):
		r.unit.Gates = append(r.unit.Gates, retryGates(call)...)
	case call.Path() == "test.describe.configure":
		for _, option := range call.Arg(0).All(syntax.NoRole) {
			r.unit.Gates = append(r.unit.Gates, retryGates(option)...)
		}
	case d == nil && r.in == nil:
		r.unit.Calls = append(r.unit.Calls, call)
	}
}

// isHollow reports whether the tests' own definition of an assertion does nothing.
func (r *reader) isHollow(d *syntax.Definition) bool { return d != nil && source.Placeholder(d.Body) }

// claimed notes a call's claims. What is asserted within code that has to fail is expected to fail.
func (r *reader) claimed(call *syntax.Node, claims []claim) {
	r.note(call, claims...)
	if d := r.file.of(call).function(call); d == nil && r.in == nil && claims[0].relation == Custom {
		r.unit.Calls = append(r.unit.Calls, call)
	}
	failing := claims[0].subject
	if claims[0].relation != Raises || claims[0].negated || failing == nil || !failing.Parent.Is(syntax.Function) {
		r.arguments(call)
		return
	}
	around, exits := r.around, r.exits
	r.around.Muted = cmp.Or(around.Muted, mutedAsExpected)
	r.walk(failing)
	r.around, r.exits = around, exits
}

// arguments walks the callbacks and blocks that a call is given.
func (r *reader) arguments(call *syntax.Node) {
	for _, arg := range call.Args() {
		if arg.Is(syntax.Function) {
			r.walk(arg)
		}
	}
	if block := call.Child(syntax.Body); block != nil {
		r.walk(block)
	}
}

// enter reads a helper as though it stood at its call, and reports whether it asserts.
func (r *reader) enter(d *syntax.Definition, call *syntax.Node) bool {
	home := r.file.of(d.Node)
	helper, isLocal := home.units[d.Node], home.isOnlyCalled(d.Node)
	if helper == nil && !isLocal || helper == r.unit {
		return false
	}
	size := 0
	if helper != nil {
		helper.Called, size = true, d.Node.End-d.Node.Start
	}
	if size > r.budget || r.in != nil && r.in.depth >= maxInlineDepth {
		return false
	}
	before := len(r.unit.Assertions)
	inner := &reader{
		unit: r.unit, file: r.file, root: d.Body, around: r.standing(call), in: inline(d, call, r.in), site: cmp.Or(r.site, call), budget: r.budget - size,
	}
	if d.Node.Has("async") && call.Traits().NeedsAwait && call.Parent.Is(syntax.Block) && !isAwaited(call) {
		inner.around.Muted = cmp.Or(inner.around.Muted, mutedAsUnawaited)
	}
	inner.walk(d.Body)
	r.budget = inner.budget
	if len(r.unit.Assertions) == before {
		return false
	}
	r.unit.Gates, r.exits = append(r.unit.Gates, r.exits...), nil
	return true
}

// isOpaqueHelper reports whether a statement calls an asserting helper whose code is out of sight.
func (r *reader) isOpaqueHelper(n *syntax.Node) bool {
	if !n.Is(syntax.Call) || !n.Parent.Is(syntax.Block) || r.file.of(n).function(n) != nil {
		return false
	}
	name := fold(n.Name())
	own := n.Receiver() == nil || slices.Contains(selves, n.Receiver().Text()) || r.file.passesT(n)
	promises := hasPrefix(name, "verify coverify check expect ensure should") && !naming.Among(name, "expect check")
	// One that is handed nothing but the test, as requireDocker(t) is, has nothing to compare.
	return own && (promises || r.file.passesT(n) && isHelperName(name) && len(n.Args()) > 1)
}

// isUnawaited reports whether nothing waits for a claim about a promise.
func isUnawaited(n *syntax.Node) bool {
	if !n.Parent.Is(syntax.Block) || !slices.ContainsFunc(chain(n), func(l link) bool { return l.name == "rejects" || l.name == "resolves" }) {
		return false
	}
	return !isAwaited(n)
}

func isAwaited(n *syntax.Node) bool {
	before := strings.TrimRight(n.File().Source[:n.Start], " \t\r\n(")
	return strings.HasSuffix(before, "await") || strings.HasPrefix(n.Text(), "await")
}

// exampleOutput reads the comment that a Go example's output must match.
func (r *reader) exampleOutput() {
	if !r.file.testing.Examples || !strings.HasPrefix(r.unit.Name, "Example") {
		return
	}
	text := r.unit.Node.Text()
	output := strings.Join(strings.Fields(text[strings.LastIndex(text, "utput:")+1:]), " ")
	r.noteAs(r.unit.Node, Standing{}, claim{matcher: matcher{relation: Equal}, subject: r.unit.Body})
	h := hash(output)
	r.unit.Assertions[len(r.unit.Assertions)-1].Expected = &Value{Written: h, Deep: h, Literals: []string{output}, Constant: true}
}
