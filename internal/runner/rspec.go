package runner

import (
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/shell"
)

// RSpec is rspec, with its progress or documentation format.
const RSpec ID = "RSpec"

func rspec() *Runner {
	return &Runner{
		ID: RSpec, sources: rubySources, settings: []Section{section("RSpec", `\.rspec(?:-local)?`, ``)},
		starts: programs("rspec"), listing: unchanged, explaining: unchanged, narrow: narrowRSpec, selection: selectsWithin,
		read: readRSpec, silent: silenceIsEarly, report: noReport, reports: inOutput, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		unit: noUnit, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: byPart, implicit: noneImplicit,
	}
}

const rubySources = ".rb .rake .jbuilder .ru"

var printable = pattern(`^[[:print:]]+$`)

func narrowRSpec(c *Command, f Focus, _ Run) {
	for _, title := range f.pick(printable(), func(t Test) string { return t.Name }) {
		c.extend("SPEC_OPTS", shell.Quote("--example="+title))
	}
	if f.FailFast {
		c.extend("SPEC_OPTS", "--fail-fast")
	}
}

var (
	rspecTotal   = pattern(`^(\d+) examples?, \d+ failures?`)
	rspecHeading = pattern(`^  \d+\) (.*)`)
	rspecFrame   = pattern(`^ +# (?:\./)?(\S+\.rb):(\d+)`)
	// An exception stands on a line of its own, and a failed expectation has no class.
	rspecError = pattern(`^ +([A-Z]\w*(::[A-Z]\w*)*):$`)
)

func readRSpec(lines []string) (run Run) {
	inFailures := false
	for i, line := range lines {
		switch {
		case line == "Failures:" || line == "Pending:" || hasPrefix(line, "Pending: ", "Finished in "):
			inFailures = line == "Failures:"
		case inFailures && rspecHeading().MatchString(line):
			body := following(lines, i, func(l string) bool { return rspecHeading().MatchString(l) || strings.HasPrefix(l, "Finished in ") })
			run.Tests = append(run.Tests, rspecFailure(rspecHeading().FindStringSubmatch(line)[1], body))
		case strings.Contains(line, " example") && rspecTotal().MatchString(line):
			run.saw(RSpec)
			failed, pending := count(line, "failure")+count(line, "failures"), count(line, "pending")
			run.Passed, run.Skipped = run.Passed+max(number(before(" ")(line))-failed-pending, 0), run.Skipped+pending
			run.Broken = run.Broken || strings.Contains(line, " outside of examples")
		}
	}
	return run
}

func rspecFailure(title string, body []string) Test {
	t := Test{Runner: RSpec, Name: title, Status: Asserted}
	for _, line := range body {
		if m := rspecError().FindStringSubmatch(line); m != nil && m[1] != "Diff" && t.Sites == nil {
			t.Status = max(Crashed, failure(m[1]))
		}
		if m := rspecFrame().FindStringSubmatch(line); m != nil && t.Sites == nil && !strings.Contains(m[1], "/gems/") {
			t.Sites = []Site{{m[1], number(m[2])}}
		}
	}
	t.Failure = describe(slices.DeleteFunc(slices.Clone(body), func(line string) bool { return strings.Contains(line, "Failure/Error:") }))
	return t
}
