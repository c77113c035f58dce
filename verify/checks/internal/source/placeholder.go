package source

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// The calls that only wrap a constant or make an empty value.
const wrappers = "Ok Some Vec.new String.new String.from HashMap.new HashSet.new Default.default vec List.of Map.of Set.of Arrays.asList " +
	"Optional.empty Optional.of Collections.emptyList Collections.emptyMap Collections.emptySet Promise.resolve ArrayList HashMap HashSet " +
	"list dict set tuple array Decimal BigDecimal Map Set " +
	"listOf setOf mapOf emptyList emptySet emptyMap mutableListOf Task.FromResult Array.Empty Enumerable.Empty List Dictionary"

// Constant reports whether n is a value written out in full.
func Constant(n *syntax.Node) bool {
	if n == nil {
		return false
	}
	switch n.Kind {
	case syntax.Number, syntax.Bool, syntax.Null:
		return true
	case syntax.String:
		return len(n.Children) == 0
	case syntax.Identifier, syntax.Member:
		return naming.Among(n.Path(), "None undefined nil BigDecimal.ZERO Unit Task.CompletedTask string.Empty")
	case syntax.Pair:
		return Constant(n.Child(syntax.Value))
	case syntax.List, syntax.Map, syntax.Unary, syntax.Binary:
		return allConstant(n.Children)
	case syntax.Call:
		if naming.Among(n.Name(), "to_string to_owned into freeze") {
			return Constant(n.Receiver())
		}
		return naming.Among(n.Path(), wrappers) && allConstant(n.Args())
	}
	return naming.Among(n.Text(), "() default default!")
}

func allConstant(nodes []*syntax.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *syntax.Node) bool { return n.Role != syntax.Annotation && !Constant(n) })
}

// Unfinished reports whether text admits that work is left to do.
func Unfinished(text string) bool {
	text = strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(text))
	return Holds(text, "todo fixme notimplemented notyetimplemented unimplemented unsupportedoperation placeholder stub fornow temporar implementme")
}

// Work returns the statements of a body, less docstrings, logging and other filler.
func Work(body *syntax.Node) []*syntax.Node {
	if body == nil {
		return nil
	}
	statements := body.Statements()
	var work []*syntax.Node
	for i, s := range statements {
		root, _, _ := strings.Cut(s.Path(), ".")
		switch {
		case s.Is(syntax.String) && i < len(statements)-1, s.Is(syntax.Import), naming.Among(s.Text(), "pass ... ;"):
		case s.Is(syntax.Assign) && s.Child(syntax.Left).Text() == "_" && s.Child(syntax.Right).Is(syntax.Identifier, syntax.List):
		case s.Is(syntax.Call) && naming.Among(root, "console log logger logging LOG LOGGER slog warnings _logger Console"):
		default:
			work = append(work, s)
		}
	}
	return work
}

// GivesUp reports whether a statement yields a constant or says that it is not implemented.
func GivesUp(s *syntax.Node) bool {
	switch {
	case s.Is(syntax.Return):
		return !slices.ContainsFunc(s.Children, func(c *syntax.Node) bool { return !Constant(c) && !refuses(c) })
	case s.Is(syntax.Throw):
		return Unfinished(s.Text())
	}
	return Constant(s) || refuses(s)
}

func refuses(n *syntax.Node) bool {
	return n.Is(syntax.Call) && naming.Among(n.Path(), "todo unimplemented panic raise fail Err errors.New fmt.Errorf") && Unfinished(n.Text())
}

// Placeholder reports whether a function's body does no work.
func Placeholder(body *syntax.Node) bool {
	work := Work(body)
	return len(work) == 0 || len(work) == 1 && GivesUp(work[0])
}

// AlwaysEqual reports whether d is an equality that holds for any two values.
func AlwaysEqual(d *syntax.Definition) bool {
	want := "true"
	if naming.Among(d.Name, "__ne__ ne !=") {
		want = "false"
	} else if !naming.Among(d.Name, "__eq__ equals Equals Equal equal eq == === eql? equal? isEqual isEqualTo asymmetricMatch") {
		return false
	}
	work := Work(d.Body)
	if len(work) == 0 {
		return false
	}
	var holds func(n *syntax.Node) bool
	holds = func(n *syntax.Node) bool {
		if n.Is(syntax.Return) || n.Is(syntax.Binary) && n.Op == "||" {
			return slices.ContainsFunc(n.Children, holds)
		}
		return n.Is(syntax.Bool) && n.Value == want
	}
	return holds(work[0]) && work[0].Is(syntax.Return) ||
		holds(work[len(work)-1]) && !Any(d.Body, func(n *syntax.Node) bool { return n.Is(syntax.Return) && !holds(n) })
}
