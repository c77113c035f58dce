package detector

import (
	"context"
	"maps"
	"slices"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A detection compares the units of a group of changed files.
type detection struct {
	ctx   context.Context
	pairs []*pair

	byOld map[*unit]*pair
	// named and mentioning find pairs by the name of their new unit, and by the names in it.
	named, mentioning map[string][]*pair
	// inside lists the pairs whose new unit lies directly in another.
	inside map[*unit][]*pair
	hooks  []*pair
	// constants are the filters that were gained outside any function.
	constants []*check
	// oldFunctions are all those of the changed files, by name.
	oldFunctions map[string][]*unit
	// reshaped holds the names of definitions that were renamed or given other parameters.
	reshaped map[string]bool

	near    map[*pair][]*pair
	helpers map[*pair][]*unit
	// before and after read the files that the change did not touch.
	before, after library
}

func newDetection(ctx context.Context, change *verify.Change, pairs []*pair) *detection {
	d := &detection{
		ctx: ctx, pairs: pairs, before: newLibrary(change.Old), after: newLibrary(change.New),
		byOld: map[*unit]*pair{}, named: map[string][]*pair{}, mentioning: map[string][]*pair{}, inside: map[*unit][]*pair{},
		oldFunctions: map[string][]*unit{}, reshaped: map[string]bool{}, near: map[*pair][]*pair{}, helpers: map[*pair][]*unit{},
	}
	modelAll(ctx, pairs)
	for _, p := range d.pairs {
		if ctx.Err() != nil {
			break
		}
		p.match()
		d.note(p)
	}
	seen := map[*source]bool{}
	for _, p := range d.pairs {
		if p.old == nil || seen[p.old.source] {
			continue
		}
		seen[p.old.source] = true
		for _, u := range p.old.source.units {
			if u.isFunction() && u.name != "" {
				d.oldFunctions[u.name] = append(d.oldFunctions[u.name], u)
			}
		}
	}
	return d
}

func (d *detection) note(p *pair) {
	if p.old != nil {
		d.byOld[p.old] = p
	}
	if p.now == nil {
		return
	}
	if p.old != nil && p.old.name != "" && (p.old.name != p.now.name || parameters(p.old) != parameters(p.now)) {
		d.reshaped[p.old.name] = true
	}
	if p.now.name != "" {
		d.named[p.now.name] = append(d.named[p.now.name], p)
	}
	for name := range p.now.mentions {
		d.mentioning[name] = append(d.mentioning[name], p)
	}
	d.inside[p.now.parent] = append(d.inside[p.now.parent], p)
	for _, c := range p.gained {
		if c.form == filterForm && !p.now.isFunction() && len(d.constants) < maxWeighed {
			d.constants = append(d.constants, c)
		}
	}
	if p.now.isHook() {
		d.hooks = append(d.hooks, p)
	}
}

func parameters(u *unit) string { return u.node.Child(syntax.Parameters).Shape() }

func sortedNames(counts map[string]int) []string { return slices.Sorted(maps.Keys(counts)) }
