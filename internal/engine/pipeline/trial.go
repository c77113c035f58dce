package pipeline

import (
	"context"
	"time"

	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/verify"
)

// Try runs the profile of a change's contract, with no proof, and says how that ended.
func (p *Pipeline) Try(ctx context.Context, change *frozen.Change, report *verify.Report) (scan.Outcome, error) {
	if err := p.Verify(ctx, change, report, verify.Options{NoRegression: true}); err != nil {
		return scan.Outcome{}, err
	}
	v := report.Verification
	outcome := scan.Outcome{Passed: v.Status == verify.Pass, Reason: v.Reason, Notes: v.Notes, Log: v.Log}
	for _, command := range v.Commands {
		if command.Tests != nil {
			outcome.Passes += command.Tests.Passed
		}
		if !command.Setup {
			outcome.Took += time.Duration(command.Milliseconds) * time.Millisecond
		}
		if command.Status == verify.Fail && outcome.Failed == "" {
			outcome.Failed, outcome.Output, outcome.TimedOut = command.Command, command.Output, command.TimedOut
		}
	}
	for _, f := range v.Failures {
		outcome.Failures = append(outcome.Failures, scan.Failure{Test: f.Test, Error: f.Message, Excusable: f.Excuse != ""})
	}
	return outcome, nil
}
