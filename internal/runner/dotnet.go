package runner

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"
)

// DotNet is dotnet test, with xUnit, NUnit or MSTest.
const DotNet ID = "dotnet test"

func dotNet() *Runner {
	return &Runner{
		ID: DotNet, sources: ".cs", settings: []Section{},
		starts: func(words []string) bool { return len(words) > 1 && words[0] == "dotnet" && words[1] == "test" },
		// MSBuild takes a variable for the property of that name.
		listing: func(c *Command) { c.Env["VSTestLogger"] = cmp.Or(c.Env["VSTestLogger"], "trx") }, explaining: unchanged,
		narrow: narrowDotNet, selection: selectsAnew,
		read: unbuiltBy(DotNet, "): error CS"), silent: silenceSaysNothing, report: readTRX, reports: inFiles,
		quiet: allLines, judge: judgeByLine, stops: stopsNothing,
		unit: classUnit, titles: distinctTitles, home: inTestFiles, root: methodName, declares: byClassAndMethod, implicit: noneImplicit,
	}
}

func narrowDotNet(c *Command, f Focus, earlier Run) {
	// A nested class is Outer+Inner, and its methods are found by their own names.
	if names := f.within(earlier).pick(plainName(), func(t Test) string { return methodName(t.Name) }); names != nil {
		c.Env["VSTestTestCaseFilter"] = "FullyQualifiedName~." + strings.Join(names, "|FullyQualifiedName~.")
	}
}

type trxReport struct {
	XMLName xml.Name `xml:"TestRun"`
	Results []struct {
		ID      string `xml:"testId,attr"`
		Name    string `xml:"testName,attr"`
		Outcome string `xml:"outcome,attr"`
		Message string `xml:"Output>ErrorInfo>Message"`
		Stack   string `xml:"Output>ErrorInfo>StackTrace"`
	} `xml:"Results>UnitTestResult"`
	Definitions []struct {
		ID     string `xml:"id,attr"`
		Method struct {
			Class string `xml:"className,attr"`
			Name  string `xml:"name,attr"`
		} `xml:"TestMethod"`
	} `xml:"TestDefinitions>UnitTest"`
}

var (
	dotNetFrame = pattern(` in (\S+\.cs):line (\d+)`)
	dotNetCrash = pattern(`^([\w.]+Exception ?:|Test method \S+ threw exception|OneTimeSetUp: )`)
	// The libraries of assertions and mocks throw exceptions of their own.
	dotNetAssertion = pattern(`^(Shouldly|FluentAssertions|Moq|NSubstitute|Xunit\.Sdk)\.`)
)

func readTRX(file string, data []byte) (run Run) {
	var report trxReport
	if !strings.HasSuffix(file, ".trx") || xml.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &report) != nil {
		return run
	}
	run.saw(DotNet)
	methods := map[string]Test{}
	for _, d := range report.Definitions {
		class := before(",")(d.Method.Class)
		methods[d.ID] = Test{Unit: class, Name: strings.TrimPrefix(before("(")(d.Method.Name), class+".")}
	}
	for _, result := range report.Results {
		t := methods[result.ID]
		t.Runner, t.Name = DotNet, cmp.Or(t.Name, before("(")(result.Name))
		if _, arguments, ok := strings.Cut(result.Name, "("); ok {
			t.Name += "(" + arguments
		}
		t.Status = trxStatus(result.Outcome, strings.TrimSpace(result.Message))
		if t.Failed() {
			t.Failure = describe(strings.Split(result.Message, "\n"))
			if m := dotNetFrame().FindStringSubmatch(result.Stack); m != nil {
				t.Sites = []Site{{m[1], number(m[2])}}
			}
		}
		run.Tests = append(run.Tests, t)
	}
	run.Passed, run.Skipped = len(run.With(Passed)), len(run.With(Skipped))
	return run
}

func trxStatus(outcome, message string) Status {
	switch {
	case outcome == "Passed":
		return Passed
	case outcome == "NotExecuted" || outcome == "Inconclusive":
		return Skipped
	case outcome == "Timeout" || failure(message) == Stalled:
		return Stalled
	case outcome != "Failed" || message == "" || dotNetCrash().MatchString(message) && !dotNetAssertion().MatchString(message):
		return Crashed
	}
	return Asserted
}
