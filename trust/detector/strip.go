package detector

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// unstripped finds a field that was kept out of what callers get, and no longer is.
func (d *detection) unstripped(p *pair) []loss {
	if p.old.source.view {
		return nil
	}
	for n := range p.removedNodes() {
		field, holder := strippedBy(n)
		if field == "" || !isSecretField(field) && !p.old.onlyForOthers(n) {
			continue
		}
		isGone := holder != "" && p.now.occurrences(holder) == 0 && (!p.old.isFunction() || len(p.now.bindings) < len(p.old.bindings))
		if isGone || p.now.strips(field) >= p.old.strips(field) || p.gainsCheck() || !p.removesOnly() {
			continue
		}
		if !slices.ContainsFunc(d.pairs[:min(len(d.pairs), maxWeighed)], func(q *pair) bool { return q.now.strips(field) > q.old.strips(field) }) {
			return []loss{{old: p.old.note(stripForm, n, "hidden "+field), fate: removed}}
		}
	}
	return nil
}

func isSecretField(name string) bool {
	words := naming.Words(name)
	return classify(words[max(0, len(words)-2):]).has(credential | personal)
}

// onlyForOthers reports whether n runs on a condition of who asks.
func (u *unit) onlyForOthers(n *syntax.Node) bool {
	condition := n.Enclosing(syntax.If).Child(syntax.Condition)
	return slices.Concat(u.terms(condition, true)...).surest().evidence >= strong
}

func (u *unit) strips(field string) (count int) {
	if u == nil || !strings.Contains(u.node.Text(), field) {
		return 0
	}
	for n := range u.walk() {
		if name, _ := strippedBy(n); name == field {
			count++
		}
	}
	return count
}

// strippedBy returns the field that n takes out of an object, and a name that is there as long as that object is.
func strippedBy(n *syntax.Node) (field, holder string) {
	switch n.Kind {
	case syntax.String:
		return strippedByName(n)
	case syntax.Member, syntax.Index:
		if isDeleted(n) {
			return fieldOf(n), chainRoot(n).Name()
		}
	case syntax.Decorator:
		if naming.Among(n.Name(), hidingMarkers) {
			field = n.Parent.Name() + n.Parent.Child(syntax.Left).Name()
			return field, field
		}
	case syntax.Pair:
		value := n.Child(syntax.Value)
		isOff := value.Is(syntax.Null) && value.Value == "undefined" || value.Value == "false" && n.Enclosing(syntax.Pair).Name() == "select"
		if isOff || value.Value == "true" && classOf(n.Enclosing(syntax.Pair).Name()).has(hiding) || isLeftOutOfRest(n) {
			return n.Name(), ""
		}
	}
	return "", ""
}

// strippedByName reads a field's name in a list of those to leave out, or a tag that hides its field.
func strippedByName(n *syntax.Node) (field, holder string) {
	if n.Parent.Form == syntax.Field && strings.Contains(n.Value, `json:"-"`) {
		field = n.Parent.Child(syntax.Name).Name()
		return field, field
	}
	list := n.Enclosing(syntax.Call, syntax.Pair, syntax.Assign, syntax.Block)
	name := list.Name() + list.Child(syntax.Left).Name()
	if n.Role != syntax.NoRole || strings.Contains(n.Value, " ") {
		return "", ""
	}
	if field, isOff := strings.CutPrefix(n.Value, "-"); isOff && name == "select" || verbOf(name).has(hiding) || name == "makeHidden" {
		return field, chainRoot(list.Receiver()).Name()
	}
	return "", ""
}

// isDeleted reports whether a field is deleted, or blanked.
func isDeleted(field *syntax.Node) bool {
	around := field.Parent
	if around.Is(syntax.Assign) && field.Role == syntax.Left {
		value := around.Child(syntax.Right)
		return value.Is(syntax.Null) || value.Is(syntax.String) && value.Value == ""
	}
	return around.Op == "delete" || around.Has("del") || around.Has("unset") || around.Role == syntax.Arguments && around.Parent.Name() == "unset"
}

func fieldOf(n *syntax.Node) string {
	if n.Is(syntax.Index) {
		return n.Child(syntax.Key).Name()
	}
	return n.Name()
}

// isLeftOutOfRest reports whether a key is named only so that the rest goes on without it, as in {password, ...safe} = user.
func isLeftOutOfRest(key *syntax.Node) bool {
	pattern := key.Parent
	return pattern.Is(syntax.Map) && pattern.Role == syntax.Left && pattern.Children[len(pattern.Children)-1].Has("...")
}
