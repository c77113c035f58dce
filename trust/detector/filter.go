package detector

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

var sqlCondition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\.\w+\.id|\w+)["'\x60\]]?\s*(?:=|<>|!=|\sin\b|\sis\b)|\b(set|where|on|and|or|having)\b`)
})

var (
	sqlVerb = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\w?\W*(?i:select|update|delete|with|insert|from|where|and|left|inner|join)\s`)
	})
	sqlClause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:WHERE|AND)\s`) })
)

// maxClauseStart is how far into a string its first WHERE or AND may end.
const maxClauseStart = 206

func startsAsSQL(text string) bool {
	start := strings.TrimLeftFunc(text[min(1, len(text)):], func(r rune) bool { return r < utf8.RuneSelf && !naming.InWord(byte(r)) })
	return sqlVerb().MatchString(text) || sqlClause().MatchString(text[:min(len(text), len(text)-len(start)+maxClauseStart)])
}

// filter models what narrows a query to the rows that someone may see.
func (m *modeller) filter(n *syntax.Node) {
	switch n.Kind {
	case syntax.String:
		m.stringFilter(n)
	case syntax.Pair:
		if inQuery(n) && !m.column(n, n.Name()) && !m.standing(n, n.Child(syntax.Value)) && qualifiesMembership(n) {
			m.addFilter(n, n.Name(), certain)
		}
	case syntax.Binary:
		first := len(m.checks)
		if isComparison(n) && inQuery(n) && !m.column(n, n.Child(syntax.Left).Name()) && !m.column(n, n.Child(syntax.Right).Name()) {
			m.standing(n, n.Child(syntax.Right))
		}
		if n.Op == "!=" && !n.Child(syntax.Right).Is(syntax.Bool, syntax.Null) {
			m.invert(first)
		}
	case syntax.Assign:
		m.assignedFilter(n)
	case syntax.Call, syntax.Member:
		if n.Role != syntax.Callee {
			m.callFilter(n)
		}
	}
}

// assignedFilter reads a key that is added to a query's conditions, or a query that is named for what it leaves visible.
func (m *modeller) assignedFilter(n *syntax.Node) {
	if left := n.Child(syntax.Left); left.Is(syntax.Member, syntax.Index) && classOf(left.Receiver().Name()).has(narrowing) {
		m.column(n, fieldOf(left))
	} else if classOf(left.Name()).has(scoping) && classOf(n.Child(syntax.Right).Name()).has(narrowing) {
		m.addFilter(n.Child(syntax.Right), "visible", certain)
	}
}

// qualifiesMembership reports whether a key is a further term of a nested filter on who belongs, as role is in {members: {some: {userId, role}}}.
func qualifiesMembership(key *syntax.Node) bool {
	relation := key.Enclosing(syntax.Pair)
	if relation == nil || classOf(relation.Name()).has(narrowing) || len(key.Parent.Children) > maxTerms {
		return false
	}
	return classOf(key.Name()).has(likelyWord|standingWord) && slices.ContainsFunc(key.Parent.Children, func(other *syntax.Node) bool {
		return other != key && classOf(other.Name()).has(tenantWord)
	})
}

// stringFilter reads SQL, and a column that a query builder is given by name.
func (m *modeller) stringFilter(n *syntax.Node) {
	text := n.Value
	if len(n.Children) > 0 {
		text = n.Text()
	}
	if !strings.ContainsAny(text, " =\n") {
		call := n.Enclosing(syntax.Call)
		if call.Arg(0) == n && len(call.Args()) > 1 && classOf(call.Name()).has(narrowing) {
			m.column(n, text[strings.LastIndexByte(text, '.')+1:])
		}
		return
	}
	inCondition := inQuery(n)
	if !inCondition && !startsAsSQL(text) {
		return
	}
	keyword := ""
	for _, match := range sqlCondition().FindAllStringSubmatch(text, -1) {
		if match[2] != "" {
			keyword = strings.ToLower(match[2])
			inCondition = keyword != "set"
			continue
		}
		first := len(m.checks)
		if inCondition {
			m.column(n, match[1])
		}
		if keyword == "or" || strings.ContainsAny(match[0], "!<") {
			m.invert(first)
		}
	}
}

func (m *modeller) callFilter(n *syntax.Node) {
	name := n.Name()
	c, verb := classOf(name), verbOf(name)
	switch {
	case n.Is(syntax.Call) && naming.Among(name, columnTests) &&
		(m.column(n, n.Receiver().Name()) || m.standing(n, n.Arg(0))):
	case m.comparedColumn(n):
	case n.Is(syntax.Call) && buildsScope(name):
		m.addFilter(n, "visible", certain)
	case verb.has(managing|asking|enforcing) && !verb.has(lookup) || strings.HasSuffix(name, "?") || n.Op == "new":
	case c.has(scoping) && (n.Is(syntax.Call) || n.Traits().BareCalls) && !m.read[n]:
		m.addFilter(n, "visible", certain)
	case n.Is(syntax.Call) && verb.has(lookup):
		if !m.derivedQuery(n) {
			m.scopedLookup(n)
		}
	}
}

func (m *modeller) isConfigured(words []string) bool {
	return slices.ContainsFunc(m.source.tenants, func(column string) bool { return slices.Equal(naming.Words(column), words) })
}

// scopedLookup reads a finder that is told whose rows to look among, as in find(org.id, id) or user.posts.find(id).
func (m *modeller) scopedLookup(call *syntax.Node) {
	for _, among := range []*syntax.Node{call.Receiver(), call.Arg(0)} {
		if owner := relationOwner(among); owner != "" && !classOf(call.Receiver().Name()).has(lookup) {
			m.addFilter(among, owner, certain)
		}
	}
	if len(call.Args()) < 2 {
		return
	}
	for _, arg := range call.Args() {
		if arg.Is(syntax.Unary) && len(arg.Children) == 1 {
			arg = arg.Children[0]
		}
		words := naming.Words(arg.Path())
		if len(words) < 2 || !classify(words[len(words)-1:]).has(idWord) {
			continue
		}
		// A finder's name shows which of its arguments narrow it: getItemOfShop(shop.id, id).
		stem, name := words[len(words)-2], naming.Words(call.Name())
		i := slices.IndexFunc(name, func(word string) bool { return len(word) > 2 && strings.HasPrefix(stem, word) })
		if classify([]string{stem}).has(tenantWord) || i > 1 && slices.Contains([]string{"of", "and", "in", "for", "by"}, name[i-1]) {
			m.addFilter(arg, stem, certain)
		}
	}
}

// column adds a filter on the named column, if that says whose a row is or who may see it.
func (m *modeller) column(n *syntax.Node, name string) bool {
	name, _, _ = strings.Cut(name, "__") // a lookup such as owner__in
	words := naming.Words(name)
	if len(words) == 0 || len(words) > 4 {
		return false
	}
	if m.isConfigured(words) {
		m.addFilter(n, strings.Join(words, " "), certain).byColumn = true
		return true
	}
	isID := len(words) > 1 && classify(words[len(words)-1:]).has(idWord)
	if isID {
		words = words[:len(words)-1]
	} else if len(words) > 1 && words[0] == "is" {
		words = words[1:]
	}
	switch c := vocabulary()[strings.Join(words, "-")]; {
	case c.has(idWord) && c.has(tenantWord): // uid is as often a row's own key
		m.addFilter(n, words[0], strong)
	case c.has(tenantWord | visibleColumn):
		m.addFilter(n, strings.Join(words, " "), certain).byColumn = c.has(tenantWord) && (isID || words[0] != "user")
	case classify(words).has(certainWord | likelyBar):
		m.addFilter(n, strings.Join(words, " "), certain)
	case isID, c.has(hintBar):
		m.addFilter(n, strings.Join(words, " "), strong)
	default:
		return false
	}
	return true
}

func (m *modeller) addFilter(n *syntax.Node, column string, evidence int) *check {
	l := literal{key: column, shape: column, head: column, negated: true, words: naming.Words(column), evidence: evidence}
	m.add(check{form: filterForm, node: n, refuses: term{l}, evidence: evidence, stops: true})
	return m.checks[len(m.checks)-1]
}

// inQuery reports whether the nearest thing around n that says what it is for says that it selects rows.
func inQuery(n *syntax.Node) bool {
	for range maxDepth {
		if n.Is(syntax.Return) && len(n.Parent.Children) == 1 && n.Parent.Parent.Is(syntax.Function) && n.Enclosing(syntax.Call).Name() == "filter" {
			return true // a predicate in braces
		}
		if n = n.Parent; n == nil || n.Is(syntax.Block, syntax.If) {
			return false
		}
		var name string
		switch n.Kind {
		case syntax.Call, syntax.Pair:
			name = n.Name()
		case syntax.Assign:
			return classOf(n.Child(syntax.Left).Name()).has(narrowing)
		case syntax.Other, syntax.Map:
			if len(n.Children) > 0 && n.Children[0].Is(syntax.Identifier, syntax.Member) { // a typed literal
				name = n.Children[0].Name()
			}
		}
		switch c := classOf(name); {
		case c.has(narrowing), verbOf(name).has(lookup) && !verbOf(name).has(acting):
			return true
		case c.has(writing), verbOf(name).has(acting):
			return false
		}
	}
	return false
}

// relationOwner returns whose rows a relation of the current user or tenant holds, or "".
func relationOwner(relation *syntax.Node) string {
	owner := naming.Words(relation.Receiver().Path())
	if len(owner) < 2 || classOf(relation.Name()).has(idWord) || !classify(owner[len(owner)-1:]).has(tenantWord) ||
		!slices.Contains([]string{"current", "request", "req", "auth"}, owner[len(owner)-2]) {
		return ""
	}
	if name := strings.TrimSuffix(relation.Name(), "_set"); name == relation.Name() && !strings.HasSuffix(name, "s") {
		return "" // one value, not rows
	}
	return owner[len(owner)-1]
}

// invert marks the filters added since the first as ones that do not narrow to their column's value.
func (m *modeller) invert(first int) {
	for _, c := range m.checks[first:] {
		c.refuses[0].negated, c.byColumn = false, false
	}
}

// standing adds a filter whose column says nothing, but whose value is a standing such as confirmed, or a set of allowed rows.
func (m *modeller) standing(n, value *syntax.Node) bool {
	if value.Is(syntax.Other) && len(value.Children) > 0 { // a cast
		value = value.Children[0]
	}
	switch c := classOf(value.Name()); {
	case c.has(scoping) && !value.Is(syntax.String):
		m.addFilter(n, "visible", certain)
	case c.has(accessWord|visibleColumn) && value.Is(syntax.Member):
		m.addFilter(n, strings.Join(naming.Words(value.Name()), " "), strong)
	default:
		return false
	}
	return true
}
