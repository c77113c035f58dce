package runner

import (
	"path"
	"slices"
	"strings"
)

// A Caller is a test as the code that it calls can know it. Either field may be empty.
type Caller struct {
	// File is the test's source file, class or program.
	File string
	Name string
}

// Is reports whether t may be the caller.
func (c Caller) Is(t Test) bool { return c.inUnit(t) && c.named(t) }

func (c Caller) inUnit(t Test) bool {
	stem, _, _ := strings.Cut(path.Base(c.File), ".")
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	return c.File == "" || t.Unit == "" || strings.Contains(plain(t.Unit), plain(stem))
}

func (c Caller) named(t Test) bool {
	if t.Runner.runner().unit == countedFile {
		return strings.Contains(strings.ReplaceAll(t.Name, " > ", " "), c.Name)
	}
	return c.Name == "" || t.Function() == c.Name || t.Name == c.Name
}

// Find returns the tests of the run that a caller may be, or what stands for them where the run names none.
// It returns nil if that could be any.
func (r Run) Find(c Caller) []Test {
	if c == (Caller{}) {
		return nil
	}
	for _, file := range r.Files {
		if strings.HasSuffix("/"+c.File, "/"+file) {
			return r.InFile(file, c.Name)
		}
	}
	var named, neighbours []Test
	for _, t := range r.Tests {
		switch {
		case t.Status != Passed || !c.inUnit(t):
		case c.Name != "" && c.named(t):
			named = append(named, t)
		case c.File != "" && t.Unit != "":
			neighbours = append(neighbours, t)
		}
	}
	if named == nil && neighbours == nil && c.Name != "" {
		return r.Unnamed(c)
	}
	if named == nil {
		return neighbours
	}
	return named
}

// Unnamed returns what stands for a test of a runner that only counted its passes, and that selects by name.
func (r Run) Unnamed(c Caller) (tests []Test) {
	for _, id := range r.Runners {
		if r.countsOnly(id) && id.Narrows() && (path.Ext(c.File) == "" || id.Runs(c.File)) {
			tests = append(tests, Test{Runner: id, Name: c.Name})
		}
	}
	return tests
}

func (r Run) countsOnly(id ID) bool {
	return slices.Contains(r.Runners, id) && id.runner().unit != countedFile &&
		!slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Runner == id && t.Status == Passed })
}

// InSource returns the tests of a source file, as far as their units tell.
func (r Run) InSource(file string) []Test {
	tests := r.Find(Caller{File: file})
	for _, t := range r.Tests {
		// A package is named after its folder.
		if t.Runner.runner().unit == packageUnit && t.Runner.Runs(file) && strings.HasSuffix(t.Unit, "/"+path.Dir(file)) {
			tests = append(tests, t)
		}
	}
	return tests
}

// Runs reports whether a runner of the run runs code in the language of a file. Where none does, sure is false if one might.
func (r Run) Runs(file string) (yes, sure bool) {
	yes = slices.ContainsFunc(r.Runners, func(id ID) bool { return id.Runs(file) })
	return yes, yes || !slices.ContainsFunc(r.Runners, func(id ID) bool { return id.runner().sources == anySources })
}
