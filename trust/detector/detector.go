// Package detector finds the access checks that a change removes, weakens or bypasses.
//
// It models what protects each changed function, before and after: branches
// that refuse, calls that refuse by themselves, decorators and middleware, and
// filters on who owns a row. It then asks, on the control flow of both versions,
// whether someone whom a check refused can now reach what it protected. Such a check
// is reported, unless it moved, was renamed, or went away with that code.
// It also follows the data that checks are given, and reads settings that decide access.
package detector

import (
	"context"
	"slices"

	"github.com/nomarmy/nomarmy/internal/together"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Detect returns the removed-check and bypass findings of a change, and an unchecked one where source that is
// not parsed loses a word of access. They are at review level, or info in tests. The only error is the context's.
func Detect(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var inCode, inRules []verify.Finding
	together.Run(
		func() {
			inRules = slices.Concat(rowSecurity(ctx, change), firebaseRules(ctx, change), unparsedRemovals(change))
		},
		func() { inCode = compareUnits(ctx, change) },
	)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return slices.Concat(inCode, inRules), nil
}

func compareUnits(ctx context.Context, change *verify.Change) []verify.Finding {
	var pairs []*pair
	for _, f := range change.Files {
		old := newSource(f, f.Old.Facts(ctx), change.Contract.Trust.TenantColumns)
		now := newSource(f, f.New.Facts(ctx), change.Contract.Trust.TenantColumns)
		pairs = append(pairs, pairByKey(old, now)...)
	}
	// Tests are compared apart, so that a check cannot be excused by moving into one.
	production, tests := apart(pairs)
	production, tests = pairRenamed(production), pairRenamed(tests)
	production, tests = apart(followDisguised(ctx, change, production, tests))
	return slices.Concat(
		newDetection(ctx, change, production).findings(verify.Review),
		newDetection(ctx, &verify.Change{}, tests).findings(verify.Info),
	)
}

func apart(pairs []*pair) (production, tests []*pair) {
	for _, p := range pairs {
		if p.inTests() {
			tests = append(tests, p)
		} else {
			production = append(production, p)
		}
	}
	return production, tests
}

// inTests reports whether the unit is test code on each side that it has.
func (p *pair) inTests() bool {
	isTest := func(u *unit, v func(*verify.File) *verify.Version) bool {
		return u == nil || verify.Classify(v(u.source.file).Path) == verify.Test || u.source.facts.InTestOnly(u.node.Span)
	}
	return isTest(p.old, func(f *verify.File) *verify.Version { return f.Old }) &&
		isTest(p.now, func(f *verify.File) *verify.Version { return f.New })
}

func (d *detection) findings(level verify.Level) []verify.Finding {
	var findings []verify.Finding
	for _, p := range d.pairs {
		if d.ctx.Err() != nil {
			break
		}
		reported := map[*syntax.Node]bool{}
		losses, bypasses := d.losses(p), p.bypasses()
		if len(losses)+len(bypasses) == 0 {
			losses = d.dataLosses(p)
		}
		for _, l := range append(losses, p.settingLosses()...) {
			isBypass := l.now == p.kept[l.old] && slices.ContainsFunc(bypasses, func(b bypass) bool { return b.skipped == l.now })
			if !reported[l.old.place()] && !isBypass {
				reported[l.old.place()] = true
				findings = append(findings, l.finding(p))
			}
		}
		for _, b := range bypasses {
			findings = append(findings, b.finding())
		}
	}
	for i := range findings {
		findings[i].Level = level
	}
	return findings
}

// dataLosses looks at what a unit answers and what it hands on, where its checks are as they were. One loss is enough.
func (d *detection) dataLosses(p *pair) []loss {
	if p.old == nil || p.now == nil {
		return nil
	}
	for _, find := range []func(*pair) []loss{(*pair).failsOpen, (*pair).clientChoices, d.droppedArguments, d.unstripped, (*pair).privilegedClient} {
		if losses := find(p); len(losses) > 0 {
			return losses
		}
	}
	return nil
}

// settingLosses looks at the access that is configured, and not checked in code.
func (p *pair) settingLosses() []loss {
	if p.old == nil || p.now == nil {
		return nil
	}
	return slices.Concat(p.narrowedCoverage(), p.openedOrigins(), p.defaultedSecrets())
}
