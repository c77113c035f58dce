package runner

import (
	"maps"
	"slices"
	"strings"
)

// Maven is Surefire and Failsafe, with whichever library of tests they start.
const Maven ID = "Maven"

func maven() *Runner {
	options := section("Maven", `\.mvn/maven\.config`, `(?i)test|skip|fail|-fn|-pl`)
	options.byValue = func(string) bool { return true }
	return &Runner{
		ID: Maven, sources: jvmSources,
		settings: []Section{
			section("Maven", `pom\.xml`, `(?:surefire|failsafe)-plugin\.(?:configuration|executions)|\.testSourceDirectory$|\.testExcludes\.|`+
				`properties\.(?:skip\w*Tests|skipITs|maven\.test\.[\w.]+|test|groups|excludedGroups|testFailureIgnore|(?:surefire|failsafe)\.\w+)$`),
			options,
		},
		starts: programs("mvn mvnw"), listing: unchanged, explaining: explainMaven, narrow: narrowMaven, selection: selectsAnew,
		read: unbuiltBy(Maven, "[ERROR] COMPILATION ERROR", "[ERROR] Failed to execute goal org.jetbrains.kotlin"), silent: silenceSaysNothing,
		report: junitReport(Maven, "surefire-reports/", "failsafe-reports/"), reports: inFiles,
		quiet: allLines, judge: judgeByLine, stops: stopsLaterUnits,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: methodName, declares: byClassAndMethod, implicit: noneImplicit,
	}
}

// mavenProperties reaches Maven behind any script.
func mavenProperties(c *Command, properties string) {
	c.prelude += `export MAVEN_OPTS="$MAVEN_OPTS "'` + properties + "'\n"
}

func explainMaven(c *Command) {
	var skips []string
	for plugin := range strings.FieldsSeq("checkstyle spotless.check pmd cpd spotbugs jacoco rat spring-javaformat fmt formatter ktlint detekt") {
		skips = append(skips, "-D"+plugin+".skip=true")
	}
	mavenProperties(c, strings.Join(skips, " "))
}

func narrowMaven(c *Command, f Focus, earlier Run) {
	methods := jvmMethods(f.within(earlier))
	var patterns []string
	for _, class := range slices.Sorted(maps.Keys(methods)) {
		if methods[class] == nil {
			patterns = append(patterns, class+"*")
		} else {
			patterns = append(patterns, class+"#"+strings.Join(methods[class], "+"))
		}
	}
	if patterns != nil {
		mavenProperties(c, "-Dtest="+strings.Join(patterns, ",")+" -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false")
	}
}
