package detector

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// comparedColumn reads a predicate that compares with a method, as in row.getTenantId().equals(id).
func (m *modeller) comparedColumn(call *syntax.Node) bool {
	if name := call.Name(); (name == "eq" || name == "equal") && len(call.Args()) == 2 && call.Traits().CriteriaCalls {
		return m.column(call, property(call.Arg(0)))
	}
	left, op, right, _ := comparison(call)
	return op != "" && inQuery(call) && (m.column(call, property(left)) || m.column(call, property(right)))
}

// property names the field that row.getOrgId(), Row::getOrgId or root.get("orgId") reads.
func property(n *syntax.Node) string {
	if n.Name() == "get" && n.Arg(0).Is(syntax.String) {
		return n.Arg(0).Value
	}
	return strings.TrimPrefix(n.Name(), "get")
}

// buildsScope reports whether a name is that of a query's part which limits access, as buildVisibilityQuery is.
func buildsScope(name string) bool {
	words := naming.Words(name)
	if len(words) < 2 {
		return false
	}
	last, about := words[len(words)-1], classify(words[len(words)-2:len(words)-1])
	return last == "where" && about.has(tenantWord|accessWord) ||
		naming.Among(last, queryParts) && naming.Among(words[len(words)-2], queryLimits)
}

// derivedQuery reads the tenant columns that a finder's name lists, as in findByIdAndOrgId.
func (m *modeller) derivedQuery(call *syntax.Node) bool {
	_, columns, _ := strings.Cut(strings.Join(naming.Words(call.Name()), "_"), "_by_")
	columns, _, _ = strings.Cut(columns, "_order_by_")
	first := len(m.checks)
	for column := range strings.SplitSeq(columns, "_and_") {
		if words := naming.Words(column); classify(words).has(tenantWord) && (len(words) > 1 || column != columns) || m.isConfigured(words) {
			m.column(call, column)
		}
	}
	return len(m.checks) > first
}
