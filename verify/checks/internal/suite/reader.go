package suite

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Limits on following calls into helpers, which keep the work for one unit constant.
const (
	inlineBudget   = 20000 // bytes of helper source
	maxInlineDepth = 3
)

// A reader walks one unit and notes what it finds there.
type reader struct {
	unit   *Unit
	file   *File
	in     *inlining
	site   *syntax.Node
	budget int
	// exits are the early returns so far, which matter once an assertion follows.
	exits []Gate
}

// A flow is what stands between an assertion's failure and the runner.
type flow struct {
	muted  string
	guards []*syntax.Node
}

func (f flow) mute(reason string) flow {
	if f.muted == "" {
		f.muted = reason
	}
	return f
}

func (r *reader) readUnit() {
	u := r.unit
	if u.Kind == Test {
		u.Gates = r.file.gatesOn(u.Node)
		r.readDeclaration()
	}
	if u.Body != nil {
		r.walk(u.Body, flow{})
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
			r.note(d, flow{}, claim{matcher: matcher{relation: Raises}, name: "declared", subject: r.unit.Body, expected: expected})
		}
	}
}

func (r *reader) note(n *syntax.Node, f flow, claims ...claim) {
	for _, c := range claims {
		a := r.assertion(c)
		a.Unit, a.Node, a.Site, a.Muted, a.Guards = r.unit, n, n, f.muted, f.guards
		if r.site != nil {
			a.Site = r.site
		}
		if isUnawaited(n) {
			a.Muted = f.mute("it is not awaited").muted
		}
		r.unit.Assertions = append(r.unit.Assertions, a)
		r.unit.Gates = append(r.unit.Gates, r.exits...)
		r.exits = nil
	}
}

func (r *reader) walk(n *syntax.Node, f flow) {
	if other := r.file.units[n]; other != nil && other != r.unit && r.in == nil {
		return
	}
	switch n.Kind {
	case syntax.Assert:
		r.note(n, f, r.condition(at(n.Children, 0), false)...)
	case syntax.If:
		r.branch(n, f)
	case syntax.Try:
		r.try(n, f)
	case syntax.With:
		if slices.ContainsFunc(n.All(syntax.Value), func(v *syntax.Node) bool { return v.Name() == "suppress" }) {
			f = f.mute("its failure is suppressed")
		}
		r.children(n, f)
	case syntax.Loop:
		before := len(r.unit.Assertions)
		r.children(n, f)
		if len(r.unit.Assertions) > before {
			r.table(n.Child(syntax.Right))
		}
	case syntax.Call, syntax.Member:
		r.call(n, f)
	case syntax.Function:
		exits := r.exits
		r.children(n, r.closure(n, f))
		r.exits = exits
	case syntax.Return, syntax.Continue, syntax.Break:
		r.children(n, f)
		r.exit(n, f)
	default:
		r.skip(n, f)
		r.children(n, f)
	}
}

func (r *reader) children(n *syntax.Node, f flow) {
	for _, c := range n.Children {
		r.walk(c, f)
	}
}

func (r *reader) call(n *syntax.Node, f flow) {
	if r.skipByPath(n, f) || r.skip(n, f) {
		return
	}
	if n.Is(syntax.Member) && !n.Parent.Is(syntax.Block) {
		r.children(n, f)
		return
	}
	if d := r.file.of(n).function(n); d != nil && n.Is(syntax.Call) && r.enter(d, n, f) {
		r.arguments(n, f)
		return
	}
	if n.Role != syntax.Receiver {
		if claims := r.claims(n); len(claims) > 0 {
			r.note(n, r.discarding(n, f), claims...)
			r.arguments(n, f)
			return
		}
	}
	if r.isOpaqueHelper(n) {
		r.note(n, f, claim{matcher: matcher{relation: Custom}, name: n.Name(), subject: n})
	}
	before := len(r.unit.Assertions)
	r.children(n, r.discarding(n, f))
	if len(r.unit.Assertions) > before {
		r.iterated(n)
	}
}

// arguments walks the callbacks and blocks that a call is given.
func (r *reader) arguments(call *syntax.Node, f flow) {
	for _, arg := range call.Args() {
		if arg.Is(syntax.Function) {
			r.walk(arg, f)
		}
	}
	if block := call.Child(syntax.Body); block != nil {
		r.walk(block, f)
	}
}

// enter reads a helper as though it stood at its call, and reports whether it asserts.
func (r *reader) enter(d *syntax.Definition, call *syntax.Node, f flow) bool {
	helper := r.file.of(d.Node).units[d.Node]
	if helper == nil || helper == r.unit {
		return false
	}
	helper.Called = true
	size := d.Node.End - d.Node.Start
	if size > r.budget || r.in != nil && r.in.depth >= maxInlineDepth {
		return false
	}
	before := len(r.unit.Assertions)
	inner := &reader{unit: r.unit, file: r.file, in: inline(d, call, r.in), site: r.site, budget: r.budget - size}
	if inner.site == nil {
		inner.site = call
	}
	inner.walk(d.Body, f)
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
	return own && hasPrefix(name, "verify coverify check expect ensure should") && name != "expect" && name != "check" || own && r.file.passesT(n) && isHelperName(name)
}

// isUnawaited reports whether nothing waits for a claim about a promise.
func isUnawaited(n *syntax.Node) bool {
	if !n.Parent.Is(syntax.Block) || !slices.ContainsFunc(chain(n), func(l link) bool { return l.name == "rejects" || l.name == "resolves" }) {
		return false
	}
	before := strings.TrimRight(n.File().Source[:n.Start], " \t\r\n(")
	return !strings.HasSuffix(before, "await") && !strings.HasPrefix(n.Text(), "await")
}

// exampleOutput reads the comment that a Go example's output must match.
func (r *reader) exampleOutput() {
	if !r.file.testing.Examples || !strings.HasPrefix(r.unit.Name, "Example") {
		return
	}
	text := r.unit.Node.Text()
	output := strings.Join(strings.Fields(text[strings.LastIndex(text, "utput:")+1:]), " ")
	r.note(r.unit.Node, flow{}, claim{matcher: matcher{relation: Equal}, subject: r.unit.Body})
	h := hash(output)
	r.unit.Assertions[len(r.unit.Assertions)-1].Expected = &Value{Written: h, Deep: h, Literals: []string{output}, Constant: true}
}
