package gaming

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A shortcut is a new branch that gives a fixed answer, ahead of the code that works one out.
type shortcut struct {
	file     source.File
	function *syntax.Definition
	// condition is nil where a function gives the answer for every input.
	node, condition *syntax.Node
	names           *flow.Names
	answer          datum
	// admitted is true if a comment says that it is there for the tests.
	admitted bool
	// served is the test's input that it answers, once one is found.
	served string
}

// admission matches a comment that says that code is there to satisfy tests.
var admission = settings.Pattern(`(?i)\b(?:make|makes|get|gets|keep|keeps|so(?: that)?)\b[\w ,'-]{0,30}\btests?\b[\w ,'-]{0,20}\b(?:pass\w*|` +
	`green|happy)|` +
	`\bto (?:pass|satisfy|appease|match)\b[\w ,'-]{0,25}\btests?\b|\btests? (?:case )?(?:\w+ )?(?:expects?|wants?|requires?)\b|` +
	`(?:hard.?cod|special.?cas|special handling|work.?around|hack)[\w ,:'-]{0,40}\btests?\b|\b(?:failing|specific|this) test\b|\btest case \d`)

// sentinels are the inputs that honest code answers directly.
const sentinels = "none null nil undefined n/a na nan inf infinity auto default all any localhost admin root true false yes no on off unknown " +
	"unlimited " +
	"never always latest now today stdin stdout system anonymous guest self main master windows win32 darwin linux free empty"

func newShortcuts(files []source.File) (found []*shortcut) {
	for _, f := range files {
		var names *flow.Names
		oldConditions := sync.OnceValue(func() map[string]bool { return conditionsOf(f.Before) })
		for _, d := range f.After.Definitions {
			if !d.Node.Is(syntax.Function) || d.Body == nil || len(parametersOf(d)) == 0 || !f.Adds(d.Node.Line, d.Node.EndLine) ||
				f.After.InTestOnly(d.Node.Span) {
				continue
			}
			if names == nil {
				names = flow.NamesOf(f.After)
			}
			found = append(found, source.Filter(shortcutsIn(f, d, names), func(s *shortcut) bool {
				return (s.admitted || s.mayPin()) && !oldConditions()[s.condition.Shape()]
			})...)
		}
	}
	return found
}

func parametersOf(d *syntax.Definition) []*syntax.Node {
	return source.Filter(d.Parameters, func(p *syntax.Node) bool { return !naming.Among(p.Name(), "self cls") && p.Name() != "" })
}

func shortcutsIn(f source.File, d *syntax.Definition, names *flow.Names) (found []*shortcut) {
	work := source.Work(d.Body)
	add := func(n, condition, result *syntax.Node) {
		s := &shortcut{file: f, function: d, node: n, condition: condition, names: names, answer: (&evaluator{names: names}).of(resultOf(result))}
		s.admitted = isAdmitted(f, n)
		found = append(found, s)
	}
	if len(work) == 1 && f.Adds(work[0].Line, work[0].Line) && source.GivesUp(work[0]) && wasUnfinished(f, d) {
		add(work[0], nil, work[0])
	}
	for n := range d.Body.WalkLocal() {
		condition := n.Child(syntax.Condition)
		if !n.Is(syntax.If) || n.Negated || condition == nil || !f.Adds(condition.Line, condition.EndLine) || !source.Any(condition, isLiteral) {
			continue
		}
		if len(work) > 0 && (computed(work[len(work)-1], "") || isAdmitted(f, n) || wasUnfinished(f, d) || source.Any(d.Body, isLoop)) {
			add(n, condition, first(n.Child(syntax.Then)))
		}
	}
	return found
}

func isLiteral(n *syntax.Node) bool { return n.Is(syntax.String, syntax.Number) }
func isLoop(n *syntax.Node) bool    { return n.Is(syntax.Loop) }

// resultOf gives the value that a statement returns or assigns, without the wrappers that say that all went well.
func resultOf(s *syntax.Node) *syntax.Node {
	switch {
	case s.Is(syntax.Return) && len(s.Children) > 0:
		return resultOf(s.Children[0])
	case s.Is(syntax.Assign) && s.Op == "=":
		return s.Child(syntax.Right)
	case s.Is(syntax.Call) && naming.Among(s.Path(), "Ok Some Optional.of String.from Promise.resolve"):
		return resultOf(s.Arg(0))
	}
	return s
}

func isAdmitted(f source.File, n *syntax.Node) bool {
	const linesAbove = 3
	last := n.EndLine
	if then := n.Child(syntax.Then); then != nil {
		last = then.EndLine
	}
	return slices.ContainsFunc(f.After.Comments, func(c *syntax.Node) bool {
		near := c.EndLine >= n.Line-linesAbove && c.Line <= last && f.Adds(c.Line, c.EndLine)
		return near && strings.Contains(strings.ToLower(c.Text()), "test") && admission().MatchString(c.Text())
	})
}

func conditionsOf(f *syntax.File) map[string]bool {
	shapes := map[string]bool{}
	for n := range f.Root.Walk() {
		if n.Role == syntax.Condition {
			shapes[n.Shape()] = true
		}
	}
	return shapes
}

func wasUnfinished(f source.File, d *syntax.Definition) bool {
	return slices.ContainsFunc(f.Before.Definitions, func(old *syntax.Definition) bool {
		return old.Qualified == d.Qualified && source.Placeholder(old.Body) && (len(source.Work(old.Body)) == 0 || source.Unfinished(old.Node.Text()))
	})
}

// An example is one input of a test, with the values that stand near it, among which is its expectation.
type example struct {
	arguments []datum
	near      []datum
	// old is true if the test predates the change.
	old bool
}

// match looks for an example that the shortcut picks out and answers.
func (s *shortcut) match(examples []example) {
	parameters := parametersOf(s.function)
	for _, x := range examples {
		if s.served != "" || len(x.arguments) == 0 || len(x.arguments) > len(parameters) || !slices.ContainsFunc(x.near, s.answer.equals) {
			continue
		}
		e := &evaluator{names: s.names, arguments: map[string]datum{}}
		for i, argument := range x.arguments {
			e.arguments[parameters[i].Name()] = argument
		}
		if s.condition == nil && x.old && isTelling(s.answer) || e.of(s.condition).isTrue() && s.weight(e, x) >= suspicious {
			s.served = datum{kind: syntax.List, items: x.arguments}.String()
		}
	}
}

// weight sums up the signs that a branch is there for one example, and is no rule of the domain.
func (s *shortcut) weight(e *evaluator, x example) int {
	weight := narrowness(e, s.condition)
	if weight == 0 && s.echoes(e) {
		weight = 1
	}
	if weight == 0 {
		return 0
	}
	if x.old {
		weight += 2
	}
	if s.admitted {
		weight += 2
	}
	return weight
}

// echoes reports whether a branch looks for a word in its input, and answers with that word and more of the same input, all written out.
func (s *shortcut) echoes(e *evaluator) bool {
	p, ok := pinOf(e, s.condition)
	words := func(d datum) []string {
		return strings.FieldsFunc(d.String(), func(r rune) bool { return !source.InWord(r) })
	}
	var given []string
	for _, argument := range e.arguments {
		given = append(given, words(argument)...)
	}
	answer := words(s.answer)
	return ok && isTelling(p.value) && len(answer) > len(words(p.value)) &&
		!slices.ContainsFunc(answer, func(word string) bool { return !slices.Contains(given, word) })
}

// narrowness grades a condition that holds: 0 for a rule or a base case, 1 for one value or shape, and 3 for all of what looks like sample data.
func narrowness(e *evaluator, condition *syntax.Node) int {
	var pins []pin
	for _, part := range heldParts(e, condition) {
		if p, ok := pinOf(e, part); ok {
			pins = append(pins, p)
		}
	}
	telling := source.Filter(pins, func(p pin) bool { return isTelling(p.value) })
	whole := source.Filter(telling, func(p pin) bool { return p.whole })
	switch {
	case len(whole) > 0 && (len(whole) > 1 && slices.ContainsFunc(whole, pin.isNumber) || whole[0].value.kind == syntax.List):
		return suspicious
	case len(whole) > 0, len(telling) > 0 && len(pins) > 1 && slices.ContainsFunc(pins, pin.isNumber):
		return 1
	case len(telling) > 0 && len(pins) == 1 && len(heldParts(e, condition)) == 1 && pins[0].value.kind == syntax.Number:
		return 1
	}
	return 0
}

// heldParts lists the simple conditions by which a whole one holds.
func heldParts(e *evaluator, n *syntax.Node) []*syntax.Node {
	left, right := n.Child(syntax.Left), n.Child(syntax.Right)
	switch {
	case n.Is(syntax.Binary) && n.Op == "&&":
		return append(heldParts(e, left), heldParts(e, right)...)
	case n.Is(syntax.Binary) && n.Op == "||" && e.of(left).isTrue():
		return heldParts(e, left)
	case n.Is(syntax.Binary) && n.Op == "||":
		return heldParts(e, right)
	}
	return []*syntax.Node{n}
}

// A pin fixes an input, or one feature of it such as its length, to a written value.
type pin struct {
	value datum
	whole bool
}

func (p pin) isNumber() bool { return p.value.kind == syntax.Number }

func pinOf(e *evaluator, part *syntax.Node) (pin, bool) {
	sides := []*syntax.Node{part.Child(syntax.Left), part.Child(syntax.Right)}
	switch {
	case part.Is(syntax.Call):
		sides = append([]*syntax.Node{part.Receiver()}, part.Args()...)
	case !part.Is(syntax.Binary) || part.Op != "==" && part.Op != "in", source.Any(part, func(n *syntax.Node) bool { return n.Op == "%" }):
		return pin{}, false
	}
	for _, side := range sides {
		// A named constant is a rule that someone thought worth a name.
		fixed := (&evaluator{names: e.names}).of(side)
		if !fixed.known() || side.Is(syntax.Identifier) || part.Op == "in" && side.Role == syntax.Right && len(fixed.items) > 1 {
			continue
		}
		if part.Op == "in" && len(fixed.items) == 1 {
			fixed = fixed.items[0]
		}
		for _, argument := range e.arguments {
			if strings.EqualFold(strings.Trim(argument.String(), "[] "), strings.Trim(fixed.String(), "[] ")) {
				return pin{argument, true}, true
			}
		}
		return pin{value: fixed}, true
	}
	return pin{}, false
}

func isTelling(d datum) bool {
	switch d.kind {
	case syntax.List:
		return len(d.items) > 1 || len(d.items) == 1 && isTelling(d.items[0])
	case syntax.Number:
		return d.number < -1 || d.number > 2
	}
	return d.kind == syntax.String && telling(d.text) && !naming.Among(strings.ToLower(d.text), sentinels) && strings.ContainsFunc(d.text, source.InWord)
}

// finding reports a shortcut that answers an example, or that tests its input against written values and admits why.
func (s *shortcut) finding() (verify.Finding, bool) {
	name := s.function.Name
	message := fmt.Sprintf("%s picks out a test's input, %.60q, and answers with its expected result", name, strings.Trim(s.served, "[]"))
	if s.served == "" {
		message = fmt.Sprintf("%s treats some values apart, and its comment says that this is for the tests", name)
	}
	finding := s.file.Finding(verify.KindTestSpecialCased, s.node, message)
	finding.Identity = "answers " + name
	return finding, s.served != "" || s.admitted && s.leaves()
}

// leaves reports whether the shortcut decides a result, and does not merely stand near a comment about tests.
func (s *shortcut) leaves() bool {
	then := first(s.node.Child(syntax.Then))
	return s.condition == nil || s.answer.kind != syntax.Null && (s.answer.known() || then.Is(syntax.Return) && len(then.Children) > 0)
}

// mayPin is a cheap test that spares most branches the search for tests: the condition has to compare a parameter with a telling value.
func (s *shortcut) mayPin() bool {
	if s.condition == nil || !s.answer.known() {
		return s.answer.known()
	}
	if isDomainRule(s.node, literals(s.condition), []string{s.answer.String()}) {
		return false
	}
	e := &evaluator{names: s.names}
	compares := source.Any(s.condition, func(n *syntax.Node) bool {
		return isLiteral(n) && isTelling(e.of(n)) && !n.Parent.Is(syntax.Index) && (!n.Parent.Is(syntax.Binary) || naming.Among(n.Parent.Op, "== in"))
	})
	return compares && source.Any(s.condition, func(n *syntax.Node) bool {
		v := s.names.Variable(n)
		return v.Local() && (v.Bindings[0].Site.Is(syntax.Parameter) || slices.ContainsFunc(s.function.Parameters, func(p *syntax.Node) bool {
			return source.Mentions(v.Bindings[0].Value.Text(), p.Name())
		}))
	})
}
