package runner

import (
	"bytes"
	"slices"
	"strings"
)

// PHPUnit is phpunit, also behind artisan and Composer.
const PHPUnit ID = "PHPUnit"

func phpUnit() *Runner {
	return &Runner{
		ID: PHPUnit, sources: ".php", settings: []Section{section("PHPUnit", `phpunit[\w.-]*\.xml(?:\.dist)?`, `^phpunit\.`)},
		starts: programs("phpunit"), listing: unchanged, explaining: unchanged, narrow: narrowPHPUnit, selection: selectsAnew,
		read: readPHPUnit, silent: silenceIsEarly, report: readPHPUnitReport, reports: inFiles, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: before(" with data set "), implicit: noneImplicit,
		declares: func(t Title, test Test) bool { return before(" with data set ")(test.Name) == t.name },
	}
}

func narrowPHPUnit(c *Command, f Focus, _ Run) {
	last, _ := c.last()
	words := program(last)
	direct := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "phpunit") || word == "artisan" })
	if !direct || strings.Contains(last, "--filter") {
		return
	}
	if names := f.pick(plainName(), func(t Test) string { return before(" with data set ")(t.Name) }); names != nil {
		c.append("--filter", `'/::(`+strings.Join(names, "|")+`)\b/'`)
	}
	if f.FailFast {
		c.append("--stop-on-failure")
	}
}

func readPHPUnitReport(_ string, data []byte) Run {
	if !bytes.Contains(data, []byte(` assertions="`)) || !bytes.Contains(data, []byte(`.php"`)) {
		return Run{}
	}
	return readJUnit(PHPUnit, data)
}

var (
	phpUnitList    = pattern(`^There (?:was|were) \d+ (.*?)s?:$`)
	phpUnitHeading = pattern(`^\d+\) ([\w\\]+)::(\w+(?: with data set (?:#\d+|".*?"))?)`)
	phpUnitTotal   = pattern(`^(?:OK \(|Tests: )(\d+)(?: tests?, \d+ assertions?\)|, Assertions: )`)
	phpUnitOthers  = pattern(`(Errors|Failures|Skipped|Incomplete): (\d+)`)
	phpFrame       = pattern(`^(\S+\.php):(\d+)$`)
)

func readPHPUnit(lines []string) (run Run) {
	var list string
	ends := func(line string) bool {
		return phpUnitHeading().MatchString(line) || line == "--" || line == "FAILURES!" || line == "ERRORS!"
	}
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "There w"):
			if m := phpUnitList().FindStringSubmatch(line); m != nil {
				list = m[1]
			}
		case (list == "failure" || list == "error") && phpUnitHeading().MatchString(line):
			m, body := phpUnitHeading().FindStringSubmatch(line), following(lines, i, ends)
			status := map[string]Status{"failure": Asserted, "error": Crashed}[list]
			run.Tests = append(run.Tests, Test{Runner: PHPUnit, Unit: m[1], Name: m[2], Status: status, Failure: describe(body), Sites: phpSite(body)})
		case line == "No tests executed!":
			run.saw(PHPUnit)
		case hasPrefix(line, "OK (", "Tests: ") && phpUnitTotal().MatchString(line):
			run.saw(PHPUnit)
			run.addPHPUnitTotal(line)
		}
	}
	return run
}

func (r *Run) addPHPUnitTotal(line string) {
	passed := number(phpUnitTotal().FindStringSubmatch(line)[1])
	for _, other := range phpUnitOthers().FindAllStringSubmatch(line, -1) {
		passed -= number(other[2])
		if other[1] == "Skipped" || other[1] == "Incomplete" {
			r.Skipped += number(other[2])
		}
	}
	r.Passed += max(passed, 0)
}

func phpSite(lines []string) []Site {
	for _, line := range lines {
		if m := phpFrame().FindStringSubmatch(strings.TrimSpace(line)); m != nil && !strings.Contains(m[1], "/vendor/") {
			return []Site{{m[1], number(m[2])}}
		}
	}
	return nil
}
