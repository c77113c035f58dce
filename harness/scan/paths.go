package scan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
)

// scopeSuites gives each of several suites the paths that it checks. What none of them names runs them all.
func (s *Survey) scopeSuites() {
	if len(s.suites) < 2 {
		return
	}
	for _, u := range s.suites {
		if u.sources != "" {
			u.paths = s.pathsOf(u)
		}
	}
	// Without an owner, a line in the changelog would run every suite. One that checks everything needs no list.
	first := slices.MinFunc(s.suites, func(a, b *suite) int {
		return cmp.Or(len(a.dir)-len(b.dir), s.sourceFiles(b)-s.sourceFiles(a))
	})
	if first.paths != nil {
		first.paths = append(first.paths, s.documents()...)
	}
}

func (s *Survey) sourceFiles(u *suite) (count int) {
	for _, file := range s.repo.Below(u.dir) {
		if naming.Among(path.Ext(file), u.sources) {
			count++
		}
	}
	return count
}

// pathsOf names a suite's folder. It adds all the code of its language if it may use code that another suite tests.
func (s *Survey) pathsOf(u *suite) (paths []config.Pattern) {
	if !isWord("a"+u.dir, "-_./@ ") {
		return nil
	}
	if u.dir != "." {
		paths = append(paths, config.Pattern(u.dir+"/**"))
	}
	kin := slices.DeleteFunc(slices.Clone(s.suites), func(other *suite) bool { return other == u || other.sources != u.sources })
	if u.dir != "." && len(kin) == 0 {
		return paths
	}
	for extension := range strings.FieldsSeq(u.sources) {
		if len(s.repo.Find("*"+extension)) > 0 {
			paths = append(paths, config.Pattern("**/*"+extension))
		}
	}
	// The data and settings of a neighbour in the same language may matter here too.
	for _, other := range kin {
		if other.dir != "." && isWord("a"+other.dir, "-_./@ ") {
			paths = append(paths, config.Pattern(other.dir+"/**"))
		}
	}
	if u.dir != "." && s.standsAlone(u, kin) {
		return paths[:1]
	}
	return paths
}

// standsAlone reports whether a suite's folder has a manifest, which takes nothing from elsewhere in the repository.
func (s *Survey) standsAlone(u *suite, kin []*suite) bool {
	own := s.manifests(u.dir)
	for _, manifest := range own {
		for _, d := range manifest.Dependencies {
			local := d.Dir != "" || strings.HasPrefix(d.Version, "workspace:") || d.Version == "*" || d.Version == ""
			named := func(other *suite) bool {
				return slices.ContainsFunc(s.manifests(other.dir), func(m project.Manifest) bool { return m.Names(d.Name) })
			}
			if local && d.Dir != u.dir || slices.ContainsFunc(kin, named) {
				return false
			}
		}
	}
	aliased := strings.Contains(s.repo.Text(path.Join(u.dir, "tsconfig.json")), "../")
	return len(own) > 0 && !aliased
}

func (s *Survey) manifests(dir string) (all []project.Manifest) {
	for _, file := range s.repo.Glob(dir, "*") {
		if format, ok := project.FormatOf(file); ok && !format.Lock {
			manifest, _ := project.ParseManifest(file, s.repo.Read(file)) // a faulty one declares what can be read
			all = append(all, manifest)
		}
	}
	return all
}

// documents names the manual and the changelog.
func (s *Survey) documents() (paths []config.Pattern) {
	for _, name := range []string{"docs", "doc"} {
		hasSuite := slices.ContainsFunc(s.suites, func(u *suite) bool { return files.Within(name, u.dir) })
		if len(s.repo.Below(name)) > 0 && !hasSuite {
			paths = append(paths, config.Pattern(name+"/**"))
		}
	}
	for _, file := range s.repo.Glob(".", "*") {
		pattern := config.Pattern(file)
		if path.Ext(file) == ".md" {
			pattern = "*.md"
		}
		if project.RoleOf(file) == project.Documentation && path.Ext(file) != "" && isWord(file, "-_.") && !slices.Contains(paths, pattern) {
			paths = append(paths, pattern)
		}
	}
	return paths
}
