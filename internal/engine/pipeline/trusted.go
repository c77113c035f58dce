package pipeline

import (
	"io/fs"
	"slices"
	"time"

	"github.com/nomarmy/nomarmy/harness"
	"github.com/nomarmy/nomarmy/sandbox"
)

// vouch tells the backend whose recipe this is, whether the change had a part in it or in the warm-up, and which registries
// the base uses. The spec that it returns gives workers and verification the same surroundings.
func (v *Verification) vouch(needs *harness.Plan, base fs.FS) sandbox.Spec {
	spec := sandbox.Spec{Env: needs.Env, Limits: needs.Limits, Carry: needs.Carry, UntrustedWarm: true}
	for _, script := range needs.Warm {
		spec.Warm = append(spec.Warm, sandbox.Command{Script: script, Env: needs.Env, Timeout: 30 * time.Minute})
	}
	recipe := &needs.Recipe
	recipe.Repository = v.pipeline.Rules.Git.CommonDir
	// A base that cannot be planned for vouches for nothing.
	if own, err := v.pipeline.compose(base, v.chosen(), v.grant); err == nil {
		recipe.Trusted, recipe.Registries = own.Recipe.Key() == recipe.Key(), sandbox.NamedRegistries(own.Recipe.Inputs)
		// A warm-up takes the compiler's and the runner's options from scripts and Makefiles, which are no part of the recipe.
		spec.UntrustedWarm = !slices.Equal(own.Warm, needs.Warm)
	}
	return spec
}
