package pipeline

import (
	"io/fs"

	"github.com/nomarmy/nomarmy/sandbox"
)

// vouch tells the backend whose recipe this is, whether the change had a part in it, and which registries the base uses.
func (v *Verification) vouch(recipe *sandbox.Recipe, base fs.FS) {
	recipe.Repository = v.pipeline.Rules.Git.CommonDir
	// A base that cannot be planned for vouches for nothing.
	if needs, err := v.pipeline.compose(base, v.chosen(), v.grant); err == nil {
		recipe.Trusted, recipe.Registries = needs.Recipe.Key() == recipe.Key(), sandbox.NamedRegistries(needs.Recipe.Inputs)
	}
}
