package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nomarmy/nomarmy/internal/engine/progress"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/sandbox"
)

// logFolder, in [Plan.ArtifactDir], has one file for each run.
const logFolder = "logs"

// log adds a command's whole output to its run's file. A log decides nothing, so a fault only loses it.
func (s *stage) log(run *profileRun, t trial, script string, result sandbox.Result) {
	if s.plan.ArtifactDir == "" {
		return
	}
	if run.log == "" {
		run.log = filepath.Join(s.plan.ArtifactDir, logFolder, fmt.Sprintf("%02d-%s.log", s.runs.Add(1), cmp.Or(t.label, "proof")))
	}
	output := withheld
	if !s.opened || !s.withholds() {
		output = s.redactor.RedactTail(string(result.Output), result.Truncated)
	}
	text := fmt.Sprintf("$ %s\n%s\n[exit status %d after %s]\n\n", script, strings.TrimRight(output, "\n"),
		result.ExitCode, result.Duration.Round(time.Millisecond))
	if makeParent(run.log) != nil {
		return
	}
	if file, err := os.OpenFile(run.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString(s.masker.Mask(text))
		_ = file.Close()
	}
}

// logUnfinished keeps what a command on the change printed before an interrupt or a fault, which may show where it hung.
func (s *stage) logUnfinished(run *profileRun, t trial, script string, result sandbox.Result) {
	if t.deciding && len(result.Output) > 0 {
		s.log(run, t, script, result)
	}
}

// beatInterval is how often a long command says how far it is.
const beatInterval = 10 * time.Second

// watched runs a command, and tells of its time and its tests while it lasts.
func (r *prover) watched(ctx context.Context, box sandbox.Sandbox, command sandbox.Command, shown string) (sandbox.Result, error) {
	if r.Progress == nil && !progress.Heard(ctx) {
		return box.Run(ctx, command)
	}
	counter, start, done := &runner.Counter{}, time.Now(), make(chan struct{})
	defer close(done)
	command.Output = counter
	go func() {
		beat := time.NewTicker(beatInterval)
		defer beat.Stop()
		for {
			select {
			case <-done:
				return
			case <-beat.C:
			}
			step := fmt.Sprintf("`%.60s`: %s", shown, time.Since(start).Round(time.Second))
			tests := counter.Tests()
			if tests > 0 {
				step += fmt.Sprintf(", %d tests so far", tests)
			}
			r.tell(step, tests)
		}
	}()
	return box.Run(ctx, command)
}
