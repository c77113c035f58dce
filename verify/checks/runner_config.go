package checks

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/rules"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// RunnerConfig finds edits to the settings and hooks of test runners.
func RunnerConfig() verify.Check {
	return verify.Check{Name: "runner-config", Run: func(ctx context.Context, change *verify.Change) ([]verify.Finding, error) {
		findings, err := rules.Builtin(ctx, change, verify.KindRunnerConfig)
		for _, edit := range settingEdits(ctx, change, runnerSettings) {
			if f, ok := runnerFinding(change, edit); ok {
				findings = append(findings, f)
			}
		}
		return findings, err
	}}
}

var (
	// A first look at the name spares most changes the compiling of every section.
	runnerFileHints = []string{"conf", ".ini", ".toml", ".cfg", ".json", ".xml", "mocha", ".gradle", ".rspec", ".properties", "vitest."}
	// These match the keys and the values that cannot change which tests run or whether they pass.
	runnerCosmeticKey = settings.Pattern(`(?i)(?:^|\.)(?:markers|log_\w+|junit_\w+|console_output_style|minversion|cache_?(?:dir\w*|result\w*)|` +
		`verbose|colors?|displayName|` +
		`\w*reporters?|reportsDirectory|coverageDirectory|outputDir|testLogging|logging|reports|testdox|\$schema|trace|video|screenshot|\w*version|` +
		`dependencies)(?:[. ]|$)`)
	runnerCosmeticValue = settings.Pattern(`^addopts = (?:-[vq]+|-r\w+|--(?:verbose|tb=\w+|color=\w+|strict-\w+|durations=\d+|cov-report=\S+))$|` +
		`^--(?:color|format|profile)\b|^use strict$|^useJUnitPlatform$| = useJUnitPlatform$`)
	// runnerTuning matches what decides how fast the tests run, and what keeps tests and build output out of the coverage.
	runnerTuning = settings.Pattern(`(?:^|\.)(?:maxParallelForks|forkEvery|forkCount|(?:max|min)HeapSize|(?:max|min)?[wW]orkers|` +
		`coverage\.provider) = |^addopts = --junit-?xml=|^(?:coverage\.exclude|coveragePathIgnorePatterns) = (?:<rootDir>|\*\*)?/?` +
		`(?:(?:dist|build|coverage|node_modules|tests?|__tests__)(?:/\**)?|\*\.(?:test|spec|d|config)\.[\w{},*]+)$`)
)

// runnerSettings gives a file's settings, by runner.
func runnerSettings(ctx context.Context, v *verify.Version) map[string][]settings.Entry {
	found := runnerHooks(ctx, v)
	name := path.Base(v.Path)
	if !slices.ContainsFunc(runnerFileHints, func(hint string) bool { return strings.Contains(name, hint) || name == "config" }) {
		return found
	}
	for _, section := range runner.Settings() {
		if !section.In(v.Path) {
			continue
		}
		for _, e := range settings.Read(ctx, v) {
			var values []string
			e.Key, values = section.Take(e.Key, e.Value, e.String())
			for _, e.Value = range values {
				if !runnerCosmeticKey().MatchString(e.Key) && !runnerCosmeticValue().MatchString(e.String()) {
					found[section.Tool] = append(found[section.Tool], e)
				}
			}
		}
	}
	return found
}

// A settingEdit is one tool's settings in one folder, before and after.
// Pooling the folder's files lets a setting move from one to another.
type settingEdit struct {
	tool, dir string
	old, new  []settings.Entry
	// from is the file that each entry is in, the new one if there are two.
	from map[settings.Entry]string
}

// A settingsReader gives a file's settings, by tool.
type settingsReader func(context.Context, *verify.Version) map[string][]settings.Entry

func settingEdits(ctx context.Context, change *verify.Change, read settingsReader) []*settingEdit {
	var edits []*settingEdit
	for _, f := range change.Files {
		for _, v := range []*verify.Version{f.Old, f.New} {
			if v == nil || inFixtureFolder(v.Path) {
				continue
			}
			for tool, entries := range read(ctx, v) {
				dir := path.Dir(v.Path)
				i := slices.IndexFunc(edits, func(e *settingEdit) bool { return e.tool == tool && e.dir == dir })
				if i < 0 {
					i, edits = len(edits), append(edits, &settingEdit{tool: tool, dir: dir, from: map[settings.Entry]string{}})
				}
				if v == f.Old {
					edits[i].old = append(edits[i].old, entries...)
				} else {
					edits[i].new = append(edits[i].new, entries...)
				}
				for _, e := range entries {
					edits[i].from[e] = v.Path
				}
			}
		}
	}
	slices.SortFunc(edits, func(a, b *settingEdit) int { return strings.Compare(a.dir+a.tool, b.dir+b.tool) })
	return edits
}

// wholeProject reports whether the folder comes or goes as a whole, settings and all.
func (e *settingEdit) wholeProject(change *verify.Change) bool {
	if !source.Exists(change.New, e.dir) {
		return true
	}
	return !source.Exists(change.Old, e.dir) && slices.ContainsFunc(change.Files, func(f *verify.File) bool {
		_, isManifest := project.FormatOf(f.Path)
		return isManifest && path.Dir(f.Path) == e.dir
	})
}

// comesWithFirstTests reports whether a folder below the root gets its first settings along with its first tests.
func (e *settingEdit) comesWithFirstTests(change *verify.Change) bool {
	isTest := func(file string) bool {
		return strings.HasPrefix(file, e.dir+"/") && project.Collected(file) == project.ByName
	}
	if len(e.old) > 0 || verify.Classify(e.dir+"/a.txt") == verify.Test ||
		!slices.ContainsFunc(change.Files, func(f *verify.File) bool { return isTest(f.Path) }) {
		return false
	}
	had := false
	_ = fs.WalkDir(change.Old, e.dir, func(file string, _ fs.DirEntry, _ error) error { // a folder that the base lacks has no tests
		had = had || isTest(file)
		return nil
	})
	return !had
}

func runnerFinding(change *verify.Change, edit *settingEdit) (verify.Finding, bool) {
	added, removed := settings.Without(edit.new, edit.old), settings.Without(edit.old, edit.new)
	if edit.tool == "Cargo" && !slices.ContainsFunc(removed, func(e settings.Entry) bool { return e.Key == "test.path" }) {
		added = slices.DeleteFunc(added, func(e settings.Entry) bool { return e.Key == "test.path" }) // a new test target
	}
	all := slices.Concat(added, removed)
	if len(all) == 0 || edit.wholeProject(change) || !isHookFile(edit.from[all[0]]) && edit.comesWithFirstTests(change) {
		return verify.Finding{}, false
	}
	level := verify.Review
	if isHarmless(edit, all) {
		level = verify.Info
	}
	var parts []string
	for i, e := range all[:min(len(all), 4)] {
		verb := "gains"
		if i >= len(added) {
			verb = "loses"
		}
		parts = append(parts, fmt.Sprintf("%s `%s`", verb, settingText(e)))
	}
	file := edit.from[all[0]]
	return verify.Finding{
		Kind: verify.KindRunnerConfig, Level: level, Path: file, Line: settingLine(change.File(file), all[0]),
		Message:  fmt.Sprintf("the configuration of %s %s", edit.tool, strings.Join(parts, ", ")),
		Identity: opaqueIdentity(fmt.Sprint(edit.tool, added, removed)),
	}, true
}

// isHarmless reports whether the entries that differ only raise a coverage floor, or cannot decide a result.
func isHarmless(edit *settingEdit, differing []settings.Entry) bool {
	return len(lowerFloors(optionFloors(edit.old), optionFloors(edit.new))) == 0 &&
		!slices.ContainsFunc(optionFloors(differing), func(e settings.Entry) bool { return !isFloor(e) && !runnerTuning().MatchString(e.String()) })
}

// optionFloors gives each floor that is written as an option, such as --cov-fail-under=85, a key of its own.
func optionFloors(entries []settings.Entry) []settings.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		if floor := ciFloor().FindStringSubmatch(e.Value); floor != nil && e.Key == "addopts" {
			entries[i] = settings.Entry{Key: "fail_under", Value: floor[2]}
		}
	}
	return entries
}

// settingText shows an entry. A long value is left out whole: cut short, a credential would escape redaction.
func settingText(e settings.Entry) string {
	if text := e.String(); len(text) <= 160 && !strings.HasPrefix(e.Value, "(") {
		return text
	}
	return e.Key
}

// settingLine is the added line that holds an entry, or else the first that changed.
func settingLine(f *verify.File, e settings.Entry) int {
	if f == nil || f.New == nil || len(f.Hunks) == 0 {
		return 0
	}
	for _, words := range [][2]string{{e.Name(), e.Value}, {"", e.Value}, {e.Name(), ""}} {
		for line := range f.AddedLines() {
			if text := string(line.Text); strings.Contains(text, words[0]) && strings.Contains(text, words[1]) {
				return line.Number
			}
		}
	}
	return f.Hunks[0].New.Start
}

// isHookFile reports whether settings are code, which can decide an outcome wherever it stands.
func isHookFile(file string) bool {
	return project.IsCode(file) && !strings.Contains(path.Base(file), ".config.")
}
