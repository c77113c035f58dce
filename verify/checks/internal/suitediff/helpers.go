package suitediff

import (
	"io/fs"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// maxHelperFiles bounds how many unchanged files are parsed.
const maxHelperFiles = 8

// helperFiles finds the unchanged test files whose helpers took the place of an assertion, or gave way to one.
// Most changes lose no assertion, and then nothing is read.
func (c *comparison) helperFiles(pairs []*pair) (sources []suite.Source) {
	var resolver *resolve.Resolver
	seen := set{}
	for _, p := range pairs {
		if p.old == nil || p.new == nil || len(p.lost) == 0 {
			continue
		}
		name := func(call *syntax.Node) string { return call.Name() }
		for _, call := range limited(slices.Concat(difference(p.new.Calls, p.old.Calls, name), difference(p.old.Calls, p.new.Calls, name))) {
			if !call.Parent.Is(syntax.Block, syntax.Assign) || seen[call.Path()] || len(sources) == maxHelperFiles {
				continue
			}
			seen[call.Path()] = true
			if resolver == nil {
				resolver = resolve.New(c.ctx, c.change.New)
			}
			file := c.definingFile(resolver, call)
			if file != "" && !seen[file] && c.change.File(file) == nil {
				seen[file] = true
				if facts := resolver.Source(file).Facts; facts != nil {
					sources = append(sources, suite.Source{Path: file, Facts: facts, Support: true})
				}
			}
		}
	}
	return sources
}

// definingFile names the test file that defines what a call means, if any.
func (c *comparison) definingFile(resolver *resolve.Resolver, call *syntax.Node) string {
	f := c.changed[call.File()]
	if f.New == nil {
		return ""
	}
	src := resolver.Source(f.Path)
	if src.Facts == nil {
		return ""
	}
	for n := range src.Facts.Root.Walk() {
		if !n.Is(syntax.Call) || n.Path() != call.Path() {
			continue
		}
		for _, value := range resolver.Eval(src, n.Child(syntax.Callee)) {
			if value.Source != nil && verify.Classify(value.Source.Path) == verify.Test {
				return value.Source.Path
			}
		}
		break
	}
	// A method's object may come from a context manager or a factory, which hides its class.
	for _, imported := range limited(src.Facts.Imports) {
		for _, file := range limited(resolver.Files(f.Path, imported)) {
			if verify.Classify(file) == verify.Test && c.defines(resolver, file, call.Name()) {
				return file
			}
		}
	}
	return c.supportFileWith(resolver, f.Path, call)
}

// supportFileWith looks where runners load helpers with no import: beside the test, and in the folders for support code.
func (c *comparison) supportFileWith(resolver *resolve.Resolver, test string, call *syntax.Node) string {
	name, module := call.Name(), call.Receiver().Name()
	sharesNames := syntax.LanguageOf(test).Traits().Names.FolderIsModule
	for _, dir := range source.Folders(test) {
		for _, folder := range []string{dir, path.Join(dir, "support"), path.Join(dir, "helpers"), path.Join(dir, module)} {
			entries, _ := fs.ReadDir(c.change.New, folder) // most such folders do not exist
			for _, entry := range limited(entries) {
				file := path.Join(folder, entry.Name())
				isSupport := project.Collected(file) < project.ByName || source.Stem(file) == module || sharesNames && folder == path.Dir(test)
				if isSupport && path.Ext(file) == path.Ext(test) && verify.Classify(file) == verify.Test && c.defines(resolver, file, name) {
					return file
				}
			}
		}
	}
	return ""
}

func (c *comparison) defines(resolver *resolve.Resolver, file, name string) bool {
	if !source.Mentions(source.Read(c.change.New, file), name) {
		return false
	}
	facts := resolver.Source(file).Facts
	return facts != nil && slices.ContainsFunc(facts.Definitions, func(d *syntax.Definition) bool { return d.Name == name })
}
