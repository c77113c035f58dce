package runner

import (
	"strings"
)

// Mocha is mocha.
const Mocha ID = "mocha"

func mocha() *Runner {
	return &Runner{
		ID: Mocha, sources: scriptSources,
		settings: []Section{
			section("mocha", `\.mocharc(?:\.\w+)?|mocha\.opts`, ``),
			section("mocha", `package\.json`, `^mocha\.`),
		},
		starts: programs("mocha"), listing: unchanged, explaining: unchanged, narrow: narrowMocha, selection: selectsWithin,
		read: readMocha, silent: silenceIsEarly, quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		report: noReport, reports: inOutput,
		unit: noUnit, titles: sharedTitles, home: inTestFiles, root: wholeName, declares: byTitle, implicit: noneImplicit,
	}
}

func narrowMocha(c *Command, f Focus, earlier Run) {
	if len(earlier.Runners) > 1 {
		return
	}
	// A failed test may leave a server open, and mocha would wait for it.
	arguments := []string{"--exit"}
	if titles := f.pick(plainTitle(), titlePattern); titles != nil {
		arguments = append(arguments, "--grep", "'("+strings.Join(titles, "|")+")$'")
	}
	if f.FailFast {
		arguments = append(arguments, "--bail")
	}
	passArguments(c, Mocha, arguments)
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
			run.Passed, run.Skipped = run.Passed+count(line, "passing"), run.Skipped+count(firstText(lines[i+1:]), "pending")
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
		run.Tests = append(run.Tests, Test{Runner: Mocha, Name: strings.TrimSuffix(strings.Join(title, " > "), ":")}.scriptFailed(body))
	}
	return run
}
