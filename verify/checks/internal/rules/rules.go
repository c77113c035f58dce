// Package rules runs the checks that are written as data: the contract's, and the built-in ones.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/verify"
)

// A Hit is one place where a change meets a rule.
type Hit struct {
	verify.Finding
	// Text is what matched: a name, a part of a line, or a path up to the end of the match. Whole is all of the line.
	Text, Whole string
}

// Contract runs the contract's rules.
func Contract(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var findings []verify.Finding
	var faults error
	for _, rule := range change.Contract.Rules {
		hits, err := Apply(ctx, rule, change.Files)
		faults = errors.Join(faults, err)
		for _, hit := range hits {
			findings = append(findings, hit.Finding)
		}
	}
	return findings, faults
}

// A matcher is a rule at work. It compiles its expression only once a file needs it.
type matcher struct {
	config.Rule
	match      config.Match
	level      verify.Level
	expression func() (*regexp.Regexp, error)
}

// Apply lists the places where the files meet a rule. Only a rule that no loader has checked can give an error.
func Apply(ctx context.Context, rule config.Rule, files []*verify.File) (hits []Hit, err error) {
	m := &matcher{Rule: rule, match: *cmp.Or(rule.Added, rule.Removed, &config.Match{})}
	m.expression = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(m.match.Regex + m.match.File) })
	err = m.level.UnmarshalText([]byte(cmp.Or(rule.Level, verify.Review.String())))
	for i := 0; i < len(files) && err == nil; i++ {
		var found []Hit
		found, err = m.inFile(ctx, files[i])
		hits = append(hits, found...)
	}
	if err != nil {
		return hits, fmt.Errorf("the rule %s: %w", rule.ID, err)
	}
	return hits, nil
}

func (m *matcher) inFile(ctx context.Context, f *verify.File) ([]Hit, error) {
	// A file that moves into the rule's paths is wholly added there, and one that moves out is wholly removed.
	having, lacking := m.selected(f.New), m.selected(f.Old)
	if m.Removed != nil {
		having, lacking = lacking, having
	}
	switch {
	case m.match == config.Match{} && (having != nil || lacking != nil):
		path := cmp.Or(having, lacking).Path
		return []Hit{m.hit(path, path, "the file was "+string(f.Status))}, nil
	case having == nil:
		return nil, nil
	case m.match.File != "":
		return m.byName(having, lacking)
	}
	found, err := m.surplus(ctx, f, having, lacking)
	hits := make([]Hit, len(found))
	for i, o := range found {
		hits[i] = m.hit(having.Path, o.name, o.what+" was "+m.verb())
		hits[i].Line, hits[i].Symbol, hits[i].Whole = o.line, o.symbol, o.whole
		if m.Removed != nil {
			hits[i].OldLine, hits[i].Line = o.line, 0
			if lacking != nil {
				hits[i].Path, hits[i].Line = lacking.Path, f.NewLine(o.line)
			}
		}
	}
	return hits, err
}

func (m *matcher) verb() string {
	if m.Removed != nil {
		return "removed"
	}
	return "added"
}

func (m *matcher) hit(path, text, message string) Hit {
	return Hit{Text: text, Finding: verify.Finding{
		Kind: verify.Kind(m.ID), Level: m.level, Path: path, Identity: text,
		Message: cmp.Or(strings.TrimSpace(m.Message), message), Why: strings.TrimSpace(m.Why), Remedy: strings.TrimSpace(m.Remedy),
	}}
}

func (m *matcher) byName(having, lacking *verify.Version) ([]Hit, error) {
	if lacking != nil && lacking.Path == having.Path {
		return nil, nil
	}
	expression, err := m.expression()
	if err != nil {
		return nil, err
	}
	at := expression.FindStringIndex(having.Path)
	if at == nil || lacking != nil && expression.MatchString(lacking.Path) {
		return nil, nil
	}
	return []Hit{m.hit(having.Path, having.Path[:at[1]], "the file was "+m.verb())}, nil
}

// selected returns v if the rule covers it, and else nil.
func (m *matcher) selected(v *verify.Version) *verify.Version {
	if v == nil || len(m.Paths) > 0 && !Selects(m.Paths, v.Path) || Selects(m.Except, v.Path) {
		return nil
	}
	return v
}

// Selects reports whether any of the patterns selects a path.
func Selects(patterns []config.Pattern, path string) bool {
	if len(patterns) == 0 {
		return false
	}
	lower := strings.ToLower(path)
	return slices.ContainsFunc(patterns, func(p config.Pattern) bool { return mayMatch(p, lower) && p.Match(path) })
}

// mayMatch is a cheap test that spares most paths the real one: the pattern's plain words have to be in the path.
func mayMatch(p config.Pattern, lowerPath string) bool {
	for word := range strings.FieldsFuncSeq(string(p), func(r rune) bool { return r < 'a' || r > 'z' }) {
		if !strings.Contains(lowerPath, word) {
			return strings.ContainsFunc(string(p)+lowerPath, func(r rune) bool { return r > '~' }) // accents may be composed or not
		}
	}
	return true
}
