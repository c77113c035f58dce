package syntax

import "strings"

// Some grammars let an operator take all that follows it, and so read !a && b as !(a && b).
// The fixes here regroup such operators by the language's table.

// A precedence lists operators as they are written, the loosest first. Any other is an infix function, listed as "infix".
type precedence []string

func (p precedence) of(n *Node) int {
	written, infix := strings.TrimSpace(n.file.Source[n.opStart:n.opEnd]), len(p)
	for level, operators := range p {
		for operator := range strings.FieldsSeq(operators) {
			switch operator {
			case written:
				return level
			case "infix":
				infix = level
			}
		}
	}
	return infix
}

// parenthesized is a fix that lets an expression stand for its parentheses, and keeps it from being regrouped.
func parenthesized(b *builder, n *Node) *Node {
	n = unwrapSingle(b, n)
	n.grouped = true
	return n
}

func isOpenBinary(n *Node) bool { return n.Is(Binary) && !n.grouped && len(n.Children) == 2 }

// regroup is a fix for a Binary or a prefix Unary whose last operand is already grouped rightly.
func (p precedence) regroup(b *builder, n *Node) *Node {
	b.normalize(n)
	right := n.last()
	if !isOpenBinary(right) || n.Kind == Binary && p.of(right) > p.of(n) {
		return n
	}
	operand := right.first()
	operand.Role = right.Role
	n.Children[len(n.Children)-1] = operand
	end := len(strings.TrimRight(b.file.Source[:right.opStart], " \t\r\n"))
	n.Span, right.Span = b.file.span(n.Start, max(end, operand.End)), b.file.span(n.Start, right.End)
	right.Children[0] = p.regroup(b, n)
	right.Role, right.first().Role = NoRole, Left
	return right
}

// negate wraps n in a Not.
func (b *builder) negate(n *Node) {
	b.wrap(n, Not, NoRole)
	n.Op = "!"
}
