package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/internal/parts"
	"github.com/nomarmy/nomarmy/verify/internal/rewrite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A measurement is which changed statements the tests run. It comes from runs with probes, which never decide a pass.
type measurement struct {
	sources []*editedSource
	// stages measure ever more of the suite. Each runs at most once, and only when it is asked for.
	stages []func() *coverage
	// seen are the stages that it took to reach every statement that needs a test, or else all of them.
	seen coverages
}

// A coverage is what one run with probes showed.
type coverage struct {
	// focus is nil for the whole profile.
	focus *runner.Focus
	// callers are by site. A site that was not reached has none.
	callers map[int][]runner.Caller
	// whole is true where every test was asked for, and fault says why some may not have run to their end.
	whole bool
	fault string
	took  time.Duration
	// upset are the tests that fail with probes. Those change no behaviour, so such a test may object to any edit of the text.
	upset []runner.Test
}

// upsetsAll reports whether the probes work, and yet fail each of the tests.
func (c *coverage) upsetsAll(tests []runner.Test) bool {
	return len(c.callers) > 0 && len(tests) > 0 && !slices.ContainsFunc(tests, func(t runner.Test) bool { return !hasTest(c.upset, t) })
}

func hasTest(tests []runner.Test, t runner.Test) bool {
	return slices.ContainsFunc(tests, func(other runner.Test) bool { return other.ID() == t.ID() })
}

// coverages are from the narrowest on.
type coverages []*coverage

// first returns the narrowest coverage in which any of the sites was reached, or nil.
func (cs coverages) first(sites ...int) *coverage {
	for _, c := range cs {
		if slices.ContainsFunc(sites, func(site int) bool { return c.callers[site] != nil }) {
			return c
		}
	}
	return nil
}

// fault says why a site that was not reached may be reached after all, or gives "".
func (cs coverages) fault() string {
	if len(cs) == 0 {
		return ""
	}
	return cs[len(cs)-1].fault
}

// shortSuite is a suite so quick that running all of it costs less than choosing among it.
const shortSuite = 5 * time.Second

// measure plants the probes, and runs the change's own tests, then those near it, then all, while a statement is unreached.
func (r *prover) measure(ctx context.Context, edited []*File) *measurement {
	r.measured.Do(func() {
		m, probes := &r.measured.measurement, newProbes()
		m.sources = r.splitSources(ctx, edited)
		texts := map[string][]byte{}
		for _, s := range m.sources {
			if text := s.plant(probes); text != nil {
				texts[s.Path] = text
			}
		}
		if !slices.ContainsFunc(m.sources, func(s *editedSource) bool { return len(s.sites) > 0 && !s.foreign }) {
			return
		}
		defer r.begin("finding which changed lines the tests run")()
		m.stages = r.stages(ctx, r.rewritten(texts), probes.Log)
		for _, stage := range m.stages {
			c := stage()
			if c == nil {
				continue
			}
			m.seen = append(m.seen, c)
			if c.whole || !m.lacksTests() {
				return
			}
		}
	})
	return &r.measured.measurement
}

func newProbes() *rewrite.Probes {
	// With no sandbox, /tmp is the host's.
	return &rewrite.Probes{Log: "/tmp/nomarmy-probes-" + rand.Text()}
}

// stages gives the runs with probes. One that would add nothing gives nil.
func (r *prover) stages(ctx context.Context, probed sandbox.Diff, log string) (stages []func() *coverage) {
	if r.focus != nil {
		stages = append(stages, func() *coverage { return r.cover(ctx, probed, log, r.focus) })
	}
	if r.first.longest() > shortSuite {
		stages = append(stages, func() *coverage {
			if near := r.nearFocus(ctx); near != nil {
				return r.cover(ctx, probed, log, near)
			}
			return nil
		})
	}
	stages = append(stages, func() *coverage { return r.cover(ctx, probed, log, nil) })
	for i, stage := range stages {
		stages[i] = sync.OnceValue(stage)
	}
	return stages
}

// nearFocus selects the tests near the change, unless they are its own or most of the suite.
func (r *prover) nearFocus(ctx context.Context) *runner.Focus {
	var tests []runner.Test
	for _, file := range nearTests(ctx, r.change) {
		tests = append(tests, r.first.results.InSource(file)...)
	}
	focus, ran := focusOn(tests), r.first.results
	if focus == nil || 2*len(focus.Tests) > max(len(ran.Tests), len(ran.Files)) || focusKey(focus) == focusKey(r.focus) {
		return nil
	}
	return focus
}

// all returns the coverage of the whole profile, and measures that if need be.
func (m *measurement) all() *coverage {
	if last := m.seen[len(m.seen)-1]; last.whole {
		return last
	}
	return m.stages[len(m.stages)-1]()
}

func (m *measurement) lacksTests() bool {
	return slices.ContainsFunc(m.sources, func(s *editedSource) bool {
		return m.leftOut(s) == "" && slices.ContainsFunc(s.Parts, func(p *parts.Part) bool { return len(m.unreached(s, p, false)) > 0 })
	})
}

// unreached lists the lines of a part that no measured test ran, with or without those that need none.
func (m *measurement) unreached(s *editedSource, p *parts.Part, excused bool) []int {
	lines := []int{}
	for _, statement := range p.Statements {
		needsTest := !statement.Excused && (statement.Gate == nil || m.seen.first(s.sites[statement.Gate]) != nil)
		if site := s.sites[statement.Node]; site != 0 && m.seen.first(site) == nil && (excused || needsTest) {
			lines = append(lines, statement.Lines...)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// leftOut says why no test is expected to run a file, unless some test did.
func (m *measurement) leftOut(s *editedSource) string {
	ran := func(other *editedSource) bool {
		return m.seen.first(slices.Collect(maps.Values(other.sites))...) != nil
	}
	sameLanguage := func(other *editedSource) bool { return other.family() == s.family() && ran(other) }
	switch {
	case s.leftOut != "" && !ran(s):
		return s.leftOut
	case !s.runs && !slices.ContainsFunc(m.sources, sameLanguage):
		return "the profile is not seen to run this language"
	}
	return ""
}

// cover runs the profile on the tree with probes.
func (r *prover) cover(ctx context.Context, probed sandbox.Diff, log string, focus *runner.Focus) *coverage {
	c := &coverage{focus: focus}
	run := r.try(ctx, trial{
		diff: probed, testsOnly: true, explained: true, focus: focus, limit: r.hangLimit(),
		// A coverage floor, or a test that the probes upset, must not keep the later commands from running.
		goesOn: func(results runner.Run) bool { return results.Passed > 0 },
		then: func(box sandbox.Sandbox, _ profileRun, _ func(trial) profileRun) (err error) {
			c.callers, err = readProbes(ctx, box, log)
			return err
		},
	})
	c.took, c.upset = run.longest(), r.passingOnChange(run.results.Failures())
	c.fault = r.probeFault(run, c.upset)
	c.whole = focus == nil || c.fault == "" && !r.first.opaque && r.first.results.Counted() && run.results.Passed >= r.first.results.Passed
	return c
}

func (r *prover) probeFault(run profileRun, failures []runner.Test) string {
	switch {
	case run.status != Pass:
		return "with probes in the code, " + run.reason
	case len(failures) > 0:
		return "with probes in the code, tests fail: " + listing(nameTests(failures))
	case run.results.Broken && !r.first.results.Broken || run.results.Early:
		return "with probes in the code, some tests did not build or did not end"
	}
	return ""
}

var errProbesLost = errors.New("the log of the probes could not be read")

// readProbes takes the log out of a sandbox.
func readProbes(ctx context.Context, box sandbox.Sandbox, log string) (map[int][]runner.Caller, error) {
	const end = "end of the log"
	script := `for f in ` + log + `*; do if [ -f "$f" ]; then LC_ALL=C sort -u "$f" && rm -f "$f" || exit; fi; done; echo ` + end
	result, err := box.Run(ctx, sandbox.Command{Script: script, Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	if result.Truncated || !strings.HasSuffix(strings.TrimSpace(string(result.Output)), end) {
		return nil, obstacle{errProbesLost}
	}
	callers := map[int][]runner.Caller{}
	for line := range strings.Lines(string(result.Output)) {
		fields := strings.SplitN(strings.TrimRight(line, "\r\n"), "\t", 3)
		if site, err := strconv.Atoi(fields[0]); err == nil && len(fields) == 3 {
			callers[site] = append(callers[site], runner.Caller{File: fields[1], Name: fields[2]})
		}
	}
	return callers, nil
}

// callersOf lists the distinct callers of some sites. complete is false if other tests may depend on them too,
// as on code that ran while a module was loaded.
func (c *coverage) callersOf(sites []int) (callers []runner.Caller, complete bool) {
	complete = true
	seen := map[runner.Caller]bool{}
	for _, site := range sites {
		for _, caller := range c.callers[site] {
			if caller.Name == rewrite.Sampled {
				caller.Name = ""
			}
			if caller == (runner.Caller{}) {
				complete = false
			} else if !seen[caller] {
				seen[caller], callers = true, append(callers, caller)
			}
		}
	}
	return callers, complete
}

// siteAt returns the site of the innermost probed statement around an offset, or 0.
func (s *editedSource) siteAt(offset int) int {
	var innermost *syntax.Node
	for _, n := range s.Touched {
		if n.Start <= offset && offset < n.End && (innermost == nil || innermost.Contains(n.Span)) {
			innermost = n
		}
	}
	return s.sites[innermost]
}
