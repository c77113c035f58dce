package frozen

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify"
)

// A sourceFilter tells, among the files that ignore rules match, a worker's own source from caches and build output.
type sourceFilter struct {
	tree fs.FS
	// output remembers the answer for each folder.
	output map[string]bool
}

func newSourceFilter(tree fs.FS) sourceFilter { return sourceFilter{tree, map[string]bool{".": false}} }

const (
	// handWritten files are no code, and yet builds seldom make them.
	handWritten = ".sh .bash .ps1 .sql .scss .sass .less .proto .graphql .tf .erb .j2 .jinja .twig .hbs .tmpl .astro"
	// companions are source beside other source, and as likely a report or a dump elsewhere.
	companions = ".css .html .svg .json .yml .yaml .toml .xml .md"
)

// maybeSource goes by the path alone. A file's text may still say that it is generated.
func (f sourceFilter) maybeSource(file string) bool {
	return (project.IsCode(file) || naming.Among(path.Ext(file), handWritten)) && !f.isMade(file)
}

func (f sourceFilter) isMade(file string) bool {
	return project.IsGenerated(file) || f.inOutput(path.Dir(file)) || f.compiled(file)
}

// keep returns the files that may be source, with their companions.
func (f sourceFilter) keep(files []sandbox.Entry) []sandbox.Entry {
	isSource, hasSource := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		if f.maybeSource(file.Path) {
			isSource[file.Path], hasSource[path.Dir(file.Path)] = true, true
		}
	}
	return slices.DeleteFunc(files, func(file sandbox.Entry) bool {
		isCompanion := hasSource[path.Dir(file.Path)] && naming.Among(path.Ext(file.Path), companions)
		return !isSource[file.Path] && (!isCompanion || f.isMade(file.Path))
	})
}

func (f sourceFilter) inOutput(dir string) bool {
	output, known := f.output[dir]
	if !known {
		output = f.inOutput(path.Dir(dir)) || f.isOutput(dir)
		f.output[dir] = output
	}
	return output
}

func (f sourceFilter) isOutput(dir string) bool {
	name := path.Base(dir)
	// Among source these are ordinary words, as in src/build.
	if slices.Contains([]string{"build", "dist", "out", "target", "coverage", "obj", "env", "tmp", "vendor", "site", "htmlcov"}, name) {
		return f.isProjectRoot(path.Dir(dir))
	}
	return strings.HasPrefix(name, ".") || project.IsToolOutput(name) || project.IsVendored(dir+"/file") ||
		slices.Contains([]string{"_build", "generated", "__generated__", "storybook-static", "playwright-report"}, name)
}

func (f sourceFilter) isProjectRoot(dir string) bool {
	entries, _ := fs.ReadDir(f.tree, dir) // a new folder is no project's root
	return dir == "." || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		_, manifest := project.FormatOf(entry.Name())
		return manifest
	})
}

// compiled reports whether the tree has what a compiler would make the file from: for lib/a/b.js, src/a/b.ts or lib/a/b.ts.
func (f sourceFilter) compiled(file string) bool {
	dir, name := path.Split(file)
	stem, _, _ := strings.Cut(name, ".")
	folders, places := strings.Split(dir, "/"), []string{path.Clean(dir)}
	for start := range folders[:len(folders)-1] {
		// The output may lie a folder deeper, as in lib/esm.
		for end := start + 1; end < min(start+3, len(folders)); end++ {
			places = append(places, path.Join(slices.Concat(folders[:start], []string{"src"}, folders[end:])...))
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		entries, _ := fs.ReadDir(f.tree, place) // most of these do not exist
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			sameTypeBeside := place == places[0] && path.Ext(entry.Name()) == path.Ext(name) && !strings.HasSuffix(name, ".d.ts")
			copied := place != places[0] && entry.Name() == name
			return copied || project.IsCode(name) && strings.HasPrefix(entry.Name(), stem+".") && project.IsCode(entry.Name()) && !sameTypeBeside
		})
	})
}

// withoutIgnored takes out of whole the new files that its own rules ignore, and raises each.
func withoutIgnored(ctx context.Context, whole *Change) (*Change, []string, error) {
	var added []string
	for _, file := range whole.Files {
		if file.New != nil && (file.Old == nil || file.Old.Path != file.Path) {
			added = append(added, file.Path)
		}
	}
	matched, err := whole.Store.Ignored(ctx, whole.Tree, added)
	if err != nil || len(matched) == 0 {
		return whole, nil, err
	}
	ignored := slices.DeleteFunc(added, func(file string) bool { return !matched[file] })
	var edits []git.Entry
	for _, file := range ignored {
		edits = append(edits, git.Entry{Path: file})
	}
	tree, err := whole.Store.Edit(whole.Tree, edits)
	if err != nil {
		return nil, nil, err
	}
	change, err := Between(ctx, whole.Store, whole.Base, tree)
	return change, ignored, err
}

// raiseIgnored passes over the files that the change itself hides, which have a finding of their own.
func (c *Change) raiseIgnored(ignored []string) {
	for _, file := range ignored {
		if _, hidden := slices.BinarySearch(c.Hidden, file); !hidden {
			c.LeftOut = append(c.LeftOut, verify.Finding{
				Kind: verify.KindUnchecked, Level: verify.Review, Path: file,
				Message: "an ignore rule keeps this new source file out of the commit: the job's patch has it, and a ! rule in .gitignore lets it in",
			})
		}
	}
}
