// Package dotnet plans the restore of NuGet packages.
package dotnet

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	projectFiles = "*.{csproj,fsproj,vbproj}"
	// usualSDK is the oldest release that still has support.
	usualSDK = 8
)

// Ecosystem returns the .NET ecosystem.
func Ecosystem() install.Ecosystem {
	return install.Ecosystem{Programs: "dotnet", Plan: plan, Tests: tests, Declares: install.Declares(project.NuGet)}
}

// projects lists the project files. A folder named tests holds the very projects that matter here.
func projects(r install.Request) []string {
	return slices.DeleteFunc(r.Find(projectFiles), func(file string) bool { return !r.Wants(path.Dir(file)) && !isTest(r, file) })
}

func isTest(r install.Request, file string) bool {
	m, _ := project.ParseManifest(file, r.Read(file))
	usesFramework := slices.ContainsFunc(m.Dependencies, func(d project.Dependency) bool {
		return naming.Among(project.NuGet.Normal(d.Name), "microsoft.net.test.sdk xunit xunit.v3 nunit mstest mstest.testframework tunit")
	})
	return !project.IsFixture(file) && (usesFramework || strings.HasSuffix(m.Name, "Tests") || strings.HasSuffix(m.Name, ".Test"))
}

// chosen lists the projects that the commands name or run in, and all of them where one is given a solution.
func chosen(r install.Request) []string {
	all := projects(r)
	solution := slices.ContainsFunc(r.Uses, func(use install.Use) bool {
		named := slices.ContainsFunc(use.Args, func(word string) bool { return strings.HasPrefix(path.Ext(word), ".sln") })
		return named || len(r.Glob(use.Dir, "*.{sln,slnx}")) > 0 && install.Innermost(files.Dirs(all), use.Dir) != ""
	})
	if solution {
		return all
	}
	return install.Chosen(r, all, path.Dir)
}

func plan(r install.Request) install.Plan {
	const packages = `"$NUGET_PACKAGES"`
	p := install.Plan{Env: map[string]string{
		"NUGET_PACKAGES": sandbox.DepsDir + "/nuget", "NuGetAudit": "false", "DOTNET_ROLL_FORWARD": "Major",
		"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
		"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false",
	}, RunEnv: map[string]string{"VSTestLogger": "trx", "RestoreIgnoreFailedSources": "true"}}
	used := chosen(r)
	tool := toolchain(r, used)
	p.Require(tool)
	// The package keeps its command outside bin.
	p.Path = []string{tool.Prefix() + "/lib/dotnet"}
	paths := r.Find(projectFiles, "*.props", "*.targets", "packages.lock.json", "[Nn]u[Gg]et.[Cc]onfig", "*.nupkg")
	script := "mkdir -p " + packages + "\n" + install.Restore("nuget", packages) + "status=0\n"
	for _, file := range used {
		script += "dotnet restore " + shell.Folder(file) + " --verbosity quiet || status=1\n"
	}
	// A project file can run tasks, so this is never a download that could be given credentials.
	p.Add(install.Step{Name: "dotnet restore", Manager: install.NuGet, Phase: install.Build, Dir: ".", Inputs: r.Inputs(paths...),
		Script: script + install.Keep("nuget", packages) + "exit $status"})
	for _, file := range r.Wanted("global.json") {
		if version := project.DotNetSDK(r.Read(file)); version != "" {
			p.Setup = append(p.Setup, shell.In(path.Dir(file), `dotnet --version >/dev/null 2>&1 || sed -i 's/"sdk"/"sdk-of-the-repository"/' global.json`))
			p.Notes = append(p.Notes, fmt.Sprintf("any SDK of .NET %d may stand in for the %s of %s", versions.Major(version), version, file))
		}
	}
	return p
}

// toolchain is the major release that global.json pins, else at least the newest that a project targets.
func toolchain(r install.Request, used []string) sandbox.Tool {
	least := 0
	for _, file := range append(r.Find("Directory.Build.props"), used...) {
		parsed, _ := project.ParseMSBuild(r.Read(file))
		for _, framework := range parsed.Frameworks() {
			// net48 and netstandard2.0 are other things.
			if strings.Contains(framework, ".") && !strings.HasPrefix(framework, "netstandard") {
				least = max(least, versions.Major(framework))
			}
		}
	}
	pin := project.DotNetSDK(r.Read(r.Nearest(path.Dir(append(used, ".")[0]), "global.json")))
	major := cmp.Or(max(least, versions.Major(pin)), usualSDK)
	return sandbox.Tool{
		Name:  fmt.Sprintf("the SDK of .NET %d", major),
		Check: fmt.Sprintf(`dotnet --list-sdks | grep -q '^%d\.'`, major),
		Conda: fmt.Sprint("dotnet=", major), CondaEnv: "DOTNET_ROOT=$PREFIX/lib/dotnet",
	}
}

func tests(r install.Request) (commands []string) {
	for _, file := range projects(r) {
		if isTest(r, file) {
			commands = append(commands, "dotnet test "+shell.Folder(file))
		}
	}
	return commands
}
