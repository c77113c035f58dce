package syntax

import "slices"

func neutralOperator(op string) string {
	switch op {
	case "and":
		return "&&"
	case "or":
		return "||"
	case "?:":
		return "??"
	case "not":
		return "!"
	case "===", "is":
		return "=="
	case "!==", "<>", "is not":
		return "!="
	}
	return op
}

// normalize gives n the shape that the package comment promises for its kind.
func (b *builder) normalize(n *Node) {
	switch n.Kind {
	case Function:
		b.normalizeParameters(n)
	case Call:
		b.normalizeCall(n)
	case Decorator:
		b.normalizeDecorator(n)
	case If:
		b.normalizeIf(n)
	case Switch:
		b.normalizeSwitch(n)
	case Case, Catch, Loop, With:
		b.normalizeBody(n)
	case Binary:
		for i, c := range n.Children {
			c.Role = Right
			if i == 0 {
				c.Role = Left
			}
		}
	case Unary:
		if n.Op == "!" {
			n.Kind = Not
		}
	}
}

func (b *builder) normalizeParameters(function *Node) {
	parameters := function.Child(Parameters)
	if parameters != nil && parameters.Kind != List {
		b.wrap(parameters, List, NoRole)
	}
	for _, p := range parameters.kids() {
		switch p.Kind {
		case Parameter:
		case Assign:
			p.Kind, p.Op = Parameter, ""
			relabel(p, Left, Name)
			relabel(p, Right, Value)
		default:
			b.wrap(p, Parameter, Name)
		}
	}
}

// normalizeCall joins a receiver and a method name that the grammar gives apart.
func (b *builder) normalizeCall(call *Node) {
	receiver, name := call.Child(Receiver), call.Child(Name)
	if receiver != nil && name != nil {
		member := b.node(Member, b.file.span(call.Start, name.End), receiver, name)
		member.Role = Callee
		call.Children = slices.Insert(call.filter(func(c *Node) bool { return c != receiver && c != name }), 0, member)
	} else {
		relabel(call, Name, Callee)
		relabel(call, Receiver, Callee)
	}
	if args := call.Child(Arguments); args != nil && args.Kind != List {
		b.wrap(args, List, NoRole)
	}
}

func (b *builder) normalizeDecorator(n *Node) {
	if len(n.Children) > 1 {
		n.first().Role = Callee
		call := b.group(Call, NoRole, n.Children)
		b.normalizeCall(call)
		n.Children = []*Node{call}
	}
	relabel(n, Name, NoRole)
}

// normalizeIf nests a flat chain of else-ifs, and makes each branch a Block.
func (b *builder) normalizeIf(n *Node) {
	if n.Op == "?" {
		return
	}
	chain := n.All(Else)
	if len(chain) > MaxDepth {
		b.err = ErrTooDeep
		return
	}
	for i := len(chain) - 1; i >= 0; i-- {
		if !chain[i].Is(If, Block) || chain[i].Op == "?" {
			b.wrap(chain[i], Block, NoRole)
		}
		if i > 0 {
			chain[i-1].Children = append(chain[i-1].Children, chain[i])
			chain[i-1].Span = b.file.span(chain[i-1].Start, chain[i].End)
		}
	}
	if len(chain) > 1 {
		n.Children = n.filter(func(c *Node) bool { return c.Role != Else || c == chain[0] })
	}
	if then := n.Child(Then); then != nil && then.Kind != Block {
		b.wrap(then, Block, NoRole)
	}
}

func (b *builder) normalizeSwitch(n *Node) {
	flatten(n, NoRole, func(c *Node) bool { return c.Role == Body })
	relabel(n, Condition, Value)
	for _, c := range n.Children {
		if c.Role == Else && c.Kind == Block {
			b.wrap(c, Case, Body)
		}
		if c.Kind == Case {
			c.Role = NoRole
		}
	}
}

// normalizeBody gathers the statements of n into one Block.
func (b *builder) normalizeBody(n *Node) {
	isBody := func(c *Node) bool {
		return c.Role == Body || c.Role == NoRole && c.Kind != Decorator && n.Is(Case, Catch)
	}
	switch body := n.filter(isBody); {
	case len(body) == 1 && body[0].Kind == Block:
		body[0].Role = Body
	case len(body) > 0:
		at := slices.Index(n.Children, body[0])
		n.Children = slices.DeleteFunc(n.Children, isBody)
		relabel(&Node{Children: body}, Body, NoRole)
		n.Children = slices.Insert(n.Children, at, b.group(Block, Body, body))
	}
}

// attachDecorators moves decorators that the grammar gives as siblings into what follows them.
func (b *builder) attachDecorators(n *Node) {
	kept, pending := n.Children[:0], 0
	for _, c := range n.Children {
		if c.Kind == Decorator && c.Type != rustInnerAttribute {
			kept, pending = append(kept, c), pending+1
			continue
		}
		if pending > 0 && c.Role == NoRole {
			at := len(kept) - pending
			c.Span = b.file.span(kept[at].Start, c.End)
			c.Children = slices.Concat(kept[at:], c.Children)
			kept = kept[:at]
		}
		kept, pending = append(kept, c), 0
	}
	n.Children = slices.Clip(kept)
}
