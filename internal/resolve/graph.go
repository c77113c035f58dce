package resolve

import (
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A graph says which files of a tree depend on which. An edge too many costs time, and one too few a fault.
type graph struct {
	resolver *Resolver
	// sources are the files in a language that is parsed, sorted.
	sources  []string
	settings []string
	// byName holds the sources by the word that others call them by, and byFolder by their folder.
	byName, byFolder map[string][]string
	users            map[string][]string
	// loaders may load any file of their language, by a computed name or an import that leads nowhere. spawners may run any file at all.
	loaders, spawners []string
	// texts holds the files that have each path-like string.
	texts map[string][]string
	// holdsTests marks the files that define tests, and examples those with examples in their docstrings.
	holdsTests, examples map[string]bool
	// declared holds the packages that each package.json takes from a registry.
	declared map[string]map[string]bool
	// goPackages holds the files of each import path.
	goPackages map[string][]string
}

const runnerSettingFiles = "package.json pyproject.toml pytest.ini pytest.toml setup.cfg tox.ini bunfig.toml jest.config.json " +
	".mocharc.json .mocharc.jsonc .mocharc.yml .mocharc.yaml mocha.opts"

// unparsedModules import code in a form that is not read, such as a component that a page only names.
const unparsedModules = ".vue .svelte .astro .mdx .coffee"

func listGraph(ctx context.Context, tree fs.FS) (*graph, error) {
	g := &graph{
		resolver: New(ctx, tree), byName: map[string][]string{}, byFolder: map[string][]string{}, users: map[string][]string{},
		texts: map[string][]string{}, holdsTests: map[string]bool{}, examples: map[string]bool{}, declared: map[string]map[string]bool{},
	}
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (project.IsToolOutput(entry.Name()) || project.IsVendored(file+"/")):
			return fs.SkipDir
		case entry.IsDir():
		case syntax.LanguageOf(file) != "" && entry.Type().IsRegular():
			if naming.Among(path.Ext(file), unparsedModules) {
				g.loaders = append(g.loaders, file)
			}
			g.sources = append(g.sources, file)
			g.byName[nameOf(file)] = append(g.byName[nameOf(file)], file)
			g.byFolder[path.Dir(file)] = append(g.byFolder[path.Dir(file)], file)
		case naming.Among(entry.Name(), runnerSettingFiles):
			g.settings = append(g.settings, file)
		case path.Ext(file) == ".pyx":
			g.spawners = append(g.spawners, file)
			g.byName[nameOf(file)] = append(g.byName[nameOf(file)], file)
		case naming.Among(path.Ext(file), unparsedModules) || syntax.LanguageOf(file) != "":
			g.loaders = append(g.loaders, file)
		}
		return ctx.Err()
	})
	slices.Sort(g.sources)
	return g, err
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// moduleOf is a file's path without its extension, or its folder where it stands for that.
func moduleOf(file string) string {
	if naming.Among(stemOf(file), "index __init__ mod") {
		return path.Dir(file)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

func nameOf(file string) string { return path.Base(moduleOf(file)) }

// NameOf is the word by which other code imports a file.
func NameOf(file string) string {
	if syntax.LanguageOf(file).Traits().Names.FolderIsModule {
		return path.Base(path.Dir(file))
	}
	return nameOf(file)
}

// MayMean reports whether an import in the file from is spelt as if it meant file. Unlike [Resolver.Files],
// it needs no tree, and so also answers for a file that is gone, or that only a runner's settings put on the path.
func MayMean(from string, imported syntax.Imported, file string) bool {
	name, folder, spelt := NameOf(file), path.Dir(file), imported.Module+"/"+imported.Name
	parts := pathParts(spelt)
	placed := folder == path.Dir(from) || syntax.LanguageOf(from).Traits().Names.ImportsByPackage || slices.Contains(parts, path.Base(folder))
	return placed && (slices.Contains(parts, name) || strings.Contains(name, ".") && strings.Contains(spelt, name))
}

// link reads every source, and finds its edges.
func (g *graph) link(ctx context.Context) error {
	all := make([]mentions, len(g.sources))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range g.sources {
		reading.Go(func() error {
			facts, _ := readFile(g.resolver.tree, file).parse(ctx, file) // without facts, it counts as a loader
			all[i] = mentionsOf(file, facts)
			return ctx.Err()
		})
	}
	if err := reading.Wait(); err != nil {
		return err
	}
	definers := map[string][]string{}
	for i, file := range g.sources {
		for _, name := range all[i].defined {
			definers[name] = append(definers[name], file)
		}
	}
	for i, file := range g.sources {
		g.linkFile(file, all[i])
		for _, name := range all[i].names {
			g.depend(file, definers[name]...)
		}
	}
	return ctx.Err()
}

func (g *graph) depend(user string, files ...string) {
	for _, file := range files {
		if users := g.users[file]; file != user && (users == nil || users[len(users)-1] != user) {
			g.users[file] = append(users, user)
		}
	}
}

func (g *graph) linkFile(file string, m mentions) {
	g.holdsTests[file], g.examples[file] = m.holdsTests, m.examples
	l := loadingOf(file)
	for _, imported := range m.imports {
		if l.link != nil && !l.link(g, file, imported) {
			m.loadsAnything = true
		}
	}
	for _, text := range m.texts {
		g.texts[text] = append(g.texts[text], file)
		g.depend(file, g.spelt(text, l.bareModules || strings.HasPrefix(text, "."))...)
	}
	if l.implicit != nil {
		g.depend(file, l.implicit(g, file)...)
	}
	if m.loadsAnything {
		g.loaders = append(g.loaders, file)
	}
	if m.spawns {
		g.spawners = append(g.spawners, file)
	}
}

func pathParts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`/\.:`, r) })
}

// spelt lists the sources that a text may name, as a path or a dotted module, from any folder.
// With bare, its first name needs no folder before it.
func (g *graph) spelt(text string, bare bool) (files []string) {
	parts := pathParts(text)
	for i, part := range parts {
		for _, file := range g.byName[part] {
			placed := i == 0 && bare || i > 0 && path.Base(path.Dir(moduleOf(file))) == parts[i-1]
			if placed && !syntax.LanguageOf(file).Traits().Names.FolderIsModule {
				files = append(files, file)
			}
		}
	}
	// A name may have dots of its own, as in user.service.ts.
	base := path.Base(text)
	if strings.Contains(base, ".") {
		files = append(files, g.byName[base]...)
	}
	if project.IsCode(base) {
		files = append(files, g.byName[stemOf(base)]...)
	}
	return files
}

// usersOfDocument lists the sources that name a document, or its folder.
func (g *graph) usersOfDocument(file string) (users []string) {
	if project.IsCode(file) {
		return nil
	}
	top, _, inFolder := strings.Cut(file, "/")
	for text, holders := range g.texts {
		if path.Base(text) == path.Base(file) || text == "*"+path.Ext(file) || inFolder && slices.Contains(pathParts(text), top) {
			users = append(users, holders...)
		}
	}
	return users
}

// mentions are all the ways in which one file refers to others.
type mentions struct {
	imports []syntax.Imported
	// texts are its strings that may be paths or modules.
	texts []string
	// names are the names that it uses, and defined those that it declares, in the languages that need no import.
	names, defined []string

	loadsAnything, spawns, holdsTests, examples bool
}

// maxPathBytes is the length of the longest string that may name a file.
const maxPathBytes = 300

func mentionsOf(file string, facts *syntax.File) (m mentions) {
	if facts == nil || len(facts.Errors) > 0 {
		m.loadsAnything = true
	}
	if facts == nil {
		return m
	}
	l, role := loadingOf(file), project.RoleOf(file)
	m.holdsTests = len(facts.Tests) > 0 && (role == project.Test || facts.Traits().Testing.Inline || l.holdsTests(facts))
	for _, imported := range facts.Imports {
		m.loadsAnything = m.loadsAnything || isAmong(imported.Module, l.frameworks)
		m.spawns = m.spawns || role == project.Test && isAmong(imported.Module, l.spawners)
		m.imports = append(m.imports, syntax.Imported{Module: strings.Clone(imported.Module), Name: strings.Clone(imported.Name)})
	}
	m.addCode(facts, l, role)
	if !l.byImport {
		for _, d := range facts.Definitions {
			if d.Owner == "" {
				m.defined = append(m.defined, strings.Clone(d.Name))
			}
		}
	}
	slices.Sort(m.names)
	slices.Sort(m.texts)
	m.names, m.texts = slices.Compact(m.names), slices.Compact(m.texts)
	return m
}

// addCode adds the strings, calls and names outside the imports.
func (m *mentions) addCode(facts *syntax.File, l loading, role project.Role) {
	modules, calls := map[string]bool{}, map[*syntax.Node]bool{}
	for _, imported := range facts.Imports {
		modules[imported.Module], calls[imported.Node] = true, true
	}
	for n := range facts.Root.Walk() {
		switch {
		case n.Is(syntax.String) && !modules[n.Value]:
			m.addText(n.Value, role)
		case n.Is(syntax.Call) && !calls[n]:
			m.loadsAnything = m.loadsAnything || l.loadsByCall(n)
		case n.Is(syntax.Identifier) && !l.byImport:
			m.names = append(m.names, strings.Clone(n.Value))
		}
	}
}

func (m *mentions) addText(text string, role project.Role) {
	m.examples = m.examples || strings.Contains(text, ">>> ")
	if text == "" || len(text) > maxPathBytes || strings.ContainsFunc(text, unicode.IsSpace) {
		return
	}
	m.texts = append(m.texts, strings.Clone(text))
	// A test that looks for *.py reads the sources as data.
	if role == project.Test && project.IsCode(text) && strings.Trim(stemOf(text), "*") == "" {
		m.spawns = true
	}
}
