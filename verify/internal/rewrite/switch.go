package rewrite

import (
	"bytes"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// SwitchVariable holds the site of the variant that a switched build runs. With no value it runs the file as it is.
const SwitchVariable = "NOMARMY_VARIANT"

// A Branch is a variant within a switched file. It logs its site when it runs, as a probe does.
type Branch struct {
	Site, Line, EndLine int
}

// Switchable reports whether the variant can be built beside others, and whether that saves a build.
func (v Variant) Switchable() bool { return v.body() != nil }

// body returns the body of the outermost function, if that holds all of the edits and can stand in a branch.
func (v Variant) body() *syntax.Node {
	d := v.file.Traits().Spelling.Probes()
	if d.Active == "" {
		return nil
	}
	for _, definition := range v.file.Definitions {
		function, body := definition.Node, definition.Body
		outside := func(e edit) bool { return e.start < body.Start || e.end > body.End }
		if !function.Is(syntax.Function) || !body.Is(syntax.Block) || slices.ContainsFunc(v.edits, outside) {
			continue
		}
		// In an inner block, a named result would be declared anew.
		zero, spelt := function.Traits().Spelling.Zero(function)
		namedResults := spelt && zero == "" && len(definition.Result.Statements()) > 0 && function.Traits().Errors == syntax.Returned
		constant := d.CompileTime != "" && function.Has(d.CompileTime)
		if !braced(body) || len(body.Children) == 0 || callsConstructor(body.Children[0]) || namedResults || constant {
			return nil
		}
		return body
	}
	return nil
}

// Switch puts switchable variants of one file into one source, and returns the branch of each.
func (p *Probes) Switch(variants []Variant) (source []byte, branches []Branch) {
	work := p.start(variants[0].file)
	chains := map[*syntax.Node]string{}
	var texts []string
	for _, v := range variants {
		p.sites++
		body, edited := v.body(), v.Source()
		text := "if " + work.spell(work.Active, body, p.sites) + " " + string(edited[body.Start:len(edited)-len(v.file.Source)+body.End])
		chains[body] += "\n" + text + " else"
		branches, texts = append(branches, Branch{Site: p.sites}), append(texts, text)
	}
	for body, chain := range chains {
		work.edits = append(work.edits, replace(body.Span, "{"+chain+"\n"+body.Text()+" }"))
	}
	source = work.finish(p.sites)
	for i, text := range texts {
		before, _, _ := bytes.Cut(source, []byte(text))
		branches[i].Line = 1 + bytes.Count(before, []byte("\n"))
		branches[i].EndLine = branches[i].Line + strings.Count(text, "\n")
	}
	return source, branches
}
