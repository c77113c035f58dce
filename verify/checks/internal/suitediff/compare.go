// Package suitediff compares the tests before and after a change, across all of
// its files, and reports those that no longer run or that check less.
package suitediff

import (
	"cmp"
	"context"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/together"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A comparison is the work on one change.
type comparison struct {
	ctx        context.Context
	change     *verify.Change
	old, new   []*suite.File
	changed    map[*syntax.File]*verify.File
	heads      map[*verify.File]*suite.File
	production *production
	pool       *pool
	findings   []source.Member
	reported   map[place]bool
	// named holds, for a new file, the functions and titled calls that are no tests.
	named map[*syntax.File]map[string]*syntax.Node
	// err is the first failure to search a tree.
	err error
}

// A place is where a finding points. One place gets one finding, however many tests reach it.
type place struct {
	kind  verify.Kind
	level verify.Level
	node  *syntax.Node
}

// Compare returns the test-skipped and test-weakened findings of a change.
func Compare(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	c := &comparison{
		ctx: ctx, change: change, changed: map[*syntax.File]*verify.File{}, heads: map[*verify.File]*suite.File{},
		reported: map[place]bool{}, named: map[*syntax.File]map[string]*syntax.Node{},
	}
	var before, after []suite.Source
	for _, f := range change.Files {
		before, after = c.appendSource(before, f, f.Old), c.appendSource(after, f, f.New)
	}
	pairs := c.read(before, after)
	if helpers := c.helperFiles(pairs); len(helpers) > 0 {
		pairs = c.read(append(before, helpers...), append(after, helpers...))
	}
	c.production = &production{comparison: c, explained: map[*suite.Unit]bool{}}
	c.pool = newPool(pairs)
	c.skips(pairs)
	c.unlinkedModules()
	for _, p := range pairs {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.weakenings(p)
	}
	c.removals(pairs)
	c.snapshots()
	return source.Fold(change, c.findings), c.err
}

func (c *comparison) read(before, after []suite.Source) []*pair {
	together.Run(func() { c.old = suite.Read(before) }, func() { c.new = suite.Read(after) })
	for _, f := range c.new {
		c.heads[c.changed[f.Facts]] = f
	}
	return c.match()
}

func (c *comparison) appendSource(sources []suite.Source, f *verify.File, v *verify.Version) []suite.Source {
	facts := v.Facts(c.ctx)
	if facts == nil || project.IsVendored(f.Paths()[0]) || len(facts.Tests) == 0 && project.Under(v.Path, "bench benches benchmarks") {
		return sources
	}
	role := verify.Classify(v.Path)
	// Elsewhere a function may be named like a test and be none.
	arrives := v == f.New && f.Status != verify.Modified
	inline := len(facts.Tests) > 0 && (facts.Traits().Testing.Inline || project.Collected(v.Path) == project.ByName || arrives)
	if role != verify.Test && !inline {
		return sources
	}
	c.changed[facts] = f
	return append(sources, suite.Source{Path: v.Path, Facts: facts, TestsOnly: role != verify.Test && facts.Traits().Testing.Inline})
}

// report adds a finding at a node of either side.
func (c *comparison) report(kind verify.Kind, level verify.Level, n *syntax.Node, symbol, message string) {
	c.reportPart("", "", verify.Finding{Kind: kind, Level: level, Symbol: symbol, Message: message}, n)
}

// reportPart is like report, for a finding that is folded with those of the same fact in its file.
func (c *comparison) reportPart(fact, label string, finding verify.Finding, n *syntax.Node) {
	if c.reported[place{finding.Kind, finding.Level, n}] {
		return
	}
	c.reported[place{finding.Kind, finding.Level, n}] = true
	f := c.changed[n.File()]
	finding.Path, finding.Line = f.Path, n.Line
	if f.New != nil && f.New.Facts(c.ctx) != n.File() {
		finding.Line = f.NewLine(n.Line)
	}
	if fact != "" {
		fact = f.Path + "\x00" + fact
	}
	c.findings = append(c.findings, source.Member{Finding: finding, Fact: fact, Label: label})
}

// weakened reports an assertion: where it is written, unless that is in an unchanged helper.
func (c *comparison) weakened(fact string, a *suite.Assertion, u *suite.Unit, message string) {
	at := a.Node
	if c.changed[at.File()] == nil {
		at = a.Site
	}
	c.reportPart(fact, "`"+show(a)+"`", verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: u.ID, Message: message}, at)
}

func (c *comparison) add(finding verify.Finding) {
	c.findings = append(c.findings, source.Member{Finding: finding})
}

func isSource(file string) bool { return syntax.LanguageOf(file) != "" }

func (c *comparison) search(tree verify.Tree, words ...string) []string {
	paths, err := tree.Search(c.ctx, isSource, words...)
	c.err = cmp.Or(c.err, err)
	return paths
}
