package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A pattern is one entry of a list of the paths that a check runs on, or that it leaves out.
type pattern struct {
	node       *syntax.Node
	list, path string
	excludes   bool
}

// narrowedCoverage finds the paths that a middleware or an interceptor no longer runs on.
func (p *pair) narrowedCoverage() (losses []loss) {
	isPath := func(n *syntax.Node) bool { return len(patternsIn(n)) > 0 }
	if !slices.ContainsFunc(slices.Collect(p.removedNodes()), isPath) && !slices.ContainsFunc(slices.Collect(p.addedNodes()), isPath) {
		return nil
	}
	old, now := p.old.patterns(), p.now.patterns()
	for _, was := range old {
		// With no list at all, the check runs everywhere.
		isListed := slices.ContainsFunc(now, func(is pattern) bool { return is.list == was.list && !is.excludes })
		if !was.excludes && isListed && !slices.ContainsFunc(now, was.within) {
			losses = append(losses, loss{old: p.old.note(pathForm, was.node, was.list+" "+was.path), fate: uncovered})
		}
	}
	for _, is := range now {
		wasChecked := p.old.mentioned(is.list) || slices.ContainsFunc(old, func(was pattern) bool { return !was.excludes })
		if is.excludes && wasChecked && !slices.ContainsFunc(old, is.within) && !classOf(is.path).has(asset) {
			exemption := p.now.note(exemptionForm, is.node, is.list+" "+is.path)
			losses = append(losses, loss{old: exemption, now: exemption, fate: exempted})
		}
	}
	return losses
}

// within reports whether every path of a is also one of b, in a list of the same sense.
func (a pattern) within(b pattern) bool {
	prefix := b.path
	if wild := strings.IndexAny(prefix, "*:({"); wild >= 0 && strings.Contains(prefix, "*") {
		prefix = strings.TrimSuffix(prefix[:wild], "/")
		return a.excludes == b.excludes && strings.HasPrefix(a.path, prefix)
	}
	return a.excludes == b.excludes && a.path == prefix
}

func (u *unit) patterns() (all []pattern) {
	for n := range u.walk() {
		if found := patternsIn(n); len(found) > 0 && len(all) < maxWeighed && u.source.concernsAccess(n, found[0].list) {
			all = append(all, found...)
		}
	}
	return all
}

// patternsIn reads a string that is an entry of such a list. What a look-ahead in it names is left out.
func patternsIn(n *syntax.Node) []pattern {
	if !n.Is(syntax.String) || n.Role == syntax.Key || n.Value == "" {
		return nil
	}
	around := n
	for range maxHops {
		around = around.Enclosing(syntax.Call, syntax.Pair, syntax.Assign, syntax.Block)
		list := around.Name() + around.Child(syntax.Left).Name()
		switch {
		case around == nil || around.Is(syntax.Block) || around.Receiver() != nil && around.Receiver().Contains(n.Span):
			return nil
		case naming.Among(list, excludingLists) || around.Receiver().Name() == "ignoring":
			return []pattern{{n, list, n.Value, true}}
		case naming.Among(list, coveringLists) || classOf(list).has(place) && classOf(list).has(shielded) && strings.HasPrefix(n.Value, "/"):
			before, rest, _ := strings.Cut(n.Value, "(?!")
			end := max(0, strings.LastIndex(rest, ").*"))
			found := []pattern{{n, list, before + rest[end:], false}}
			for name := range strings.FieldsFuncSeq(rest[:end], func(r rune) bool { return r == '|' }) {
				found = append(found, pattern{n, list, name, true})
			}
			return found
		}
	}
	return nil
}

// concernsAccess reports whether a list of paths belongs to something that checks access, and not to logging or locales.
func (s *source) concernsAccess(entry *syntax.Node, list string) bool {
	statement := statementOf(entry)
	if !statement.Is(syntax.Assign) {
		words := slices.DeleteFunc(wordsIn(statement), func(word string) bool { return slices.Contains(naming.Words(entry.Value), word) })
		return classify(words).has(accessWord|sessionWord) && (strings.HasPrefix(entry.Value, "/") || classify(words).has(chain|interceptor)) ||
			entry.Enclosing(syntax.Call).Receiver().Name() == "ignoring"
	}
	if list != "matcher" {
		return strings.HasPrefix(entry.Value, "/")
	}
	for name := range s.facts.Root.Walk() {
		if name.Is(syntax.Identifier, syntax.String) && !statement.Contains(name.Span) && classOf(name.Value).has(accessWord|sessionWord) {
			return true
		}
	}
	return false
}
