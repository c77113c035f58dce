package node

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A workspace is one install: a package, with its workspaces if it has any.
type workspace struct {
	manifest
	manager  manager
	lockfile string
	members  []manifest
	// local are the packages, not members, that the others depend on by path.
	local []manifest
}

func readPNPMWorkspace(r install.Request, dir string) project.PNPMWorkspace {
	w, _ := project.ParsePNPMWorkspace(r.Read(path.Join(dir, "pnpm-workspace.yaml")))
	return w
}

func projects(r install.Request) (all []workspace) {
	manifests := r.Find(manifestName)
	claimed := map[string]bool{}
	for _, dir := range files.Dirs(r.Wanted(manifestName)) {
		if claimed[dir] {
			continue
		}
		p := workspace{manifest: readManifest(r, dir)}
		p.manager, p.lockfile = chooseManager(r, p.manifest)
		// Without a lockfile, a nested package.json may only mark a folder's module type.
		if p.lockfile == "" && dir != "." && !r.Names(dir) && !hasTests(p.manifest) && p.Workspaces == nil {
			continue
		}
		patterns := p.Workspaces
		if p.manager.name == install.PNPM {
			patterns = readPNPMWorkspace(r, dir).Packages
		}
		for _, file := range manifests {
			if member := path.Dir(file); member != dir && files.Within(dir, member) && project.InWorkspace(patterns, files.Rel(dir, member)) {
				claimed[member] = true
				p.members = append(p.members, readManifest(r, member))
			}
		}
		p.findLocal(r)
		all = append(all, p)
	}
	return all
}

func (p *workspace) findLocal(r install.Request) {
	queue := p.packages()
	seen := map[string]bool{}
	for _, m := range queue {
		seen[m.dir] = true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dir := range queue[0].localPaths() {
			if !seen[dir] && r.First(dir, manifestName) != "" {
				seen[dir] = true
				m := readManifest(r, dir)
				p.local, queue = append(p.local, m), append(queue, m)
			}
		}
	}
}

// packages lists every package of the repository that the install touches.
func (p workspace) packages() []manifest {
	return slices.Concat([]manifest{p.manifest}, p.members, p.local)
}

func (p workspace) inputs(r install.Request) []sandbox.File {
	paths := []string{p.lockfile}
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", "bunfig.toml"} {
		paths = append(paths, path.Join(p.dir, name))
	}
	paths = append(paths, r.Glob(p.dir, ".yarn/{releases,plugins,patches}/**")...)
	paths = append(paths, r.Glob(p.dir, "patches/**/*.patch")...)
	for _, file := range slices.AppendSeq(slices.Clone(p.Patches), maps.Values(readPNPMWorkspace(r, p.dir).PatchedDependencies)) {
		paths = append(paths, path.Join(p.dir, file))
	}
	for _, m := range p.packages() {
		paths = append(append(paths, path.Join(m.dir, manifestName)), m.localPaths()...)
	}
	packed := p.packed(r)
	inputs := r.Inputs(append(paths, packed...)...)
	for i, file := range inputs {
		if path.Base(file.Path) == manifestName && !slices.Contains(packed, file.Path) {
			inputs[i].Data = p.forInstall(readManifest(r, path.Dir(file.Path)), file.Data)
		} else if file.Path == p.lockfile && p.manager.name == install.NPM {
			inputs[i].Data = p.unversionLock(file.Data)
		}
	}
	return inputs
}

// packed lists the files of the folders that Yarn Berry depends on by file:. Its lockfile holds
// their hash, so they are dependency files like any other.
func (p workspace) packed(r install.Request) (paths []string) {
	for _, m := range p.packages() {
		for _, spec := range slices.Sorted(maps.Values(m.dependencies())) {
			if dir, byPath := strings.CutPrefix(spec, "file:"); byPath && p.manager.name == install.YarnBerry {
				paths = append(paths, r.Below(path.Join(m.dir, dir))...)
			}
		}
	}
	return paths
}

// dependenciesFirst orders the packages so that each comes after those that it needs, and the root last.
func (p workspace) dependenciesFirst() (ordered []manifest) {
	byName, seen := map[string]manifest{}, map[string]bool{p.dir: true}
	others := p.packages()[1:]
	for _, m := range others {
		byName[cmp.Or(m.Name, m.dir)] = m
	}
	var visit func(manifest)
	visit = func(m manifest) {
		if seen[m.dir] {
			return
		}
		seen[m.dir] = true
		for _, name := range slices.Sorted(maps.Keys(m.dependencies())) {
			if needed, ours := byName[name]; ours {
				visit(needed)
			}
		}
		ordered = append(ordered, m)
	}
	for _, m := range others {
		visit(m)
	}
	return append(ordered, p.manifest)
}
