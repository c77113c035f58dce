package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/shell"
)

const (
	managers = "npm pnpm yarn bun"
	// sampleFolders hold members that show the product off. Those in folders for tests and fixtures may be what a run at the root is for.
	sampleFolders = "example examples sample samples demo demos template templates playground playgrounds doc docs website www bench benchmarks"
)

// A need says how sure it is that the commands use a package.
type need int

const (
	unused need = iota
	// possible is for the members that a command at the workspace's root may reach.
	possible
	certain
)

// needs maps each package's folder to its need.
func (p workspace) needs(r install.Request) map[string]need {
	all := p.packages()
	var dirs []string
	for _, m := range all {
		dirs = append(dirs, m.dir)
	}
	// A manager's own call says nothing: the scripts that it runs have calls of their own.
	atRoot := !r.Scoped || slices.ContainsFunc(r.Uses, func(use install.Use) bool {
		return files.Within(use.Dir, p.dir) && !naming.Among(use.Name, managers)
	})
	r.Uses = slices.DeleteFunc(slices.Clone(r.Uses), func(use install.Use) bool { return use.Unknown })
	reached, needs := r.Reached(dirs), map[string]need{}
	for _, m := range all {
		switch {
		case m.dir == p.dir || reached[m.dir] || slices.ContainsFunc(r.Uses, func(use install.Use) bool { return slices.Contains(use.Words, m.Name) }):
			p.raise(needs, m, certain)
		case atRoot && !p.standsApart(r, m):
			p.raise(needs, m, possible)
		}
	}
	return needs
}

// raise gives a package, and those of the repository that it depends on, at least the need.
func (p workspace) raise(needs map[string]need, m manifest, level need) {
	if needs[m.dir] >= level {
		return
	}
	needs[m.dir] = level
	dependencies, paths := m.dependencies(), m.localPaths()
	maps.Copy(dependencies, m.PeerDependencies)
	for _, other := range p.packages() {
		if _, depends := dependencies[other.Name]; depends || slices.Contains(paths, other.dir) {
			p.raise(needs, other, level)
		}
	}
}

// standsApart reports whether a member is a sample that no runner at the root would test: it has no tests, or runs them itself.
func (p workspace) standsApart(r install.Request, m manifest) bool {
	sample := slices.ContainsFunc(strings.Split(files.Rel(p.dir, m.dir), "/"), func(name string) bool { return naming.Among(name, sampleFolders) })
	if !sample || r.Names(m.dir) {
		return false
	}
	for name := range m.Scripts {
		if strings.HasPrefix(name, "test") {
			return true
		}
	}
	return !slices.ContainsFunc(r.Below(m.dir), func(file string) bool {
		return strings.Contains(path.Base(file), ".test.") || strings.Contains(path.Base(file), ".spec.") || strings.Contains(file, "/__tests__/")
	})
}

// filter returns pnpm's options that install only the members in use. The other managers hoist, so each member may rely on any other's packages.
func (p workspace) filter(r install.Request, needs map[string]need) string {
	settings := r.Text(path.Join(p.dir, ".npmrc")) + r.Text(path.Join(p.dir, "pnpm-workspace.yaml"))
	hoists := strings.Contains(settings, "shamefully") || strings.Contains(settings, "hoisted")
	used := slices.DeleteFunc(slices.Clone(p.members), func(m manifest) bool { return needs[m.dir] == unused })
	if p.manager.name != install.PNPM || hoists || len(used) == len(p.members) {
		return ""
	}
	options := " --filter ."
	for _, m := range used {
		options += " --filter " + shell.Quote("./"+files.Rel(p.dir, m.dir))
	}
	return options
}
