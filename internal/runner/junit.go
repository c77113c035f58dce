package runner

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"
)

// JUnit stands for any runner whose results are read from JUnit XML.
const JUnit ID = "JUnit XML"

func junitXML() *Runner {
	options := section("Maven", `\.mvn/maven\.config`, `(?i)test|skip|fail|-fn|-pl`)
	options.byValue = func(string) bool { return true }
	gradle := section("Gradle", `[\w.-]+\.gradle(?:\.kts)?`, `(?:^|[. <])(?:test|Test|integrationTest|unitTests)(?:[. >:]|$)|excludedTaskNames`)
	gradle.keepsKeys = true
	gradle.byValue = func(value string) bool {
		return strings.HasPrefix(value, "test.") || strings.Contains(value, "excludedTaskNames")
	}
	return &Runner{
		ID: JUnit, sources: anySources,
		settings: []Section{
			section("Maven", `pom\.xml`, `(?:surefire|failsafe)-plugin\.(?:configuration|executions)|\.testSourceDirectory$|\.testExcludes\.|`+
				`properties\.(?:skip\w*Tests|skipITs|maven\.test\.[\w.]+|test|groups|excludedGroups|testFailureIgnore|(?:surefire|failsafe)\.\w+)$`),
			options, gradle, section("JUnit", `junit-platform\.properties|testng\.xml`, ``),
		},
		starts: noCommand, listing: unchanged, explaining: unchanged, narrow: wholeSuite, selection: selectsAll,
		read: noOutput, silent: silenceSaysNothing, quiet: allLines, judge: assertsInTestsOnly, stops: stopsNothing,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: before("["), declares: byPart, implicit: noneImplicit,
	}
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit reads a JUnit XML report. Any other file gives a Run that is not Known.
func ReadJUnit(data []byte) (run Run) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if err != nil {
			run.Passed, run.Skipped = len(run.With(Passed)), len(run.With(Skipped))
			return run
		}
		switch start, ok := token.(xml.StartElement); {
		case !ok:
		case start.Name.Local == "testsuites" || start.Name.Local == "testsuite":
			run.saw(JUnit)
		case !run.Known():
			return run
		case start.Name.Local == "testcase":
			var c junitCase
			if decoder.DecodeElement(&c, &start) != nil {
				return Run{}
			}
			run.Tests = append(run.Tests, c.test())
		}
	}
}

func (c junitCase) test() Test {
	t := Test{Runner: JUnit, Unit: c.Class, Name: c.Name, Status: c.status()}
	problem := cmp.Or(c.Error, c.Failure)
	if problem == nil {
		return t
	}
	lines := strings.Split(problem.Text, "\n")
	if first := before("\n")(problem.Message); !strings.Contains(firstText(lines), first) {
		t.Failure = describe(strings.Split(problem.Message, "\n"))
	} else {
		t.Failure = describe(lines)
	}
	t.Sites = jvmSite(lines, c.Class)
	return t
}

var jvmFrame = pattern(`^\s*at (?:\S+/)?([\w.$]+)\.[^.(]+\((\w+\.\w+):(\d+)\)`)

// jvmSite finds the innermost frame of the test's class.
func jvmSite(lines []string, class string) []Site {
	for _, line := range lines {
		if m := jvmFrame().FindStringSubmatch(line); m != nil && before("$")(m[1]) == before("$")(class) {
			folder := m[1][:strings.LastIndexByte(m[1], '.')+1]
			return []Site{{strings.ReplaceAll(folder, ".", "/") + m[2], number(m[3])}}
		}
	}
	return nil
}

var errorName = pattern(`^([\w.\\]*(Error|Exception)\b|panic:)`)

func (c junitCase) status() Status {
	switch {
	case c.Error != nil:
		return Crashed
	case c.Failure != nil:
		// Some writers file every exception under failure.
		for _, text := range []string{c.Failure.Type, c.Failure.Message, strings.TrimSpace(c.Failure.Text)} {
			if errorName().MatchString(text) && text != "Error" {
				return failure(text)
			}
		}
		if failure(cmp.Or(c.Failure.Message, c.Failure.Text)) == Stalled {
			return Stalled
		}
		return Asserted
	case c.Skipped != nil:
		return Skipped
	}
	return Passed
}
