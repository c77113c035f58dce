package runner

import (
	"encoding/json"
	"slices"
	"strings"
)

// Go is go test.
const Go ID = "go test"

func goTest() *Runner {
	return &Runner{
		ID: Go, sources: ".go", settings: []Section{},
		starts: func(words []string) bool { return len(words) > 1 && words[0] == "go" && words[1] == "test" },
		// Unlike -v, -test.v means nothing to go build, go run and go vet.
		listing: func(c *Command) { c.extend("GOFLAGS", "-test.v=true") },
		// A variant may differ from the last by a variable alone, which the cache of results can miss.
		explaining: func(c *Command) { c.extend("GOFLAGS", "-test.count=1") },
		narrow:     narrowGo, selection: selectsAnew,
		read: readGo, quiet: quietGo, judge: judgeGo, stops: crashStopsUnit,
		// Nothing kept go test from naming its tests, so there were none.
		silent: func(run *Run, _ ID, _ []string) { run.Uncounted = false },
		report: noReport, reports: inOutput,
		unit: packageUnit, titles: distinctTitles, home: inTestFiles, root: before("/"), declares: bySegment("/"), implicit: noneImplicit,
	}
}

func narrowGo(c *Command, f Focus, earlier Run) {
	if names := f.pick(plainName(), func(t Test) string { return before("/")(t.Name) }); names != nil {
		c.extend("GOFLAGS", "-test.run=^("+strings.Join(names, "|")+")$")
	}
	if f.FailFast {
		c.extend("GOFLAGS", "-test.failfast")
	}
	// Naming the packages spares the linking of the others' tests.
	last, _ := c.last()
	everyPackage := strings.HasPrefix(last, "go test ") && strings.HasSuffix(last, " ./...") && !strings.HasSuffix(last, "pkg ./...") &&
		strings.Count(c.Script, "go test") == 1
	if packages := f.within(earlier).pick(plainPath(), unit); everyPackage && packages != nil {
		c.Script = strings.TrimSuffix(strings.TrimSpace(c.Script), "./...") + strings.Join(packages, " ")
	}
}

// judgeGo credits a test that reported a failure, went on, and then crashed.
func judgeGo(t Test, line SourceLine) Status {
	if t.Status == Crashed && line.InTest && hasPrefix(line.Text, "t.Error", "assert.") {
		return Asserted
	}
	return t.Status
}

var (
	goResult  = pattern(`--- (PASS|FAIL|SKIP): (\S+) \(\d`)
	goPackage = pattern(`^(ok  |FAIL|\?   )\t(\S+)(.*)`)
	goFrame   = pattern(`^\t(\S+_test\.go):(\d+)`)
	goLog     = pattern(`^\s+(\S+\.go):(\d+): `)
)

// goTests gathers the tests of one package, whose name comes last.
type goTests struct {
	tests             []*Test
	named             map[string]*Test
	logs              map[*Test]goLogs
	current           *Test
	verbose, finished bool
	// ended is true once current has its result.
	ended bool
}

func readGo(lines []string) (run Run) {
	var p goTests
	for _, line := range unwrapGoJSON(lines) {
		if !hasPrefix(line, "ok  \t", "FAIL\t", "?   \t") {
			p.read(line)
		} else if m := goPackage().FindStringSubmatch(line); m != nil {
			run.Add(p.end(m[2], m[1], m[3]))
			p = goTests{}
		}
	}
	return run
}

// goSpeaker returns the test that a "=== RUN" line or its like gives the floor to. It may follow what a test
// printed without ending the line, but an indented line is a test's log.
func goSpeaker(line string) (string, bool) {
	if at := strings.LastIndex(line, "=== "); at > 0 && !hasPrefix(line, "    ", "\t") {
		line = line[at:]
	}
	if !hasPrefix(line, "=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE ") {
		return "", false
	}
	_, name, _ := strings.Cut(line[len("=== "):], " ")
	return strings.TrimSpace(name), true
}

func (p *goTests) turnTo(name string) {
	if p.named == nil {
		p.named = map[string]*Test{}
	}
	if p.named[name] == nil {
		p.named[name] = &Test{Runner: Go, Name: name, Status: Skipped}
		p.tests = append(p.tests, p.named[name])
	}
	p.current = p.named[name]
}

func (p *goTests) read(line string) {
	if name, ok := goSpeaker(line); ok && name != "" {
		p.verbose, p.ended = true, false
		p.turnTo(name)
		return
	}
	switch {
	case strings.HasSuffix(line, "PASS"):
		p.finished = true
	case strings.Contains(line, "--- "):
		p.conclude(line)
	case p.current == nil:
	case strings.HasPrefix(line, "panic: test timed out"):
		p.current.Status = Stalled
		p.note(line, true)
	case hasPrefix(line, "panic: ", "fatal error: "), contains(line, ": test panicked: ", ": race detected during"):
		p.current.Status = Crashed
		p.note(line, true)
	case strings.HasPrefix(line, "    "):
		m := goLog().FindStringSubmatch(line)
		if m != nil {
			p.current.Sites = append(p.current.Sites, Site{m[1], number(m[2])})
			line = line[len(m[0]):]
		}
		p.note(line, m != nil)
	case p.current.Status == Crashed && len(p.current.Sites) == 0:
		if m := goFrame().FindStringSubmatch(line); m != nil {
			p.current.Sites = []Site{{m[1], number(m[2])}}
		}
	}
}

func (p *goTests) conclude(line string) {
	m := goResult().FindStringSubmatch(line)
	if m == nil || p.verbose && p.named[m[2]] == nil {
		return
	}
	p.turnTo(m[2])
	p.ended = true
	if p.current.Status != Crashed || m[1] != "FAIL" {
		p.current.Status = map[string]Status{"PASS": Passed, "FAIL": Asserted, "SKIP": Skipped}[m[1]]
	}
}

// goLogs are the last lines that a test logged, of which the last message has some.
type goLogs struct {
	lines       []string
	lastMessage int
}

// note keeps the end of what a test logged, where its failure is. Of one long message it keeps the start.
func (p *goTests) note(line string, startsMessage bool) {
	if p.logs == nil {
		p.logs = map[*Test]goLogs{}
	}
	log := p.logs[p.current]
	if startsMessage {
		log.lastMessage = 0
	}
	if log.lastMessage < maxFailureLines {
		log.lines = append(log.lines, line)
		p.logs[p.current] = goLogs{log.lines[max(0, len(log.lines)-maxFailureLines):], log.lastMessage + 1}
	}
}

func (p *goTests) end(unit, verdict, remark string) Run {
	ok := verdict == "ok  "
	run := Run{
		Runners: []ID{Go},
		Early:   ok && p.verbose && !p.finished, Uncounted: ok && !p.verbose && !strings.Contains(remark, "[no tests to run]"),
	}
	if !ok && p.current != nil && p.current.Status == Skipped && !p.ended {
		p.current.Status = Crashed // it ended the process
	}
	// A test fails with its subtests, and that says nothing of its own.
	inherited := map[string]bool{}
	for _, t := range p.tests {
		for i, c := range t.Name {
			if c == '/' && t.Failed() {
				inherited[t.Name[:i]] = true
			}
		}
	}
	for _, t := range p.tests {
		t.Unit = unit
		if t.Failed() {
			t.Failure = describe(p.logs[t].lines)
		} else {
			t.Sites = nil
		}
		if !inherited[t.Name] {
			run.Tests = append(run.Tests, *t)
		}
	}
	run.Passed, run.Broken = len(run.With(Passed)), verdict == "FAIL" && len(run.Failures()) == 0
	return run
}

// unwrapGoJSON turns the events of go test -json back into text, a package at a time.
func unwrapGoJSON(lines []string) []string {
	isEvent := func(line string) bool { return hasPrefix(line, `{"Time":`, `{"Action":`) }
	if !slices.ContainsFunc(lines, isEvent) {
		return lines
	}
	var text []string
	pending := map[string][]string{}
	for _, line := range lines {
		var event struct{ Action, Package, Test, Output string }
		switch {
		case !isEvent(line) || json.Unmarshal([]byte(line), &event) != nil:
			text = append(text, line)
		case event.Action == "output":
			pending[event.Package] = append(pending[event.Package], strings.TrimSuffix(event.Output, "\n"))
		case event.Test == "" && event.Action != "start":
			text = append(text, pending[event.Package]...)
			delete(pending, event.Package)
		}
	}
	return text
}

// quietGo leaves out the progress lines, and what the tests that did not fail logged.
func quietGo(lines []string) []string {
	failed := map[string]bool{}
	for _, t := range readGo(lines).Failures() {
		failed[t.Name] = true
	}
	ended := map[string]bool{}
	for _, line := range lines {
		if m := goResult().FindStringSubmatch(line); m != nil {
			ended[m[2]] = m[1] != "FAIL"
		}
	}
	var speaker string
	return slices.DeleteFunc(lines, func(line string) bool {
		if name, ok := goSpeaker(line); ok {
			speaker = name
			return true
		}
		if m := goResult().FindStringSubmatch(line); m != nil {
			speaker = ""
			return m[1] != "FAIL"
		}
		return line == "PASS" || ended[speaker] && !failed[speaker] && strings.HasPrefix(line, "    ")
	})
}
