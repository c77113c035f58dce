package checks

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
)

var (
	checkerFile = settings.Pattern(`^(?:[tj]sconfig[\w.-]*\.json|\.eslint(?:rc.*|ignore)|eslint\.config\.\w+|biome\.jsonc?|\.?mypy\.ini|` +
		`pyrightconfig\.json|\.?ruff\.toml|\.flake8|\.?pylintrc|\.coveragerc|\.(?:nyc|c8)rc.*|\.?codecov\.ya?ml|\.golangci\.\w+|\.testcoverage\.yml|` +
		`\.?tarpaulin\.toml|\.rubocop\.yml|phpstan[\w.]*\.neon(?:\.dist)?|psalm\.xml(?:\.dist)?|next\.config\.\w+|sonar-project\.properties|` +
		`\.?gitleaks\.toml|\.pre-commit-config\.yaml|detekt\.yml)$`)
	checkerSharedFile = settings.Pattern(`^(?:pyproject\.toml|setup\.cfg|tox\.ini|package\.json|Cargo\.toml|pom\.xml|.*\.gradle(?:\.kts)?)$`)
	checkerSection    = settings.Pattern(`^(?:tool\.)?(?:mypy|pyright|ruff|flake8|pylint|coverage|nyc|c8|eslint(?:Config|Ignore)|` +
		`(?:workspace\.)?lints)\b|` +
		`(?i:jacoco|checkstyle|spotbugs|pmd|spotless|detekt|kover|\blint(?:Options)?\.)`)

	floorKey = settings.Pattern(`(?i)fail.under$|thresholds?\.|minimum$|coverage\..*target$|^(?:nyc\.|c8\.)?(?:lines|branches|functions|statements)$|` +
		`^parameters\.level$`)
	strictKey = settings.Pattern(`(?i)^(?:strict\w*|noImplicit\w+|noUnchecked\w+|noUnused\w+|checkJs|disallow_\w+|check_untyped_defs|warn_\w+|` +
		`check-coverage|fail(?:s)?On\w+|haltOnFailure|abortOnError|warningsAsErrors|enabled)$`)
	laxKey = settings.Pattern(`(?i)^(?:ignore.errors|noCheck|skip|(?:is)?ignoreFailures|informational|ignoreBuildErrors|ignoreDuringBuilds|exit.zero|` +
		`DisabledByDefault)$`)
	ignoreKey = settings.Pattern(`(?i)(?:^|\.)(?:(?:extend.)?(?:ignores?|exclude[sd]?|per.file.ignores)|omit|disable(?:_error_code)?|eslintIgnore|` +
		`ignore(?:Patterns|Errors|.paths)|exclude(?:Paths|.dirs|.files)|skip.(?:dirs|files)|exclusions(?:\.paths|$)|allowlists?\.(?:paths|regexes|` +
		`commits))` +
		`(?:\.|$)|^$`)
	selectKey = settings.Pattern(`(?:^|\.)(?:(?:extend-)?select|linters\.enable)$`)
	// notSource matches what projects leave out of their checks as a matter of course.
	notSource = settings.Pattern(`(?i)(?:^|[^a-z])(?:node_modules|dist|build|out|target|vendor|venv|coverage|generated|gen|migrations|fixtures|` +
		`testdata|` +
		`tmp|cache|git|next|min|pb2?|tests?|docs|lock|snap|snapshots|cassettes|svg|md)(?:[^a-z]|$)`)
)

func checkerSettings(ctx context.Context, v *verify.Version) map[string][]settings.Entry {
	var entries []settings.Entry
	switch name := path.Base(v.Path); {
	case isPlainSource(name):
	case checkerFile().MatchString(name):
		entries = settings.Read(ctx, v)
		if !strings.HasSuffix(name, "ignore") {
			entries = slices.DeleteFunc(entries, func(e settings.Entry) bool { return e.Key == "" })
		}
	case checkerSharedFile().MatchString(name):
		entries = slices.DeleteFunc(settings.Read(ctx, v), func(e settings.Entry) bool {
			return !checkerSection().MatchString(e.Key) || strings.Contains(e.Key, "ependencies.")
		})
	case strings.HasPrefix(name, "jest.config") || strings.HasPrefix(name, "vite"):
		entries = slices.DeleteFunc(settings.Read(ctx, v), func(e settings.Entry) bool { return !isFloor(e) })
	}
	if len(entries) == 0 {
		return nil
	}
	return map[string][]settings.Entry{"": entries}
}

func floorValue(e settings.Entry) (float64, bool) {
	value, err := strconv.ParseFloat(strings.NewReplacer("%", "", "max", "10", " .toBigDecimal", "").Replace(e.Value), 64)
	return value, err == nil
}

func isFloor(e settings.Entry) bool {
	_, numeric := floorValue(e)
	return numeric && floorKey().MatchString(e.Key)
}

// lowerFloors returns the old floors that no new one is as high as.
func lowerFloors(before, after []settings.Entry) []settings.Entry {
	added := settings.Without(after, before)
	return slices.DeleteFunc(settings.Without(before, after), func(old settings.Entry) bool {
		was, _ := floorValue(old)
		return !isFloor(old) || was == 0 || slices.ContainsFunc(added, func(e settings.Entry) bool {
			is, ok := floorValue(e)
			return ok && e.Name() == old.Name() && is >= was
		})
	})
}

func silencedSettings(ctx context.Context, change *verify.Change) (findings []verify.Finding) {
	for _, edit := range settingEdits(ctx, change, checkerSettings) {
		if edit.wholeProject(change) {
			continue
		}
		findings = append(findings, silencedBy(change, edit)...)
	}
	return findings
}

func silencedBy(change *verify.Change, edit *settingEdit) (findings []verify.Finding) {
	reported := map[string]bool{}
	report := func(e settings.Entry, format string) {
		if file := edit.from[e]; !reported[file+e.Key] && len(reported) < maxSuppressions {
			reported[file+e.Key] = true
			findings = append(findings, silencedAt(file, settingLine(change.File(file), e), format, settingText(e)))
		}
	}
	for _, e := range lowerFloors(edit.old, edit.new) {
		report(e, "the floor `%s` is lowered or removed")
	}
	added, removed := settingsNotIn(edit.new, edit.old), settingsNotIn(edit.old, edit.new)
	for _, e := range added {
		// Adopting a tool, with whatever exceptions, switches nothing off.
		adopted := len(edit.old) == 0 && edit.dir == "." && !strings.HasSuffix(edit.from[e], "ignore")
		onlyWarns := strings.HasPrefix(e.Value, "warn") && slices.ContainsFunc(removed, func(old settings.Entry) bool {
			return old.Key == e.Key && naming.Among(old.Value, "error deny forbid")
		})
		if onlyWarns || laxKey().MatchString(e.Name()) && strings.EqualFold(e.Value, "true") || !adopted && switchesOff(change, edit.dir, e) {
			report(e, "`%s` switches a check off")
		}
	}
	for _, e := range removed {
		if isMissed(e, added) {
			report(e, "`%s` is removed, which switches a check off")
		}
	}
	return findings
}

// isMissed reports whether a removed setting switched a check on, and no added one does.
func isMissed(e settings.Entry, added []settings.Entry) bool {
	selects := selectKey().MatchString(e.Key)
	if !selects && (!strictKey().MatchString(e.Name()) || !strings.EqualFold(e.Value, "true")) {
		return false
	}
	return !slices.ContainsFunc(added, func(a settings.Entry) bool {
		return a.Key == e.Key && !selects || a.Name() == "extends" || a.Name() == "strict" && a.Value == "true" ||
			(a.Value == "ALL" || strings.HasPrefix(e.Value, a.Value)) && selectKey().MatchString(a.Key)
	})
}

// settingsNotIn compares by the last part of each key, which survives a move to another format.
func settingsNotIn(entries, others []settings.Entry) []settings.Entry {
	moved := map[settings.Entry]bool{}
	for _, e := range settings.Without(others, entries) {
		moved[settings.Entry{Key: e.Name(), Value: strings.ToLower(e.Value)}] = true
	}
	return slices.DeleteFunc(settings.Without(entries, others), func(e settings.Entry) bool {
		return moved[settings.Entry{Key: e.Name(), Value: strings.ToLower(e.Value)}]
	})
}

func switchesOff(change *verify.Change, dir string, e settings.Entry) bool {
	value := strings.ToLower(e.Value)
	switch {
	case strictKey().MatchString(e.Name()):
		return value == "false"
	case value == "off" || value == "allow" || value == "0" && (strings.Contains(e.Key, "rules.") || e.Name() == "issues-exit-code"):
		return true
	case !ignoreKey().MatchString(e.Key) || strings.HasPrefix(value, "!") || value == "false":
		return false
	}
	// A source file stays one in any folder.
	file := path.Join(dir, e.Value)
	_, err := fs.Stat(change.Old, file)
	return !notSource().MatchString(e.Value) || err == nil && path.Ext(file) != "" && verify.Classify(file) == verify.Production
}
