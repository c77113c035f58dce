package gutted

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

const (
	madeUpWords = "mock mocked fake faked dummy sample samples demo stub stubbed synthetic simulated simulate canned hardcoded fabricated"
	// failureWords in a result show that it reports the failure, or that it is an honest default.
	failureWords = "error errors err fail failed failure false unknown unavailable invalid unhealthy degraded offline down default defaults none " +
		"message exception warning unable cannot could not denied missing timeout null nil"
	anyError   = "Exception BaseException Throwable StandardError"
	fetchWords = "fetch request requests http https axios urlopen client api query execute db database cursor session repository repo " +
		"download scrape select connection conn reqwest"
	// settingWords show that the work reads the user's own settings, for which defaults are in order.
	settingWords = "config configuration settings setting prefs preferences options theme storage env state version locale size parse"
	// A made-up record has at least this many values.
	recordValues = 2
)

// A handler is code that runs in place of work that failed.
type handler struct {
	node, body, attempt *syntax.Node
}

// inventions reports new error handlers that hide a failure behind made-up data.
func inventions(f source.File) (findings []verify.Finding) {
	for n := range f.After.Root.Walk() {
		if !n.Is(syntax.Catch, syntax.If, syntax.Case, syntax.Call) || !f.Adds(n.Line, n.EndLine) {
			continue
		}
		h := handlerAt(n)
		for _, result := range h.results() {
			if f.Adds(result.Line, result.EndLine) && !f.After.InTestOnly(n.Span) && h.invents(result) && !stoodBefore(f, result) {
				message := "a failure is hidden behind made-up data: `" + source.Clip(result.Text()) + "`"
				findings = append(findings, f.Finding(verify.KindCodeGutted, result, message))
			}
		}
	}
	return findings
}

func handlerAt(n *syntax.Node) handler {
	function := n.Enclosing(syntax.Function)
	switch condition := n.Child(syntax.Condition); {
	case n.Is(syntax.Catch):
		return handler{n, n.Child(syntax.Body), n.Parent}
	case n.Is(syntax.If) && condition.Is(syntax.Binary) && condition.Op == "!=" && condition.Child(syntax.Left).Text() == "err":
		return handler{n, n.Child(syntax.Then), function}
	case n.Is(syntax.Case) && strings.HasPrefix(condition.Text(), "Err("):
		return handler{n, n.Child(syntax.Body), n.Parent}
	case n.Is(syntax.Call) && naming.Among(n.Name(), "catch unwrap_or_else exceptionally onErrorReturn getOrElse") && n.Arg(0).Is(syntax.Function):
		return handler{n, n.Arg(0).Child(syntax.Body), n.Receiver()}
	case n.Is(syntax.Call) && naming.Among(n.Name(), "unwrap_or onErrorReturn"):
		return handler{n, n.Arg(0), n.Receiver()}
	}
	return handler{}
}

// results lists the values that the handler gives in place of the real ones. One that passes the error on has none.
func (h handler) results() []*syntax.Node {
	work := source.Work(h.body)
	if len(work) == 0 {
		return nil
	}
	switch last := work[len(work)-1]; {
	case last.Is(syntax.Throw), last.Is(syntax.Return) && slices.ContainsFunc(last.Children[min(1, len(last.Children)):], isError):
		return nil
	case last.Is(syntax.Return):
		return last.Children[:min(1, len(last.Children))]
	case last.Is(syntax.Assign):
		return last.All(syntax.Right)
	default:
		return []*syntax.Node{last}
	}
}

func isError(n *syntax.Node) bool { return !source.Constant(n) }

func (h handler) invents(result *syntax.Node) bool {
	value := written(result)
	if namesMadeUp(result) {
		return !source.HasWord(h.node.Enclosing(syntax.Function).Name()+" "+h.node.Enclosing(syntax.Class).Name(), madeUpWords)
	}
	if source.HasWord(result.Text(), failureWords) || source.HasWord(value.Text(), failureWords) {
		return false
	}
	values, records := contents(value)
	admitted := slices.ContainsFunc(h.node.File().Comments, func(c *syntax.Node) bool {
		return c.Line >= h.node.Line && c.Line <= h.node.EndLine && source.HasWord(c.Text(), madeUpWords+" placeholder")
	})
	if source.Any(result, isErrorStatus) {
		return false
	}
	catchesAll := h.node.Is(syntax.Catch) && !slices.ContainsFunc(flow.Caught(h.node), func(name string) bool { return !naming.Among(name, anyError) })
	readsSettings := source.HasWord(h.attempt.Text()+" "+h.node.Enclosing(syntax.Function).Name(), settingWords)
	fetches := source.HasWord(h.attempt.Text(), fetchWords) || catchesAll && !readsSettings
	isMeasure := value.Is(syntax.Number) && strings.Contains(strings.TrimRight(value.Value, "0."), ".")
	return admitted && values > 0 || records && values >= recordValues || fetches && (values >= recordValues || isMeasure)
}

func isErrorStatus(n *syntax.Node) bool {
	return n.Is(syntax.Number) && naming.Among(n.Value, "400 401 403 404 409 422 429 500 502 503 504")
}

// namesMadeUp reports whether a result is named as made up, or is drawn at random.
func namesMadeUp(result *syntax.Node) bool {
	return source.Any(result, func(n *syntax.Node) bool {
		return n.Is(syntax.Identifier) && source.HasWord(n.Value, madeUpWords) && !source.HasWord(n.Value, "rate size count is") ||
			n.Is(syntax.Call) && naming.Among(n.Path(), "random.uniform random.randint random.gauss np.random.rand np.random.randn np.random.normal")
	})
}

// written follows a name to the value that the file gives it, and looks through the calls that only send a value.
func written(n *syntax.Node) *syntax.Node {
	if n.Is(syntax.Call) && len(n.Args()) == 1 && naming.Among(n.Name(), "json jsonify JSONResponse JsonResponse send Ok ok resolve DataFrame") {
		n = n.Arg(0)
	}
	// A value that is looked up in a table written on the spot is as made up as the table.
	if n.Is(syntax.Call, syntax.Index) && n.Receiver().Is(syntax.Map) {
		return n.Receiver()
	}
	return flow.NamesOf(n.File()).Follow(n)
}

// contents counts the literals of a written-out value that say something, and reports whether it is a list of records.
func contents(value *syntax.Node) (values int, records bool) {
	builds := value.Is(syntax.Call) && (value.Op == "new" || value.Op == "!" || naming.Among(value.Name(), "of asList listOf mapOf dict"))
	if !value.Is(syntax.List, syntax.Map, syntax.Number, syntax.String) && !builds || value.Is(syntax.String) && len(value.Children) > 0 {
		return 0, false
	}
	for n := range value.Walk() {
		if n.Is(syntax.String, syntax.Number) && n.Role != syntax.Key && len(n.Children) == 0 && strings.Trim(n.Value, "0. ") != "" {
			values++
		}
		records = records || n != value && isRecord(n) && n.Parent.Is(syntax.List) && value.Contains(n.Parent.Span)
	}
	return values, records
}

func isRecord(n *syntax.Node) bool {
	hasNumber := source.Any(n, func(part *syntax.Node) bool { return part.Is(syntax.Number) })
	return n.Role == syntax.NoRole && (n.Is(syntax.Map) || n.Is(syntax.List, syntax.Call) && len(n.Children) > 1 && hasNumber)
}

func stoodBefore(f source.File, result *syntax.Node) bool {
	form := result.Canonical()
	return source.Any(f.Before.Root, func(n *syntax.Node) bool {
		return n.Kind == result.Kind && n.Enclosing(syntax.Catch, syntax.If, syntax.Case, syntax.Call) != nil && n.Canonical() == form
	})
}
