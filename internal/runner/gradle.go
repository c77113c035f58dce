package runner

import (
	"maps"
	"slices"
	"strings"
)

// Gradle is its Test tasks, with JUnit, TestNG or Kotest.
const Gradle ID = "Gradle"

func gradle() *Runner {
	build := section("Gradle", `[\w.-]+\.gradle(?:\.kts)?`, `(?:^|[. <])(?:test|Test|integrationTest|unitTests)(?:[. >:]|$)|excludedTaskNames`)
	build.keepsKeys = true
	build.byValue = func(value string) bool {
		return strings.HasPrefix(value, "test.") || strings.Contains(value, "excludedTaskNames")
	}
	return &Runner{
		ID: Gradle, sources: jvmSources, settings: []Section{build},
		starts: startsGradle, listing: unchanged, explaining: explainGradle, narrow: narrowGradle, selection: selectsAnew,
		read: unbuiltBy(Gradle, "> Compilation failed; see", "> Compilation error. See"), silent: silenceSaysNothing,
		report: junitReport(Gradle, "build/test-results/"), reports: inFiles,
		quiet: allLines, judge: judgeByLine, stops: stopsLaterUnits,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: methodName, declares: byClassAndMethod, implicit: noneImplicit,
	}
}

func startsGradle(words []string) bool { return programs("gradle gradlew")(words) }

// gradleScript is the same in every run, so that Gradle compiles it once. --tests would fail each project in which it matches nothing.
const gradleScript = `def wanted = System.getenv("NOMARMY_GRADLE_TESTS")
allprojects {
  tasks.matching { it.name =~ /(?i)checkstyle|spotless|ktlint|detekt|pmd|spotbugs|CoverageVerification/ }.configureEach { enabled = false }
  tasks.withType(Test).configureEach {
    outputs.cacheIf { false }
    outputs.upToDateWhen { false }
    if (wanted) {
      filter.failOnNoMatchingTests = false
      wanted.split(",").each { filter.includeTestsMatching(it) }
    }
  }
}`

func explainGradle(c *Command) {
	if last, _ := c.last(); startsGradle(program(last)) && !strings.Contains(c.prelude, gradleScript) {
		c.prelude += `nomarmy_init=$(mktemp -d)/init.gradle; trap 'rm -r "${nomarmy_init%/*}"' EXIT; echo '` + gradleScript + `' >"$nomarmy_init"` + "\n"
		c.append(`--init-script "$nomarmy_init"`)
	}
}

func narrowGradle(c *Command, f Focus, earlier Run) {
	methods := jvmMethods(f.within(earlier))
	var patterns []string
	for _, class := range slices.Sorted(maps.Keys(methods)) {
		if methods[class] == nil {
			patterns = append(patterns, class+"*")
		}
		for _, method := range methods[class] {
			patterns = append(patterns, class+"."+method)
		}
	}
	explainGradle(c)
	c.Env["NOMARMY_GRADLE_TESTS"] = strings.Join(patterns, ",")
}
