package nomarmy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/internal/frozen"
	"github.com/nomarmy/nomarmy/registry"
	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/services"
	"github.com/nomarmy/nomarmy/verify"
)

// Verify checks a change, runs a profile on it in a sandbox beside its services,
// and proves that the tests catch it. Where nothing could run, the report says so.
func (r *Repo) Verify(ctx context.Context, target Target, how verify.Options) (*verify.Report, error) {
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	change, report, err := r.freeze(ctx, store, target)
	if err != nil {
		return nil, err
	}
	v, err := r.planVerification(change.Contract, change.Old, how)
	if err != nil {
		return nil, err
	}
	if v.local, err = r.localFile(ctx, false); err != nil {
		return nil, err
	}
	v.notes = r.unreadGrants(ctx)
	if v.grant, err = r.grantFor(v.local, change.Trusted); err != nil {
		return nil, err
	}
	v.plan.ArtifactDir = filepath.Join(r.options.StateDir, "verifications", fmt.Sprintf("%s-%.12s", time.Now().UTC().Format("20060102-150405.000"), change.Tree))
	if err := v.judge(ctx, change, report); err != nil {
		return nil, err
	}
	return report, nil
}

// A verification is settled on the trusted side before any change is looked at.
type verification struct {
	repo     *Repo
	contract *config.Contract
	local    localFile
	grant    registryGrant
	plan     verify.Plan
	proposed bool
	notes    []string
	// issues tell a job's reader what became of the operator's grants.
	issues []verify.Finding
}

func (r *Repo) planVerification(contract *config.Contract, base fs.FS, how verify.Options) (*verification, error) {
	if how.NoRegression && contract.Policy.RequireRegressionCheck {
		return nil, errors.New("the contract sets policy.require_regression_check, so the revert check cannot be switched off")
	}
	catalogue, err := r.harnesses()
	if err != nil {
		return nil, err
	}
	v := &verification{repo: r, contract: contract}
	v.plan = verify.Plan{Refactor: how.Refactor, NoRegression: how.NoRegression, Progress: r.options.Progress, CacheDir: filepath.Join(r.options.CacheDir, "results")}
	offered := &config.Contract{Verification: contract.Verification}
	// A policy that requires a profile is not met by a guess.
	if v.proposed = len(offered.Verification) == 0 && !contract.Policy.RequireVerification; v.proposed {
		if offered.Verification, err = catalogue.Profiles(base, contract); err != nil {
			return nil, err
		}
	}
	v.plan.ProfileName, v.plan.Profile, err = offered.Profile(how.Profile)
	if errors.Is(err, config.ErrNoProfile) {
		v.proposed, err = false, nil
	}
	return v, err
}

// judge checks the change and runs it, and completes the report.
func (v *verification) judge(ctx context.Context, change *frozen.Change, report *verify.Report) error {
	if v.proposed {
		change.Commands = slices.Concat(change.Commands, v.plan.Profile.Commands)
	}
	if err := v.repo.inspect(ctx, change, report); err != nil {
		return err
	}
	// Dependencies are the change's own, since it may add one.
	needs, err := v.repo.compose(change.New, v.contract, v.grant)
	if errors.Is(err, registry.ErrRefused) {
		needs, v.plan.Obstacle = &harness.Plan{}, err
	} else if err != nil {
		return err
	}
	v.noteUncredentialed("for the verification", needs)
	evidence, findings, err := v.run(ctx, change, needs)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	v.noteAccess(evidence.Verification.Network)
	evidence.Verification.Proposed = v.proposed
	evidence.Verification.Notes = slices.Concat(evidence.Verification.Notes, needs.Notes, v.notes)
	report.Evidence = evidence
	report.Add(v.contract, findings...)
	return nil
}

func (v *verification) run(ctx context.Context, change *frozen.Change, needs *harness.Plan) (verify.Evidence, []verify.Finding, error) {
	plan := v.plan
	var environment prepared
	if plan.Obstacle == nil {
		environment, plan.Obstacle = v.equip(ctx, &plan, change, needs)
	}
	if plan.Obstacle != nil {
		return verify.Run(ctx, change.Change, plan)
	}
	defer environment.release()
	evidence, findings, err := verify.Run(ctx, change.Change, plan)
	evidence.Verification.Sandbox = environment.backend
	return evidence, findings, err
}

// equip gives the plan all that its runs need. Its error says why nothing can run.
func (v *verification) equip(ctx context.Context, plan *verify.Plan, change *frozen.Change, needs *harness.Plan) (environment prepared, err error) {
	if len(plan.Profile.Commands) == 0 {
		return environment, errors.New("there is no verification profile: `nomarmy init` proposes one")
	}
	if plan.Surroundings, err = v.surround(change, needs); err != nil {
		return environment, err
	}
	needs.Recipe.Containers = services.Images(plan.Surroundings.Services)
	if environment, err = v.repo.prepare(ctx, needs.Recipe); err != nil {
		return environment, err
	}
	if plan.Layout, err = change.Layout(ctx); err != nil {
		environment.release()
		return environment, err
	}
	plan.Environment, plan.Spec, plan.Artifacts = environment, sandboxSpec(needs), needs.Artifacts
	plan.Setup = slices.Concat(needs.Setup, v.contract.Environment.Setup)
	if r := v.repo.options; r.Backend == nil && r.Sandbox == SandboxNone {
		plan.Parallel = 1 // its runs share the host's ports
	}
	return environment, nil
}

// sandboxSpec gives workers and verification the same surroundings.
func sandboxSpec(needs *harness.Plan) sandbox.Spec {
	spec := sandbox.Spec{Env: needs.Env, Limits: needs.Limits}
	for _, script := range needs.Warm {
		spec.Warm = append(spec.Warm, sandbox.Command{Script: script, Env: needs.Env, Timeout: 30 * time.Minute})
	}
	return spec
}
