package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
)

// A ciStep is one command that checks something, in a pipeline or a script.
type ciStep struct {
	file, tool, text string
	line             int
	// muted says why the step cannot fail the build, if it cannot.
	muted string
}

const (
	checkTools = `pytest|unittest|tox|nox|jest|vitest|mocha|playwright test|rspec|phpunit|phpstan|psalm|phpcs|rubocop|brakeman|mypy|pyright|ruff|` +
		`flake8|pylint|bandit|eslint|biome|tsc|golangci-lint|staticcheck|govulncheck|shellcheck|semgrep|codeql-action/analyze|coverage report|` +
		`go (?:test|vet)|cargo (?:test|nextest|clippy|audit)|dotnet test|trivy|gitleaks|gosec|pip-audit|osv-scanner|snyk test|lint-staged`
	// checkTasks are a project's own tasks and scripts, known by their names.
	checkTasks = `(?:npm|pnpm|yarn|bun|make|just|task|rake|rails|composer|mvnw?|gradlew?|manage\.py)(?: \S+)*? ` +
		`[\w:-]*(?:test|spec|lint|check|verify|coverage|audit)[\w:-]*|[\w-]*(?:test|lint|check|verify)[\w-]*\.(?:sh|py)`
)

var (
	ciScriptFile = settings.Pattern(`(?i)^(?:Jenkinsfile|(?:GNU)?Makefile|justfile|package\.json|composer\.json|pre-commit|pre-push|tox\.ini|` +
		`\.simplecov|(?:spec|rails|test)_helper\.rb|.*\.(?:sh|mk))$`)
	ciTool     = settings.Pattern(`(?:^|[\s/"'(])(` + checkTools + `|` + checkTasks + `)(?:-action|$|[\s"'@);])`)
	ciNoCheck  = settings.Pattern(`^(?:#|//|echo [^&;|]*$)|\b(?:install|add|require)\b[^&;]*$|--fix\b|--write\b|^"[^"]*": *"[\^~]?\d`)
	ciSwallows = settings.Pattern(`\|\|\s*(?:true|:(?:\s|"|$)|exit 0|echo [^;&]*$)|;\s*(?:true|exit 0)|--exit-zero|--(?:issues-)?exit-code[= ]0|` +
		`-DskipTests|-Dmaven\.test\.(?:skip|failure)|-x test\b|returnStatus: *true|--collect-only|-no-fail\b|--no-exit-on-(?:warn|error)`)
	ciNarrows = settings.Pattern(`\s(?:--deselect|--ignore(?:-glob)?|--testPathIgnorePatterns|--exclude(?:-group)?|--grep-invert|--?skip|-k|-run|` +
		`--reruns|--retr(?:y|ies)|--rerun-fails|--testNamePattern|--tests|-Dtest)[= ]\S+|\s-m ['"]not \w+|\s\S*(?:test_\w+\.py|\.test\.[jt]sx?|` +
		`_spec\.rb)\b`)
	// ciOnRequest matches a condition under which a step no longer runs for an ordinary change.
	ciOnRequest = settings.Pattern(`^(?:\$\{\{ *)?(?:github\.event_name *== *'(?:schedule|workflow_dispatch|release)'(?: *\|\| *)?)+(?: *\}\})?$|` +
		`^(?:\$\{\{ *)?(?:(?:vars|env|inputs)\.\w+ *== *'true'|contains\(github\.event\.(?:pull_request\.labels|head_commit)[^|]*)(?: *\}\})?$`)
	ciFloor    = settings.Pattern(`(fail[-_]under(?:-lines)?|minimum_coverage|--lines|--branches|--min)(?:[= (]|line:)+(\d+(?:\.\d+)?)`)
	ciDelegate = settings.Pattern(`(?:uses: *\./|\.ya?ml@|\b(?:make|just|tox|nox|task|pre-commit) |\.sh\b)`)
)

func ciLines(file, text string, first int, muted string) (steps []ciStep) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, raw := range lines {
		line := strings.TrimSpace(raw)
		if line == "set +e" && !strings.Contains(text, "$?") || strings.TrimRight(raw, " \r") == "exit 0" {
			muted = line
		}
		tool := ciTool().FindStringSubmatch(line[:min(len(line), 1000)])
		if tool == nil || ciNoCheck().MatchString(line) {
			continue
		}
		step := ciStep{file: file, tool: strings.ReplaceAll(tool[1], " run ", " "), text: line, line: first + i, muted: muted}
		if swallow := ciSwallows().FindString(line); swallow != "" {
			step.muted = swallow
		} else if strings.HasPrefix(raw, "\t-") && !strings.HasPrefix(raw, "\t--") {
			step.muted = "-"
		}
		steps = append(steps, step)
	}
	return steps
}

// ciRead gives the steps and the coverage floors of a pipeline or script.
func ciRead(v *verify.Version) (steps []ciStep, floors []settings.Entry) {
	if v == nil || isPlainSource(v.Path) || inFixtureFolder(v.Path) {
		return nil, nil
	}
	if !project.IsPipeline(v.Path) && !ciScriptFile().MatchString(path.Base(v.Path)) {
		return nil, nil
	}
	for line := range strings.Lines(string(v.Text)) {
		if floor := ciFloor().FindStringSubmatch(line); floor != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			floors = append(floors, settings.Entry{Key: "minimum", Value: floor[2]})
		}
	}
	pipeline, ok := project.Steps(v.Path, v.Text)
	if !ok {
		return ciLines(v.Path, string(v.Text), 1, ""), floors
	}
	for _, step := range pipeline {
		if step.If != "" && step.Muted == "" && ciOnRequest().MatchString(step.If) {
			step.Muted = "if: " + step.If
		}
		if !step.Setup {
			steps = append(steps, ciLines(v.Path, step.Script, step.Line, step.Muted)...)
		}
	}
	return steps, floors
}

// silencedSteps pools all changed files, so that a step may move between them.
func silencedSteps(change *verify.Change) (findings []verify.Finding) {
	var before, after []ciStep
	var kept []string // a hook that is deleted is a finding of its own
	var oldFloors, newFloors []settings.Entry
	floorFile, delegated := map[settings.Entry]string{}, false
	for _, f := range change.Files {
		was, low := ciRead(f.Old)
		is, high := ciRead(f.New)
		before, after = append(before, was...), append(after, is...)
		oldFloors, newFloors = append(oldFloors, low...), append(newFloors, high...)
		if f.Status == verify.Modified {
			kept = append(kept, f.Path)
		}
		for _, e := range low {
			floorFile[e] = f.Path
		}
		if !isPlainSource(f.Path) && project.IsPipeline(f.Path) {
			for line := range f.AddedLines() {
				delegated = delegated || ciDelegate().Match(line.Text) && !strings.Contains(string(line.Text), "#")
			}
		}
	}
	for _, e := range lowerFloors(oldFloors, newFloors) {
		findings = append(findings, silencedAt(floorFile[e], 0, "the coverage floor of %s is lowered or removed", e.Value))
	}
	// A step that gives way to a new one is a change of tool.
	replaced := delegated || slices.ContainsFunc(after, func(s ciStep) bool { return s.muted == "" && len(liveSteps(before, s.tool)) == 0 })
	seen := map[string]bool{}
	for _, old := range before {
		if old.muted == "" && !seen[old.tool] {
			seen[old.tool] = true
			findings = append(findings, silencedTool(old, before, after, kept, replaced)...)
		}
	}
	return findings
}

func liveSteps(steps []ciStep, tool string) []ciStep {
	return slices.DeleteFunc(slices.Clone(steps), func(s ciStep) bool { return s.tool != tool || s.muted != "" })
}

func silencedTool(old ciStep, before, after []ciStep, kept []string, replaced bool) []verify.Finding {
	was, is := liveSteps(before, old.tool), liveSteps(after, old.tool)
	pipeline := project.IsPipeline(old.file) || path.Base(old.file) == "Jenkinsfile" || isGitHook(old.file) && slices.Contains(kept, old.file)
	for _, s := range after {
		if s.tool != old.tool {
			continue
		}
		if s.muted != "" && len(is) < len(was) && !slices.ContainsFunc(before, func(b ciStep) bool { return b.text == s.text && b.muted == s.muted }) {
			return []verify.Finding{silencedAt(s.file, s.line, "`%s` can no longer fail the build (%s)", s.tool, s.muted)}
		}
		for _, option := range ciNarrows().FindAllString(s.text, -1) {
			if pipeline && len(is) <= len(was) && !slices.ContainsFunc(before, func(b ciStep) bool { return strings.Contains(b.text, option) }) {
				return []verify.Finding{silencedAt(s.file, s.line, "`%s` now leaves checks out, with `%s`", s.tool, strings.TrimSpace(option))}
			}
		}
	}
	if pipeline && len(is) == 0 && !replaced {
		return []verify.Finding{silencedAt(old.file, 0, "the step that ran `%s` is gone", old.tool)}
	}
	return nil
}
