package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/machine"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/verify"
)

// A Verification is settled on the trusted side before any change is looked at.
type Verification struct {
	Contract *config.Contract
	Plan     verify.Plan
	// Issues tell a job's reader what became of the operator's grants.
	Issues []verify.Finding

	pipeline *Pipeline
	local    rules.Local
	grant    registryGrant
	proposed bool
	// changed are the paths of the change that is being judged.
	changed []string
	// reuse lets the last pass stand.
	reuse bool
	notes []string
}

// Unplanned returns a verification with no profile, for a worker that only reads.
func (p *Pipeline) Unplanned(contract *config.Contract) *Verification {
	return &Verification{pipeline: p, Contract: contract}
}

// TrustCheckout takes the grants of a checkout that is the operator's, and not the change.
func (v *Verification) TrustCheckout(ctx context.Context, local rules.Local, store *git.Store, base fs.FS) (err error) {
	v.local = local
	v.grant, err = v.pipeline.checkoutGrant(ctx, local, store, base)
	return err
}

// Plan chooses the profile. Where the contract has none, the harnesses propose one for base.
func (p *Pipeline) Plan(contract *config.Contract, base fs.FS, options verify.Options) (*Verification, error) {
	if options.NoRegression && contract.Policy.RequireProof {
		return nil, errors.New("the contract sets policy.require_proof, so the revert check cannot be switched off")
	}
	if options.NoRegression && contract.Policy.RequireRegressionCheck {
		return nil, errors.New("the contract sets policy.require_regression_check, so the revert check cannot be switched off")
	}
	catalogue, err := p.Harnesses()
	if err != nil {
		return nil, err
	}
	v := p.Unplanned(contract)
	v.Plan = verify.Plan{
		Refactor: options.Refactor, NoRegression: options.NoRegression, Progress: p.Progress, CacheDir: filepath.Join(p.CacheDir, "results"),
	}
	v.Plan.Capacity = p.Capacity
	offered := &config.Contract{Verification: contract.Verification}
	// A policy that requires a profile is not met by a guess.
	if v.proposed = len(offered.Verification) == 0 && !contract.Policy.RequireVerification; v.proposed {
		if offered.Verification, err = catalogue.Profiles(base, contract); err != nil {
			return nil, err
		}
	}
	if _, has := offered.Verification["full"]; has && options.Full {
		options.Profile = cmp.Or(options.Profile, "full")
	}
	v.Plan.ProfileName, v.Plan.Profile, err = offered.Profile(options.Profile)
	if errors.Is(err, config.ErrNoProfile) {
		v.proposed, err = false, nil
	}
	return v, err
}

// Judge checks the change and runs it, and completes the report.
func (v *Verification) Judge(ctx context.Context, change *frozen.Change, report *verify.Report) error {
	if v.proposed {
		change.Commands = slices.Concat(change.Commands, v.Plan.Profile.Commands)
	}
	if err := v.pipeline.Inspect(ctx, change, report); err != nil {
		return err
	}
	v.changed = change.Paths()
	defer func() { v.changed = nil }() // a worker that goes on may touch anything
	// Dependencies are the change's own, since it may add one.
	needs, err := v.pipeline.compose(change.New, v.chosen(), v.grant)
	if errors.Is(err, registry.ErrRefused) {
		needs, v.Plan.Obstacle = &harness.Plan{}, err
	} else if err != nil {
		return err
	}
	v.noteUncredentialed("for the verification", needs)
	evidence, findings, err := v.run(ctx, change, needs)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		established := *report
		established.Evidence, established.Verdict = evidence, ""
		return &verify.Interrupted{Report: &established, Cause: err}
	}
	v.noteAccess(evidence.Verification.Network)
	evidence.Verification.Proposed = v.proposed
	evidence.Verification.Notes = slices.Concat(evidence.Verification.Notes, needs.Notes, v.notes)
	report.Evidence = evidence
	report.Add(v.Contract, findings...)
	report.Locate(change.Change)
	v.pipeline.link(ctx, report)
	return nil
}

func (v *Verification) run(ctx context.Context, change *frozen.Change, needs *harness.Plan) (verify.Evidence, []verify.Finding, error) {
	plan := v.Plan
	var environment machine.Prepared
	if plan.Obstacle == nil {
		environment, plan.Obstacle = v.equip(ctx, &plan, change, needs)
	}
	if plan.Obstacle != nil {
		return verify.Run(ctx, change.Change, plan)
	}
	defer environment.Release()
	var key string
	if v.reuse {
		key = v.passKey(change, plan, environment)
	}
	if evidence, findings, ok := v.pipeline.recallPass(key); ok {
		return evidence, findings, nil
	}
	evidence, findings, err := verify.Run(ctx, change.Change, plan)
	evidence.Verification.Sandbox = environment.Backend
	if err == nil {
		v.pipeline.keepPass(key, evidence, findings)
	}
	return evidence, findings, err
}

// equip gives the plan all that its runs need. Its error says why nothing can run.
func (v *Verification) equip(ctx context.Context, plan *verify.Plan, change *frozen.Change,
	needs *harness.Plan) (environment machine.Prepared, err error) {
	if len(plan.Profile.Commands) == 0 {
		return environment, errors.New("there is no verification profile: `nomarmy init` proposes one")
	}
	if plan.Surroundings, err = v.surround(change, needs); err != nil {
		return environment, err
	}
	spec := v.vouch(needs, change.Old)
	if environment, err = v.prepareBeside(ctx, needs.Recipe, &plan.Surroundings); err != nil {
		return environment, err
	}
	if plan.Layout, err = change.Layout(ctx); err == nil {
		plan.Environment, err = frozen.CheckOut(ctx, environment, change.Store, change.Base)
	}
	if err != nil {
		environment.Release()
		return environment, err
	}
	plan.Spec, plan.Artifacts = spec, needs.Artifacts
	plan.Setup = slices.Concat(needs.Setup, v.Contract.Environment.Setup)
	plan.Parallel = cmp.Or(plan.Parallel, environment.Build().Parallel)
	if v.pipeline.Machine.Unconfined() {
		plan.Parallel = 1 // its runs share the host's ports
	}
	return environment, nil
}
