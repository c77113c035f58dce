<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="SumsTest" file="/workspace/SumsTest.php" tests="4" assertions="2" errors="1" warnings="0" failures="1" skipped="1" time="0.179385">
    <testcase name="testPasses" class="SumsTest" classname="SumsTest" file="/workspace/SumsTest.php" line="3" assertions="1" time="0.122930"/>
    <testcase name="testAsserts" class="SumsTest" classname="SumsTest" file="/workspace/SumsTest.php" line="4" assertions="1" time="0.022801">
      <failure type="PHPUnit\Framework\ExpectationFailedException">SumsTest::testAsserts
Failed asserting that 2 is identical to 1.

/workspace/SumsTest.php:4</failure>
    </testcase>
    <testcase name="testCrashes" class="SumsTest" classname="SumsTest" file="/workspace/SumsTest.php" line="5" assertions="0" time="0.033163">
      <error type="DivisionByZeroError">SumsTest::testCrashes
DivisionByZeroError: Division by zero

/workspace/SumsTest.php:5</error>
    </testcase>
    <testcase name="testWaits" class="SumsTest" classname="SumsTest" file="/workspace/SumsTest.php" line="6" assertions="0" time="0.000491">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>
