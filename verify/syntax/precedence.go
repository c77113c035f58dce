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

// endsInOperand reports whether n is an operator, outside parentheses, whose last operand is its end.
func endsInOperand(n *Node) bool {
	return isOpenBinary(n) || n.Is(Not, Unary) && !n.grouped && len(n.Children) == 1 && int(n.opStart) == n.Start
}

// lastOperandStart takes in the parentheses that the operand's span leaves out.
func lastOperandStart(n *Node) int {
	return min(len(n.file.Source)-len(strings.TrimLeft(n.file.Source[n.opEnd:], " \t\r\n")), n.last().Start)
}

// regroup is a fix for a Binary or a prefix Unary whose operands are each grouped rightly.
func (p precedence) regroup(b *builder, n *Node) *Node {
	b.normalize(n)
	left, right := n.first(), n.last()
	switch {
	case isOpenBinary(n) && isOpenBinary(left) && p.of(left) < p.of(n):
		b.takeLastOperand(n, left)
		left.Children[1] = p.regroup(b, n)
		return p.regroup(b, left)
	case !isOpenBinary(right) || n.Kind == Binary && p.of(right) > p.of(n):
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

// takeLastOperand gives n, in place of its first child, that operator's last operand.
func (b *builder) takeLastOperand(n, operator *Node) {
	operand := operator.last()
	n.Span, operator.Span = b.file.span(lastOperandStart(operator), n.End), n.Span
	n.Children[0], operand.Role, operator.Role = operand, operator.Role, NoRole
}

// onLastOperand is a fix for a member, a call or an index that the grammar applies to all of "a + b" before it.
func onLastOperand(b *builder, n *Node) *Node {
	operator := n.first()
	if !endsInOperand(operator) {
		return n
	}
	role := operator.last().Role
	b.takeLastOperand(n, operator)
	operator.Children[len(operator.Children)-1] = onLastOperand(b, n)
	operator.last().Role = role
	return operator
}

// negate wraps n in a Not.
func (b *builder) negate(n *Node) {
	b.wrap(n, Not, NoRole)
	n.Op = "!"
}
