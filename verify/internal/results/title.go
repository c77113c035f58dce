package results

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

// A Title is a test's name as its source declares it.
type Title struct {
	name, suite string
	whole       bool
}

// NewTitle takes the names of a test and of the suite around it. One that is computed is "".
func NewTitle(name, suite string) Title {
	var t Title
	t.name, t.whole = fixedPart(name)
	t.suite, _ = fixedPart(suite)
	return t
}

// Vague reports whether the source says too little to know the test by its own name.
func (t Title) Vague() bool { return t.name == "" || !t.whole && len(t.name) < 3 }

// Part is text that the full name of each case of the test holds.
func (t Title) Part() string {
	if t.Vague() {
		return t.suite
	}
	return t.name
}

// Names reports whether test may be the one declared, or a case of it.
func (t Title) Names(test Test) bool {
	switch {
	case test.Runner == Go:
		return slices.Contains(strings.Split(test.Name, "/"), t.name)
	case test.Runner == Pytest:
		return test.Function() == t.name
	case test.Runner == Unittest || test.Runner == Cargo:
		return slices.Contains(strings.Split(test.Name, "::"), t.name)
	case strings.Contains(test.Name, " > ") && !strings.Contains(t.name, " > ") && !strings.Contains(test.Name, t.suite):
		return false
	case t.Vague():
		// The caller knows the file of these two.
		return test.Runner == Jest || test.Runner == Vitest || t.suite != "" && strings.Contains(test.Name, " > ")
	case !t.whole || test.Runner == JUnit:
		return len(t.name) >= 3 && strings.Contains(test.Name, t.name)
	}
	return strings.Contains(" > "+test.Name+" > ", " > "+t.name+" > ")
}
