package resolve

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const (
	// setUpFiles are the stems of the files that a runner loads for every test in or below their folder.
	setUpFiles = "conftest __init__ spec_helper rails_helper test_helper jest.setup vitest.setup setupTests setup-tests sitecustomize"
	// setUpFunctions run for every test of their package.
	setUpFunctions = "TestMain init"
)

// Support lists, in order, the test code and data that tests depend on: what they import, what their runner
// loads beside them, and the fixtures and snapshots that they name. Production code is no part of it.
func (r *Resolver) Support(tests []string) []string {
	var candidates []string
	_ = fs.WalkDir(r.tree, ".", func(file string, entry fs.DirEntry, err error) error { // a folder that cannot be read holds none
		switch {
		case err != nil:
		case entry.IsDir() && project.IsToolOutput(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && (project.RoleOf(file) == project.Test || isSetUp(file) && stemOf(file) != "__init__"):
			candidates = append(candidates, file)
		}
		return r.ctx.Err()
	})
	found := map[string]bool{}
	for queue := slices.Clone(tests); len(queue) > 0; queue = queue[1:] {
		if !project.IsCode(queue[0]) && path.Ext(queue[0]) != ".sh" {
			continue
		}
		user := r.newUser(queue[0])
		for _, file := range candidates {
			if !found[file] && !slices.Contains(tests, file) && user.needs(file) {
				found[file], queue = true, append(queue, file)
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func isSetUp(file string) bool { return project.IsCode(file) && naming.Among(stemOf(file), setUpFiles) }

// A user is a file of test code, with all that it names.
type user struct {
	resolver *Resolver
	*Source
	imported []string
	// words are its names, and paths the parts of whatever in it looks like a path.
	words, paths map[string]bool
}

func (r *Resolver) newUser(file string) user {
	u := user{resolver: r, Source: r.Source(file), words: map[string]bool{}, paths: map[string]bool{}}
	isWord := func(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }
	text := string(r.text(file))
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWord(c) }) {
		u.words[word] = true
	}
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWord(c) && c != '.' && c != '-' }) {
		u.paths[part] = true
	}
	if u.Facts != nil {
		for _, imported := range u.Facts.Imports {
			u.imported = append(u.imported, r.Files(file, imported)...)
		}
	}
	return u
}

func (u user) needs(file string) bool {
	below := func(dir string) bool { return dir == "." || strings.HasPrefix(u.Path, dir+"/") }
	switch {
	case slices.Contains(u.imported, file):
		return true
	case isSetUp(file):
		return below(path.Dir(file)) && syntax.LanguageOf(file).Traits().Ecosystem == syntax.LanguageOf(u.Path).Traits().Ecosystem
	case project.Under(file, "__mocks__"):
		return u.words[stemOf(file)]
	case project.IsFixture(file) || syntax.LanguageOf(file) == "":
		return u.namesData(file)
	}
	return u.Facts != nil && (u.sharesNames(file) || slices.ContainsFunc(u.Facts.Imports, func(imported syntax.Imported) bool {
		return path.Ext(file) == path.Ext(u.Path) && MayMean(u.Path, imported, file) && !IsTestFile(file)
	}))
}

// namesData goes by the file's name, or by its folder's where the test does not spell out a file in it.
func (u user) namesData(file string) bool {
	name, folder := path.Base(file), path.Base(path.Dir(file))
	snapshot := slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return part == stemOf(u.Path) || strings.HasPrefix(part, stemOf(u.Path)+".") || strings.HasPrefix(part, path.Base(u.Path)+"-")
	})
	if snapshot || u.paths[name] || project.IsFixture(file) && u.paths[stemOf(file)] {
		return true
	}
	siblings, _ := fs.ReadDir(u.resolver.tree, path.Dir(file)) // it was walked a moment ago
	return u.paths[folder] && !strings.HasPrefix(u.Path, path.Dir(file)+"/") &&
		!slices.ContainsFunc(siblings, func(sibling fs.DirEntry) bool { return u.paths[sibling.Name()] })
}

// sharesNames is for the languages in which the files of one folder see each other without an import.
func (u user) sharesNames(file string) bool {
	names := u.Facts.Traits().Names
	if path.Dir(file) != path.Dir(u.Path) || path.Ext(file) != path.Ext(u.Path) || !names.FolderIsModule && !names.ImportsByPackage {
		return false
	}
	for name := range u.resolver.Source(file).Bound {
		if naming.Among(name, setUpFunctions) || u.words[name] && name != "_" && len(u.Bound[name]) == 0 {
			return true
		}
	}
	return false
}
