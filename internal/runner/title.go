package runner

import (
	"slices"
	"strings"
)

var (
	quotedPart  = pattern(`'[^']+'|"[^"]+"`)
	placeholder = pattern(`%.|\$\{[^}]*\}|\$[\w.]+|\\.|` + "`")
)

// fixedPart returns the longest text that every title made from a declared one
// holds. That may be a template, or a sum of strings.
func fixedPart(declared string) (text string, whole bool) {
	parts := placeholder().Split(declared, -1)
	if quoted := quotedPart().FindAllString(declared, -1); quoted != nil && contains(declared, "' +", `" +`, "+ '", `+ "`) {
		parts = nil
		for _, q := range quoted {
			parts = append(parts, placeholder().Split(q[1:len(q)-1], -1)...)
		}
	}
	text = slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	return strings.TrimSpace(text), text == declared
}

// minPartBytes is the least of a title that tells it from others.
const minPartBytes = 3

// A Title is a test's name as its source declares it.
type Title struct {
	file, name, suite string
	whole             bool
}

// NewTitle takes the file, and the names of a test and of the suite around it. One that is computed is "".
func NewTitle(file, name, suite string) Title {
	t := Title{file: file}
	t.name, t.whole = fixedPart(name)
	t.suite, _ = fixedPart(suite)
	return t
}

// Vague reports whether the source says too little to know the test by its own name.
func (t Title) Vague() bool { return t.name == "" || !t.whole && len(t.name) < minPartBytes }

// Part is text that the full name of each case of the test holds.
func (t Title) Part() string {
	if t.Vague() {
		return t.suite
	}
	return t.name
}

// Names reports whether test may be the one declared, or a case of it.
func (t Title) Names(test Test) bool { return test.Runner.runner().declares(t, test) }

// In reports whether the test may belong to a file, as a runner spells it.
func (t Title) In(file string) bool {
	return strings.HasSuffix("/"+t.file, "/"+strings.TrimLeft(file, "./"))
}

// bySegment finds a function's name between the separators of a result's.
func bySegment(separator string) func(Title, Test) bool {
	return func(t Title, test Test) bool { return slices.Contains(strings.Split(test.Name, separator), t.name) }
}

func (t Title) inOtherSuite(test Test) bool {
	return strings.Contains(test.Name, " > ") && !strings.Contains(t.name, " > ") && !strings.Contains(test.Name, t.suite)
}

// byTitle is for results that join the titles of suites and tests with " > ".
func byTitle(t Title, test Test) bool {
	if t.Vague() || !t.whole || t.inOtherSuite(test) {
		return byPart(t, test)
	}
	return strings.Contains(" > "+test.Name+" > ", " > "+t.name+" > ")
}

// byPart is for results that may add anything to a title.
func byPart(t Title, test Test) bool {
	switch {
	case t.inOtherSuite(test):
		return false
	case t.Vague():
		return t.suite != "" && strings.Contains(test.Name, " > ")
	}
	return len(t.name) >= minPartBytes && strings.Contains(test.Name, t.name)
}

// byFileAndTitle can know a test with a computed title by its file.
func byFileAndTitle(t Title, test Test) bool {
	return t.In(test.Unit) && (byTitle(t, test) || t.Vague() && !t.inOtherSuite(test))
}

func before(separator string) func(string) string {
	return func(name string) string {
		head, _, _ := strings.Cut(name, separator)
		return head
	}
}
