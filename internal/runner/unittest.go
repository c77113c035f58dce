package runner

import (
	"slices"
	"strings"
)

// Unittest is Python's own runner, and Django's, which builds on it.
const Unittest ID = "unittest"

func unittest() *Runner {
	return &Runner{
		ID: Unittest, sources: ".py", settings: []Section{},
		starts: startsUnittest, listing: unchanged, explaining: unchanged, narrow: narrowUnittest, selection: selectsWithin,
		read: readUnittest, silent: silenceIsEarly, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: wholeName, declares: bySegment("::"), implicit: noneImplicit,
	}
}

func startsUnittest(words []string) bool {
	return words[0] == "unittest" || programs("manage.py django-admin django")(words) && len(words) > 1 && words[1] == "test"
}

func narrowUnittest(c *Command, f Focus, _ Run) {
	last, _ := c.last()
	// By custom, runtests.py hands its options on.
	if words := program(last); !startsUnittest(words) && words[0] != "runtests.py" || slices.Contains(words, "-k") {
		return
	}
	for _, name := range f.pick(plainName(), func(t Test) string { return t.Name }) {
		c.append("-k", "'*."+name+"'")
	}
	if f.FailFast {
		c.append("--failfast")
	}
}

var (
	unittestTotal   = pattern(`^Ran (\d+) tests? in \d`)
	unittestOthers  = pattern(`(?:failures|errors|skipped)=(\d+)`)
	unittestFailure = pattern(`^(FAIL|ERROR): (\w+) \(([\w.]+)\)`)
	unittestVerbose = pattern(`^(\w+) \(([\w.]+)\) \.\.\. (ok$|skipped|expected failure)`)
	pythonFrame     = pattern(`^  File "(.+)", line (\d+)`)
)

func readUnittest(lines []string) (run Run) {
	add := func(name, class string, status Status, traceback []string) {
		run.Tests = append(run.Tests, Test{
			Runner: Unittest, Unit: strings.TrimSuffix(class, "."+name), Name: name, Status: status,
			Failure: pythonError(traceback), Sites: lastFrame(traceback),
		})
	}
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "Ran "):
			if m := unittestTotal().FindStringSubmatch(line); m != nil {
				run.saw(Unittest)
				passed := number(m[1])
				for _, other := range unittestOthers().FindAllStringSubmatch(firstText(lines[i+1:]), -1) {
					passed -= number(other[1])
				}
				run.Passed += max(passed, 0)
				_, skipped, _ := strings.Cut(strings.TrimRight(firstText(lines[i+1:]), ")"), "skipped=")
				run.Skipped += number(before(",")(skipped))
				// A class that skips itself counts as skipped, but not as run.
				run.Uncounted = run.Uncounted || passed < 0 && number(m[1]) > 0
			}
		case hasPrefix(line, "FAIL: ", "ERROR: "):
			traceback := following(lines, i, func(l string) bool { return hasPrefix(l, "=====", "Ran ") })
			switch m := unittestFailure().FindStringSubmatch(line); {
			case strings.Contains(line, "(unittest.loader._FailedTest"):
				run.Broken = true
			case m == nil:
			case m[1] == "FAIL":
				add(m[2], m[3], Asserted, traceback)
			default:
				add(m[2], m[3], Crashed, traceback)
			}
		case strings.Contains(line, " ... "):
			// A docstring takes a line of its own, below the name.
			if i > 0 && !unittestVerbose().MatchString(line) {
				line = lines[i-1] + line[strings.LastIndex(line, " ... "):]
			}
			if m := unittestVerbose().FindStringSubmatch(line); m != nil && m[3] == "ok" {
				add(m[1], m[2], Passed, nil)
			} else if m != nil {
				add(m[1], m[2], Skipped, nil)
			}
		}
	}
	return run
}

func lastFrame(lines []string) (sites []Site) {
	for _, line := range lines {
		if m := pythonFrame().FindStringSubmatch(line); m != nil {
			sites = []Site{{m[1], number(m[2])}}
		}
	}
	return sites
}

// pythonError takes the last error of a traceback, and the first as its root cause.
func pythonError(traceback []string) string {
	var errors [][]string
	inStack := false
	for _, line := range traceback {
		switch {
		case strings.HasPrefix(line, "Traceback ("):
			inStack = true
		case inStack && line != "" && line[0] != ' ':
			inStack, errors = false, append(errors, []string{line})
		case !inStack && errors != nil:
			errors[len(errors)-1] = append(errors[len(errors)-1], line)
		}
	}
	return lastError(errors)
}

// lastError describes a chain of errors that starts with its root cause.
func lastError(chain [][]string) string {
	switch len(chain) {
	case 0:
		return ""
	case 1:
		return describe(chain[0])
	}
	return describe(append(slices.Clip(chain[len(chain)-1]), "Caused by: "+chain[0][0]))
}
