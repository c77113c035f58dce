package flow

import (
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A dialect holds the rules of control flow and scope that the neutral tree does not show.
type dialect struct {
	casesFallThrough  bool
	breakLeavesSwitch bool
	exhaustiveSwitch  bool
	// labels is true where the operand of a break is a label, and not a value.
	labels            bool
	lastValueIsResult bool
	// blocksReturn is true where a return in a call's block leaves the function around it.
	blocksReturn bool
	// blockScopes is true where a declaration ends with its block, and ownLocals where any assignment declares a local.
	blockScopes, ownLocals bool
}

func dialectOf(language syntax.Language) dialect {
	cLike := dialect{casesFallThrough: true, breakLeavesSwitch: true, labels: true, blockScopes: true}
	switch language {
	case syntax.Python:
		return dialect{ownLocals: true}
	case syntax.Ruby:
		return dialect{lastValueIsResult: true, blocksReturn: true}
	case syntax.Rust:
		return dialect{exhaustiveSwitch: true, labels: true, lastValueIsResult: true, blockScopes: true}
	case syntax.Go:
		cLike.casesFallThrough = false
	case syntax.PHP:
		cLike.blockScopes, cLike.ownLocals = false, true
	case "kotlin":
		return dialect{labels: true, blocksReturn: true, blockScopes: true}
	}
	return cLike
}

// fallsThrough reports whether the end of a case goes on into the next. One that is written with an arrow never does.
func (d dialect) fallsThrough(c *syntax.Node) bool {
	body := c.Child(syntax.Body)
	if body == nil {
		return d.casesFallThrough
	}
	if statements := body.Statements(); len(statements) > 0 && statements[len(statements)-1].Text() == "fallthrough" {
		return true
	}
	head := strings.TrimSpace(c.File().Source[c.Start:max(c.Start, body.Start)])
	return d.casesFallThrough && !strings.HasSuffix(head, "->") && !strings.HasSuffix(head, "=>")
}

// returnsThrough reports whether a return in the function leaves the function around it too.
func (d dialect) returnsThrough(function, exit *syntax.Node) bool {
	return d.blocksReturn && function.Role == syntax.Body && !strings.HasPrefix(exit.Text(), "return@")
}
