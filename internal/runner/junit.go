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
	return &Runner{
		ID: JUnit, sources: anySources, settings: []Section{section("JUnit", `junit-platform\.properties|testng\.xml`, ``)},
		starts: noCommand, listing: unchanged, explaining: unchanged, narrow: wholeSuite, selection: selectsAll,
		read: noOutput, silent: silenceSaysNothing, report: junitReport(JUnit, ""), reports: inFiles,
		quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: before("["), declares: byPart, implicit: noneImplicit,
	}
}

// junitReport takes the reports in some folders for those of a runner.
func junitReport(id ID, folders ...string) func(string, []byte) Run {
	return func(file string, data []byte) Run {
		if !contains(file, folders...) {
			return Run{}
		}
		return readJUnit(id, data)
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

func readJUnit(id ID, data []byte) (run Run) {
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
			run.saw(id)
		case !run.Known():
			return run
		case start.Name.Local == "testcase":
			var c junitCase
			if decoder.DecodeElement(&c, &start) != nil {
				return Run{}
			}
			run.Tests = append(run.Tests, c.test(id))
		}
	}
}

func (c junitCase) test(id ID) Test {
	t := Test{Runner: id, Unit: c.Class, Name: c.Name, Status: c.status()}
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
	t.Sites = append(jvmSite(lines), phpSite(lines)...)
	return t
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
