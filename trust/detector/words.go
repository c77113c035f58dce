package detector

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A class is a set of the vocabulary's tables.
type class uint64

const (
	certainGrant class = 1 << iota
	likelyGrant
	hintGrant
	certainBar
	likelyBar
	hintBar
	enforcing
	validating
	managing
	fetching
	asking
	acting
	accessDenial
	missingDenial
	errorDenial
	logging
	tenantWord
	visibleColumn
	idWord
	lookup
	narrowing
	writing
	scoping
	chain
	routeVerb
	exemption
	lifting
	place
	signIn
	ability
	sealed
	proof
	credential
	outcome
	tidying
	interceptor
	baseClass
	sessionWord
	identityWord
	restriction
	personal
	hiding
	asset
	shielded
	originWord
	clientWord
	privilegedWord
	signingSecret
	configWord
	standingWord
	// startsPair marks the first word of an entry of two, so that few pairs have to be looked up.
	startsPair

	certainWord = certainGrant | certainBar
	likelyWord  = likelyGrant | likelyBar
	accessWord  = certainWord | likelyWord
)

var vocabulary = sync.OnceValue(func() map[string]class {
	classes := map[string]class{}
	for c, table := range map[class]string{
		certainGrant: certainGrants, likelyGrant: likelyGrants, hintGrant: hintGrants,
		certainBar: certainBars, likelyBar: likelyBars, hintBar: hintBars,
		enforcing: enforcingVerbs, validating: validatingVerbs, managing: managingVerbs,
		fetching: fetchingVerbs, asking: askingVerbs, acting: actingVerbs,
		accessDenial: accessDenials, missingDenial: missingDenials, errorDenial: errorDenials, logging: loggingWords,
		tenantWord: builtInTenants + " " + otherTenants, visibleColumn: visibleColumns, idWord: idWords,
		lookup: lookupVerbs, narrowing: narrowingVerbs, writing: writingWords, scoping: scopingWords,
		chain: chainWords, routeVerb: routeVerbs, exemption: exemptions, lifting: liftingWords, place: placeWords,
		signIn: signInWords, ability: technicalAbilities, sealed: sealedLists, proof: proofWords,
		credential: credentialWords, outcome: outcomeWords, tidying: tidyingVerbs, interceptor: interceptorWords, baseClass: baseClassWords,
		sessionWord: sessionWords, identityWord: identityWords, restriction: restrictionWords, personal: personalFields, hiding: hidingVerbs,
		asset: assetWords, shielded: shieldedWords, originWord: originWords, clientWord: clientWords, privilegedWord: privilegedWords,
		signingSecret: signingSecrets, configWord: configWords, standingWord: standingColumns,
	} {
		for word := range strings.FieldsSeq(table) {
			classes[word] |= c
			if first, _, isPair := strings.Cut(word, "-"); isPair {
				classes[first] |= startsPair
			}
		}
	}
	return classes
})

// ranks gives each word of roleRanks its place, from 1.
var ranks = sync.OnceValue(func() map[string]int {
	byWord := map[string]int{}
	for i, table := range roleRanks {
		for word := range strings.FieldsSeq(table) {
			byWord[word] = i + 1
		}
	}
	return byWord
})

func (c class) has(other class) bool { return c&other != 0 }

// Evidence adds up: a check is one whose condition and refusal together reach certain.
const (
	hint    = 1
	likely  = 2
	strong  = 3
	certain = 4
)

// evidence says how surely words of these classes concern access.
func (c class) evidence() int {
	switch {
	case c.has(certainWord):
		return certain
	case c.has(likelyWord):
		return likely
	case c.has(hintGrant | hintBar):
		return hint
	}
	return 0
}

// bars reports whether the surest of the words describe someone who is kept out.
func (c class) bars() bool {
	switch {
	case c.has(certainWord):
		return c.has(certainBar)
	case c.has(likelyWord):
		return c.has(likelyBar)
	}
	return c.has(hintBar)
}

// classify returns the classes of the words, and of each two in a row.
func classify(words []string) class {
	var c class
	table := vocabulary()
	for i, word := range words {
		own := table[word]
		if own.has(startsPair) && i+1 < len(words) {
			own |= table[word+"-"+words[i+1]]
		}
		c |= own
	}
	return c &^ startsPair
}

// classOf classifies one name. A name that asks whether someone can is about access.
func classOf(name string) class {
	words := naming.Words(name)
	c := classify(words)
	switch {
	case len(words) > 4 && strings.Contains(name, " "):
		return c &^ certainWord // a sentence
	case c.has(ability):
	case slices.Contains(words, "can"), len(words) > 1 && words[0] == "may":
		c |= certainGrant
	case len(words) > 0 && words[0] == "cannot":
		c |= certainBar
	case strings.HasSuffix(name, "?") && c.has(likelyGrant) && !c.has(likelyBar):
		c |= certainGrant
	}
	return c
}

// verbOf classifies the first word of a name.
func verbOf(name string) class {
	// Most names begin with a word in lower case, which is found without splitting the rest.
	end := strings.IndexFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
	if end > 0 && (name[end] == '_' || 'A' <= name[end] && name[end] <= 'Z') {
		return classify([]string{name[:end]})
	}
	words := naming.Words(name)
	return classify(words[:min(1, len(words))])
}

// maxNameBytes is the length past which a string is prose or data, and no name.
const maxNameBytes = 160

// names yields the identifiers, numbers and short strings in n.
func names(n *syntax.Node) iter.Seq[*syntax.Node] {
	return func(yield func(*syntax.Node) bool) {
		for c := range expression(n) {
			if c.Is(syntax.Identifier, syntax.String, syntax.Number) && c.Value != "" && len(c.Value) <= maxNameBytes && !yield(c) {
				return
			}
		}
	}
}

// wordsIn lists the words of all the names in n.
func wordsIn(n *syntax.Node) []string {
	var words []string
	for name := range names(n) {
		words = append(words, naming.Words(name.Value)...)
	}
	return words
}

// overlap is the share of the words of two sorted sets that both have.
func overlap(a, b []string) float64 {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// without lists the words of a that are not in b.
func without(a, b []string) []string {
	b = distinct(b)
	return slices.DeleteFunc(slices.Clone(a), func(word string) bool {
		_, found := slices.BinarySearch(b, word)
		return found
	})
}

// expression yields n and what is below it, without callbacks that are more than one expression.
func expression(n *syntax.Node) iter.Seq[*syntax.Node] {
	var visit func(*syntax.Node, func(*syntax.Node) bool) bool
	visit = func(c *syntax.Node, yield func(*syntax.Node) bool) bool {
		if c != n && c.Is(syntax.Block) && (len(c.Children) > 1 || len(c.Children) == 1 && c.Children[0].Is(syntax.If, syntax.Try, syntax.Loop)) {
			return true
		}
		return yield(c) && !slices.ContainsFunc(c.Children, func(child *syntax.Node) bool { return !visit(child, yield) })
	}
	return func(yield func(*syntax.Node) bool) { _ = n == nil || visit(n, yield) }
}
