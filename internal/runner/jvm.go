package runner

import (
	"path"
	"slices"
	"strings"
)

// This file holds what the runners of the JVM, and of .NET, share.

const jvmSources = ".java .kt"

// unbuiltBy knows a build tool only by its compiler's refusal. Its results are in its reports.
func unbuiltBy(id ID, marks ...string) func([]string) Run {
	return func(lines []string) Run {
		if slices.ContainsFunc(lines, func(line string) bool { return contains(line, marks...) }) {
			return Run{Runners: []ID{id}, Broken: true}
		}
		return Run{}
	}
}

// methodName cuts the parameters and the case from a name.
func methodName(name string) string {
	if i := strings.IndexAny(name, "([{"); i > 0 && plainName().MatchString(strings.TrimSpace(name[:i])) {
		return strings.TrimSpace(name[:i])
	}
	return name
}

// byClassAndMethod also takes a title in words, which may be a display name of any method of the class.
func byClassAndMethod(t Title, test Test) bool {
	class := strings.TrimSuffix(path.Base(t.file), path.Ext(t.file))
	name := methodName(test.Name)
	if name == t.name || !plainName().MatchString(t.name) && byPart(t, test) {
		return true
	}
	return !plainName().MatchString(name) && plainName().MatchString(t.name) && strings.HasSuffix("."+before("$")(test.Unit), "."+class)
}

var className = pattern(`^\w[\w.]*$`)

// jvmMethods gives the wanted methods by class. A class with none is wanted whole, as one of Kotest or with nested classes is.
func jvmMethods(f Focus) map[string][]string {
	classes := f.pick(className(), func(t Test) string { return before("$")(t.Unit) })
	methods := map[string][]string{}
	for _, class := range classes {
		own := Focus{Tests: slices.DeleteFunc(slices.Clone(f.Tests), func(t Test) bool { return before("$")(t.Unit) != class })}
		methods[class] = own.pick(plainName(), func(t Test) string {
			// JUnit 5 shows parentheses in Gradle's reports, and a one-word title of Kotest has none.
			if t.Unit != class || t.Runner == Gradle && !strings.Contains(t.Name, "(") {
				return ""
			}
			return methodName(t.Name)
		})
	}
	return methods
}

var (
	jvmFrame   = pattern(`^\s*at (?:\S+/)?([\w.$]+)\.[^.(]+\((\w+\.\w+):(\d+)\)`)
	jvmLibrary = pattern(`^(javax?|jdk|sun|kotlinx?|junit|org\.(junit|opentest4j|assertj|hamcrest|mockito|testng|springframework)|` +
		`io\.(kotest|mockk|restassured)|com\.google\.common)\.`)
)

// jvmSite finds the innermost frame outside the platform and the libraries of assertions.
func jvmSite(lines []string) []Site {
	for _, line := range lines {
		if m := jvmFrame().FindStringSubmatch(line); m != nil && !jvmLibrary().MatchString(m[1]) {
			folder := m[1][:strings.LastIndexByte(m[1], '.')+1]
			return []Site{{strings.ReplaceAll(folder, ".", "/") + m[2], number(m[3])}}
		}
	}
	return nil
}
