// Package maven plans the download of a Java project's dependencies and plugins.
package maven

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

//go:embed rehearse.sh
var rehearse string

// Ecosystem returns the Java ecosystem.
func Ecosystem() install.Ecosystem { return install.Ecosystem{Plan: plan, Tests: tests} }

// roots lists the folders of the outermost poms.
func roots(r install.Request) (dirs []string) {
	for _, dir := range files.Dirs(r.Wanted("pom.xml")) {
		if !slices.ContainsFunc(dirs, func(outer string) bool { return files.Within(outer, dir) }) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func plan(r install.Request) install.Plan {
	options := "-Dmaven.repo.local=" + sandbox.DepsDir + "/maven"
	p := install.Plan{
		Env:    map[string]string{"MAVEN_OPTS": options},
		RunEnv: map[string]string{"MAVEN_OPTS": options + " -Dmaven.build.cache.enabled=false", "MAVEN_ARGS": "--offline"},
	}
	release := 8
	for _, dir := range roots(r) {
		release = max(release, javaRelease(r, dir))
		// A pom under src is a test's data.
		poms := slices.DeleteFunc(r.Glob(dir, "**/pom.xml"), func(file string) bool {
			return slices.ContainsFunc(strings.Split(files.Rel(dir, file), "/"), func(name string) bool { return name == "src" || name == "target" })
		})
		inputs := r.Inputs(append(poms, r.Glob(dir, ".mvn/*.{xml,config}")...)...)
		p.Add(
			// This goal fails on modules that need each other, and misses what plugins fetch as they run. The rehearsal decides.
			install.Step{Name: "mvn dependency:resolve", Manager: install.Maven, Phase: install.Download, Dir: dir, Inputs: inputs,
				Script: "mvn --batch-mode --quiet --fail-never dependency:resolve"},
			install.Step{Name: "mvn test on empty sources", Manager: install.Maven, Phase: install.Build, Dir: dir, Script: rehearse},
		)
	}
	p.Require(sandbox.Tool{
		Name:    fmt.Sprintf("java >=%d with mvn", release),
		Check:   fmt.Sprintf(`command -v mvn >/dev/null && [ "$(javac -version 2>&1 | sed -n 's/^javac \(1\.\)\{0,1\}\([0-9]*\).*/\2/p')" -ge %d ]`, release),
		Install: install.Apt("default-jdk-headless", "maven"),
	})
	return p
}

func javaRelease(r install.Request, dir string) int {
	pom, _ := project.ParsePOM(r.Read(path.Join(dir, "pom.xml")))
	number := func(property string) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(pom.Expand(pom.Properties.Get(property)), "1."))
		return n
	}
	return cmp.Or(number("maven.compiler.release"), number("maven.compiler.source"), number("java.version"))
}

func tests(r install.Request) (commands []string) {
	for _, dir := range roots(r) {
		commands = append(commands, install.In(dir, "mvn --batch-mode --offline test"))
	}
	return commands
}
