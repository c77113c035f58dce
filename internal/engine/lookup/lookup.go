// Package lookup answers questions about a tree with places in it. It parses
// only the files that a text search points to.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Matches ends after its first error.
type Matches = iter.Seq2[git.Match, error]

// Grep yields the lines that match a pattern. Each file is masked as a whole,
// since one line of a private key does not look like a credential.
func Grep(ctx context.Context, tree git.TreeFS, pattern, under string) Matches {
	return func(yield func(git.Match, error) bool) {
		var masked string
		var lines []string
		for match, err := range tree.Grep(ctx, pattern, under) {
			if err == nil && match.Path != masked {
				var data []byte
				data, err = fs.ReadFile(tree, match.Path)
				masked, lines = match.Path, strings.Split(secrets.Redact(string(data)), "\n")
			}
			if match.Text = ""; err == nil && match.Line <= len(lines) {
				match.Text = lines[match.Line-1]
			}
			if !yield(match, err) || err != nil {
				return
			}
		}
	}
}

// Outline yields the functions, methods and classes of one file.
func Outline(ctx context.Context, tree git.TreeFS, path string) Matches {
	return func(yield func(git.Match, error) bool) {
		facts, err := parse(ctx, tree, path)
		if err != nil {
			yield(git.Match{}, fmt.Errorf("%s: %w", path, err))
			return
		}
		for _, d := range facts.Definitions {
			text := fmt.Sprintf("%s (to line %d)", d.Qualified, d.Node.EndLine)
			if !yield(git.Match{Path: path, Line: d.Node.Line, Text: text}, nil) {
				return
			}
		}
	}
}

// Definitions yields the lines that define a name, which may be qualified, as Store.get is.
func Definitions(ctx context.Context, tree git.TreeFS, name, under string) Matches {
	return mentions(ctx, tree, name, under, func(facts *syntax.File, line int) bool { return defines(facts, name, line) })
}

// References yields the other lines that hold the name's last part as a word.
// They go by name alone, so they include its namesakes.
func References(ctx context.Context, tree git.TreeFS, name, under string) Matches {
	return mentions(ctx, tree, name, under, func(facts *syntax.File, line int) bool { return !defines(facts, lastPart(name), line) })
}

// mentions passes keep nil facts for a file that is not parsed.
func mentions(ctx context.Context, tree git.TreeFS, name, under string, keep func(*syntax.File, int) bool) Matches {
	return func(yield func(git.Match, error) bool) {
		var parsed string
		var facts *syntax.File
		for match, err := range Grep(ctx, tree, `(^|[^[:alnum:]_])`+regexp.QuoteMeta(lastPart(name))+`($|[^[:alnum:]_])`, under) {
			if err == nil && match.Path != parsed {
				parsed = match.Path
				if facts, err = parse(ctx, tree, parsed); ctx.Err() == nil {
					err = nil
				}
			}
			if (err != nil || keep(facts, match.Line)) && (!yield(match, err) || err != nil) {
				return
			}
		}
	}
}

func defines(facts *syntax.File, name string, line int) bool {
	return facts != nil && slices.ContainsFunc(facts.Definitions, func(d *syntax.Definition) bool {
		named := d.Node
		if own := d.Node.Child(syntax.Name); own != nil {
			named = own
		}
		return named.Line == line && strings.HasSuffix("."+d.Qualified, "."+name)
	})
}

func lastPart(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func parse(ctx context.Context, tree git.TreeFS, path string) (*syntax.File, error) {
	if syntax.LanguageOf(path) == "" {
		return nil, verify.ErrNotSource
	}
	data, err := fs.ReadFile(tree, path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return verify.NewVersion(path, 0o644, data).Syntax(ctx)
}
