package dependencies

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A need is an outside package that a file newly imports.
type need struct {
	file      source.File
	name      string
	imported  syntax.Imported
	ecosystem project.Ecosystem
}

// maxNeeds bounds the searches of one change. Any one finding brings it to review.
const maxNeeds = 20

// Undeclared reports each package that production code newly imports, and that no manifest or lockfile provides.
func Undeclared(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	var findings []verify.Finding
	manifests := map[string][]project.Manifest{}
	for _, n := range newNeeds(source.Production(ctx, change)) {
		place := string(n.ecosystem) + ":" + path.Dir(n.file.Path)
		if _, read := manifests[place]; !read {
			manifests[place] = project.ManifestsAround(change.New, n.file.Path, n.ecosystem)
		}
		if len(manifests[place]) == 0 || len(findings) == maxNeeds || n.isDeclared(manifests[place]) || n.isProvided(change) {
			continue
		}
		known, err := n.isKnown(ctx, change)
		if err != nil {
			return findings, err
		}
		if !known {
			finding := suspect(n.file.Path, n.name, fmt.Sprintf("%s is newly imported, and no manifest or lockfile provides it", n.name))
			finding.Line = n.imported.Node.Line
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

func newNeeds(files []source.File) (needs []need) {
	seen := map[[2]string]bool{}
	for _, isNew := range []bool{false, true} {
		for _, f := range files {
			facts, name := f.Before, source.Ecosystem(f.Path)
			e := ecosystemOf(name)
			if isNew {
				facts = f.After
			}
			if e.imported == nil || project.IsAside(path.Dir(f.Path)) || strings.Contains(facts.Source, "# /// script") {
				continue
			}
			for _, i := range facts.Imports {
				wanted := e.imported(i)
				key := [2]string{string(name), wanted}
				if isNew && wanted != "" && !seen[key] && !isOptional(i) {
					needs = append(needs, need{f, wanted, i, name})
				}
				seen[key] = true
			}
		}
	}
	return needs
}

// isOptional reports whether the code is ready for the import to fail.
func isOptional(i syntax.Imported) bool { return i.Node.Enclosing(syntax.Try) != nil }

func (n need) comesWith(declared string) bool {
	return declared != "" && ecosystemOf(n.ecosystem).provides(declared, n.name)
}

func (n need) isDeclared(manifests []project.Manifest) bool {
	declaresAny := false
	for _, m := range manifests {
		if n.comesWith(m.Name) || slices.ContainsFunc(m.Dependencies, func(d project.Dependency) bool { return n.comesWith(d.Name) }) {
			return true
		}
		declaresAny = declaresAny || m.Name != "" || len(m.Dependencies) > 0
	}
	// A file that only holds the settings of tools is no list of dependencies.
	return !declaresAny
}

// isProvided looks at the project's own modules, its aliases and its lockfiles.
func (n need) isProvided(change *verify.Change) bool {
	for _, dir := range source.Folders(n.file.Path) {
		for _, config := range []string{"tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"} {
			if n.ecosystem == project.NPM && n.isAliased(change.New, path.Join(dir, config)) {
				return true
			}
		}
	}
	return n.isLocal(change.New) || lockedAround(change.New, n.file.Path, n.ecosystem, n.comesWith) || n.mayBeRenamed(change)
}

func (n need) isAliased(tree fs.FS, config string) bool {
	if !source.Exists(tree, config) {
		return false
	}
	aliases := project.ReadTSConfig(project.ReaderOf(tree), config)
	targets := aliases.Candidates(n.imported.Module)
	return slices.ContainsFunc(targets, func(target string) bool { return !strings.HasSuffix(target, n.imported.Module) })
}

// isLocal reports whether any file or folder has the name. Search paths are set in too many ways to follow.
func (n need) isLocal(tree fs.FS) (found bool) {
	name, _, _ := strings.Cut(strings.TrimPrefix(n.name, "@"), "/")
	if slices.ContainsFunc(n.file.After.Definitions, func(d *syntax.Definition) bool { return d.Name == name }) ||
		slices.ContainsFunc(n.file.After.Imports, func(i syntax.Imported) bool { return i.Name == name && i.Module != name }) ||
		strings.Contains(n.file.After.Source, "macro_rules! "+name+" ") {
		return true
	}
	for _, dir := range source.Folders(n.file.Path) { // the usual places spare the walk
		if source.Exists(tree, path.Join(dir, name)) || source.Exists(tree, path.Join(dir, name+path.Ext(n.file.Path))) && n.ecosystem != project.NPM {
			return true
		}
	}
	_ = fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error { // a folder that cannot be read provides nothing
		if err == nil && source.Stem(file) == name && (entry.IsDir() || n.ecosystem != project.NPM && path.Ext(file) == path.Ext(n.file.Path)) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// mayBeRenamed reports whether the change declares a package that no import is named after, where names may differ.
func (n need) mayBeRenamed(change *verify.Change) bool {
	return n.ecosystem != project.NPM && n.ecosystem != project.GoModules && slices.ContainsFunc(change.Files, func(f *verify.File) bool {
		added, _ := newDependencies(f)
		return slices.ContainsFunc(added, func(declared string) bool {
			return !slices.ContainsFunc(n.file.After.Imports, func(i syntax.Imported) bool {
				name := ecosystemOf(n.ecosystem).imported(i)
				return name != "" && ecosystemOf(n.ecosystem).provides(declared, name)
			})
		})
	})
}

// isKnown reports whether the base already imports the package, or some setting names it, as an alias or another module's manifest does.
func (n need) isKnown(ctx context.Context, change *verify.Change) (bool, error) {
	name := n.name
	if parts := strings.Split(name, "/"); n.ecosystem == project.GoModules {
		name = path.Join(parts[:min(len(parts), 3)]...) // host, owner and repository
	}
	paths, err := change.New.Search(ctx, func(file string) bool {
		role := verify.Classify(file)
		return role == verify.Configuration && !project.IsLockfile(file) || project.IsCode(file) && role != verify.Documentation
	}, name)
	return slices.ContainsFunc(paths, func(file string) bool {
		if verify.Classify(file) == verify.Configuration {
			return true
		}
		for line := range strings.Lines(source.Read(change.Old, file)) {
			if source.Mentions(line, name) && source.CommentOn([]byte(line)) == "" && source.Holds(line, `import from require use alias module "`+name) {
				return true
			}
		}
		return false
	}), err
}
