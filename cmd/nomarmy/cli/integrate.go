package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/job"
	"github.com/nomarmy/nomarmy/verify"
)

type integrateVerb struct {
	Jobs    []string `arg:"" name:"job" help:"The jobs to merge, in order."`
	Into    string   `required:"" placeholder:"BRANCH" help:"A branch that is not checked out, or whose checkout is clean."`
	Profile string   `placeholder:"NAME" help:"The profile for the merged tree. Default: each that the jobs ran."`
}

func (v *integrateVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	result, err := repo.Integrate(ctx, job.Integration(*v))
	refusal, refused := errors.AsType[*job.Refusal](err)
	if err != nil && !refused {
		return err
	}
	outcome := fmt.Sprintf("%s is now at %.10s.", v.Into, result.Commit)
	if refused {
		outcome = fmt.Sprintf("Refused: %v\n%s is unchanged.", err, v.Into)
	} else if result.Commit == result.Before {
		outcome = v.Into + " has all of that already."
	}
	text := output{Format: formatText}
	if err := printIntegration(c, text, result, refusal, outcome); err != nil || !refused {
		return err
	}
	return text.status(&verify.Report{Verdict: refusal.Verdict})
}

func printIntegration(c *common, text output, result *job.IntegrationResult, refusal *job.Refusal, outcome string) error {
	if c.JSON {
		return printJSON(struct {
			*job.IntegrationResult
			Refusal *job.Refusal `json:"refusal,omitempty"`
		}{result, refusal})
	}
	if result.Report != nil {
		if err := text.print(c, result.Open()); err != nil {
			return err
		}
		outcome = "\n" + outcome
	}
	_, err := fmt.Println(plain.Text(outcome))
	return err
}
