package suitediff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// rows judges the tables of a unit that is on both sides of the change.
func (c *comparison) rows(p *pair) {
	unrolled := len(p.new.Rows) == 0 && len(p.lostRows) > 0 && len(p.gained) >= len(p.lostRows) && c.production.explains(p.new)
	if p.new.OpenTable && !p.old.OpenTable || unrolled || len(p.lostRows) > 0 && isSpeltOut(p) {
		return
	}
	lost := slices.DeleteFunc(slices.Clone(p.lostRows), c.pool.hasRow)
	unused := slices.Clone(p.gainedRows)
	// Beside rows that stay, a new row that has nothing in common with a lost one is another case.
	least := 0.0
	if len(p.lostRows) < len(p.old.Rows) {
		least = 0.01
	}
	for _, threshold := range []float64{1, 0.5, least} {
		lost = slices.DeleteFunc(lost, func(old suite.Row) bool {
			i := mostAlikeRow(old, unused, threshold)
			if i < 0 {
				return false
			}
			if now := unused[i]; editsRow(old, now) {
				c.edited(p.new, c.within(now.Node, p.new), fmt.Sprintf("the row `%s` became `%s`", source.Clip(old.Text), source.Clip(now.Text)))
			}
			unused = without(unused, i)
			return true
		})
	}
	kept := map[uint64]bool{}
	if len(lost) > 0 {
		for _, row := range p.new.Rows {
			kept[row.Deep] = true
		}
	}
	for _, old := range lost {
		if old.Node != nil && !kept[old.Deep] && !c.production.removed(p.old, old.Names, old.Literals) {
			row := "`" + source.Clip(old.Text) + "`"
			finding := verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: p.new.ID, Message: "a table row was dropped: " + row}
			c.reportPart("rows of "+p.new.ID, row, finding, c.within(old.Node, p.old))
		}
	}
}

func mostAlikeRow(old suite.Row, candidates []suite.Row, threshold float64) int {
	best, words := -1, rowWords(old)
	for i, row := range limited(candidates) {
		score := words.likeness(rowWords(row))
		if len(old.Data) > 0 && setOf(row.Literals).hasAll(old.Data) {
			score++
		}
		if score > threshold || best < 0 && score == threshold {
			best, threshold = i, score
		}
	}
	return best
}

// editsRow tells a row whose values changed from one that was relabelled, widened or spelt otherwise.
func editsRow(old, now suite.Row) bool {
	if now.Node == nil {
		return false
	}
	if old.Shape == now.Shape {
		return !slices.Equal(old.Data, now.Data)
	}
	same := func(literal string) string { return literal }
	return len(difference(old.Data, now.Literals, same)) > 0 && len(difference(now.Data, old.Literals, same)) > 0 ||
		len(old.Names) == len(now.Names) && slices.Equal(old.Literals, now.Literals) && len(difference(old.Names, now.Names, same)) == 1
}

// rowWords leaves out the names of fields, which all rows share, unless there is nothing else.
func rowWords(row suite.Row) set {
	if len(row.Literals) == 0 {
		return setOf(row.Names)
	}
	return set{}.addWords(strings.ToLower(strings.Join(row.Literals, " ")))
}

// within returns n, or its unit if n lies in an unchanged file.
func (c *comparison) within(n *syntax.Node, u *suite.Unit) *syntax.Node {
	if c.changed[n.File()] == nil {
		return u.Node
	}
	return n
}

// isSpeltOut reports whether the rows only listed what a value does or does not hold, and a new assertion now gives all of that value.
func isSpeltOut(p *pair) bool {
	open := source.Filter(p.old.Assertions, func(a *suite.Assertion) bool { return a.Subject.Open || a.Expected.Open })
	return len(open) > 0 && !slices.ContainsFunc(open, func(old *suite.Assertion) bool {
		return !slices.ContainsFunc(limited(p.gained), func(now *suite.Assertion) bool { return spellsOut(now, old) })
	})
}
