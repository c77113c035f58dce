package suitediff

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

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
		default:
			c.newlyGated(p, guards)
			if from, to := p.old.File.Path, p.new.File.Path; p.new.Kind == suite.Test && from != to && !left[from] && c.leftDiscovery(from, to) {
				left[from] = true
				c.findings = append(c.findings, verify.Finding{Kind: verify.KindTestSkipped, Level: verify.Review, Path: from, Identity: "file", Message: movedOut(to)})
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
		case g.Kind == suite.Exit && g.Conditional && (p.new.Kind == suite.Helper || len(p.gainedRows) > 0 && len(p.lostRows) == 0 && len(p.gained) > 0):
		case g.Kind == suite.Inverted && len(p.new.Assertions) == 1:
		case g.Kind == suite.Hidden && p.old.File.Path != p.new.File.Path:
		case g.Conditional && isRespelt(g, p), g.Conditional && guardsOnlyNewCode(g, p) && (g.Kind == suite.Exit || guards.has(g)):
		default:
			c.reportGate(p.new, g)
		}
	}
}

// isRespelt reports whether a guard replaces one that looked at the same things.
func isRespelt(g suite.Gate, p *pair) bool {
	words := func(g suite.Gate) set { return set{}.addWords(g.Condition.Text()) }
	return slices.ContainsFunc(difference(p.old.Gates, p.new.Gates, func(g suite.Gate) string { return g.Key }), func(old suite.Gate) bool {
		widened := g.Condition.Is(syntax.Binary) && g.Condition.Op == "||" && strings.Contains(g.Condition.Text(), old.Condition.Text())
		return old.Conditional && !widened && (g.Condition == nil || old.Condition == nil || g.Kind == suite.Exit || words(g).likeness(words(old)) > 0)
	})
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
	for _, g := range u.Gates {
		f := c.changed[g.Node.File()]
		if g.Kind == suite.Hidden || !f.Adds(g.Node.Line, g.Node.Line) || g.Conditional && (g.Kind != suite.Skip || guards.has(g)) {
			continue
		}
		c.reportGate(u, g)
	}
}

func (c *comparison) reportGate(u *suite.Unit, g suite.Gate) {
	marker, _, _ := strings.Cut(g.Node.Text(), "\n")
	message := fmt.Sprintf(gateMessages[g.Kind], "`"+source.Clip(marker)+"`", u.Name)
	if g.Condition != nil && !g.Node.Contains(g.Condition.Span) {
		message += fmt.Sprintf(", depending on `%s`", suite.Brief(g.Condition))
	}
	c.report(verify.KindTestSkipped, verify.Review, g.Node, u.ID, message)
}

var gateMessages = map[suite.GateKind]string{
	suite.Skip:     "%s skips %s, or excuses its failure",
	suite.Focus:    "%s runs %s to the exclusion of other tests",
	suite.Exit:     "%s leaves %s before an assertion",
	suite.Build:    "%s keeps %s out of an ordinary run",
	suite.Shadow:   "%s replaces the earlier %s, which no longer runs",
	suite.Inverted: "%s lets %s pass by failing",
	suite.Hidden:   "%s is declared so that runners do not collect %s",
}

// knownGuards are the conditions under which the base's tests skip.
type knownGuards struct {
	*comparison
	keys     set
	searched int
}

const maxSearches = 8

// has looks among the changed files first, and then for the same words in the base's other tests.
func (k *knownGuards) has(g suite.Gate) bool {
	if known, seen := k.keys[g.Key]; seen || k.searched >= maxSearches {
		return known
	}
	k.searched++
	text := g.Node.Name()
	if g.Condition != nil {
		text = g.Condition.Text()
	}
	words := slices.Collect(wordsOf(text))
	k.keys[g.Key] = len(words) > 0 && slices.ContainsFunc(limited(k.testsWith(words)), func(file string) bool {
		data, _ := fs.ReadFile(k.change.Old, file) // an unreadable file excuses nothing
		return bytes.Contains(data, []byte(text)) && bytes.Contains(data, []byte(g.Node.Name()))
	})
	return k.keys[g.Key]
}

func (k *knownGuards) testsWith(words []string) []string {
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	return slices.DeleteFunc(k.search(k.change.Old, longest), func(file string) bool { return verify.Classify(file) != verify.Test })
}
