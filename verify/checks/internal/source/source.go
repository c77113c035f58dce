// Package source gives the checks on production code their shared view of a change.
package source

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A File is a changed production file. A side with no facts is empty, never nil.
type File struct {
	*verify.File
	Before, After *syntax.File
}

// Production lists the changed source files that ship.
func Production(ctx context.Context, change *verify.Change) []File {
	var files []File
	for _, f := range change.Files {
		if f.Role != verify.Production || f.Language() == "" || project.IsMinified(f.Path) ||
			f.Status == verify.Added && project.IsVendored(f.Path) {
			continue
		}
		files = append(files, File{f, orEmpty(f.Old.Facts(ctx)), orEmpty(f.New.Facts(ctx))})
	}
	return files
}

func orEmpty(f *syntax.File) *syntax.File {
	if f == nil {
		return &syntax.File{Root: &syntax.Node{Kind: syntax.Block}}
	}
	return f
}

// Finding is a finding for review at a node of the new version.
func (f File) Finding(kind verify.Kind, n *syntax.Node, message string) verify.Finding {
	finding := verify.Finding{Kind: kind, Level: verify.Review, Path: f.Path, Line: n.Line, Message: message}
	if d := f.After.DefinitionOf(n); d != nil {
		finding.Symbol = d.Qualified
	}
	return finding
}

// Holds reports whether text contains any of the space-separated parts.
func Holds(text, parts string) bool {
	for part := range strings.SplitSeq(parts, " ") {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// Stem is a file's name without its folder and extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// Mentions reports whether text holds word as a whole word.
func Mentions(text, word string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || !InWord(rune(text[at-1]))) && (end == len(text) || !InWord(rune(text[end]))) {
			return true
		}
	}
	return false
}

// InWord reports whether r can be part of a name.
func InWord(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r > 127
}

// Read returns the text of a file that may well not exist, or "".
func Read(tree fs.FS, file string) string {
	data, _ := fs.ReadFile(tree, file)
	return string(data)
}

// Exists reports whether the tree has this file or folder.
func Exists(tree fs.FS, file string) bool {
	_, err := fs.Stat(tree, file)
	return err == nil
}

// Folders lists the folders around file, from its own up to the root.
func Folders(file string) []string {
	var folders []string
	for file != "." && file != "/" {
		file = path.Dir(file)
		folders = append(folders, file)
	}
	return folders
}

// Any reports whether n or a node below it matches.
func Any(n *syntax.Node, match func(*syntax.Node) bool) bool {
	for c := range n.Walk() {
		if match(c) {
			return true
		}
	}
	return false
}

// Ecosystem names the packages that a source file imports.
func Ecosystem(file string) project.Ecosystem {
	return project.Ecosystem(syntax.LanguageOf(file).Traits().Ecosystem)
}
