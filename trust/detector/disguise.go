package detector

import (
	"bytes"
	"context"
	"io/fs"
	"slices"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// followDisguised pairs the guarded functions that seem deleted with what became of
// them in tests, or in files that are not read as source. It returns all pairs.
func followDisguised(ctx context.Context, change *verify.Change, production, tests []*pair) []*pair {
	var gone, found []*pair
	for _, p := range production {
		if p.now == nil && p.old.name != "" && slices.ContainsFunc(p.old.model(), (*check).sure) {
			gone = append(gone, p)
		}
	}
	for _, p := range tests {
		if p.old == nil && slices.ContainsFunc(gone[:min(len(gone), maxWeighed)], func(q *pair) bool { return q.old.name == p.now.name }) {
			found = append(found, p)
		}
	}
	for _, f := range change.Files {
		found = append(found, disguisedIn(ctx, f, gone[:min(len(gone), maxWeighed)])...)
	}
	pairRenamed(slices.Concat(gone, found))
	return slices.DeleteFunc(slices.Concat(production, tests), func(p *pair) bool { return p.old == nil && p.now == nil })
}

// disguisedIn reads a file that has another extension, or a false byte-order
// mark, in the language of a deleted function that it names.
func disguisedIn(ctx context.Context, f *verify.File, gone []*pair) (found []*pair) {
	if len(gone) == 0 || f.New == nil || len(f.New.Data) > verify.MaxSourceBytes || f.Role == verify.Documentation && f.Status != verify.Renamed ||
		f.New.Facts(ctx) != nil && bytes.HasSuffix(f.New.Data, f.New.Text) {
		return nil
	}
	i := slices.IndexFunc(gone, func(p *pair) bool { return bytes.Contains(f.New.Data, []byte(p.old.name)) })
	if i < 0 {
		return nil
	}
	from := gone[i].old.source
	facts, _ := syntax.Parse(ctx, from.facts.Language, f.New.Data) // a file that is not source may fail to parse
	for _, u := range newSource(f, facts, from.tenants).units {
		if u.name != "" {
			found = append(found, &pair{now: u})
		}
	}
	return found
}

// isLinkedAway reports whether a symbolic link took the place of the unit's file, so that other code answers to its name.
func (u *unit) isLinkedAway() bool {
	now := u.source.file.New
	return now != nil && now.Mode == fs.ModeSymlink
}

// keepsWork reports whether b has all that a, which has checks, does besides checking. Under another name, that has to be more.
func keepsWork(a, b *unit) bool {
	if a.name == "" || !slices.ContainsFunc(a.model(), (*check).sure) {
		return false
	}
	own, work := map[string]int{}, 0
	for _, c := range a.model() {
		for _, n := range append(c.nodes(), c.refusal) {
			a.count(n, own)
		}
	}
	for name := range a.mentions {
		if own[name] > 0 {
			continue
		}
		if work++; b.mentions[name] == 0 {
			return false
		}
	}
	return work > 1 && a.key == b.key || work > 3
}
