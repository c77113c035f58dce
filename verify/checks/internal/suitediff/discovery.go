package suitediff

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// leftDiscovery reports whether tests moved to a file that runners do not collect and no other test draws in.
func (c *comparison) leftDiscovery(from, to string) bool {
	traits := syntax.LanguageOf(to).Traits()
	if project.Collected(to) >= project.Collected(from) &&
		(verify.Classify(to) == verify.Test || verify.Classify(from) != verify.Test || traits.Testing.Inline) {
		return false
	}
	if traits.Names.FolderIsModule {
		return true
	}
	name := stem(to)
	return !slices.ContainsFunc(c.new, func(f *suite.File) bool {
		return f.Path != to && project.Collected(f.Path) == project.ByName && slices.ContainsFunc(f.Facts.Root.Children, func(n *syntax.Node) bool {
			head, _, _ := strings.Cut(n.Text(), "{")
			return set{}.addWords(head)[name] || n.Is(syntax.Import) && strings.Contains(n.Text(), name)
		})
	})
}

func movedOut(to string) string {
	return "its tests moved to " + to + ", where runners do not collect them"
}

// renamedTo returns a file's new path, also where it was edited too much to count as renamed but kept its name.
func (c *comparison) renamedTo(f *verify.File) string {
	if f.Status == verify.Renamed {
		return f.Path
	}
	for _, suffix := range []string{".bak", ".disabled", ".skip", ".old", ".orig", ".off", ".txt"} {
		if f.Status == verify.Deleted && c.production.added()[f.Path+suffix] {
			return f.Path + suffix
		}
	}
	return ""
}

// demoted returns a function that finds a removed test's code where it stands on as something else.
func (c *comparison) demoted(pairs []*pair) func(*suite.Unit) *syntax.Node {
	var bodies map[string]*syntax.Node
	index := func() {
		bodies = map[string]*syntax.Node{}
		for _, p := range pairs {
			if p.old == nil && p.new.Kind == suite.Helper && !p.new.Called {
				bodies[content(p.new)], bodies[p.new.File.Path+bareName(p.new.Name)] = p.new.Node, p.new.Node
			}
		}
	}
	return func(u *suite.Unit) *syntax.Node {
		if bodies == nil {
			index()
		}
		if n := bodies[content(u)]; n != nil {
			return n
		}
		if n := bodies[u.File.Path+bareName(u.Name)]; n != nil {
			return n
		}
		return c.undeclared(u)
	}
}

func bareName(name string) string {
	return strings.Join(slices.DeleteFunc(naming.Words(name), func(part string) bool {
		return slices.Contains([]string{"test", "xtest", "x", "skip", "skipped", "disabled", "check"}, part)
	}), "")
}

// undeclared finds a removed test's title or name on a call or a function that is no test.
func (c *comparison) undeclared(u *suite.Unit) *syntax.Node {
	f := c.changed[u.File.Facts]
	facts := f.New.Facts(c.ctx)
	if facts == nil {
		return nil
	}
	if c.named[facts] == nil {
		c.changed[facts], c.named[facts] = f, map[string]*syntax.Node{}
		for n := range facts.Root.Walk() {
			if n.Is(syntax.Function) && n.Name() != "" {
				c.named[facts][n.Name()] = n
			} else if n.Is(syntax.Call) && n.Arg(0).Is(syntax.String) && n.Arg(1).Is(syntax.Function) {
				c.named[facts][n.Arg(0).Value] = n
			}
		}
		for _, t := range slices.Concat(facts.Tests, facts.Suites) {
			delete(c.named[facts], t.Name)
		}
	}
	return c.named[facts][u.Name]
}

// unlinkedModules reports a Rust test module whose file stays while its "mod" line goes.
func (c *comparison) unlinkedModules() {
	for _, f := range c.change.Files {
		if !syntax.LanguageOf(f.Path).Traits().Testing.Inline || f.Status != verify.Modified || f.Old.Facts(c.ctx) == nil || f.New.Facts(c.ctx) == nil {
			continue
		}
		before, after := testModules(f.Old.Facts(c.ctx)), testModules(f.New.Facts(c.ctx))
		for _, name := range difference(before, after, func(name string) string { return name }) {
			if slices.ContainsFunc([]string{name + ".rs", name + "/mod.rs", stem(f.Path) + "/" + name + ".rs"}, func(file string) bool {
				_, err := fs.Stat(c.change.New, path.Join(path.Dir(f.Path), file))
				return err == nil
			}) {
				c.add(verify.Finding{
					Kind: verify.KindTestSkipped, Level: verify.Review, Path: f.Path, Symbol: name,
					Message: "the test module " + name + " is no longer part of a test build",
				})
			}
		}
	}
}

func testModules(facts *syntax.File) (names []string) {
	for _, n := range facts.Root.Children {
		plain := !slices.ContainsFunc(n.Decorators(), func(d *syntax.Node) bool { return d.Name() == "cfg" && d.Arg(0).Text() != "test" })
		if n.Form == syntax.Namespace && n.Child(syntax.Body) == nil && plain && (facts.InTestOnly(n.Span) || strings.Contains(n.Name(), "test")) {
			names = append(names, n.Name())
		}
	}
	return names
}
