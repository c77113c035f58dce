// Package suitediff compares the tests before and after a change, across all of
// its files, and reports those that no longer run or that check less.
package suitediff

import (
	"cmp"
	"context"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/together"
	"github.com/nomarmy/nomarmy/verify"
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
	findings   []verify.Finding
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
	together.Run(func() { c.old = suite.Read(before) }, func() { c.new = suite.Read(after) })
	for _, f := range c.new {
		c.heads[c.changed[f.Facts]] = f
	}
	c.production = &production{comparison: c, explained: map[*suite.Unit]bool{}}
	pairs := c.match()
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
	return c.findings, c.err
}

func (c *comparison) appendSource(sources []suite.Source, f *verify.File, v *verify.Version) []suite.Source {
	facts := v.Facts(c.ctx)
	if facts == nil || project.IsVendored(f.Paths()[0]) {
		return sources
	}
	role := verify.Classify(v.Path)
	// Elsewhere a function may be named like a test and be none.
	inline := len(facts.Tests) > 0 && (facts.Traits().Testing.Inline || project.Collected(v.Path) == project.ByName || v == f.New && f.Status != verify.Modified)
	if role != verify.Test && !inline {
		return sources
	}
	c.changed[facts] = f
	return append(sources, suite.Source{Path: v.Path, Facts: facts, TestsOnly: role != verify.Test && facts.Traits().Testing.Inline})
}

// report adds a finding at a node of either side.
func (c *comparison) report(kind verify.Kind, level verify.Level, n *syntax.Node, symbol, message string) {
	if c.reported[place{kind, level, n}] {
		return
	}
	c.reported[place{kind, level, n}] = true
	f := c.changed[n.File()]
	finding := verify.Finding{Kind: kind, Level: level, Path: f.Path, Line: n.Line, Symbol: symbol, Message: message}
	if f.New != nil && f.New.Facts(c.ctx) != n.File() {
		finding.Line = f.NewLine(n.Line)
	}
	c.findings = append(c.findings, finding)
}

func isSource(file string) bool { return syntax.LanguageOf(file) != "" }

func (c *comparison) search(tree verify.Tree, words ...string) []string {
	paths, err := tree.Search(c.ctx, isSource, words...)
	c.err = cmp.Or(c.err, err)
	return paths
}
