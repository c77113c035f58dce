// Package gutted finds working code that gave way to a placeholder, a comment or made-up data.
package gutted

import (
	"context"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Find reports each function that worked at the base and does nothing at the head.
func Find(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	files := source.Production(ctx, change)
	var findings []verify.Finding
	for _, f := range files {
		for _, d := range f.After.Definitions {
			if !d.Node.Is(syntax.Function) || d.Body == nil || f.After.InTestOnly(d.Node.Span) || !hollow(d) || abstract(d) {
				continue
			}
			if old := former(files, f, d); old != nil && worked(old) && !moved(files, old, d) && !losesFields(old, d) && !delegates(d) {
				findings = append(findings, f.Finding(verify.KindCodeGutted, d.Node, "a placeholder replaces the working body of "+d.Qualified))
			}
		}
		findings = append(findings, inventions(f)...)
	}
	for _, omitted := range omissions(change) {
		// A function that is all omission has been reported.
		if !slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Path == omitted.Path }) {
			findings = append(findings, omitted)
		}
	}
	return findings, nil
}

func hollow(d *syntax.Definition) bool {
	work := source.Work(d.Body)
	if source.Placeholder(d.Body) || work[0].Is(syntax.Return, syntax.Throw, syntax.Call) && source.GivesUp(work[0]) {
		return true
	}
	if len(work) > 1 || source.Any(work[0], computes) {
		return false
	}
	// Handing an argument back is a placeholder when a comment says so.
	return slices.ContainsFunc(d.Node.File().Comments, func(c *syntax.Node) bool {
		return c.Line >= d.Node.Line && c.Line <= d.Node.EndLine && source.Unfinished(c.Text())
	})
}

func computes(n *syntax.Node) bool {
	return n.Is(syntax.Call, syntax.Binary, syntax.If, syntax.Loop, syntax.Switch, syntax.Index) && !source.Constant(n)
}

func worked(d *syntax.Definition) bool {
	return d.Body != nil && !hollow(d) && source.Any(d.Body, computes)
}

// losesFields reports whether a function gives the record that it gave before, with fewer fields.
func losesFields(old, now *syntax.Definition) bool {
	fields := func(d *syntax.Definition) (all []string) {
		work := source.Work(d.Body)
		if len(work) == 1 && work[0].Is(syntax.Return) && len(work[0].Children) == 1 && work[0].Children[0].Is(syntax.Map) {
			for _, field := range work[0].Children[0].Children {
				all = append(all, field.Canonical())
			}
		}
		return all
	}
	was, is := fields(old), fields(now)
	return 2*len(is) > len(was) && !slices.ContainsFunc(is, func(field string) bool { return !slices.Contains(was, field) })
}

// delegates reports whether a constructor hands its work to another one ahead of its body.
func delegates(d *syntax.Definition) bool {
	header := strings.Join(strings.Fields(d.Node.File().Source[d.Node.Start:d.Body.Start]), "")
	return strings.Contains(header, "):this(")
}

func abstract(d *syntax.Definition) bool {
	return slices.ContainsFunc(d.Decorators, func(n *syntax.Node) bool { return naming.Among(n.Name(), "abstractmethod overload") })
}

func named(f *syntax.File, qualified string) []*syntax.Definition {
	var found []*syntax.Definition
	for _, d := range f.Definitions {
		if d.Qualified == qualified && d.Node.Is(syntax.Function) {
			found = append(found, d)
		}
	}
	return found
}

// former finds d at the base: in its own file, or in one that lost it.
func former(files []source.File, f source.File, d *syntax.Definition) *syntax.Definition {
	if olds := named(f.Before, d.Qualified); len(olds) > 0 {
		// Among overloads, only a rise in the number of hollow ones counts.
		sound := func(o *syntax.Definition) bool { return !hollow(o) }
		if len(slices.DeleteFunc(named(f.After, d.Qualified), sound)) <= len(slices.DeleteFunc(slices.Clone(olds), sound)) {
			return nil
		}
		i := slices.IndexFunc(olds, func(o *syntax.Definition) bool { return len(o.Parameters) == len(d.Parameters) })
		if i < 0 && len(named(f.After, d.Qualified)) > len(olds) {
			return nil
		}
		return olds[max(i, 0)]
	}
	for _, other := range files {
		if olds := named(other.Before, d.Qualified); len(olds) == 1 && len(named(other.After, d.Qualified)) == 0 &&
			other.Before.Traits().Family == f.After.Traits().Family {
			return olds[0]
		}
	}
	return nil
}

// moved reports whether the old body lives on under the same name elsewhere, as in a subclass.
func moved(files []source.File, old, hollowed *syntax.Definition) bool {
	for _, f := range files {
		for _, d := range f.After.Definitions {
			if d != hollowed && strings.EqualFold(d.Name, old.Name) && f.Adds(d.Node.Line, d.Node.EndLine) && worked(d) &&
				(d.Body.Shape() == old.Body.Shape() || len(named(f.Before, d.Qualified)) == 0 && slices.Contains(d.Implements, old.Owner)) {
				return true
			}
		}
	}
	return false
}
