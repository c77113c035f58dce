package suitediff

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A reach is the files that use the changed production code, directly or through others.
type reach struct {
	// everywhere is true if the reach is too wide, or too indirect, to trace.
	everywhere      bool
	files, packages set
	// fixtures are the stems of the changed test data.
	fixtures set
	// documents are the names of the changed documents, which a test may read.
	documents []string
}

const maxReachDepth = 4

// newReach starts with the fixtures and documents that changed.
func newReach(files []*verify.File) *reach {
	r := &reach{files: set{}, packages: set{}, fixtures: set{}}
	for _, f := range files {
		if f.Role == verify.Test && syntax.LanguageOf(f.Path) == "" && !isSnapshot(f.Path) {
			r.fixtures[stem(f.Path)], r.fixtures[strings.TrimSuffix(stem(f.Path), "s")] = true, true
		}
		if f.Role == verify.Documentation {
			r.documents = append(r.documents, path.Base(f.Path))
		}
	}
	return r
}

func (p *production) traceReach() *reach {
	r := newReach(p.change.Files)
	p.addEmbedders(r)
	var words []string
	for _, f := range p.edits() {
		r.everywhere = r.everywhere || syntax.LanguageOf(f.Path) == "" || f.Role != verify.Production
		words = append(words, r.add(f.Path)...)
		for _, facts := range []*syntax.File{f.Old.Facts(p.ctx), f.New.Facts(p.ctx)} {
			if facts != nil && !r.everywhere {
				for _, d := range facts.Definitions {
					words = append(words, slices.Collect(wordsOf(d.Name))...)
				}
			}
		}
	}
	for depth := 0; len(words) > 0 && !r.everywhere; depth++ {
		r.everywhere = depth == maxReachDepth || len(r.files) > maxCandidates || len(words) > 4*maxCandidates
		if r.everywhere {
			break
		}
		users := p.search(p.change.New, words...)
		words = nil
		for _, file := range users {
			if !r.files[file] {
				words = append(words, r.add(file)...)
			}
		}
	}
	return r
}

// add takes in a file, and returns the words by which others would name it.
func (r *reach) add(file string) []string {
	r.files[file] = true
	if project.Collected(file) == project.ByName && verify.Classify(file) == verify.Test {
		return nil
	}
	name := resolve.NameOf(file)
	if syntax.LanguageOf(file).Traits().Names.FolderIsModule {
		r.packages[path.Dir(file)] = true
	}
	r.everywhere = r.everywhere || name == "lib" || name == "conftest"
	return []string{name, camel(name)}
}

func camel(name string) string {
	var joined strings.Builder
	for _, part := range naming.Words(name) {
		first, size := utf8.DecodeRuneInString(part)
		joined.WriteString(string(unicode.ToUpper(first)) + part[size:])
	}
	return joined.String()
}

// addEmbedders adds the packages that a changed document is built into.
func (p *production) addEmbedders(r *reach) {
	for _, f := range p.change.Files {
		if f.Role == verify.Documentation && p.isEmbedded(f.Path) {
			r.packages[path.Dir(f.Path)] = true
		}
	}
}

// isEmbedded reports whether a Go package beside a document builds it into the program.
func (p *production) isEmbedded(document string) bool {
	dir := path.Dir(document)
	entries, _ := fs.ReadDir(p.change.New, dir) // a folder that is gone embeds nothing
	return slices.ContainsFunc(limited(entries), func(entry fs.DirEntry) bool {
		file := path.Join(dir, entry.Name())
		return path.Ext(file) == ".go" && verify.Classify(file) == verify.Production &&
			strings.Contains(source.Read(p.change.New, file), "//go:embed "+path.Base(document))
	})
}
