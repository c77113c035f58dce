package suitediff

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
)

// A pool indexes all that the change's tests gained, where a lost assertion or row may turn up.
type pool struct {
	byKey, byWritten, bySubject map[uint64][]*suite.Assertion
	byHead                      map[string][]*suite.Assertion
	// byLiteral finds the rows, and the plain tests, that mention a literal.
	byLiteral map[string][]*sample
	rows      map[uint64]bool
	// retitled holds the keys of all the assertions of tests that have a new name.
	retitled map[uint64]bool
	// bodies are the contents of all tests that remain.
	bodies set
}

// A sample is a set of inputs and results that a test has gained.
type sample struct {
	literals set
	unit     *suite.Unit
	isRow    bool
}

func newPool(pairs []*pair) *pool {
	all := &pool{
		byKey: map[uint64][]*suite.Assertion{}, byWritten: map[uint64][]*suite.Assertion{}, bySubject: map[uint64][]*suite.Assertion{},
		byHead: map[string][]*suite.Assertion{}, byLiteral: map[string][]*sample{}, rows: map[uint64]bool{}, bodies: set{},
		retitled: map[uint64]bool{},
	}
	for _, p := range pairs {
		// A helper's assertions count through the tests that call it.
		if p.new == nil || p.new.Kind == suite.Helper && !runsUnseen(p.new) {
			continue
		}
		all.addGains(p)
	}
	return all
}

func (all *pool) addGains(p *pair) {
	if p.new.Kind == suite.Test && len(p.new.Gates) == 0 {
		all.bodies[twinKey(p.new)] = true
	}
	if p.old != nil && p.old.Name != p.new.Name {
		for _, a := range p.new.Assertions {
			all.retitled[a.Key()] = all.retitled[a.Key()] || a.Muted == ""
		}
	}
	for _, a := range source.Filter(p.gained, func(a *suite.Assertion) bool { return a.Muted == "" }) {
		all.byKey[a.Key()] = append(all.byKey[a.Key()], a)
		all.byWritten[a.WrittenKey()] = append(all.byWritten[a.WrittenKey()], a)
		all.bySubject[a.Subject.Deep] = append(all.bySubject[a.Subject.Deep], a)
		if p.old == nil {
			all.byHead[a.Subject.Head] = append(all.byHead[a.Subject.Head], a)
		}
		all.add(&sample{literals: setOf(a.Literals()), unit: p.new})
	}
	if p.old == nil && p.new.Kind == suite.Test {
		all.add(&sample{literals: setOf(p.new.File.Summarize(p.new.Body).Literals), unit: p.new})
	}
	for _, row := range p.gainedRows {
		all.rows[row.Deep] = true
		all.add(&sample{literals: setOf(row.Literals), unit: p.new, isRow: true})
	}
}

// runsUnseen reports whether a function may run although no test here calls it by name.
func runsUnseen(helper *suite.Unit) bool {
	words := naming.Words(helper.Name)
	for _, d := range helper.Node.Decorators() {
		words = append(words, naming.Words(d.Name())...)
	}
	return !helper.Called && (len(helper.File.Facts.Tests) == 0 && project.Collected(helper.File.Path) < project.ByName ||
		setOf(words).hasAny([]string{"setup", "set", "teardown", "tear", "before", "after", "fixture"}))
}

// twinKey is equal for tests of one suite that do the same thing.
func twinKey(u *suite.Unit) string {
	return u.File.Path + "\x00" + u.ID[:len(u.ID)-len(u.Name)] + content(u)
}

func (all *pool) add(s *sample) {
	for literal := range s.literals {
		all.byLiteral[literal] = append(all.byLiteral[literal], s)
	}
}

// holding lists the samples that may hold all of the literals: those of the rarest.
func (all *pool) holding(literals []string) []*sample {
	if len(literals) == 0 {
		return nil
	}
	rarest := slices.MinFunc(literals, func(a, b string) int { return len(all.byLiteral[a]) - len(all.byLiteral[b]) })
	return limited(all.byLiteral[rarest])
}

// moved finds an assertion again, as strict as it was, anywhere in the change.
func (all *pool) moved(lost *suite.Assertion, from *suite.Unit) *suite.Assertion {
	for _, a := range limited(all.byKey[lost.Key()]) {
		if a.Unit != from && weakening(lost, a) == "" {
			return a
		}
	}
	return nil
}

// tabulated finds the test in which an assertion has become a row of a table.
func (all *pool) tabulated(lost *suite.Assertion) *suite.Unit {
	return all.tabulatedWith(lost, lost.Expected.Literals)
}

// tabulatedWith asks for the assertion's inputs, and for these results.
func (all *pool) tabulatedWith(lost *suite.Assertion, results []string) *suite.Unit {
	literals, near := slices.Concat(lost.Subject.Literals, results), slices.Concat(ownLiterals(lost.Subject), results)
	for _, s := range slices.Concat(all.holding(near), all.holding(literals)) {
		if !s.isRow {
			continue
		}
		for _, a := range limited(s.unit.Assertions) {
			if !a.Subject.Open && !a.Expected.Open || a.Muted != "" || a.Strength < min(lost.Strength, suite.Exact) || !related(lost, a) {
				continue
			}
			shared := setOf(a.Literals())
			if !slices.ContainsFunc(literals, func(l string) bool { return !s.literals[l] && !shared[l] }) {
				return s.unit
			}
		}
	}
	return nil
}

// looseRelation is the share of their names from which two subjects are about the same thing.
const looseRelation = 0.3

// related reports whether two assertions look at the same function or field.
func related(a, b *suite.Assertion) bool {
	return a.Subject.Head == b.Subject.Head || slices.Contains(b.Subject.Names, a.Subject.Head) || slices.Contains(b.Expected.Names, a.Subject.Head) ||
		setOf(a.Subject.Names).likeness(setOf(b.Subject.Names)) > looseRelation
}

// ownLiterals are the nearest literals of a value, which tell one case from another.
func ownLiterals(v *suite.Value) []string { return v.Literals[:min(len(v.Literals), 1)] }

// hasRow reports whether a row is still there: in a table, with more columns, or as a test of its own.
func (all *pool) hasRow(row suite.Row) bool {
	return all.rows[row.Deep] || slices.ContainsFunc(all.holding(row.Data), func(s *sample) bool { return !s.isRow && s.literals.hasAll(row.Data) })
}
