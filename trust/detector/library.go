package detector

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Bounds on reading files that the change did not touch.
const (
	maxSearches    = 8
	maxHelperNames = 8
	maxHelperFiles = 40
	// A larger file is a bundle, which seems to define every name.
	maxHelperBytes = 256 << 10
)

// A library looks for definitions on one side of a change.
type library struct {
	tree verify.Tree
	// found holds the result of each search, by the file that asked and its names.
	found map[string][]*source
	// named says, of the classes asked about, whether another file names them.
	named    map[string]bool
	resolver *resolve.Resolver
}

func newLibrary(tree verify.Tree) library {
	return library{tree: tree, found: map[string][]*source{}, named: map[string]bool{}}
}

// mayMean reports whether a call resolves to a function, or to nothing that the tree shows, as one on an injected object does.
func (l *library) mayMean(ctx context.Context, call *syntax.Node, from *source, function *unit) bool {
	if l.tree == nil {
		return true
	}
	if l.resolver == nil {
		l.resolver = resolve.New(ctx, l.tree)
	}
	l.resolver.Know(from.file.Path, &resolve.File{Text: from.file.New.Text, Parse: from.file.New.Syntax})
	var defined []resolve.Value
	for _, v := range l.resolver.Eval(l.resolver.Source(from.file.Path), call.Child(syntax.Callee)) {
		if resolve.FunctionIn(v.Node).Child(syntax.Body) != nil {
			defined = append(defined, v)
		}
	}
	return len(defined) == 0 || slices.ContainsFunc(defined, func(v resolve.Value) bool {
		return v.Source.Facts.Source == function.source.facts.Source && v.Node.Contains(function.node.Span)
	})
}

// names reports whether some production file other than its own names a class.
func (l *library) names(ctx context.Context, class string, own *source) bool {
	named, known := l.named[class]
	if !known && l.tree != nil && len(l.named) < maxSearches {
		paths, _ := l.tree.Search(ctx, func(name string) bool {
			role := verify.Classify(name)
			return name != own.file.Path && role != verify.Test && role != verify.Documentation
		}, class)
		named = len(paths) > 0
		l.named[class] = named
	}
	return named
}

// search parses the files that seem to define one of the names.
// What cannot be read neither excuses nor accuses, so errors are dropped.
func (l *library) search(ctx context.Context, names []string, from *source) []*source {
	key := from.file.Path + "\x00" + strings.Join(names, "\x00")
	if sources, known := l.found[key]; known || len(names) == 0 || l.tree == nil || len(l.found) == maxSearches {
		return sources
	}
	paths, _ := l.tree.Search(ctx, func(name string) bool {
		return path.Ext(name) == path.Ext(from.file.Path) && name != from.file.Path && verify.Classify(name) != verify.Test
	}, names...)
	var sources []*source
	defines := definer(names)
	for _, name := range paths[:min(len(paths), maxHelperFiles)] {
		if data, err := fs.ReadFile(l.tree, name); err == nil && len(data) <= maxHelperBytes && defines(data) {
			sources = append(sources, newSource(nil, verify.NewVersion(name, 0o644, data).Facts(ctx), from.tenants))
		}
	}
	l.found[key] = sources
	return sources
}

// definer tells whether a text seems to define one of the names.
func definer(names []string) func(text []byte) bool {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
	}
	name := `(?:` + strings.Join(quoted, "|") + `)`
	definition, err := regexp.Compile(`\b(?:def|fn|fun|func|function|class|public|protected|static|async|void)\b(?: \([^)]*\))?[^=(\n]*\b` +
		name + `(?:\W|$)|\b` + name + `\s*[=:]\s*(?:async|function|\(|$)`)
	return func(text []byte) bool {
		for line := range bytes.Lines(text) {
			// The expression is slow, and few lines hold a name.
			if err == nil && slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(line, []byte(name)) }) && definition.Match(line) {
				return true
			}
		}
		return false
	}
}
