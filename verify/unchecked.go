package verify

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// unparsedCode holds the extensions of common languages that have no grammar here.
var unparsedCode = []string{
	".c", ".h", ".cc", ".cpp", ".hpp", ".scala", ".swift", ".m", ".dart", ".ex", ".exs", ".erl",
	".hs", ".clj", ".lua", ".pl", ".r", ".zig", ".groovy", ".fs", ".ml",
}

// opaqueData holds the extensions of files from which no check can be removed.
var opaqueData = []string{
	".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".psd", ".pdf", ".mp3", ".wav", ".mp4", ".mov", ".ttf", ".otf", ".woff", ".woff2",
	".zip", ".gz", ".tgz", ".xz", ".bin", ".parquet", ".onnx", ".safetensors",
}

// unreadFiles names each part of the change that the checks could not see.
func unreadFiles(ctx context.Context, change *Change) ([]Finding, error) {
	var findings []Finding
	for _, f := range change.Files {
		if finding, ok := unread(ctx, f); ok {
			finding.Kind, finding.Path = KindUnchecked, f.Path
			findings = append(findings, finding)
		}
	}
	for _, hidden := range change.Hidden {
		findings = append(findings, Finding{
			Kind: KindUnchecked, Level: Info, Path: hidden,
			Message: "left out of the change by an ignore rule that the change itself adds",
		})
	}
	for _, commit := range change.Commits {
		for _, f := range commit.Superseded {
			if f.New.Unread != nil {
				findings = append(findings, Finding{
					Kind: KindUnchecked, Level: Review, Path: f.Path, Unscanned: true,
					Message: "the version in commit " + commit.ID[:min(len(commit.ID), 10)] + " was not read: " + f.New.Unread.Error(),
				})
			}
		}
	}
	return findings, nil
}

func unread(ctx context.Context, f *File) (Finding, bool) {
	if f.New != nil && f.New.Unread != nil {
		return Finding{Level: Review, Unscanned: !f.New.Mode.IsDir(), Message: "not read: " + f.New.Unread.Error()}, true
	}
	if f.Old != nil && f.Old.Unread != nil {
		message := "the old version was not read, so what the change removes is unknown: " + f.Old.Unread.Error()
		finding := Finding{Level: Review, Unscanned: true, Message: message}
		if slices.Contains(opaqueData, strings.ToLower(path.Ext(f.Old.Path))) {
			finding.Level = Info
		}
		return finding, true
	}
	before, oldErr := f.Old.Syntax(ctx)
	after, newErr := f.New.Syntax(ctx)
	for _, err := range []error{newErr, oldErr} {
		if err != nil && !errors.Is(err, ErrNotSource) {
			return Finding{Level: Review, Message: "not parsed: " + err.Error()}, true
		}
	}
	if span, ok := firstError(after, f.Adds); ok {
		return Finding{Level: Review, Line: span.Line, Message: "the changed lines could not be parsed"}, true
	}
	if span, ok := firstError(before, f.Removes); ok && f.New != nil {
		return Finding{Level: unparsedRemoval(after, f, span), Line: f.NewLine(span.Line), Message: "the removed lines could not be parsed"}, true
	}
	if len(f.Hunks) > 0 && slices.Contains(unparsedCode, strings.ToLower(path.Ext(f.Path))) {
		return Finding{Level: Info, Message: "this language is not parsed: only the secret scan and the trust rules read the file"}, true
	}
	return Finding{}, false
}

// unparsedRemoval lets a one-line repair of a syntax error pass.
func unparsedRemoval(after *syntax.File, f *File, span syntax.Span) Level {
	if line := f.NewLine(span.Line); after != nil && span.Line == span.EndLine && f.Adds(line, line) {
		return Info
	}
	return Review
}

func firstError(facts *syntax.File, changed func(first, last int) bool) (syntax.Span, bool) {
	if facts != nil {
		for _, span := range facts.Errors {
			if changed(span.Line, span.EndLine) {
				return span, true
			}
		}
	}
	return syntax.Span{}, false
}
