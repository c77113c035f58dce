package results

import (
	"encoding/json"
	"slices"
	"strings"
)

var (
	goResult  = pattern(`--- (PASS|FAIL|SKIP): (\S+) \(\d`)
	goPackage = pattern(`^(ok  |FAIL|\?   )\t(\S+)(.*)`)
	goLog     = pattern(`^\s+(\S+\.go):(\d+): `)
)

// goTests gathers the tests of one package, whose name comes last.
type goTests struct {
	tests             []*Test
	named             map[string]*Test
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

// goSpeaker returns the test that a "=== RUN" line or its like gives the floor to.
func goSpeaker(line string) (string, bool) {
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
		if m := goResult().FindStringSubmatch(line); m != nil && (!p.verbose || p.named[m[2]] != nil) {
			p.turnTo(m[2])
			p.ended = true
			if p.current.Status != Crashed || m[1] != "FAIL" {
				p.current.Status = map[string]Status{"PASS": Passed, "FAIL": Asserted, "SKIP": Skipped}[m[1]]
			}
		}
	case p.current == nil:
	case strings.HasPrefix(line, "panic: test timed out"):
		p.current.Status = Stalled
	case hasPrefix(line, "panic: ", "fatal error: "), contains(line, ": test panicked: ", ": race detected during"):
		p.current.Status = Crashed
	case strings.Contains(line, ".go:"):
		if m := goLog().FindStringSubmatch(line); m != nil {
			p.current.Sites = append(p.current.Sites, Site{m[1], number(m[2])})
		}
	}
}

func (p *goTests) end(unit, verdict, remark string) Run {
	ok := verdict == "ok  "
	run := Run{
		Runners: []Runner{Go},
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
		if t.Unit = unit; !inherited[t.Name] {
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

var goDiagnostic = pattern(`([\w.-]+\.go):\d+:\d+: `)

// GoRejects reports whether output holds a compiler's error about the file of that name.
func GoRejects(output, name string) bool {
	return slices.ContainsFunc(goDiagnostic().FindAllStringSubmatch(output, -1), func(m []string) bool { return m[1] == name })
}
