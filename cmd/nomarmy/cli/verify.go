package cli

import (
	"context"
	"errors"
	"os"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

// runs holds the flags that say how a change is verified.
type runs struct {
	Profile      string `placeholder:"NAME" help:"The verification profile. Default: the only one, else quick."`
	Full         bool   `help:"Default to the profile named full, where there is one."`
	Refactor     bool   `help:"Behaviour is unchanged: the tests have to pass untouched, and there is no revert check."`
	NoRegression bool   `help:"Leave the revert check out, where the contract allows that."`
}

type verifyVerb struct {
	Target  target  `embed:""`
	Runs    runs    `embed:""`
	Signing signing `embed:""`
	Output  output  `embed:""`
}

func (v *verifyVerb) Run(ctx context.Context, c *common) error {
	repo, err := nomarmy.Open(ctx, c.Repo, v.Output.options(c))
	if err != nil {
		return err
	}
	judged, err := v.Signing.verify(ctx, repo, v.Target.resolve(), verify.Options(v.Runs))
	if cut, ok := errors.AsType[*verify.Interrupted](err); ok {
		// Standard output stays empty, so that no program takes this for a verdict.
		return errors.Join(err, report.Text(os.Stderr, cut.Report, report.TextOptions{}))
	} else if err != nil {
		return err
	}
	return v.Output.finish(c, judged)
}
