// Package unwired finds new functions and classes that nothing but tests uses.
package unwired

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A candidate is a new definition, with the names that its code uses.
type candidate struct {
	file source.File
	*syntax.Definition
	uses       []string
	reflection reflective
}

// substantial is the number of new definitions in use from which a small unused one is not what a change was for.
const substantial = 3

// A graph holds, by name, the candidates that no live code is yet known to use.
type graph map[string][]*candidate

func (g graph) wire(name string) {
	wired := g[name]
	delete(g, name)
	for _, c := range wired {
		for _, used := range c.uses {
			g.wire(used)
		}
	}
}

// Find reports each new definition that no live production code, template or configuration names.
func Find(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	files := source.Production(ctx, change)
	candidates := newDefinitions(files)
	if len(candidates) == 0 {
		return nil, nil
	}
	g := graph{}
	for _, c := range candidates {
		g[word(c.Name)] = append(g[word(c.Name)], c)
	}
	read := map[string]bool{}
	var live []string
	for _, f := range files {
		// A page with scripts, or a PHP file that defines nothing, may be a template, whose uses are only text.
		isCode := len(f.After.Definitions) > 0 || f.After.Source != "" && !f.After.Traits().Templates && len(f.After.Errors) == 0
		read[f.Path] = isCode && !bytes.Contains(f.New.Text, []byte("<script"))
		live = append(live, g.link(f)...)
	}
	for _, name := range live {
		g.wire(name)
	}
	for _, c := range candidates {
		if g[word(c.Name)] != nil && public(change.New, c) {
			g.wire(word(c.Name))
		}
	}
	if err := g.search(ctx, change.New, read); err != nil {
		return nil, err
	}
	unwired := source.Filter(candidates, func(c *candidate) bool { return g[word(c.Name)] != nil })
	return source.Fold(change, members(unwired, len(candidates)-len(unwired))), nil
}

// members makes one fact of the unwired code of a new folder or an old file. Its entry points come first, and only they are named.
func members(unwired []*candidate, wired int) []source.Member {
	user := map[string]*candidate{}
	for _, c := range unwired {
		for _, name := range c.uses {
			if name != word(c.Name) && user[name] == nil {
				user[name] = c
			}
		}
	}
	facts := placeNames{}
	var entries, inner []source.Member
	for _, c := range unwired {
		entry := c
		for i := 0; i < len(unwired) && user[word(entry.Name)] != nil; i++ { // some may only call each other
			entry = user[word(entry.Name)]
		}
		m := source.Member{Finding: c.file.Finding(verify.KindUnwiredCode, c.Node, c.Qualified+" is new, and no live production code uses it")}
		m.Fact = facts.of(entry)
		if isLeftover(entry, len(unwired), wired) || resetsForTests(entry) {
			m.Level = verify.Info
		}
		if user[word(c.Name)] == nil {
			m.Label = c.Qualified
			entries = append(entries, m)
		} else {
			inner = append(inner, m)
		}
	}
	return append(entries, inner...)
}

// placeNames gives the fact that each place, and each name of a method, belongs to.
type placeNames map[string]string

// of joins the places that implement the same method, since they serve one interface.
func (p placeNames) of(entry *candidate) string {
	place := entry.file.Path
	if entry.file.Status == verify.Added {
		place = path.Dir(place)
	}
	method := "." + entry.Name + "()"
	p[place] = cmp.Or(p[place], p[method], place)
	if entry.Owner != "" {
		p[method] = p[place]
	}
	return p[place]
}

// isLeftover reports whether unused code is a small part of a change whose other new code is in use, and so is not what the change was for.
func isLeftover(entry *candidate, unwired, wired int) bool {
	const slightStatements, outnumbered = 2, 4
	branches := source.Any(entry.Body, func(n *syntax.Node) bool {
		return n.Is(syntax.If, syntax.Loop, syntax.Switch, syntax.Throw, syntax.Function)
	})
	isSlight := len(source.Work(entry.Body)) <= slightStatements && !branches
	protects := source.HasWord(entry.Name, "handle handler middleware check validate verify require sanitize escape limit limiter auth authorize guard")
	return !protects && (isSlight && wired >= substantial || wired > outnumbered*(unwired+1))
}

// resetsForTests reports whether a function only puts state back, and its comment says that tests are to call it.
func resetsForTests(c *candidate) bool {
	return source.HasWord(c.Name, "reset clear") && slices.ContainsFunc(c.file.After.Comments, func(comment *syntax.Node) bool {
		return comment.EndLine == c.Node.Line-1 && source.HasWord(comment.Text(), "test tests testing")
	})
}

func word(name string) string { return strings.Trim(name, "?!=#$") }

// link records which candidates the file's candidates use, and returns those that its other code uses.
func (g graph) link(f source.File) (live []string) {
	for n := range f.After.Root.Walk() {
		if !n.Is(syntax.Identifier, syntax.String) {
			continue
		}
		for _, name := range namesIn(n) {
			if g[name] == nil || f.After.InTestOnly(n.Span) || !isUse(f, n) {
				continue
			}
			if c := g.holder(f, n); c != nil {
				c.uses = append(c.uses, name)
			} else {
				live = append(live, name)
			}
		}
	}
	for _, imported := range f.After.Imports {
		// Under another name, its uses cannot be told by this one.
		if imported.Name != "" && imported.Local != "" && imported.Local != imported.Name {
			live = append(live, imported.Name)
		}
	}
	return live
}

// namesIn gives an identifier's name, or those in a string that is a route, a template or a name.
func namesIn(n *syntax.Node) []string {
	if n.Is(syntax.Identifier) {
		return []string{word(n.Value)}
	}
	if strings.Contains(n.Value, " ") && !strings.ContainsAny(n.Value, "{<(") || n.Parent.Is(syntax.Block) {
		return nil
	}
	return strings.FieldsFunc(n.Value, func(r rune) bool { return !source.InWord(r) })
}

// isUse is false where a name is only declared, imported or exported.
func isUse(f source.File, n *syntax.Node) bool {
	if n.Role == syntax.Name && n.Parent.Is(syntax.Function, syntax.Class) {
		return false
	}
	if n.Enclosing(syntax.Import) != nil || n.Parent.Form == syntax.ExportedName {
		return naming.Among(source.Stem(f.Path), "__init__ index lib urls routes")
	}
	assign := n.Enclosing(syntax.Assign, syntax.Function)
	if !assign.Is(syntax.Assign) {
		return true
	}
	left, right := assign.Child(syntax.Left), assign.Child(syntax.Right)
	if left != nil && left.Contains(n.Span) && (right.Is(syntax.Function, syntax.Class) || right.Path() == "require") {
		return false
	}
	exports := naming.Among(left.Path(), "module.exports") || naming.Among(left.Receiver().Path(), "exports module.exports")
	return !exports || n.Enclosing(syntax.Call) != nil || n.Parent == assign && left.Path() == "module.exports"
}

// holder is the candidate that n is part of. A new type's methods are part of it, wherever they stand.
func (g graph) holder(f source.File, n *syntax.Node) *candidate {
	for outer := range n.Ancestors() {
		if !outer.Is(syntax.Function, syntax.Class) {
			continue
		}
		names := []string{outer.Name()}
		if d := f.After.DefinitionOf(outer); d != nil {
			names = append(names, d.Name, d.Owner)
		}
		for _, name := range names {
			for _, c := range g[word(name)] {
				if c.Node == outer || c.Node.Is(syntax.Class) && path.Dir(c.file.Path) == path.Dir(f.Path) {
					return c
				}
			}
		}
	}
	return nil
}

// search wires the candidates that the rest of the tree names.
func (g graph) search(ctx context.Context, tree verify.Tree, read map[string]bool) error {
	if len(g) == 0 {
		return nil
	}
	paths, err := tree.Search(ctx, func(file string) bool {
		role := verify.Classify(file)
		return !read[file] && role != verify.Test && (role != verify.Documentation || syntax.LanguageOf(file) != "")
	}, slices.Collect(maps.Keys(g))...)
	if err != nil {
		return err
	}
	for _, file := range paths {
		if len(g) == 0 {
			break
		}
		data, err := fs.ReadFile(tree, file)
		if err != nil {
			return err
		}
		text := string(data)
		for name, candidates := range g {
			if source.Mentions(text, name) && slices.ContainsFunc(candidates, func(c *candidate) bool { return visible(c, file) }) && inCode(text, name) {
				g.wire(name)
			}
		}
	}
	return nil
}

func visible(c *candidate, from string) bool {
	return !syntax.LanguageOf(from).Traits().Names.FolderIsModule || c.Exported || path.Dir(from) == path.Dir(c.file.Path)
}

func inCode(text, name string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if source.Mentions(line, name) && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "* ") {
			return true
		}
	}
	return false
}
