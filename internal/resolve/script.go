package resolve

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

func scriptModules(r *Resolver, from *Source, module, _ string) []Value {
	if strings.HasPrefix(module, ".") {
		return r.modulesAt(from, path.Join(path.Dir(from.Path), module))
	}
	paths := r.aliased(from.Path, module)
	switch first, rest, _ := strings.Cut(module, "/"); first {
	case "@", "~": // Bundlers' usual aliases, which are set in code.
		paths = slices.Concat(paths, under(from.Path, "src/"+rest), under(from.Path, rest))
	case "src":
		paths = append(paths, under(from.Path, module)...)
	default:
		paths = append(paths, r.inWorkspace(from.Path, module)...)
	}
	for _, at := range paths {
		if scriptFiles(r, at, "") != nil {
			return r.modulesAt(from, at)
		}
	}
	return nil
}

// aliased applies the paths and baseUrl of the nearest tsconfig.json, and of those that it refers to.
func (r *Resolver) aliased(from, module string) (paths []string) {
	file := cmp.Or(r.nearest(from, "tsconfig.json"), r.nearest(from, "jsconfig.json"))
	if file == "" {
		return nil
	}
	if r.configs[file] == nil {
		configs := []project.TSConfig{project.ReadTSConfig(r.text, file)}
		for _, reference := range configs[0].References {
			configs = append(configs, project.ReadTSConfig(r.text, reference))
		}
		r.configs[file] = configs
	}
	for _, config := range r.configs[file] {
		paths = append(paths, config.Candidates(module)...)
	}
	return paths
}

// inWorkspace lists the places in a package of the same repository that an import may mean.
func (r *Resolver) inWorkspace(from, module string) []string {
	name, rest := packageOf(module)
	folder := r.workspaceMember(from, name)
	if folder == "" {
		return nil
	}
	paths := []string{path.Join(folder, "src", rest), path.Join(folder, rest)}
	if rest == "" {
		manifest, _ := project.ParsePackageJSON(r.text(path.Join(folder, "package.json"))) // a faulty one has no entry points
		for _, entry := range manifest.EntryPoints {
			paths = append(paths, path.Join(folder, entry))
		}
	}
	return paths
}

// packageOf splits "@scope/name/sub/path" into a package and the path in it.
func packageOf(module string) (name, rest string) {
	name, rest, _ = strings.Cut(module, "/")
	if strings.HasPrefix(name, "@") {
		second, below, _ := strings.Cut(rest, "/")
		return name + "/" + second, below
	}
	return name, rest
}

// workspaceMember returns the folder of the repository's package with this name, as the file from sees it, or "".
func (r *Resolver) workspaceMember(from, name string) string {
	for _, root := range under(from, "") {
		if r.workspaces[root] == nil {
			r.workspaces[root] = r.packagesAt(root)
		}
		if folder := r.workspaces[root][name]; folder != "" {
			return folder
		}
	}
	return ""
}

// packagesAt maps names to folders: of the package in root, which may import itself, and of its workspace's members.
func (r *Resolver) packagesAt(root string) map[string]string {
	folders := []string{root}
	switch {
	case project.WorkspacePatterns(r.text, root) != nil:
		folders = append(folders, project.WorkspaceMembers(r.tree, root)...)
	case root == ".": // Some tools link packages without a list of them.
		for _, pattern := range []string{"packages/*", "libs/*"} {
			usual, _ := fs.Glob(r.tree, pattern) // the pattern is a constant
			folders = append(folders, usual...)
		}
	}
	packages := map[string]string{}
	for _, folder := range folders {
		manifest, _ := project.ParsePackageJSON(r.text(path.Join(folder, "package.json"))) // a faulty one has no name
		if manifest.Name != "" {
			packages[manifest.Name] = folder
		}
	}
	return packages
}

func scriptFiles(r *Resolver, module, _ string) []string {
	// TypeScript imports a.ts as a.js.
	if syntax.LanguageOf(module) != "" {
		module = strings.TrimSuffix(module, path.Ext(module))
	}
	extensions := []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts"}
	if files := endingIn(extensions...)(r, module, ""); files != nil {
		return files
	}
	return endingIn(extensions...)(r, module+"/index", "")
}
