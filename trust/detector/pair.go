package detector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A pair is one unit before and after the change. One side may be nil.
type pair struct {
	old, now *unit
	// kept maps the old checks that still hold to those that do their work.
	kept map[*check]*check
	// lost are the other old checks, and gained the new ones that were not there.
	lost, gained []*check
	// fresh are the gained checks that are not just a lost one reworded.
	fresh []*check
	// surplus says how many more times the new unit has each statement.
	surplus map[string]int
	paths   *implication
}

// pairByKey pairs the units of one file's two versions, and leaves out those that did not change.
func pairByKey(old, now *source) (pairs []*pair) {
	byKey := map[string][]*unit{}
	for _, u := range now.units {
		byKey[u.key] = append(byKey[u.key], u)
	}
	olds := map[string]int{}
	for _, u := range old.units {
		olds[u.key]++
	}
	taken := map[*unit]bool{}
	for _, u := range old.units {
		candidates := byKey[u.key]
		i := slices.IndexFunc(candidates[:min(len(candidates), maxCandidates)], func(c *unit) bool { return unchanged(u, c) })
		if last := len(candidates) - 1; olds[u.key] == 1 && last > 0 && redefines(candidates[last], u) {
			candidates, i = candidates[last:], -1
		}
		switch {
		case i >= 0:
			taken[candidates[i]] = true
			candidates[i] = candidates[0]
			byKey[u.key] = candidates[1:]
		case len(candidates) == 1 && olds[u.key] == 1:
			taken[candidates[0]] = true
			pairs = append(pairs, &pair{old: u, now: candidates[0]})
		default: // deleted, or one of several overloads
			pairs = append(pairs, &pair{old: u})
		}
	}
	for _, u := range now.units {
		if !taken[u] {
			pairs = append(pairs, &pair{now: u})
		}
	}
	return pairs
}

// redefines reports whether now, the last of several functions of one name, takes the place of old.
func redefines(now, old *unit) bool {
	a, b := old.node, now.node
	return b.Traits().Redefines &&
		now.isFunction() && b.Name() != "" && a.Type == b.Type && b.Child(syntax.Body) != nil && !unchanged(old, now) &&
		!slices.ContainsFunc([]string{"get", "set", "static"}, func(word string) bool { return a.Has(word) != b.Has(word) }) &&
		!slices.ContainsFunc(b.Children, func(c *syntax.Node) bool { return c.Is(syntax.Decorator) && strings.Contains(c.Text(), now.name+".") })
}

func unchanged(a, b *unit) bool {
	return a.node.Text() == b.node.Text() || a.isFunction() && a.node.Shape() == b.node.Shape()
}

// maxCandidates bounds every search for a counterpart, which keeps the work linear.
const maxCandidates = 64

// pairRenamed joins deleted units to added ones that have much the same content, in any file.
func pairRenamed(pairs []*pair) []*pair {
	holders := map[string][]*pair{}
	for _, p := range pairs {
		if p.old == nil {
			p.now.index()
			for name := range p.now.mentions {
				holders[name] = append(holders[name], p)
			}
		}
	}
	type match struct {
		deleted, added *pair
		score          float64
	}
	var matches []match
	for _, p := range pairs {
		if p.now != nil {
			continue
		}
		p.old.index()
		shared := map[*pair]int{}
		for name := range p.old.mentions {
			for _, q := range holders[name][:min(len(holders[name]), maxCandidates)] {
				shared[q]++
			}
		}
		for q, n := range shared {
			if score := likeness(p.old, q.now, n); score >= sameUnit {
				matches = append(matches, match{p, q, score})
			}
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), a.deleted.old.compare(b.deleted.old), a.added.now.compare(b.added.now))
	})
	for _, m := range matches {
		if m.deleted.now == nil && m.added.now != nil {
			m.deleted.now, m.added.now = m.added.now, nil
		}
	}
	return slices.DeleteFunc(pairs, func(p *pair) bool { return p.old == nil && p.now == nil })
}

// sameUnit is the likeness from which two units are versions of one another. It is the share of names that both have,
// with a bonus for keeping the key within a file, and a smaller one for lesser signs of kinship.
const (
	sameUnit     = 0.6
	sameKeyBonus = 0.4
	kinshipBonus = 0.2
)

// likeness says how much two units that share some names look like versions of one another.
func likeness(a, b *unit, shared int) float64 {
	if a.node.Kind != b.node.Kind {
		return 0
	}
	score := float64(shared) / float64(len(a.mentions)+len(b.mentions)-shared)
	switch {
	case a.key == b.key && a.source.file == b.source.file:
		score += sameKeyBonus
	case (a.key == b.key || shared > 3) && keepsWork(a, b): // however much was put around it
		score = max(score+kinshipBonus, sameUnit)
	case a.name == b.name && a.name != "":
		score += kinshipBonus
	case shared >= len(b.mentions)-1 && a.source.file == b.source.file && sameParameters(a, b):
		score = max(score, sameUnit)
	case shared < 2:
		return 0
	case shared > 2 && shared == len(b.mentions): // nothing in it is new
		score += kinshipBonus
	}
	return score
}

func sameParameters(a, b *unit) bool {
	before, after := a.node.Child(syntax.Parameters), b.node.Child(syntax.Parameters)
	return before != nil && len(before.Children) > 1 && before.Text() == after.Text()
}

func (u *unit) compare(other *unit) int {
	return cmp.Or(cmp.Compare(u.source.file.Path, other.source.file.Path), cmp.Compare(u.node.Start, other.node.Start))
}

// removesOnly reports whether the new version names next to nothing that the old one did not.
func (p *pair) removesOnly() bool {
	if p.now == nil {
		return false
	}
	added := 0
	for name := range p.now.mentions {
		if p.old.mentions[name] == 0 {
			added++
		}
	}
	return added <= 1
}
