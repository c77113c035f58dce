package main

import (
	"context"

	"github.com/nomarmy/nomarmy"

	"github.com/nomarmy/nomarmy/verify"
)

// runs holds the flags that say how a change is verified.
type runs struct {
	Profile      string `placeholder:"NAME" help:"The verification profile. Default: the only one, else quick."`
	Refactor     bool   `help:"Behaviour is unchanged: the tests have to pass untouched, and there is no revert check."`
	NoRegression bool   `help:"Leave the revert check out, where the contract allows that."`
}

type verifyVerb struct {
	Target  target  `embed:""`
	Runs    runs    `embed:""`
	Signing signing `embed:""`
	Output  output  `embed:""`
}

func (v *verifyVerb) Run(ctx context.Context, c *common, repo *nomarmy.Repo) error {
	report, err := v.Signing.verify(ctx, repo, v.Target.resolve(), verify.Options(v.Runs))
	if err != nil {
		return err
	}
	return v.Output.finish(c, report)
}
