package verify

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A sign is what a run on a variant says about the tests.
type sign int

const (
	// faulted is a fault of the sandbox or the set-up, and stalled a time limit.
	faulted sign = iota
	stalled
	passed
	// unbuilt is a failure before any test: a build, an import or a linter.
	unbuilt
	crashed
	// exited is a failure of a runner whose results cannot be read.
	exited
	asserted
)

// A reading is a trial's run, with its sign and the tests that gave it.
type reading struct {
	trial trial
	run   profileRun
	sign  sign
	tests []runner.Test
}

// noticed reports whether the tests objected to the variant by their own checks.
func (r reading) noticed() bool { return r.sign == asserted || r.sign == exited }

// read runs a trial. Of the tests that fail, only those for which counts holds decide.
func (r *prover) read(ctx context.Context, t trial, counts func(runner.Test) bool) reading {
	t = r.forReading(t)
	return r.interpret(ctx, t, r.try(ctx, t), counts)
}

func (r *prover) forReading(t trial) trial {
	t.testsOnly, t.explained, t.limit = true, true, cmp.Or(t.limit, r.hangLimit())
	return t
}

// The exit statuses by which a shell or the system reports its own faults.
const (
	statusTimedOut    = 124
	statusNotRunnable = 126
	statusNotFound    = 127
	statusKilled      = 137
)

func (r *prover) interpret(ctx context.Context, t trial, run profileRun, counts func(runner.Test) bool) reading {
	failed, i := run.failed(), run.stop()
	by, failures := r.sortFailures(ctx, t, run, counts), run.each[i].Failures()
	is := func(s sign, tests ...runner.Test) reading { return reading{t, run, s, tests} }
	switch {
	case run.status == Pass:
		return is(passed)
	case failed.TimedOut:
		return is(stalled)
	// A kill comes from outside, as for want of memory.
	case run.status == NotRun || failed.Setup || failed.ExitCode == statusKilled:
		return is(faulted)
	case by[runner.Asserted] != nil:
		return is(asserted, by[runner.Asserted]...)
	case by[runner.Stalled] != nil || failed.ExitCode == statusTimedOut:
		return is(stalled, by[runner.Stalled]...)
	case by[runner.Crashed] != nil:
		return is(crashed, by[runner.Crashed]...)
	case run.each[i].Broken:
		return is(unbuilt)
	case run.each[i].Passed > 0 && len(failures) == 0 && !run.each[i].Early:
		// Every test passed. What failed is a coverage floor, a linter or the like.
		return is(passed)
	case r.first.each[i].Counted() || len(failures) > 0:
		return is(unbuilt)
	}
	return is(r.signOfOutput(t, failed))
}

// sortFailures groups the failures that count by how they came about.
func (r *prover) sortFailures(ctx context.Context, t trial, run profileRun, counts func(runner.Test) bool) map[runner.Status][]runner.Test {
	by, missed := map[runner.Status][]runner.Test{}, t.lookups.missedIn(run.results)
	sources := r.sourcesIn(ctx, t)
	for _, test := range r.passingOnChange(run.each[run.stop()].Failures()) {
		if counts == nil || counts(test) {
			status := ownAssertion(ctx, sources, test)
			if status == runner.Asserted && (missed || t.lookups.madeBy(test)) {
				status = runner.Crashed
			}
			by[status] = append(by[status], test)
		}
	}
	return by
}

// signOfOutput reads the failure of a runner that gives no results.
func (r *prover) signOfOutput(t trial, failed CommandResult) sign {
	output := []byte(failed.Output)
	switch {
	case runner.Static(failed.Command) || runner.Unbuilt(output) || failed.ExitCode == statusNotRunnable || failed.ExitCode == statusNotFound:
		return unbuilt
	case r.missesNewFile(failed.Output) || t.lookups.made():
		return unbuilt
	case runner.Crash(output):
		return crashed
	}
	return exited
}

// missesNewFile reports whether a command could not open a file that the change adds,
// which is to a script what a failed import is to a module.
func (r *prover) missesNewFile(output string) bool {
	for line := range strings.Lines(output) {
		if strings.Contains(line, "No such file") || strings.Contains(line, "no such file") || strings.Contains(line, "Can't open") {
			if slices.ContainsFunc(r.change.Files, func(f *File) bool {
				return f.New.inProduction() && (f.Old == nil || f.Old.Path != f.Path) && strings.Contains(line, path.Base(f.Path))
			}) {
				return true
			}
		}
	}
	return false
}

// helpsTests reports whether a word of the path marks a library of assertions. latest.py has none.
func helpsTests(file string) bool {
	words := strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "test") || strings.HasPrefix(word, "assert") || word == "pytest" || word == "unittest"
	})
}

// passingOnChange drops the tests that the run on the change is known not to have passed.
func (r *prover) passingOnChange(tests []runner.Test) []runner.Test {
	if len(tests) == 0 {
		return nil
	}
	passed := map[string]bool{}
	for _, t := range r.first.results.Tests {
		passed[t.ID()] = passed[t.ID()] || t.Status == runner.Passed
	}
	listed := r.first.results.Listed()
	return slices.DeleteFunc(slices.Clone(tests), func(t runner.Test) bool {
		ok, named := passed[t.ID()]
		// Only a runner that a focus steers by name could run a test that the profile left out.
		return !ok && (named || listed && t.Runner.MayWiden())
	})
}

// ownAssertion corrects a failure's status by the source lines that reported it.
func ownAssertion(ctx context.Context, sources func(name string) *Version, test runner.Test) runner.Status {
	seen := map[runner.Site]bool{}
	for _, site := range test.Sites {
		source := sources(site.Path)
		if source == nil || seen[site] {
			continue
		}
		seen[site] = true
		span, text := lineOf(source.Text, site.Line)
		inTest := Classify(source.Path) != Production || helpsTests(source.Path)
		var statement string
		if facts := source.Facts(ctx); facts != nil {
			inTest = inTest || slices.ContainsFunc(facts.TestOnly, func(s syntax.Span) bool { return s.Start <= span && span < s.End })
			if around := facts.SimpleStatementAt(span); around != nil {
				statement = around.Text()
			}
		}
		if status := test.Judged(runner.SourceLine{Text: text, Statement: statement, InTest: inTest}); status != test.Status {
			return status
		}
	}
	return test.Status
}

// lineOf returns where the text of a line starts, and that text.
func lineOf(text []byte, number int) (offset int, content string) {
	for line := range bytes.Lines(text) {
		number--
		if number == 0 {
			return offset + len(line) - len(bytes.TrimLeft(line, " \t")), string(bytes.TrimSpace(line))
		}
		offset += len(line)
	}
	return offset, ""
}

// sourcesIn finds and parses each file once, since a test that fails in a loop may name one a million times.
func (r *prover) sourcesIn(ctx context.Context, t trial) func(name string) *Version {
	found := map[string]*Version{}
	return func(name string) *Version {
		if _, known := found[name]; !known {
			found[name] = r.source(ctx, t, name)
		}
		return found[name]
	}
}

// source finds a file of a trial's tree by a path that may lack its leading folders.
func (r *prover) source(ctx context.Context, t trial, name string) *Version {
	name = strings.TrimPrefix(name, sandbox.WorkDir+"/")
	for _, f := range t.diff.Write {
		if f.Path == name || strings.HasSuffix(f.Path, "/"+name) {
			return NewVersion(f.Path, f.Mode, f.Data)
		}
	}
	if _, err := fs.Stat(r.change.Old, name); err != nil && !path.IsAbs(name) {
		// A class is known by its package alone, and its file holds its name.
		class := strings.TrimSuffix(path.Base(name), path.Ext(name))
		found, _ := r.change.Old.Search(ctx, func(file string) bool { return strings.HasSuffix(file, "/"+name) }, class) // else there is no line
		if len(found) == 1 {
			name = found[0]
		}
	}
	if data, err := fs.ReadFile(r.change.Old, name); err == nil {
		return NewVersion(name, 0o644, data)
	}
	return nil
}

// nameTests spells tests for a report.
func nameTests(tests []runner.Test) (names []string) {
	for _, t := range tests {
		names = append(names, t.Label())
	}
	return reportable(names)
}

func reportable(names []string) []string {
	const most = 100
	slices.Sort(names)
	names = slices.Compact(names)
	names = names[:min(len(names), most)]
	for i, name := range names {
		names[i] = strings.ToValidUTF8(secrets.Redact(name), "\uFFFD")
	}
	return names
}

// listing names the first few of a list.
func listing(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
