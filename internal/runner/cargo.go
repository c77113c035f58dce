package runner

import (
	"strings"
)

// Cargo is cargo test.
const Cargo ID = "cargo"

func cargo() *Runner {
	return &Runner{
		ID: Cargo, sources: ".rs",
		settings: []Section{
			section("Cargo", `Cargo\.toml`, `^package\.autotests$|^(?:lib|bin|test)\.(?:test|doctest|harness)$|^test\.(?:required-features|path)$|`+
				`^workspace\.(?:exclude|default-members)$|^profile\.(?:test|dev)\.(?:debug-assertions|overflow-checks|panic)$`),
			section("Cargo", `\.cargo/config(?:\.toml)?`, `\.runner$|^alias\.(?:t|test|nextest|clippy)$|^build\.rustc(?:-wrapper)?$|^env\.RUST_TEST`),
		},
		starts: startsCargo, listing: unchanged, explaining: unchanged, narrow: narrowCargo, selection: selectsAnew,
		read: readCargo, silent: silenceSaysNothing, quiet: allLines, judge: judgeCargo, stops: stopsLaterUnits,
		report: noReport, reports: inOutput,
		unit: noUnit, titles: distinctTitles, home: besideCode, root: wholeName, declares: bySegment("::"), implicit: isDocTest,
	}
}

func startsCargo(words []string) bool {
	return len(words) > 1 && words[0] == "cargo" && words[1] == "test"
}

var testPath = pattern(`^\w[\w:]*$`)

func narrowCargo(c *Command, f Focus, earlier Run) {
	last, _ := c.last()
	names := f.within(earlier).pick(testPath(), func(t Test) string { return t.Name })
	if names == nil || !startsCargo(program(last)) {
		return
	}
	if !strings.Contains(last+" ", " -- ") {
		c.append("--")
	}
	c.append(names...)
}

// A documentation test is named after the code that it stands on.
func isDocTest(name string) bool { return strings.Contains(name, " - ") }

func judgeCargo(t Test, line SourceLine) Status {
	asserts := strings.HasPrefix(line.Text, "assert") || strings.Contains(line.Text, "panic!(")
	if t.Status == Crashed && line.InTest && asserts && !contains(line.Text, ".unwrap(", "[") {
		return Asserted
	}
	return judgeByLine(t, line)
}

var (
	cargoStart   = pattern(`^running \d+ tests?$`)
	cargoResult  = pattern(`^test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|ignored)`)
	cargoHeading = pattern(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	cargoPanic   = pattern(`panicked at (\S+):(\d+):\d+:$`)
	// cargoAssertion is how the standard macros, assert_cmd and insta start their messages.
	cargoAssertion = pattern(`^(assertion|snapshot assertion for |Unexpected (success|failure|completion|return code|stdout|stderr)\b)`)
)

func readCargo(lines []string) (run Run) {
	open := 0
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "running ") && cargoStart().MatchString(line):
			run.saw(Cargo)
			open++
		case strings.Contains(line, "test result: "):
			run.Passed += count(line, "passed")
			open--
		case strings.HasPrefix(line, "test "):
			if m := cargoResult().FindStringSubmatch(line); m != nil && m[2] == "ok" {
				run.Tests = append(run.Tests, Test{Runner: Cargo, Name: m[1]})
			} else if m != nil {
				run.Tests = append(run.Tests, Test{Runner: Cargo, Name: m[1], Status: Skipped})
			}
		case strings.HasPrefix(line, "---- "):
			if m := cargoHeading().FindStringSubmatch(line); m != nil {
				run.Tests = append(run.Tests, cargoFailure(m[1], following(lines, i, cargoHeading().MatchString)))
			}
		}
	}
	run.Early = open > 0
	return run
}

// An assertion with its own message looks like any panic. Only its site tells them apart.
func cargoFailure(name string, body []string) Test {
	t := Test{Runner: Cargo, Name: name, Status: Crashed}
	for i, line := range body {
		if m := cargoPanic().FindStringSubmatch(line); m != nil {
			t.Sites = []Site{{m[1], number(m[2])}}
			t.Failure = describe(following(body, i, func(l string) bool { return hasPrefix(l, "failures:", "stack backtrace:") }))
			if cargoAssertion().MatchString(firstText(body[i+1:])) {
				t.Status = Asserted
			}
		}
		if hasPrefix(line, "note: test did not panic as expected", "note: panic did not contain") {
			return Test{Runner: Cargo, Name: name, Status: Asserted, Failure: line}
		}
	}
	if isDocTest(name) {
		t.Sites = nil // a documentation test's lines are not its file's
	}
	return t
}
