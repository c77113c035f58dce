package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

type runVerb struct {
	Task         string        `arg:"" optional:"" help:"What the worker is to do."`
	Command      string        `xor:"worker" placeholder:"CMD" help:"A shell command that does the work, offline, with the brief on standard input."`
	Agent        string        `xor:"worker" placeholder:"NAME" help:"The agent that does the work."`
	Role         string        `xor:"worker" placeholder:"NAME" help:"The army's role that does the work."`
	Model        string        `placeholder:"NAME" help:"A model in place of the role's or the agent's."`
	Acceptance   []string      `sep:"none" placeholder:"TEXT" help:"What has to be true of the result. Repeat it for more."`
	Mode         job.Mode      `placeholder:"MODE" help:"implement (the default), tests, scout, decompose or verify."`
	Stakes       job.Stakes    `placeholder:"STAKES" help:"normal (the default), or high, which needs another vendor's review."`
	Base         string        `xor:"base" placeholder:"REF" help:"The commit to start from, or to carry continued work onto. Default: HEAD."`
	ContinueFrom string        `xor:"start" placeholder:"JOB" help:"Start from that job's work and findings."`
	Reviews      string        `xor:"start,base" placeholder:"JOB" help:"Review that job's commit."`
	TestsFrom    string        `xor:"start,base" placeholder:"JOB" help:"Start from that tests job's commit, with its tests frozen."`
	Freeze       []string      `sep:"none" placeholder:"GLOB" help:"Tests that have to pass untouched. Repeat it for more."`
	Repair       *int          `placeholder:"N" help:"How often findings go back to the worker. Default: 1, or 0 for --command."`
	RunID        string        `name:"run" placeholder:"RUN" help:"The run whose limits apply."`
	Timeout      time.Duration `default:"30m" help:"How long the worker may take."`
	Detach       bool          `help:"Print the job's ID, and let it go on in the background."`
	Detached     bool          `hidden:"" env:"NOMARMY_DETACHED"`
	Runs         runs          `embed:""`
	Output       output        `embed:""`
}

func (v *runVerb) job() nomarmy.Job {
	request := nomarmy.Job{
		Task: v.Task, Acceptance: v.Acceptance, Mode: v.Mode, Agent: v.Agent, Role: v.Role, Model: v.Model,
		Base: v.Base, Verify: verify.Options(v.Runs), Stakes: v.Stakes, Timeout: v.Timeout,
		ContinueFrom: v.ContinueFrom, Reviews: v.Reviews, RunID: v.RunID, TestsFrom: v.TestsFrom, Freeze: v.Freeze, Repair: v.Repair,
	}
	if v.Command != "" {
		request.Worker = nomarmy.CommandWorker(v.Command)
	}
	return request
}

func (v *runVerb) Run(ctx context.Context, c *common) error {
	if v.Detached {
		return runDetached(ctx, c, v.job())
	} else if v.Detach {
		return detach(v.Output.wantsJSON(c))
	}
	repo, err := nomarmy.Open(ctx, c.Repo, v.Output.options(c))
	if err != nil {
		return err
	}
	record, err := repo.Run(ctx, v.job())
	if err != nil && record != nil {
		return unfinished(repo, record, err)
	} else if err != nil {
		return err
	}
	return v.Output.finishJob(c, record)
}

// A jobError says more than that the program was interrupted.
type jobError struct{ error }

// unfinished says why a job has no verdict, and where its work is.
func unfinished(repo *nomarmy.Repo, record *job.Record, err error) error {
	if record.State == job.Interrupted {
		err = fmt.Errorf("interrupted: %s", record.Error)
	}
	if patch, _ := repo.JobPatch(record.ID); len(patch) > 0 {
		err = fmt.Errorf("%w\nThe work that was saved: nomarmy jobs %s --patch, or nomarmy run --continue-from %[2]s", err, record.ID)
	}
	return jobError{fmt.Errorf("job %s: %w", record.ID, err)}
}
