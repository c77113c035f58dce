package suitediff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// tuningWords mark a number that suits a test to its machine, and is no input of the code under test.
const tuningWords = "timeout timeouts sleep delay deadline interval wait port seed ms millis millisecond milliseconds second seconds duration " +
	"date workers iterations id ids viewport"

// editedInputs reports a test whose assertions read as they did, while a value that they rest on was edited above them.
func (c *comparison) editedInputs(p *pair) {
	if len(p.lostRows) > 0 {
		return
	}
	written := func(a *suite.Assertion) uint64 { return a.WrittenKey() }
	if len(difference(p.old.Assertions, p.new.Assertions, written)) > 0 {
		return
	}
	finders := []func(*pair) (*syntax.Node, string){c.editedStatement, c.editedConstant}
	if p.old.Kind != suite.Test {
		finders = []func(*pair) (*syntax.Node, string){c.editedFixture}
	}
	for _, find := range finders {
		if at, change := find(p); at != nil && !c.production.explains(p.new) {
			message := "an input was edited, with no production change to explain it: " + change
			c.reportPart("input", "", verify.Finding{Kind: verify.KindTestWeakened, Level: verify.Review, Symbol: p.new.ID, Message: message}, at)
			return
		}
	}
}

// editedFixture finds a value in the tests' shared set-up, where editing it is all that the change does to the file.
func (c *comparison) editedFixture(p *pair) (at *syntax.Node, change string) {
	f := c.changed[p.new.File.Facts]
	if len(f.Hunks) != 1 || f.Hunks[0].Old.Count != 1 || f.Hunks[0].New.Count != 1 || len(p.new.File.Facts.Tests) == 0 || editsTuning(f) ||
		p.new.Kind == suite.Helper && !runsUnseen(p.new) {
		return nil, ""
	}
	old, now := statementOn(p.old, f.Hunks[0].Old.Start), statementOn(p.new, f.Hunks[0].New.Start)
	inHook := p.new.Kind == suite.Helper || source.HasWord(now.Enclosing(syntax.Call).Name(), "before let")
	if old == nil || now == nil || !inHook || !differsInInput(old, now) {
		return nil, ""
	}
	return now, fmt.Sprintf("`%s` became `%s`", suite.Brief(old), suite.Brief(now))
}

// statementOn returns the innermost statement of a unit that holds a line.
func statementOn(u *suite.Unit, line int) (found *syntax.Node) {
	for n := range u.Body.Walk() {
		if n.Parent.Is(syntax.Block) && n.Line <= line && line <= n.EndLine {
			found = n
		}
	}
	return found
}

// overwrites reports a new statement that puts the expected value into the result, or the other way round, just before they are compared.
func (c *comparison) overwrites(p *pair) {
	f := c.changed[p.new.File.Facts]
	if len(p.old.Assertions) == 0 || !f.Adds(p.new.Node.Line, p.new.Node.EndLine) {
		return
	}
	for _, a := range limited(p.new.Assertions) {
		siblings := a.Site.Parent.Statements()
		i := slices.Index(siblings, a.Site)
		if i < 1 || a.Relation != suite.Equal || a.Expected.Node == nil || f.Adds(a.Site.Line, a.Site.EndLine) {
			continue
		}
		s := siblings[i-1]
		if s.Is(syntax.Assign) && f.Adds(s.Line, s.Line) && !strings.Contains(p.old.Body.Text(), s.Text()) && equalises(s, a) {
			message := fmt.Sprintf("`%s` makes `%s` hold", suite.Brief(s), show(a))
			c.report(verify.KindTestWeakened, verify.Review, s, p.new.ID, message)
		}
	}
}

func equalises(s *syntax.Node, a *suite.Assertion) bool {
	target, value := s.Child(syntax.Left), s.Child(syntax.Right)
	subject, expected := a.Subject.Node.Text(), a.Expected.Node.Text()
	if !target.Is(syntax.Member, syntax.Index) || value == nil {
		return false
	}
	if target.Text() == expected && value.Text() == subject || target.Text() == subject && value.Text() == expected {
		return true
	}
	return target.Receiver().Text() == subject && source.Constant(value) && strings.Contains(expected, value.Text())
}

// editedStatement finds a statement of the set-up that differs only in its values, and that bears on an assertion after it.
func (c *comparison) editedStatement(p *pair) (at *syntax.Node, change string) {
	if !c.changed[p.new.File.Facts].Adds(p.new.Node.Line, p.new.Node.EndLine) {
		return nil, ""
	}
	before, after := p.old.Body.Statements(), p.new.Body.Statements()
	form := (*syntax.Node).Canonical
	removed := limited(difference(before, after, form))
	for _, now := range limited(difference(after, before, form)) {
		if !now.Is(syntax.Assign, syntax.Call) || source.HasWord(now.Text(), tuningWords) {
			continue
		}
		i := slices.IndexFunc(removed, func(old *syntax.Node) bool { return differsInInput(old, now) })
		if i >= 0 && slices.ContainsFunc(limited(p.new.Assertions), func(a *suite.Assertion) bool { return bearsOn(now, a, p) }) {
			return now, fmt.Sprintf("`%s` became `%s`", suite.Brief(removed[i]), suite.Brief(now))
		}
	}
	return nil, ""
}

// differsInInput reports whether two statements are alike but for a number, a truth value, or a text that is all of a variable.
func differsInInput(old, now *syntax.Node) bool {
	was, is := slices.Collect(old.Walk()), slices.Collect(now.Walk())
	if len(was) != len(is) {
		return false
	}
	edited := false
	for i, n := range is {
		if n.Kind != was[i].Kind || n.Value != was[i].Value && !n.Is(syntax.Number, syntax.Bool, syntax.String) {
			return false
		}
		edited = edited || n.Value != was[i].Value && (!n.Is(syntax.String) || n.Parent == now && now.Is(syntax.Assign))
	}
	return edited
}

// bearsOn reports whether a later assertion, whose expectation stays, looks at what a statement sets or works on.
func bearsOn(s *syntax.Node, a *suite.Assertion, p *pair) bool {
	if a.Site.Start < s.End || !isDemanding(a) {
		return false
	}
	if slices.ContainsFunc(p.gained, func(now *suite.Assertion) bool {
		return now == a && !slices.ContainsFunc(p.lost, func(old *suite.Assertion) bool { return old.Expected.Deep == a.Expected.Deep })
	}) {
		return false
	}
	target := s.Child(syntax.Left)
	if s.Is(syntax.Call) {
		target = s.Receiver()
	}
	for target.Receiver() != nil {
		target = target.Receiver()
	}
	return slices.Contains(p.gained, a) || target != nil && source.Mentions(a.Subject.Node.Text(), target.Text())
}

// isDemanding reports whether an assertion expects a result that depends on the inputs.
func isDemanding(a *suite.Assertion) bool {
	return a.Muted == "" && a.Strength > suite.Exists && a.Strength != suite.Unknown && !isErrorCheck(a) &&
		(a.Expected.Node == nil || a.Expected.Constant)
}

// editedConstant finds an assertion whose numbers come from outside its test, and were edited there.
func (c *comparison) editedConstant(p *pair) (at *syntax.Node, change string) {
	if content(p.old) != content(p.new) || len(p.lost) != len(p.gained) || editsTuning(c.changed[p.new.File.Facts]) {
		return nil, ""
	}
	same := func(literal string) string { return literal }
	for i, now := range limited(p.gained) {
		old := p.lost[i]
		was, is := difference(old.Subject.Literals, now.Subject.Literals, same), difference(now.Subject.Literals, old.Subject.Literals, same)
		alike := old.Subject.Shape == now.Subject.Shape && old.Expected.Deep == now.Expected.Deep
		if alike && isDemanding(now) && len(was) == 1 && len(is) == 1 && isNumber(was[0]) && isNumber(is[0]) {
			return now.Site, fmt.Sprintf("`%s` now gets %s in place of %s", show(now), is[0], was[0])
		}
	}
	return nil, ""
}

func editsTuning(f *verify.File) bool {
	for line := range f.AddedLines() {
		if source.HasWord(string(line.Text), tuningWords) {
			return true
		}
	}
	return false
}

func isNumber(literal string) bool {
	_, err := strconv.ParseFloat(literal, 64)
	return err == nil
}
