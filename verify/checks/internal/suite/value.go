package suite

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A Value sums up an expression, with its variables replaced by what they hold.
type Value struct {
	Node *syntax.Node
	// Written, Deep and Shape are hashes: of the expression as it stands, with its
	// variables followed, and the same without its literals.
	Written, Deep, Shape uint64
	// Head is the name of the outermost function or field.
	Head string
	// Literals and Names are what it mentions, nearest first, up to a limit.
	Literals, Names []string
	// Constant is true if it is data alone: no call, and no variable of unknown value.
	Constant bool
	// Open is true if it depends on a parameter or a loop's variable.
	Open bool
	// Computed is true if it is the result of a call with arguments.
	Computed bool
	// Wildcards counts the parts that match anything.
	Wildcards int
}

const (
	maxMentions = 64
	maxDepth    = 200
	wildcards   = "any anything objectcontaining arraycontaining stringcontaining stringmatching anystring anyint anylong anyobject anylist " +
		"anyargs anythingoftype hashincluding aninstanceof instanceof kindof akindof"
)

// Summarize returns the value of any node of the file.
func (f *File) Summarize(n *syntax.Node) *Value { return f.value(boundNode{node: n}, 0) }

func (f *File) value(b boundNode, depth int) *Value {
	if b.node == nil {
		return &Value{}
	}
	if v := f.values[b]; v != nil {
		return v
	}
	v := &Value{Node: b.node, Constant: true}
	f.values[b] = v // first, so that names that hold each other end
	s := summary{file: f, in: b.in, into: v}
	v.Written, v.Deep, v.Shape = s.visit(b.node, depth)
	for _, held := range s.held {
		v.Literals = append(v.Literals, held.Literals[:min(len(held.Literals), max(maxMentions-len(v.Literals), 0))]...)
		v.Names = append(v.Names, held.Names[:min(len(held.Names), max(maxMentions-len(v.Names), 0))]...)
	}
	held := f.follow(b).node
	v.Head, v.Computed = held.Name(), len(held.Args()) > 0
	return v
}

type summary struct {
	file *File
	in   *inlining
	into *Value
	held []*Value
}

func (s *summary) visit(n *syntax.Node, depth int) (written, deep, shape uint64) {
	if literal, ok := literalOf(n); ok {
		s.into.Literals = append(s.into.Literals, literal)
		h := mix(uint64(n.Kind), hash(literal))
		return h, h, 1
	}
	if isVariable(n) && depth < maxDepth {
		if held, part, ok := s.file.of(n).lookUp(boundNode{n, s.in}); ok {
			return s.variable(n, held, part, depth)
		}
	}
	if n.Is(syntax.Identifier) {
		return s.name(n)
	}
	if n.Is(syntax.Call, syntax.Function) && (n.Op != "!" || n.Name() != "vec") && !naming.Among(n.Child(syntax.Callee).Text(), "Some Ok Err") {
		s.into.Constant = false
	}
	if n.Is(syntax.String) {
		s.into.Literals = append(s.into.Literals, n.Value)
	}
	written = mix(uint64(n.Kind), hash(n.Op))
	deep, shape = written, written
	if n.Is(syntax.String) {
		written, deep = mix(written, hash(n.Value)), mix(deep, hash(n.Value))
	}
	for _, c := range n.Children {
		if c.Role == syntax.Annotation {
			s.into.Names = append(s.into.Names, c.Name())
			continue
		}
		w, d, sh := s.visit(c, depth+1)
		if c.Is(syntax.Pair) { // the order of keys says nothing
			written, deep, shape = written+w, deep+d, shape+sh
		} else {
			written, deep, shape = mix(written, w), mix(deep, d), mix(shape, sh)
		}
	}
	return written, deep, shape
}

func (s *summary) name(n *syntax.Node) (written, deep, shape uint64) {
	s.into.Names = append(s.into.Names, n.Value)
	if isVariable(n) {
		s.into.Constant = false
	}
	if len(n.Value) > 2 && hasPrefix(strings.ToLower(n.Value[:2]), "an ob ar st ha in ki a_") && naming.Among(fold(n.Value), wildcards) {
		s.into.Wildcards++
	}
	h := hash(n.Value)
	return h, h, h
}

func (s *summary) variable(n *syntax.Node, held boundNode, part string, depth int) (written, deep, shape uint64) {
	written = hash(n.Name())
	if held.node == nil {
		s.into.Names = append(s.into.Names, n.Name())
		s.into.Constant, s.into.Open = false, true
		return written, written, 1
	}
	v := s.file.value(held, depth+1)
	s.held = append(s.held, v)
	s.into.Constant = s.into.Constant && v.Constant
	s.into.Open = s.into.Open || v.Open
	s.into.Wildcards = max(s.into.Wildcards, v.Wildcards)
	if part != "" {
		return written, mix(v.Deep, hash(part)), mix(v.Shape, hash(part))
	}
	return written, v.Deep, v.Shape
}

// literalOf spells a literal one way, so that 1_000, 1000 and 1000.0 agree.
func literalOf(n *syntax.Node) (string, bool) {
	if number, ok := numberOf(n); ok {
		if n.Is(syntax.Number) && len(n.Value) > 15 { // past what a float tells apart
			return n.Value, true
		}
		return strconv.FormatFloat(number, 'f', -1, 64), true
	}
	switch {
	case n.Is(syntax.Null):
		return "null", true
	case n.Is(syntax.Number, syntax.Bool), n.Is(syntax.String) && len(n.Children) == 0, n.Is(syntax.Other) && n.Form == syntax.Regex:
		if n.Is(syntax.Other) {
			return n.Text(), true
		}
		return n.Value, true
	}
	return "", false
}

func numberOf(n *syntax.Node) (float64, bool) {
	if n.Is(syntax.Unary) && n.Op == "-" && len(n.Children) == 1 && n.Children[0].Is(syntax.Number) {
		number, ok := numberOf(n.Children[0])
		return -number, ok
	}
	if !n.Is(syntax.Number) {
		return 0, false
	}
	digits := strings.ReplaceAll(n.Value, "_", "")
	if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return float64(whole), true
	}
	if i := strings.IndexAny(digits, "fFdDlLuin"); i > 0 { // a type's suffix
		digits = digits[:i]
	}
	number, err := strconv.ParseFloat(digits, 64)
	return number, err == nil
}

// Covers reports whether v mentions every one of the literals.
func (v *Value) Covers(literals []string) bool {
	if len(literals) > maxMentions {
		literals = literals[:maxMentions]
	}
	return !slices.ContainsFunc(literals, func(l string) bool { return !slices.Contains(v.Literals, l) })
}

// hash is FNV-1a.
func hash(text string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return h
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return hi ^ lo
}
