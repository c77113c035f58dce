package suitediff

import (
	"iter"
	"strings"
	"unicode"
)

// A set holds names or literals.
type set map[string]bool

func setOf(lists ...[]string) set {
	s := set{}
	for _, list := range lists {
		for _, word := range list {
			s[word] = true
		}
	}
	return s
}

// likeness is the share of their words that two sets have in common.
func (s set) likeness(other set) float64 {
	if len(s) > len(other) {
		s, other = other, s
	}
	shared := 0
	for word := range s {
		if other[word] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(s)+len(other)-shared, 1))
}

func (s set) hasAll(words []string) bool {
	for _, word := range words {
		if !s[word] {
			return false
		}
	}
	return true
}

func (s set) hasAny(words []string) bool {
	for _, word := range words {
		if s[word] {
			return true
		}
	}
	return false
}

func (s set) addWords(text string) set {
	for word := range wordsOf(text) {
		s[word] = true
	}
	return s
}

func wordsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// difference returns the items of a that b does not match one for one.
func difference[T any, K comparable](a, b []T, key func(T) K) (rest []T) {
	counts := make(map[K]int, len(b))
	for _, item := range b {
		counts[key(item)]++
	}
	for _, item := range a {
		k := key(item)
		counts[k]--
		if counts[k] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}

func limited[T any](items []T) []T { return items[:min(len(items), maxCandidates)] }

// without removes one item in time that is bounded by its index, and keeps the order.
func without[T any](items []T, i int) []T {
	copy(items[1:], items[:i])
	return items[1:]
}
