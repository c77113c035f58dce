package project

import (
	"strings"

	"golang.org/x/mod/modfile"
)

// A GoMod is a go.mod or a go.work.
type GoMod struct {
	// Module is its path, and Go the release that it asks for.
	Module, Go string
	Require    []Dependency
	Replace    []GoReplace
	// Use lists the folders of a workspace's modules, as they were written.
	Use []string
}

// A GoReplace is a replace directive. Dir is the folder as it was written, or "" where another module stands in.
type GoReplace struct {
	Module, Dir string
	Line        int
}

// ParseGoMod reads a go.mod. A directive from a later Go than this program's costs only the replacements.
func ParseGoMod(data []byte) (m GoMod, err error) {
	text := []byte(Text(data))
	file, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		file, _ = modfile.ParseLax("go.mod", text, nil)
	}
	if file == nil {
		return GoMod{Module: modfile.ModulePath(text)}, err
	}
	m = GoMod{Module: modfile.ModulePath(text), Go: goRelease(file.Go), Replace: goReplacements(file.Replace)}
	for _, r := range file.Require {
		m.Require = append(m.Require, Dependency{Name: r.Mod.Path, Version: r.Mod.Version, Indirect: r.Indirect})
	}
	return m, err
}

// ParseGoWork reads a go.work.
func ParseGoWork(data []byte) (m GoMod, err error) {
	file, err := modfile.ParseWork("go.work", []byte(Text(data)), nil)
	if err != nil {
		return m, err
	}
	m = GoMod{Go: goRelease(file.Go), Replace: goReplacements(file.Replace)}
	for _, use := range file.Use {
		m.Use = append(m.Use, use.Path)
	}
	return m, nil
}

func goRelease(directive *modfile.Go) string {
	if directive == nil {
		return ""
	}
	return directive.Version
}

func goReplacements(directives []*modfile.Replace) (all []GoReplace) {
	for _, r := range directives {
		replace := GoReplace{Module: r.Old.Path, Line: r.Syntax.Start.Line}
		if r.New.Version == "" {
			replace.Dir = r.New.Path
		}
		all = append(all, replace)
	}
	return all
}

// Folders lists the folders, from the repository's root, that the file uses or replaces modules with.
func (m GoMod) Folders(file string) (dirs []string) {
	for _, use := range m.Use {
		dirs = append(dirs, besideFile(file, use))
	}
	for _, r := range m.Replace {
		if r.Dir != "" {
			dirs = append(dirs, besideFile(file, r.Dir))
		}
	}
	return dirs
}

func (m GoMod) manifest(file string) Manifest {
	all := m.Require
	for _, r := range m.Replace {
		all = append(all, Dependency{Name: r.Module, Dir: besideFile(file, r.Dir), Override: true})
	}
	return Manifest{Name: m.Module, Dependencies: all}
}

func goModManifest(file string, data []byte) (Manifest, error) {
	m, err := ParseGoMod(data)
	return m.manifest(file), err
}

func goWorkManifest(file string, data []byte) (Manifest, error) {
	m, err := ParseGoWork(data)
	return m.manifest(file), err
}

func goSumManifest(_ string, data []byte) (m Manifest, err error) {
	for line := range strings.Lines(Text(data)) {
		// A module with only a go.mod sum takes part in choosing versions, and provides no package.
		if words := strings.Fields(line); len(words) > 1 && !strings.HasSuffix(words[1], "/go.mod") {
			m.Dependencies = append(m.Dependencies, Dependency{Name: words[0], Version: words[1], Indirect: true})
		}
	}
	return m, nil
}
