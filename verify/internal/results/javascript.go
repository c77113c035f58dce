package results

import (
	"slices"
	"strings"
)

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
			run.Passed, repeating = run.Passed+count(line, "passed"), false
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
			run.Tests = append(run.Tests, Test{Runner: Jest, Unit: file, Name: strings.ReplaceAll(title, " › ", " > "), Status: scriptFailure(body), Sites: scriptSite(body)})
		case hasPrefix(text, "○ skipped ", "✎ todo "):
			if m := jestVerbose().FindStringSubmatch(text); m != nil {
				run.Tests = append(run.Tests, Test{Runner: Jest, Unit: file, Name: m[2], Status: Skipped})
			}
		}
	}
	return run
}

// scriptFailure reads an error and the lines after it.
func scriptFailure(body []string) Status {
	if slices.ContainsFunc(body[:min(len(body), 8)], func(line string) bool {
		return contains(line, "Received message:", "Error message:", "Actual message:") && wrappedLookup().MatchString(line)
	}) {
		return Crashed
	}
	return failure(firstText(body))
}

var stackFrame = pattern(`^\s+(?:at |❯ |\S.* \()(?:.*[ (])?(?:file://)?([^\s()]+\.[cm]?[jt]sx?):(\d+):\d+\)?(?: \{)?$`)

// scriptSite finds the innermost frame outside Node and the libraries.
func scriptSite(body []string) []Site {
	for _, line := range body {
		if m := stackFrame().FindStringSubmatch(line); m != nil && !strings.Contains(m[1], "node_modules/") {
			return []Site{{m[1], number(m[2])}}
		}
	}
	return nil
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
			run.Passed, started = run.Passed+count(line, "passed"), false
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
			for _, t := range sharing {
				t.Status = scriptFailure(lines[i:min(len(lines), i+8)])
				t.Sites = scriptSite(following(lines, i, func(l string) bool { return hasPrefix(l, " FAIL ", "⎯") }))
				run.Tests = append(run.Tests, t)
			}
			sharing = nil
		}
	}
	if run.Early = started; started {
		run.saw(Vitest)
	}
	return run
}

var (
	mochaTotal   = pattern(`^  (\d+) passing \(`)
	mochaPass    = pattern(`^ +[✔✓] (.*?)(?: \(\d+ms\))?$`)
	mochaFailure = pattern(`^  \d+\) (.*)`)
)

// readMocha names a pass by its title alone, and a failure with its suites.
func readMocha(lines []string) (run Run) {
	for i, line := range lines {
		if strings.Contains(line, " passing (") && mochaTotal().MatchString(line) {
			run.saw(Mocha)
			run.Passed += count(line, "passing")
		}
		if strings.Contains(line, " ✔ ") || strings.Contains(line, " ✓ ") {
			if m := mochaPass().FindStringSubmatch(line); m != nil {
				run.Tests = append(run.Tests, Test{Runner: Mocha, Name: m[1]})
			}
		}
		if !run.Known() || !mochaFailure().MatchString(line) {
			continue
		}
		// The title takes a line for each suite, and ends in a colon.
		title := []string{mochaFailure().FindStringSubmatch(line)[1]}
		body := following(lines, i, mochaFailure().MatchString)
		for len(body) > 0 && !strings.HasSuffix(title[len(title)-1], ":") {
			title, body = append(title, strings.TrimSpace(body[0])), body[1:]
		}
		run.Tests = append(run.Tests, Test{Runner: Mocha, Name: strings.TrimSuffix(strings.Join(title, " > "), ":"), Status: scriptFailure(body), Sites: scriptSite(body)})
	}
	return run
}
