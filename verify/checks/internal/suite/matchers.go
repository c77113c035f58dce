package suite

import (
	"strings"
	"sync"
)

// A Strength says how few results an assertion lets pass. Strengths are ordered.
type Strength int

// The strengths, weakest first.
const (
	// Vacuous cannot fail.
	Vacuous Strength = iota
	// Exists passes nearly anything: not null, truthy, of a type, other than one value.
	Exists
	// Partial is a bound, a part or a pattern.
	Partial
	// Size fixes a length and no content.
	Size
	// Near is equality within a tolerance.
	Near
	// Exact is equality.
	Exact
	// Unknown is a custom matcher, or a helper that is not part of the change.
	Unknown
)

// A Relation is what an assertion says of its subject, whatever the library calls it.
type Relation string

// The relations.
const (
	Equal    Relation = "equal"
	Truthy   Relation = "truthy"
	True     Relation = "true"
	Null     Relation = "null"
	Empty    Relation = "empty"
	Type     Relation = "type"
	Contains Relation = "contains"
	Affix    Relation = "affix"
	Above    Relation = "above"
	Below    Relation = "below"
	Length   Relation = "length"
	Close    Relation = "close"
	Raises   Relation = "raises"
	Called   Relation = "called"
	Times    Relation = "times"
	Either   Relation = "either"
	Custom   Relation = "custom"
)

type matcher struct {
	relation Relation
	negated  bool
}

// matcherWords gives each relation's names, folded and without their leading
// assert, to, be, is, has or not. A name after ! means the opposite.
var matcherWords = map[Relation]string{
	Equal: "equal equals eq eql eqls equalto be is same sameas strictequal deepequal deepstrictequal deepequals strictsame equalvalues exactly " +
		"identicalto " +
		"arrayequals iterableequals listequal dictequal setequal tupleequal sequenceequal multilineequal countequal jsonequal jsoneq yamleq htmlequal " +
		"querysetequal elementsmatch containsexactly containexactly containsexactlyinanyorder matcharray members equalscanonicalizing equivalentto " +
		"matchinlinesnapshot matchsnapshot matchfilesnapshot snapshot calledwith calledoncewith calledexactlyoncewith lastcalledwith nthcalledwith " +
		"awaitedwith awaitedoncewith arrayequal frameequal seriesequal exactjson status statuscode response value erroris equalerror message " +
		"contentequals !ne !neq !isnt",
	True:   "true that !false",
	Truthy: "truthy ok !falsy !falsey present exist exists some !blank !ng",
	Null:   "null nil none undefined iferror !defined !nonnull !error !err",
	Empty:  "empty zero",
	Type: "instance instanceof instanceofsatisfying kindof akindof a an type typeof array string int float numeric object bool callable " +
		"implements respondto oftype instanceoftype assignablefrom",
	Contains: "in contain contains include includes including containequal containsstring stringcontainsstring match matches regex regexp " +
		"regexpmatches matchesregularexpression matchobject like subset key haskey arrayhaskey containskey item items oneof errorcontains " +
		"messagecontaining anycall calls dictcontainssubset containelement containsubstring containsanyof anyof between",
	Affix: "startswith startwith endswith endwith stringstartswith stringendswith prefix suffix",
	Above: "greater greaterthan greaterequal greaterorequal greaterthanorequal greaterthanorequalto gt gte ge above least atleast positive " +
		"sizegreaterthan inrange",
	Below:  "less lessthan lessequal lessorequal lessthanorequal lessthanorequalto lt lte le below most atmost negative sizelessthan",
	Length: "single length lengthof len size count",
	Close: "closeto almostequal almostequals indelta inepsilon equalswithdelta within approximately allclose close approxeq relativeeq " +
		"absdiffeq arrayalmostequal",
	Raises: "raises raise raisesregex raisesregexp raisesmessage raiseerror raiseexception throw throws throwerror throwsexactly throwsasync " +
		"rejects rejectedwith " +
		"thrownby panics panicswithvalue panicswitherror exception exceptionmessage exceptionmessagematches exceptioncode warns " +
		"fails failswith throwsany throwsanyasync throwsexception throwsexceptionasync throwsexactlyasync throwasync throwexactly throwany !nothingraised",
	Called: "called awaited received",
	Times:  "calledtimes calledonce awaitedonce callcount",
}

var matchers = sync.OnceValue(func() map[string]matcher {
	table := map[string]matcher{}
	for relation, words := range matcherWords {
		for word := range strings.FieldsSeq(words) {
			word, negated := strings.CutPrefix(word, "!")
			table[word] = matcher{relation, negated}
		}
	}
	return table
})

// matcherOf reads a name such as assertIsNotNone, toHaveBeenCalledWith or refute_includes.
func matcherOf(name string) matcher {
	if m, ok := stripToMatcher(fold(name)); ok {
		return m
	}
	return matcher{relation: Custom}
}

func stripToMatcher(word string) (matcher, bool) {
	if m, ok := matchers()[word]; ok {
		return m, true
	}
	for _, prefix := range matcherPrefixes {
		prefix, negates := strings.CutPrefix(prefix, "!")
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			if m, ok := stripToMatcher(rest); ok {
				m.negated = m.negated != negates
				return m, true
			}
		}
	}
	if rest, ok := strings.CutSuffix(word, "f"); ok { // testify's formatted twins
		m, ok := matchers()[rest]
		return m, ok
	}
	return matcher{}, false
}

var matcherPrefixes = []string{"debug", "assert", "expect", "must", "should", "!refute", "!wont", "to", "been", "be", "are", "is", "has", "have",
	"does", "!not", "!no"}

// looseTwins pairs a strict matcher with the one of the same library that forgives more.
var looseTwins = map[string]string{
	"assertsame": "assertequals", "tostrictequal": "toequal", "strictequal": "equal", "deepstrictequal": "deepequal",
	"assertthrowsexactly": "assertthrows", "assertcalledoncewith": "assertcalledwith", "assertawaitedoncewith": "assertawaitedwith",
	"tohavebeencalledexactlyoncewith": "tohavebeencalledwith", "containsexactly": "containsexactlyinanyorder", "assertlistequal": "assertcountequal",
}

func (m matcher) strength() Strength {
	switch m.relation {
	case Custom:
		return Unknown
	case True:
		return Exact
	case Null, Empty, Equal, Raises, Times:
		if m.negated {
			return Exists
		}
		return Exact
	case Called:
		if m.negated {
			return Exact
		}
		return Exists
	case Contains, Affix, Above, Below:
		return Partial
	case Length:
		if !m.negated {
			return Size
		}
	case Close:
		if !m.negated {
			return Near
		}
	}
	return Exists
}

// isHelperName reports whether a name promises an assertion.
func isHelperName(name string) bool {
	return hasPrefix(fold(name), "assert refute expect verify check ensure require must should helper testutil")
}
