package detector

import (
	"slices"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// droppedArguments finds a call that is still made, but is no longer told whose rows, or which, it may give.
func (d *detection) droppedArguments(p *pair) []loss {
	if p.gainsCheck() || p.old.source.view {
		return nil
	}
	for arg := range p.removedNodes() {
		if arg.Parent == nil || arg.Parent.Role != syntax.Arguments || !arg.Parent.Parent.Is(syntax.Call) {
			continue
		}
		call, value := arg.Parent.Parent, arg
		if arg.Is(syntax.Pair) {
			value = arg.Child(syntax.Value)
		}
		if !value.Is(syntax.Identifier, syntax.Member, syntax.Call) || isLogging(call) || call.Op == "new" {
			continue
		}
		if now := d.unrestricted(p, call, value); now != nil {
			key := "argument " + value.Name() + " of " + call.Name()
			return []loss{{old: p.old.note(argumentForm, arg, key), now: p.now.note(argumentForm, now, key), fate: removed, exposed: now}}
		}
	}
	return nil
}

// unrestricted returns the call of the new version that does the work of call without the argument, or nil.
func (d *detection) unrestricted(p *pair, call, arg *syntax.Node) *syntax.Node {
	name, words := call.Name(), naming.Words(call.Name())
	restricts := classOf(arg.Name()).has(restriction) && !verbOf(name).has(managing) && !d.renamed(name)
	forOwner := classify(words).has(tenantWord) && !p.now.mentioned(name) && isIdentity(arg)
	if !restricts && !forOwner || p.now.occurrences(arg.Name()) >= p.old.occurrences(arg.Name()) {
		return nil
	}
	for now := range p.now.walk() {
		if !now.Is(syntax.Call) || now.Receiver().Name() != call.Receiver().Name() || len(now.Args()) >= len(call.Args()) {
			continue
		}
		isSame := now.Name() == name && len(p.now.callsTo(name)) >= len(p.old.callsTo(name)) && !p.old.makes(now, p.now)
		if restricts && isSame || forOwner && !p.old.mentioned(now.Name()) && isWiderName(naming.Words(now.Name()), words) {
			return now
		}
	}
	return nil
}

// isWiderName reports whether a function's name is another's without its tenant, as listAll is to listForUser.
func isWiderName(wide, narrow []string) bool {
	return len(wide) > 0 && !classify(wide).has(tenantWord) && len(without(wide, append([]string{"all"}, narrow...))) == 0
}

// makes reports whether the unit has a call that is written like one of another unit.
func (u *unit) makes(call *syntax.Node, other *unit) bool {
	spelling := other.spell(call.Child(syntax.Arguments), true)
	return slices.ContainsFunc(u.callsTo(call.Name()), func(own *syntax.Node) bool { return u.spell(own.Child(syntax.Arguments), true) == spelling })
}

// occurrences counts a name in the unit, variables included.
func (u *unit) occurrences(name string) (count int) {
	for n := range u.walk() {
		if n.Value == name {
			count++
		}
	}
	return count
}
