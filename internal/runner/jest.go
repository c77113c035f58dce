package runner

import (
	"strings"
)

// Jest is jest.
const Jest ID = "jest"

func jest() *Runner {
	return &Runner{
		ID: Jest, sources: scriptSources,
		settings: []Section{
			section("jest", `jest[\w.-]*\.config[\w.-]*\.(?:[cm]?[jt]s|json)|jest-e2e\.json`, ``),
			section("jest", `package\.json`, `^jest(?:\.|$)`),
		},
		starts: programs("jest"), listing: unchanged, explaining: unchanged, narrow: byFiles(Jest), selection: selectsWithin,
		read: readJest, silent: silenceIsEarly, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: countedFile, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: byFileAndTitle, implicit: noneImplicit,
	}
}

var (
	jestFile    = pattern(`^ ?(PASS|FAIL) +(?:\S+ +)??(\S+\.[cm]?[jt]sx?)( \(.*\))?$`)
	jestVerbose = pattern(`^(✓|✕|○ skipped|✎ todo) (.*?)( \(\d+ m?s\))?$`)
)

// jest lists each test for a single file only, so its passes are left to the count.
func readJest(lines []string) (run Run) {
	var file string
	var repeating bool
	for i, line := range lines {
		text := strings.TrimSpace(line)
		switch title, isFailure := strings.CutPrefix(line, "  ● "); {
		case strings.HasPrefix(line, "Tests: ") && strings.HasSuffix(line, " total"), strings.HasPrefix(line, "No tests found, exiting"):
			run.saw(Jest)
			run.Passed, run.Skipped, repeating = run.Passed+count(line, "passed"), run.Skipped+count(line, "skipped"), false
		case repeating || line == "Summary of all failing tests":
			repeating = true
		case hasPrefix(text, "PASS ", "FAIL "):
			if m := jestFile().FindStringSubmatch(line); m != nil {
				file, run.Files = m[2], append(run.Files, m[2])
			}
		case title == "Test suite failed to run":
			run.Broken = true
		case isFailure && title != "Console":
			body := following(lines, i, func(l string) bool { return strings.HasPrefix(l, "  ● ") })
			run.Tests = append(run.Tests, Test{Runner: Jest, Unit: file, Name: strings.ReplaceAll(title, " › ", " > ")}.scriptFailed(body))
		case hasPrefix(text, "○ skipped ", "✎ todo "):
			if m := jestVerbose().FindStringSubmatch(text); m != nil {
				run.Tests = append(run.Tests, Test{Runner: Jest, Unit: file, Name: m[2], Status: Skipped})
			}
		}
	}
	return run
}
