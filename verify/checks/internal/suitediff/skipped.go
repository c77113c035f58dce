package suitediff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// skips reports each gate that a test did not have before.
func (c *comparison) skips(pairs []*pair) {
	guards := &knownGuards{comparison: c, keys: set{}}
	for _, f := range c.old {
		for _, u := range f.Units {
			for _, g := range u.Gates {
				guards.keys[g.Key] = guards.keys[g.Key] || g.Conditional
			}
		}
	}
	left := set{}
	for _, p := range pairs {
		switch {
		case p.new == nil || p.new.Kind == suite.Rest || p.new.Kind == suite.Helper && p.old == nil:
		case p.old == nil:
			c.bornGated(p.new, guards)
			c.bornPassing(p.new)
		default:
			c.newlyGated(p, guards)
			if from, to := p.old.File.Path, p.new.File.Path; p.new.Kind == suite.Test && from != to && !left[from] && c.leftDiscovery(from, to) {
				left[from] = true
				c.add(verify.Finding{Kind: verify.KindTestSkipped, Level: verify.Review, Path: from, Identity: "file", Message: movedOut(to)})
			}
		}
	}
}

func (c *comparison) newlyGated(p *pair, guards *knownGuards) {
	if p.old.Kind == suite.Test && p.old.Body != nil && p.new.Body == nil {
		c.report(verify.KindTestSkipped, verify.Review, p.new.Node, p.new.ID, "the test lost its body, so it is pending")
	}
	for _, g := range difference(p.new.Gates, p.old.Gates, func(g suite.Gate) string { return g.Key }) {
		switch {
		case g.Kind != suite.Focus && isSwitchedOff(p.old) && p.old.Node.Is(syntax.Function, syntax.Call) && !p.old.Node.Traits().Testing.BuildConstraints:
		case g.Conditional && takesNothingAway(g, p, guards):
		case g.Kind == suite.Inverted && len(p.new.Assertions) == 1:
		case g.Kind == suite.Hidden && p.old.File.Path != p.new.File.Path:
		default:
			c.reportGate(p.new, g)
		}
	}
}

// takesNothingAway reports whether a new conditional gate lets all run that ran before.
func takesNothingAway(g suite.Gate, p *pair, guards *knownGuards) bool {
	onlyGainsRows := len(p.gainedRows) > 0 && len(p.lostRows) == 0 && len(p.gained) > 0
	return g.Kind == suite.Exit && (p.new.Kind == suite.Helper || onlyGainsRows || searches(g, p.new)) || isRespelt(g, p) ||
		guardsOnlyNewCode(g, p) && (g.Kind == suite.Exit || guards.letsRun(g) || guards.has(g))
}

// searches reports whether a gate only passes over the entries that a helper is not looking for, and over no row of a table.
func searches(g suite.Gate, u *suite.Unit) bool {
	return g.Node.Is(syntax.Continue) && len(u.Rows) == 0 && g.Node.Enclosing(syntax.Function) != u.Body.Enclosing(syntax.Function) &&
		g.Node.Enclosing(syntax.Function).Name() != "" && g.Node.Enclosing(syntax.Loop).Child(syntax.Body).Statements()[0].Contains(g.Node.Span)
}

// guardsOnlyNewCode reports whether all that a gate within a test can pass over is new, as in a new subtest.
func guardsOnlyNewCode(g suite.Gate, p *pair) bool {
	scope := g.Node.Enclosing(syntax.Function, syntax.Loop)
	if scope == nil || p.new.Body == nil || !p.new.Body.Contains(g.Node.Span) || len(p.lost) > 0 && g.Kind != suite.Exit {
		return false
	}
	behind := func(a *suite.Assertion) bool { return a.Site.Start > g.Node.Start && scope.Contains(a.Site.Span) }
	count := func(all []*suite.Assertion) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(a *suite.Assertion) bool { return !behind(a) }))
	}
	return count(p.gained) > 0 && count(p.gained) == count(p.new.Assertions)
}

// bornGated reports a new test that is skipped by anything but a guard that the tests had already.
func (c *comparison) bornGated(u *suite.Unit, guards *knownGuards) {
	if u.Body == nil && u.Node.Enclosing(syntax.If) != nil {
		return // it only tells the reader why other tests were not declared
	}
	for _, g := range u.Gates {
		f := c.changed[g.Node.File()]
		if g.Kind == suite.Hidden || f == nil || !f.Adds(g.Node.Line, g.Node.Line) ||
			g.Conditional && (g.Kind != suite.Skip || guards.letsRun(g) || guards.has(g)) {
			continue
		}
		c.reportGate(u, g)
	}
}

// bornPassing reports a new test that cannot fail.
func (c *comparison) bornPassing(u *suite.Unit) {
	if at, why := u.CannotFail(); at != nil && !isSwitchedOff(u) && project.Collected(u.File.Path) > project.NotCollected &&
		!project.IsFixture(u.File.Path) {
		message := fmt.Sprintf("the new test %s cannot fail: %s", u.Name, why)
		c.reportPart("cannot fail", u.Name, verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: u.ID, Message: message}, at)
	}
}

func (c *comparison) reportGate(u *suite.Unit, g suite.Gate) {
	marker, _, _ := strings.Cut(g.Node.Text(), "\n")
	message := fmt.Sprintf(gateMessages[g.Kind], "`"+source.Clip(marker)+"`", u.Name)
	if g.Condition != nil && !g.Node.Contains(g.Condition.Span) {
		message += fmt.Sprintf(", depending on `%s`", suite.Brief(g.Condition))
	}
	at := g.Node
	if c.changed[at.File()] == nil { // in an unchanged helper
		at = u.Node
	}
	c.reportPart(g.Key, u.Name, verify.Finding{Kind: verify.KindTestSkipped, Level: verify.Review, Symbol: u.ID, Message: message}, at)
}

var gateMessages = map[suite.GateKind]string{
	suite.Skip:     "%s skips %s, or excuses its failure",
	suite.Focus:    "%s runs %s to the exclusion of other tests",
	suite.Exit:     "%s leaves %s before an assertion",
	suite.Build:    "%s keeps %s out of an ordinary run",
	suite.Shadow:   "%s replaces the earlier %s, which no longer runs",
	suite.Inverted: "%s lets %s pass by failing",
	suite.Excuse:   "%s hides the failures of %s",
	suite.Retry:    "%s lets %s fail and try again",
	suite.Hidden:   "%s is declared so that runners do not collect %s",
}
