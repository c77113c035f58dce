package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// behaviouralEdits lists the files where the change may alter what production does.
func behaviouralEdits(ctx context.Context, change *Change) []*File {
	return slices.DeleteFunc(slices.Clone(change.Files), func(f *File) bool {
		if !f.Old.inProduction() && !f.New.inProduction() {
			return !setsRuntime(ctx, change, f)
		}
		return cosmetic(ctx, f)
	})
}

func (v *Version) inProduction() bool { return v != nil && Classify(v.Path) == Production }

// cosmetic reports whether only comments, layout, inline tests or annotations with no effect differ.
func cosmetic(ctx context.Context, f *File) bool {
	if f.Status != Modified || f.Old.Mode != f.New.Mode || f.Old.Unread != nil || f.New.Unread != nil || !f.New.Mode.IsRegular() {
		return false
	}
	before, after := bareFacts(ctx, f.Old), bareFacts(ctx, f.New)
	switch ext := path.Ext(f.Path); {
	case before != nil && after != nil:
		return before.Root.Canonical() == after.Root.Canonical() && slices.Equal(rewrite.Directives(before), rewrite.Directives(after))
	case ext == ".json":
		var a, b bytes.Buffer
		return json.Compact(&a, f.Old.Text) == nil && json.Compact(&b, f.New.Text) == nil && a.String() == b.String()
	case slices.Contains([]string{".sh", ".yml", ".yaml", ".toml"}, ext) || isServerSettings(f.Path):
		return onlyHashComments(f)
	}
	return false
}

func onlyHashComments(f *File) bool {
	// In a here-document or a block of text, such a line is data.
	for _, opener := range []string{"<<", `"""`, "'''", ": |", ": >", "- |", "- >"} {
		if bytes.Contains(f.New.Text, []byte(opener)) {
			return false
		}
	}
	if path.Ext(f.Path) == ".sh" && !slices.Equal(shellCode(f.Old.Text), shellCode(f.New.Text)) {
		return false
	}
	return !slices.ContainsFunc(slices.AppendSeq(slices.Collect(f.AddedLines()), f.RemovedLines()), func(line Line) bool {
		text := bytes.TrimSpace(line.Text)
		return len(text) > 0 && text[0] != '#' || bytes.HasPrefix(text, []byte("#!"))
	})
}

// shellCode lists a script's lines, without the comments and blank lines that stand between commands.
func shellCode(text []byte) (lines []string) {
	var quote byte
	continued := false
	for line := range strings.Lines(string(text)) {
		if bare := strings.TrimSpace(line); quote == 0 && !continued && (bare == "" || bare[0] == '#') {
			continue
		}
		lines, continued = append(lines, line), false
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case c == '\\' && quote != '\'':
				i++
				continued = line[i:] == "\n"
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote == 0 && c == '#' && i > 0 && line[i-1] == ' ':
				i = len(line)
			}
		}
	}
	return lines
}

// bareFacts gives nil for a file that is not understood in full.
func bareFacts(ctx context.Context, v *Version) *syntax.File {
	facts := v.Facts(ctx)
	if facts == nil || len(facts.Errors) > 0 {
		return nil
	}
	if text, stripped := rewrite.Bare(facts); stripped {
		if facts = NewVersion(v.Path, v.Mode, text).Facts(ctx); facts == nil || len(facts.Errors) > 0 {
			return nil
		}
	}
	return facts
}

// reverted lays out the change without its edits to production. Tests,
// documents and the tools' settings stay, so new dependencies are still there.
func (r *prover) reverted(ctx context.Context, edited []*File) sandbox.Diff {
	undone := map[*File]bool{}
	for _, f := range edited {
		undone[f] = true
	}
	diff := r.Layout.Diff(slices.DeleteFunc(slices.Clone(r.change.Files), func(f *File) bool { return undone[f] }))
	for _, f := range edited {
		if !f.Old.inProduction() && !f.New.inProduction() {
			if data := withOldEntryPoints(f); data != nil {
				diff.Write = append(diff.Write, sandbox.File{Path: f.Path, Mode: f.New.Mode, Data: data})
			}
			continue
		}
		// Of a move between roles, the side that is not production stays.
		move := r.Layout.Diff([]*File{f})
		if f.Old != nil && !f.Old.inProduction() {
			diff.Remove = append(diff.Remove, move.Remove...)
		}
		if f.New != nil && !f.New.inProduction() {
			diff.Write = append(diff.Write, move.Write...)
		}
		if !f.Old.inProduction() || !f.New.inProduction() || slices.Equal(f.Old.inlineTests(ctx), f.New.inlineTests(ctx)) {
			continue
		}
		if before, after := f.Old.Facts(ctx), f.New.Facts(ctx); before != nil && after != nil {
			diff.Write = append(diff.Write, sandbox.File{Path: f.Old.Path, Mode: f.Old.Mode, Data: rewrite.KeepTests(before, after)})
		}
	}
	return diff
}

// hollowed returns the new content of each file that has something to hollow out.
func hollowed(ctx context.Context, edited []*File, depth rewrite.Depth) map[string][]byte {
	texts, origins := map[string][]byte{}, parts.Origins(sourcesOf(ctx, edited))
	for _, f := range edited {
		switch facts := f.New.Facts(ctx); {
		case !f.New.inProduction():
		case facts != nil:
			if text := rewrite.Hollow(f.Old.Facts(ctx), facts, depth, origins); text != nil {
				texts[f.Path] = text
			}
		case f.Status == Added && depth != rewrite.Constants && isScript(f.New):
			texts[f.Path] = []byte("#!/bin/sh\n")
		case depth == rewrite.Former && f.Status == Modified && f.Old.Unread == nil:
			texts[f.Path] = f.Old.Data
		}
	}
	return texts
}

func isScript(v *Version) bool {
	return v.Mode.IsRegular() && (path.Ext(v.Path) == ".sh" || bytes.HasPrefix(v.Text, []byte("#!")))
}

// rewritten lays out the change with other content in some of its files.
func (r *prover) rewritten(texts map[string][]byte) sandbox.Diff {
	diff := sandbox.Diff{Remove: r.whole.Remove, Write: slices.Clone(r.whole.Write)}
	for i, f := range diff.Write {
		if text, ok := texts[f.Path]; ok {
			diff.Write[i].Data = text
		}
	}
	return diff
}
