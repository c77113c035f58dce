package java

import (
	_ "embed"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
)

//go:embed maven_state.sh
var mavenState string

// warmMaven lets a run skip compiling the modules that a change leaves alone. With one module, a change nearly always touches it.
func warmMaven(r install.Request, p *install.Plan, dir string, poms []string) {
	modules := map[string]project.Manifest{}
	for _, file := range poms {
		if m, _ := project.ParseManifest(file, r.Read(file)); len(r.Below(path.Join(path.Dir(file), "src/main"))) > 0 {
			modules[artifactOf(m.Name)] = m
		}
	}
	if len(modules) < 2 {
		return
	}
	var restore, keep string
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		folders := " " + shell.Quote(withUpstream(modules, name, dir)...) + "\n"
		restore, keep = restore+"restore"+folders, keep+"keep"+folders
	}
	compile := "mvn --batch-mode --quiet compile"
	if calls := r.Calls("mvn mvnw"); len(calls) == 1 && calls[0].Values("-pl --projects") != nil {
		compile += " --also-make --projects " + shell.Quote(strings.Join(calls[0].Values("-pl --projects"), ","))
	}
	p.Setup = append(p.Setup, shell.In(dir, mavenState+restore))
	// After a failure, a module's classes may be half made.
	p.Warm = append(p.Warm, shell.In(dir, mavenState+restore+compile+" || exit\n"+`rm -rf "$state"`+"\n"+keep))
	p.Carry = []string{"maven-classes"}
}

// artifactOf drops the group, which a POM often gives as a property of its parent's.
func artifactOf(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// withUpstream lists the folder of a module, and of each that it depends on.
func withUpstream(modules map[string]project.Manifest, name, root string) (folders []string) {
	for names, i := []string{name}, 0; i < len(names); i++ {
		m := modules[names[i]]
		folders = append(folders, "./"+files.Rel(root, path.Dir(m.Path)))
		for _, d := range m.Dependencies {
			if _, own := modules[artifactOf(d.Name)]; own && !slices.Contains(names, artifactOf(d.Name)) {
				names = append(names, artifactOf(d.Name))
			}
		}
	}
	return folders
}
