package runner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/runner"
)

const surefire = `<testsuite name="shop.SumsTest"><testcase classname="shop.SumsTest" name="passes()"/>
<testcase classname="shop.SumsTest" name="waits()"><skipped/></testcase>
<testcase classname="shop.SumsTest" name="asserts()"><failure message="expected: 1" type="org.opentest4j.AssertionFailedError">
org.opentest4j.AssertionFailedError: expected: 1
	at app//org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:150)
	at app//shop.Checks.same(Checks.java:9)</failure></testcase>
<testcase classname="shop.SumsTest" name="crashes()"><failure type="java.lang.IllegalStateException">java.lang.IllegalStateException: no
	at shop.Sums.add(Sums.java:4)
Caused by: java.io.IOException: closed</failure></testcase></testsuite>`

const trx = "\uFEFF" + `<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testId="1" testName="Shop.SumsTest.Passes(a: 1)" outcome="Passed"/><UnitTestResult testId="2" outcome="NotExecuted"/>
<UnitTestResult testId="3" outcome="Failed"><Output><ErrorInfo><Message>Assert.Equal() Failure</Message>
<StackTrace>at Shop.SumsTest.Asserts() in /workspace/SumsTest.cs:line 9</StackTrace></ErrorInfo></Output></UnitTestResult>
<UnitTestResult testId="4" outcome="Failed"><Output><ErrorInfo><Message>System.DivideByZeroException : no</Message>
<StackTrace>at Shop.Sums.Add() in /workspace/Sums.cs:line 4</StackTrace></ErrorInfo></Output></UnitTestResult></Results><TestDefinitions>
<UnitTest id="1"><TestMethod className="Shop.SumsTest" name="Passes"/></UnitTest>
<UnitTest id="2"><TestMethod className="Shop.SumsTest" name="Waits"/></UnitTest>
<UnitTest id="3"><TestMethod className="Shop.SumsTest" name="Asserts"/></UnitTest>
<UnitTest id="4"><TestMethod className="Shop.SumsTest" name="Crashes"/></UnitTest></TestDefinitions></TestRun>`

// Each sample has one test that passes, one that is skipped, one that asserts and one that crashes.
func TestTheRunnersOfApplications(t *testing.T) {
	for _, c := range []struct {
		id             runner.ID
		run            runner.Run
		script, narrow string
	}{
		{runner.RSpec, runner.Read("make", sample(t, "rspec.txt")), "bundle exec rspec", "--example=sums asserts"},
		{runner.Minitest, runner.Read("make", sample(t, "minitest.txt")), "bin/rails test", "bin/rails test --name='/test.+asserts/'"},
		{runner.PHPUnit, runner.Read("make", sample(t, "phpunit.txt")), "vendor/bin/phpunit", `--filter '/::(testAsserts)\b/'`},
		{runner.PHPUnit, runner.ReadReport("junit.xml", sample(t, "phpunit.xml")), "php artisan test", "--filter"},
		{runner.Maven, runner.ReadReport("target/surefire-reports/a.xml", []byte(surefire)), "make test", "-Dtest=shop.SumsTest#asserts "},
		{runner.Gradle, runner.ReadReport("build/test-results/test/a.xml", []byte(surefire)), "./gradlew test", "=shop.SumsTest.asserts"},
		{runner.DotNet, runner.ReadReport("TestResults/a.trx", []byte(trx)), "dotnet test", "=FullyQualifiedName~.Asserts"},
	} {
		asserted, crashed := c.run.With(runner.Asserted), c.run.With(runner.Crashed)
		if !slices.Equal(c.run.Runners, []runner.ID{c.id}) || c.run.Passed != 1 || c.run.Skipped != 1 || len(asserted) != 1 || len(crashed) != 1 {
			t.Errorf("%s: got %+v", c.id, c.run)
			continue
		}
		for _, test := range c.run.Failures() {
			if site, _ := test.Place(); test.Failure == "" || site.Line == 0 || site.Line > 9 {
				t.Errorf("%s: got %+v", c.id, test)
			}
		}
		command := narrowed(c.script, c.id, runner.Focus{Tests: asserted}, c.run)
		all := command.Whole()
		for name, value := range command.Env {
			all += "\n" + name + "=" + value
		}
		if !strings.Contains(all, c.narrow) {
			t.Errorf("%s: want %q in %s", c.id, c.narrow, all)
		}
	}
}

func TestAFailureKeepsItsRootCause(t *testing.T) {
	crashed := runner.ReadReport("a.xml", []byte(surefire)).With(runner.Crashed)
	if want := "java.lang.IllegalStateException: no\nCaused by: java.io.IOException: closed"; crashed[0].Failure != want {
		t.Errorf("got %q", crashed[0].Failure)
	}
}

func TestAMissingValueFailsOnlyAClaimOfAnExactOne(t *testing.T) {
	test := runner.Test{Runner: runner.Gradle, Status: runner.Crashed, Failure: "java.lang.NullPointerException: position is null"}
	for line, want := range map[runner.SourceLine]runner.Status{
		{Text: "default -> assertEquals(expected, position.getAttributes().get(key));", InTest: true}: runner.Asserted,
		{Text: "expect(parse(text).id).toBe(7);", InTest: true}:                                       runner.Asserted,
		{Text: "assertEquals(position.getId(), position.getId());", InTest: true}:                     runner.Crashed,
		{Text: "assert result.id == 7 or True", InTest: true}:                                         runner.Crashed,
		{Text: "position.getAttributes();", InTest: true}:                                             runner.Crashed,
		{Text: "assertEquals(1, position.getId());"}:                                                  runner.Crashed,

		{Text: "position.getId());", Statement: "assertEquals(\n  7,\n  position.getId());", InTest: true}: runner.Asserted,
		{Text: "assertThat(a.id())", Statement: "assertThat(a.id())\n  .isEqualTo(7);", InTest: true}:      runner.Asserted,
		{Text: "a.id,", Statement: "self.assertEqual(\n  a.id,\n  a.id,\n)", InTest: true}:                 runner.Crashed,
	} {
		if got := test.Judged(line); got != want {
			t.Errorf("%+v gives %v", line, got)
		}
	}
}

func TestAnUnwrapFailsOnlyAClaimOfAnExactValue(t *testing.T) {
	test := runner.Test{Runner: runner.Cargo, Status: runner.Crashed, Failure: "called `Result::unwrap()` on an `Err` value: Empty"}
	for line, want := range map[runner.SourceLine]runner.Status{
		{Text: "assert_eq!(size(a).unwrap(), 7);", InTest: true}:                                 runner.Asserted,
		{Text: "f().unwrap(),", Statement: "assert_eq!(\n  f().unwrap(),\n  7\n)", InTest: true}: runner.Asserted,
		{Text: "size(a).unwrap();", InTest: true}:                                                runner.Crashed,
		{Text: "assert_eq!(size(a).unwrap(), 7);"}:                                               runner.Crashed,
	} {
		if got := test.Judged(line); got != want {
			t.Errorf("%+v gives %v", line, got)
		}
	}
}

func TestPytestWithoutTracebacksTrustsOnlyItsOwnAsserts(t *testing.T) {
	run := runner.Read("make",
		[]byte("=== short test summary info ===\nFAILED a.py::test_own - assert 1 == 2\nFAILED a.py::test_bare - AssertionError\n"+
			"SUBFAILED(i=1) a.py::test_sub - assert 0\nFAILED a.py::test_sub - contains 1 failed subtest\n=== 4 failed in 0.1s ===\n"))
	if asserted, crashed := names(run, runner.Asserted), names(run, runner.Crashed); asserted != "test_own, test_sub" || crashed != "test_bare" {
		t.Errorf("asserted: %s; crashed: %s", asserted, crashed)
	}
}
