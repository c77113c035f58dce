package runner

import (
	"slices"
	"strings"
)

// Vitest is vitest.
const Vitest ID = "vitest"

func vitest() *Runner {
	return &Runner{
		ID: Vitest, sources: scriptSources,
		settings: []Section{
			section("vitest", `vite(?:st)?[\w.-]*\.config[\w.-]*\.[cm]?[jt]s`, `^test(?:\.|$)`),
			section("vitest", `vitest\.(?:workspace|projects)\.\w+`, ``),
			section("vitest", `vitest[\w.-]*\.config[\w.-]*\.[cm]?[jt]s`, `^$|^resolve\.alias`),
		},
		starts: programs("vitest"), listing: unchanged, explaining: unchanged, narrow: byFiles(Vitest), selection: selectsWithin,
		read: readVitest, silent: silenceIsEarly, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: countedFile, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: byFileAndTitle, implicit: noneImplicit,
	}
}

var (
	vitestFile    = pattern(`^ [✓❯×] +(?:\|.*?\| +|\S+  )?(\S+\.[cm]?[jt]sx?) +(\(\d+ tests?|> )`)
	vitestFailure = pattern(`^ FAIL +(?:\|.*?\| +|\S+  )?(\S+)(?: > (.*)| \[.*)$`)
)

func readVitest(lines []string) (run Run) {
	var started bool
	var sharing []Test // tests with one error are listed together above it
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, " RUN  v"):
			started = true
		case strings.HasPrefix(line, "      Tests  "), strings.HasPrefix(line, "No test files found, exiting"):
			run.saw(Vitest)
			run.Passed, run.Skipped, started = run.Passed+count(line, "passed"), run.Skipped+count(line, "skipped"), false
		case strings.HasPrefix(line, "     Errors  "):
			run.Broken = true
		case hasPrefix(line, " ✓ ", " ❯ ", " × "):
			if m := vitestFile().FindStringSubmatch(line); m != nil && !slices.Contains(run.Files, m[1]) {
				run.Files = append(run.Files, m[1])
			}
		case strings.HasPrefix(line, " FAIL "):
			if m := vitestFailure().FindStringSubmatch(line); m != nil && m[2] == "" {
				run.Broken = true
			} else if m != nil {
				sharing = append(sharing, Test{Runner: Vitest, Unit: m[1], Name: m[2]})
			}
		case len(sharing) > 0:
			body := following(lines, i-1, func(l string) bool { return hasPrefix(l, " FAIL ", "⎯") })
			for _, t := range sharing {
				run.Tests = append(run.Tests, t.scriptFailed(body))
			}
			sharing = nil
		}
	}
	run.Early = started
	if started {
		run.saw(Vitest)
	}
	return run
}
