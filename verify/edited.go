package verify

import (
	"context"
	"path"
	"slices"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// An editedSource is a production file whose code the change edits, split into its parts.
type editedSource struct {
	*parts.File
	Path string
	// sites are the numbers of the probes, by statement.
	sites map[*syntax.Node]int
	// leftOut says why no test is expected to run the file, and unread why its parts are not known.
	leftOut, unread string
	// runs is true where the profile is taken to run the file's language, and foreign where it surely does not.
	runs, foreign bool
}

func (s *editedSource) family() syntax.Language { return s.New.Traits().Family }

func (s *editedSource) plant(probes *rewrite.Probes) (text []byte) {
	if s.New != nil && !s.foreign {
		text, s.sites = probes.Plant(s.New, s.Touched)
	}
	return text
}

// sourcesOf pairs the two sides of each edited file. A deleted one may be where a function came from.
func sourcesOf(ctx context.Context, edited []*File) (files []*parts.File) {
	for _, f := range edited {
		file := &parts.File{Adds: f.Adds, Removes: f.Removes}
		if f.Old.inProduction() {
			file.Old = f.Old.Facts(ctx)
		}
		if f.New.inProduction() {
			file.New = f.New.Facts(ctx)
		}
		files = append(files, file)
	}
	return files
}

func (r *prover) splitSources(ctx context.Context, edited []*File) (sources []*editedSource) {
	files := sourcesOf(ctx, edited)
	parts.Split(files)
	for i, f := range edited {
		if !f.New.inProduction() || !project.IsCode(f.Path) && files[i].New == nil {
			continue
		}
		s := &editedSource{File: files[i], Path: f.Path, leftOut: leftOut(f, files[i].New)}
		runs, sure := r.first.results.Runs(f.Path)
		// A script with no extension is known by the tests beside it.
		runs = runs || path.Ext(f.Path) == "" && r.testsLanguageOf(s)
		s.foreign = !runs && sure && !r.first.opaque && !r.testsLanguageOf(s)
		s.runs = runs || (r.first.opaque || !sure) && r.testsLanguageOf(s)
		s.unread = unreadSource(ctx, f)
		sources = append(sources, s)
	}
	return sources
}

// testsLanguageOf reports whether the change edits tests in the language of a file.
func (r *prover) testsLanguageOf(s *editedSource) bool {
	return slices.ContainsFunc(r.change.Files, func(f *File) bool {
		return f.Role == Test && f.New != nil && s.family() != "" && f.Language().Traits().Family == s.family()
	})
}

func unreadSource(ctx context.Context, f *File) string {
	facts, err := f.New.Syntax(ctx)
	if err != nil {
		return "the file is not parsed: " + err.Error()
	}
	if slices.ContainsFunc(facts.Errors, func(s syntax.Span) bool { return f.Adds(s.Line, s.EndLine) }) {
		return "some of the changed lines could not be parsed"
	}
	return ""
}

func leftOut(f *File, facts *syntax.File) string {
	// Anyone can add the mark to a file that was written by hand.
	marked := project.HasGeneratedMark(f.New.Text) && (f.Old == nil || project.HasGeneratedMark(f.Old.Text))
	switch {
	case marked || project.IsGenerated(f.Path) || project.IsMinified(f.Path):
		return "the code is generated"
	case project.IsVendored(f.Path):
		return "the code is a copy of someone else's"
	case facts != nil && parts.ForOtherPlatform(f.Path, facts):
		return "the code is for another platform, or behind a build tag"
	}
	return ""
}
