package suitediff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
	"github.com/nomarmy/nomarmy/verify/syntax/flow"
)

// vanished is what the change takes out of the product.
type vanished struct {
	// names were declared, or were keys or words of its text, and are in none of the new versions.
	names set
	// files are the stems of the deleted files.
	files set
	// used holds, for a test file, the words that its new version still has.
	used map[*verify.File]set
}

func (p *production) gone() *vanished {
	if p.vanished != nil {
		return p.vanished
	}
	p.vanished = &vanished{names: set{}, files: set{}, used: map[*verify.File]set{}}
	added := set{}
	for _, f := range p.edits() {
		for line := range f.AddedLines() {
			text := strings.TrimSpace(string(line.Text))
			if !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "# ") && !strings.HasPrefix(text, "* ") {
				added.addWords(text)
			}
		}
	}
	for _, f := range p.change.Files {
		if f.New == nil && f.Role == verify.Configuration && isSource(f.Path) { // a script of the pipeline
			p.vanished.files[strings.ToLower(stem(f.Path))] = true
		}
	}
	for _, f := range p.edits() {
		if f.Old == nil {
			continue
		}
		if f.New == nil {
			p.vanished.files[strings.ToLower(stem(f.Path))] = true
		}
		kept := p.productionWords(f.New)
		for name := range p.offered(f) {
			if len(name) > 2 && !kept[name] && !added[name] {
				p.vanished.names[name] = true
			}
		}
	}
	return p.vanished
}

func (p *production) productionWords(v *verify.Version) set {
	words := set{}
	facts := v.Facts(p.ctx)
	if facts == nil {
		if v != nil {
			words.addWords(string(v.Text))
		}
		return words
	}
	for n := range facts.Root.Walk() {
		if n.Is(syntax.Identifier, syntax.String) && !facts.InTestOnly(n.Span) {
			words.addWords(n.Value)
		}
	}
	return words
}

// offered lists the names by which a test could know a file's old version. Its locals and what it calls are not among them.
func (p *production) offered(f *verify.File) set {
	words := set{}
	facts := f.Old.Facts(p.ctx)
	if facts == nil {
		for line := range f.RemovedLines() {
			words.addWords(string(line.Text))
		}
		return words
	}
	for n := range facts.Root.Walk() {
		if facts.InTestOnly(n.Span) {
			continue
		}
		if n.Is(syntax.String) && !n.Parent.Is(syntax.Block) || n.Is(syntax.Identifier) && isOffered(n) {
			words.addWords(n.Value)
		}
	}
	return words
}

func isOffered(name *syntax.Node) bool {
	switch parent := name.Parent; {
	case name.Role == syntax.Name && parent.Is(syntax.Member):
		return parent.Role != syntax.Callee
	case name.Role == syntax.Name && parent.Is(syntax.Parameter):
		return name.Traits().NamedArguments
	case name.Role == syntax.Name, name.Role == syntax.Key:
		return true
	case name.Role == syntax.Left && parent.Is(syntax.Assign):
		return name.Enclosing(syntax.Function) == nil
	}
	return false
}

// removed reports whether any of the names or literals has left the product, and the unit's file has stopped using it.
func (p *production) removed(u *suite.Unit, names, literals []string) bool {
	if slices.ContainsFunc(limited(literals), p.lostValue) {
		return true
	}
	gone := p.gone()
	if len(gone.names) == 0 {
		return false
	}
	f := p.changed[u.File.Facts]
	if gone.used[f] == nil {
		gone.used[f] = set{}
		if facts := f.New.Facts(p.ctx); facts != nil {
			for n := range facts.Root.Walk() {
				if n.Is(syntax.Identifier, syntax.String) && n.Enclosing(syntax.Import) == nil {
					gone.used[f].addWords(n.Value)
				}
			}
		}
	}
	for word := range wordsOf(strings.Join(slices.Concat(names, literals), " ")) {
		if (gone.names[word] || gone.hasPrefixOf(word)) && !gone.used[f][word] && !slices.Contains(stockWords, strings.ToLower(word)) {
			return true
		}
	}
	return false
}

// lostValue reports whether a text of the product, such as "model-3", is gone from it, although its words remain.
func (p *production) lostValue(literal string) bool {
	if !strings.ContainsAny(literal, "-./:") || isNumber(literal) || !strings.ContainsFunc(literal, source.InWord) {
		return false
	}
	holds := func(v *verify.Version) bool {
		return v != nil && (bytes.Contains(v.Text, []byte(`"`+literal+`"`)) || bytes.Contains(v.Text, []byte("'"+literal+"'")))
	}
	edits := limited(p.edits())
	return slices.ContainsFunc(edits, func(f *verify.File) bool { return holds(f.Old) }) &&
		!slices.ContainsFunc(edits, func(f *verify.File) bool { return holds(f.New) })
}

// hasPrefixOf finds the fixed part of a name that the product put together, such as "OLD_OPTION_" + key.
func (v *vanished) hasPrefixOf(word string) bool {
	for i, c := range word {
		if c == '_' && v.names[word[:i+1]] {
			return true
		}
	}
	return false
}

// stockWords are in too many tests to tie one to a removal.
var stockWords = strings.Fields("the and for not with self this true false null none nil test tests assert expect equal error new get set")

// removedSubjectOf reports whether what an assertion looked at has left the product.
func (p *production) removedSubjectOf(a *suite.Assertion) bool {
	if p.removed(a.Unit, slices.Concat(a.Subject.Names, a.Expected.Names), a.Literals()) || slices.ContainsFunc(a.Subject.Names, p.lostResult) {
		return true
	}
	// In a subtest or a block that is gone as a whole, the set-up names the subject.
	f := p.changed[a.Site.File()]
	for n := range a.Site.Ancestors() {
		if n.Is(syntax.Block) && n != a.Unit.Body && a.Unit.Body.Contains(n.Span) && f.Removes(n.Line, n.Line) {
			block := a.Unit.File.Summarize(n)
			return p.removed(a.Unit, block.Names, block.Literals)
		}
	}
	return false
}

// lostResult reports whether a function of the product gave a value, and no longer does.
func (p *production) lostResult(name string) bool {
	gives := func(facts *syntax.File) (found, result bool) {
		for _, d := range facts.Definitions {
			if d.Name == name && d.Node.Is(syntax.Function) && d.Body != nil {
				found, result = true, result || d.Result != nil && d.Result.Text() != "void" && d.Result.Text() != "None" ||
					d.Result == nil && len(flow.New(d.Node, flow.Options{}).Results()) > 0
			}
		}
		return found, result
	}
	return name != "" && slices.ContainsFunc(limited(p.edits()), func(f *verify.File) bool {
		before, after := f.Old.Facts(p.ctx), f.New.Facts(p.ctx)
		if before == nil || after == nil {
			return false
		}
		_, gave := gives(before)
		stays, stillGives := gives(after)
		return gave && stays && !stillGives
	})
}

// removedTarget reports whether what a whole test was about has left the product.
func (p *production) removedTarget(u *suite.Unit) bool {
	whole := u.File.Summarize(u.Node)
	if p.removed(u, append(strings.Split(u.ID, " > "), whole.Names...), whole.Literals) {
		return true
	}
	return p.changed[u.File.Facts].New == nil && (p.gone().files[subjectStem(u.File.Path)] ||
		slices.ContainsFunc(u.File.Facts.Imports, func(i syntax.Imported) bool {
			words := slices.Collect(wordsOf(strings.ToLower(i.Module)))
			return p.gone().files.hasAny(words[max(len(words)-1, 0):]) || p.gone().files[strings.ToLower(stem(i.Module))]
		}))
}
