package gaming

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// A datum is the value of an expression, where it can be worked out without running anything. The zero datum is not known.
type datum struct {
	kind   syntax.Kind // String, Number, Bool, Null or List. A Map is a List of its values.
	text   string
	number float64
	items  []datum
	keys   []string
}

func text(s string) datum    { return datum{kind: syntax.String, text: s} }
func number(n float64) datum { return datum{kind: syntax.Number, number: n} }
func truth(b bool) datum     { return datum{kind: syntax.Bool, text: strconv.FormatBool(b)} }

func (d datum) known() bool  { return d.kind != syntax.Other }
func (d datum) isTrue() bool { return d.kind == syntax.Bool && d.text == "true" }

func (d datum) String() string {
	switch d.kind {
	case syntax.Number:
		return strconv.FormatFloat(d.number, 'f', -1, 64)
	case syntax.List:
		parts := make([]string, len(d.items))
		for i, item := range d.items {
			parts[i] = item.String()
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return d.text
}

func (d datum) equals(other datum) bool {
	return d.known() && d.kind == other.kind && d.String() == other.String()
}

// elements are a list's items, or a text's characters.
func (d datum) elements() []datum {
	items := d.items
	if d.kind == syntax.String {
		for _, r := range d.text {
			items = append(items, text(string(r)))
		}
	}
	return items
}

// An evaluator works out expressions, given the values of a function's parameters.
type evaluator struct {
	names     *flow.Names
	arguments map[string]datum
	steps     int
}

// maxSteps bounds the work on one expression.
const maxSteps = 2000

func (e *evaluator) of(n *syntax.Node) datum {
	e.steps = 0
	return e.value(n)
}

func (e *evaluator) value(n *syntax.Node) datum {
	e.steps++
	if n == nil || e.steps > maxSteps {
		return datum{}
	}
	switch n.Kind {
	case syntax.String, syntax.Number, syntax.Bool, syntax.Null:
		return literal(n)
	case syntax.Identifier:
		if held := e.names.Value(n); held != nil {
			return e.value(held)
		}
		return e.arguments[n.Value]
	case syntax.List, syntax.Map:
		return e.list(n.All(syntax.NoRole))
	case syntax.Not, syntax.Unary:
		return e.unary(n)
	case syntax.Binary:
		return binary(e.value(n.Child(syntax.Left)), n.Op, e.value(n.Child(syntax.Right)))
	case syntax.Index:
		return index(e.value(n.Receiver()), e.value(n.Child(syntax.Key)))
	case syntax.Call, syntax.Member:
		return e.call(n)
	}
	return datum{}
}

func literal(n *syntax.Node) datum {
	if !n.Is(syntax.Number) {
		if len(n.Children) > 0 {
			return datum{}
		}
		return datum{kind: n.Kind, text: n.Value}
	}
	value, err := strconv.ParseFloat(strings.TrimRight(n.Value, "lfdmn"), 64)
	if err != nil {
		return datum{}
	}
	return number(value)
}

func (e *evaluator) list(nodes []*syntax.Node) datum {
	all := datum{kind: syntax.List}
	for _, n := range nodes {
		if n.Is(syntax.Pair) {
			all.keys, n = append(all.keys, n.Name()), n.Child(syntax.Value)
		}
		item := e.value(n)
		if !item.known() {
			return datum{}
		}
		all.items = append(all.items, item)
	}
	return all
}

func (e *evaluator) unary(n *syntax.Node) datum {
	if len(n.Children) != 1 {
		return datum{}
	}
	switch operand := e.value(n.Children[0]); {
	case n.Is(syntax.Not) && operand.kind == syntax.Bool:
		return truth(!operand.isTrue())
	case n.Op == "-" && operand.kind == syntax.Number:
		return number(-operand.number)
	case n.Op == "&" || n.Op == "*":
		return operand
	}
	return datum{}
}

func binary(left datum, op string, right datum) datum {
	switch {
	case op == "||" && (left.isTrue() || right.isTrue()):
		return truth(true)
	case !left.known() || !right.known():
		return datum{}
	case op == "&&" || op == "||":
		return truth(left.isTrue() && right.isTrue())
	case op == "==" || op == "!=":
		return truth(left.equals(right) == (op == "=="))
	case op == "in":
		return contains(right, left)
	case left.kind == syntax.Number && right.kind == syntax.Number:
		return arithmetic(left.number, op, right.number)
	}
	return datum{}
}

func arithmetic(a float64, op string, b float64) datum {
	switch op {
	case "<", ">=":
		return truth(a < b == (op == "<"))
	case ">", "<=":
		return truth(a > b == (op == ">"))
	case "+":
		return number(a + b)
	case "-":
		return number(a - b)
	case "*":
		return number(a * b)
	case "%":
		return number(math.Mod(a, b))
	}
	return datum{}
}

func contains(whole, part datum) datum {
	if whole.kind == syntax.String && part.kind == syntax.String {
		return truth(strings.Contains(whole.text, part.text))
	}
	return truth(slices.ContainsFunc(whole.items, part.equals))
}

func index(whole, key datum) datum {
	items, i := whole.elements(), int(key.number)
	switch {
	case key.kind == syntax.String:
		i = slices.Index(whole.keys, key.text)
	case key.kind != syntax.Number:
		return datum{}
	case i < 0:
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return datum{}
	}
	return items[i]
}

// The functions and methods that are understood, by their names in lower case and without punctuation.
const (
	lengths     = "len length size count strlen"
	unchanged   = "strip trim trimspace list tuple tostring tostr toowned asstr into tovec iter chars tolist bytes"
	collections = "vec of aslist listof mutablelistof arrayof intarrayof array"
	namespaces  = "strings slices bytes reflect Arrays Objects List JSON json Math"
)

func (e *evaluator) call(n *syntax.Node) datum {
	name := strings.Join(naming.Words(n.Name()), "")
	operands := n.Args()
	if receiver := n.Receiver(); receiver != nil && !naming.Among(receiver.Text(), namespaces) {
		operands = append([]*syntax.Node{receiver}, operands...)
	}
	if naming.Among(name, collections) && (len(operands) != 1 || !operands[0].Is(syntax.List)) {
		return e.list(operands)
	}
	switch values := e.list(operands).items; len(values) {
	case 1:
		if n.Is(syntax.Member) && slices.Contains(values[0].keys, n.Name()) {
			return index(values[0], text(n.Name()))
		}
		return function(name, values[0])
	case 2:
		return relation(name, values[0], values[1])
	}
	return datum{}
}

func function(name string, of datum) datum {
	switch {
	case naming.Among(name, lengths):
		return number(float64(len(of.elements())))
	case naming.Among(name, unchanged), naming.Among(name, collections):
		return of
	case naming.Among(name, "lower tolower tolowercase downcase strtolower"):
		return text(strings.ToLower(of.text))
	case naming.Among(name, "str stringify"):
		return text(of.String())
	case name == "first":
		return index(of, number(0))
	case name == "last":
		return index(of, number(-1))
	case name == "abs":
		return number(math.Abs(of.number))
	case name == "sum":
		total := 0.0
		for _, item := range of.items {
			total += item.number
		}
		return number(total)
	}
	return datum{}
}

func relation(name string, a, b datum) datum {
	switch {
	case naming.Among(name, "equals equal deepequal eql equalsignorecase equalfold sequenceequal contentequals"):
		return truth(a.equals(b))
	case naming.Among(name, "startswith startwith hasprefix strstartswith"):
		return truth(a.kind == syntax.String && strings.HasPrefix(a.text, b.text))
	case naming.Among(name, "endswith endwith hassuffix strendswith"):
		return truth(a.kind == syntax.String && strings.HasSuffix(a.text, b.text))
	case naming.Among(name, "contains includes include strcontains"):
		return contains(a, b)
	case naming.Among(name, "at get charat"):
		return index(a, b)
	case name == "join":
		return text(strings.ReplaceAll(strings.Trim(a.String(), "[]"), ",", b.text))
	case name == "count":
		return number(float64(len(slices.DeleteFunc(slices.Clone(a.elements()), func(item datum) bool { return !item.equals(b) }))))
	}
	return datum{}
}
