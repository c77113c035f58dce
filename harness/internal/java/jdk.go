// Package java plans the download of a JVM project's dependencies and plugins, with Maven or Gradle.
package java

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/harness/internal/install"
	"github.com/nomarmy/nomarmy/harness/internal/versions"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
)

const (
	programs = "java javac jar kotlinc"
	// usualJDK still compiles for Java 7, and every current build tool runs on it.
	usualJDK  = 17
	oldestJDK = 8
	// noLimit is later than any JDK.
	noLimit = 99
	// shortLived turns off the optimising compiler, since a build tool's own JVM ends before that pays off. The tests' JVM is another.
	shortLived = "-XX:TieredStopAtLevel=1"
)

// A jdk is the range of releases that a build can run on.
type jdk struct{ least, most int }

// release reads "17", "1.8" and "temurin-21.0.2".
func release(text string) int {
	if major := versions.Major(text); major != 1 {
		return major
	}
	_, rest, _ := strings.Cut(text, ".")
	return versions.Major(rest)
}

// pinnedJDK returns the release that a version file in or above dir names, or 0.
func pinnedJDK(r install.Request, dir string) int {
	pin, _ := r.Pin(dir, "java", ".java-version")
	if _, rest, found := strings.Cut("\n"+r.Text(r.Nearest(dir, ".sdkmanrc")), "\njava="); pin == "" && found {
		pin, _, _ = strings.Cut(rest, "\n")
	}
	return release(pin)
}

// narrowed returns only the one release, if that is in the range.
func (j jdk) narrowed(to int) jdk {
	if j.least <= to && to <= j.most {
		return jdk{to, to}
	}
	return j
}

// fetched is the release to download: a long-term one, where the range has any.
func (j jdk) fetched() int {
	for _, lts := range []int{usualJDK, 21, 25, 11, oldestJDK} {
		if j.least <= lts && lts <= j.most {
			return lts
		}
	}
	return j.least
}

func (j jdk) String() string {
	switch j.most {
	case j.least:
		return fmt.Sprintf("java %d", j.least)
	case noLimit:
		return fmt.Sprintf("java >=%d", j.least)
	}
	return fmt.Sprintf("java %d to %d", j.least, j.most)
}

// with is the JDK and a build tool. They come as one, since the tool's package would bring a JDK of its own choice.
func (j jdk) with(name, check, conda string) sandbox.Tool {
	return sandbox.Tool{
		Name: fmt.Sprintf("%s with %s", j, name),
		Check: check + ` && v=$(javac -version 2>&1 | sed -n 's/^javac \(1\.\)\{0,1\}\([0-9]*\).*/\2/p')` +
			fmt.Sprintf(` && [ "$v" -ge %d ] && [ "$v" -le %d ]`, j.least, j.most),
		Conda: fmt.Sprintf("%s openjdk=%d", conda, j.fetched()), CondaEnv: "JAVA_HOME=$PREFIX/lib/jvm",
	}
}

// outermost keeps the folders that lie in none of the others.
func outermost(dirs []string) (roots []string) {
	for _, dir := range dirs {
		if install.Innermost(roots, dir) == "" {
			roots = append(roots, dir)
		}
	}
	return roots
}

// ownFiles lists the files under dir that match pattern, but none under src, build or target, which are tests' data and output.
func ownFiles(r install.Request, dir, pattern string) []string {
	return slices.DeleteFunc(r.Glob(dir, pattern), func(file string) bool { return project.Under(files.Rel(dir, file), "src build target") })
}
