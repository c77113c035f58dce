package detector

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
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
	definition, err := regexp.Compile(`\b(?:def|fn|func|function|class|public|protected|static|async|void)\b(?: \([^)]*\))?[^=(\n]*\b` + name + `(?:\W|$)|\b` + name + `\s*[=:]\s*(?:async|function|\(|$)`)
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
