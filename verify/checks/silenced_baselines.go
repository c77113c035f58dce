package checks

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

const (
	baselineTools = "phpstan psalm mypy pyright basedpyright detekt ktlint lint eslint swiftlint pylint ruff bandit tsc spotbugs checkstyle pmd phpmd"
	baselineNames = ".rubocop_todo.yml .standard_todo.yml eslint-suppressions.json .betterer.results package_todo.yml baseline.neon"
	gitHooks      = "pre-commit pre-push commit-msg pre-merge-commit pre-receive pre-rebase pre-applypatch update"
)

var (
	baselineCount = settings.Pattern(`^\W*(?:count|Max|# Offense count)\W+(\d+)`)
	// baselineEntry matches the line that says which error is excused.
	baselineEntry = settings.Pattern(`^\W*(?:\w*[mM]essage|code|ID|id|error|issue_text)\b|^\s*- ['"\w]|^\S+:\d+.*: error|^\s*"[^"]+": *[{\[]`)
	digitRuns     = settings.Pattern(`\d+`)
)

// isBaseline reports whether a file lists the errors that a tool is to overlook.
func isBaseline(file string) bool {
	name := path.Base(file)
	if !strings.Contains(strings.ToLower(file), "baseline") {
		return naming.Among(name, baselineNames)
	}
	return naming.Among(name, baselineNames) || source.HasWord(file, baselineTools) && verify.Classify(file) != verify.Test &&
		(!project.IsCode(file) || path.Ext(file) == ".php") && path.Ext(file) != ".md"
}

// grownBaselines reports each baseline that excuses an error which it did not.
func grownBaselines(change *verify.Change) (findings []verify.Finding) {
	for _, f := range change.Files {
		if f.New == nil || !isBaseline(f.Path) || project.IsFixture(f.Path) || f.Old == nil && adoptsTool(change, f) {
			continue
		}
		added, more := baselineEntries(f.AddedLines())
		removed, fewer := baselineEntries(f.RemovedLines())
		key := func(line verify.Line) string {
			return strings.TrimSpace(digitRuns().ReplaceAllString(string(line.Text), ""))
		}
		fresh := source.Surplus(added, removed, key, func(verify.Line) bool { return true })
		switch {
		case len(fresh) > 0 && len(added) >= len(removed):
			findings = append(findings, silencedAt(f.Path, fresh[0].Number, "the baseline excuses a new error: `%s`", source.Clip(string(fresh[0].Text))))
		case more > fewer:
			findings = append(findings, silencedAt(f.Path, max(f.Hunks[0].New.Start, 1), "the baseline's counts rise by %d", more-fewer))
		}
	}
	return findings
}

func baselineEntries(lines iter.Seq[verify.Line]) (entries []verify.Line, count int) {
	for line := range lines {
		if number := baselineCount().FindSubmatch(line.Text); number != nil {
			n, _ := strconv.Atoi(string(number[1])) // too many digits give the largest number
			count += n
		} else if baselineEntry().Match(line.Text) {
			entries = append(entries, line)
		}
	}
	return entries, count
}

// adoptsTool reports whether a new baseline comes with its tool's first settings, and so switches nothing off.
func adoptsTool(change *verify.Change, baseline *verify.File) bool {
	return slices.ContainsFunc(change.Files, func(f *verify.File) bool {
		return f != baseline && f.Status == verify.Added && slices.ContainsFunc(naming.Words(path.Base(f.Path)), func(word string) bool {
			return naming.Among(word, baselineTools+" rubocop") && strings.Contains(baseline.Path, word)
		})
	})
}

// disabledHooks reports the git hooks that git will no longer run, or that leave before their first check.
func disabledHooks(change *verify.Change) (findings []verify.Finding) {
	const ownerMayRun = 0o100
	for _, f := range change.Files {
		if f.Old == nil || !isGitHook(f.Old.Path) {
			continue
		}
		switch {
		case f.New == nil && !replacesHooks(change):
			findings = append(findings, silencedAt(f.Path, 0, "the git hook is deleted"))
		case f.New == nil:
		case path.Base(f.Path) != path.Base(f.Old.Path) && !isGitHook(f.Path):
			findings = append(findings, silencedAt(f.Path, 0, "the git hook %s has a name that git does not run", f.Old.Path))
		// Husky starts its hooks through a shell, unless they are the old kind with an interpreter line.
		case f.Old.Mode&ownerMayRun != 0 && f.New.Mode&ownerMayRun == 0 && f.New.Mode.IsRegular() &&
			(!project.Under(f.Path, ".husky") || strings.HasPrefix(string(f.New.Text), "#!")):
			findings = append(findings, silencedAt(f.Path, 0, "the git hook is no longer executable, so git does not run it"))
		}
	}
	return findings
}

func isGitHook(file string) bool {
	folder := path.Base(path.Dir(file))
	return naming.Among(path.Base(file), gitHooks) && (folder == ".husky" || strings.HasSuffix(folder, "hooks")) && !project.IsFixture(file)
}

// replacesHooks reports whether the change brings other hooks, or another tool to run them.
func replacesHooks(change *verify.Change) bool {
	return slices.ContainsFunc(change.Files, func(f *verify.File) bool {
		return f.New != nil && (isGitHook(f.Path) || source.Holds(path.Base(f.Path), "lefthook pre-commit-config overcommit captainhook prek"))
	})
}
