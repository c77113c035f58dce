package java

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

//go:embed rehearse.sh
var rehearse string

// Maven returns the ecosystem of Maven's projects.
func Maven() install.Ecosystem {
	return install.Ecosystem{Programs: "mvn " + programs, Launcher: "mvnw", Plan: planMaven, Tests: mavenTests,
		Declares: install.Declares(project.Maven)}
}

func mavenRoots(r install.Request) []string { return outermost(files.Dirs(r.Wanted("pom.xml"))) }

func planMaven(r install.Request) install.Plan {
	const repository = `"$NOMARMY_DEPS/maven"`
	options := shortLived + " -Dmaven.repo.local=" + sandbox.DepsDir + "/maven"
	p := install.Plan{
		Env:    map[string]string{"MAVEN_OPTS": options},
		RunEnv: map[string]string{"MAVEN_OPTS": options + " -Dmaven.build.cache.enabled=false", "MAVEN_ARGS": "--offline"},
	}
	step := func(name string, phase install.Phase, dir, script string, inputs ...sandbox.File) {
		p.Add(install.Step{Name: name, Manager: install.Maven, Phase: phase, Dir: dir, Script: script, Inputs: inputs})
	}
	java, pinned := jdk{oldestJDK, noLimit}, 0
	var mavens []*semver.Version
	step("take the last Maven repository", install.Tooling, ".", "mkdir -p "+repository+"\n"+install.Restore("maven", repository))
	for _, dir := range r.ChosenDirs(mavenRoots(r)) {
		poms := ownFiles(r, dir, "**/pom.xml")
		for _, file := range poms {
			java.least = max(java.least, compilesFor(r, file))
		}
		mavens = append(mavens, leastMavens(r, dir, poms)...)
		pinned = cmp.Or(pinned, pinnedJDK(r, dir))
		inputs := append(unversionPOMs(r.Inputs(poms...)), r.Inputs(r.Glob(dir, ".mvn/*.{xml,config}")...)...)
		// This goal fails on modules that need each other, and misses what plugins fetch as they run. The rehearsal decides.
		step("mvn dependency:resolve", install.Download, dir, "mvn --batch-mode --quiet --fail-never dependency:resolve", inputs...)
		step("mvn test on empty sources", install.Build, dir, rehearse)
		warmMaven(r, &p, dir, poms)
		if wrapper, has := mavenWrapper(r, dir); has {
			p.Env["MAVEN_USER_HOME"] = sandbox.DepsDir + "/maven-wrapper"
			p.Add(wrapper)
		}
	}
	step("keep the Maven repository", install.Build, ".", install.Keep("maven", repository))
	p.Require(mavenTool(java.narrowed(pinned), mavens))
	return p
}

// compilesFor returns the Java release that a POM's sources need, or 0.
func compilesFor(r install.Request, file string) (newest int) {
	pom, _ := project.ParsePOM(r.Read(file))
	values := []string{pom.Properties.Get("maven.compiler.release"), pom.Properties.Get("maven.compiler.source"), pom.Properties.Get("java.version")}
	for _, plugin := range slices.Concat(pom.Plugins, pom.ManagedPlugins) {
		if plugin.ID == "maven-compiler-plugin" {
			values = append(values, plugin.Configuration.Get("release"), plugin.Configuration.Get("source"))
		}
	}
	for _, value := range values {
		if value = pom.Expand(value); !strings.Contains(value, "$") {
			newest = max(newest, release(value))
		}
	}
	return newest
}

// unversionPOMs hides the project's own version from the download, unless anything but its own modules goes by that.
func unversionPOMs(poms []sandbox.File) []sandbox.File {
	var own, versioned []string
	version := ""
	for _, file := range poms {
		pom, _ := project.ParsePOM(file.Data)
		own, version = append(own, pom.ID), cmp.Or(version, pom.Version)
		for _, a := range slices.Concat([]project.Artifact{pom.Parent}, pom.Dependencies, pom.Managed, pom.Plugins, pom.ManagedPlugins) {
			if a.Version != "" && (pom.Expand(a.Version) == version || strings.Contains(a.Version, "project.")) {
				versioned = append(versioned, a.ID)
			}
		}
	}
	foreign := slices.ContainsFunc(versioned, func(id string) bool { return !slices.Contains(own, id) })
	if foreign || strings.IndexAny(version, "0123456789") != 0 {
		return poms
	}
	edited := slices.Clone(poms)
	for i, file := range edited {
		edited[i].Data = bytes.ReplaceAll(file.Data, []byte("<version>"+version+"</version>"), []byte("<version>"+install.AnyVersion+"</version>"))
		if bytes.Contains(edited[i].Data, []byte(">"+version+"<")) {
			return poms
		}
	}
	return edited
}

func mavenTests(r install.Request) (commands []string) {
	for _, dir := range mavenRoots(r) {
		commands = append(commands, shell.In(dir, "mvn --batch-mode --offline test"))
	}
	return commands
}
