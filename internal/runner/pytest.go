package runner

import (
	"cmp"
	"slices"
	"strings"
)

// Pytest is pytest.
const Pytest ID = "pytest"

const pytestOptions = "PYTEST_ADDOPTS"

func pytest() *Runner {
	settings := section("pytest", `\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml`, `^(?:tool[.:])?pytest\.(?:ini_options\.)?`)
	settings.words = true
	return &Runner{
		ID: Pytest, sources: ".py", settings: []Section{settings},
		starts: programs("pytest"), listing: func(c *Command) { c.extend(pytestOptions, "-rfEsxXp") }, explaining: explainPytest,
		narrow: narrowPytest, selection: selectsAnew,
		read: readPytest, silent: silenceIsEarly, quiet: quietPytest, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: namedFile, titles: distinctTitles, home: inTestFiles, root: before("["), implicit: noneImplicit,
		declares: func(t Title, test Test) bool { return pytestFunction(test) == t.name },
	}
}

func pytestFunction(t Test) string { return lastName(before("[")(t.Name)) }

var tracebackStyle = pattern(` --tb[= ](no|line|native)\b`)

// explainPytest asks for tracebacks, which tell a test's assertion from one in the code under test.
func explainPytest(c *Command) {
	c.extend(pytestOptions, "--tb=short")
	c.Script = tracebackStyle().ReplaceAllString(c.Script, "")
}

// maxIgnoredBytes keeps the options well within the limit on a variable's length.
const maxIgnoredBytes = 64 << 10

func narrowPytest(c *Command, f Focus, earlier Run) {
	if names := f.pick(plainName(), pytestFunction); names != nil {
		c.extend(pytestOptions, "-k '"+strings.Join(names, " or ")+"'")
	}
	if f.FailFast {
		c.extend(pytestOptions, "-x")
	}
	// pytest would still import the files that hold none of the tests.
	settled := map[string]bool{}
	for _, file := range f.pick(plainPath(), unit) {
		settled[file] = true
	}
	var ignored strings.Builder
	for _, t := range earlier.Tests {
		if t.Runner == Pytest && len(settled) > 0 && !settled[t.Unit] && ignored.Len() < maxIgnoredBytes && plainPath().MatchString(t.Unit) {
			settled[t.Unit] = true
			ignored.WriteString("--ignore=" + t.Unit + " ")
		}
	}
	c.extend(pytestOptions, ignored.String())
}

func quietPytest(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool {
		line = colour().ReplaceAllString(line, "")
		return hasPrefix(line, "PASSED ", "XFAIL ", "XPASS ") && strings.Contains(line, "::") || strings.HasPrefix(line, "SKIPPED [")
	})
}

var (
	pytestSummary = pattern(`^(=+ )?(no tests ran|\d+ (passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|subtests \w+))` +
		`(, [\w ]+)* in \d[\d.]*(s| seconds)`)
	pytestLine    = pattern(`^(PASSED|FAILED|SUBFAIL(?:ED)?|ERROR|XFAIL|XPASS)(?: ?[\[(].*?[\])])* ([^:]+?)(?:::([^\s\[]+(?:\[.*?\])?))?(?: - (.*)|$)`)
	pytestSkip    = pattern(`^SKIPPED \[\d+\] (\S+?):? `)
	pytestHeading = pattern(`^_+ (\S.*?) _+$`)
	// pytest 9 reports a test once more for the subtests that failed in it.
	subtestsFailed = pattern(`^contains \d+ (f|\.\.\.)`)
	fixtureHeading = pattern(`^ERROR at \w+ of | [\[(].*[\])]$`)
	pytestSite     = pattern(`^(\S+\.py):(\d+):( |$)`)
)

// A traceback is what stands under one of pytest's headings.
type traceback struct {
	// errors is a chain, from its root cause on.
	errors  [][]string
	inError bool
	sites   []Site
}

func (tb *traceback) read(line string) {
	text, isError := strings.CutPrefix(line, "E  ")
	switch {
	case isError && !tb.inError:
		tb.errors = append(tb.errors, []string{strings.TrimSpace(text)})
	case isError:
		tb.errors[len(tb.errors)-1] = append(tb.errors[len(tb.errors)-1], text)
	case strings.Contains(line, ".py:"):
		if m := pytestSite().FindStringSubmatch(line); m != nil {
			tb.sites = []Site{{m[1], number(m[2])}}
		}
	}
	tb.inError = isError
}

func readPytest(lines []string) (run Run) {
	tracebacks, current := map[string]*traceback{}, &traceback{}
	var started, summary bool
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, "=") && strings.Contains(line, " test session starts "):
			started = true
		case strings.HasPrefix(line, "=") && strings.Contains(line, " short test summary info "):
			started, summary = false, true
			run.saw(Pytest)
		case strings.Contains(line, " in ") && pytestSummary().MatchString(line):
			started, summary = false, false
			run.saw(Pytest)
			run.Passed, run.Skipped = run.Passed+count(line, "passed"), run.Skipped+count(line, "skipped")
		case summary:
			run.addPytest(line, tracebacks)
		case strings.HasPrefix(line, "_"):
			if m := pytestHeading().FindStringSubmatch(line); m != nil && strings.Trim(m[1], "_ ") != "" {
				current = &traceback{}
				tracebacks[fixtureHeading().ReplaceAllString(m[1], "")] = current
			}
		case hasPrefix(line, "---", "==="):
			current = &traceback{}
		default:
			current.read(line)
		}
	}
	if started {
		run.saw(Pytest)
	}
	// With -qq there is a list and no count.
	run.Early, run.Passed = started, max(run.Passed, len(run.With(Passed)))
	run.Uncounted = summary && run.Passed == 0
	return run
}

func (r *Run) addPytest(line string, tracebacks map[string]*traceback) {
	if m := pytestSkip().FindStringSubmatch(line); m != nil {
		r.SkippedAt = append(r.SkippedAt, m[1])
	}
	m := pytestLine().FindStringSubmatch(line)
	if m == nil {
		return
	}
	t := Test{Runner: Pytest, Unit: m[2], Name: m[3]}
	switch {
	case t.Name == "":
		r.Broken = r.Broken || m[1] == "ERROR"
		return
	case m[1] == "PASSED":
	case m[1][0] == 'X':
		t.Status = Skipped
	case subtestsFailed().MatchString(m[4]), m[1] == "FAILED" && r.endsWith(t):
		return
	default:
		t.explain(m[4], cmp.Or(tracebacks[strings.ReplaceAll(t.Name, "::", ".")], &traceback{}))
		if m[1] == "ERROR" {
			t.Status = Crashed
		}
	}
	r.Tests = append(r.Tests, t)
}

// endsWith reports whether the last result is a failure of t.
func (r *Run) endsWith(t Test) bool {
	return len(r.Tests) > 0 && r.Tests[len(r.Tests)-1].Failed() && r.Tests[len(r.Tests)-1].ID() == t.ID()
}

// explain prefers the traceback, since the summary's message is cut to the terminal's width.
func (t *Test) explain(summary string, tb *traceback) {
	t.Sites, t.Failure = tb.sites, lastError(tb.errors)
	if summary == "" || strings.HasSuffix(summary, "...") {
		summary = cmp.Or(t.Failure, summary)
	} else if t.Failure == "" {
		t.Failure = summary
	}
	t.Status = failure(summary)
	// With no traceback, only the asserts that pytest rewrote are known to be a test's.
	if t.Status == Asserted && t.Sites == nil && strings.HasPrefix(summary, "Assert") && !strings.HasPrefix(summary, "AssertionError: assert ") {
		t.Status = Crashed
	}
}
