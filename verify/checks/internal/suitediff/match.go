package suitediff

import (
	"slices"
	"strconv"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A pair is one unit before and after the change. One side may be nil.
type pair struct {
	old, new *suite.Unit
	// lost and gained are the assertions that only one side has, and likewise the rows.
	lost, gained         []*suite.Assertion
	lostRows, gainedRows []suite.Row
	// rewritten are the old statements in which some claim now expects something else.
	rewritten []*syntax.Node
}

// maxCandidates bounds each search for the most alike, which keeps the whole comparison linear.
const maxCandidates = 64

// The shares of their words that two tests have in common, if one became the other.
const (
	closeLikeness = 0.7
	looseLikeness = 0.35
	titleLikeness = 0.25
)

// match pairs each old unit with what it became: by name, then by content, then by likeness.
func (c *comparison) match() []*pair {
	var pairs []*pair
	var fresh []*suite.Unit
	for _, f := range c.old {
		for _, u := range f.Units {
			pairs = append(pairs, &pair{old: u})
		}
	}
	for _, f := range c.new {
		fresh = append(fresh, f.Units...)
	}
	file := func(u *suite.Unit) string { return c.changed[u.File.Facts].Path }
	for _, key := range []func(*suite.Unit) string{
		func(u *suite.Unit) string { return file(u) + "\x00" + u.ID + "\x00" + content(u) },
		func(u *suite.Unit) string { return file(u) + "\x00" + u.ID },
		func(u *suite.Unit) string { return u.Name + "\x00" + content(u) },
		content,
		func(u *suite.Unit) string { return file(u) + "\x00" + u.Name },
		func(u *suite.Unit) string { return u.ID },
	} {
		fresh = matchBy(pairs, fresh, key)
	}
	for _, u := range c.matchInPlace(pairs, c.matchAlike(pairs, fresh)) {
		pairs = append(pairs, &pair{new: u})
	}
	for _, p := range pairs {
		p.subtract()
	}
	return pairs
}

func content(u *suite.Unit) string {
	if u.Kind == suite.Rest {
		return u.File.Path
	}
	return strconv.FormatUint(u.File.Summarize(u.Body).Written, 16)
}

// matchBy pairs units of one kind that have equal keys, and returns the new units left over.
func matchBy(pairs []*pair, fresh []*suite.Unit, key func(*suite.Unit) string) []*suite.Unit {
	type slot struct {
		kind suite.UnitKind
		key  string
	}
	waiting, taken := map[slot][]*suite.Unit{}, map[*suite.Unit]bool{}
	for _, u := range fresh {
		s := slot{u.Kind, key(u)}
		waiting[s] = append(waiting[s], u)
	}
	for _, p := range pairs {
		if p.new != nil {
			continue
		}
		if s := (slot{p.old.Kind, key(p.old)}); s.key != "" && len(waiting[s]) > 0 {
			p.new, waiting[s] = waiting[s][0], waiting[s][1:]
			taken[p.new] = true
		}
	}
	return slices.DeleteFunc(fresh, func(u *suite.Unit) bool { return taken[u] })
}

// matchAlike pairs tests that were both renamed and edited. It looks in the test's own file, or if that is gone in all.
func (c *comparison) matchAlike(pairs []*pair, fresh []*suite.Unit) []*suite.Unit {
	byFile, taken := map[*suite.File][]*suite.Unit{}, map[*suite.Unit]bool{}
	vocabularies := map[*suite.Unit]set{}
	for _, u := range fresh {
		if u.Kind == suite.Test {
			byFile[u.File], byFile[nil] = append(byFile[u.File], u), append(byFile[nil], u)
			vocabularies[u] = vocabulary(u)
		}
	}
	for _, threshold := range []float64{closeLikeness, looseLikeness} {
		for _, p := range pairs {
			if p.new != nil || p.old.Kind != suite.Test {
				continue
			}
			home := c.heads[c.changed[p.old.File.Facts]]
			if len(byFile[home]) == 0 && threshold == closeLikeness {
				home = nil
			}
			for len(byFile[home]) > 0 && taken[byFile[home][0]] {
				byFile[home] = byFile[home][1:]
			}
			words, best := vocabulary(p.old), threshold
			for _, u := range byFile[home][:min(len(byFile[home]), maxCandidates)] {
				score := words.likeness(vocabularies[u])
				if score <= best && threshold == looseLikeness && keepsAllValues(p.old, u) {
					score += looseLikeness
				}
				if !taken[u] && score > best && isSameCase(p.old, u) {
					p.new, best = u, score
				}
			}
			if p.new != nil {
				taken[p.new] = true
			}
		}
	}
	return slices.DeleteFunc(fresh, func(u *suite.Unit) bool { return taken[u] })
}

// matchInPlace pairs a test with one of a like title that begins on the very line where it did.
func (c *comparison) matchInPlace(pairs []*pair, fresh []*suite.Unit) []*suite.Unit {
	type start struct {
		file *verify.File
		line int
	}
	tests := map[start]*suite.Unit{}
	for _, u := range fresh {
		if u.Kind == suite.Test {
			tests[start{c.changed[u.File.Facts], u.Node.Line}] = u
		}
	}
	taken := map[*suite.Unit]bool{}
	for _, p := range pairs {
		if p.new != nil || p.old.Kind != suite.Test {
			continue
		}
		f := c.changed[p.old.File.Facts]
		if u := tests[start{f, f.NewLine(p.old.Node.Line)}]; u != nil && !taken[u] && title(p.old).likeness(title(u)) >= titleLikeness {
			p.new, taken[u] = u, true
		}
	}
	return slices.DeleteFunc(fresh, func(u *suite.Unit) bool { return taken[u] })
}

func title(u *suite.Unit) set {
	words := setOf(naming.Words(u.Name))
	for _, filler := range []string{"test", "should", "it", "is", "the", "a"} {
		delete(words, filler)
	}
	return words
}

// keepsAllValues reports whether a test, with its table, has every value and kind of claim that an old one had.
func keepsAllValues(old, now *suite.Unit) bool {
	values := old.File.Summarize(old.Body).Literals
	return len(values) > 1 && len(now.Rows) > 0 && setOf(now.File.Summarize(now.Node).Literals).hasAll(values) &&
		!slices.ContainsFunc(limited(old.Assertions), func(was *suite.Assertion) bool {
			return !slices.ContainsFunc(limited(now.Assertions), func(a *suite.Assertion) bool { return a.Relation == was.Relation })
		})
}

// isSameCase tells a test that was reworded from another case that took its place.
func isSameCase(old, now *suite.Unit) bool {
	if title(old).likeness(title(now)) >= titleLikeness || len(old.Assertions) == 0 {
		return true
	}
	inputs := setOf(now.File.Summarize(now.Node).Literals)
	return slices.ContainsFunc(limited(old.Assertions), func(a *suite.Assertion) bool { return inputs.hasAll(a.Subject.Literals) })
}

func vocabulary(u *suite.Unit) set {
	body := u.File.Summarize(u.Body)
	return setOf(body.Names, body.Literals, naming.Words(u.Name))
}

func (p *pair) subtract() {
	var before, after suite.Unit
	if p.old != nil {
		before = *p.old
	}
	if p.new != nil {
		after = *p.new
	}
	// A claim that is muted, guarded, looser or of another matcher differs, so that it is judged.
	key := func(a *suite.Assertion) claimKey {
		return claimKey{a.Key(), a.Matcher, strconv.FormatFloat(a.Slack, 'g', -1, 64), a.Muted != "", len(a.Guards) > 0 || a.Filter != nil}
	}
	p.lost, p.gained = difference(before.Assertions, after.Assertions, key), difference(after.Assertions, before.Assertions, key)
	p.lost = slices.DeleteFunc(p.lost, func(a *suite.Assertion) bool { return a.Muted != "" })
	rowKey := func(r suite.Row) uint64 { return r.Deep }
	p.lostRows, p.gainedRows = difference(before.Rows, after.Rows, rowKey), difference(after.Rows, before.Rows, rowKey)
}

type claimKey struct {
	claim          uint64
	matcher, slack string
	muted, guarded bool
}
