package cli

import (
	"context"
	"fmt"

	"github.com/nomarmy/nomarmy"

	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
)

type trustVerb struct {
	Map    trustMapVerb    `cmd:"" help:"Print a scout's brief for the trust map, or write a proposal."`
	Review trustReviewVerb `cmd:"" help:"Accept, edit or drop the proposed and suggested entries."`
	Ack    trustAckVerb    `cmd:"" help:"Record a person's decision on a job."`
	Defect trustDefectVerb `cmd:"" help:"Record a defect that a review found in a job."`
}

type trustAckVerb struct {
	Job    string `arg:"" help:"The job."`
	Accept bool   `xor:"decision" required:"" help:"Permit its integration."`
	Reject bool   `xor:"decision" required:"" help:"Refuse its integration."`
	Reason string `required:"" placeholder:"TEXT" help:"Why."`
}

func (v *trustAckVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	decision, outcome := job.Rejected, "is rejected, and must not be integrated"
	if v.Accept {
		decision, outcome = job.Accepted, "is accepted"
	}
	record, err := repo.Acknowledge(ctx, v.Job, job.Acknowledgement{Decision: decision, Reason: v.Reason})
	if err != nil {
		return err
	}
	return tell(c, record, fmt.Sprintf("Job %s, with the tree %s, %s.", record.ID, record.Tree, outcome))
}

type trustDefectVerb struct {
	Job    string `arg:"" help:"The job."`
	File   string `required:"" placeholder:"PATH" help:"The file, from the repository's root."`
	Symbol string `placeholder:"NAME" help:"The function, method or class."`
	Reason string `required:"" placeholder:"TEXT" help:"What was wrong."`
}

func (v *trustDefectVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	record, err := repo.RecordDefect(ctx, v.Job, job.Defect{File: v.File, Symbol: v.Symbol, Reason: v.Reason})
	if err != nil {
		return err
	}
	return tell(c, record, "The defect is recorded. Two in one place make a suggestion for nomarmy trust review.")
}

// tell prints a result as JSON, or else its text.
func tell[T any](c *common, result T, text string) error {
	if c.JSON {
		return printJSON(result)
	}
	_, err := fmt.Println(plain.Text(text))
	return err
}
