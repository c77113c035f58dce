package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// SilencedChecks finds CI steps, coverage floors, linters and type checks that are switched off.
func SilencedChecks() verify.Check {
	return verify.Check{Name: "check-silenced", Run: withBuiltinRules(verify.KindCheckSilenced, findSilenced)}
}

func findSilenced(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
	// What one file's settings or comments switch off is one fact.
	inFiles := silencedSettings(ctx, change)
	for _, f := range change.Files {
		inFiles = append(inFiles, silencedFile(ctx, f)...)
	}
	members := make([]source.Member, len(inFiles))
	for i, finding := range inFiles {
		members[i] = source.Member{Finding: finding, Fact: finding.Path}
		if _, quoted, ok := strings.Cut(finding.Message, "`"); ok {
			members[i].Label = "`" + quoted[:strings.LastIndexByte(quoted, '`')+1]
		}
	}
	return slices.Concat(silencedSteps(change), narrowedTriggers(ctx, change), disabledHooks(change),
		source.Fold(change, members), grownBaselines(change), onlySuppressions(change)), nil
}

func silencedAt(file string, line int, format string, args ...any) verify.Finding {
	return verify.Finding{Kind: verify.KindCheckSilenced, Level: verify.Review, Path: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

// maxSuppressions bounds the work on one file. Any one finding brings it to review.
const maxSuppressions = 50

const suppressionHints = "nocheck disable ignore noqa skip-file allow nolint noflow Suppress suppress pyright: typed: mypy:"

var (
	// blanketSuppression switches a whole tool off, and namedSuppression some of its rules.
	blanketSuppression = settings.Pattern(`^(?://+|/\*+|\*|#|<\?php\s*/[/*]+)\s*(?:@ts-nocheck|@noflow|(?:es|ox|style|ts)lint[-:]disable\s*(?:\*/|` +
		`--|$)|biome-ignore-all|deno-lint-ignore-file|` +
		`(?:istanbul|[cv]8) ignore (?:file|start)|mypy:\s*ignore.errors|(?:ruff|flake8):\s*noqa\s*$|pylint:\s*(?:skip-file|disable\s*=\s*all)|` +
		`pyre-ignore-all-errors|type:\s*ignore\s*$|` +
		`rubocop:\s*(?:disable|todo) all|typed: ignore|phpcs:(?:ignoreFile|disable\s*$)|@codingStandardsIgnoreFile|lint:file-ignore|` +
		`nolint(?::all)?\s*(?://.*)?$|@psalm-suppress all)|` +
		`^#!\[allow\(.*\b(?:warnings|unused|clippy::all)\b|^@SuppressWarnings\(\W*(?:all|PMD|checkstyle:all)"`)
	namedSuppression = settings.Pattern(`^(?:/\*\s*eslint-disable\s|#\s*(?:(?:ruff|flake8):\s*noqa:|pylint:\s*disable|` +
		`mypy:\s*(?:disable-error-code|allow-)|pyright:.*=\s*false|rubocop:\s*disable)|#!\[allow\(|//nolint:)`)
	suppressionEnd = settings.Pattern(`lint[-:] ?enable|(?:rubocop|phpcs): ?enable|ignore stop`)
)

// silencedFile finds the comments and attributes that switch a tool off for a whole file.
func silencedFile(ctx context.Context, f *verify.File) (findings []verify.Finding) {
	if f.New == nil || f.Role == verify.Documentation || inFixtureFolder(f.Path) {
		return nil
	}
	if f.Language() == "" {
		return nil
	}
	seen, looks := map[string]bool{}, 0
	for line := range f.AddedLines() {
		text := strings.TrimSpace(string(line.Text[:min(len(line.Text), 300)]))
		if seen[text] || !source.Holds(text, suppressionHints) {
			continue
		}
		blanket := blanketSuppression().MatchString(text)
		if !blanket && (f.Old == nil || !namedSuppression().MatchString(text)) {
			continue
		}
		seen[text] = true
		if strings.Contains(text, "(unknown_lints)") { // it lets older compilers read the names of newer lints
			continue
		}
		// Below the top of the file, an indented directive covers only its block.
		local := line.Text[0] <= ' ' && !strings.Contains(text, "@ts-nocheck") && !strings.Contains(text, "eslint")
		if local {
			continue
		}
		// Each look reads the whole file.
		looks++
		if looks > maxSuppressions {
			return append(findings, silencedAt(f.Path, line.Number, "more than %d different comments switch checks off", maxSuppressions))
		}
		if !suppressesFile(f, f.New.Facts(ctx), line.Number, text) {
			continue
		}
		findings = append(findings, silencedAt(f.Path, line.Number, "`%s` switches a check off for the whole file", text))
	}
	return findings
}

func suppressesFile(f *verify.File, facts *syntax.File, line int, text string) bool {
	code := string(f.New.Text)
	_, rest, _ := strings.Cut(code, text)
	bare := func(code string) string { return settings.Squeeze(strings.ReplaceAll(code, "/", "")) }
	if suppressionEnd().MatchString(rest) || f.Old != nil && strings.Contains(bare(string(f.Old.Text)), bare(text)) {
		return false
	}
	if project.HasGeneratedMark(f.New.Text) && (f.Old == nil || project.HasGeneratedMark(f.Old.Text)) {
		return false
	}
	if facts == nil {
		return true
	}
	if strings.Contains(text, "nolint") {
		return strings.HasPrefix(strings.TrimSpace(rest), "package ")
	}
	for n := range facts.Root.Walk() {
		if n.Is(syntax.String) && n.Line < line && line <= n.EndLine {
			return false
		}
	}
	return true
}
