package scan

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/internal/files"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A suite is the tests of one language in one folder.
type suite struct {
	dir string
	// sources are the extensions of its language, or "" if its runner is unknown.
	sources string
	// ways are the commands that may run it, the likeliest first. chosen is the one that is proposed.
	ways   []way
	chosen way
	paths  []config.Pattern

	// A trial sets these.
	slow, broken bool
	took         time.Duration
}

// A way is the commands that run a suite, after those that build what it needs.
type way struct {
	builds, tests []config.Command
}

func (w way) commands() []config.Command { return slices.Concat(w.builds, w.tests) }

func (w way) String() string {
	var scripts []string
	for _, command := range w.commands() {
		scripts = append(scripts, command.Script())
	}
	return strings.Join(scripts, "; ")
}

func commandIn(dir, run string) config.Command {
	if dir == "." {
		dir = ""
	}
	return config.Command{Run: run, Dir: dir}
}

func (u *suite) offer(ways ...way) {
	for _, w := range ways {
		if len(w.tests) > 0 && !slices.ContainsFunc(u.ways, func(known way) bool { return known.String() == w.String() }) {
			u.ways = append(u.ways, w)
		}
	}
}

// covers reports whether the suite stands for the tests of a language in dir: one of the two folders holds the other.
func (u *suite) covers(sources, dir string) bool {
	return u.sources == sources && (files.Within(u.dir, dir) || files.Within(dir, u.dir))
}

// findSuites takes the tests that CI runs, and of those that the harnesses find, the ones that CI is not seen to run.
func (s *Survey) findSuites(proposed []string) {
	var found []*suite
	for _, script := range proposed {
		u := s.proposedSuite(script)
		if u == nil {
			continue
		}
		// A project with two build tools has one suite.
		twin := func(other *suite) bool { return u.sources != "" && other.sources == u.sources && other.dir == u.dir }
		if i := slices.IndexFunc(found, twin); i >= 0 && naming.Among(".java", u.sources) {
			found[i].offer(u.ways...)
		} else {
			found = append(found, u)
		}
	}
	jobs := s.jobs()
	for _, choices := range bestJobs(jobs) {
		if u := s.suiteOf(choices, found); len(u.ways) > 0 && !s.drivesBrowser(u) {
			s.suites = append(s.suites, u)
			for _, c := range choices {
				s.addSurroundings(c)
			}
		}
	}
	if len(s.suites) == 0 {
		s.addOpaqueJob(jobs)
	}
	fromCI := slices.Clone(s.suites)
	if len(fromCI) == 0 { // Otherwise CI has said which services the tests need, if any.
		s.addCompose()
	}
	for _, u := range found {
		covered := slices.ContainsFunc(fromCI, func(other *suite) bool { return other.covers(u.sources, u.dir) })
		// Deep in a repository, what CI does not test is a tool or a plug-in.
		minor := len(fromCI) > 0 && strings.Count(u.dir, "/") > 1
		if !covered && !minor && !s.drivesBrowser(u) {
			s.suites = append(s.suites, u)
		}
	}
	if len(s.suites) == 0 {
		s.addMakeTarget()
	}
	for _, u := range s.suites {
		// Without a trial to show that the tests need no build, it stays.
		u.chosen = u.ways[max(slices.IndexFunc(u.ways, func(w way) bool { return len(w.builds) > 0 }), 0)]
	}
}

// addOpaqueJob takes the surroundings of a job that tests through a task runner which cannot be followed.
func (s *Survey) addOpaqueJob(jobs []job) {
	var all []choice
	for _, j := range jobs {
		i := slices.IndexFunc(j.calls, func(c call) bool {
			words := shell.Call{Words: naming.Words(c.Text)}
			return c.reaches("tox nox") || naming.Among(c.Program()[0], "make just task mage") && words.Has("test tests unittest")
		})
		if i >= 0 {
			all = append(all, choice{job: j, before: j.calls[:i], tests: j.calls[i : i+1]})
		}
	}
	if len(all) > 0 {
		s.addSurroundings(slices.MinFunc(all, func(a, b choice) int { return a.weight() - b.weight() }))
	}
}

// proposedSuite reads a harness's command. It gives nil for tests that need a browser.
func (s *Survey) proposedSuite(script string) *suite {
	u := &suite{dir: "."}
	if chain := shell.Chain(script); len(chain) > 1 && chain[0].Words[0] == "cd" {
		u.dir, script = chain[1].Dir, strings.TrimPrefix(script, chain[0].Text+" && ")
	}
	for _, c := range s.followAll(u.dir, script) {
		if c.reaches("playwright cypress") {
			return nil
		}
		u.sources = cmp.Or(u.sources, c.form.Sources)
	}
	u.offer(way{tests: []config.Command{commandIn(u.dir, script)}})
	return u
}

// drivesBrowser reports whether most of a suite's files import a library that steers a browser.
func (s *Survey) drivesBrowser(u *suite) bool {
	const sample = 20
	seen, driving := 0, 0
	for _, file := range s.repo.Below(u.dir) {
		isTest := func() bool { return project.RoleOf(file) == project.Test && project.Collected(file) == project.ByName }
		if seen < sample && naming.Among(path.Ext(file), u.sources) && isTest() {
			seen++
			if containsAny(s.repo.Text(file), "'puppeteer'", `"puppeteer"`, "selenium-webdriver") {
				driving++
			}
		}
	}
	return seen < sample && driving > seen/2
}

// addMakeTarget serves the repositories that no harness knows.
func (s *Survey) addMakeTarget() {
	for _, target := range []string{"test", "check"} {
		trace := shell.Follow(context.Background(), s.tree, []string{"make " + target}, nil)
		if len(trace.Steps) > 0 && s.repo.Has("Makefile") {
			s.suites = []*suite{{dir: ".", ways: []way{{tests: []config.Command{{Run: "make " + target}}}}}}
			s.drewOn("Makefile")
			return
		}
	}
}

// suiteOf offers the job's commands, the runners that they lead to, and what the harnesses propose for the same tests.
func (s *Survey) suiteOf(choices []choice, proposed []*suite) *suite {
	c := choices[0]
	for _, other := range choices[1:] {
		c.tests = slices.Concat(c.tests, other.tests)
	}
	first := c.tests[0]
	u := &suite{dir: first.Dir, sources: first.form.Sources}
	var usual way
	for _, other := range proposed {
		if u.covers(other.sources, other.dir) && (other.dir == u.dir || len(usual.tests) == 0) {
			usual = other.ways[0]
		}
	}
	written, direct := waysOf(c.tests, activation(usual, u.dir))
	ways := []way{written, direct, usual}
	switch {
	case first.form.Builds || slices.ContainsFunc(c.tests, func(test call) bool { return test.sharded }):
		ways = []way{usual, written}
	case shell.Call{Words: naming.Words(first.script())}.Has(measuringJobs):
		ways = []way{usual, written}
	case doesMore(first):
		ways = []way{direct, written, usual}
	}
	for _, w := range ways {
		u.offer(w, way{builds: builds(c.before), tests: w.tests})
	}
	return u
}

// activation is what a harness puts before its commands in dir, to enter the project's own virtual environment.
func activation(usual way, dir string) string {
	for _, command := range usual.tests {
		if chain := shell.Chain(command.Run); len(chain) > 1 && chain[0].Words[0] == "." && path.Clean(command.Dir) == dir {
			return chain[0].Text + " && "
		}
	}
	return ""
}

// waysOf spells the calls as CI has them, and as the test runners that they lead to. A way that would lack a call is empty.
func waysOf(tests []call, prefix string) (written, direct way) {
	var calls, runners []shell.Call
	inScript := false
	for _, c := range tests {
		calls, runners = append(calls, c.Call), append(runners, c.runners...)
		// A package script sets up the path on which its runner is found.
		inScript = inScript || slices.ContainsFunc(c.reached, func(inner shell.Call) bool { return call{Call: inner}.script() != "" })
	}
	// An empty word is what following leaves of a command substitution.
	if inScript || slices.ContainsFunc(runners, func(c shell.Call) bool { return slices.Contains(c.Words, "") }) {
		runners = nil
	}
	return wayOf(calls, prefix), wayOf(runners, prefix)
}

func wayOf(calls []shell.Call, prefix string) (w way) {
	for _, c := range calls {
		command := commandIn(c.Dir, prefix+plainTest(c))
		if c.Vague || strings.Contains(command.Run, "$") || holdsSecret(command.Run) {
			return way{}
		}
		if !slices.ContainsFunc(w.tests, func(other config.Command) bool { return other.Script() == command.Script() }) {
			w.tests = append(w.tests, command)
		}
	}
	return w
}

// doesMore reports whether a script or a target measures, lints or reports beside running the tests.
func doesMore(c call) bool {
	if _, direct := runner.FormOf(c.Call); direct || len(c.runners) == 0 {
		return false
	}
	last := c.runners[len(c.runners)-1]
	return plainTest(last) != last.Text || !slices.Equal(c.reached[len(c.reached)-1].Program(), last.Program())
}

// builds lists the calls that make files which tests may need.
func builds(calls []call) (commands []config.Command) {
	for _, c := range calls {
		generates := c.Program()[0] == "go" && c.Has("generate")
		if (generates || naming.Among(c.script(), "build compile codegen generate")) && c.portable() && !c.tests() {
			commands = append(commands, commandIn(c.Dir, plainCommand(c.Call)))
		}
	}
	return commands
}
