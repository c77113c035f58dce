package syntax

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
)

// This file holds the fixes that give Kotlin's constructs their neutral shapes.

func kotlinName(_ *builder, n *Node) *Node {
	if n.Value = strings.Trim(n.Value, "`"); n.Type == "this_expression" || n.Form == Super {
		n.Value, n.words, _ = strings.Cut(n.Value, "@")
	}
	return n
}

func kotlinClass(_ *builder, n *Node) *Node {
	if name := n.find(func(c *Node) bool { return c.Kind == Identifier && c.Role == NoRole }); name != nil {
		name.Role = Name
	}
	if n.Has("interface") {
		n.Form = Interface
	}
	return n
}

// kotlinParameters gives each default value to the parameter before it.
func kotlinParameters(b *builder, n *Node) *Node {
	var parameters []*Node
	for _, c := range n.Children {
		if c.Kind == Parameter || len(parameters) == 0 || n.Type == "lambda_parameters" {
			parameters = append(parameters, c)
			continue
		}
		p := parameters[len(parameters)-1]
		c.Role, p.Children, p.Span = Value, append(p.Children, c), b.file.span(p.Start, c.End)
	}
	n.Children = parameters
	return n
}

// kotlinBody leaves no Block around an expression that is a whole body.
func kotlinBody(b *builder, n *Node) *Node {
	if strings.HasPrefix(n.Text(), "{") {
		return n
	}
	return unwrapSingle(b, n)
}

// kotlinFunction finds the receiver, name and result around the parameters.
func kotlinFunction(b *builder, n *Node) *Node {
	for _, word := range []string{"constructor", "init"} {
		if n.Has(word) {
			at := len(n.Decorators())
			n.Children = slices.Insert(n.Children, at, b.identifier(word, n.Start, Name))
			return b.gatherBody(n, at+1+len(n.All(Parameters))+len(n.All(Init)), n.Start+max(strings.IndexByte(n.Text(), '{'), 0))
		}
	}
	parts := n.filter(func(c *Node) bool {
		return c.Kind != Decorator && !strings.HasPrefix(c.Type, "type_parameters") && c.Type != "type_constraints"
	})
	at := slices.IndexFunc(parts, func(c *Node) bool { return c.Role == Parameters })
	if at+1 < len(parts) && parts[at+1].Role == NoRole {
		parts[at+1].Role = Result
	}
	if at > 0 && n.Type == "function_declaration" {
		at--
		parts[at].Role = Name
	}
	if at > 0 {
		parts[at-1].Role = Receiver
		b.wrap(parts[at-1], Parameter, Annotation)
	}
	return n
}

// gatherBody makes a Body, which begins at start, of the children of n from the index on.
func (b *builder) gatherBody(n *Node, index, start int) *Node {
	index = min(index, len(n.Children))
	body := b.node(Block, b.file.span(start, n.End), n.Children[index:]...)
	body.Role = Body
	n.Children = append(n.Children[:index:index], body)
	return n
}

func kotlinLambda(b *builder, n *Node) *Node {
	if parameters := n.Child(Parameters); parameters != nil {
		return b.gatherBody(n, 1, parameters.End)
	}
	return b.gatherBody(n, 0, n.Start)
}

func kotlinDelegation(b *builder, n *Node) *Node {
	n.Children = slices.Insert(n.Children, 0, b.identifier(n.words, n.Start, Callee))
	return n
}

// kotlinProperty labels the variable of a declaration, its type and its value.
func kotlinProperty(b *builder, n *Node) *Node {
	at := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind == Parameter || c.Type == "multi_variable_declaration" })
	if at < 0 {
		return n
	}
	if at+1 < len(n.Children) && !naming.Among(n.Children[at+1].Type, "getter setter type_constraints") {
		n.Children[at+1].Role = Right
	}
	n.Children[at].Role = Left
	return kotlinLoop(b, n)
}

// kotlinLoop puts a declared variable's name and type in its place.
func kotlinLoop(_ *builder, n *Node) *Node {
	if at := slices.Index(n.Children, n.Child(Left)); at >= 0 && n.Children[at].Kind == Parameter {
		variable := n.Children[at]
		relabel(variable, Name, Left)
		n.Children = slices.Concat(n.Children[:at], variable.Children, n.Children[at+1:])
	}
	return n
}

func kotlinDestructuring(_ *builder, n *Node) *Node {
	for i, variable := range n.Children {
		if name := variable.Child(Name); name != nil {
			n.Children[i], name.Role = name, NoRole
		}
	}
	return n
}

func kotlinSubject(b *builder, n *Node) *Node {
	if !n.Has("val") {
		return unwrapSingle(b, n)
	}
	n.Kind, n.Op = Assign, "="
	return kotlinProperty(b, n)
}

func kotlinIf(_ *builder, n *Node) *Node {
	relabel(n, Body, NoRole)
	assignInOrder(n, []Role{Condition, Then, Else})
	return n
}

func kotlinTry(b *builder, n *Node) *Node {
	at := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Kind == Catch || c.Role == Finally })
	if at < 0 {
		at = len(n.Children)
	}
	body := b.node(Block, n.Span, n.Children[:at]...)
	if body.Role = Body; at < len(n.Children) {
		body.Span = b.file.span(n.Start+len("try"), n.Children[at].Start)
	}
	n.Children = slices.Concat([]*Node{body}, n.Children[at:])
	return n
}

func kotlinCatch(b *builder, n *Node) *Node {
	caught := n.Child(Condition)
	if caught == nil {
		return n
	}
	return b.gatherBody(n, slices.Index(n.Children, caught)+1, caught.End)
}

func kotlinJump(_ *builder, n *Node) *Node {
	word := n.Text()[:len(n.Text())-len(strings.TrimLeft(n.Text(), "abcehiknortuw"))]
	n.Kind, n.Value = map[string]Kind{"return": Return, "throw": Throw, "break": Break, "continue": Continue}[word], ""
	return n
}

// kotlinChain nests the suffixes that follow an expression or a type's first name.
func kotlinChain(b *builder, n *Node) *Node {
	if len(n.Children) == 0 {
		return n
	}
	chain := n.first()
	for _, suffix := range n.Children[1:] {
		end := suffix.End
		if suffix == n.last() {
			end = n.End
		}
		chain = b.kotlinSuffix(chain, suffix, n.Start, end)
	}
	chain.Role = NoRole
	return chain
}

// kotlinSuffix applies a member, an index, arguments or a trailing lambda to the last operand of n.
func (b *builder) kotlinSuffix(n, suffix *Node, start, end int) *Node {
	if endsInOperand(n) {
		role := n.last().Role
		n.Children[len(n.Children)-1] = b.kotlinSuffix(n.last(), suffix, lastOperandStart(n), end)
		n.last().Role, n.Span = role, b.file.span(start, end)
		return n
	}
	outer := b.node(Call, b.file.span(start, end), n, suffix)
	switch n.Role = Receiver; {
	case suffix.Role == Body && n.Kind == Call && n.Child(Body) == nil:
		outer.Children = append(slices.Clone(n.Children), suffix)
	case suffix.Role == Body || suffix.Role == Arguments:
		n.Role = Callee
	case suffix.Role == Key:
		outer.Kind = Index
	case suffix.Has("class"):
		n.addWords("class")
		n.Span = outer.Span
		return n
	case suffix.Kind == Identifier:
		outer.Kind, suffix.Role = Member, Name
	default:
		outer.Kind, outer.words, outer.Children = Member, suffix.words, append([]*Node{n}, suffix.Children...)
	}
	return outer
}

// kotlinPrefix leaves no node for a label, and gives an annotation to what follows it.
func kotlinPrefix(operators precedence) func(*builder, *Node) *Node {
	return func(b *builder, n *Node) *Node {
		if len(n.Children) == 0 || n.Op != "" && !strings.HasSuffix(n.Op, "@") {
			return operators.regroup(b, n)
		}
		if b.reclaimArguments(n) {
			return b.node(Other, n.Span, n.Children...)
		}
		b.attachDecorators(n)
		n.last().addWords(n.words)
		return unwrapSingle(b, n)
	}
}

// reclaimArguments mends @A("x") before a declaration, which the grammar may read as the expression ("x") with the annotation @A.
// It reports whether n holds only annotations, which belong to what follows.
func (b *builder) reclaimArguments(n *Node) bool {
	annotation, operand := n.first(), n.last()
	if annotation.Kind == Decorator && len(annotation.Children) == 1 && strings.HasPrefix(b.file.Source[annotation.End:], "(") {
		holder := n
		if operand.Kind == Class && operand.first() != nil {
			holder, operand = operand, operand.first()
		}
		if operand.grouped {
			holder.Children = holder.filter(func(c *Node) bool { return c != operand })
			end := operand.End + strings.IndexByte(b.file.Source[operand.End:], ')') + 1
			arguments := b.node(List, b.file.span(annotation.End, end), operand)
			arguments.Role, annotation.Span = Arguments, b.file.span(annotation.Start, end)
			annotation.Children = append(annotation.Children, arguments)
			b.normalizeDecorator(annotation)
		}
	}
	return len(n.Decorators()) == len(n.Children)
}

// kotlinMisreadClass mends an annotated "class A { }", which the grammar may read as an infix call with a lambda. It gives nil for any other call.
func kotlinMisreadClass(n *Node) *Node {
	at := slices.IndexFunc(n.Children, func(c *Node) bool {
		return c.Kind == Identifier && naming.Among(c.Value, "class interface") && !strings.Contains(c.Text(), "`")
	})
	if at < 0 || at == len(n.Children)-1 {
		return nil
	}
	var parts []*Node
	n.Kind, n.Type, n.Op = Class, "class_declaration", ""
	for _, c := range n.Children[:at+1] {
		if c.Kind != Identifier || c.grouped {
			parts = append(parts, c)
			continue
		}
		n.addWords(c.Value)
		parts = append(parts, c.Children...)
	}
	n.Children = append(parts, n.Children[at+1:]...)
	flatten(n, NoRole, func(c *Node) bool { return c == n.last() && c.Kind == Call })
	if body := n.last(); body.Kind == Function {
		n.Children[len(n.Children)-1] = body.Child(Body)
	}
	n.Children[len(parts)].Role = Name
	return n
}

// kotlinInfix holds "a f b" as a Binary until all operators are regrouped.
func kotlinInfix(operators precedence) func(*builder, *Node) *Node {
	return func(b *builder, n *Node) *Node {
		if class := kotlinMisreadClass(n); class != nil || len(n.Children) != 3 {
			return cmp.Or(class, n)
		}
		name := n.Children[1]
		n.Op, n.opStart, n.opEnd = name.Value, uint32(name.Start), uint32(name.End)
		n.Children = []*Node{n.first(), n.last()}
		return operators.regroup(b, n)
	}
}

// kotlinLower gives the constructs that depend on their surroundings their neutral shapes.
func kotlinLower(b *builder, n *Node) {
	switch n.Kind {
	case Binary:
		b.kotlinOperator(n)
	case Call:
		kotlinCall(n)
	case Block, Assign:
		b.nameAccessors(n)
	case Identifier:
		// The grammar takes a keyword for a name where that lets it go on. What it then builds is not the program.
		if naming.Among(n.Text(), "class interface fun val var object") {
			b.file.Errors = append(b.file.Errors, n.Parent.Span)
		}
	}
}

func (b *builder) kotlinOperator(n *Node) {
	left, right := n.first(), n.last()
	switch {
	case len(n.Children) != 2:
	case n.Has("is") || n.Has("!is"):
		n.Op, n.opEnd = "instanceof", n.opStart
		if n.Has("!is") {
			n.words = "is"
			b.negate(n)
		}
	case n.Op == "||" && b.file.Source[n.opStart] != '|': // respelt, since the grammar assigns to nothing that follows a call
		n.Kind, n.Op = Assign, strings.TrimSpace(b.file.Source[n.opStart:n.opEnd])
		n.words, n.opEnd = n.Op, n.opStart+uint32(len(n.Op))
	case n.Op == "!in":
		n.Op = "not in"
	case n.Type != "infix_expression":
	case n.Op == "to":
		n.Kind, n.Op, left.Role, right.Role = Pair, "", Key, Value
	default:
		arguments := b.group(List, Arguments, []*Node{right})
		left.Role, right.Role = Receiver, NoRole
		if right.Kind == Function && !right.grouped {
			arguments, right.Role = right, Body
		}
		n.Children = []*Node{left, b.identifier(n.Op, int(n.opStart), Name), arguments}
		n.Kind, n.Op = Call, ""
		b.normalizeCall(n)
	}
}

// kotlinCall reads the standard library's ways to assert and to throw, and Kotest's test("a").config(...) { }.
func kotlinCall(n *Node) {
	bare := n.Child(Callee).Is(Identifier)
	switch name := n.Name(); {
	case bare && naming.Among(name, "require check assert") && len(n.Args()) == 1:
		n.Kind, n.words, n.Children = Assert, name, append(n.Args(), n.All(Body)...)
		relabel(n, Body, NoRole)
	case bare && n.Child(Body) == nil && (name == "TODO" || name == "error" && len(n.Args()) == 1):
		n.Kind, n.words, n.Children = Throw, name, n.Args()
	case name == "config" && n.Child(Body) != nil && n.Receiver().Arg(0).Is(String) && n.Receiver().Child(Callee).Is(Identifier):
		declaration, options := n.Receiver(), n.Args()
		arguments := declaration.Child(Arguments)
		arguments.Children, arguments.Span = append(arguments.Children, options...), n.file.span(arguments.Start, n.Child(Body).Start)
		n.Children = append(slices.Clone(declaration.Children), n.Child(Body))
	}
}

// nameAccessors names a getter or a setter after its property, which holds it or stands before it.
func (b *builder) nameAccessors(n *Node) {
	property := n.Child(Left)
	for _, c := range n.Children {
		switch {
		case c.Kind == Assign && n.Kind == Block:
			property = c.Child(Left)
		case naming.Among(c.Type, "getter setter") && c.Child(Body) != nil && property.Is(Identifier):
			name := b.node(Identifier, b.file.span(c.Start, c.Start))
			name.Role, name.Value = Name, property.Value
			c.Children = slices.Insert(c.Children, 0, name)
		}
	}
}
