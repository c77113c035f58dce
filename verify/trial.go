package verify

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/sandbox"
)

// A trial is one variant of the tree, and how much of the profile to run on it.
type trial struct {
	diff sandbox.Diff
	// label names the run's log.
	label string
	// deciding marks the one run that gives the verdict.
	deciding bool
	// borrows takes the place of the deciding run, which waits for this one.
	borrows bool
	// commands, if set, are run in place of the profile's, by their index. Builds before them still run.
	commands map[int]runner.Command
	// last, if set, is the index of the last command to run.
	last *int
	// testsOnly leaves out linters, which prove nothing and would hide the tests after them.
	testsOnly bool
	focus     *runner.Focus
	// limit, if set, lowers each command's time limit.
	limit time.Duration
	// earlier is what each command gave on the change, once that is known.
	earlier map[int]runner.Run
	// lookups are the new names that the variant lacks.
	lookups *lookups
	// explained asks the runners for the place of each failure, and env adds variables.
	explained bool
	env       map[string]string
	// ignored are tests whose results say nothing of this variant.
	ignored []runner.Test
	// goesOn, if set, says of a failed command's results whether the later commands still run.
	goesOn func(runner.Run) bool
	// then, if set, is given the sandbox before it is discarded, and a way to run the profile in it again.
	then func(box sandbox.Sandbox, run profileRun, again func(trial) profileRun) error
	// again leaves out the set-up, which has run in this sandbox.
	again bool
}

// try makes a run of the proof, once a slot is free.
func (r *prover) try(ctx context.Context, t trial) profileRun {
	t.earlier = r.first.each
	return r.inSlot(ctx, t)
}

func (r *prover) inSlot(ctx context.Context, t trial) profileRun {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
		return r.variant(ctx, t, nil)
	case <-ctx.Done():
		return profileRun{status: NotRun, reason: ctx.Err().Error()}
	}
}

// repeat runs the change again. That shows whether its pass repeats, and
// whether its own tests also pass when they run alone.
func (r *prover) repeat(ctx context.Context, focused bool) profileRun {
	once, t := &r.repeats[0], trial{diff: r.whole, testsOnly: true}
	if focused {
		once, t.focus = &r.repeats[1], r.focus
	}
	once.Do(func() { once.profileRun = r.try(ctx, t) })
	return once.profileRun
}

// focusHolds reports whether a failure under the focus can be blamed on the variant.
func (r *prover) focusHolds(ctx context.Context) bool { return r.repeat(ctx, true).clean() }

// passesAlone is focusHolds for any focus.
func (r *prover) passesAlone(ctx context.Context, focus *runner.Focus) bool {
	if focus == nil || focusKey(focus) == focusKey(r.focus) {
		return focus == nil || r.focusHolds(ctx)
	}
	control, _ := r.controls.LoadOrStore(focusKey(focus), sync.OnceValue(func() bool {
		return r.try(ctx, r.forReading(trial{diff: r.whole, focus: focus})).clean()
	}))
	return control.(func() bool)()
}

// clean reports whether tests ran, and all passed. A coverage floor may still have failed the command.
func (r profileRun) clean() bool {
	return r.status != NotRun && !r.failed().TimedOut && (allPassed(r.results) || r.status == Pass && !r.results.Known())
}

func allPassed(run runner.Run) bool { return run.Passed > 0 && len(run.Failures()) == 0 && !run.Broken }

// adapt gives the i-th command as the trial runs it. An empty script is left out.
func (r *prover) adapt(t trial, i int, script string) sandbox.Command {
	if i < len(r.Setup) {
		return sandbox.Command{Script: script}
	}
	if own, given := t.commands[i]; given || t.commands != nil && (!runner.Static(script) || runner.WithoutLinters(script) == "") {
		return sandbox.Command{Script: own.Script, Env: own.Env}
	}
	earlier := t.earlier[i]
	if lean := runner.WithoutLinters(script); t.testsOnly && (lean != "" || !earlier.Known()) {
		script = lean
	}
	command := runner.NewCommand(script, overlay(r.env, t.env))
	if t.explained {
		command.Explain(earlier)
	}
	if t.focus != nil && earlier.Known() {
		if len(t.focus.Tests) > 0 && !slices.ContainsFunc(t.focus.Tests, earlier.MayHold) {
			return sandbox.Command{}
		}
		command.Narrow(*t.focus, earlier)
	}
	return sandbox.Command{Script: command.Whole(), Env: command.Env}
}

// A profileRun is the set-up and the profile, run once on one variant of the tree.
type profileRun struct {
	status Outcome
	reason string
	// lost is true where the sandbox was taken away.
	lost     bool
	commands []CommandResult
	// results sums up each, which is by the index of the command.
	results runner.Run
	each    map[int]runner.Run
	// opaque is true where a command may have run tests that we cannot see.
	opaque  bool
	reports map[string]bool
	// log is the file that has the whole output.
	log string
}

// stop returns the index of the command that stopped the run, or -1.
func (r profileRun) stop() int {
	return slices.IndexFunc(r.commands, func(c CommandResult) bool { return c.Status == Fail })
}

func (r profileRun) failed() CommandResult {
	if i := r.stop(); i >= 0 {
		return r.commands[i]
	}
	return CommandResult{}
}

func (r *profileRun) record(ctx context.Context, box sandbox.Sandbox, i int, script string, result sandbox.Result) (err error) {
	if r.each == nil {
		r.each, r.reports = map[int]runner.Run{}, map[string]bool{}
	}
	read := runner.Read(script, result.Output)
	if result.Truncated {
		read.Uncounted, read.Early = true, false
	}
	if read.WantsReports() && !runner.Static(script) {
		var reported runner.Run
		reported, err = r.readReports(ctx, box)
		if reported.Known() {
			reported.Absent, reported.Broken = read.Absent, read.Broken
			read = reported
		}
		r.opaque = r.opaque || !read.Known()
	}
	r.each[i] = read
	if read.Counted() {
		r.commands[i].Tests = &TestCounts{Passed: read.Passed, Failed: len(read.Failures()), Skipped: read.Skipped}
	}
	r.results.Add(read)
	return err
}

// readReports reads the reports that the last command wrote. A report that
// came with the tree is not among the changes.
func (r *profileRun) readReports(ctx context.Context, box sandbox.Sandbox) (run runner.Run, err error) {
	changes, err := box.Changes(ctx)
	if err != nil {
		return run, err
	}
	fresh, budget := map[string]bool{}, int64(maxOutputBytes)
	for _, entry := range changes.Written {
		if runner.MayReport(entry.Path) && !r.reports[entry.Path] && entry.Mode.IsRegular() {
			budget -= entry.Size
			if budget < 0 {
				return run, nil
			}
			fresh[entry.Path] = true
		}
	}
	if len(fresh) == 0 {
		return run, nil
	}
	maps.Copy(r.reports, fresh)
	err = box.Read(ctx, slices.Sorted(maps.Keys(fresh)), func(file sandbox.File) error {
		run.Add(runner.ReadReport(file.Path, file.Data))
		return nil
	})
	return run, err
}

// ranNothing says why a run that exited with status 0 is no pass, if it is none.
func (r profileRun) ranNothing() string {
	if r.status != Pass {
		return ""
	}
	for i, command := range r.commands {
		if r.each[i].Early {
			return "`" + command.Command + "` exited with status 0 before its test runner had finished"
		}
		if failed := r.each[i].Failures(); len(failed) > 0 && runner.MayMask(command.Command) {
			return "`" + command.Command + "` exited with status 0, but hides the failure of " + listing(nameTests(failed))
		}
	}
	if r.results.Counted() && r.results.Passed == 0 && len(r.results.Failures()) == 0 && !r.opaque {
		return "the profile exited with status 0, but no test ran"
	}
	return ""
}

// hangLimit keeps an endless loop in a variant from taking all of the time limit.
func (r *prover) hangLimit() time.Duration { return 30*time.Second + 5*r.first.longest() }

func (r profileRun) longest() (longest time.Duration) {
	for _, command := range r.commands {
		longest = max(longest, time.Duration(command.Milliseconds)*time.Millisecond)
	}
	return longest
}
