package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// The share of their words that two checks have in common, if they are on one topic, ask much the same, or are one check reworded.
const (
	related  = 0.4
	similar  = 0.5
	reworded = 0.6
)

// What a successor's fit gains for being a sure check, and for being one at all.
const (
	sureBonus     = 0.3
	doubtfulBonus = 0.01
)

// stemBytes is how much of two words has to agree, as of "authorize" and "authority".
const stemBytes = 5

// replacement looks among the unit's new checks for one that stands where old stood, and compares them.
func (d *detection) replacement(p *pair, old *check) (*check, fate) {
	candidates := p.candidates(old)
	if old.form == filterForm {
		return nil, p.refiltered(old, candidates)
	}
	for _, now := range candidates {
		if f := logicalChange(old, now); f != unharmed {
			return now, f
		}
	}
	var best *check
	bestScore := 0.0
	for _, now := range candidates {
		if score := p.fit(old, now); score > bestScore {
			best, bestScore = now, score
		}
	}
	switch {
	case best == nil, best.form == callForm && d.isHollow(best.refuses[0].head, maxHollowDepth):
		return nil, removed
	case !best.subject.isWhole() && best.subject != old.subject:
		return best, loosened
	}
	return best, d.compareChecks(p, old, best)
}

// candidates lists the new checks that protect what old protected.
func (p *pair) candidates(old *check) []*check {
	var found []*check
	for _, now := range p.gained {
		limited := old.subject.isWhole() && old.form == attachedForm && len(now.refuses) > 0 && old.refuses[0].alike(now.refuses[0])
		if len(now.refuses) > 0 && now.form != exemptionForm && (now.subject == old.subject || now.subject.isWhole() || limited) {
			if found = append(found, now); len(found) == maxCandidates {
				break
			}
		}
	}
	return found
}

// logicalChange compares two checks that are made of the same conditions.
func logicalChange(old, now *check) fate {
	dropped, added := old.refuses.beyond(now.refuses, literal.same), now.refuses.beyond(old.refuses, literal.same)
	opposite := func(a, b literal) bool { return a.key == b.key && a.negated != b.negated }
	switch {
	case old.subject != now.subject:
		return unharmed
	case len(dropped) > 0 && len(dropped) == len(added) && len(dropped.beyond(added, opposite)) == 0:
		if old.form == guardForm && now.form != verdictForm && exits(now.refusal) || old.form == now.form {
			return negated
		}
	case len(dropped) == 0 && len(added) > 0:
		if slices.ContainsFunc(added.beyond(old.assumed(), literal.same), func(l literal) bool { return !l.shields(old.refuses) }) {
			return loosened
		}
	}
	return unharmed
}

// shields reports whether l only makes sure that something which t looks into is there. A missing tenant or secret is a way in.
func (l literal) shields(t term) bool {
	if l.negated || !l.node.Is(syntax.Identifier, syntax.Member, syntax.Index) || classify(l.words[max(0, len(l.words)-1):]).has(tenantWord|credential) {
		return false
	}
	return len(without(l.words, t.words())) == 0
}

// fit says how well now would do as the successor of old, from 0 for not at all.
func (p *pair) fit(old, now *check) float64 {
	score := overlap(old.words, now.words)
	switch {
	case p.hasBetterClaim(old, now, score), isTooWeak(old, now, score):
		return 0
	case now.sure() && (now.form != filterForm || score > 0 || sharesTopic(old, now)):
		return score + sureBonus
	case score >= related, now.evidence >= likely && (sharesTopic(old, now) || old.validates):
		return score + doubtfulBonus
	case old.refusal != nil && now.refusal != nil && refusalOf(old.refusal) >= likely && old.refusal.Shape() == now.refusal.Shape():
		return score + doubtfulBonus
	}
	return 0
}

// hasBetterClaim reports whether now differs only a little from another lost check, and so is that one's successor.
func (p *pair) hasBetterClaim(old, now *check, score float64) bool {
	return slices.ContainsFunc(p.lost[:min(len(p.lost), maxCandidates)], func(other *check) bool {
		rival := overlap(other.words, now.words)
		return other != old && other.subject == old.subject && rival >= similar && rival > score
	})
}

// isTooWeak reports whether now is an answer that nothing acts on, or a loose condition where a plain denial stood.
func isTooWeak(old, now *check, score float64) bool {
	return !now.stops && old.stops && now.form == verdictForm ||
		now.form == gateForm && refusalOf(old.refusal) == certain && score < similar && !now.refuses.surest().class.has(certainWord)
}

// sharesTopic reports whether two checks have a word of access in common.
func sharesTopic(a, b *check) bool {
	return slices.ContainsFunc(a.words, func(word string) bool {
		return vocabulary()[word].has(accessWord) && slices.ContainsFunc(b.words, func(other string) bool { return stem(word) == stem(other) })
	})
}

func stem(word string) string { return word[:min(len(word), stemBytes)] }

// compareChecks judges a check that was exchanged for another.
func (d *detection) compareChecks(p *pair, old, now *check) fate {
	dropped, added := old.refuses.beyond(now.refuses, literal.same), now.refuses.beyond(old.refuses, literal.same)
	oldWords, newWords := dropped.words(), added.words()
	gone, come := without(oldWords, newWords), without(newWords, oldWords)
	was, is := rank(gone), rank(come)
	if len(gone) == 0 && old.form == attachedForm {
		was = rank(oldWords) // a right was added to a list of which one is enough
	}
	isComparable := old.form == now.form && !old.validates
	switch {
	case len(dropped) == 0 || len(added.beyond(dropped, now.unit.holdsValueOf)) == 0:
		return unharmed
	case isComparable && turnsToClient(old, now, dropped, added):
		return clientAsked
	case d.renamed(dropped.surest().head):
		return unharmed
	case asksLess(old, now, gone, was, is):
		return lowered
	case is > was || d.isNew(added.surest().head):
		return unharmed
	case len(added) > len(dropped) && old.form == now.form && len(dropped.beyond(added, literal.alike)) == 0:
		return loosened
	case isComparable && asksOtherwise(old, dropped, added) && p.onlyChecksChanged():
		return altered
	}
	return unharmed
}

// turnsToClient reports whether a check's new conditions take from the request what the old ones did not.
func turnsToClient(old, now *check, dropped, added term) bool {
	return len(dropped) == len(added) && now.unit.asksClient(added) && !old.unit.asksClient(dropped)
}

// asksLess reports whether now, of rank is, asks for a weaker right than old, of rank was, or only for a login.
func asksLess(old, now *check, gone []string, was, is int) bool {
	return is > 0 && is < was || now.onlySignsIn() && !old.onlySignsIn() && (was > is || classify(gone).has(certainWord))
}

// holdsValueOf reports whether a is a variable that holds what b asks.
func (u *unit) holdsValueOf(a, b literal) bool {
	value := u.valueOf(a.node)
	return value != nil && a.negated == b.negated && u.literal(value).key == b.key
}

// rank is the highest right that the words name, or 0.
func rank(words []string) int {
	highest := 0
	for _, word := range words {
		highest = max(highest, ranks()[word])
	}
	return highest
}

// onlyChecksChanged reports whether the unit does the same work as before, so that its checks were the point of the edit.
func (p *pair) onlyChecksChanged() bool {
	work := func(u *unit, changed []*check) map[string]int {
		counts := map[string]int{}
		seen := map[*syntax.Node]bool{}
		for _, c := range changed {
			for _, n := range append([]*syntax.Node{c.refusal}, c.nodes()...) {
				if n != nil && !seen[n] {
					seen[n] = true
					u.count(n, counts)
				}
			}
		}
		for name, total := range u.mentions {
			counts[name] = total - counts[name]
		}
		return counts
	}
	before, after := work(p.old, p.lost), work(p.now, p.gained)
	differences := 0
	for name, count := range after {
		if count > 0 && before[name] <= 0 {
			differences++
		}
	}
	return differences <= 1
}

// nodes lists where the check's conditions are written.
func (c *check) nodes() []*syntax.Node {
	nodes := make([]*syntax.Node, len(c.refuses))
	for i, l := range c.refuses {
		nodes[i] = l.node
	}
	return nodes
}

// refiltered judges a query that no longer has one of its filters.
func (p *pair) refiltered(old *check, candidates []*check) fate {
	column := old.refuses[0]
	if column.negated && slices.ContainsFunc(candidates, func(now *check) bool {
		return now.form == filterForm && now.refuses[0].key == column.key && !now.refuses[0].negated
	}) && !slices.ContainsFunc(p.now.asking(column.key), func(now *check) bool { return now.form == filterForm && now.refuses[0].same(column) }) {
		return loosened
	}
	for _, now := range candidates {
		if now.sure() || now.form == filterForm || len(without(column.words, now.words)) == 0 {
			return unharmed
		}
	}
	if slices.ContainsFunc(p.now.asking(column.key), func(c *check) bool { return c.form == filterForm }) {
		return removed
	}
	// The owner may now be reached another way, as through a relation.
	for n := range p.now.walk() {
		if n.Is(syntax.Call) && p.now.source.file.Adds(n.Line, n.EndLine) && !p.old.mentioned(n.Name()) && len(without(column.words, wordsIn(n))) == 0 {
			return unharmed
		}
	}
	return removed
}

// asksOtherwise reports whether a rewritten condition lost something that tells who may do what.
func asksOtherwise(old *check, dropped, added term) bool {
	if old.form <= verdictForm && dropped.surest().evidence < likely {
		return false
	}
	gone := without(dropped.words(), added.words())
	if c := classify(gone); c.has(accessWord|tenantWord|hintGrant) || rank(gone) > 0 {
		return true
	}
	sameQuestion := dropped.surest().head == added.surest().head && classOf(dropped.surest().head).has(accessWord)
	return sameQuestion && slices.ContainsFunc(without(dropped.names(), added.names()), func(name string) bool { return name[0] < '0' || name[0] > '9' })
}
