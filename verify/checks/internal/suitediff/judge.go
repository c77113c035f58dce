package suitediff

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const looser = "is looser"

// weakening says how the new form of an assertion checks less than the old, if it does.
func weakening(old, now *suite.Assertion) string {
	switch {
	case now.Muted != "":
		return "can no longer fail the test: " + now.Muted
	case old.Strength == suite.Vacuous:
		return ""
	case now.Strength == suite.Vacuous:
		return "can no longer fail"
	case comparesWithItself(old, now):
		return "compares a value with itself"
	case isWider(old, now):
		return "has a wider tolerance"
	case isReduced(old, now):
		return "compares the value only after the test has altered it"
	case old.Relation == suite.Raises && !old.Negated && !old.OnError && now.OnError:
		return "passes when there is no error"
	case isNarrower(old, now):
		return "checks only a part of what it did"
	case now.LooseTwinOf(old), isLooser(old, now):
		return looser
	case old.Relation == suite.Raises && now.Relation == suite.Raises && !old.Negated && !now.Negated && now.Detail < old.Detail:
		return "accepts more errors"
	case now.Expected.Wildcards > old.Expected.Wildcards && len(now.Expected.Literals) < len(old.Expected.Literals):
		return "matches anything where it had a value"
	}
	return ""
}

func comparesWithItself(old, now *suite.Assertion) bool {
	if old.Expected.Node == nil || now.Expected.Node == nil || !old.Expected.Constant || old.Subject.Deep == old.Expected.Deep {
		return false
	}
	copies := now.Subject.Node.Is(syntax.Identifier) && now.Expected.Node.Is(syntax.Map, syntax.List) && len(now.Expected.Node.Children) == 1 &&
		strings.TrimLeft(now.Expected.Node.Children[0].Text(), ".*") == now.Subject.Node.Text()
	return copies || now.Subject.Deep == now.Expected.Deep
}

func isWider(old, now *suite.Assertion) bool {
	return old.Relation == suite.Close && now.Relation == suite.Close && now.Slack > old.Slack &&
		(old.Matcher == now.Matcher || now.Slack > libraryTolerance)
}

// isReduced reports whether the old subject now goes through a step that loses a part of it.
func isReduced(old, now *suite.Assertion) bool {
	return now.Reduced != nil && old.Reduced == nil && old.Relation == suite.Equal && !old.Negated &&
		(now.Reduced.Deep == old.Subject.Deep || now.Reduced.Written == old.Subject.Written)
}

// libraryTolerance is about as much as the libraries' defaults for "nearly equal" differ.
const libraryTolerance = 1e-6

// isNarrower reports whether a comparison of a whole gave way to one of a part, or a matcher lost a clause.
func isNarrower(old, now *suite.Assertion) bool {
	was, is := old.Expected, now.Expected
	if len(is.Literals) >= len(was.Literals) || !was.Covers(is.Literals) && old.Relation != suite.Equal || old.Relation != now.Relation || old.Negated {
		return false
	}
	if old.Relation == suite.Custom {
		return sameSubject(old, now) && len(is.Names) < len(was.Names) && setOf(was.Names).hasAll(is.Names)
	}
	whole := now.Subject.Node.Receiver()
	return old.Relation == suite.Equal && was.Node.Is(syntax.List, syntax.Map) && whole != nil && now.Subject.Node.Is(syntax.Index, syntax.Member) &&
		whole.Canonical() == old.Subject.Node.Canonical()
}

func isLooser(old, now *suite.Assertion) bool {
	switch {
	case now.Strength == suite.Unknown || old.Strength == suite.Unknown && (now.Strength > suite.Exists || !sameSubject(old, now)):
		return false
	case isFlip(old, now), old.Strength == suite.Size && now.Strength == suite.Partial && !sameSubject(old, now):
		return false
	case old.Strength == suite.Partial && now.Strength == suite.Exists && (now.Relation != suite.Truthy || !now.Negated):
		nonEmpty := old.Relation == suite.Above && setOf([]string{"0", "1"}).hasAll(old.Expected.Literals)
		return !old.Negated && !nonEmpty || now.Relation == suite.Either
	case now.Relation == suite.Truthy:
		return isLooserAsTruth(old, now)
	}
	return now.Strength < old.Strength || old.Relation == suite.Truthy && now.Relation == suite.Either
}

// isLooserAsTruth judges an assertion that has become a test for truth.
func isLooserAsTruth(old, now *suite.Assertion) bool {
	switch {
	case old.Relation == suite.True:
		return source.Holds(now.Matcher, "truthy fals")
	case now.Negated: // "not x" for an empty or null x
		return old.Relation == suite.Equal && !old.Negated && !setOf([]string{"0", ""}).hasAll(old.Expected.Literals)
	}
	return now.Strength < old.Strength
}

// isFlip reports whether an assertion now claims the opposite of what it did.
func isFlip(old, now *suite.Assertion) bool {
	truth := func(a *suite.Assertion) bool { return a.Relation == suite.True || a.Relation == suite.Truthy }
	sameClaim := old.Relation == now.Relation && (old.Expected.Deep == now.Expected.Deep || old.Relation == suite.Raises)
	return old.Negated != now.Negated && (sameClaim || truth(old) && truth(now))
}

func sameSubject(a, b *suite.Assertion) bool {
	return a.Subject.Deep == b.Subject.Deep || a.Subject.Written == b.Subject.Written
}

// isEdit reports whether an assertion expects something else than it did, and is no stricter.
func isEdit(old, now *suite.Assertion) bool {
	switch {
	case old.Strength == suite.Vacuous:
		return false
	case isFlip(old, now):
		return sameSubject(old, now) || old.Subject.Shape == now.Subject.Shape
	case isStricter(old, now):
		return false
	case old.Relation != now.Relation:
		return sameSubject(old, now) && old.Strength == suite.Exact && now.Strength == suite.Exact && !sameOutcome(old, now)
	case old.Expected.Deep == now.Expected.Deep:
		return editsInput(old, now)
	}
	return editsExpected(old, now)
}

func isStricter(old, now *suite.Assertion) bool {
	return now.Strength > old.Strength && now.Strength != suite.Unknown || now.Slack < old.Slack && old.Relation != suite.Close ||
		now.Detail > old.Detail || liesWithin(old, now)
}

// liesWithin reports whether all the numbers that an assertion now lets pass were let pass before.
func liesWithin(old, now *suite.Assertion) bool {
	if old.Relation != suite.Close || now.Relation != suite.Close || !sameSubject(old, now) {
		return false
	}
	was, oldErr := strconv.ParseFloat(old.Expected.Node.Text(), 64)
	is, newErr := strconv.ParseFloat(now.Expected.Node.Text(), 64)
	return oldErr == nil && newErr == nil && math.Abs(is-was)+now.Slack <= old.Slack
}

// editsExpected tells another expected value from the same one, spelt otherwise.
func editsExpected(old, now *suite.Assertion) bool {
	was, is := old.Expected, now.Expected
	switch {
	case old.Relation == suite.Contains && !old.Negated && len(was.Literals) > 0 &&
		strings.Contains(strings.Join(is.Literals, " "), strings.Join(was.Literals, " ")):
		return false
	case was.Constant && is.Constant:
		differs := !setOf(is.Literals).hasAll(was.Literals) || was.Node != nil && is.Node.Is(was.Node.Kind)
		return !slices.Equal(was.Literals, is.Literals) && (was.Shape == is.Shape || sameSubject(old, now) && differs)
	case was.Shape == is.Shape:
		// Where both sides follow an edit of the set-up, the claim is the same.
		return old.Subject.Deep == now.Subject.Deep || was.Written != is.Written
	}
	return sameSubject(old, now) && (namesOtherConstant(was.Node, is.Node) || isComputed(old, now))
}

// sameOutcome reports whether two exact claims of different relations may say the same.
func sameOutcome(old, now *suite.Assertion) bool {
	for _, a := range []*suite.Assertion{old, now} {
		if a.Relation == suite.Times || a.Relation == suite.Called ||
			a.Relation == suite.Equal && (!a.Expected.Constant || setOf([]string{"0", ""}).hasAll(a.Expected.Literals)) {
			return true
		}
	}
	return old.Relation != suite.Equal && now.Relation != suite.Equal && old.Relation != suite.Raises && now.Relation != suite.Raises
}

// editsInput reports whether the same result is now asked of other numbers.
func editsInput(old, now *suite.Assertion) bool {
	was, is := old.Subject, now.Subject
	if was.Shape != is.Shape || was.Written == is.Written || len(was.Literals) != len(is.Literals) || !was.Node.Is(syntax.Call) {
		return false
	}
	return !slices.Equal(was.Literals, is.Literals) && len(old.Expected.Literals) > 0
}

// namesOtherConstant tells Status.OK from Status.FAILED, and ValueError from TypeError.
func namesOtherConstant(was, is *syntax.Node) bool {
	if !was.Is(syntax.Identifier, syntax.Member) || !is.Is(syntax.Identifier, syntax.Member) {
		return false
	}
	constant := func(n *syntax.Node) bool {
		return strings.IndexFunc(n.Text(), unicode.IsUpper) == 0 || n.Is(syntax.Member) && strings.IndexFunc(n.Name(), unicode.IsUpper) == 0
	}
	return constant(was) && constant(is) && was.Text() != is.Text() &&
		(was.Receiver().Text() == is.Receiver().Text() || was.Name() == is.Name() && was.Name() == "class")
}

// isComputed reports whether a written-out result gave way to one that the test works out, or records.
func isComputed(old, now *suite.Assertion) bool {
	was, is := old.Expected, now.Expected
	bySubject := now.Subject.Head != "" && is.Head == now.Subject.Head
	kept := strings.Join(is.Literals, " ")
	lost := len(was.Literals) > 0 && !slices.ContainsFunc(was.Literals, func(l string) bool { return strings.Contains(kept, l) })
	return was.Constant && (bySubject || lost && (is.Computed || is.Node == nil && strings.Contains(now.Matcher, "snapshot")))
}

// looksElsewhere reports whether a new assertion has neither the call nor the expectation of the old one.
func looksElsewhere(old, now *suite.Assertion) bool {
	return old.Subject.Computed && old.Strength == suite.Exact && now.Strength != suite.Unknown && len(old.Expected.Literals) > 0 &&
		now.Node == now.Site && !slices.Contains(slices.Concat(now.Subject.Names, now.Expected.Names), old.Subject.Head) &&
		!setOf(now.Expected.Literals).hasAny(old.Expected.Literals) && !now.Expected.Open
}

// What each sign adds to the affinity of two assertions.
const (
	sameWording     = 8
	sameValue       = 4
	sameForm        = 2
	sameExpectation = 2.5
	noWeaker        = 0.5
	// anyLink is the least affinity that still pairs two assertions.
	anyLink = 0.01
)

// affinity grades how surely now is what became of old. Zero means that nothing links them.
func affinity(old, now *suite.Assertion) float64 {
	score := 0.0
	switch {
	case old.WrittenKey() == now.WrittenKey():
		score = sameWording
	case sameSubject(old, now), old.Subject.Deep == now.Expected.Deep, isReduced(old, now):
		score = sameValue
	case old.Subject.Shape == now.Subject.Shape:
		score = sameForm
	}
	if old.Subject.Deep == now.Subject.Deep {
		score += sameForm
	}
	if old.Expected.Node != nil && old.Expected.Deep == now.Expected.Deep {
		score += sameExpectation
	}
	score += sameForm * setOf(old.Subject.Names, old.Literals()).likeness(setOf(now.Subject.Names, now.Literals()))
	if score > 0 && weakening(old, now) == "" {
		score += noWeaker
	}
	return score
}
