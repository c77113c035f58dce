package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/verify"
)

// CheckAcceptance runs the proofs of the named contracts, or of all, on the checkout as it is.
func (p *Pipeline) CheckAcceptance(ctx context.Context, profile string, files []string) ([]verify.CriterionResult, error) {
	store, err := p.Rules.Git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	change, err := frozen.Range(ctx, p.Rules.Git, store, "HEAD", "")
	if err != nil {
		return nil, err
	}
	rules, err := p.Rules.Checkout(change.Old)
	if err != nil {
		return nil, err
	}
	rules.Govern(change)
	v, err := p.Plan(rules.Contract, change.New, verify.Options{Profile: profile})
	if err != nil {
		return nil, err
	}
	if v.Plan.Criteria, err = acceptanceContracts(change.New, files); err != nil {
		return nil, err
	}
	if len(v.Plan.Profile.Commands) == 0 {
		v.Plan.Profile.Commands = []string{"false"} // without a profile, a proof passes alone or not at all
	}
	if v.local, err = p.Rules.Local(ctx, false); err != nil {
		return nil, err
	}
	if v.grant, err = p.grantFor(v.local, change.Old); err != nil {
		return nil, err
	}
	needs, err := p.compose(change.New, v.Contract, v.grant)
	if err != nil {
		return nil, err
	}
	evidence, _, err := v.run(ctx, change, needs)
	if err = cmp.Or(ctx.Err(), err); err == nil && evidence.Criteria == nil {
		err = errors.New("the criteria could not be run: " + evidence.Verification.Reason)
	}
	return evidence.Criteria, err
}

func acceptanceContracts(tree fs.FS, files []string) (contracts []*config.Acceptance, err error) {
	if len(files) == 0 {
		contracts, err = config.LoadAcceptance(tree)
	}
	for _, file := range files {
		data, err := fs.ReadFile(tree, file)
		if err != nil {
			return nil, err
		}
		contract, err := config.ParseAcceptance(file, data)
		if err != nil {
			return nil, err
		}
		contracts = append(contracts, contract)
	}
	if err == nil && len(contracts) == 0 {
		err = errors.New("there is no contract in " + config.AcceptanceDir + "/: `nomarmy acceptance fill RUN` writes one")
	}
	return contracts, err
}
