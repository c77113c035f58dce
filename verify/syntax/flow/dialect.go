package flow

import (
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A dialect applies a language's rules of control flow and scope.
type dialect struct {
	syntax.Flow
	breakLeavesSwitch bool
}

func dialectOf(file *syntax.File) dialect {
	traits := file.Traits()
	return dialect{Flow: traits.Flow, breakLeavesSwitch: traits.BreakLeavesSwitch}
}

// fallsThrough reports whether the end of a case goes on into the next. One that is written with an arrow never does.
func (d dialect) fallsThrough(c *syntax.Node) bool {
	body := c.Child(syntax.Body)
	if body == nil {
		return d.CasesFallThrough
	}
	if statements := body.Statements(); len(statements) > 0 && statements[len(statements)-1].Text() == "fallthrough" {
		return true
	}
	head := strings.TrimSpace(c.File().Source[c.Start:max(c.Start, body.Start)])
	return d.CasesFallThrough && !strings.HasSuffix(head, "->") && !strings.HasSuffix(head, "=>")
}

// returnsThrough reports whether a return in the function leaves the function around it too.
func (d dialect) returnsThrough(function, exit *syntax.Node) bool {
	return d.BlocksReturn && function.Role == syntax.Body && !strings.HasPrefix(exit.Text(), "return@")
}
