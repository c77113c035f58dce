package runner

import (
	"slices"
	"strings"
)

// Minitest is minitest, by itself, through Rake or as rails test.
const Minitest ID = "minitest"

func minitest() *Runner {
	return &Runner{
		ID: Minitest, sources: rubySources, settings: []Section{},
		starts: startsRailsTest, listing: unchanged, explaining: unchanged, narrow: narrowMinitest, selection: selectsWithin,
		read: readMinitest, silent: silenceIsEarly, report: noReport, reports: inOutput, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: declaresMinitest, implicit: noneImplicit,
	}
}

func startsRailsTest(words []string) bool {
	return len(words) > 1 && words[0] == "rails" && words[1] == "test"
}

// Rails makes the method test_adds_up of the title "adds up".
func declaresMinitest(t Title, test Test) bool {
	plain := func(name string) string { return strings.ReplaceAll(name, " ", "_") }
	return !t.Vague() && (strings.HasSuffix(plain(test.Name), plain(t.name)) || !t.whole && strings.Contains(plain(test.Name), plain(t.name)))
}

var nonLetters = pattern(`[\W_]+`)

func narrowMinitest(c *Command, f Focus, _ Run) {
	names := f.pick(plainTitle(), func(t Test) string { return nonLetters().ReplaceAllString(t.Name, ".+") })
	if names == nil {
		return
	}
	option := "--name='/" + strings.Join(names, "|") + "/'"
	last, _ := c.last()
	if words := program(last); startsRailsTest(words) || words[0] == "ruby" && strings.HasSuffix(last, ".rb") || strings.HasSuffix(words[0], ".rb") {
		c.append(option)
	} else {
		c.extend("TESTOPTS", option)
	}
}

var (
	minitestTotal   = pattern(`^(\d+) (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips`)
	minitestHeading = pattern(`^ *(?:\d+\) )?(Failure|Error):$`)
	minitestName    = pattern(`^(.+?)#(test_.*?)(?: \[(\S+):(\d+)\])?:$`)
	minitestFrame   = pattern(`^ +(\S+\.rb):(\d+):in `)
)

func readMinitest(lines []string) (run Run) {
	ends := func(line string) bool {
		return minitestHeading().MatchString(line) || minitestTotal().MatchString(line) || hasPrefix(line, "bin/rails test ", "rails test ", "Finished in ")
	}
	for i, line := range lines {
		switch {
		case strings.Contains(line, " assertions, ") && minitestTotal().MatchString(line):
			run.saw(Minitest)
			others := count(line, "failures") + count(line, "errors") + count(line, "skips")
			run.Passed, run.Skipped = run.Passed+max(number(before(" ")(line))-others, 0), run.Skipped+count(line, "skips")
		case (strings.HasSuffix(line, "Failure:") || strings.HasSuffix(line, "Error:")) && minitestHeading().MatchString(line):
			t, ok := minitestFailure(strings.HasSuffix(line, "Error:"), following(lines, i, ends))
			if ok && !slices.ContainsFunc(run.Tests, func(other Test) bool { return other.ID() == t.ID() }) {
				run.Tests = append(run.Tests, t)
			}
		}
	}
	return run
}

func minitestFailure(crashed bool, body []string) (Test, bool) {
	m := minitestName().FindStringSubmatch(firstText(body))
	if m == nil {
		return Test{}, false
	}
	t := Test{Runner: Minitest, Unit: m[1], Name: m[2], Status: Asserted, Failure: describe(body[1:])}
	if m[3] != "" {
		t.Sites = []Site{{m[3], number(m[4])}}
	}
	if crashed {
		t.Status = max(Crashed, failure(t.Failure))
	}
	for _, line := range body {
		if frame := minitestFrame().FindStringSubmatch(line); frame != nil && t.Sites == nil && !strings.Contains(frame[1], "/gems/") {
			t.Sites = []Site{{frame[1], number(frame[2])}}
		}
	}
	return t, true
}
