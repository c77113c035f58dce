package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/sandbox"
)

// pending lists the commands, none of them run yet.
func (p Plan) pending() []CommandResult {
	commands := []CommandResult{}
	for i, command := range slices.Concat(p.Setup, p.Profile.Commands) {
		commands = append(commands, CommandResult{Command: secrets.Redact(command), Setup: i < len(p.Setup), Status: NotRun})
	}
	return commands
}

// runCommands runs the set-up and the profile in one sandbox, up to the first failure that counts.
func (r *prover) runCommands(ctx context.Context, box sandbox.Sandbox, stage *stage, t trial, run *profileRun) error {
	left := r.Profile.Timeout()
	run.status, run.reason = NotRun, "every command skipped itself, since the files that it is scoped to did not change"
	for i, script := range slices.Concat(r.Setup, r.Profile.Commands) {
		if t.again && i < len(r.Setup) || t.last != nil && i > *t.last {
			continue
		}
		started := time.Now()
		granted, err := stage.before(ctx, i)
		if err != nil {
			return err
		}
		scoped, runs := r.scopes.on(r.change, t, script)
		if !runs && i >= len(r.Setup) {
			run.commands[i].Status = Skipped
			continue
		}
		command, next := &run.commands[i], r.adapt(t, i, script)
		if next.Script == "" {
			command.Status, run.status, run.reason = Skipped, Pass, ""
			continue
		}
		// What differs by change stays out of the Spec, whose warm-up is cached for other changes.
		next.Env = overlay(r.env, next.Env, scoped, granted)
		next.Timeout = max(min(r.Profile.CommandTimeout(), left-time.Since(started), cmp.Or(t.limit, left)), time.Millisecond)
		result, err := r.runOne(ctx, box, t, next, command.Command)
		if err == nil && !command.Setup {
			err = run.record(ctx, box, i, next.Script, result)
		}
		if err != nil {
			stage.logUnfinished(run, t, next.Script, result)
			return err
		}
		left -= time.Since(started)
		command.ExitCode, command.TimedOut, command.Milliseconds = result.ExitCode, result.TimedOut, result.Duration.Milliseconds()
		if !result.Passed() {
			command.Output = stage.tail(ctx, string(runner.Readable(result.Output)), result.Truncated)
		}
		stage.log(run, t, next.Script, result)
		if !r.settle(ctx, t, run, i, result) {
			run.fail(i)
			return nil
		}
		run.pass(i, strings.TrimSpace(string(result.Output)) == "" && skippedItself(script, next.Env))
	}
	return nil
}

// pass goes on after the i-th command. Only one of the profile's that did something makes the run a pass.
func (r *profileRun) pass(i int, skipped bool) {
	switch command := &r.commands[i]; {
	case command.Setup:
		command.Status = Pass
	case skipped:
		command.Status = Skipped
	default:
		command.Status, r.status, r.reason = Pass, Pass, ""
	}
}

func (r *prover) runOne(ctx context.Context, box sandbox.Sandbox, t trial, command sandbox.Command, shown string) (sandbox.Result, error) {
	if !t.deciding {
		return box.Run(ctx, command)
	}
	result, err := r.watched(ctx, box, command, shown)
	r.readSARIF("the output of `"+shown+"`", printedSARIF(result.Output))
	return result, err
}

// settle reports whether the run goes on after its i-th command.
func (r *prover) settle(ctx context.Context, t trial, run *profileRun, i int, result sandbox.Result) (goesOn bool) {
	switch results := run.each[i]; {
	case result.Passed():
		goesOn = true
	case result.TimedOut || run.commands[i].Setup:
	case t.deciding:
		goesOn = r.excuse(ctx, run, i, result.Output)
	default:
		goesOn = t.goesOn != nil && t.goesOn(results) || onlyExcused(results, r.setAsideIn(t))
	}
	run.setAside(i, r.setAsideIn(t))
	return goesOn
}

// fail ends the run at its i-th command.
func (r *profileRun) fail(i int) {
	r.commands[i].Status, r.status, r.reason = Fail, Fail, r.commands[i].ending()
}

// ending says how a command failed.
func (c CommandResult) ending() string {
	if c.TimedOut {
		return fmt.Sprintf("`%s` was stopped at its time limit of %s", c.Command, (time.Duration(c.Milliseconds) * time.Millisecond).Truncate(time.Second))
	}
	return fmt.Sprintf("`%s` exited with status %d", c.Command, c.ExitCode)
}
