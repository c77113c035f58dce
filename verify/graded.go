package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
)

// A gradedPart is a part on its way to a status.
type gradedPart struct {
	Part
	source *editedSource
	code   *parts.Part
	// sites are those of its statements, and untested the lines that need a test and have none.
	sites, untested []int
	tests           testChoice
	// missing is true for an unknown part that should have been measured.
	missing bool
}

func (p *gradedPart) is(status PartStatus, reason string) { p.Status, p.Reason = status, reason }

// withParts grades each part of the change, and returns the findings of the whole revert check.
func (r *prover) withParts(ctx context.Context, edited []*File, whole *grade) []Finding {
	m := r.measure(ctx, edited)
	var all []*gradedPart
	for _, s := range m.sources {
		all = append(all, r.partsOf(m, s)...)
	}
	if r.provenWithoutRunning(m, edited, *whole, all) {
		*whole = graded(Weak, "the tests that fail "+withoutChange+" run none of its changed functions", whole.deciding...)
	}
	r.undoEach(ctx, m, edited, *whole, all)
	if len(all) > 0 {
		whole.Tally = &Tally{}
	}
	for _, p := range all {
		whole.Parts = append(whole.Parts, p.Part)
		*map[PartStatus]*int{
			PartProven: &whole.Tally.Proven, PartCovered: &whole.Tally.Covered, PartUntested: &whole.Tally.Untested, PartUnknown: &whole.Tally.Unknown,
		}[p.Status]++
	}
	r.explain(ctx, whole, all)
	if whole.noTests {
		return whole.findings()
	}
	return slices.Concat(whole.findings(), r.untestedFindings(all), r.unprovenFindings(all))
}

// partsOf gives each part of a file the status that the probes decide, and none to those that run in full.
func (r *prover) partsOf(m *measurement, s *editedSource) (list []*gradedPart) {
	if s.unread != "" {
		p := &gradedPart{Part: Part{Path: s.Path, Line: 1, EndLine: 1, Tests: []string{}, Unreached: []int{}}, source: s, code: &parts.Part{}}
		p.is(PartUnknown, cmp.Or(m.leftOut(s), s.unread))
		p.missing, list = m.leftOut(s) == "", append(list, p)
	}
	for _, code := range s.Parts {
		p := &gradedPart{source: s, code: code, untested: m.unreached(s, code, false)}
		p.Part = Part{Path: s.Path, Symbol: code.Symbol, Line: code.Line, EndLine: code.EndLine, Unreached: m.unreached(s, code, true)}
		for _, statement := range code.Statements {
			p.sites = append(p.sites, s.sites[statement.Node])
		}
		covered := m.seen.first(p.sites...)
		p.tests = r.choose(covered, p.sites)
		p.Tests = append([]string{}, nameTests(p.tests.named)...)
		switch {
		case m.leftOut(s) != "":
			p.is(PartUnknown, m.leftOut(s))
			p.Unreached = []int{}
		case len(p.untested) > 0 && m.seen.fault() != "":
			p.is(PartUnknown, m.seen.fault())
			p.Unreached, p.missing = []int{}, true
		case len(p.untested) > 0:
			p.is(PartUntested, "no test runs "+spellLines(p.untested))
		case code.Function != nil && slices.Contains(p.sites, 0):
			p.is(PartUnknown, "no probe can stand in this function")
		case covered == nil && !slices.Contains(p.sites, 0):
			p.is(PartCovered, "its changed lines are of the kinds that need no test, and none is seen to run them")
		}
		list = append(list, p)
	}
	return list
}

// onlyParts reports whether the parts are all that the revert undoes.
func onlyParts(m *measurement, edited []*File) bool {
	return len(m.sources) == len(edited) && !slices.ContainsFunc(m.sources, func(s *editedSource) bool {
		return s.unread != "" || s.Dropped || m.leftOut(s) != "" || len(s.Parts) == 0
	})
}

// provenWithoutRunning reports whether the deciding tests can only have read the change's text.
func (r *prover) provenWithoutRunning(m *measurement, edited []*File, whole grade, all []*gradedPart) bool {
	if whole.Status != Proven || whole.Hollowed || len(m.seen) == 0 || !onlyParts(m, edited) {
		return false
	}
	// The first stage ran the change's own tests, and a wider one may have run others.
	seen := m.seen[len(m.seen)-1]
	sound := func(c *coverage) bool { return c.fault == "" || c.upsetsAll(whole.deciding) }
	if own := m.seen[0]; own.focus == r.focus && sound(own) && !slices.ContainsFunc(whole.deciding, r.own.lacks) {
		seen = own
	} else if !seen.whole || !sound(seen) {
		return false
	}
	return slices.ContainsFunc(all, func(p *gradedPart) bool { return p.code.Function != nil }) && !slices.ContainsFunc(all, func(p *gradedPart) bool {
		// A test may rightly look at a signature, a decorator or a declaration, and never call anything.
		if p.code.Heading || slices.Contains(p.sites, 0) {
			return true
		}
		sites := append(slices.Clone(p.sites), p.source.sites[p.code.Entry])
		choice := r.choose(seen, sites)
		if seen.upsetsAll(whole.deciding) {
			return slices.ContainsFunc(whole.deciding, func(t runner.Test) bool { return hasTest(choice.named, t) })
		}
		return coverages{seen}.first(sites...) != nil && (len(whole.deciding) == 0 || slices.ContainsFunc(whole.deciding, choice.reaches))
	})
}

// spellLines gives "line 4" or "lines 4-6, 9".
func spellLines(lines []int) string {
	var runs []string
	for start := 0; start < len(lines); {
		end := start
		for end+1 < len(lines) && lines[end+1] == lines[end]+1 {
			end++
		}
		text := strconv.Itoa(lines[start])
		if end > start {
			text += "-" + strconv.Itoa(lines[end])
		}
		runs, start = append(runs, text), end+1
	}
	if len(lines) == 1 {
		return "line " + runs[0]
	}
	return "lines " + listing(runs)
}

func (p *gradedPart) name() string { return cmp.Or(p.Symbol, "top-level code") }

// untestedFindings gives one finding for each file.
func (r *prover) untestedFindings(all []*gradedPart) (findings []Finding) {
	var places, symbols []string
	untested := slices.DeleteFunc(slices.Clone(all), func(p *gradedPart) bool { return p.Status != PartUntested })
	first := 0
	for i, p := range untested {
		places, symbols = append(places, fmt.Sprintf("%s (%s)", p.name(), spellLines(p.untested))), append(symbols, p.Symbol)
		if i+1 < len(untested) && untested[i+1].Path == p.Path {
			continue
		}
		findings = append(findings, Finding{
			Kind: KindUntestedPart, Level: Review, Path: p.Path, Symbol: untested[first].Symbol,
			Line: untested[first].untested[0], EndLine: max(untested[first].untested[0], slices.Max(p.untested)),
			Message: "no test runs the change to " + listing(places) + r.skippedTests(), Identity: fmt.Sprintf("%q", symbols),
		})
		places, symbols, first = nil, nil, i+1
	}
	return findings
}

func (r *prover) skippedTests() string {
	results := r.first.results
	switch names := reportable(results.SkippedNames()); {
	case len(names) > 0:
		return "; these tests were skipped: " + listing(names)
	case results.Skipped > 0:
		return fmt.Sprintf("; %d tests were skipped", results.Skipped)
	}
	return ""
}

// unprovenFindings raises the parts that could not be measured, and under require_proof all that are not proven.
func (r *prover) unprovenFindings(all []*gradedPart) (findings []Finding) {
	var missing []string
	var reason string
	for _, p := range all {
		switch {
		case p.missing:
			missing, reason = append(missing, p.Path+": "+p.name()), cmp.Or(reason, p.Reason)
		case r.change.Contract.Policy.RequireProof && p.Status != PartProven && p.Status != PartUntested:
			findings = append(findings, Finding{
				Kind: KindProofMissing, Level: Review, Path: p.Path, Line: p.Line, EndLine: p.EndLine, Symbol: p.Symbol, Identity: "part",
				Message: fmt.Sprintf("the policy requires proof, and %s is %s: %s", p.name(), p.Status, p.Reason),
			})
		}
	}
	if missing != nil {
		message := "parts of the change could not be measured (" + listing(missing) + "): " + reason
		findings = append(findings, Finding{Kind: KindProofMissing, Level: Review, Message: message, Identity: "parts"})
	}
	return findings
}

// explain adds the evidence for a grade, and for a doubt the test that would settle it.
func (r *prover) explain(ctx context.Context, g *grade, all []*gradedPart) {
	if len(g.deciding) > 0 && g.deciding[0].Failure != "" {
		g.evidence = g.deciding[0].Failure
		if site, ok := g.deciding[0].Place(); ok {
			g.evidence += fmt.Sprintf("\nat %s:%d", strings.TrimPrefix(site.Path, sandbox.WorkDir+"/"), site.Line)
		}
	}
	if g.evidence != "" && !r.Surroundings.withholds() {
		g.Failure = strings.ToValidUTF8(r.runContext.redactor.RedactTail(g.evidence, false), "\uFFFD")
		r.runContext.masker.learnFrom(ctx, g.Failure)
	}
	var names []string
	for _, p := range all {
		if p.Status != PartProven && p.Status != PartUnknown && !slices.Contains(names, p.name()) {
			names = append(names, p.name())
		}
	}
	subject := cmp.Or(listing(names), "the changed code")
	switch g.Status {
	case Weak:
		g.Settle = "a test that runs " + subject + " and compares the result with an exact value, so that a wrong value fails its assertion"
	case Unproven:
		g.Settle = "a test that runs " + subject + " on an input for which the old code gives another result, and asserts the new one"
	case Unstable:
		g.Settle = "a test of " + subject + " that depends on no clock, random value or order of tests"
	}
}
