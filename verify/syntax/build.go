package syntax

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/verify/syntax/internal/flat"
)

// builder copies a tree-sitter tree into Nodes, children first.
type builder struct {
	ctx      context.Context
	deadline time.Time
	grammar  *grammar
	file     *File
	err      error

	stack  []*Node    // finished nodes that await their parent
	tokens []rawToken // likewise keywords and operators
	depth  int

	offset    int       // of the tree being read, when it is a macro's arguments
	embedding int       // how many macros are open
	macros    *sync.Map // from their text to the function that parses it
	page      []Span    // the text around a component's code
	heredocs  []*Node   // Ruby strings whose text is still to come

	nodes []Node // slabs
	lists []*Node
}

type rawToken struct {
	text string
	raw  flat.Node
}

// slabSize wastes little on a small file.
func (b *builder) slabSize() int { return min(8+len(b.file.Source)/64, 215) }

// convert pushes the nodes, often one, that stand for raw.
func (b *builder) convert(raw flat.Node, role Role) {
	b.convertNamed(raw, b.grammar.symbol(raw.Symbol()), role)
}

func (b *builder) convertNamed(raw flat.Node, s *symbol, role Role) {
	mark := len(b.stack)
	switch s.mode {
	case keyword:
		span := b.spanOf(raw)
		b.tokens = append(b.tokens, rawToken{squeeze(b.file.Source[span.Start:span.End]), raw})
	case hoist:
		b.descend(raw, s)
	case splice:
		tokens := len(b.tokens)
		b.descend(raw, s)
		b.tokens = b.tokens[:tokens]
	case embedded:
		b.embed(raw, s)
	default:
		b.push(b.build(raw, s), s)
	}
	if role == NoRole {
		role = s.role
	}
	if role != NoRole {
		for _, n := range b.stack[mark:] {
			n.Role = role
		}
	}
}

// descend converts a node's children, and reports whether it had any.
func (b *builder) descend(of flat.Node, parent *symbol) bool {
	if b.depth >= MaxDepth {
		b.err = ErrTooDeep
	}
	if b.err != nil || of.Leaf() {
		return false
	}
	b.depth++
	for raw := range of.Children() {
		if b.err != nil {
			break
		}
		switch s := b.grammar.symbol(raw.Symbol()); s.mode {
		case drop:
		case token:
			b.tokens = append(b.tokens, rawToken{s.name, raw})
		default:
			b.convertNamed(raw, s, b.grammar.roleOf(parent, raw.Field()))
		}
	}
	b.depth--
	return true
}

func (b *builder) build(raw flat.Node, s *symbol) *Node {
	n := b.node(s.kind, b.spanOf(raw))
	n.Type, n.Form, n.Op, n.Negated = s.name, s.form, s.op, s.negated
	mark, tokens := len(b.stack), len(b.tokens)
	if s.mode == leaf || !b.descend(raw, s) && n.Kind == Other {
		n.Value = n.Text()
	}
	n.Children = b.list(b.stack[mark:])
	b.takeTokens(n, b.tokens[tokens:])
	b.stack, b.tokens = b.stack[:mark], b.tokens[:tokens]
	if b.err != nil {
		return nil
	}
	assignInOrder(n, s.order)
	if n.Is(Block, Other, List, Map) {
		b.attachDecorators(n)
	}
	if s.fix != nil {
		if fixed := s.fix(b, n); fixed != n {
			return fixed
		}
	}
	b.normalize(n)
	return n
}

func (b *builder) push(n *Node, s *symbol) {
	switch {
	case n == nil:
	case n.Kind == Comment:
		b.file.Comments = append(b.file.Comments, n)
	case s.mode == prefix && n.Kind == Other && len(n.Children) > 0:
		for _, c := range n.Children {
			c.Role = NoRole
			c.addWords(n.words)
		}
		if len(n.Children) == 1 {
			n.Children[0].Span = n.Span
		}
		b.stack = append(b.stack, n.Children...)
	default:
		b.stack = append(b.stack, n)
	}
}

// takeTokens keeps n's keywords, and finds its operator among them.
func (b *builder) takeTokens(n *Node, tokens []rawToken) {
	var words []string
	for _, t := range tokens {
		if n.Op == "" && (n.Is(Binary, Unary) || n.Kind == Assign && strings.HasSuffix(t.text, "=")) {
			n.Op = neutralOperator(t.text)
			n.opStart, n.opEnd = t.raw.StartByte()+uint32(b.offset), t.raw.EndByte()+uint32(b.offset)
		}
		if len(tokens) == 1 {
			n.words = t.text
			return
		}
		words = append(words, t.text)
	}
	n.words = strings.Join(words, " ")
}

func (n *Node) addWords(words string) {
	if n.words != "" && words != "" {
		words += " "
	}
	n.words = words + n.words
}

func assignInOrder(n *Node, order []Role) {
	for _, c := range n.Children {
		if len(order) > 0 && c.Role == NoRole && c.Kind != Decorator {
			c.Role = order[0]
			order = order[min(1, len(order)-1):]
		}
	}
}

func (b *builder) spanOf(raw flat.Node) Span {
	size := len(b.file.Source)
	return b.file.span(min(int(raw.StartByte())+b.offset, size), min(int(raw.EndByte())+b.offset, size))
}

func (b *builder) node(kind Kind, span Span, children ...*Node) *Node {
	if len(b.nodes) == 0 {
		b.nodes = make([]Node, b.slabSize())
		b.checkTime()
	}
	n := &b.nodes[0]
	b.nodes = b.nodes[1:]
	n.Kind, n.Span, n.Children, n.file = kind, span, b.list(children), b.file
	return n
}

// list copies nodes. The copy has no spare capacity, so appending to it is safe.
func (b *builder) list(nodes []*Node) []*Node {
	if len(nodes) == 0 {
		return nil
	}
	if len(b.lists) < len(nodes) {
		b.lists = make([]*Node, max(b.slabSize(), len(nodes)))
	}
	list := slices.Clip(b.lists[:copy(b.lists, nodes)])
	b.lists = b.lists[len(list):]
	return list
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
