package parts

import (
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Words are in lower case, and are matched against the words of a name.
const (
	loggers   = "log logs logger logging slog zap logrus klog glog console warnings tracing stderr"
	logCalls  = "debug trace info warn warning error eprintln eprint dbg error_log trigger_error printstacktrace print_exc deprecate"
	errorVars = "e ex exc err error errors exception cause reason"
	// errorCalls make an error, or end the work with one.
	errorCalls = "err error errorf errors exception panic panicf fatal fatalf fatalln fail failure bail abort reject raise throw die exit " +
		"unreachable unimplemented notfound badrequest"
	cleanUps = "close rollback unlock runlock release cleanup dispose done flush"
	// undoings are clean-up only where the work has failed. Before a quiet return, they are the work.
	undoings = "cancel destroy stop abort remove removeall unlink kill"
	// refusalWords, and refusalCodes beside responseWords, mark a response that turns a request down.
	refusalWords  = "badrequest notfound unprocessable conflict internalservererror notallowed invalid"
	refusalCodes  = "400 404 405 406 409 410 412 413 415 422 429 500 501 502 503"
	responseWords = "status response res json jsonify http head header render reply"
	accessWords   = "auth authn authz authorize authorized authorization unauthorized authenticate authenticated authentication unauthenticated " +
		"permission permissions permitted forbidden denied deny admin superuser staff role roles owner owns tenant login logged csrf acl " +
		"privilege privileges credentials password jwt 401 403"
)

// excused reports whether a statement is of a kind that no test is expected to run.
func excused(n *syntax.Node) bool {
	if IsLogging(n) || doesNothing(n) || failsOtherwise(n) {
		return true
	}
	block := n.Parent
	switch {
	case !block.Is(syntax.Block):
		return false
	case handlesError(block):
		return handsOn(n) || leadsOut(block, handsOn)
	case isGuard(block):
		return leadsOut(block, refuses) && !concernsAccess(block.Parent)
	case n.Is(syntax.If) && n.Child(syntax.Else) == nil && n.Child(syntax.Init) == nil:
		// A test for an error, and a guard, go the way of what they hold.
		return len(n.Child(syntax.Then).Statements()) > 0 && excused(n.Child(syntax.Then).Statements()[0]) && !acts(n.Child(syntax.Condition))
	}
	// A function that can only fail is a stub for subclasses.
	return block.Parent.Is(syntax.Function) && n.Is(syntax.Throw) && len(block.Children) <= 2 && strings.Contains(n.Text(), "NotImplemented")
}

// failsOtherwise is true for a guard turned round: an error that is raised or returned where the branch before it was not taken.
func failsOtherwise(n *syntax.Node) bool {
	if !n.Is(syntax.Return, syntax.Throw) || !fails(n) {
		return false
	}
	i := slices.Index(n.Parent.Children, n)
	if i < 1 || !n.Parent.Children[i-1].Is(syntax.If) || hasWord(n.Text(), accessWords) {
		return false
	}
	around := n.Enclosing(syntax.If)
	return !concernsAccess(n.Parent.Children[i-1]) && (around == nil || !concernsAccess(around))
}

func names(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !naming.InWord(byte(r)) })
}

// hasWord reports whether any name in text, or a word of one, is in the list.
func hasWord(text, list string) bool {
	for _, name := range names(text) {
		if naming.Among(strings.ToLower(name), list) || slices.ContainsFunc(naming.Words(name), func(w string) bool { return naming.Among(w, list) }) {
			return true
		}
	}
	return false
}

// IsLogging reports whether a statement only writes to a log.
func IsLogging(n *syntax.Node) bool {
	if n.Is(syntax.If) && n.Op != "?" {
		branches := slices.Concat(n.Child(syntax.Then).Statements(), n.Child(syntax.Else).Statements())
		onlyLogs := len(branches) > 0 && !slices.ContainsFunc(branches, func(s *syntax.Node) bool { return !IsLogging(s) })
		return onlyLogs && n.Child(syntax.Init) == nil && hasWord(n.Child(syntax.Condition).Text(), loggers+" debug verbose")
	}
	if !n.Is(syntax.Call) || !n.Parent.Is(syntax.Block) {
		return false
	}
	receivers := strings.TrimSuffix(n.Path(), n.Name())
	if receivers == "" {
		return naming.Among(strings.ToLower(n.Name()), logCalls+" "+loggers) && (n.Name() != "error" || n.Op == "!")
	}
	writes := hasWord(n.Name(), logCalls+" log print printf println debugf infof warnf errorf exception critical notice msg msgf write fine severe")
	return writes && hasWord(receivers, loggers) || naming.Among(strings.ToLower(n.Name()), "debug debugf warn warnf warning printstacktrace print_exc")
}

func doesNothing(n *syntax.Node) bool {
	return naming.Among(strings.TrimSuffix(n.Text(), ";"), "pass ... () {}") || n.Is(syntax.Break) && n.Parent.Parent.Is(syntax.Case)
}

// handlesError reports whether a block runs only after something has failed.
func handlesError(block *syntax.Node) bool {
	owner := block.Parent
	if owner.Is(syntax.Catch) {
		return true
	}
	condition := owner.Child(syntax.Condition)
	if owner.Is(syntax.Case) || condition != nil && condition.Form == syntax.PatternTest {
		return strings.Contains(condition.Text(), "Err(")
	}
	if condition.Is(syntax.Binary) && condition.Op == "&&" {
		condition = condition.Child(syntax.Left)
	}
	if condition.Is(syntax.Binary) && condition.Op == "!=" && condition.Child(syntax.Right).Is(syntax.Null) {
		condition = condition.Child(syntax.Left)
	}
	return block.Role == syntax.Then && !owner.Negated && condition.Is(syntax.Identifier, syntax.Member) && isError(condition)
}

func isError(n *syntax.Node) bool {
	words := naming.Words(n.Name())
	return len(words) > 0 && naming.Among(words[len(words)-1], errorVars)
}

func mentionsError(n *syntax.Node) bool {
	for inner := range n.Walk() {
		if inner.Is(syntax.Identifier) && isError(inner) {
			return true
		}
	}
	return false
}

// handsOn reports whether a statement in a handler passes the error to someone else.
func handsOn(n *syntax.Node) bool {
	return n.Is(syntax.Return, syntax.Call) && mentionsError(n) || fails(n)
}

// fails reports whether a statement raises an error, returns one, or answers a request with one.
func fails(n *syntax.Node) bool {
	if n.Is(syntax.Return, syntax.Unary) && len(n.Children) > 0 {
		n = n.Children[len(n.Children)-1]
	}
	if n.Is(syntax.Unary) && len(n.Children) > 0 {
		n = n.Children[0]
	}
	switch {
	case n.Is(syntax.Throw):
		return true
	case n.Is(syntax.Identifier, syntax.Member):
		return isError(n) || strings.HasPrefix(strings.ToLower(n.Name()), "err") && hasWord(n.Name(), "err")
	case n.Is(syntax.List, syntax.Map):
		return hasWord(n.Child(syntax.Annotation).Text(), "err error")
	}
	answers := hasWord(n.Text(), refusalCodes) && hasWord(n.Text(), responseWords) || hasWord(strings.ToLower(n.Path()), refusalWords)
	return n.Is(syntax.Call) && (hasWord(n.Path(), errorCalls) || answers)
}

// refuses reports whether a statement turns the work down, with an error or with nothing.
func refuses(n *syntax.Node) bool {
	if n.Is(syntax.Return) && !slices.ContainsFunc(n.Children, func(value *syntax.Node) bool { return !isNothing(value) }) {
		return !reportsSuccess(n) || findsNothing(n.Parent.Parent.Child(syntax.Condition))
	}
	leavesCase := n.Is(syntax.Break) && len(n.Children) == 0 && n.Enclosing(syntax.Case, syntax.Loop).Is(syntax.Case)
	return leavesCase || n.Is(syntax.Continue) || fails(n) || n.Traits().LastValue && isNothing(n)
}

// reportsSuccess is true for a return of nothing in the place of an error: that accepts, and does not refuse.
func reportsSuccess(n *syntax.Node) bool {
	results := names(n.Enclosing(syntax.Function).Child(syntax.Result).Text())
	return n.Traits().Errors == syntax.Returned && len(n.Children) > 0 && len(results) > 0 && results[len(results)-1] == "error"
}

// findsNothing reports whether a condition asks only whether there is nothing to work on.
func findsNothing(condition *syntax.Node) bool {
	if !condition.Is(syntax.Binary) {
		return false
	}
	left, right := condition.Child(syntax.Left), condition.Child(syntax.Right)
	if condition.Op == "||" {
		return findsNothing(left) && findsNothing(right)
	}
	return condition.Op == "==" && naming.Among(right.Text(), `nil 0 ""`)
}

func isNothing(n *syntax.Node) bool {
	return n.Is(syntax.Null) || n.Is(syntax.Bool) && n.Value == "false" || naming.Among(n.Text(), "None undefined")
}

// leadsOut reports whether a block does nothing but take an exit, with what prepares for that.
func leadsOut(block *syntax.Node, exit func(*syntax.Node) bool) bool {
	i := slices.IndexFunc(block.Children, func(n *syntax.Node) bool { return exit(n) && !IsLogging(n) })
	if i < 0 {
		return false
	}
	failed := handlesError(block) || fails(block.Children[i])
	for _, n := range block.Children {
		name := n.Child(syntax.Left).Name()
		local := n.Child(syntax.Left).Is(syntax.Identifier) && n.Child(syntax.Left).Form == syntax.NoForm
		prepares := n.Is(syntax.Assign) && (name == "_" || local && hasWord(block.Children[i].Text(), strings.ToLower(name)))
		cleansUp := n.Is(syntax.Call) && (hasWord(n.Name(), cleanUps) || failed && hasWord(n.Name(), undoings))
		leaves := n.Is(syntax.Return) && len(n.Children) == 0
		if !exit(n) && !IsLogging(n) && !prepares && !cleansUp && !leaves {
			return false
		}
	}
	return true
}

func isGuard(block *syntax.Node) bool {
	return block.Parent.Is(syntax.If, syntax.Case) || block.Role == syntax.Else && block.Parent.Is(syntax.Assign)
}

func concernsAccess(guard *syntax.Node) bool {
	text := guard.Child(syntax.Init).Text() + " " + guard.Child(syntax.Condition).Text() + " " + guard.Child(syntax.Then).Text() +
		guard.Child(syntax.Body).Text()
	if guard.Child(syntax.Else).Is(syntax.Block) {
		text += " " + guard.Child(syntax.Else).Text()
	}
	asked := strings.ToLower(guard.Child(syntax.Condition).Text())
	comparesUsers := strings.Count(asked, "user") > 1 && strings.Contains(asked, "=")
	return hasWord(text, accessWords) || hasWord(guard.Child(syntax.Condition).Text(), "can access") || comparesUsers
}

// isPlain reports whether a function only reads a field, stores its parameters, or passes them to another function.
func isPlain(function *syntax.Node) bool {
	statements := slices.DeleteFunc(slices.Clone(function.Child(syntax.Body).Statements()), (*syntax.Node).IsDocstring)
	stores := func(n *syntax.Node) bool {
		return n.Is(syntax.Assign) && n.Op == "=" && isName(n.Child(syntax.Left)) && n.Child(syntax.Right).Is(syntax.Identifier)
	}
	statements = slices.DeleteFunc(statements, stores)
	if len(statements) != 1 {
		return len(statements) == 0
	}
	n := statements[0]
	if n.Is(syntax.Return) && len(n.Children) == 1 {
		n = n.Children[0]
	}
	if n.Is(syntax.Call) {
		return isName(n.Child(syntax.Callee)) && !slices.ContainsFunc(n.Args(), func(arg *syntax.Node) bool { return !isName(arg) }) &&
			n.Child(syntax.Body) == nil
	}
	return isName(n)
}

// isName is true for a variable or a field, also when it is borrowed, spread or passed by keyword.
func isName(n *syntax.Node) bool {
	switch {
	case n.Is(syntax.Member):
		return isName(n.Child(syntax.Receiver)) || n.Child(syntax.Receiver).Text() == "super()"
	case n.Is(syntax.Pair):
		return isName(n.Child(syntax.Value))
	case n.Is(syntax.Other, syntax.Unary) && len(n.Children) == 1:
		return strings.Trim(strings.Replace(n.Text(), n.Children[0].Text(), "", 1), "&*. ") == "" && isName(n.Children[0])
	}
	return n.Is(syntax.Identifier) || n != nil && naming.Among(n.Text(), "this self super")
}

// IsInertDecorator reports whether a decorator only speaks to a compiler or a type checker.
func IsInertDecorator(n *syntax.Node) bool {
	const inert = "Override override SuppressWarnings Suppress SafeVarargs FunctionalInterface VisibleForTesting final no_type_check " +
		"inline must_use allow expect warn deny doc cold"
	return n.Is(syntax.Decorator) && naming.Among(n.Name(), inert)
}
