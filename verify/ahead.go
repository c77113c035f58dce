package verify

import (
	"context"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
)

// A profile that ends within aheadDelay needs no look ahead. Nor is one worth making with over a third of the test files.
const (
	aheadDelay     = 1500 * time.Millisecond
	aheadShareOver = 3
)

// lookAhead runs the tests that are nearest to the change beside the profile. It gives their run if one of them
// fails twice, passes on the base and is no known failure. A pass decides nothing.
func (r *prover) lookAhead(ctx context.Context) (profileRun, bool) {
	selected := r.selection != nil && r.selection.Affected < r.selection.Total
	if cap(r.slots) < 2 || selected || len(r.change.Files) == 0 {
		return profileRun{}, false
	}
	select {
	case <-time.After(aheadDelay):
	case <-ctx.Done():
		return profileRun{}, false
	}
	near := nearTests(ctx, r.change)
	t := trial{label: "nearest-tests", diff: r.whole, commands: r.narrowedTo(ctx, near)}
	if len(t.commands) == 0 || len(near)*aheadShareOver > len(r.testFiles()) {
		return profileRun{}, false
	}
	run := r.inSlot(ctx, t)
	i := run.stop()
	failures := slices.DeleteFunc(run.each[i].Failures(), func(t runner.Test) bool { return r.isKnown(t) || t.Status == runner.Stalled })
	if len(failures) == 0 {
		return profileRun{}, false
	}
	// Only the files that failed are run again, and on the base only those that it has.
	near = slices.DeleteFunc(near, func(file string) bool {
		changed := r.change.File(file)
		return changed != nil && changed.Status != Modified || !slices.ContainsFunc(failures, func(t runner.Test) bool { return t.MayBeIn(file) })
	})
	t.commands, t.last = r.narrowedTo(ctx, near), &i
	if _, narrowed := t.commands[i]; !narrowed {
		return profileRun{}, false
	}
	base := r.inSlot(ctx, trial{label: "base", commands: t.commands, last: t.last, goesOn: hasFailures}).each[i]
	failures = slices.DeleteFunc(failures, func(t runner.Test) bool { return !passesIn(base, t) || !base.Listed() && r.isOwn(t) })
	if len(failures) == 0 {
		return profileRun{}, false
	}
	again := r.inSlot(ctx, t).each[i]
	failures = slices.DeleteFunc(failures, func(t runner.Test) bool { return !failsIn(again, t) })
	run.reason += "; the run was ended early, since tests near the change fail twice and pass on the base: " + listing(nameTests(failures))
	return run, len(failures) > 0 && ctx.Err() == nil
}

// narrowedTo gives each of the profile's commands that can be asked for just these test files.
func (r *prover) narrowedTo(ctx context.Context, files []string) map[int]runner.Command {
	commands := map[int]runner.Command{}
	for i, script := range r.Profile.Commands {
		trace := r.follow(ctx, script)
		if len(trace.Calls) == 0 || trace.Err != nil {
			continue
		}
		dir := trace.Calls[len(trace.Calls)-1].Dir
		command := runner.NewCommand(runner.WithoutLinters(script), r.env)
		if command.Within(trace.Calls, subtree(r.change.New, dir), allBelow(dir, files), allBelow(dir, r.testFiles())) {
			commands[len(r.Setup)+i] = command
		}
	}
	return commands
}

// follow finds what a command runs on the change. The affected tests are ours to choose, so they count as no argument of its own.
func (r *prover) follow(ctx context.Context, script string) shell.Trace {
	trace := shell.Follow(ctx, r.change.New, []string{script}, nil)
	for i := range trace.Calls {
		trace.Calls[i].Vague = trace.Calls[i].Vague && !r.scopes.selects(script)
	}
	return trace
}

func allBelow(dir string, files []string) (inside []string) {
	for _, file := range files {
		if rest, ok := below(dir, file); ok {
			inside = append(inside, rest)
		}
	}
	return inside
}
