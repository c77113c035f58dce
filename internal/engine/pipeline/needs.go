package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/sandbox"
)

// chosen is the contract with only the commands that will run, so that nothing is prepared for the others.
func (v *Verification) chosen() *config.Contract {
	if len(v.Plan.Profile.Commands) == 0 {
		return v.Contract
	}
	narrowed := *v.Contract
	narrowed.Verification = map[string]config.Profile{v.Plan.ProfileName: v.Plan.Profile.For(v.changed)}
	return &narrowed
}

// inCheckout gives look the checkout and its contract, with the profiles that verification would choose from.
func (p *Pipeline) inCheckout(ctx context.Context, look func(fs.FS, *config.Contract) (string, error)) (string, error) {
	checkout, release, err := p.Rules.Files(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	rules, err := p.Rules.Read(checkout)
	if err != nil {
		return "", err
	}
	contract := *rules.Contract
	if len(contract.Verification) == 0 && !contract.Policy.RequireVerification {
		catalogue, err := p.Harnesses()
		if err != nil {
			return "", err
		}
		if contract.Verification, err = catalogue.Profiles(checkout, &contract); err != nil {
			return "", err
		}
	}
	return look(checkout, &contract)
}

// CheckProfiles names the checkout's profiles. Its error says that verification would have nothing to run,
// and wraps [config.ErrNoProfile] where the contract does not insist on any.
func (p *Pipeline) CheckProfiles(ctx context.Context) (string, error) {
	return p.inCheckout(ctx, func(_ fs.FS, contract *config.Contract) (string, error) {
		const remedy = "put the test command under verification in the contract, and what no harness installs under environment.install"
		if len(contract.Verification) == 0 && contract.Policy.RequireVerification {
			return "", errors.New("the contract requires tests and names none: " + remedy)
		} else if len(contract.Verification) == 0 {
			return "", fmt.Errorf("%w, and none can be proposed, so only check works: %s", config.ErrNoProfile, remedy)
		}
		return "the profiles are " + strings.Join(slices.Sorted(maps.Keys(contract.Verification)), ", "), nil
	})
}

// CheckToolchains says where the local sandbox gets each toolchain that the checkout's profiles use. It downloads and installs nothing.
func (p *Pipeline) CheckToolchains(ctx context.Context) (string, error) {
	return p.inCheckout(ctx, func(checkout fs.FS, contract *config.Contract) (string, error) {
		needs, err := p.compose(checkout, contract, registryGrant{})
		if err != nil {
			return "", err
		}
		var found []string
		for _, tool := range needs.Recipe.Tools {
			onHost := sandbox.Recipe{Tools: []sandbox.Tool{{Name: tool.Name, Check: tool.Check}}}
			if tool.Check != "" && p.Machine.CheckToolchains(ctx, onHost) == nil {
				found = append(found, tool.Name+" from this machine")
			} else {
				found = append(found, fmt.Sprintf("%s from conda-forge (%s), at the first run", tool.Name, tool.Conda))
			}
		}
		for _, program := range needs.Programs {
			needs.Recipe.Tools = append(needs.Recipe.Tools, sandbox.Tool{Name: program, Check: "command -v " + program})
		}
		if found == nil {
			found = []string{"no harness asks for one"}
		}
		return strings.Join(found, "; "), p.Machine.CheckToolchains(ctx, needs.Recipe)
	})
}
