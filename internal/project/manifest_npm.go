package project

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// A PackageJSON is a package.json.
type PackageJSON struct {
	Name    string
	Private bool
	// Scripts are by name. Config holds the values that scripts see as npm_package_config_NAME.
	Scripts, Config map[string]string
	// Workspaces are the patterns of its members' folders. pnpm has them elsewhere: see [WorkspacePatterns].
	Workspaces []string
	// EntryPoints are the files that main, module and exports name.
	EntryPoints []string
	// Bin maps each command to its file.
	Bin map[string]string
	// PackageManager is "name@version". Engines and DevEngines hold a range for "node" and each manager.
	PackageManager      string
	Engines, DevEngines map[string]string
	// Volta is the Node that Volta pins.
	Volta string

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
	// Overrides are those of every manager, and the entries of catalogs. Nested ones are listed under their own names.
	Overrides []Dependency
	// Patches are the files of patched dependencies.
	Patches []string

	// Fields are the top-level values, as they were written.
	Fields map[string]json.RawMessage
}

// ParsePackageJSON reads a package.json.
func ParsePackageJSON(data []byte) (PackageJSON, error) {
	o, err := parseJSONObject(data)
	p := PackageJSON{
		Name: o.text("name"), Private: jsonValue[bool](o["private"]), Scripts: o.table("scripts"), Config: map[string]string{},
		EntryPoints: slices.Concat(stringsIn(o["main"]), stringsIn(o["module"]), stringsIn(o["exports"])), Bin: o.table("bin"),
		PackageManager: o.text("packageManager"), Engines: o.table("engines"), DevEngines: devEngines(o.object("devEngines")),
		Volta: o.object("volta").text("node"), Dependencies: o.table("dependencies"), DevDependencies: o.table("devDependencies"),
		OptionalDependencies: o.table("optionalDependencies"), PeerDependencies: o.table("peerDependencies"), Fields: o,
	}
	for key, value := range o.object("config") {
		p.Config[key] = cmp.Or(jsonValue[string](value), strings.Trim(string(value), `"`))
	}
	p.Workspaces = append(o.texts("workspaces"), o.object("workspaces").texts("packages")...)
	if only := o.text("bin"); only != "" {
		p.Bin = map[string]string{p.Name: only}
	}
	pnpm := o.object("pnpm")
	for _, table := range []jsonObject{o.object("overrides"), o.object("resolutions"), pnpm.object("overrides"), o.object("catalog"),
		o.object("catalogs")} {
		p.Overrides = append(p.Overrides, npmOverrides(table)...)
	}
	p.Patches = append(stringsIn(o["patchedDependencies"]), stringsIn(pnpm["patchedDependencies"])...)
	return p, err
}

// devEngines takes the first of each list, since the rest are alternatives.
func devEngines(o jsonObject) map[string]string {
	ranges := map[string]string{}
	for _, key := range []string{"runtime", "packageManager"} {
		engine := append(jsonValue[[]jsonObject](o[key]), o.object(key))[0]
		if name := engine.text("name"); name != "" {
			ranges[name] = cmp.Or(engine.text("version"), "*")
		}
	}
	return ranges
}

func npmOverrides(table jsonObject) (all []Dependency) {
	for _, name := range keysInOrder(table) {
		if spec := table.text(name); spec != "" {
			all = append(all, Dependency{Name: name, Version: spec, Override: true})
		}
		all = append(all, npmOverrides(table.object(name))...)
	}
	return all
}

// All lists every dependency and override of the package.json at file.
func (p PackageJSON) All(file string) (all []Dependency) {
	add := func(table map[string]string, dev bool) {
		for _, name := range keysInOrder(table) {
			all = append(all, Dependency{Name: name, Version: table[name], Dev: dev})
		}
	}
	add(p.Dependencies, false)
	add(p.OptionalDependencies, false)
	add(p.PeerDependencies, false)
	add(p.DevDependencies, true)
	all = append(all, p.Overrides...)
	for i, d := range all {
		all[i].Dir, all[i].Package = besideFile(file, npmPath(d.Version)), npmAlias(d.Version)
	}
	return all
}

// npmPath returns the folder or archive that a dependency's spec names, or "".
func npmPath(spec string) string {
	switch protocol, target, _ := strings.Cut(spec, ":"); {
	case protocol == "file" || protocol == "link" || protocol == "portal":
		return target
	case strings.HasPrefix(spec, "./") || strings.HasPrefix(spec, "../"):
		return spec
	}
	return ""
}

// npmAlias returns the package behind "npm:name@range", or "". Yarn Berry writes a plain range as "npm:range".
func npmAlias(spec string) string {
	target, aliased := strings.CutPrefix(spec, "npm:")
	name, version := SplitNPMName(target)
	if !aliased || version == "" && strings.IndexAny(name, "0123456789^~<>=*") == 0 {
		return ""
	}
	return name
}

// SplitNPMName splits "@scope/name@rest".
func SplitNPMName(text string) (name, rest string) {
	if at := strings.Index(text[min(1, len(text)):], "@"); at >= 0 {
		return text[:at+1], text[at+2:]
	}
	return text, ""
}

func npmManifest(file string, data []byte) (Manifest, error) {
	p, err := ParsePackageJSON(data)
	return Manifest{Name: p.Name, Dependencies: p.All(file)}, err
}

// A PNPMWorkspace is a pnpm-workspace.yaml.
type PNPMWorkspace struct {
	Packages            []string
	PatchedDependencies map[string]string `yaml:"patchedDependencies"`
}

// ParsePNPMWorkspace reads a pnpm-workspace.yaml.
func ParsePNPMWorkspace(data []byte) (w PNPMWorkspace, err error) {
	err = yaml.Unmarshal(data, &w)
	return w, err
}

// WorkspacePatterns returns the patterns of the members of the workspace whose root is dir.
func WorkspacePatterns(read Reader, dir string) []string {
	if data := read(path.Join(dir, "pnpm-workspace.yaml")); data != nil {
		w, _ := ParsePNPMWorkspace(data)
		return w.Packages
	}
	p, _ := ParsePackageJSON(read(path.Join(dir, "package.json")))
	return p.Workspaces
}

// InWorkspace reports whether the patterns make a member of dir, which is relative to the workspace's root.
func InWorkspace(patterns []string, dir string) (in bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), dir) {
			if negated {
				return false
			}
			in = true
		}
	}
	return in
}

// WorkspaceMembers lists the folders, from the tree's root, of the members of the workspace whose root is dir.
func WorkspaceMembers(tree fs.FS, dir string) (members []string) {
	patterns := WorkspacePatterns(ReaderOf(tree), dir)
	root, err := fs.Sub(tree, dir)
	if err != nil {
		return nil
	}
	for _, pattern := range patterns {
		found, _ := doublestar.Glob(root, path.Join(pattern, "package.json"), doublestar.WithNoFollow()) // A faulty pattern has no members.
		for _, file := range found {
			member := path.Join(dir, path.Dir(file))
			if InWorkspace(patterns, path.Dir(file)) && !strings.Contains(file, "node_modules/") && !slices.Contains(members, member) {
				members = append(members, member)
			}
		}
	}
	return members
}
