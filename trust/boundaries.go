package trust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/trust/detector"
	"github.com/nomarmy/nomarmy/trust/internal/reach"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// boundaries runs the detector, and holds the change and those findings against the map.
func boundaries(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	detected, err := detector.Detect(ctx, change)
	entries, mapErr := ReadMap(change.Trusted, MapFile)
	entries = entries.spelledAs(change.Old)
	switch {
	case len(change.Files) == 0:
	case mapErr != nil:
		for i := range detected {
			raise(&detected[i], "it may be within reach of the trust map")
		}
		detected = append(detected, verify.Finding{
			Kind: verify.KindMappedReach, Level: verify.Review, Path: MapFile, Identity: "unread",
			Message: "any change may be within reach, since the map cannot be understood: " + mapErr.Error(),
		})
	case slices.ContainsFunc(change.Files, entries.mayReach):
		detected = entries.apply(ctx, change, detected)
	}
	return detected, cmp.Or(err, ctx.Err())
}

func (m Map) mayReach(f *verify.File) bool {
	return len(m) > 0 && slices.ContainsFunc(f.Paths(), func(path string) bool {
		return isProduction(path) || syntax.LanguageOf(path) != "" || slices.ContainsFunc(m, func(e Entry) bool { return e.File == path })
	})
}

func isProduction(path string) bool { return verify.Classify(path) == verify.Production }

// apply raises the detector's findings that are within reach, and adds the map's own.
func (m Map) apply(ctx context.Context, change *verify.Change, detected []verify.Finding) []verify.Finding {
	origins, findings := m.walk(ctx, change)
	byFile := map[string][]reach.Site{}
	for _, site := range slices.SortedFunc(maps.Keys(origins), bodiesFirst) {
		byFile[site.File] = append(byFile[site.File], site)
	}
	for _, f := range change.Files {
		sites := byFile[f.Paths()[0]]
		if len(sites) == 0 {
			continue
		}
		edits := reach.Edits(ctx, f, sites)
		for i, finding := range detected {
			if site, within := siteOf(finding, sites, edits); within && slices.Contains(f.Paths(), finding.Path) {
				raise(&detected[i], "it is within reach of "+origins[site])
			}
		}
		for i, edit := range edits {
			if !slices.ContainsFunc(edits[:i], func(wider reach.Edit) bool { return wider.Holds(edit.Name) }) {
				finding := reached(f, edit, origins[edit.Site])
				if _, err := f.New.Syntax(ctx); err != nil && !errors.Is(err, verify.ErrNotSource) {
					raise(&finding, "the file cannot be parsed, so it may have lost a check")
				}
				findings = append(findings, finding)
			}
		}
	}
	return append(detected, findings...)
}

// walk returns the base's sites with the boundary that reaches each, and a finding for each incomplete reach.
func (m Map) walk(ctx context.Context, change *verify.Change) (map[reach.Site]string, []verify.Finding) {
	var parsed []*verify.Version
	production := false
	for _, f := range change.Files {
		parsed = append(parsed, f.Old)
		production = production || slices.ContainsFunc(f.Paths(), isProduction)
	}
	var findings []verify.Finding
	walker := reach.New(ctx, change.Old, parsed...)
	for _, e := range m {
		gap := walker.Walk(fmt.Sprintf("%s (%s: %s)", e, e.Category, e.Reason), e.File, e.Symbol)
		if gap != "" && production {
			findings = append(findings, verify.Finding{
				Kind: verify.KindMappedReach, Level: verify.Review, Path: e.File, Symbol: e.Symbol, Identity: "incomplete",
				Message: fmt.Sprintf("the change may be within reach of the mapped %s: %s", e, gap),
			})
		}
	}
	const listed = 5
	if more := len(findings) - listed; more > 1 {
		findings = append(findings[:listed], verify.Finding{
			Kind: verify.KindMappedReach, Level: verify.Review, Path: MapFile, Identity: "incomplete",
			Message: fmt.Sprintf("%d more mapped symbols are missing, or have a capped reach", more),
		})
	}
	return walker.Sites(), findings
}

func bodiesFirst(a, b reach.Site) int {
	rank := func(s reach.Site) int {
		if s.Body {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
}

// siteOf finds the site in which a finding lies, by its symbol or else by its line.
func siteOf(finding verify.Finding, sites []reach.Site, edits []reach.Edit) (reach.Site, bool) {
	if i := slices.IndexFunc(sites, func(s reach.Site) bool { return s.Holds(finding.Symbol) }); i >= 0 {
		return sites[i], true
	}
	for _, edit := range edits {
		if slices.ContainsFunc(edit.Spans, func(s syntax.Span) bool { return s.Line <= finding.Line && finding.Line <= s.EndLine }) {
			return edit.Site, true
		}
	}
	return reach.Site{}, false
}

// raise leaves findings in tests at info.
func raise(finding *verify.Finding, why string) {
	if finding.Level == verify.Review {
		finding.Identity = cmp.Or(finding.Identity, finding.Message)
		finding.Level, finding.Message = verify.Human, finding.Message+"; "+why
	}
}

func reached(f *verify.File, edit reach.Edit, origin string) verify.Finding {
	finding := verify.Finding{Kind: verify.KindMappedReach, Level: verify.Review, Path: edit.File, Identity: "changed"}
	subject, verb := "the file", "changes"
	if edit.Name != WholeFile {
		finding.Symbol, subject = edit.Name, edit.Name
	}
	switch {
	case f.Status == verify.Renamed:
		verb = "moves to " + f.Path
	case f.Status == verify.Deleted:
		verb = "is removed"
	case len(edit.Spans) > 0:
		span := edit.Spans[0]
		finding.Line = span.Line
		if i := slices.IndexFunc(f.Hunks, func(h verify.Hunk) bool { return h.New.Start >= span.Line && h.New.Start <= span.EndLine }); i >= 0 {
			finding.Line = f.Hunks[i].New.Start
		}
	}
	finding.Message = fmt.Sprintf("%s %s, within reach of %s", subject, verb, origin)
	return finding
}
