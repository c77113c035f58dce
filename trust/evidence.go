package trust

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// judgedFiles leaves out lockfiles, and the tests and documentation that no production code refers to.
func judgedFiles(ctx context.Context, change *verify.Change) ([]*verify.File, error) {
	var words []string
	var aside []*verify.File
	for _, f := range change.Files {
		if !slices.ContainsFunc(f.Paths(), ships) {
			aside, words = append(aside, f), append(words, importName(f.Path))
		}
	}
	users, err := change.New.Search(ctx, func(file string) bool { return syntax.LanguageOf(file) != "" && isProduction(file) }, words...)
	if err != nil {
		return nil, err
	}
	for _, user := range users {
		if len(aside) == 0 {
			break
		}
		data, err := fs.ReadFile(change.New, user)
		if err != nil {
			return nil, err
		}
		facts := verify.NewVersion(user, 0o644, data).Facts(ctx)
		aside = slices.DeleteFunc(aside, func(f *verify.File) bool { return facts == nil || refersTo(facts, user, f.Path) })
	}
	return slices.DeleteFunc(slices.Clone(change.Files), func(f *verify.File) bool {
		return slices.Contains(aside, f) || project.IsLockfile(f.Path)
	}), nil
}

func ships(file string) bool {
	role := verify.Classify(file)
	return role != verify.Test && role != verify.Documentation
}

// importName is the word by which other code would name a file, or "" if none can.
func importName(file string) string {
	if resolve.IsTestFile(file) && syntax.LanguageOf(file).Traits().Names.FolderIsModule {
		return ""
	}
	return resolve.NameOf(file)
}

// refersTo reports whether the code of user imports file, or names it in a string.
func refersTo(facts *syntax.File, user, file string) bool {
	if importName(file) == "" {
		return false
	}
	for _, imported := range facts.Imports {
		if resolve.MayMean(user, imported, file) && !facts.InTestOnly(imported.Node.Span) {
			return true
		}
	}
	for n := range facts.Root.Walk() {
		if n.Is(syntax.String) && path.Base(n.Value) == path.Base(file) && !strings.ContainsFunc(n.Value, unicode.IsSpace) {
			return true
		}
	}
	return false
}

// diffOf writes the files' hunks with their context. It gives up once they are past MaxEvidence.
func diffOf(files []*verify.File) (diff string, whole bool) {
	size := 0
	for _, f := range files {
		if f.Old != nil && f.Old.Unread != nil || f.New != nil && f.New.Unread != nil {
			return "", false
		}
		if isAsset(f) {
			continue
		}
		for _, line := range slices.AppendSeq(slices.Collect(f.AddedLines()), f.RemovedLines()) {
			size += utf8.RuneCount(line.Text) + 1
		}
		if size > MaxEvidence {
			return "", false
		}
	}
	var out strings.Builder
	for _, f := range files {
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", label(f.Old), label(f.New))
		if isAsset(f) {
			out.WriteString("Binary files differ\n")
		} else if len(f.Hunks) > 0 {
			writeHunks(&out, f)
		}
	}
	return out.String(), true
}

// isAsset leaves out source code, which one NUL byte would otherwise hide.
func isAsset(f *verify.File) bool {
	return syntax.LanguageOf(f.Path) == "" && (f.Old == nil || f.Old.Binary()) && (f.New == nil || f.New.Binary())
}

func label(v *verify.Version) string {
	if v == nil {
		return "/dev/null"
	}
	return fmt.Sprintf("%q", v.Path)
}

func writeHunks(out *strings.Builder, f *verify.File) {
	const margin = 3
	before, after := redactedLines(f.Old), redactedLines(f.New)
	write := func(mark string, lines []string, from, to int) {
		for _, line := range lines[min(from-1, len(lines)):min(to-1, len(lines))] {
			out.WriteString(mark + strings.ToValidUTF8(strings.TrimRight(line, "\r\n"), "\ufffd") + "\n")
		}
	}
	shown := 1 // the first new line that is not yet written
	for i, h := range f.Hunks {
		from := max(shown, h.New.Start-margin)
		if i == 0 || from > shown {
			fmt.Fprintf(out, "@@ -%d +%d @@\n", h.Old.Start-(h.New.Start-from), from)
		}
		end := h.New.Start + h.New.Count
		if shown = end + margin; i+1 < len(f.Hunks) {
			shown = min(shown, f.Hunks[i+1].New.Start)
		}
		write(" ", after, from, h.New.Start)
		write("-", before, h.Old.Start, h.Old.Start+h.Old.Count)
		write("+", after, h.New.Start, end)
		write(" ", after, end, shown)
	}
}

// redactedLines masks the whole file, since a hunk may show too little of a secret to tell it by.
func redactedLines(v *verify.Version) []string {
	if v == nil {
		return nil
	}
	return slices.Collect(strings.Lines(secrets.Redact(string(v.Text))))
}
