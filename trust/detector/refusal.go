package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// refusalOf says how surely a branch turns the caller away: certain for a
// denial of access, strong for "not found" or an error that speaks of access, likely for another error, a hint
// for an exit that gives nothing back, and 0 for anything else.
func refusalOf(branch *syntax.Node) int {
	statements := branch.Statements()
	if len(statements) == 0 || branch.Role == syntax.Else && branch.Is(syntax.If) {
		return 0
	}
	last, evidence := statements[len(statements)-1], 0
	for _, s := range statements[max(0, len(statements)-3):] {
		if s == last || isExit(last) {
			evidence = max(evidence, refusalIn(s))
		}
	}
	if evidence == 0 && isExit(last) && givesNothing(last) {
		return hint
	}
	return evidence
}

func refusalIn(statement *syntax.Node) int {
	if statement.Is(syntax.If, syntax.Loop, syntax.Switch, syntax.Try, syntax.With, syntax.Function) || verbOf(statement.Path()).has(logging) {
		return 0
	}
	var said class
	for n := range statement.WalkLocal() {
		if n.Is(syntax.Identifier, syntax.String, syntax.Number) && len(n.Value) <= maxNameBytes {
			said |= classify(naming.Words(n.Value))
		}
	}
	if flag := refusingFlag(statement); flag != "" {
		said |= errorDenial
		if classOf(flag).has(accessWord) {
			said |= accessDenial
		}
		return gradeRefusal(said, true)
	}
	onlyStores := statement.Is(syntax.Assign) && !classOf(statement.Child(syntax.Left).Path()).has(errorDenial)
	return gradeRefusal(said, statement.Is(syntax.Throw) || said.has(errorDenial|missingDenial) && !onlyStores)
}

// refusingFlag returns the name of the flag that a statement sets to false in a result, as in {allowed: false} or result.ok = false.
func refusingFlag(statement *syntax.Node) string {
	if left := statement.Child(syntax.Left); left.Is(syntax.Member) && statement.Is(syntax.Assign) {
		if value := statement.Child(syntax.Right); value.Is(syntax.Bool) && value.Value == "false" && classOf(left.Name()).has(outcome) {
			return left.Name()
		}
	}
	for _, result := range append([]*syntax.Node{statement, statement.Arg(0)}, statement.Children...) {
		if flag := outcomeFlag(result); flag != nil && flag.Value == "false" {
			return flag.Parent.Name()
		}
	}
	return ""
}

func gradeRefusal(said class, fails bool) int {
	switch {
	case said.has(accessDenial):
		return certain
	case fails && said.has(missingDenial|certainWord):
		return strong
	case fails:
		return likely
	}
	return 0
}

// isExit reports whether a statement leaves its block.
func isExit(n *syntax.Node) bool {
	return n.Is(syntax.Return, syntax.Throw, syntax.Break, syntax.Continue) ||
		n.Is(syntax.Call) && naming.Among(n.Name(), haltingCalls)
}

// exits reports whether a branch ends by leaving.
func exits(branch *syntax.Node) bool {
	statements := branch.Statements()
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	if operands, _ := connective(last); operands != nil { // Ruby's "redirect and return"
		last = operands[len(operands)-1]
	}
	return isExit(last)
}

// givesNothing reports whether an exit carries only empty values.
func givesNothing(exit *syntax.Node) bool {
	return !slices.ContainsFunc(exit.Children, func(value *syntax.Node) bool { return !isEmpty(value) })
}

func isEmpty(value *syntax.Node) bool {
	switch value.Kind {
	case syntax.Null:
		return true
	case syntax.Bool:
		return value.Value == "false"
	case syntax.String:
		return value.Value == ""
	case syntax.List, syntax.Map:
		return givesNothing(value)
	}
	return slices.Contains([]string{"none", "None", "next", "undefined"}, value.Name())
}

// answer returns the Bool that a branch returns, or nil.
func answer(branch *syntax.Node) *syntax.Node {
	statements := branch.Statements()
	if len(statements) == 0 {
		return nil
	}
	value := statements[len(statements)-1]
	for value.Is(syntax.Return, syntax.Continue, syntax.List) && len(value.Children) > 0 {
		value = value.Children[0]
	}
	if value.Is(syntax.Bool) {
		return value
	}
	return nil
}

// passesOnError reports whether a condition asks if an earlier call failed.
func passesOnError(t term) bool {
	return slices.ContainsFunc(t, func(l literal) bool { return !l.negated && isError(l.node) })
}

// isError reports whether n is a variable with the name of an error.
func isError(n *syntax.Node) bool {
	if !n.Is(syntax.Identifier) {
		return false
	}
	words := naming.Words(n.Value)
	return len(words) > 0 && slices.Contains([]string{"err", "error"}, words[len(words)-1])
}
