package java

import (
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

//go:embed init.gradle
var initScript string

//go:embed gradle_state.sh
var gradleState string

// Gradle returns the ecosystem of Gradle's builds.
func Gradle() install.Ecosystem {
	return install.Ecosystem{Programs: "gradle " + programs, Launcher: "gradlew", Plan: planGradle, Tests: gradleTests}
}

// A gradleBuild is a root project with all that it includes.
type gradleBuild struct {
	dir     string
	scripts []string
	// address is that of its wrapper's distribution, or "".
	address string
}

func gradleBuilds(r install.Request) (all []gradleBuild) {
	for _, dir := range outermost(files.Dirs(r.Wanted("{build,settings}.gradle", "{build,settings}.gradle.kts"))) {
		all = append(all, gradleBuild{
			dir: dir, scripts: ownFiles(r, dir, "**/*.{gradle,gradle.kts}"),
			address: property(r.Text(path.Join(dir, "gradle/wrapper/gradle-wrapper.properties")), "distributionUrl"),
		})
	}
	return all
}

// wanted is the release of Gradle that the wrapper names, or "".
func (b gradleBuild) wanted() string {
	parts := strings.Split(path.Base(b.address), "-")
	if at := slices.IndexFunc(parts, func(part string) bool { return versions.Major(part) > 0 }); at >= 0 {
		return parts[at]
	}
	return ""
}

// runsOn returns the JDKs that conda-forge's latest Gradle of a major release runs on.
func runsOn(major int) jdk {
	switch {
	case major == 0 || major >= 9:
		return jdk{17, 25}
	case major == 8:
		return jdk{oldestJDK, 23}
	case major == 7:
		return jdk{oldestJDK, 17}
	}
	return jdk{oldestJDK, 11}
}

// tools returns Gradle on a JDK that it can run on, and then any other that the build demands as its toolchain.
func (b gradleBuild) tools(r install.Request) []sandbox.Tool {
	const newestGradle = 9
	major := cmp.Or(versions.Major(b.wanted()), newestGradle)
	java, toolchain := runsOn(major), 0
	for _, file := range slices.Concat(b.scripts, r.Glob(b.dir, "{buildSrc,build-logic}/**/*.{gradle,gradle.kts}")) {
		script := project.ParseGradle(r.Read(file))
		java.least, toolchain = min(max(java.least, release(script.Release)), java.most), max(toolchain, release(script.Toolchain))
	}
	java = java.narrowed(cmp.Or(toolchain, pinnedJDK(r, b.dir)))
	check := fmt.Sprintf(`ls "$(dirname "$(realpath "$(command -v gradle)")")"/../lib/gradle-launcher-%d.* >/dev/null`, major)
	tools := []sandbox.Tool{java.with(fmt.Sprint("gradle ", major), check, fmt.Sprint("gradle=", major))}
	if toolchain != 0 && java != (jdk{toolchain, toolchain}) {
		tools = append(tools, sandbox.Tool{Name: fmt.Sprintf("java %d (the build's toolchain)", toolchain), Conda: fmt.Sprint("openjdk=", toolchain)})
	}
	return tools
}

func planGradle(r install.Request) install.Plan {
	p := install.Plan{Env: map[string]string{"GRADLE_USER_HOME": sandbox.DepsDir + "/gradle"}, RunEnv: map[string]string{"NOMARMY_GRADLE_OFFLINE": "1"}}
	builds := install.Chosen(r, gradleBuilds(r), func(b gradleBuild) string { return b.dir })
	// One sandbox has one Gradle, so the outermost build decides.
	p.Tools = append(builds, gradleBuild{dir: "."})[0].tools(r)
	const caches = `"$GRADLE_USER_HOME/caches"`
	step := func(name string, phase install.Phase, dir, script string, inputs ...sandbox.File) {
		p.Add(install.Step{Name: name, Manager: install.Gradle, Phase: phase, Dir: dir, Script: script, Inputs: inputs})
	}
	step("Gradle's settings", install.Tooling, ".", install.Restore("gradle", caches)+gradleSettings(p.Tools[len(p.Tools)-1], jvmSetting(r)))
	for _, b := range builds {
		if b.address != "" {
			step("the Gradle wrapper", install.Tooling, b.dir, linkGradleWrapper(b.address))
			p.Notes = append(p.Notes, fmt.Sprintf("Gradle %d stands in for the wrapper's download of %s", versions.Major(b.wanted()), b.wanted()))
		}
		// A build script is a program, so this is never a download that could be given credentials.
		step("gradle, resolving every configuration", install.Build, b.dir, b.resolve(r), b.inputs(r)...)
		state := "set -- " + shell.Quote("gradle-state/"+strings.ReplaceAll(b.dir, "/", "%")+".tar") + "\n" + gradleState
		p.Setup = append(p.Setup, shell.In(b.dir, state+"restore"))
		p.Warm = append(p.Warm, shell.In(b.dir, state+"restore\ngradle --continue "+shell.Quote(b.compileTasks(r)...)+"\nkeep"))
	}
	step("keep Gradle's downloads", install.Build, ".", install.Keep("gradle", caches))
	p.Carry = []string{"gradle-state"}
	return p
}

// jvmSetting adds to the options of Gradle's own JVM, which is not the tests'. The project's come last, and so they win.
// One setting holds for every build, so there is none where they differ.
func jvmSetting(r install.Request) string {
	const key, gradlesDefaults = "org.gradle.jvmargs", "-Xms256m -Xmx512m -XX:MaxMetaspaceSize=384m"
	builds := files.Dirs(r.Find("settings.gradle", "settings.gradle.kts"))
	for _, b := range gradleBuilds(r) {
		builds = append(builds, b.dir)
	}
	var options []string
	for _, dir := range builds {
		if path.Base(dir) != "buildSrc" {
			options = append(options, cmp.Or(property(r.Text(path.Join(dir, "gradle.properties")), key), gradlesDefaults))
		}
	}
	if len(slices.Compact(options)) != 1 {
		return ""
	}
	return propertyLine(key, shortLived+" "+options[0])
}

// gradleSettings writes the files that win over a project's own. Gradle files its downloads by address, so runs have to know the mirror too.
func gradleSettings(toolchain sandbox.Tool, jvmSetting string) string {
	return `mkdir -p "$GRADLE_USER_HOME/init.d" && cd "$GRADLE_USER_HOME"
[ ! -f "$HOME/.m2/settings.xml" ] || sed -n 's#.*\(<mirrors>.*</mirrors>\).*#\1#p' "$HOME/.m2/settings.xml" >mirrors.xml
cat >gradle.properties <<'END'
` + jvmSetting + `org.gradle.daemon=false
org.gradle.caching=false
org.gradle.configuration-cache=false
org.gradle.vfs.watch=false
org.gradle.welcome=never
org.gradle.java.installations.auto-download=false
org.gradle.java.installations.paths=` + toolchain.Prefix() + `/lib/jvm
kotlin.compiler.execution.strategy=in-process
END
cat >init.d/nomarmy.gradle <<'END'
` + initScript + "END"
}

// resolve configures the build without its sources. Gradle refuses a project whose folder is missing.
func (b gradleBuild) resolve(r install.Request) string {
	dirs := []string{"."}
	for _, file := range r.Below(b.dir) {
		if dir, _, found := strings.Cut(files.Rel(b.dir, file), "/src/"); found && dirs[len(dirs)-1] != "./"+dir {
			dirs = append(dirs, "./"+dir)
		}
	}
	return "mkdir -p " + shell.Quote(dirs...) + `
trap 'find . -type d \( -name .gradle -o -name build -o -name .kotlin \) ! -path "*/src/*" ! -path "*/node_modules/*" -prune -exec rm -rf {} +' EXIT
gradle --quiet --continue nomarmyResolve`
}

// inputs are the build's scripts, settings and own plugins, and the small files that the scripts name.
func (b gradleBuild) inputs(r install.Request) []sandbox.File {
	paths := slices.Concat(b.scripts, ownFiles(r, b.dir, "**/{gradle.properties,*gradle.lockfile}"),
		r.Glob(b.dir, "gradle/**/*.{toml,xml,properties,lockfile}"))
	for _, dir := range files.Dirs(b.scripts) {
		script := r.Text(r.First(dir, "build.gradle", "build.gradle.kts"))
		isPlugin := strings.Contains(script, "kotlin-dsl") || strings.Contains(script, "gradle-plugin'") || strings.Contains(script, `gradle-plugin"`)
		included := install.Innermost(files.Dirs(r.Find("settings.gradle", "settings.gradle.kts")), dir) != b.dir
		if dir != b.dir && (path.Base(dir) == "buildSrc" || isPlugin && included) {
			paths = append(paths, r.Below(path.Join(dir, "src/main"))...)
		}
	}
	for _, file := range r.Mentioned(b.dir, b.scripts) {
		if !project.Under(file, "src") {
			paths = append(paths, file)
		}
	}
	return unversionGradle(r.Inputs(paths...))
}

var (
	ownVersion  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(version\s*=\s*)\d[\w.-]*(\s*)$`) })
	usesVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\$\{?(project\.|rootProject\.)?version\b`) })
)

// unversionGradle hides the project's own version from the download, unless a dependency goes by that.
// A script stays as it is, since Gradle keeps it compiled by its content, and each run would compile it again.
func unversionGradle(inputs []sandbox.File) []sandbox.File {
	if slices.ContainsFunc(inputs, func(file sandbox.File) bool { return usesVersion().Match(file.Data) }) {
		return inputs
	}
	for i, file := range inputs {
		if path.Base(file.Path) == "gradle.properties" {
			inputs[i].Data = ownVersion().ReplaceAll(file.Data, []byte("${1}"+install.AnyVersion+"${2}"))
		}
	}
	return inputs
}

// compileTasks names the tasks that compile the projects whose tests the commands run.
func (b gradleBuild) compileTasks(r install.Request) (tasks []string) {
	for _, use := range r.Calls("gradle gradlew") {
		for _, word := range use.Args {
			if at := strings.LastIndex(word, ":") + 1; naming.Among(word[at:], "test check build") {
				tasks = append(tasks, word[:at]+"testClasses")
			}
		}
	}
	if tasks == nil {
		return []string{"testClasses"}
	}
	return slices.Compact(tasks)
}

func gradleTests(r install.Request) (commands []string) {
	for _, b := range gradleBuilds(r) {
		// A project with both has its tests run once.
		if r.First(b.dir, "pom.xml") != "" {
			continue
		}
		command := "gradle test"
		if info, err := fs.Stat(r.Tree(), path.Join(b.dir, "gradlew")); err == nil && info.Mode()&0o100 != 0 && b.address != "" &&
			r.First(b.dir, "gradle/wrapper/gradle-wrapper.jar") != "" {
			command = "./gradlew test"
		}
		commands = append(commands, shell.In(b.dir, command))
	}
	return commands
}
