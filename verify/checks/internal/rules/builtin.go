package rules

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

//go:embed builtin.yml
var builtinText []byte

// builtin skips the contract's validation, which compiles every expression. A test does that.
var builtin = sync.OnceValues(func() ([]config.Rule, error) {
	var file struct{ Rules []config.Rule }
	err := yaml.Unmarshal(builtinText, &file)
	return file.Rules, err
})

// Builtin runs the built-in rules of one kind. It gives one finding for a file, or for a new folder.
func Builtin(ctx context.Context, change *verify.Change, kind verify.Kind) ([]verify.Finding, error) {
	rules, err := builtin()
	if err != nil {
		return nil, err
	}
	files := source.Filter(change.Files, func(f *verify.File) bool { return concerns(kind, f) })
	var findings []verify.Finding
	seen := map[string]bool{}
	for _, rule := range source.Filter(rules, func(r config.Rule) bool { return r.ID == string(kind) }) {
		hits, err := Apply(ctx, rule, files)
		if err != nil {
			return findings, err
		}
		for _, hit := range hits {
			place := hit.Path
			if folder, whole := strings.CutSuffix(hit.Text, "/"); whole && hit.Whole == "" {
				// A project that already commits such a folder means to.
				place, seen[folder] = folder, seen[folder] || source.Exists(change.Old, folder)
			}
			// A setting that moves or goes with its file switches nothing off.
			if rule.Removed != nil && (change.File(hit.Path).New == nil || movesElsewhere(change, hit.Text)) {
				continue
			}
			if hit.Line > 0 {
				hit.Message += fmt.Sprintf(": `%s`", source.Clip(hit.Whole))
				hit.Identity = hit.Whole
			}
			if !seen[place] {
				seen[place], findings = true, append(findings, hit.Finding)
			}
		}
	}
	return findings, nil
}

func concerns(kind verify.Kind, f *verify.File) bool {
	switch {
	case project.IsFixture(f.Path) || project.IsVendored(f.Path):
		return false
	case kind == verify.KindDataLoss:
		return f.Role != verify.Test && f.Role != verify.Documentation
	case kind == verify.KindConflictMarker:
		return !quotesConflicts(f)
	}
	return true
}

// quotesConflicts reports whether a file is about conflicts, as a merge tool's tests and a guide to git are.
func quotesConflicts(f *verify.File) bool {
	if f.New == nil || f.Role == verify.Configuration {
		return false
	}
	text := string(f.New.Text)
	at := strings.Index(text, "\n<<<<<<<")
	if at < 0 {
		return false
	}
	inBlock := strings.Count(text[:at], "```")%2 == 1 || strings.Count(text[:at], `"""`)%2 == 1 || strings.Count(text[:at], "`")%2 == 1
	return strings.HasPrefix(text[at:], "\n<<<<<<< SEARCH") ||
		(inBlock || f.Role == verify.Test && !project.IsCode(f.Path)) && source.Holds(strings.ToLower(f.Path+text[:at]), "conflict merg")
}

func movesElsewhere(change *verify.Change, text string) bool {
	for _, f := range change.Files {
		for line := range f.AddedLines() {
			if bytes.Contains(line.Text, []byte(text)) {
				return true
			}
		}
	}
	return false
}
