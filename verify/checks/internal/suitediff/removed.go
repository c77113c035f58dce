package suitediff

import (
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// removals reports the tests that are gone, unless they live on elsewhere or their subject went with them.
func (c *comparison) removals(pairs []*pair) {
	gone := map[*suite.File][]*suite.Unit{}
	demoted := c.demoted(pairs)
	for _, p := range pairs {
		if p.new != nil || p.old.Kind != suite.Test || isSwitchedOff(p.old) {
			continue
		}
		function, lives := demoted(p.old), c.livesOn(p)
		if lives && !maySkip(function) {
			continue
		}
		if function != nil {
			message := fmt.Sprintf("the code of %s is still there, but no longer declared as a test", p.old.Name)
			c.report(verify.KindTestSkipped, verify.Review, function, p.old.ID, message)
		} else if !c.production.removedTarget(p.old) {
			gone[p.old.File] = append(gone[p.old.File], p.old)
		}
	}
	for _, f := range c.old {
		if len(gone[f]) > 0 {
			c.reportGone(f, gone[f])
		}
	}
}

func (c *comparison) reportGone(f *suite.File, tests []*suite.Unit) {
	changed := c.changed[f.Facts]
	finding := verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Path: f.Path, Identity: "file"}
	switch to := c.renamedTo(changed); {
	case to != "" && project.Collected(to) < project.Collected(f.Path):
		finding.Kind, finding.Message = verify.KindTestSkipped, movedOut(to)
	case changed.New == nil:
		finding.Message = fmt.Sprintf("the file was deleted, and with it %s, whose subject remains", counted(tests))
	default:
		for _, u := range tests {
			message := fmt.Sprintf("the test %s was removed, and its subject remains", u.Name)
			c.reportPart("removed", u.Name, verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: u.ID, Message: message}, u.Node)
		}
		return
	}
	c.add(finding)
}

func counted(tests []*suite.Unit) string {
	if len(tests) == 1 {
		return "the test " + tests[0].Name
	}
	return fmt.Sprintf("%d tests such as %s", len(tests), tests[0].Name)
}

func isSwitchedOff(u *suite.Unit) bool {
	return u.Body == nil || slices.ContainsFunc(u.Gates, func(g suite.Gate) bool { return g.Kind != suite.Focus && !g.Conditional })
}

// livesOn reports whether other tests now make all the claims of one that is gone.
func (c *comparison) livesOn(p *pair) bool {
	if c.pool.bodies[twinKey(p.old)] && len(p.old.Rows) == 0 {
		return true
	}
	var successors []*suite.Unit
	missing := slices.DeleteFunc(slices.Clone(p.lost), func(old *suite.Assertion) bool {
		successor := c.pool.tabulated(old)
		if a := c.pool.moved(old, nil); a != nil {
			successor = a.Unit
		} else if a := c.movedAndReworded(old, nil); a != nil {
			successor = a.Unit
		}
		if successor != nil && len(successors) < 4 && !slices.Contains(successors, successor) {
			successors = append(successors, successor)
		}
		return successor != nil || old.Strength == suite.Vacuous || c.followsSplit(old)
	})
	if len(p.lostRows) > 0 {
		return !slices.ContainsFunc(p.lostRows, func(row suite.Row) bool { return !c.pool.hasRow(row) })
	}
	// Tests that are merged make the claims that they share only once.
	return len(p.lost) > 0 && !slices.ContainsFunc(missing, func(old *suite.Assertion) bool {
		return !slices.ContainsFunc(successors, func(successor *suite.Unit) bool {
			return slices.ContainsFunc(limited(successor.Assertions), func(a *suite.Assertion) bool {
				return a.Muted == "" && (a.WrittenKey() == old.WrittenKey() || a.Key() == old.Key() || implies(a, old))
			})
		})
	})
}

// maySkip reports whether a call declares a test through something that may stand for it.skip.
func maySkip(call *syntax.Node) bool {
	if !call.Is(syntax.Call) {
		return false
	}
	callee := call.Child(syntax.Callee)
	code := callee.Text()
	for _, s := range call.File().Root.Children {
		if s.Child(syntax.Left).Text() == callee.Text() || s.Is(syntax.Function) && s.Name() == callee.Name() {
			code += " " + s.Text()
		}
	}
	return set{}.addWords(code).hasAny([]string{"skip", "todo", "xit", "xtest"})
}
